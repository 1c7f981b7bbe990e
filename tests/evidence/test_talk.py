"""An outline as its authors edit it, which runs are paired, and the video."""

import json
import re
import subprocess
import wave
import zipfile
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image
from pptx import Presentation
from typer.testing import CliRunner

import roadster
from roadster.cli import app
from roadster.present.report import notes, voice
from roadster.present.report.bundle import read_bundle
from roadster.present.report.catalogue import Talk
from roadster.present.report.chapters import open_chapters
from roadster.present.report.content import Slide
from roadster.present.report.default_outline import default_sections
from roadster.present.report.kinship import improvement, open_loop
from roadster.present.report.outline import OF_ONE, as_outline, outline_text, parse_outline

# It passes if it starts high enough. Its other parameters do not matter to that.
STONE = """run = { duration = 0.2, sample = 0.01 }
parameters = { a = 1, b = 1, c = 1, height = "1 m", mass = "2 kg" }
scatter.height = { sd = 0.01 }
design.vary.height = { min = "0 m", max = "3 m" }
[bodies.stone]
mass = "= mass"
size = [1, 1, 1]
position = ["= a + b", "= c", "= height"]
requirements.final_z = { min = 1.5, max = 2.5 }
"""
HIGHER = 'extends = "low.toml"\nparameters = { a = 2, b = 2, c = 2, height = "2 m", mass = "3 kg" }\n'
TALK = """title = "Stones"
speakers = ["Ana", "Ben", "Chloe"]
code = ["code"]
runs.high = "high.toml"
[[sections]]
name = "Falling"
speaker = "Ana"
slides = [
    { title = "Our rig {{1}}", picture = "rig.jpg", bullets = ["It ends at {high.final_z}", "From {height}"] },
    { show = "animation", speaker = "Ben", notes = "It falls to {stone.final_z}. Then <b>it</b> stops." },
    { show = "results", speaker = "Chloe" },
]
"""


@pytest.fixture(autouse=True)
def stones(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("low.toml").write_text(STONE)
    Path("high.toml").write_text(HIGHER)


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def chapters_of(*sources):
    outline = as_outline({"title": "Talk", "runs": {Path(name).stem: name for name in sources}}, "talk.toml")
    return outline, {chapter.name: chapter for chapter in open_chapters(outline, Path())}


def slides_of(outline, chapters, *entries):
    outline = outline.changed({"sections": [{"name": "Part", "slides": list(entries)}]})
    return Talk(outline, chapters, Path(), "talk.toml").slides(lambda *_: None)


def record(path, seconds, pitch):
    with wave.open(str(path), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes((9000 * np.sin(2 * np.pi * pitch * np.arange(8000 * seconds) / 8000)).astype("<i2").tobytes())


def decoded(*options):
    arguments = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-i", "out/talk.mp4", *options, "-"]
    return subprocess.run(arguments, capture_output=True, check=True).stdout


def test_an_outline_is_followed_into_the_deck_the_video_and_the_zip():
    Path("mine.toml").write_text(TALK)
    for folder in ("code", "code/.git", "voice"):
        Path(folder).mkdir()
    Path("code/solver.py").write_text("print(1)")
    Path("code/.git/config").write_text("private")
    sideways = Image.Exif()
    sideways[0x0112] = 6  # as a phone that is held upright writes it
    Image.new("RGB", (80, 40), "red").save("rig.jpg", exif=sideways)
    record("voice/1.wav", 2, 440)
    record("voice/slide 02 Ben.wav", 1, 880)
    done = command("report", "mine.toml", "--voice", "voice", "--out", "out")
    assert done.exit_code == 0, done.output
    assert all(text in done.output for text in ("Ana talks for 0:02", "Chloe never speaks", "for slide 3,"))

    deck, end = Presentation("out/report.pptx"), f"{2 - 9.81 * 0.2**2 / 2:.4g} m"
    title, bullets, picture, _ = deck.slides[0].shapes
    assert (title.text, bullets.text.replace("\u00a0", " ")) == ("Our rig {1}", f"It ends at {end}\nFrom 2 m")
    assert picture.height > picture.width
    assert deck.slides[1].notes_slide.notes_text_frame.text.startswith(f"[Ben, 0:02-0:05]\nIt falls to {end}.")
    # The animation outlasts its recording: two seconds in slow motion, and one on its last frame.
    times = [int(slide.element.xpath("p:transition/@advTm")[0]) / 1e3 for slide in deck.slides]
    assert times[:2] == pytest.approx([2, 3], abs=0.1)

    frames = np.frombuffer(decoded("-s", "160x90", "-pix_fmt", "gray", "-f", "rawvideo"), np.uint8).reshape(
        -1, 90 * 160
    )
    assert len(frames) == round(25 * sum(times))
    moved = np.abs(frames[5:].astype(int) - frames[:-5]).max(axis=1) > 20
    assert (moved[:44].any(), moved[80:94].all(), moved[103:120].any()) == (False, True, False)
    sound = np.frombuffer(decoded("-ar", "8000", "-f", "s16le"), "<i2")
    assert [np.abs(np.fft.rfft(sound[8000 * second :][:8000])).argmax() for second in (1, 2)] == [440, 880]
    assert re.search(rf"00:00:02,000 --> 00:00:02,\d+\s+It falls to {end}", decoded("-f", "srt").decode())

    names = zipfile.ZipFile("out/submission.zip").namelist()
    assert {"talk.mp4", "report.pptx", "bundle/code/code/solver.py", "bundle/pictures/rig.jpg"} <= set(names)
    assert not any(".git" in name for name in names)

    # The outline that it wrote leads to the same files, and is kept as its authors edit it.
    edited = Path("out/talk.toml").read_text().replace('    { show = "animation"', "#")
    Path("out/talk.toml").write_text(edited)
    again = command("report", "out/talk.toml")
    assert (again.exit_code, Path("out/talk.toml").read_text()) == (0, edited), again.output
    assert len(Presentation("out/report.pptx").slides) == 2
    assert "talk.mp4 is from before" in again.output
    assert command("report", "high.toml", "--out", "out").exit_code == 2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"animation"', '"animaton"', r"slides\[1\].show .* Did you mean animation"),
        ('speaker = "Ben"', 'speaker = "Benn"', "not among the speakers.* Did you mean Ben"),
        ('speaker = "Ben"', 'run = "hihg"', "Did you mean high"),
        ("notes =", "note =", "Did you mean notes"),
        ('"results"', '"cause"', "against is missing"),
        ('"results"', '["results", "motion"], title = "Both"', "would go on several slides"),
        ('"high.toml"', '{ scenario = "a", steps = { "2 kg" = "a", "1 ms" = "b" } }', "steps"),
        ('"Stones"', "\u201cStones\u201d", "curly quotes"),
    ],
)
def test_a_slip_in_the_outline_is_named(old, new, message):
    with pytest.raises(roadster.InputError, match=message):
        parse_outline(TALK.replace(old, new), Path("talk.toml"))


def test_an_outline_reads_back_as_it_was_written():
    outline = parse_outline(TALK, Path("talk.toml"))
    assert parse_outline(outline_text(outline), Path("talk.toml")) == outline


@pytest.mark.parametrize(
    ("text", "message"), [("{high.final_zz}", "Did you mean final_z"), ("{clearance}", "no value")]
)
def test_a_number_that_the_run_lacks_is_refused(text, message):
    with pytest.raises(roadster.InputError, match=rf"slides\[0\].bullets\[0\] .*{message}"):
        slides_of(*chapters_of("high.toml"), {"title": "Mine", "bullets": text})


def test_every_kind_makes_a_slide_or_is_left_out():
    outline, chapters = chapters_of("high.toml")
    slides = slides_of(outline.changed({"study": {"runs": 4}}), chapters, {"show": list(OF_ONE)})
    assert len({slide.title for slide in slides}) == len(slides) > 15


def test_the_cause_is_found_by_trying_each_change_alone():
    outline, chapters = chapters_of("low.toml", "high.toml")
    assert improvement(chapters["low"], list(chapters.values())) is chapters["high"]
    (slide,) = slides_of(outline, chapters, {"show": "cause", "run": "low", "against": "high"})
    assert slide.caption == "Of 5 changes, one mends it alone: height, from 1 m to 2 m."
    assert {row[0]: row[3:] for row in slide.blocks[0].rows[1:]} == {
        **dict.fromkeys(("a", "b", "c", "mass"), ("misses 1", "passes")),
        "height": ("passes", "misses 1"),
    }


def test_runs_are_paired_by_descent_or_not_at_all():
    Path("twin.toml").write_text(HIGHER)
    Path("stranger.toml").write_text(STONE.replace('"1 m"', '"2 m"').replace("[1, 1, 1]", "[2, 1, 1]"))
    for others in (["high.toml", "twin.toml"], ["stranger.toml"]):
        low, *rest = chapters_of("low.toml", *others)[1].values()
        assert improvement(low, [low, *rest]) is None

    # A design stands alone, and is still the open-loop form of a run that extends its guess.
    Path("guess.toml").write_text('extends = "jump"\nparameters.launch_time = 1.4\n')
    Path("designed.toml").write_text(roadster.load("jump").changed({"name": "guess-designed"}).to_toml())
    Path("guided.toml").write_text('extends = "guess.toml"\nbodies.car.control.start = 0.5\n')
    drop, designed, guided = chapters_of("drop", "designed.toml", "guided.toml")[1].values()
    assert open_loop(guided, [drop, designed, guided]) is designed
    assert open_loop(guided, [drop, guided]) is None


def test_the_folders_of_commands_become_slides():
    t = np.linspace(0, 0.2, 11)
    np.savetxt("fall.csv", np.transpose([t, 2 - 1.62 * t * t / 2]), delimiter=",", header="t,z", comments="")
    Path("moon.toml").write_text('extends = "high.toml"\nparameters.g = "9 m/s^2"\nworld.gravity = "= g"\n')
    for line in (
        "design low.toml --data-only --out best",
        "study high.toml --grid height=1:2:2 --data-only --out swept",
        "fit moon.toml fall.csv --vary g=1:10 --out fitted",
    ):
        assert (done := command(*line.split())).exit_code in (0, 1), done.output
    outline, chapters = chapters_of("best", "swept", "fitted")
    outline = outline.changed({"sections": default_sections(list(chapters.values()))})
    slides = {slide.title: slide for slide in Talk(outline, chapters, Path(), "talk.toml").slides(lambda *_: None)}
    assert slides["best: a search finds a design that passes"].blocks[1].rows[1][:2] == ("height", "1 m")
    assert slides["fitted: the model fitted to recordings"].blocks[1].rows[1] == ("g", "9 m/s^2", "1.62 m/s^2")
    assert {"swept: over the grid, 50 % of runs pass", "swept: where on the grid it passes"} <= slides.keys()
    assert all(slide.blocks[0].source() for title, slide in slides.items() if "search" in title or "fitted to" in title)

    Path("best/designed.toml").write_text(STONE)
    with pytest.raises(roadster.InputError, match="is not as `roadster design` wrote it"):
        slides_of(*chapters_of("best"), "design")


def test_a_folder_of_modes_becomes_a_slide():
    bob = "run.duration = 0.1\nbodies.bob = { mass = 1, position = [0, 0, -2], planar = true }\n"
    Path("swing.toml").write_text(bob + 'joints.arm = { kind = "rod", body = "bob" }\n')
    assert command("modes", "swing.toml", "--data-only", "--out", "swung").exit_code == 0
    (slide,) = slides_of(*chapters_of("swung"), "modes")
    assert slide.blocks[1].rows[1][:2] == ("1", f"{np.sqrt(9.81 / 2) / (2 * np.pi):.3g} Hz")
    assert slide.blocks[0].source().axes[0].lines[0].get_ydata() == pytest.approx(np.sqrt(9.81 / 2) * np.array([1, -1]))


def test_a_bundle_of_the_first_release_still_opens():
    stored = {"format": 1, "scenarios": [["01-low", ""], ["02-low", ""]], "title": "Old", "speakers": ["Ana"]}
    Path("bundle.json").write_text(json.dumps(stored | {"runs": 7, "seed": 0, "template": False, "fingerprints": {}}))
    outline = read_bundle(Path())[0]
    assert [run.scenario for run in outline.runs.values()] == ["scenarios/01-low.toml", "scenarios/02-low.toml"]
    assert (outline.title, outline.study.runs) == ("Old", 7)


@pytest.mark.parametrize(("seconds", "late"), [(299.9, False), (300, True)])
def test_ten_minutes_is_too_long(seconds, late):
    talk = [Slide("One"), Slide("Two")]
    notes.write_notes(talk, [], dict.fromkeys((1, 2), seconds))
    assert any("ten minutes" in warning for warning in notes.time_warnings(talk, {})) == late


@pytest.mark.parametrize(
    ("names", "message"),
    [("1.wav 01.wav", "and so is"), ("intro.wav", "which slide"), ("9.wav", "slides 1 to 3"), ("1.mp3", "can be read")],
)
def test_a_recording_that_fits_no_slide_is_refused(names, message):
    for name in names.split():
        Path(name).write_text("not sound")
    with pytest.raises(roadster.InputError, match=message):
        voice.decoded(voice.recording_files(Path()), 3, Path.cwd())
