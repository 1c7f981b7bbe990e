"""Pictures of simulated runs: what is drawn follows from the scenario, and shows the run's true forces."""

from functools import cache
from pathlib import Path

import matplotlib.style
import numpy as np
import pytest
from typer.testing import CliRunner

import roadster
from roadster.cli import app
from roadster.present.plots.histories import Histories
from roadster.present.plots.ramp_figure import first_climb
from roadster.present.plots.run_figures import figures
from roadster.present.render2d.animation import Film
from roadster.present.scene.from_result import scene_from_result
from roadster.present.style import save_figures

CASES = Path(__file__).parents[1] / "cases"


@cache
def run(case):
    return roadster.simulate(roadster.load(CASES / f"{case}.toml"))


def balls(count, duration=1.5):
    skin = roadster.Contact(at=(0, 0, 0), radius=0.1, restitution=0.7)
    bodies = {
        f"ball{i}": roadster.Body(mass=1, inertia=0.004, position=(0.3 * i, 0, 0.3 + 0.02 * i), contacts={"skin": skin})
        for i in range(count)
    }
    world = {"floor": roadster.Plane()}
    return roadster.simulate(roadster.Scenario(run={"duration": duration}, surfaces=world, bodies=bodies))


@pytest.mark.parametrize(
    ("case", "wanted", "unwanted"),
    [
        ("drop", "strobe motion loads energy", "inputs clearance ramp air impacts"),
        ("roll", "strobe-3d path inputs attitude rates momentum loads clearance", "ramp air impacts"),
        ("ramp", "ramp ramp-balance inputs", "strobe-3d clearance"),
        ("jack", "strobe motion impacts energy", "loads ramp air"),
        ("flight", "path attitude air", "loads impacts"),
    ],
)
def test_figures_follow_from_what_the_scenario_holds(case, wanted, unwanted):
    names = set(figures(run(case)))
    assert set(wanted.split()) <= names
    assert not set(unwanted.split()) & names


@pytest.mark.parametrize("case", ["ramp", "jack"])
def test_every_plot_states_its_units(case):
    for name, draw in figures(run(case)).items():
        panels = draw().axes
        assert any("[" in axes.get_xlabel() for axes in panels), name
        for axes in panels:
            labelled = [other.get_ylabel() for other in axes.get_shared_y_axes().get_siblings(axes)]
            assert "[" in axes.get_title("left") + "".join(labelled) or "Impacts" in axes.get_title("left"), name


@pytest.mark.parametrize("case", ["roll", "ramp", "flight"])
def test_the_arrows_add_up_to_mass_times_acceleration(case):
    result = run(case)
    ((name, body),) = result.scenario.bodies.items()
    total = sum(arrow.force for arrow in scene_from_result(result).arrows if arrow.kind != "resultant")
    np.testing.assert_allclose(total / body.mass, result.vector(f"{name}_", "ax ay az"), atol=1e-8)


def test_arrows_act_where_they_give_the_true_moment_about_an_offset_centre_of_mass():
    result = roadster.simulate(run("roll").scenario.changed({"bodies.car.com": [0.2, 0.05, 0.1], "run.duration": 1.4}))
    scene = scene_from_result(result)
    moment = sum(np.cross(arrow.origin - scene.actors[0].position, arrow.force) for arrow in scene.arrows)
    np.testing.assert_allclose(moment, result.vector("car_moment_", "x y z"), atol=1e-4)


def test_a_couple_is_plotted_with_opposite_signs():
    result = run("flip")
    (thrust,) = (signal for signal in Histories(result).inputs() if "body up" in signal.label)
    at_one_second = [np.interp(1, result["t"], thrust.series[name]) for name in ("jet_fl", "jet_rl")]
    assert (thrust.unit, at_one_second) == ("kN", pytest.approx([8.663156, -8.663156]))


def test_the_simulated_ramp_load_lies_on_the_force_balance():
    climb = first_climb(run("ramp"))
    steady = (climb.angle > 1) & (climb.angle < 2.6)
    needed = roadster.needed_normal_load(2000, 10, climb.height, climb.speed, climb.angle, climb.suction)
    np.testing.assert_allclose(climb.load[steady], needed[steady], rtol=0.03)


def test_the_strobe_picture_has_equal_scales():
    for axes in figures(run("flip"))["strobe"]().axes:
        assert axes.get_aspect() == 1


def test_many_bodies_and_impacts_stay_legible():
    figure = figures(balls(12))["motion"]()
    assert "Position, z [m], 12 curves" in [axes.get_title("left") for axes in figure.axes]
    assert all(axes.get_legend() is None or len(axes.get_legend().get_texts()) == 1 for axes in figure.axes)
    assert len(figure.legends[0].get_texts()) == 1


def test_a_result_shows_its_verdict_and_motion_in_a_notebook():
    html = roadster.simulate(run("flip").scenario.changed({"run.duration": 0.1}))._repr_html_()
    assert all(text in html for text in ("failed", "car.touchdown_speed", "data:image/gif"))


def test_a_crash_is_cued_and_the_wreck_rests_on_a_contact_arrow():
    scenario = roadster.load("drop").changed(
        {"bodies.car.attitude": ["180 deg", 0, 0], "bodies.car.position": [0, 0, 1]}
    )
    scene = scene_from_result(roadster.simulate(scenario))
    assert "Crash at" in scene.crash.text
    support = sum(arrow.force[-1, 2] for arrow in scene.arrows if arrow.kind == "contact")
    assert support == pytest.approx(scenario.bodies["car"].mass * 9.81, rel=0.01)


def test_view_draws_a_saved_run(tmp_path):
    balls(1, 0.3).save(tmp_path / "run")
    done = CliRunner().invoke(app, ["view", str(tmp_path / "run"), "--out", str(tmp_path / "out")])
    assert done.exit_code == 0, done.output
    for name in ("animation.gif", "replay.html", "figures/impacts.png", "figures/impacts.svg"):
        assert (tmp_path / "out" / name).stat().st_size > 5000


def test_a_users_matplotlib_style_changes_no_picture_and_is_itself_unchanged(tmp_path):
    def pictures(folder):
        chosen = figures(run("drop"), scene := scene_from_result(run("drop")))
        paths = save_figures(((name, chosen[name]()) for name in ("strobe", "motion")), tmp_path / folder)
        return [path.read_bytes() for path in paths], Film(scene).frame(0).tobytes()

    theirs = {"savefig.bbox": "tight", "font.family": "serif", "lines.marker": "o", "savefig.transparent": True}
    with matplotlib.style.context(["dark_background", theirs]):
        styled = pictures("styled")
        assert matplotlib.rcParams["savefig.bbox"] == "tight"
    assert styled == pictures("plain")
