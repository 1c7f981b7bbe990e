"""Show a Scene in viser, one frame at a time. The replay records these frames, and the lab sends them live.

The camera follows by sliding the world under it, so the viewer keeps their own orbit and zoom. Lengths are scaled so
that every body has about the same drawn size, which keeps shadows and clipping right for a die and an airplane.
"""

import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
from viser import SceneApi

from roadster.orientation import Floats, quat_from_matrix
from roadster.present import style
from roadster.present.render3d.references import level, specks
from roadster.present.scene import Actor, Arrow, Prop, Scene, Wheel, cords
from roadster.present.scene.camera import Camera, aim, enlarged, outruns_camera, round_step, target_mark
from roadster.present.scene.meshes import Mesh, all_vertices, basis, face_normal, segments
from roadster.present.scene.view import View, oblique_view
from roadster.present.style import Color

BODY_RADIUS = 2.5  # the drawn radius of the largest body; all lengths below are in these drawn units
FIELD_OF_VIEW = np.radians(35)
SHAFT = 0.055  # the radius of a force arrow on the largest body
HEAD = 6.5  # the length of an arrow's head, in radii of its shaft
HORIZON = 400.0  # how far a plane reaches past the motion
TRAIL_POINTS = 400
CUE_SHARE = 0.07  # an event's label stays for this share of the run
GRID: Color = (176, 183, 194)
GROUND: Color = (160, 170, 186)  # seen through, so that a resting body's weight shows below it
GHOST: Color = (96, 125, 170)
PROBE: Color = (226, 40, 170)
_RAYS = np.array([ray / np.linalg.norm(ray) for ray in np.array([*product((-1, 0, 1), repeat=3)]) if ray.any()])
VEIL = 0.6  # the opacity of a body that is seen through


@dataclass(frozen=True, eq=False)
class Triangles:
    """Of one colour, as viser takes them."""

    vertices: Floats
    triangles: np.ndarray[Any, Any]
    color: Color
    opacity: float = 1.0


def solids(meshes: Iterable[Mesh]) -> list[Triangles]:
    """Join the meshes that share a colour, since each solid costs the browser a draw call."""
    groups: dict[tuple[Color, float], list[Floats]] = {}
    for mesh in meshes:
        groups.setdefault((mesh.color, mesh.opacity), []).extend(mesh.faces)
    joined = [Mesh(tuple(faces), *paint) for paint, faces in groups.items() if faces]
    return [Triangles(mesh.vertices, mesh.triangles, mesh.color, mesh.opacity) for mesh in joined]


def _fitted(triangles: Floats, actor: Actor) -> Triangles:
    """A model at the size of the body's own drawing, keeping its proportions and standing where that stands."""
    own, corners = all_vertices(actor.meshes), triangles.reshape(-1, 3)
    corners = corners * np.ptp(own, axis=0).max() / np.ptp(corners, axis=0).max()

    def foot(points: Floats) -> Floats:
        low, high = points.min(axis=0), points.max(axis=0)
        return np.append((low + high)[:2] / 2, high[2])

    return Triangles(corners + foot(own) - foot(corners), np.arange(len(corners)).reshape(-1, 3), style.BODY_COLORS[0])


class ViserScene:
    """Draws into one viser scene. Staging a new motion sends only the shapes that differ from the last one's."""

    def __init__(self, api: SceneApi, aspect: tuple[int, int] = (4, 3)) -> None:
        self.api, self._aspect = api, aspect  # the width and height of the picture, in proportion
        self.hidden = {"hull"}  # of arrows, trail, axes, hull and ghost
        self.follow = True
        self.close_up: str | None = None  # a body that is to fill the picture
        self.clock = False  # whether to write the time above the body
        self.see_through = True  # so that arrows show where they start inside a body
        self.skins: dict[str, Floats] = {}  # body -> triangles (T, 3, 3) in its axes, drawn in place of its meshes
        self.probe: tuple[Floats, Floats] | None = None  # the position and velocity of a point to mark
        self.traced: Floats | None = None  # a path to draw in place of the trails
        self._nodes: dict[str, tuple[int, Any]] = {}
        self._wanted: set[str] = set()
        api.configure_environment_map(None)
        api.configure_default_lights(enabled=False)
        api.add_light_hemisphere("/sky", ground_color=(170, 170, 176), intensity=1.9, position=(0, 0, 1))
        api.add_light_directional("/sun", intensity=1.7, cast_shadow=True, position=(2.0, -3.0, 9.0))
        self._world = api.add_frame("/world", show_axes=False)

    def stage(self, frames: Scene, ghost: Scene | None = None) -> None:
        """Prepare a motion whose samples are the frames to show. A ghost has the same samples."""
        too_fast = outruns_camera(frames)
        self.frames = frames = enlarged(frames) if too_fast else frames
        self.ghost = enlarged(ghost) if ghost and too_fast else ghost
        # An enlarged body can be followed in open air, but close up it would seem to pass through any scenery.
        whole_path = too_fast if frames.props else outruns_camera(frames)
        self.zoom = BODY_RADIUS / frames.radius
        # Nearly from the side for a planar motion, unless the outside of a ramp would then hide the body.
        sideways = frames.planar and all(prop.kind != "ramp" for prop in frames.props)
        azimuth, elevation = frames.face
        view = View.from_angles(azimuth + 12, min(elevation + 11, 60)) if sideways else oblique_view(frames)
        both = replace(frames, actors=frames.actors + self.ghost.actors) if self.ghost else frames
        camera = aim(both, view, self._aspect, whole_path)
        for actor in (actor for actor in frames.actors if actor.name == self.close_up):
            camera = Camera(actor.position, min(self._aspect) / (5 * actor.radius))
        self.targets = camera.target * self.zoom
        margin = 0.95 if any(actor.hollow for actor in frames.actors) else 1.1  # Contents matter more than corners.
        self.distance: float = margin * self.zoom * self._aspect[1] / 2 / camera.scale / np.tan(FIELD_OF_VIEW / 2)
        self.eye: Floats = view.axes[2] * self.distance  # where the camera starts; it looks at the origin
        self._wanted.clear()
        self._layers: list[tuple[str, Any]] = []
        for index, prop in enumerate(frames.props):
            self._prop(f"/world/props/{index}", prop)
        self._references(both, camera.target)
        if frames.track is not None:
            self._lines("/world/track", segments(frames.track) * self.zoom, style.MUTED, 4)
        self._wheels: list[tuple[Any, Wheel]] = []
        self._bodies = [self._body(f"/world/bodies/{index}", actor) for index, actor in enumerate(frames.actors)]
        self._ghosts = [
            self._ghost(f"/world/ghost/{i}", a) for i, a in enumerate(self.ghost.actors if self.ghost else ())
        ]
        for index, trail in enumerate(self.ghost.trails if self.ghost else ()):
            path = self._lines(f"/world/ghost/path_{index}", segments(trail) * self.zoom, GHOST, 1.5)
            self._layers.append(("ghost", path))
        self._markers()
        for name in sorted(self._nodes.keys() - self._wanted, reverse=True):
            self._nodes.pop(name)[1].remove()

    def point(self, camera: Any) -> None:
        """Give one of viser's cameras the opening view."""
        camera.fov, camera.near, camera.far = FIELD_OF_VIEW, min(0.5, 0.1 * self.distance), self.far
        camera.position, camera.look_at = self.eye, (0.0, 0.0, 0.0)

    def show(self, frame: int) -> None:
        """Move everything to one frame. viser sends only the properties that change."""
        if self.follow:
            self._world.position = -self.targets[frame]
        ghosts = self.ghost.actors if self.ghost else ()
        for node, actor in zip(self._bodies + self._ghosts, self.frames.actors + ghosts, strict=True):
            node.position, node.wxyz = actor.position[frame] * self.zoom, actor.quaternion[frame]
        for node, wheel in self._wheels:
            node.position, node.wxyz = wheel.centre[frame] * self.zoom, wheel.quaternion[frame]
        for layer, node in self._layers:
            node.visible = layer not in self.hidden
        if linkage := self.frames.linkage:
            for node, group in zip(self._cords, linkage.cords, strict=True):
                self._fill(node, group.segments(frame, linkage.down) * self.zoom)
        self._show_trail(frame)
        self._show_arrows(frame)
        self._show_probe(frame)
        self._show_cues(frame)

    def _keep(self, add: Callable[..., Any], name: str, *shape: Any, **settings: Any) -> Any:
        """The node of this name, added afresh only if its arguments changed."""
        key = hash((*(np.round(part, 4).tobytes() for part in shape), repr(settings)))
        if name not in self._nodes or self._nodes[name][0] != key:
            self._nodes[name] = key, add(name, *shape, **settings)
        self._wanted.add(name)
        return self._nodes[name][1]

    def _solids(self, name: str, parts: Iterable[Triangles], **settings: Any) -> None:
        for index, solid in enumerate(parts):
            opaque = solid.opacity == 1
            paint = {"color": solid.color, "opacity": None if opaque else solid.opacity, "cast_shadow": opaque}
            shape = solid.vertices * self.zoom, solid.triangles
            # The browser can fail to draw a mesh that takes over another's node, so each shape has its own.
            own = f"{name}/{index}-{zlib.crc32(np.round(shape[0], 4).tobytes()):x}"
            self._keep(self.api.add_mesh_simple, own, *shape, flat_shading=True, **paint | settings)

    def _lines(self, name: str, pieces: Floats, color: Color, pixels: float) -> Any:
        add = self.api.add_line_segments
        return self._keep(add, name, pieces, colors=color, thickness=pixels, thickness_units="screen")

    def _arrows(self, name: str, points: Floats, colors: Any, radius: float) -> Any:
        head = {"head_radius": 2.6 * radius, "head_length": HEAD * radius}
        # viser takes an arrow's colour as linear light, and a mesh's as sRGB.
        linear = (255 * (np.array(colors) / 255) ** 2.2).astype(np.uint8)
        return self._keep(self.api.add_arrows, name, points, colors=linear, shaft_radius=radius, **head)

    def _gauge(self, actor: Actor) -> float:
        """The radius of a body's arrows. It goes in halves, so that bodies of like size share one node for theirs."""
        if actor.jointed:
            return SHAFT / 2
        share = actor.radius * self.zoom / BODY_RADIUS * (0.25 if actor.hollow else 1.0)
        return SHAFT * float(np.exp2(np.round(np.log2(max(share, 0.1)))))

    def _prop(self, name: str, prop: Prop) -> None:
        if prop.kind != "plane":
            self._solids(name, solids(prop.meshes), side="double" if prop.kind == "ground" else "front")
            return
        face = prop.meshes[0].faces[0]
        frame = basis(face_normal(face))
        corners = face @ frame.T
        # Coarse steps keep the grid's lines at round places, and spare sending the plane again after a small change.
        reach = round_step(max(HORIZON / self.zoom, float(np.ptp(corners, axis=0).max())))
        middle = np.append(np.round(corners[:, :2].mean(axis=0) / reach * 5) * reach / 5, corners[0, 2]) @ frame
        paint = {"plane_color": GROUND, "plane_opacity": 0.55, "shadow_opacity": 0.25}
        self._grid(f"{name}/grid", middle, frame, reach, round_step(0.8 / self.zoom), **paint)

    def _grid(self, name: str, middle: Floats, axes: Floats, reach: float, cell: float, **settings: Any) -> None:
        side, cell = 2 * reach * self.zoom, cell * self.zoom
        paint = {"cell_color": GRID, "section_color": style.STRUCTURE, "fade_distance": self._sight(cell)}
        self._keep(
            self.api.add_grid, name, width=side, height=side, cell_size=cell, section_size=5 * cell,
            position=tuple(middle * self.zoom), wxyz=tuple(quat_from_matrix(axes.T)), **paint | settings,
        )  # fmt: skip

    def _sight(self, cell: float) -> float:
        """How far off a grid fades away."""
        return round_step(max(160.0, 80 * cell, 2.5 * self.distance))

    def _references(self, scene: Scene, targets: Floats) -> None:
        """Fixed things to judge the motion by."""
        self.far, notes = max(40 * self.distance, 2 * HORIZON), []
        if grid := level(scene):
            faint = {"cell_color": style.FAINT, "section_color": GRID, "shadow_opacity": 0.0}
            self._grid("/world/level", grid.middle, np.eye(3), grid.reach, grid.cell, **faint)
            self.far = max(self.far, 2 * self._sight(grid.cell * self.zoom))
            notes.append(f"the grid is no surface, and has squares of {grid.cell:,g} m")
        if len(points := specks(scene, targets)):
            paint = {"colors": style.STRUCTURE, "point_size": 0.07, "point_shape": "circle", "precision": "float32"}
            self._keep(self.api.add_point_cloud, "/world/specks", points * self.zoom, **paint)
            notes.append("the specks stand still")
        self.caption = "; ".join(filter(None, [scene.note, *notes]))
        for index, place in enumerate(scene.targets):
            self._lines(f"/world/targets/{index}", target_mark(scene, place) * self.zoom, style.TARGET, 3)
            label = {"text": "target", "anchor": "top-center", "position": tuple(np.multiply(place, self.zoom))}
            self._keep(self.api.add_label, f"/world/targets/{index}/label", **label)

    def _body(self, name: str, actor: Actor) -> Any:
        node = self._keep(self.api.add_frame, name, show_axes=False)
        skin = self.skins.get(actor.name)
        parts = solids(actor.meshes) if skin is None else [_fitted(skin, actor)]
        # A veil and axes would hide a body that is small in the picture.
        small = actor.radius * self.zoom < 0.03 * self.distance
        seen_through = self.see_through and self.frames.arrows and not (actor.hollow or actor.jointed or small)
        veil = {"opacity": VEIL} if seen_through else {}
        self._solids(name, parts, side="front" if skin is None else "double", **veil)
        if len(self.frames.actors) <= 8 and not (actor.jointed or (small and len(self.frames.actors) > 1)):
            extent = np.abs(all_vertices(actor.meshes)).max(axis=0)
            tips = np.diag(0.25 * actor.radius + (0.0 if actor.hollow else 1.0) * extent) * self.zoom
            radius = 0.55 * self._gauge(actor)
            axes = self._arrows(f"{name}/axes", np.stack([0 * tips, tips], axis=1), style.AXIS_COLORS, radius)
            self._layers.append(("axes", axes))
        self._add_wheels(name, actor if skin is None else replace(actor, wheels=()))
        if actor.hull is not None:
            edges = np.concatenate([segments(np.vstack([face, face[:1]])) for face in actor.hull.faces])
            self._layers.append(("hull", self._lines(f"{name}/hull", edges * self.zoom, style.INK, 2)))
        return node

    def _add_wheels(self, name: str, actor: Actor, **paint: Any) -> None:
        for index, wheel in enumerate(actor.wheels):
            node = self._keep(self.api.add_frame, f"{name}/wheel_{index}", show_axes=False)
            self._solids(f"{name}/wheel_{index}", solids(replace(mesh, **paint) for mesh in wheel.meshes))
            self._wheels.append((node, wheel))

    def _ghost(self, name: str, actor: Actor) -> Any:
        node = self._keep(self.api.add_frame, name, show_axes=False)
        self._solids(name, solids(replace(mesh, color=GHOST, opacity=0.25) for mesh in actor.meshes))
        self._add_wheels(name, actor, color=GHOST, opacity=0.25)
        self._layers.append(("ghost", node))
        return node

    def _markers(self) -> None:
        nothing = np.zeros((1, 2, 3))
        self._trail = self._lines("/world/trail", nothing, style.TRAIL, 2.5)
        self._cords = [
            self._lines(f"/world/{group.kind}", nothing, cords.COLORS[group.kind], 280 * cords.WIDTHS[group.kind])
            for group in (self.frames.linkage.cords if self.frames.linkage else ())
        ]
        self._dashes = self._lines("/world/dashes", nothing, style.FORCE_COLORS["resultant"], 4)
        gauges = {actor.name: self._gauge(actor) for actor in self.frames.actors}
        groups: dict[tuple[str, float], list[Arrow]] = {}
        for arrow in self.frames.arrows:
            groups.setdefault((arrow.kind, gauges[arrow.body]), []).append(arrow)
        self._forces = [
            (self._arrows(f"/world/forces/{index}", nothing, style.FORCE_COLORS[kind], gauge), HEAD * gauge, group)
            for index, ((kind, gauge), group) in enumerate(groups.items())
        ]
        self._probe = self._arrows("/world/probe", nothing, PROBE, SHAFT)
        self._label = self._keep(
            self.api.add_label, "/world/cue", text="", anchor="bottom-center", font_screen_scale=1.3
        )
        self._burst = self._lines("/world/crash", _RAYS[:, None] * [[0.35], [1.2]], style.SERIES_COLORS[1], 4)

    @staticmethod
    def _fill(node: Any, points: Iterable[Any]) -> None:
        array = np.array(list(points), dtype=np.float32)
        if len(array):
            node.points = array
        node.visible = len(array) > 0

    def _show_trail(self, frame: int) -> None:
        count, paths = len(self.frames.t), self.frames.trails if self.traced is None else [self.traced]
        stride = -(-count // TRAIL_POINTS)
        # Several whole trails would soon fill the picture.
        first = 0 if len(paths) == 1 else max(0, frame - count // 6) // stride * stride
        chosen = np.append(np.arange(first, frame, stride), frame)
        trails = np.concatenate([segments(path[chosen]) for path in paths]) * self.zoom
        self._fill(self._trail, () if "trail" in self.hidden else trails)

    def _show_arrows(self, frame: int) -> None:
        dashes: list[Floats] = []
        scale = 0.0 if "arrows" in self.hidden else self.frames.force_scale * self.zoom
        for node, head, group in self._forces:
            ends = []
            for arrow in group:
                tail, reach = arrow.origin[frame] * self.zoom, arrow.force[frame] * scale
                if not (length := float(np.linalg.norm(reach))) > head / 4:
                    continue
                # A contact force points at where it acts: starting there, it would be lost inside the wheel.
                tail, tip = (tail - reach, tail) if arrow.kind == "contact" else (tail, tail + reach)
                if arrow.kind == "resultant":
                    neck = tip - reach * min(1.0, head / length)
                    dashes += list(np.linspace(tail, neck, 16).reshape(-1, 2, 3))
                    tail = neck
                ends.append((tail, tip))
            self._fill(node, ends)
        self._fill(self._dashes, dashes)

    def _show_probe(self, frame: int) -> None:
        """The point's velocity, on a scale that makes its fastest as long as the body."""
        arrows = []
        if self.probe is not None:
            position, velocity = self.probe
            fastest = np.linalg.norm(velocity, axis=1).max() or 1.0
            tail = position[frame] * self.zoom
            arrows.append((tail, tail + velocity[frame] * 2 * BODY_RADIUS / fastest))
        self._fill(self._probe, arrows)

    def _show_cues(self, frame: int) -> None:
        t, crash = self.frames.t, self.frames.crash
        since = t[frame] - CUE_SHARE * (t[-1] - t[0])
        kinds = (cue.kind for cue in self.frames.cues if since < cue.t <= t[frame] and cue.kind != "impact")
        text = ", ".join(dict.fromkeys(kinds))
        crashed = crash is not None and t[frame] >= crash.t
        if crash is not None and crashed:
            text = style.plain(crash.text, 70)
            self._burst.position = np.nan_to_num(crash.position) * self.zoom
        if self.clock:
            text = f"t = {style.clock(t[frame], t[-1] - t[0])}  {text}".strip()
        self._burst.visible = bool(crashed)
        self._label.visible = bool(text)
        if text:
            self._label.text = text
            actor = self.frames.actors[0]
            self._label.position = (actor.position[frame] + (0, 0, 0.8 * actor.radius)) * self.zoom
