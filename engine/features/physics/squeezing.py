"""Finds the bodies that a step has squeezed through a wall, so that they can be put back."""

from typing import Any, NamedTuple

import numpy as np

from engine.features.physics.colliders import Proxy
from engine.features.physics.movers import Vector
from engine.features.physics.solids import Solids
from engine.features.terrain.cells import cell_number
from engine.geometry.boxes import overlaps


class Crossing(NamedTuple):
    position: int  # among the bodies
    wall: Proxy | None  # None for terrain
    back: Vector  # from where the body ended, to where it crossed
    normal: Vector


def _boxes(starts: Any, ends: Any) -> Any:
    return np.concatenate([np.minimum(starts, ends), np.maximum(starts, ends)])


class Walls:
    """The edges of all that stands still, for finding bodies whose middle has crossed one."""

    def __init__(self, solids: Solids) -> None:
        self.solids = solids
        self.fixed: tuple[Any, list[Proxy]] | None = None  # cleared when a solid changes

    def crossings(self, before: Any, after: Any, still: Any) -> list[Crossing]:
        if self.fixed is None:
            self.fixed = self._edges_of(still)
        edges, owners = self.fixed
        ground = self.solids.ground
        if ground.cells:
            first, last = cell_number(before), cell_number(after)
            keys = np.unique(first[0] + 1j * first[1]).tolist()
            cells = dict.fromkeys(ground.cells.get((int(key.real), int(key.imag))) for key in keys)
            for ends in np.stack([before, after]).T[(first != last).any(axis=0)]:
                cells |= dict.fromkeys(ground.cells_over((*ends.min(axis=1), *ends.max(axis=1))))
            edges = np.concatenate([edges, *(cell.walls for cell in cells if cell)], axis=1)
        moves, walls = _boxes(before, after), _boxes(edges[:2], edges[2:])
        crowd = np.concatenate([moves[:2].min(axis=1), moves[2:].max(axis=1)])
        near = overlaps(crowd[:, None], walls)[1]
        body, edge = overlaps(moves, walls[:, near])
        edge = near[edge]
        if not len(body):
            return []
        start, along = edges[:2, edge], edges[2:, edge] - edges[:2, edge]
        length = np.hypot(*along)
        normal = along[::-1] * [[1], [-1]] / length
        was, now = (((point[:, body] - start) * normal).sum(axis=0) for point in (before, after))
        crossed = (was >= 0) & (now < 0)
        share = was / np.where(crossed, was - now, 1)
        where = before[:, body] + (after - before)[:, body] * share
        at = ((where - start) * along).sum(axis=0) / length
        hits = np.flatnonzero(crossed & (at >= -1e-6) & (at <= length + 1e-6))
        back = (before - after)[:, body] * (1 - share)
        return [
            Crossing(
                body.item(h),
                owners[edge[h]] if edge[h] < len(owners) else None,
                (back.item(0, h), back.item(1, h)),
                (normal.item(0, h), normal.item(1, h)),
            )
            for h in hits[np.argsort(share[hits], kind="stable")]
        ]

    def _edges_of(self, still: Any) -> tuple[Any, list[Proxy]]:
        edges, owners = [], []
        for at in still.tolist():
            track = self.solids.standing(self.solids.colliders.at(at))
            _, x, y, _, _ = track.legs[0]
            for (ax, ay), (bx, by) in (edge for piece in track.pieces for edge in piece.edges):
                edges.append((ax + x, ay + y, bx + x, by + y))
                owners.append(track.proxy)
        return np.reshape(edges, (-1, 4)).T, owners
