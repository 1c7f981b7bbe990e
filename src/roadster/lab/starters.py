"""Short texts to start from: a new scenario, and one part of each kind to add to any.

In starters.txt a line `== Group: Title` begins each. `$body` is the chosen body, `$n` keeps the names apart when a
text is added twice, and `$y` is a place beside what the scenario has already.
"""

import re
from functools import cache
from pathlib import Path
from string import Template

from roadster.scenario import Scenario

BLANK, *_PARTS = re.split(r"^== (.+): (.+)\n", (Path(__file__).parent / "starters.txt").read_text("utf-8"), flags=re.M)
BLANK = BLANK.rstrip() + "\n"
_SPACING = 2  # metres between the parts that bring their own bodies


@cache
def starters() -> dict[str, dict[str, str]]:
    """The texts by group and title."""
    groups: dict[str, dict[str, str]] = {}
    for group, title, text in zip(_PARTS[::3], _PARTS[1::3], _PARTS[2::3], strict=True):
        groups.setdefault(group, {})[title] = text.strip()
    return groups


def with_starter(text: str, title: str, scenario: Scenario, body: str) -> str:
    """The text, with a part at its end."""
    starter = next(own[title] for own in starters().values() if title in own)
    names, copies = set(re.findall(r"(\w+)\$\{?n\b", starter)), 1
    taken = {*re.findall(r"[\w-]+", re.sub("#.*", "", text)), *scenario.bodies, *scenario.parameters, *scenario.joints}
    while any(name + f"_{copies}" * (copies > 1) in taken for name in names):
        copies += 1
    suffix = f"_{copies}" * (copies > 1)
    places = len({*scenario.bodies, *scenario.surfaces, *re.findall(r"^\[(?:bodies|surfaces)\.([\w-]+)", text, re.M)})
    return f"{text.rstrip()}\n\n{Template(starter).substitute(body=body, n=suffix, y=_SPACING * max(1, places - 1))}\n"
