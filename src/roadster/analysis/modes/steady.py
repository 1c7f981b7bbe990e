"""Steady motion: that in which nothing changes but where the system is, and how far its round bodies have spun.

Each group of bodies moves along a screw, with a velocity V and a turning rate W. Within it, a wheel or a top may spin
about its own axis. These rates make a field of changes, and the equations are linearised after it is taken from them.
That is the view from axes that travel and turn with the group, in which a steady motion is an equilibrium.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from roadster.analysis.modes.constraints import INDEPENDENT, Constraints
from roadster.analysis.modes.differences import null_space, pseudo_inverse
from roadster.analysis.modes.probe import MOMENTUM, POSITION, QUATERNION, SHIFT, SPEED, SPIN, TURN, VELOCITY, Probe
from roadster.engine.model import Body
from roadster.orientation import Floats, quat_from_turn, quat_multiply, quat_to_matrix
from roadster.scenario.mechanism.keys import KEYS
from roadster.scenario.mechanism.tree import spanning_tree

STILL = 1e-7
"""Units a second: a state that moves more slowly is at rest."""

_ROUND = 1e-6  # moments of inertia and directions that differ by less than this part are alike
_FORCES_LAST = 1e-4  # Rates are found from the velocities, and from the accelerations only where those leave a choice.
_NOTHING = 1e-9  # of the fastest rate
_TEST_TURN, _LONGEST_TEST = 0.9, 1.0  # radians or lengths, and seconds, over which a motion is tried


class Rotor(NamedTuple):
    """Bodies that are welded together, and can spin without changing how they move."""

    members: list[int]
    centre_B: Floats  # these are in the first member's axes
    axes_B: Floats  # a column for each axis that it may spin about


@dataclass(frozen=True)
class Motion:
    probe: Probe
    groups: list[int]  # of each body
    centres: Floats  # the point of each group whose velocity is V
    rotors: list[Rotor]
    spin_first: bool  # where either would do, as for an upright top, a body is said to spin and not to turn
    rates: Floats  # V and W of each group, and then each rotor's spin about each of its axes

    def _parts(self, rates: Floats) -> tuple[Floats, Floats, list[Floats]]:
        screws = rates[:, : 6 * len(self.centres)].reshape(len(rates), -1, 2, 3)
        firsts = np.cumsum([6 * len(self.centres), *(rotor.axes_B.shape[1] for rotor in self.rotors)])
        spins_B = [rates[:, a:b] @ r.axes_B.T for r, a, b in zip(self.rotors, firsts, firsts[1:], strict=False)]
        return screws[:, :, 0] * self.probe.length, screws[:, :, 1], spins_B

    @property
    def velocities(self) -> Floats:
        return np.asarray(self._parts(self.rates[None])[0][0])

    @property
    def turning(self) -> Floats:
        return np.asarray(self._parts(self.rates[None])[1][0])

    @property
    def spins(self) -> Iterator[tuple[Rotor, float]]:
        sizes = (float(np.linalg.norm(spin)) for spin in self._parts(self.rates[None])[2])
        return ((rotor, size) for rotor, size in zip(self.rotors, sizes, strict=True) if size)

    def _owners(self) -> Iterator[tuple[int, int]]:
        """Each support's stretch, which is in world axes, and the group that it turns with."""
        for track, pair in self.probe.supports.items():
            yield track, self.groups[self.probe.integer(self.probe.follow(pair.word("body"), Body).word("index"))]

    def _spinning(self, bodies: Floats, rotor: Rotor, spin_B: Floats) -> tuple[Floats, Floats, Floats]:
        """The spin in world axes, the members' arms from its centre, and their angular velocity."""
        first = bodies[:, rotor.members[0]]
        R = quat_to_matrix(first[:, QUATERNION])
        arms = bodies[:, rotor.members, POSITION] - (first[:, POSITION] + R @ rotor.centre_B)[:, None]
        # Welded bodies carry their angular velocity as a multiple of their momentum, and a lone body has no arm.
        whole = first[:, MOMENTUM] * self.probe.inverse_inertias[rotor.members[0], 1, 1]
        return (R @ spin_B[..., None])[:, None, :, 0], arms, whole[:, None]

    def field(self, states: Floats, rates: Floats | None = None) -> Floats:
        """The change of each state in a second of this motion, or of one with a row of other rates."""
        probe, field = self.probe, np.zeros((len(states), self.probe.size))
        if rates is None and not self.rates.any():
            return field
        travel, turning, spins_B = self._parts(self.rates[None] if rates is None else rates)
        bodies, changes, W = probe.of_bodies(states), probe.by_body(field), turning[:, self.groups]
        changes[..., SHIFT] = travel[:, self.groups] + np.cross(W, bodies[..., POSITION] - self.centres[self.groups])
        changes[..., TURN] = W
        changes[..., SPEED], changes[..., SPIN] = np.cross(W, bodies[..., VELOCITY]), np.cross(W, bodies[..., MOMENTUM])
        for rotor, spin_B in zip(self.rotors, spins_B, strict=True):
            if spin_B.any():
                spin, arms, whole = self._spinning(bodies, rotor, spin_B)
                changes[:, rotor.members, SHIFT] += np.cross(spin, arms)
                changes[:, rotor.members, TURN] += spin
                changes[:, rotor.members, SPEED] += np.cross(whole, np.cross(spin, arms))
        for track, group in self._owners():
            field[:, probe.own.start + 3 * track :][:, :3] = np.cross(
                turning[:, group], probe.of_tracks(states)[:, track]
            )
        return np.asarray(field / probe.units)

    def drift(self, states: Floats, time: float = 0.0) -> Floats:
        """The equations of motion, as seen from the moving axes."""
        return self.probe.rates(states, time) - self.field(states)

    @property
    def test_times(self) -> tuple[float, float]:
        """When to see whether it lasts. One time would not do: a force may rise and fall back by then."""
        fastest = np.abs(self.rates[: 6 * len(self.centres)]).max()
        last = float(_TEST_TURN / max(fastest, _TEST_TURN / _LONGEST_TEST))
        return 0.4 * last, last

    def later(self, states: Floats, time: float) -> Floats:
        """The states after a time in this motion, in which no rotor is let spin more than the test's angle."""
        from scipy.linalg import expm

        states, (travel, turning, spins_B) = states.copy(), self._parts(self.rates[None])
        bodies, tracks = self.probe.of_bodies(states), self.probe.of_tracks(states)
        for rotor, spin_B in zip(self.rotors, spins_B, strict=True):
            if size := np.linalg.norm(spin_B):
                spin, arms, whole = self._spinning(bodies, rotor, spin_B * min(time, _TEST_TURN / size))
                turn, members = quat_from_turn(spin), rotor.members
                shifts = (quat_to_matrix(turn) @ arms[..., None])[..., 0] - arms
                bodies[:, members, POSITION] += shifts
                bodies[:, members, VELOCITY] += np.cross(whole, shifts)
                bodies[:, members, QUATERNION] = quat_multiply(turn, bodies[:, members, QUATERNION])
        for group, centre in enumerate(self.centres):
            screw, members = np.zeros((4, 4)), np.flatnonzero(np.equal(self.groups, group)).tolist()
            screw[:3, :3], screw[:3, 3] = np.cross(np.eye(3), turning[0, group]), travel[0, group]
            R, shift = np.split(expm(screw * time)[:3], [3], axis=1)
            turn = quat_from_turn(turning[0, group] * time)
            bodies[:, members, POSITION] = (bodies[:, members, POSITION] - centre) @ R.T + centre + shift.T
            bodies[:, members, QUATERNION] = quat_multiply(turn, bodies[:, members, QUATERNION])
            for part in (VELOCITY, MOMENTUM):
                bodies[:, members, part] = bodies[:, members, part] @ R.T
            for track in (track for track, own in self._owners() if own == group):
                tracks[:, track] = tracks[:, track] @ R.T
        return self.probe.with_angles(states)

    def allowed(self, constraints: Constraints) -> tuple[Floats, Floats]:
        """Columns of rates that keep to the constraints and do not turn gravity, and the field of each."""
        each = np.eye(len(self.rates))
        fields = self.field(np.repeat(constraints.state[None], len(each), axis=0), each).T
        tipping = each[: 6 * len(self.centres)].reshape(-1, 6, len(each))[:, 3:5].reshape(-1, len(each))
        rows = [constraints.on_poses @ fields, tipping * (self.probe.scenario.world.gravity != 0)]
        allowed = null_space(np.vstack(rows), INDEPENDENT)
        return allowed, fields @ allowed

    def fitted(self, constraints: Constraints, forces: float = _FORCES_LAST) -> "Motion":
        """With the rates that are nearest to the state's own. `forces` is the weight of its accelerations in that."""
        probe, weights = self.probe, np.full(self.probe.size, forces)
        probe.by_body(weights)[:, : SPEED.start] = 1.0
        allowed, fields = self.allowed(constraints)
        fields, wanted = fields * weights[:, None], probe.rates(constraints.state[None])[0] * weights
        rates = allowed @ pseudo_inverse(fields, INDEPENDENT) @ wanted
        choices, places = allowed @ null_space(fields, INDEPENDENT), np.arange(len(rates))
        of_rotors = places >= 6 * len(self.centres)
        last = ~of_rotors & (places % 6 >= 3) if self.spin_first else of_rotors
        rates -= choices @ pseudo_inverse(choices[last], INDEPENDENT) @ rates[last]
        speed = np.abs(probe.by_body(wanted)[:, : SPEED.start]).max()
        return replace(self, rates=rates * (np.abs(rates) > _NOTHING * speed) * (speed > STILL))


def candidates(constraints: Constraints) -> Iterator[Motion]:
    """The steady motions that a state may be in, the likeliest first."""
    probe, scenario = constraints.probe, constraints.probe.scenario
    places, rotors = probe.of_bodies(constraints.state)[:, POSITION], list(_rotors(probe, constraints.state))
    apart = {link.body: index for index, own in enumerate(spanning_tree(scenario, KEYS)) for link in own.links}
    # A free body's spin is seen from its own axes, as in Euler's equations, and a top's from the ground.
    grounded = bool(scenario.joints or scenario.world.gravity)
    for groups in dict.fromkeys([tuple(apart[name] for name in scenario.bodies), (0,) * probe.count]):
        centres = places[[groups.index(group) for group in range(max(groups) + 1)]]
        rates = np.zeros(6 * len(centres) + sum(rotor.axes_B.shape[1] for rotor in rotors))
        for spin_first in (grounded, not grounded) if rotors else (grounded,):
            yield Motion(probe, list(groups), centres, rotors, spin_first, rates).fitted(constraints)


def _rotors(probe: Probe, state: Floats) -> Iterator[Rotor]:
    """A body may spin about an axis that all its joints and contacts lie on, if it is round or is hinged there."""
    scenario, names, bodies = probe.scenario, list(probe.bodies), probe.of_bodies(state)
    R, hung = quat_to_matrix(bodies[:, QUATERNION]), {k.body: k.joint for a in spanning_tree(scenario) for k in a.links}
    for welded in spanning_tree(scenario, {"weld"}):
        own = [link.body for link in welded.links]
        members, parts = [names.index(name) for name in own], [scenario.bodies[name].mass_properties() for name in own]
        masses = np.array([mass for mass, _, _ in parts])
        if not welded.floats or not masses.any():
            continue
        centre = masses @ bodies[members, POSITION] / masses.sum()
        arms, inertia, lines, hinged = bodies[members, POSITION] - centre, np.zeros((3, 3)), [], False
        for name, index, arm, (mass, com, tensor) in zip(own, members, arms, parts, strict=True):
            inertia += R[index] @ tensor @ R[index].T + mass * (arm @ arm * np.eye(3) - np.outer(arm, arm))
            for label, joint in scenario.joints.items():
                if name in (joint.body, joint.to) and not {joint.body, joint.to} <= set(own):
                    side = "" if name == joint.body else "other_"
                    lines.append(
                        (arm + R[index] @ probe.read(probe.joints[label].words(f"{side}arm_B"))) / probe.length
                    )
                    frame = probe.read(probe.joints[label].words(f"{side}frame_B", 9)).reshape(3, 3) @ R[index].T
                    lines += list(frame[: {"hinge": 1, "cylinder": 1, "slider": 2, "universal": 2}.get(joint.kind, 0)])
                    hinged |= joint.kind == "hinge" and hung[name] == label
            for contact in scenario.bodies[name].contacts.values():
                lines.append((arm + R[index] @ np.subtract(contact.at, com)) / probe.length)
                lines += [R[index] @ contact.axis] if contact.axis else [] if contact.form == "ball" else list(R[index])
        # It must leave each line where it is, and the inertia too: [turn, inertia] = 0.
        rows = [np.cross(np.eye(3), line) for line in lines]
        if not hinged and inertia.any():
            turns = np.cross(np.eye(3)[:, None], np.eye(3))
            rows.append((turns @ inertia - inertia @ turns).reshape(3, 9).T / np.trace(inertia))
        if (axes := null_space(np.vstack([np.zeros((3, 3)), *rows]), _ROUND)).size:
            yield Rotor(members, R[members[0]].T @ -arms[0], R[members[0]].T @ axes)
