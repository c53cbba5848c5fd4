"""What `gyre farm` and `gyre worker` run. Its arguments are theirs to choose, and no interface for users."""
import argparse
import gc
import importlib.util
import os
import sys
from pathlib import Path

NEEDED = {"distributed": "Dask distributed", "cryptography": "cryptography", "numpy": "NumPy", "tqdm": "tqdm"}


def import_own_package() -> None:
    """The folder above it does not go on the path, since that may hold the packages of another Python."""
    spec = importlib.util.spec_from_file_location("gyre", Path(__file__).parents[1] / "__init__.py")
    assert spec and spec.loader
    sys.modules["gyre"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["gyre"])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser()
    parser.add_argument("role", choices=["coordinate", "work"])
    for name in "gyre", "session", "job":
        parser.add_argument(f"--{name}", type=Path)
    for name in "units", "threads", "memory-limit":
        parser.add_argument(f"--{name}", type=int)
    parser.add_argument("--listen")
    parser.add_argument("--scratch", action="store_true")
    parser.add_argument("--worker", action="append", default=[])
    return parser.parse_args()


def main() -> int:
    if missing := [title for module, title in NEEDED.items() if not importlib.util.find_spec(module)]:
        print(f"error: a farm needs {' and '.join(missing)}, which {sys.executable} lacks. On Debian, install "
              "python3-distributed, python3-cryptography, python3-numpy and python3-tqdm; or set $GYRE_PYTHON to a "
              "Python that has them", file=sys.stderr)
        return 1
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # NumPy would start a thread for each core.
    gc.disable()  # Importing Dask makes many objects and no garbage.
    import_own_package()
    from gyre import Error
    arguments = parse_arguments()
    try:
        from gyre.farm import _coordinator, _worker
        gc.freeze()
        gc.enable()
        (_worker.work if arguments.role == "work" else _coordinator.coordinate)(arguments)
    except Error as error:
        print(error, file=sys.stderr)
        return 1
    except OSError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    status = main()
    sys.stderr.flush()
    os._exit(status)  # Dask would wait for its tasks and peers.
