"""The slides on the model: its assumptions, frames, geometry, forces and equations."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from roadster.analysis.derive.balance import Balance, balance_of, translation
from roadster.errors import InputError
from roadster.present import style
from roadster.present.report import diagrams, joint_slides
from roadster.present.report.chapters import Chapter
from roadster.present.report.content import Bullets, Equations, Picture, Slide, Table, table
from roadster.present.report.symbolic_diagram import symbolic_figure
from roadster.present.report.typesetting import line_count
from roadster.scenario import DEFAULT_TOLERANCE
from roadster.scenario.problems import listed
from roadster.wording import kilo, three

_MOST_LINES = 8
_SUPPORT = r"N = \max(0,\ k\,\delta + c\,\dot{\delta})\ \ \mathrm{while}\ \delta > 0,\quad |f| \leq \mu\,N"
_RATES = (
    r"p = \dot{\phi} - \dot{\psi}\sin\theta,\quad q = \dot{\theta}\cos\phi + \dot{\psi}\sin\phi\cos\theta,\quad "
    r"r = \dot{\psi}\cos\phi\cos\theta - \dot{\theta}\sin\phi"
)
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
    ours = any(chapter.own for chapter in chapters)
    yield f"{given} is integrated from the forces." if ours else f"{given} is integrated by {method}{whose}."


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
        own["Ixx, Iyy, Izz"] = "; ".join(f"{value:,.4g}" for value in np.diag(inertia)) + " kg·m²"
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


def assumptions(chapters: Sequence[Chapter]) -> Iterator[Slide]:
    groups = models(chapters)
    for group in groups:
        lines, whose = list(_assumptions(group)), f" for {group[0].noun}" * (len(groups) > 1)
        script = ["We keep the model as simple as we can. " + lines[0]]
        script += ["The ground can push on a support but never pull."] * any("never pull" in line for line in lines)
        script.append("The last point matters most. " + lines[-1].partition(":")[0] + ".")
        yield Slide(f"assumptions{whose}", [Bullets(lines)], script=script)


def models(chapters: Sequence[Chapter]) -> list[list[Chapter]]:
    """Runs of the same bodies share their model."""
    groups: dict[tuple[str, ...], list[Chapter]] = {}
    for chapter in chapters:
        groups.setdefault(tuple(chapter.scenario.bodies), []).append(chapter)
    return list(groups.values())


def geometry(chapter: Chapter) -> Iterator[Slide]:
    if chapter.is_mechanism:
        yield from joint_slides.layout_slides(chapter)
        return
    drawing = chapter.figure("geometry", "The body from the side and from above", diagrams.geometry_figure, chapter)
    frames = "World axes are forward, left and up. Body axes are forward, right and down."
    script = [
        f"This is {chapter.noun}, with its own axes: forward, right and down.",
        "Look at where each force acts: its distance from the centre of mass decides its moment.",
    ]
    caption = f"{frames} R maps body to world; angles are body 3-2-1."
    yield Slide("frames, geometry and inertia", [drawing, _properties(chapter)], caption, script, 0.45)


def _in_symbols(chapter: Chapter, balance: Balance) -> Slide:
    drawing = chapter.figure("symbols", "A free-body diagram in symbols", symbolic_figure, chapter, balance)
    lines = [text.replace("beta", "β") for text in balance.meanings().values()]
    lines += ["mg, the weight, acts at the centre of mass."] * ("g" in balance.numbers)
    lines += ["Each force is that of a left and right pair."] * any(len(place.parts) == 2 for place in balance.places)
    lengths = {symbol: value for symbol, value in balance.numbers.items() if symbol[0] not in "mgI"}
    by_value = {value: [symbol for symbol in lengths if lengths[symbol] == value] for value in lengths.values()}
    arms = "; ".join(f"{' = '.join(symbols)} = {three(value)} m" for value, symbols in by_value.items())
    script = [
        f"Here {chapter.noun} is cut free, with every force at the point where it acts.",
        "Keep these symbols in mind, since the equations use the same ones.",
    ]
    caption = f"Arms from the centre of mass: {arms}." * bool(arms)
    return Slide(
        "free-body diagram" + " in 3D" * (not balance.planar), [drawing, Bullets(lines)], caption, script, 0.62
    )


def free_body(chapter: Chapter) -> Iterator[Slide]:
    if (balance := balance_of(chapter.scenario, chapter.subject)) and balance.places:
        yield _in_symbols(chapter, balance)
        return
    scene = joint_slides.cut_free(chapter) if chapter.is_mechanism else chapter.scene
    kinds, time = diagrams.busiest_moment(scene)
    time = joint_slides.hardest_moment(scene) if chapter.is_mechanism else time
    drawing = chapter.figure("free-body", "A free-body diagram", diagrams.free_body_figure, scene, time)
    rule = "A force F at r from the centre of mass also gives the moment r\N{MULTIPLICATION SIGN}F."
    lines = [*(text for kind, text in _FORCES.items() if kind in kinds), rule]
    actions = {command.action for body in chapter.scenario.bodies.values() for command in body.commands.values()}
    title = "free-body diagram"
    if chapter.is_mechanism:
        title += f" of the {style.plain(scene.actors[0].name, 24)}"
        lines.append("The moments that joints exert are not drawn.")
    if "torque" in actions:
        lines.append("A pure torque is applied too, and is not drawn.")
    if any(event.kind == "impact" for event in chapter.result.events):
        lines.append("An impact adds an impulse at the point that strikes.")
    caption = f"At t = {three(time)} s, to one scale." + " Forces behind each other are added." * (
        not chapter.is_mechanism
    )
    caption += "" if chapter.scene.planar or not chapter.is_mechanism else " Only their x and z parts are shown."
    script = [
        "These are the forces at one moment of a run, to one scale.",
        "Their sum accelerates the body, and each also turns it about its centre of mass.",
    ]
    yield Slide(title, [drawing, Bullets(lines)], caption, script, 0.58, chapter.solver)


def _newton_euler(balance: Balance) -> tuple[list[tuple[str, str]], str, list[str]]:
    """The rows, the caption and the script."""
    rows = [(title, law.latex) for title, law in balance.sums]
    other = f" {balance.meanings()['other']}" if balance.other else ""
    if not balance.planar:
        forces, moments = ("\n".join(latex for _, latex in part) for part in (rows[:3], rows[3:]))
        rows = [
            ("Forces, in body axes", forces),
            ("Newton", translation(balance).latex),
            ("Euler: roll, pitch, yaw", moments),
        ]
        rows.append(("Body 3-2-1 rates", _RATES))
        caption = "R maps body to world, and p, q, r are the body rates. " + balance.meanings().get("contact", "")
        script = ["In three dimensions the same sums have three moment equations."]
        script.append("Look at the products of rates on the left: they couple the axes, and a plane has none.")
        script += ["On the right, a difference between left and right thrust rolls the body."] * any(
            p.lengths[1] for p in balance.of("thrust")
        )
        return rows, caption + other, script
    caption = "The pitch θ is positive nose up."
    if balance.of("contact"):
        rows.append(("Each support", _SUPPORT))
        caption += " δ is how far a support is compressed."
    script = ["We add up the forces along x and along z, and their moments about the centre of mass."]
    if len(balance.of("thrust")) > 1:
        script.append("Look at the thrusts: their sum lifts the body, and their difference, times the arms, turns it.")
    return rows, caption + other, script


def equations(chapter: Chapter) -> Iterator[Slide]:
    space = "of the mechanism" if chapter.is_mechanism else "in the plane" if chapter.body.planar else "in 3D"
    balance = balance_of(chapter.scenario, chapter.subject)
    if balance and balance.places and len(chapter.scenario.bodies) == 1:
        (laws, caption, script), heading, most = _newton_euler(balance), f"Newton-Euler equations {space}", 14
    else:
        heading, caption, most = f"equations of motion {space}", "Derived from the model by SymPy.", _MOST_LINES
        try:
            laws = chapter.roadster.derivation.key_equations()
        except InputError as error:
            yield Slide(heading, [Bullets([str(error)])], backup=True)
            return
        if not any(event.kind in ("impact", "limit", "taut") for event in chapter.result.events):
            laws = [(title, latex) for title, latex in laws if "impact" not in title.lower()]
        lagrange = any("Lagrang" in title for title, _ in laws)
        script = [
            "Here we start from the energies, so that forces which do no work never appear."
            if lagrange
            else "Newton's law moves the centre of mass, and Euler's turns the body."
        ]
        script.append(
            "Read it from the top down: each line follows from the model."
            if lagrange
            else "The forces on the right come from the model."
        )
    rows = [
        (style.plain(title, 40), Picture(f"{chapter.key}-equation-{number}", latex, latex))
        for number, (title, latex) in enumerate(laws, 1)
    ]
    # A fraction takes the room of a line and a half.
    heights = np.cumsum([line_count(latex) + 0.5 * ("frac" in latex or "sum" in latex) for _, latex in laws])
    pages = np.ceil(heights / heights[-1] * np.ceil(heights[-1] / most) - 0.15).clip(1)
    for page, chosen in enumerate(np.flatnonzero(pages == number) for number in np.unique(pages)):
        said = [f"They go on here, with {listed([rows[index][0].lower() for index in chosen])}."] if page else script
        yield Slide(heading + ", continued" * bool(page), [Equations([rows[index] for index in chosen])], caption, said)
