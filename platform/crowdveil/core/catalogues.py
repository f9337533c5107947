"""The translations of all that workers read, in the web app and on paper."""

import json
from importlib.resources import files
from typing import Any

FOLDER = files("workers_app") / "webapp" / "languages"


def catalogues() -> dict[str, dict[str, Any]]:
    """Returns each language's sentences by their English, under the language's code."""
    found = {path.name: path for path in FOLDER.iterdir() if path.name.endswith(".json")}
    return {
        name.removesuffix(".json"): json.loads(found[name].read_bytes()) for name in sorted(found)
    }
