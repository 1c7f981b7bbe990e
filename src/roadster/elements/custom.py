"""Users' own forces, as Python functions. `packing.custom` makes them callable from the engine."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from roadster.elements.element import Element, Site
from roadster.engine.codes import EXCHANGED
from roadster.errors import InputError
from roadster.scenario.parts import Frame
from roadster.scenario.problems import Problem, shown
from roadster.scenario.section import Section

if TYPE_CHECKING:
    from roadster.analysis.derive.loads import Laws


@dataclass(frozen=True)
class CustomForce:
    """A Python function of time and state that returns a force and a moment, both in `frame`.

    After its own body's state it is given that of each body in `reads`.
    """

    function: Callable[..., Any]
    frame: Frame = "world"
    reads: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.reads, list | tuple) or not all(isinstance(name, str) for name in self.reads):
            raise InputError(f'CustomForce: reads = {shown(self.reads)} is not a list of bodies, such as ["moon"].')
        object.__setattr__(self, "reads", tuple(self.reads))
        if not callable(self.function):
            raise InputError(f"CustomForce: function = {shown(self.function)} cannot be called. Pass a function.")
        if self.frame not in ("body", "world"):
            raise InputError(f'CustomForce: frame = {shown(self.frame)} is not a frame. Use "world" or "body".')


def as_custom_force(value: Any) -> CustomForce:
    if isinstance(value, CustomForce):
        return value
    if not callable(value):
        raise Problem("is not a function. A file never runs code: add forces from Python, or use a force command.")
    return CustomForce(value)


class Custom(Element):
    key, section, path = "forces", Section, ()

    def pack(self, site: Site) -> None:
        for record, force, _ in site.add_parts():
            bodies = [site.packer.bodies[name] for name in (site.name, *force.reads)]
            record.set(in_body_frame=force.frame == "body").add_references("bodies", bodies)
            record.table("exchange", EXCHANGED * len(bodies))

    def derive(self, laws: "Laws") -> None:
        for name, force in laws.mover.body.forces.items():
            laws.add_input(name, force.frame)


ELEMENT = Custom()
