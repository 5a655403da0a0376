"""The outlines, routes and lines of an entity: the fields that can be reshaped with the mouse."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from engine.editor.chains import Chain, parse_path, path_text, points_text
from engine.editor.commands import X, Y, number_of
from engine.editor.sources import Field
from engine.geometry import curves
from engine.geometry.outline import OUTLINE_FIELDS
from engine.geometry.pose import IDENTITY, Pose
from engine.world.entities import Record, pose_of

ROUTE, PATROL, LINE = Field("route", "path"), Field("navigator", "patrol"), Field("line", "points")


def placed(pose: Pose, points: Any) -> Any:
    """From the space of a pose to the world."""
    x, y = pose.apply(points.real, points.imag)
    return pose.x + x + 1j * (pose.y + y)


def local(pose: Pose, point: complex) -> complex:
    """The inverse of `placed`."""
    return complex(*pose.apply_inverse(point.real - pose.x, point.imag - pose.y))


def value_of(record: Record, field: Field) -> Any:
    """As it is stored. None if the entity lacks the component."""
    store = record.world.stores[field.component]
    return store[field.name].cells[record.row] if store.has(record.row) else None


@dataclass
class Figure:
    record: Record
    fields: list[Field]  # several where they are equal, as a shape's and its collider's often are
    value: Any
    space: Pose

    @property
    def kind(self) -> str:
        """`box`, `circle`, `points`, `path`, `spline` or `patrol`."""
        return self.fields[0].name

    @property
    def is_area(self) -> bool:
        return self.fields[0] not in (ROUTE, PATROL, LINE)

    @cached_property
    def chains(self) -> list[Chain]:
        """A box and a circle have none."""
        if self.kind in ("box", "circle"):
            return []
        if self.kind == "path":
            return parse_path(self.value)
        is_closed = self.fields != [LINE] or bool(value_of(self.record, Field("line", "closed")))
        return [Chain.through((complex(*point) for point in self.value), is_closed)]

    def shown(self, chain: Chain) -> Chain:
        return chain.smoothed() if self.kind == "spline" else chain

    def texts(self, chains: Iterable[Chain]) -> dict[Field, str]:
        """What to write, for it to have other nodes."""
        text = path_text(chains) if self.kind == "path" else points_text(next(iter(chains)).points)
        return dict.fromkeys(self.fields, text)


def figures_of(record: Record) -> list[Figure]:
    outlines: dict[tuple[str, Any], list[Field]] = {}
    for store in record.stores():
        for name in OUTLINE_FIELDS if store.spec.fields.keys() >= set(OUTLINE_FIELDS) else ():
            if value := store[name].cells[record.row]:
                outlines.setdefault((name, value), []).append(Field(store.spec.name, name))
    pose = pose_of(record)
    figures = [Figure(record, fields, value, pose) for (_, value), fields in outlines.items()]
    for field, space in ((LINE, pose), (PATROL, IDENTITY)):
        if value := value_of(record, field):
            figures.append(Figure(record, [field], value, space))
    if path := value_of(record, ROUTE):
        figures.append(Figure(record, [ROUTE], path, route_space(record, _progress(record, path))))
    return figures


def route_space(record: Record, now: complex = 0j) -> Pose:
    """A route is in the parent's space, shifted so that its point `now` is at the entity."""
    x, y = number_of(record, X) - now.real, number_of(record, Y) - now.imag
    return pose_of(record.parent).compose(IDENTITY._replace(x=x, y=y))


def _progress(record: Record, path: str) -> complex:
    """The point of its route at which an entity is."""
    ring, is_closed = curves.path(path)[0]
    points = np.array(ring + (ring[:1] if is_closed else ring[-2::-1])) @ (1, 1j)
    distances = np.append(0, np.cumsum(abs(np.diff(points))))
    travelled = value_of(record, Field("route", "travelled"))
    if not value_of(record, Field("route", "loop")):
        travelled = min(travelled, distances[-1] / (1 if is_closed else 2))
    return complex(np.interp(travelled % distances[-1], distances, points))
