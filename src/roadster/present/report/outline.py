"""`talk.toml`: the runs of a talk, and its slides in order. Reading it runs nothing and opens no other file."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import tomli_w
from pydantic import AfterValidator, BeforeValidator, Field, StrictBool, StrictStr, ValidationError

from roadster.analysis.arguments import LARGEST_SEED
from roadster.scenario.faults import input_error
from roadster.scenario.model import require_format
from roadster.scenario.problems import KeyPath, Problem, suggestion
from roadster.scenario.quantities import Quantity
from roadster.scenario.section import FROZEN, Frozen, Section, names, source
from roadster.scenario.tables.text import MEGABYTE, read_text
from roadster.scenario.toml_text import parse_toml

OUTLINE = "talk.toml"
MOST_SCENARIOS, MOST_SPEAKERS, MOST_RUNS, MOST_SLIDES, MOST_STEPS = 24, 8, 1_000_000, 200, 6
DEFAULT_RUNS = 500

OfAll = Literal["title", "question", "assumptions", "checks", "summary", "lessons", "warnings"]
OfOne = Literal[
    "geometry", "free-body", "equations",
    "animation", "results", "inputs", "motion", "rotation", "path", "strobe", "thrust-ratio",
    "ramp", "ramp-balance", "impacts", "air", "propellant", "tyres", "track", "joints", "reactions", "trace",
    "agreement", "closed-forms", "refinement", "convergence", "energy", "momentum", "replay",
    "study", "spread", "influence", "grid", "design", "fit", "modes",
]  # fmt: skip
OfTwo = Literal["side-by-side", "difference", "cause"]
OF_ALL, OF_ONE, OF_TWO = (get_args(kinds) for kinds in (OfAll, OfOne, OfTwo))

_HEADING = """\
# The outline of the talk. Edit it, then run: roadster report talk.toml
# Each { } is a slide. Move it, delete it, or give it a title, caption, bullets, picture, notes or speaker:
#     { show = "animation", run = "RUN", speaker = "Ana", notes = "It lands at {RUN.touchdown_speed}." },
#     { title = "Our rig", picture = "rig.jpg", bullets = ["One", "Two"] },
# A run takes your own solver's results as trajectory = "FILE.csv". Paths start from this folder.
"""


def _text(most: int) -> AfterValidator:
    def check(text: str) -> str:
        if not 0 < len(text.strip()) <= most:
            raise Problem(f"has {len(text.strip()):,} characters. Give from 1 to {most:,}.")
        return text.strip()

    return AfterValidator(check)


def _list(most: int) -> BeforeValidator:
    """One text may stand for a list of one."""

    def check(items: Any) -> Any:
        if isinstance(items, list) and len(items) > most:
            raise Problem(f"has {len(items):,} entries. Keep to {most:,}.")
        return [items] if isinstance(items, str) else items

    return BeforeValidator(check)


def _whole(most: int) -> BeforeValidator:
    def check(value: Any) -> Any:
        if type(value) is not int or not 0 <= value <= most:
            raise Problem(f"is not a whole number from 0 to {most:,}.")
        return value

    return BeforeValidator(check)


def _file(name: str) -> str:
    if re.search(r"[\x00-\x1f]", name):
        raise Problem("holds a control character. Write paths with / in place of \\.")
    return name.replace("\\", "/")


Name = Annotated[StrictStr, _text(40)]
File = Annotated[StrictStr, _text(1000), AfterValidator(_file)]


def step_seconds(written: str) -> float:
    """A key of `steps`: "2 ms", or a number of seconds."""
    value: float | str = written
    with suppress(ValueError):
        value = float(written)
    seconds = 0.0 if written.lstrip().startswith("=") else Quantity("s").validate(value)
    if not 0 < seconds < 1e6:
        raise Problem('is not a step. Write one such as "2 ms".')
    return float(seconds)


class Run(Section):
    """A scenario, or a folder that a command wrote; and what the authors' own solver made of it."""

    scenario: File
    set: dict[str, Any] = Field(default_factory=dict)
    trajectory: File | None = None
    steps: dict[str, File] = Field(default_factory=dict)

    @classmethod
    def _as_table(cls, data: Any) -> dict[str, Any]:
        return super()._as_table({"scenario": data} if isinstance(data, str) else data)

    def _check(self) -> None:
        sizes = set()
        for step in self.steps:
            try:
                sizes.add(step_seconds(step))
            except Problem as problem:
                raise Problem(str(problem), "steps", step) from None
        if self.steps and not 2 <= len(sizes) == len(self.steps) <= MOST_STEPS:
            raise Problem(
                f'needs 2 to {MOST_STEPS} different steps, as in {{ "2 ms" = "a.csv", "1 ms" = "b.csv" }}.', "steps"
            )

    def settings(self) -> dict[str, Any]:
        """As --set gives them. TOML makes tables of a dotted key that is not in quotes."""

        def flat(table: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
            for key, value in table.items():
                yield from (
                    flat(value, f"{prefix}{key}.") if isinstance(value, dict) and value else [(prefix + key, value)]
                )

        return dict(flat(self.set, ""))


class Entry(Section):
    """One slide; or with several kinds to `show`, one of each."""

    show: Annotated[tuple[StrictStr, ...], _list(len(OF_ONE))] = ()
    run: StrictStr | None = None
    against: StrictStr | None = None
    columns: Annotated[tuple[StrictStr, ...], _list(16)] = ()
    title: Annotated[StrictStr, _text(120)] | None = None
    caption: Annotated[StrictStr, _text(300)] | None = None
    bullets: Annotated[tuple[Annotated[StrictStr, _text(300)], ...], _list(10)] = ()
    picture: File | None = None
    notes: Annotated[StrictStr, _text(5000)] | None = None
    speaker: Name | None = None

    @classmethod
    def _as_table(cls, data: Any) -> dict[str, Any]:
        return super()._as_table({"show": data} if isinstance(data, str) else data)

    def _check(self) -> None:
        for kind in self.show:
            if kind not in (kinds := (*OF_ALL, *OF_ONE, *OF_TWO)):
                raise Problem(f"has an unknown kind of slide. {suggestion(kind, kinds)}", "show")
        if not self.show and not self.title:
            raise Problem("has neither show nor title. Give one.")
        own = [key for key in ("title", "caption", "bullets", "picture", "notes") if getattr(self, key)]
        if len(self.show) > 1 and own:
            raise Problem("would go on several slides. Give each kind to show its own { }.", own[0])
        if self.show and self.bullets and self.picture:
            raise Problem("has no room beside the bullets. Give it a slide of its own.", "picture")
        if self.against and not {*self.show} & {*OF_TWO, "study"}:
            raise Problem(f"is only for {', '.join(OF_TWO)} and study. Remove it.", "against")
        if not self.against and {*self.show} & {*OF_TWO}:
            raise Problem("is missing. Name the run to compare with.", "against")
        if self.columns and self.show != ("inputs",):
            raise Problem('is only for show = "inputs". Remove it.', "columns")


class Part(Section):
    name: Name
    speaker: Name | None = None
    appendix: StrictBool = False
    slides: Annotated[tuple[Entry, ...], _list(MOST_SLIDES)] = ()


class StudySize(Section):
    runs: Annotated[int, _whole(MOST_RUNS)] = DEFAULT_RUNS
    seed: Annotated[int, _whole(LARGEST_SEED)] = 0


class Outline(Section):
    """With no sections, the talk is the one that `roadster report` would make of its runs."""

    format: Annotated[int, BeforeValidator(require_format)] = 1
    title: Annotated[StrictStr, _text(120)]
    speakers: Annotated[tuple[Name, ...], _list(MOST_SPEAKERS)] = ()
    template: File | None = None
    code: Annotated[tuple[File, ...], _list(100)] = ()
    study: StudySize = Field(default_factory=StudySize)
    runs: Annotated[Mapping[str, Run], names(MOST_SCENARIOS), FROZEN] = Frozen()
    sections: Annotated[tuple[Part, ...], _list(MOST_SLIDES)] = ()

    def entries(self) -> Iterator[tuple[KeyPath, Part, Entry]]:
        for number, part in enumerate(self.sections):
            yield from ((("sections", number, "slides", index), part, own) for index, own in enumerate(part.slides))

    def _check(self) -> None:
        if len(set(self.speakers)) < len(self.speakers):
            raise Problem("has a name twice. Tell them apart, as by an initial.", "speakers")
        if (count := sum(len(entry.show) or 1 for *_, entry in self.entries())) > MOST_SLIDES:
            raise Problem(f"have {count:,} slides. Keep to {MOST_SLIDES}.", "sections")
        if not (self.runs or self.sections):
            raise Problem('is missing. Add a run, as in runs.jump = "jump".', "runs")
        if self.sections and all(part.appendix for _, part, _ in self.entries()):
            raise Problem("have no slide outside the appendix. Add one.", "sections")
        for path, part, entry in self.entries():
            for speaker, place in ((part.speaker, path[:2]), (entry.speaker, path)):
                if speaker and speaker not in self.speakers:
                    hint = suggestion(speaker, self.speakers) if self.speakers else ""
                    raise Problem(f"is not among the speakers. Add the name there. {hint}".strip(), *place, "speaker")
            for key in ("run", "against"):
                if (name := getattr(entry, key)) is not None and name not in self.runs:
                    raise Problem(f"is not one of [runs]. {suggestion(name, self.runs)}", *path, key)
            needed = {*entry.show} - {*OF_ALL} if self.runs else {*entry.show} - {"title"}
            if needed and entry.run is None and len(self.runs) != 1:
                raise Problem("is missing. Name one of [runs].", *path, "run")
            if entry.against and entry.against == (entry.run or next(iter(self.runs))):
                raise Problem("is the run itself. Name another.", *path, "against")

    def document(self) -> dict[str, Any]:
        def plain(value: Any) -> Any:
            if isinstance(value, Section):
                return {key: plain(item) for key, item in source(value).items() if item not in ((), {})}
            if isinstance(value, Mapping):
                return {key: plain(item) for key, item in value.items()}
            return [plain(item) for item in value] if isinstance(value, tuple | list) else value

        return dict(plain(self))

    def changed(self, changes: Mapping[str, Any]) -> "Outline":
        """A copy with other values of its own keys, as the command's options give them."""
        document = self.document()
        document["study"] = document.get("study", {}) | changes.get("study", {})
        return as_outline(document | {key: value for key, value in changes.items() if key != "study"}, "The options")

    def with_files(self, place: Callable[[str, str], str]) -> "Outline":
        """A copy in which each path is what `place` makes of its key and itself."""

        def moved(table: dict[str, Any], *keys: str) -> None:
            table.update({key: place(key, table[key]) for key in keys if key in table})

        document = self.document()
        moved(document, "template")
        document["code"] = [place("code", name) for name in self.code]
        for run in document.get("runs", {}).values():
            moved(run, "scenario", "trajectory")
            run["steps"] = {step: place("trajectory", name) for step, name in run.get("steps", {}).items()}
        for part in document.get("sections", ()):
            for entry in part.get("slides", ()):
                moved(entry, "picture")
        return as_outline(document, OUTLINE)


def as_outline(document: Mapping[str, Any], origin: str) -> Outline:
    try:
        return Outline.model_validate(document)
    except ValidationError as error:
        raise input_error(error, document, lambda path: origin) from None


def parse_outline(text: str, path: Path) -> Outline:
    return as_outline(parse_toml(text, path), str(path))


def read_outline(path: Path) -> Outline:
    return parse_outline(read_text(path, MEGABYTE), path)


def is_outline(path: Path) -> bool:
    """By its name, or by a table that no scenario has."""
    if path.suffix.lower() != ".toml" or not os.path.isfile(path):  # noqa: PTH113 (Path raises on a name too long)
        return False
    keys = parse_toml(read_text(path), path).keys()
    return not keys & {"bodies", "extends"} and (path.name == OUTLINE or bool(keys & {"runs", "sections"}))


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(_pair(key, item) for key, item in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(_inline, value)) + "]"
    return tomli_w.dumps({"v": value}).removeprefix("v = ").removesuffix("\n")


def _pair(key: str, value: Any) -> str:
    value = value[0] if key == "show" and isinstance(value, list) and len(value) == 1 else value
    return tomli_w.dumps({key: 0}).removesuffix("0\n") + _inline(value)


def outline_text(outline: Outline) -> str:
    """With a line for each run and each slide."""
    document = outline.document()
    runs, sections = document.pop("runs", {}), document.pop("sections", ())
    top = {"format": 1, "title": "", "speakers": [], "code": []} | document | {"study": outline.study.model_dump()}
    lines = [_HEADING, *(_pair(key, value) for key, value in top.items()), "", "[runs]"]
    lines += [_pair(name, run if len(run) > 1 else run["scenario"]) for name, run in runs.items()]
    for part in sections:
        slides = [f"    {_inline(entry)}," for entry in part.pop("slides", ())]
        lines += ["", "[[sections]]", *(_pair(key, value) for key, value in part.items()), "slides = [", *slides, "]"]
    return "\n".join([*lines, ""])
