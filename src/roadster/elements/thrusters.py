"""Thrusters."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from pydantic import StrictStr

from roadster.elements.column import Column, each, size, xyz
from roadster.elements.element import Arrow, Element, Part, Read, Site
from roadster.engine.codes import FAR
from roadster.packing.vectors import ZERO, or_else, subtract
from roadster.scenario.quantities import Coefficient, Point, Quantity, Vector, vector
from roadster.scenario.section import Section

if TYPE_CHECKING:
    from roadster.analysis.derive.loads import Laws
    from roadster.results.summary import Event
    from roadster.scenario import Body, Scenario

Thrust = Annotated[Vector | None, vector("N")]

# Past this many thrust commands a sum of them tells a reader nothing, and each nozzle's force becomes an input.
LISTED_BURNS = 64
# A thrust passes its limit by at most one part in this many before it is cut.
_SATURATION_SHARPNESS = 1e10


class Thruster(Section):
    """A nozzle. Its commands add up, are cut to `limit`, and are then multiplied by `gain`. It may burn a `tank`."""

    at: Point
    limit: Annotated[float | None, Quantity("N", least=0)] = None
    gain: Coefficient = 1.0
    tank: StrictStr | None = None
    exhaust_speed: Annotated[float | None, Quantity("m/s", above=0)] = None
    specific_impulse: Annotated[float | None, Quantity("s", above=0)] = None

    alternatives: ClassVar = ((("exhaust_speed",), ("specific_impulse",)),)


def thrust_is_input(body: "Body") -> bool:
    burns = sum(command.thrust is not None for command in body.all_commands().values())
    return body.control is not None or burns > LISTED_BURNS


class Thrusters(Element):
    key, section, noun, total = "thrusters", Thruster, "thruster", "thrust"
    actions: ClassVar = {"thrust": Thrust}

    def pack(self, site: Site) -> None:
        owner, nominal = site.owner, site.packer.nominal.bodies[site.name]
        nominal_com, steered = nominal.mass_properties()[1], site.body.control is not None
        site.listed.append(owner)
        site.integrals += owner["thrust_impulse"], owner["angular_impulse"]
        parts = site.add_parts(owner, "thrusters")
        for (record, thruster, _), stated in zip(parts, nominal.thrusters.values(), strict=True):
            limit = or_else(thruster.limit, FAR)
            record.set(limit=limit, gain=thruster.gain, sharpness=_SATURATION_SHARPNESS / (limit + 1e-3))
            record.start(saturated=0)
            if thruster.limit is not None:
                site.guards.append(record["guard"])
            if steered:
                record.set(nominal_mount_B=subtract(stated.at, nominal_com), nominal_rating=or_else(stated.limit, FAR))
                record.start(feedback_from_B=ZERO, feedback_to_B=ZERO)

    def columns(self, site: Site) -> Iterator[Column]:
        yield Column("thrust_impulse", "N*s", (site.owner.word("thrust_impulse.now"),))
        yield from each(xyz("angular_impulse_"), "N*m*s", site.owner.words("angular_impulse.now"))

    def part_columns(self, part: Part) -> Iterator[Column]:
        yield Column("commanded", "N", (part.record.word("commanded"),))
        yield Column("thrust", "N", part.record.words("force_B"), size)

    def notices(self, site: Site, read: Read, events: Sequence["Event"]) -> Iterator[str]:
        first: dict[str, float] = {}
        for event in events if site.guards else ():
            if event.kind == "saturate" and event.body == site.name:
                first.setdefault(event.part, event.t)
        for part, time in first.items():
            yield (
                f"{site.name}.{part} saturates at t = {time:.3f} s: "
                "it is asked for more than its limit, and delivers less."
            )

    def arrows(self, scenario: "Scenario", name: str) -> Iterator[Arrow]:
        yield from super().arrows(scenario, name)
        if len(scenario.bodies[name].thrusters) > 1:
            yield Arrow("total thrust", f"{name}_thrust_", None, "resultant")

    def derive(self, laws: "Laws") -> None:
        mover, is_input = laws.mover, thrust_is_input(laws.mover.body)
        commanded = {} if is_input else laws.commanded("thrust", "F")
        for name, thruster in mover.body.thrusters.items():
            owner = (*mover.owner, name)
            if is_input:
                thrust = laws.sheet.input_vector("T", owner, f"thrust delivered by {mover.name}.{name}: body axes")
            elif name in commanded and thruster.limit != 0:
                thrust = _delivered(laws, thruster, owner, commanded[name])
            else:
                continue
            mover.push(thrust, "body", mover.arm("r", name, thruster.at))


def _delivered(laws: "Laws", thruster: Thruster, owner: tuple[str, ...], commanded: Any) -> Any:
    import sympy as sp

    sheet = laws.sheet
    thrust = sheet.define_vector("loads", "C", owner, commanded)
    if thruster.limit is not None:
        limit = sheet.parameter("T_max", owner, thruster.limit)
        thrust = thrust * limit / sp.Max(limit, laws.length(thrust))
    if thruster.gain != 1:
        thrust = thrust * sheet.parameter("eta", owner, thruster.gain)
    return sheet.define_vector("loads", "T", owner, thrust)


ELEMENT = Thrusters()
