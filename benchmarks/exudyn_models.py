"""A mechanism for Exudyn, built from the numbers of a Roadster scenario: as a tree of joints, or as planar bodies.

They cover what the benchmark's cases need: hinges, sliders, welds, springs, constant motors and rolling wheels, all
starting from the stated pose. The starting speeds, which a scenario states only in part, are Roadster's at time 0.
"""

import sys
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

import roadster
from roadster.scenario.body import Body
from roadster.scenario.mechanism.keys import Joint

sys.exudynFast = True  # the build with AVX2 and no range checks, which must be chosen before the import
import exudyn  # noqa: E402
from exudyn import itemInterface as items  # noqa: E402

exudyn.config.printToConsole = False
Output, Kind = exudyn.OutputVariableType, exudyn.JointType
FREE_JOINT = (Kind.PrismaticX, Kind.PrismaticY, Kind.PrismaticZ, Kind.RevoluteZ, Kind.RevoluteY, Kind.RevoluteX)


class Frame(NamedTuple):
    """An origin and axes in the world, in the stated pose."""

    origin: np.ndarray
    axes: np.ndarray

    def local(self, point: Iterable[float]) -> np.ndarray:
        return self.axes.T @ (np.asarray(point) - self.origin)


WORLD = Frame(np.zeros(3), np.eye(3))


def _axes_about(z: Iterable[float]) -> np.ndarray:
    return Rotation.align_vectors([z], [[0, 0, 1]])[0].as_matrix()


def _attitude(body: Body) -> np.ndarray:
    return np.diag([1, -1, -1]) @ Rotation.from_euler("xyz", body.attitude).as_matrix()


def _inertia(body: Body) -> np.ndarray:
    return _attitude(body) @ np.array(body.mass_properties()[2]) @ _attitude(body).T


def _effort(joint: Joint) -> float:
    return sum(command.effort for command in joint.commands.values())


class Model:
    """What the two ways of modelling share. Each has its own `build`, `marker` and `sensor`."""

    def __init__(self, scenario: roadster.Scenario, columns: Iterable[str]) -> None:
        self.scenario, self.start = scenario, roadster.simulate(scenario).at([0.0])
        self.container = exudyn.SystemContainer()
        self.system = self.container.AddSystem()
        self.ground, self.frames = self.system.AddObject(items.ObjectGround()), {None: WORLD}
        self.gravity = np.array([0, 0, -scenario.world.gravity])
        axes = {joint.axis for joint in scenario.joints.values() if joint.axis}
        self.normal = np.array(axes.pop()) if len(axes) == 1 else None  # of a planar mechanism's plane
        self.build()
        for joint in scenario.joints.values():
            if joint.kind == "spring":
                ends = [self.marker(joint.to, joint.to_point), self.marker(joint.body, self.point(joint))]
                law = {"referenceLength": joint.length, "stiffness": joint.stiffness, "damping": joint.damping}
                self.system.AddObject(items.ObjectConnectorSpringDamper(markerNumbers=ends, **law))
        self.columns = {column: self.sensor(column) for column in columns}
        self.system.Assemble()

    def point(self, joint: Joint) -> np.ndarray:
        return np.array(joint.point or self.scenario.bodies[joint.body].position)

    def record(self, index: int, sensor: type, **where: object) -> Callable[[], np.ndarray]:
        number = self.system.AddSensor(sensor(storeInternal=True, writeToFile=False, **where))
        return lambda: self.system.GetSensorStoredData(number)[:, 1 + index]


class PlanarBodies(Model):
    """Three coordinates for each body, and two constraints for each hinge."""

    title = "planar bodies"

    def build(self) -> None:
        axes, joints = _axes_about(self.normal), self.scenario.joints.values()
        self.frames[None], self.objects, self.nodes = Frame(np.zeros(3), axes), {None: self.ground}, {}
        for name, body in self.scenario.bodies.items():
            velocity = axes.T @ [self.start[f"{name}_v{axis}"][0] for axis in "xyz"]
            spin = self.normal @ _attitude(body) @ [self.start[f"{name}_{rate}"][0] for rate in "pqr"]
            place, inertia = axes.T @ body.position, self.normal @ _inertia(body) @ self.normal
            node = self.system.AddNode(
                items.NodeRigidBody2D(referenceCoordinates=[*place[:2], 0], initialVelocities=[*velocity[:2], spin])
            )
            self.frames[name], self.nodes[name] = Frame(np.array(body.position), axes), node
            self.objects[name] = self.system.AddObject(
                items.ObjectRigidBody2D(mass=body.mass, inertia=inertia, nodeNumber=node)
            )
            torque = sum(_effort(joint) * ((joint.body == name) - (joint.to == name)) for joint in joints)
            for coordinate, load in enumerate([*(body.mass * axes.T @ self.gravity)[:2], torque]):
                if load:
                    marker = self.system.AddMarker(items.MarkerNodeCoordinate(nodeNumber=node, coordinate=coordinate))
                    self.system.AddLoad(items.LoadCoordinate(markerNumber=marker, load=load))
        for joint in joints:
            if joint.kind != "spring":
                ends = [self.marker(body, self.point(joint)) for body in (joint.to, joint.body)]
                self.system.AddObject(items.ObjectJointRevolute2D(markerNumbers=ends))

    def marker(self, body: str | None, point: Iterable[float]) -> int:
        at = self.frames[body].local(point)
        return self.system.AddMarker(items.MarkerBodyPosition(bodyNumber=self.objects[body], localPosition=at))

    def sensor(self, column: str) -> Callable[[], np.ndarray]:
        """The position of a hinge on the world."""
        node = self.nodes[self.scenario.joints[column.removesuffix("_position")].body]
        return self.record(2, items.SensorNode, nodeNumber=node, outputVariableType=Output.Coordinates)


class Link(NamedTuple):
    kind: Kind
    parent: int
    frame: Frame
    speed: float
    effort: float = 0.0


class Tree(Model):
    """One coordinate for the first joint that carries each body. The other joints close loops, as constraints."""

    title = "kinematic tree"

    def build(self) -> None:
        self.links, self.link_of, self.link_of_column = [], {None: -1}, {}
        bodies, joints, closing = self.scenario.bodies, self.scenario.joints, []
        for name in bodies.keys() - {joint.body for joint in joints.values()}:
            body = bodies[name]
            frame, spin = Frame(np.array(body.position), np.eye(3)), _attitude(body) @ body.rates
            for kind, speed in zip(FREE_JOINT, [*body.velocity, *spin[::-1]], strict=True):
                self._carry(name, f"{name}_roll", Link(kind, self.link_of.get(name, -1), frame, speed))
        for name, joint in joints.items():
            if joint.kind == "spring":
                continue
            if joint.body in self.link_of:
                closing.append(joint)
            elif joint.kind == "weld":
                self.link_of[joint.body], self.frames[joint.body] = self.link_of[joint.to], self.frames[joint.to]
            else:
                kind = {"hinge": Kind.RevoluteZ, "slider": Kind.PrismaticZ}[joint.kind]
                frame, speed = Frame(self.point(joint), _axes_about(joint.axis)), self.start[f"{name}_velocity"][0]
                link = Link(kind, self.link_of[joint.to], frame, speed, _effort(joint))
                self._carry(joint.body, f"{name}_position", link)
        self._add_tree()
        for joint in closing:
            self._close(joint)
        for name, body in bodies.items():
            for rim in body.contacts.values():
                ends = [self.marker(None, WORLD.origin), self.marker(name, body.position)]
                axis = self.frames[name].axes.T @ _attitude(body) @ rim.axis
                disc = items.ObjectJointRollingDisc(markerNumbers=ends, discRadius=rim.radius, discAxis=axis)
                self.system.AddObject(disc)

    def _carry(self, body: str, column: str, link: Link) -> None:
        self.link_of[body] = self.link_of_column[column] = len(self.links)
        self.frames[body] = link.frame
        self.links.append(link)

    def _mass_properties(self, index: int) -> tuple[float, np.ndarray, np.ndarray]:
        """Of all the bodies that are welded into one link, in its frame."""
        frame, inertia = self.links[index].frame, np.zeros((3, 3))
        parts = [body for name, body in self.scenario.bodies.items() if self.link_of[name] == index]
        mass = sum(body.mass for body in parts)
        centre = sum((body.mass / mass * frame.local(body.position) for body in parts), np.zeros(3))
        for body in parts:
            arm = frame.local(body.position) - centre
            inertia += frame.axes.T @ _inertia(body) @ frame.axes
            inertia += body.mass * (arm @ arm * np.eye(3) - np.outer(arm, arm))
        return mass, centre, inertia

    def _add_tree(self) -> None:
        links, count = self.links, len(self.links)
        pairs = [(links[link.parent].frame if link.parent >= 0 else WORLD, link.frame) for link in links]
        masses, centres, inertias = map(list, zip(*map(self._mass_properties, range(count)), strict=True))
        node = items.NodeGenericODE2(
            numberOfODE2Coordinates=count,
            referenceCoordinates=[0.0] * count,
            initialCoordinates=[0.0] * count,
            initialCoordinates_t=[link.speed for link in links],
        )
        self.node = self.system.AddNode(node)
        tree = items.ObjectKinematicTree(
            nodeNumber=self.node,
            gravity=self.gravity,
            jointTypes=[link.kind for link in links],
            linkParents=[link.parent for link in links],
            jointTransformations=exudyn.Matrix3DList([parent.axes.T @ own.axes for parent, own in pairs]),
            jointOffsets=exudyn.Vector3DList([parent.local(own.origin) for parent, own in pairs]),
            linkMasses=masses,
            linkCOMs=exudyn.Vector3DList(centres),
            linkInertiasCOM=exudyn.Matrix3DList(inertias),
            jointForceVector=[link.effort for link in links],
        )
        self.tree = self.system.AddObject(tree)

    def _close(self, hinge: Joint) -> None:
        """Redundant constraints are left out, since Exudyn's fast linear solvers cannot take them.

        A planar loop needs two of a hinge's five. The Bricard linkage, the one spatial loop, needs four.
        """
        ends = [self.marker(body, self.point(hinge), _axes_about(hinge.axis)) for body in (hinge.to, hinge.body)]
        if self.normal is None:
            item = items.ObjectJointGeneric(markerNumbers=ends, constrainedAxes=[1, 1, 1, 0, 1, 0])
        else:
            item = items.ObjectJointSpherical(markerNumbers=ends, constrainedAxes=[int(n == 0) for n in self.normal])
        self.system.AddObject(item)

    def marker(self, body: str | None, point: Iterable[float], axes: np.ndarray | None = None) -> int:
        frame, pose = self.frames[body], np.eye(4)
        pose[:3, 3] = frame.local(point)
        if axes is not None:
            pose[:3, :3] = frame.axes.T @ axes
        if body is None:
            return self.system.AddMarker(items.MarkerBodyRigid(bodyNumber=self.ground, localHT=pose))
        link = self.link_of[body]
        return self.system.AddMarker(
            items.MarkerKinematicTreeRigid(objectNumber=self.tree, linkNumber=link, localHT=pose)
        )

    def sensor(self, column: str) -> Callable[[], np.ndarray]:
        """A joint's position, a free body's roll, or a body's x, y or z."""
        if column in self.link_of_column:
            index = self.link_of_column[column]
            return self.record(index, items.SensorNode, nodeNumber=self.node, outputVariableType=Output.Coordinates)
        name, axis = column.rsplit("_", 1)
        return self.record(
            "xyz".index(axis),
            items.SensorKinematicTree,
            objectNumber=self.tree,
            linkNumber=self.link_of[name],
            localPosition=self.frames[name].local(self.scenario.bodies[name].position),
            outputVariableType=Output.Position,
        )


class Setting(NamedTuple):
    """How Exudyn solves a case. Both integrators are implicit, of second order, and use a modified Newton method."""

    model: type[Model]
    steps: int
    newton: tuple[float, float]  # its relative and absolute tolerances
    patience: int  # how many iterations may pass before the Jacobian is renewed
    beta: float | None = None  # of Newmark's method with constraints on velocities; without it, generalised-alpha

    def __str__(self) -> str:
        method = "generalised-alpha" if self.beta is None else f"Newmark with beta {self.beta:.2g}"
        return f"{self.model.title}, {method}, {self.steps:,} steps"

    def solver(self, model: Model, period: float) -> Callable[[], object]:
        """The solve alone. It writes no file, and keeps the model's columns only once in each `period`."""
        settings = exudyn.SimulationSettings()
        settings.solution.file.write, settings.solution.sensors.writePeriod = False, period
        settings.linearSolver.solverType = exudyn.LinearSolverType.EXUdense  # Eigen's are no faster at these sizes
        stepping, newton = settings.timeIntegration, settings.timeIntegration.newton
        stepping.endTime, stepping.numberOfSteps, stepping.adaptiveStep = model.scenario.run.duration, self.steps, False
        newton.useModifiedNewton, newton.maxModifiedNewtonIterations = True, self.patience
        newton.relativeTolerance, newton.absoluteTolerance = self.newton
        method = stepping.generalizedAlpha
        if self.beta is None:
            method.spectralRadius = 0.95
        else:
            method.useNewmark, method.useIndex2Constraints, method.newmarkBeta = True, True, self.beta
        return lambda: model.system.SolveDynamic(settings, showCausingItems=False)
