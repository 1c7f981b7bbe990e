"""The scenario as a whole."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, PrivateAttr, StrictStr, ValidationError
from pydantic.json_schema import SkipJsonSchema

from roadster.elements.registry import SCENARIO_ELEMENTS, orders, tables_of, with_keys
from roadster.errors import InputError
from roadster.scenario import limits
from roadster.scenario.body import Body
from roadster.scenario.faults import describe, input_error
from roadster.scenario.formulas import Scope, is_formula
from roadster.scenario.goals import Design, Spread, require_all_fit
from roadster.scenario.laws import check_laws
from roadster.scenario.mechanism.checks import joint_rules
from roadster.scenario.mechanism.keys import Joint
from roadster.scenario.merging import gathered, merge
from roadster.scenario.meshes.fields import too_large_to_store
from roadster.scenario.metrics import BUILT_IN, Metric
from roadster.scenario.parameters import Parameter, as_table, require_parameter, resolve, resolve_again, with_values
from roadster.scenario.problems import KeyPath, Problem, shown
from roadster.scenario.quantities import SCOPE, Quantity, require_fit, unit_of, using
from roadster.scenario.references import check_references
from roadster.scenario.run import Run
from roadster.scenario.section import (
    FAULTY_TABLES,
    FROZEN,
    Frozen,
    Named,
    Rule,
    Section,
    names,
    require_names,
    revised,
    source,
    writing,
)
from roadster.scenario.tabulated import FILES_READ, Schedule
from roadster.scenario.timing import OWN_EVENTS
from roadster.scenario.world import Surface, World

FORMAT = 1

# The name becomes a folder's, so it keeps clear of what any system forbids in one.
UNSAFE_IN_NAME = re.compile(r'[\x00-\x1f\x7f-\x9f\ud800-\udfff<>:"/\\|?*]|^[ .]|[ .]\Z')
WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com[0-9]|lpt[0-9])(\.|\Z)", re.IGNORECASE)
LONGEST_NAME = 200

# Roughly how many columns a result has, to estimate its memory.
_SHARED_COLUMNS, _BODY_COLUMNS, _PART_COLUMNS = 15, 50, 6


def require_format(value: Any) -> Any:
    if type(value) is int and value > FORMAT:
        raise Problem(f"is newer than this version of roadster reads (format {FORMAT}). Upgrade roadster.")
    if type(value) is not int or value != FORMAT:
        raise Problem(f"is not a known format. Write format = {FORMAT}.")
    return value


def _folder_name(name: str) -> str:
    if not 0 < len(name) <= LONGEST_NAME or UNSAFE_IN_NAME.search(name) or WINDOWS_DEVICE.match(name):
        raise Problem("cannot name a folder of results on every system. Use letters, digits, _ and -.")
    return name


def _function(value: Any) -> Any:
    if not callable(value):
        raise Problem("is not a function. A file never runs code: use scenario.with_controller() from Python.")
    return value


class Scenario(Section):
    """Everything that decides a run. It is immutable: its methods return changed copies."""

    format: Annotated[int, BeforeValidator(require_format)] = FORMAT
    name: Annotated[StrictStr, AfterValidator(_folder_name)] = "scenario"
    description: StrictStr = ""
    parameters: Named[Parameter] = Frozen()
    drawn: Named[Annotated[float, Quantity(None)]] = Frozen()
    inputs: Named[Schedule] = Frozen()
    controller: SkipJsonSchema[Annotated[Callable[[Any], object] | None, PlainValidator(_function)]] = None
    run: Run
    world: World = Field(default_factory=World)
    surfaces: Named[Surface] = Frozen()
    bodies: Annotated[Mapping[str, Body], names(limits.BODIES), FROZEN]
    joints: Named[Joint] = Frozen()
    design: Design | None = None
    scatter: Named[Spread] = Frozen()
    _scope: Scope = PrivateAttr()
    _units: dict[tuple[str, str], str] = PrivateAttr()  # of each body's measures, and under "" of the inputs

    def with_parameters(self, values: Mapping[str, float | str]) -> "Scenario":
        """A copy with other values of its parameters: SI numbers, numbers with units, or formulas."""
        try:
            parameters = with_values(self.parameters, values)
        except Problem as problem:
            raise InputError(describe(values, problem.path, str(problem), self.name)) from None
        with suppress(ValueError):  # The full check then words the fault.
            if quick := self._with_numbers({name: as_table(parameters[name]) for name in values}):
                return quick
        return self._rebuilt(source(self) | {"parameters": parameters})

    def _with_numbers(self, tables: dict[str, dict[str, Any]]) -> "Scenario | None":
        """Check only what some parameters reach. None unless each goes from one number to another of its dimension."""
        earlier = (self.__pydantic_private__ or {}).get("_scope")  # An old pickle has none.
        formulas = any(self.parameters[name].formula or is_formula(tables[name]["value"]) for name in tables)
        if formulas or not (tables and earlier):
            return None
        scope, moved = resolve_again(earlier, self.parameters, tables, self.drawn)
        if scope.dimensions != earlier.dimensions:
            return None
        with using(SCOPE, scope):
            parameters = {
                name: Parameter.model_validate(tables[name]) if name in tables else revised(parameter, moved)
                for name, parameter in self.parameters.items()
            }
            scenario = self._revised(moved, parameters=Frozen(parameters))
        scenario._scope = scope
        return scenario

    def _metrics(self, body: str) -> dict[str, Metric]:
        """The names of a body's metrics, each with its unit: the built-in ones, and then its measures."""
        return BUILT_IN | {name: Metric(name).in_unit(self._units[body, name]) for name in self.bodies[body].measures}

    def with_drawn(self, values: Mapping[str, float | str]) -> "Scenario":
        """One draw of a study, in place of any other: formulas see these values, and `nominal(name)` the stated."""
        return self._rebuilt(source(self) | {"drawn": values or None})

    def with_controller(self, controller: Callable[[Any], object], inputs: Iterable[str] = ()) -> "Scenario":
        """A copy whose every run is stepped by `controller(sim)`, which is given a new `Simulation` each time."""
        return self._with_inputs(inputs, controller=controller)

    def _with_inputs(self, inputs: Iterable[str], **keys: Any) -> "Scenario":
        """With these parameters as inputs that have no schedule, and so are left to whoever steps the run."""
        if isinstance(inputs, str) or not isinstance(inputs, Iterable):
            raise InputError(f'{self.name}: inputs = {shown(inputs)} is not a list of parameters, such as ["pull"].')
        added = {**self.inputs, **dict.fromkeys(map(str, inputs), ())}
        return self._rebuilt(source(self) | {"inputs": added or None} | keys)

    @property
    def _runs_python(self) -> bool:
        return self.controller is not None or any(body.forces for body in self.bodies.values())

    @property
    def _replays(self) -> bool:
        """Whether inputs follow a record, with no controller to answer a change."""
        return self.controller is None and any(schedule.times for schedule in self.inputs.values())

    def nominal(self) -> "Scenario":
        """The scenario with no draws."""
        return self.with_drawn({}) if self.drawn else self

    def changed(self, changes: Mapping[str, Any]) -> "Scenario":
        """A copy with values set by dotted path, merged as `extends` merges. False removes a table or a value."""
        document = gathered(changes)
        try:
            merged = merge(Scenario, self, document, strict=False)
        except Problem as problem:
            raise InputError(describe(document, problem.path, str(problem), self.name)) from None
        return self._rebuilt(merged)

    def to_toml(self) -> str:
        """The text of a file that loads as this scenario and needs no other. Python forces cannot be written."""
        from roadster.scenario.writing import as_document, as_toml

        notes = [
            f"# Left out, because a file holds no code: the Python force bodies.{name}.forces.{force}.\n"
            for name, body in self.bodies.items()
            for force in body.forces
        ]
        document = as_document(self)
        if document.pop("controller", None) is not None:
            notes.append("# Left out, because a file holds no code: the Python controller.\n")
        return "".join(notes) + as_toml({"format": FORMAT, "name": self.name} | document)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scenario) and super().__eq__(other) and self._kept() == other._kept()

    __hash__ = Section.__hash__

    def _kept(self) -> list[bool]:
        """Among joints a velocity stated as zero is kept, and so differs from one left out."""
        return [body.states(key) for body in self.bodies.values() for key in ("velocity", "rates") if self.joints]

    def _rebuilt(self, document: Mapping[str, Any]) -> "Scenario":
        return validate(document, lambda path: self.name)

    @classmethod
    def _build(cls, table: dict[str, Any], handler: Callable[[Any], Self]) -> Self:
        parameters, drawn = (_named_table(table, key) for key in ("parameters", "drawn"))
        scope = resolve(parameters, {})
        if drawn:
            table["drawn"] = {name: _draw(name, value, scope.dimensions) for name, value in drawn.items()}
            scope = resolve(parameters, table["drawn"])
        table.setdefault("run", {})  # so that the messages say what these need
        table.setdefault("bodies", {})
        scope = replace(scope, inputs=frozenset(_named_table(table, "inputs")))
        with using(SCOPE, scope), using(FILES_READ, {}), using(FAULTY_TABLES, []), using(OWN_EVENTS, _events(table)):
            scenario = super()._build(table, handler)
            scenario._units = check_laws(scenario, scope)
        scenario._scope = scope
        return scenario

    def _check(self) -> None:
        if not self.bodies:
            raise Problem("has no entry. Add a body, such as [bodies.ball] with a mass and a size.", "bodies")
        self._check_size()
        check_references(self)
        self._check_ranges()

    def _check_ranges(self) -> None:
        scope = SCOPE.get()
        assert scope is not None
        ranges: dict[tuple[str, ...], Mapping[str, Section]] = {
            ("design", "vary"): self.design.vary if self.design else {},
            ("scatter",): self.scatter,
        }
        for path, table in ranges.items():
            for name, bounds in table.items():
                require_parameter(name, self.parameters, *path)
                require_all_fit(bounds, scope.dimensions[name], *path, name)
        for name, spread in self.scatter.items():
            # "2 %" is 0.02, which is also 2 % of the value only where that is 1.
            parameter = self.parameters[name]
            percent = unit_of(writing(spread).texts.get("sd")) in ("%", "percent")
            if percent and not parameter.unit and parameter.value != 1:
                remedy = f'For a share of the value, write a formula such as "= 0.02 * {name}".'
                raise Problem(f"could be a share of the value or a plain number. {remedy}", "scatter", name, "sd")

    def _check_size(self) -> None:
        commands = [order.command for order in orders(self)]
        if len(commands) > limits.COMMANDS:
            raise Problem(f"have {len(commands):,} commands. Keep to {limits.COMMANDS:,}, or use a curve.", "bodies")
        wings = [wing for body in self.bodies.values() if body.aero for wing in body.aero.wings.values()]
        rows = sum(len(command.curve.times) for command in commands if command.curve)
        rows += sum(len(schedule.times) for schedule in self.inputs.values())
        rows += sum(len(wing.polar.angles) for wing in wings if wing.polar)
        if rows > limits.TABLE_ROWS:
            raise Problem(f"have {rows:,} rows of curves and polars. Thin them to {limits.TABLE_ROWS:,}.", "bodies")
        parts = (
            part for body in self.bodies.values() for part in (body, *body.contacts.values(), *body.surfaces.values())
        )
        if too_large_to_store((*self.surfaces.values(), *parts)):
            raise Problem(f"has over {limits.PACKED_BYTES >> 20} MB of meshes, even compressed. Simplify them.")

    def _rules(self) -> Iterator[Rule]:
        yield from joint_rules(self)
        parts = sum(1 for body in self.bodies.values() for _ in body._part_paths())
        parts += 2 * sum(len(element.parts(self)) for element in SCENARIO_ELEMENTS)
        columns = _SHARED_COLUMNS + _BODY_COLUMNS * len(self.bodies) + _PART_COLUMNS * parts
        samples = limits.RESULT_BYTES // (8 * columns)
        yield Rule(
            "run.duration",
            self.run.duration > samples * self.run.sample,
            f"gives a result of over {limits.RESULT_BYTES / 1e9:g} GB: with about {columns:,} columns, "
            f"{samples:,} samples fit in that memory. Shorten it, or raise run.sample.",
        )
        for name, body in self.bodies.items():
            if body.control is not None:
                yield Rule(
                    f"bodies.{name}.control.rate",
                    body.control.rate * self.run.duration > limits.STEPS,
                    f"needs more than {limits.STEPS:,} updates. Lower it, or shorten the run.",
                )


Scenario = with_keys(Scenario, tables_of(SCENARIO_ELEMENTS))  # type: ignore[misc]


def _named_table(table: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    """A table that is needed before pydantic reaches it."""
    entries: Mapping[str, Any] = table.get(key, {})
    try:
        require_names(entries, limits.PARAMETERS)
    except Problem as problem:
        raise Problem(str(problem), key, *problem.path) from None
    return entries


def _events(table: Mapping[str, Any]) -> set[str]:
    """The names of all bodies' own events, before those are validated."""
    bodies = table["bodies"].values() if isinstance(table["bodies"], Mapping) else ()
    tables = [body.get("events") if isinstance(body, Mapping) else getattr(body, "events", None) for body in bodies]
    return {str(name) for events in tables if isinstance(events, Mapping) for name in events}


def _draw(name: str, written: Any, dimensions: Mapping[str, Any]) -> Any:
    require_parameter(name, dimensions, "drawn")
    try:
        if is_formula(written):
            raise Problem("is a formula. Give the number that was drawn.")
        require_fit(written, dimensions[name])
        return Quantity(None).validate(written)
    except Problem as problem:
        raise Problem(str(problem), "drawn", name) from None


def validate(document: Mapping[str, Any], origin: Callable[[KeyPath], str]) -> Scenario:
    """The scenario that a document describes. `origin` names the file that set a path, for messages."""
    try:
        return Scenario.model_validate(document)
    except ValidationError as error:
        raise input_error(error, document, origin) from None
