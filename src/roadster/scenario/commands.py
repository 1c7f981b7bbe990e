"""Commands: one action each, with its timing."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BeforeValidator, StrictStr

from roadster.elements.aero import Deflect
from roadster.elements.applied import Force, Torque
from roadster.elements.contacts import Brake, Drive
from roadster.elements.fans import Suction
from roadster.elements.parachutes import Deploy
from roadster.elements.registry import ACTIONS, with_keys
from roadster.elements.thrusters import Thrust
from roadster.elements.wheels import Steer
from roadster.errors import InputError
from roadster.scenario.parts import Frame
from roadster.scenario.problems import Problem, shown, suggestion
from roadster.scenario.quantities import Vector, vector
from roadster.scenario.section import Frozen
from roadster.scenario.tables import read_thrust_history
from roadster.scenario.tabulated import INLINE, OptionalCurve, read_file
from roadster.scenario.timing import Action, After, Wave


def _part_names(value: Any) -> Any:
    if not isinstance(value, list | tuple) or not value:
        raise Problem('is not a list of parts. Write their names in square brackets, as in ["left", "right"].')
    return value


class Command(Action):
    """One action on a body or on its parts. Each part in `on` gets the whole value."""

    thrust: Thrust = None
    drive: Drive = None
    brake: Brake = None
    steer: Steer = None
    suction: Suction = None
    deflect: Deflect = None
    deploy: Deploy = None
    force: Force = None
    torque: Torque = None
    on: Annotated[tuple[StrictStr, ...] | None, BeforeValidator(_part_names)] = None
    frame: Frame = "body"
    at: Annotated[Vector | None, vector("m")] = None
    wave: Wave | None = None
    curve: OptionalCurve = None
    after: After | None = None

    def file_warnings(self) -> Iterator[str]:
        """Where a thrust curve's file may not mean what it says."""
        curve = self.curve
        if curve and curve.source != INLINE and self.action in ("thrust", "force"):
            time, value = curve.times[0], curve.values[0]
            if time > 0 and value:
                yield (
                    f"{curve.source} starts at t = {time:g} s, so its thrust is zero until then. A motor file (.eng) "
                    f"with the same rows rises from t = 0, which adds {time * value / 2:.4g} N s. "
                    "Add a first row of zero thrust at the time of ignition."
                )

    def _check(self) -> None:
        action = self.action
        if self.at is not None and action != "force":
            raise Problem(f"places only a force, not {action}. Remove it.", "at")
        if self.frame != "body" and not isinstance(self.__dict__[action], tuple):
            raise Problem(f"has no meaning for {action}. Remove it.", "frame")
        if self.on is None and action == "deflect":
            raise Problem('is missing. Name the wings to deflect, as in on = ["tail"].', "on")
        if self.on is not None and not ACTIONS[action].noun:
            raise Problem(f"has no meaning for {action}, which acts on the body itself. Remove it.", "on")
        if self.on is not None and len(set(self.on)) < len(self.on):
            raise Problem("names a part twice. Name each once.", "on")


Command = with_keys(Command, {key: (element.actions[key], None) for key, element in ACTIONS.items()})  # type: ignore[misc]
Command.choose_one(ACTIONS)


@dataclass(frozen=True)
class ThrustHistory:
    """The rows of a thrust-history file, as commands named after their lines."""

    source: str
    commands: Mapping[str, Command]


def read_history(name: Any, thrusters: Mapping[str, Any]) -> ThrustHistory:
    """Read a thrust history. A mount is a thruster's name in any letter case."""
    if isinstance(name, ThrustHistory):
        return name
    by_lower_case: dict[str, list[str]] = {}
    for thruster in thrusters:
        by_lower_case.setdefault(thruster.lower(), []).append(thruster)
    commands = {}
    for row in read_file(read_thrust_history, name):
        mounts = [row.mount] if row.mount in thrusters else by_lower_case.get(row.mount.lower(), [])
        if len(mounts) != 1:
            hint = suggestion(row.mount, thrusters)
            raise Problem(f"names the mount {shown(row.mount)} on line {row.line}, which is not a thruster. {hint}")
        fields: dict[str, Any] = {"start": row.start, "end": row.end, "frame": row.frame, "thrust": row.force}
        try:
            commands[f"history_line_{row.line}"] = Command(on=tuple(mounts), **fields)
        except InputError as error:
            raise Problem(f"cannot be used on line {row.line}. {error}") from None
    return ThrustHistory(str(name), Frozen(commands))
