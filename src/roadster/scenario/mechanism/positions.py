"""Moving an assembly from its stated pose to its joints' stated positions.

The stated coordinates move in short steps, and after each Gauss-Newton closes the loops again, so that they stay on
their branch. The others then slide to their least norm. One that ends outside its limits is drawn back to them in the
same way. Each run takes its own steps, so that its result does not depend on the runs beside it.
"""

import math

import numpy as np

from roadster.orientation import Floats
from roadster.scenario.mechanism.closure import Closure, Mask, inverse, least
from roadster.scenario.mechanism.linkage import Pose, stacked, times
from roadster.scenario.problems import listed

# These are in radians, or in sizes of the linkage.
_LONGEST_STEP = 0.3
_CROSSING_STEP = 1e-4  # Branches that come closer than this are taken to cross, as a parallelogram's do.
_SHORTEST_STEP = 1e-9  # A linkage that cannot move this far is locked.
_CLOSED = 1e-14
_NEARLY_CLOSED = 1e-10  # enough, where rounding allows no better
_SETTLED = 1e-12

_ITERATIONS = 40  # At a dead centre each only halves the error.
_STEPS = 2_000  # about fifty turns of a crank
_SLIDES = 100
# Which stay nearest zero. A follower gives way, or its offset would move the joint that it follows.
_RANKS = {"joint": 0, "follower": 1, "carried": 2, "floating": 2, "length": 3}


class Placing:
    """Finds `values`, [run, coordinate], and the `problems` of the runs that have none."""

    def __init__(self, closure: Closure) -> None:
        self._closure, self._linkage = closure, closure.linkage
        goals, lows, highs, self._stated = self._read_goals()
        shape = max(closure.runs, len(goals), len(lows), len(highs)), len(self._stated)
        self._low, self._high = np.broadcast_to(lows, shape), np.broadcast_to(highs, shape)
        self._goal = np.where(self._stated | ~closure.bound, np.clip(goals, self._low, self._high), 0.0)
        self.values = np.where(closure.bound, 0.0, self._goal)
        self.problems: dict[str, Mask] = {}
        if not closure.count:
            return
        self._free = np.broadcast_to(closure.bound & ~self._stated, shape).copy()
        self._weights = closure.in_loops / self._linkage.units
        followers = {name for name, joint in self._linkage.joints.items() if joint.follows}
        self._ranks = [_RANKS["follower" if own.joint in followers else own.role] for own in self._linkage.coordinates]
        self._rest = self._rods_at_length()
        self._offsets = np.zeros(shape[0])  # the share of them that applies
        arrived = self._travel(np.ones(shape[0], bool), self._rest)
        if not arrived.all():
            self.problems[self._cannot_close()] = ~arrived
        self._keep_within_limits(arrived)

    def _read_goals(self) -> tuple[Floats, Floats, Floats, Mask]:
        linkage = self._linkage
        width = len(linkage.turns)
        goals, lows, highs, stated = [0.0] * width, [-math.inf] * width, [math.inf] * width, np.zeros(width, bool)
        for name, column in linkage.column.items():
            joint, geometry = linkage.joints[name], linkage.geometry[name]
            goal = geometry.length - geometry.distance if joint.kind == "rod" else joint.position
            if goal is not None:
                goals[column], stated[column] = goal, True
            if joint.kind == "rope":
                highs[column] = geometry.length - geometry.distance
            if joint.limits:
                lows[column], highs[column] = joint.limits
        return stacked(goals), stacked(lows), stacked(highs), stated

    def _rods_at_length(self) -> Floats:
        """Where coordinates would rest: at zero, but for a body that a rod of another length moves along itself."""
        linkage, rest = self._linkage, np.zeros(self.values.shape)
        places = {name: place for place, name in enumerate(linkage.joints)}
        for first in linkage.first:
            role, name, body, turns = linkage.coordinates[first]
            if role == "carried" and not turns:
                span = linkage.ends[:, places[name], 0] - linkage.ends[:, places[name], 1]
                span = span if linkage.joints[name].body == body else -span
                distance = np.maximum(np.linalg.norm(span, axis=-1, keepdims=True), 1e-300)
                rest[:, first : first + 3] = span / distance * self._goal[:, linkage.column[name], None]
        return rest

    def _reach(self, change: Floats) -> Floats:
        return np.asarray(np.abs(change * self._weights).max(axis=1, initial=0.0))

    def _shortened(self, change: Floats) -> Floats:
        return change * (_LONGEST_STEP / np.maximum(self._reach(change), _LONGEST_STEP))[:, None]

    def _jacobian(self, values: Floats) -> Floats:
        return self._closure.jacobian(Pose(self._linkage, values))

    def _close(self, values: Floats, offsets: Floats, active: Mask) -> tuple[Floats, Mask]:
        """The nearby values that meet every equation, and the runs in which there are such."""
        values, last = values.copy(), np.full(len(values), np.inf)
        for iteration in range(_ITERATIONS + 1):
            pose = Pose(self._linkage, values)
            residual = self._closure.residual(pose, offsets)
            error = np.linalg.norm(residual, axis=1)
            active = active & (error > _CLOSED) & ((error < 0.9 * last) | ((iteration < 3) & (error > _NEARLY_CLOSED)))
            if not active.any() or iteration == _ITERATIONS:
                break
            change, last = np.zeros(values.shape), error
            change[active] = least(
                self._closure.jacobian(pose)[active], -residual[active], self._free[active], self._ranks
            )
            values += self._shortened(change)
        return values, error < _NEARLY_CLOSED

    def _travel(self, active: Mask, slope: Floats | float = 0.0) -> Mask:
        """Take the coordinates that are not free to their goals. Returns the runs that get there."""
        origin, first_offsets = self.values.copy(), self._offsets
        span = np.where(self._free, 0.0, self._goal - origin)
        slope, reach = np.where(self._free, slope, span), np.maximum(self._reach(span), 1e-300)
        done, step, stalled = np.zeros(len(span)), np.minimum(1.0, _LONGEST_STEP / 2 / reach), np.zeros(len(span), bool)
        # From a dead centre no direction is better than another to first order, so a nudge has to choose one.
        nudge = np.sin(np.arange(span.shape[1]) + 1.0) * self._free * self._closure.in_loops * self._linkage.units
        for _ in range(_STEPS):
            if not active.any():
                break
            share = np.where(active, np.minimum(done + step, 1.0), done)
            taken, offsets = share - done, np.maximum(first_offsets, share)
            guess = self.values + slope * taken[:, None] + nudge * (stalled * 0.1 * np.sqrt(step))[:, None]
            guess = np.where(self._free, guess, self._goal - span * (1 - share[:, None]))
            values, closed = self._close(guess, offsets, active)
            moved = self._reach(values - self.values)
            good = active & closed & (moved <= _LONGEST_STEP)
            good &= ~self._changes_branch(values, good & (moved > _CROSSING_STEP) & (values != guess).any(axis=1))
            slope[good] = (values - self.values)[good] / taken[good, None]
            self.values[good], done[good] = values[good], share[good]
            self._offsets = np.where(good, offsets, self._offsets)
            stalled = (stalled | ~closed) & (done == 0)
            step = taken * np.where(good, np.minimum(2.0, 0.7 * _LONGEST_STEP / np.maximum(moved, 1e-300)), 0.5)
            active = active & (done < 1) & (step * np.maximum(reach, 1.0) > _SHORTEST_STEP)
        return np.asarray(done == 1)

    def _changes_branch(self, values: Floats, active: Mask) -> Mask:
        """Whether a step passed a singular position, as a jump from elbow up to elbow down does."""
        changed = np.zeros(len(values), bool)
        if active.any() and self._closure.in_loops.any():
            old, new = ((self._jacobian(at) * self._free[:, None])[active] for at in (self.values, values))
            changed[active] = np.linalg.det(np.eye(old.shape[1]) + (new - old) @ inverse(old)) < 0
        return changed

    def _towards_rest(self, free: Mask) -> Floats:
        """The change that would bring the free coordinates to their least norm, if the equations were linear."""
        jacobian, away = self._jacobian(self.values), (self.values - self._rest) * free
        return least(jacobian, times(jacobian, away), free, self._ranks) - away

    def _slide_to_rest(self, active: Mask) -> None:
        """Projected gradient steps, whose length is Barzilai and Borwein's."""
        active = active & ((self.values != self._rest) & self._free).any(axis=1)
        gain, last_pull, last_move = np.ones(len(active)), np.zeros(self.values.shape), np.zeros(self.values.shape)
        for _ in range(_SLIDES):
            if not active.any():
                break
            pull = self._towards_rest(self._free)
            active = active & (np.abs(pull).max(axis=1) > _SETTLED * (1 + np.abs(self.values).max(axis=1)))
            bend = (last_move * (last_pull - pull)).sum(axis=1)
            gain = np.where(bend > 0, (last_move**2).sum(axis=1) / np.maximum(bend, 1e-300), gain)
            values, closed = self._close(self.values + self._shortened(pull * gain[:, None]), self._offsets, active)
            good = active & closed & (self._reach(values - self.values) <= 2 * _LONGEST_STEP)
            last_pull, last_move = pull, (values - self.values) * good[:, None]
            self.values[good], gain = values[good], np.where(good, gain, gain / 4)

    def _keep_within_limits(self, active: Mask) -> None:
        """An active set: hold the coordinate that is furthest out at its limit, and let go of any that pulls inward."""
        limited = self._closure.bound & ~self._stated & ((self._low > -1e29) | (self._high < 1e29)).any(axis=0)
        runs, within, sound = np.arange(len(active)), self.values, active
        for _ in range(4 * limited.sum() + 1):
            self._slide_to_rest(active)
            within = np.clip(self.values, self._low, self._high)
            excess = np.abs(self.values - within)
            outside, worst = active & (excess.max(axis=1, initial=0.0) > _SETTLED), excess.argmax(axis=1)
            active = outside | self._let_go(active & ~outside, limited)
            if not active.any():
                break
            held = runs[outside], worst[outside]
            self._free[held], self._goal[held] = False, within[held]
            stuck = outside & ~self._travel(outside)
            self._free[stuck] |= limited  # Perhaps this limit makes the earlier ones needless.
            self._free[held] = False
            active &= ~stuck | self._travel(stuck)
        beyond = (np.abs(self.values - np.clip(self.values, self._low, self._high)) > _SETTLED) & sound[:, None]
        for column in np.flatnonzero(beyond.any(axis=0)):
            self.problems[self._cannot_reach(self._linkage.coordinates[column].joint)] = beyond[:, column]
        self.values = np.clip(self.values, self._low, self._high)

    def _let_go(self, active: Mask, limited: Mask) -> Mask:
        released = np.zeros(len(active), bool)
        for column in np.flatnonzero((limited & ~self._free)[active].any(axis=0)):
            pull = self._towards_rest(self._free | (np.arange(len(limited)) == column))[:, column]
            inward = np.where(self._goal[:, column] == self._low[:, column], pull, -pull) > _SHORTEST_STEP
            now = active & ~released & ~self._free[:, column] & inward
            self._free[now, column], released = True, released | now
        return released

    def _causes(self) -> list[str]:
        """The keys that ask for a move."""
        linkage, causes = self._linkage, []
        for name, joint in linkage.joints.items():
            if joint.position is not None and self._closure.bound[linkage.column[name]]:
                causes.append(f"joints.{name}.position")
            if joint.kind == "rod" and joint.length is not None:
                causes.append(f"joints.{name}.length")
            if joint.follows and np.any(joint.follows.offset):
                causes.append(f"joints.{name}.follows.offset")
        return causes

    def _cannot_close(self) -> str:
        linkage, share = self._linkage, self._offsets[0]
        bound = [own.joint for own, bound in zip(linkage.coordinates, self._closure.bound, strict=True) if bound]
        joints = listed([*filter(None, dict.fromkeys([*bound, *linkage.loops]))])
        planar = " in the plane of planar bodies" if any(body.planar for body in linkage.bodies.values()) else ""
        way = (
            f", which stop {share:.1%} of the way from the stated pose"
            if len(self.values) == 1 and share > 1e-3
            else ""
        )
        return (
            f"{listed(self._causes())} cannot be reached{planar} by the joints {joints}{way}. A loop cannot close "
            "there, or the values conflict. State one position for each freedom, within the mechanism's reach."
        )

    def _cannot_reach(self, name: str) -> str:
        given = f", given {listed(causes)}" if (causes := self._causes()) else ""
        if self._linkage.joints[name].kind == "rope":
            return f"joints.{name} is too short to reach between its ends at the start{given}. Give it more length."
        return f"joints.{name} cannot start within its limits{given}. Widen them, or change the start."
