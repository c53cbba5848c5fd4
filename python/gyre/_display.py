"""What results look like in a terminal and in a notebook. Users' text stays text in both."""
import html
import unicodedata
from collections.abc import Sequence
from typing import Any

SHOWN_ROWS = 10
_LONGEST_CELL = 60


def _cell(value: object) -> str:
    """Text that would be invisible, or would steer the terminal, is quoted."""
    if not isinstance(value, str):
        return "" if value is None else str(value)
    short = value if len(value) <= _LONGEST_CELL else value[:_LONGEST_CELL - 1] + "…"
    return short if short and short.isprintable() and short == short.strip() else repr(short)


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(letter) else 2 if unicodedata.east_asian_width(letter) in "WF" else 1
               for letter in text)


def _summary(shown: int, size: int) -> str:
    return f"{size:,} row{'s' * (size != 1)}" + (f", the first {shown} shown" if shown < size else "")


def table_text(names: Sequence[str], numeric: Sequence[bool], rows: Sequence[Sequence[Any]], size: int) -> str:
    cells = [list(names), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(_width, column)) for column in zip(*cells)]
    cells.insert(1, ["-" * width for width in widths])

    def padded(text: str, width: int, to_right: bool) -> str:
        return " " * (width - _width(text)) + text if to_right else text + " " * (width - _width(text))

    lines = ["  ".join(map(padded, row, widths, numeric)).rstrip() for row in cells]
    return "\n".join([*lines, _summary(len(rows), size)])


def _markup(text: str) -> str:
    """A notebook would also typeset what stands between dollars, unless each is in an element of its own."""
    return html.escape(text).replace("$", "<span>$</span>")


def table_html(names: Sequence[str], numeric: Sequence[bool], rows: Sequence[Sequence[Any]], size: int) -> str:
    def line(tag: str, texts: Sequence[str]) -> str:
        cells = (f'<{tag} style="text-align: {"right" if to_right else "left"}">{_markup(text)}</{tag}>'
                 for text, to_right in zip(texts, numeric))
        return f"<tr>{''.join(cells)}</tr>"

    body = "".join(line("td", [_cell(value) for value in row]) for row in rows)
    return (f'<table class="tex2jax_ignore mathjax_ignore"><thead>{line("th", names)}</thead><tbody>{body}</tbody>'
            f"</table><small>{_summary(len(rows), size)}</small>")


def titled_html(title: str, markup: str) -> str:
    return f"<p><b>{_markup(title)}</b></p>{markup}"


def outline_html(text: str) -> str:
    """Each line with further indented ones below it becomes a box that folds."""
    lines = [(len(line) - len(line.lstrip()), line.strip()) for line in text.splitlines() if line.strip()]
    parts: list[str] = []
    open_depths: list[int] = []
    for (depth, line), (next_depth, _) in zip(lines, [*lines[1:], (0, "")]):
        if next_depth > depth:
            parts.append(f'<details open><summary style="display: list-item">{_markup(line)}</summary>'
                         '<div style="margin-left: .3em; padding-left: 1em; border-left: 2px solid #3b82c4">')
            open_depths.append(depth)
        else:
            parts.append(f"<div>{_markup(line)}</div>")
        while open_depths and next_depth <= open_depths[-1]:
            parts.append("</div></details>")
            open_depths.pop()
    return f'<div style="font-family: monospace; white-space: pre-wrap">{"".join(parts)}</div>'


def framed_page(page: str) -> str:
    """The page's styles stay within the frame."""
    return f'<iframe sandbox srcdoc="{html.escape(page)}" style="width: 100%; height: 36em; border: 0"></iframe>'


class Report(str):
    """A text that a notebook draws."""
    _html: str

    def __new__(cls, text: str, markup: str = "") -> "Report":
        report = super().__new__(cls, text)
        report._html = markup
        return report

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return self._html
