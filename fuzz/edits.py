"""Changes to a file that leave it readable, since random bytes would seldom get past its parser."""

import copy
import datetime
import math
import re
import tomllib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from random import Random
from typing import Any

import tomli_w

Table = dict[str, Any]
Change = Callable[[Table, Random], object]

_EXTREMES = [1e-320, 1e-200, 1e-30, 1e-12, 1e9, 1e15, 1e29, 1e100, 1e160, 1e308]
_NUMBER = re.compile(r"(?<![\w.])-?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_ODD_WORDS = ["", "nan", "inf", "1,5", "1e999", "-", "1_0", "\u00b2", "\u0663", "9" * 400, "9" * 5000, "&#0;", "&#10;"]
_ODD_VALUES = [math.nan, math.inf, 2**62, True, False, datetime.date(2000, 1, 1), datetime.time(7), "x" * 5000]
_ODD_VALUES += ["", " ", ".", "\0", "a\\b", "a\nb", "1 kg", "90 deg", "2 %", "= t", "= 1 / 0", "= 1e300 * 1e300"]
_ODD_VALUES += [[], [[]], [{}], [0, 0, 0], [1e308, -1e308, 1e200], [[0, 1], [1, 2]], {}, {"value": {}}]


def other_number(number: float, rng: Random) -> float:
    """Mostly one that a user might write, and at times one at the edge of what a float holds."""
    if rng.random() < 0.2:
        return rng.choice(_EXTREMES) * rng.choice([1, 1, -1])
    near = [number + rng.gauss(0, 0.3), number * rng.uniform(0.3, 3), number + rng.choice([-1e-9, 1e-9, 1e-5])]
    return rng.choice([*near, *near, 0, 1, -number, number * 1000, number / 1000, math.pi / 2])


def with_other_number(text: str, rng: Random) -> str:
    found = rng.choice([*_NUMBER.finditer(text)] or [None])
    if not found:
        return text
    new = rng.choice(_ODD_WORDS) if rng.random() < 0.05 else repr(other_number(float(found[0]), rng))
    return text[: found.start()] + new + text[found.end() :]


def text_editor(seeds: Sequence[bytes], words: Sequence[str] = ()) -> Callable[[bytes, Random], bytes]:
    """Changes a number, a quoted word or a line. New words and lines come from the seeds."""
    known = b"\n".join(seeds).decode("latin-1")
    quoted, donors = re.compile(r"""(?<=[= ]["'])[^"'\n]*(?=["'])"""), known.split("\n")
    words = sorted({*quoted.findall(known), *words})

    def edit(data: bytes, rng: Random) -> bytes:
        text, way = data.decode("latin-1"), rng.random()
        if way < 0.6:
            text = with_other_number(text, rng)
        elif way < 0.75 and (places := [*quoted.finditer(text)]):
            start, end = rng.choice(places).span()
            text = text[:start] + rng.choice(words) + text[end:]
        else:
            lines = text.split("\n")
            place = rng.randrange(len(lines))
            lines[place : place + rng.randint(0, 1)] = rng.choice([[], [rng.choice(lines)], [rng.choice(donors)]])
            text = "\n".join(lines)
        return re.sub("[^\0-\xff]", lambda wide: wide[0].encode().decode("latin-1"), text).encode("latin-1")

    return edit


def places(value: Any) -> Iterator[tuple[Any, Any]]:
    """Every entry, as its table or list and its key there."""
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def toml_editor(seeds: Sequence[bytes], *changes: Change) -> Callable[[bytes, Random], bytes]:
    """Makes one of the target's own `changes`, or changes an entry. New keys and values come from the seeds."""
    donors = [table for seed in seeds for table in _tables(tomllib.loads(seed.decode()))]

    def change_entry(document: Table, rng: Random) -> None:
        holder, key = rng.choice([*places(document)])
        way, old = rng.random(), holder[key]
        if way < 0.1:
            del holder[key]
        elif way < 0.15:
            holder[key] = copy.deepcopy(rng.choice(_ODD_VALUES))
        elif isinstance(old, bool):
            holder[key] = not old
        elif isinstance(old, int | float):
            holder[key] = other_number(old, rng)
        elif isinstance(old, str) and _NUMBER.search(old):
            holder[key] = with_other_number(old, rng)
        elif isinstance(old, dict) and (alike := [table for table in donors if table.keys() & old.keys()]):
            old.update([copy.deepcopy(rng.choice([*rng.choice(alike).items()]))])
        elif values := [table[key] for table in donors if key in table]:
            holder[key] = copy.deepcopy(rng.choice(values))

    def edit(data: bytes, rng: Random) -> bytes:
        document = tomllib.loads(data.decode())
        try:
            (rng.choice(changes) if changes and rng.random() < 0.5 else change_entry)(document, rng)
        except (LookupError, TypeError, AttributeError, OverflowError) as error:
            raise ValueError("an earlier edit took away what this one needs") from error
        return tomli_w.dumps(document).encode()

    return edit


def _tables(document: Table) -> list[Table]:
    return [document, *(holder[key] for holder, key in places(document) if isinstance(holder[key], dict))]


def brief_scenarios(*folders: Path, holding: str) -> list[bytes]:
    """Those that match a pattern and extend no other, cut down to a fraction of a second."""
    texts = [path.read_text(encoding="utf-8") for folder in folders for path in sorted(folder.glob("*.toml"))]
    documents = [tomllib.loads(text) for text in texts if re.search(holding, text)]
    documents = [document for document in documents if "extends" not in document]
    for document in documents:
        document["run"] = {"duration": 0.4, "sample": 0.02}
        for key in ("design", "scatter", "fit"):
            document.pop(key, None)
        for body in document["bodies"].values():
            body.pop("requirements", None)  # which so short a run would fail
    return [tomli_w.dumps(document).encode() for document in documents]


def vector(rng: Random, size: float = 1.0) -> list[float]:
    """Often round numbers, which make things parallel, flush or coincident."""
    if rng.random() < 0.6:
        return [size * rng.choice([0, 0, 0, 1, -1, 0.5]) for _ in range(3)]
    return [round(rng.gauss(0, size), 3) for _ in range(3)]


def direction(rng: Random) -> list[float]:
    return found if any(found := vector(rng)) else [0, 1, 0]


def some(rng: Random, chance: float, **keys: Any) -> Table:
    return {key: value for key, value in keys.items() if rng.random() < chance}


def fresh_name(table: Table, stem: str) -> str:
    return next(name for count in range(len(table) + 1) if (name := f"{stem}{count}") not in table)


def change_method(document: Table, rng: Random) -> None:
    fixed = [{"method": method, "step": 0.002} for method in ("rk4", "classroom")]
    solver = rng.choice([{}, {"method": "implicit"}, {"tolerance": 1e-3}, {"tolerance": 1e-10}, *fixed])
    document["run"] = {"duration": 0.4, "sample": 0.02} | solver


def change_start(document: Table, rng: Random) -> None:
    body = rng.choice([*document["bodies"].values()])
    body |= some(rng, 0.3, velocity=vector(rng, 3), rates=vector(rng, 5), attitude=vector(rng, math.pi / 2))
    body |= some(rng, 0.1, position=vector(rng), planar=True, settled=True)
