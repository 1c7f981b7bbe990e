"""Designs and studies, which run beside the playback and report their progress."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any

import viser

from roadster.errors import InputError
from roadster.lab import markup
from roadster.lab.bench import Bench, Panel
from roadster.present import style
from roadster.scenario import Scenario

MOST_RUNS = 1_000_000
_CAUSES_SHOWN = 8


class _Cancelled(Exception):
    pass


class Jobs(Panel):
    def __init__(self, bench: Bench) -> None:
        self._bench, gui = bench, bench.gui
        self._cancelled: threading.Event | None = None  # of the job under way
        self._subject: Scenario | None = None  # what the report is about
        self._design = bench.button("Design", self._start_design, icon=viser.Icon.TARGET_ARROW)
        self._design_note = gui.add_html("")
        self._study = bench.button("Study", self._start_study, icon=viser.Icon.DICE_5)
        self._study_note = gui.add_html("")
        self._runs = gui.add_number("Study runs", 1000, step=1)
        self._seed = gui.add_number("Seed", 0, step=1)
        self._bar: Any = gui.add_progress_bar(0.0, visible=False, animated=True)
        self._cancel = bench.button("Cancel", self.cancel, color="red", visible=False)
        self._report, self._stale = gui.add_html(""), gui.add_html("")

    def _start_design(self) -> None:
        from roadster.analysis.design import design

        self._start(partial(design, seed=self._seed.value), self._show_design)

    def _start_study(self) -> None:
        from roadster.analysis.study import study

        if not 1 <= (runs := self._runs.value) <= MOST_RUNS:
            raise InputError(f"Study runs is {runs:,}. Give 1 to {MOST_RUNS:,}, or use `roadster study`.")
        self._start(partial(study, runs=runs, seed=self._seed.value), self._show_study)

    def _start(self, job: Callable[..., Any], show: Callable[[Any], None]) -> None:
        if self._cancelled is not None:
            return
        bench, scenario = self._bench, self._bench.trial.scenario
        self._cancelled = cancelled = threading.Event()

        def progress(fraction: float) -> None:
            if cancelled.is_set():
                raise _Cancelled
            self._bar.value = round(100.0 * min(max(fraction, 0.0), 1.0), 0)

        def finish(outcome: Any) -> None:
            if not cancelled.is_set():
                self._cancelled = None
                self._enable()
                if isinstance(outcome, Exception):
                    raise outcome
                self._subject = scenario
                show(outcome)
                self._enable()

        def work() -> None:
            try:
                outcome = job(scenario, progress=progress)
            except Exception as error:  # reported on the bench's thread
                outcome = error
            bench.post(object(), partial(finish, outcome))

        self._bar.value, self._report.content, self._subject = 0.0, "", None
        self._enable()
        threading.Thread(target=work, daemon=True).start()

    def cancel(self) -> None:
        if self._cancelled is not None:
            self._cancelled.set()
            self._cancelled = None
            self._enable()

    def _show_design(self, found: Any) -> None:
        """Move the sliders to the design, or to the nearest miss."""
        bench, subject = self._bench, self._subject
        assert subject is not None
        text, rows = f"After {found.runs:,} runs.", []
        for name, value in found.parameters.items():
            old = subject.parameters[name]
            bound = f" (at its {found.blocking[name]})" if name in found.blocking else ""
            rows.append((name + bound, *(f"{figure / old.scale:.4g} {old.unit}" for figure in (old.value, value))))
        untouched = bench.trial.scenario is subject
        bench.change(bench.scenario.with_parameters(found.parameters))
        self._subject = bench.trial.scenario if untouched else subject
        heading, color = ("Design found", style.PASS) if found.feasible else ("Nearest miss", style.FAIL)
        self._report.content = markup.banner("report", heading, text, color)
        self._report.content += markup.table("design", ("Parameter", "Before", "Found"), rows)

    def _show_study(self, study: Any) -> None:
        low, high = study.interval
        text = f"{study.passes:,} of {len(study):,} runs; 95 % interval {100 * low:.1f} to {100 * high:.1f} %."
        parts = [markup.banner("report", f"{100 * study.pass_rate:.1f} % pass", text, style.TRAIL)]
        if causes := [(cause, f"{runs:,}") for cause, runs in study.causes.items()]:
            parts.append(markup.table("causes", ("Cause of failure", "Runs"), causes[:_CAUSES_SHOWN]))
        self._report.content = "".join(parts + [markup.note(f"Warning: {warning}") for warning in study.warnings])

    def opened(self) -> None:
        self.cancel()
        self._report.content, self._subject = "", None
        scenario = self._bench.scenario
        varied = ", ".join(list(scenario.design.vary)[:20]) if scenario.design else ""
        scattered = ", ".join(list(scenario.scatter)[:20])
        self._design_note.content = markup.note(
            f"Varies {varied} until every requirement holds." if varied else "The scenario has no [design.vary] table."
        )
        self._study_note.content = markup.note(
            f"Counts the runs that pass with scatter in {scattered}." if scattered else "The scenario has no [scatter]."
        )

    def changed(self, origin: Panel | None) -> None:
        self._enable()

    def _enable(self) -> None:
        scenario, busy = self._bench.trial.scenario, self._cancelled is not None
        self._design.disabled = busy or not (scenario.design and scenario.design.vary)
        self._study.disabled = busy or not scenario.scatter
        self._bar.visible = self._cancel.visible = busy
        stale = self._subject is not None and self._subject is not scenario
        self._stale.content = markup.note("The inputs have changed since this was worked out." if stale else "")
