"""`keep sum`, `keep N`, missing values and repeated rows, against answers that are known."""
import json

from tests.cli.workspace import WorkspaceTest

SALES = ".decl sale(customer: symbol, amount: number) {}\n.decl total(amount: number) {}\n.output total\n"
TOTAL = "total(t) :- t = sum a : sale(_, a)."
WALK = """
.decl edge(from: number, to: number, weight: {0})
.input edge
.decl mass(at: number, amount: {0}) keep sum(amount)
mass(0, 1).
mass(y, {1}) :- mass(x, m), edge(x, y, w).
.output mass
"""


class TablesTest(WorkspaceTest):
    def rows(self, program: str, relation: str, *options: str) -> list[str]:
        self.write("p.dl", program)
        self.gyre("run", "p.dl", "-w", *options)
        return self.read(f"{relation}.csv").replace("\t", " ").splitlines()

    def error(self, program: str, *options: str) -> str:
        self.write("p.dl", program)
        return self.gyre("run", "p.dl", "-w", *options, status=1).stderr

    def write_edges(self, edges: list[tuple[int, int, float]]) -> None:
        self.write("edge.facts", "".join("\t".join(map(str, edge)) + "\n" for edge in edges))


class DerivationsTest(TablesTest):
    def test_what_counts(self) -> None:
        self.write("n.facts", "line\t1\nline\t1\n")
        program = """
            .decl e(x: number, y: number)
            e(1, 1). e(1, 2). e(1, 2).
            .decl first(x: number) inline
            first(x) :- e(x, _).
            .decl n(what: symbol, times: number) keep sum(times)
            .input n
            n("fact", 1). n("fact", 1). n("line", 1).
            n("hidden", x) :- e(x, _).
            n("product", 1) :- e(_, _), e(_, _).
            n("alternative", 1) :- e(1, 1) ; e(1, 1).
            n("range", 1) :- _i = range(0, 3).
            n("inline", x) :- first(x).
            n(word, 1) :- word = split("to be or to", " ").
            .output n"""
        for partitions in "13":
            self.assertEqual(self.rows(program, "n", "--partitions", partitions), [
                "alternative 2", "be 1", "fact 2", "hidden 2", "inline 1", "line 3", "or 1", "product 4", "range 3",
                "to 2"])

    def test_equal_totals_of_different_terms(self) -> None:
        self.assertEqual(self.rows("""
            .decl n(x: number) n(1). n(2). n(4). n(6). n(7).
            .decl part(x: number, group: number) part(x, x / 5) :- n(x), x != 6.
            .decl size(group: number, total: number) keep sum(total) size(g, x) :- part(x, g).
            .decl all(total: number) keep sum(total) all(t) :- size(_, t).
            .output all""", "all"), ["14"])

    def test_facts_that_come_later(self) -> None:
        answers = self.gyre("repl", piped="""
            .decl edge(from: unsigned, to: unsigned)
            .decl n(at: unsigned, ways: number) keep sum(ways)
            n(1, 5). n(y, m) :- n(x, m), edge(x, y), edge(_, x).
            ?- n(1, m).
            n(2, 1).
            ?- n(2, m).
            """).stdout
        self.assertEqual(answers.split(), ["5", "1"])

    def test_states_of_a_block(self) -> None:
        program = """
            .decl a, b(key: number, total: number) keep sum(total)
            .decl top(value: number) keep 2 max(value)
            a(1, 1). a(1, 1). b(1, 5). b(2, 5). top(1). top(2). top(3).
            .iterate 3 {
                next a(k, t) :- a(k, t) ; a(k, t).
                update b(1, t) :- b(_, t).
                next top(v + i) :- top(v), i = range(0, 3).
            }
            .output a, b, top"""
        self.assertEqual(self.rows(program, "a"), ["1 16"])
        self.assertEqual([self.read("b.csv"), self.read("top.csv")], ["1\t20\n2\t5\n", "8\n9\n"])

    def test_a_block_in_a_block_is_refused(self) -> None:
        self.assertIn("'.iterate' block", self.error("""
            .decl r(x: number)
            .iterate 2 { .decl b(x: number) keep 2 min(x) b(9). b(x / 2) :- b(x). next r(x) :- b(x). }
            .output r"""))


class CyclesTest(TablesTest):
    def test_sums_that_never_settle(self) -> None:
        self.write_edges([(0, 1, 1), (1, 2, 1), (2, 1, 1), (2, 3, 1)])
        for sort, value in [("number", "m * w"), ("number", "m * -w"), ("number", "m * m + 1"), ("float", "m * w"),
                            ("float", "2.0 * m"), ("float", "-2.0 * m"), ("float", "m * m + 1.0"),
                            ("number", "abs(m) * 2"), ("float", "abs(m) * 2.0")]:
            with self.subTest(sort=sort, value=value):
                self.assertRegex(self.error(WALK.format(sort, value)), r"a cycle keeps feeding mass\([123], ")

    def test_sums_that_settle(self) -> None:
        self.write_edges([(0, 0, 1)])
        for sort, value, total in [("number", "m * 0", 1), ("number", "(m + 9) / 2", 10), ("number", "min(m, 50)", 51),
                                   ("float", "m * 0.999", 1000), ("float", "m * -0.5", 2 / 3),
                                   ("float", "m * m * 0.16", 1.25), ("float", "sqrt(m)", (3 + 5 ** 0.5) / 2)]:
            with self.subTest(sort=sort, value=value):
                (row,) = self.rows(WALK.format(sort, value), "mass")
                self.assertAlmostEqual(float(row.split()[1]) / total, 1, places=8)

    def test_a_long_ring(self) -> None:
        self.write_edges([(v, (v + 1) % 20_000, 0.5 if v == 0 else 1) for v in range(20_000)])
        rows = self.rows(WALK.format("float", "m * w"), "mass")
        self.assertEqual({round(float(row.split()[1]), 9) for row in rows[1:]}, {1})

    def test_deep_sums_take_linear_work(self) -> None:
        """Each vertex is reached by paths of very many lengths."""
        for value in ("m * w", "round(m * w, 3)"):
            work = []
            for depth in (200, 2000):
                self.write_edges([(v, v + step, 0.5) for v in range(depth) for step in (1, 2)])
                rows = self.rows(WALK.format("float", value), "mass", "--profile", "profile.json")
                self.assertAlmostEqual(float(rows[depth].split()[1]), 2 / 3, places=2)
                rules = json.loads(self.read("profile.json"))["rules"]
                work.append(sum(plan["rounds"] for rule in rules for plan in rule["plans"]))
            self.assertLess(work[1], 15 * work[0], value)

    def test_overflow_without_a_cycle(self) -> None:
        self.write_edges([(v, v + 1, 2) for v in range(70)])
        self.assertIn("overflow in the sum for mass(63, _)", self.error(WALK.format("number", "m * w")))
        self.assertEqual(self.rows(WALK.format("number", "m * w"), "mass", "--overflow", "wrap")[-1], "70 0")


class MissingValuesTest(TablesTest):
    def test_a_row_of_only_missing_values_reads_back(self) -> None:
        for declaration, facts, rows in [("t(a: symbol, b: number) optional(a, b)", 't(nil, nil). t("x", 1).', 2),
                                         ("t(a: symbol, b: number) optional(a, b)", "t(nil, nil).", 1),
                                         ("t(a: number) optional(a)", "t(nil). t(1).", 2),
                                         ("t(a: symbol) optional(a)", 't(nil). t(""). t("x").', 3)]:
            for file in ("m.tsv", "m.csv"):
                with self.subTest(facts=facts, file=file):
                    self.write("p.dl", f".decl {declaration} {facts}")
                    self.gyre("run", "p.dl", "--output", f"t={file}")
                    blanks = ", ".join("_" * declaration.count(":"))
                    counting = f".decl {declaration} .decl n(n: number) n(n) :- n = count : t({blanks}). .output n"
                    self.assertEqual(self.rows(counting, "n", "-i", f"t={file}"), [str(rows)])

    def test_only_a_whole_copy_carries_nil(self) -> None:
        table = ".decl t, r(id: number, x: number) optional(x)\nt(1, nil). t(2, 5). t(3, nil).\n.output r\n"
        for rule, rows in {
            "r(i, x) :- t(i, x).": ["1 ", "2 5", "3 "], "r(i, x + 0) :- t(i, x).": ["2 5"],
            "r(x, x) :- t(_, x).": ["5 5"], "r(i, x) :- t(i, x), t(_, x).": ["2 5"],
            "r(i, x) :- t(i, x), x != 0.": ["2 5"], "r(i, 0) :- t(i, _x).": ["2 0"],
            "r(i, 0) :- t(i, _), !t(i, nil).": ["2 0"],
            "r(n, m) :- n = count : t(_, _), m = count : t(_, _x).": ["3 1"],
            "r(0, x) :- t(_, x).": ["0 ", "0 5"],
        }.items():
            with self.subTest(rule=rule):
                self.assertEqual(self.rows(table + rule, "r"), rows)


class RepeatsTest(TablesTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("sales.csv", "id,customer,amount\n1,ann,5\n2,ann,5\n3,bob,7\n")

    def test_sums_stop(self) -> None:
        copy = ".decl copy(amount: number, customer: symbol)\ncopy(2 * a, lower(c)) :- sale(c, a).\n"
        for program in [SALES.format("", "") + TOTAL, SALES.format("optional(amount)", "") + TOTAL,
                        SALES.format("", "") + copy + "total(to_number(m)) :- m = mean a : copy(a, _).",
                        SALES.format("", "keep sum(amount)") + "total(a) :- sale(_, a)."]:
            with self.subTest(program=program):
                self.assertRegex(self.error(program, "-i", "sale=sales.csv"), "1 of the 3 rows.*keep sum.*distinct")

    def test_a_row_in_two_files(self) -> None:
        self.write("more.csv", "customer,amount\nbob,7\n")
        self.assertIn("2 of the 4 rows", self.error(SALES.format("", "") + TOTAL, "-i", "sale=sales.csv", "-i",
                                                    "sale=more.csv"))

    def test_the_ways_out(self) -> None:
        for qualifier, total in {"distinct": "12", "keep sum(amount)": "17"}.items():
            self.assertEqual(self.rows(SALES.format(qualifier, "") + TOTAL, "total", "-i", "sale=sales.csv"), [total])

    def test_without_a_sum_there_is_a_note(self) -> None:
        self.write("p.dl", SALES.format("", "") + "total(a) :- sale(_, a).\n.decl unused(t: number)\n"
                                                  "unused(t) :- t = sum a : sale(_, a).")
        self.assertIn("note: 1 of the 3 rows repeats", self.gyre("run", "p.dl", "-i", "sale=sales.csv").stderr)
