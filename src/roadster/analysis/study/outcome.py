"""A finished study, and the questions that it answers."""

from collections import Counter
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from roadster.analysis.study import statistics
from roadster.analysis.study.folder import FORMAT, Stored
from roadster.analysis.study.notices import notices
from roadster.analysis.study.plan import CAUSE_SEPARATOR, Plan
from roadster.analysis.study.table import Table
from roadster.results import Result, simulate
from roadster.results.frames import data_frame
from roadster.scenario import Scenario
from roadster.scenario.problems import suggestion

_INFLUENCE_ROWS = 200_000  # enough to fix a share to three decimals


class Study:
    """The rows of a study. `study[column]` is an array with an entry for each run, and NaN stands for null."""

    def __init__(self, plan: Plan, table: Table, replayable: bool = True) -> None:
        self._plan, self._table, self._replayable = plan, table, replayable

    def __len__(self) -> int:
        return self._table.count

    def __contains__(self, column: str) -> bool:
        return column in self.columns

    def __iter__(self) -> Any:
        return iter(self.columns)

    def __getitem__(self, column: str) -> NDArray[Any]:
        if column not in self.columns:
            raise KeyError(f"{column!r} is not a column of this study. {suggestion(str(column), self.columns)}")
        if column == "run":
            return np.arange(len(self))
        if column == "passed":
            return np.asarray(self._table.column("cause") == 0)
        if column == "cause":
            return np.asarray(np.array(list(self._table.causes), dtype=object)[self._table.column(column).astype(int)])
        return self._table.column(column)

    def __repr__(self) -> str:
        return f"<Study of {self.scenario.name}: {self.passes:,} of {len(self):,} runs pass>"

    def __str__(self) -> str:
        from roadster.analysis.study.summary import study_lines  # which imports this module

        return "\n".join(study_lines(self))

    @property
    def scenario(self) -> Scenario:
        return self._plan.scenario

    @property
    def seed(self) -> int:
        return self._plan.seed

    @property
    def grid(self) -> dict[str, tuple[float, ...]]:
        return dict(self._plan.grid)

    @property
    def parameters(self) -> tuple[str, ...]:
        """Those that differ from run to run: the grid's, then the scattered ones."""
        return self._plan.inputs

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return self._plan.columns

    @cached_property
    def passes(self) -> int:
        return int(self["passed"].sum())

    @property
    def pass_rate(self) -> float:
        return self.passes / len(self)

    @property
    def interval(self) -> tuple[float, float] | None:
        """The pass rate's 95 % confidence interval. None for a plain grid, where nothing is left to chance."""
        return statistics.wilson_interval(self.passes, len(self)) if self._plan.scatters else None

    @cached_property
    def causes(self) -> dict[str, int]:
        """How many runs failed for each reason, commonest first. A run may have several."""
        counts: Counter[str] = Counter()
        runs = np.bincount(self._table.column("cause").astype(int), minlength=len(self._table.causes))
        for text, count in zip(self._table.causes, runs.tolist(), strict=True):
            if text and count:
                counts.update(dict.fromkeys(text.split(CAUSE_SEPARATOR), count))
        return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))

    @cached_property
    def influence(self) -> dict[str, dict[str, float]]:
        """For `passed` and each metric that varies, the share of its variance that each parameter explains alone."""
        rows = max(1, _INFLUENCE_ROWS // self._plan.cells) * self._plan.cells
        sampled = self._plan.scatters
        # With scatter, a step needs several runs, or it would seem to explain their draws as well.
        stepped = {name for name, axis in self.grid.items() if not sampled or min(rows, len(self)) >= 4 * len(axis)}
        groups = {name: statistics.slices(self._table.column(name, rows), name in stepped) for name in self.parameters}
        found = {}
        for column in ("passed", *self._plan.outputs):
            values = self["passed"][:rows].astype(float) if column == "passed" else self._table.column(column, rows)
            if shares := statistics.explained_shares(groups, values, sampled):
                found[column] = dict(sorted(shares.items(), key=lambda item: -item[1]))
        return found

    @property
    def pass_map(self) -> NDArray[np.float64] | None:
        """The pass rate in each cell of the grid, with an axis for each of its parameters."""
        return self["passed"].reshape(-1, *self._plan.shape).mean(axis=0) if self._plan.grid else None

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        return notices(self._plan)

    def scenario_of(self, run: int) -> Scenario:
        """One row as an ordinary scenario."""
        return Stored(self._plan, len(self), not self._replayable).scenario_of(run)

    def replay(self, run: int) -> Result:
        """One row as a full run."""
        return simulate(self.scenario_of(run))

    def summary(self) -> dict[str, Any]:
        """What summary.json holds."""
        metrics: dict[str, dict[str, Any]] = {body: {} for body in self.scenario.bodies}
        for column, (body, metric) in self._plan.outputs.items():
            metrics[body][metric] = statistics.landmarks(self[column])
        pass_map = self.pass_map
        return {
            "format": FORMAT,
            "name": self.scenario.name,
            "seed": self.seed,
            "runs": len(self),
            "passes": self.passes,
            "pass_rate": self.pass_rate,
            "confidence": statistics.CONFIDENCE,
            "interval": self.interval and list(self.interval),
            "causes": self.causes,
            "influence": self.influence,
            "parameters": {name: statistics.landmarks(self[name]) for name in self.parameters},
            "metrics": metrics,
            "grid": {name: list(axis) for name, axis in self.grid.items()},
            "pass_map": None if pass_map is None else pass_map.tolist(),
            "warnings": list(self.warnings),
        }

    def to_frame(self) -> Any:
        """The rows as a pandas DataFrame, indexed by run."""
        return data_frame({column: self[column] for column in self.columns}).set_index("run")
