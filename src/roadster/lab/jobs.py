"""Designs and studies, which run beside the playback and report their progress."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from roadster.errors import InputError, SolverError
from roadster.lab import controls, markup
from roadster.lab.bench import Bench, Panel
from roadster.lab.draft import Draft
from roadster.lab.inputs import with_unit, written
from roadster.lab.runner import Task, Watch
from roadster.present import style
from roadster.results import simulate
from roadster.scenario import Scenario
from roadster.wording import percent

MOST_RUNS = 1_000_000
_CAUSES_SHOWN = 8
_FIGURES = (5, 7, 10, 13)  # to round a design to


class Report(NamedTuple):
    subject: Scenario  # the one that it is true of
    title: str
    text: str
    color: style.Color
    details: str


def rounded(found: Any) -> dict[str, str | float]:
    """A design's values in their units, with the fewest figures that leave its verdict as it is."""
    parameters = found.scenario.parameters
    for figures in _FIGURES:
        values = {
            name: with_unit(parameters[name], f"{value / parameters[name].scale:.{figures}g}")
            for name, value in found.parameters.items()
        }
        with suppress(InputError, SolverError):
            if simulate(found.scenario.with_parameters(values)).passed == found.result.passed:
                return values
    return dict(found.parameters)


class Jobs(Panel):
    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self._task: Task | None = None
        self._kind = ""  # of the job under way
        self._count: Callable[[], str] = str
        self._numbers = {"Study runs": 1000, "Seed": 0}
        self._reports: dict[tuple[str, str], Report] = {}  # by workspace and kind

    def _set(self, label: str, least: int, most: int, entry: str) -> None:
        if not (value := controls.number(entry)).is_integer() or not least <= value <= most:
            raise InputError(f"Give a whole number from {least} to {most:,}.")
        self._numbers[label] = int(value)

    def _start(self, kind: str, work: Callable[[Watch], Any], show: Callable[[Any], None]) -> None:
        if self.bench.workspace.pending:  # It starts from what the boxes show, once that has run.
            raise InputError("A change is still running. Wait for it, or stop it.")
        self.cancel()
        self._kind, self._task = kind, self.bench.beside(kind, work, show)

    def cancel(self) -> None:
        if self._task:
            self._task.cancelled, self._task = True, None

    @property
    def task(self) -> Task | None:
        """The job under way."""
        return self._task if self._task in self.bench.others else None

    def opened(self) -> None:
        self.cancel()

    def _start_design(self) -> None:
        scenario, seed = self.bench.trial.scenario, self._numbers["Seed"]

        def work(watch: Watch) -> Any:
            from roadster.analysis.design import prepare

            designer, robust = prepare(scenario, seed, None, 1, watch)
            self._count = lambda: f"{designer.trials.runs:,} runs"
            found = designer.design(robust)
            return found, rounded(found)

        self._count = lambda: "0 runs"
        self._start("design", work, lambda outcome: self._show_design(scenario, *outcome))

    def _show_design(self, start: Scenario, found: Any, values: dict[str, str | float]) -> None:
        """Move the sliders to the design, or to the nearest miss."""
        designed, rows = start.nominal().with_parameters(values), []
        for name in values:
            bound = f" (at its {found.blocking[name]})" if name in found.blocking else ""
            both = (scenario.parameters[name] for scenario in (start, designed))
            rows.append((name + bound, *(f"{written(own, own.value)} {own.unit}" for own in both)))
            self.bench.workspace.faults.pop(f"parameter:{name}", None)
        title, color = ("Design found", style.PASS) if found.feasible else ("Nearest miss", style.FAIL)
        table = markup.table("design", ("Parameter", "Before", "Found"), rows)
        self._keep("design", Report(designed, title, f"After {found.runs:,} runs.", color, table))

        def make(draft: Draft) -> Draft:
            return draft.changed(draft.scenario.nominal().with_parameters(values))

        self.bench.change(make, "design")

    def _start_study(self) -> None:
        scenario, runs, seed = self.bench.trial.scenario, self._numbers["Study runs"], self._numbers["Seed"]

        def work(watch: Watch) -> Any:
            from roadster.analysis.study import study

            return study(scenario, runs, seed, progress=watch)

        self._count = lambda: f"{round(self.task.fraction * runs) if self.task else 0:,} of {runs:,} runs"
        self._start("study", work, partial(self._show_study, scenario))

    def _show_study(self, subject: Scenario, study: Any) -> None:
        low, high = study.interval
        text = f"{study.passes:,} of {len(study):,} runs; 95 % interval {100 * low:.1f} to {100 * high:.1f} %."
        causes = [(cause, f"{runs:,}") for cause, runs in study.causes.items()]
        details = markup.table("causes", ("Cause of failure", "Runs"), causes[:_CAUSES_SHOWN])
        details += "".join(markup.note(f"Warning: {warning}") for warning in study.warnings)
        self._keep("study", Report(subject, f"{percent(study.pass_rate)} pass", text, style.TRAIL, details))

    def _keep(self, kind: str, report: Report) -> None:
        self._reports[self.bench.workspace.title, kind] = report

    def _section(self, kind: str, start: Callable[[], None], possible: bool, about: str) -> str:
        bench, running = self.bench, self.task is not None and self._kind == kind
        tools = [controls.button(bench, kind, kind.title(), start, "main", possible and self.task is None)]
        tools += [controls.button(bench, "cancel", "Cancel", self.cancel)] * running
        parts = [markup.note(about), markup.row(*tools), controls.fault(bench, kind), markup.slot("progress") * running]
        if (report := self._reports.get((bench.workspace.title, kind))) and kind not in bench.workspace.pending:
            if report.subject != bench.trial.scenario:
                text = f"The inputs have changed since. Then: {report.title.lower().replace('design ', '')}."
                report = report._replace(title=f"Earlier {kind}", text=f"{text} {report.text}", color=style.MUTED)
            parts += [markup.banner(f"{kind}-report", report.title, report.text, report.color), report.details]
        return "".join(parts)

    def html(self) -> str:
        scenario = self.bench.scenario
        varied = ", ".join(list(scenario.design.vary)[:20]) if scenario.design else ""
        scattered = ", ".join(list(scenario.scatter)[:20])
        design = f"Varies {varied} until every requirement holds." if varied else "The scenario has no [design.vary]."
        study = f"Counts the runs that pass with scatter in {scattered}." if scattered else "It has no [scatter]."
        boxes = [
            controls.slider(
                self.bench, f"jobs:{label}", label, str(self._numbers[label]), partial(self._set, label, *span)
            )
            for label, span in {"Study runs": (1, MOST_RUNS), "Seed": (0, 10**15)}.items()
        ]
        return "".join(
            [
                self._section("design", self._start_design, bool(varied), design),
                self._section("study", self._start_study, bool(scattered), study),
                *boxes,
            ]
        )

    def live(self) -> dict[str, str]:
        if (task := self.task) is None:
            return {}
        text = f"{self._count()} in {task.seconds:.0f} s"
        if self._kind == "design":
            text += ". A search cannot tell how long it has left."
        elif left := task.seconds_left:
            text += f", {markup.time_left(left)}"
        return {"progress": f'<progress value="{task.fraction:.2f}"></progress>{markup.note(text)}'}
