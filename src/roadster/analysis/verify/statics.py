"""Static equilibrium: the supports' loads k d carry the weight and balance its moments.

For a balanced body that is d = m g / sum(k). Otherwise the same three equations are solved for height, roll and pitch.
"""

import math

import numpy as np
from scipy.optimize import least_squares

from roadster.analysis.motion import body_length, is_free_solid
from roadster.analysis.verify.findings import Evidence, Solver, compared, not_applicable
from roadster.analysis.verify.lone_body import AGREEMENT, arms, on_bench, springs
from roadster.orientation import Floats
from roadster.scenario import Body, Contact, Scenario
from roadster.scenario.geometry import is_ball

CHECK = "static equilibrium"
_DECAYS = 25  # time constants of the slowest mode that the body is given to settle


class _Balance:
    """The net load on a body at a pose (height, pitch, roll). A planar body has no roll."""

    def __init__(self, body: Body, gravity: float) -> None:
        self.body, self.contacts, self.weight = body, springs(body), body.mass_properties()[0] * gravity
        self.stiffness = np.array([contact.stiffness for contact in self.contacts.values()])
        self.freedoms, self.length = 2 if body.planar else 3, body_length(body)

    def loads(self, pose: Floats) -> tuple[Floats, Floats]:
        levers = arms(self.body, self.contacts, 0.0 if self.body.planar else pose[2], pose[1])
        return self.stiffness * np.maximum(0.0, -pose[0] - levers[:, 2]), levers

    def net(self, pose: Floats) -> Floats:
        loads, levers = self.loads(pose)
        return np.array([loads.sum() - self.weight, loads @ levers[:, 0], loads @ levers[:, 1]])[: self.freedoms]

    def solve(self) -> Floats | None:
        guess, sag = np.zeros(self.freedoms), self.weight / self.stiffness.sum()
        guess[0] = -arms(self.body, self.contacts)[:, 2].min() - sag
        scale = self.weight * np.array([1, self.length, self.length])[: self.freedoms]
        if np.abs(self.net(guess) / scale).max() < 1e-12:
            return guess
        found = least_squares(lambda pose: self.net(pose) / scale, guess, x_scale=sag, xtol=1e-15, gtol=None)
        return np.asarray(found.x) if np.abs(found.fun).max() < 1e-9 and np.abs(found.x[1:]).max() < 0.5 else None

    def squared_frequencies(self, pose: Floats) -> Floats:
        mass, _, inertia = self.body.mass_properties()
        masses, nudge = np.array([mass, inertia[1][1], inertia[0][0]]), 1e-4 * self.weight / self.stiffness.sum()
        slopes = [(self.net(pose - step) - self.net(pose + step)) / (2 * nudge) for step in nudge * np.eye(len(pose))]
        return np.asarray(np.linalg.eigvals(np.array(slopes) / masses[: self.freedoms]).real)


def check_statics(scenario: Scenario, name: str, solve: Solver) -> Evidence:
    body, gravity = scenario.bodies[name], scenario.world.gravity
    if gravity == 0 or not springs(body):
        return not_applicable(CHECK, name, "it has no spring supports" if gravity else "there is no gravity")
    if not all(map(is_ball, springs(body).values())):
        return not_applicable(CHECK, name, "its closed form is that of points and balls that do not crush")
    if not is_free_solid(scenario, name):
        return not_applicable(CHECK, name, "it lacks the inertia to rock on its supports")
    balance = _Balance(body, gravity)
    pose = balance.solve()
    if pose is None or (squares := balance.squared_frequencies(pose)).min() < -1e-6 * squares.max():
        return not_applicable(CHECK, name, "it cannot stand upright on its supports")
    # Where a body comes to rest does not depend on its damping, so it gets enough to settle soon.
    slowest = math.sqrt(squares[squares > 1e-6 * squares.max()].min())
    damped = {
        label: Contact(at=contact.at, radius=contact.radius, stiffness=stiffness, damping=stiffness / slowest)
        for (label, contact), stiffness in zip(balance.contacts.items(), balance.stiffness.tolist(), strict=True)
    }
    touching = -float(arms(body, damped)[:, 2].min())
    result = solve(on_bench(body, damped, gravity, 2 * _DECAYS / slowest, position=(0, 0, touching)))
    loads, sag = balance.loads(pose)[0], balance.weight / balance.stiffness.sum()
    found = np.array([result[f"body_contact{index}_normal"][-1] for index in range(len(loads))])
    worst, limit = int(np.abs(found - loads).argmax()), AGREEMENT * balance.weight
    compression = -min(float(result[f"body_contact{index}_gap"][-1]) for index in range(len(loads)))
    rows = [
        ("settling height", result["body_z"][-1], pose[0], 10 * AGREEMENT * sag, "m"),
        ("static compression", compression, (loads / balance.stiffness).max(), 10 * AGREEMENT * sag, "m"),
        ("sum of loads against the weight", found.sum(), balance.weight, limit, "N"),
        (f"load on {list(damped)[worst]}", found[worst], loads[worst], limit, "N"),
    ]
    curves = {"t": result["t"], "simulated": result["body_z"], "closed form": np.full(len(result["t"]), pose[0])}
    return Evidence([compared(CHECK, name, *row) for row in rows], {name: curves})
