"""Each rewrite applies where its conditions hold and nowhere else, and keeps the reference evaluator's answers."""
import os
import re
import unittest
from collections.abc import Sequence
from random import Random

from tests.random.case import Case, Statement
from tests.random.judge import Verdict, engine_command, judge, reference_command, run

COPY = "only copies"
DEAD = "is not computed"
UNITS = "at a time, and never held whole"
STREAMS = "stream to the output"
CONSTANTS = "only for the values"
DETACHED = "shares no variable"
PROJECTED = "projected first"
LANES = "up to 64 values"
LINEAR = "one step at a time"
TWINS = "has the same rules as"
PAIRING = "pairs rows by an inequality"
AMBIGUOUS = "count a pair twice"
BETWEEN = "nothing may lie between"
SURVEY = "list the values that rules compute"

INPUTS = """.param start: V = FIRST
.decl e(a: V, b: V) .input e
.decl f(a: V, b: V) .input f
.decl w(a: V, b: V, c: number) .input w
"""
PATH = ".decl p(a: V, b: V) p(x, y) :- e(x, y).\n"
LEFT = "p(x, z) :- p(x, y), f(y, z).\n"
RIGHT = "p(x, z) :- f(x, y), p(y, z).\n"
BOTH = "p(x, z) :- p(x, y), p(y, z).\n"
DISTANCE = """.decl d(s: V, v: V, n: number) keep min(n)
d(s, s, 0) :- e(s, _).
d(s, y, n + 1) :- d(s, x, n), e(x, y).
"""
WEIGHTED = """.decl d(s: V, v: V, n: number) keep min(n)
d(x, y, c) :- w(x, y, c), x != y.
d(s, y, n + c) :- d(s, x, n), w(x, y, c).
"""
LESS = ".decl lt(a: V, b: V) lt(x, y) :- e(x, _), f(y, _), x < y.\n"
ONE = ".decl r(v: V) .output r\n"
NUMBER = ".decl r(n: number) .output r\n"
PER_VERTEX = ".decl r(v: V, n: number) .output r\n"


def make_case(program: str, vertex_type: str, seed: int) -> Case:
    random = Random(seed)
    names = [f"v{number}" if vertex_type == "symbol" else str(number * 1_000_003 - 7) for number in range(45)]
    first, second = (f'"{name}"' if vertex_type == "symbol" else name for name in names[:2])
    pairs = [[f"{random.choice(names)}\t{random.choice(names)}" for _ in range(60)] for _ in range(3)]
    starts = [f"{names[one]}\t{names[other]}" for one, other in [(0, 2), (3, 0), (1, 4), (5, 1)]]
    inputs = {"e": pairs[0] + starts, "f": pairs[1] + starts, "s": names[:5],
              "w": [f"{pair}\t{random.randint(0, 9)}" for pair in pairs[2] + starts]}
    text = f".type V = {vertex_type}\n{INPUTS}{program}".replace("FIRST", first).replace("SECOND", second)
    return Case([Statement(text)], inputs)


class RewritesTest(unittest.TestCase):
    def check(self, program: str, *notes: str, without: Sequence[str] = ()) -> None:
        divides = {UNITS, LANES, SURVEY} & set(notes) and not re.search(r"\.output (p|d|even)\b", program)
        on_partitions = [["--partitions", "3"]] if divides else []
        for seed, vertex_type in enumerate(["number", "symbol"]):
            with self.subTest(program=program, vertex_type=vertex_type):
                case = make_case(program, vertex_type, seed)
                expected = run(case, reference_command(case))
                self.assertEqual(expected.verdict, Verdict.SUCCEEDS, expected.messages)
                for options in [["-j", str(1 + 2 * seed)], *on_partitions[seed:]]:
                    self.assertIsNone(judge(run(case, engine_command(case, options)), expected, options))
        for options in [["-j", "1"], *on_partitions]:
            explained = run(case, [os.environ["GYRE"], "explain", "p.dl", "-F", "facts", *options])
            plan = "\n".join(explained.results["standard output"])
            self.assertEqual(explained.status, 0, explained.messages)
            self.assertEqual([note for note in (*notes, *without) if note in plan], list(notes), (program, options))

    def test_copies(self) -> None:
        swapped = ".decl c(a: V, b: V) c(x, y) :- e(y, x).\n"
        self.check(swapped + PER_VERTEX + "r(x, n) :- c(x, _), !c(x, x), n = count : c(x, _).", COPY)
        self.check(".decl c(a: V, b: V) c(x, y) :- e(x, y). .output c", COPY)
        self.check(WEIGHTED + ".decl c(n: number, v: V, s: V) c(n, v, s) :- d(s, v, n). .output c", COPY)
        self.check(""".decl s(v: V) s(FIRST). .iterate 3 { next s(y) :- s(x), e(x, y). }
                      .decl c(v: V) c(v) :- s(v). .output c""", COPY)

    def test_relations_that_are_no_copies(self) -> None:
        self.check(ONE + ".decl c(a: V, b: V) c(x, x) :- e(x, _). r(x) :- c(_, x).", without=[COPY])
        self.check(ONE + ".decl c(a: V, b: V) c(FIRST, FIRST). c(x, y) :- e(x, y). r(x) :- c(x, x).", without=[COPY])
        self.check(ONE + ".decl c(a: V, b: V) keep min(b) c(x, y) :- e(x, y). r(y) :- c(_, y).", without=[COPY])
        self.check(".decl c(a: V, b: V) c(x, y) :- e(y, x). .output c", without=[COPY])

    def test_pairings(self) -> None:
        for reader in ("lt(v, _)", "e(v, _), !lt(v, _)", "e(v, u), !lt(u, v)", "v = min y : lt(SECOND, y)"):
            self.check(LESS + ONE + f"r(v) :- {reader}.", PAIRING)
        counted = PER_VERTEX + "r(v, n) :- e(v, _), n = count : lt(_, v)."
        self.check(LESS + counted, PAIRING, without=[AMBIGUOUS])
        for rows in ("", "keep min(c)"):
            self.check(f""".decl s(v: V, c: number) {rows} s(v, c) :- w(v, _, c).
                           .decl lt(a: V, b: V) lt(x, y) :- s(x, c), s(y, d), c < d.""" + counted, PAIRING, AMBIGUOUS)
        self.check(DISTANCE + ".decl lt(a: V, b: V) lt(x, y) :- d(x, _, m), d(y, _, n), m < n." + counted, AMBIGUOUS)

    def test_relations_that_stay_paired(self) -> None:
        last = ONE + "r(v) :- e(v, _), !lt(v, _)."
        for body in ("e(x, y), x < y", "e(k, x), e(k, y), x < y", "e(x, _), f(y, _), x < y, !e(x, y)",
                     "w(x, _, c), w(y, _, d), c < d + 1"):
            self.check(f".decl lt(a: V, b: V) lt(x, y) :- {body}." + last, without=[PAIRING])
        self.check(".decl lt(a: V, b: V) lt(x, y) :- w(x, _, c), w(y, _, d), c < d." + ONE +
                   "r(v) :- lt(v, u), lt(u, _).", without=[PAIRING])
        for more in (".output lt", "lt(SECOND, FIRST).", "r(y) :- r(x), lt(x, y).",
                     "r(v) :- e(v, _), 3 = count : { lt(_, y), e(v, y) }."):
            self.check(LESS + last + "\n" + more, without=[PAIRING])

    def test_nothing_between(self) -> None:
        rule = ".decl r(a: V, b: V) .output r\nr(x, y) :- {}, 0 = count : {{ f(z, _), {} }}."
        for tests in ("x < z, z < y", "z <= x, y <= z"):
            self.check(rule.format("e(x, _), e(_, y)", tests), BETWEEN)
        self.check(rule.format("e(x, y)", "x < z, z < y"), without=[BETWEEN])
        self.check(rule.format("e(x, _), e(_, y)", "x < z, z < y, !e(x, y)"), without=[BETWEEN])

    def test_units_are_listed_once(self) -> None:
        for reader, lists in (("e(x, _)", 1), ("e(_, x)", 2), ("e(x, x)", 2)):
            case = make_case(PATH + LEFT + PER_VERTEX + f"r(x, n) :- {reader}, n = count : p(x, _).", "number", 0)
            self.check(PATH + LEFT + PER_VERTEX + f"r(x, n) :- {reader}, n = count : p(x, _).", UNITS)
            plan = run(case, [os.environ["GYRE"], "explain", "p.dl", "-F", "facts"]).results["standard output"]
            self.assertEqual(sum("#units of p(x) :-" in line for line in plan), lists, plan)

    def test_dead_rules(self) -> None:
        self.check(PATH + LEFT + ".decl s(v: V) .iterate { next s(y) :- p(y, _). } .output e", DEAD)

    def test_constants_in_every_form_of_closure(self) -> None:
        for recursion in [LEFT, RIGHT, BOTH, LEFT + RIGHT, LEFT + RIGHT + BOTH]:
            for query in ["p(FIRST, v)", "p(v, $start)", "p($start, v) ; p(SECOND, v)", "e(v, _), !p(v, SECOND)"]:
                self.check(PATH + recursion + ONE + f"r(v) :- {query}.", CONSTANTS)

    def test_constants_in_aggregates_and_solution_sets(self) -> None:
        self.check(PATH + RIGHT + NUMBER + "r(n) :- n = count : p($start, _).", CONSTANTS)
        self.check(WEIGHTED + PER_VERTEX + "r(v, n) :- d($start, v, n).", CONSTANTS)
        self.check(WEIGHTED + PER_VERTEX + "r(v, n) :- d(FIRST, v, n), !d(SECOND, v, n).", CONSTANTS)

    def test_values_from_a_relation(self) -> None:
        query = ONE + ".decl s(v: V) r(v) :- s(x), p(x, v), x != v.\n"
        self.check(PATH + RIGHT + query + "s(FIRST).", CONSTANTS)
        self.check(PATH + BOTH + query + "s(FIRST). s(SECOND).", CONSTANTS)
        self.check(PATH + LEFT + query + ".input s", CONSTANTS)
        self.check(PATH + RIGHT + query + ".input s", CONSTANTS)
        self.check(PATH + LEFT + query + "s(FIRST). .iterate 1 { next s(y) :- s(x), e(x, y). }", without=[CONSTANTS])

    def test_a_search_from_derived_values_is_decomposed(self) -> None:
        self.check(PATH + RIGHT + PER_VERTEX + "r(x, n) :- w(x, _, 3), n = count : p(x, _).",
                   "by a search from each", "search of p is computed for up to 64 values of a")

    def test_values_that_the_recursion_has_anyway(self) -> None:
        self.check(PATH + LEFT + PER_VERTEX + "r(x, n) :- e(x, _), n = count : p(x, _).", without=[CONSTANTS])

    def test_constants_that_cannot_be_pushed(self) -> None:
        self.check(PATH + LEFT + ONE + "r(v) :- p(FIRST, v) ; p(v, v).", without=[CONSTANTS])
        self.check(PATH + LEFT + ONE + "r(v) :- p(FIRST, v). .printsize p", without=[CONSTANTS])
        self.check(WEIGHTED + ONE + "r(v) :- d(_, v, 3).", without=[CONSTANTS])
        self.check(PATH + "p(x, z) :- p(x, y), p(y, z), x != z.\n" + ONE + "r(v) :- p(FIRST, v).", without=[CONSTANTS])

    def test_constants_that_lead_to_others(self) -> None:
        query = ONE + "r(v) :- p(FIRST, v)."
        self.check(PATH + "p(x, z) :- f(x, y), p(y, z), x != z.\n" + query, CONSTANTS)
        self.check(PATH + "p(l, r) :- f(l, a), p(a, b), f(r, b).\n" + query, CONSTANTS)
        self.check(PATH + ".decl q(a: V, b: V) q(r, l) :- f(l, a), p(a, r). p(l, r) :- e(l, a), q(b, a), e(b, r)."
                   + query, CONSTANTS)
        self.check(WEIGHTED + PER_VERTEX + "r(s, n) :- d(s, FIRST, n).", CONSTANTS)

    def test_an_exact_restriction_is_preferred_to_demand(self) -> None:
        self.check(PATH + RIGHT + ONE + ".decl s(v: V) .input s r(x) :- s(x), p(x, SECOND).", "readers have in b")

    def test_demand_keeps_the_filters_of_its_chain(self) -> None:
        self.check(PATH + LEFT + ONE + """.decl s(v: V) .input s .decl q(a: V, b: V) q(x, y) :- s(x), e(x, y).
                   q(x, z) :- s(x), p(x, a), q(a, b), e(b, z), a != x. r(y) :- q(FIRST, y).""",
                   "q is computed only", "p is computed only")

    def test_linear_closures(self) -> None:
        self.check(PATH + BOTH + ".output p", LINEAR, UNITS)
        self.check("e(x, z) :- e(y, z), e(x, y). .output e", LINEAR)
        self.check("w(x, z, c) :- w(x, y, c), w(y, z, c). .output w", LINEAR)
        for rule in ["w(x, z, c) :- w(x, y, c), w(y, z, _).", "w(z, x, c) :- w(x, y, c), w(y, z, c).",
                     "w(x, z, c) :- w(x, y, c), w(z, y, c).", "w(x, z, c) :- w(x, x, c), w(x, z, c)."]:
            self.check(rule + ".output w", without=[LINEAR])
        self.check(PATH + BOTH + LEFT + ".output p", without=[LINEAR])

    def test_lanes(self) -> None:
        hops = ".decl d(s: V, v: V, n: number) keep min(n) .output d d(x, y, 1) :- e(x, y).\n"
        self.check(PATH + LEFT + ".output p", LANES)
        self.check(DISTANCE + ".output d", LANES)
        self.check(hops + "d(s, y, m) :- d(s, x, n), f(x, y), m = 2 + n, m < 8, n != 3.", LANES)
        self.check(""".decl p(s: V, n: number) .output p p(s, c) :- w(s, _, c).
                      p(s, (n * 3 + c) % 17) :- p(s, n), w(_, FIRST, c).""", LANES)
        self.check(PATH + "p(x, z) :- p(x, y), f(y, z), x != z. .output p", UNITS, without=[LANES])
        self.check(WEIGHTED + ".output d", UNITS, without=[LANES])
        self.check(DISTANCE + "d(x, y, 2) :- f(x, y). .output d", UNITS, without=[LANES])
        self.check(DISTANCE + "d(s, y, n + 2) :- d(s, x, n), f(x, y). .output d", UNITS, without=[LANES])
        self.check(hops + "d(s, y, n + 1) :- d(s, x, n), w(x, y, c), 9 / (n + c) > 0.", UNITS, without=[LANES])

    def test_survey_of_computed_values(self) -> None:
        links = ".decl l(a: number, b: number) l(c * 3, strlen(to_string(x)) + c) :- w(x, _, c).\n"
        walk = NUMBER + "r(3). r(y) :- r(x), l(x, y).\n"
        self.check(links + walk, SURVEY)
        self.check(links + walk + ".decl m(n: number) m(n + 1) :- n = count : e(_, _). r(n % 7) :- m(n).", SURVEY)
        self.check(links.replace("number)", "number) keep min(b)").replace("c * 3", "c") + walk, without=[SURVEY])
        self.check(links + NUMBER + "r(y) :- l(x, _), l(y, x).", without=[SURVEY])
        self.check(links + walk + "r(x + 1) :- r(x), x < 5.", without=[SURVEY])
        self.check(PATH + LEFT + links + walk + "l(3, n) :- n = count : p(_, _).", without=[SURVEY])

    def test_readers_of_one_unit(self) -> None:
        for group in [DISTANCE, WEIGHTED]:
            self.check(group + PER_VERTEX + "r(s, n + m) :- f(s, _), n = count : d(s, _, _), m = sum x : d(s, _, x).",
                       UNITS)
            self.check(group + PER_VERTEX + "r(s, n) :- d(s, _, _), n = max x : d(s, _, x).", UNITS)
            self.check(group + ONE + "r(s) :- f(s, v), !d(s, v, _). r(v) :- d(s, v, 3), f(s, _).", UNITS)
            self.check(group + ".decl r(v: V, n: number) keep max(n) .output r r(v, n) :- d(s, v, n), s != v.", UNITS)

    def test_aggregates_over_all_units(self) -> None:
        for group in [DISTANCE, WEIGHTED]:
            self.check(group + NUMBER + "r(n + m) :- n = count : { d(_, _, x), x > 2 }, m = max y : d(_, _, y).", UNITS)
            self.check(group + ONE + "r(m) :- m = min s : { d(s, v, _), f(v, s) }.", UNITS)
            self.check(group + ".printsize d", UNITS)

    def test_aggregates_by_other_columns(self) -> None:
        by_distance = ".decl r(x: number, n: number) .output r r(x, n) :- "
        for group in [DISTANCE, WEIGHTED]:
            self.check(group + by_distance + "d(_, _, x), n = count : d(_, _, x).", UNITS)
            self.check(group + by_distance + "x = range(0, 20), n = count : { d(s, v, x), f(s, _), s != v }.", UNITS)
            self.check(group + by_distance + "w(_, _, x), n = sum y : { d(_, _, y), y < x }.", without=[UNITS])
            self.check(group + by_distance + "w(_, _, x), n = count : d(_, _, x + 1).", without=[UNITS])
            self.check(group + PER_VERTEX + "r(v, n + m) :- e(v, _), n = min x : d(_, v, x), m = max y : d(_, v, y).",
                       UNITS)
            self.check(group + PER_VERTEX + "r(v, n) :- e(v, _), n = count : d(_, v, _), !d(_, v, 7).", UNITS)
            self.check(group + ".decl r(v: V, m: float) .output r r(v, m) :- f(_, v), m = mean x : d(_, v, x).", UNITS)
            self.check(group + NUMBER + "r(n + m) :- n = sum x : d(_, _, x), m = count : d(FIRST, _, _).", UNITS)

    def test_a_unit_does_not_go_through_all_groups(self) -> None:
        case = make_case(DISTANCE + NUMBER + "r(x + n) :- x = range(0, 1000), n = count : d(_, _, x).", "number", 0)
        plan = run(case, [os.environ["GYRE"], "explain", "p.dl", "-F", "facts"]).results["standard output"]
        self.assertEqual([line.strip() for line in plan if "#groups of an aggregate(x) :-" in line],
                         ["#groups of an aggregate(x) :- #d for one s(_, x)."])

    def test_only_a_total_that_is_asked_for_must_fit(self) -> None:
        weights = DISTANCE + PER_VERTEX + ".decl big(s: V, n: number) big(s, 4611686018427387904) :- e(s, _).\n"
        cancelling = "r(v, n) :- e(v, _), n = sum k * sign : { d(s, v, x), big(s, k), sign = range(-1, 2) }."
        self.check(weights + cancelling, UNITS)
        case = make_case(weights + "r(v, n) :- e(v, _), n = sum k : { d(s, v, x), big(s, k) }.", "number", 0)
        self.assertIn("overflow", run(case, engine_command(case, [])).messages)
        case.options += ["--overflow", "wrap"]
        self.assertIsNone(judge(run(case, engine_command(case, [])), run(case, reference_command(case)), []))

    def test_closures_in_units(self) -> None:
        self.check(PATH + LEFT + ".output p", UNITS, STREAMS)
        self.check(PATH + RIGHT + ".printsize p", UNITS)
        self.check(PATH + BOTH + LEFT + ".printsize p", without=[UNITS])

    def test_units_that_copy_a_relation(self) -> None:
        self.check(".decl s(v: V) s(FIRST). s(SECOND). .decl p(a: V, b: V) p(x, x) :- s(x)." + LEFT + ".output p",
                   UNITS)

    def test_streamed_output(self) -> None:
        for group in [DISTANCE, WEIGHTED]:
            self.check(group + ".output d .printsize d", UNITS, STREAMS)
        self.check(DISTANCE + '.output d(order="n desc")', without=[UNITS])

    def test_mutual_recursion_in_units(self) -> None:
        self.check(""".decl odd(v: V, s: V, n: number) keep min(n) .decl even(s: V, v: V, n: number) keep min(n)
                      even(s, s, 0) :- e(s, _). odd(y, s, n + 1) :- even(s, x, n), e(x, y).
                      even(s, y, n + 1) :- odd(x, s, n), f(x, y). .output even .printsize odd""", UNITS, STREAMS)

    def test_readers_that_need_the_whole(self) -> None:
        self.check(DISTANCE + ONE + "r(s) :- d(s, v, _), d(v, s, 2).", without=[UNITS])
        self.check(DISTANCE + NUMBER + "r(n) :- n = count : { d(s, v, _), d(v, s, _) }.", without=[UNITS])
        self.check(DISTANCE + ONE + "r(FIRST). r(v) :- r(s), d(s, v, 2).", without=[UNITS])

    def test_twins(self) -> None:
        search = """.comp Search { .decl edge(a: V, b: V) .decl p(a: V, b: V) p(x, y) :- edge(x, y).
                                   p(x, z) :- p(x, y), p(z, y), edge(x, _). }
                    .init one = Search .init two = Search one.edge(x, y) :- e(x, y).
                 """ + PER_VERTEX + "r(x, n) :- one.p(x, _), n = count : two.p(_, x).\n"
        same = search + "two.edge(x, y) :- e(x, y).\n"
        self.check(same, TWINS)
        self.check(same + ".output one.p, two.p .printsize two.p", TWINS)
        self.check(same + "two.p(FIRST, SECOND).", without=[TWINS])
        self.check(same + "two.p(x, x) :- f(x, _).", without=[TWINS])
        self.check(search + "two.edge(x, y) :- f(x, y).", without=[TWINS])
        self.check(search + "two.edge(x, y) :- e(y, x).", without=[TWINS])

    def test_subqueries(self) -> None:
        self.check(ONE + "r(v) :- e(v, _), f(x, y), w(y, _, c), c > 3, x != y.", DETACHED)
        self.check(ONE + "r(v) :- e(v, _), f(x, y), w(y, x, c), c > 99.", DETACHED)
        self.check(ONE + "r(v) :- e(v, _), w(_, _, c), c > 0, 10 / c > 1.", without=[DETACHED])
        self.check(ONE + "r(a) :- e(a, b), f(b, c), e(c, d), f(d, _).", PROJECTED)
        self.check(ONE + "r(a) :- e(a, b), f(b, c), e(c, a).", without=[PROJECTED])
