"""`roadster examples`."""

from typing import Annotated

import typer

from roadster.errors import InputError


def examples(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="The example to print.")] = None,
) -> None:
    """List the bundled examples, or print one to start from."""
    from roadster.scenario.examples import example_files, examples_by_subject, summary
    from roadster.scenario.problems import shown, suggestion

    files = example_files()
    if name is None:
        width = max(map(len, files), default=0)
        for index, (subject, group) in enumerate(examples_by_subject().items()):
            typer.echo("\n" * bool(index) + subject)
            for example, path in group.items():
                typer.echo(f"  {example:{width}}  {summary(path)}")
    elif name in files:
        # As bytes, so that a redirected copy is UTF-8 whatever the console's encoding.
        typer.echo(files[name].read_bytes(), nl=False)
    else:
        raise InputError(f"{shown(name)} is not a bundled example. {suggestion(name, files)}")
