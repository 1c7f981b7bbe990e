"""Fuzz the reader of talk.toml: any text must give an outline that reads back as it is written, or an InputError.

Needs `pip install atheris`. Run from the project's root:

    python fuzz/outlines.py -max_total_time=120 -max_len=64 -len_control=0 -rss_limit_mb=1024 -timeout=20
"""

import re
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["roadster.present.report.outline", "roadster.scenario.section"]):
    from roadster.errors import InputError
    from roadster.present.report.outline import outline_text, parse_outline, step_seconds

SEED = """format = 1
title = "A talk"
speakers = ["Ana", "Ben"]
template = "house.potx"
code = ["solver.py"]
study = { runs = 100, seed = 0 }
[runs]
flip = "backflip"
drop = { scenario = "drop", set = { mass = 2100, run.duration = 2 }, steps = { "2 ms" = "a.csv", "1 ms" = "b.csv" } }
[[sections]]
name = "Stage 1"
speaker = "Ana"
appendix = false
slides = [
    "title",
    { show = ["motion", "results"], run = "drop" },
    { show = "cause", run = "flip", against = "drop", notes = "It ends at {drop.final_z}.", speaker = "Ben" },
    { show = "inputs", run = "drop", columns = ["N"], caption = "Loads" },
    { title = "Our rig", picture = "rig.jpg", bullets = ["One", "Two"] },
]
"""
PIECES = [piece for piece in re.split(r'("[^"]*"|\w+|\n)', SEED) if piece]
VALUES = ['""', '" "', "[]", "{}", "[[]]", "[{}]", "-1", "1e999", "nan", "true", "1979-05-27", "07:32:00", "9" * 30]
VALUES += ['"= 1 / 0"', '"0 ms"', '"1e999 s"', '"\\u0000"', '"a\\\\b"', '"""a\nb"""', f'"{"x" * 6000}"', ""]


def check(data: bytes) -> None:
    """Random bytes are seldom TOML, so most inputs swap pieces of a good file."""
    source, pieces = atheris.FuzzedDataProvider(data), list(PIECES)
    while source.remaining_bytes() > 2:
        place, way = source.ConsumeIntInRange(0, len(pieces) - 1), source.ConsumeIntInRange(0, 7)
        if way == 7:
            pieces[place] = f'"{source.ConsumeUnicodeNoSurrogates(8)}"'
        else:
            pieces[place] = source.PickValueInList(VALUES if way < 4 else PIECES)
    try:
        outline = parse_outline("".join(pieces), Path("talk.toml"))
    except InputError:
        return
    text = outline_text(outline)
    assert outline_text(parse_outline(text, Path("again.toml"))) == text
    assert outline_text(outline.with_files(lambda key, name: name)) == text
    for run in outline.runs.values():
        assert all(step_seconds(step) > 0 for step in run.steps)
        assert all(isinstance(name, str) for name in run.settings())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as corpus:
        atheris.Setup([*sys.argv, corpus], check)
        atheris.Fuzz()
