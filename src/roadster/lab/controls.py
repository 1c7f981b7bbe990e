"""The HTML of the controls. Drawing one also tells the bench what it does, and shows its fault beside it."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from typing import Any

from roadster.errors import InputError
from roadster.lab import markup
from roadster.lab.bench import Bench
from roadster.lab.uploads import received
from roadster.lab.workspace import Fault
from roadster.present.scene.camera import round_step
from roadster.scenario.problems import shown

Options = Iterable[str] | Mapping[str, str]


def number(entry: str) -> float:
    """A finite decimal, as typed."""
    try:
        if math.isfinite(value := float(entry.replace("\N{MINUS SIGN}", "-"))):
            return value
    except ValueError:
        pass
    raise InputError(f"{shown(entry)} is not a number. Write one such as 2.5, with a point for decimals.")


def decimal(value: float) -> str:
    """The shortest text that reads back as this number."""
    return repr(float(value) + 0.0).removesuffix(".0")


def key_of(bench: Bench, key: str, action: Callable[[Any], None]) -> str:
    """The attribute that makes an element a control."""
    bench.actions[key] = action
    return f'data-key="{escape(key)}"'


def fault(bench: Bench, *keys: str) -> str:
    faults = (bench.workspace.faults[key].message for key in keys if key in bench.workspace.faults)
    return "".join(f'<div class="fault" role="alert">{escape(message)}</div>' for message in faults)


def button(bench: Bench, key: str, label: str, action: Callable[[], None], kind: str = "", enabled: bool = True) -> str:
    attributes = f'{key_of(bench, key, lambda _: action())} class="{kind}"{"" if enabled else " disabled"}'
    return f"<button {attributes}>{escape(label)}</button>"


def download(bench: Bench, key: str, label: str, make: Callable[[], tuple[str, str]]) -> str:
    """A button that sends the file whose name and text `make` gives."""
    return button(bench, key, label, lambda: bench.page.download(bench.gesture, *make()))


def upload(bench: Bench, key: str, label: str, suffixes: str, take: Callable[[dict[str, bytes]], None]) -> str:
    """A button for one file with these suffixes, or with none for any files."""
    choice = f'accept="{suffixes}"' if suffixes else "multiple"
    attributes = key_of(bench, key, lambda files: take(received(files)))
    return f'<label class="upload">{escape(label)}<input type="file" {choice} {attributes}></label>'


def checkbox(bench: Bench, key: str, label: str, value: bool, action: Callable[[bool], None]) -> str:
    attributes = f"{key_of(bench, key, action)} data-value{' checked' * value}"
    return f'<label class="check"><input type="checkbox" {attributes}>{escape(label)}</label>'


def options(names: Options) -> str:
    texts = names if isinstance(names, Mapping) else {name: name for name in names}
    return "".join(f'<option value="{escape(name)}">{escape(text)}</option>' for name, text in texts.items())


def grouped(groups: Mapping[str, Options]) -> str:
    return "".join(
        f'<optgroup label="{escape(title)}">{options(own)}</optgroup>' for title, own in groups.items() if own
    )


def choice(
    bench: Bench, key: str, label: str, listed: str, value: str, action: Callable[[str], None], brief: bool = False
) -> str:
    """`listed` is from `options` or `grouped`."""
    value = bench.workspace.entry(key) or value
    attributes = f'{key_of(bench, key, action)} aria-label="{escape(label)}" data-value="{escape(value)}"'
    return field(label, f"<select {attributes}>{listed}</select>{fault(bench, key)}", "brief" * brief)


def field(label: str, contents: str, kind: str = "") -> str:
    name, bracket, unit = label.partition(" [")
    unit = f" <small>[{escape(unit)}</small>" if bracket else ""
    return f'<div class="field {kind}"><span>{markup.breakable(name)}{unit}</span>{contents}</div>'


def box(bench: Bench, key: str, label: str, value: str, action: Callable[[str], None], extra: str = "") -> str:
    """A bare box, which reports on Enter and on being left. A refused entry stays in it until Escape."""

    def enter(entry: str | None) -> None:
        try:
            if entry is not None:
                action(entry.strip())
        except InputError as error:
            bench.workspace.faults[key] = Fault(str(error), entry)

    entry, wrong = bench.workspace.entry(key), str(key in bench.workspace.faults).lower()
    value = escape(value if entry is None else entry)
    attributes = f'{key_of(bench, key, enter)} aria-label="{escape(label)}" aria-invalid="{wrong}" {extra}'
    return f'<input type="text" spellcheck="false" {attributes} data-value="{value}" title="{value}">'


def slider(
    bench: Bench,
    key: str,
    label: str,
    value: str,
    action: Callable[[str], None],
    span: tuple[float, float] | None = None,
    step: float = 0.0,
    extra: str = "",
) -> str:
    """A labelled box, with a slider beside it if there is a span. The span does not limit what may be typed."""
    typed = box(bench, key, label, value, action, extra)
    if span is None:
        return field(label, typed + fault(bench, key))
    low, high = span
    step = step or 10.0 ** math.floor(math.log10(round_step((high - low) / 600)))  # 300 to 3000 of them
    ends = f'min="{low:.12g}" max="{high:.12g}" step="{step:.12g}" title="{low:g} to {high:g}"'
    held = bench.workspace.pending.get(key) or bench.workspace.faults.get(key)
    place = escape(_as_number(held.entry if held else None) or value)
    handle = f'data-key="{escape(key)}" aria-label="{escape(label)} slider" tabindex="-1" data-value="{place}"'
    return field(label, f'<input type="range" {ends} {handle}>{typed}{fault(bench, key)}')


def _as_number(entry: str | None) -> str:
    try:
        return decimal(number(entry or ""))
    except InputError:
        return ""


def vector(bench: Bench, key: str, label: str, values: Sequence[str], action: Callable[[int, str], None]) -> str:
    """Three boxes. `action` gets the axis and the entry."""
    keys = [f"{key}:{axis}" for axis in "xyz"]
    boxes = (
        box(bench, own, f"{label} {own[-1]}", values[axis], lambda entry, axis=axis: action(axis, entry))  # type: ignore[misc]
        for axis, own in enumerate(keys)
    )
    return field(label, f'<div class="boxes">{"".join(boxes)}</div>{fault(bench, *keys)}')
