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
        """The graphs take turns, so that each runs on 2 and on 3 processes: once with each kind of vertex."""
        for turn, (title, graph) in enumerate(test_library.GRAPHS.items(), 2 if options else 0):
            cluster = CLUSTERS[turn % len(CLUSTERS)]
            with self.subTest(cluster=cluster), mock.patch.object(test_library, "GRAPHS", {title: graph}):
                super().check_graphs(rename, *options, *cluster.split())
