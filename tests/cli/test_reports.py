"""`gyre explain` and `--profile`."""
import json
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import Any

from tests.cli.workspace import CLOSURE, WorkspaceTest
from tests.queries.harness import ROOT

# The comparison keeps the optimizer from making it linear.
NONLINEAR = CLOSURE.replace("path(y, z).", "path(y, z), x != z.")
LABELS = """
.decl edge(from: number, to: number)
.input edge
.decl label(vertex: number, least: number) keep min(least)
label(v, v) :- edge(v, _).
label(w, l) :- label(v, l), edge(v, w).
.output label
"""

HALVING = """
.decl edge(from: number, to: number)
.input edge
.decl load(vertex: number, amount: float)
load(0, 1.0).
.iterate 3 {
    .decl degree(vertex: number, edges: number)
    degree(v, n) :- edge(v, _), n = count : edge(v, _).
    next load(w, x / to_float(n)) :- load(v, x), degree(v, n), edge(v, w).
}
.output load
"""

MARKUP = r"""
.decl word(text: symbol)
word("a").
.decl other(text: symbol)
other(x) :- word(x), x != "</pre><script>\"];&lt;".
.output other
"""


def nodes_of(nodes: list[Any], kind: str) -> Iterator[Any]:
    for node in nodes:
        if node["kind"] == kind:
            yield node
        yield from nodes_of(node.get("children", []), kind)


class Page(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self.tags: list[str] = []
        self.text = ""
        self.feed(html)

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.tags.append(tag)

    def handle_data(self, data: str) -> None:
        self.text += data


class ExplainTest(WorkspaceTest):
    def explain(self, program: str, *options: str) -> Any:
        self.write("p.dl", program)
        return json.loads(self.gyre("explain", "p.dl", "--format", "json", *options).stdout)

    def test_format_names_both_the_report_and_an_input(self) -> None:
        self.write("rows", "[[1]]")
        report = self.explain(".decl a(x: number) .input a .output a", "-i", "a=rows", "--format", "a=json")
        self.assertIn("plan", report)
        self.assertEqual(self.gyre("p.dl", "-i", "a=rows", "--format", "json", "--output", "a=-").stdout, "1\n")

    def test_a_rule_has_a_version_for_each_recursive_atom(self) -> None:
        [loop] = nodes_of(self.explain(NONLINEAR)["plan"], "loop")
        self.assertEqual((loop["strategy"], loop["solution_set"]), ("incremental", ["path"]))
        self.assertIn("cannot run as microsteps", loop["reason"])
        [dynamic] = nodes_of([loop], "dynamic_path")
        versions = list(nodes_of([dynamic], "rule"))
        self.assertEqual([rule["delta"] for rule in versions], ["path(x, y)", "path(y, z)"])
        for rule in versions:
            self.assertIn(rule["delta"] + " in the working set", "\n".join(rule["steps"]))

    def test_bulk_iteration_has_no_versions(self) -> None:
        [loop] = nodes_of(self.explain(NONLINEAR, "--iteration", "bulk")["plan"], "loop")
        self.assertEqual((loop["strategy"], loop["working_set"]), ("bulk", ["all of path"]))
        self.assertEqual([rule for rule in nodes_of([loop], "rule") if "delta" in rule], [])

    def test_a_kept_relation_shows_its_key_and_the_cached_index(self) -> None:
        report = self.explain(LABELS)
        self.assertEqual([own["key"] for own in report["relations"] if own["name"] == "label"], [["vertex"]])
        [loop] = nodes_of(report["plan"], "loop")
        self.assertIn("qualifies for microsteps", loop["reason"])
        self.assertEqual({index["relation"] for index in nodes_of([loop], "index")}, {"edge"})

    def test_what_a_block_does_not_change_is_on_the_constant_path(self) -> None:
        plan = self.explain(HALVING)["plan"]
        [constant], [dynamic] = nodes_of(plan, "constant_path"), nodes_of(plan, "dynamic_path")
        self.assertIn(["degree"], [rule["writes"] for rule in nodes_of([constant], "rule")])
        self.assertEqual([rule["writes"] for rule in nodes_of([dynamic], "rule")], [["next load"]])

    def test_the_join_order_follows_the_sizes_of_the_inputs(self) -> None:
        program = ".decl a, b, c(x: number, y: number) .input a, b .output c c(x, z) :- a(x, y), b(y, z)."
        many = "".join(f"{row}\t{row}\n" for row in range(20000))
        orders = []
        for small, large in (("a", "b"), ("b", "a")):
            self.write(f"{small}.facts", "1\t1\n")
            self.write(f"{large}.facts", many)
            plan = self.explain(program)["plan"]
            self.assertEqual({load["writes"][0]: load["rows"] for load in nodes_of(plan, "load")},
                             {small: 1, large: 20000})
            orders.append([rule["steps"][0] for rule in nodes_of(plan, "rule")])
        self.assertNotEqual(*orders)

    def test_partitions_show_their_exchanges(self) -> None:
        [loop] = nodes_of(self.explain(LABELS, "--partitions", "3")["plan"], "loop")
        self.assertTrue(list(nodes_of([loop], "exchange")))

    def test_a_split_fixpoint_collects_the_rows_of_all_its_parts(self) -> None:
        report = self.explain((ROOT / "queries/workloads/farness.dl").read_text())
        [each] = nodes_of(report["plan"], "for_each")
        rows = {own["name"]: own["estimated_rows"] for own in report["relations"]}
        self.assertEqual(rows["farness"], rows[each["units"]])

    def test_text_needs_no_input_and_writes_no_file(self) -> None:
        self.write("p.dl", NONLINEAR)
        text = self.gyre("explain", "p.dl").stdout
        for fragment in ("assumed", "solution set: path", "working set", "path(x, y), path(y, z), x != z."):
            self.assertIn(fragment, text)
        self.assertEqual(self.names(), {"p.dl"})

    def test_a_symbol_stays_inside_its_dot_label(self) -> None:
        self.write("p.dl", MARKUP)
        graph = self.gyre("explain", "p.dl", "--format", "dot").stdout
        self.assertTrue(graph.startswith("digraph"))
        self.assertIn(r'\"</pre><script>\\\"];&amp;lt;\"', graph)


class ProfileTest(WorkspaceTest):
    def profile(self, program: str, *options: str) -> Any:
        self.write("p.dl", program)
        self.write_chain(4)
        self.gyre("p.dl", "--profile", "profile.json", *options)
        return json.loads(self.read("profile.json"))

    def test_profile_in_an_output_folder_that_the_run_creates(self) -> None:
        self.profile(CLOSURE)
        self.gyre("p.dl", "-D", "new", "--profile", "new/profile.json")
        self.assertEqual(len(json.loads(self.read("new/profile.json"))["loops"]), 1)

    def test_supersteps_and_rules(self) -> None:
        profile = self.profile(NONLINEAR)
        self.assertEqual(list(profile["seconds"]),
                         ["parse", "optimize", "codegen", "load", "index", "evaluate", "write"])
        [loop] = profile["loops"]
        self.assertEqual((loop["relations"], loop["strategy"]), (["path"], "incremental"))
        # Paths of length 1 give those of length 2, and these give those of lengths 3 and 4.
        self.assertEqual([(step["working_set"], step["changed"]) for step in loop["supersteps"]],
                         [(4, 3), (3, 3), (3, 0)])
        [rule] = [rule for rule in profile["rules"] if rule["position"] == "p.dl:6:1"]
        self.assertEqual(rule["rule"], "path(x, z) :- path(x, y), path(y, z), x != z.")
        self.assertGreaterEqual(sum(plan["rows"] for plan in rule["plans"]), 6)

    def test_rewritten_rules_appear_as_they_were_written(self) -> None:
        rule = "path(x, z) :- path(x, y), (edge(y, z) ; edge(z, y))."
        profile = self.profile(CLOSURE.replace("path(x, z) :- path(x, y), path(y, z).", rule.replace(":-", ":-\n ")))
        self.assertEqual([loop["relations"] for loop in profile["loops"]], [["path"]])
        [written] = [entry for entry in profile["rules"] if entry["position"] == "p.dl:6:1"]
        self.assertEqual(written["rule"], rule)
        self.assertIn("path for one from", written["plans"][0]["rewritten"])

    def test_the_strategy_is_the_one_that_ran(self) -> None:
        for strategy in ("bulk", "incremental", "microstep"):
            [loop] = self.profile(LABELS, "--iteration", strategy)["loops"]
            self.assertEqual(loop["strategy"], strategy)

    def test_the_working_set_of_an_update_is_what_the_last_superstep_changed(self) -> None:
        self.write("p.dl", """.decl left(key: number, steps: number) keep min(steps)
                              left(x, x) :- x = range(0, 4).
                              .iterate { update left(x, n - 1) :- left(x, n), n > 0. }
                              .output left""")
        for partitions in ("1", "2"):
            self.gyre("p.dl", "--partitions", partitions, "--profile", "p.json")
            profile = json.loads(self.read("p.json"))
            self.assertIsNone(profile["stopped"])
            self.assertEqual([(step["working_set"], step["changed"]) for step in profile["loops"][0]["supersteps"]],
                             [(4, 3), (3, 2), (2, 1), (1, 0)])

    def test_the_page_has_a_bar_for_each_superstep(self) -> None:
        self.write("p.dl", NONLINEAR)
        self.write_chain(4)
        self.gyre("p.dl", "--profile", "page.html")
        self.assertEqual(Page(self.read("page.html")).tags.count("rect"), 3)

    def test_the_page_shows_markup_as_text(self) -> None:
        self.write("<img>.dl", MARKUP)
        self.gyre("<img>.dl", "--profile", "page.html")
        page = Page(self.read("page.html"))
        self.assertFalse({"script", "img", "link"} & set(page.tags))
        self.assertIn(r'"</pre><script>\"];&lt;"', page.text)
        self.assertIn("<img>.dl", page.text)

    def test_an_unwritable_profile_stops_the_run_before_it_starts(self) -> None:
        self.write("p.dl", NONLINEAR)
        self.write_chain(4)
        self.assertIn("p.dl/profile.json", self.gyre("p.dl", "--profile", "p.dl/profile.json", status=1).stderr)
        self.assertNotIn("path.csv", self.names())
