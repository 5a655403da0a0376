"""Sorts quads into drawing order, and splits them into draw calls.

A *source* is one painter's `DrawItems` for the layer. An *entry* is one quad's record in the table.
A quad's *state* is its atlas page, blend and shader features.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from engine.render.meshes import ANY_PAGE, BLENDS, ShaderFeature
from engine.render.painters import FEWEST_TO_PATCH, DrawItems, EntryField, ItemChange, is_few
from engine.render.pool import MeshPool, StateField
from engine.render.textures import DataTexture
from engine.world.columns import NO_ROWS, Rows, distinct

# Every quad in a draw call pays for all the shader features that any of them uses. So quads are
# split into *tiers* by which of these costly features they use, and each tier gets its own calls.
_COSTLY_FEATURES = int(
    (ShaderFeature.MORPHS | ShaderFeature.PARTICLES | ShaderFeature.FACES | ShaderFeature.GRADIENTS)
    | (ShaderFeature.LINES | ShaderFeature.TRIANGLES | ShaderFeature.TILES)
)
_MOST_TIER_CHANGES = 12  # in one list; beyond this, extra calls cost more than they save
_BACKDROPS = 2  # even then, this many leading runs stay apart, since they often fill the frame
_MIXED_TIER = -1
# `_sort_keys` packs a serial and a source into a float's 52 bits. Larger serials are clamped: only
# particles have them, and those come sorted.
_MAX_SERIAL, _MOST_SOURCES = 2**42, 2**10
_NO_ITEMS = DrawItems(np.zeros((0, 4), np.uint32), NO_ROWS, NO_ROWS, NO_ROWS, NO_ROWS)


class DrawCall(NamedTuple):
    """A run of neighbouring quads with the same state."""

    first: int  # an index into the list's entries
    length: int
    page: int  # of the atlas
    blend: str
    shader_id: int  # 0 for none
    features: int


class DrawList:
    """One layer's quads in drawing order, as a table on the GPU and a list of draw calls."""

    def __init__(self, context: Any) -> None:
        self.table = DataTexture(context, np.uint32)
        self.calls: list[DrawCall] = []
        self.size = 0
        self.features = 0
        # By tier. Features are only ever added, so that few shader variants are compiled.
        self._tier_features: dict[int, int] = {}
        self._sources: Sequence[DrawItems] = []
        self._pool: MeshPool | None = None
        self._keys: Any = None  # by entry; see `_sort_keys`. None until a change needs them

    def update(self, sources: Sequence[DrawItems], pool: MeshPool, shows_height: bool) -> None:
        """Brings the list up to date. A source that is the same object as before is unchanged."""
        if sources == self._sources:
            return
        # With height, serials are too long for `_sort_keys`, and every move can change the order.
        if shows_height or pool is not self._pool or not self._patch(sources, pool):
            self.calls, self.size, self._keys = [], 0, None
            if sources:
                self.fill(DrawItems.merged(sources), pool)
        self._sources, self._pool = sources, pool if sources else None

    def fill(self, items: DrawItems, pool: MeshPool, blends: Any = None) -> None:
        """`items` are in drawing order. `blends`, if given, override those of their meshes."""
        entries, shader_ids, positions = _entry_for_each_quad(items), items.shader_ids, None
        quads = entries[:, EntryField.QUAD]
        if entries is not items.entries:
            # The state can change only where a mesh or a page starts, so only those are checked.
            counts = items.counts.astype(np.intp)
            ends, may_change = counts.cumsum(), pool.starts_page.take(quads)
            may_change[(ends - counts)[counts > 0]] = True
            positions = may_change.nonzero()[0]
            quads, owners = quads[positions], ends.searchsorted(positions, "right")
            shader_ids, blends = (
                None if each is None else each[owners] for each in (shader_ids, blends)
            )
        self.size, self.calls = len(entries), []
        if self.size:
            self.table.write(entries)
            self._split_into_calls(_states_of(quads, pool), positions, shader_ids, blends)

    def _patch(self, sources: Sequence[DrawItems], pool: MeshPool) -> bool:
        """Splices a few changes into the list. Returns False if it must be rebuilt instead."""
        if self.size < FEWEST_TO_PATCH or not (changes := self._changes(sources)):
            return False
        if self._keys is None:
            by_source = [
                _sort_keys(items.depths, items.serials, at).repeat(items.counts)
                for at, items in enumerate(self._sources)
            ]
            self._keys = np.sort(np.concatenate(by_source), kind="stable")
        gone_keys, new_keys, new_items = [], [], []
        for at, (_, depths, serials, added) in changes.items():
            gone_keys.append(_sort_keys(depths, serials, at))
            if added and len(added.rows):
                new_keys.append(_sort_keys(added.depths, added.serials, at))
                new_items.append(added)
        gone = self._find(np.concatenate(gone_keys))
        if new_items:
            added, keys = DrawItems.joined(new_items), np.concatenate(new_keys)
            order = keys.argsort(kind="stable")
            self._splice(gone, added.take(order), keys[order], pool)
        else:
            self._splice(gone, _NO_ITEMS, self._keys[:0], pool)
        return True

    def _changes(self, sources: Sequence[DrawItems]) -> dict[int, ItemChange] | None:
        """How each changed source differs from last time, by index. None if too much changed."""
        if len(sources) != len(self._sources):
            return None
        changes, replaced_count = {}, 0
        for at, (before, items) in enumerate(zip(self._sources, sources, strict=True)):
            if items is before:
                continue
            if items.change and items.change.before is before:
                changes[at] = items.change
            elif before.make or items.make:
                return None
            else:
                replaced_count += len(before.rows) + len(items.rows)
                if not is_few(replaced_count, self.size):
                    return None
                replaced_count += int(before.counts.sum()) + int(items.counts.sum())
                changes[at] = ItemChange(before, before.depths, before.serials, items)
        return changes if is_few(replaced_count, self.size) else None

    def _find(self, keys: Any) -> Any:
        """The positions of the entries that have these keys, in order."""
        keys.sort()
        if np.count_nonzero(keys[1:] == keys[:-1]):
            keys = distinct(keys)
        listed = self._keys[: self.size]
        starts = listed.searchsorted(keys)
        counts = listed.searchsorted(keys, "right") - starts
        return _runs(starts, counts) if np.count_nonzero(counts != 1) else starts

    def _splice(self, gone: Rows, added: DrawItems, keys: Any, pool: MeshPool) -> None:
        """Removes the entries at some positions, and inserts items, which are in order."""
        entries, shader_ids = _entry_for_each_quad(added), added.shader_ids
        if entries is not added.entries:
            keys = keys.repeat(added.counts)
            shader_ids = None if shader_ids is None else shader_ids.repeat(added.counts)
        old_size, self.size = self.size, self.size - len(gone) + len(keys)
        gaps = self._keys[:old_size].searchsorted(keys)
        gaps -= gone.searchsorted(gaps)  # how many of the kept entries come before each new one
        places = gaps + np.arange(len(gaps))
        self.table.reserve(self.size)
        if len(self._keys) < self.size:
            self._keys = np.resize(self._keys, len(self.table.array))
        kept, moved_to = _all_but(gone, old_size), _all_but(places, self.size)
        # NumPy moves entries far faster if each is one element.
        tables = self.table.array.view(complex).ravel(), self._keys
        for table, new in zip(tables, (entries.view(complex).ravel(), keys), strict=True):
            old = table[:old_size][kept]
            # NumPy allows for overlap between slices, but not when it writes through a mask.
            may_overlap = isinstance(kept, slice) and not isinstance(moved_to, slice)
            table[: self.size][moved_to] = old.copy() if may_overlap else old
            table[places] = new
        self.table.upload(min([*gone[:1].tolist(), *places[:1].tolist(), self.size]), self.size)
        quads = entries[:, EntryField.QUAD]
        if not self.size:
            self.calls = []
        elif len(self.calls) == 1 and shader_ids is None and _can_draw(self.calls[0], quads, pool):
            self.calls = [self.calls[0]._replace(length=self.size)]
        else:
            self._split_again(gone, gaps, pool.states.take(quads, axis=0), shader_ids)

    def _split_again(self, gone: Rows, gaps: Rows, new_states: Any, new_shader_ids: Any) -> None:
        """Finds the draw calls after a splice. A kept entry stands for the call that it was in."""
        firsts, _, pages, blends, shader_ids, features = zip(*self.calls, strict=True)
        states = np.array([pages, list(map(BLENDS.index, blends)), features]).T
        starts = np.array(firsts) - gone.searchsorted(firsts)
        kept = distinct(np.concatenate([starts, gaps]))
        kept = kept[kept < self.size - len(gaps)]
        calls = starts.searchsorted(kept, "right") - 1
        positions = np.concatenate(
            [kept + gaps.searchsorted(kept, "right"), gaps + np.arange(len(gaps))]
        )
        order, ids = positions.argsort(), None
        if new_shader_ids is not None or any(shader_ids):
            new_ids = np.zeros(len(gaps), int) if new_shader_ids is None else new_shader_ids
            ids = np.concatenate([np.take(shader_ids, calls), new_ids])[order]
        states = np.concatenate([states[calls], new_states])[order]
        self._split_into_calls(states, positions[order], ids, None)

    def _split_into_calls(self, states: Any, positions: Any, shader_ids: Any, blends: Any) -> None:
        """Starts a draw call wherever the page, blend, custom shader or tier changes.

        `states` may be a sample of the list. `positions` then gives the index of each in the list.
        """
        pages = states[:, StateField.PAGE]
        blends = states[:, StateField.BLEND] if blends is None else blends
        tiers, page = self._tiers(states[:, StateField.FEATURES]), int(pages.max())
        is_uniform = shader_ids is None and len(tiers) == 1 and blends.min() == blends.max()
        if is_uniform and ((pages == page) | (pages == ANY_PAGE)).all():
            features = self._tier_features[tiers[0]]
            self.calls = [DrawCall(0, self.size, page, BLENDS[blends[0]], 0, features)]
            return
        count = self.size if positions is None else len(positions)
        states = np.empty((4, count), int)
        shader_ids = [0] if shader_ids is None else shader_ids
        for at, each in enumerate([pages, blends, shader_ids, tiers]):
            states[at] = each if len(each) == count else each[0]
        pages = states[0]
        # A quad with no image takes the page of the quad before it, or else the list's first page.
        with_page = np.where(pages == ANY_PAGE, np.argmax(pages != ANY_PAGE), np.arange(len(pages)))
        states[0] = pages[np.maximum.accumulate(with_page)]
        changes = (states[:, 1:] != states[:, :-1]).any(axis=0)
        starts = np.concatenate([[0], changes.nonzero()[0] + 1])
        firsts = (starts if positions is None else positions[starts]).tolist()
        self.calls = [
            DrawCall(first, stop - first, page, BLENDS[blend], shader_id, self._tier_features[tier])
            for first, stop, (page, blend, shader_id, tier) in zip(
                firsts, [*firsts[1:], self.size], states.T[starts].tolist(), strict=True
            )
        ]

    def _tiers(self, features: Any) -> Any:
        """The tier of each quad; or a single element, if all are in one tier."""
        combined = int(np.bitwise_or.reduce(features))
        self.features |= combined
        tiers, run_starts = np.zeros(1, int), np.zeros(1, int)
        if combined & _COSTLY_FEATURES:
            tiers = features & _COSTLY_FEATURES
            run_starts = np.concatenate([run_starts, (tiers[1:] != tiers[:-1]).nonzero()[0] + 1])
        if len(run_starts) > _MOST_TIER_CHANGES:
            run_starts = run_starts[: _BACKDROPS + 1]
            tiers[run_starts[-1] :] = _MIXED_TIER
        is_split = len(run_starts) > 1
        by_run = np.bitwise_or.reduceat(features, run_starts).tolist() if is_split else [combined]
        for tier, run_features in zip(tiers[run_starts].tolist(), by_run, strict=True):
            self._tier_features[tier] = self._tier_features.get(tier, 0) | run_features
        return tiers if is_split else tiers[:1]


def _sort_keys(depths: Any, serials: Any, source: int) -> Any:
    """Keys that sort by depth, serial and source. NumPy compares complex numbers part by part."""
    keys = depths.astype(complex)
    keys.imag = np.minimum(serials, _MAX_SERIAL) + source / _MOST_SOURCES
    return keys


def _runs(starts: Any, counts: Any) -> Any:
    """Starts of 3 and 7 with counts of 2 and 1 give 3, 4, 7."""
    return (starts - counts.cumsum() + counts).repeat(counts) + np.arange(counts.sum())


def _all_but(positions: Rows, size: int) -> Any:
    """An index of all the other positions. It is a slice if these are at one end."""
    count = len(positions)
    if not count or positions[-1] == count - 1:
        return slice(count, size)
    if positions[0] == size - count:
        return slice(size - count)
    mask = np.ones(size, bool)
    mask[positions] = False
    return mask


def _entry_for_each_quad(items: DrawItems) -> Any:
    """The shader needs one entry for each quad, not each mesh."""
    if not np.count_nonzero(items.counts != 1):
        return items.entries
    counts = items.counts.astype(np.intp)
    entries = items.entries.repeat(counts, axis=0)
    entries[:, EntryField.QUAD] = _runs(items.entries[:, EntryField.QUAD], counts)
    return entries


def _states_of(quads: Any, pool: MeshPool) -> Any:
    """The state of each quad. If all lie in a short run of equal states, just that run's."""
    states = pool.states[quads.min() : quads.max() + 1]
    if len(states) > 16 or (states != states[0]).any():
        return pool.states.take(quads, axis=0)
    return states


def _can_draw(call: DrawCall, quads: Any, pool: MeshPool) -> bool:
    """Whether these quads belong in a draw call."""
    return not call.shader_id and all(
        page in (call.page, ANY_PAGE)
        and BLENDS[blend] == call.blend
        and not features & ~call.features
        and not call.features & ~features & _COSTLY_FEATURES
        for page, blend, features in pool.states.take(list(set(quads.tolist())), axis=0).tolist()
    )
