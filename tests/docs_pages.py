"""The manual's pages, and the fenced blocks in them."""

import re
import textwrap
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


class Block(NamedTuple):
    language: str
    line: int
    text: str


def read(page):
    return (ROOT / "docs" / page).read_text(encoding="utf-8")


def blocks(page):
    text = read(page)
    return [
        Block(found[2], text.count("\n", 0, found.start(3)) + 1, textwrap.dedent(found[3]))
        for found in FENCE.finditer(text)
    ]
