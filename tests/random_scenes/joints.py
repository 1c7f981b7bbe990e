"""Mechanisms: trees of every joint, with loops, limits, friction, motors, gears and releases.

They float in space, hang from the world, or fall onto a floor. Closure is measured from the bodies' poses alone.
"""

import functools
import math

import numpy as np
from scenes import G, ball

import roadster

from .invariants import energy_faults, poses, vectors

SETTINGS = ("floating", "hung", "dropped", "flat")  # The last has parallel hinges, so its loops have spare equations.
DURATION, STALL = 2.0, 20_000
OPEN = 1e-7  # metres or radians


def _coordinate(random, kind):
    travel = 1.5 if kind == "hinge" else 0.15
    extras = {"friction": random.uniform(0, 1), "stiffness": random.uniform(0, 30), "damping": random.uniform(0, 1)}
    keys = {key: value for key, value in extras.items() if random.random() < 0.3}
    if random.random() < 0.5:
        keys |= {"limits": list(random.uniform(0, travel, 2) * [-1, 1]), "restitution": random.choice([0, 0.3, 0.8])}
    start, effort = random.uniform(0, 1), random.uniform(0.5, 3)
    drives = (
        {"effort": effort * random.choice([-1, 1]), "start": start, "duration": 0.3},
        {"speed": travel * random.uniform(-2, 2), "max_effort": 3 * effort, "start": start},
    )
    return keys | ({"commands": {"drive": drives[random.integers(2)]}} if random.random() < 0.3 else {})


def random_joint(random, body, to, point, axis=None):
    """With an axis, a hinge about it or a slider across it."""
    kinds = ["hinge"] * 4 + ["slider"] + ([] if axis else ["hinge", "cylinder", "universal", "ball", "weld"])
    kind, way = str(random.choice(kinds)), random.normal(size=3)
    joint = {"kind": kind, "body": body, "to": to, "point": list(point)}
    if kind not in ("ball", "weld"):
        joint["axis"] = list(way if axis is None else axis if kind == "hinge" else np.cross(axis, way))
    if kind == "universal":
        joint["second_axis"] = list(np.cross(way, random.normal(size=3)))
    return joint | (_coordinate(random, kind) if kind in ("hinge", "slider") else {})


def random_tree(random, count, axis=None):
    """The bodies' places, and the joints between them."""
    places, joints = [np.array([0, 0, 1.2])], {}
    for index in range(1, count):
        parent = random.integers(max(index - 2, 0), index)
        places.append(np.array([0.3 * index, *(places[parent][1:] + random.uniform(-0.16, 0.16, 2))]))
        point = (places[parent] + places[index]) / 2 + random.uniform(-0.1, 0.1, 3)
        joints[f"j{index}"] = random_joint(random, f"b{index}", f"b{parent}", point, axis)
    return places, joints


def _tie(random, places, axis, anchored):
    """A joint that closes a loop."""
    to, index = sorted(random.choice(len(places), 2, replace=False))
    point, to_point = (places[each] + random.uniform(-0.1, 0.1, 3) for each in (index, to))
    to = None if anchored and random.random() < 0.5 else f"b{to}"
    kind = str(random.choice(["rod", "rope", "rope", "spring", "any", "any"]))
    if kind == "any":
        return random_joint(random, f"b{index}", to, point, axis)
    own = {
        "rope": {
            "length": math.dist(point, to_point) * random.choice([1, 1.1]),
            "restitution": random.choice([0, 0.5]),
        },
        "spring": {"stiffness": random.uniform(5, 200), "damping": random.uniform(0, 2)},
    }
    return {"kind": kind, "body": f"b{index}", "to": to, "point": list(point), "to_point": list(to_point)} | own.get(
        kind, {}
    )


def _body(random, place, setting, bounce):
    mass, size = 10 ** random.uniform(-1, 1), list(random.uniform(0.06, 0.14, 3))
    if setting != "dropped":
        return {"mass": mass, "size": size, "position": list(place)}
    if random.random() < 0.8:
        return ball(0.1, bounce, mass, position=list(place))
    skin = {"at": [0, 0, 0], "size": size, "restitution": bounce}
    return {"mass": mass, "size": size, "position": list(place), "contacts": {"skin": skin}}


def make(seed):
    random = np.random.default_rng(seed)
    setting = SETTINGS[seed % len(SETTINGS)]
    axis = [0, 1, 0] if setting == "flat" else None
    places, joints = random_tree(random, random.integers(2, 8), axis)
    anchored = setting in ("hung", "flat") or (setting == "dropped" and random.random() < 0.3)
    if anchored:
        joints["mount"] = random_joint(random, "b0", None, [0.1, 0, 1.3], axis)
    for index in range(random.choice([0, 1, 1, 2])):
        joints[f"tie{index}"] = _tie(random, places, axis, anchored)
    geared = [name for name, joint in joints.items() if joint["kind"] in ("hinge", "slider")]
    leader = None
    if len(geared) > 1 and random.random() < 0.25:
        follower, leader = map(str, random.choice(geared, 2, replace=False))
        joints[follower]["follows"] = {"joint": leader, "ratio": random.choice([-1, 1]) * random.uniform(0.3, 3)}
    for name, joint in joints.items():
        if random.random() < 0.06 and name != leader:
            joint.setdefault("commands", {})["part"] = {"release": True, "start": random.uniform(0.2, 1.5)}
    bounce = random.uniform(0, 0.7)
    bodies = {f"b{index}": _body(random, place, setting, bounce) for index, place in enumerate(places)}
    if setting == "floating":
        bodies["b0"] |= {"velocity": list(random.uniform(-1, 1, 3)), "rates": list(random.uniform(-4, 4, 3))}
    scenario = roadster.Scenario(
        run={"duration": DURATION, "sample": 0.02},
        world={"gravity": 0 if setting == "floating" else G},
        surfaces={"ground": {"shape": "plane", "friction": random.uniform(0, 1.2)}} if setting == "dropped" else {},
        bodies=bodies,
        joints=joints,
    )
    return scenario, functools.partial(_faults, joints, setting == "floating")


class _Motion:
    """Carries points and directions of the stated pose along with a body, or leaves them in the world."""

    def __init__(self, result, name):
        self.start, self.centres, self.turns = np.zeros(3), np.zeros(3), np.tile(np.eye(3), (len(result["t"]), 1, 1))
        if name:
            self.centres, attitudes = poses(result, name)
            self.start, self.turns = result.scenario.bodies[name].position, attitudes @ np.diag([1, -1, -1])

    def point(self, stated):
        return self.centres + self.turns @ np.subtract(stated, self.start)

    def way(self, stated):
        return self.turns @ (stated / np.linalg.norm(stated))


def _errors(result, name, joint):
    """Each of a joint's conditions, and by how much it is broken at each sample."""
    kind, body, to = joint["kind"], _Motion(result, joint["body"]), _Motion(result, joint["to"])
    apart = body.point(joint["point"]) - to.point(joint.get("to_point", joint["point"]))
    size = functools.partial(np.linalg.norm, axis=1)
    if kind in ("rod", "rope"):
        stretch = size(apart) - joint.get("length", math.dist(joint["point"], joint["to_point"]))
        yield "length", abs(stretch) if kind == "rod" else stretch
    elif kind != "spring":
        yield "point", size(np.cross(apart, to.way(joint["axis"])) if kind in ("slider", "cylinder") else apart)
    if kind in ("weld", "slider"):
        yield "attitude", abs(body.turns - to.turns).max(axis=(1, 2))
    elif kind in ("hinge", "cylinder"):
        yield "axis", size(body.way(joint["axis"]) - to.way(joint["axis"]))
    elif kind == "universal":
        yield "cross", abs(np.vecdot(to.way(joint["axis"]), body.way(joint["second_axis"])))
    if kind == "rope":
        yield "tension", -result[f"{name}_tension"]
    if kind not in ("hinge", "slider"):
        return
    position = result[f"{name}_position"]
    if kind == "slider":
        yield "position", abs(np.vecdot(apart, to.way(joint["axis"])) - position)
    else:
        spoke = np.cross(joint["axis"], [0.3, 0.5, 0.7])
        turned = (
            to.way(spoke) * np.cos(position)[:, None]
            + to.way(np.cross(joint["axis"], spoke)) * np.sin(position)[:, None]
        )
        yield "position", size(body.way(spoke) - turned)
    if "limits" in joint:  # A sample between steps is interpolated, and only the joint itself is closed again.
        yield "limit", 0.01 * np.maximum(joint["limits"][0] - position, position - joint["limits"][1])
    if limit := joint.get("commands", {}).get("drive", {}).get("max_effort"):
        yield "motor", abs(result[f"{name}_effort"]) / limit - 1


def _release_time(joint):
    return joint.get("commands", {}).get("part", {}).get("start", math.inf)


def _momentum_faults(result):
    linear = angular = scale = 0.0
    for name, body in result.scenario.bodies.items():
        own, spin = body.mass * vectors(result, f"{name}_v"), vectors(result, f"{name}_h")
        linear, angular = linear + own, angular + spin + np.cross(vectors(result, f"{name}_"), own)
        scale += abs(own).max() + abs(spin).max()
    for label, total in (("momentum", linear), ("angular momentum", angular)):
        if (drift := np.ptp(total, axis=0).max() / scale) > 1e-4:
            yield f"its {label} drifts by {drift:.2g}"


def _faults(joints, floating, result):
    yield from energy_faults(result)
    if floating:
        yield from _momentum_faults(result)
    for name, joint in joints.items():
        held, errors = result["t"] < _release_time(joint), dict(_errors(result, name, joint))
        if gear := joint.get("follows"):
            slack = result[f"{name}_position"] - gear["ratio"] * result[f"{gear['joint']}_position"]
            errors["gear"] = abs(slack)
        for condition, error in errors.items():
            if not (worst := error[held].max()) < OPEN * (100 if condition == "length" else 1):
                yield f"the {condition} of {name}, a {joint['kind']}, is out by {worst:.2g}"
    if result.steps > STALL:
        yield f"it takes {result.steps:,} steps"
