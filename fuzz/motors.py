"""Fuzz rocket motor files, RockSim (.rse) and RASP (.eng). Each that is accepted drives a rocket and fills its tank."""

from pathlib import Path

from campaign import TESTS, fuzz, use
from edits import text_editor

import roadster

FILES = TESTS / "tables" / "files"
ROCKSIM, RASP = (FILES / "motor.rse").read_bytes(), (FILES / "two-motors.eng").read_bytes()
DECLARED = b'<?xml version="1.0" encoding="UTF-8"?>\n<!-- by hand -->\n'
SEEDS = [
    ROCKSIM,
    DECLARED + ROCKSIM.replace(b"<data>", b"<comments>A &amp; B</comments>\n<data>").replace(b't="0."', b't="0.02"'),
    ROCKSIM.replace(b"</engine>", b'</engine>\n<engine code="C6" propWt="9"><eng-data t="1" f="6"/></engine>'),
    RASP.partition(b"; second")[0],
]


def check(path: Path) -> None:
    motor = f"{path}#B10" if b"C6" in path.read_bytes() else str(path)
    rocket = {"mass": 0.1, "size": [0.4, 0.03, 0.03], "attitude": [0, 1.5, 0]}
    rocket["tanks"] = {"grain": {"motor": motor, "at": [-0.15, 0, 0], "size": [0.07, 0.01, 0.01]}}
    rocket["thrusters"] = {"nozzle": {"at": [-0.2, 0, 0], "tank": "grain"}}
    rocket["commands"] = {"burn": {"thrust": [1, 0, 0], "curve": motor}}
    use(roadster.Scenario(run={"duration": 1, "sample": 0.05}, bodies={"rocket": rocket}), path.parent)


if __name__ == "__main__":
    fuzz("fuzz.rse", check, SEEDS, text_editor(SEEDS))
