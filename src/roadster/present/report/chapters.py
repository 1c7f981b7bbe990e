"""The runs of a talk: each scenario, what Roadster makes of it, and what the authors' own solver made of it."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from roadster.analysis.compare import Comparison, compare
from roadster.analysis.compare.conventions import Misreading
from roadster.analysis.compare.table_run import TableRun
from roadster.analysis.derive import Derivation, derive
from roadster.analysis.design.outcome import DESIGNED
from roadster.analysis.motion import is_mechanism
from roadster.analysis.study import Study, open_study, study
from roadster.analysis.verify import Verification, verify
from roadster.errors import InputError
from roadster.present import style
from roadster.present.report.content import Picture
from roadster.present.report.outline import Outline, Run, StudySize, step_seconds
from roadster.present.scene import Scene
from roadster.present.scene.from_result import scene_from_result
from roadster.present.scene.mechanism import last_link
from roadster.results import Result, simulate
from roadster.results.result import Stored
from roadster.results.summary import Summary
from roadster.results.verdict import limits_of, shown
from roadster.scenario import Body, Scenario, load
from roadster.scenario.examples import example_files
from roadster.scenario.loading import descent

# For each command whose folder makes slides: the file that marks it, its scenario, and what else the slides read.
FOLDERS = {
    "design": ("design.json", "designed.toml"),
    "fit": ("fit.json", "fitted.toml", "errors.csv"),
    "study": ("study.json", "scenario.toml", "runs.csv", "summary.json"),
    "modes": ("modes.json", "linearised.toml", "locus.png", "mode-[0-9]*.gif"),
}


@dataclass(eq=False)
class Simulated:
    """Roadster's work on a scenario, each part done when a slide first needs it."""

    result: Result
    size: StudySize = field(default_factory=StudySize)
    stored_study: Path | None = None

    @cached_property
    def verification(self) -> Verification:
        return verify(self.result.scenario)

    @property
    def failed_a_check(self) -> bool:
        return "verification" in vars(self) and not self.verification.passed

    @cached_property
    def derivation(self) -> Derivation:
        return derive(self.result.scenario)

    @property
    def has_study(self) -> bool:
        scenario = (
            self.result.scenario
        )  # Scatter on recorded inputs would say nothing of the controller that gave them.
        return bool(self.stored_study or (self.size.runs and scenario.scatter and not scenario._replays))

    @cached_property
    def study(self) -> Study:
        if self.stored_study:
            return open_study(self.stored_study)
        return study(self.result.scenario, self.size.runs, self.size.seed)


@dataclass(frozen=True, eq=False)
class Chapter:
    key: str  # unique, and safe as a file's name
    name: str
    roadster: Simulated
    line: tuple[str, ...] = ()  # the scenario's name, and then those of its ancestors
    folder: Path | None = None
    command: str = ""  # that wrote the folder
    own: TableRun | None = None
    comparison: Comparison | None = None
    steps: Mapping[float, TableRun] = field(default_factory=dict)  # the authors' runs by their steps, longest first

    @property
    def result(self) -> Result:
        """The run that the slides show: the authors' own, if they gave one."""
        return self.own or self.roadster.result

    @cached_property
    def by_roadster(self) -> "Chapter":
        return replace(self, key=f"{self.key}-roadster", own=None, comparison=None, steps={}) if self.own else self

    @property
    def solver(self) -> str:
        return f"our own solver ({style.plain(self.own.path.name, 40)})" if self.own else "Roadster"

    @property
    def verification(self) -> Verification:
        return self.roadster.verification

    @property
    def scenario(self) -> Scenario:
        return self.result.scenario

    @cached_property
    def scene(self) -> Scene:
        if self.own is None:
            return replace(scene_from_result(self.result), title=self.name)
        # A scene reads forces too. Zeros stand in for them, and draw no arrows.
        columns = dict.fromkeys(self.roadster.result.columns, 0 * self.own["t"]) | {n: self.own[n] for n in self.own}
        padded = Result(self.scenario, Stored(columns, tuple(self.own.events), Summary({}, {}, 0, (), None)))
        scene = scene_from_result(padded)
        cues = [replace(cue, text=cue.text.rpartition(" at ")[0] or cue.text) for cue in scene.cues]
        return replace(scene, title=self.name, arrows=(), force_scale=0.0, cues=tuple(cues))

    @cached_property
    def subject(self) -> str:
        """The body that the run is about."""
        bodies = self.scenario.bodies
        last = last_link(self.scenario) if self.scenario.joints else ""

        def interest(name: str) -> tuple[bool, ...]:
            moves = self.is_mechanism and bool(self.roadster.result[f"{name}_speed"].max() > 1e-6)
            return bool(bodies[name].requirements), moves, name == last, bool(bodies[name].contacts)

        return max(bodies, key=interest)

    @property
    def noun(self) -> str:
        return f"the {style.plain(self.subject, 24)}"

    @property
    def body(self) -> Body:
        return self.scenario.bodies[self.subject]

    @cached_property
    def turns(self) -> bool:
        """Whether its body turns by enough to be worth a slide."""
        return bool(np.ptp(self.result.vector(f"{self.subject}_", "roll_turns pitch_turns yaw_turns"), 0).max() > 0.05)

    @property
    def is_mechanism(self) -> bool:
        return is_mechanism(self.scenario)

    @property
    def thrusts(self) -> bool:
        return bool(self.roadster.result.metrics[self.subject]["thrust_impulse"])

    def value(self, metric: str) -> float | None:
        return self.result.metrics[self.subject].get(metric)

    def shown(self, metric: str, body: str = "") -> str:
        return metric_text(self.result, body or self.subject, metric)

    def whose(self, body: str) -> str:
        """The body's name and a space, where there are several to tell apart."""
        return f"{style.plain(body, 12)} " if len(self.scenario.bodies) > 1 else ""

    def figure(self, key: str, description: str, draw: Callable[..., Any], *arguments: Any) -> Picture:
        return Picture(f"{self.key}-{key}", description, partial(draw, *arguments))

    def times(self, kind: str) -> list[float]:
        return [event.t for event in self.result.events if (event.kind, event.body) == (kind, self.subject)]


def rounded(value: float | None) -> float | None:
    """Zero for what is only the solver's noise."""
    return 0.0 if value is not None and abs(value) < 5e-5 else value


def metric_text(result: Result, body: str, metric: str) -> str:
    """Noise reads as zero, unless a limit is so near that it matters."""
    value, limits = result.metrics[body].get(metric), limits_of(result.scenario, body, metric)
    far = all(limit is None or abs(limit) > 10 * abs(value or 0) for limit in limits)
    known = result.scenario._metrics(body).get(metric, metric)
    text = shown(known, rounded(value) if far else value, *limits).replace("*", "·")
    return text.removesuffix("s") if text in ("1 turns", "-1 turns") else text


def folder_command(path: Path) -> str:
    """The command that wrote a folder, if it is one that makes slides."""
    return next((command for command, (mark, *_) in FOLDERS.items() if (path / mark).is_file()), "")


def scenario_line(name: str, base: Path) -> list[tuple[Path, str]]:
    """As `descent`, and a command's folder stands for the scenario in it."""
    known = name in example_files() and not (base / name).is_file()
    command = "" if known else folder_command(base / name)
    return descent(f"{name}/{FOLDERS[command][1]}" if command else name, base)


def _own_run(reference: Result, path: Path) -> tuple[TableRun, Comparison]:
    if path.suffix.lower() == ".toml" or path.is_dir() or not path.exists():
        raise InputError(f"{path}: is not a table. Name the file that your solver wrote, with its times and positions.")
    comparison = compare(reference.scenario, path.absolute())
    if misread := [cause.text for cause in comparison.causes if isinstance(cause, Misreading)]:
        raise InputError(f"{path}: cannot be shown as it is written. {' '.join(misread)}")
    return TableRun(reference, path), comparison


def _chapter(key: str, name: str, run: Run, base: Path, size: StudySize) -> Chapter:
    line = scenario_line(run.scenario, base)
    scenario, folder = load(line[0][0], run.settings()), line[0][0].parent
    # Once its scenario is changed, a folder's findings are no longer about it.
    command = folder_command(folder) if (base / run.scenario) == folder and not run.set else ""
    roadster = Simulated(simulate(scenario), size, folder if command == "study" else None)
    names = [kin for _, own in line for kin in dict.fromkeys([own, own.removesuffix(DESIGNED)])]
    chapter = Chapter(key, name, roadster, tuple(names), folder if command else None, command)
    files = {step_seconds(step): base / file for step, file in run.steps.items()}
    if not (run.trajectory or files):
        return chapter
    own, comparison = _own_run(roadster.result, base / run.trajectory if run.trajectory else files[min(files)])
    steps = {s: own if files[s] == own.path else TableRun(roadster.result, files[s]) for s in sorted(files)[::-1]}
    return replace(chapter, own=own, comparison=comparison, steps=steps)


def open_chapters(outline: Outline, base: Path) -> Iterator[Chapter]:
    """Keys are numbered, so that files keep their order and differ on a system that ignores case."""
    for number, (name, run) in enumerate(outline.runs.items(), 1):
        stem = re.sub(r"[^a-z0-9]+", "-", name.lower())[:40].strip("-")
        yield _chapter(f"{number:02}-{stem or 'run'}", name, run, base, outline.study)
