"""Small mechanisms, as tables that a test can change."""

import numpy as np

from roadster import Scenario

Y = [0, 1, 0]


def build(bodies, joints, **tables):
    return Scenario(run={"duration": 1}, bodies=bodies, joints=joints, **tables)


def block(position, **keys):
    return {"mass": 1, "size": [0.1, 0.2, 0.3], "position": list(position), **keys}


def hinge(body, to, point, axis=Y, **keys):
    return {"kind": "hinge", "body": body, "to": to, "point": list(point), "axis": list(axis), **keys}


def four_bar(a=(0, 0, 0), b=(0, 0, 1), c=(3, 0, 2), d=(3, 0, 0), **tables):
    """Hinged at these four points, with each bar's centre at the hinge that follows it."""
    bodies = {"crank": block(b), "coupler": block(c), "rocker": block(c)}
    joints = {
        "a": hinge("crank", None, a),
        "b": hinge("coupler", "crank", b),
        "c": hinge("rocker", "coupler", c),
        "d": hinge("rocker", None, d),
    }
    return build(bodies, joints, **tables)


def slider_crank(radius=0.3, rod=1.0):
    """Stated at dead centre."""
    end = (radius + rod, 0, 0)
    bodies = {"crank": block((radius, 0, 0)), "rod": block((radius + rod / 2, 0, 0)), "piston": block(end)}
    joints = {
        "shaft": hinge("crank", None, (0, 0, 0)),
        "pin": hinge("rod", "crank", (radius, 0, 0)),
        "wrist": hinge("piston", "rod", end),
        "bore": {"kind": "slider", "body": "piston", "axis": [1, 0, 0]},
    }
    return build(bodies, joints)


def chain(count, **keys):
    bodies = {f"b{i}": block((0, 0, -i - 1)) for i in range(count)}
    return build(
        bodies, {f"j{i}": hinge(f"b{i}", f"b{i - 1}" if i else None, (0, 0, -i), **keys) for i in range(count)}
    )


def carried(scenario, start, body, point):
    """Where a point of the stated pose has gone with a body, and its velocity."""
    if body is None:
        return np.array(point, float), np.zeros(3)
    stated, now = scenario.bodies[body], start.bodies[body]
    R = np.array(now.R).T
    arm = R @ np.array(type(now)(stated.position, None, stated.attitude, None).R) @ np.subtract(point, stated.position)
    return now.position + arm, now.velocity + np.cross(R @ now.rates, arm)
