"""Keeps each `<tiles>` entity's grid, and keeps the terrain in step with its solid tiles."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from engine.compiler.program import Program
from engine.errors import Invalid
from engine.features.graphics.materials import Material
from engine.features.terrain.cells import TerrainGenerator, check_in_range
from engine.features.terrain.terrain_map import TerrainMap, local_area
from engine.features.tiles.grid import TileGrid
from engine.features.tiles.numbering import Numbering
from engine.features.tiles.solids import SolidTiles, placed_box
from engine.features.tiles.squares import Squares
from engine.features.tiles.tiles import NUMBER_BITS, Tiles, check_size
from engine.features.tiles.tileset import Tileset
from engine.geometry.pose import Pose
from engine.render.stacking import layer_name
from engine.runtime.scene import SceneInstance
from engine.saving.validation import numbers
from engine.schema.decorators import saved
from engine.world.columns import distinct
from engine.world.entities import Record, pose_of
from engine.world.world import by_age

_CONTENT = "art", "data", "size"  # setting one starts the layer afresh
_LAYOUT = (
    *("tileset", "legend", "first_ids", "first_square", "cell", "solid", "material"),
    *("orientation", "stagger_axis", "stagger_index", "side_length"),
)
_numberings: WeakKeyDictionary[Program, Any] = WeakKeyDictionary()  # kept from scene to scene


class Place(NamedTuple):
    pose: Pose
    layer: str  # the drawing layer

    @classmethod
    def of(cls, record: Record) -> "Place":
        return cls(Pose(*map(float, pose_of(record))), layer_name(record))


class TileLayer:
    """One entity's tiles. Its `solids` lag behind a move until physics next runs."""

    grid: TileGrid
    squares: Squares
    place: Place
    solids: SolidTiles

    def __init__(self, record: Record) -> None:
        self.record = record
        self.checksum = 0  # of all but the changes made in play

    def number_at(self, column: int, row: int) -> int:
        i, j = column - self.squares.first[0], row - self.squares.first[1]
        is_inside = 0 <= j < self.squares.shape[0] and 0 <= i < self.squares.shape[1]
        return int(self.grid.array.item(j, i)) if is_inside else 0

    def square_at(self, x: float, y: float) -> tuple[int, int]:
        """The column and row at a point in the world."""
        pose = pose_of(self.record)
        local = pose.apply_inverse(x - pose.x, y - pose.y)
        return self.squares.square_at(*(min(max(each, -1e15), 1e15) for each in local))


def _squares_of(tiles: Any, tileset: Tileset, shape: tuple[int, int]) -> Squares:
    width, height = ((tiles.cell or tileset.size) * 2)[:2]
    staggers_x, side = tiles.stagger_axis == "x", 0.0
    if tiles.orientation == "hexagonal":
        along = width if staggers_x else height
        if (side := along / 2 if tiles.side_length is None else tiles.side_length) > along:
            raise Invalid(f"'side_length' is at most the cell's size along the axis, {along:g}.")
    if tiles.orientation in ("staggered", "hexagonal"):  # as in Tiled: steps are whole pixels
        width = max(width - ((width - side * staggers_x) % 2 == 1), 1)
        height = max(height - ((height - side * (not staggers_x)) % 2 == 1), 1)
    is_even = tiles.stagger_index == "even"
    return Squares(
        width, height, tiles.orientation, staggers_x, is_even, side, tiles.first_square, shape
    )


def _numbering(tilesets: Any, names: tuple[str, ...], first_ids: tuple[int, ...]) -> Numbering:
    return Numbering([tilesets[name] for name in names], first_ids)


def _renumber(saved_sets: list[Any], numbering: Numbering, old: Any) -> Any:
    """Converts saved numbers, after the author has resized or reordered the sets."""
    saved_sets = sorted((int(first), name) for first, name in saved_sets)
    firsts = {tileset.name: first for first, tileset in numbering.sets}
    shifts = np.array([0, *(firsts.get(name, first) - first for first, name in saved_sets)])
    starts = [first for first, _ in saved_sets]
    return old + shifts[np.searchsorted(starts, old & NUMBER_BITS, "right")]


@saved
class TileLayers(TerrainGenerator):
    """A scene's tile layers. Its saved state is only what play has changed."""

    component = Tiles

    def __init__(self, scene: SceneInstance) -> None:
        self.world, self.store = scene.world, scene.world.store(Tiles)
        self.terrain_map, self._materials = scene.resource(TerrainMap), scene.declared(Material)
        if scene.program not in _numberings:
            make = partial(_numbering, scene.declared(Tileset))
            _numberings[scene.program] = lru_cache(maxsize=64)(make)
        self._numbering = _numberings[scene.program]
        self.by_row: dict[int, TileLayer] = {}
        self._changed = self.store.watch(*_CONTENT, *_LAYOUT)
        self._replaced = self.store.watch(*_CONTENT)
        self._updates_followers = True
        self.terrain_map.generator = self

    def update(self) -> dict[int, TileLayer]:
        """Takes in new, changed and removed components. Returns the layers by row."""
        if self._changed:
            rows, records = self.world.take_changes(self._changed), self.world.records
            present = {records[row] for row in rows if self.store.has(row) and records[row].alive}
            for row in rows:
                if row in self.by_row and self.by_row[row].record not in present:
                    self.terrain_map.set_source(self.by_row.pop(row).record, None)
            for record in sorted(present, key=by_age):
                with record.locating_errors():
                    self._build(record)
            self._replaced.difference_update(rows)
        return self.by_row

    def in_order(self) -> Iterator[TileLayer]:
        """Oldest first."""
        layers = self.update()
        return (layers[row] for row in self.store.group.tolist() if row in layers)

    def is_level(self, layer: TileLayer) -> bool:
        """Whether it moves with the world, as it must to be touched."""
        return self.terrain_map.layers[layer.place.layer].moves_with_world

    def layer_of(self, record: Record) -> TileLayer:
        if (layer := self.update().get(record.row)) is None:
            raise Invalid(f"'{record.label}' has no <tiles>.")
        return layer

    def _build(self, record: Record) -> None:
        tiles, old = self.store.views[record.row], self.by_row.get(record.row)
        numbering = self._numbering(tiles.tileset, tiles.first_ids)
        if tiles.art is not None:
            start, source = numbering.from_art(tiles.art, tiles.legend), tiles.art + tiles.legend
        elif tiles.data is not None:
            start, source = tiles.data, self.store["data"].cells[record.row]
        else:
            check_size(*(size := tiles.size or (0, 0)))
            start, source = np.broadcast_to(np.uint32(0), size[::-1]), ""
        layer = old or TileLayer(record)
        layer.squares = _squares_of(tiles, numbering.sets[0][1], start.shape)
        if old:
            layer.grid.restart(start, numbering, keeps_changes=record.row not in self._replaced)
        else:
            layer.grid = TileGrid(
                start, numbering, partial(self._tiles_changed, layer), self.update
            )
        described = f"{source}{layer.squares}{tiles.solid}".encode(errors="replace")
        layer.checksum = zlib.crc32(described, numbering.checksum)
        self._place(layer, Place.of(record))
        self.by_row[record.row] = layer

    def _place(self, layer: TileLayer, place: Place) -> None:
        record, layer.place = layer.record, place
        tiles = self.store.views[record.row]
        solids = layer.solids = SolidTiles(
            record, tiles, layer.grid, layer.squares, *place, self._materials
        )
        is_solid = solids.can_be_solid and self.is_level(layer)
        if is_solid:
            check_in_range(solids.bounds)
        self.terrain_map.set_source(record, solids if is_solid else None)

    def follow_moves(self) -> None:
        """Places again the layers that have moved. Call it once a tick."""
        for layer in self.in_order():
            if (place := Place.of(layer.record)) != layer.place:
                with layer.record.locating_errors():
                    self._place(layer, place)

    def _tiles_changed(self, layer: TileLayer, rows: Any, columns: Any, old: Any) -> None:
        if self._updates_followers:
            self._update_followers(layer, rows, columns)
        if layer.record not in self.terrain_map.sources:
            return
        solids, (column, row) = layer.solids, layer.squares.first
        was_solid, is_solid = (
            any(map(solids.solid, distinct(each).tolist()))
            for each in (old, layer.grid.array[rows, columns])
        )
        if was_solid or is_solid:
            low = column + int(columns.min()), row + int(rows.min())
            high = column + int(columns.max()), row + int(rows.max())
            box = layer.squares.bounds_over(*low, *high, solids.overhang)
            self.terrain_map.source_changed(placed_box(box, solids.pose), is_solid)

    def _update_followers(self, layer: TileLayer, rows: Any, columns: Any) -> None:
        """A follower's square goes by the middle of the changed one. It passes nothing on."""
        for other in self.by_row.values():
            name = self.store["follows"].cells[other.record.row]
            if name and other is not layer and layer.record in self.world.select(name):
                pose, (column, row) = pose_of(layer.record), layer.squares.first
                x, y = pose.apply(*layer.squares.centres(columns + column, rows + row))
                squares = map(other.square_at, (pose.x + x).tolist(), (pose.y + y).tolist())
                across, down = (np.array(list(squares)) - other.squares.first).T
                with self._leaving_followers():
                    other.grid.show(down, across, layer.grid.array[rows, columns] != 0)

    @contextmanager
    def _leaving_followers(self) -> Iterator[None]:
        self._updates_followers = False
        try:
            yield
        finally:
            self._updates_followers = True

    def has_ladder_at(self, x: float, y: float) -> bool:
        for layer in self.in_order():
            found = layer.grid.numbering.find(layer.number_at(*layer.square_at(x, y)))
            if found and found.tile.ladder and self.is_level(layer):
                return True
        return False

    def carve(self, area: Any, drawing_layer: str | None) -> None:
        """Empties each square whose middle is in the area: those of one drawing layer, or with no
        layer the solid ones. Tiles go whole, so that picture and collision agree."""
        import shapely

        for layer in self.in_order():
            is_solid, pose = layer.record in self.terrain_map.sources, pose_of(layer.record)
            is_affected = layer.place.layer == drawing_layer if drawing_layer else is_solid
            if not (is_affected and pose.scale > 1e-6):
                continue
            local = local_area(area, pose)
            columns, rows, found = layer.solids.tiles_over(local.bounds)
            carvable = [
                number
                for number in distinct(found).tolist()
                if (each := layer.grid.numbering.find(number))
                and (drawing_layer or layer.solids.solid(number))
                and layer.solids.material_of(each.tile).carvable
            ]
            is_cut = shapely.intersects_xy(local, *layer.squares.centres(columns, rows))
            is_cut &= np.isin(found, carvable)
            column, row = layer.squares.first
            layer.grid.put(rows[is_cut] - row, columns[is_cut] - column, np.uint32(0))

    @property
    def checksum(self) -> int:
        """Of the solid layers as they started, to detect that the level has been edited."""
        return sum(
            zlib.crc32(np.array(layer.place.pose).tobytes(), layer.checksum)
            for layer in self.update().values()
            if layer.record in self.terrain_map.sources
        )

    @property
    def state(self) -> dict[str, Any] | None:
        entries = []
        for layer in self.in_order():
            entry: dict[str, Any] = {}
            if changes := layer.grid.saved_changes(layer.squares.first):
                sets = [(first, tileset.name) for first, tileset in layer.grid.numbering.sets]
                entry |= {"changes": changes, "sets": sets}
            if layer.place != Place.of(layer.record):
                entry |= {"at": list(layer.place.pose), "layer": layer.place.layer}
            if entry:
                entries.append({"entity": layer.record, **entry})
        return {"layers": entries, "checksum": self.checksum} if self.by_row else None

    def restore(self, state: dict[str, Any]) -> None:
        added = list(self.terrain_map.added_boxes)
        layers = self.update()
        for entry in state["layers"]:
            if not (entry["entity"] and (layer := layers.get(entry["entity"].row))):
                continue
            if "changes" in entry:
                renumber = partial(_renumber, entry["sets"], layer.grid.numbering)
                with self._leaving_followers():  # which have saved their own changes
                    layer.grid.restore_changes(entry["changes"], layer.squares.first, renumber)
            if entry.get("layer") in self.terrain_map.layers:
                pose = Pose(*numbers(entry["at"], 5).ravel().tolist())
                self._place(layer, Place(pose, entry["layer"]))
        if self.checksum != state["checksum"]:  # edited, so physics must free what they now bury
            added += [source.bounds for source in self.terrain_map.sources.values()]
        self.terrain_map.added_boxes = added
