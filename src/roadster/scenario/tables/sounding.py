"""The air against altitude, as a balloon or a forecast gives it."""

import math
import os
import re
from dataclasses import dataclass, field

from roadster.engine.atmosphere import GAS_CONSTANT, SOUND_FACTOR
from roadster.scenario.tables.headings import Heading, key_of
from roadster.scenario.tables.table import Table, lines_of
from roadster.scenario.tables.text import read_bytes

UNITS = {"altitude": "m", "density": "kg/m^3", "speed_of_sound": "m/s", "wind_x": "m/s", "wind_y": "m/s"}
_NAMES = {
    "altitude": {"altitude", "alt", "height", "hght", "z", "h", "zasl", "altitudeasl", "heightasl", "altitudemsl"}
    | {"geopotentialheight"},
    "density": {"density", "rho", "airdensity"},
    "speed_of_sound": {"speedofsound", "soundspeed"},
    "wind_x": {"windx", "windeast", "windu", "uwind", "u"},
    "wind_y": {"windy", "windnorth", "windv", "vwind", "v"},
    "pressure": {"pressure", "pres", "p", "press", "airpressure", "staticpressure"},
    "temperature": {"temperature", "temp", "t", "airtemperature", "airtemp"},
    "wind_speed": {"windspeed", "speed", "wspd", "sknt"},
    "wind_direction": {"winddirection", "winddir", "direction", "drct", "wdir"},
}
# Kelvins are scale x value + offset.
_THERMOMETERS = {"K": (1.0, 0.0), "degC": (1.0, 273.15), "degF": (5 / 9, 273.15 - 32 * 5 / 9)}
# The weather's own units, as a heading's key spells them. They need no brackets.
_OWN_UNITS = {
    "density": {"kgm3": "kg/m^3"},
    "pressure": {"pa": "Pa", "kpa": "kPa", "inhg": "inHg"} | dict.fromkeys(("hpa", "mb", "mbar"), "hPa"),
    "temperature": {
        spelling: unit
        for unit, name in zip(_THERMOMETERS, ("kelvin", "celsius", "fahrenheit"), strict=True)
        for spelling in (name, name[0], f"deg{name}", f"deg{name[0]}")
    },
}
_COLDEST = 100.0  # kelvin: any less is a temperature in another unit
_HOTTEST = 1e5
_THINNEST = 1100.0  # pascals: a table whose pressures are all below this is in hPa, or else above 30 km


@dataclass(frozen=True)
class Sounding:
    """Columns in SI, at strictly rising altitudes. Those that it does not give are empty."""

    altitude: tuple[float, ...]
    density: tuple[float, ...] = ()
    speed_of_sound: tuple[float, ...] = ()
    wind_x: tuple[float, ...] = ()
    wind_y: tuple[float, ...] = ()
    source: str = field(default="", compare=False)


def read_sounding(path: str | os.PathLike[str]) -> Sounding:
    table = Table(lines_of(read_bytes(path), str(path)), str(path), _is_known)
    table.headings[:] = map(_with_own_unit, table.headings)
    found = {name: column for name, names in _NAMES.items() if (column := table.find(names)) is not None}
    # A column that may be the one from which the density should have come is never passed over.
    needed = [name[:4] for name in ("pressure", "temperature") if not found.keys() & {name, "density"}]
    for column, heading in enumerate(table.headings):
        if column not in found.values() and re.search("|".join(["wind|sknt|dens|sound", *needed]), heading.key):
            raise table.error(f"{table.label(column)} is not understood. Head it as one of: {', '.join(_NAMES)}.")
    table.require_rows(2)
    columns = {name: table.numbers(found[name], unit) for name, unit in UNITS.items() if name in found}
    columns = _from_weather(table, found) | columns
    if "altitude" not in columns or len(columns) == 1:
        raise table.error(f"the table needs a header, with altitude and any of: {', '.join(list(_NAMES)[1:])}.")
    for name in columns.keys() & {"density", "speed_of_sound"}:
        for row, value in enumerate(columns[name]):
            if value < 0 or (value == 0 and name != "density"):
                raise table.error(f"the {name.replace('_', ' ')} comes to {value:g}. Correct it.", row)
    altitudes = columns["altitude"]
    way = 1 if altitudes[-1] > altitudes[0] else -1
    for row in range(1, len(altitudes)):
        if (altitudes[row] - altitudes[row - 1]) * way <= 0:
            raise table.error("the altitude does not follow the one before it. Give each once, in order.", row)
    return Sounding(**{name: tuple(values[::way]) for name, values in columns.items()}, source=str(path))


def _from_weather(table: Table, found: dict[str, int]) -> dict[str, list[float]]:
    """Dry air's density and speed of sound, and the wind from its speed and the bearing that it blows from."""
    columns: dict[str, list[float]] = {}
    for one, other in (("wind_speed", "wind_direction"), ("wind_direction", "wind_speed"), ("pressure", "temperature")):
        if one in found and other not in found and (one != "pressure" or "density" not in found):
            raise table.error(f"there is a {one} but no {other}. Add that column, or remove this one.")
    if "temperature" in found and not found.keys() >= {"density", "speed_of_sound"}:
        kelvins = _kelvins(table, found["temperature"])
        columns["speed_of_sound"] = [math.sqrt(SOUND_FACTOR * kelvin) for kelvin in kelvins]
        if "pressure" in found and "density" not in found:
            pressures = table.numbers(found["pressure"], "Pa")
            if table.headings[found["pressure"]].unit is None and max(pressures) < _THINNEST:
                raise table.error("the pressures could be in hPa or Pa. Head their column as in 'pressure [hPa]'.")
            columns["density"] = [p / (GAS_CONSTANT * kelvin) for p, kelvin in zip(pressures, kelvins, strict=True)]
    if "wind_speed" in found:
        if table.headings[found["wind_direction"]].unit is None:
            raise table.error("the wind's direction has no unit. Head its column 'wind_direction [deg]'.")
        if (heading := table.headings[found["wind_speed"]]).key == "sknt" and heading.unit is None:
            raise table.error("the wind's speed has no unit. Head its column 'wind_speed [knots]'.")
        speeds, bearings = table.numbers(found["wind_speed"], "m/s"), table.numbers(found["wind_direction"], "rad")
        for name, part in (("wind_x", math.sin), ("wind_y", math.cos)):
            columns[name] = [-speed * part(bearing) for speed, bearing in zip(speeds, bearings, strict=True)]
    return columns


def _kelvins(table: Table, column: int) -> list[float]:
    if (unit := table.headings[column].unit or "K") not in _THERMOMETERS:
        raise table.error(f"{table.label(column)} is not in [K], [degC] or [degF]. Convert it.")
    scale, offset = _THERMOMETERS[unit]
    kelvins = [scale * value + offset for value in table.as_written(column)]
    for row, kelvin in enumerate(kelvins):
        if not _COLDEST < kelvin < _HOTTEST:
            raise table.error(f"{table.label(column)} is not a temperature of air. State its unit: [K] or [degC].", row)
    return kelvins


def _with_own_unit(heading: Heading) -> Heading:
    """With the usual spelling of a unit such as that of `pressure_hPa`, `P [mb]` or `TempC`."""
    whole = heading.key + key_of(heading.unit or "")
    for quantity, units in _OWN_UNITS.items():
        for spelling, unit in units.items():
            if whole.endswith(spelling) and (name := whole.removesuffix(spelling)) in _NAMES[quantity]:
                return Heading(heading.text, name, unit)
    return heading


def _is_known(heading: Heading) -> bool:
    key = _with_own_unit(heading).key
    return any(key in names for names in _NAMES.values())
