"""Several processes write the files that one does, and hold and send only what they must."""
import json
import subprocess
from pathlib import Path
from typing import Any

from tests.cluster.jobs import COMPONENTS, PAGERANK, JobTest
from tests.placement.test_partitions import DENSE, PARTIAL, SPARSE, random_edges

HERE = Path(__file__).parent
EDGE_BYTES = 8


class ProcessesTest(JobTest):
    def compare(self, program: str | Path, processes: int, *options: str) -> Any:
        """Returns the profile of the run on several processes."""
        alone = self.gyre(str(program), *options, "-D", "one")
        several = self.gyre(str(program), *options, "-D", "many", "--processes", str(processes), "--profile", "p.json")
        self.assertEqual((several.stdout, several.stderr), (alone.stdout, alone.stderr))
        self.assert_same_outputs("many", "one")
        profile = json.loads(self.read("p.json"))
        self.assertEqual(len(profile["processes"]), processes)
        return profile

    def explain(self, program: str | Path, processes: int, *options: str) -> str:
        return self.gyre("explain", str(program), "--processes", str(processes), *options).stdout

    def sent_by_pagerank(self, processes: int, *options: str) -> list[int]:
        profile = self.compare(PAGERANK, processes, "-p", "iterations=4", *options)
        return [step["bytes_sent"] for step in profile["loops"][-1]["supersteps"]]

    def test_symbols_and_records_built_at_run_time(self) -> None:
        self.write_edges(SPARSE)
        self.compare(HERE / "values.dl", 3, "-j", "2")

    def test_a_deep_record(self) -> None:
        self.write("r.facts", "".join(f"{key}\t{'[7, ' * 200_000}nil{']' * 200_000}\n" for key in range(4)))
        self.write("p.dl", ".type List = [head: number, tail: List] .decl r(key: number, l: List) .input r .output r")
        self.compare("p.dl", 2)

    def test_large_outputs_in_every_format(self) -> None:
        self.write_edges(random_edges(20_000, 150_000))
        self.write("p.dl", ".decl edge(a: symbol, b: number) .input edge .output edge")
        for folder, processes in (("one", "1"), ("many", "3")):
            (self.folder / folder).mkdir()
            outputs = [f"--output=edge={folder}/edge.{kind}" for kind in ("csv", "json")]
            printed = self.gyre("p.dl", *outputs, "--output=edge=-", "--processes", processes).stdout
            self.write(f"{folder}/printed", printed)
        self.assert_same_outputs("many", "one")

    def test_the_first_process_forgets_the_symbols_that_it_has_written(self) -> None:
        self.write("p.dl", """.type Pair = [name: symbol, n: number]
            .decl n(n: number) n(x) :- x = range(0, 400000).
            .decl r(name: symbol, pair: Pair) r(cat("n", to_string(x)), [to_string(x % 7), x]) :- n(x). .output r""")
        self.compare("p.dl", 2)

    def test_line_breaks_within_quotes_at_the_end_of_a_share(self) -> None:
        self.write("rows.csv", "".join(f'{row},"{"1,b,c" * 9}\n{"2,d,e" * 9}\n",unused\n' for row in range(20_000)))
        self.write("p.dl", ".decl r(a: number, b: symbol) .output r(rfc4180=true)")
        self.compare("p.dl", 3, "-i", "r=rows.csv", "--columns", "r=1,2")

    def test_pipes_are_dealt_out(self) -> None:
        self.write_edges(random_edges(5_000, 150_000))
        self.gyre(COMPONENTS, "-M", "NAMED_VERTICES", "-D", "one")
        options = ["-M", "NAMED_VERTICES", "--no-header", "--processes", "3"]
        self.gyre(COMPONENTS, "-i", "edge=-", "-D", "many", *options, piped=self.read("edge.facts"))
        self.assert_same_outputs("many", "one")
        subprocess.run(["bash", "-c", '"$@" -i edge=<(cat edge.facts)', "-", self.binary, COMPONENTS, "-D", "shell",
                        *options], cwd=self.folder, check=True)
        self.assert_same_outputs("shell", "one")

    def test_arguments_that_mpirun_would_take_for_its_own(self) -> None:
        self.write("p.dl", ".param a: symbol .decl r(x: symbol) r($a). .output r")
        self.gyre("p.dl", "-D", ":", "-p", "a=$(x) 'y' --mca", "--processes", "2")
        self.assertEqual(self.read(":/r.csv"), "$(x) 'y' --mca\n")

    def test_each_pagerank_plan_is_chosen_where_it_sends_less(self) -> None:
        for edges, processes, is_partitioned in ((DENSE, 3, False), (SPARSE, 6, True)):
            self.write_edges(edges)
            self.assertEqual(PARTIAL in self.explain(PAGERANK, processes), is_partitioned)
            chosen = self.sent_by_pagerank(processes)
            other = self.sent_by_pagerank(processes, "--partial-aggregates", "never" if is_partitioned else "always")
            self.assertEqual((chosen, other), ([chosen[0]] * 4, [other[0]] * 4))
            self.assertTrue(0 < chosen[0] < other[0], (chosen, other))
            if edges is DENSE:
                self.assertLess(other[0], EDGE_BYTES * len(edges) / 4)

    def test_components_send_what_the_working_set_derives(self) -> None:
        self.write_chain(60)
        steps = self.compare(COMPONENTS, 3, "--iteration", "incremental")["loops"][-1]["supersteps"]
        self.assertGreater(steps[0]["bytes_sent"], 10 * steps[-1]["bytes_sent"])
        for step in steps:
            self.assertLessEqual(step["bytes_sent"], 2 * 16 * step["working_set"])

    def test_the_rows_of_a_hub_are_spread(self) -> None:
        self.write_edges(sorted({(hub, v) for hub in (0, 1) for v in range(6000)} | {(v, 0) for v in range(3000)}
                                | set(SPARSE)))
        for program, *options in ([str(HERE / "hubs.dl")], [COMPONENTS, "-M", "NAMED_VERTICES"], [PAGERANK]):
            self.assertIn("frequent values spread", self.explain(program, 3, *options))
            self.compare(program, 3, *options)

    def test_a_hub_does_not_sink_its_process(self) -> None:
        self.write("edge.facts", "".join(f"0\t{v % 1000}\t{v // 1000}\n" for v in range(1_000_000)))
        self.write("p.dl", """.decl edge(a: number, b: number, c: number) .input edge
            .decl size(a: number, n: number) size(a, n) :- edge(a, _, _), n = count : edge(a, _, _). .output size""")
        peaks = [process["peak_bytes"] for process in self.compare("p.dl", 4)["processes"]]
        self.assertLess(max(peaks), 1.5 * min(peaks))

    def test_a_large_dictionary_is_not_replicated(self) -> None:
        self.write_edges([(2 * pair, 2 * pair + 1) for pair in range(600_000)])
        self.assertIn("dictionary, which is on every partition", self.explain(COMPONENTS, 4))
        self.assertIn("too many for one dictionary", self.explain(COMPONENTS, 4, "--memory-limit", "130M"))
        self.compare(COMPONENTS, 4, "--memory-limit", "130M", "-j", "1")
