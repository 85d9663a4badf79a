"""The code blocks of the manual, so that the tests run what a reader would copy."""

import re

from abi import ROOT


def snippets(page: str, language: str = r"\w*") -> list[str]:
    text = (ROOT / "docs" / page).read_text()
    blocks = re.findall(r"^```(\w*)\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)
    return [code for marked, code in blocks if re.fullmatch(language, marked)]


def snippet(page: str, words: str) -> str:
    """The one block that has these words."""
    (found,) = [code for code in snippets(page) if words in code]
    return found
