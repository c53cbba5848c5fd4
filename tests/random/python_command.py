"""The first words of commands that use this checkout's Python package."""
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PYTHON = [sys.executable, "-B", "-P"]
# NumPy's threads would cost more to start than most cases take.
WITH_PACKAGE = ["env", f"PYTHONPATH={ROOT}:{ROOT / 'python'}", "OPENBLAS_NUM_THREADS=1"]
