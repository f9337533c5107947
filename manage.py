#!/usr/bin/env python3
"""The `crowdveil` command, for a checkout that is not installed."""

import os
import sys
from pathlib import Path

if __name__ == "__main__":
    root = Path(__file__).resolve().parent
    folders = [str(root / "platform"), str(root)]
    sys.path[:0] = folders
    # The web server, the Celery worker and the test runner are child processes.
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [*folders, os.getenv("PYTHONPATH")]))

    from crowdveil.cli import main

    sys.exit(main())
