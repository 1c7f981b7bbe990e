"""A report on a user's own scenarios, and the same again from its bundle."""

import base64
import csv
import hashlib
import json
import math
import re
import shutil
import zipfile
from html.parser import HTMLParser
from importlib import metadata
from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageSequence
from pptx import Presentation
from typer.testing import CliRunner

from roadster.cli import app
from roadster.present.report.content import Slide
from roadster.present.report.deck import write_deck
from roadster.present.report.notes import write_notes
from roadster.present.report.theme import open_theme

ODD = '=1+1 <b>$x^$</b> & "y"'
HEIGHT, TOO_HIGH = 0.2, 0.8
CRATE = """format = 1
name = '{name}'
description = '{odd}'
run = {{ duration = 0.6, sample = 0.01 }}
parameters = {{ height = {height}, mass = 10 }}
scatter.height = {{ sd = 0.01 }}
surfaces.floor.shape = "plane"
[bodies.crate]
mass = "= mass"
size = [1, 1, 1]
planar = true
position = [0, 0, "= 0.5 + height"]
contacts.front = {{ at = [0.5, 0, 0.5], stiffness = 2e4, damping = 400 }}
contacts.rear = {{ at = [-0.5, 0, 0.5], stiffness = 2e4, damping = 400 }}
requirements.touchdown_speed.max = 3
"""


def report(*arguments):
    return CliRunner().invoke(app, ["report", *map(str, arguments)])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("report")
    for stem, name, height in (("good", "-low", HEIGHT), ("bad", "high", TOO_HIGH)):
        (root / f"{stem}.toml").write_text(CRATE.format(name=name, odd=ODD, height=height))
    options = ("--speakers", "Ana,<i>Ben", "--title", ODD, "--runs", 20, "--out", root / "out")
    outcome = report(root / "good.toml", root / "bad.toml", *options)
    assert outcome.exit_code == 0, outcome.output
    return root / "out"


def texts(slide):
    for shape in slide.shapes:
        if shape.has_text_frame:
            yield shape.text_frame.text
        if shape.has_table:
            yield from (cell.text for row in shape.table.rows for cell in row.cells)


def test_the_deck_is_editable_and_nothing_overlaps(folder):
    deck = Presentation(folder / "report.pptx")
    assert deck.slide_width / deck.slide_height == pytest.approx(16 / 9)
    for slide in deck.slides:
        assert slide.shapes.title.text
        boxes = np.array([(s.left, s.top, s.left + s.width, s.top + s.height) for s in slide.shapes])
        assert boxes.min() >= 0
        assert (boxes[:, 2:] <= (deck.slide_width, deck.slide_height)).all()
        shared = np.minimum(boxes[:, None, 2:], boxes[:, 2:]) - np.maximum(boxes[:, None, :2], boxes[:, :2])
        assert (shared.min(axis=2) > 100).sum() == len(boxes)
    titles = " ".join(slide.shapes.title.text for slide in deck.slides)
    for topic in ("assumptions", "inertia", "free-body", "Newton-Euler", "failed attempt", "refinement", "scatter"):
        assert topic in titles


def test_its_numbers_are_those_of_the_runs(folder):
    cells = {text for slide in Presentation(folder / "report.pptx").slides for text in texts(slide)}
    assert {f"{math.sqrt(2 * 9.81 * height):.4g} m/s" for height in (HEIGHT, TOO_HIGH)} <= cells


def test_the_animation_moves_fills_its_slide_and_prints_a_later_moment(folder):
    deck = Presentation(folder / "report.pptx")
    shape = next(shape for slide in deck.slides for shape in slide.shapes if shape.name.endswith("-animation"))
    assert shape.width > 0.6 * deck.slide_width
    frames = [np.array(frame.convert("RGB")) for frame in ImageSequence.Iterator(Image.open(BytesIO(shape.image.blob)))]
    assert len(frames) > 10
    assert np.argmin([np.abs(frame - frames[0].astype(int)).sum() for frame in frames[1:]]) > 5


def test_users_text_stays_text(folder):
    class Page(HTMLParser):
        def handle_starttag(self, tag, attributes):
            assert tag not in ("b", "i", "script")
            assert dict(attributes).get("src", "data:").startswith("data:")

        def handle_data(self, data):
            words.append(data)

    words = []
    Page().feed((folder / "report.html").read_text(encoding="utf-8"))
    titles = [slide.shapes.title.text for slide in Presentation(folder / "report.pptx").slides]
    assert titles[0] == ODD
    assert {title.replace("\u00a0", " ") for title in titles} <= set(words)
    for path in folder.rglob("*.csv"):
        cells = {cell for row in csv.reader(path.read_text(encoding="utf-8").splitlines()) for cell in row}
        assert not any(re.match(r"[=@+]|-\D", cell) for cell in cells)


def test_the_zip_holds_a_wheel_of_all_of_roadster(folder):
    with zipfile.ZipFile(folder / "submission.zip") as submission:
        name = re.search(r"pip install (\S+\.whl)", submission.read("README.txt").decode())[1]
        wheel = zipfile.ZipFile(BytesIO(submission.read(name)))
        assert submission.read("report.pptx") == (folder / "report.pptx").read_bytes()
    installed = metadata.PathDistribution(zipfile.Path(wheel, name.removesuffix("-py3-none-any.whl") + ".dist-info/"))
    assert any(line.startswith("numba") for line in installed.requires)
    assert [point.value for point in installed.entry_points] == ["roadster.cli:main"]
    recorded = {row[0]: row[1] for row in csv.reader(installed.read_text("RECORD").splitlines())}
    assert (
        recorded.keys()
        == {entry.filename for entry in wheel.infolist()}
        >= {"roadster_2d.py", "roadster/examples/car.toml"}
    )
    digest = hashlib.sha256(wheel.read("roadster/__init__.py")).digest()
    assert recorded["roadster/__init__.py"] == "sha256=" + base64.urlsafe_b64encode(digest).decode().rstrip("=")


def test_the_zip_reproduces_every_figure_in_an_empty_folder(folder, tmp_path, monkeypatch):
    shutil.unpack_archive(folder / "submission.zip", tmp_path)
    monkeypatch.chdir(tmp_path)
    command = re.search(r"roadster report (.*)", (tmp_path / "README.txt").read_text())[1]
    # One range is falsified, to see that a difference would be noticed.
    manifest = json.loads((tmp_path / "bundle/bundle.json").read_text())
    falsified = next(name for name in manifest["fingerprints"] if name.endswith("motion"))
    manifest["fingerprints"][falsified][0] += 1
    (tmp_path / "bundle/bundle.json").write_text(json.dumps(manifest))
    assert f"bundle's: {falsified}." in report(*command.split()).output
    tables = sorted(folder.glob("figures/*.csv"))
    assert len(tables) > 10
    for path in [*tables, folder / "notes.txt"]:
        assert (tmp_path / "reproduced" / path.relative_to(folder)).read_bytes() == path.read_bytes()


def test_notes_fit_the_time_and_everyone_speaks():
    slides = [
        Slide("title", script=[f"Leap {n} lands at {k} m/s after its flight." for k in range(9)]) for n in range(40)
    ]
    write_notes(slides, list("ABCDE"))
    assert 8.5 * 60 < sum(slide.seconds for slide in slides) < 9.1 * 60
    speakers = [slide.notes[1] for slide in slides]
    assert speakers == sorted(speakers)
    words = [sum(len(slide.notes.split()) for slide in slides if slide.notes[1] == name) for name in "ABCDE"]
    assert min(words) > 0.8 * max(words)
    assert all("metres per second" in slide.notes for slide in slides)


def test_a_template_gives_its_look_and_not_its_slides(tmp_path):
    template = Presentation()
    template.slide_layouts[0].name = "House cover"
    template.slides.add_slide(template.slide_layouts[1]).shapes.title.text = "Old"
    template.save(tmp_path / "house.pptx")
    write_deck([Slide("New", caption="Ana")], open_theme(tmp_path / "house.pptx"), tmp_path / "deck.pptx")
    (slide,) = Presentation(tmp_path / "deck.pptx").slides
    assert (slide.shapes.title.text, slide.slide_layout.name) == ("New", "House cover")


@pytest.mark.parametrize(
    "options", [("--template", "good.toml"), ("--speakers", "0"), ("--speakers", "Ana,,Ben"), ("--runs", "-1")]
)
def test_bad_options_are_refused_before_any_work(options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "good.toml").write_text(CRATE.format(name="crate", odd="", height=HEIGHT))
    assert report("good.toml", *options).exit_code == 2
    assert not (tmp_path / "results").exists()


def test_the_deck_lists_its_notes_master_once_and_in_its_place(folder, tmp_path):
    write_deck([Slide("Again")], open_theme(folder / "report.pptx"), tmp_path / "again.pptx")
    for path in (folder / "report.pptx", tmp_path / "again.pptx"):
        deck = Presentation(path)
        tags = [child.tag.rpartition("}")[2] for child in deck.element]
        assert (tags[:2], tags.count("notesMasterIdLst")) == (["sldMasterIdLst", "notesMasterIdLst"], 1)
        (link,) = deck.element.xpath("p:notesMasterIdLst/p:notesMasterId/@r:id")
        assert deck.part.related_part(link) is deck.notes_master.part
