"""Lists of points and SVG paths, as nodes that can be moved, added and deleted."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from engine.editor.sources.numbers import number_text
from engine.geometry import curves


class Node(NamedTuple):
    at: complex
    before: complex = 0j  # its Bezier control points, relative to `at`
    after: complex = 0j


@dataclass(frozen=True)
class Chain:
    """One unbroken line."""

    nodes: tuple[Node, ...]
    is_closed: bool

    @classmethod
    def through(cls, points: Iterable[complex], is_closed: bool) -> "Chain":
        return cls(tuple(map(Node, points)), is_closed)

    @property
    def points(self) -> Any:
        return np.array([node.at for node in self.nodes], complex)

    def segments(self) -> Iterator[tuple[Node, Node]]:
        return pairwise(self.nodes + self.nodes[: self.is_closed])

    def cubics(self) -> Any:
        """The four control points of each segment."""
        rows = [(a.at, a.at + a.after, b.at + b.before, b.at) for a, b in self.segments()]
        return np.array(rows, complex).reshape(-1, 4)

    def spliced(self, start: int, end: int, *nodes: Node) -> "Chain":
        return replace(self, nodes=self.nodes[:start] + nodes + self.nodes[end:])

    def replaced(self, index: int, node: Node) -> "Chain":
        return self.spliced(index, index + 1, node)

    def neighbours(self, index: int) -> list[Node]:
        count, around = len(self.nodes), (index - 1, index + 1)
        return [self.nodes[at % count] for at in around if self.is_closed or 0 <= at < count]

    def smooth_node(self, index: int) -> Node:
        """With the control points that a `spline` gives it."""
        node, tangent = self.nodes[index], 0j
        if len(around := self.neighbours(index)) == 2:
            tangent = (around[1].at - around[0].at) / 6
        elif around:
            tangent = (around[0].at - node.at) / (-3 if index else 3)
        return Node(node.at, -tangent, tangent)

    def smoothed(self) -> "Chain":
        return replace(self, nodes=tuple(map(self.smooth_node, range(len(self.nodes)))))

    def split(self, index: int, t: float) -> "Chain":
        """With a new node, at `t` along the segment after a node. The shape stays the same."""
        following = (index + 1) % len(self.nodes)
        a, b = self.nodes[index], self.nodes[following]
        levels = [np.array([a.at, a.at + a.after, b.at + b.before, b.at])]
        for _ in range(3):  # de Casteljau's construction
            levels.append(levels[-1][:-1] + t * np.diff(levels[-1]))
        outer, inner, (at,) = (level.tolist() for level in levels[1:])
        if not (a.after or b.before):
            return self.spliced(index + 1, index + 1, Node(at))
        chain = self.replaced(index, a._replace(after=outer[0] - a.at))
        chain = chain.replaced(following, chain.nodes[following]._replace(before=outer[2] - b.at))
        return chain.spliced(index + 1, index + 1, Node(at, inner[0] - at, inner[1] - at))


def sample(cubics: Any, steps: int) -> Any:
    """`steps + 1` points along each cubic."""
    t = np.linspace(0, 1, steps + 1)
    return cubics @ np.array([(1 - t) ** 3, 3 * (1 - t) ** 2 * t, 3 * (1 - t) * t**2, t**3])


def parse_path(data: str) -> list[Chain]:
    """Arcs and quadratic curves become cubics."""
    if re.search("[CcSsQqTtAa]", data):
        chains = [_from_cubics(*subpath) for subpath in curves.cubics(data)]
    else:
        lines = curves.path(data)
        chains = [Chain.through((complex(*p) for p in ring), closed) for ring, closed in lines]
    for at, chain in enumerate(chains):
        first, last = chain.nodes[0], chain.nodes[-1]
        if chain.is_closed and abs(first.at - last.at) < 1e-6:
            chains[at] = Chain((first._replace(before=last.before), *chain.nodes[1:-1]), True)
    return chains


def _from_cubics(cubics: Any, is_closed: bool) -> Chain:
    nodes = [Node(complex(cubics[0, 0]))]
    for start, first, second, end in cubics.tolist():
        after, before, third = first - start, second - end, (end - start) / 3
        if abs(after - third) + abs(before + third) < 1e-6:  # a straight line
            after = before = 0j
        nodes[-1:] = nodes[-1]._replace(after=after), Node(end, before)
    return Chain(tuple(nodes), is_closed)


def points_text(points: Iterable[complex]) -> str:
    return " ".join(f"{number_text(each.real)},{number_text(each.imag)}" for each in points)


def path_text(chains: Iterable[Chain]) -> str:
    words = []
    for chain in chains:
        words.append("M" + points_text([chain.nodes[0].at]))
        for a, b in chain.segments():
            controls = [a.at + a.after, b.at + b.before] if a.after or b.before else []
            words.append("LC"[bool(controls)] + points_text([*np.round(controls, 2), b.at]))
        if chain.is_closed:  # Z draws the last line, unless that is curved
            words[-1] = "Z" if words[-1].startswith("L") else words[-1] + " Z"
    return " ".join(words)
