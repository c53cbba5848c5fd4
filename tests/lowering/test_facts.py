"""The compiler computes a fact's expressions itself. Here Python's integers, floats and strings do."""
import math
import operator
from collections.abc import Callable
from random import Random
from typing import Any

from tests.lowering.harness import LoweringTest, Part

CONSTANTS: dict[str, list[Any]] = {
    "number": [0, 1, -1, 2, 7, -7, 63, 65, 2**31, 2**53 + 1, 2**63 - 1, -2**63 + 1],
    "unsigned": [0, 1, 2, 7, 63, 65, 2**32, 2**63, 2**64 - 1],
    "float": [0.0, 0.1, -0.5, 2.5, -7.75, 3.0, 1e18],
    "symbol": ["", "a", "B", "ab", "b a"]}
SPELLINGS = {"number": "({})", "unsigned": "{}u", "float": "({})", "symbol": '"{}"'}


def quotient(x: int, y: int) -> int:
    return abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)


# A template, the types of its operands, and its value before that is fitted to its type.
Form = tuple[str, list[str], Callable[..., Any]]


def forms(own: str) -> list[Form]:
    """Those that give a value of the type `own`."""
    binary: dict[str, Callable[[Any, Any], Any]] = {"+": operator.add}
    found: list[Form] = [("min({}, {})", [own, own], min), ("max({}, {})", [own, own], max)]
    if own == "symbol":
        found += [("cat({}, {})", [own, own], operator.add), ("to_string({})", ["number"], str),
                  ("to_string({})", ["unsigned"], str), ("substr({}, 1, 2)", [own], lambda text: text[1:3])]
    elif own == "float":
        binary |= {"-": operator.sub, "*": operator.mul, "/": operator.truediv, "%": math.fmod}
        found += [("(-{})", [own], operator.neg), ("abs({})", [own], abs), ("sqrt({})", [own], math.sqrt),
                  ("floor({})", [own], math.floor), ("ceil({})", [own], math.ceil),
                  ("to_float({})", ["number"], float), ("to_float({})", ["unsigned"], float)]
    else:
        binary |= {"-": operator.sub, "*": operator.mul, "/": quotient, "%": lambda x, y: x - y * quotient(x, y),
                   "band": operator.and_, "bor": operator.or_, "bxor": operator.xor,
                   "bshl": lambda x, y: x << y % 64, "bshr": lambda x, y: x >> y % 64,
                   "bshru": lambda x, y: x % 2**64 >> y % 64, "land": lambda x, y: bool(x and y),
                   "lor": lambda x, y: bool(x or y), "lxor": lambda x, y: bool(x) != bool(y)}
        found += [("(bnot {})", [own], operator.invert), ("(lnot {})", [own], operator.not_),
                  ("({} ^ 3)", [own], lambda x: x**3),
                  (f"to_{own}({{}})", ["unsigned" if own == "number" else "number"], int),
                  (f"to_{own}(abs({{}}) % 100.0)", ["float"], lambda x: int(abs(x) % 100))]
    if own == "number":
        found += [("(-{})", [own], operator.neg), ("abs({})", [own], abs), ("strlen({})", ["symbol"], len)]
    return found + [(f"({{}} {sign} {{}})", [own, own], function) for sign, function in binary.items()]


def expression(random: Random, own: str, depth: int) -> tuple[str, Any]:
    """Its text, and its value where integers wrap."""
    if depth == 0:
        value = random.choice(CONSTANTS[own])
        return SPELLINGS[own].format(value), value
    template, types, function = random.choice(forms(own))
    texts, values = zip(*(expression(random, operand, random.randrange(depth)) for operand in types))
    try:
        value = function(*values)
    except (ZeroDivisionError, ValueError):
        return expression(random, own, depth)
    if own in ("number", "unsigned"):
        least = -2**63 if own == "number" else 0
        value = (value - least) % 2**64 + least
    return template.format(*texts), float(value) if own == "float" else value


class FactsTest(LoweringTest):
    def test_random_expressions(self) -> None:
        readers: dict[str, Callable[[str], Any]] = {"number": int, "unsigned": int, "float": float, "symbol": str}
        for own, read in readers.items():
            drawn = [expression(Random(seed), own, seed % 4) for seed in range(600)]
            facts = "".join(f"\nr({seed}, {text})." for seed, (text, _) in enumerate(drawn))
            rows = {(read(str(seed)), value) for seed, (_, value) in enumerate(drawn)}
            with self.subTest(own):
                self.assert_rows([Part("r", f".decl r(seed: number, value: {own}){facts}", set(rows))],
                                 "--overflow", "wrap", read=read)

    def test_records_are_built_from_computed_fields(self) -> None:
        drawn = [(expression(Random(seed), "number", 1), expression(Random(-seed), "symbol", 2)) for seed in range(40)]
        facts = "".join(f"\nr($B({text}, [{number}, nil]))." for (number, _), (text, _) in drawn)
        program = f""".type List = [head: number, tail: List]  .type T = A {{}} | B {{s: symbol, l: List}}
            .decl r(t: T)  r($A()).{facts}
            .decl fields(n: number, s: symbol)  fields(n, s) :- r($B(s, [n, nil]))."""
        self.assert_rows([Part("fields", program, {(str(n), s) for (_, n), (_, s) in drawn})],
                         "--overflow", "wrap", read=str)

    def test_fact_without_a_value_stops_the_run(self) -> None:
        for text, cause in {"9223372036854775807 + 1": "overflow", "-9223372036854775807 - 2": "overflow",
                            "4294967296 * 4294967296": "overflow", "2 ^ 63": "overflow",
                            "abs(-9223372036854775807 - 1)": "overflow", "(-9223372036854775807 - 1) / -1": "overflow",
                            "1 % 0": "division by zero", "to_number(1e19)": "cannot convert"}.items():
            self.write("p.dl", f".decl r(x: number)\nr({text}).\n.output r")
            self.assertRegex(self.gyre("run", "p.dl", status=1).stderr, f"p.dl:2:.*{cause}")
