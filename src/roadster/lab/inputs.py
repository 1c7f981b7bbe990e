"""Choosing a scenario, undoing its changes, and the sliders of its parameters."""

import math
from contextlib import suppress
from dataclasses import replace
from functools import partial
from html import escape

from roadster.errors import InputError
from roadster.lab import controls, markup
from roadster.lab.bench import Bench, Panel
from roadster.lab.draft import Draft, stated_parameters
from roadster.lab.shelf import Shelf
from roadster.lab.starters import BLANK
from roadster.lab.trial import obstacle_names
from roadster.scenario import Parameter
from roadster.scenario.examples import examples_by_subject, summary
from roadster.scenario.writing import in_unit

MOST_SLIDERS = 200
_IN_SIGHT = 22  # sliders that fit a screen 900 pixels high


class Chooser(Panel):
    """The examples and the user's own scenarios, each of which keeps its edits."""

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self._subjects = examples_by_subject()
        self._examples = {name: path for group in self._subjects.values() for name, path in group.items()}
        self._summaries = {name: summary(path) for name, path in self._examples.items()}

    def _pick(self, title: str) -> None:
        store = self.bench.draft.shelf.store
        self.bench.open(title, lambda: Draft.from_file(self._examples[title], {}, store))

    def _new(self) -> None:
        store = self.bench.draft.shelf.store
        self.bench.open(self.bench.free_title("new"), lambda: Draft.from_text(BLANK, store / "new.toml", Shelf(store)))
        self.bench.tabs["left"] = "Text"

    def _travel(self, steps: int) -> None:
        workspace = self.bench.workspace
        unsettled = workspace.faults or any(change.place is None for change in workspace.pending.values())
        workspace.faults.clear()
        if unsettled:  # The last thing done was an entry that is refused or still running.
            self.bench.stop()
        if (place := workspace.destination(steps)) is not None and not (unsettled and steps < 0):
            self._return_to(workspace.drafts[place], place)

    def _reset(self) -> None:
        self.bench.workspace.faults.clear()
        self.bench.stop()
        self._return_to(self.bench.workspace.drafts[0])

    def _return_to(self, draft: Draft, place: int | None = None) -> None:
        self.bench.change(lambda _: draft, "undo", place=place)

    def html(self) -> str:
        bench, workspace = self.bench, self.bench.workspace
        marks = {title: " (edited)" for title, other in bench.workspaces.items() if other.edited}
        own = [
            title
            for title in dict.fromkeys([*bench.workspaces, bench.opening])
            if title and title not in self._examples
        ]
        groups = {"Yours": own, **self._subjects}
        listed = controls.grouped(
            {subject: {n: n + marks.get(n, "") for n in names} for subject, names in groups.items()}
        )
        chosen = controls.choice(
            bench, "scenario", "Scenario", listed, bench.opening or workspace.title, self._pick, True
        )
        about = bench.scenario.description or self._summaries.get(workspace.title, "")
        can_undo = bool(workspace.faults or workspace.pending) or workspace.destination(-1) is not None
        tools = [
            controls.button(bench, "undo", "Undo", partial(self._travel, -1), enabled=can_undo),
            controls.button(
                bench, "redo", "Redo", partial(self._travel, 1), enabled=workspace.destination(1) is not None
            ),
            controls.button(bench, "reset", "Reset", self._reset),
        ]
        if len(bodies := bench.scenario.bodies) > 1:
            tools.append(
                controls.choice(bench, "body", "Body", controls.options(list(bodies)), bench.body, self._focus, True)
            )
        top = markup.row(chosen, controls.button(bench, "new", "New", self._new))
        return top + markup.note(about[:300]) + markup.row(*tools) + controls.fault(bench, "undo", "new", "lab")

    def _focus(self, body: str) -> None:
        self.bench.body = body
        self.bench.announce()


def written(parameter: Parameter, value: float) -> str:
    """A value in the parameter's unit, with all the digits that it has."""
    return in_unit(value, parameter.unit) or controls.decimal(value / parameter.scale)


def with_unit(parameter: Parameter, entry: str) -> str | float:
    """A bare number is in the unit beside its box. Anything else is read as in a scenario."""
    with suppress(InputError):
        value = controls.number(entry)
        return f"{controls.decimal(value)} {parameter.unit}" if parameter.unit else value
    if not entry.startswith("="):
        controls.number(entry.partition(" ")[0])
    return entry


class Sliders(Panel):
    """A slider for each parameter with a range, a box for one without, and a readout for one that is a formula."""

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self._stated: tuple[str, set[str]] = "", set()  # a text, and the parameters that it states

    def _set(self, name: str, parameter: Parameter, entry: str) -> None:
        value = with_unit(parameter, entry)
        self.bench.edit(lambda scenario: scenario.with_parameters({name: value}), entry=entry)

    def _switch_obstacles(self, wanted: bool) -> None:
        self.bench.change(lambda draft: replace(draft, obstacles=wanted), entry="on" * wanted)

    def _groups(self) -> dict[str, list[str]]:
        scenario, text = self.bench.scenario, self.bench.draft.written
        if self._stated[0] != text:
            self._stated = text, stated_parameters(text)
        varied = scenario.design.vary if scenario.design else {}
        groups: dict[str, list[str]] = {"Main": [], "Varied by Design": [], "Inherited": [], "Worked out": []}
        for name, parameter in list(scenario.parameters.items())[:MOST_SLIDERS]:
            own = "Main" if name in self._stated[1] else "Inherited"
            groups["Worked out" if parameter.formula else "Varied by Design" if name in varied else own].append(name)
        return {title: names for title, names in groups.items() if names}

    def _control(self, name: str) -> str:
        parameter, key = self.bench.scenario.parameters[name], f"parameter:{name}"
        label = name.replace("_", " ") + (f" [{parameter.unit.replace('*', '·')}]" if parameter.unit else "")
        action, span = partial(self._set, name, parameter), None
        if parameter.formula:
            extra = f'disabled title="{escape(parameter.formula)}"'
            return controls.slider(
                self.bench, key, label, f"{parameter.value / parameter.scale:.6g}", action, extra=extra
            )
        if parameter.min is not None and parameter.max is not None and 0 < parameter.max - parameter.min < math.inf:
            span = parameter.min / parameter.scale, parameter.max / parameter.scale
        return controls.slider(self.bench, key, label, written(parameter, parameter.value), action, span)

    def html(self) -> str:
        bench, parts, shown = self.bench, [], 0
        if obstacle_names(bench.scenario):
            held = bench.workspace.pending.get("obstacles")
            ticked = bool(held.entry) if held else bench.draft.obstacles
            parts.append(controls.checkbox(bench, "obstacles", "Obstacles", ticked, self._switch_obstacles))
            parts.append(controls.fault(bench, "obstacles"))
        for title, names in self._groups().items():
            state = " open" * (not shown or shown + len(names) <= _IN_SIGHT)
            shown += len(names)
            identity = escape(f"{bench.workspace.title}: {title}")  # so that each scenario's groups open afresh
            fields = "".join(map(self._control, names))
            parts.append(f'<details id="{identity}"{state}><summary>{title} ({len(names)})</summary>{fields}</details>')
        if not (count := len(bench.scenario.parameters)):
            parts.append(markup.note("This scenario has no [parameters] to change. The Text tab can add one."))
        if count > MOST_SLIDERS:
            parts.append(markup.note(f"The lab shows {MOST_SLIDERS} of the {count:,} parameters."))
        return "".join(parts)
