"""Numbers with units, such as "15 kN" or "10 kN*s/m".

Pint takes most of a second to start, so products and powers are parsed here and the common units come from a table,
which the tests compare with Pint. Pint is asked only for a name that the table lacks.
"""

import math
import re
from functools import cache, lru_cache
from typing import Any, NamedTuple

from roadster.scenario.problems import Problem, shown


class Dimension(NamedTuple):
    """Powers of the base units. Angles and cycles are counted so that 1 Hz is never taken for 1 rad/s."""

    mass: float = 0
    length: float = 0
    time: float = 0
    angle: float = 0
    cycles: float = 0

    def times(self, other: "Dimension", power: float = 1) -> "Dimension":
        """The dimension of `self * other**power`."""
        return Dimension(*(mine + power * theirs for mine, theirs in zip(self, other, strict=True)))

    def agrees(self, other: "Dimension") -> bool:
        """Whether one can stand for the other. A radian or a cycle may be left out, but not exchanged."""
        exchanged = (self.angle and other.cycles) or (self.cycles and other.angle)
        return self[:3] == other[:3] and not exchanged

    def __str__(self) -> str:
        for symbol in ("N", "N*m", "N/m", "N*s", "N*s/m", "Hz"):
            if self == read_unit(symbol).dimension:
                return symbol
        powers = list(zip(("kg", "m", "s", "rad", "cycle"), self, strict=True))
        above = "*".join(name if power == 1 else f"{name}^{power:g}" for name, power in powers if power > 0)
        below = "".join(f"/{name}" if power == -1 else f"/{name}^{-power:g}" for name, power in powers if power < 0)
        return (above or "1") + below if above or below else ""


class Unit(NamedTuple):
    scale: float  # SI per unit
    dimension: Dimension

    def times(self, other: "Unit", power: int = 1) -> "Unit":
        scale = self.scale * other.scale**power if power >= 0 else self.scale / other.scale**-power
        return Unit(scale, self.dimension.times(other.dimension, power))


PURE = Dimension()
_ONE = Unit(1.0, PURE)
_POUND, _STANDARD_GRAVITY = 0.45359237, 9.80665
_SCALES: dict[Dimension, dict[str, float]] = {
    PURE: {"%": 0.01},
    Dimension(mass=1): {"kg": 1, "g": 1e-3, "t": 1e3, "lb": _POUND, "lbm": _POUND, "oz": _POUND / 16}
    | {"slug": _POUND * _STANDARD_GRAVITY / 0.3048},
    Dimension(length=1): {"m": 1, "um": 1e-6, "mm": 1e-3, "cm": 1e-2, "dm": 0.1, "km": 1e3}
    | {"in": 0.0254, "ft": 0.3048, "yd": 0.9144, "mi": 1609.344},
    Dimension(time=1): {"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60, "h": 3600, "day": 86400},
    Dimension(angle=1): {"rad": 1, "mrad": 1e-3, "turn": math.tau, "deg": math.pi / 180},
    Dimension(length=1, time=-1): {"mps": 1, "fps": 0.3048, "mph": 0.44704, "kph": 1 / 3.6, "knot": 1852 / 3600},
    Dimension(length=1, time=-2): {"G": 9.81},  # the g of the metric peak_g
    Dimension(time=-1, angle=1): {"rpm": math.tau / 60, "dps": math.pi / 180},
    Dimension(time=-1, cycles=1): {"Hz": 1, "kHz": 1e3},
    Dimension(1, 1, -2): {"N": 1, "mN": 1e-3, "daN": 10, "kN": 1e3, "MN": 1e6}
    | {name: kg * _STANDARD_GRAVITY for name, kg in (("gf", 1e-3), ("kgf", 1), ("ozf", _POUND / 16))}
    | {"lbf": _POUND * _STANDARD_GRAVITY, "kip": 1e3 * _POUND * _STANDARD_GRAVITY},
    Dimension(1, 1, -1): {"Ns": 1, "kNs": 1e3},
    Dimension(1, 2, -2): {"J": 1, "kJ": 1e3, "Nm": 1, "mNm": 1e-3, "kNm": 1e3},  # to Pint, Nm is a count of yarn
    Dimension(1, -1, -2): {"Pa": 1, "kPa": 1e3},
}
COMMON_UNITS = {
    name: Unit(float(scale), dimension) for dimension, scales in _SCALES.items() for name, scale in scales.items()
}
_OTHER_NAMES = {
    "%": "percent pct",
    "kg": "kgs kilogram kilograms",
    "g": "gram grams",
    "t": "tonne tonnes",
    "lb": "lbs pound pounds",
    "oz": "ounce ounces",
    "slug": "slugs",
    "in": "inch inches",
    "ft": "foot feet",
    "yd": "yard yards",
    "mi": "mile miles",
    **{
        f"{short}m": " ".join(long + name for name in ("meter", "meters", "metre", "metres"))
        for short, long in (("", ""), ("u", "micro"), ("m", "milli"), ("c", "centi"), ("k", "kilo"))
    },
    "s": "sec secs second seconds",
    "ms": "msec msecs millis millisec millisecs millisecond milliseconds",
    "us": "usec usecs micros microsec microsecs microsecond microseconds",
    "ns": "nsec nanos nanosec nanosecond nanoseconds",
    "min": "mins minute minutes",
    "h": "hr hrs hour hours",
    "day": "days",
    "rad": "rads radian radians",
    "deg": "degs degree degrees °",
    "turn": "turns rev revs",
    "kph": "kmh kmph",
    "knot": "knots kt kts",
    "N": "newton newtons",
    "mN": "millinewton millinewtons",
    "kN": "kilonewton kilonewtons",
    "MN": "meganewton meganewtons",
    "kip": "kips klbf",
}
# The common units by every name, in lower case. Of two that differ by case alone, the first has the name.
ANY_CASE = {
    spelling: name
    for name in reversed(COMMON_UNITS)
    for spelling in (name.lower(), *_OTHER_NAMES.get(name, "").split())
}
# In these, another letter case makes another unit: Mm is not mm, and nm is not Nm.
_CASE_MATTERS = re.compile(r"M[gms]|M(?:rad|secs?)|[Mm][Nn][Mm]?|n[mS]|NS|kns?")
_WEIGHTS = {"lb": "lbf", "oz": "ozf", "g": "G"}
# Engineers' shorthand, and what it stands for.
_SHORTHAND = {
    r"\*\*": "^",
    r"\b\u00b5(?=[ms]\b)": "u",
    r"\bkgm(?=\^?2)": "kg*m",
    r"(?<=[a-z])(-?[1-4])\b": r"^\1",  # m2, s-1
    r"\b(ft|in)-(lb|oz)s?\b": r"\1*\2f",
    r"\b(lb|oz)s?-(ft|in)\b(?!\^)": r"\1f*\2",  # a torque, but lb-ft^2 is an inertia
    r"(?<=\w)[-.](?=[a-z])": "*",  # N-m, N.m
}

_LONGEST = 100
_NUMBER = re.compile(r"\s*([-+]?(?:\d+(?:_\d+)*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(.*?)\s*", re.DOTALL | re.ASCII)
_TOKEN = re.compile(r"\s*(\^\s*(?:[-+]?[0-9]|\([-+]?[0-9]\))(?![0-9.])|[*/()%°]|1(?![0-9.])|[^\W\d]\w*)")
# Typeset signs, as they come pasted from a document: a minus, two dots, two powers and a no-break space.
_TYPESET = str.maketrans({"\u2212": "-", "·": "*", "\u22c5": "*", "²": "^2", "³": "^3", "\u00a0": " ", "\u202f": " "})
_HOW = 'Write a number, a number with a unit such as "15 kN", or a formula that starts with "="'


@lru_cache(maxsize=4096)
def split_quantity(text: str) -> tuple[float, str]:
    """The number and the unit's text, which is empty for a bare number."""
    found = _NUMBER.fullmatch(text.translate(_TYPESET)) if len(text) <= _LONGEST else None
    if not found:
        raise Problem(f"is not a number. {_HOW}.")
    number, unit = found.groups()
    if re.match(r"[,.']\d|\d\d", unit):
        raise Problem('has a separator inside its number. Use a decimal point and no grouping, as in "1500.5 kg".')
    return float(number), unit


@lru_cache(maxsize=1024)
def read_unit(text: str) -> Unit:
    """The scale and dimension of a product of units, read from left to right."""
    rest, tokens = text.rstrip(), []
    for shorthand, meaning in _SHORTHAND.items():
        rest = re.sub(shorthand, meaning, rest, flags=re.IGNORECASE)
    while rest:
        found = _TOKEN.match(rest)
        if not found:
            raise _unreadable(text)
        tokens.append(found[1])
        rest = rest[found.end() :]
    if tokens[:1] == ["/"]:
        tokens.insert(0, "1")
    try:
        unit = _product(tokens) if tokens else _ONE
    except (IndexError, ArithmeticError):
        raise _unreadable(text) from None
    if tokens or not 0 < unit.scale < math.inf:
        raise _unreadable(text)
    return unit


def as_meant(text: str, wanted: Dimension) -> str:
    """A number with its unit, with `lb` as a force or `g` as an acceleration where only that has the dimension."""
    number, unit = split_quantity(text)
    if read_unit(unit).dimension.agrees(wanted):
        return text
    weight = re.sub("[A-Za-z]+", lambda name: _WEIGHTS.get(ANY_CASE.get(name[0].lower(), ""), name[0]), unit)
    return f"{number!r} {weight}" if read_unit(weight).dimension.agrees(wanted) else text


def _unreadable(text: str) -> Problem:
    return Problem(f"has a unit that cannot be read, {shown(text)}. {_HOW}.")


def _product(tokens: list[str]) -> Unit:
    """Consume factors up to a closing bracket or the end. Raises IndexError where the grammar is broken."""
    unit = _factor(tokens)
    while tokens and tokens[0] != ")":
        operator = tokens.pop(0) if tokens[0] in ("*", "/") else "*"
        unit = unit.times(_factor(tokens), -1 if operator == "/" else 1)
    return unit


def _factor(tokens: list[str]) -> Unit:
    token = tokens.pop(0)
    if token == "(":
        unit = _product(tokens)
        tokens.pop(0)
    elif token[0] in "*/)^":
        raise IndexError(token)
    else:
        unit = _ONE if token == "1" else COMMON_UNITS.get(token) or _by_other_name(token)
    if tokens and tokens[0].startswith("^"):
        return _ONE.times(unit, int(tokens.pop(0).lstrip("^").strip().strip("()")))
    return unit


def _by_other_name(name: str) -> Unit:
    common = None if _CASE_MATTERS.fullmatch(name) else ANY_CASE.get(name.lower())
    return COMMON_UNITS[common] if common else unit_from_pint(name)


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()


def unit_from_pint(name: str) -> Unit:
    """One named unit, by Pint's definition."""
    if name in ("ton", "tons"):
        raise Problem("is in tons, of which there are three kinds. Use t for 1000 kg, short_ton or long_ton.")
    registry = _registry()
    try:
        canonical = registry.get_name(name)
        one, two = (registry.Quantity(number, canonical).to_base_units() for number in (1.0, 2.0))
    except Exception:  # Pint raises many kinds, its own and Python's
        raise Problem(
            f"has an unknown unit, {shown(name)}. Mind its letter case, and join units by *, / and ^, as in kg*m^2."
        ) from None
    powers = dict(one.unit_items())
    mass, length, time, angle = (powers.pop(base, 0) for base in ("kilogram", "meter", "second", "radian"))
    if powers or not math.isclose(two.magnitude, 2 * one.magnitude):
        raise Problem(f"is in {canonical}, which is not a unit of mechanics. Use one made of kg, m, s and rad.")
    return Unit(float(one.magnitude), Dimension(mass, length, time, angle, int(canonical.endswith("hertz"))))


def require_dimension(found: Dimension | None, wanted: Dimension | None, *, exact_angle: bool = False) -> None:
    """Refuse a dimension that cannot stand for the wanted one. None is unknown, and passes.

    A formula may turn an angle into a length (radius * angle), so only written units ask for `exact_angle`.
    """
    if found is None or wanted is None:
        return
    if found.cycles and wanted.angle and found[:3] == wanted[:3]:
        raise Problem("is in Hz, which could mean turns or radians a second. Use rad/s, deg/s, turn/s or rpm.")
    wrong_angle = exact_angle and found.angle != wanted.angle and (found.angle or found == PURE)
    if wrong_angle or not found.agrees(wanted):
        has = f"has the dimension of {found}" if found != PURE else "is a pure number"
        needs = f"{wanted} or another unit of that dimension" if wanted != PURE else "a number without a unit"
        weighed = wanted in (found.times(Dimension(mass, 1, -2)) for mass in (0, -1)) and found.mass
        hint = " A force in pounds is lbf, and an acceleration in g is G." if weighed else ""
        raise Problem(f"{has}, which does not fit here. Use {needs}.{hint}")
