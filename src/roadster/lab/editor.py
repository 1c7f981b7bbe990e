"""The scenario's text, to edit and apply."""

from html import escape

from roadster.errors import InputError
from roadster.lab import controls, markup
from roadster.lab.bench import Bench, Panel
from roadster.lab.draft import LONGEST_TEXT
from roadster.lab.rewriting import line_of
from roadster.lab.starters import starters, with_starter

_PROMPT = "Choose a starting text…"


class Editor(Panel):
    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self.opened()

    def opened(self) -> None:
        self._added: tuple[str, int] = "", 0  # the text just after a part was added, and the part's line
        self._tried = ""  # the text that was last applied
        self._found: tuple[str, int | None] = "", None  # a message and its line

    @property
    def text(self) -> str:
        typed = self.bench.workspace.typed
        return typed[0] if typed else self.bench.draft.text

    def _type(self, text: str) -> None:
        workspace = self.bench.workspace
        began = workspace.typed[1] if workspace.typed else workspace.draft
        workspace.typed = None if text == began.text else (text, began)
        if workspace.typed is None:
            workspace.faults.pop("apply", None)

    def apply(self) -> None:
        workspace = self.bench.workspace
        if (typed := workspace.typed) is None:
            return
        if len(typed[0]) > LONGEST_TEXT:
            raise InputError(f"The text is longer than {LONGEST_TEXT:,} characters. Upload it as a file.")
        self._tried = typed[0]

        def applied() -> None:
            later = workspace.typed
            workspace.typed = None if later is None or later[0] == typed[0] else (later[0], workspace.draft)
            for key in [key for key in workspace.faults if key.startswith(("parameter:", "row:"))]:
                del workspace.faults[key]

        self.bench.change(lambda draft: draft.with_text_begun_at(*typed), "apply", entry="", then=applied)

    def _discard(self) -> None:
        self.bench.workspace.typed = None
        self.bench.workspace.faults.pop("apply", None)

    def _write_out(self) -> None:
        self.bench.change(lambda draft: draft.with_text(draft.in_full()))

    def _add(self, title: str) -> None:
        if title != _PROMPT:
            line = self.text.rstrip().count("\n") + 3
            self._type(with_starter(self.text, title, self.bench.scenario, self.bench.body))
            self._added = self.text, line

    def _fault(self, text: str) -> tuple[str, int | None]:
        """The message of the last try, and its line while the text is still that which was tried."""
        if (fault := self.bench.workspace.faults.get("apply")) is None:
            return "", None
        if self._found[0] != fault.message + self._tried:
            self._found = fault.message + self._tried, line_of(fault.message, self._tried)
        line, same = self._found[1], text == self._tried
        opening = ("" if same else "At the last try. ") + (f"Line {line}: " if line else "")
        return f'<div class="fault" role="alert">{escape(opening + fault.message)}</div>', line if same else None

    def html(self) -> str:
        bench, text, typed = self.bench, self.text, self.bench.workspace.typed is not None
        if len(text) > LONGEST_TEXT and not typed:
            return markup.note(f"The text has {len(text):,} characters, and the lab edits {LONGEST_TEXT:,}.")
        message, line = self._fault(text)
        mark = "#ffdcb8" if line else "#dcebfa"
        line = line or (self._added[1] if self._added[0] == text else None)
        listed = controls.options([_PROMPT]) + controls.grouped({group: list(own) for group, own in starters().items()})
        attributes = (
            f'id="source" aria-label="The scenario\'s text" spellcheck="false" wrap="off" data-line="{line or ""}" '
            f'style="--mark: {mark}; --line-number: {line or 0}" {controls.key_of(bench, "text", self._type)}'
        )
        tools = markup.row(
            controls.button(bench, "apply", "Apply", self.apply, "main"),
            controls.button(bench, "discard", "Discard", self._discard, enabled=typed),
            controls.button(bench, "in-full", "Write out in full", self._write_out, enabled=not typed),
            controls.download(bench, "save", "Save", lambda: (f"{bench.scenario.name}.toml", self.text)),
            markup.note("Not applied yet. Ctrl+Enter applies." if typed else "This is what runs."),
        )
        return (
            controls.choice(bench, "starter", "Add a part", listed, _PROMPT, self._add, brief=True)
            + '<div class="editor"><pre data-slot></pre>'
            + f'<textarea {attributes} data-value="{escape(text)}"></textarea></div>'
            + f"<div>{message}{controls.fault(bench, 'in-full', 'save', 'text')}</div>"
            + tools
        )
