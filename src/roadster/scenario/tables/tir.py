"""Tyre property files (`.tir`): sections in square brackets, lines of NAME = value, and comments after $ or !."""

import math
import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple, NoReturn

from roadster.engine.magic_names import COEFFICIENTS, UNITS
from roadster.errors import InputError
from roadster.scenario.problems import shown
from roadster.scenario.tables.text import MEGABYTE, read_text

ESSENTIAL = ("FNOMIN", "UNLOADED_RADIUS", "PCX1", "PDX1", "PKX1", "PCY1", "PDY1", "PKY1", "PKY2")

_NUMBER = re.compile(r"[+-]?(?:\d++\.?\d*+|\.\d++)(?:[ed][+-]?\d++)?", re.IGNORECASE | re.ASCII)
_VALUE = re.compile(r"""'([^']*+)'|"([^"]*+)"|([^$!#]*+)""")
_TABLE_ROW = re.compile(r"""[-+.\d{('"]""")  # A header's (COMMENTS) is a table of quoted texts.
_FITS = {5: "5.0", 6: "5.2", 21: "5.2", 51: "5.1", 52: "5.2", 60: "6.0", 61: "6.1", 62: "6.2", 70: "7"}
_FORMATS = {"PAC2002": "PAC2002", "MF_05": "5.0", "MF_52": "5.2", "PAC89": "PAC89", "PAC94": "PAC94"}
_SCALES = {
    "LENGTH": {"m meter metre": 1.0, "mm millimeter millimetre": 1e-3, "cm centimeter centimetre": 1e-2}
    | {"km kilometer kilometre": 1e3, "in inch inches": 0.0254, "ft foot feet": 0.3048},
    "FORCE": {"n newton": 1.0, "kn knewton kilonewton": 1e3, "dekanewton": 10.0, "kg_force kilogram_force": 9.80665}
    | {"lbf pound_force": 4.4482216152605},
    "ANGLE": {"rad radian": 1.0, "deg degree": math.pi / 180},
    "TIME": {"s sec second": 1.0, "ms millisecond": 1e-3},
}
# Terms that later editions of PAC2002 added, and that change the forces or moments wherever they are not zero.
_LATER_TERMS = (*(f"QSX{n}" for n in range(4, 15)), *(f"QSY{n}" for n in range(5, 8)), "RBX3", "RBY4", "PEY5", "PKY5")
_PRESSURE_TERMS = ("PPX1", "PPX2", "PPX3", "PPX4", "PPY1", "PPY2", "PPY3", "PPY4", "QPZ1", "QPZ2", "QPX1", "QSY8")


class _Entry(NamedTuple):
    text: str
    line: int


class _File:
    def __init__(self, text: str, source: str) -> None:
        self.source, self.section = source, ""
        self.entries: dict[str, list[_Entry]] = {}
        for number, line in enumerate(text.split("\n"), 1):
            self._take(line.strip(), number)

    def _take(self, line: str, number: int) -> None:
        if line.startswith("["):
            self.section = line[1:].partition("]")[0].strip().upper()
        elif line and line[0] not in "$!#" and not _TABLE_ROW.match(line):
            name, equals, rest = (part.strip() for part in line.partition("="))
            if not equals or not name.isidentifier():
                if self.section:  # Before the first section it is a title.
                    self.refuse(f"{shown(line)} is not NAME = value. Mend it, or put $ before a comment.", number)
                return
            found = _VALUE.match(rest)
            assert found is not None
            # The unit of length has a namesake among the dimensions.
            name = f"unit of {name.upper()}" if self.section == "UNITS" else name.upper().replace("LFZ0", "LFZO")
            self.entries.setdefault(name, []).append(_Entry((found[found.lastindex or 3]).strip(), number))

    def refuse(self, message: str, line: int = 0) -> NoReturn:
        raise InputError(f"{self.source}{f', line {line}' if line else ''}: {message}")

    def entry(self, name: str) -> _Entry:
        first, *others = self.entries.get(name, [_Entry("", 0)])
        for other in others:
            if other.text != first.text:
                self.refuse(f"gives {name} again, with another value than on line {first.line}. Keep one.", other.line)
        return first

    def number(self, name: str) -> float | None:
        text, line = self.entry(name)
        if not line:
            return None
        plain = text.replace("\u2212", "-").lower()
        if not _NUMBER.fullmatch(plain) or not math.isfinite(value := float(plain.replace("d", "e"))):
            self.refuse(f"{name} = {shown(text)} is not a number. Write one such as -1.5e-3, with a point.", line)
        return value

    def scale(self, quantity: str) -> float:
        text, line = self.entry(f"unit of {quantity}")
        known = {name: scale for names, scale in _SCALES[quantity].items() for name in names.split()}
        scale = known.get(text.lower()) or known.get(text.lower().removesuffix("s")) if line else 1.0
        return scale or self.refuse(f"{shown(text)} is not a known unit. Use one of: {', '.join(known)}.", line)


def _require_version(file: _File) -> None:
    fit, (stated, line) = file.number("FITTYP"), file.entry("PROPERTY_FILE_FORMAT")
    version = _FORMATS.get(stated.upper(), stated)
    if fit is not None and (version != "PAC2002" or fit >= 60):
        version, line = _FITS.get(int(fit), f"FITTYP {fit:g}"), file.entry("FITTYP").line
    if not version:
        file.refuse("states no PROPERTY_FILE_FORMAT or FITTYP, so it may not be a tyre file. Name a .tir file.")
    if version not in ("PAC2002", "5.2"):
        name = f"Magic Formula {version}" if version[0].isdigit() else shown(version)
        file.refuse(f"is a file for {name}, which has other equations. Use a PAC2002 or 5.2 fit of the tyre.", line)
    off_nominal = file.number("IP") not in (None, file.number("IP_NOM"))
    for name in _LATER_TERMS + _PRESSURE_TERMS * off_nominal:
        if file.number(name):
            remedy = "Set IP to IP_NOM" if name in _PRESSURE_TERMS else "Set it to 0 to do without it"
            file.refuse(f"{name} belongs to a later extension, which is not modelled. {remedy}.", file.entry(name).line)


def parse_tir(text: str, source: str = "the file") -> Mapping[str, Any]:
    """The file's coefficients in SI, with its TYRESIDE and USE_MODE as a scenario's `coefficients` table has them."""
    file = _File(text, source)
    _require_version(file)
    length, force, angle, time = map(file.scale, _SCALES)
    scales = {"m": length, "N": force, "rad": angle, "m/s": length / time, "": 1.0}
    numbers = {name: file.number(name) for name in COEFFICIENTS}
    if missing := [name for name in ESSENTIAL if numbers[name] is None]:
        file.refuse(f"has no {', '.join(missing)}. Check that the file is whole.")
    table: dict[str, Any] = {name: x * scales[UNITS.get(name, "")] for name, x in numbers.items() if x is not None}
    mode, (side, line) = file.number("USE_MODE"), file.entry("TYRESIDE")
    if mode is not None and abs(mode) % 10 not in (3, 4):
        message = f"USE_MODE = {mode:g} asks for only some of the forces, or for turn slip. Use 4, or 3 for uncombined."
        file.refuse(message, file.entry("USE_MODE").line)
    if side.upper() not in ("", "LEFT", "RIGHT", "SYMMETRIC", "UNKNOWN"):
        file.refuse(f"TYRESIDE = {shown(side)} is not a side. Write 'LEFT' or 'RIGHT'.", line)
    return table | {"TYRESIDE": "right" if side.upper() == "RIGHT" else "left", "USE_MODE": mode or 4.0}


def read_tir(path: str | os.PathLike[str]) -> Mapping[str, Any]:
    return parse_tir(read_text(path, MEGABYTE), str(path))
