"""The scenario's loads at states that the engine did not choose."""

import numpy as np

from roadster.orientation import Floats, cross, one_quat_rate, rotated
from roadster.results.dynamics import Dynamics
from roadster.scenario import Scenario

POSITION, VELOCITY, QUATERNION, RATES = slice(0, 3), slice(3, 6), slice(6, 10), slice(10, 13)


class Loads:
    """Call it at rising times. A state has a row for each body. Tyres keep no stretch, as in most simple solvers."""

    def __init__(self, scenario: Scenario) -> None:
        self._dynamics, self._names = Dynamics(scenario), list(scenario.bodies)
        self._y = self._dynamics.begin()[0]
        tensors = [(np.array(body.mass_properties()[2]), body.planar) for body in scenario.bodies.values()]
        self.inertias = [np.diag(np.diag(tensor)) if planar else tensor for tensor, planar in tensors]
        self._inverses = [np.linalg.inv(inertia) for inertia in self.inertias]

    def __call__(self, t: float, state: Floats) -> Floats:
        """Each body's acceleration and the moment on it, in world axes."""
        dynamics, y = self._dynamics, self._y.copy()
        for name, row, inertia in zip(self._names, state, self.inertias, strict=True):
            quaternion = row[QUATERNION] / np.sqrt(row[QUATERNION] @ row[QUATERNION])
            y[dynamics.index(name, "position")], y[dynamics.index(name, "velocity")] = row[POSITION], row[VELOCITY]
            y[dynamics.index(name, "quaternion_scalar")] = quaternion[0]
            y[dynamics.index(name, "quaternion_vector")] = quaternion[1:]
            y[dynamics.index(name, "momentum")] = rotated(quaternion, inertia @ row[RATES])
        self._y = dynamics.restart(t, y)[0]
        rates = dynamics.derivative(t, self._y)
        return np.array(
            [[rates[dynamics.index(name, key)] for key in ("velocity", "momentum")] for name in self._names]
        )

    def accelerations(self, t: float, state: Floats) -> Floats:
        """The rate of the state, with only its velocities' and body rates' parts filled in."""
        change = np.zeros_like(state)
        for index, (row, (acceleration, moment)) in enumerate(zip(state, self(t, state), strict=True)):
            net = rotated(row[QUATERNION], moment, inverse=True) - cross(row[RATES], self.inertias[index] @ row[RATES])
            change[index, VELOCITY], change[index, RATES] = acceleration, self._inverses[index] @ net
        return change


def kinematics(state: Floats) -> Floats:
    """The rate of the state, with only its positions' and quaternions' parts filled in."""
    change = np.zeros_like(state)
    for row, out in zip(state, change, strict=True):
        out[POSITION], out[QUATERNION] = row[VELOCITY], one_quat_rate(row[QUATERNION], row[RATES])
    return change
