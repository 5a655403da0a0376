"""Finds what the mouse points at. Points are complex numbers, x + yj.

The eye is above the scene, so of two things under the pointer, the higher is always the nearer.
"""

import math
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache, partial
from typing import Any, Literal, NamedTuple

import numpy as np

from engine.compiler.elements import Layer
from engine.features.graphics.camera import watch_view
from engine.features.graphics.drawings import Drawing, drawing_size
from engine.features.graphics.height.blocks import Block
from engine.features.graphics.height.landscape import Landscape
from engine.features.graphics.render_textures import RenderTexture
from engine.features.graphics.screen import camera_view, layers_at, screen_position, view_at
from engine.features.graphics.shapes import Shape
from engine.features.graphics.sorting import YOrder
from engine.features.graphics.sprites import Sprite, sprite_anchor, sprite_size
from engine.features.graphics.text import Text, text_box
from engine.features.terrain import Terrain, TerrainMap
from engine.features.terrain.terrain_map import placed_area
from engine.geometry.outline import Outline
from engine.geometry.pose import Pose
from engine.render.canvas import draw_component
from engine.render.canvas_parts import Pointer
from engine.render.outlines import (
    OUTLINE_FIELDS,
    SHAPE_OUTLINE_FIELDS,
    outline_of,
    rectangle,
    stored_outline,
)
from engine.render.painters import has_draw_method
from engine.render.stacking import Stacking
from engine.render.view import LEVEL_LAYER
from engine.runtime.batches import Batch
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import function, query
from engine.schema.field_types import Selector
from engine.world import entities
from engine.world.columns import Rows
from engine.world.components import ComponentStore
from engine.world.entities import Entity, Record, pose_of
from engine.world.hierarchy import poses

Space = Literal["world", "screen"]


class SurfaceHit(NamedTuple):
    """The height at which the ray meets a surface, and the block or terrain there, if any."""

    z: float
    record: Record | None


@lru_cache(maxsize=4096)
def _bounding_radius(outline: Outline | None) -> float:
    if not outline or outline.area.is_empty:
        return 0
    return math.hypot(*np.abs(outline.area.bounds).reshape(2, 2).max(axis=0))


class PointerRay:
    """The line of sight from the eye through the mouse pointer."""

    def __init__(self, scene: SceneInstance, camera: str | None = None) -> None:
        self.scene, self.world = scene, scene.world
        self.pixel, self.stacking = complex(*scene.world.input.pointer), scene.resource(Stacking)
        self.view = camera_view(scene, camera) if camera else view_at(scene, self.pixel)

    def at(self, z: Any, layer: Layer = LEVEL_LAYER) -> Any:
        """The world point where the ray is at height `z`, which may be an array."""
        return self.view.unproject(layer, self.scene.size, self.pixel, z)

    def first_hit(self) -> SurfaceHit:
        """The highest hit on hills, raised terrain or a block; or else the ground plane."""
        if self.view.projection == "flat":
            return SurfaceHit(0, None)
        hits = [SurfaceHit(self.hill_height(), None), *self._prism_hits()]
        return max(hits, key=lambda hit: hit.z)

    def hill_height(self) -> float:
        """Marches down the ray a pixel at a time, and interpolates where it enters the hills."""
        if (height_field := self.view.height_field) is None:
            return 0
        z = np.arange(height_field.tallest + 1, -2, -1)
        clearance = z - height_field.surface(self.at(z))
        below = int((clearance <= 0).argmax())
        return float(z[below] + clearance[below] / (clearance[below] - clearance[below - 1]))

    def _entry_height(self, area: Any, base: float, top: float) -> float | None:
        """The height at which the ray enters `area` extruded from `base` to `top`, if it does."""
        import shapely

        start, end = self.at(top), self.at(base)
        if shapely.intersects_xy(area, start.real, start.imag):
            return top
        inside = area & shapely.LineString([(start.real, start.imag), (end.real, end.imag)])
        if inside.is_empty:
            return None
        fraction = abs(shapely.get_coordinates(inside) @ (1, 1j) - start).min() / abs(end - start)
        return float(top + (base - top) * fraction)

    def _prism_hits(self) -> Iterator[SurfaceHit]:
        """The hits on raised terrain and on blocks, which are both extruded polygons."""
        terrain_map = self.scene.resource(TerrainMap)
        blocks = self.world.store(Block)
        height_field = self.view.height_field
        terrain_map.place_pieces()
        ends = self.at(
            np.array([0, terrain_map.tallest + (height_field.tallest if height_field else 0)])
        )
        prisms = []
        for cell in terrain_map.placed_cells_over(
            (ends.real.min(), ends.imag.min(), ends.real.max(), ends.imag.max())
        ):
            for terrain, area in cell.fragments.items():
                if terrain.height:
                    hill = (
                        height_field.surface(np.complex128(*area.centroid.coords[0]))
                        if height_field
                        else 0
                    )
                    prisms.append((terrain.record, area, terrain.base + hill, terrain.height))
        rows = blocks.group.rows
        pose, bases = poses(self.world, rows), self.stacking.heights(rows, height_field)
        heights = blocks["height"].array[rows] * pose.scale
        outlines = list(map(outline_of, *(blocks[name].array[rows] for name in OUTLINE_FIELDS)))
        # Skip the blocks whose bounding circle the ray passes outside.
        leans = abs(self.at(heights) - self.at(0))
        radii = np.array(list(map(_bounding_radius, outlines))) * pose.scale + leans
        for index in np.flatnonzero(abs(self.at(bases) - pose.x - 1j * pose.y) <= radii).tolist():
            if outline := outlines[index]:
                record = self.world.records[rows[index]]
                area = placed_area(outline.area, pose_of(record))
                prisms.append((record, area, bases[index], heights[index]))
        for record, area, base, height in prisms:
            z = self._entry_height(area, base, base + height)
            (layer,), _, (is_visible,) = self.stacking.order(np.array([record.row]))
            is_transparent = blocks.has(record.row) and not blocks["opacity"].cells[record.row]
            if (
                z is not None
                and is_visible
                and self.stacking.is_level[layer]
                and not is_transparent
            ):
                yield SurfaceHit(z, record)

    def may_hit(self, rows: Rows, layer_numbers: Any, heights: Any) -> Any:
        """A mask that leaves out most of the entities that `hit_height` would miss."""
        pose, distances = poses(self.world, rows), np.empty(len(rows))
        origins = pose.x + 1j * pose.y
        for number in set(layer_numbers.tolist()):
            layer, is_on = self.stacking.layers[number], layer_numbers == number
            distance = abs(self.at(heights[is_on], layer) - origins[is_on])
            if self.view.projection == "isometric":  # it may be a billboard
                feet = self.view.project(layer, self.scene.size, origins[is_on], heights[is_on])
                distance = np.minimum(distance, abs(self.pixel - feet) / self.view.zoom)
            distances[is_on] = distance
        is_near = distances <= self.scene.resource(BoundingRadii).of(rows) * pose.scale + 1
        for store in (*self._canvas_stores, self.world.store(Terrain)):  # these have no radius
            is_near |= store.has_each(rows)
        return is_near

    def hit_height(self, record: Record, layer: Layer, z: float) -> float | None:
        """The height at which the ray hits what an entity at height `z` draws. None for a miss.

        2 is added, so that an entity wins over the surface that it lies on.
        """
        pose = pose_of(record)
        is_isometric = self.view.projection == "isometric" and self.view.shows_height(layer)
        for component, contains in self._hit_tests(record) if pose.scale else ():
            is_billboard = is_isometric and getattr(component, "upright", False)
            pointer = partial(self._pointer_on, layer, pose, z, is_billboard)
            if contains(pointer):
                return float(z + 2 - (pointer(0, False).imag * pose.scale if is_billboard else 0))
        if (terrain := self.scene.resource(TerrainMap).pieces.get(record.row)) and not (
            terrain.height and self.view.shows_height(layer)
        ):
            point = self.at(0, layer)
            for cell in self.scene.resource(TerrainMap).placed_cells_over(
                (point.real, point.imag) * 2
            ):
                if terrain in cell.fragments and _contains(
                    cell.fragments[terrain], point.real, point.imag
                ):
                    return 2
        return None

    def _hit_tests(self, record: Record) -> Iterator[tuple[Any, Callable[[Pointer], bool]]]:
        """Each drawable of an entity, and a function that says whether it is under the pointer."""
        for component, outline, centre in drawables_of(self.scene, record):
            yield component, partial(_outline_contains, outline, centre)
        for store in self._canvas_stores:
            if store.has(record.row):
                for part in draw_component(self.scene, store, record.row).parts:
                    yield store.views[record.row], part.contains

    @cached_property
    def _canvas_stores(self) -> list[ComponentStore]:
        """The components picked by calling their `draw`. Not `Shape`, whose outline is quicker."""
        shapes, stores = self.world.store(Shape), self.world.used_stores
        return [store for store in stores if has_draw_method(store.type) and store is not shapes]

    def _pointer_on(
        self, layer: Layer, pose: Pose, z: float, is_billboard: bool, height: Any, in_world: bool
    ) -> Any:
        """Where the ray is at `height` above an entity at height `z`, in the entity's own space.

        With `in_world`, the height and the result are in world space instead.
        """
        if in_world:
            return self.at(height, layer)
        origin, z = complex(pose.x, pose.y), z + height * pose.scale
        if is_billboard:
            foot = self.view.project(layer, self.scene.size, origin, z)
            offset, pose = (self.pixel - foot) / self.view.zoom, pose._replace(angle=0)
        else:
            offset = self.at(z, layer) - origin
        x, y = pose.apply_inverse(offset.real, offset.imag)
        return x + 1j * y


def _outline_contains(outline: Outline | None, centre: complex, pointer: Pointer) -> bool:
    point = pointer(0, False) - centre
    return bool(outline and _contains(outline.area, point.real, point.imag))


def _contains(area: Any, x: float, y: float) -> bool:
    import shapely

    return bool(shapely.intersects_xy(area, x, y))


def drawables_of(
    scene: SceneInstance, record: Record
) -> Iterator[tuple[Any, Outline | None, complex]]:
    """The drawables whose fields give their outline, with that outline and its local centre."""
    world, row = record.world, record.row
    for component_type, fields in ((Shape, SHAPE_OUTLINE_FIELDS), (Block, OUTLINE_FIELDS)):
        if (store := world.store(component_type)).has(row):
            yield store.views[row], stored_outline(store, row, fields), 0j
    for image_type, measure in ((Sprite, sprite_size), (Drawing, drawing_size)):
        if (store := world.store(image_type)).has(row):
            image = store.views[row]
            size = measure(image)
            anchor = sprite_anchor(image) if image_type is Sprite else image.anchor
            yield image, rectangle(size), complex(*np.subtract(0.5, anchor) * size)
    if (store := world.store(RenderTexture)).has(row):
        yield store.views[row], rectangle(store["size"].cells[row]), 0j
    if (store := world.store(Text)).has(row):
        size, centre = text_box(scene, record)
        yield store.views[row], rectangle(size), centre


class BoundingRadii:
    """By row: the radius round an entity's origin that holds all its `drawables_of`."""

    def __init__(self, scene: SceneInstance) -> None:
        self.scene = scene
        self.world = world = scene.world
        self._radii: Any = np.zeros(0)  # NaN until it is measured
        self._changed = world.store(Shape).watch(*SHAPE_OUTLINE_FIELDS)
        for store in map(world.store, (Block, Sprite, Drawing, RenderTexture, Text)):
            for name in store.by_name.keys() - {"fill", "tint", "silhouette", "opacity"}:
                store[name].watchers.append(self._changed)

    def of(self, rows: Rows) -> Any:
        if len(self._radii) < len(self.world.records):
            self._radii = np.append(self._radii, np.full(len(self.world.records), np.nan))
        self._radii[list(self._changed)] = np.nan
        self._changed.clear()
        for row in rows[np.isnan(self._radii[rows])].tolist():
            drawables = drawables_of(self.scene, self.world.records[row])
            radii = [abs(centre) + _bounding_radius(outline) for _, outline, centre in drawables]
            self._radii[row] = max(radii, default=0)
        return self._radii[rows]


def _pointer(scene: SceneInstance, space: Space, camera: str | None) -> complex:
    if space == "screen":
        corner = camera_view(scene, camera).area(scene.size).corner if camera else 0
        return complex(*scene.world.input.pointer) - corner
    ray = PointerRay(scene, camera)
    return complex(ray.at(ray.first_hit().z))


def _mouse_on_batch(
    batch: Batch, space: Space = "world", camera: Selector | None = None
) -> list[float]:
    watch_view(batch)
    space, camera = batch.query("mouse", ("camera", "landscape", "terrain", "block"), space, camera)
    return mouse(batch.scene, space, camera)


@query(on_batch=_mouse_on_batch)
def mouse(
    scene: SceneInstance, space: Space = "world", camera: Selector | None = None
) -> list[float]:
    """`[mouse_x(), mouse_y()]`, as in `direction(self, mouse())`."""
    point = _pointer(scene, space, camera)
    return [point.real, point.imag]


@query(on_batch=lambda *arguments: _mouse_on_batch(*arguments)[0])
def mouse_x(scene: SceneInstance, space: Space = "world", camera: Selector | None = None) -> float:
    """Where the mouse points in the world, or in the view with `mouse_x('screen')`.

    It points through the camera whose view it is over, unless `camera` names one.
    """
    return _pointer(scene, space, camera).real


@query(on_batch=lambda *arguments: _mouse_on_batch(*arguments)[1])
def mouse_y(scene: SceneInstance, space: Space = "world", camera: Selector | None = None) -> float:
    """Where the mouse points in the world, or in the view with `mouse_y('screen')`."""
    return _pointer(scene, space, camera).imag


def _screen_position(scene: SceneInstance, entity: Entity, camera: str | None) -> complex:
    """With a `camera`, it counts from the corner of that one's viewport, as its HUD does."""
    if not camera:
        return screen_position(scene, entities.record(entity))
    view = camera_view(scene, camera)
    return screen_position(scene, entities.record(entity), view) - view.area(scene.size).corner


@function
def screen_x(scene: SceneInstance, entity: Entity, camera: Selector | None = None) -> float:
    """Where an entity is drawn in the view, in the same pixels as `mouse_x('screen')`."""
    return _screen_position(scene, entity, camera).real


@function
def screen_y(scene: SceneInstance, entity: Entity, camera: Selector | None = None) -> float:
    """Where an entity is drawn in the view, in the same pixels as `mouse_y('screen')`."""
    return _screen_position(scene, entity, camera).imag


def _owners_by_row(scene: SceneInstance, rows: Rows) -> dict[int, Record]:
    """Maps each of `rows`, and each descendant on the same layer, to the entity that it picks."""
    owners = {row: scene.world.records[row] for row in rows.tolist()}
    pending = list(owners.values())
    while pending:
        parent = pending.pop()
        for child in parent.children or ():
            if (
                child.alive
                and child.row not in owners
                and not scene.world.columns["layer"].cells[child.row]
            ):
                owners[child.row] = owners[parent.row]
                pending.append(child)
    return owners


@function
def picked(scene: SceneInstance, selector: Selector) -> Entity | None:
    """The nearest matching entity drawn under the pointer and not behind a wall; or none."""
    found = nearest_picked(scene, scene.world.groups[selector].rows)
    return found.handle if found else None


def nearest_picked(scene: SceneInstance, candidates: Rows) -> Record | None:
    """The candidate that is drawn on top under the pointer: by layer, z, and height or y."""
    ray, owners = PointerRay(scene), _owners_by_row(scene, candidates)
    rows = np.fromiter(owners, np.intp)
    scene.resource(TerrainMap).place_pieces()
    # `wall` is the first block, raised terrain or ground that the ray hits. It hides what is below.
    wall, (layer_numbers, depths, visible) = ray.first_hit(), ray.stacking.order(rows)
    wall_layer = ray.stacking.order(np.array([wall.record.row]))[0][0] if wall.record else None
    if wall_layer is None and ray.view.height_field:
        wall_layer = ray.stacking.order(scene.world.store(Landscape).group.rows[-1:])[0][0]
    hits, (flat_depths, ranks) = [], scene.resource(YOrder).keys(rows)
    heights = ray.stacking.heights(rows, ray.view.height_field)
    is_candidate = ray.may_hit(rows, layer_numbers, heights)
    if wall.record:
        is_candidate |= rows == wall.record.row
    for index in np.flatnonzero(
        is_candidate & visible & layers_at(scene, ray.pixel)[layer_numbers]
    ).tolist():
        record, layer = scene.world.records[rows[index]], ray.stacking.layers[layer_numbers[index]]
        is_wall, is_spatial = record is wall.record, ray.view.shows_height(layer)
        height = wall.z if is_wall else ray.hit_height(record, layer, heights.item(index))
        if height is not None:
            order = layer_numbers[index]
            if not (
                is_spatial and wall_layer is not None and (order, height) < (wall_layer, wall.z)
            ):
                depth = -math.inf if is_wall else (depths if is_spatial else flat_depths)[index]
                hits.append((order, depth, height if is_spatial else ranks[index], index))
    return owners[rows[max(hits)[3]]] if hits else None
