"""The `<terrain>` component, and the map that holds all of a scene's terrain in cells."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from typing import Annotated, Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from engine.errors import Invalid
from engine.features.graphics.drawings import art_of
from engine.features.graphics.materials import DEFAULT_MATERIAL, Height, Material, MaterialName
from engine.features.terrain import craters
from engine.features.terrain.barriers import update_barrier
from engine.features.terrain.cells import (
    CELL_SIZE,
    Bounds,
    Edge,
    Fragments,
    Key,
    KeyRange,
    TerrainCell,
    TerrainGenerator,
    TerrainPiece,
    TerrainSource,
    cell_index,
    check_in_range,
    key_at,
    key_range,
    split_into_cells,
)
from engine.geometry.outline import area_from_wkb, polygons
from engine.geometry.pose import Pose
from engine.render.outlines import (
    CHOOSE_ONE,
    NO_AREA,
    OUTLINE_FIELDS,
    Outlined,
    has_outline,
    stored_outline,
    written_outline,
)
from engine.render.stacking import Stacking, layer_name
from engine.runtime.scene import SceneInstance
from engine.saving.validation import numbers, rows_in
from engine.schema.decorators import saved
from engine.schema.field_types import Color
from engine.schema.spec import INTERNAL, Role
from engine.world.components import component
from engine.world.entities import Record, pose_of
from engine.world.hierarchy import poses
from engine.world.world import by_age

_SMALLEST_AREA = 1e-3  # square pixels; a carve along an edge would leave slivers
_WIDEST_QUERY = 25_000  # px; generating more terrain at once would take minutes


@component
class Terrain(Outlined):
    """Level geometry: drawn, solid, and fused with all other terrain into one seamless outline."""

    material: MaterialName | None = None
    """Its friction, colour and texture."""
    fill: Color | None = None
    """Its colour, in place of the material's. With neither: grey, or invisible under a sprite."""
    height: Height | None = None
    """How far it rises from the entity's `elevation`, in place of the material's."""
    cut: bool = False
    """Subtracts it from the pieces made before it on its layer."""
    oneway: bool = False
    """Makes it solid only from above. That side turns with the entity."""
    solid: bool = True
    """False for backgrounds and foregrounds. It is never solid on a layer with parallax."""

    is_bedrock: Annotated[bool, INTERNAL] = False  # cannot be carved, whatever its material

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if not has_outline(fields):
            raise Invalid(f"<terrain> needs {CHOOSE_ONE}.")
        if "collider" in components:
            raise Invalid("Terrain is solid already, so it takes no <collider>.")
        if (outline := written_outline(fields)) and outline.area.is_empty:
            raise Invalid(NO_AREA)


def placed_area(area: Any, pose: Pose) -> Any:
    """Transforms an area from an entity's local space to world space."""
    import shapely

    if not pose.scale:
        return shapely.Polygon()

    def place(x: Any, y: Any) -> tuple[Any, Any]:
        dx, dy = pose.apply(x, y)
        return pose.x + dx, pose.y + dy

    return shapely.transform(area, place, interleaved=False)


def local_area(area: Any, pose: Pose) -> Any:
    """The inverse of `placed_area`."""
    import shapely

    return shapely.transform(
        area, lambda x, y: pose.apply_inverse(x - pose.x, y - pose.y), interleaved=False
    )


class _Footprint:
    """An outline placed in the world. A rebuilt level reuses those that the old one still holds."""

    def __init__(self, local: Any, pose: Pose) -> None:
        self._local = local  # kept alive, since its id() is in the key of `_footprints`
        self.area = area = placed_area(local, pose)
        check_in_range(area.bounds)
        self.bounds: Bounds = area.bounds
        self.checksum, self.thickness = zlib.crc32(area.wkb), 2 * area.area / (area.length or 1)

    @cached_property
    def fragments(self) -> Fragments:
        return split_into_cells(self.area)


_footprints: WeakValueDictionary[tuple[int, bytes], _Footprint] = WeakValueDictionary()


def _footprint_of(local: Any, pose: Pose) -> _Footprint:
    key = id(local), np.array(pose, float).tobytes()
    return _footprints.get(key) or _footprints.setdefault(key, _Footprint(local, pose))


def _add_box(watchers: list[list[Bounds]], bounds: Bounds) -> None:
    for boxes in watchers:
        boxes.append(bounds)
        if len(boxes) > 256:  # the watcher has not looked for a while, so merge them
            boxes[:] = [(*np.min(boxes, axis=0)[:2].tolist(), *np.max(boxes, axis=0)[2:].tolist())]


class _PlacedEntity(NamedTuple):
    record: Record
    footprint: _Footprint
    checksum: int
    cut: Any  # the area that a `cut` piece subtracts, or None


@saved
class TerrainMap:
    """All of a scene's terrain.

    To *place* a piece is to split it into cells at its entity's pose. A piece that is moved or
    changed is placed again, and keeps its holes.
    """

    def __init__(self, scene: SceneInstance) -> None:
        self.world = scene.world
        self.store = scene.world.store(Terrain)
        self.stacking = scene.resource(Stacking)
        self.materials = scene.declared(Material)
        self.layers = {layer.name: layer for layer in scene.program.layers}
        self.cells: dict[Key, TerrainCell] = {}
        self.pieces: dict[int, TerrainPiece] = {}  # by row
        self.placings = 0  # how often pieces have been placed or removed
        self.tallest = 0.0  # the highest top of any piece so far
        # Other systems add their own list or set to these two, and are told of changes through it.
        self.dirty_rects: list[list[Bounds]] = []  # of the boxes in which terrain changed
        self.watchers: list[set[Key]] = []  # of the cells that changed
        self.added_boxes: list[Bounds] = []  # where solid terrain was added; physics clears it
        # Removed and added edges, for the rigid-body simulation. None while there are no bodies.
        self.edge_changes: list[tuple[list[Edge], list[Edge]]] | None = None
        self.generator: TerrainGenerator | None = None
        resources = (spec.target for spec in scene.program.registry[Role.SAVED].values())
        cls: Any = next(each for each in resources if issubclass(each, TerrainGenerator))
        self._generated_rows = scene.world.rows_with(cls.component)
        self._start_generator = partial(scene.resource, cls)
        self.sources: dict[Record, TerrainSource] = {}  # oldest first
        self.source_watchers: list[list[Bounds]] = []  # as `dirty_rects`, for changes to sources
        self._source_ranges: list[tuple[TerrainSource, KeyRange]] = []
        self._to_generate: set[Key] = set()  # cells that are kept, whose sources have changed
        self._simulated: set[Key] = set()  # the cells whose edges are in `edge_changes`
        self.cells_in = lru_cache(maxsize=256)(self._cells_within)
        self._last_placed = -1, -1  # the serial and batch of the last piece placed
        self._placed: dict[int, _PlacedEntity] = {}  # by row, in order of placing
        self._stale_edges: set[Key] = set()
        self._changed = self.store.watch(
            *OUTLINE_FIELDS, "material", "cut", "oneway", "solid", "height"
        )
        self._layer_changes: set[int] = set()
        self.world.transform["layer"].watchers.append(self._layer_changes)
        self._poses: Any = np.zeros((6, 0))  # by row: the pose and elevation when placed

    def place_pieces(self) -> None:
        """Brings the fragments up to date, which is all that drawing needs.

        It must not update edges: physics would then depend on when frames were drawn.
        """
        if self.generator or self._generated_rows.count:
            self.generator = self.generator or self._start_generator()
            self.generator.update()
            while self._to_generate:
                self._generate(self.cells[self._to_generate.pop()])
        if self._changed:
            rows = self.world.take_changes(self._changed)
            self.placings += 1
            removed = [self.pieces.pop(row) for row in rows if row in self.pieces]
            carved = [piece for piece in removed if piece.before_carving and piece.record.alive]
            holes = {piece.record: self._holes_of(piece) for piece in carved}
            batches = {piece.record: piece.batch for piece in removed}
            for piece in removed:  # `removed` keeps their fragments alive, for reuse below
                for key in piece.fragments:
                    self._set_fragment(key, piece, None).placings += 1
                self._mark_dirty(piece.bounds)
            for row in rows:
                self._placed.pop(row, None)
            records = [self.world.records[row] for row in rows if self.store.has(row)]
            for record in sorted(records, key=by_age):
                if record.alive:
                    with record.locating_errors():
                        self._place(record, batch=batches.get(record))
                    if record in holes and record.row in self.pieces:
                        area = placed_area(holes[record], pose_of(record))
                        self._subtract(area, {self.pieces[record.row]}.__contains__)

    def _holes_of(self, piece: TerrainPiece) -> Any:
        """What has been carved from a piece, in its entity's local space."""
        carved = craters.carved_area(piece, partial(self._fragment, piece))
        return local_area(carved, Pose(*self._poses[:5, piece.record.row].tolist()))

    def refresh(self) -> None:
        """Brings both the fragments and the edges up to date."""
        if self.world.tick == self.world.scene_start and not self.world.is_restored:
            update_barrier(self.world)  # rules may query terrain before any system has run
        self.place_pieces()
        for key in sorted(self._stale_edges):
            cell = self.cells[key]
            change = cell.update_edges()
            if self.edge_changes is not None and key in self._simulated:
                self.edge_changes.append(change)
            elif self.edge_changes is not None and cell.fragments:
                self.simulate([cell])
            if not (cell.fragments or self._has_source(key)):
                del self.cells[key]
                self._simulated.discard(key)
                self.cells_in.cache_clear()
        self._stale_edges.clear()

    def start_simulating(self) -> None:
        """Starts `edge_changes` afresh, with the edges of every cell that has a placed piece."""
        self.edge_changes, self._simulated = [], set()
        self.simulate(self.placed_cells())

    def simulate(self, cells: Iterable[TerrainCell]) -> None:
        """Adds these cells to those that `edge_changes` follows."""
        assert self.edge_changes is not None
        for cell in cells:
            if cell.key not in self._simulated:
                self._simulated.add(cell.key)
                self.edge_changes.append(([], cell.edges))

    @property
    def has_terrain(self) -> bool:
        return bool(self.cells or self.sources)

    def placed_cells(self) -> list[TerrainCell]:
        """The cells that do not hold only generated terrain, in order of their keys."""
        return [self.cells[key] for key in sorted(self.cells) if self.cells[key].fragments]

    def set_source(self, record: Record, source: TerrainSource | None) -> None:
        """Adds, replaces or removes an entity's source."""
        if not ((old := self.sources.pop(record, None)) or source):
            return
        sources = self.sources | ({record: source} if source else {})
        self.sources = {each: sources[each] for each in sorted(sources, key=by_age)}
        self._source_ranges = [(each, key_range(each.bounds)) for each in self.sources.values()]
        for each in filter(None, (old, source)):
            self.source_changed(each.bounds, has_grown=each is source)

    def source_changed(self, bounds: Bounds, has_grown: bool) -> None:
        """Drops the cells in a box, to be made again when asked for. Those in use are redone."""
        for cell in self._existing_cells(*key_range(bounds)):
            if cell.fragments or cell.key in self._simulated or cell.key in self._stale_edges:
                self._to_generate.add(cell.key)
                self._stale_edges.add(cell.key)
            else:
                del self.cells[cell.key]
        self.cells_in.cache_clear()
        _add_box(self.source_watchers, bounds)
        if has_grown:
            self.added_boxes.append(bounds)

    def _sources_in(self, key: Key) -> Iterator[TerrainSource]:
        for source, (left, top, right, bottom) in self._source_ranges:
            if left <= key[0] <= right and top <= key[1] <= bottom:
                yield source

    def _has_source(self, key: Key) -> bool:
        return any(self._sources_in(key))

    def _generate(self, cell: TerrainCell) -> TerrainCell:
        sources = self._sources_in(cell.key)
        cell.generated = dict(each for source in sources for each in source.fragments_in(cell.key))
        return cell

    def cell(self, key: Key) -> TerrainCell | None:
        if key not in self.cells and self.sources and self._has_source(key):
            self.cells[key] = self._generate(TerrainCell(key))
            self.cells[key].update_edges()
        return self.cells.get(key)

    def detect_moves(self) -> None:
        """Marks pieces that have moved or changed layer, to be placed again. Call once a tick."""
        self._changed.update(self._moved_rows(1e-9))
        for piece in self.pieces_under(self._layer_changes):
            if piece.layer != layer_name(piece.record):
                self._changed.add(piece.record.row)
        self._layer_changes.clear()

    def redo_cuts(self) -> None:
        """For an editor: where pieces have changed, `cut` pieces cut afresh, and old holes heal."""
        rows = self.store.group.tolist()
        cuts = {row for row in rows if self.store["cut"].cells[row]}
        cuts |= {row for row, placed in self._placed.items() if placed.cut is not None}
        if not (cuts and self._changed):
            return
        boxes = {row: [placed.footprint.bounds] for row, placed in self._placed.items()}
        for row in self._changed.intersection(rows):
            if outline := stored_outline(self.store, row):
                area = placed_area(outline.area, pose_of(self.world.records[row]))
                boxes.setdefault(row, []).append(area.bounds)
        owners = np.array([row for row in boxes for _ in boxes[row]], int)
        sides = np.array([box for each in boxes.values() for box in each]).reshape(-1, 4)
        is_cut, waiting = np.isin(owners, list(cuts)), list(self._changed)
        # A cut is redone with all that it overlaps, so that they are placed in order of age.
        for row in waiting:
            if piece := self.pieces.get(row):
                piece.before_carving.clear()
            for box in boxes.get(row, ()):
                overlaps = ((sides[:, :2] <= box[2:]) & (sides[:, 2:] >= box[:2])).all(axis=1)
                found = set(owners[overlaps & (is_cut != (row in cuts))].tolist()) - self._changed
                self._changed |= found
                waiting += found

    def _moved_rows(self, tolerance: float) -> Any:
        """The rows of the entities that are no longer where they were placed."""
        group = self.store.group
        self._reserve()
        now = np.array([*poses(self.world, group.index), self.stacking.heights(group.index, None)])
        return group.rows[(abs(now - self._poses[:, group.index]) > tolerance).any(axis=0)].tolist()

    def _reserve(self) -> None:
        if (missing := self.store.capacity - self._poses.shape[1]) > 0:
            self._poses = np.pad(self._poses, ((0, 0), (0, missing)))

    def _place(
        self,
        record: Record,
        saved_pose: Sequence[float] = (),
        saved_layer: str | None = None,
        batch: int | None = None,
    ) -> None:
        terrain, pose = self.store.views[record.row], pose_of(record)
        self._reserve()
        base = self.stacking.heights(slice(record.row, record.row + 1), None).item()
        if saved_pose:
            pose, base = Pose(*saved_pose[:5]), saved_pose[5]
        self._poses[:, record.row] = *pose, base
        outline = stored_outline(self.store, record.row)
        if outline is None:
            raise Invalid(f"<terrain> needs {CHOOSE_ONE}.")
        layer = self.layers[saved_layer or layer_name(record)]
        footprint = _footprint_of(outline.area, pose)
        area, solid = footprint.area, terrain.solid and layer.moves_with_world
        checksum = zlib.crc32(bytes([solid, terrain.oneway, terrain.cut]), footprint.checksum)
        cut = area if terrain.cut else None
        self._placed[record.row] = _PlacedEntity(record, footprint, checksum, cut)
        if terrain.cut:
            self.carve(area, layer.name, even_bedrock=True)
            return
        up = pose._replace(scale=1.0).apply(0, -1) if terrain.oneway else None
        material = self.materials.get(terrain.material, DEFAULT_MATERIAL)
        if batch is None:
            last_serial, last_batch = self._last_placed
            batch = last_batch if record.serial == last_serial + 1 else record.serial
        self._last_placed = record.serial, batch
        piece = self.pieces[record.row] = TerrainPiece(
            record, material, layer.name, solid, up, batch, footprint.thickness
        )
        piece.height = material.height if terrain.height is None else terrain.height
        piece.base, piece.is_carvable = base, material.carvable and not terrain.is_bedrock
        self.tallest = max(self.tallest, piece.base + piece.height)
        piece.area, piece.fragments = area, footprint.fragments
        piece.pose, piece.art = pose, art_of(self.world, record.row)
        for key, fragment in piece.fragments.items():
            self._set_fragment(key, piece, fragment).placings += 1
        if piece.fragments:
            piece.bounds = footprint.bounds
            self._mark_dirty(piece.bounds)
            if solid:
                self.added_boxes.append(piece.bounds)

    def carve(self, area: Any, layer: str | None, even_bedrock: bool = False) -> None:
        """Subtracts an area from one layer's terrain, or with no layer from all solid terrain."""

        def is_affected(piece: TerrainPiece) -> bool:
            is_solid = piece.solid or (piece.is_overlay and piece.art.covers_solid)
            is_on_layer = is_solid if layer is None else piece.layer == layer
            return is_on_layer and (piece.is_carvable or even_bedrock)

        self._subtract(area, is_affected)

    def _subtract(self, area: Any, is_affected: Callable[[TerrainPiece], bool]) -> None:
        if area.is_empty:
            return
        self._mark_dirty(area.bounds)
        for cell in self.placed_cells_over(area.bounds):
            for piece, fragment in list(cell.fragments.items()):
                if is_affected(piece) and fragment.intersects(area):
                    piece.before_carving.setdefault(cell.key, fragment)
                    remainder = polygons(fragment.difference(area), _SMALLEST_AREA)
                    self._set_fragment(cell.key, piece, None if remainder.is_empty else remainder)

    def _mark_dirty(self, bounds: Bounds) -> None:
        _add_box(self.dirty_rects, bounds)

    def _set_fragment(self, key: Key, piece: TerrainPiece, fragment: Any) -> TerrainCell:
        if key not in self.cells:
            self.cells[key] = self._generate(TerrainCell(key))
            self.cells_in.cache_clear()
        cell = self.cells[key]
        if fragment is None:
            cell.fragments.pop(piece, None)
        else:
            cell.put(piece, fragment)
        self._stale_edges.add(key)
        for watcher in self.watchers:
            watcher.add(key)
        return cell

    def cells_over(self, bounds: Bounds) -> list[TerrainCell]:
        """The cells that overlap a box. The list is cached, so do not change it."""
        return self.cells_in(*[int(cell_index(side)) for side in bounds])

    def placed_cells_over(self, bounds: Bounds) -> list[TerrainCell]:
        """`cells_over`, for what ignores generated terrain. It generates none."""
        if not self.sources:
            return self.cells_over(bounds)
        return [cell for cell in self._existing_cells(*key_range(bounds)) if cell.fragments]

    def _cells_within(self, left: int, top: int, right: int, bottom: int) -> list[TerrainCell]:
        for _, limits in self._source_ranges:
            columns = range(max(left, limits[0]), min(right, limits[2]) + 1)
            rows = range(max(top, limits[1]), min(bottom, limits[3]) + 1)
            if len(columns) * len(rows) > (_WIDEST_QUERY / CELL_SIZE) ** 2:
                limit = f"a square of {_WIDEST_QUERY:,} pixels"
                raise Invalid(
                    f"A query, light or path can take in solid tiles over at most {limit}."
                )
            for j in rows if columns else ():
                for i in columns:
                    self.cell((i, j))
        return self._existing_cells(left, top, right, bottom)

    def _existing_cells(self, left: int, top: int, right: int, bottom: int) -> list[TerrainCell]:
        cells = self.cells
        if (right - left + 1) * (bottom - top + 1) > len(cells):
            keys = [(j, i) for i, j in cells if left <= i <= right and top <= j <= bottom]
            return [cells[i, j] for j, i in sorted(keys)]
        keys = [(i, j) for j in range(top, bottom + 1) for i in range(left, right + 1)]
        return [cells[key] for key in keys if key in cells]

    def edges_over(self, bounds: Bounds) -> Iterator[Edge]:
        left, top, right, bottom = bounds
        for cell in self.cells_over(bounds):
            for edge in cell.edges:
                box = edge.bounds
                if box[0] <= right and box[2] >= left and box[1] <= bottom and box[3] >= top:
                    yield edge

    def piece_at(self, x: float, y: float, oneway: bool = False) -> TerrainPiece | None:
        cell = self.cell(key_at(x, y))
        return cell.piece_at(x, y, oneway) if cell else None

    def pieces_under(self, rows: Iterable[int]) -> list[TerrainPiece]:
        """The pieces of some entities and of their descendants."""
        records = filter(None, map(self.world.records.__getitem__, rows))
        pieces = (self.pieces.get(each.row) for record in records for each in record.subtree())
        # A destroyed piece's row may already belong to another entity.
        return [piece for piece in pieces if piece and piece.record.alive]

    def _fragment(self, piece: TerrainPiece, key: Key) -> Any:
        return self.cells[key].fragments.get(piece) if key in self.cells else None

    @property
    def checksum(self) -> int:
        """A checksum of the pieces before carving, to detect that the level has been edited."""
        self.place_pieces()
        return sum(placed.checksum for placed in self._placed.values())

    @property
    def state(self) -> dict[str, Any] | None:
        checksum = self.checksum
        if not (self._placed or (self.sources and self.added_boxes)):
            return None
        moved, entries = set(self._moved_rows(0)), []
        for row, (record, *_, cut) in self._placed.items():
            entry: dict[str, Any] = {"entity": record}
            if row in moved:
                entry["at"] = self._poses[:, row].tolist()
            if piece := self.pieces.get(row):
                entry |= {"layer": piece.layer, "batch": piece.batch}
                if piece.layer != layer_name(record):
                    entry["is_relayered"] = True
                entry["craters"] = craters.save_craters(piece, partial(self._fragment, piece))
            else:
                entry["cut"] = cut.wkb
            entries.append(entry)
        return {"pieces": entries, "grown": list(self.added_boxes), "checksum": checksum}

    def restore(self, state: dict[str, Any]) -> None:
        entries = state["pieces"]
        for entry in entries:
            for row in self._changed.intersection(rows_in(self.store, [entry["entity"]])):
                self._place_as_saved(self.world.records[row], entry)
        saved_pieces = set(self.pieces.values())
        # After an edit, all pieces stay marked as added, so that physics frees what they bury.
        if self.checksum == state["checksum"]:
            self.added_boxes = list(map(tuple, numbers(state["grown"], 4).tolist()))
        new_pieces = set(self.pieces.values()) - saved_pieces
        saved_cuts = {entry["cut"] for entry in entries if "cut" in entry}
        current_cuts = {each.cut.wkb for each in self._placed.values() if each.cut is not None}
        cuts = [area_from_wkb(wkb) for wkb in sorted(saved_cuts)]
        edited_cuts = [area_from_wkb(wkb) for wkb in sorted(saved_cuts ^ current_cuts)]
        for entry in entries:
            piece = self.pieces.get(entry["entity"].row) if entry["entity"] else None
            candidates = {each for each in new_pieces if each.layer == entry.get("layer")}
            carvable = {each for each in (*candidates, piece) if each and each.is_carvable}
            for key, before, after in map(craters.load_crater, entry.get("craters", ())):
                original = (
                    piece.before_carving.get(key, self._fragment(piece, key)) if piece else None
                )
                is_unchanged = original is not None and original.wkb == before.wkb
                if piece and is_unchanged and not any(map(before.intersects, edited_cuts)):
                    piece.before_carving[key] = original
                    self._set_fragment(key, piece, after)
                else:  # the level was edited here, so carve the hole out of what is there now
                    self._subtract(craters.crater_area(before, after, cuts), carvable.__contains__)

    def _place_as_saved(self, record: Record, entry: dict[str, Any]) -> None:
        """Places a piece at its saved pose and layer.

        These lag behind the entity's if it changed just before the save. The next tick catches up.
        """
        self._changed.remove(record.row)
        saved_pose = numbers(entry.get("at", ()), 6).ravel().tolist()
        is_changing_layer = entry.get("is_relayered") and entry["layer"] in self.layers
        batch = int(entry["batch"]) if "batch" in entry else None
        with record.locating_errors():
            self._place(record, saved_pose, entry["layer"] if is_changing_layer else None, batch)
        if is_changing_layer:
            self._layer_changes.add(record.row)
