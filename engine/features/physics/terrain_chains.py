"""Terrain as pymunk segments that know their neighbours, like Box2D's chains, so nothing snags."""

import math
from dataclasses import dataclass

import pymunk

from engine.features.terrain.cells import CELL_SIZE, Edge
from engine.geometry.curves import Point

SEGMENT_RADIUS = 0.5  # with none, bodies snag at vertices; segments are inset by this much
_TILE_SIZE = 16 * CELL_SIZE  # px; edges merge only within a tile, which bounds a carve's work
_STRAIGHT = 0.004  # px by which rounding may put a vertex out of line

_Vertex = tuple[float, float, Point | None]  # x, y, and the up vector of one-way terrain


@dataclass(eq=False)
class ChainSegment:
    """Collinear edges of any materials, merged because each vertex slows what slides over it."""

    edges: list[Edge]
    shape: pymunk.Segment

    def edge_at(self, point: Point) -> Edge:
        (x, y), (nx, ny) = point, self.edges[0].normal
        ahead = (e for e in self.edges if (e.end[1] - y) * nx - (e.end[0] - x) * ny >= 0)
        return next(ahead, self.edges[-1])


def _vertex(point: Point, edge: Edge) -> _Vertex:
    return *point, edge.owner.up


class TerrainChains:
    def __init__(self, body: pymunk.Body) -> None:
        self.body = body
        self._starting: dict[_Vertex, Edge] = {}
        self._ending: dict[_Vertex, Edge] = {}
        self._segments: dict[Edge, ChainSegment] = {}

    def update(
        self, changes: list[tuple[list[Edge], list[Edge]]]
    ) -> tuple[list[ChainSegment], list[ChainSegment]]:
        """Applies (removed, added) lists of edges. Returns the segments removed and added."""
        unassigned: dict[Edge, None] = {}
        stale: dict[ChainSegment, None] = {}
        dead: set[Edge] = set()
        for removed, added in changes:
            for edge in removed:
                dead.add(edge)
                for table, point in ((self._starting, edge.start), (self._ending, edge.end)):
                    if table.get(_vertex(point, edge)) is edge:
                        del table[_vertex(point, edge)]
            for edge in added:
                self._starting[_vertex(edge.start, edge)] = edge
                self._ending[_vertex(edge.end, edge)] = edge
            unassigned.update(dict.fromkeys(removed + added))
        for edge in list(unassigned):
            for near in (edge, self._before(edge), self._after(edge)):
                if near in self._segments:
                    stale[self._segments[near]] = None
        for segment in stale:
            for edge in segment.edges:
                del self._segments[edge]
                unassigned[edge] = None
        alive = [edge for edge in unassigned if edge not in dead]
        created = [self._make_segment(edge) for edge in alive if edge not in self._segments]
        return list(stale), created

    def _before(self, edge: Edge) -> Edge | None:
        return self._ending.get(_vertex(edge.start, edge))

    def _after(self, edge: Edge) -> Edge | None:
        return self._starting.get(_vertex(edge.end, edge))

    def _can_extend(self, edges: list[Edge], seed: Edge, edge: Edge | None, far_end: Point) -> bool:
        """Whether `edge` is in line with `edges`. `far_end` is its end that is not shared."""
        if edge is None or edge in self._segments or edge is seed:
            return False
        if edge.normal[0] * seed.normal[0] + edge.normal[1] * seed.normal[1] < 0.9999:
            return False
        if [c // _TILE_SIZE for c in edge.start] != [c // _TILE_SIZE for c in seed.start]:
            return False
        first, last = (edge, edges[-1]) if far_end is edge.start else (edges[0], edge)
        (ax, ay), (bx, by) = first.start, last.end
        length = math.dist(first.start, last.end)
        vertices = [each.start for each in edges] + [edges[-1].end]
        offsets = (abs((x - ax) * (by - ay) - (y - ay) * (bx - ax)) for x, y in vertices)
        return max(offsets) <= _STRAIGHT * length

    def _make_segment(self, seed: Edge) -> ChainSegment:
        """Builds the longest straight segment that includes `seed`."""
        edges = [seed]
        while (edge := self._before(edges[0])) and self._can_extend(edges, seed, edge, edge.start):
            edges.insert(0, edge)
        while (edge := self._after(edges[-1])) and self._can_extend(edges, seed, edge, edge.end):
            edges.append(edge)
        start, end = complex(*edges[0].start), complex(*edges[-1].end)  # as vectors
        length = abs(end - start)
        along = (end - start) / length
        normal = along * -1j
        ends, neighbours = [], []
        sides = (start, self._before(edges[0]), 1), (end, self._after(edges[-1]), -1)
        for corner, neighbour, inwards in sides:
            neighbour_normal = complex(*neighbour.normal) if neighbour else normal
            # Stop short at a convex corner, so that the round end stays inside the outline.
            bend = neighbour_normal / normal
            inset = max(-inwards * bend.imag, 0) / max(1 + bend.real, 1e-9)
            inset = min(inset * SEGMENT_RADIUS, length / 2.01)
            tip = corner - normal * SEGMENT_RADIUS + along * inwards * inset
            beyond = tip - neighbour_normal * 1j * inwards * bool(neighbour)
            ends.append((tip.real, tip.imag))
            neighbours.append((beyond.real, beyond.imag))
        shape = pymunk.Segment(self.body, ends[0], ends[1], SEGMENT_RADIUS)
        shape.set_neighbors(*neighbours)
        segment = ChainSegment(edges, shape)
        self._segments.update(dict.fromkeys(edges, segment))
        return segment
