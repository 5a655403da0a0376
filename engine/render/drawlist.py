"""Sorts quads into drawing order, and splits them into draw calls."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from engine.render.meshes import ANY_PAGE, BLENDS, ShaderFeature
from engine.render.painters import DrawItems, EntryField, Painter
from engine.render.placement import Placement
from engine.render.pool import MeshPool, StateField
from engine.render.textures import DataTexture

# Every quad in a draw call pays for all the shader features that any of them uses. So quads are
# split into *tiers* by which of these costly features they use, and each tier gets its own calls.
_COSTLY_FEATURES = (
    ShaderFeature.MORPHS | ShaderFeature.PARTICLES | ShaderFeature.FACES | ShaderFeature.GRADIENTS
) | (ShaderFeature.LINES | ShaderFeature.TRIANGLES)
_MOST_TIER_CHANGES = 12  # in one list; beyond this, extra calls cost more than they save
_BACKDROPS = 2  # even then, this many leading runs stay apart, since they often fill the frame
_MIXED_TIER = -1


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

    def update(self, sources: Sequence[DrawItems], pool: MeshPool) -> None:
        """Rebuilds the list, unless the painters' items are the same objects as last time."""
        if sources != self._sources:
            self._sources, self.calls, self.size = sources, [], 0
            if sources:
                self.fill(DrawItems.merged(sources), pool)

    def fill(self, items: DrawItems, pool: MeshPool, blends: Any = None) -> None:
        """`items` are in drawing order. `blends`, if given, override those of their meshes."""
        entries, shader_ids, counts, positions = items.entries, items.shader_ids, items.counts, None
        quads = entries[:, EntryField.QUAD]
        if (counts != 1).any():  # the shader needs one entry for each quad, not each mesh
            counts = counts.astype(np.intp)
            ends = counts.cumsum()
            entries = entries.repeat(counts, axis=0)
            quads = (quads - ends + counts).repeat(counts) + np.arange(ends[-1])
            entries[:, EntryField.QUAD] = quads
            # The state can change only where a mesh or a page starts, so only those are checked.
            may_change = pool.starts_page.take(quads)
            may_change[(ends - counts)[counts > 0]] = True
            positions = may_change.nonzero()[0]
            quads, owners = quads[positions], ends.searchsorted(positions, "right")
            shader_ids, blends = (
                None if each is None else each[owners] for each in (shader_ids, blends)
            )
        self.size, self.calls = len(entries), []
        if self.size:
            self.table.write(entries)
            self._split_into_calls(quads, positions, pool, shader_ids, blends)

    def _split_into_calls(
        self, quads: Any, positions: Any, pool: MeshPool, shader_ids: Any, blends: Any
    ) -> None:
        """Starts a draw call wherever the page, blend, custom shader or tier changes.

        `quads` may be a sample of the list. `positions` then gives the index of each in the list.
        """
        # A shortcut for many entities with few meshes: if those all agree, no lookup is needed.
        states = pool.states[quads.min() : quads.max() + 1]
        if len(states) > 16 or (states != states[0]).any():
            states = pool.states.take(quads, axis=0)
        pages = states[:, StateField.PAGE]
        blends = states[:, StateField.BLEND] if blends is None else blends
        tiers, page = self._tiers(states[:, StateField.FEATURES]), int(pages.max())
        is_uniform = shader_ids is None and len(tiers) == 1 and blends.min() == blends.max()
        if is_uniform and ((pages == page) | (pages == ANY_PAGE)).all():
            features = self._tier_features[tiers[0]]
            self.calls = [DrawCall(0, self.size, page, BLENDS[blends[0]], 0, features)]
            return
        states = np.empty((4, len(quads)), int)
        shader_ids = [0] if shader_ids is None else shader_ids
        for at, each in enumerate([pages, blends, shader_ids, tiers]):
            states[at] = each if len(each) == len(quads) else each[0]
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
            tiers = features & int(_COSTLY_FEATURES)
            run_starts = np.concatenate([run_starts, (tiers[1:] != tiers[:-1]).nonzero()[0] + 1])
        if len(run_starts) > _MOST_TIER_CHANGES:
            run_starts = run_starts[: _BACKDROPS + 1]
            tiers[run_starts[-1] :] = _MIXED_TIER
        is_split = len(run_starts) > 1
        by_run = np.bitwise_or.reduceat(features, run_starts).tolist() if is_split else [combined]
        for tier, run_features in zip(tiers[run_starts].tolist(), by_run, strict=True):
            self._tier_features[tier] = self._tier_features.get(tier, 0) | run_features
        return tiers if is_split else tiers[:1]


class ItemCache:
    """Caches each painter's draw items until the painter or the drawing order changes."""

    def __init__(self, painters: list[Painter], placement: Placement) -> None:
        self.painters, self.placement = painters, placement
        self._cache: dict[Painter, tuple[Hashable, dict[int, DrawItems]]] = {}

    def by_layer(self) -> list[list[DrawItems]]:
        layers: list[list[DrawItems]] = [[] for _ in self.placement.layers]
        order_version = self.placement.stacking.version
        for painter in self.painters:
            version = painter.version, order_version
            if painter not in self._cache or self._cache[painter][0] != version:
                self._cache[painter] = version, painter.items(self.placement)
            for number, items in self._cache[painter][1].items():
                layers[number].append(items)
        return layers
