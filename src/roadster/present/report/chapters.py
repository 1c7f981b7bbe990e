"""The runs of a report, and how they relate: which is a variant of which, and which mends a failure."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from roadster.analysis.compare.variants import changed_settings
from roadster.analysis.verify import Verification
from roadster.present import style
from roadster.present.report.content import Picture
from roadster.present.scene import Scene
from roadster.present.scene.from_result import scene_from_result
from roadster.present.scene.mechanism import last_link
from roadster.results import Result
from roadster.results.verdict import limits_of, shown
from roadster.scenario import Body, Scenario

_FEW_CHANGES = 8
"""Settings in which a run may differ from an earlier one and still be told as its variant."""


@dataclass(frozen=True, eq=False)
class Chapter:
    key: str  # unique, and safe as a file's name
    label: str  # such as "Stage 2", or nothing
    verification: Verification

    @property
    def result(self) -> Result:
        return self.verification.result

    @property
    def scenario(self) -> Scenario:
        return self.result.scenario

    @property
    def name(self) -> str:
        return style.plain(self.scenario.name, 24)

    @property
    def heading(self) -> str:
        return f"{self.label}, {self.name}" if self.label else self.name

    @cached_property
    def scene(self) -> Scene:
        return scene_from_result(self.result)

    @cached_property
    def subject(self) -> str:
        """The body that the run is about."""
        bodies = self.scenario.bodies
        last = last_link(self.scenario) if self.scenario.joints else ""
        return max(
            bodies, key=lambda name: (bool(bodies[name].requirements), name == last, bool(bodies[name].contacts))
        )

    @property
    def body(self) -> Body:
        return self.scenario.bodies[self.subject]

    @cached_property
    def turns(self) -> bool:
        """Whether its body turns by enough to be worth a slide."""
        return bool(np.ptp(self.result.vector(f"{self.subject}_", "roll_turns pitch_turns yaw_turns"), 0).max() > 0.05)

    def value(self, metric: str) -> float | None:
        return self.result.metrics[self.subject][metric]

    def shown(self, metric: str) -> str:
        value, limits = self.value(metric), limits_of(self.scenario, self.subject, metric)
        metric = self.scenario._metrics(self.subject)[metric]
        return shown(metric, value if limits else rounded(value), *limits).replace("*", "·")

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


def file_names(scenarios: Iterable[Scenario]) -> list[str]:
    """Numbered, so that they keep their order and differ even where the scenarios' names do not."""
    stems = (re.sub(r"[^a-z0-9]+", "-", scenario.name.lower())[:40].strip("-") for scenario in scenarios)
    return [f"{number:02}-{stem or 'run'}" for number, stem in enumerate(stems, 1)]


def nearest(chapter: Chapter, others: Iterable[Chapter], most: float = np.inf) -> Chapter | None:
    """The run of the same bodies whose scenario differs in the fewest settings."""
    alike = [
        other for other in others if other is not chapter and [*other.scenario.bodies] == [*chapter.scenario.bodies]
    ]
    counts = [len(changed_settings(chapter.scenario, other.scenario)) for other in alike]
    return alike[int(np.argmin(counts))] if alike and min(counts) <= most else None


def improvement(chapter: Chapter, chapters: Sequence[Chapter]) -> Chapter | None:
    """For a run that fails, the one that passes and is most like it."""
    if chapter.result.passed:
        return None
    return nearest(chapter, (other for other in chapters if other.result.passed), 4 * _FEW_CHANGES)


def open_loop(chapter: Chapter, chapters: Sequence[Chapter]) -> Chapter | None:
    """For a run with feedback, the one without that is most like it."""
    if chapter.body.control is None:
        return None
    others = (other for other in chapters if other.result.passed and other.body.control is None)
    return nearest(chapter, others, 12 * _FEW_CHANGES)


def is_variant(chapter: Chapter, chapters: Sequence[Chapter]) -> bool:
    earlier = (other for other in chapters[: chapters.index(chapter)] if other.result.passed)
    return nearest(chapter, earlier, _FEW_CHANGES) is not None or open_loop(chapter, chapters) is not None
