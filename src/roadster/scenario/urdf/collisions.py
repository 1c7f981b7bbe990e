"""A link's <collision> shapes as contacts, and which links of a robot pass through each other."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from roadster.errors import InputError
from roadster.orientation import FLIP, Floats, matrix_from_euler
from roadster.scenario.meshes.convex import hull_of, is_flat, wrapping
from roadster.scenario.meshes.files import read_mesh
from roadster.scenario.problems import Problem, suggestion
from roadster.scenario.urdf.links import attitude_of, mesh_file, only_shape, tidy
from roadster.scenario.urdf.tags import Tag

_LAW = ("stiffness", "damping", "restitution", "friction")
_TOUCHING = 1e-3  # of two shapes' size: nearer than this, they were drawn to touch
_SIDES = 24  # of the prism that stands in for a cylinder, when overlaps are sought
Table = dict[str, Any]


@dataclass(frozen=True)
class Collisions:
    """What the table `urdf` of a scenario asks for. A `law` of None leaves the shapes out."""

    law: Mapping[str, Any] | None
    among_links: bool
    find: Callable[[Path], Path] = Path

    @classmethod
    def from_keys(cls, keys: Mapping[str, Any], find: Callable[[Path], Path] = Path) -> "Collisions":
        law, among_links = keys.get("collisions", True), keys.get("self_collisions", False)
        law = {} if law is True else None if law is False else law
        if law is not None and "stiffness" not in law:
            law = {"restitution": 0.0, **law}
        return cls(law, among_links, find)

    def of_link(self, link: Tag, folder: Path) -> Table:
        """The keys that its body gains."""
        contacts: Table = {}
        missing = []
        for number, collision in enumerate(link.every("collision") if self.law is not None else (), 1):
            origin, shape = collision.origin(), only_shape(collision)
            tables = dict(self._shapes(shape, origin, folder))
            contacts |= {f"collision_{number}{end}": table | dict(self.law or {}) for end, table in tables.items()}
            if not tables:
                missing.append(shape.text("filename") if shape.name == "mesh" else f"<{shape.name}>")
        return {key: value for key, value in (("contacts", contacts), ("missing_contacts", missing)) if value}

    def _shapes(self, shape: Tag, origin: Floats, folder: Path) -> Iterator[tuple[str, Table]]:
        """Each with the ending of its name. There is none for what is unknown, unreadable or of no size."""
        at, axis = FLIP @ origin[:3, 3], FLIP @ origin[:3, 2]
        placed = {"at": tidy(at), "attitude": attitude_of(origin)}
        if shape.name == "box" and min(size := shape.numbers("size", 3)) > 0:
            yield "", placed | {"size": size}
        elif shape.name == "sphere" and (radius := shape.number("radius")) >= 0:
            yield "", {"at": tidy(at), "radius": radius}
        elif shape.name in ("cylinder", "capsule") and (radius := shape.number("radius")) > 0:
            length = shape.number("length")
            yield "", {"at": tidy(at), "radius": radius, "axis": tidy(axis)} | ({"width": length} if length else {})
            for end, side in (("_top", 0.5), ("_bottom", -0.5)) if shape.name == "capsule" else ():
                yield end, {"at": tidy(at + side * length * axis), "radius": radius}
        elif shape.name == "mesh":
            file, scale = mesh_file(shape.text("filename"), folder), shape.numbers("scale", 3, "1 1 1")
            with suppress(InputError, Problem):
                if not is_flat(corners := read_mesh(self.find(Path(file))).vertices * scale):
                    yield "", placed | {"mesh": hull_of(corners, file), "unit": "m"}

    def keep_apart(self, bodies: Mapping[str, Table]) -> None:
        """Let each link pass through those before it: all of them, or those that it overlaps as stated."""
        shaped = {name: body for name, body in bodies.items() if "contacts" in body}
        clouds = {name: list(_clouds(body)) if self.among_links else [] for name, body in shaped.items()}
        for place, (name, body) in enumerate(shaped.items()):
            others = list(shaped)[:place]
            if self.among_links:
                others = [o for o in others if any(_overlap(*a, *b) for a, b in product(clouds[name], clouds[o]))]
            if others:
                body["passes_through"] = others


def checked_keys(keys: Any) -> Mapping[str, Any]:
    """Of one file's table `urdf`."""
    known = ("collisions", "self_collisions")
    if not isinstance(keys, Mapping):
        raise Problem("is not a table. Write urdf.collisions = false, for instance.")
    for key, value in keys.items():
        if key not in known:
            raise Problem(f"is not a known key. {suggestion(key, known)}", key)
        if key == "collisions" and isinstance(value, Mapping):
            for inner in (inner for inner in value if inner not in _LAW):
                raise Problem(f"is not a key of the contacts' law. {suggestion(inner, _LAW)}", key, inner)
        elif not isinstance(value, bool):
            raise Problem("is not a switch. Write true or false, without quotes.", key)
    return keys


def _clouds(body: Table) -> Iterator[tuple[Floats, float]]:
    """Each contact as points in the world, and a radius around them."""
    for contact in body["contacts"].values():
        points, radius = np.zeros((1, 3)), contact.get("radius", 0.0)
        if "axis" in contact:
            axis, angles = np.array(contact["axis"]), np.arange(_SIDES) * 2 * np.pi / _SIDES
            rim = np.column_stack([np.cos(angles), np.sin(angles)]) @ np.linalg.svd(axis[None])[2][1:]
            ends = np.outer([-0.5, 0.5], axis * contact.get("width", 0.0))
            points, radius = (rim * radius / np.cos(np.pi / _SIDES) + ends[:, None]).reshape(-1, 3), 0.0
        elif "attitude" in contact:
            cube = np.array(list(product((-0.5, 0.5), repeat=3)))
            own = cube * contact["size"] if "size" in contact else wrapping(contact["mesh"]).points @ FLIP
            points = own @ (FLIP @ matrix_from_euler(*contact["attitude"])).T
        yield (points + contact["at"] - body["com"]) @ matrix_from_euler(*body["attitude"]).T + body["position"], radius


def _overlap(first: Floats, first_radius: float, second: Floats, second_radius: float) -> bool:
    from scipy.optimize import nnls

    size = max(np.ptp(first, axis=0).max(), np.ptp(second, axis=0).max(), first_radius, second_radius) or 1.0
    allowed = first_radius + second_radius + _TOUCHING * size
    if np.maximum(first.min(axis=0) - second.max(axis=0), second.min(axis=0) - first.max(axis=0)).max() > allowed:
        return False
    # The nearest point to the origin among the weighted means of their differences (Lawson and Hanson, chapter 23).
    differences = (first[:, None] - second).reshape(-1, 3) / size
    weights = nnls(np.vstack([differences.T, np.ones(len(differences))]), [0, 0, 0, 1])[0]
    return bool(size * np.linalg.norm(weights @ differences) <= allowed * weights.sum())
