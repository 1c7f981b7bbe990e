"""The hop workload for MuJoCo and for SciPy, built from the numbers of a Roadster scenario."""

import time
from collections.abc import Callable
from pathlib import Path

import mujoco
import numpy as np
from mujoco import rollout
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation

import roadster

CASES = Path(__file__).parent.parent / "tests" / "cases"
CHECK_TIMES = (2.0, 3.2, 6.0)


def hop(on_ice: bool = False, **changes: object) -> roadster.Scenario:
    return roadster.load(CASES / ("hop-on-ice.toml" if on_ice else "hop.toml"), changes)


def best_time(work: Callable[[], object], repeats: int, clock: Callable[[], float] = time.process_time) -> float:
    """The least of several timings, which is the one that other programs disturbed least."""
    times = []
    for _ in range(repeats):
        began = clock()
        work()
        times.append(clock() - began)
    return min(times)


def best_times(works: dict[str, Callable[[], object]], rounds: int, repeats: int) -> dict[str, float]:
    """The same for several, in turns, so that a busy spell of the machine falls on them all."""
    turns = [{name: best_time(work, repeats) for name, work in works.items()} for _ in range(rounds)]
    return {name: min(turn[name] for turn in turns) for name in works}


class MujocoHop:
    """The same car with MuJoCo's soft contacts tuned to its springs.

    With a small, constant impedance d, a contact whose `solref` is (-K, -C) pushes with m (K x + C v) / (1 - d).
    """

    IMPEDANCE = 1e-4

    def __init__(self, scenario: roadster.Scenario, step: float = 1e-3, integrator: str = "Euler") -> None:
        (car,) = scenario.bodies.values()
        mass, _, inertia = car.mass_properties()
        friction, (command,) = scenario.surfaces["road"].friction, car.commands.values()
        wheel, d = next(iter(car.contacts.values())), self.IMPEDANCE
        # The pyramidal cone has four edges, each with the regulariser (1 - d) / d * 2 mu^2 (1 + mu^2) / m.
        per_mass = (1 - d) / mass * (friction**2 * (1 + friction**2) / 2 if friction else 1)
        law = f'solref="{-wheel.stiffness * per_mass} {-wheel.damping * per_mass}" solimp="{d} {d} 0.001"'
        law += f' condim="{3 if friction else 1}" friction="{friction} 0 0"'
        wheels = "".join(f'<geom size="1e-6" pos="{_text(c.at)}" {law}/>' for c in car.contacts.values())
        sites = "".join(f'<site name="{name}" pos="{_text(jet.at)}"/>' for name, jet in car.thrusters.items())
        jets = "".join(
            f'<motor site="{name}" gear="{_text(np.multiply(command.thrust, jet.gain))} 0 0 0"/>'
            for name, jet in car.thrusters.items()
        )
        self.model = mujoco.MjModel.from_xml_string(f"""
            <mujoco>
              <option timestep="{step}" integrator="{integrator}" gravity="0 0 {-scenario.world.gravity}"/>
              <worldbody>
                <geom type="plane" size="0 0 1" pos="0 0 -1e-6" {law}/>
                <body pos="{_text(car.position)}" quat="0 1 0 0">
                  <freejoint/><inertial pos="0 0 0" mass="{mass}" diaginertia="{_text(np.diag(inertia))}"/>
                  {wheels}{sites}
                </body>
              </worldbody>
              <actuator>{jets}</actuator>
            </mujoco>""")
        self.data, self.step = mujoco.MjData(self.model), step
        times = (np.arange(round(scenario.run.duration / step)) + 0.5) * step
        self.control = np.repeat(((times > command.start) & (times < command.end))[None, :, None], 4, 2).astype(float)
        self.start = np.concatenate([[0], self.data.qpos, self.data.qvel])[None]

    def run(self, runs: int = 1) -> np.ndarray:
        """The states of some runs, on one core."""
        return rollout.rollout(self.model, self.data, np.repeat(self.start, runs, 0), self.control)[0]

    def positions(self) -> np.ndarray:
        return self.run()[0, [round(t / self.step) - 1 for t in CHECK_TIMES], 1:4]


def _text(numbers: object) -> str:
    return " ".join(map(repr, np.asarray(numbers, float).tolist()))


def scipy_hop(scenario: roadster.Scenario, method: str = "LSODA", tolerance: float = 1e-8) -> np.ndarray:
    """Positions at the check times of the frictionless hop, by a solver such as a student would write."""
    (car,) = scenario.bodies.values()
    (command,), (mass, _, tensor) = car.commands.values(), car.mass_properties()
    inertia, wheel = np.diag(tensor), next(iter(car.contacts.values()))
    wheels = np.array([contact.at for contact in car.contacts.values()])
    thrusts = np.array([np.multiply(command.thrust, jet.gain) for jet in car.thrusters.values()])
    couple = np.cross([jet.at for jet in car.thrusters.values()], thrusts).sum(axis=0)

    def rate(t: float, y: np.ndarray, firing: bool) -> np.ndarray:
        q, w = y[6:10], y[10:]
        R = Rotation.from_quat(q, scalar_first=True).as_matrix()
        depth, outward = -y[2] - wheels @ R[2], y[5] + np.cross(w, wheels) @ R[2]
        loads = np.where(depth > 0, np.maximum(wheel.stiffness * depth - wheel.damping * outward, 0), 0)
        force = firing * R @ thrusts.sum(axis=0) + [0, 0, loads.sum() - mass * scenario.world.gravity]
        moment = firing * couple + np.cross(loads @ wheels, R[2]) - np.cross(w, inertia * w)
        return np.concatenate(
            [y[3:6], force / mass, [-q[1:] @ w / 2], (q[0] * w + np.cross(q[1:], w)) / 2, moment / inertia]
        )

    y, start, found = np.array([*car.position, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0.0]), 0.0, []
    for end in sorted({command.start, command.end, *CHECK_TIMES}):
        options = {"method": method, "rtol": tolerance, "atol": tolerance, "args": (start == command.start,)}
        y, start = solve_ivp(rate, (start, end), y, **options).y[:, -1], end
        found += [y[:3]] * (end in CHECK_TIMES)
    return np.array(found)


def roadster_hop(scenario: roadster.Scenario) -> np.ndarray:
    rows = roadster.simulate(scenario).at(CHECK_TIMES)
    return np.stack([rows[f"car_{axis}"] for axis in "xyz"], axis=1)


def hop_error(positions: np.ndarray, reference: np.ndarray) -> float:
    return float(np.linalg.norm(positions - reference, axis=1).max())
