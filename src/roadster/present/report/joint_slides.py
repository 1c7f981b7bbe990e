"""What a talk says of a mechanism: its joints, the forces on one of its bodies, and how far and how hard they work."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from roadster.analysis.motion import release_times
from roadster.orientation import Floats
from roadster.present import style
from roadster.present.plots.joint_histories import spread
from roadster.present.render2d.stage import Stage
from roadster.present.render2d.strobe import draw_poses, view_limits
from roadster.present.report.chapters import Chapter
from roadster.present.report.content import Slide, table
from roadster.present.report.slide_plots import HALF_SIZE
from roadster.present.scene import Arrow, Scene
from roadster.present.scene.from_result import body_arrows
from roadster.present.scene.mechanism import Mechanism
from roadster.present.scene.view import best_view
from roadster.scenario import Joint, Scenario
from roadster.scenario.problems import listed
from roadster.wording import counted, kilo, three

_NOUNS = {kind: f"{kind} joint" for kind in ("cylinder", "universal", "ball")}


def inventory(scenario: Scenario) -> str:
    """Such as "3 hinges and 1 slider"."""
    counts = Counter(_NOUNS.get(joint.kind, joint.kind) for joint in scenario.joints.values())
    return listed([counted(count, noun) for noun, count in counts.items()])


def assumptions(scenarios: Sequence[Scenario]) -> Iterator[str]:
    joints = [joint for scenario in scenarios for joint in scenario.joints.values()]
    losses = [key for key in ("damping", "friction") if any(getattr(joint, key) for joint in joints)]
    but = f"losses but their stated {listed(losses)}" if losses else "friction"
    yield f"Joints have no mass, no play and no {but}."
    laws = {
        "a rope pulls but never pushes or stretches": any(joint.kind == "rope" for joint in joints),
        "springs are linear": any(joint.stiffness for joint in joints),
        "a release gives no impulse": any(joint.releases for joint in joints),
        "limits are rigid stops": any(joint.limits for joint in joints),
        "geared joints keep their ratio exactly": any(joint.follows for joint in joints),
    }
    if holding := [law for law, holds in laws.items() if holds]:
        yield listed(holding).capitalize() + "."


def has_motor(joint: Joint) -> bool:
    return any(command.speed is not None for command in joint.commands.values())


@style.styled()
def _layout_figure(chapter: Chapter) -> Figure:
    """The mechanism as it starts, with the names of its joints."""
    scene = replace(chapter.scene.at(chapter.scene.t[:1]), arrows=())
    figure, stage, mechanism = (
        style.new_figure(size=HALF_SIZE),
        Stage(scene, best_view(scene)),
        Mechanism(chapter.result),
    )
    axes, limits = figure.subplots(), view_limits(stage, [0])
    half = np.maximum(np.ptp(limits, axis=0), 0.6 * np.ptp(limits, axis=0).max()) * 0.6
    draw_poses(axes, stage, [0], limits.mean(axis=0) + np.outer([-1, 1], half))
    axes.set(xlabel=stage.view.label(0), ylabel=stage.view.label(1))
    placed: list[Floats] = []
    for name in spread(mechanism.joints, 11):
        own, other = (stage.view.project(mechanism.path(*end[:2])[0]) for end in mechanism.ends[name])
        point = (own + other) / 2 if mechanism.joints[name].has_length else own
        # Each label takes the first place around its joint that no other has, towards the middle if it can.
        inward = -1 if point[0] > limits.mean(axis=0)[0] else 1
        spots = [point + half.max() * np.array([x * inward, y]) for x in (0.25, -0.2) for y in (0.22, -0.22, 0.4, -0.4)]
        free = (
            s for s in spots if all((np.abs(s - taken) > half.max() * np.array([0.45, 0.15])).any() for taken in placed)
        )
        placed.append(next(free, spots[0]))
        label = axes.annotate(style.plain(name, 16), tuple(point), tuple(placed[-1]), ha="center", va="center", size=11)
        axes.plot(*np.transpose([point, placed[-1]]), color=style.tint(style.MUTED), linewidth=0.7, zorder=5)
        label.set(bbox={"facecolor": "white", "edgecolor": "none", "pad": 1}, zorder=6, in_layout=False)
    return figure


def layout_slides(chapter: Chapter) -> Iterator[Slide]:
    scenario, short = chapter.scenario, partial(style.plain, limit=16)
    rows = [
        (short(name), joint.kind + " with motor" * has_motor(joint), short(joint.body), short(joint.to or "world"))
        for name, joint in scenario.joints.items()
    ]
    count = len(scenario.bodies)
    line = f"The model has {count:,} bod{'ies' if count > 1 else 'y'}, joined by {inventory(scenario)}."
    drawing = chapter.figure("geometry", "The mechanism as it starts, and its joints", _layout_figure, chapter)
    caption = f"{line} It is drawn as it starts."
    yield Slide(
        "the mechanism and its joints",
        [drawing, table(("Joint", "Kind", "Body", "To"), rows)],
        caption,
        [line, "Each joint takes away some freedom, and pays for it with a force."],
    )
    properties = {name: body.mass_properties() for name, body in scenario.bodies.items()}
    masses = [
        (short(name), f"{mass:,.5g}", *(f"{moment:,.4g}" for moment in np.diag(inertia)))
        for name, (mass, _, inertia) in properties.items()
    ]
    heading = ("Body", "Mass [kg]", *(f"I{axis * 2} [kg·m²]" for axis in "xyz"))
    caption = "Moments of inertia are about each centre of mass, in body axes: forward, right and down."
    caption += " Products of inertia are not shown." * any(np.triu(own[2], 1).any() for own in properties.values())
    heaviest = short(max(properties, key=lambda name: properties[name][0]))
    script = [f"These are the masses and inertias that the forces must move. The {heaviest} is the heaviest."]
    yield Slide("masses and inertias", [table(heading, masses)], caption, script)


def cut_free(chapter: Chapter) -> Scene:
    """The drawn body with the most joints, alone, with all the forces on it."""
    scene, mechanism = chapter.scene, Mechanism(chapter.result)
    actor = max(
        scene.actors,
        key=lambda a: (
            bool(mechanism.bodies[a.name].mass),
            len(mechanism.held.get(a.name, ())),
            a.name == mechanism.last,
        ),
    )
    arrows = list(body_arrows(chapter.result, actor))
    for name, ends in mechanism.ends.items():
        for end, sign in zip(ends, (1, -1), strict=True):
            if end.body == actor.name:
                force = sign * chapter.result.vector(f"{name}_", "fx fy fz")
                at = end if mechanism.joints[name].has_length else ends[0]
                arrows.append(Arrow("joint", actor.name, name, mechanism.path(*at[:2]), force))
    return replace(scene, actors=(actor,), arrows=tuple(arrows), linkage=None)


def hardest_moment(scene: Scene) -> float:
    """When the joints' forces on a body that is cut free are furthest from their average."""
    forces = [arrow.force for arrow in scene.arrows if arrow.kind == "joint"]
    return float(scene.t[np.argmax(sum(np.linalg.norm(force - force.mean(axis=0), axis=1) for force in forces))])


def _main(chapter: Chapter) -> list[str]:
    """The joints with a coordinate, those nearest the body that the run is about first."""
    joints = chapter.scenario.joints
    return sorted(
        (name for name in joints if joints[name].has_coordinate), key=lambda n: joints[n].body != chapter.subject
    )


def ranges(chapter: Chapter) -> Iterator[str]:
    for name in _main(chapter)[:3]:
        hinge = chapter.scenario.joints[name].kind == "hinge"
        values, unit = (chapter.result[f"{name}_position"] * (180 / np.pi if hinge else 1), "deg" if hinge else "m")
        values = np.round(values[chapter.result["t"] <= release_times(chapter.result).get(name, np.inf)], 7) + 0.0
        if hinge and abs(values[-1] - values[0]) > 720:
            yield f"The joint {style.plain(name, 24)} makes {three(abs(values[-1] - values[0]) / 360)} turns."
        else:
            low, high = three(values.min()), three(values.max())
            yield f"The joint {style.plain(name, 24)} stays between {low} and {high} {unit}."


def peaks(chapter: Chapter) -> Iterator[tuple[str, str]]:
    """The largest effort of each driven joint, and the largest force in any joint, among the samples."""
    result, joints = chapter.result, chapter.scenario.joints
    for name in [name for name, joint in joints.items() if joint.is_driven][:2]:
        noun, unit = ("torque", "N·m") if joints[name].kind == "hinge" else ("force", "N")
        yield f"peak driving {noun} at {style.plain(name, 16)}", kilo(np.abs(result[f"{name}_effort"]).max(), unit)
    forces = {name: np.linalg.norm(result.vector(f"{name}_", "fx fy fz"), axis=1).max() for name in joints}
    name = max(forces, key=lambda name: forces[name])
    yield f"peak joint force (at {style.plain(name, 16)})", kilo(forces[name], "N")
