"""Who says what, and for how long."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from roadster.present.report.content import Slide
from roadster.present.report.picture_files import playing_time
from roadster.present.scene.camera import FRAMES_PER_SECOND

WORDS_A_MINUTE = 135
TIME_LIMIT = 600  # seconds
_PLANNED = 540  # seconds that our own notes may fill, which leaves a minute for changing speakers
_PAUSE, _SHORTEST = 0.6, 3.0  # seconds after a slide's last word, and on any slide

_SPOKEN = {
    "N·m·s": "newton metre seconds",
    "N·m": "newton metres",
    "N·s/m": "newton seconds per metre",
    "N·s": "newton seconds",
    "N*s": "newton seconds",
    "N/m": "newtons per metre",
    "N": "newtons",
    "J": "joules",
    "m/s": "metres per second",
    "deg/s": "degrees per second",
    "deg": "degrees",
    "mm": "millimetres",
    "m": "metres",
    "s": "seconds",
    "kg": "kilograms",
    "Hz": "hertz",
    "%": "per cent",
}
_UNIT = re.compile(r"(?<=\d) (k(?=[NJ]))?(" + "|".join(map(re.escape, _SPOKEN)) + r")(?![\w/·*])")


def spoken(sentence: str) -> str:
    """With its units in words, so that the count is of what is said."""
    return _UNIT.sub(lambda found: f" {'kilo' * bool(found[1])}{_SPOKEN[found[2]]}", sentence)


def clock(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(round(seconds), 60))


def _saying(text: str) -> float:
    return 60 * len(spoken(text).split()) / WORDS_A_MINUTE


def _least(slide: Slide) -> float:
    return max([_SHORTEST, *map(playing_time, slide.pictures())])


def _planned(slide: Slide) -> float:
    return max(_least(slide), _saying(slide.speech) + _PAUSE)


def _cut(slides: Sequence[Slide]) -> None:
    """Every slide's first sentence, then every second one, and so on while there is time. Authors' notes stay whole."""
    scripts = [(slide, [spoken(line) for line in slide.script if line]) for slide in slides if not slide.speech]
    heard: set[str] = set()
    for _, script in scripts:  # An explanation is given once.
        script[1:] = [line for line in script[1:] if line not in heard]
        heard.update(script)
    left = _PLANNED - sum(map(_planned, slides))
    for rank in range(max((len(script) for _, script in scripts), default=0)):
        for slide, script in scripts:
            if rank < len(script):
                said, before = slide.speech, _planned(slide)
                slide.speech = f"{said} {script[rank]}".strip()
                if rank and _planned(slide) - before > left:
                    slide.speech, script[rank:] = said, []
                left -= _planned(slide) - before


def _share(slides: Sequence[Slide], speakers: Sequence[str]) -> None:
    """Slides with no speaker go to those who have none: consecutive ones, for about as long each."""
    free = [slide for slide in slides if not slide.speaker]
    idle = ([name for name in speakers if all(slide.speaker != name for slide in slides)] or speakers)[: len(free)]
    ends, starts = np.cumsum([_planned(slide) for slide in free]), [0]
    for turn in range(1, len(idle)):
        ideal = int(np.abs(ends - ends[-1] * turn / len(idle)).argmin()) + 1
        starts.append(min(max(ideal, starts[-1] + 1), len(free) - len(idle) + turn))
    for index, slide in enumerate(free if idle else ()):
        slide.speaker = idle[int(np.searchsorted(starts, index, side="right")) - 1]


def write_notes(talk: Sequence[Slide], speakers: Sequence[str], recorded: Mapping[int, float] | None = None) -> None:
    """Give each slide its words, speaker and time. `recorded` has the seconds of recordings, by slide number."""
    _cut(talk)
    _share(talk, speakers)
    start = 0.0
    for number, slide in enumerate(talk, 1):
        seconds = (
            max([recorded[number], *map(playing_time, slide.pictures())])
            if recorded and number in recorded
            else _planned(slide)
        )
        slide.seconds = math.ceil(seconds * FRAMES_PER_SECOND - 1e-6) / FRAMES_PER_SECOND
        who = f"{slide.speaker}, " * bool(slide.speaker)
        slide.notes = f"[{who}{clock(start)}-{clock(start + slide.seconds)}]\n{slide.speech}"
        start += slide.seconds


def speaking_times(
    talk: Sequence[Slide], speakers: Sequence[str], heard: Mapping[int, float] | None
) -> dict[str, float]:
    """By their recordings if there are any, and otherwise by their notes."""
    times = dict.fromkeys(speakers, 0.0)
    for number, slide in enumerate(talk, 1):
        if slide.speaker:
            times[slide.speaker] += _saying(slide.speech) if heard is None else heard.get(number, 0.0)
    return times


def time_warnings(talk: Sequence[Slide], times: Mapping[str, float]) -> Iterator[str]:
    if (total := sum(slide.seconds for slide in talk)) >= TIME_LIMIT:
        yield f"The talk lasts {clock(total)}, which is not under ten minutes. Drop slides, or say less."
    yield from (f"{name} never speaks. Give them a slide to speak." for name, seconds in times.items() if not seconds)
