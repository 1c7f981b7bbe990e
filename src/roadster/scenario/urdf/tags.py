"""The XML of a URDF file, as tags that know their line and read their own numbers.

The URDF libraries mend broken XML and invent missing inertias without a word, so Expat is used directly.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NoReturn
from xml.parsers import expat

import numpy as np

from roadster.errors import InputError
from roadster.orientation import FLIP, Floats, matrix_from_euler
from roadster.scenario.problems import shown

XACRO = "Expand it first, as in `xacro robot.urdf.xacro > robot.urdf` (`pip install xacro`), and name the result."
_MOST_TAGS = 200_000
# Far beyond any robot, and small enough that no product of them overflows.
_LARGEST = 1e30


@dataclass
class Tag:
    name: str
    attributes: dict[str, str]
    place: str  # its file and line
    children: list["Tag"] = field(default_factory=list, repr=False, compare=False)

    def refuse(self, message: str) -> NoReturn:
        named = f" name={shown(self.attributes['name'])}" if "name" in self.attributes else ""
        raise InputError(f"{self.place}: <{self.name[:40]}{named}> {message}")

    def every(self, name: str) -> Iterator["Tag"]:
        return (child for child in self.children if child.name == name)

    def optional(self, name: str) -> "Tag":
        """The only child of that name, or else an empty one."""
        first, *others = [*self.every(name)] or [Tag(name, {}, self.place)]
        for other in others:
            other.refuse(f"is the second in its <{self.name}>. Keep one.")
        return first

    def child(self, name: str) -> "Tag":
        if not any(self.every(name)):
            self.refuse(f"has no <{name}>. Add one.")
        return self.optional(name)

    def text(self, key: str, default: str | None = None) -> str:
        text = self.attributes.get(key, "").strip() or default
        if text is None:
            self.refuse(f"has no {key}. Add one.")
        if "${" in text or "$(" in text:
            self.refuse(f"has {key}={shown(text)}, which is written for xacro. {XACRO}")
        return text

    def numbers(self, key: str, count: int, default: str | None = None) -> list[float]:
        text = self.text(key, default)
        try:
            numbers = [float(word) for word in text.split()]
        except ValueError:
            numbers = [math.nan]
        if len(numbers) != count or not all(abs(number) < _LARGEST for number in numbers):
            wanted = "one ordinary number" if count == 1 else f"{count} ordinary numbers with spaces between them"
            self.refuse(f"has {key}={shown(text)}. Write {wanted}, in SI and with a point for decimals.")
        return numbers

    def number(self, key: str, default: str | None = None) -> float:
        return self.numbers(key, 1, default)[0]

    def origin(self) -> Floats:
        """The 4 x 4 matrix of its <origin>, from its own frame to the one that it is written in."""
        origin, frame = self.optional("origin"), np.eye(4)
        frame[:3, :3] = FLIP @ matrix_from_euler(*origin.numbers("rpy", 3, "0 0 0"))
        frame[:3, 3] = origin.numbers("xyz", 3, "0 0 0")
        return frame


def parse(text: str, source: str) -> Tag:
    """The outermost tag. Prefixes need no namespace, as in ROS's own reader."""
    if not text.strip():
        raise InputError(f"{source}: is empty. Check the step that wrote it.")
    parser, open_tags, count = expat.ParserCreate(), [Tag("", {}, source)], 0

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal count
        tag, count = Tag(name, attributes, f"{source}, line {parser.CurrentLineNumber}"), count + 1
        if name.startswith("xacro:"):
            tag.refuse(f"is written for xacro. {XACRO}")
        if count > _MOST_TAGS:
            raise InputError(f"{source}: has more than {_MOST_TAGS:,} tags. Shorten it.")
        open_tags[-1].children.append(tag)
        open_tags.append(tag)

    def doctype(name: str, system: str | None, public: str | None, has_declarations: bool) -> None:
        if system or has_declarations:
            raise InputError(
                f"{source}, line {parser.CurrentLineNumber}: has a <!DOCTYPE> that can define XML entities, which are "
                "refused because they can read other files. Write their values out, and remove it."
            )

    parser.StartElementHandler, parser.EndElementHandler = start, lambda name: open_tags.pop()
    parser.StartDoctypeDeclHandler = doctype
    try:
        # The text is decoded already, and people put blank lines or a licence above the declaration.
        parser.Parse(re.sub(r"<\?xml [^<>\n]*\?>", "", text, count=1), True)
    except expat.ExpatError as error:
        line = text.split("\n")[error.lineno - 1 :][:1]
        raise InputError(
            f"{source}, line {error.lineno}: is not valid XML ({expat.ErrorString(error.code)}), in "
            f"{shown(''.join(line).strip())}. Check its quotes, and that each tag is closed."
        ) from None
    return open_tags[0].children[0]
