"""Terrain for pymunk: chains of segments that know their neighbours, so that nothing snags."""

import math
from dataclasses import dataclass

import pymunk

from engine.features.terrain.cells import SIDE, Edge
from engine.geometry.curves import Point

RADIUS = 0.5  # with none, bodies catch on joints; segments are set in by as much
_LONGEST = 16 * SIDE  # a straight run is split about this often, which bounds the work of a carve
_STRAIGHT = 0.004  # px that a joint may be out of line, from rounding

Joint = tuple[float, float, Point | None]


@dataclass(eq=False)
class Run:
    """Edges in one straight line, of whatever materials. A joint would slow what slides over it."""

    edges: list[Edge]
    shape: pymunk.Segment

    def edge_at(self, point: Point) -> Edge:
        (x, y), (nx, ny) = point, self.edges[0].normal
        ahead = (e for e in self.edges if (e.end[1] - y) * nx - (e.end[0] - x) * ny >= 0)
        return next(ahead, self.edges[-1])


def _joint(point: Point, edge: Edge) -> Joint:
    return *point, edge.slab.up


class Chains:
    def __init__(self, body: pymunk.Body) -> None:
        self.body = body
        self._starting: dict[Joint, Edge] = {}
        self._ending: dict[Joint, Edge] = {}
        self._runs: dict[Edge, Run] = {}

    def change(self, changes: list[tuple[list[Edge], list[Edge]]]) -> tuple[list[Run], list[Run]]:
        """The runs that have gone and come."""
        loose: dict[Edge, None] = {}
        stale: dict[Run, None] = {}
        dead: set[Edge] = set()
        for gone, come in changes:
            for edge in gone:
                dead.add(edge)
                for table, point in ((self._starting, edge.start), (self._ending, edge.end)):
                    if table.get(_joint(point, edge)) is edge:
                        del table[_joint(point, edge)]
            for edge in come:
                self._starting[_joint(edge.start, edge)] = self._ending[_joint(edge.end, edge)] = (
                    edge
                )
            loose.update(dict.fromkeys(gone + come))
        for edge in list(loose):
            for near in (edge, self._before(edge), self._after(edge)):
                if near in self._runs:
                    stale[self._runs[near]] = None
        for run in stale:
            for edge in run.edges:
                del self._runs[edge]
                loose[edge] = None
        made = [self._run(edge) for edge in loose if edge not in dead and edge not in self._runs]
        return list(stale), made

    def _before(self, edge: Edge) -> Edge | None:
        return self._ending.get(_joint(edge.start, edge))

    def _after(self, edge: Edge) -> Edge | None:
        return self._starting.get(_joint(edge.end, edge))

    def _continues(self, edges: list[Edge], seed: Edge, more: Edge | None, far: Point) -> bool:
        if more is None or more in self._runs or more is seed:
            return False
        if more.normal[0] * seed.normal[0] + more.normal[1] * seed.normal[1] < 0.9999:
            return False
        if [c // _LONGEST for c in more.start] != [c // _LONGEST for c in seed.start]:
            return False
        first, last = (more, edges[-1]) if far is more.start else (edges[0], more)
        (ax, ay), (bx, by) = first.start, last.end
        length = math.dist(first.start, last.end)
        joints = [edge.start for edge in edges] + [edges[-1].end]
        offsets = (abs((x - ax) * (by - ay) - (y - ay) * (bx - ax)) for x, y in joints)
        return max(offsets) <= _STRAIGHT * length

    def _run(self, seed: Edge) -> Run:
        edges = [seed]
        while (more := self._before(edges[0])) and self._continues(edges, seed, more, more.start):
            edges.insert(0, more)
        while (more := self._after(edges[-1])) and self._continues(edges, seed, more, more.end):
            edges.append(more)
        start, end = complex(*edges[0].start), complex(*edges[-1].end)  # as vectors
        length = abs(end - start)
        along = (end - start) / length
        normal = along * -1j
        ends, neighbours = [], []
        sides = (start, self._before(edges[0]), 1), (end, self._after(edges[-1]), -1)
        for corner, neighbour, inwards in sides:
            other = complex(*neighbour.normal) if neighbour else normal
            # At an outer corner it stops short, so that its round end stays inside the outline.
            bend = other / normal
            short = max(-inwards * bend.imag, 0) / max(1 + bend.real, 1e-9)
            tip = corner - normal * RADIUS + along * inwards * min(short * RADIUS, length / 2.01)
            beyond = tip - other * 1j * inwards * bool(neighbour)
            ends.append((tip.real, tip.imag))
            neighbours.append((beyond.real, beyond.imag))
        shape = pymunk.Segment(self.body, ends[0], ends[1], RADIUS)
        shape.set_neighbors(*neighbours)
        run = Run(edges, shape)
        self._runs.update(dict.fromkeys(edges, run))
        return run
