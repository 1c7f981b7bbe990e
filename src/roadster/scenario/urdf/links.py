"""A link as a body. The body's points are measured from the link's origin, in its axes with y and z reversed."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from roadster.orientation import FLIP, Floats, euler_from_matrix
from roadster.scenario.urdf.tags import Tag

_MOMENTS = (("ixx", "ixy", "ixz"), ("ixy", "iyy", "iyz"), ("ixz", "iyz", "izz"))


def tidy(numbers: Floats) -> Any:
    """Lengths or angles as a list, without the dust that a quarter turn leaves where zeros belong."""
    return np.where(np.abs(numbers) < 1e-15, 0.0, numbers).tolist()


def body_of(link: Tag, frame: Floats, materials: Mapping[str, Tag], folder: Path) -> dict[str, Any]:
    """`frame` takes the link's own frame to the world's, with every joint at zero."""
    inertial = link.optional("inertial")
    origin, mass, tensor = inertial.origin(), 0.0, np.zeros((3, 3))
    if inertial.children:
        mass, moments = inertial.child("mass").number("value"), inertial.child("inertia")
        tensor = np.array([[moments.number(key, None if key[1] == key[2] else "0") for key in row] for row in _MOMENTS])
    turn = FLIP @ origin[:3, :3]
    tensor = turn @ tensor @ turn.T
    body = {
        "mass": mass,
        "com": tidy(FLIP @ origin[:3, 3]),
        "inertia": ((tensor + tensor.T) / 2 + 0.0).tolist(),
        "position": tidy((frame @ origin)[:3, 3]),
        "attitude": attitude_of(frame),
    }
    visuals = {f"visual_{n}": _visual(tag, materials, folder) for n, tag in enumerate(link.every("visual"), 1)}
    return body | {"visuals": visuals} if visuals else body


def attitude_of(frame: Floats) -> Any:
    return tidy(euler_from_matrix(frame[:3, :3] @ FLIP))


def only_shape(holder: Tag) -> Tag:
    geometry = holder.child("geometry")
    if len(geometry.children) != 1:
        geometry.refuse("must hold one shape: a box, cylinder, sphere or mesh.")
    return geometry.children[0]


def _visual(visual: Tag, materials: Mapping[str, Tag], folder: Path) -> dict[str, Any]:
    origin = visual.origin()
    table = _shape(only_shape(visual), folder) | {"at": tidy(FLIP @ origin[:3, 3]), "attitude": attitude_of(origin)}
    for material in visual.every("material"):
        colors = [*material.every("color"), *materials.get(material.text("name", ""), material).every("color")]
        if colors:
            rgb = np.array(colors[0].numbers("rgba", 4)[:3])
            table["color"] = (rgb / 255 if rgb.max() > 1 else rgb).tolist()  # as some exporters write them
    return table


def _shape(shape: Tag, folder: Path) -> dict[str, Any]:
    match shape.name:
        case "box":
            return {"shape": "box", "size": shape.numbers("size", 3)}
        case "sphere":
            return {"shape": "sphere", "size": [2 * shape.number("radius")] * 3}
        case "cylinder" | "capsule":
            return {"shape": "cylinder", "size": [*[2 * shape.number("radius")] * 2, shape.number("length")]}
        case "mesh":
            file = mesh_file(shape.text("filename"), folder)
            return {"shape": "mesh", "mesh": file, "scale": shape.numbers("scale", 3, "1 1 1")}
    shape.refuse("is not a shape. Use a box, cylinder, sphere or mesh.")


def mesh_file(name: str, folder: Path) -> str:
    """A whole path, so that a stored run still finds it. A package is sought in the folders above the description."""
    scheme, marked, rest = name.replace("\\", "/").partition("://")
    folder = folder.absolute()
    if not marked or scheme == "file":
        return str(folder / (unquote(rest) if marked else scheme))
    places = (above / tail for above in (folder, *folder.parents) for tail in (rest, rest.partition("/")[2]))
    return str(next(filter(os.path.isfile, places), name)) if scheme in ("package", "model") else name
