"""Decide what part of the world each frame shows, and how fast time runs."""

from dataclasses import dataclass, replace

import numpy as np

from roadster.orientation import Floats
from roadster.present.scene import Scene
from roadster.present.scene.meshes import all_vertices, face_normal, segments
from roadster.present.scene.view import View

FRAMES_PER_SECOND = 25
SHORTEST_FILM, LONGEST_FILM = 2.0, 12.0  # seconds


def round_step(least: float) -> float:
    """The smallest of 1, 2 and 5 times a power of ten that is at least this."""
    decade = 10.0 ** np.floor(np.log10(least))
    return float(next(step * decade for step in (1, 2, 5, 10) if step * decade >= least * (1 - 1e-9)))


def multiples(low: float, high: float, step: float) -> list[float]:
    """Those of the step between two ends, for ticks and grid lines."""
    return [count * step for count in range(int(np.ceil(low / step)), int(np.floor(high / step + 1e-9)) + 1)]


def playback(t: Floats) -> tuple[Floats, str]:
    """The time of each frame, and a caption that says how fast they play."""
    duration = float(t[-1] - t[0])
    speed, caption = 1.0, "real time"
    if duration > LONGEST_FILM:
        speed = round_step(duration / LONGEST_FILM)
        caption = f"time compressed: {speed:g} times faster"
    elif 0 < duration < SHORTEST_FILM:
        speed = 1 / round_step(SHORTEST_FILM / duration)
        caption = f"slow motion: {1 / speed:g} times slower"
    return np.linspace(t[0], t[-1], round(duration / speed * FRAMES_PER_SECOND) + 1), caption


def travel(scene: Scene) -> float:
    """The longest side of the box that holds every path."""
    return float(np.ptp(np.concatenate([actor.position for actor in scene.actors]), axis=0).max())


def recent(path: Floats, length: float) -> Floats:
    """The end of a path, at most about this long, since a whole trail of rebounds would fill the picture."""
    behind = np.cumsum(np.linalg.norm(np.diff(path[::-1], axis=0), axis=1))
    return path[-2 - int(np.searchsorted(behind, length)) :]


def enlarged(scene: Scene) -> Scene:
    """Blow up bodies that would be specks beside their whole path, and say so in the scene's note."""
    if scene.linkage or scene.radius > 0.01 * travel(scene):
        return scene
    factor = float(f"{0.055 * travel(scene) / scene.radius:.1g}")
    centers = {actor.name: actor.position for actor in scene.actors}
    return replace(
        scene,
        actors=tuple(actor.scaled(factor) for actor in scene.actors),
        arrows=tuple(replace(a, origin=centers[a.body] + factor * (a.origin - centers[a.body])) for a in scene.arrows),
        force_scale=scene.force_scale * factor,
        note="; ".join(filter(None, [scene.note, f"drawn {factor:,.0f} times life size"])),
    )


def outruns_camera(frames: Scene) -> bool:
    """Whether the bodies leap so far between frames that a following camera would show only flicker."""
    leaps = np.linalg.norm(np.diff(np.mean([actor.position for actor in frames.actors], axis=0), axis=0), axis=1)
    return len(leaps) > 0 and float(np.median(leaps)) > 1.5 * frames.radius


def ground(scene: Scene) -> tuple[Floats, Floats] | None:
    """A point and the normal of the first plane that faces upwards."""
    faces = (prop.meshes[0].faces[0] for prop in scene.props if prop.kind == "plane")
    return next(((face[0], face_normal(face)) for face in faces if face_normal(face)[2] > 0.3), None)


def dropped(points: Floats, floor: tuple[Floats, Floats]) -> Floats:
    """The points moved straight down onto the floor."""
    origin, normal = floor
    return np.asarray(points - ((points - origin) @ normal / normal[2])[..., None] * [0, 0, 1])


def target_mark(scene: Scene, place: Floats) -> Floats:
    """(segments, 2, 3): a ring about a landing target, a cross, and a short post that shows from the side."""
    angles = np.linspace(0, 2 * np.pi, 33)
    ring = np.column_stack([np.cos(angles), np.sin(angles), np.full(len(angles), 0.02)])
    cross = [ring[[0, 16]] * 1.25, ring[[8, 24]] * 1.25, [(0, 0, 0), (0, 0, 0.4)]]
    return np.asarray(place + 0.8 * scene.radius * np.concatenate([segments(ring), cross]))


@dataclass(frozen=True, eq=False)
class Camera:
    target: Floats  # (frames, 3), the world point at the middle of the picture
    scale: float  # pixels per metre, across and up alike


def aim(frames: Scene, view: View, size: tuple[int, int], whole_path: bool) -> Camera:
    """Hold still along each world axis where the motion is short, follow along the others, and never zoom."""
    radius = frames.radius
    points = np.stack([actor.position for actor in frames.actors], axis=1)  # (frames, subjects, 3)
    reach = [frames.reach(actor) * (1.0 if actor.hollow else 1.45) for actor in frames.actors]
    if frames.linkage:
        points = frames.outline()
        reach = [0.2 * radius] * points.shape[1]
    if (floor := ground(frames)) is not None:
        feet = dropped(points, floor)
        if whole_path or np.abs(points - feet).max() < 25 * radius:
            points, reach = np.concatenate([points, feet], axis=1), reach + [0.4 * radius] * len(reach)
    rooms = [all_vertices(prop.meshes) for prop in frames.props if prop.kind == "cavity"]
    if rooms:
        corners = np.unique(np.concatenate(rooms), axis=0)
        points = np.concatenate([points, np.broadcast_to(corners, (len(points), *corners.shape))], axis=1)
        reach += [0.0] * len(corners)
    low, high = points.min(axis=(0, 1)), points.max(axis=(0, 1))
    # In the open there is nothing to come to or to land on, so the camera stays close.
    room = radius * (1.0 if frames.props or frames.linkage else 0.25)
    roomy = max(6 * room, 1.3 * float(np.ptp(points, axis=1).max()))
    still = whole_path | (high - low <= [roomy, roomy, max(roomy, 12 * room)])
    target = np.where(still, (low + high) / 2, (points.min(axis=1) + points.max(axis=1)) / 2)
    offsets, margins = view.project(points - target[:, None]), np.array(reach)[:, None]
    first, last = (offsets - margins).min(axis=(0, 1)), (offsets + margins).max(axis=(0, 1))
    # A body on the move needs room to show what it is coming to.
    span = np.maximum(1.08 * (last - first), [0 if still[:2].all() else max(7 * room, 3.5 * radius), 0])
    return Camera(target + (first + last) / 2 @ view.axes[:2], float((size / span).min()))
