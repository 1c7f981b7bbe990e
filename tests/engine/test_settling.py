"""Where `settled = true` puts a body: on turned boxes, meshes and terrain, and on shapes."""

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from roadster import Scenario
from roadster.orientation import matrix_from_euler
from roadster.packing.settling import settle
from roadster.scenario.variation import vary

SLOPE = 0.25
UP = np.array([-np.sin(SLOPE), 0, np.cos(SLOPE)])
RISE = 10 * np.tan(SLOPE)
SHEET = {"vertices": [[-9, -9, 0], [9, -9, 0], [9, 9, 0], [-9, 9, 0]], "faces": [[0, 1, 2], [0, 2, 3]]}
SLOPES = {
    "plane": {"shape": "plane", "normal": UP},
    "box": {"shape": "box", "size": [20, 20, 2], "center": -UP, "attitude": [0, SLOPE, 0]},
    "box on its side": {"shape": "box", "size": [20, 2, 20], "center": -UP, "attitude": [np.pi / 2, SLOPE, 0]},
    "cavity": {"shape": "cavity", "size": [20, 20, 10], "center": 5 * UP, "attitude": [0, SLOPE, 0]},
    "mesh": {"shape": "mesh", "file": SHEET, "unit": "m", "attitude": [0, SLOPE, 0]},
    "terrain": {"shape": "terrain", "heights": [np.linspace(-RISE, RISE, 41)] * 9, "size": [20, 20]},
}
FEET = [(x, y, 0.3) for x in (1, -1) for y in (0.5, -0.5)]
SPRINGS = {f"foot{n}": {"at": at, "radius": 0.1, "stiffness": 1e4} for n, at in enumerate(FEET)}


def scenario(surfaces, contacts, parameters=None, **keys):
    body = {"mass": 100, "inertia": 10, "settled": True, "position": [0, 0, 3], "contacts": contacts} | keys
    return Scenario(run={"duration": 1}, parameters=parameters, surfaces=surfaces, bodies={"a": body})


def rest(start):
    with np.errstate(all="ignore"):
        position, attitude, failed = settle(start.bodies["a"], start)
    return position[2], attitude, failed


def rigid(**shape):
    return {"skin": {"at": [0, 0, 0], "restitution": 0} | shape}


def test_a_plate_far_from_under_the_centre_of_mass_gives_no_rest():
    plate = rigid(at=[0.581, -0.219, -0.086], size=[0.4, 0.4, 0.01], attitude=[0, -np.pi / 4, -np.pi / 4], radius=0.02)
    assert rest(scenario({"floor": {"shape": "plane"}}, plate))[2]


@pytest.mark.parametrize("ground", SLOPES)
def test_springs_lie_along_any_slope(ground):
    z, attitude, failed = rest(scenario({"slope": SLOPES[ground]}, SPRINGS))
    assert not failed
    assert_allclose([z * UP[2], *attitude], [0.4 - 981 * UP[2] / 4e4, 0, SLOPE, 0], atol=1e-11)


@pytest.mark.parametrize("ground", ["plane", "box", "terrain"])
@pytest.mark.parametrize(
    ("shape", "height"),
    [
        ({"size": [1, 0.6, 0.4]}, 0.2),
        ({"size": [1, 0.6, 0.4], "radius": 0.05, "attitude": [np.pi / 2, 0, 0]}, 0.35),
        ({"points": [[1, 0, 0.2], [-1, 1, 0.2], [-1, -1, 0.2], [0, 0, -1]]}, 0.2),
        ({"radius": 0.5, "axis": [0, 0, 1], "width": 0.3}, 0.15),
        ({"radius": 0.5, "axis": [0, 0, 2]}, 0.0),
    ],
)
def test_a_rigid_shape_lies_flat(ground, shape, height):
    z, attitude, failed = rest(scenario({"slope": SLOPES[ground]}, rigid(**shape), attitude=[0, 0, 0.4]))
    assert not failed
    assert_allclose([z * UP[2], *-matrix_from_euler(*attitude)[:, 2]], [height, *UP], atol=1e-9)


@pytest.mark.parametrize(("width", "yaw"), [(None, 0.0), (0.4, 0.0), (0.9, 0.7)])
def test_a_rim_stands_on_a_slope(width, yaw):
    contacts = rigid(radius=0.5, axis=[0, 1, 0], width=width)
    z, attitude, failed = rest(scenario({"slope": SLOPES["mesh"]}, contacts, attitude=[0, 0, yaw]))
    assert not failed
    assert_allclose([z * UP[2], matrix_from_euler(*attitude)[:, 1] @ UP], [0.5, 0], atol=1e-9)


def test_each_support_finds_its_own_ground():
    kerb = {"shape": "box", "size": [1, 4, 0.4], "center": [1, 0, 0]}
    start = scenario({"road": {"shape": "plane"}, "kerb": kerb}, SPRINGS, position=[0, 0, 0])
    z, attitude, failed = rest(start)
    arms = np.array(FEET) @ matrix_from_euler(*attitude).T
    loads = 1e4 * (np.array([0.2, 0.2, 0, 0]) + 0.1 - z - arms[:, 2])
    assert (failed, loads.min() > 0) == (False, True)
    assert_allclose([loads.sum(), *loads @ arms[:, :2]], [981, 0, 0], atol=1e-7)


@pytest.mark.parametrize("seed", range(6))
def test_a_ball_just_touches_rough_ground(seed):
    draws = np.random.default_rng(seed)
    ground = {"shape": "terrain", "heights": draws.random((9, 9)), "size": [4, 4], "attitude": [0.1, 0, 0]}
    start = scenario({"rocks": ground}, rigid(radius=0.4), position=[*draws.uniform(-1, 1, 2), 0])
    terrain, (z, _, failed) = start.surfaces["rocks"], rest(start)
    corners = Rotation.from_euler("x", 0.1).apply(terrain.triangles.vertices * terrain.scaling)[terrain.triangles.faces]
    centre = np.tile([*start.bodies["a"].position[:2], z], (len(corners), 1))
    nearest = trimesh.triangles.closest_point(corners, centre)
    assert (failed, np.linalg.norm(nearest - centre, axis=1).min()) == (False, pytest.approx(0.4, abs=1e-12))


def test_runs_settle_together_as_they_do_alone():
    hills = {"shape": "terrain", "heights": np.random.default_rng(1).random((12, 12)), "size": [20, 20]}
    start = scenario(
        {"hills": hills | {"height_scale": "= rough"}}, SPRINGS, {"rough": 1, "x": 0}, position=["= x", 0.2, 0]
    )
    values = {"rough": [0.2, 0.5, 0.5], "x": [0.3, 0.3, -4]}
    z, attitude, failed = rest(vary(start, values).actual)
    assert not failed.any()
    for run in range(3):
        alone = rest(start.with_parameters({name: own[run] for name, own in values.items()}))
        assert_allclose([z[run], attitude[0][run], attitude[1][run]], [alone[0], *alone[1][:2]], atol=1e-14)


@pytest.mark.parametrize(
    ("surface", "contacts"),
    [
        ({"shape": "terrain", "heights": [[0, 0, 0], [0, 0.1, 0], [0, 0, 0]], "size": [3, 3]}, rigid(size=[2, 2, 1])),
        (SLOPES["mesh"] | {"center": [30, 0, 0]}, SPRINGS),
        (SLOPES["box"] | {"size": [0.5, 20, 2], "center": [1, 0, 0]}, SPRINGS),
    ],
    ids=["on a peak", "beside the mesh", "half over a drop"],
)
def test_no_rest_is_invented(surface, contacts):
    assert rest(scenario({"ground": surface}, contacts))[2]
