"""`roadster verify`."""

import typer

from roadster.cli.common import (
    ANSWER_IS_NO,
    OutOption,
    ScenarioArgument,
    SetOption,
    load_scenario,
    output_folder,
    progress_bar,
)
from roadster.cli.run import DataOnlyOption


def verify(
    scenario: ScenarioArgument, settings: SetOption = None, out: OutOption = None, data_only: DataOnlyOption = False
) -> None:
    """Check a run against closed forms, finer steps, its balances and SciPy."""
    loaded = load_scenario(scenario, settings)
    folder = output_folder(out, loaded.name, "verify")

    from roadster.analysis import verify as checks
    from roadster.analysis.verify.verification import VERIFY
    from roadster.files import replacing, require_room

    require_room(folder, VERIFY)
    with progress_bar("Verifying") as progress:
        verification = checks.verify(loaded, progress)
    typer.echo(verification.text())
    with replacing(folder, VERIFY) as draft:
        written = verification.save(draft)
        if not data_only:
            from roadster.present.plots.verify_figures import evidence_figures
            from roadster.present.style import save_figures

            written += save_figures(evidence_figures(verification), draft)
    typer.echo(f"Wrote {len(written)} files to {folder}")
    if not verification.passed:
        raise typer.Exit(ANSWER_IS_NO)
