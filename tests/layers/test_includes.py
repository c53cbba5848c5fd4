"""Includes go in one direction: a folder may use only those that come before it in LAYERS."""
import re
import unittest

from tests.queries.harness import ROOT

LAYERS = """
runtime/base runtime/system runtime/schedule runtime/functions runtime/cluster runtime/io runtime/storage
runtime/encoding runtime/exchange runtime/profile runtime/exec runtime/database runtime/job runtime/checkpoint
runtime/farm runtime/api
optimizer/plan optimizer/properties optimizer/split optimizer/rewrite optimizer/placement optimizer/search
optimizer/schedule
compiler/syntax compiler/check compiler/lower compiler/native compiler/codegen compiler/report compiler/why
compiler/driver compiler/farm launch cli
""".split()


def layer_of(path: str) -> int:
    return next(number for number, folder in enumerate(LAYERS) if path.startswith(folder + "/"))


class IncludesTest(unittest.TestCase):
    def test_no_file_includes_a_later_layer(self) -> None:
        tops = {folder.split("/")[0] for folder in LAYERS}
        includes = [(str(path.relative_to(ROOT)), included)
                    for top in tops for path in (ROOT / top).rglob("*") if path.suffix in (".cpp", ".h")
                    for included in re.findall(r'#include "(\w+/.*)"', path.read_text(encoding="utf-8"))
                    if included.split("/")[0] in tops]
        self.assertTrue(includes)
        self.assertEqual([(file, included) for file, included in includes if layer_of(included) > layer_of(file)], [])
