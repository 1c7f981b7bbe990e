"""Column headings: the name and the unit in `Time [ms]`, `THRUST (lbf)`, `x / mm`, `Fz in kN` or `vx_m_s`."""

import math
import re
import unicodedata
from dataclasses import dataclass

from roadster.errors import InputError
from roadster.scenario.tables.cells import quoted

_POUND_FORCE = 4.4482216152605
_DEGREE = math.pi / 180

# The usual units, known in any letter case and without starting Pint: SI unit -> spellings -> SI value.
_SPELLINGS: dict[str, dict[str, float]] = {
    "s": {
        "s sec secs second seconds": 1,
        "ms msec millis millisecond milliseconds": 1e-3,
        "us \u03bcs usec micros microsecond microseconds": 1e-6,
        "ns": 1e-9,
        "min minute minutes": 60,
    },
    "m": {"m meter meters metre metres": 1, "mm": 1e-3, "cm": 1e-2, "km": 1e3, "ft feet": 0.3048, "in inch": 0.0254},
    "N": {
        "n newton newtons": 1,
        "kn kilonewton kilonewtons": 1e3,
        "dan": 10,
        "lbf lb lbs pound pounds": _POUND_FORCE,
        "kgf": 9.80665,
        "gf": 9.80665e-3,
    },
    "N*m": {"nm n*m n.m n-m": 1, "knm kn*m kn.m kn-m": 1e3},
    "rad": {"rad rads radian radians": 1, "deg degs degree degrees \u00b0": _DEGREE},
    "m/s": {"m/s mps": 1, "mm/s": 1e-3, "cm/s": 1e-2, "km/h kph kmh": 1 / 3.6, "ft/s": 0.3048, "mph": 0.44704},
    "rad/s": {"rad/s rad/sec": 1, "deg/s deg/sec \u00b0/s dps": _DEGREE, "rpm": math.tau / 60},
    "": {"- 1 none": 1, "% percent pct": 0.01},
}
_USUAL = {
    spelling: (si_unit, float(scale))
    for si_unit, groups in _SPELLINGS.items()
    for spellings, scale in groups.items()
    for spelling in spellings.split()
}
# Units that a name may end in although their value depends on their case or on the column.
_DOUBTFUL = ("mn", "kg", "g", "grams", "oz")
_GREEK = str.maketrans(
    {"\u03b1": "alpha", "\u03b8": "theta", "\u03c6": "phi", "\u03c8": "psi", "\u03c9": "omega", "\u00ba": "\u00b0"}
)
_BRACKETED = re.compile(r"[(\[{<]([^()\[\]{}<>]*)[)\]}>]")
_LONGEST = 200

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
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold().translate(_GREEK))


def is_unit(text: str) -> bool:
    """Whether text is a usual unit, or anything in brackets."""
    return _fold(text) in _USUAL or _fold(text) in _DOUBTFUL or _BRACKETED.fullmatch(text) is not None


def parse_heading(text: str, unit_cell: str = "") -> Heading:
    """Split a heading into name and unit. `unit_cell` is the cell below it, where the file has a row of units."""
    text = " ".join(text.split())[:_LONGEST]
    if unit := unit_cell.strip("()[]{}<> ")[:_LONGEST]:
        return Heading(f"{text} [{unit}]", _split(text)[0], unit)
    return Heading(text, *_split(text))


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
    unit = unicodedata.normalize("NFKC", unit.translate(_GREEK)).casefold().replace("\u00b7", "*")
    return re.sub(r"^n[ _]m$", "nm", unit).replace("_per_", "/").replace("_", "/").replace(" ", "")


def usual_dimension(unit: str | None) -> str | None:
    """The SI unit of the same dimension as a usual unit, or None for any other."""
    return _USUAL.get(_fold(unit or ""), (None,))[0]


def unit_scale(heading: Heading, si_unit: str | None) -> float:
    """The SI value of the heading's unit, which must measure the same as `si_unit` unless that is None."""
    if heading.unit is None:
        return 1.0
    unit, folded = heading.unit, _fold(heading.unit)
    if folded in _USUAL:
        found, scale = _USUAL[folded]
        if si_unit not in (None, found):
            example = f"[{si_unit or '-'}]"
            raise InputError(f"{quoted(unit)} is the wrong kind of unit for this column. Use one like {example}.")
        return scale
    if folded == "mn" and (unit not in ("mN", "MN") or (heading.text.isupper() and len(heading.name) > 1)):
        raise InputError(f"{quoted(unit)} could be millinewtons or meganewtons. Write [millinewton] or [meganewton].")
    if folded in _DOUBTFUL[1:]:
        raise InputError(f"{quoted(unit)} is a mass. For a load cell's reading write [kgf], [gf] or [ozf].")
    return _unusual_scale(unit, si_unit)


def _unusual_scale(unit: str, si_unit: str | None) -> float:
    raise InputError(f"{quoted(unit)} is not a known unit.")
