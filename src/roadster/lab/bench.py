"""The lab's state, and the one thread that changes it. Controls post their gestures here, and runs their outcomes."""

import queue
import traceback
from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Any

import viser

from roadster.errors import InputError, SolverError
from roadster.lab.draft import Draft
from roadster.lab.page import Gesture, Page
from roadster.lab.runner import Task, Watch
from roadster.lab.shelf import Shelf
from roadster.lab.trial import Trial, run_trial
from roadster.lab.workspace import Change, Fault, Outcome, Workspace
from roadster.present.scene import Scene
from roadster.scenario import Scenario
from roadster.scenario.examples import example_files

_LONGEST_MESSAGE = 900
# These change nothing, so the message of a button outlasts them.
_LOOKING = ("tab", "plot", "play", "time", "speed")


class Panel:
    """A part of the page. It is drawn again after anything happens, and the page is sent what differs."""

    def __init__(self, bench: "Bench") -> None:
        self.bench = bench
        bench.panels.append(self)

    def opened(self) -> None:
        """Another scenario is shown. `changed` follows."""

    def changed(self) -> None:
        """There is a new run, baseline, model or chosen body."""

    def html(self) -> str:
        return ""

    def live(self) -> dict[str, str]:
        """The slots within its HTML that follow the playback or a progress."""
        return {}


class Bench:
    workspace: Workspace  # the one shown, from the first run on

    def __init__(self, server: viser.ViserServer) -> None:
        self.server = server
        self.page = Page(server, lambda gesture: self.post(partial(self.act, gesture)))
        self.panels: list[Panel] = []
        self.workspaces: dict[str, Workspace] = {}
        self.body = ""  # the one to inspect, to steer and to dress
        self.frame = 0
        self.tabs: dict[str, str] = {}  # the one that each side shows
        self.film: Scene | None = None  # a motion that plays in place of the run
        self.actions: dict[str, Callable[[Any], None]] = {}  # by the keys of the controls that have been drawn
        self.gesture = Gesture("", None)  # the one being dealt with
        self.task: Task | None = None  # the run under way
        self.others: set[Task] = set()  # designs, studies and modes
        self._opening: tuple[str, str, Callable[[], Draft]] | None = None  # a control's key, a title, and its draft
        self._posted: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()

    @property
    def draft(self) -> Draft:
        return self.workspace.draft

    @property
    def scenario(self) -> Scenario:
        return self.workspace.draft.scenario

    @property
    def trial(self) -> Trial:
        return self.workspace.trial

    @property
    def frames(self) -> Scene:
        return self.film or self.trial.frames

    def post(self, action: Callable[[], None]) -> None:
        """From any thread: have the bench's thread do this."""
        self._posted.put(action)

    def work(self, patience: float) -> bool:
        """Do all that was posted, waiting this many seconds for some. Returns whether there was any."""
        try:
            actions = [self._posted.get(timeout=patience)]
        except queue.Empty:
            return False
        actions += [self._posted.get() for _ in range(self._posted.qsize())]
        for action in actions:
            self.attempt("lab", action)
        self._start()
        return True

    def act(self, gesture: Gesture) -> None:
        self.gesture, faults = gesture, self.workspace.faults
        if not gesture.key.startswith(_LOOKING):
            for key in [key for key, fault in faults.items() if fault.entry is None]:
                del faults[key]
        faults.pop(gesture.key, None)
        if action := self.actions.get(gesture.key):
            self.attempt(gesture.key, partial(action, gesture.value))
        self.page.answered(gesture)

    def attempt(self, key: str, action: Callable[[], None]) -> None:
        try:
            action()
        except Exception as error:  # A lecture should outlive a fault in one control.
            self.refuse(key, error)

    def refuse(self, key: str, error: Exception, change: Change | None = None) -> None:
        """Put a message beside a control."""
        message = explained(error, self.draft.shelf)
        again = change if change and change.entry and isinstance(error, InputError) else None
        self.workspace.faults[key] = Fault(message, change.entry if change else None, again)

    def change(self, make: Callable[[Draft], Draft], key: str = "", **details: Any) -> None:
        """Run a variant, by default for the control being used. Until that succeeds, the last good run stays."""
        gesture, pending = self.gesture, self.workspace.pending
        key = key or gesture.key
        if details.get("entry") is None and key in pending:  # Each press of a button counts.
            earlier, later = pending[key].make, make
            make = lambda draft: later(earlier(draft))  # noqa: E731
        pending.pop(key, None)
        step = (key, gesture.client, gesture.number) if details.get("entry") else object()
        pending[key] = Change(make, gesture=step, **details)
        if self.task:
            self.task.outdated = True
            self.task.cancelled |= self._opening is not None or details.get("entry") is None
        self._opening = None

    def edit(self, make: Callable[[Scenario], Scenario], key: str = "", **details: Any) -> None:
        self.change(lambda draft: draft.changed(make(draft.scenario)), key, **details)

    def beside(self, key: str, work: Callable[[Watch], Any], show: Callable[[Any], None]) -> Task:
        """Start some work other than the run. Unless it is cancelled, its outcome is shown or refused at a control."""

        def finish(task: Task) -> None:
            self.others.discard(task)
            if isinstance(task.outcome, Exception) and not task.cancelled:
                self.refuse(key, task.outcome)
            elif not task.cancelled:
                show(task.outcome)

        self.others.add(task := Task(work, lambda task: self.post(partial(finish, task))))
        return task

    def stop(self) -> None:
        """Give up the changes that are under way."""
        self.workspace.pending.clear()
        self._opening = None
        if self.task:
            self.task.cancelled = True

    def open(self, title: str, make: Callable[[], Draft]) -> None:
        """Show the workspace of this title, or else start one. The present one keeps its edits."""
        if self.task:
            self.task.cancelled = True
        self._opening = None if title in self.workspaces else (self.gesture.key, title, make)
        if title in self.workspaces:
            self.show(self.workspaces[title])

    def free_title(self, name: str) -> str:
        titles = (name + f" ({number})" * (number > 1) for number in count(1))
        return next(title for title in titles if title not in self.workspaces and title not in example_files())

    @property
    def opening(self) -> str | None:
        return self._opening[1] if self._opening else None

    def show(self, workspace: Workspace) -> None:
        self.workspace = self.workspaces[workspace.title] = workspace
        self.body, self.film = "", None
        self.actions.clear()
        self.announce(opened=True)

    def announce(self, opened: bool = False) -> None:
        self.body = self.body if self.body in self.scenario.bodies else next(iter(self.scenario.bodies))
        with self.server.atomic():
            for panel in self.panels if opened else ():
                panel.opened()
            for panel in self.panels:
                panel.changed()
        self.server.flush()

    def _start(self) -> None:
        if self.task or not (self._opening or self.workspace.pending):
            return
        work: Callable[[Watch], Any]
        if self._opening:
            key, title, make = self._opening
            work = lambda watch: Workspace(title, draft := make(), run_trial(draft.to_run(), watch))  # noqa: E731
            tried = {key: Change(lambda draft: draft)}
        else:
            settle, tried = self.workspace.task(), dict(self.workspace.pending)
            work = lambda watch: settle(lambda draft: run_trial(draft.to_run(), watch))  # noqa: E731
        self.task = Task(work, lambda task: self.post(partial(self._finish, task, tried)))

    def _finish(self, task: Task, tried: dict[str, Change]) -> None:
        self.task, outcome, workspace = None, task.outcome, self.workspace
        if task.cancelled or outcome is None:
            return
        opening, self._opening = self._opening, None
        if isinstance(outcome, Workspace):
            self.show(outcome)
            return
        for key, error in (outcome.refused if isinstance(outcome, Outcome) else dict.fromkeys(tried, outcome)).items():
            if opening:
                self.refuse(key, error)
            elif workspace.pending.get(key) is tried[key]:
                self.refuse(key, error, workspace.pending.pop(key))
        if isinstance(outcome, Outcome) and outcome.trial:
            workspace.record(outcome)
            self.announce()


def explained(error: Exception, shelf: Shelf) -> str:
    if not isinstance(error, InputError | SolverError):
        traceback.print_exception(error)
        return f"This is a fault in roadster; the terminal has the details. {type(error).__name__}: {error}"
    message = shelf.without_folders(str(error))
    message = message if len(message) <= _LONGEST_MESSAGE else message[:_LONGEST_MESSAGE] + "…"
    if shelf.lacks_a_file(str(error)):
        message += "\nThe lab reads only the files that it was given. Upload this one on the Files tab."
    return message
