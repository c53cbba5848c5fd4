"""Finds the native parts that belong to this package."""
import os
import shutil
import sysconfig
from pathlib import Path

from gyre._errors import Error

_PACKAGE = Path(__file__).resolve().parent
_LIBRARY = "libgyre_python.so"


def command() -> str:
    """$GYRE; or else the `gyre` of the package's checkout or prefix, or the one on $PATH."""
    if chosen := os.environ.get("GYRE"):
        return chosen
    # In a prefix the package is lib/PYTHON/PACKAGES/gyre.
    own = "../../build/gyre" if _PACKAGE.parent.name == "python" else "../../../../bin/gyre"
    return str((_PACKAGE / own).resolve()) if (_PACKAGE / own).is_file() else "gyre"


def jit_library() -> Path:
    """It is beside the command in a build, and otherwise in that one's prefix."""
    found = shutil.which(command())
    if found is None:
        raise Error(f"error: cannot find {command()}; put gyre on $PATH, or set $GYRE")
    home = Path(found).resolve().parent
    for folder in (".", "../lib", "../lib64", f"../lib/{sysconfig.get_config_var('MULTIARCH')}"):
        if (home / folder / _LIBRARY).is_file():
            return (home / folder / _LIBRARY).resolve()
    raise Error(f"error: {_LIBRARY} was not installed with {found}")
