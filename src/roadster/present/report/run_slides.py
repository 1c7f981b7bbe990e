"""The slides of each run. Its animation and its most telling plot are spoken; its other plots go to the appendix."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from roadster.analysis.advice import advice
from roadster.analysis.compare.variants import changed_settings
from roadster.analysis.motion import is_mechanism
from roadster.analysis.wording import kilo, parameter_text, three
from roadster.present import style
from roadster.present.plots.charts import history_figure
from roadster.present.plots.histories import Histories
from roadster.present.plots.joint_histories import is_hinged
from roadster.present.plots.run_figures import figures
from roadster.present.plots.tyre_histories import peak_slips, tyre_histories
from roadster.present.report import facts, joint_slides, slide_plots
from roadster.present.report.chapters import Chapter, improvement, is_variant
from roadster.present.report.content import Block, Picture, Slide, table
from roadster.present.report.diagrams import free_body_figure
from roadster.present.scene import TimePlot

_BORROWED = {
    "track": "the track from above",
    "propellant": "propellant and mass",
    "impacts": "every impact",
    "ramp-balance": "the force balance on the ramp",
    "path": "path of the centre of mass",
    "trace": "the path of the traced point",
    "strobe": "the motion in one picture",
}
_JUDGED = "touchdown_tilt touchdown_rate touchdown_speed clearance peak_g thrust_impulse"


def _animation(chapter: Chapter) -> Picture:
    return Picture(f"{chapter.key}-animation", f"An animation of {chapter.name}", chapter.scene)


def _overview(chapter: Chapter) -> Slide:
    clause, name = facts.outcome(chapter), style.plain(chapter.subject, 24)
    about = style.plain(chapter.scenario.description, 130).rstrip(".")
    lines = [f"{about}." * bool(about), facts.flight(chapter), facts.verdict(chapter)]
    if chapter.body.control is not None:
        lines.insert(0, f"Feedback at {chapter.body.control.rate:g} Hz steers the nozzles.")
    if (horizon := chapter.verification.horizon) is not None:
        lines.append(f"The run is chaotic, so after {three(horizon)} s its path is only one of many.")
    script = [f"In {chapter.heading}, the {name} {clause}.", *filter(None, lines)]
    blocks: list[Block] = [_animation(chapter), facts.results_table(chapter)]
    title = f"The {name} {clause}" if chapter.heading == name else f"{chapter.heading}: the {name} {clause}"
    return Slide(title, blocks, " ".join(filter(None, lines)), script, 0.47)


def _sheet(chapter: Chapter, key: str, subject: str, signals: Sequence[TimePlot], said: Iterable[str]) -> Slide:
    scene, lines = chapter.scene, list(said)
    draw = partial(history_figure, "", scene.t, signals[: slide_plots.MOST_PANELS], scene.cues, small=True)
    picture = chapter.figure(key, f"Plots of {subject} against time", draw)
    return Slide(f"{chapter.heading}: {subject}", [picture], " ".join(lines), lines or [f"These plots show {subject}."])


def _borrowed(chapter: Chapter, wanted: Sequence[str]) -> Iterator[Slide]:
    available = figures(chapter.result, chapter.scene)
    for key in (key for key in wanted if key in available):
        caption = ""
        if key == "impacts":
            lost = -float(chapter.result["work_impact"][-1])
            lost = 0.0 if abs(lost) < 1e-9 * chapter.result["energy_kinetic"].max() else lost
            caption = (
                f"Each impact is located in time and resolved by an impulse. Together they lose {kilo(lost, 'J')}."
            )
        elif key == "ramp-balance":
            caption = "N = S + m v²/(R - h) + m g cos β. The body stays on the ramp only while N is positive."
        elif key == "track":
            speeds = chapter.result[f"{chapter.subject}_speed"]
            caption = f"Its speed lies between {speeds.min():.1f} and {speeds.max():.1f} m/s."
        elif key == "path":
            caption = f"It lands {three(chapter.value('landing_error') or 0)} m from its target."
        elif key == "propellant":
            caption = f"It burns {three(chapter.value('propellant_used') or 0)} kg of propellant."
        picture = chapter.figure(key, _BORROWED[key].capitalize(), available[key])
        picture.roomy = key == "ramp-balance"
        yield Slide(f"{chapter.heading}: {_BORROWED[key]}", [picture], caption, [caption])


def _details(chapter: Chapter) -> Iterator[Slide]:
    """The most telling first."""
    histories = Histories(chapter.result)
    yield from _borrowed(chapter, ["track"])
    if signals := tyre_histories(chapter.result):
        yield _sheet(
            chapter, "tyres", "steering, slip and spin", slide_plots.merged(signals), peak_slips(chapter.result)
        )
    jointed = is_mechanism(chapter.scenario)
    if jointed and (signals := histories.joints()):
        yield _sheet(chapter, "joints", "joint coordinates", signals, joint_slides.ranges(chapter))
    if jointed and (signals := histories.reactions()):
        peaks = (f"The {name} is {value}." for name, value in joint_slides.peaks(chapter))
        yield _sheet(chapter, "reactions", "efforts and reactions", signals, peaks)
    if signals := histories.ramp():
        yield _sheet(chapter, "ramp", "seal, suction and release", signals, facts.seal(chapter))
    yield from _borrowed(chapter, ["impacts"])
    if chapter.body.tanks:
        yield from _borrowed(chapter, ["propellant"])
    if chapter.body.airframe or (chapter.body.aero and chapter.body.aero.wings):
        speeds = chapter.result[f"{chapter.subject}_airspeed"]
        line = f"The airspeed stays between {three(speeds.min())} and {three(speeds.max())} m/s."
        yield _sheet(chapter, "air", "air data" if chapter.body.airframe else "lift and drag", histories.air(), [line])
    if chapter.turns and not is_hinged(chapter.scenario):
        subject = "rotation and angular momentum"
        yield _sheet(chapter, "rotation", subject, slide_plots.rotation(chapter), facts.rotation(chapter))
    subject = "contact loads"
    if any(body.all_commands() or body.control for body in chapter.scenario.bodies.values()):
        subject = "inputs and contact loads" if chapter.value("peak_normal_load") else "inputs"
    for number, signals in enumerate(slide_plots.inputs_and_loads(chapter), 1):
        title, said = (subject, facts.loads(chapter)) if number == 1 else (f"{subject}, continued", iter(()))
        yield _sheet(chapter, f"inputs-{number}", title, signals, said)
    subject = f"motion of the {style.plain(chapter.subject, 24)}"
    yield _sheet(chapter, "motion", subject, slide_plots.motion(chapter), [facts.reach(chapter)])
    landed, leaps = (
        chapter.value("landing_error") is not None,
        facts.flies(chapter) or chapter.turns or bool(chapter.scenario.joints),
    )
    yield from _borrowed(chapter, ["ramp-balance", "trace", *["path"] * landed, *["strobe"] * leaps])


def _thrust_ratio(chapter: Chapter, balance: facts.Balance) -> Slide:
    (front, rear), (ahead, behind) = balance.forces, balance.arms
    rows = [
        ("thrust", kilo(front, "N"), kilo(rear, "N"), f"{front / rear:.3f}"),
        ("arm", f"{three(ahead)} m", f"{three(behind)} m", f"{ahead / behind:.3f}"),
        ("moment", kilo(front * ahead, "N·m"), kilo(rear * behind, "N·m"), f"{front * ahead / (rear * behind):.3f}"),
    ]
    script = [
        f"The moments cancel when front over rear thrust equals rear over front arm, here {behind / ahead:.3f}.",
        f"The run uses {front / rear:.3f}, and pitches by at most {np.degrees(balance.tilt):.2f} deg.",
    ]
    drawing = chapter.figure("thrust-ratio", "The forces at full thrust", free_body_figure, chapter.scene, balance.time)
    title = f"{chapter.heading}: a front-to-rear thrust ratio of {front / rear:.3f}"
    return Slide(title, [drawing, table(("", "Front", "Rear", "Ratio"), rows)], " ".join(script), script)


def _changes(failed: Chapter, mended: Chapter) -> list[tuple[str, str, str]]:
    before, after = failed.scenario, mended.scenario
    shared = [name for name in before.parameters if name in after.parameters]
    rows = [
        (name, *(parameter_text(own, name, own.parameters[name].value) for own in (before, after))) for name in shared
    ]
    rows = [row for row in rows if row[1] != row[2]]
    rows += [
        (".".join(name.split(".")[-2:]), *("none" if value is None else str(value) for value in values))
        for name, *values in changed_settings(before, after)
        if not name.startswith(("parameters", "design", "scatter")) and ".requirements." not in name
    ]
    return [(style.plain(name, 26), style.plain(old, 16), style.plain(new, 16)) for name, old, new in rows]


def _attempts(failed: Chapter, mended: Chapter) -> Iterator[Slide]:
    sides = {"left": failed, "right": mended}
    clauses = [f"On the {side}, {chapter.name} {facts.outcome(chapter)}." for side, chapter in sides.items()]
    title = (f"{failed.label}: a" if failed.label else "A") + " failed attempt beside its improvement"
    animations = [_animation(failed), _animation(mended)]
    yield Slide(title, animations, " ".join(clauses), ["Not every attempt worked.", *clauses])
    changes = _changes(failed, mended)
    missed = [check.metric for check in failed.result.requirements if not check.passed and check.body == failed.subject]
    metrics = [m for m in dict.fromkeys([*missed, *_JUDGED.split()]) if failed.value(m) or mended.value(m)]
    rows = [*changes[:3], *((facts.metric_name(m), failed.shown(m), mended.shown(m)) for m in metrics[:7])]
    common = advice(mended.scenario, mended.result)
    fresh = [line for line in advice(failed.scenario, failed.result) if line not in common]
    cause = (fresh[-1] if fresh else facts.verdict(failed)).replace("*", "·")
    cause = f"The {cause}" if cause.startswith(f"{failed.subject} ") else cause
    script = [
        f"The improvement changes {name.replace('_', ' ')} from {old} to {new}." for name, old, new in changes[:1]
    ]
    script += [f"The {facts.metric_name(m)} goes from {failed.shown(m)} to {mended.shown(m)}." for m in metrics[:2]]
    picture = failed.figure("attempts", "Both attempts against time", slide_plots.attempts_figure, failed, mended)
    blocks: list[Block] = [picture, table(("", "Failed", "Improved"), rows)]
    yield Slide(f"{failed.heading}: what went wrong, and what mends it", blocks, style.plain(cause, 260), script)


def run_slides(chapter: Chapter, chapters: Sequence[Chapter]) -> Iterator[Slide]:
    if (mended := improvement(chapter, chapters)) is not None:
        yield from _attempts(chapter, mended)
        spoken = 0
    else:
        yield _overview(chapter)
        spoken = 0 if is_variant(chapter, chapters) else 2 if len(chapters) > 3 else 5
    if (balance := facts.thrust_balance(chapter)) is not None:
        slide = _thrust_ratio(chapter, balance)
        slide.backup = len(chapters) > 3 and bool(np.isclose(balance.arms[0], balance.arms[1], rtol=0.01))
        yield slide
    details = list(_details(chapter))
    if not spoken:  # The run that it varies has the full set.
        details = [slide for slide in details if any("-inputs-" in picture.name for picture in slide.pictures())]
    for index, slide in enumerate(details):
        slide.backup = index >= spoken or not any(slide.script)
        yield slide
