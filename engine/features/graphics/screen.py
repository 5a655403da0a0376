"""Finds the view that a pixel or an entity is in. Pixels are complex numbers, x + yj."""

from typing import Any

import numpy as np

from engine.compiler.elements import Layer
from engine.errors import Invalid
from engine.features.graphics.camera import Camera, camera_setup, followed_by, view_of
from engine.render.stacking import Stacking, layer_name
from engine.render.view import View
from engine.runtime.scene import SceneInstance
from engine.world.entities import Record, pose_of


def main_views(scene: SceneInstance) -> list[View]:
    """The whole screen's view, or each part of a split screen. A minimap is not one of them."""
    return [view_of(scene, row) for row in camera_setup(scene).main]


def camera_view(scene: SceneInstance, selector: str) -> View:
    """The view through the newest camera that matches."""
    rows = scene.world.groups[selector].rows
    if not len(rows := rows[scene.world.store(Camera).has_each(rows)]):
        raise Invalid(f"No '{selector}' has a <camera>.")
    return view_of(scene, int(rows[-1]))


def view_at(scene: SceneInstance, pixel: complex) -> View:
    """The view that is drawn on top at a pixel. Between viewports, the nearest."""
    setup = camera_setup(scene)
    for row, viewport in reversed(setup.viewports.items()):
        if viewport.contains(pixel):
            return view_of(scene, row)
    return min(main_views(scene), key=lambda view: abs(view.middle(scene.size) - pixel))


def layers_at(scene: SceneInstance, pixel: complex) -> Any:
    """By layer number: whether it is drawn at a pixel."""
    setup = camera_setup(scene)
    if not (setup.viewports or setup.huds or setup.hidden[setup.whole]):
        return np.ones(len(scene.resource(Stacking).layers), bool)
    under = [row for row, viewport in setup.viewports.items() if viewport.contains(pixel)]
    hidden = {"screen": setup.hidden[setup.whole], "world": setup.hidden[[setup.whole, *under][-1]]}
    return np.array(
        [
            layer.name not in hidden[layer.space]
            and (layer.name not in setup.huds or setup.huds[layer.name].contains(pixel))
            for layer in scene.resource(Stacking).layers
        ]
    )


def layer_of(scene: SceneInstance, entity: Record) -> Layer:
    stacking = scene.resource(Stacking)
    return stacking.layers[stacking.numbers[layer_name(entity)]]


def view_for(scene: SceneInstance, entity: Record) -> View:
    """The view that follows an entity; or else the one to whose middle it is nearest."""
    setup, layer = camera_setup(scene), layer_of(scene, entity)
    if not setup.viewports:
        return view_of(scene, setup.whole)
    rows = [row for row in setup.main if layer.name not in setup.hidden[row]]
    rows = rows or [row for row in setup.viewports if layer.name not in setup.hidden[row]]
    if len(rows := rows or setup.main) == 1:
        return view_of(scene, rows[0])
    root = _root(entity)
    own = [row for row in rows if row is not None and _root(followed_by(scene, row)) is root]
    views = [view_of(scene, row) for row in own or rows]
    return min(views, key=lambda v: abs(screen_position(scene, entity, v) - v.middle(scene.size)))


def _root(entity: Record) -> Record:
    return list(entity.self_and_ancestors())[-1]


def screen_position(scene: SceneInstance, entity: Record, view: View | None = None) -> complex:
    """Where an entity is seen, in the game's pixels from the screen's top left."""
    view = view or view_for(scene, entity)
    layer, position, z = layer_of(scene, entity), complex(*pose_of(entity)[:2]), 0
    if view.shows_height(layer):
        z = scene.resource(Stacking).heights(np.array([entity.row]), view.height_field)[0]
    return complex(view.project(layer, scene.size, position, z))
