"""Meshes and terrain: files as programs save them, the mass of a solid, and scenarios that outlive their files."""

import pickle
import shutil

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose
from PIL import Image
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

import roadster
from roadster import Body, Contact, InputError, Mesh, Terrain
from roadster.scenario import limits
from roadster.scenario.loading import load_text
from roadster.scenario.meshes.notices import inexact_contacts
from roadster.scenario.variation import vary

BRICK = trimesh.creation.box((1, 2, 4))
RING = trimesh.creation.annulus(1, 2, 1, sections=24)
GRID = [[0.0, 0.5, 1.0], [0.25, 0.125, 0.75]]


def inline(vertices, faces):
    return {"vertices": np.asarray(vertices), "faces": np.asarray(faces)}


def mended(vertices, faces):
    return Mesh(file=inline(vertices, faces), unit="m").triangles


def normals(triangles):
    first, second, third = triangles.vertices[triangles.faces.T]
    return np.cross(second - first, third - first)


@pytest.mark.parametrize("name", ["a.stl", "a.STL", "a.obj", "a.ply", "a.off", "a.glb", "text.stl", "text.ply"])
def test_every_kind_of_file_gives_the_same_triangles(tmp_path, name):
    how = {"text.stl": {"file_type": "stl_ascii"}, "text.ply": {"encoding": "ascii"}}.get(name, {})
    BRICK.export(tmp_path / name, **how)
    mesh = Mesh(file=tmp_path / name, unit="in", scale=(1, 2, 3))
    assert mesh.triangles == mended(BRICK.vertices, BRICK.faces)
    assert (mesh.triangles.vertices.shape, mesh.triangles.faces.shape) == ((8, 3), (12, 3))
    assert_allclose(mesh.scaling, [0.0254, 0.0508, 0.0762])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_an_obj_file_may_be_saved_any_way(tmp_path, encoding):
    text = "# würfel\nmtllib a.mtl\n v 0 0 0\nv\t1 0 0\nv 1 1 0 # corner\nv 0 1 0\nvn 0 0 1\nf 1//1 2//1 -2//1 4//1"
    (tmp_path / "a.obj").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert_allclose(normals(Mesh(file=tmp_path / "a.obj", unit="m").triangles), [[0, 0, 1]] * 2)


def test_a_negative_index_counts_back_from_its_own_face(tmp_path):
    (tmp_path / "a.obj").write_text("".join(f"v 0 0 {z}\nv 1 0 {z}\nv 0 1 {z}\nf -3 -2 -1\n" for z in (0, 5)))
    triangles = Mesh(file=tmp_path / "a.obj", unit="m").triangles
    assert triangles.vertices[triangles.faces][..., 2].tolist() == [[0] * 3, [5] * 3]


@pytest.mark.parametrize("first", range(6))
@pytest.mark.parametrize("way", [1, -1])
def test_a_concave_face_keeps_its_notch_and_its_side(tmp_path, first, way):
    wall = np.roll([(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)], first, axis=0)[::way]
    (tmp_path / "a.obj").write_text("".join(f"v {x} 7 {z}\n" for x, z in wall) + "f 1 2 3 4 5 6")
    areas = normals(Mesh(file=tmp_path / "a.obj", unit="m").triangles) / 2
    assert_allclose([np.abs(areas).sum(), areas[:, 1].sum()], [3, -3 * way])


def test_a_mended_mesh_needs_no_more_mending():
    # Its two slivers have no area, and without them the first and the last vertex lie on open edges, a hair apart.
    vertices = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1e-12, 0, 0]]
    once = mended(vertices, [[0, 2, 1], [1, 2, 3], [0, 1, 4], [4, 1, 3], [0, 4, 3], [0, 3, 2]])
    assert (len(once.vertices), once.closed) == (4, True)
    assert mended(once.vertices, once.faces) == once


def test_the_parts_of_a_glb_file_keep_their_places(tmp_path):
    scene = trimesh.Scene()
    scene.add_geometry(BRICK, transform=trimesh.transformations.translation_matrix((10, 0, 0)))
    scene.add_geometry(BRICK, transform=np.diag([-2.0, 1, 1, 1]))
    scene.export(tmp_path / "two.glb")
    volume, centroid, _ = Mesh(file=tmp_path / "two.glb", unit="m").triangles.solid
    assert_allclose([volume, *centroid], [24, 10 / 3, 0, 0], atol=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_a_careless_export_is_mended(seed):
    draws = np.random.default_rng(seed)
    corners = RING.triangles[draws.permutation(len(RING.faces))]
    corners = np.where(draws.random((len(corners), 1, 1)) < 0.2 * seed, corners[:, ::-1], corners)
    corners = np.concatenate([corners, corners[:3], corners[:2, [0, 0, 1]]]) + draws.normal(
        0, 1e-8, (len(corners) + 5, 3, 3)
    )
    found = mended(corners.reshape(-1, 3), np.arange(3 * len(corners)).reshape(-1, 3))
    assert (len(found.vertices), len(found.faces), found.closed) == (len(RING.vertices), len(RING.faces), True)
    assert found.solid[0] == pytest.approx(RING.volume, rel=1e-6)
    assert mended(found.vertices, found.faces) == found


def test_a_sheet_faces_up_even_if_both_its_sides_were_exported():
    sheet = Terrain(heights=GRID, size=(1, 1)).triangles
    for faces in (
        sheet.faces[:, ::-1],
        np.vstack([sheet.faces, sheet.faces[:, ::-1]]),
        [*sheet.faces[1:], sheet.faces[0, ::-1]],
    ):
        found = mended(sheet.vertices * (9, 9, 1), faces)
        assert (len(found.faces), found.closed) == (4, False)
        assert (normals(found)[:, 2] > 0).all()


@pytest.mark.parametrize(("shift", "volume"), [(0, 7), (5, 9)])
def test_an_inverted_solid_is_a_hollow_only_inside_another(shift, volume):
    vertices = np.vstack([BRICK.vertices, BRICK.vertices / 2 + shift])
    assert mended(vertices, np.vstack([BRICK.faces, BRICK.faces[:, ::-1] + 8])).solid[0] == pytest.approx(volume)


def test_a_solid_whose_edge_is_split_on_one_side_is_closed():
    (a, b, c), rest = BRICK.faces[0], BRICK.faces[1:]
    found = mended([*BRICK.vertices, BRICK.vertices[[a, b]].mean(axis=0)], [[a, 8, c], [8, b, c], *rest])
    assert (found.closed, found.solid[0]) == (True, pytest.approx(8))


def test_a_mesh_gives_a_body_its_mass():
    turn, flip = Rotation.from_rotvec([0.3, -0.5, 0.8]).as_matrix(), np.diag([1, -1, -1])
    mesh = inline(100 * (BRICK.vertices @ turn.T + (1, 2, 3)), BRICK.faces)
    for body in (Body(mesh=mesh, unit="cm", density="0.003 g/cm^3"), Body(mesh=mesh, unit="cm", mass=24)):
        mass, com, inertia = body.mass_properties()
        assert_allclose([mass, *com], [24, 1, -2, -3])
        assert_allclose(inertia, flip @ turn @ np.diag([40, 34, 10]) @ turn.T @ flip, atol=1e-12)


def test_a_contact_wraps_its_mesh_in_body_axes():
    dented = BRICK.subdivide().apply_translation((1, 2, 3))
    dented.vertices[np.argmin(np.linalg.norm(dented.vertices - (1, 2, 5), axis=1))] -= (0, 0, 1)
    contact = Contact(at=(0, 0, 0), mesh=inline(dented.vertices, dented.faces), unit="2 m", restitution=0)
    assert sorted(contact.cloud) == [(x, y, z) for x in (1, 3) for y in (-6, -2) for z in (-10, -2)]
    assert list(inexact_contacts({"a": Body(mass=1, contacts={"skin": contact})})) == []


def test_a_hull_that_is_reduced_says_by_how_much():
    ball = trimesh.creation.icosphere(3, radius=100)
    contact = Contact(at=(0, 0, 0), mesh=inline(ball.vertices, ball.faces), unit="mm", restitution=0)
    planes = ConvexHull(np.array(contact.cloud) * (1000, -1000, -1000)).equations
    shortfall = (ball.vertices @ planes[:, :3].T + planes[:, 3]).max()
    assert (len(contact.cloud), shortfall < 7) == (64, True)
    (warning,) = inexact_contacts({"a": Body(mass=1, contacts={"skin": contact})})
    assert f"a.skin stands out from the shape that touches by up to {shortfall:.3g} mm" in warning


def test_heights_lie_as_a_map_does():
    terrain = Terrain(heights=GRID, size=(10, "400 cm"), height_scale=2)
    points = {(x, y): z for x, y, z in (terrain.triangles.vertices * terrain.scaling).tolist()}
    assert points == {(-5, 2): 0, (0, 2): 1, (5, 2): 2, (-5, -2): 0.5, (0, -2): 0.25, (5, -2): 1.5}
    assert (normals(terrain.triangles)[:, 2] > 0).all()


@pytest.mark.parametrize(
    "text",
    [
        "0,0.5,1\n0.25,0.125,0.75\n",
        "Survey of the yard\r\n0;0,5;1\r\n\r\n0,25;0,125;0,75\r\n",
        "# heights\n 0 .5 1\n .25 1.25e-1 .75",
        "ncols 3\nnrows 2\n0 0.5\n1 0.25\n0.125 0.75\n",
        "ncols 3\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 5\nNODATA_value -9999\n0 0.5 1\n0.25 0.125 0.75\n",
    ],
)
def test_heights_from_a_table(tmp_path, text):
    (tmp_path / "yard.txt").write_text(text, newline="")
    assert Terrain(heights=tmp_path / "yard.txt", size=(1, 1)) == Terrain(heights=GRID, size=(1, 1))


@pytest.mark.parametrize(
    ("name", "white", "kind"),
    [("a.png", 255, "u1"), ("a.png", 65535, "u2"), ("a.tif", 65535, "u2"), ("a.pgm", 65535, "i4"), ("a.tif", 1, "f4")],
)
def test_heights_from_an_image(tmp_path, name, white, kind):
    pixels = (np.array(GRID) * white).astype(kind)
    Image.fromarray(pixels).save(tmp_path / name)
    assert_allclose(Terrain(heights=tmp_path / name, size=(1, 1), height_scale=3).heights.grid, pixels / white)


def _picture(mode, size=(3, 3), color=0):
    return lambda path: Image.new(mode, size, color).save(path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.stl", b"solid\nfacet", "not an STL file"),
        ("a.stl", bytes(80) + (700_000).to_bytes(4, "little") + bytes(35_000_000), "700,000 triangles, over the limit"),
        ("a.obj", b"v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3", "no triangle with any area"),
        ("a.obj", b"v 0 0 0\nv 1 0 0\nv 0 nan 0\nf 1 2 3", "not an ordinary number"),
        ("a.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 4", "is not OBJ, or is cut short"),
        ("a.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 0 1 2", "count from 1"),
        ("a.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\nf 1 2", "a face lacks three"),
        ("a.obj", b"v 0 0 0\nv 1,5 0 0\nv 0 1 0\nf 1 2 3", "points for decimals"),
        ("a.asc", b"ncols 2\nnrows 3\n1 2\n3 4\n", "4 heights, not 3 rows of 2"),
        ("a.csv", "".join(f"{x},{y},1\n" for x in range(3) for y in range(4)).encode(), "a list of x, y and z"),
        ("a.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\n", "no triangles"),
        ("a.ply", b"ply\nformat ascii 1.0\nelement vertex 9\nelement face 9000000\nend_header", "over the limit"),
        ("a.ply", BRICK.export(file_type="ply", encoding="ascii")[:-17], "cut short"),
        ("a.off", BRICK.export(file_type="off").encode()[:-17], "cut short"),
        ("a.glb", b"glTF", "is not GLB"),
        ("a.step", b"ISO", "not a known kind of mesh"),
        ("a.csv", b"1,2\n3,\n", "line 2: column 2 is blank"),
        ("a.csv", b"x,y,z\n0,0,1\n0,1,2\n", "a grid is numbers alone"),
        ("a.csv", b",0,1\n0,5,6\n1,7,8\n", "labels or coordinates"),
        ("a.csv", b"1,2,3\n", "at least 2 by 2"),
        ("a.asc", b"ncols 2\nnrows 2\nNODATA_value -9999\n1 2\n-9999 3\n", "row 2, column 1"),
        ("a.png", _picture("L"), "height_scale is missing"),
        ("a.png", _picture("RGB", color="red"), "in colour"),
        ("a.png", _picture("LA"), "transparent"),
        ("a.png", _picture("1", (4000, 4000)), "Thin its 4000 by 4000"),
        ("a.png", b"PNG", "is not an image"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named(tmp_path, name, content, message):
    path = tmp_path / name
    content(path) if callable(content) else path.write_bytes(content)
    kind, keys = (Terrain, {"heights": path, "size": (1, 1)})
    if path.suffix not in (".csv", ".asc", ".png"):
        kind, keys = Mesh, {"file": path, "unit": "m"}
    with pytest.raises(InputError, match=message):
        kind(**keys)


OPEN = inline(BRICK.vertices, BRICK.faces[1:])
FLAT = inline([(0, 0, 0), (1, 0, 0), (0, 1, 0)], [(0, 1, 2)])
TWISTED = inline(np.random.default_rng(0).random((5, 3)), [np.arange(n, n + 3) % 5 for n in range(5)])


@pytest.mark.parametrize(
    ("kind", "keys", "message"),
    [
        (Mesh, {"file": OPEN}, "unit is missing"),
        (Mesh, {"file": OPEN, "unit": "kg"}, "unit = .kg."),
        (Mesh, {"file": OPEN, "unit": "0.001"}, "not a unit of length"),
        (Mesh, {"file": TWISTED, "unit": "m"}, "has no outside"),
        (Mesh, {"file": inline([(0, 0, 0)], [(0, 1, 2)]), "unit": "m"}, "counted from 0"),
        (Mesh, {"file": {"counts": [3, 1], "packed": "AAAA"}, "unit": "m"}, "damaged"),
        (Terrain, {"heights": [[1, 2], [3]], "size": (1, 1)}, "rows of different lengths"),
        (Terrain, {"heights": [[1, 2], [3, "= h"]], "size": (1, 1)}, "formula in height_scale"),
        (Body, {"mesh": OPEN, "unit": "m", "mass": 1}, "is not closed"),
        (Body, {"mesh": OPEN, "unit": "m", "mass": 1, "inertia": 1}, "cannot be given together"),
        (Body, {"density": 1000}, "no volume to fill"),
        (Contact, {"at": (0, 0, 0), "mesh": FLAT, "unit": "m", "restitution": 0}, "is flat"),
    ],
)
def test_a_bad_key_is_named(kind, keys, message):
    with pytest.raises(InputError, match=message):
        kind(**keys)


@pytest.fixture
def yard(tmp_path):
    (tmp_path / "parts").mkdir()
    RING.export(tmp_path / "parts/ring.stl")
    BRICK.export(tmp_path / "parts/brick.obj")
    Image.fromarray(np.random.default_rng(0).integers(0, 65536, (40, 30), "u2")).save(tmp_path / "parts/yard.png")
    (tmp_path / "parts/base.toml").write_text("""
        parameters = { rough = 0.1, density = 500 }
        surfaces.yard = { shape = "terrain", heights = "yard.png", size = [30, 40], height_scale = "= rough" }
        surfaces.ring = { shape = "mesh", file = "ring.stl", unit = "m" }
        [bodies.brick]
        mesh = "brick.obj"
        unit = "cm"
        density = "= density"
        contacts.skin = { at = [0, 0, 0], mesh = "brick.obj", unit = "cm", restitution = 0 }
    """)
    (tmp_path / "yard.toml").write_text('extends = "parts/base.toml"\nrun.duration = 1')
    return roadster.load(tmp_path / "yard.toml")


def test_a_stored_scenario_needs_none_of_its_files(yard, tmp_path):
    shutil.rmtree(tmp_path / "parts")
    stored = load_text(yard.to_toml(), "yard.toml")
    assert stored == yard == pickle.loads(pickle.dumps(yard))
    assert stored.to_toml() == yard.to_toml()
    assert stored.changed({"surfaces.ring.unit": "ft"}).with_parameters({"rough": 2}).surfaces["yard"].scaling[2] == 2


def test_scales_and_densities_vary_over_runs(yard):
    varied = vary(yard, {"rough": [1, 2], "density": [1000, 2000]}).actual
    assert_allclose(varied.surfaces["yard"].scaling[2], [1, 2])
    assert_allclose(varied.bodies["brick"].mass_properties()[0], [0.008, 0.016])


def test_an_upload_cannot_name_a_file_of_heights():
    with pytest.raises(InputError, match="names a file"):
        load_text('surfaces.a = { shape = "terrain", heights = "a.png", size = [1, 1] }', "upload.toml")


def test_shapes_too_large_to_store_are_refused(yard, monkeypatch):
    monkeypatch.setattr(limits, "PACKED_BYTES", 2000)
    with pytest.raises(InputError, match="even compressed"):
        yard.changed({"run.duration": 2})
