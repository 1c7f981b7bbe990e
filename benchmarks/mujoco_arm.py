"""A chain of damped, driven hinges for MuJoCo, built from the numbers of a Roadster scenario."""

from collections.abc import Callable, Sequence

import mujoco
import numpy as np
from mujoco import rollout

import roadster

Off = mujoco.mjtDisableBit


class MujocoArm:
    """The bodies must be upright in the stated pose, and each command must start and end on a step."""

    def __init__(self, scenario: roadster.Scenario, steps: int, integrator: str = "RK4") -> None:
        spec, self.step = mujoco.MjSpec(), scenario.run.duration / steps
        spec.option.timestep, spec.option.gravity = self.step, [0, 0, -scenario.world.gravity]
        spec.option.integrator = getattr(mujoco.mjtIntegrator, f"mjINT_{integrator}")
        # The stages that an arm in free motion does not need are switched off, and a welded body joins its parent.
        unused = (Off.mjDSBL_CONSTRAINT, Off.mjDSBL_CONTACT, Off.mjDSBL_SENSOR, Off.mjDSBL_ACTUATION)
        spec.option.disableflags, spec.compiler.fusestatic = sum(map(int, unused)), True
        links, hinges = {None: spec.worldbody}, []
        for joint in scenario.joints.values():
            # Every link's frame is the world's in the stated pose, as the scenario's points and axes are.
            body, link = scenario.bodies[joint.body], links[joint.to].add_body()
            link.mass, _, inertia = body.mass_properties()
            link.ipos, link.inertia, link.explicitinertial = body.position, np.diag(inertia), True
            links[joint.body] = link
            if joint.kind == "hinge":
                link.add_joint(pos=joint.point, axis=joint.axis)
                hinges.append(joint)
        self.model = spec.compile()
        self.model.dof_damping = [joint.damping for joint in hinges]
        self.data = mujoco.MjData(self.model)
        self.start = np.array([0, *(j.position or 0 for j in hinges), *(j.velocity or 0 for j in hinges)], float)
        middles, self.torques = (np.arange(steps) + 0.5) * self.step, np.zeros((steps, len(hinges)))
        for torque, joint in zip(self.torques.T, hinges, strict=True):
            for command in joint.commands.values():
                torque += command.effort * ((middles > command.start) & (middles < (command.end or np.inf)))

    def solver(self, runs: int = 1) -> Callable[[], np.ndarray]:
        """The rollout alone, on one core, with its arrays ready. At a fixed step, scatter would not change its cost."""
        steps, models = len(self.torques), [self.model] * runs
        starts, torques = np.tile(self.start, (runs, 1)), np.tile(self.torques, (runs, 1, 1))
        options = {
            "control_spec": int(mujoco.mjtState.mjSTATE_QFRC_APPLIED),
            "nstep": steps,
            "state": np.empty((runs, steps, len(self.start))),
            "sensordata": np.empty((runs, steps, 0)),
            "skip_checks": True,
        }
        return lambda: rollout.rollout(models, [self.data], starts, torques, **options)[0]

    def angles(self, times: Sequence[float]) -> np.ndarray:
        return self.solver()()[0, [round(t / self.step) - 1 for t in times], 1 : 1 + self.model.nq]
