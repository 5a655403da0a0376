"""Finds what an entity looks like, as cutouts, from the meshes and parts that frames draw."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from engine.features.graphics.animation.animation import Animation
from engine.features.graphics.animation.playback import Timelines
from engine.features.graphics.drawings import Drawing, drawing_size
from engine.features.graphics.painting.cutouts import (
    WHITE,
    Cutout,
    MemoryAtlas,
    area_cutout,
    image_cutouts,
    line_cutout,
    mesh_cutout,
    polygon_cutout,
    shade_of,
)
from engine.features.graphics.sprites.images import MAPS
from engine.features.graphics.sprites.sprite import Sprite, SpritePainter, sprite_mesh
from engine.features.graphics.text import Text, TextPainter
from engine.render.canvas import draw_component
from engine.render.canvas_parts import LinePart, ShapePart
from engine.render.painters import has_draw_method
from engine.render.placement import Placement
from engine.render.stacking import Stacking
from engine.runtime.scene import SceneInstance
from engine.world.columns import Rows
from engine.world.components import ComponentStore

_MOST_CACHED = 4_000_000  # pixels
_ENTRY_SIZE = 1000  # pixels that each cached look counts for, besides its own


class _FlatPlacement(Placement):
    """Stands for a frame in which every entity has the same size."""

    def __init__(self, scene: SceneInstance, density: float) -> None:
        self.order, self._density = scene.resource(Stacking).order, density
        self.is_still, self.is_pixel_art = True, scene.program.settings.pixel_art
        self.is_sharp = np.zeros(len(scene.program.layers), bool)

    def magnifications(self, rows: Rows) -> Any:
        return np.full(len(rows), self._density)

    def pixel_ratios(self, rows: Rows) -> Any:
        return 1


class Looks:
    def __init__(self, scene: SceneInstance) -> None:
        self.scene, self._is_smooth = scene, not scene.program.settings.pixel_art
        self._cache: dict[Hashable, list[Cutout]] = {}
        self._cached_size = 0
        self._readers = {Sprite: self._sprite, Drawing: self._drawing, Text: self._text}

    def of(self, store: ComponentStore, row: int, density: float) -> Iterator[tuple[Cutout, int]]:
        """The cutouts of one component, each with its packed tint. Most components have none."""
        if has_draw_method(store.type):
            cutouts, tints = self._parts(store, row, density), store.type.tints  # type: ignore[attr-defined]
        elif reader := self._readers.get(store.type):
            cutouts = reader(store, row, density)
            tints = ("fill", "stroke") if reader == self._text else ("tint",)
        else:
            return
        colors = [store[name].cells[row] for name in tints if name in store.by_name] or [WHITE]
        for cutout in cutouts:
            color = colors[-1] if cutout.is_stroke else colors[0]
            yield cutout, color | 0xFFFFFF if cutout.keeps_color else color

    def _cached(self, key: Hashable, make: Callable[[], Iterable[Cutout]]) -> list[Cutout]:
        if key not in self._cache:
            if self._cached_size > _MOST_CACHED:
                self._cache, self._cached_size = {}, 0
            made = self._cache[key] = list(make())
            self._cached_size += _ENTRY_SIZE + sum(e.image.width * e.image.height for e in made)
        return self._cache[key]

    def _parts(self, store: ComponentStore, row: int, density: float) -> Iterable[Cutout]:
        for part in draw_component(self.scene, store, row).parts:
            if isinstance(part, ShapePart):
                yield from self._cached((part, density), partial(self._shape, part, density))
            else:
                draw: Any = line_cutout if isinstance(part, LinePart) else mesh_cutout
                yield draw(part, density, self._is_smooth)._replace(is_in_world=part.is_in_world)

    def _shape(self, part: ShapePart, density: float) -> Iterator[Cutout]:
        if not (area := part.outline.area).is_empty:
            shade = (paint := part.paint()) and shade_of(paint, density)
            yield area_cutout(area, shade, density, self._is_smooth)._replace(color=part.fill)
        if part.stroke_width and not (area := part.outline.stroke(part.stroke_width)).is_empty:
            stroke = area_cutout(area, None, density, self._is_smooth)
            yield stroke._replace(color=part.stroke, is_stroke=True)

    def _animated_frame(self, row: int) -> int | None:
        if not self.scene.world.store(Animation).has(row):
            return None
        timelines = self.scene.resource(Timelines)
        timelines.refresh()
        return int(timelines.frames(np.array([row]))[0])

    def _sprite(self, store: ComponentStore, row: int, density: float) -> Iterable[Cutout]:
        fields = {name: store[name].cells[row] for name in SpritePainter.mesh_fields}
        if fields["texture"]:
            return ()
        fields = {name: getattr(value, "path_text", value) for name, value in fields.items()}
        fields |= dict.fromkeys(MAPS)
        if (frame := self._animated_frame(row)) is not None:
            fields["frame"] = frame

        def make() -> Iterator[Cutout]:
            atlas = MemoryAtlas()
            mesh = sprite_mesh(atlas, SimpleNamespace(**fields), is_animated=False)
            return image_cutouts(mesh, atlas, density if self._is_smooth else 1e9)

        return self._cached((Sprite, density, *fields.values()), make)

    def _text(self, store: ComponentStore, row: int, density: float) -> Iterable[Cutout]:
        painter = self.scene.resource(TextPainter)
        painter.update_view(_FlatPlacement(self.scene, density))
        [key] = painter.mesh_keys(np.array([row]))
        shown = store["shown"].cells[row]

        def make() -> list[Cutout]:
            atlas = MemoryAtlas()
            mesh = painter.build_mesh(atlas, *key)
            painter.invalidate()  # or its cache would keep this atlas
            return list(image_cutouts(mesh, atlas, density, shown))

        return self._cached((Text, shown, *key), make)

    def _drawing(self, store: ComponentStore, row: int, density: float) -> Iterable[Cutout]:
        from engine.features.graphics.drawings.parts import page_size_of
        from engine.features.graphics.drawings.steps import MeshOptions, still_steps

        drawing, frame = store.views[row], self._animated_frame(row)
        if frame is None and drawing.frame is not None:
            frame = Drawing.frame_set(drawing.file).number(drawing.frame)
        path, size = drawing.file.path, drawing_size(drawing)

        def make() -> Iterator[Cutout]:
            stretch = np.divide(size, page_size_of(path))
            options = MeshOptions(drawing.outline / max(stretch.mean(), 1e-6), 0, 1)
            steps = still_steps(path, frame, options)
            if stretch.min() and steps.blocks and len(quads := steps.blocks[0]):
                shades = [shade_of(paint, density * stretch.max()) for paint in steps.paints]
                cutout = polygon_cutout(quads, shades, density * stretch.max(), self._is_smooth)
                box = (
                    np.reshape(cutout.box, (2, 2)) * stretch
                    + np.subtract(0.5, drawing.anchor) * size
                )
                yield cutout._replace(box=tuple(box.ravel().tolist()))

        return self._cached((path, frame, size, drawing.anchor, drawing.outline, density), make)
