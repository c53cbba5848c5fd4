"""The cases and the standard library's tests, on 2 and 3 processes with 1 and 2 threads in each."""
from collections.abc import Callable
from unittest import mock

from tests.cases import test_cases
from tests.queries import test_library
from tests.queries.algorithms import V

CLUSTERS = [f"--processes {processes} -j {threads}" for processes in (2, 3) for threads in (1, 2)]


class CasesTest(test_cases.CasesTest):
    def setUp(self) -> None:
        self.enterContext(mock.patch.object(test_cases, "PLANS", CLUSTERS))


class LibraryTest(test_library.LibraryTest):
    def check_graphs(self, rename: Callable[[int], V], *options: str) -> None:
        """Each graph runs on all four: on two with numbered vertices, and on the other two with named ones."""
        for cluster in (CLUSTERS[0], CLUSTERS[3]) if options else CLUSTERS[1:3]:
            with self.subTest(cluster=cluster):
                super().check_graphs(rename, *options, *cluster.split())
