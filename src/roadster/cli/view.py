"""`roadster view`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from roadster.cli.common import OutOption, output_folder, progress_bar
from roadster.errors import InputError


def _numbers(text: str, option: str, layout: str) -> list[float]:
    try:
        values = [float(part) for part in text.split(",")]
    except ValueError:
        values = []
    if len(values) != len(layout.split(",")):
        raise InputError(f"{option} {text!r} is not {layout}. Write that many numbers, with commas between them.")
    return values


def view(
    source: Annotated[
        Path, typer.Argument(metavar="FOLDER-OR-CSV", help="A run's folder, or a table: t,x,z,theta or its 3D form.")
    ],
    out: OutOption = None,
    video: Annotated[bool, typer.Option("--video", help="Make an MP4, not a GIF. Needs the video extra.")] = False,
    trace: Annotated[
        str | None, typer.Option(metavar="BODY[:X,Y,Z]", help="Mechanism: the body, or the point of it, to trace.")
    ] = None,
    body: Annotated[str | None, typer.Option(metavar="NAME", help="Table: the body, as in NAME_x.")] = None,
    signal: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Table: plot this. May be repeated.")
    ] = None,
    angle_unit: Annotated[str | None, typer.Option(metavar="rad|deg", help="Table: the unit of its angles.")] = None,
    size: Annotated[str | None, typer.Option(metavar="L,W,H", help="Table: the car's size (4.5,2,1.2).")] = None,
    com: Annotated[str | None, typer.Option(metavar="FORWARD,RIGHT,DOWN", help="Table: the COM's offset.")] = None,
    obstacle: Annotated[
        list[str] | None, typer.Option(metavar="LEFT,WIDTH,HEIGHT", help="Table: an obstacle. May be repeated.")
    ] = None,
    ramp: Annotated[str | None, typer.Option(metavar="X,Z,RADIUS,RADIANS", help="Table: a ramp to draw.")] = None,
) -> None:
    """Draw a saved run, or a trajectory from your own solver."""
    from roadster.files import replacing
    from roadster.present import pictures
    from roadster.results.ownership import DATA, RUN

    if not source.exists():
        raise InputError(f"{source}: there is no such folder or file. Name a run's folder, or a table of t,x,z,theta.")
    if (source / "study.json").is_file():
        raise InputError(f"{source} holds a study, not a run. Give that folder to `roadster study` for its figures.")
    if video:
        pictures.require_video()
    folder = output_folder(out, source.resolve().name if source.is_dir() else source.stem, "view")
    with replacing(folder, RUN, spare=DATA) as draft, progress_bar("Drawing") as progress:
        if source.is_dir():
            if any((body, signal, angle_unit, size, com, obstacle, ramp)):
                raise InputError(f"{source} is a run's folder, which says what to draw. Leave out the table options.")
            from roadster.results.opening import open_run

            traced, colon, at = (trace or "").partition(":")
            point = None if trace is None else (traced, _numbers(at, "--trace", "X,Y,Z") if colon else None)
            paths = pictures.write_pictures(open_run(source), draft, video, progress, point)
        elif trace is not None:
            raise InputError(f"{source} is a table of one body, whose centre of mass is traced. Leave out --trace.")
        else:
            from roadster.present.scene.from_table import table_scene

            setting: dict[str, Any] = {
                "size": _numbers(size or "4.5,2,1.2", "--size", "L,W,H"),
                "com_offset": _numbers(com or "0,0,0", "--com", "FORWARD,RIGHT,DOWN"),
                "obstacles": [_numbers(row, "--obstacle", "LEFT,WIDTH,HEIGHT") for row in obstacle or ()],
                "ramp": None if ramp is None else _numbers(ramp, "--ramp", "X,Z,RADIUS,RADIANS"),
            }
            scene, notes = table_scene(source, body, signal, angle_unit, **setting)
            for note in notes:
                typer.echo(f"Note: {note}")
            paths = pictures.write_scene_pictures(scene, draft, video, progress)
    for place in dict.fromkeys(path.relative_to(draft).parts[0] for path in paths):
        typer.echo(f"Wrote {folder / place}")
