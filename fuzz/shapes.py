"""Fuzz contact: bodies of every shape are thrown at each other and at every kind of surface."""

import math
from random import Random

import tomli_w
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

WEDGE = {"vertices": [[-1, -1, -0.3], [1, -1, -0.3], [0, 1, -0.3], [0, 0, 0]]}
WEDGE["faces"] = [[0, 2, 1], [0, 1, 3], [1, 2, 3], [2, 0, 3]]


def cloud(rng: Random) -> list[list[float]]:
    return [vector(rng, 0.2) for _ in range(rng.choice([5, 8, 20, 64]))]


def contact(rng: Random) -> Table:
    turned = some(rng, 0.4, attitude=vector(rng, math.pi / 4))
    rolling = {"radius": 0.2} | some(rng, 0.2, rolling_resistance=0.02)
    shapes = [{}, rolling, rolling | {"axis": direction(rng)}, rolling | {"axis": direction(rng), "width": 0.4}]
    solids = [{"size": [0.4, 0.4, rng.choice([0.4, 0.01])]}, {"points": cloud(rng)}, {"mesh": WEDGE, "unit": "20 cm"}]
    shapes += [solid | turned | some(rng, 0.2, radius=0.02) for solid in solids]
    spring = {"stiffness": 10 ** rng.randint(3, 6), "damping": 20} | some(rng, 0.2, crush={"force": 50, "depth": 0.05})
    law = spring if rng.random() < 0.35 else {"restitution": rng.choice([0, 0, 0.5, 1])}
    grip = some(rng, 0.4, friction=rng.choice([0, 0.3, 2])) | some(rng, 0.1, spinning_resistance=0.01)
    return {"at": rng.choice([[0, 0, 0], vector(rng, 0.2)])} | rng.choice(shapes) | law | grip


def surface(rng: Random) -> Table:
    heights = [[rng.choice([0, 0, -0.1, -rng.random()]) for _ in range(5)] for _ in range(4)]
    shapes = [
        {"shape": "box", "size": [1, 1, 1], "center": [rng.choice([0, 0.5, 1]), 0, -0.5]},
        {"shape": "cavity", "size": [3, 3, 3], "center": [0, 0, 1.5]},
        {"shape": "arc", "radius": 1, "end_angle": rng.choice([1, math.tau]), "width": 1, "thickness": 0.1},
        {"shape": "mesh", "file": WEDGE, "unit": "m"} | some(rng, 0.3, scale=[2, 1, 0.5]),
        {"shape": "terrain", "heights": heights, "size": [2, 2]},
    ]
    plane = {"shape": "plane"} | some(rng, 0.3, normal=[rng.random(), 0, 1])
    table = rng.choice([plane, *(shape | some(rng, 0.2, attitude=vector(rng, 0.3)) for shape in shapes)])
    return table | some(rng, 0.3, friction=rng.choice([0, 0.5, 3]), restitution=rng.random())


def add_body(document: Table, rng: Random) -> None:
    """Above the last, or as often just touching it."""
    bodies = document["bodies"]
    x, y, _ = vector(rng, 0.2)
    body = {"mass": rng.choice([0.01, 1, 1, 100]), "size": [0.4, 0.4, 0.4], "contacts": {"skin": contact(rng)}}
    body["position"] = [x, y, rng.choice([0.2, 0.45]) + 0.4 * len(bodies)]
    body |= some(rng, 0.6, velocity=[rng.gauss(0, 1), 0, -3], rates=vector(rng, 5))
    bodies[fresh_name(bodies, "body")] = body | some(rng, 0.1, hull={"points": cloud(rng), "fragile": False})


def add_contact(document: Table, rng: Random) -> None:
    contacts = rng.choice([*document["bodies"].values()]).setdefault("contacts", {})
    contacts[rng.choice([*contacts, fresh_name(contacts, "part")])] = contact(rng)


def add_surface(document: Table, rng: Random) -> None:
    """In the world, or carried by a body."""
    surfaces = rng.choice([document, document, rng.choice([*document["bodies"].values()])]).setdefault("surfaces", {})
    name = rng.choice([*surfaces, fresh_name(surfaces, "ground")])
    others = [other for other in surfaces if other != name]
    surfaces[name] = surface(rng) | (some(rng, 0.3, joins=rng.choice(others)) if others else {})


def scene(rng: Random) -> bytes:
    document = {"run": {"duration": 0.4, "sample": 0.02}, "surfaces": {"ground": surface(rng)}, "bodies": {}}
    for _ in range(rng.randint(1, 2)):
        add_body(document, rng)
    return tomli_w.dumps(document).encode()


if __name__ == "__main__":
    seeds = brief_scenarios(FOLDER, TESTS / "cases", holding=r"contacts.*(axis|size|points) =")
    seeds += [scene(Random(number)) for number in range(40)]
    changes = add_body, add_contact, add_surface, change_method, change_start
    fuzz("case.toml", use_file, seeds, toml_editor(seeds, *changes))
