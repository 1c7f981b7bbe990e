"""Someone at the lab's controls, with no browser between."""

import base64
import re
from html import unescape
from itertools import count

import pytest

from roadster.lab.app import Lab
from roadster.lab.page import Gesture


class User:
    def __init__(self, lab):
        self.lab, self.bench, self._numbers = lab, lab.bench, count(100)

    def say(self, key, value=None, number=None):
        """Use a control that has been drawn, and do not wait for the run."""
        assert key in self.bench.actions, key
        gesture = Gesture(key, value, number or next(self._numbers))
        self.bench.post(lambda: self.bench.act(gesture))
        return self

    def wait(self):
        self.lab.step()
        while self.bench.task or self.bench.others:
            self.lab.step()
        return self

    def do(self, key, value=None, number=None):
        return self.say(key, value, number).wait()

    def upload(self, key, files):
        contents = {name: data.encode() if isinstance(data, str) else data for name, data in files.items()}
        described = [(name, len(data), base64.b64encode(data).decode()) for name, data in contents.items()]
        return self.do("tab:Files").do(key, described)

    def download(self, key):
        texts = []
        self.bench.page.download = lambda gesture, name, text: texts.append(text)
        self.do(key)
        return texts[0]

    def write(self, text):
        return self.do("tab:Text").do("text", text).do("apply")

    @property
    def html(self):
        def filled(html):
            return re.sub(
                r'<div id="([\w-]+)"[^>]* data-slot></div>', lambda slot: filled(slots.get(slot[1], "")), html
            )

        slots = self.bench.page.slots
        return "".join(filled(slots[name]) for name in ("status", "legend", "bar", "left", "right")).replace(
            "<wbr>", ""
        )

    @property
    def words(self):
        return " ".join(unescape(re.sub("<[^>]+>", " ", self.html)).split())

    @property
    def faults(self):
        return {key: fault.message for key, fault in self.bench.workspace.faults.items()}

    def value(self, name):
        return self.bench.trial.scenario.parameters[name].value

    def shown(self, key):
        return unescape(re.findall(f'data-key="{re.escape(key)}"[^>]* data-value="([^"]*)"', self.html)[-1])

    def cells(self, label):
        return re.findall("<td>(.*?)</td>", unescape(re.search(f"<td>{re.escape(label)}</td>(.*?)</tr>", self.html)[1]))

    def numbers(self, label):
        return [float(cell.split()[0]) for cell in self.cells(label)]


@pytest.fixture
def visit():
    """Opens a lab as the command line would."""
    labs = []

    def opened(scenario, settings=None):
        labs.append(Lab(scenario, settings or {}, 0))
        labs[-1].begin()
        return User(labs[-1])

    yield opened
    for lab in labs:
        lab.close()


@pytest.fixture
def user(visit):
    return visit("sandbox")
