"""Fuzz talk.toml. Each outline that is accepted must read back as it is written, and is made into slides."""

from pathlib import Path
from random import Random

from campaign import fuzz, never_refused, tally
from edits import Table, toml_editor
from PIL import Image

from roadster.present.report import notes
from roadster.present.report.catalogue import Talk
from roadster.present.report.chapters import open_chapters
from roadster.present.report.deck import write_deck
from roadster.present.report.outline import OF_ALL, OF_ONE, OF_TWO, outline_text, parse_outline, read_outline
from roadster.present.report.page import write_page
from roadster.present.report.theme import open_theme

SEED = b"""format = 1
title = "A talk"
speakers = ["Ana", "Ben"]
template = "house.potx"
code = ["solver.py"]
study = { runs = 4, seed = 0 }
[runs]
toss = "toss.toml"
[runs.own]
scenario = "toss.toml"
set = { mass = 3, run.duration = 0.4 }
trajectory = "own.csv"
steps = { "2 ms" = "own.csv", "1 ms" = "own.csv" }
[[sections]]
name = "Stage 1"
speaker = "Ana"
appendix = false
slides = [
    "title",
    { show = ["motion", "results"], run = "own" },
    { show = "difference", run = "toss", against = "own", notes = "It ends at {toss.final_z}.", speaker = "Ben" },
    { show = "inputs", run = "own", columns = ["load"], caption = "Loads" },
    { title = "Our rig", picture = "rig.png", bullets = ["One", "Two"] },
]
"""
SHORT = b'title = "Short"\nstudy.runs = 0\nruns.toss = "toss.toml"\nsections = [{ name = "All", slides = ["results"] }]'
TOSS = """run = { duration = 0.4, sample = 0.02 }
parameters.mass = "2 kg"
scatter.mass.sd = 0.1
bodies.ball = { mass = "= mass", inertia = 1, position = [0, 0, 1], rates = [0, 1, 0], requirements.final_z.min = 0 }
"""
FIELDS = ["{toss.final_z}", "{own.peak_g}", "{mass}", "{pass_rate}", "{ball.clearance}", "{parameters.mass}", "{", "}}"]
WORDS = [*FIELDS, "{}", "{.}", "$x^$", "<b>", "&", "\x0b", "\x7f", "\n", "\u202e", "\U0001f697", "a" * 100, "Mr. ", '"']


def add_slide(document: Table, rng: Random) -> None:
    kind, runs = rng.choice([*OF_ALL, *OF_ONE, *OF_TWO]), [*document["runs"]]
    rng.shuffle(runs)
    slides = rng.choice(document["sections"])["slides"]
    slide = {"show": kind, "run": runs[0]} | ({"against": runs[-1]} if kind in OF_TWO else {})
    slides[rng.randrange(len(slides)) : rng.randint(0, len(slides))] = [slide]


def reword(document: Table, rng: Random) -> None:
    slide = rng.choice([own for part in document["sections"] for own in part["slides"] if isinstance(own, dict)])
    slide[rng.choice(["title", "caption", "notes", "bullets"])] = " ".join(rng.choices(WORDS, k=rng.randint(1, 3)))


def write_what_it_names(folder: Path) -> None:
    (folder / "toss.toml").write_text(TOSS)
    rows = (f"{t / 50},0,{1 - 4.905 * (t / 50) ** 2},{t / 50},{t}" for t in range(21))
    (folder / "own.csv").write_text("\n".join(["t,x,z,theta,load", *rows]))
    Image.new("RGB", (8, 8)).save(folder / "rig.png")


def check(path: Path) -> None:
    if not path.with_name("rig.png").exists():
        write_what_it_names(path.parent)
    outline = read_outline(path)
    text = outline_text(outline)
    with never_refused():
        assert outline_text(parse_outline(text, path)) == text, "it does not read back"
        assert outline_text(outline.with_files(lambda key, name: name)) == text
    if outline.sections and outline.study.runs <= 20:  # Anything else is sound, but takes long.
        chapters = {chapter.name: chapter for chapter in open_chapters(outline, path.parent)}
        slides = Talk(outline, chapters, path.parent, path.name).slides(lambda *_: None)
        notes.write_notes([slide for slide in slides if not slide.backup], outline.speakers, {})
        if undrawn := [slide for slide in slides if not [*slide.pictures()]]:  # Drawing would take seconds.
            write_page(undrawn, path.with_name("talk.html"))
            write_deck(undrawn, open_theme(None), path.with_name("talk.pptx"), timed=False)
        tally["planned"] += 1


if __name__ == "__main__":
    seeds = [SEED, SHORT]
    fuzz("talk.toml", check, seeds, toml_editor(seeds, add_slide, reword))
