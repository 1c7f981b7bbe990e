"""The lab's state, and the one thread that changes it.

Controls post actions here. Only the newest action of each control is kept, so a dragged slider never builds a backlog.
"""

import threading
import traceback
from collections.abc import Callable
from typing import Any

import viser

from roadster.errors import InputError, SolverError
from roadster.lab import markup
from roadster.lab.trial import Trial, run_trial, without_obstacles
from roadster.lab.uploads import file_name
from roadster.scenario import Scenario


class Panel:
    """A part of the page. The bench tells each one what has changed."""

    def opened(self) -> None:
        """Another scenario was opened. `changed` follows."""

    def changed(self, origin: "Panel | None") -> None:
        """There is a new run, baseline or chosen body. The panel that asked for it already shows what it asked."""

    def moved(self, frame: int) -> None:
        """Playback reached another frame."""


class Bench:
    def __init__(self, server: viser.ViserServer, scenario: Scenario, trial: Trial) -> None:
        self.server, self.gui = server, server.gui
        self.scenario = scenario  # with its obstacles, even while they are switched off
        self.trial = trial  # the last good run
        self.baseline: Trial | None = None
        self.obstacles = True
        self.body = next(iter(scenario.bodies))  # the one to inspect, to steer and to dress
        self.frame = 0
        self.panels: list[Panel] = []
        self.message: Any = None  # where refusals are shown
        self._actions: dict[object, Callable[[], None]] = {}
        self._posted = threading.Condition()

    def open(self, scenario: Scenario) -> None:
        self.trial = run_trial(scenario)
        self.scenario, self.baseline, self.obstacles, self.body = scenario, None, True, next(iter(scenario.bodies))
        self.announce(opened=True)

    def change(self, scenario: Scenario, origin: Panel | None = None, obstacles: bool | None = None) -> None:
        """Run a variant. If that fails, nothing has changed."""
        obstacles = self.obstacles if obstacles is None else obstacles
        self.trial = run_trial(scenario if obstacles else without_obstacles(scenario))
        self.scenario, self.obstacles = scenario, obstacles
        self.announce(origin)

    def announce(self, origin: Panel | None = None, opened: bool = False) -> None:
        with self.server.atomic():
            self.message.content = ""
            for panel in self.panels if opened else ():
                panel.opened()
            for panel in self.panels:
                panel.changed(origin)
            self.move(self.frame)
        self.server.flush()

    def move(self, frame: int) -> None:
        self.frame = frame
        with self.server.atomic():
            for panel in self.panels:
                panel.moved(frame)

    def refuse(self, message: str) -> None:
        self.message.content = markup.refusal(message)

    def post(self, key: object, action: Callable[[], None]) -> None:
        """From any thread: have the bench's thread do this, in place of a waiting action with the same key."""
        with self._posted:
            self._actions.pop(key, None)
            self._actions[key] = action
            self._posted.notify()

    def work(self, patience: float) -> None:
        """Do the oldest action, waiting this many seconds for one."""
        with self._posted:
            if not self._posted.wait_for(lambda: self._actions, patience):
                return
            action = self._actions.pop(next(iter(self._actions)))
        self.attempt(action)

    def attempt(self, action: Callable[[], None]) -> None:
        try:
            action()
        except (InputError, SolverError) as error:
            self.refuse(str(error))
        except Exception as error:  # A lecture should outlive a fault in one control.
            traceback.print_exc()
            self.refuse(f"This is a fault in roadster; the terminal has the details. {type(error).__name__}: {error}")

    def on_edit(self, control: Any, action: Callable[[Any], None]) -> Any:
        """Call `action(value)` when a person changes the control, but not when the lab does. Returns the control."""

        async def edited(event: Any) -> None:
            if event.client is not None:
                value = control.value
                self.post(id(control), lambda: action(value))

        control.on_update(edited)
        return control

    def button(self, label: str, action: Callable[[], None], **settings: Any) -> viser.GuiButtonHandle:
        async def clicked(event: Any) -> None:
            self.post(object(), action)

        button = self.gui.add_button(label, **settings)
        button.on_click(clicked)
        return button

    def download(self, label: str, make: Callable[[], tuple[str, str]]) -> None:
        """A button that sends the file `make()` names and spells, to the page that asked for it."""

        def send(client: viser.ClientHandle) -> None:
            name, text = make()
            client.send_file_download(name, text.encode(), save_immediately=True)

        async def clicked(event: Any) -> None:
            self.post(object(), lambda: send(event.client))

        self.gui.add_button(label, icon=viser.Icon.DOWNLOAD, color="gray").on_click(clicked)

    def upload(self, label: str, suffixes: str, take: Callable[[bytes, str], None]) -> None:
        """A button that calls `take(contents, name)` with the file chosen."""

        async def arrived(event: Any) -> None:
            file = event.target.value
            self.post(object(), lambda: take(file.content, file_name(file.name)))

        self.gui.add_upload_button(label, mime_type=suffixes, icon=viser.Icon.UPLOAD, color="gray").on_upload(arrived)
