"""Column headings: the name and the unit in `Time [ms]`, `THRUST (lbf)`, `x / mm`, `Fz in kN`, `vx_m_s` or `TimeUS`."""

import re
import unicodedata
from dataclasses import dataclass

from roadster.errors import InputError
from roadster.scenario.problems import Problem
from roadster.scenario.tables.cells import quoted
from roadster.scenario.units import ANY_CASE, COMMON_UNITS, read_unit

_KINDS = {read_unit(unit).dimension: unit for unit in ("s", "m", "N", "N*m", "rad", "m/s", "rad/s", "")}
# The units that a heading may state without brackets, in any letter case. A run's `roll_turns` is no `roll`.
_WORDS = {
    spelling: name
    for spelling, name in (ANY_CASE | {"lb": "lbf", "lbs": "lbf", "pound": "lbf", "pounds": "lbf"}).items()
    if COMMON_UNITS[name].dimension in _KINDS and spelling not in ("turns", "foot", "j", "kj")
} | {"1": "1", "-": "1", "none": "1"}
_MASSES = frozenset(spelling for spelling, name in ANY_CASE.items() if name in ("kg", "g", "oz", "lbm"))
# Within a name these are more often words than units: `cm` is the centre of mass.
_PLAIN_WORDS = ("min", "in", "cm", "h", "day", "none", "turn", "rev", "second", "dan", "1")
_GREEK = str.maketrans({"\u03b1": "alpha", "\u03b8": "theta", "\u03c6": "phi", "\u03c8": "psi", "\u03c9": "omega"})
_BRACKETED = re.compile(r"[(\[{<]([^()\[\]{}<>]*)[)\]}>]")
# MATLAB and R write `Time (ms)` as `Time_ms_` and `Time..ms.`: any sign but a letter or a digit becomes _ or a dot.
_MANGLED = re.compile(r"[^ ]*?(?:_[^ ]*_|\.[^ ]*\.)")
_GAP = re.compile(r"[ _.]+(?:in|IN|In)[ _.]+|[ _/,:.-]+|(?=[\u00b0%])|(?<=[a-z])(?=[A-Z]|[km]N$)")
_RUN_TOGETHER = re.compile(
    r"(time(?:stamp)?|thrust|force|load|torque|alpha|aoa|theta|roll|pitch|yaw|altitude|alt|height)(.+)", re.IGNORECASE
)
_MULTIPLE = re.compile(r"[x\u00d7*/] ?100+(?![0-9])|10\^|(?<![a-z0-9])1e-?[0-9]", re.IGNORECASE)
_LONGEST, _LONGEST_UNIT = 200, 32
_CONFLICT = " or "

TIME_NAMES = frozenset(
    {"t", "ts", "time", "times", "timestamp", "elapsed", "elapsedtime", "simtime", "seconds", "tout", "uptime"}
)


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
    return bool(_usual(text)) or _fold(text) in _MASSES or _BRACKETED.fullmatch(text) is not None


def parse_heading(text: str, unit_cell: str = "") -> Heading:
    """Split a heading into name and unit. `unit_cell` is the cell below it, where the file has a row of units."""
    text = " ".join(text.split())[:_LONGEST]
    # Tracker writes subscripts as TeX does, and Logger Pro puts the name of a run before a colon.
    name, unit = _split(re.sub(r"_\{(\w+)\}", r"_\1", _normal(text)))
    name = name.rstrip(": ").rpartition(": ")[2]
    below = _normal(unit_cell[:_LONGEST]).strip("()[]{}<> ")
    if below in ("", "-") or (unit and (_usual(unit) or unit) == (_usual(below) or below)):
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
    # A column that is headed by its unit alone, such as `ms` or `kN`. Single letters are names.
    if len(text) > 1 and _usual(text) and _fold(text) not in ("min", "in", "none", "day"):
        return text, text
    mangled = _MANGLED.fullmatch(text)
    if mangled and (lost := re.search(r"(?:__+|\.{3,})[a-z]?[_.]$", text)):
        # A degree, per cent or micro sign stood here.
        return text[: lost.start()], lost[0]
    text = text.rstrip("_.")
    if (joined := _RUN_TOGETHER.fullmatch(text)) and joined[2].isalpha() and is_unit(joined[2]):
        return joined[1], joined[2]
    for gap in _GAP.finditer(text, max(len(text) - _LONGEST_UNIT, 0)):
        if gap.start() and is_unit(unit := text[gap.end() :]) and unit not in ("1", "none"):
            return text[: gap.start()], unit
    if mangled and (parts := re.fullmatch(r"(.+?)[_.]+([^_.]+)", text)):
        return parts[1], parts[2]
    return text, None


def _fold(unit: str) -> str:
    unit = _normal(unit).casefold().replace("\u00b7", "*").replace("\u03bc", "u")
    return re.sub(r"[ _.-]+(?:agl|asl|msl)$", "", re.sub("[ _.]per[ _.]", "/", unit.strip()))


def _usual(text: str) -> str | None:
    """A usual unit, or a speed or a torque made of two (`m_s`, `N.m`), as `read_unit` takes it."""
    folded = _fold(text)
    names = [_WORDS.get(word, "") for word in re.split(r"(?<=.)[ _./*-]+", folded)]
    if len(names) == 1 or not all(names):
        return _WORDS.get(folded)
    for sign, kinds in (("/", ("m/s", "rad/s")), ("*", ("N*m",))):
        other_sign = "*" if sign == "/" else "/"
        if len(names) == 2 and other_sign not in folded and _kind(sign.join(names)) in kinds:
            return sign.join(names)
    return None


def _kind(unit: str) -> str | None:
    return _KINDS.get(read_unit(unit).dimension)


def usual_dimension(unit: str | None) -> str | None:
    """The SI unit of the same dimension as a usual unit, or None for any other."""
    return _kind(usual) if (usual := _usual(unit or "")) else None


def is_other_than_si(word: str, si_unit: str | None) -> bool:
    """Whether a word of a name or a note is a unit that would change the values of a column in `si_unit`."""
    word = _fold(word)
    if word in _MASSES:
        return si_unit in ("N", None) and word != "g"
    unit = None if word in _PLAIN_WORDS else _WORDS.get(word)
    return unit is not None and si_unit in (_kind(unit), None) and read_unit(unit).scale != 1


def unit_scale(heading: Heading, si_unit: str | None) -> float:
    """The SI value of the heading's unit, which must measure the same as `si_unit` unless that is None."""
    words = [*re.split(r"[\W_]+", heading.name), *_GAP.split(heading.name)] if heading.unit is None else []
    strays = _MULTIPLE.findall(heading.name) + [word for word in words if is_other_than_si(word, si_unit)]
    if strays:
        raise InputError(f"{quoted(strays[0])} may be a unit or a factor. End the heading with its unit in brackets.")
    if heading.unit is None:
        return 1.0
    if heading.unit[0] in "_.":
        raise InputError("its unit has lost a sign, such as a degree or a micro. Write the unit again, in brackets.")
    text, folded = heading.unit, _fold(heading.unit)
    if _CONFLICT in text:
        raise InputError(f"the unit could be {quoted(text)}. State only one.")
    if re.fullmatch("mn[ _.*-]?m?", folded) and (
        not text.startswith(("mN", "MN")) or (heading.text.isupper() and len(heading.name) > 1)
    ):
        raise InputError(f"{quoted(text)} could be millinewtons or meganewtons. Write [millinewton] or [meganewton].")
    if folded in _MASSES:
        raise InputError(f"{quoted(text)} is a mass. For a load cell's reading write [kgf], [gf] or [ozf].")
    try:
        unit = read_unit(text if text.startswith("MN") else _usual(text) or text)
    except Problem:
        raise InputError(f"{quoted(text)} is not a known unit. Write one like [{si_unit or 'N'}], or none.") from None
    if si_unit is not None and unit.dimension != read_unit(si_unit).dimension:
        raise InputError(f"{quoted(text)} is the wrong kind of unit for this column. Use one like [{si_unit or '-'}].")
    return unit.scale
