"""All the checks on one scenario, and their table."""

import math
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from roadster.analysis.arguments import as_scenario
from roadster.analysis.export import write_csv, write_json
from roadster.analysis.motion import joints_on
from roadster.analysis.verify import drop, statics
from roadster.analysis.verify.energy import check_energy
from roadster.analysis.verify.findings import Evidence, Finding, not_applicable
from roadster.analysis.verify.joints import check_joints
from roadster.analysis.verify.momentum import check_momentum
from roadster.analysis.verify.refinement import check_refinement
from roadster.analysis.verify.reintegration import check_reintegration
from roadster.analysis.verify.sensitivity import check_sensitivity
from roadster.errors import InputError, SolverError
from roadster.files import Outputs, replacing
from roadster.orientation import Floats
from roadster.results import Result, simulate
from roadster.scenario import DEFAULT_TOLERANCE, Scenario
from roadster.wording import aligned

VERIFY = Outputs(
    "verify", ("verification.csv", "verification.json", "*.png", "*.svg"), {"verification.json": b'"findings"'}
)
_MARKS = {"passed": "ok", "failed": "FAIL", "chaotic": "chaos", "not applicable": "n/a"}


def digits(value: float | None, count: int) -> str:
    return "" if value is None else "none" if math.isnan(value) else f"{value:.{count}g}"


@dataclass(frozen=True, eq=False, repr=False)
class Verification:
    """What `roadster.verify` found. `curves[check][body]` holds the columns behind each figure."""

    result: Result
    findings: tuple[Finding, ...]
    horizon: float | None
    """For a chaotic run, the time up to which its path can be trusted."""
    curves: Mapping[str, Mapping[str, Mapping[str, Floats]]]

    @property
    def passed(self) -> bool:
        """Whether no check failed. Chaos is not a failure."""
        return all(finding.status != "failed" for finding in self.findings)

    @property
    def chaotic(self) -> bool:
        return self.horizon is not None

    def __repr__(self) -> str:
        return f"<Verification of {self._headline()}>"

    def _headline(self) -> str:
        statuses = [finding.status for finding in self.findings]
        counts = ", ".join(f"{statuses.count(status)} {status}" for status in _MARKS if status in statuses)
        return f"{self.result.scenario.name}: {'VERIFIED' if self.passed else 'NOT VERIFIED'}  ({counts})"

    def text(self) -> str:
        """The table that the command prints."""
        several, last = len(self.result.scenario.bodies) > 1, ""
        rows: list[tuple[str, ...]] = [
            ("", "check", "quantity", "value", "expected", "error", "limit", "unit", "order")
        ]
        for finding in self.findings:
            subject = f"{finding.body}: " if several and finding.body else ""
            numbers = map(digits, (finding.value, finding.expected, finding.error, finding.limit), (7, 7, 2, 2))
            order, check = "" if finding.order is None else f"{finding.order:.1f}", finding.check
            cells = (_MARKS[finding.status], "" if check == last else check, (subject + finding.quantity).rstrip(": "))
            rows.append((*cells, *numbers, finding.unit, order))
            last = check
        notes = dict.fromkeys(
            f"{finding.check[0].upper()}{finding.check[1:]}{_about(finding, several)}: {finding.note}."
            for finding in self.findings
            if finding.note
        )
        return "\n".join([*aligned(rows), *notes, self._headline()])

    def save(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write the table as CSV and JSON. Returns the paths."""
        table, document = Path(folder, "verification.csv"), Path(folder, "verification.json")
        refinement = self.curves.get("refinement", {})
        content = {
            "name": self.result.scenario.name,
            "passed": self.passed,
            "chaotic": self.chaotic,
            "horizon": self.horizon,
            "findings": [finding._asdict() for finding in self.findings],
            "refinement": {body: {key: list(row) for key, row in own.items()} for body, own in refinement.items()},
        }
        with replacing(folder, VERIFY) as draft:
            write_csv(draft / table.name, [Finding._fields, *self.findings])
            write_json(draft / document.name, content)
        return [table, document]


def _about(finding: Finding, several: bool) -> str:
    parts = [finding.body] * several + [finding.quantity] * (finding.status in ("failed", "chaotic"))
    return f" ({', '.join(filter(None, parts))})" if any(parts) else ""


def _solve(scenario: Scenario) -> Result:
    """A check's own run, whose failure must not read as that of the user's."""
    try:
        return simulate(scenario)
    except SolverError as error:
        settings = f"a tolerance of {scenario.run.tolerance or DEFAULT_TOLERANCE:g}"
        raise SolverError(
            f"A check could not finish its run at {settings}. {error}", error.time, error.result
        ) from None


def _closed_forms(scenario: Scenario) -> Iterator[Evidence]:
    free = [name for name in scenario.bodies if not joints_on(scenario, name)]
    for title, check in ((drop.CHECK, drop.check_drop), (statics.CHECK, statics.check_statics)):
        yield from (check(scenario, name, _solve) for name in free)
        if len(free) < len(scenario.bodies):
            yield not_applicable(title, "", "its closed form is that of a free body, so jointed ones are left out")


def verify(
    scenario: Scenario | str | os.PathLike[str], progress: Callable[[float], object] | None = None
) -> Verification:
    """Check a scenario's run against closed forms, finer steps, its balances and SciPy's integrator."""
    loaded = as_scenario(scenario)
    report, result, names = progress or (lambda fraction: None), simulate(loaded), list(loaded.bodies)
    if len(result["t"]) < 2:
        raise InputError(f"{loaded.name}: an event stops the run at its start, so there is nothing to verify.")
    evidence = list(_closed_forms(loaded))
    report(0.1)
    sensitivity = check_sensitivity(loaded, _solve)
    report(0.2)
    evidence += [sensitivity.evidence, check_refinement(loaded, result, sensitivity, _solve)]
    report(0.4)
    evidence += [check_energy(loaded, result), *(check_momentum(loaded, result, name) for name in names)]
    evidence.append(check_joints(loaded, result))
    report(0.6)
    evidence.append(check_reintegration(loaded, result, sensitivity.horizon))
    report(1.0)
    curves: dict[str, dict[str, Mapping[str, Floats]]] = {}
    for item in evidence:
        if item.findings and item.curves:
            curves.setdefault(item.findings[0].check, {}).update(item.curves)
    findings = tuple(finding for item in evidence for finding in item.findings)
    return Verification(result, findings, sensitivity.horizon, curves)
