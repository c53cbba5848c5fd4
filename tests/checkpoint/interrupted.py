#!/usr/bin/env python3
"""Stands in for `gyre run`: kills the run within checkpoints, and resumes it on other numbers of partitions.

$GYRE_BUILD is the build folder. The moments depend on the program and the options alone.
"""
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from random import Random

from tests.checkpoint.crashing import crashing

CRASHES = 4


def main() -> int:
    binary = f"{os.environ['GYRE_BUILD']}/gyre"
    words = sys.argv[1:]
    random = Random(Path(words[1]).read_bytes() + " ".join(words).encode())
    if "--partitions" in words:
        position = words.index("--partitions")
        del words[position:position + 2]
    with tempfile.TemporaryDirectory() as folder:
        for crashes in range(CRASHES + 1):
            sync = random.randint(1, 40) if crashes < CRASHES else 0
            options = ["--partitions", random.choice("1123"), "--job-dir", folder, "--checkpoint-interval", "0"]
            process = subprocess.run([binary, *words, *options], env=crashing(binary, in_sync=sync),
                                     capture_output=True)
            if process.returncode != -signal.SIGKILL:
                break
    sys.stdout.buffer.write(process.stdout)
    sys.stderr.buffer.write(process.stderr)
    return process.returncode


if __name__ == "__main__":
    sys.exit(main())
