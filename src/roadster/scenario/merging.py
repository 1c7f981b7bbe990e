"""Laying one scenario's tables over another's, for `extends` and `Scenario.changed`."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, get_args, get_origin

from roadster.elements.tyres import Tyre
from roadster.scenario.mechanism.keys import KEYS, Joint
from roadster.scenario.parameters import Parameter, as_table
from roadster.scenario.problems import Problem, suggestion
from roadster.scenario.run import ADAPTIVE_KEYS, ADAPTIVE_METHODS, Run
from roadster.scenario.section import Section, keys_of, source
from roadster.scenario.visuals import Visual
from roadster.scenario.world import SHAPES, BaseSurface


def merge(
    kind: type[Section], base: Any, changes: Mapping[str, Any], *, strict: bool, path: tuple[str, ...] = ()
) -> dict[str, Any]:
    """Tables merge key by key, other values replace, and false removes.

    With `strict`, a false that has nothing to remove is taken for a slip.
    """
    base = _table({"file": base} if kind is Tyre and isinstance(base, str) else base)
    if issubclass(kind, BaseSurface):
        kind = SHAPES.get(str(changes.get("shape", base.get("shape"))), kind)
    dropped = set(_displaced(kind, base, changes))
    merged = {key: value for key, value in base.items() if key not in dropped}
    for key, value in changes.items():
        inner, named = _inner_table(kind, key)
        if key not in keys_of(kind) or kind.model_fields[key].annotation is bool:
            merged[key] = value
        elif _removes(value):
            if strict and inner is None and key not in base:
                raise Problem("has no inherited value to remove. Give a value, or leave the key out.", *path, key)
            merged.pop(key, None)
        elif named and isinstance(value, Mapping):
            merged[key] = _merge_named(inner, merged.get(key), value, strict, (*path, key))
        elif inner is not None and isinstance(value, Mapping):
            merged[key] = merge(inner, merged.get(key), value, strict=strict, path=(*path, key))
        else:
            merged[key] = value
    return merged


def _merge_named(
    kind: type[Section] | None, base: Any, changes: Mapping[str, Any], strict: bool, path: tuple[str, ...]
) -> dict[str, Any]:
    merged = _table(base)
    for name, value in changes.items():
        if _removes(value):
            if name not in merged:
                hint = suggestion(name, merged) if merged else "Leave it out."
                raise Problem(f"has no inherited entry to remove. {hint}", *path, name)
            del merged[name]
        elif kind is not None and isinstance(value, Mapping):
            inherited = as_table(merged[name]) if kind is Parameter and name in merged else merged.get(name)
            merged[name] = merge(kind, inherited, value, strict=strict, path=(*path, name))
        else:
            merged[name] = value
    return merged


def _table(value: Any) -> dict[str, Any]:
    return source(value) if isinstance(value, Section) else dict(value) if isinstance(value, Mapping) else {}


def _removes(value: Any) -> bool:
    return value is False or value is None


def _displaced(kind: type[Section], base: Mapping[str, Any], changes: Mapping[str, Any]) -> Iterator[str]:
    """The inherited keys that are alternatives to those being set."""
    if not base:
        return
    given = {key for key, value in changes.items() if not _removes(value)}
    for groups in kind.alternatives_in({**base, **changes}):
        if any(given.intersection(group) for group in groups):
            yield from (key for group in groups if given.isdisjoint(group) for key in group)
    if kind is Run:
        method = str(changes.get("method"))
        if method in ADAPTIVE_METHODS or ("tolerance" in given and base.get("method") != "implicit"):
            yield from ("method", "step")
        if "step" in given or method in ("rk4", "classroom"):
            yield from ADAPTIVE_KEYS
    if kind is Joint and changes.get("kind", base.get("kind")) != base.get("kind"):
        yield from (key for key in base if key not in KEYS.get(str(changes["kind"]), base))
        yield from () if changes["kind"] in ("hinge", "slider") else ("commands",)
    if kind is Visual and changes.get("shape", base.get("shape")) != base.get("shape"):
        yield from ("size",) if changes["shape"] == "mesh" else ("mesh", "scale")
    if kind in SHAPES.values() and changes.get("shape", base.get("shape")) != base.get("shape"):
        yield from (key for key in base if key not in keys_of(kind))


@cache
def _inner_table(kind: type[Section], key: str) -> tuple[type[Section] | None, bool]:
    """The class of the table that a key holds, if any, and whether it holds many by name."""
    if key not in keys_of(kind):
        return None, False
    annotation = kind.model_fields[key].annotation
    return next(_classes_in(annotation), None), get_origin(annotation) is Mapping


def _classes_in(annotation: Any) -> Iterator[type[Section]]:
    if get_origin(annotation) is None and isinstance(annotation, type) and issubclass(annotation, Section):
        yield annotation
    if get_origin(annotation) is not tuple:
        for argument in get_args(annotation):
            yield from _classes_in(argument)


def nested(path: str, value: Any) -> dict[str, Any]:
    """`a.b = 1` as `{"a": {"b": 1}}`."""
    first, *rest = str(path).split(".")
    for key in reversed(rest):
        value = {key: value}
    return {first: value}


def gathered(changes: Mapping[str, Any]) -> dict[str, Any]:
    """Changes by dotted path as one document, so that a method and its step arrive together."""
    document: dict[str, Any] = {}
    for path, value in changes.items():
        document = _union(document, nested(path, value))
    return document


def _union(first: Any, second: Any) -> Any:
    if not isinstance(second, Mapping) or not isinstance(first, Mapping):
        return second
    return {**first, **{key: _union(first.get(key), value) for key, value in second.items()}}
