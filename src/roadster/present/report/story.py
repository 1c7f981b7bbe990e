"""What to say over a run: what happens, why it does, and what to look at. Each sentence is checked against the run."""

from collections.abc import Iterator

import numpy as np

from roadster.analysis.motion import turning_axis
from roadster.present.report import facts, joint_slides
from roadster.present.report.chapters import Chapter
from roadster.wording import three

_TURNS = {"pitch": "flips", "roll": "rolls", "yaw": "spins"}


def actions(chapter: Chapter) -> set[str]:
    return {command.action for command in chapter.body.all_commands().values()}


def rides_an_arc(chapter: Chapter) -> bool:
    arcs = [name for name, surface in chapter.scenario.surfaces.items() if surface.shape == "arc"]
    return any(event.other in arcs and event.kind == "touch" for event in chapter.roadster.result.events)


def is_drop(chapter: Chapter) -> bool:
    """Whether it is let go from rest in the air, and left alone."""
    body, events = chapter.body, chapter.roadster.result.events
    idle = not (body.all_commands() or body.control or body.aero or any(body.velocity) or any(body.rates))
    first = next((event for event in events if event.kind in ("touch", "impact")), None)
    return idle and len(chapter.scenario.bodies) == 1 and not chapter.scenario.joints and bool(first and first.t > 0)


def _turns_over(chapter: Chapter) -> bool:
    """Whether it turns by more than a craft does that only tilts to steer."""
    axis = turning_axis(chapter.result, chapter.subject)
    return bool(np.ptp(chapter.result[f"{chapter.subject}_{axis}_turns"]) > 0.2)


def feat(chapter: Chapter) -> str:
    """What it sets out to do, as a verb; empty if it is no stunt."""
    if rides_an_arc(chapter):
        return "climb a curved ramp"
    if not facts.flies(chapter.by_roadster) or chapter.body.airframe:  # A rocket only turns over at its apogee.
        return ""
    return _TURNS[turning_axis(chapter.result, chapter.subject)][:-1] if _turns_over(chapter) else "jump"


def headline(chapter: Chapter) -> str:
    """What a run comes to."""
    clause, deed = facts.outcome(chapter), feat(chapter)
    if chapter.result.passed and deed not in ("", "jump") and facts.flies(chapter):
        verb, _, rest = deed.replace("a curved", "the").partition(" ")
        clause = f"{verb}s {rest}".strip() + f" and lands at {three(chapter.value('touchdown_speed') or 0)} m/s"
    return "with feedback, " * bool(chapter.body.control) + f"{chapter.noun} {clause}"


def _flight(chapter: Chapter) -> tuple[float, float] | None:
    """The start and end of the longest flight, in Roadster's run."""
    own = chapter.by_roadster
    if (end := own.value("touchdown_time")) is None:
        return None
    return max((time for time in own.times("takeoff") if time < end), default=0.0), end


def _burns(chapter: Chapter) -> tuple[bool, bool]:
    """Whether the flight has a coast, and whether thrust slows its descent."""
    result, name = chapter.roadster.result, chapter.subject
    if (flight := _flight(chapter)) is None or not chapter.thrusts:
        return False, False
    aloft = (result["t"] > flight[0]) & (result["t"] < flight[1])
    lift, falling = result[f"{name}_thrust_z"], result[f"{name}_vz"] < 0
    weight = chapter.body.mass_properties()[0] * chapter.scenario.world.gravity
    idle = np.gradient(result[f"{name}_thrust_impulse"], result["t"]) < 1e-6 * weight
    return bool((aloft & idle).sum() > 0.1 * aloft.sum()) and not chapter.body.aero, bool(
        (aloft & falling & (lift > weight)).any()
    )


def spin_is_stopped(chapter: Chapter) -> bool:
    rate = np.linalg.norm(chapter.result.vector(f"{chapter.subject}_", "p q r"), axis=1).max()
    return chapter.thrusts and chapter.turns and (chapter.value("touchdown_rate") or 0) < 0.1 * rate


def _stunt(chapter: Chapter) -> Iterator[str]:
    noun, (coasts, brakes) = chapter.noun, _burns(chapter)
    over = " over the obstacle" * bool(chapter.value("clearance"))
    turn = "tilts" if chapter.turns else "flies level"
    turn = _TURNS[turning_axis(chapter.result, chapter.subject)] if _turns_over(chapter) else turn
    end = "crashes" if chapter.result.crash else "lands"
    if rides_an_arc(chapter):
        yield f"Here {noun} drives up the ramp, leaves it, turns in the air, and {end}."
        if "suction" in actions(chapter):
            yield "Nothing ties it to the track: suction presses the wheels on, so they still grip when it is steep."
        yield "Watch the end of the ramp: it leaves with the velocity that it had, and thrust does the rest."
    elif chapter.body.control:
        yield f"This time feedback drives the nozzles while {noun} {turn}{over} and {end}."
        yield "It corrects from the measured motion, so it needs no exact timing."
        yield "Watch how the thrust now varies all the time." * (not chapter.own)
    else:
        yield f"Here the nozzles lift {noun} off, it {turn}{over}, and it {end}."
        if spin_is_stopped(chapter):
            sides = "left and right" if turn == "rolls" else "front and rear"
            yield f"Unequal thrusts at the {sides} start the turn, and the opposite moment stops it."
            yield "Watch it turn at a steady rate in between, with no moment on it." * coasts
        elif coasts:
            yield "Between the burns only gravity acts, so the path is a parabola."
        if not spin_is_stopped(chapter):
            yield "Watch the last burn, which takes away the speed of the fall." if brakes else "Watch how it ends."


def _mechanism(chapter: Chapter) -> Iterator[str]:
    joints = chapter.scenario.joints
    driven = [name for name, joint in joints.items() if joint.is_driven]
    if driven:
        yield (
            f"Here only the joint {driven[0]} is driven."
            if len(driven) == 1
            else f"Here {len(driven)} joints are driven."
        )
        yield "All else follows from inertia, gravity and the forces in the joints."
    else:
        yield "Here the mechanism is let go, and no joint is driven."
        yield "The joints pass energy from body to body."
    yield f"Watch {chapter.noun}: it {facts.motion_clause(chapter)}."


def animation(chapter: Chapter) -> Iterator[str]:
    noun, done = chapter.noun, actions(chapter)
    springs = any(contact.stiffness for contact in chapter.body.contacts.values())
    if chapter.is_mechanism:
        yield from _mechanism(chapter)
    elif feat(chapter):
        yield from _stunt(chapter)
    elif is_drop(chapter) and springs:
        yield f"We let {noun} fall from rest, with no other force."
        damped = any(contact.damping for contact in chapter.body.contacts.values())
        yield "The springs stop the fall" + ", and the dampers take the energy out" * damped + "."
        yield "Watch it sink past its resting height, and come back up."
    elif done & {"drive", "brake"}:
        verbs = " and ".join(f"{word}s" for word in ("drive", "brake", "steer") if word in done)
        yield f"Here {noun} {verbs} on its wheels."
        yield "The wheel force acts below the centre of mass, so it also tips the body and shifts the load."
    else:
        yield f"Here {noun} {facts.motion_clause(chapter)}."
        if any(event.kind == "impact" for event in chapter.result.events):
            yield "Each impact changes the velocities at once, and one that is off centre sets the body turning."
        elif chapter.body.aero:
            yield "The air's force changes with the speed and the attitude, and that bends the path."
        yield "Watch the trail, which is the path of the centre of mass."
    if not chapter.result.passed:
        yield f"It does not pass. {facts.verdict(chapter)}"


def inputs(chapter: Chapter) -> Iterator[str]:
    done = actions(chapter)
    if chapter.thrusts:
        yield "The first plot is what we put in: " + (
            "the controller's thrusts." if chapter.body.control else "the thrust pulses."
        )
        if facts.flies(chapter):
            yield "A support can push but never pull, so its load is zero for the whole flight."
    elif done & {"drive", "brake"}:
        yield "The first plot is what we put in: the wheel force."
        yield "Look at the normal loads: speeding up moves load to the rear, and braking moves it to the front."
    elif done:
        yield "The first plot is what we put in, and all the motion follows from it."
    elif chapter.value("max_penetration"):
        yield "These are the loads on the supports, which are zero while they are off the surface."
        yield "Load follows penetration, since a support is a spring, and a damper brings its peak earlier."
    if (
        (clearance := chapter.value("clearance"))
        and (limit := chapter.body.requirements.get("clearance"))
        and limit.min
    ):
        side = "stays above" if clearance >= limit.min else "dips under"
        yield f"Look at the clearance, which {side} the dashed line that we set."


def rotation(chapter: Chapter) -> Iterator[str]:
    if not chapter.turns:
        yield f"The attitude of {chapter.noun} hardly changes, because the moments on it nearly cancel."
    elif spin_is_stopped(chapter) and not chapter.body.planar:
        axis = turning_axis(chapter.result, chapter.subject)
        others = [np.ptp(chapter.result[f"{chapter.subject}_{own}_turns"]) for own in _TURNS if own != axis]
        yield f"The angular momentum rises as one moment starts the {axis}, and falls as another stops it."
        if max(others) < 0.01:
            yield "Look at the other two angles, which stay flat: a turn about one principal axis leaves them alone."
        else:
            yield "Look at the other two angles: they move too, so the turn is not about one axis alone."
    elif spin_is_stopped(chapter):
        yield "Look at the angular momentum, at the lower right."
        yield "In the air only thrust can change it, so the second pulse must take back all that the turn was given."
        yield "That is why the rate is almost zero at touchdown."
    else:
        yield "Look at the angular momentum, at the lower right: it changes only while a moment acts."
        yield "The rates follow from it through the inertia, and the attitude follows from the rates."


def motion(chapter: Chapter) -> Iterator[str]:
    yield f"This is the path of the centre of mass of {chapter.noun}, and its velocity."
    if all(_burns(chapter)):
        yield "Look at the vertical velocity: thrust raises it, gravity takes it down, and thrust brings it back."
    else:
        yield "Wherever a velocity slopes, the forces are out of balance."


def ramp(chapter: Chapter) -> Iterator[str]:
    if chapter.body.fans:
        yield "Suction acts only while the seal gap is under the dashed limit."
        if release := chapter.by_roadster.times("release"):
            yield f"Look at {three(release[0])} s: the seal is lost and the suction stops, with nothing forcing it."
        yield from facts.squashed_skirt(chapter)
    yield "The body stays on the ramp only while the normal load is positive."


def joints(chapter: Chapter) -> Iterator[str]:
    yield "These are the joints' own coordinates, which fix where the jointed bodies are."
    yield from joint_slides.ranges(chapter)


def reactions(chapter: Chapter) -> Iterator[str]:
    yield "These are the forces that it takes to move the bodies so, and to hold them together."
    if any(joint_slides.has_motor(joint) for joint in chapter.scenario.joints.values()):
        yield "A motor's effort is a result, not an input: it is whatever holds the speed."
    yield "Look at the peaks, which are what the parts must be built for."
