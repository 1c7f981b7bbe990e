"""The assemblies that joints make of the bodies, each as a tree and the joints that close its loops."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from typing import NamedTuple

from roadster.scenario.mechanism.keys import RIGID, Joint
from roadster.scenario.model import Scenario

# A joint that says less about where its body is joins the tree only where no other can.
_LATENESS = {"rod": 1, "rope": 2}


class Link(NamedTuple):
    """A body's place in the tree. It is its joint's `body` or its joint's `to`."""

    body: str
    parent: str | None  # None is the world
    joint: str | None  # None for the root of an assembly that floats


class Assembly(NamedTuple):
    """Bodies that are joined to each other. Being fixed to the same world does not make two bodies one assembly."""

    links: list[Link]  # parents first
    closing: list[str]  # the joints that the tree leaves out: one for each loop

    @property
    def floats(self) -> bool:
        return self.links[0].joint is None

    @property
    def joints(self) -> list[str]:
        return [link.joint for link in self.links if link.joint] + self.closing


class _Groups:
    """Disjoint sets of bodies."""

    def __init__(self) -> None:
        self._above: dict[str | None, str | None] = {}

    def leader(self, name: str | None) -> str | None:
        while (above := self._above.get(name, name)) != name:
            self._above[name] = self._above.get(above, above)
            name = self._above[name]
        return name

    def join(self, first: str | None, second: str | None) -> bool:
        """Whether they were apart."""
        first, second = self.leader(first), self.leader(second)
        self._above[first] = second
        return first != second


def geared_bodies(scenario: Scenario) -> list[tuple[str, str]]:
    """For each joint that follows another, its body and that of its leader."""
    joints = scenario.joints
    return [(joint.body, joints[joint.follows.joint].body) for joint in joints.values() if joint.follows]


def spanning_tree(
    scenario: Scenario, kinds: Container[str] = RIGID, ties: Iterable[tuple[str, str]] = ()
) -> list[Assembly]:
    """Every body, in the assemblies that joints of these kinds make. Pairs of bodies in `ties` share one as well."""
    joints = {name: joint for name, joint in scenario.joints.items() if joint.kind in kinds}
    spanned, together = _Groups(), _Groups()
    tree: dict[str, Joint] = {}
    for name, joint in sorted(joints.items(), key=lambda entry: _LATENESS.get(entry[1].kind, 0)):
        if spanned.join(joint.body, joint.to):
            tree[name] = joint
    for pair in (*ties, *((joint.body, joint.to) for joint in joints.values() if joint.to)):
        together.join(*pair)
    assemblies = {together.leader(name): Assembly([], []) for name in scenario.bodies}
    for link in _parents_first(scenario.bodies, tree):
        assemblies[together.leader(link.body)].links.append(link)
    for name, joint in joints.items():
        if name not in tree:
            assemblies[together.leader(joint.body)].closing.append(name)
    return list(assemblies.values())


def _parents_first(bodies: Iterable[str], tree: Mapping[str, Joint]) -> list[Link]:
    """A tree that floats has for its root a body that no joint names as the one that moves."""
    neighbours: dict[str | None, list[tuple[str | None, str]]] = defaultdict(list)
    for name, joint in tree.items():
        neighbours[joint.body].append((joint.to, name))
        neighbours[joint.to].append((joint.body, name))
    moving = {joint.body for joint in tree.values()}
    links: dict[str, Link] = {}
    for root in (None, *(name for name in bodies if name not in moving)):
        if root in links:
            continue
        if root:
            links[root] = Link(root, None, None)
        reached = [root]
        for parent in reached:
            for body, name in neighbours[parent]:
                if body and body not in links:
                    links[body] = Link(body, parent, name)
                    reached.append(body)
    return list(links.values())
