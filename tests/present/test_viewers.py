"""The course viewers and `roadster view`, used as a student would."""

import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from roadster import InputError
from roadster.cli import app
from roadster.present.render2d import animation
from roadster.present.scene.meshes import all_vertices
from roadster_2d import animate2D
from roadster_3d import animate3D
from roadster_ramp import animateRamp, quat_from_euler, quat_to_matrix

T = np.linspace(0, 2, 81)
X, Z, THETA = 10 * T, 0.6 + np.sin(T), np.pi * T
POSITION, ATTITUDE = np.column_stack([X, 0 * T, Z]), np.column_stack([THETA, 0 * T, 0 * T])
MATRICES = quat_to_matrix(quat_from_euler(*ATTITUDE.T))


def test_a_gif_plays_in_real_time(tmp_path):
    with Image.open(animate2D(T, X, Z, THETA, [[6, 2, 0.4]]).save(tmp_path / "flip.gif")) as gif:
        assert (gif.n_frames - 1) * gif.info["duration"] == 2000


def test_an_mp4_holds_every_frame(tmp_path):
    ffmpeg = pytest.importorskip("imageio_ffmpeg")
    path = animate3D(T, POSITION, ATTITUDE).save(tmp_path / "roll.mp4")
    assert ffmpeg.count_frames_and_secs(str(path))[0] == 51


def test_an_mp4_without_the_extra_is_refused_before_rendering(tmp_path, monkeypatch):
    monkeypatch.setattr(animation, "find_spec", lambda name: None)
    monkeypatch.setattr(animation, "Film", None)
    with pytest.raises(InputError, match="video extra"):
        animate2D(T, X, Z, THETA).save(tmp_path / "flip.mp4")
    assert not list(tmp_path.iterdir())


def test_users_text_stays_text(tmp_path):
    name = r"<b>$\frac{$"
    out = animateRamp(T, X, Z, THETA, title=name, signals={name: np.where(T < 1, T, np.nan), "pair": POSITION})
    assert out.save_plots(tmp_path / "plots.svg").read_text(encoding="utf-8").count(r"&lt;b&gt;$\frac{$") == 2
    assert "<b>" not in out._repr_html_()
    assert out.save(tmp_path / "strobe.png").stat().st_size > 10_000


def test_matrices_give_the_same_poses_and_count_the_turn():
    scene = animate3D(T, POSITION, MATRICES, mode="matrix", track=POSITION)._scene
    np.testing.assert_allclose(scene.actors[0].rotation, MATRICES, atol=1e-12)
    assert scene.signals[2].series["roll"][-1] == pytest.approx(1)


def test_size_and_com_offset_place_the_body():
    corners = all_vertices(animate2D(T, X, Z, THETA, L=4, H=1, com_offset=(0.5, 0.2))._scene.actors[0].meshes)
    np.testing.assert_allclose([corners.min(0)[::2], corners.max(0)[::2]], [[-2.5, -0.7], [1.5, 0.3]], atol=0.01)


def test_many_turns_in_radians_are_accepted_and_degrees_can_be_declared():
    t = np.linspace(0, 300, 301)
    animate2D(t, t, t, 30 * (t / 300) ** 2)
    converted = animate2D(T, X, Z, np.degrees(THETA), angle_unit="deg")._scene
    np.testing.assert_allclose(converted.actors[0].rotation[:, 2, 0], np.sin(THETA), atol=1e-12)


def test_an_identity_start_is_pointed_out():
    with pytest.warns(UserWarning, match="upside down"):
        animate3D(T, POSITION, np.tile(np.eye(3), (len(T), 1, 1)))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: animate2D(T, X[:-1], Z, THETA), r"x has shape \(80,\), but t has 81"),
        (lambda: animate2D(T, X, np.where(T > 1.01, np.nan, Z), THETA), r"z\[41\] is NaN"),
        (lambda: animate2D(T[::-1], X, Z, THETA), "Time runs backwards"),
        (lambda: animate2D(0 * T, X, Z, THETA), "Time stands still"),
        (lambda: animate2D([0], [0], [0], [0]), "2 to"),
        (lambda: animate2D(T, X + 1j, Z, THETA), "real numbers"),
        (lambda: animate2D(T, X, Z, np.degrees(THETA)), "theta looks like degrees"),
        (lambda: animate2D(T, X, Z, 0 * T + 45), "theta looks like degrees"),
        (lambda: animate2D(T, X, Z, 100 * T), "theta looks like degrees"),
        (lambda: animate2D(T, X, Z, THETA, [[1, 2]]), "x_left, width, height"),
        (lambda: animate2D(T, X, Z, THETA, [[1, -2, 1]]), "positive sizes"),
        (lambda: animate2D(T, X, Z, THETA, L=-1), "L is -1"),
        (lambda: animate2D(T, X, Z, THETA, signals={"force": X[1:]}), r"signals\['force'\] has shape"),
        (lambda: animate2D(T, X, Z, THETA).save("flip.avi"), "must end in"),
        (lambda: animate3D(T, POSITION.T, ATTITUDE), r"position\.T"),
        (lambda: animate3D(T, POSITION, np.degrees(ATTITUDE)), "attitude looks like degrees"),
        (lambda: animate3D(T, POSITION, np.ones((81, 4))), "quat_to_matrix"),
        (lambda: animate3D(T, POSITION, np.moveaxis(MATRICES, 0, -1)), "moveaxis"),
        (lambda: animate3D(T, POSITION, 2 * MATRICES), "not a rotation"),
        (lambda: animate3D(T, POSITION, -MATRICES), "reflection"),
        (lambda: animateRamp(T, X, Z, THETA, [0, 0, 10, 170]), "looks like degrees: pass 2.967"),
    ],
)
def test_bad_arrays_are_refused_with_their_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


@pytest.mark.parametrize("module", ["roadster_2d", "roadster_3d", "roadster_ramp"])
def test_a_preview_is_labelled_and_never_loads_the_engine(module, tmp_path):
    script = (
        f"import runpy, sys; runpy.run_module({module!r}, run_name='__main__');"
        "assert not {'numba', 'roadster.engine', 'roadster.results'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script, "a.svg"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "prescribed" in (tmp_path / "a.svg").read_text(encoding="utf-8")


def view(tmp_path, header, columns, *options):
    np.savetxt(tmp_path / "mine.csv", np.column_stack(columns), delimiter=",", header=header, comments="")
    return CliRunner().invoke(app, ["view", str(tmp_path / "mine.csv"), "--out", str(tmp_path / "out"), *options])


def test_view_draws_a_table(tmp_path):
    done = view(tmp_path, "t,x,z,theta [deg],thrust", [T, X, Z, np.degrees(THETA), T], "--obstacle", "6,2,0.4")
    assert done.exit_code == 0, done.output
    assert {path.name for path in (tmp_path / "out").iterdir()} == {
        "animation.gif",
        "replay.html",
        "figures",
        ".roadster-run",
    }
    assert "thrust" in (tmp_path / "out/figures/motion.svg").read_text(encoding="utf-8")


def test_view_keeps_a_tracked_point_level(tmp_path):
    done = view(tmp_path, "ts,x,y", [T[:9] + 410, X[:9], Z[:9]])
    assert done.exit_code == 0, done.output
    assert "stays level" in done.output


@pytest.mark.parametrize(
    ("header", "columns", "options", "cause"),
    [
        ("t,x,z,theta", [T, X, Z, np.degrees(THETA)], [], '--angle-unit "deg"'),
        ("t,x,y,z,qw,qx,qy,qz", [T, POSITION, np.ones((81, 4))], [], "line 2: the quaternion's length is 2"),
        ("t,x,z,theta", [T, X, Z, THETA], ["--signal", "thrust"], "not a spare column"),
        ("t,x,z,theta", [T, X, Z, THETA], ["--size", "4,2"], "is not L,W,H"),
    ],
)
def test_view_names_what_is_wrong(tmp_path, header, columns, options, cause):
    done = view(tmp_path, header, columns, *options)
    assert done.exit_code == 2
    assert cause in done.output
    assert not (tmp_path / "out").exists()
