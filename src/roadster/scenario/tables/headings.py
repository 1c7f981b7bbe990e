"""Column headings: the name and the unit in `Time [ms]`, `THRUST (lbf)`, `x / mm`, `Fz in kN` or `vx_m_s`."""

import re
import unicodedata
from dataclasses import dataclass

from roadster.errors import InputError
from roadster.scenario.problems import Problem
from roadster.scenario.tables.cells import quoted
from roadster.scenario.units import read_unit

# Headers spell units loosely and in any letter case: SI unit -> unit -> its other spellings, in lower case.
_SPELLINGS = {
    "s": {
        "s": "sec secs second seconds",
        "ms": "msec millis millisecond milliseconds",
        "us": "\u03bcs usec micros microsecond microseconds",
        "ns": "",
        "min": "minute minutes",
        "hour": "hr hours",
    },
    "m": {"m": "meter meters metre metres", "mm": "", "cm": "", "km": "", "ft": "feet", "in": "inch inches"},
    "N": {
        "N": "newton newtons",
        "kN": "kilonewton kilonewtons",
        "daN": "",
        "lbf": "lb lbs pound pounds",
        "kip": "kips klbf",
        "ozf": "",
        "kgf": "",
        "gf": "",
    },
    "N*m": {"N*m": "nm n.m n-m", "kN*m": "knm kn.m kn-m"},
    "rad": {"rad": "rads radian radians", "deg": "degs degree degrees \u00b0"},
    "m/s": {"m/s": "mps m/sec", "mm/s": "", "cm/s": "", "km/h": "kph kmh", "ft/s": "", "mph": ""},
    "rad/s": {"rad/s": "rad/sec", "deg/s": "deg/sec \u00b0/s dps", "rpm": ""},
    "": {"1": "- none", "%": "percent pct"},
}
_USUAL = {
    spelling: (si_unit, unit)
    for si_unit, units in _SPELLINGS.items()
    for unit, spellings in units.items()
    for spelling in (unit.lower(), *spellings.split())
}
# Units that a name may end in although their value depends on their case or on the column.
_MASSES = ("kg", "g", "grams", "oz")
_DOUBTFUL = ("mn", *_MASSES)
_GREEK = str.maketrans({"\u03b1": "alpha", "\u03b8": "theta", "\u03c6": "phi", "\u03c8": "psi", "\u03c9": "omega"})
_BRACKETED = re.compile(r"[(\[{<]([^()\[\]{}<>]*)[)\]}>]")
_LONGEST = 200
_CONFLICT = " or "

TIME_NAMES = frozenset({"t", "time", "times", "timestamp", "elapsed", "elapsedtime", "simtime", "seconds", "tout"})


@dataclass(frozen=True)
class Heading:
    """One cell of a header."""

    text: str
    name: str = ""  # the text less its unit
    unit: str | None = None

    @property
    def key(self) -> str:
        """The name as columns are matched: only letters and digits, in lower case."""
        return key_of(self.name)


def key_of(name: str) -> str:
    """Fold away case, spaces and punctuation, so that `F_x`, `f x` and `Fx` match."""
    return re.sub(r"[\W_]+", "", _normal(name).casefold().translate(_GREEK))


def is_unit(text: str) -> bool:
    """Whether text is a usual unit, or anything in brackets."""
    return _fold(text) in _USUAL or _fold(text) in _DOUBTFUL or _BRACKETED.fullmatch(text) is not None


def parse_heading(text: str, unit_cell: str = "") -> Heading:
    """Split a heading into name and unit. `unit_cell` is the cell below it, where the file has a row of units."""
    text = " ".join(text.split())[:_LONGEST]
    name, unit = _split(_normal(text))
    below = _normal(unit_cell[:_LONGEST]).strip("()[]{}<> ")
    if below in ("", "-") or (unit and _USUAL.get(_fold(unit), unit) == _USUAL.get(_fold(below), below)):
        return Heading(text, name, unit)
    # Two units that disagree make one that `unit_scale` refuses, if the column is ever used.
    return Heading(f"{text} [{below}]", name, f"{unit}{_CONFLICT}{below}" if unit else below)


def _normal(text: str) -> str:
    # Spanish keyboards type the ordinal mark for a degree sign, and NFKC would make it a letter.
    return unicodedata.normalize("NFKC", text.replace("\u00ba", "\u00b0").replace("\u00b2", "^2"))


def _split(text: str) -> tuple[str, str | None]:
    if brackets := list(_BRACKETED.finditer(text)):
        last = brackets[-1]
        name, unit = text[: last.start()] + text[last.end() :], last[1].strip().removeprefix("in ")
        # `x(t)` names a function of time.
        return name.strip(), None if unit in ("", "t") else unit
    for gap in re.finditer(r" in |[ _/,:.-]+|(?=[\u00b0%])", text, re.IGNORECASE):
        if gap.start() and is_unit(unit := text[gap.end() :]) and unit not in ("1", "none"):
            return text[: gap.start()], unit
    if joined := re.fullmatch(
        r"(time|thrust|force|alpha|aoa|theta|roll|pitch|yaw)(ms|s|sec|kn|n|lbf|deg|rad)", text, re.I
    ):
        return joined[1], joined[2]
    # A column that is headed by its unit alone, such as `ms` or `kN`. Single letters are names.
    return text, text if len(text) > 1 and _fold(text) in _USUAL and _fold(text) not in ("min", "in", "none") else None


def _fold(unit: str) -> str:
    unit = _normal(unit).casefold().replace("\u00b7", "*")
    return re.sub(r"^n[ _]m$", "nm", unit).replace("_per_", "/").replace("_", "/").replace(" ", "")


def usual_dimension(unit: str | None) -> str | None:
    """The SI unit of the same dimension as a usual unit, or None for any other."""
    return _USUAL.get(_fold(unit or ""), (None,))[0]


def unit_scale(heading: Heading, si_unit: str | None) -> float:
    """The SI value of the heading's unit, which must measure the same as `si_unit` unless that is None."""
    if heading.unit is None:
        return 1.0
    text, folded = heading.unit, _fold(heading.unit)
    if _CONFLICT in text:
        raise InputError(f"the unit could be {quoted(text)}. State only one.")
    if folded == "mn" and (text not in ("mN", "MN") or (heading.text.isupper() and len(heading.name) > 1)):
        raise InputError(f"{quoted(text)} could be millinewtons or meganewtons. Write [millinewton] or [meganewton].")
    if folded in _MASSES:
        raise InputError(f"{quoted(text)} is a mass. For a load cell's reading write [kgf], [gf] or [ozf].")
    try:
        unit = read_unit(_USUAL[folded][1] if folded in _USUAL else text)
    except Problem:
        raise InputError(f"{quoted(text)} is not a known unit. Write one like [{si_unit or 'N'}], or none.") from None
    if si_unit is not None and unit.dimension != read_unit(si_unit).dimension:
        raise InputError(f"{quoted(text)} is the wrong kind of unit for this column. Use one like [{si_unit or '-'}].")
    return unit.scale
