"""Programs near the stated limits give their answers, and facts with operators mean what rules do."""
from itertools import product

from tests.cli.test_limits import listed
from tests.cli.workspace import WorkspaceTest

INTEGER_OPERATORS = ["+", "-", "*", "^", "band", "bor", "bxor", "bshl", "bshr", "bshru", "land", "lor", "lxor"]
NUMBERS = ["0", "1", "-1", "7", "-65", "9223372036854775807", "-9223372036854775808"]
UNSIGNEDS = ["0u", "1u", "7u", "65u", "9223372036854775808u", "18446744073709551615u"]
FLOATS = ["0.0", "-0.5", "2.5", "-7.25", "1.0e308", "(1.0 / 0.0)", "(0.0 / 0.0)"]
SYMBOLS = ['""', '"a"', '"12x"', '"b\u00e9"']
RING = ".decl e(a: number, b: number)\ne(x, (x + 1) % 20000) :- x = range(0, 20000). .decl r(a: number) .printsize r\n"


def infix(*operators: str) -> list[str]:
    return [f"{{0}} {operator} {{1}}" for operator in operators]


class FactsWithOperatorsTest(WorkspaceTest):
    def compare(self, operand: str, result: str, forms: list[str], firsts: list[str], seconds: list[str]) -> None:
        lines = [f".decl first, second(at: number, value: {operand})",
                 f".decl by_fact, by_rule(form: symbol, i: number, j: number, value: {result})",
                 ".output by_fact, by_rule"]
        lines += [f"first({i}, {value})." for i, value in enumerate(firsts)]
        lines += [f"second({j}, {value})." for j, value in enumerate(seconds)]
        for form in forms:
            lines.append(f'by_rule("{form}", i, j, {form.format("x", "y")}) :- first(i, x), second(j, y), y = y.')
            for (i, x), (j, y) in product(enumerate(firsts), enumerate(seconds)):
                lines.append(f'by_fact("{form}", {i}, {j}, {form.format(f"({x})", f"({y})")}).')
        self.write("p.dl", "\n".join(lines))
        self.gyre("p.dl", "--overflow", "wrap")
        self.assertEqual(self.read("by_fact.csv").splitlines(), self.read("by_rule.csv").splitlines())
        self.assertEqual(self.read("by_fact.csv").count("\n"), len(forms) * len(firsts) * len(seconds))

    def test_integers(self) -> None:
        for kind, values in (("number", NUMBERS), ("unsigned", UNSIGNEDS)):
            with self.subTest(kind):
                self.compare(kind, kind, infix(*INTEGER_OPERATORS) + ["min({0}, {1})", "max({0}, {1})"],
                             values, [value for value in values if not value.startswith("-")])
                self.compare(kind, kind, infix("/", "%", "+", "-", "*", "bshl", "bshr"), values, values[1:])
                self.compare(kind, kind, ["-{0}", "abs({0})", "bnot {0}", "lnot {0}"], values, values[:1])
                self.compare(kind, "float", ["to_float({0})", "as(to_number({0}), float)"], values, values[:1])
                self.compare(kind, "number", ["to_number({0})", "hash({0})"], values, values[:1])
                self.compare(kind, "unsigned", ["to_unsigned({0})"], values, values[:1])

    def test_floats(self) -> None:
        self.compare("float", "float", infix("+", "-", "*", "/", "%", "^") + ["min({0}, {1})", "max({0}, {1})"],
                     FLOATS, FLOATS)
        unary = [f"{name}({{0}})" for name in ("-", "abs", "sqrt", "log", "exp", "floor", "ceil", "to_float")]
        self.compare("float", "float", unary, FLOATS, FLOATS[:1])
        self.compare("float", "number", ["to_number({0})", "as(to_float({0}), number)"], FLOATS[:4], FLOATS[:1])
        self.compare("float", "unsigned", ["to_unsigned({0})"], [*FLOATS[:3], "1.0e19"], FLOATS[:1])

    def test_symbols(self) -> None:
        self.compare("symbol", "symbol", ["cat({0}, {1})", "min({0}, {1})", "max({0}, {1})", "substr({0}, 0, 1)",
                                          "to_string(strlen({0}))"], SYMBOLS, SYMBOLS)

    def test_many_are_no_rules(self) -> None:
        self.write("p.dl", ".type Pair = [a: number, b: symbol]\n.decl f(a: number, p: Pair)\n.printsize f\n"
                   + listed('f({0} * 2, [{1} - 1, cat("s", to_string({0}))]).', 30_000, "\n"))
        self.assertEqual(self.gyre("p.dl").stdout, "f\t30000\n")
        self.assertNotIn("to_string", self.gyre("explain", "p.dl").stdout)

    def test_one_that_fails_is_named(self) -> None:
        for fact, cause in (("9223372036854775807 + 1", "overflow"), ("1 / 0", "division by zero"),
                            ("to_number(1.0e30)", "cannot convert"), ('to_number("x")', "cannot convert")):
            self.write("p.dl", f".decl f(a: number)\n.output f\nf(1 + 1).\nf({fact}).")
            self.assertRegex(self.gyre("p.dl", status=1).stderr, rf"p\.dl:4:\d+: error: {cause}")


class LongRulesTest(WorkspaceTest):
    def test_on_enough_rows_to_be_optimized(self) -> None:
        for body in (listed("e(x{0}, x{1})", 500), listed("x{0} = x{1} + 1", 1000) + ", e(x1000, _)",
                     listed("e(x0, y{0}), y{0} > -{1}", 500), "e(x0, _), " + listed("!e(x0, -{1})", 1000)):
            with self.subTest(body[:30]):
                self.write("p.dl", f"{RING}r(x0) :- {body}.")
                self.assertEqual(self.gyre("p.dl").stdout, "r\t20000\n")

    def test_aggregates_nested_to_the_limit(self) -> None:
        nest = listed("sum n{0} : {{ e(x{0}, y{0}), e(y{0}, x{1}), e(x{0}, z{0}), z{0} >= 0, n{0} = ", 16, "")
        self.write("p.dl", f"{RING}r(x0 + n) :- e(x0, _), n = {nest}x16{' }' * 16}, n = (x0 + 32) % 20000, x0 < 9.")
        self.assertEqual(self.gyre("p.dl").stdout, "r\t9\n")

    def test_many_recursive_atoms(self) -> None:
        self.write("p.dl", ".decl p(a: number, b: number)\n.printsize p\np(x, x + 1) :- x = range(0, 450).\n"
                           f"p(x0, x200) :- {listed('p(x{0}, x{1})', 200)}.")
        self.assertEqual(self.gyre("p.dl").stdout, f"p\t{sum(451 - length for length in (1, 200, 399))}\n")

    def test_many_recursive_atoms_in_each_unit(self) -> None:
        self.write("p.dl", ".decl p(s: number, a: number, b: number)\n.printsize p\n"
                           "p(s, x, x + 1) :- x = range(0, 100), s = range(0, 3).\n"
                           f"p(s, x0, x40) :- {listed('p(s, x{0}, x{1})', 40)}.")
        self.assertEqual(self.gyre("p.dl").stdout, f"p\t{3 * sum(101 - length for length in (1, 40, 79))}\n")

    def test_a_join_on_the_most_columns(self) -> None:
        mirrored = ", ".join(f"c{999 - column}" for column in range(1000))
        self.write("p.dl", f".decl w({listed('c{0}: number', 1000)})\n.decl r(a: number)\n.output r\n"
                           f"w({listed('x * {0} + 5', 1000)}) :- x = range(0, 3).\n"
                           f"r(c1) :- w({listed('c{0}', 1000)}), w({mirrored}).")
        self.gyre("p.dl")
        self.assertEqual(self.read("r.csv"), "5\n")
