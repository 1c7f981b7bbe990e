"""Rocket motor files, RASP (`.eng`) and RockSim (`.rse`), which hold rows of seconds and newtons for each motor."""

from typing import NamedTuple
from xml.parsers import expat

from roadster.errors import InputError
from roadster.scenario.problems import suggestion
from roadster.scenario.tables.cells import is_number, quoted, readings
from roadster.scenario.tables.layout import Line


class Motor(NamedTuple):
    name: str
    rows: list[Line]
    propellant: float | None  # kilograms


def find_motor(lines: list[Line], source: str, chosen: str) -> Motor | None:
    """The chosen motor, or the only one. There is none where the file is any other table."""
    is_xml = bool(lines) and lines[0][1].lstrip().startswith(("<?xml", "<engine", "<!"))
    motors = _rocksim_motors(lines, source) if is_xml else _rasp_motors(lines)
    if not motors and not chosen:
        return None
    names = [motor.name for motor in motors]
    found = [motor for motor in motors if not chosen or motor[0].casefold() == chosen.casefold()]
    if not found:
        hint = suggestion(chosen, names) if names else "It is not a motor file: leave out the # and the name."
        raise InputError(f"{source}: has no motor {quoted(chosen)}. {hint}")
    if len(found) > 1 and chosen:
        raise InputError(f"{source}: has {len(found)} motors called {quoted(chosen)}. Rename or remove the others.")
    if len(found) > 1:
        listing = ", ".join(map(quoted, names[:12])) + ", ..." * (len(names) > 12)
        raise InputError(
            f"{source}: holds {len(names)} motors: {listing}. Choose one after the file's name, as in "
            f"{quoted('motors.eng#' + names[1])}."
        )
    name, rows, _ = found[0]
    if not rows:
        raise InputError(f"{source}: the motor {quoted(name)} has no rows of time and thrust. Add them.")
    return found[0]


def _kilograms(cell: str, per_unit: float) -> float | None:
    found = readings(cell.strip())
    # The programs that write these files never group thousands, so 1,250 has a decimal comma.
    return found.get("." if "." in cell else ",", 0.0) * per_unit or None


def _is_rasp_header(line: str) -> bool:
    """Name, diameter, length, delays, propellant mass, total mass, maker."""
    fields = line.split(maxsplit=7)
    return (
        len(fields) >= 7
        and not fields[0].startswith("#")
        and all(is_number(fields[index]) for index in (1, 2, 4, 5))
        and not (is_number(fields[0]) and is_number(fields[6]))
    )


def _rasp_motors(lines: list[Line]) -> list[Motor]:
    motors: list[Motor] = []
    for number, line in lines:
        if line.lstrip().startswith(";"):
            continue
        if _is_rasp_header(line):
            motors.append(Motor(line.split()[0], [], _kilograms(line.split()[4], 1.0)))
        elif motors:
            motors[-1][1].append((number, line))
    # A wide table with text in it can pass for a motor's header, but has no two-column row below.
    first_rows = [rows[0][1] for _, rows, _ in motors if rows]
    return motors if any(len(row.partition(";")[0].split()) <= 2 for row in first_rows) else []


def _rocksim_motors(lines: list[Line], source: str) -> list[Motor]:
    motors: list[Motor] = []
    parser = expat.ParserCreate()

    def line_number() -> int:
        return lines[min(parser.CurrentLineNumber, len(lines)) - 1][0]

    def element(tag: str, fields: dict[str, str]) -> None:
        if tag == "engine":
            motors.append(Motor(fields.get("code", ""), [], _kilograms(fields.get("propWt", ""), 1e-3)))
        elif tag == "eng-data" and motors:
            cells = [fields.get(key, "").strip() for key in "tf"]
            if not all(map(is_number, cells)):
                raise InputError(f"{source}, line {line_number()}: t and f are not both numbers. Correct them.")
            motors[-1][1].append((line_number(), "\t".join(cells)))

    def entity(*_: object) -> None:
        raise expat.ExpatError("it declares an entity")

    parser.StartElementHandler, parser.EntityDeclHandler = element, entity
    try:
        parser.Parse("\n".join(line for _, line in lines).lstrip(), True)
    except expat.ExpatError as error:
        reason = str(error).partition(":")[0]
        raise InputError(f"{source}, line {line_number()}: is not usable XML ({reason}). Export it again.") from None
    if not motors:
        raise InputError(f"{source}: is XML with no <engine> in it. Name a RockSim motor file, or save a CSV.")
    return motors
