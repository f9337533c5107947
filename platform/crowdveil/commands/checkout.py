"""Where the checkout is, for the commands that are not part of the installed package."""

from pathlib import Path


def checkout_root() -> Path:
    root = Path(__file__).resolve().parents[3]
    if not (root / "manage.py").exists():
        raise ValueError("this command works only in a checkout of the repository")
    return root
