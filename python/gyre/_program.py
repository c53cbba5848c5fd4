import ctypes
import os
import subprocess
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

from gyre import _abi
from gyre._errors import CompilerWarning, Error
from gyre._handle import FilePath, Opener, split_messages
from gyre._installation import command
from gyre._instance import Instance

_versions: dict[Path, list[int]] = {}


def _loader_name(path: Path) -> str:
    """The loader answers a name that it has seen with the old library, so a recompiled one needs a new spelling."""
    known, inode = _versions.setdefault(path, []), path.stat().st_ino
    if inode not in known:
        known.append(inode)
    return f"{path.parent}/{'./' * known.index(inode)}{path.name}"


class Program:
    """A compiled library. It stays loaded until the process ends."""

    def __init__(self, path: FilePath) -> None:
        try:
            self._library = ctypes.CDLL(_loader_name(Path(path).absolute()))
            entry = self._library.gyre_entry
        except OSError as cause:
            raise Error(f"error: cannot load the library: {cause}") from None
        except AttributeError:
            raise Error(f"error: {path} is not from `gyre compile`") from None
        entry.restype = ctypes.POINTER(_abi.Program)
        self._program = entry().contents

    def instance(self, threads: int = 0, memory_limit: int = 0) -> Instance:
        """By default with all cores, and no limit on the bytes of its relations."""
        return Instance(self._opener(), threads, memory_limit)

    def _opener(self) -> Opener:
        api = self._program.api.contents
        return Opener(self._library, api,
                      lambda handle: api.create(ctypes.addressof(self._program), _abi.VERSION, handle))


def load(path: FilePath) -> Program:
    return Program(path)


def start_gyre(arguments: Sequence[str], pass_fds: Sequence[int] = ()) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen([command(), *arguments], stderr=subprocess.PIPE, pass_fds=pass_fds)
    except OSError as cause:
        raise Error(f"error: cannot run the compiler; put gyre on $PATH, or set $GYRE: {cause}") from None


def compile(source: str | os.PathLike[str], options: Sequence[str] = ()) -> Program:
    """Takes a program's text, or a `Path`. Runs `gyre compile` with the options.

    Each of the compiler's warnings is issued as a `CompilerWarning`.
    """
    with tempfile.TemporaryDirectory(prefix="gyre-") as folder:
        library, program = Path(folder, "libprogram.so"), Path(folder, "program.dl")
        if isinstance(source, str):
            program.write_text(source, encoding="utf-8")
            options = [*options, "-I", "."]
        else:
            program = Path(source)
        with start_gyre(["compile", "--native", "-o", str(library), *options, "--", str(program)]) as process:
            messages = process.communicate()[1].decode(errors="replace").replace(folder + os.sep, "").strip()
        if process.returncode != 0:
            raise Error(messages)
        for message in split_messages(messages):
            warnings.warn(message, CompilerWarning, stacklevel=2)
        return load(library)
