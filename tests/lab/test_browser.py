"""The lab and the replay in a real browser.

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
            press(page, "Pause")
            yield page
            page.close()
        finally:
            server.terminate()
    assert {address.split("/")[2] for address in addresses} == {host}
    assert not errors


@pytest.fixture
def page(lab):
    """The lab, paused on the sandbox as it comes."""
    if field(lab, "Scenario").input_value() != "sandbox":
        field(lab, "Scenario").dispatch_event("click")
        lab.get_by_role("option", name="sandbox").dispatch_event("click")
        press(lab, "Pause")
    open_tab(lab, "Inputs")
    press(lab, "Reset")
    expect(lab.locator("#verdict")).to_contain_text("PASSED")
    expect(lab.locator("#message")).to_have_count(0)
    return lab


def control(page, label):
    """The row of the panel that has this label."""
    return page.locator(f"xpath=//label[normalize-space()='{label}']/../../..")


def field(page, label, index=0):
    return control(page, label).locator("input:not([type=hidden])").nth(index)


def press(page, label):
    # A dispatched click does not wait for the 3D view to draw, which a real one does several times.
    page.locator(f"xpath=//button[normalize-space()='{label}']").dispatch_event("click")


def open_tab(page, label):
    tab = page.locator(f"xpath=//*[@role='tab'][normalize-space()='{label}']")
    if tab.get_attribute("aria-selected") != "true":
        tab.click(force=True)


def upload(page, suffix, name, contents):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": contents}
    page.locator(f"input[accept^='{suffix}']").set_input_files(file)


def downloaded(page, label):
    with page.expect_download() as download:
        press(page, label)
    return download.value.path()


def test_moving_a_slider_changes_the_verdict(page):
    control(page, "speed [m/s]").get_by_role("slider").press("End")
    expect(page.locator("#verdict")).to_contain_text(re.compile("FAILED.*strikes obstacle"))
    open_tab(page, "Files")
    assert roadster.load(downloaded(page, "Download this scenario")).parameters["speed"].value == 30
    expect(page.locator("button:has(.tabler-icon-share)")).to_have_count(0)


def test_a_thrust_history_is_edited_exported_and_imported(page):
    open_tab(page, "Thrust")
    field(page, "Force [kN]", 2).fill("-3.5")
    expect(page.locator("#history tr.chosen")).to_contain_text("-3.5")
    expect(page.locator("#verdict")).to_contain_text("FAILED")
    rows = read_thrust_history(downloaded(page, "Export CSV (N)"))
    assert rows[0].force == (0, 0, -3500)

    field(page, "End [s]").fill("0.01")
    expect(page.locator("#message")).to_contain_text("Row 1: the burn runs")
    upload(page, ".csv", "one.csv", b"start,end,mount,frame,Fx,Fy,Fz\n0.25,1,jet_rr,world,0,0,1250\n")
    expect(page.locator("#history td")).to_have_text(["1", "0.25", "1", "jet_rr", "world", "0", "0", "1.25"])


def test_a_good_stl_is_shown_and_a_broken_one_is_refused(page):
    open_tab(page, "Files")
    figures = page.locator("#requirements").text_content()
    upload(page, ".stl", "wedge.stl", binary_stl())
    expect(page.locator("body")).to_contain_text("Showing wedge.stl, 4 triangles")
    upload(page, ".stl", "cut.stl", binary_stl()[:-9])
    expect(page.locator("#message")).to_contain_text("cut.stl: is not an STL file")
    expect(page.locator("body")).to_contain_text("Showing wedge.stl")
    assert page.locator("#requirements").text_content() == figures


def test_a_file_past_the_limit_is_refused(page, tmp_path):
    open_tab(page, "Files")
    (tmp_path / "huge.stl").write_bytes(bytes(UPLOAD_LIMIT + 1))
    page.locator("input[accept='.stl']").set_input_files(tmp_path / "huge.stl")
    expect(page.locator("#message")).to_contain_text("huge.stl: is larger than the upload limit of 16 MB")


def test_the_ramp_calculator_makes_the_ceiling_check(page):
    open_tab(page, "Ramp")
    for label, value in {"Angle β [deg]": "180", "Speed v [m/s]": "0", "Suction S / mg": "0.75"}.items():
        field(page, label).fill(value)
    expect(page.locator("#balance")).to_contain_text("N / mg = -0.25")


def test_an_uploaded_scenario_runs_and_its_text_stays_text(page):
    open_tab(page, "Files")
    upload(page, ".toml", "nosy.toml", b'extends = "../car.toml"')
    expect(page.locator("#message")).to_contain_text("is not a bundled example")
    words = "<img id=planted src=x> {1 + 1} **bold**"
    upload(page, ".toml", "mine.toml", f'extends = "drop"\ndescription = "{words}"'.encode())
    expect(page.locator("body")).to_contain_text(words)
    press(page, "Pause")
    open_tab(page, "Inputs")
    expect(control(page, "drop height [m]")).to_have_count(1)
    expect(page.locator("#planted")).to_have_count(0)


def car_height(page):
    """How far up the picture the red car is, as a share of its height. NaN until it is drawn."""
    red, green, blue = np.array(Image.open(io.BytesIO(page.screenshot())).convert("RGB"), dtype=int).transpose(2, 0, 1)
    rows = np.nonzero((red > green + 60) & (red > blue + 60) & (abs(green - blue) < 25))[0]
    return 1 - np.median(rows) / len(red) if len(rows) > 40 else np.nan


def scrub(page, seconds, arrived):
    deadline = time.monotonic() + PATIENCE
    page.locator(".mantine-NumberInput-input").fill(str(seconds))
    while not arrived(height := car_height(page)):
        assert time.monotonic() < deadline, f"the car is at {height:.2f} of the picture's height"


@pytest.mark.parametrize("source", ["a run", "arrays"])
def test_a_replay_plays_and_scrubs_with_no_network(browser, tmp_path, source):
    path, t = tmp_path / "replay.html", np.linspace(0, 3, 50)
    if source == "a run":
        write_replay(
            scene_from_result(roadster.simulate(roadster.load("drop", {"drop_height": 5, "run.duration": 2}))), path
        )
    else:
        animate2D(t, 0 * t, np.maximum(0.6, 5.6 - 9.81 * t**2 / 2), 0 * t).save(path)
    page, addresses, errors = watched_page(browser, viewport={"width": 480, "height": 400}, offline=True)
    page.goto(address := f"{path.as_uri()}?fixedDpr=0.5")
    expect(page.locator("#caption")).to_contain_text("Drag to orbit")
    page.add_style_tag(content="#caption, .mantine-Notification-root { display: none }")
    page.locator("button:has(.tabler-icon-player-pause-filled)").dispatch_event("click")
    expect(page.locator(".tabler-icon-player-play-filled")).to_have_count(1)
    scrub(page, 1.0, lambda height: height < 0.5)
    scrub(page, 0.1, lambda height: height > 0.65)
    page.close()
    assert addresses == [address]
    assert not errors
