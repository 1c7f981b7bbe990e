"""Flies the `quadcopter` example round a square and lands it, at 200 updates a second.

    python -m roadster.examples.quadcopter FOLDER

An outer loop turns the error of position into the acceleration wanted, and so into a thrust and a tilt. Its integral
learns the wind and the true weight. An inner loop holds that tilt, and a mixer shares the work among the rotors.
"""

import math
import sys

import numpy as np

import roadster

ROTORS = ("front_left", "front_right", "rear_left", "rear_right")
PERIOD, GRAVITY = 0.005, 9.81
# The time by which to pass each corner, and its x, y and z. The last lies a little under the ground.
ROUTE = np.array(
    [
        (0, 0, 0, 0.08),
        (2, 0, 0, 1.5),
        (4, 2, 0, 1.5),
        (6, 2, 2, 1.5),
        (8, 0, 2, 1.5),
        (10, 0, 0, 1.5),
        (13, 0, 0, 0.04),
    ]
)


def wanted(t: float) -> np.ndarray:
    """Rows of position, velocity and acceleration, on legs that each begin and end at rest."""
    leg = min(int(np.searchsorted(ROUTE[:, 0], t, side="right")), len(ROUTE) - 1)
    (began, *start), (span, *way) = ROUTE[leg - 1], ROUTE[leg] - ROUTE[leg - 1]
    s = min((t - began) / span, 1.0)
    shape = [s**3 * (10 - 15 * s + 6 * s * s), 30 * (s - s * s) ** 2 / span, 60 * s * (1 - s) * (1 - 2 * s) / span**2]
    return np.outer(shape, way) + np.outer([1, 0, 0], start)


def fly(sim: roadster.Simulation) -> None:
    arm, twist, integral = sim["arm"], sim["twist"], np.zeros(3)
    # From the four thrusts to their sum and their rolling, pitching and yawing moments; inverted.
    signs = np.array([[1, 1, 1, 1], [1, -1, 1, -1], [1, 1, -1, -1], [-1, 1, 1, -1]])
    mixer = np.linalg.inv(np.diag([1, arm, arm, twist]) @ signs)
    while not sim.done and sim.t < ROUTE[-1, 0]:
        position, velocity, acceleration = wanted(sim.t)
        error = position - [sim["quad_x"], sim["quad_y"], sim["quad_z"]]
        lag = velocity - [sim["quad_vx"], sim["quad_vy"], sim["quad_vz"]]
        integral += error * PERIOD
        ax, ay, az = acceleration + 12 * error + 6 * lag + 8 * integral + [0, 0, GRAVITY]
        roll, pitch = sim["quad_roll"], sim["quad_pitch"]
        thrust = sim["mass"] * az / (math.cos(roll) * math.cos(pitch))  # by the stated mass, not a study's draw
        moments = (
            0.012 * (600 * (math.atan2(-ay, az) - roll) - 40 * sim["quad_p"]),
            0.012 * (600 * (math.atan2(-ax, az) - pitch) - 40 * sim["quad_q"]),
            0.022 * (-16 * sim["quad_yaw"] - 8 * sim["quad_r"]),
        )
        sim.advance(PERIOD, dict(zip(ROTORS, np.clip(mixer @ (thrust, *moments), 0, 7), strict=True)))
    if not sim.done:
        sim.advance(PERIOD, dict.fromkeys(ROTORS, 0.0))


def mission() -> roadster.Scenario:
    """The example with this controller, and what its flight must achieve."""
    goals = {
        "run.duration": "14 s",
        "bodies.quad.target": [0, 0],
        "bodies.quad.measures.corner_miss": {"min": "= hypot(quad_x - 2, quad_y - 2, quad_z - 1.5)"},
        "bodies.quad.requirements.corner_miss": {"max": "10 cm"},
        "bodies.quad.requirements.landing_error": {"max": "10 cm"},
        "bodies.quad.requirements.touchdown_speed": {"max": "0.5 m/s"},
    }
    return roadster.load("quadcopter").changed(goals).with_controller(fly, inputs=ROTORS)


if __name__ == "__main__":
    result = roadster.simulate(mission())
    result.save(sys.argv[1] if len(sys.argv) > 1 else "quadcopter-flight")
    print(result)
