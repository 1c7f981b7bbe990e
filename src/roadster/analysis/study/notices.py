"""Warnings about a study that would not test what its author meant it to."""

from roadster.analysis.study.plan import Plan
from roadster.scenario import Scenario
from roadster.scenario.formulas import parse
from roadster.scenario.section import Frozen, Section
from roadster.scenario.variation import parameters_followed


def _draws_behind(section: Section, scenario: Scenario, drawn: set[str]) -> set[str]:
    """The drawn parameters that a table follows, directly or through other parameters' formulas."""
    seen: set[str] = set()
    pending = set(parameters_followed(section))
    while pending:
        seen.add(name := pending.pop())
        formula = name in scenario.parameters and scenario.parameters[name].formula  # It may be a column.
        if formula and name not in drawn:
            pending |= parse(formula).drawn_names - seen
    return seen & drawn


def notices(plan: Plan) -> tuple[str, ...]:
    scenario, drawn = plan.scenario, set(plan.spreads)
    hardware: dict[str, str] = {}
    commands: dict[str, str] = {}
    for name, body in scenario.bodies.items():
        bare = body.model_copy(
            update={"commands": Frozen(), "requirements": Frozen(), "measures": Frozen(), "control": None}
        )
        hardware = dict.fromkeys(_draws_behind(bare, scenario, drawn), f"bodies.{name}") | hardware
        for label, command in body.commands.items():
            commands = (
                dict.fromkeys(_draws_behind(command, scenario, drawn), f"bodies.{name}.commands.{label}") | commands
            )
    texts = [
        f"The drawn {name} feeds both {hardware[name]} and {commands[name]}, so the command follows the scatter and "
        f"may cancel it. Write nominal({name}) for the command."
        for name in plan.spreads
        if name in hardware and name in commands
    ]
    tables = (
        scenario.run,
        scenario.world,
        *scenario.surfaces.values(),
        *scenario.bodies.values(),
        *scenario.joints.values(),
    )
    followed = set().union(*(_draws_behind(table, scenario, drawn) for table in tables))
    texts += [
        f"scatter.{name} changes nothing, because no formula uses {name} outside nominal()."
        for name in plan.spreads
        if name not in followed
    ]
    texts += [
        f"scatter.{name} is not drawn, because the grid sets {name}."
        for name in plan.grid
        if plan.scatters and name in scenario.scatter
    ]
    texts += [
        text for body in scenario.bodies.values() for each in body.commands.values() for text in each.file_warnings()
    ]
    if scenario._replays:
        texts.append(
            "Every run replays the same [inputs], with no feedback. To study a controller, use with_controller."
        )
    if not any(body.requirements for body in scenario.bodies.values()):
        texts.append("The scenario states no requirements, so every run that ends without a crash passes.")
    return tuple(texts)
