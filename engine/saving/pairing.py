"""A diff between two versions of a game: which old item corresponds to which new one.

The items are entities, spawns, rules or waits. The strongest evidence is tried first.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

_NEIGHBOURS = 24  # an item is compared with only this many on each side, to keep long lists quick


@dataclass(eq=False)
class DiffItem:
    target: Any  # what the item stands for
    name: str = ""
    extends: frozenset[str] = frozenset()  # the templates in its `extends` attribute
    templates: frozenset[str] = frozenset()  # the same templates and their ancestors
    tags: frozenset[str] = frozenset()
    components: frozenset[str] = frozenset()
    attribute_hashes: str = ""  # a hash of each of its own attributes, separated by spaces
    position: tuple[float, float] | None = None  # in world coordinates; None if it is computed
    owner: str = ""  # items with different owners are paired only if their XML is the same
    list_features: Callable[[], Iterable[str]] = tuple  # called only if `features` is needed
    parent: "DiffItem | None" = None
    children: list["DiffItem"] = field(default_factory=list)

    def subtree(self) -> list["DiffItem"]:
        members = [self]
        for member in members:
            members += member.children
        return members

    @cached_property
    def features(self) -> frozenset[str]:
        """Strings that describe the item, for measuring similarity with `overlap`."""
        return frozenset(self.list_features())

    @cached_property
    def content_hash(self) -> int:
        """Equal for items with the same name, templates, tags and children."""
        return hash((self.name, self.extends, self.tags, *(c.signature for c in self.children)))

    @cached_property
    def signature(self) -> int:
        """Equal for items whose XML is the same."""
        return hash((self.content_hash, self.attribute_hashes))


def overlap(first: frozenset[str], second: frozenset[str]) -> float:
    """The Jaccard index: 0 for sets with nothing in common, and 1 for equal sets."""
    return len(first & second) / len(first | second) if first or second else 1.0


def _attribute_overlap(old: DiffItem, new: DiffItem) -> float:
    return overlap(frozenset(old.attribute_hashes.split()), frozenset(new.attribute_hashes.split()))


def _similarity(old: DiffItem, new: DiffItem) -> tuple[float, float]:
    """A sort key, greater for a better pair: what the two share, and then how near they are."""
    distance = 0.0
    if old.position and new.position:
        distance = abs(complex(*old.position) - complex(*new.position))
    return overlap(old.features, new.features) + _attribute_overlap(old, new), -distance


class Pairing:
    """The result is in `new_of` and `old_of`. Each `_by_...` method tries one heuristic."""

    def __init__(self, renamed: Mapping[str, frozenset[str]]) -> None:
        """`renamed` has the possible new names of each template or tag that no longer exists."""
        self.renamed = renamed
        self.new_of: dict[DiffItem, DiffItem] = {}
        self.old_of: dict[DiffItem, DiffItem] = {}
        # Old items that were paired on weak evidence, such as their order among their siblings.
        self.inferred: set[DiffItem] = set()
        self.ambiguous: set[DiffItem] = set()  # the inferred items that had other candidates

    def pair(self, old: DiffItem, new: DiffItem) -> None:
        self.new_of[old], self.old_of[new] = new, old

    def pair_lists(self, olds: Sequence[DiffItem], news: Sequence[DiffItem]) -> None:
        self._pair_unchanged(olds, news)
        self._pair_edited(olds, news)

    def pair_trees(self, old: DiffItem, new: DiffItem) -> None:
        """Pairs two roots and their descendants, even descendants that have changed parent."""
        if old.signature == new.signature:  # the usual case: nothing in the tree has been edited
            for old_item, new_item in zip(old.subtree(), new.subtree(), strict=True):
                self.pair(old_item, new_item)
            return
        self.pair(old, new)
        self._descend(old, self._pair_unchanged)
        olds, news = list(_descendants(old)), list(_descendants(new))
        if not all(self._unpaired(olds, news)):
            self._descend(old, self.pair_lists)
            return
        self._by_key(lambda item: item.name, olds, news, _can_reparent, is_unique=True)
        olds, news = self._unpaired(olds, news)
        # A regrouped entity keeps either its local x and y or its world position. Try first
        # whichever explains more of the items.
        if _count_shared_keys(_signature, olds, news) >= _count_shared_keys(_position, olds, news):
            self._by_key(_signature, olds, news, _can_reparent, is_unique=True)
            self._descend(old, self._pair_unchanged)
        self._by_key(
            _position, olds, news, lambda a, b: _can_reparent(a, b) and self._is_same_type(a, b)
        )
        self._by_key(_signature, olds, news, _can_reparent, is_unique=True)
        self._descend(old, self.pair_lists)

    def _descend(
        self, old: DiffItem, pair: Callable[[list[DiffItem], list[DiffItem]], None]
    ) -> None:
        """Calls `pair` on the children of each paired item, from `old` down."""
        if old.children and old in self.new_of:
            pair(old.children, self.new_of[old].children)
        for child in old.children:
            self._descend(child, pair)

    def _pair_unchanged(self, olds: Sequence[DiffItem], news: Sequence[DiffItem]) -> None:
        self._by_key(lambda item: item.name, olds, news)
        self._by_shift(*self._unpaired(olds, news))
        self._by_key(lambda item: (item.signature, item.owner), olds, news)
        self._by_key(_signature, olds, news)
        self._by_key(lambda item: item.children and item.content_hash, olds, news, is_unique=True)

    def _by_shift(self, olds: Sequence[DiffItem], news: Sequence[DiffItem]) -> None:
        """Detects a group that was moved as a whole. Without this, shifting a row of coins by one
        spacing would pair each coin with its neighbour."""
        if [old.signature for old in olds] == [new.signature for new in news]:
            return
        old_groups, new_groups = (
            _grouped(lambda item: item.position and item.content_hash, side)
            for side in (olds, news)
        )
        by_position = {(new.content_hash, _point(new)): new for new in news if new.position}

        def pairs(shift: complex) -> dict[DiffItem, DiffItem]:
            """From each new item to the old item that this shift puts at its position."""
            placed = (old for old in olds if old.position)
            found = (
                (by_position.get((old.content_hash, _point(old, shift))), old) for old in placed
            )
            return {new: old for new, old in found if new}

        shifts = Counter(
            _point(new_groups[content_hash][end], -_point(group[end]))
            for content_hash, group in old_groups.items()
            for end in ((0, -1) if content_hash in new_groups else ())
        )
        unmoved = pairs(0)
        best = max((pairs(shift) for shift, _ in shifts.most_common(4)), key=len, default={})
        if len(best) > len(unmoved) > 0:
            for new, old in best.items():
                self.pair(old, new)
            self.inferred.update(best.values())

    def _pair_edited(self, olds: Sequence[DiffItem], news: Sequence[DiffItem]) -> None:
        if not all(self._unpaired(olds, news)):
            return
        self._by_key(_position, olds, news, self._is_related)
        self._by_key(lambda item: item.attribute_hashes, olds, news, self._is_same_type)
        self._by_unique_feature(olds, news)
        for direction in (1, -1):
            self._by_neighbour(olds[::direction], news[::direction])
        before = set(self.new_of)
        self._by_key(
            lambda item: item.extends or item.tags, olds, news, self._is_candidate, is_unique=True
        )
        self.inferred |= self.new_of.keys() - before

    def _unpaired(
        self, olds: Iterable[DiffItem], news: Iterable[DiffItem]
    ) -> tuple[list[DiffItem], list[DiffItem]]:
        return [o for o in olds if o not in self.new_of], [n for n in news if n not in self.old_of]

    def _by_key(
        self,
        key: Callable[[DiffItem], Any],
        olds: Sequence[DiffItem],
        news: Sequence[DiffItem],
        can_pair: Callable[[DiffItem, DiffItem], bool] | None = None,
        is_unique: bool = False,
    ) -> None:
        """Pairs items that have the same key. With `is_unique`, no other item may have that key."""
        unpaired = self._unpaired(olds, news)
        if not all(unpaired):
            return
        old_groups, new_groups = (
            _grouped(key, side) for side in ((olds, news) if is_unique else unpaired)
        )
        for shared in filter(new_groups.__contains__, old_groups):
            groups = old_groups[shared], new_groups[shared]
            if not is_unique or sum(map(len, groups)) == 2:
                self._pair_best(*self._unpaired(*groups), can_pair)

    def _pair_best(
        self,
        olds: list[DiffItem],
        news: list[DiffItem],
        can_pair: Callable[[DiffItem, DiffItem], bool] | None,
    ) -> None:
        """Pairs in order if there is no `can_pair` test. Otherwise the most similar go first."""
        if can_pair is None:
            for old, new in zip(olds, news, strict=False):
                self.pair(old, new)
            return
        self._pair_most_similar(
            (old, new)
            for at, old in enumerate(olds)
            for middle in [at * len(news) // len(olds)]
            for new in news[max(middle - _NEIGHBOURS, 0) : middle + _NEIGHBOURS]
            if can_pair(old, new)
        )

    def _pair_most_similar(self, candidates: Iterable[tuple[DiffItem, DiffItem]]) -> None:
        for old, new in sorted(candidates, key=lambda pair: _similarity(*pair), reverse=True):
            if old not in self.new_of and new not in self.old_of:
                self.pair(old, new)

    def _by_unique_feature(self, olds: Sequence[DiffItem], news: Sequence[DiffItem]) -> None:
        """Pairs items by a feature that no other has, such as the key that opens the red door."""
        if len(olds) == len(news) == 1:  # every feature would be unique
            return
        by_feature: dict[str, tuple[list[DiffItem], list[DiffItem]]] = defaultdict(lambda: ([], []))
        for side, items in enumerate((olds, news)):
            for item in items:
                for feature in sorted(item.features):
                    by_feature[feature][side].append(item)
        unique = ((a[0], b[0]) for a, b in by_feature.values() if len(a) == len(b) == 1)
        self._pair_most_similar(pair for pair in dict.fromkeys(unique) if self._is_candidate(*pair))

    def _by_neighbour(self, olds: Sequence[DiffItem], news: Sequence[DiffItem]) -> None:
        """Pairs items that follow the same paired item, since they were likely edited in place."""
        gaps: dict[DiffItem | None, tuple[list[DiffItem], list[DiffItem]]] = defaultdict(
            lambda: ([], [])
        )
        for side, (items, partners) in enumerate([(olds, self.new_of), (news, self.old_of)]):
            anchor = None
            for item in items:
                if item in partners:
                    anchor = item if side else partners[item]
                else:
                    gaps[anchor][side].append(item)
        for old_gap, new_gap in gaps.values():
            if len(old_gap) == len(new_gap) and all(map(self._is_candidate, old_gap, new_gap)):
                self._pair_best(old_gap, new_gap, None)
            else:
                self._pair_best(old_gap, new_gap, self._is_candidate)
                self.ambiguous.update(
                    old for old in old_gap if self._is_ambiguous(old, old_gap, new_gap)
                )
            self.inferred.update(filter(self.new_of.__contains__, old_gap))

    def _is_ambiguous(
        self, old: DiffItem, old_gap: list[DiffItem], new_gap: list[DiffItem]
    ) -> bool:
        """Whether either half of an item's pair could have been paired with something else."""
        if (new := self.new_of.get(old)) is None:
            return False
        olds, news = old_gap[: 2 * _NEIGHBOURS], new_gap[: 2 * _NEIGHBOURS]
        others = [(o, new) for o in olds if o is not old] + [(old, n) for n in news if n is not new]
        return any(self._is_candidate(*pair) for pair in others)

    def _with_new_names(self, names: frozenset[str]) -> frozenset[str]:
        """The names, plus the new names that any of them may have been given."""
        return names.union(*(self.renamed.get(name, ()) for name in names))

    def _is_same_type(self, old: DiffItem, new: DiffItem) -> bool:
        """Whether two items are the same sort of entity. One may have extra tags or components."""
        if old.tags and new.tags and self._with_new_names(old.tags).isdisjoint(new.tags):
            return False
        if old.extends and new.extends:
            kept = all(
                self._with_new_names(frozenset([name])) & new.templates for name in old.extends
            )
            return kept or new.extends <= self._with_new_names(old.templates)
        if old.extends or new.extends:  # the entity was turned into a template, or the reverse
            return overlap(old.features, new.features) >= 0.5
        # Of a destroyed entity, a version 1 save has little more than the name.
        if old.name and new.name and not old.components:
            return old.name == new.name
        return old.components <= new.components or new.components <= old.components

    def _is_related(self, old: DiffItem, new: DiffItem) -> bool:
        """A looser test than `_is_same_type`, for two items at the same position."""
        shared = (
            self._with_new_names(old.extends) & new.extends
            or self._with_new_names(old.tags) & new.tags
        )
        is_unknown = not (old.components or old.extends or (old.name and new.name))
        return bool(shared) or is_unknown or self._is_same_type(old, new)

    def _is_candidate(self, old: DiffItem, new: DiffItem) -> bool:
        """Whether two items may be paired on weak evidence, such as their order."""
        is_different_entity = old.name and new.name and _attribute_overlap(old, new) < 0.5
        return old.owner == new.owner and not is_different_entity and self._is_same_type(old, new)


def _count_shared_keys(
    key: Callable[[DiffItem], Hashable], olds: list[DiffItem], news: list[DiffItem]
) -> int:
    return len(_grouped(key, olds).keys() & _grouped(key, news).keys())


def _signature(item: DiffItem) -> int:
    return item.signature


def _point(item: DiffItem, shift: complex = 0) -> complex:
    """The item's position plus `shift`, rounded so that it can be a dict's key."""
    point = complex(*item.position or ()) + shift
    return complex(round(point.real, 2), round(point.imag, 2))


def _position(item: DiffItem) -> tuple[float, float] | None:
    return item.position


def _grouped(
    key: Callable[[DiffItem], Hashable], items: Iterable[DiffItem]
) -> dict[Hashable, list[DiffItem]]:
    """Groups items by key, and leaves out those whose key is empty."""
    groups = defaultdict(list)
    for item in items:
        if value := key(item):
            groups[value].append(item)
    return groups


def _descendants(item: DiffItem) -> Iterable[DiffItem]:
    """An item's descendants, except those inside a repeated entity, which has many copies."""
    for child in item.children:
        yield child
        if not child.target.counts:
            yield from _descendants(child)


def _can_reparent(old: DiffItem, new: DiffItem) -> bool:
    """False between two template instances, whose children often share names such as `label`."""
    return not (old.parent and old.parent.templates and new.parent and new.parent.templates)
