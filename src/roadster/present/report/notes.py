"""Speaker notes: cut to the time allowed, and shared among the speakers."""

import re
from collections.abc import Sequence

import numpy as np

from roadster.present.report.content import Slide

WORDS_A_MINUTE = 135
MOST_WORDS = 9 * WORDS_A_MINUTE
"""Nine minutes, which leaves one of the ten for changing speakers and watching animations."""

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


def clock(words: int) -> str:
    return "{}:{:02}".format(*divmod(round(60 * words / WORDS_A_MINUTE), 60))


def _cut(scripts: list[list[str]]) -> list[str]:
    """Every slide's first sentence, then every second one, and so on while there is time."""
    kept: list[list[str]] = [[] for _ in scripts]
    left = MOST_WORDS
    for rank in range(max(map(len, scripts))):
        for own, script in zip(kept, scripts, strict=True):
            if len(own) == rank < len(script) and (words := len(script[rank].split())) <= left:
                own.append(script[rank])
                left -= words
    return [" ".join(own) for own in kept]


def _turns(counts: Sequence[int], speakers: int) -> list[int]:
    """Who speaks each slide: consecutive slides, about as many words each, and at least one slide for everyone."""
    ends, starts = np.cumsum(counts), [0]
    for speaker in range(1, speakers):
        ideal = int(np.abs(ends - ends[-1] * speaker / speakers).argmin()) + 1
        starts.append(min(max(ideal, starts[-1] + 1), len(counts) - speakers + speaker))
    return [int(np.searchsorted(starts, index, side="right")) - 1 for index in range(len(counts))]


def write_notes(slides: Sequence[Slide], speakers: Sequence[str]) -> int:
    """Give each spoken slide its notes. Returns the number of words."""
    talk = [slide for slide in slides if not slide.backup]
    texts = _cut([[spoken(sentence) for sentence in slide.script if sentence] for slide in talk])
    counts, said = [len(text.split()) for text in texts], 0
    for slide, text, count, turn in zip(talk, texts, counts, _turns(counts, max(len(speakers), 1)), strict=True):
        who = f"{speakers[turn]}, " if speakers else ""
        slide.notes = f"[{who}{clock(said)}-{clock(said + count)}]\n{text}"
        said += count
    return said
