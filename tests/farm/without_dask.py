"""Stands in for the farm's Python program, and starts much sooner: it runs a job's batches itself, last first."""
import os
import random
import sys

from gyre import Error
from gyre.farm._library import JobInstance
from gyre.farm.main import parse_arguments

del sys.argv[1:sys.argv.index("coordinate")]
arguments = parse_arguments()
job = arguments.session.parent
cuts = min(int(os.environ["GYRE_CUTS"]), arguments.units)
ends = sorted({0, arguments.units, *random.Random(0).sample(range(arguments.units), cuts)})
try:
    instance = JobInstance(arguments.session / "libjob.so", job)
    instance.join(arguments.session / "briefing")
    for batch in reversed(list(map(range, ends, ends[1:]))):
        name = f"{batch.start}-{batch.stop}"
        instance.run_batch(batch, job / "done" / name)
        print(name, flush=True)
except Error as error:
    sys.exit(str(error))
