"""The answer of `Session.why`."""
import json
from typing import Any

from gyre import _display


class Explanation(dict[str, Any]):
    """The JSON of `gyre why`. It prints as that command's text, and a notebook shows its page."""

    def __init__(self, text: str, as_json: str, page: str) -> None:
        super().__init__(json.loads(as_json))
        self.text = text
        self.html = page

    @property
    def holds(self) -> bool:
        return bool(self["holds"])

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return _display.framed_page(self.html)
