"""What the joints and rigid contacts hold at one state, read from the rows that the engine solved there."""

from functools import cached_property

import numpy as np

from roadster.analysis.modes.differences import null_space, pseudo_inverse, slopes
from roadster.analysis.modes.probe import QUATERNION, SHIFT, SPEED, SPIN, TURN, Probe
from roadster.engine.model import Pair, Row
from roadster.engine.model.constraints import Node, Term
from roadster.orientation import Floats, quat_to_matrix
from roadster.packing.arena import Record

INDEPENDENT = 1e-7
"""An equation that adds less than this to the others follows from them. Its derivatives are good to 1e-10."""

_FIRM = 10.0  # times a free body's resistance: a row that holds has 1e7, and one that slips far less than 1
_UNLOADED = 1e-9  # m/s^2
_MASSLESS = 1e-9  # of a body's largest moment of inertia
_CLOSED, _MOST_MOVES = 1e-11, 40


class Constraints:
    """Equations on the poses, and more on the velocities: those of rolling, of stuck friction and of motors."""

    def __init__(self, probe: Probe, state: Floats) -> None:
        self.probe, self.state = probe, state
        self._read_rows()
        whole = slopes(lambda changes: self._gaps(probe.moved(state, changes)), np.eye(probe.size))[0]
        locks = np.eye(probe.size)[self._locked]
        of_poses = self._locked % 12 < SPEED.start
        self.on_poses = np.vstack([whole[: len(self._gap_words)], locks[of_poses]])
        self.on_velocities = np.vstack([whole[len(self._gap_words) :], locks[~of_poses]])
        self._slopes = whole

    def _read_rows(self) -> None:
        probe, engine = self.probe, self.probe.model.engine
        probe.evaluate(self.state[None], [])
        gaps = {
            probe.follow(p.word("row"), Row).offset: p.word("gap") for p in probe.listed(engine, "rigid_pairs", Pair)
        }
        speeds, nodes = {}, {}
        for joint in probe.joints.values():
            stop = probe.follow(joint.word("stop_row"), Row)
            gaps[stop.offset] = stop.word("gap")
            speeds[probe.follow(joint.word("motor.row"), Row).offset] = joint.word("motor.speed")
        for body in probe.bodies.values():
            for name, words in (("shift", "velocity.now"), ("turn", "rates_B")):
                nodes[probe.follow(body.word(name), Node).offset] = body.words(words)
        rows = probe.listed(engine["solver"], "rows", Row) if probe.integer(engine.word("resting")) else []
        loads = [probe.read([row.word("force"), row.word("heft")]) for row in rows if row.offset in gaps]
        self.unloaded = any(force <= _UNLOADED * heft for force, heft in loads)
        gap_words, gap_scales, scales, terms, targets = [], [], list[float](), [], []
        for row in rows:
            scale, exact = float(probe.read(row.word("length"))) / probe.length, probe.integer(row.word("exact"))
            firm = probe.read(row.words("gain", 9))[::4] > _FIRM * probe.read(row.word("heft"))
            for axis in np.flatnonzero(firm | bool(exact)):
                if exact or (axis == 0 and row.offset in gaps):
                    gap_words.append(row.words("gap")[axis] if exact else gaps[row.offset])
                    gap_scales.append(scale)
                for index in range(probe.integer(row.word("count"))):
                    term = Record(row.arena, Term, row.word("terms") + index * Term.words)
                    node = probe.follow(term.word("node"), Node)
                    terms.append((len(scales), *term.words("lever", 9)[3 * axis :][:3], *nodes[node.offset]))
                if row.offset in speeds:
                    targets.append((len(scales), speeds[row.offset]))
                scales.append(scale)
        self._gap_words, self._scales = np.array(gap_words, int), np.array([*gap_scales, *scales])
        self._terms, self._targets = np.array(terms, int).reshape(-1, 7), np.array(targets, int).reshape(-1, 2)
        free = probe.read([[b.words("inverse_mass"), b.words("free_turns")] * 2 for b in probe.bodies.values()])
        self._locked = np.flatnonzero(free == 0)

    def _gaps(self, states: Floats) -> Floats:
        """All that should be zero: the gaps, and then the speeds."""
        found, count = np.zeros((len(states), len(self._scales))), len(self._gap_words)
        if not found.size:
            return found
        words = np.concatenate([self._gap_words, self._targets[:, 1], self._terms[:, 1:].ravel()])
        found[:, :count], targets, terms = np.split(
            self.probe.evaluate(states, words), [count, count + len(self._targets)], 1
        )
        terms = terms.reshape(len(states), -1, 2, 3)
        np.add.at(found.T, count + self._terms[:, 0], (terms[:, :, 0] * terms[:, :, 1]).sum(axis=-1).T)
        found[:, count + self._targets[:, 0]] -= targets
        return np.asarray(found * self._scales)

    def slots(self, *parts: slice) -> Floats:
        """Columns that pick these parts of each body's change."""
        places = np.arange(12 * self.probe.count).reshape(-1, 12)
        return np.eye(self.probe.size)[:, np.hstack([places[:, part] for part in parts]).ravel()]

    @cached_property
    def _inertia(self) -> Floats:
        """A square root of the mass matrix, over the changes of velocity."""
        from scipy.linalg import block_diag

        probe, blocks = self.probe, []
        R = quat_to_matrix(probe.of_bodies(self.state)[:, QUATERNION])
        for index, body in enumerate(probe.scenario.bodies.values()):
            mass, _, inertia = body.mass_properties()
            moments, axes = np.linalg.eigh(inertia)
            root = (axes * np.sqrt(moments * (moments > _MASSLESS * moments[-1]))).T
            rates = probe.inverse_inertias[index] @ R[index].T * probe.by_body(probe.units)[index, SPIN]
            blocks += [np.sqrt(mass) * probe.length * np.eye(3), root @ rates]
        return np.asarray(block_diag(*blocks))

    @cached_property
    def idle(self) -> Floats:
        """Orthonormal changes that move no mass, such as a particle's turning. They are no freedoms."""
        velocities, sizes = self.slots(SPEED, SPIN), np.linalg.norm(self._inertia, axis=1, keepdims=True)
        weighed = self._inertia / np.where(sizes > 0, sizes, 1.0)
        idle = null_space(np.vstack([self.on_velocities @ velocities, weighed]), INDEPENDENT)
        return np.hstack([self.slots(SHIFT, TURN) @ idle, velocities @ idle])

    def driven(self) -> Floats:
        """For each input, its change with the jump in velocity that a motor's impulse gives, if it sets a speed."""
        directions, velocities = np.eye(self.probe.size)[:, self.probe.own.stop :], self.slots(SPEED, SPIN)
        if np.abs(asked := self.on_velocities @ directions).max(initial=0.0) < INDEPENDENT:
            return directions
        jump = -pseudo_inverse(self.on_velocities @ velocities, INDEPENDENT) @ asked
        free = null_space(self.on_velocities @ velocities, INDEPENDENT)
        jump -= free @ np.linalg.lstsq(self._inertia @ free, self._inertia @ jump, rcond=INDEPENDENT)[0]
        return np.asarray(directions + velocities @ jump)

    @cached_property
    def _corrections(self) -> Floats:
        count, poses, velocities = len(self._gap_words), self.slots(SHIFT, TURN), self.slots(SPEED, SPIN)
        free = np.ones((self.probe.size, 1))
        free[self._locked] = 0.0
        by_pose = poses @ pseudo_inverse(self._slopes[:count] @ (poses * free), INDEPENDENT)
        by_speed = velocities @ pseudo_inverse(self._slopes[count:] @ (velocities * free), INDEPENDENT)
        return np.hstack([by_pose - by_speed @ self._slopes[count:] @ by_pose, by_speed])

    def closed(self, states: Floats, poses_only: bool = False) -> Floats | None:
        """States near this one put back on the constraints, or None where they are too far for that."""
        counted = len(self._gap_words) if poses_only else None
        allowed = _CLOSED * (1 + np.abs(self.probe.by_body(self.probe.rates(self.state[None]))[..., :6]).max())
        for _ in range(_MOST_MOVES):
            gaps = self._gaps(states)[:, :counted]
            if (worst := np.abs(gaps[:, : len(self._gap_words)]).max(initial=0.0)) > 1 or not np.isfinite(gaps).all():
                break
            if max(worst, np.abs(gaps).max(initial=0.0)) < allowed:
                return states
            states = self.probe.moved(states, -gaps @ self._corrections[:, :counted].T)
        return None
