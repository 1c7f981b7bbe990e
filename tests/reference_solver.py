"""One body on spring supports, solved by SciPy. It takes a scenario's numbers and none of Roadster's physics.

It knows a level road at z = 0, one arc, thrusters, fans, driven wheels, applied loads and linear drag. Supports have no
grip, so it serves only where nothing pushes them sideways. It uses Euler's equations where the engine uses angular
momentum, and locates no switch: the step control alone finds them. To print a value for cases/expected.csv:

    python tests/reference_solver.py drop car_z 0.3
"""

import sys
from itertools import pairwise

import numpy as np
from scipy.integrate import OdeSolution, solve_ivp
from scipy.optimize import brentq, lsq_linear, minimize_scalar
from scipy.spatial.transform import Rotation

UP = np.array([0.0, 0.0, 1.0])
UPRIGHT = Rotation.from_rotvec([np.pi, 0, 0])
COLUMNS = "x y z vx vy vz roll pitch yaw p q r hx hy hz"
POSITION, VELOCITY, QUATERNION, RATES, TURNED, IMPULSE = np.s_[0:3, 3:6, 6:10, 10:13, 13:16, 16]


def cross(a, b):
    (ax, ay, az), (bx, by, bz) = a.tolist(), b.tolist()
    return np.array([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx])


def matrix(state):
    """Rodrigues' formula. The quaternion has SciPy's order, with its scalar last."""
    x, y, z, w = state[QUATERNION].tolist()
    skew = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * (w * skew + skew @ skew) / (x * x + y * y + z * z + w * w)


def strength(command, t):
    """From 0 to 1, by a smoothstep over each edge of the command's window."""
    start, end = command.window()
    x = min((t - start) / command.edge, (end - t) / command.edge, 1.0) if command.edge else 1.0
    return x * x * (3 - 2 * x)


class Reference:
    def __init__(self, scenario, tolerance=1e-12):
        ((self.name, self.body),) = scenario.bodies.items()
        self.scenario, (self.mass, self.com, self.inertia) = scenario, map(np.array, self.body.mass_properties())
        self.arc = next((surface for surface in scenario.surfaces.values() if surface.shape == "arc"), None)
        body, duration = self.body, scenario.run.duration
        attitude = UPRIGHT * Rotation.from_euler("ZYX", body.attitude[::-1])
        y = np.concatenate([body.position, body.velocity, attitude.as_quat(), body.rates, np.zeros(4)])
        windows = [(command, *command.window()) for command in body.commands.values()]
        corners = {t for command, start, end in windows for t in (start, start + command.edge, end - command.edge, end)}
        self.times, pieces = [0.0], []
        for span in pairwise(sorted({0.0, duration} | {round(t, 12) for t in corners if t < duration})):
            active = [command for command, start, end in windows if start < np.mean(span) < end]
            # The longest step is shorter than a bounce, which free flight could otherwise step over.
            settings = {"rtol": tolerance, "atol": tolerance, "max_step": 0.02 if body.contacts else np.inf}
            leg = solve_ivp(self.rate, span, y, "DOP853", dense_output=True, args=(active,), **settings)
            y, self.times, pieces = leg.y[:, -1], [*self.times, *leg.t[1:]], pieces + leg.sol.interpolants
        self.state = OdeSolution(self.times, pieces)

    def nearest(self, point):
        """The gap from a point to the road or the arc, and the normal there."""
        if self.arc is not None:
            inward = (np.add(self.arc.entry, self.arc.radius * UP) - point) * (1, 0, 1)
            if 0 <= np.arctan2(-inward[0], inward[2]) <= self.arc.end_angle:
                distance = np.linalg.norm(inward)
                return self.arc.radius - distance, inward / distance
        return point[2], UP

    def support(self, y, R, contact):
        """Its gap, its load and its normal."""
        arm = contact.at - self.com
        gap, normal = self.nearest(y[POSITION] + R @ arm)
        outward = (y[VELOCITY] + R @ cross(y[RATES], arm)) @ normal
        return gap, max(0.0, -contact.stiffness * gap - contact.damping * outward) * (gap < 0), normal

    def forces(self, y, R, orders):
        """Each force but thrust and weight, in world axes, and the point where it acts."""
        for name, contact in self.body.contacts.items():
            _, load, normal = self.support(y, R, contact)
            if load:
                limit, ahead = self.scenario.surfaces["road"].friction * load, R[:, 0] - (R[:, 0] @ normal) * normal
                drive = min(max(orders.get(name, 0.0), -limit), limit)
                yield load * normal + drive * ahead / np.linalg.norm(ahead), contact.at
        for name, fan in self.body.fans.items():
            gap, normal = self.nearest(y[POSITION] + R @ (fan.at - self.com))
            if gap <= fan.max_gap and -R[:, 2] @ normal >= np.cos(fan.facing):
                yield -orders.get(name, 0.0) * normal, fan.at
        if self.body.aero:
            yield -self.body.aero.linear_drag * y[VELOCITY], self.com

    def rate(self, t, y, commands):
        R, w, orders, pushes, torque, thrust = matrix(y), y[RATES], {}, [], np.zeros(3), 0.0
        for command in commands:
            value = strength(command, t) * np.array(getattr(command, command.action))
            value = R @ value if value.ndim and command.frame == "body" else value
            if command.action == "force":
                pushes.append((value, command.at or self.com))
            elif command.action == "torque":
                torque += value @ R
            for part in self.body.targets(command):
                orders[part] = orders.get(part, 0.0) + value
        for name, jet in self.body.thrusters.items():
            if asked := np.linalg.norm(orders.get(name, 0.0)):
                delivered = jet.gain * min(asked, jet.limit or np.inf)
                pushes.append((orders[name] * delivered / asked, jet.at))
                thrust += delivered
        pushes += self.forces(y, R, orders)
        acceleration = sum(force for force, _ in pushes) / self.mass - self.scenario.world.gravity * UP
        torque += sum(cross(at - self.com, force @ R) for force, at in pushes) - cross(w, self.inertia @ w)
        vector, scalar = y[QUATERNION][:3], y[QUATERNION][3]
        turning = np.append(scalar * w + cross(vector, w), -vector @ w) / 2
        return np.concatenate([y[VELOCITY], acceleration, turning, np.linalg.solve(self.inertia, torque), w, [thrust]])

    def columns(self, t):
        y = self.state(t)
        R = matrix(y)
        if self.body.planar:
            angles = np.add(self.body.attitude, y[TURNED])
        else:
            angles = (UPRIGHT * Rotation.from_matrix(R)).as_euler("ZYX")[::-1]
        values = [*y[POSITION], *y[VELOCITY], *angles, *y[RATES], *R @ self.inertia @ y[RATES]]
        found = dict(zip(COLUMNS.split(), values, strict=True))
        return found | {f"{name}_normal": self.support(y, R, part)[1] for name, part in self.body.contacts.items()}

    def touchdown(self):
        """The time and the state at the end of the longest flight."""

        def gap(t):
            y = self.state(t)
            return min(self.support(y, matrix(y), contact)[0] for contact in self.body.contacts.values())

        aloft = [gap(t) > 0 for t in self.times]
        changes = [brentq(gap, *self.times[i : i + 2], xtol=1e-14) for i in np.flatnonzero(np.diff(aloft))]
        flights = list(pairwise([0.0] * int(aloft[0]) + changes))[::2]
        time = max(flights, key=lambda flight: flight[1] - flight[0])[1]
        return time, self.state(time)

    def clearance(self):
        """The least distance from a point of the body's box to a point of an obstacle."""

        def distance(t, box):
            y, half = self.state(t), np.append(self.body.size, box.size) / 2
            apart = box.center - y[POSITION] + matrix(y) @ self.com
            return np.linalg.norm(lsq_linear(np.hstack([matrix(y), -np.eye(3)]), apart, (-half, half), "bvls").fun)

        def least(box):
            times, step = np.linspace(0, self.times[-1], 200, retstep=True)
            near = min(times, key=lambda t: distance(t, box))
            return minimize_scalar(distance, None, (near - step, near + step), (box,), options={"xatol": 1e-9}).fun

        return min(least(box) for box in self.scenario.surfaces.values() if getattr(box, "obstacle", False))

    def metric(self, name):
        if name == "clearance":
            return self.clearance()
        if name.startswith("touchdown_"):
            time, y = self.touchdown()
            tilt = np.arctan2(np.hypot(*matrix(y)[:2, 2]), -matrix(y)[2, 2])
            found = {"time": time, "speed": -y[VELOCITY] @ UP, "tilt": tilt, "rate": np.linalg.norm(y[RATES])}
            return found[name.removeprefix("touchdown_")]
        y = self.state(self.times[-1])
        turns = dict(zip(("roll_turns", "pitch_turns", "yaw_turns"), y[TURNED] / (2 * np.pi), strict=True))
        return (turns | {"thrust_impulse": y[IMPULSE]})[name]

    def value(self, what, at=None):
        """A column at a time, or `metric:BODY.NAME`."""
        if what.startswith("metric:"):
            return self.metric(what.partition(".")[2])
        return self.columns(float(at))[what.removeprefix(f"{self.name}_")]


if __name__ == "__main__":
    from scenes import case

    print(f"{Reference(case(sys.argv[1])).value(*sys.argv[2:]):.12g}")
