"""The manual's new element, added to a copy of the package. That copy's first start tests the units too."""

import json
import math
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from docs_pages import blocks
from pytest import approx

import roadster

pytestmark = pytest.mark.xdist_group("new element")

G, MASS, STIFFNESS, SLACK, REEL = 9.81, 2, 200, 0.5, 0.1

USE = """
import json, pickle, roadster
from roadster.engine.jit import entry
from roadster.present.scene.from_result import scene_from_result

def refusal(action):
    try:
        action()
    except roadster.InputError as error:
        return str(error)

hoist = roadster.load("hoist.toml")
free = {"world.gravity": 0, "winches.hoist.to": "ship", "bodies.ship": {"mass": 6, "inertia": 1, "position": [0, 0, 1]}}
result, pair = roadster.simulate(hoist), roadster.simulate(hoist.changed(free | {"winches.hoist.commands": False}))
slips = {"winches.hoist.to": "shp", "winches.hoist.commands.lift.after": "tighten:host", "winches.hoist.commands.x": {}}
print(json.dumps({
    "hoist": {name: result[name].tolist() for name in result.columns},
    "pair": {name: pair[name].tolist() for name in pair.columns},
    "events": [(event.t, event.kind, event.part) for event in result.events],
    "arrows": [arrow.name for arrow in scene_from_result(result).arrows],
    "copied": pickle.loads(pickle.dumps(hoist)) == hoist,
    "refusals": [refusal(lambda: hoist.changed({path: value})) for path, value in slips.items()],
    "derive": refusal(lambda: roadster.derive(hoist)),
    "units": [name.rpartition(".")[2] for name in entry._loaded],
}))
"""

INTERRUPT = """
import signal, sys, threading, time, roadster
from roadster.engine.jit import compiler, entry

def interrupt():
    while len(compiler._lowered) < 3:
        time.sleep(0.01)
    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)  # which a job in the background does not inherit
scenario = roadster.load("hoist.toml")
threading.Thread(target=interrupt, daemon=True).start()
try:
    CALL
except KeyboardInterrupt:
    print(len(entry._loaded), sum(thread.name.startswith("roadster") for thread in threading.enumerate()))
"""


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("winch")
    package = shutil.copytree(Path(roadster.__file__).parent, folder / "roadster")
    for _, _, text in blocks("architecture.md"):
        name, code = re.fullmatch(r"# (\S+)\n(.*)", text, re.DOTALL).groups()
        path = folder / name if name.endswith(".toml") else package / name
        if path.exists():
            code = path.read_text(encoding="utf-8").replace("\n)\n", f"\n    {code.strip()},\n)\n", 1)
        path.write_text(code, encoding="utf-8")

    def run(program, cache="cache"):
        environment = os.environ | {"ROADSTER_CACHE": str(folder / cache), "PYTHONPATH": str(folder)}
        done = subprocess.run(
            [sys.executable, "-c", program], cwd=folder, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done

    return run


@pytest.fixture(scope="module")
def used(python):
    done = python(USE)
    assert done.stderr.count("Compiling") == 1
    return json.loads(done.stdout)


def test_a_falling_load_is_caught_and_then_hoisted(used):
    run = {name: np.array(values) for name, values in used["hoist"].items()}
    caught, frequency = math.sqrt(2 * SLACK / G), math.sqrt(STIFFNESS / MASS)
    assert used["events"][0] == [approx(caught, abs=1e-6), "tighten", "hoist"]
    since = run["t"] - caught
    taut = (since > 0) & (since < math.pi / frequency)
    phase = frequency * since[taut]
    stretch = G / frequency**2 * (1 - np.cos(phase)) + (G * caught + REEL) / frequency * np.sin(phase)
    assert run["hoist_tension"][taut] == approx(STIFFNESS * stretch, abs=1e-3)
    assert run["hoist_length"] == approx(1.5 - REEL * np.maximum(since, 0), abs=1e-6)
    assert run["load_applied_z"] == approx(run["hoist_tension"])
    assert run["work_winch"][-1] == approx(REEL * np.trapezoid(run["hoist_tension"], run["t"]), rel=1e-3)
    assert abs(run["energy_error"]).max() < 1e-4


def test_a_stretched_cable_gives_its_energy_to_both_bodies(used):
    run = {name: np.array(values) for name, values in used["pair"].items()}
    assert run["energy_spring"][0] == approx(STIFFNESS * 0.5**2 / 2)
    assert run["energy_kinetic"].max() == approx(run["energy_spring"][0], rel=1e-5)
    assert MASS * run["load_vz"] == approx(-6 * run["ship_vz"], abs=1e-9)
    assert run["ship_applied_z"] == approx(-run["hoist_fz"])
    assert abs(run["energy_error"]).max() < 1e-4


def test_the_rest_follows_from_the_registry(used):
    assert (used["arrows"], used["copied"]) == (["hoist", "weight"], True)
    for refusal, words in zip(used["refusals"], ("is not a body", "that can tighten", "one of: reel"), strict=True):
        assert words in refusal
    assert "no equations for winches" in used["derive"]


def test_only_the_units_that_a_run_needs_are_compiled_and_only_once(python, used):
    assert "winches" in used["units"]
    assert not {"fans", "aero", "feedback"} & set(used["units"])
    assert python("import roadster; roadster.simulate('hoist.toml')['hoist_tension']").stderr == ""


@pytest.mark.skipif(sys.platform == "win32", reason="signals a thread")
@pytest.mark.parametrize(
    "call",
    [
        "roadster.simulate(scenario)",
        "roadster.study(scenario.changed({'scatter.cable.sd': '1 N/m'}), runs=5000, workers=2)",
    ],
)
def test_ctrl_c_does_not_wait_for_a_unit_to_compile(python, call):
    assert python(INTERRUPT.replace("CALL", call), cache="empty").stdout.split() == ["0", "0"]
