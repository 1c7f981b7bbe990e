"""The slides of one run. Each function gives one kind, or nothing where the run has nothing of that kind to show."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from roadster.files import checksum
from roadster.present.plots.charts import history_figure
from roadster.present.plots.histories import Histories
from roadster.present.plots.run_figures import figures, path_figure
from roadster.present.plots.tyre_histories import peak_slips, tyre_histories
from roadster.present.report import facts, joint_slides, slide_plots, story
from roadster.present.report.chapters import Chapter
from roadster.present.report.content import Animation, Picture, Slide, table
from roadster.present.report.diagrams import free_body_figure
from roadster.present.scene import TimePlot
from roadster.scenario.problems import listed
from roadster.wording import kilo, three


def film(chapter: Chapter, half: bool = False, moment: float | None = None) -> Picture:
    name = f"{chapter.key}-animation" + "-half" * half + ("" if moment is None else f"-{round(1e3 * moment)}")
    return Picture(name, f"An animation of {chapter.name}", Animation(chapter.scene, half, moment))


def animation(chapter: Chapter) -> Iterator[Slide]:
    lines = [facts.flight(chapter), facts.verdict(chapter)]
    if not chapter.own and (horizon := chapter.verification.horizon) is not None:
        lines.append(f"The run is chaotic, so after {three(horizon)} s its path is only one of many.")
    blocks = film(chapter), facts.headlines(chapter)
    caption = " ".join(filter(None, lines))
    yield Slide(story.headline(chapter), blocks, caption, list(story.animation(chapter)), 0.77)


def results(chapter: Chapter) -> Iterator[Slide]:
    caption = facts.verdict(chapter) + " Peaks and least values are those among the table's rows." * bool(chapter.own)
    script = ["Here is each result beside what we required of it.", facts.verdict(chapter)]
    for number, rows in enumerate(facts.results_tables(chapter)):
        yield Slide(
            "each figure, and what is required of it" + ", continued" * bool(number), [rows], caption.strip(), script
        )


def _sheet(
    chapter: Chapter, key: str, title: str, signals: Sequence[TimePlot], caption: Iterable[str], script: Iterable[str]
) -> Iterator[Slide]:
    if signals:
        cues = [cue for cue in chapter.scene.cues if key == "ramp" or cue.kind not in ("seal", "release")]
        draw = partial(history_figure, "", chapter.scene.t, signals[: slide_plots.MOST_PANELS], cues, small=True)
        yield Slide(title, [chapter.figure(key, f"Plots of {title} against time", draw)], " ".join(caption), [*script])


def inputs(chapter: Chapter, columns: Sequence[str] = ()) -> Iterator[Slide]:
    sheets = slide_plots.own_inputs(chapter, columns) if chapter.own else slide_plots.inputs_and_loads(chapter)
    labels = " ".join(signal.label for sheet in sheets for signal in sheet).lower()
    driven = (
        bool(chapter.own.forces)
        if chapter.own
        else any(own.all_commands() or own.control for own in chapter.scenario.bodies.values())
    )
    subjects = {"inputs": driven, "contact loads": "normal load" in labels, "clearance": "clearance" in labels}
    title = listed([subject for subject, shown in subjects.items() if shown] or ["forces"])
    caption, script = [*facts.loads(chapter)], [*story.inputs(chapter)]
    if chapter.own:
        caption = [facts.touchdown(chapter), *caption[:1]]
        if columns or not chapter.own.forces:
            title = (
                "our own columns" if columns else "penetration and clearance" if "clear" in labels else "penetration"
            )
            opening = (
                "These are the forces in our table."
                if columns
                else "These gaps follow from our motion and the geometry."
            )
            script = [opening, *(line for line in script if "clearance" in line and not columns)]
    for number, signals in enumerate(sheets):
        key = f"loads-{number + 1}" + f"-{checksum(map(str.encode, columns))}" * bool(columns)
        if number:
            title, caption, script = f"{title}, continued", [], ["These are the rest of the loads."]
        yield from _sheet(chapter, key, title, signals, caption, script or ["These are the forces through the run."])


def motion(chapter: Chapter) -> Iterator[Slide]:
    signals, title = slide_plots.motion(chapter), f"position and velocity of {chapter.noun}"
    return _sheet(chapter, "motion", title, signals, [facts.reach(chapter)], story.motion(chapter))


def rotation(chapter: Chapter) -> Iterator[Slide]:
    signals, title = slide_plots.rotation(chapter), "rotation and angular momentum"
    for slide in _sheet(chapter, "rotation", title, signals, facts.rotation(chapter), story.rotation(chapter)):
        if story.spin_is_stopped(chapter) and not chapter.body.control:
            slide.lesson = (
                "Angular momentum stays in flight, so whatever starts a turn must be taken back before landing."
            )
        yield slide


def ramp(chapter: Chapter) -> Iterator[Slide]:
    # The caption has room to explain a negative gap.
    signals = [replace(own, label=own.label.partition(",")[0]) for own in Histories(chapter.result).ramp()]
    if chapter.own and signals:
        signals += [own for own in slide_plots.force_plots(chapter) if own.label.startswith(("Suction", "Normal"))]
    caption = [*list(facts.seal(chapter))[-1:], *facts.squashed_skirt(chapter)]
    title = "seal, suction and release" if chapter.body.fans else "along the ramp"
    return _sheet(chapter, "ramp", title, signals, caption, story.ramp(chapter))


def joints(chapter: Chapter) -> Iterator[Slide]:
    if not chapter.own or all(
        f"{name}_position" in chapter.own or own.kind == "weld" for name, own in chapter.scenario.joints.items()
    ):
        signals = Histories(chapter.result).joints()
        yield from _sheet(
            chapter, "joints", "joint coordinates", signals, joint_slides.ranges(chapter), story.joints(chapter)
        )


def reactions(chapter: Chapter) -> Iterator[Slide]:
    peaks = (f"The {name} is {value}." for name, value in joint_slides.peaks(chapter))
    signals = Histories(chapter.result).reactions()
    for slide in _sheet(chapter, "reactions", "efforts and reactions", signals, peaks, story.reactions(chapter)):
        yield replace(slide, lesson=slide.caption)


def air(chapter: Chapter) -> Iterator[Slide]:
    if chapter.body.aero or chapter.body.airframe:
        speeds = chapter.result[f"{chapter.subject}_airspeed"]
        line = f"The airspeed stays between {three(speeds.min())} and {three(speeds.max())} m/s."
        script = ["These are the forces of the air.", "Look at how they follow the airspeed and the angle of attack."]
        yield from _sheet(chapter, "air", "the forces of the air", Histories(chapter.result).air(), [line], script)


def _borrowed(chapter: Chapter, key: str, title: str, caption: str, *script: str) -> Iterator[Slide]:
    """One of the figures of `roadster run`."""
    if draw := figures(chapter.roadster.result, chapter.scene).get(key):
        picture = chapter.figure(key, title.capitalize(), draw)
        picture.roomy = key == "ramp-balance"
        yield Slide(title, [picture], caption, script)


def impacts(chapter: Chapter) -> Iterator[Slide]:
    lost = -float(chapter.result["work_impact"][-1])
    lost = 0.0 if abs(lost) < 1e-9 * chapter.result["energy_kinetic"].max() else lost
    caption = f"Each impact is located in time and resolved by an impulse. Together they lose {kilo(lost, 'J')}."
    script = "Each dot is one impact.", "Look at the last plot: an impact loses energy unless its restitution is one."
    return _borrowed(chapter, "impacts", "every impact", caption, *script)


def propellant(chapter: Chapter) -> Iterator[Slide]:
    script = (
        "The mass falls as the propellant burns.",
        "So the same thrust gives more acceleration as the tank empties.",
    )
    caption = f"It burns {three(chapter.value('propellant_used') or 0)} kg of propellant."
    return _borrowed(chapter, "propellant", "propellant and mass", caption, *script)


def tyres(chapter: Chapter) -> Iterator[Slide]:
    script = (
        "A tyre gives force only by slipping a little.",
        "Look at where the slip is greatest: there it works hardest.",
    )
    signals = slide_plots.merged(tyre_histories(chapter.result))
    return _sheet(chapter, "tyres", "steering, slip and spin", signals, peak_slips(chapter.result), script)


def track(chapter: Chapter) -> Iterator[Slide]:
    speeds = chapter.result[f"{chapter.subject}_speed"]
    caption = f"Its speed lies between {speeds.min():.1f} and {speeds.max():.1f} m/s."
    return _borrowed(
        chapter, "track", "the track from above", caption, "Seen from above, this is where the tyres take it."
    )


def ramp_balance(chapter: Chapter) -> Iterator[Slide]:
    caption = "N = S + m v²/(R - h) + m g cos β. The body stays on the ramp only while N is positive."
    script = (
        "Speed and suction press it on, and past the vertical its weight pulls it off.",
        "Below zero it would fall.",
    )
    return _borrowed(chapter, "ramp-balance", "the force balance on the ramp", caption, *script)


def path(chapter: Chapter) -> Iterator[Slide]:
    error = chapter.value("landing_error")
    caption = "" if error is None else f"It lands {three(error)} m from its target."
    if "path" in figures(chapter.roadster.result, chapter.scene):
        picture = chapter.figure("path", "The path of the centre of mass", path_figure, chapter.result, chapter.scene)
        yield Slide(
            "path of the centre of mass", [picture], caption, ["This is the whole path, stretched to fit.", caption]
        )


def trace(chapter: Chapter) -> Iterator[Slide]:
    return _borrowed(chapter, "trace", "the path of the traced point", "", "The line is the whole path of one point.")


def strobe(chapter: Chapter) -> Iterator[Slide]:
    return _borrowed(chapter, "strobe", "the motion in one picture", "", "Here is the whole motion at a glance.")


def thrust_ratio(chapter: Chapter) -> Iterator[Slide]:
    if (balance := facts.thrust_balance(chapter)) is None:
        return
    (front, rear), (ahead, behind) = balance.forces, balance.arms
    rows = [
        ("thrust T", kilo(front, "N"), kilo(rear, "N"), f"{front / rear:.3f}"),
        ("arm a", f"{three(ahead)} m", f"{three(behind)} m", f"{ahead / behind:.3f}"),
        ("moment", kilo(front * ahead, "N·m"), kilo(rear * behind, "N·m"), f"{front * ahead / (rear * behind):.3f}"),
    ]
    caption = (
        f"The moments cancel when front over rear thrust equals rear over front arm, here {behind / ahead:.3f}. "
        f"The run uses {front / rear:.3f}, and pitches by at most {np.degrees(balance.tilt):.2f} deg."
    )
    even, cancel = np.isclose(ahead, behind, rtol=0.01), np.isclose(front * ahead, rear * behind, rtol=0.01)
    script = [
        "To fly level, the moments of the two thrusts about the centre of mass must cancel.",
        "The arms are equal, so the thrusts must be too."
        if even
        else f"The {'front' if ahead < behind else 'rear'} arm is the shorter, so that end must push harder.",
        f"Look at the last row: the moments {'match' if cancel else 'differ, so it pitches'}.",
    ]
    drawing = chapter.figure("thrust-ratio", "The forces at full thrust", free_body_figure, chapter.scene, balance.time)
    blocks = drawing, table(("", "Front", "Rear", "Ratio"), rows)
    lesson = "A level jump needs equal moments, not equal thrusts: the shorter arm must push harder."
    yield Slide(f"a front-to-rear thrust ratio of {front / rear:.3f}", blocks, caption, script, lesson=lesson)
