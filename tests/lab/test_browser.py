"""The lab and the replay in a real browser, typing key by key and clicking as a person does.

These need Chromium or Chrome, on PATH or named by ROADSTER_CHROMIUM. Without one they are skipped, unless
ROADSTER_REQUIRE_BROWSER is set.
"""

import io
import os
import re
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
from lab_samples import binary_stl
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import roadster
from roadster.lab.uploads import UPLOAD_LIMIT
from roadster.present.render3d.replay import write_replay
from roadster.present.scene.from_result import scene_from_result
from roadster.scenario.tables import read_thrust_history
from roadster_2d import animate2D

# One process keeps one browser and one lab, also under `pytest -n N --dist loadgroup`.
pytestmark = pytest.mark.xdist_group("browser")

PATIENCE = 180  # seconds: WebGL runs in software here, perhaps on a busy machine
FLAGS = [
    "--disable-gpu",
    "--enable-unsafe-swiftshader",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
INSIDE_THE_PAGE = ("data:", "blob:")
expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture(scope="module")
def browser():
    names = [os.environ.get("ROADSTER_CHROMIUM") or "chromium", "chromium-browser", "google-chrome"]
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        give_up = pytest.fail if os.environ.get("ROADSTER_REQUIRE_BROWSER") else pytest.skip
        give_up("There is no Chromium on PATH or in ROADSTER_CHROMIUM.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS, timeout=PATIENCE * 1000)


def watched_page(browser, **settings):
    """A page, the addresses that it asks for, and its scripts' errors."""
    page, addresses, errors = browser.new_page(**settings), [], []
    page.set_default_timeout(PATIENCE * 1000)
    page.on("request", lambda request: request.url.startswith(INSIDE_THE_PAGE) or addresses.append(request.url))
    page.on("websocket", lambda socket: addresses.append(socket.url))
    page.on("pageerror", errors.append)
    return page, addresses, errors


@pytest.fixture(scope="module")
def lab(browser):
    command = [sys.executable, "-m", "roadster", "lab", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            host = re.search(r"http://(127\.0\.0\.1:\d+)", server.stdout.readline())[1]
            page, addresses, errors = watched_page(browser, viewport={"width": 1000, "height": 900})
            page.goto(f"http://{host}/?fixedDpr=0.1")  # a coarse 3D view spares the processor
            yield settled(page)
            page.close()
        finally:
            server.terminate()  # A run started in the background ignores Ctrl-C, and would be waited for for ever.
    assert {address.split("/")[2] for address in addresses} == {host}
    assert not errors


@pytest.fixture
def page(lab):
    """The lab, paused on the sandbox as it comes."""
    control(lab, "scenario").select_option("sandbox")
    if control(settled(lab), "play").text_content() == "Pause":
        press(lab, "play")
    press(lab, "tab:Inputs", "reset")
    expect(lab.locator("#verdict")).to_contain_text("PASSED")
    expect(lab.locator(".fault")).to_have_count(0)
    return lab


def settled(page):
    """Wait until the server has dealt with all that the page sent."""
    expect(page.locator("body:not(.waiting):not(:has(#busy)) #verdict")).to_have_count(1)
    return page


def control(page, key):
    """A parameter's box comes after its slider."""
    return page.locator(f'[data-key="{key}"]').last


def press(page, *keys):
    for key in keys:
        control(page, key).click()
        settled(page)


def type_in(page, key, text, ending="Enter"):
    control(page, key).click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type(text, delay=30)
    if ending:
        page.keyboard.press(ending)
    settled(page)


def upload(page, key, files):
    described = [{"name": name, "mimeType": "text/plain", "buffer": contents} for name, contents in files.items()]
    control(page, key).set_input_files(described)


def downloaded(page, key):
    with page.expect_download() as download:
        press(page, key)
    return download.value.path()


def test_a_box_applies_on_enter_or_on_leaving_and_takes_any_decimal(page):
    type_in(page, "parameter:mass", "2100.5", ending=None)
    expect(control(page, "scenario")).not_to_contain_text("sandbox (edited)")  # Neither 2 nor 21 kg has run.
    page.keyboard.press("Enter")
    type_in(page, "parameter:yaw", "-2.5", ending="Tab")
    type_in(page, "parameter:roll", "90")
    expect(control(page, "parameter:roll")).to_have_attribute("aria-invalid", "true")
    expect(page.locator(".field:has([aria-invalid=true]) .fault")).to_contain_text("inside road")
    page.keyboard.press("Escape")
    expect(control(page, "parameter:roll")).to_have_value("0")
    press(page, "tab:Files")
    parameters = roadster.load(downloaded(page, "files:save")).parameters
    assert (parameters["mass"].value, parameters["yaw"].value) == pytest.approx((2100.5, np.radians(-2.5)))


def test_a_dragged_slider_changes_the_verdict_and_is_one_step_of_undo(page):
    track = page.get_by_label("speed [m/s] slider").bounding_box()
    page.mouse.move(track["x"] + track["width"] / 2, middle := track["y"] + track["height"] / 2)
    page.mouse.down()
    page.mouse.move(track["x"] + track["width"] + 20, middle, steps=4)
    page.mouse.up()
    expect(control(settled(page), "parameter:speed")).to_have_value("30")
    expect(page.locator("#verdict")).to_contain_text(re.compile("FAILED.*strikes obstacle"))
    page.keyboard.press("ControlOrMeta+z")
    expect(control(page, "parameter:speed")).to_have_value("10")
    expect(page.get_by_label("speed [m/s] slider")).to_have_value("10")


def test_a_time_typed_during_playback_is_where_it_lands(page):
    press(page, "play", "tab:Inspector")
    type_in(page, "time", "1.25")
    expect(page.locator("#state")).to_contain_text("car at 1.25 s")
    expect(control(page, "play")).to_have_text("Play")


def test_a_thrust_row_is_clicked_edited_exported_and_imported(page):
    press(page, "tab:Thrust", "rows:2")
    type_in(page, "row:car:launch_rl:z", "-3.5")
    expect(page.locator("#history tr.chosen")).to_contain_text("jet_rlbody00-3.5")
    assert read_thrust_history(downloaded(page, "rows:export"))[2].force == (0, 0, -3500)
    upload(page, "rows:import", {"one.csv": b"start,end,mount,frame,Fx,Fy,Fz\n0.25,1,jet_rr,world,0,0,1250\n"})
    expect(page.locator("#history td")).to_have_text(["1", "0.25", "1", "jet_rr", "world", "0", "0", "1.25"])


def test_the_text_is_typed_refused_by_line_and_mended(page):
    press(page, "tab:Text", "text")
    lines = control(page, "text").input_value().count("\n") + 1
    page.keyboard.press("ControlOrMeta+End")
    page.keyboard.type('final_x = { max = "1 kg" }', delay=30)
    page.keyboard.press("ControlOrMeta+Enter")
    expect(page.locator("#left .fault")).to_contain_text(f"Line {lines}: sandbox.toml: bodies.car.requirements.final_x")
    expect(page.locator("#verdict")).to_contain_text("PASSED")
    for key in ["ArrowLeft"] * 3 + ["Backspace"] * 2 + ["m"]:
        page.keyboard.press(key)
    press(page, "apply")
    expect(page.locator("#verdict")).to_contain_text("must be at most 1 m")
    expect(page.locator(".fault")).to_have_count(0)


def test_a_refused_upload_says_so_beside_its_button(page, tmp_path):
    press(page, "tab:Files")
    upload(page, "files:model", {"wedge.stl": binary_stl()})
    expect(page.locator("#left")).to_contain_text("Showing wedge.stl, 4 triangles")
    (tmp_path / "huge.stl").write_bytes(bytes(UPLOAD_LIMIT + 1))
    control(page, "files:model").set_input_files(tmp_path / "huge.stl")
    expect(page.locator(".row + .fault")).to_contain_text("huge.stl: is larger than the upload limit of 16 MB")
    upload(page, "files:model", {"empty.stl": b""})
    expect(page.locator(".row + .fault")).to_contain_text("empty.stl: is not an STL file")
    expect(page.locator("body")).not_to_contain_text("successfully")


def test_the_ramp_calculator_makes_the_ceiling_check(page):
    press(page, "tab:Ramp")
    for label, value in {"Angle β [deg]": "180", "Speed v [m/s]": "0", "Suction S / mg": "0.75"}.items():
        type_in(page, f"ramp:{label}", value)
    expect(page.locator("#balance")).to_contain_text("N / mg = -0.25")


def test_an_uploaded_scenario_runs_with_its_file_and_its_text_stays_text(page):
    words = "<img id=planted src=x> </textarea> **bold**"
    text = f'extends = "drop"\ndescription = "{words}"\nbodies.car.thrust_history = "burns.csv"'
    press(page, "tab:Files")
    burns = b"start,end,mount,frame,Fx,Fy,Fz\n0,1,jet_fl,body,0,0,-5\n"
    upload(page, "files:open", {"mine.toml": text.encode(), "burns.csv": burns})
    expect(page.locator("#left")).to_contain_text(words)
    press(page, "play", "tab:Text")
    expect(control(page, "text")).to_have_value(text)
    expect(page.locator("#planted")).to_have_count(0)


def car_height(page):
    """How far up the picture the red car is, as a share of its height. NaN until it is drawn."""
    red, green, blue = np.array(Image.open(io.BytesIO(page.screenshot())).convert("RGB"), dtype=int).transpose(2, 0, 1)
    rows = np.nonzero((red > green + 60) & (red > blue + 60) & (abs(green - blue) < 25))[0]
    return 1 - np.median(rows) / len(red) if len(rows) > 40 else np.nan


def scrub(page, seconds, arrived):
    deadline = time.monotonic() + PATIENCE
    page.locator(".mantine-NumberInput-input").focus()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type(f"{seconds}\n", delay=30)
    expect(page.locator("[aria-valuenow]")).to_have_attribute("aria-valuenow", str(seconds))
    while not arrived(height := car_height(page)):
        assert time.monotonic() < deadline, f"the car is at {height:.2f} of the picture's height"


@pytest.mark.parametrize("source", ["a run", "arrays"])
def test_a_replay_plays_and_scrubs_from_a_file_with_no_network(browser, tmp_path, source):
    path, t = tmp_path / "replay.html", np.linspace(0, 3, 50)
    if source == "a run":
        write_replay(
            scene_from_result(roadster.simulate(roadster.load("drop", {"drop_height": 5, "run.duration": 2}))), path
        )
    else:
        animate2D(t, 0 * t, np.maximum(0.6, 5.6 - 9.81 * t**2 / 2), 0 * t).save(path)
    page, addresses, errors = watched_page(browser, viewport={"width": 480, "height": 400}, offline=True)
    page.goto(address := f"{path.as_uri()}?fixedDpr=0.3")
    expect(page.locator("#caption")).to_contain_text("Drag to orbit")
    page.add_style_tag(content="#caption, .mantine-Notification-root { display: none }")
    page.locator("button:has(.tabler-icon-player-pause-filled)").click(force=True)
    # The button keeps the focus, and must not be pressed by the space bar too.
    for before, after in [("play", "pause"), ("pause", "play")] if source == "a run" else []:
        expect(page.locator(f".tabler-icon-player-{before}-filled")).to_have_count(1)
        page.keyboard.press("Space")
        expect(page.locator(f".tabler-icon-player-{after}-filled")).to_have_count(1)
    scrub(page, 1.02, lambda height: height < 0.5)
    scrub(page, 0.1, lambda height: height > 0.65)
    page.close()
    assert addresses == [address]
    assert not errors
