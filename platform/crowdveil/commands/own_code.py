"""Loads a user's own code, named as `module:name`.

Importing a module runs it. So only commands do this, and nothing that the server reads can: the
contracts in pyproject.toml keep every page, endpoint and job from importing this package.
"""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any


def load_own(spec: str) -> Any:
    """Returns a class or function of a module in this folder, an installed one, or a `.py` file."""
    where, _, name = spec.rpartition(":")
    folder, module_name = Path.cwd(), where
    if where.endswith(".py"):
        if not (file := Path(where).resolve()).is_file():
            raise ValueError(f"cannot load {spec}: there is no file {where}")
        folder, module_name = file.parent, file.stem
    if not (name.isidentifier() and all(module_name.split("."))):
        raise ValueError(f"cannot load {spec}: write module:Name, or file.py:Name")
    # Last on the path, so that a file there cannot hide a module that we have yet to import.
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    if find_spec(top := module_name.partition(".")[0]) is None:
        raise ValueError(f"cannot load {spec}: no module {top} is in {folder}, or installed")
    with blamed_on(f"importing {where}"):
        module = import_module(module_name)
    meant, origin = folder / f"{module_name}.py", getattr(module, "__file__", None)
    if meant.is_file() and not (origin and meant.samefile(origin)):
        raise ValueError(f"cannot load {spec}: another module is named {top}, so rename {meant}")
    if not callable(found := getattr(module, name, None)):
        own = [
            key for key, x in vars(module).items() if getattr(x, "__module__", "") == module_name
        ]
        listed = f"; it has {', '.join(own)}" if own else ""
        raise ValueError(f"cannot load {spec}: {where} has no class or function {name}{listed}")
    return found


@contextmanager
def blamed_on(what: str) -> Iterator[None]:
    """Turns a failure of the user's code into one message, with their last line that ran."""
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)[2:]  # past this one and our caller
        frames = [x for x in frames if not x.filename.startswith("<") and x.name != "import_module"]
        folder = Path(frames[0].filename).parent if frames else None
        own = [x for x in frames if Path(x.filename).parent == folder]
        place = f"\n  {own[-1].filename}, line {own[-1].lineno}: {own[-1].line}" if own else ""
        raise ValueError(f"{what} failed: {type(error).__name__}: {error}{place}") from error
