"""Users' own forces, as Python functions. `packing.custom` makes them callable from the engine."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from roadster.elements.element import Element, Site
from roadster.errors import InputError
from roadster.scenario.parts import Frame
from roadster.scenario.problems import Problem, shown
from roadster.scenario.section import Section

if TYPE_CHECKING:
    from roadster.analysis.derive.loads import Laws


@dataclass(frozen=True)
class CustomForce:
    """A Python function of time and state that returns a force and a moment, both in `frame`."""

    function: Callable[..., Any]
    frame: Frame = "world"

    def __post_init__(self) -> None:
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
            record.set(in_body_frame=force.frame == "body")

    def derive(self, laws: "Laws") -> None:
        for name, force in laws.mover.body.forces.items():
            laws.add_input(name, force.frame)


ELEMENT = Custom()
