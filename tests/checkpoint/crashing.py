"""Runs of `gyre` that take a checkpoint at every boundary, and die where they are told to."""
import os
from pathlib import Path

JOB = ["--job-dir", "job", "--checkpoint-interval", "0"]


def crashing(binary: str, *, in_sync: int = 0, after_checkpoint: int = 0) -> dict[str, str]:
    """The environment for one. See library/crash.cpp."""
    return dict(os.environ, LD_PRELOAD=str(Path(binary).with_name("libgyre_crash.so")), CRASH_IN_SYNC=str(in_sync),
                CRASH_AFTER_CHECKPOINT=str(after_checkpoint))
