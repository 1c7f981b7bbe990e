"""A design in words and in files."""

from pathlib import Path

from roadster.analysis.design.outcome import Designed
from roadster.analysis.design.scoring import objective_of
from roadster.files import Outputs, json_text, write_text
from roadster.results import Result
from roadster.results.verdict import first_failure, limits_of, shown, verdict_lines
from roadster.scenario import Scenario
from roadster.wording import aligned, parameter_text, percent

FORMAT = 1
DESIGN = Outputs(
    "design", ("designed.toml", "design.json", "design.png", "design.svg"), {"design.json": b'"first_guess"'}
)
ROBUST = 0.9
"""The least pass rate of a design that is called robust."""
_MISS = "# Not a feasible design: this is the nearest miss that was found.\n"


def design_lines(found: Designed, guess: Result | None) -> list[str]:
    """`guess` is the run of the first guess, if it could be run."""
    start = found.first_guess
    assert start.design is not None
    state = "DESIGNED" if found.feasible else "NO FEASIBLE DESIGN FOUND"
    fragile = found.pass_rate is not None and found.pass_rate < ROBUST
    state = (
        f"NOT ROBUST: it passes as stated, but in only {percent(found.pass_rate or 0)} of runs" if fragile else state
    )
    lines = [f"{start.name}: {state}  ({found.runs:,} runs)"]
    rows = [("parameter", "first guess", "found" if found.feasible else "nearest miss", "range")]
    for name, bounds in start.design.vary.items():
        values = (start.parameters[name].value, found.parameters[name], bounds.min, bounds.max)
        before, after, low, high = (parameter_text(start, name, value) for value in values)
        rows.append((name, before, after, f"{low} to {high}"))
    lines += aligned(rows)
    if guess is not None:
        lines.append(f"First guess: {first_failure(guess) or 'it passed too.'}")
    lines += ["The design:" if found.feasible else "The nearest miss:", *verdict_lines(found.result)[1:]]
    if found.pass_rate is not None:
        lines.append(f"Pass rate under [scatter]: {percent(found.pass_rate)}, on draws that the search never saw.")
        lines += [remedy_for_scatter(start)] * fragile
    elif found.feasible and (objective := objective_of(start)):
        body, metric, _ = objective
        value, limits = found.result.metrics[body][metric], limits_of(start, body, metric)
        was = f" (first guess: {shown(metric, guess.metrics[body][metric], *limits)})" if guess and guess.passed else ""
        lines.append(f"Objective: {body}.{metric} is {shown(metric, value, *limits)}{was}.")
    return lines if found.feasible else lines + _advice(found)


def remedy_for_scatter(scenario: Scenario) -> str:
    bodies = scenario.bodies
    if any(body.control for body in bodies.values()):
        return "Its feedback does not absorb the scatter. Vary the controller's settings too, or allow more thrust."
    fixed = "A fixed schedule cannot correct for what each run draws, and feedback can"
    if name := next((name for name, body in bodies.items() if body.thrusters), None):
        return f"{fixed}. Add [bodies.{name}.control], as the example roll-guided does."
    return f"{fixed}. Let a command read the state, or else narrow the scatter or relax a requirement."


def _advice(found: Designed) -> list[str]:
    lines = [f"In the way: {', '.join(found.unmet)}."]
    for name, side in found.blocking.items():
        assert found.scenario.design is not None
        bound = parameter_text(found.first_guess, name, getattr(found.scenario.design.vary[name], side))
        lines.append(
            f"Held by a bound: design.vary.{name}.{side} = {bound}. {'Raise' if side == 'max' else 'Lower'} it."
        )
    if not found.blocking:
        lines.append("No bound holds it back. Relax a requirement, vary another parameter, or raise --effort.")
    return lines


def write_design(found: Designed, folder: Path) -> list[Path]:
    scenario, record = folder / "designed.toml", folder / "design.json"
    summary = {
        "format": FORMAT,
        "name": found.first_guess.name,
        "feasible": found.feasible,
        "parameters": found.parameters,
        "first_guess": {name: found.first_guess.parameters[name].value for name in found.parameters},
        "requirements": [check._asdict() for check in found.result.requirements],
        "crash": found.result.crash and found.result.crash._asdict(),
        "metrics": found.result.metrics,
        "unmet": found.unmet,
        "blocking": found.blocking,
        "pass_rate": found.pass_rate,
        "runs": found.runs,
    }
    write_text(scenario, ("" if found.feasible else _MISS) + found.scenario.to_toml())
    write_text(record, json_text(summary))
    return [scenario, record]
