"""Shapes thrown at each other and at every kind of surface. Overlaps are measured with geometry of its own."""

import functools
import itertools

import numpy as np
from scenes import G, scene, total_energy
from scipy.optimize import linprog
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from .invariants import greatest_rise, poses

FORMS = ("box", "rounded", "cylinder", "disc", "convex", "ball")
GROUNDS = ("plane", "box", "cavity", "arc", "terrain")
MOST_STEPS = 60_000
_ROUND = np.linspace(0, 2 * np.pi, 48, endpoint=False)


def shape(form, random):
    """Its keys, points that lie in it, and its inertia for a kilogram."""
    size = random.uniform(0.12, 0.3, 3)
    if form in ("box", "rounded"):
        points = np.array(list(itertools.product((-0.5, 0.5), repeat=3))) * size
        keys = {"size": size.tolist(), "radius": 0.02 * (form == "rounded")}
    elif form == "convex":
        points = random.normal(size=(8, 3))
        points *= size / 2 / np.linalg.norm(points, axis=1, keepdims=True)
        points -= points.mean(axis=0)
        keys = {"points": points.tolist()}
    elif form == "ball":
        points = Rotation.random(60, random_state=1).apply([size[0] / 2, 0, 0])
        keys = {"radius": size[0] / 2}
    else:
        ends = (-size[1] / 2, size[1] / 2) if form == "cylinder" else (0.0,)
        points = np.array([[size[0] / 2 * np.cos(a), y, size[0] / 2 * np.sin(a)] for y in ends for a in _ROUND])
        keys = {"radius": size[0] / 2, "axis": [0, 1, 0]} | ({"width": size[1]} if form == "cylinder" else {})
    squares = 0.4 * (points**2).mean(axis=0) + 1e-4
    return keys, points, (squares.sum() - squares).tolist()


def ground(kind, random):
    floor = {"floor": {"shape": "plane", "friction": 0.6}}
    if kind == "box":
        lean = random.uniform(-0.3, 0.3, 3).tolist()
        return floor | {"block": {"shape": "box", "size": [0.5, 0.4, 0.3], "center": [0, 0, 0.05], "attitude": lean}}
    if kind == "cavity":
        return {"bin": {"shape": "cavity", "size": [0.8, 0.8, 4], "center": [0, 0, 2], "friction": 0.4}}
    if kind == "arc":
        arc = {"shape": "arc", "radius": 2, "end_angle": 1, "width": 0.6, "thickness": 0.1, "entry": [-0.6, 0, 0]}
        return floor | {"ramp": arc}
    if kind == "terrain":
        x, y = np.meshgrid(*[np.linspace(-2, 2, 13)] * 2)
        heights = 0.15 * (x * x + y * y) + random.uniform(0, 0.08, x.shape)
        return {"land": {"shape": "terrain", "heights": heights.tolist(), "size": [4, 4], "friction": 0.6}}
    return floor


def thrown_shapes(seed, random):
    """One to three bodies, one above another, and points inside each."""
    sprung, bodies, clouds = seed % 3 == 2, {}, {}
    for index in range(random.integers(1, 4)):
        keys, clouds[f"b{index}"], inertia = shape(random.choice(FORMS), random)
        law = {"stiffness": 2e4, "damping": 40} if sprung else {"restitution": random.uniform(0, 0.6)}
        resistance = {"rolling_resistance": 0.03 * (keys.get("radius", 0) > 0), "spinning_resistance": 0.003}
        contact = (
            {"at": [0, 0, 0], "friction": random.uniform(0.1, 0.8)} | keys | law | (resistance if seed % 2 else {})
        )
        bodies[f"b{index}"] = {
            "mass": 1,
            "inertia": inertia,
            "position": [*random.uniform(-0.08, 0.08, 2), 0.65 + 0.6 * index],
            "velocity": random.uniform(-0.3, 0.3, 3).tolist(),
            "attitude": (random.uniform(-1.5, 1.5, 3) * (random.random() < 0.7)).tolist(),
            "rates": (random.uniform(-3, 3, 3) * (random.random() < 0.7)).tolist(),
            "contacts": {"skin": contact},
        }
    return bodies, clouds


def make(seed):
    random = np.random.default_rng(seed)
    bodies, clouds = thrown_shapes(seed, random)
    scenario = scene(2.5, bodies, ground(GROUNDS[seed % 5], random), sample=0.05)
    return scenario, functools.partial(faults, clouds, depth_in)


def overlap(first, second):
    """The radius of the largest ball inside two convex clouds, by linear programming. Negative if they are apart."""
    faces = np.vstack([ConvexHull(cloud, qhull_options="QJ").equations for cloud in (first, second)])
    found = linprog([0, 0, 0, -1], np.c_[faces[:, :3], np.ones(len(faces))], -faces[:, 3], bounds=(None, None))
    return found.x[3]


def depth_in(surface, points):
    """How far the deepest of some points is inside a surface."""
    if surface.shape == "plane":
        return -points[..., 2].min()
    if surface.shape == "cavity":
        return (abs(points - surface.center) - np.divide(surface.size, 2)).max()
    if surface.shape == "box":
        roll, pitch, yaw = surface.attitude
        own = (points - surface.center) @ Rotation.from_euler("ZYX", [-yaw, -pitch, roll]).as_matrix()
        return (np.divide(surface.size, 2) - abs(own)).min(axis=-1).max()
    if surface.shape == "arc":
        x, y, z = np.moveaxis(points - surface.entry - [0, 0, surface.radius], -1, 0)
        angle, out = np.arctan2(x, -z), np.hypot(x, z) - surface.radius
        rooms = out, surface.thickness - out, surface.width / 2 - abs(y), angle, surface.end_angle - angle
        return np.min(rooms, axis=0).max()
    grid = surface.heights.grid[::-1]
    cells = (points[..., :2] / surface.size + 0.5) * (len(grid) - 1)
    over = ((cells > 0) & (cells < len(grid) - 1)).all(axis=-1)
    (column, row), (u, v) = cells[over].astype(int).T, (cells[over] % 1).T
    middle = np.where(u > v, grid[row, column + 1], grid[row + 1, column])
    level = (
        grid[row, column] * (1 - np.maximum(u, v)) + middle * abs(u - v) + grid[row + 1, column + 1] * np.minimum(u, v)
    )
    return (level - points[..., 2][over]).max()


def faults(clouds, depth_in, result):
    """`depth_in` measures some points against a surface."""
    scenario, placed = result.scenario, {}
    sprung = scenario.bodies["b0"].contacts["skin"].stiffness is not None
    for name, cloud in clouds.items():
        centres, turned = poses(result, name)
        placed[name] = centres[:, None] + cloud @ turned.transpose(0, 2, 1)
        rimmed = (
            scenario.bodies[name].contacts["skin"].axis is not None
        )  # Lying flat, a rim may be in by 1e-4 of itself.
        for label, surface in scenario.surfaces.items():
            if (depth := depth_in(surface, placed[name])) > (0.06 if sprung else 2e-5 if rimmed else 2e-6):
                yield f"{name} is {depth:.2g} m inside {label}"
    for (name, first), (other, second) in itertools.combinations(placed.items(), 2):
        close = np.flatnonzero(np.linalg.norm(first.mean(axis=1) - second.mean(axis=1), axis=1) < 0.4)
        depth = max((overlap(first[index], second[index]) for index in close[::-6]), default=0.0)
        if depth > (0.01 if sprung else 2e-5):
            yield f"{name} and {other} overlap by {depth:.2g} m"
    if (gain := greatest_rise(total_energy(result)) / (G * len(clouds))) > (3e-3 if sprung else 2e-5):
        yield f"energy rises by {gain:.2g} m of height"
    if result.steps > MOST_STEPS:
        yield f"it takes {result.steps:,} steps"
