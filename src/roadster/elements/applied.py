"""Commanded forces and torques on a body itself."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from roadster.elements.element import Arrow, Element, Site
from roadster.packing.arena import Record
from roadster.packing.vectors import subtract
from roadster.scenario.quantities import Vector, vector
from roadster.scenario.section import Section

if TYPE_CHECKING:
    from roadster.analysis.derive.loads import Laws
    from roadster.scenario import Scenario

Force = Annotated[Vector | None, vector("N")]
Torque = Annotated[Vector | None, vector("N*m")]


class Applied(Element):
    key, section, path = "commands", Section, ()
    actions: ClassVar = {"force": Force, "torque": Torque}

    def parts(self, holder: Any) -> Mapping[str, Any]:
        return {}

    def is_on(self, holder: Any) -> bool:
        return any(command.force or command.torque for command in holder.commands.values())

    def pack(self, site: Site) -> None:
        site.add()

    def pack_command(self, site: Site, record: Record, command: Any) -> None:
        if command.at is not None:
            record.set(placed=True, detail=subtract(command.at, site.packer.centres[site.name]))

    def forces(self, site: Site, body: str) -> Iterator[tuple[Record, str, float]]:
        if any(command.force for command in site.body.commands.values()):
            yield site.listed[0], "force", 1.0

    def arrows(self, scenario: "Scenario", name: str) -> Iterator[Arrow]:
        places = {command.at for command in scenario.bodies[name].commands.values() if command.force}
        yield Arrow("applied", "", places.pop() if len(places) == 1 else None)

    def derive(self, laws: "Laws") -> None:
        mover = laws.mover
        for name, command, force in laws.commands("force", "F"):
            mover.push(force, command.frame, None if command.at is None else mover.arm("r", name, command.at))
        for _, command, torque in laws.commands("torque", "tau"):
            mover.turn(torque, command.frame)


ELEMENT = Applied()
