"""Mistakes of physics, each made on purpose so that its motion can be held against a file's."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from roadster.analysis.compare.conventions import Mistake
from roadster.analysis.compare.poses import Pose, Poses, poses_at
from roadster.analysis.motion import rotation, stacked, with_solver
from roadster.errors import InputError, SolverError
from roadster.orientation import FLIP, Floats, cross, quat_from_euler, quat_history
from roadster.packing.custom import State
from roadster.results import Result, simulate
from roadster.scenario import Body, Command, Plane, Scenario
from roadster.scenario.geometry import is_ball
from roadster.scenario.world import is_obstacle

Changes = dict[str, Any]
Law = Callable[[float, State], tuple[Floats, Floats]]

_NONE = np.zeros(3)
_MOST_CALLS = 20_000
_SAMPLES = 8000
# By the share of gravity that is left.
_WEIGHTS = {
    -1: Mistake("flipped sign", "Gravity acts upward. World z is up, so the weight is -m g."),
    0: Mistake("no gravity", "The weight is left out."),
}


class Trial(NamedTuple):
    """A mistake, and the motion that it gives at some times; None where it cannot be worked out."""

    mistake: Mistake
    motion: Callable[[Floats], Poses | None]


class _TooLongError(Exception):
    """A mistaken model that is not worth finishing."""


class _Interpreted:
    """A force that runs in Python, which for one short run is quicker than compiling it."""

    def __init__(self, law: Law) -> None:
        self._law, self._calls = law, 0

    def __call__(self, t: float, state: State) -> tuple[Floats, Floats]:
        self._calls += 1
        if self._calls > _MOST_CALLS:
            raise _TooLongError
        return self._law(t, state)


def bare(scenario: Scenario) -> Scenario:
    """As a simple solver sees it: with no hulls or obstacles to crash on."""
    changes: Changes = {f"bodies.{name}.hull": False for name, body in scenario.bodies.items() if body.hull}
    changes |= {f"surfaces.{name}": False for name, s in scenario.surfaces.items() if is_obstacle(s)}
    try:
        return scenario.changed(changes)
    except InputError:  # A command waits for a crash.
        return scenario


def motion_with(scenario: Scenario, changes: Callable[[], Changes], t: Floats) -> Poses | None:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*could not be compiled")
            brief = with_solver(scenario, method="adaptive", tolerance=1e-6, duration=t[-1], sample=t[-1] / 20)
            try:
                result = simulate(brief.changed(changes()))
            except SolverError as error:
                result = error.result
            return poses_at(result, scenario.bodies, t) if len(result["t"]) else None
    except (InputError, _TooLongError):
        return None


def _pushes(body: Body) -> Iterator[tuple[str, Command, Floats]]:
    """The commands that are vectors: the path of each within its body, and its value."""
    for label, command in body.commands.items():
        if command.action in ("thrust", "force", "torque"):
            yield f"commands.{label}", command, np.array(getattr(command, command.action), object)


def _mapped(axes: Floats, value: Floats) -> list[float | str]:
    """`axes @ value`, for axes that only change the signs of its entries, some of which may be formulas."""
    return [
        f"= {sign:g} * ({entry.lstrip()[1:]})" if isinstance(entry, str) else sign * entry
        for sign, entry in zip(axes.diagonal().tolist(), value, strict=True)
    ]


def _negated(body: Body, actions: tuple[str, ...]) -> Changes:
    chosen = (push for push in _pushes(body) if push[1].action in actions)
    return {f"{path}.{command.action}": _mapped(-np.eye(3), value) for path, command, value in chosen}


def _moments_negated(body: Body) -> Changes:
    """F x r is r x F with the lever turned about."""
    twice = 2 * np.array(body.mass_properties()[1])
    levers = {f"thrusters.{label}.at": thruster.at for label, thruster in body.thrusters.items()}
    levers |= {f"{path}.at": command.at for path, command, _ in _pushes(body) if command.at is not None}
    return {path: (twice - at).tolist() for path, at in levers.items()} | _negated(body, ("torque",))


def _frames_swapped(body: Body, source: str, axes: Floats) -> Changes:
    changes: Changes = {}
    for path, command, value in _pushes(body):
        if command.frame == source:
            changes[f"{path}.frame"] = "world" if source == "body" else "body"
            changes[f"{path}.{command.action}"] = _mapped(axes, value)
    return changes


def _gravity(scenario: Scenario, body: Body, share: float) -> Changes:
    weight = body.mass_properties()[0] * scenario.world.gravity
    return {"commands.mistaken_gravity": {"frame": "world", "force": [0, 0, (1 - share) * weight]}} if weight else {}


def _with_law(law: Law) -> Changes:
    return {"forces.mistaken_law": _Interpreted(law)}


def _no_gyroscopic_term(body: Body) -> Changes:
    inertia = np.array(body.mass_properties()[2])
    return {} if body.planar else _with_law(lambda t, s: (_NONE, s.R @ cross(s.rates, inertia @ s.rates)))


def _pulling_contacts(scenario: Scenario, body: Body) -> Changes:
    """Add the part of k d - c v that the true law cuts off."""
    planes = [surface for surface in scenario.surfaces.values() if isinstance(surface, Plane)]
    springs = [contact for contact in body.contacts.values() if contact.stiffness is not None and is_ball(contact)]
    if not (planes and springs):
        return {}
    offsets = np.array([contact.at for contact in springs]) - body.mass_properties()[1]
    stiffness, damping, radius = np.array([(part.stiffness, part.damping, part.radius) for part in springs]).T
    normals = [np.divide(plane.normal, np.linalg.norm(plane.normal)) for plane in planes]

    def law(t: float, state: State) -> tuple[Floats, Floats]:
        force, moment = np.zeros(3), np.zeros(3)
        for plane, normal in zip(planes, normals, strict=True):
            normal_B = normal @ state.R
            depth = radius - (state.position - plane.point) @ normal - offsets @ normal_B
            outward = state.velocity @ normal + offsets @ cross(normal_B, state.rates)
            pull = np.minimum(stiffness * depth - damping * outward, 0.0) * (depth > 0)
            force += pull.sum() * normal
            moment += cross(state.R @ (pull @ offsets), normal)
        return force, moment

    return _with_law(law)


def _misturned(scenario: Scenario, name: str, turn: Callable[[Floats], Floats]) -> Changes:
    """Body-frame forces reach the world by the wrong matrix, while their moments stay right."""
    body = scenario.bodies[name]
    if not any(
        command.frame == "body" and (command.thrust or command.force) for command in body.all_commands().values()
    ):
        return {}
    others = {f"bodies.{name}.{p}.{c.action}": [0, 0, 0] for p, c, _ in _pushes(body) if c.frame == "world"}
    run = simulate(with_solver(scenario, sample=scenario.run.duration / _SAMPLES).changed(others))
    world = sum(stacked(run, f"{name}_{kind}_", "x y z") for kind in ("thrust", "applied") if f"{name}_{kind}_x" in run)
    times, forces = run["t"], np.ascontiguousarray(np.einsum("nij,ni->jn", rotation(run, name), world))
    return _with_law(lambda t, s: ((turn(s.R) - s.R) @ [np.interp(t, times, row) for row in forces], _NONE))


def _body_mistakes(scenario: Scenario, name: str) -> Iterator[tuple[Mistake, Callable[[], Changes]]]:
    body, same = scenario.bodies[name], np.eye(3)
    flipped, swapped = partial(Mistake, "flipped sign"), partial(Mistake, "frames swapped")
    unturned = swapped("Body-frame forces are applied in world axes. Multiply them by R first.")
    turned = swapped("World-frame forces are applied in body axes, so they turn with the body.")
    transposed = swapped("Forces reach the world by the transpose of R. R itself maps body to world.")
    for share, mistake in _WEIGHTS.items():
        yield mistake, partial(_gravity, scenario, body, share)
    yield (
        flipped("The thrust has the wrong sign. Body z points down, so lift is a negative z."),
        lambda: _negated(body, ("thrust",)) or _negated(body, ("force",)),
    )
    yield flipped("The applied moment has the wrong sign. It is r x F, not F x r."), lambda: _moments_negated(body)
    for axes in (FLIP, same):
        yield unturned, partial(_frames_swapped, body, "body", axes)
        yield turned, partial(_frames_swapped, body, "world", axes)
    yield unturned, lambda: _misturned(scenario, name, lambda R: FLIP)
    yield transposed, lambda: _misturned(scenario, name, lambda R: FLIP @ R.T @ FLIP)
    yield transposed, lambda: _misturned(scenario, name, lambda R: R.T)
    yield (
        Mistake("no gyroscopic term", "Euler's equation lacks its gyroscopic term: I dw/dt = M - w x (I w)."),
        lambda: _no_gyroscopic_term(body),
    )
    yield (
        Mistake("contact pulls", "The supports pull as the body rebounds. Their load is max(0, k d - c v)."),
        lambda: _pulling_contacts(scenario, body),
    )


def _wrong_kinematics(truth: Result, euler: bool, t: Floats) -> Poses:
    """Attitudes alone, from the true body rates."""
    fine = np.union1d(np.linspace(0, t[-1], 1000), t)
    columns, poses = truth.at(fine), {}
    for name in truth.scenario.bodies:
        turns = np.diff(stacked(columns, f"{name}_", "roll_turns pitch_turns yaw_turns"), axis=0) * 2 * np.pi
        angles = stacked(columns, f"{name}_", "roll pitch yaw")[0] + np.vstack([_NONE, np.cumsum(turns, axis=0)])
        history = quat_from_euler(*angles.T) if euler else quat_history(quat_from_euler(*angles[0]), turns)
        poses[name] = Pose(None, history[np.searchsorted(fine, t)])
    return poses


def physics_trials(truth: Result, starts: Mapping[str, Changes]) -> Iterator[Trial]:
    """Every mistake that this scenario leaves room for. `starts` holds each body's first state in the file."""
    scenario = bare(truth.scenario)

    def trial(mistake: Mistake, name: str, changes: Callable[[], Changes]) -> Trial:
        def placed() -> Changes:
            return {f"bodies.{name}.{path}": value for path, value in changes().items()}

        return Trial(mistake, partial(motion_with, scenario, placed))

    def all_weights(share: float) -> Changes:
        changes = {name: _gravity(scenario, body, share) for name, body in scenario.bodies.items()}
        return {f"bodies.{name}.{path}": value for name, own in changes.items() for path, value in own.items()}

    if scenario.joints and scenario.world.gravity:
        for share, mistake in _WEIGHTS.items():
            yield Trial(mistake, partial(motion_with, scenario, partial(all_weights, share)))
    for name, start in starts.items():
        for mistake, changes in _body_mistakes(scenario, name):
            if changes():
                yield trial(mistake, name, changes)
        if start:
            text = "The motion follows the equations, but from another position, attitude or speed at t = 0."
            yield trial(Mistake("another start", text), name, start.copy)
    if not all(body.planar for body in scenario.bodies.values()):
        text = "Body rates turn the attitude as if they were world rates. It is dq/dt = q (0, w) / 2, with w last."
        yield Trial(Mistake("frames swapped", text), partial(_wrong_kinematics, truth, False))
        text = "p, q and r are integrated as if they were the rates of roll, pitch and yaw. Use the 3-2-1 relation."
        yield Trial(Mistake("angle rates", text), partial(_wrong_kinematics, truth, True))
