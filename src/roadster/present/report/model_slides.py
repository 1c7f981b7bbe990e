"""The slides on the model: its assumptions, frames, geometry, forces and equations."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from roadster.analysis.derive import derive
from roadster.analysis.motion import is_mechanism
from roadster.analysis.wording import kilo, three
from roadster.errors import InputError
from roadster.present import style
from roadster.present.report import diagrams, joint_slides
from roadster.present.report.chapters import Chapter
from roadster.present.report.content import Bullets, Equations, Picture, Slide, Table, table
from roadster.scenario import DEFAULT_TOLERANCE

_MOST_EQUATIONS = 4
_FORCES = {
    "gravity": "mg, the weight, acts at the centre of mass.",
    "thrust": "T is thrust, fixed at a nozzle.",
    "contact": "N + f is a support's push and its friction.",
    "suction": "S is suction, towards the nearest surface.",
    "aero": "A is the force of the air.",
    "applied": "F is an applied force.",
    "joint": "R is the force of a joint. The other side feels the opposite.",
}


def _span(values: Sequence[float], unit: str) -> str:
    low, high = min(values), max(values)
    return kilo(low, unit) if np.isclose(low, high) else f"{kilo(low, unit)} to {kilo(high, unit)}"


def _either(values: Iterable[float], most: int | None = None) -> str:
    return " or ".join(f"{value:g}" for value in sorted(set(values))[:most])


def _assumptions(chapters: Sequence[Chapter]) -> Iterator[str]:
    scenarios = [chapter.scenario for chapter in chapters]
    bodies = [body for scenario in scenarios for body in scenario.bodies.values()]
    contacts = [contact for body in bodies for contact in body.contacts.values()]
    planar = [body.planar for body in bodies]
    freedom = "move in the x-z plane" if all(planar) else "are planar in some runs and free in 3D in others"
    if jointed := [scenario for scenario in scenarios if scenario.joints]:
        yield f"Bodies are rigid, and are held by {joint_slides.inventory(jointed[0])}."
        yield from joint_slides.assumptions(jointed)
    else:
        yield f"Bodies are rigid, and {freedom if any(planar) else 'have six degrees of freedom'}."
    winded = any(body.aero or body.airframe or body.parachutes for body in bodies)
    air = "the air acts by the stated drag and lift" if winded else "there is no air drag"
    yield f"Gravity is {_either(scenario.world.gravity for scenario in scenarios)} m/s², and {air}."
    if springs := [contact for contact in contacts if contact.stiffness is not None]:
        stiffness = _span([spring.stiffness or 0 for spring in springs], "N/m")
        damping = _span([spring.damping for spring in springs], "N·s/m")
        yield f"Supports are springs of {stiffness} with dampers of {damping}. They never pull."
    if bounces := _either((contact.restitution for contact in contacts if contact.restitution is not None), 3):
        yield f"Impacts are instantaneous, with a restitution of {bounces}."
    tables = [scenario.surfaces for scenario in scenarios] + [body.surfaces for body in bodies]
    surfaces = [s for own in tables for s in own.values() if not getattr(s, "obstacle", 0)]
    if contacts and surfaces:
        grip = _either((surface.friction for surface in surfaces), 3)
        shared = " Drive, brake and grip share that limit." * any(contact.wheel for contact in contacts)
        friction = f"Friction is Coulomb's, with a coefficient of {grip}.{shared}"
        yield "There is no friction." if grip == "0" else friction
    if laws := {"the Magic Formula" if c.tyre.coefficients else "the brush model" for c in contacts if c.tyre}:
        yield f"Tyres follow {' or '.join(sorted(laws))}, and their force builds up as they roll."
    if spun := [contact.spin_inertia for contact in contacts if contact.spin_inertia is not None]:
        yield f"Wheels spin with an inertia of {_span(spun, 'kg·m²')}, so they can slip and lock."
    if rolling := _either((contact.rolling_resistance for contact in contacts if contact.rolling_resistance), 3):
        yield f"Rolling is resisted by a torque of up to {rolling} times the load and the radius."
    if spinning := [contact.spinning_resistance for contact in contacts if contact.spinning_resistance]:
        yield f"Spin about the normal is resisted by a torque of up to {_span(spinning, 'm')} times the load."
    if crushes := [part.crush for part in (*contacts, *(b.hull for b in bodies)) if part and part.crush]:
        force, depth = _span([crush.force for crush in crushes], "N"), _span([crush.depth for crush in crushes], "m")
        yield f"Parts crush for good at a steady {force}, over at most {depth}."
    if thrusters := [thruster for body in bodies for thruster in body.thrusters.values()]:
        limits = [thruster.limit for thruster in thrusters if thruster.limit is not None]
        yield "Each nozzle is a force at a fixed point" + (f", of at most {_span(limits, 'N')}." if limits else ".")
    if any(body.tanks for body in bodies):
        yield "Mass, centre of mass and inertia follow the propellant, which gives jet damping and does not slosh."
    if any(body.fans for body in bodies):
        yield "Suction acts only while a skirt is near a surface and faces it."
    run = scenarios[0].run
    method = f"{run.method} Runge-Kutta steps to a tolerance of {run.tolerance or DEFAULT_TOLERANCE:g}"
    method = method if run.step is None else f"the {run.method} method at a step of {run.step:g} s"
    whose = "" if len({(s.run.step, s.run.tolerance) for s in scenarios}) == 1 else f" for {chapters[0].name}"
    driven = any(joint_slides.has_motor(joint) for scenario in jointed for joint in scenario.joints.values())
    given = "Only a motor's speed is prescribed: the rest" if driven else "No motion is prescribed: it"
    yield f"{given} is integrated by {method}{whose}."


def _properties(chapter: Chapter) -> Table:
    rows = []
    for name in sorted(chapter.scenario.bodies, key=lambda name: name != chapter.subject):
        body = chapter.scenario.bodies[name]
        mass, com, inertia = body.mass_properties()
        own = {"mass": f"{mass:,.5g} kg"}
        if body.tanks:
            own["propellant"] = f"{mass - body.dry_properties()[0]:,.5g} kg of that, at the start"
        if body.size:
            own["size"] = ", ".join(map(three, body.size)) + " m"
        own["Ixx, Iyy, Izz"] = "; ".join(f"{value:,.5g}" for value in np.diag(inertia)) + " kg·m²"
        if (products := np.array(inertia)[[0, 0, 1], [1, 2, 2]]).any():
            own["Ixy, Ixz, Iyz"] = "; ".join(map(three, products)) + " kg·m²"
        if name == chapter.subject:
            own["centre of mass"] = "at " + ", ".join(map(three, com)) + " m" if any(com) else "at the middle"
        for label, parts in (("contacts", body.contacts), ("thrusters", body.thrusters), ("fans", body.fans)):
            if parts:
                places = sorted({round(part.at[0] - com[0], 3) + 0.0 for part in parts.values()}, reverse=True)
                own[label] = f"{len(parts)}" + f", at x = {', '.join(map(three, places))} m" * (len(places) <= 3)
        rows += [(chapter.whose(name) + key, value) for key, value in own.items()]
    return table(("Property", "Value"), rows)


def _geometry(chapter: Chapter) -> Slide:
    name, mass = style.plain(chapter.subject, 24), chapter.body.mass_properties()[0]
    drawing = chapter.figure("geometry", f"The {name} from the side and from above", diagrams.geometry_figure, chapter)
    frames = "World axes are forward, left and up. Body axes are forward, right and down."
    caption = f"{frames} R maps body to world; angles are body 3-2-1."
    script = [
        frames,
        f"The {name} has a mass of {mass:,.5g} kg, and the table gives its inertia about the centre of mass.",
    ]
    return Slide(f"Frames, geometry and inertia of the {name}", [drawing, _properties(chapter)], caption, script, 0.48)


def _free_body(chapters: Sequence[Chapter]) -> Slide:
    scenes = {
        chapter: joint_slides.cut_free(chapter) if is_mechanism(chapter.scenario) else chapter.scene
        for chapter in chapters
    }
    moments = {chapter: diagrams.busiest_moment(scene) for chapter, scene in scenes.items()}
    chapter = max(moments, key=lambda chapter: len(moments[chapter][0]))
    kinds, time = moments[chapter]
    drawing = chapter.figure("free-body", "A free-body diagram", diagrams.free_body_figure, scenes[chapter], time)
    rule = "A force F at r from the centre of mass also gives the moment r \N{MULTIPLICATION SIGN} F."
    lines = [*(text for kind, text in _FORCES.items() if kind in kinds), rule]
    actions = {command.action for body in chapter.scenario.bodies.values() for command in body.commands.values()}
    title = "Free-body diagram"
    if chapter.scenario.joints:
        title += f" of the {style.plain(scenes[chapter].actors[0].name, 24)}"
        lines.append("The moments that joints exert are not drawn.")
    if "torque" in actions:
        lines.append("A pure torque is applied too, and is not drawn.")
    if any(event.kind == "impact" for event in chapter.result.events):
        lines.append("An impact adds an impulse at the point that strikes.")
    caption = f"From {chapter.name} at t = {three(time)} s, to one scale. Forces behind each other are added."
    caption += "" if chapter.scene.planar or not chapter.scenario.joints else " Only their x and z parts are shown."
    script = [
        "These are the forces at one moment of a run, to one scale.",
        "Each also turns the body about its centre of mass.",
    ]
    return Slide(title, [drawing, Bullets(lines)], caption, script, 0.58)


def _equations(chapters: Sequence[Chapter]) -> Iterator[Slide]:
    """Those of one planar run and of one in 3D, each law once."""
    seen: set[str] = set()
    for planar in (True, False):
        if not (alike := [chapter for chapter in chapters if chapter.body.planar == planar]):
            continue
        chapter = max(alike, key=lambda chapter: bool(chapter.value("thrust_impulse")))
        space = "the plane" if planar else "three dimensions"
        space = "of the mechanism" if is_mechanism(chapter.scenario) else f"in {space}"
        heading = f"Equations of motion {space}"
        try:
            equations = [pair for pair in derive(chapter.scenario).key_equations() if pair[1] not in seen]
        except InputError as error:
            yield Slide(heading, [Bullets([str(error)])], backup=True)
            continue
        seen.update(latex for _, latex in equations)
        rows = [
            (style.plain(title, 40), Picture(f"{chapter.key}-equation-{number}", latex, latex))
            for number, (title, latex) in enumerate(equations, 1)
        ]
        fits = len(rows) <= _MOST_EQUATIONS + 1 and sum(len(latex) for _, latex in equations) < 650
        pages = 1 if fits else -(-len(rows) // _MOST_EQUATIONS)
        caption = f"Derived by SymPy from the scenario {chapter.name}."
        for page, chosen in enumerate(np.array_split(np.arange(len(rows)), pages)):
            own = [rows[index] for index in chosen]
            opening = "They continue here." if page else f"Here are the equations {space}, derived from the model."
            script = [opening, f"From the top: {'; '.join(title for title, _ in own)}."]
            yield Slide(heading + ", continued" * bool(page), [Equations(own)], caption, script)


def model_slides(chapters: Sequence[Chapter]) -> Iterator[Slide]:
    """Runs of the same bodies share their slides."""
    models: dict[tuple[str, ...], list[Chapter]] = {}
    for chapter in chapters:
        models.setdefault(tuple(chapter.scenario.bodies), []).append(chapter)
    for group in models.values():
        lines, whose = list(_assumptions(group)), f": {style.plain(group[0].subject, 24)}" * (len(models) > 1)
        script = [lines[0], lines[-1].partition(":")[0] + ".", *lines[2:-1][:2]]
        yield Slide(f"Assumptions{whose}", [Bullets(lines)], script=script)
        fullest = max(group, key=lambda chapter: len(chapter.body.fans) + len(chapter.body.thrusters))
        yield from joint_slides.layout_slides(fullest) if is_mechanism(fullest.scenario) else [_geometry(fullest)]
        yield _free_body(group)
        yield from _equations(group)
