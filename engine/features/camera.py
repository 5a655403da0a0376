"""The camera, and where the mouse points through it."""

from typing import Annotated, Literal

import esper

from engine.declare.kinds import Number, Selector
from engine.declare.marks import function, system
from engine.logic.simulation import Simulation
from engine.render.view import View
from engine.world.components import component
from engine.world.entities import Record
from engine.world.hierarchy import pose_of

Space = Literal["world", "screen"]


@component
class Camera:
    """Centres the view on its entity. Of several, the newest counts."""

    follow: Selector | None = None
    """Another entity to go with. The camera moves to it, and stays behind when it is gone."""
    zoom: Annotated[float, Number(0.001, 1000)] = 1
    """How much larger the world is drawn."""


def _view(game: Simulation) -> View:
    world = game.world
    cameras = world.store(Camera)
    if not cameras.group.count:
        return View()
    row = int(cameras.group.rows[-1])
    subject = _followed(game, row) or world.records[row]
    now, before = pose_of(subject), pose_of(subject, rewind=1)
    return View((now.x, now.y), (now.x - before.x, now.y - before.y), cameras["zoom"].cells[row])


def _followed(game: Simulation, row: int) -> Record | None:
    world = game.world
    selector = world.store(Camera)["follow"].cells[row]
    group = world.groups[selector] if selector else None
    return world.records[group.rows[-1]] if group and group.count else None


@system(stage="late", needs=Camera)
class Follow(esper.Processor):
    def process(self, game: Simulation) -> None:
        world = game.world
        for row in world.store(Camera).group.tolist():
            if subject := _followed(game, row):
                target, holder = pose_of(subject), pose_of(world.records[row].parent)
                x, y = holder.undo(target.x - holder.x, target.y - holder.y)
                world.columns["x"].put(row, x)
                world.columns["y"].put(row, y)


@system(stage="frame")
class Aim(esper.Processor):
    def process(self, game: Simulation) -> None:
        vars(game.resource(View)).update(vars(_view(game)))


def _pointer(game: Simulation, space: Space, axis: int) -> float:
    at = game.world.input.pointer[axis]
    view = _view(game)
    if space == "screen" or view.centre is None:
        return at
    return view.centre[axis] + (at - game.size[axis] / 2) / view.zoom


@function
def mouse_x(game: Simulation, space: Space = "world") -> float:
    """Where the mouse points in the world, or in the view with `mouse_x('screen')`."""
    return _pointer(game, space, 0)


@function
def mouse_y(game: Simulation, space: Space = "world") -> float:
    """Where the mouse points in the world, or in the view with `mouse_y('screen')`."""
    return _pointer(game, space, 1)
