"""Fuzz mechanisms: the examples and cases with joints, which gain, lose and change joints, bodies and motors."""

from random import Random

from campaign import TESTS, fuzz, use_file
from edits import (
    Table,
    brief_scenarios,
    change_method,
    change_start,
    direction,
    fresh_name,
    some,
    toml_editor,
    vector,
)

from roadster.scenario.examples import FOLDER
from roadster.scenario.mechanism.keys import KEYS


def joint(document: Table, rng: Random, body: str) -> Table:
    kind = rng.choice([*KEYS, "hinge", "hinge", "slider"])
    x, y, _ = axis = direction(rng)
    table = {"kind": kind, "body": body, "axis": axis, "second_axis": [-y, x, 0] if x or y else [1, 0, 0]}
    if to := rng.choice([None, *(name for name in document["bodies"] if name != body)]):
        table["to"] = to
    table |= some(rng, 0.7, point=vector(rng), to_point=vector(rng)) | laws(document, rng)
    return {key: value for key, value in table.items() if key in KEYS[kind]}


def laws(document: Table, rng: Random) -> Table:
    stops = [rng.choice([0, -0.05, -1]), rng.choice([0.05, 1])]
    table = some(rng, 0.25, stiffness=10 ** rng.randint(0, 7), damping=10 ** rng.randint(-1, 4), friction=rng.random())
    table |= some(rng, 0.1, position=rng.gauss(0, 1), velocity=rng.gauss(0, 3), length=rng.choice([0, 0.5, 2]))
    if rng.random() < 0.3:
        table |= {"limits": stops} | some(rng, 0.5, restitution=rng.choice([0, 0.5, 1]))
    if rng.random() < 0.15 and document.get("joints"):
        table["follows"] = {"joint": rng.choice([*document["joints"]]), "ratio": rng.choice([1, -1, 0, 2.5])}
    return table


def add_joint(document: Table, rng: Random) -> None:
    """It closes a loop, or takes another's place."""
    joints = document.setdefault("joints", {})
    name = rng.choice([*joints, *[fresh_name(joints, "joint")] * len(joints)])
    joints[name] = joint(document, rng, joints[name]["body"] if name in joints else rng.choice([*document["bodies"]]))


def add_link(document: Table, rng: Random) -> None:
    name = fresh_name(document["bodies"], "link")
    body = {"mass": rng.choice([0, 1e-4, 1, 1, 1, 1e4]), "position": vector(rng)}
    body |= rng.choice([{}, {"inertia": [0, 0.1, 0.1]}, *[{"size": [0.5, 0.2, 0.1]}] * 4]) if body["mass"] else {}
    if rng.random() < 0.25:
        body["contacts"] = {"tip": {"at": vector(rng, 0.2), "radius": 0.1, "restitution": rng.choice([0, 0.6])}}
        document.setdefault("surfaces", {"floor": {"shape": "plane", "point": [0, 0, body["position"][2] - 0.35]}})
    document["bodies"][name] = body
    document["joints"][fresh_name(document["joints"], "joint")] = joint(document, rng, name)


def add_law(document: Table, rng: Random) -> None:
    table = rng.choice([*document["joints"].values()])
    table |= {key: value for key, value in laws(document, rng).items() if key in KEYS[table["kind"]]}


def add_command(document: Table, rng: Random) -> None:
    name, table = rng.choice([*document["joints"].items()])
    command: Table = {"release": True}
    if table["kind"] in ("hinge", "slider") and rng.random() < 0.8:
        value = rng.choice([0, rng.gauss(0, 5), f"= -3 * {name}_position", "= 2 * sin(9 * t)"])
        command = rng.choice([{"effort": value}, {"speed": value}, {"speed": value, "max_effort": rng.choice([0, 2])}])
        command |= some(rng, 0.3, duration=0.1, edge=0.05, wave={"period": 0.1})
    command |= some(rng, 0.6, start=rng.choice([0, 0.1, 0.2])) | some(rng, 0.1, after=rng.choice(["limit", "taut"]))
    commands = table.setdefault("commands", {})
    commands[fresh_name(commands, "command")] = command


if __name__ == "__main__":
    seeds = brief_scenarios(FOLDER, TESTS / "cases", holding=r"\[joints")
    changes = add_joint, add_link, add_law, add_command, change_method, change_start
    fuzz("case.toml", use_file, seeds, toml_editor(seeds, *changes))
