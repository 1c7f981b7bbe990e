"""Everything needed to draw a motion, as plain arrays that know nothing of the engine.

Animations, strobe pictures, the replay and the lab all draw a Scene. `from_result` makes one from a run,
and `from_arrays` from what users pass to the course viewers. Units are SI, and N is the number of samples.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from roadster.orientation import Floats, quat_slerp, quat_to_matrix
from roadster.present.scene.cords import Cords
from roadster.present.scene.meshes import Mesh, all_vertices
from roadster.present.style import FORCE_COLORS, Color

CROWD = 16  # bodies, beyond which balls are drawn coarser and a GIF has half the frames
FROM_THE_SIDE = (-90.0, 0.0)  # azimuth and elevation, in degrees


@dataclass(frozen=True, eq=False)
class Wheel:
    """A part of a body that steers and spins. Its meshes are measured from its own centre."""

    meshes: tuple[Mesh, ...]
    centre: Floats  # (N, 3), measured like the body's meshes
    angles: Floats  # (N, 2): steered to the right, and rolled forward

    @cached_property
    def quaternion(self) -> Floats:
        """(N, 4), wheel to body."""
        (c, roll_c), (s, roll_s) = np.cos(self.angles.T / 2), np.sin(self.angles.T / 2)
        return np.column_stack([c * roll_c, s * roll_s, -c * roll_s, s * roll_c])


@dataclass(frozen=True, eq=False)
class Actor:
    """A moving body. Its meshes are in body axes, measured from the centre of mass."""

    name: str
    meshes: tuple[Mesh, ...]
    position: Floats  # (N, 3), of the centre of mass in the world
    quaternion: Floats  # (N, 4), body to world, scalar first
    hull: Mesh | None = None  # what collides: the hull, or else the size box
    hollow: bool = False  # other bodies move inside it, so its walls face inwards
    jointed: bool = False
    wheels: tuple[Wheel, ...] = ()
    leaves: float = np.inf  # when it is well clear of a mechanism that has let it go, and so no longer framed

    @cached_property
    def radius(self) -> float:
        """The distance from the centre of mass to the farthest point drawn."""
        return float(np.linalg.norm(self.corners, axis=1).max())

    @cached_property
    def corners(self) -> Floats:
        """All that is drawn, with its wheels straight."""
        return np.concatenate([all_vertices(self.meshes), *(all_vertices(w.meshes) + w.centre[0] for w in self.wheels)])

    def scaled(self, factor: float) -> "Actor":
        def grown(meshes: tuple[Mesh, ...]) -> tuple[Mesh, ...]:
            return tuple(mesh.placed(0, factor * np.eye(3)) for mesh in meshes)

        wheels = tuple(Wheel(grown(wheel.meshes), factor * wheel.centre, wheel.angles) for wheel in self.wheels)
        return replace(self, meshes=grown(self.meshes), wheels=wheels)

    @cached_property
    def rotation(self) -> Floats:
        """(N, 3, 3), body to world."""
        return quat_to_matrix(self.quaternion)

    def path(self, point: ArrayLike) -> Floats:
        """(N, 3): where a point in body axes, from the centre of mass, is in the world."""
        return np.asarray(self.position + self.rotation @ np.asarray(point))


@dataclass(frozen=True, eq=False)
class Linkage:
    """What a mechanism adds to its bodies."""

    radius: float  # half its size
    cords: tuple[Cords, ...]
    down: Floats  # the way that ropes sag
    traced: str  # the body that has the traced point
    trace: Floats  # (N, 3)


@dataclass(frozen=True, eq=False)
class Prop:
    """A fixed thing, with meshes in the world. A plane's first face is a rectangle that covers the motion."""

    name: str
    kind: (
        str  # plane, ramp, cavity, block, obstacle, ground (of triangles), or fitting: the anchors and rails of joints
    )
    meshes: tuple[Mesh, ...]
    axes: Floats = field(default_factory=lambda: np.eye(3))  # as columns, those that a block's edges lie along


@dataclass(frozen=True, eq=False)
class Arrow:
    """A force on a body, drawn from `origin` to `origin + force * scene.force_scale`."""

    kind: str  # a key of style.FORCE_COLORS; "resultant" is the sum of the thrusts, and is drawn dashed
    body: str
    name: str
    origin: Floats  # (N, 3), world
    force: Floats  # (N, 3), world


@dataclass(frozen=True)
class Cue:
    """An event worth showing."""

    t: float
    kind: str
    body: str
    text: str
    position: tuple[float, float, float]


@dataclass(frozen=True, eq=False)
class TimePlot:
    """One plot against time. Values are in `unit`, which need not be SI."""

    label: str
    unit: str
    series: Mapping[str, Floats]  # legend text -> (N,)
    limits: tuple[float, ...] = ()  # levels to mark
    colors: Mapping[str, Color] = field(default_factory=dict)  # for the series that have a colour of their own

    @property
    def heading(self) -> str:
        return f"{self.label} [{self.unit}]" if self.unit else self.label


def scaled(label: str, unit: str, series: Mapping[str, Floats], limits: Iterable[float] = ()) -> TimePlot:
    """A signal in the unit that reads best: degrees for radians, and kilo or mega where the values are large."""
    factor = 1.0
    largest = max((np.nanmax(np.abs(v), initial=0.0, where=np.isfinite(v)) for v in series.values()), default=0.0)
    if unit.startswith("rad"):
        factor, unit = 180 / np.pi, unit.replace("rad", "deg")
    elif unit[:1] in ("N", "J") and largest >= 2e3:
        factor, unit = (1e-6, f"M{unit}") if largest >= 2e6 else (1e-3, f"k{unit}")
    converted = {name: values * factor for name, values in series.items()}
    return TimePlot(label, unit, converted, tuple(factor * level for level in limits))


@dataclass(frozen=True, eq=False)
class Scene:
    title: str
    t: Floats  # (N,), increasing, not always evenly
    actors: tuple[Actor, ...]
    props: tuple[Prop, ...] = ()
    arrows: tuple[Arrow, ...] = ()
    force_scale: float = 0.0  # metres of arrow per newton, the same for every arrow
    cues: tuple[Cue, ...] = ()
    signals: tuple[TimePlot, ...] = ()
    track: Floats | None = None  # (M, 3), a polyline in the world
    targets: tuple[Floats, ...] = ()  # the points to land on
    planar: bool = False  # all motion is in one plane
    face: tuple[float, float] = FROM_THE_SIDE  # the direction that looks squarely at that plane
    linkage: Linkage | None = None
    interwoven: bool = False  # its solids are intricate, or reach into each other
    note: str = ""  # a caption that must stay with the picture

    @property
    def crash(self) -> Cue | None:
        return next((cue for cue in self.cues if cue.kind == "crash"), None)

    @property
    def radius(self) -> float:
        """That of the largest body, or of the mechanism."""
        return max(self.linkage.radius if self.linkage else 0.0, *(actor.radius for actor in self.actors))

    @property
    def force_kinds(self) -> list[str]:
        """Those that have an arrow, in the order of a key."""
        return [kind for kind in FORCE_COLORS if any(arrow.kind == kind for arrow in self.arrows)]

    @property
    def trails(self) -> list[Floats]:
        """The paths to draw: the traced point's, and that of each free body's centre of mass."""
        free = [actor.position for actor in self.actors if not actor.jointed]
        return [self.linkage.trace, *free] if self.linkage else free

    def outline(self) -> Floats:
        """(N, points, 3): the outermost corners of the bodies, and the ends of the cords."""
        directions = np.array([*product((-1, 0, 1), repeat=3)])
        clouds = [cords.ends.reshape(len(self.t), -1, 3) for cords in (self.linkage.cords if self.linkage else ())]
        for actor in self.actors:
            corners = actor.corners[np.unique((actor.corners @ directions.T).argmax(axis=0))]
            shown = np.minimum(np.arange(len(self.t)), max(int(np.searchsorted(self.t, actor.leaves)) - 1, 0))
            clouds.append((actor.position[:, None] + corners @ actor.rotation.swapaxes(1, 2))[shown])
        return np.concatenate(clouds, axis=1)

    def reach(self, actor: Actor) -> float:
        """How far from its centre of mass a body can appear. Depth does not count in a planar scene."""
        return float(np.hypot(*all_vertices(actor.meshes)[:, ::2].T).max()) if self.planar else actor.radius

    def at(self, times: ArrayLike) -> "Scene":
        """The scene at other times within its span: straight between samples, and turning at a steady rate."""
        t = np.asarray(times, dtype=float)
        place = np.interp(t, self.t, np.arange(len(self.t)))
        before = place.astype(int)
        after, share = np.minimum(before + 1, len(self.t) - 1), place - before

        def between(values: Floats) -> Floats:
            return np.asarray((values[before].T * (1 - share) + values[after].T * share).T)

        def moved(actor: Actor) -> Actor:
            turned = quat_slerp(actor.quaternion[before], actor.quaternion[after], share)
            wheels = tuple(Wheel(w.meshes, between(w.centre), between(w.angles)) for w in actor.wheels)
            return replace(actor, position=between(actor.position), quaternion=turned, wheels=wheels)

        if linkage := self.linkage:
            cords = tuple(replace(cords, ends=between(cords.ends)) for cords in linkage.cords)
            linkage = replace(linkage, cords=cords, trace=between(linkage.trace))
        return replace(
            self,
            linkage=linkage,
            t=t,
            actors=tuple(map(moved, self.actors)),
            arrows=tuple(replace(a, origin=between(a.origin), force=between(a.force)) for a in self.arrows),
            signals=tuple(replace(s, series={k: between(v) for k, v in s.series.items()}) for s in self.signals),
        )
