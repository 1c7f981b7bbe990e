"""A robot's links and joints, placed in the world with every joint at zero and the root at the origin."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from roadster.errors import InputError
from roadster.orientation import Floats
from roadster.scenario import limits
from roadster.scenario.problems import shown, suggestion
from roadster.scenario.references import COLUMN_GROUPS
from roadster.scenario.tables.text import read_text
from roadster.scenario.urdf.collisions import Collisions
from roadster.scenario.urdf.links import body_of, tidy
from roadster.scenario.urdf.tags import XACRO, Tag, parse

SUFFIXES = (".urdf", ".xacro", ".xml")
MOUNT = "mount"
_KINDS = {"revolute": "hinge", "continuous": "hinge", "prismatic": "slider", "fixed": "weld", "spherical": "ball"}


def read_urdf(path: Path, collisions: Collisions) -> dict[str, Any]:
    """The tables `bodies` and `joints`."""
    if path.suffix.lower() == ".xacro":
        raise InputError(f"{path}: is a xacro file, which is a program that writes URDF. {XACRO}")
    return robot_tables(read_text(path, limits.URDF_BYTES), path, collisions)


def robot_tables(text: str, path: Path, collisions: Collisions) -> dict[str, Any]:
    robot = parse(text, str(path))
    if robot.name != "robot":
        robot.refuse("is not the <robot> of a URDF file. Export the model as URDF.")
    return _Robot(robot, path.parent, collisions).tables


def _by_name(robot: Tag, kind: str) -> dict[str, Tag]:
    tags: dict[str, Tag] = {}
    for tag in robot.every(kind):
        if tags.setdefault(tag.text("name"), tag) is not tag:
            tag.refuse(f"has the name of an earlier {kind}. Rename one.")
        if len(tags) > limits.BODIES:
            robot.refuse(f"has more than {limits.BODIES:,} {kind}s. Merge those that are fixed together.")
    return tags


def _plain(name: str) -> str:
    return re.sub(r"[^\w-]|^-", "_", name)


def _renamed(tags: dict[str, Tag], taken: Container[str], suffix: str) -> dict[str, str]:
    """Names that can head a column. One that is `taken` gains the suffix."""
    owners: dict[str, str] = {}
    for name, tag in tags.items():
        plain = _plain(name) + suffix * (_plain(name) in taken)
        if owners.setdefault(plain, name) != name:
            tag.refuse(f"would be called {plain}, as would {shown(owners[plain])}. Rename one.")
    return {name: plain for plain, name in owners.items()}


class _Robot:
    def __init__(self, robot: Tag, folder: Path, collisions: Collisions) -> None:
        self._links, self._joints = _by_name(robot, "link"), _by_name(robot, "joint")
        if not self._links:
            robot.refuse("has no <link>. Add one.")
        self._joint_names = _renamed(self._joints, {MOUNT}, "_joint")
        columns = {f"{_plain(name)}_{group}" for name in self._links for group in COLUMN_GROUPS}
        self._body_names = _renamed(self._links, {MOUNT, *self._joint_names.values(), *columns}, "_link")
        frames = self._place_links()
        materials = {tag.text("name", ""): tag for tag in robot.every("material")}
        bodies = {self._body_names[n]: body_of(link, frames[n], materials, folder) for n, link in self._links.items()}
        for name, link in self._links.items():
            bodies[self._body_names[name]] |= collisions.of_link(link, folder)
        collisions.keep_apart(bodies)
        mount = {"kind": "weld", "body": self._body_names[next(iter(frames))], "point": [0.0, 0.0, 0.0]}
        self.tables: dict[str, dict[str, Any]] = {"bodies": bodies, "joints": {MOUNT: mount}}
        for name, joint in self._joints.items():
            self._add_joint(self._joint_names[name], joint, frames[self._end(joint, "child")])

    def _end(self, joint: Tag, end: str) -> str:
        name = joint.child(end).text("link")
        if name not in self._links:
            joint.refuse(f"has the {end} {shown(name)}, which is not a link. {suggestion(name, self._body_names)}")
        return name

    def _place_links(self) -> dict[str, Floats]:
        """The matrix from each link's frame to the world's, with the root first."""
        above: dict[str, Tag] = {}
        below: dict[str, list[str]] = defaultdict(list)
        for joint in self._joints.values():
            child = self._end(joint, "child")
            if above.setdefault(child, joint) is not joint:
                joint.refuse(
                    f"gives {shown(child)} a second parent. Close a loop in a scenario that extends this file."
                )
            below[self._end(joint, "parent")].append(child)
        order = [name for name in self._links if name not in above]
        if len(order) > 1:
            self._links[order[1]].refuse(f"is a second root, beside {shown(order[0])}. Join it to the robot.")
        frames = dict.fromkeys(order, np.eye(4))
        for parent in order:
            frames |= {child: frames[parent] @ above[child].origin() for child in below[parent]}
            order += below[parent]
        for name in (name for name in self._links if name not in frames):
            above[name].refuse("hangs from a ring of links that are each other's parents. Make the links a tree.")
        return frames

    def _add_joint(self, name: str, joint: Tag, frame: Floats) -> None:
        kind = joint.text("type")
        if kind not in (kinds := (*_KINDS, "planar", "floating")):
            joint.refuse(f"has the type {shown(kind)}, which is not known. {suggestion(kind, kinds)}")
        if kind == "floating":
            return
        body, to = (self._body_names[self._end(joint, end)] for end in ("child", "parent"))
        table = {"kind": _KINDS.get(kind, "hinge"), "body": body, "to": to, "point": tidy(frame[:3, 3])}
        if table["kind"] in ("hinge", "slider"):
            axis = np.array(joint.optional("axis").numbers("xyz", 3, "1 0 0"))
            if not np.linalg.norm(axis) > 0:
                joint.refuse("has an axis of no length. Give it a direction, such as 0 0 1.")
            axis /= np.linalg.norm(axis)
            table |= {"axis": tidy(frame[:3, :3] @ axis)} | self._laws(joint, kind)
            if kind == "planar":
                table["to"] = self._add_slides(name, joint, table, [frame[:3, :3] @ way for way in _across(axis)])
        self._add("joints", name, table, joint)

    def _laws(self, joint: Tag, kind: str) -> dict[str, Any]:
        dynamics, limit, mimic = (joint.optional(name) for name in ("dynamics", "limit", "mimic"))
        laws: dict[str, Any] = {key: size for key in ("damping", "friction") if (size := dynamics.number(key, "0"))}
        # Exporters write two zeros for a joint whose range nobody set.
        if kind in ("revolute", "prismatic") and any(ends := [limit.number(key, "0") for key in ("lower", "upper")]):
            laws["limits"] = ends
        if mimic.attributes:
            leader, ratio, offset = mimic.text("joint"), mimic.number("multiplier", "1"), mimic.number("offset", "0")
            if leader not in self._joints:
                mimic.refuse(f"names {shown(leader)}, which is not a joint. {suggestion(leader, self._joints)}")
            laws["follows"] = {"joint": self._joint_names[leader], "ratio": ratio, "offset": offset}
        return laws

    def _add_slides(self, name: str, joint: Tag, hinge: dict[str, Any], axes: Iterable[Floats]) -> str:
        """A planar joint is two sliders and a hinge, with massless bodies between. Returns the last of those."""
        to: str = hinge["to"]
        laws: dict[str, Any] = {key: hinge[key] for key in ("point", "damping", "friction") if key in hinge}
        for letter, axis in zip("xy", axes, strict=True):
            body = f"{name}_{letter}_link"
            self._add("bodies", body, {"mass": 0.0, "position": hinge["point"]}, joint)
            slider = {"kind": "slider", "body": body, "to": to, "axis": tidy(axis)}
            self._add("joints", f"{name}_{letter}", slider | laws, joint)
            to = body
        return to

    def _add(self, key: str, name: str, table: dict[str, Any], joint: Tag) -> None:
        if self.tables[key].setdefault(name, table) is not table:
            joint.refuse(f"needs the name {name}, which is in use. Rename one.")


def _across(normal: Floats) -> tuple[Floats, Floats]:
    """Two axes that make a right-handed set with the normal: for z they are x and y."""
    after = np.eye(3)[(np.abs(normal).argmax() + 1) % 3]
    first = after - normal * (after @ normal)
    first /= np.linalg.norm(first)
    return first, np.cross(normal, first)
