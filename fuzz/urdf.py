"""Fuzz URDF. Each robot that is accepted moves under gravity, on its mount or falling to a floor."""

import zlib
from pathlib import Path
from random import Random
from xml.etree import ElementTree

import trimesh
from campaign import TESTS, fuzz, use_file
from edits import text_editor

GRIPPER = (TESTS / "scenario" / "gripper.urdf").read_bytes()
SHAPES = ['box size="0.2 0.1 0.3"', 'sphere radius="0.1"', 'cylinder radius="0.1" length="0.3"']
SHAPES += ['capsule radius="0.05" length="0.2"', 'mesh filename="part.stl" scale="1 1 0.5"']
KINDS = ["revolute", "continuous", "prismatic", "fixed", "spherical", "planar", "floating"]
WORDS = [*KINDS, "", "0 0 0", "0 1.5707963 0", "mount", "world", "a.b", "arm_contact", "t", "energy", "work", "x" * 70]
WORDS += ["${x}", "file://", "file://%00", "package://", "package://a/part.stl", "\u00e9", "-", "1"]
SCENARIO = """extends = "fuzz.urdf"
run = { duration = 0.3, sample = 0.02 }
surfaces.floor = { shape = "plane", point = [0, 0, -0.35] }
"""
WAYS = ["", "joints.mount = false", "urdf.self_collisions = true", "urdf.collisions = { stiffness = 1e4 }"]


def link(name: str, shape: str, more: str = "") -> str:
    return f"""<link name="{name}">
<inertial><origin xyz="0.1 0 0"/><mass value="1"/><inertia ixx="0.01" iyy="0.02" izz="0.02"/></inertial>
<collision><origin xyz="0.1 0 0" rpy="0 0.5 0"/><geometry><{shape}/></geometry></collision>
<visual><geometry><{shape}/></geometry><material name="own"><color rgba="0 0.5 1 1"/></material></visual>
</link>{more}
"""


def chain(number: int) -> bytes:
    """Each has other kinds of joint and shape."""
    parts = [link("l0", SHAPES[number % len(SHAPES)])]
    for index in (1, 2):
        joint = f"""
<joint name="j{index}" type="{KINDS[(number + 3 * index) % len(KINDS)]}">
<parent link="l{index - 1}"/><child link="l{index}"/>
<origin xyz="0.4 0 0" rpy="0 0 0.3"/>
<axis xyz="0 1 0"/>
<limit lower="-0.2" upper="0.2"/>
<dynamics damping="0.1" friction="0"/>
</joint>"""
        parts.append(link(f"l{index}", SHAPES[(number + index) % len(SHAPES)], joint))
    return f'<robot name="chain">\n{"".join(parts)}</robot>'.encode()


SEEDS = [GRIPPER, *map(chain, range(len(KINDS)))]
edit_text = text_editor(SEEDS, WORDS)
DONORS = [tag for seed in SEEDS for tag in ElementTree.fromstring(seed).iter() if len(tag)]


def edit(data: bytes, rng: Random) -> bytes:
    """At times a whole tag is removed, or taken from a seed."""
    if rng.random() < 0.75:
        return edit_text(data, rng)
    try:
        robot = ElementTree.fromstring(data)
    except (ElementTree.ParseError, LookupError):
        return data
    holder = rng.choice([*robot.iter()])
    new = rng.choice([None, *(child for donor in DONORS if donor.tag == holder.tag for child in donor)])
    old = [child for child in holder if new is None or child.tag == new.tag or holder.tag == "geometry"]
    if old and rng.random() < 0.9:
        holder.remove(rng.choice(old))
    if new is not None and rng.random() < 0.7:
        holder.append(new)
    return ElementTree.tostring(robot)


def check(path: Path) -> None:
    if not (part := path.with_name("part.stl")).exists():
        trimesh.creation.icosahedron().apply_scale(0.1).export(part)
    (case := path.with_name("case.toml")).write_text(SCENARIO + WAYS[zlib.crc32(path.read_bytes()) % len(WAYS)])
    use_file(case)


if __name__ == "__main__":
    fuzz("fuzz.urdf", check, SEEDS, edit)
