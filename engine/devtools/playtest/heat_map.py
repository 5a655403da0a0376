"""Draws where the tracked entities went, over a picture of their scene."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import esper
import numpy as np
from PIL import Image, ImageEnhance

from engine.app.game import Game
from engine.compiler.program import Program
from engine.devtools.files import reporting_write_errors, slug
from engine.devtools.playtest.playthrough import MAP_CELL, Outcome, Plan
from engine.errors import GameError
from engine.features.graphics.camera import Camera
from engine.features.graphics.screen import main_views
from engine.render.stacking import Stacking
from engine.render.view import LEVEL_LAYER, View

_WIDTH = 1600  # pixels
_DOT_RADIUS = 2
_STRAYS = 0.2  # the percentage of cells left out on each side, such as a fall off the world
_RAMP = np.array([(40, 110, 255), (0, 230, 200), (255, 235, 60), (255, 60, 40)])  # rare to often


def write_maps(
    program: Program, plan: Plan, outcomes: list[Outcome], folder: Path
) -> Iterator[str]:
    """One picture for each scene. Gives a line of the report for each."""
    visits = Counter[tuple[str, int, int]]()
    for outcome in outcomes:
        visits.update(outcome.visits)
    if not visits:
        yield f"There was never a '{plan.track}' to track."
    for scene in sorted({scene for scene, _, _ in visits}):
        cells = {complex(x, y): count for (name, x, y), count in visits.items() if name == scene}
        points = (np.array(list(cells)) + 0.5 + 0.5j) * MAP_CELL
        picture, pixels = _overview(program, plan, scene, points)
        _plot(picture, pixels, np.array(list(cells.values())))
        path = folder / f"{slug(f'{program.path.stem} {plan.track} in {scene}')}.png"
        with reporting_write_errors(path):
            folder.mkdir(parents=True, exist_ok=True)
            picture.save(path)
        yield f"Where '{plan.track}' went in the scene '{scene}': {path}"


def _overview(program: Program, plan: Plan, scene: str, points: Any) -> tuple[Image.Image, Any]:
    """The scene as it starts, dimmed, with the points in view; and where they are in the picture.

    It is black where there is no OpenGL, or the scene cannot start on its own.
    """
    size = program.settings.size
    scale = _WIDTH / size[0]
    picture, view = Image.new("RGB", (_WIDTH, round(size[1] * scale))), View()
    _fit(view, points, size)
    with suppress(GameError):
        game = Game(program, scene=scene, variables=plan.variables)
        game.step()
        _hide_interface(game)
        view = main_views(game.scene_instance)[0]
        view.viewport, cameras = None, game.world.store(Camera)
        for row in cameras.group.tolist():
            cameras.views[row].enabled = False
        _fit(view, points, size)
        assert view.centre
        camera = game.spawn(x=view.centre[0], y=view.centre[1])
        with game.acting():
            esper.add_component(camera.id, Camera(zoom=view.zoom))
        [view] = main_views(game.scene_instance)
        picture = ImageEnhance.Color(game.screenshot(scale=scale)).enhance(0.3)
        picture = ImageEnhance.Brightness(picture).enhance(0.8)
    return picture, _on_ground(view, points, size) * scale


def _hide_interface(game: Game) -> None:
    stacking, rows = game.scene_instance.resource(Stacking), game.world.transform.group.rows
    for row, layer in zip(rows.tolist(), stacking.order(rows)[0].tolist(), strict=True):
        if stacking.layers[layer].space == "screen":
            game.world.columns["visible"].put(row, False)


def _on_ground(view: View, points: Any, size: tuple[int, int]) -> Any:
    return view.project(
        LEVEL_LAYER, size, points, view.height_field.surface(points) if view.height_field else 0
    )


def _fit(view: View, points: Any, size: tuple[int, int]) -> None:
    """Widens the view until it holds the points too."""
    view.bounds, view.angle = None, 0
    pixels = _on_ground(view, points, size)
    low, high = np.percentile([pixels.real, pixels.imag], [_STRAYS, 100 - _STRAYS], axis=1)
    low, high = np.minimum(low, 0), np.maximum(high, size)
    centre = view.unproject(LEVEL_LAYER, size, complex(*(low + high) / 2))
    view.centre = centre.real, centre.imag
    view.zoom = max(view.zoom * min(size / (high - low)), 0.001)


def _plot(picture: Image.Image, pixels: Any, counts: Any) -> None:
    """Colour follows the logarithm of the visits, or the starting place would outshine the rest."""
    heat = np.zeros(picture.size[::-1])
    for dx, dy in np.ndindex(2 * _DOT_RADIUS, 2 * _DOT_RADIUS):
        x, y = (
            (pixels.real + dx - _DOT_RADIUS).astype(int),
            (pixels.imag + dy - _DOT_RADIUS).astype(int),
        )
        inside = (x >= 0) & (x < picture.width) & (y >= 0) & (y < picture.height)
        np.add.at(heat, (y[inside], x[inside]), counts[inside])
    level = np.log1p(heat) / np.log1p(heat.max() or 1)
    stops = np.linspace(0, 1, len(_RAMP))
    colors = np.stack([np.interp(level, stops, channel) for channel in _RAMP.T], axis=-1)
    alpha = np.where(heat, 140 + 115 * level, 0)
    picture.paste(
        Image.fromarray(colors.astype(np.uint8)), mask=Image.fromarray(alpha.astype(np.uint8))
    )
