"""Each check passes on the engine, and fails when its fault is planted."""

import json

import numpy as np
import pytest
from evidence_solver import CASES
from typer.testing import CliRunner

import roadster
from roadster.analysis.verify.drop import check_drop
from roadster.analysis.verify.energy import check_energy
from roadster.analysis.verify.momentum import check_momentum
from roadster.analysis.verify.refinement import observed_order
from roadster.analysis.verify.reintegration import check_reintegration
from roadster.analysis.verify.statics import check_statics
from roadster.cli import app


def case(name, **changes):
    return roadster.load(CASES / f"{name}.toml").changed({key.replace("__", "."): v for key, v in changes.items()})


def failed(evidence):
    return [finding.quantity for finding in evidence.findings if finding.status == "failed"]


def with_contacts(key, factor):
    """A solver that gets one number of every contact wrong."""

    def solve(scenario):
        contacts = scenario.bodies["body"].contacts.items()
        changes = {
            f"bodies.body.contacts.{name}.{key}": np.multiply(getattr(c, key), factor).tolist() for name, c in contacts
        }
        return roadster.simulate(scenario.changed(changes))

    return solve


class Tampered:
    """A result, or its columns at other times, with some columns scaled."""

    def __init__(self, source, factors):
        self._source, self._factors = source, factors

    def __getitem__(self, column):
        return self._source[column] * self._factors.get(column, 1)

    def __contains__(self, column):
        return column in self._source

    def __getattr__(self, name):
        return getattr(self._source, name)

    def at(self, times):
        return Tampered(self._source.at(times), self._factors)


@pytest.mark.parametrize("name", ["drop", "lopsided", "roll", "ramp", "flight", "tumble"])
def test_sound_runs_are_verified(name):
    verification = roadster.verify(case(name))
    assert verification.passed, verification.text()
    assert not verification.chaotic
    assert len({finding.check for finding in verification.findings}) == 7


def test_the_closed_forms_are_the_textbook_ones():
    scenario = case(
        "drop", **{f"bodies.car.contacts.{name}.damping": 0 for name in case("drop").bodies["car"].contacts}
    )
    sag = 2000 * 9.81 / 800e3
    drop, rest = (check(scenario, "car", roadster.simulate).findings for check in (check_drop, check_statics))
    assert drop[2].expected == pytest.approx(sag + np.sqrt(sag**2 + 2 * sag * 0.3), rel=1e-7)
    assert rest[1].expected == pytest.approx(sag, rel=1e-12)
    assert {finding.status for finding in drop + rest} == {"passed"}


def test_wrong_gravity_fails_the_drop():
    def solve(scenario):
        return roadster.simulate(scenario.changed({"world.gravity": 9.8}))

    assert "speed at first touch" in failed(check_drop(case("drop"), "car", solve))
    assert failed(check_drop(case("flight"), "plane", solve)) == ["height history"]


def test_a_wrong_contact_law_fails_the_drop():
    assert failed(check_drop(case("drop"), "car", with_contacts("damping", 1.001))) == [
        "deepest penetration",
        "height history",
    ]
    assert "vertical speed after the impact" in failed(
        check_drop(case("jack"), "jack", with_contacts("restitution", 0.99))
    )


def test_a_wrong_spring_or_lever_fails_the_equilibrium():
    assert "static compression" in failed(check_statics(case("drop"), "car", with_contacts("stiffness", 1.001)))
    offset = case("drop", bodies__car__com=[0.3, 0, 0])
    assert not failed(check_statics(offset, "car", roadster.simulate))
    assert any("load on" in name for name in failed(check_statics(offset, "car", with_contacts("at", [1.01, 1, 1]))))


def test_a_long_step_has_not_converged():
    verification = roadster.verify(case("drop", run__method="classroom", run__step=0.01))
    depth = next(finding for finding in verification.findings if finding.quantity == "max_penetration")
    assert depth.status == "failed"
    assert "has not converged" in verification.text()


@pytest.mark.parametrize(("method", "step", "order"), [("classroom", 1, 1), ("rk4", 8, 4)])
def test_the_observed_order_is_the_methods_own(method, step, order):
    verification = roadster.verify(case("flight", run__method=method, run__step=step))
    height = next(finding for finding in verification.findings if finding.quantity == "final_z")
    assert height.order == pytest.approx(order, abs=0.2)


def test_no_order_is_claimed_from_noise():
    assert observed_order(np.array([8.0, 4, 2, 1]), np.array([1e-9, 1e-13, 3e-14, 2e-13]), 1e-11) is None


def test_a_hidden_loss_or_a_damper_that_gives_fails_the_ledger():
    scenario = case("drop")
    result = roadster.simulate(scenario)
    assert failed(check_energy(scenario, Tampered(result, {"work_damping": 0.99}))) == [
        "change of energy less all work"
    ]
    assert "energy given by dampers and impacts" in failed(
        check_energy(scenario, Tampered(result, {"work_damping": -1}))
    )


@pytest.mark.parametrize(
    ("changes", "kind"),
    [
        ({"bodies__car__mass": 2020, "bodies__car__inertia": [906.6667, 3615, 4041.6667]}, "linear"),
        ({"bodies__car__inertia": [906.6667, 3700, 4041.6667]}, "angular"),
        ({"bodies__car__thrusters__jet_fl__at": [1.62, -0.85, 0]}, "angular"),
    ],
)
def test_a_wrong_mass_inertia_or_lever_fails_the_momentum(changes, kind):
    wrong = roadster.simulate(case("flip", **changes))
    assert failed(check_momentum(case("flip"), wrong, "car")) == [f"{kind} momentum less impulse"]


def test_an_impact_in_the_wrong_direction_fails_the_momentum():
    scenario = case("jack", run__duration=2)
    result = Tampered(roadster.simulate(scenario), {})
    result.events = [event._replace(nx=event.nz, nz=event.nx) for event in result.events]
    assert failed(check_momentum(scenario, result, "jack"))
    assert failed(check_momentum(scenario, result, "box"))


def test_a_poor_integrator_fails_the_replay():
    poor = roadster.simulate(case("flip", run__method="classroom", run__step=0.02))
    assert failed(check_reintegration(case("flip"), poor, None))


def test_chaos_is_reported_and_is_no_failure():
    verification = roadster.verify(case("jack"))
    assert verification.passed
    assert 0 < verification.horizon < 10
    assert "chaotic" in verification.text()
    assert {f.status for f in verification.findings if f.check == "static equilibrium"} == {"not applicable"}


def test_the_command_gives_statuses_and_files(tmp_path):
    arguments = ["verify", str(CASES / "drop.toml"), "--out", str(tmp_path)]
    assert CliRunner().invoke(app, arguments).exit_code == 0
    assert json.loads((tmp_path / "verification.json").read_text())["passed"]
    assert len(list(tmp_path.glob("*.png"))) == 5
    coarse = ["--set", "run.method=classroom", "--set", "run.step=0.01", "--data-only"]
    assert CliRunner().invoke(app, arguments + coarse).exit_code == 1
