"""The random comparison's programs, with relations picked for `--each`. What is not refused must be right."""
import os
import random
import re
import shutil
import subprocess
from pathlib import Path

from tests.farm.harness import FarmTest
from tests.queries.harness import PATIENCE_SECONDS
from tests.random.case import ROUNDED
from tests.random.generator import generate

FIRST, LAST = map(int, os.environ.get("GYRE_SEEDS", "0-59").split("-"))
REFUSAL = re.compile("not independent units|a farm cannot use|--each|is inline")


def written(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.glob("*") if not path.name.startswith(ROUNDED)}


class RandomTest(FarmTest):
    def attempt(self, folder: Path, *words: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([self.binary, *words, "p.dl", "-F", "facts", "-w"], cwd=folder, capture_output=True,
                              errors="replace", timeout=PATIENCE_SECONDS)

    def compare(self, seed: int) -> int:
        """Returns how many farms were not refused."""
        case, folder, farms = generate(seed), self.folder / str(seed), 0
        case.write(folder)
        ran = self.attempt(folder, "run", *case.options, "-D", "ran")
        relations = re.findall(r"^\.decl (\w+)", (folder / "p.dl").read_text(), re.MULTILINE)
        for each in random.Random(seed).sample(relations, min(len(relations), 4)) if ran.returncode == 0 else []:
            farmed = self.attempt(folder, "farm", *case.options, "-D", "farmed", "--each", each)
            if farmed.returncode == 1 and REFUSAL.search(farmed.stderr):
                continue
            farms += 1
            with self.subTest(seed=seed, each=each):
                self.assertEqual((farmed.returncode, farmed.stdout), (0, ran.stdout), farmed.stderr)
                self.assertEqual(written(folder / "farmed"), written(folder / "ran"))
            shutil.rmtree(folder / "farmed", ignore_errors=True)
        return farms

    def test_seeds(self) -> None:
        self.do_without_dask()
        farms = sum(map(self.compare, range(FIRST, LAST + 1)))
        print(f"{farms} farms were compared")
        self.assertGreater(farms, (LAST - FIRST) / 4)
