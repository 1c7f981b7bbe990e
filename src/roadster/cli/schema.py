"""`roadster schema`."""

import typer


def schema() -> None:
    """Print the JSON Schema of scenario files, for editors."""
    import json

    from roadster.scenario.schema import json_schema

    typer.echo(json.dumps(json_schema(), indent=2))
