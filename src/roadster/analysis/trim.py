"""Steady, straight flight: the angle of attack, elevator and thrust at which nothing accelerates.

The accelerations are the engine's own, so every force of the scenario counts: polars, thrust lines, the atmosphere,
other commands and users' forces.
"""

import math
import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from roadster.analysis.arguments import as_scenario
from roadster.analysis.motion import joints_on
from roadster.errors import InputError
from roadster.orientation import Floats
from roadster.results import simulate
from roadster.scenario import Command, Scenario, Wing
from roadster.scenario.problems import suggestion

_STEADY = 1e-7  # m/s^2 and rad/s^2: far above rounding, far below anything that shows in a flight
_LIFT_LOST = 0.03  # of the peak so far; the rows of a measured polar wobble by less
_FIRST_STEP = 0.02  # rad
_INSTANT = 1e-9  # s; only the start of a trial run is read


@dataclass(frozen=True)
class Trim:
    """A steady flight, and a scenario that starts in it. Angles are in radians."""

    angle_of_attack: float
    pitch: float
    """Equal to the angle of attack in level flight, and less by the angle of descent in a glide."""
    deflection: float
    thrust: float
    """The size of the throttle command, which each of its thrusters gets. Zero in a glide."""
    scenario: Scenario


def trim(
    scenario: Scenario | str | os.PathLike[str],
    speed: float,
    *,
    body: str | None = None,
    elevator: str = "elevator",
    throttle: str | None = "throttle",
) -> Trim:
    """Find level flight at an airspeed in m/s, or with `throttle=None` the steady glide.

    `elevator` and `throttle` name the body's commands that are solved for. Raises InputError where there is no such
    flight, saying why.
    """
    from scipy.optimize import least_squares

    scenario = as_scenario(scenario)
    flight = _Flight(scenario, _winged_body(scenario, body), speed, elevator, throttle)
    # Limits would leave the search with no slope. They are checked afterwards, against what the flight needs.
    unlimited = scenario.changed(flight.without_limits())

    def imbalance(unknowns: Floats) -> Floats:
        forward, _, up, _, pitching, _ = flight.accelerations(flight.start(flight.trim(unlimited, unknowns).scenario))
        return np.array([forward, up, pitching])

    # From zero angles the search climbs the lift curve in short steps, and so meets the unstalled answer first.
    scales = [_FIRST_STEP, 4 * _FIRST_STEP, _FIRST_STEP if throttle is None else 10.0]
    unknowns = least_squares(imbalance, np.zeros(3), x_scale=scales, xtol=1e-13, ftol=1e-10, gtol=1e-13, max_nfev=60).x
    flight.require_possible(flight.start(flight.trim(unlimited, unknowns).scenario))
    return flight.trim(scenario, unknowns)


def _winged_body(scenario: Scenario, name: str | None) -> str:
    winged = [key for key, body in scenario.bodies.items() if body.aero and body.aero.wings]
    if not winged:
        raise InputError(f"{scenario.name}: no body has wings to trim. Add them under bodies.NAME.aero.wings.")
    if name is None and len(winged) == 1:
        return winged[0]
    if name is None or name not in winged:
        raise InputError(f"{scenario.name}: trim was given body={name!r}. Choose one with wings: {', '.join(winged)}.")
    return name


def _is_stalled(wing: Wing, angle: float) -> bool:
    if wing.polar is None:
        return abs(angle) > wing.stall
    angles = wing.polar.angles
    if not angles[0] <= angle <= angles[-1]:
        return True
    lift = np.sign(angle) * np.interp(np.linspace(0, angle, 200), angles, wing.polar.lift)
    return bool(np.any(np.maximum.accumulate(lift) - lift > _LIFT_LOST * np.abs(lift).max()))


class _Flight:
    """One request for a trim. Its unknowns are the angle of attack, the deflection, and the thrust or the climb."""

    def __init__(self, scenario: Scenario, name: str, speed: float, elevator: str, throttle: str | None) -> None:
        if isinstance(speed, bool) or not isinstance(speed, int | float | np.number) or not 0 < speed < 1e6:
            raise InputError(f"{scenario.name}: trim was given speed={speed!r}. Give an airspeed in m/s, above 0.")
        if joints := joints_on(scenario, name):
            raise InputError(
                f"{scenario.name}: trim balances a free body, and joints.{min(joints)} holds {name}. Remove it."
            )
        self.scenario, self.name, self.body, self.speed = scenario, name, scenario.bodies[name], float(speed)
        self.wings = self.body.aero.wings if self.body.aero else {}
        self.elevator, self.throttle = elevator, throttle
        self._command("elevator", elevator, ("deflect",))
        if throttle is not None:
            command = self._command("throttle", throttle, ("thrust", "force"))
            push = np.array(getattr(command, command.action))
            self.action = command.action
            self.direction = push / np.linalg.norm(push) if push.any() else np.array([1.0, 0.0, 0.0])

    def _command(self, role: str, name: str, actions: tuple[str, ...]) -> Command:
        place, command = f"{self.scenario.name}: bodies.{self.name}.commands.{name}", self.body.commands.get(name)
        if command is not None and command.follows_state:
            raise InputError(
                f"{place} follows the state, so trim cannot solve for it. Add a constant command as its {role}."
            )
        if command is None or command.action not in actions:
            fitting = [key for key, other in self.body.commands.items() if other.action in actions]
            hint = suggestion(str(name), fitting) if fitting else ""
            glide = " For a glide, pass throttle=None." if role == "throttle" else ""
            raise InputError(
                f"{place} is not a {' or '.join(actions)} command, and trim needs one as its {role}. "
                f"Add it, or name another with {role}=.{glide} {hint}".strip()
            )
        if command.start or command.edge or command.wave or command.curve or command.after:
            raise InputError(f"{place} must be steady from t = 0 to be trimmed. Put its timing in another command.")
        return command

    def without_limits(self) -> dict[str, Any]:
        changes = {f"aero.wings.{name}.max_deflection": False for name in self.wings}
        changes |= {f"thrusters.{name}.limit": False for name in self.body.thrusters}
        instant = {"run.duration": _INSTANT, "world.gusts": False}
        return instant | {f"bodies.{self.name}.{key}": value for key, value in changes.items()}

    def trim(self, scenario: Scenario, unknowns: Floats) -> Trim:
        angle, deflection, last = map(float, unknowns)
        # Thrust is counted in units of the mass, so that one search suits a model and an airliner.
        thrust, climb = (0.0, last) if self.throttle is None else (last * self.body.mass_properties()[0], 0.0)
        yaw, wind = self.body.attitude[2], scenario.world.steady_wind(self.body.position[2])
        course = np.array([math.cos(climb) * math.cos(yaw), -math.cos(climb) * math.sin(yaw), math.sin(climb)])
        velocity = (self.speed * course + wind) * [1, not self.body.planar, 1]
        changes: dict[str, Any] = {
            "velocity": velocity.tolist(),
            "attitude": [0, angle + climb, yaw],
            "rates": [0, 0, 0],
            "settled": False,
            f"commands.{self.elevator}.deflect": deflection,
        }
        if self.throttle is not None:
            changes[f"commands.{self.throttle}.{self.action}"] = (thrust * self.direction).tolist()
        started = scenario.changed({f"bodies.{self.name}.{key}": value for key, value in changes.items()})
        return Trim(angle, angle + climb, deflection, thrust, started)

    def start(self, scenario: Scenario) -> dict[str, float]:
        """The body's columns at t = 0."""
        columns, prefix = simulate(scenario).at([0.0]), f"{self.name}_"
        names = ["ax", "ay", "az", "p_dot", "q_dot", "r_dot"]
        names += [f"{wing}_{column}" for wing in self.wings for column in ("angle_of_attack", "deflection")]
        names += [f"{thruster}_commanded" for thruster in self.body.thrusters]
        return {name: float(columns[prefix + name][0]) for name in names}

    def accelerations(self, start: dict[str, float]) -> tuple[float, ...]:
        """Along the heading, across it and upward; then in roll, pitch and yaw."""
        cosine, sine = math.cos(self.body.attitude[2]), math.sin(self.body.attitude[2])
        forward, sideways = cosine * start["ax"] - sine * start["ay"], sine * start["ax"] + cosine * start["ay"]
        return forward, sideways, start["az"], start["p_dot"], start["q_dot"], start["r_dot"]

    def require_possible(self, start: dict[str, float]) -> None:
        if reason := self._obstacle(start):
            kind = "steady glide" if self.throttle is None else "level flight"
            raise InputError(f"{self.scenario.name}: {self.name} has no {kind} at {self.speed:g} m/s. {reason}")

    def _obstacle(self, start: dict[str, float]) -> str | None:
        forward, sideways, up, rolling, pitching, yawing = np.abs(self.accelerations(start))
        for name, wing in self.wings.items():
            if _is_stalled(wing, start[f"{name}_angle_of_attack"]):
                return f"aero.wings.{name} would be stalled, or past its polar. Fly faster, or give it more area."
        if max(forward, up, pitching) > _STEADY:
            if self.throttle is None and start["az"] > 0:
                return "Its drag is more than its weight, even in a dive. Fly slower."
            return (
                "No angle of attack, deflection and thrust balance it. Fly faster, or check that the elevator "
                "moves a wing that is ahead of the centre of mass or behind it."
            )
        for name, wing in self.wings.items():
            needed = abs(start[f"{name}_deflection"])
            if wing.max_deflection is not None and needed > wing.max_deflection:
                return (
                    f"It needs a deflection of {math.degrees(needed):.3g} deg, and aero.wings.{name}.max_deflection "
                    f"is {math.degrees(wing.max_deflection):.3g} deg. Raise that, or move the centre of mass."
                )
        for name, thruster in self.body.thrusters.items():
            needed = start[f"{name}_commanded"]
            if thruster.limit is not None and needed > thruster.limit:
                return (
                    f"It needs {needed:.4g} N, and thrusters.{name}.limit is {thruster.limit:.4g} N. "
                    "Raise that, or choose a speed with less drag."
                )
        if max(sideways, rolling, yawing) > _STEADY:
            return "With its wings level it would roll, yaw or slip. Make its left and right sides alike."
        return None
