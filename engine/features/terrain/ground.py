"""The terrain component, and the cells that all its pieces are cut into."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import Annotated, Any, NamedTuple

import numpy as np

from engine.errors import Invalid
from engine.features.graphics.materials import PLAIN, Height, Material, MaterialName
from engine.features.graphics.outlines import (
    CHOOSE_ONE,
    FORMS,
    NO_AREA,
    Outlined,
    has_outline,
    stored_outline,
    written_outline,
)
from engine.features.terrain import craters
from engine.features.terrain.cells import (
    Bounds,
    Cell,
    Edge,
    Key,
    Slab,
    cell_number,
    check_place,
    diced,
    key_at,
)
from engine.features.terrain.fences import fence
from engine.geometry.outline import area_from, polygons
from engine.geometry.pose import Pose
from engine.render.stacking import Stacking
from engine.runtime.scene import SceneInstance
from engine.saving.validation import numbers, rows_in
from engine.schema.decorators import saved
from engine.schema.field_types import Color
from engine.schema.spec import KEPT
from engine.world.components import component
from engine.world.entities import Record, pose_of
from engine.world.hierarchy import poses
from engine.world.world import by_age

_SMALLEST_AREA = 1e-3  # square pixels; a carve along an edge would leave hairs


@component
class Terrain(Outlined):
    """Level geometry: drawn, solid, and fused with all other terrain into one seamless outline."""

    material: MaterialName | None = None
    """Its friction, colour and texture."""
    fill: Color | None = None
    """Its colour, in place of the material's. With neither it is grey, or unseen under a sprite."""
    height: Height | None = None
    """How far it rises from the entity's `elevation`, in place of the material's."""
    cut: bool = False
    """Subtracts it from the pieces made before it on its layer."""
    oneway: bool = False
    """Makes it solid only from the entity's own up."""
    solid: bool = True
    """False for backgrounds and foregrounds. It is never solid on a layer with parallax."""

    is_bedrock: Annotated[bool, KEPT] = False  # it cannot be carved, whatever its material

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if not has_outline(fields):
            raise Invalid(f"<terrain> needs {CHOOSE_ONE}.")
        if "collider" in components:
            raise Invalid("Terrain is solid already, so it takes no <collider>.")
        if (outline := written_outline(fields)) and outline.area.is_empty:
            raise Invalid(NO_AREA)


def placed_area(area: Any, pose: Pose) -> Any:
    import shapely

    if not pose.scale:
        return shapely.Polygon()

    def place(x: Any, y: Any) -> tuple[Any, Any]:
        dx, dy = pose.apply(x, y)
        return pose.x + dx, pose.y + dy

    return shapely.transform(area, place, interleaved=False)


def _unplaced_area(area: Any, pose: Pose) -> Any:
    import shapely

    return shapely.transform(
        area, lambda x, y: pose.undo(x - pose.x, y - pose.y), interleaved=False
    )


def _layer_of(record: Record) -> str:
    return next(filter(None, (each.get("layer") for each in record.lineage())), "main")


class _Placing(NamedTuple):
    record: Record
    checksum: int
    cut: Any  # its area, if it is a cut


@saved
class Ground:
    """A piece is cut in where it stands, and again, with its holes, if it is moved or changed."""

    def __init__(self, scene: SceneInstance) -> None:
        self.world = scene.world
        self.store = scene.world.store(Terrain)
        self.stacking = scene.resource(Stacking)
        self.materials = scene.declared(Material)
        self.layers = {layer.name: layer for layer in scene.program.layers}
        self.cells: dict[Key, Cell] = {}
        self.slabs: dict[int, Slab] = {}  # by row
        self.tallest = 0.0
        self.dirty_rects: list[list[Bounds]] = []  # each gains the boxes in which terrain changes
        self.watchers: list[set[Key]] = []  # each gains the cells that change
        self.grown: list[Bounds] = []  # where solid has been added; cleared by physics
        # The edges that have gone and come. It is kept only once there are bodies.
        self.edge_changes: list[tuple[list[Edge], list[Edge]]] | None = None
        self._within = lru_cache(maxsize=256)(self._cells_within)
        self._last_placed = -1, -1
        self._placings: dict[int, _Placing] = {}  # by row, in the order in which they were cut in
        self._untraced: set[Key] = set()
        self._changed = self.store.watch(*FORMS, "material", "cut", "oneway", "solid", "height")
        self._relayered: set[int] = set()
        self.world.transform["layer"].watchers.append(self._relayered)
        self._poses: Any = np.zeros((6, 0))  # by row: where each was cut in

    def place_pieces(self) -> None:
        """All that drawing needs. It must not trace, or a frame could change what physics gets."""
        if self._changed:
            rows = self.world.take_changes(self._changed)
            gone = [self.slabs.pop(row) for row in rows if row in self.slabs]
            holes = {s.record: self._holes_of(s) for s in gone if s.uncut and s.record.alive}
            batches = {slab.record: slab.batch for slab in gone}
            for slab in gone:  # which live on here, so that their dice can be used again
                for key in slab.dice:
                    self._put(key, slab, None)
                self._scar(slab.bounds)
            for row in rows:
                self._placings.pop(row, None)
            records = [self.world.records[row] for row in rows if self.store.has(row)]
            for record in sorted(records, key=by_age):
                if record.alive:
                    with record.blamed():
                        self._place(record, batch=batches.get(record))
                    if record in holes and record.row in self.slabs:
                        area = placed_area(holes[record], pose_of(record))
                        self._subtract(area, {self.slabs[record.row]}.__contains__)

    def _holes_of(self, slab: Slab) -> Any:
        """What has been taken out of it, in its entity's own terms."""
        taken = craters.holes_in(slab, partial(self._fragment, slab))
        return _unplaced_area(taken, Pose(*self._poses[:5, slab.record.row].tolist()))

    def refresh(self) -> None:
        if self.world.tick == self.world.scene_start and not self.world.is_restored:
            fence(self.world)  # for rules that ask before any system has run
        self.place_pieces()
        for key in sorted(self._untraced):
            change = self.cells[key].trace()
            if self.edge_changes is not None:
                self.edge_changes.append(change)
            if not self.cells[key].fragments:
                del self.cells[key]
                self._within.cache_clear()
        self._untraced.clear()

    def notice_moves(self) -> None:
        """Once a tick. The comparison is cheap beside cutting a piece in."""
        self._changed.update(self._moved(1e-9))
        for slab in self.slabs_under(self._relayered):
            if slab.layer != _layer_of(slab.record):
                self._changed.add(slab.record.row)
        self._relayered.clear()

    def _moved(self, margin: float) -> Any:
        """The rows of those that are no longer where they were cut in."""
        group = self.store.group
        self._reserve()
        now = np.array([*poses(self.world, group.index), self.stacking.lifts(group.index, None)])
        return group.rows[(abs(now - self._poses[:, group.index]) > margin).any(axis=0)].tolist()

    def _reserve(self) -> None:
        if (lack := self.store.capacity - self._poses.shape[1]) > 0:
            self._poses = np.pad(self._poses, ((0, 0), (0, lack)))

    def _place(
        self,
        record: Record,
        at: Sequence[float] = (),
        on: str | None = None,
        batch: int | None = None,
    ) -> None:
        terrain, pose = self.store.views[record.row], pose_of(record)
        self._reserve()
        base = self.stacking.lifts(slice(record.row, record.row + 1), None).item()
        if at:
            pose, base = Pose(*at[:5]), at[5]
        self._poses[:, record.row] = *pose, base
        outline = stored_outline(self.store, record.row)
        if outline is None:
            raise Invalid(f"<terrain> needs {CHOOSE_ONE}.")
        layer = self.layers[on or _layer_of(record)]
        area = placed_area(outline.area, pose)
        check_place(area)
        solid = terrain.solid and layer.is_level
        checksum = zlib.crc32(area.wkb + bytes([solid, terrain.oneway, terrain.cut]))
        self._placings[record.row] = _Placing(record, checksum, area if terrain.cut else None)
        if terrain.cut:
            self.carve(area, layer.name, even_bedrock=True)
            return
        up = pose._replace(scale=1.0).apply(0, -1) if terrain.oneway else None
        material = self.materials.get(terrain.material, PLAIN)
        if batch is None:
            last_serial, last_batch = self._last_placed
            batch = last_batch if record.serial == last_serial + 1 else record.serial
        self._last_placed = record.serial, batch
        slab = self.slabs[record.row] = Slab(
            record, material, layer.name, solid, up, batch, 2 * area.area / (area.length or 1)
        )
        slab.height = material.height if terrain.height is None else terrain.height
        slab.base, slab.is_carvable = base, material.carvable and not terrain.is_bedrock
        self.tallest = max(self.tallest, slab.base + slab.height)
        slab.area, slab.dice = area, diced(area)
        for key, fragment in slab.dice.items():
            self._put(key, slab, fragment)
        if not area.is_empty:
            slab.bounds = area.bounds
            self._scar(slab.bounds)
        if solid and not area.is_empty:
            self.grown.append(area.bounds)

    def carve(self, area: Any, layer: str | None, even_bedrock: bool = False) -> None:
        """From one layer's terrain, or with no layer from all that is solid."""

        def is_chosen(slab: Slab) -> bool:
            is_there = slab.solid if layer is None else slab.layer == layer
            return is_there and (slab.is_carvable or even_bedrock)

        self._subtract(area, is_chosen)

    def _subtract(self, area: Any, is_chosen: Callable[[Slab], bool]) -> None:
        if area.is_empty:
            return
        self._scar(area.bounds)
        for cell in self.cells_over(area.bounds):
            for slab, fragment in list(cell.fragments.items()):
                if is_chosen(slab) and fragment.intersects(area):
                    slab.uncut.setdefault(cell.key, fragment)
                    rest = polygons(fragment.difference(area), _SMALLEST_AREA)
                    self._put(cell.key, slab, None if rest.is_empty else rest)

    def _scar(self, bounds: Bounds) -> None:
        for boxes in self.dirty_rects:
            boxes.append(bounds)
            if len(boxes) > 256:  # as when no frame is drawn for a while
                boxes[:] = [(*np.min(boxes, axis=0)[:2], *np.max(boxes, axis=0)[2:])]

    def _put(self, key: Key, slab: Slab, fragment: Any) -> None:
        if key not in self.cells:
            self.cells[key] = Cell(key)
            self._within.cache_clear()
        cell = self.cells[key]
        if fragment is None:
            cell.fragments.pop(slab, None)
        else:
            cell.put(slab, fragment)
        self._untraced.add(key)
        for watcher in self.watchers:
            watcher.add(key)

    def cells_over(self, bounds: Bounds) -> list[Cell]:
        """The same list for as long as it holds, so it is only for reading."""
        return self._within(*[int(cell_number(side)) for side in bounds])

    def _cells_within(self, left: int, top: int, right: int, bottom: int) -> list[Cell]:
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

    def slab_at(self, x: float, y: float, oneway: bool = False) -> Slab | None:
        cell = self.cells.get(key_at(x, y))
        return cell.slab_at(x, y, oneway) if cell else None

    def slabs_under(self, rows: Iterable[int]) -> list[Slab]:
        """Those of some entities, and of their descendants."""
        records = filter(None, map(self.world.records.__getitem__, rows))
        slabs = (self.slabs.get(each.row) for record in records for each in record.family())
        return [slab for slab in slabs if slab and slab.record.alive]  # its row may be another's

    def _fragment(self, slab: Slab, key: Key) -> Any:
        return self.cells[key].fragments.get(slab) if key in self.cells else None

    @property
    def checksum(self) -> int:
        """Of the pieces as they were cut in. It tells whether the level has been edited."""
        self.place_pieces()
        return sum(placing.checksum for placing in self._placings.values())

    @property
    def state(self) -> dict[str, Any] | None:
        checksum = self.checksum
        if not self._placings:
            return None
        moved, pieces = set(self._moved(0)), []
        for row, (record, _, cut) in self._placings.items():
            piece: dict[str, Any] = {"entity": record}
            if row in moved:
                piece["at"] = self._poses[:, row].tolist()
            if slab := self.slabs.get(row):
                piece |= {"layer": slab.layer, "batch": slab.batch}
                if slab.layer != _layer_of(record):
                    piece["is_relayered"] = True
                piece["craters"] = craters.craters_of(slab, partial(self._fragment, slab))
            else:
                piece["cut"] = cut.wkb
            pieces.append(piece)
        return {"pieces": pieces, "grown": list(self.grown), "checksum": checksum}

    def restore(self, state: dict[str, Any]) -> None:
        pieces = state["pieces"]
        for piece in pieces:
            for row in self._changed.intersection(rows_in(self.store, [piece["entity"]])):
                self._place_as_saved(self.world.records[row], piece)
        known = set(self.slabs.values())
        if self.checksum == state["checksum"]:  # or else an edit may have buried something
            self.grown = list(map(tuple, numbers(state["grown"], 4).tolist()))
        newcomers = set(self.slabs.values()) - known
        old = {piece["cut"] for piece in pieces if "cut" in piece}
        new = {each.cut.wkb for each in self._placings.values() if each.cut is not None}
        cuts, edited_cuts = ([area_from(wkb) for wkb in sorted(some)] for some in (old, old ^ new))
        for piece in pieces:
            own = self.slabs.get(piece["entity"].row) if piece["entity"] else None
            heirs = {slab for slab in newcomers if slab.layer == piece.get("layer")} | {own}
            carvable = {slab for slab in heirs if slab and slab.is_carvable}
            for key, before, after in map(craters.read, piece.get("craters", ())):
                whole = own.uncut.get(key, self._fragment(own, key)) if own else None
                is_same = whole is not None and whole.wkb == before.wkb
                if own and is_same and not any(map(before.intersects, edited_cuts)):
                    own.uncut[key] = whole
                    self._put(key, own, after)
                else:
                    self._subtract(craters.hole(before, after, cuts), carvable.__contains__)

    def _place_as_saved(self, record: Record, piece: dict[str, Any]) -> None:
        """One that had just been moved, or put on another layer, follows in the next tick."""
        self._changed.remove(record.row)
        at = numbers(piece.get("at", ()), 6).ravel().tolist()
        is_leaving = piece.get("is_relayered") and piece["layer"] in self.layers
        batch = int(piece["batch"]) if "batch" in piece else None
        with record.blamed():
            self._place(record, at, piece["layer"] if is_leaving else None, batch)
        if is_leaving:
            self._relayered.add(record.row)
