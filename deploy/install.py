"""Installs a pinned list into the Python that runs this, for `run` and the Dockerfile.

On Linux, pip's usual index has torch's GPU build, which brings gigabytes that we never use. So
torch alone comes from PyTorch's index of CPU builds, unless the operator has chosen pip's sources.

    python deploy/install.py requirements.txt
"""

import ast
import os
import subprocess
import sys
from pathlib import Path

CPU_INDEX = "https://download.pytorch.org/whl/cpu"
PIP = [sys.executable, "-m", "pip"]
# The sections of pip's settings that `pip install` reads, and the keys that name a source.
SECTIONS = ("global", "install", ":env:")
SOURCES = ("index-url", "pypi-url", "extra-index-url", "find-links", "no-index")
UNSET = ("", "0", "n", "no", "f", "false", "off")


def pip_has_own_sources() -> bool:
    """Asks pip, which alone knows all its files and variables."""
    # A `quiet` among those settings would hide the list.
    listing = subprocess.check_output([*PIP, "config", "list", "-vvv"], text=True)
    keys = {f"{section}.{source}" for section in SECTIONS for source in SOURCES}
    settings = (line.partition("=") for line in listing.splitlines())
    return any(
        key in keys and ast.literal_eval(value).strip().lower() not in UNSET
        for key, _, value in settings
    )


def pip_install(*arguments: str) -> int:
    return subprocess.call([*PIP, "install", "--quiet", *arguments])


def install(requirements: Path) -> int:
    """Returns pip's exit status."""
    torch = next(pin for pin in requirements.read_text().split() if pin.startswith("torch=="))
    # Without its dependencies, so that all else comes from the usual index, at the pinned versions.
    torch_alone = torch, "--no-deps", "--index-url"
    if chosen := os.environ.get("TORCH_INDEX_URL"):
        if status := pip_install(*torch_alone, chosen):
            return status
    elif not pip_has_own_sources() and pip_install("--retries=1", *torch_alone, CPU_INDEX):
        print(
            f"Could not get PyTorch's CPU build from {CPU_INDEX}. Taking pip's usual build, "
            "which works too, but may be several gigabytes.",
            file=sys.stderr,
        )
    return pip_install("--requirement", str(requirements))


if __name__ == "__main__":
    sys.exit(install(Path(sys.argv[1])))
