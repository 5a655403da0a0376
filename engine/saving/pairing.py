"""Decides which item of a game's old version is which of the new, as a diff does for lines.

The items are entities, spawns, rules or waits. The surest evidence is tried first.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

_NEIGHBOURS = 24  # to either side, with which an item is compared; so long lists stay quick


@dataclass(eq=False)
class DiffItem:
    target: Any  # what it stands for
    name: str = ""
    extends: frozenset[str] = frozenset()  # the templates that it names itself
    templates: frozenset[str] = frozenset()  # and their ancestors
    tags: frozenset[str] = frozenset()
    components: frozenset[str] = frozenset()
    written: str = ""  # a hash of each of its own attributes, split by spaces
    position: tuple[float, float] | None = None  # in the world, where that is fixed
    owner: str = ""  # items with different owners are the same only if they are written alike
    list_features: Callable[[], Iterable[str]] = tuple
    parent: "DiffItem | None" = None
    children: list["DiffItem"] = field(default_factory=list)

    def family(self) -> list["DiffItem"]:
        members = [self]
        for member in members:
            members += member.children
        return members

    @cached_property
    def features(self) -> frozenset[str]:
        """What it has after inheritance, apart from its position."""
        return frozenset(self.list_features())

    @cached_property
    def content_hash(self) -> int:
        """Equal for items that hold the same."""
        return hash((self.name, self.extends, self.tags, *(c.signature for c in self.children)))

    @cached_property
    def signature(self) -> int:
        """Equal for items that are written alike."""
        return hash((self.content_hash, self.written))


def overlap(first: frozenset[str], second: frozenset[str]) -> float:
    """From 0, for nothing in common, to 1."""
    return len(first & second) / len(first | second) if first or second else 1.0


def _written_overlap(old: DiffItem, new: DiffItem) -> float:
    return overlap(frozenset(old.written.split()), frozenset(new.written.split()))


def _similarity(old: DiffItem, new: DiffItem) -> tuple[float, float]:
    """Greater for a better pair."""
    apart = 0.0
    if old.position and new.position:
        apart = abs(complex(*old.position) - complex(*new.position))
    return overlap(old.features, new.features) + _written_overlap(old, new), -apart


class Pairing:
    def __init__(self, renamed: Mapping[str, frozenset[str]]) -> None:
        """`renamed` has what each template or tag that has gone may be called now."""
        self.renamed = renamed
        self.new_of: dict[DiffItem, DiffItem] = {}
        self.old_of: dict[DiffItem, DiffItem] = {}
        # Old ones that are paired by no more than their place among the others.
        self.inferred: set[DiffItem] = set()
        self.ambiguous: set[DiffItem] = set()  # those of them for which there were other candidates

    def pair(self, old: DiffItem, new: DiffItem) -> None:
        self.new_of[old], self.old_of[new] = new, old

    def pair_lists(self, olds: Sequence[DiffItem], news: Sequence[DiffItem]) -> None:
        self._pair_unchanged(olds, news)
        self._pair_edited(olds, news)

    def pair_trees(self, old: DiffItem, new: DiffItem) -> None:
        """Their descendants too, which may have been put into a group or taken out of one."""
        self.pair(old, new)
        self._descend(old, self._pair_unchanged)
        olds, news = list(_descendants(old)), list(_descendants(new))
        if not all(self._unpaired(olds, news)):
            self._descend(old, self.pair_lists)
            return
        self._by_key(lambda item: item.name, olds, news, _can_reparent, is_unique=True)
        olds, news = self._unpaired(olds, news)
        # What is put into a group keeps either its numbers or its place in the world.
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
        """A row of coins that is moved by its spacing has most of them where another one was."""
        if [old.signature for old in olds] == [new.signature for new in news]:
            return
        old_groups, new_groups = (
            _grouped(lambda item: item.position and item.content_hash, side)
            for side in (olds, news)
        )
        by_position = {(new.content_hash, _point(new)): new for new in news if new.position}

        def pairs(shift: complex) -> dict[DiffItem, DiffItem]:
            """By the new item."""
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
        self._by_key(lambda item: item.written, olds, news, self._is_same_type)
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
        fits: Callable[[DiffItem, DiffItem], bool] | None = None,
        is_unique: bool = False,
    ) -> None:
        """Pairs those with the same key. With `is_unique`, no other item may have that key."""
        unpaired = self._unpaired(olds, news)
        if not all(unpaired):
            return
        old_groups, new_groups = (
            _grouped(key, side) for side in ((olds, news) if is_unique else unpaired)
        )
        for shared in filter(new_groups.__contains__, old_groups):
            groups = old_groups[shared], new_groups[shared]
            if not is_unique or sum(map(len, groups)) == 2:
                self._pair_best(*self._unpaired(*groups), fits)

    def _pair_best(
        self,
        olds: list[DiffItem],
        news: list[DiffItem],
        fits: Callable[[DiffItem, DiffItem], bool] | None,
    ) -> None:
        if fits is None:
            for old, new in zip(olds, news, strict=False):
                self.pair(old, new)
            return
        self._pair_most_similar(
            (old, new)
            for at, old in enumerate(olds)
            for middle in [at * len(news) // len(olds)]
            for new in news[max(middle - _NEIGHBOURS, 0) : middle + _NEIGHBOURS]
            if fits(old, new)
        )

    def _pair_most_similar(self, candidates: Iterable[tuple[DiffItem, DiffItem]]) -> None:
        for old, new in sorted(candidates, key=lambda pair: _similarity(*pair), reverse=True):
            if old not in self.new_of and new not in self.old_of:
                self.pair(old, new)

    def _by_unique_feature(self, olds: Sequence[DiffItem], news: Sequence[DiffItem]) -> None:
        """Such as the one key that opens the red door, wherever it has been put."""
        if len(olds) == len(news) == 1:  # every detail would be rare
            return
        by_feature: dict[str, tuple[list[DiffItem], list[DiffItem]]] = defaultdict(lambda: ([], []))
        for side, items in enumerate((olds, news)):
            for item in items:
                for feature in sorted(item.features):
                    by_feature[feature][side].append(item)
        unique = ((a[0], b[0]) for a, b in by_feature.values() if len(a) == len(b) == 1)
        self._pair_most_similar(pair for pair in dict.fromkeys(unique) if self._is_candidate(*pair))

    def _by_neighbour(self, olds: Sequence[DiffItem], news: Sequence[DiffItem]) -> None:
        """Those that follow the same paired item have been edited where they stand."""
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
        if (new := self.new_of.get(old)) is None:
            return False
        olds, news = old_gap[: 2 * _NEIGHBOURS], new_gap[: 2 * _NEIGHBOURS]
        others = [(o, new) for o in olds if o is not old] + [(old, n) for n in news if n is not new]
        return any(self._is_candidate(*pair) for pair in others)

    def _with_new_names(self, names: frozenset[str]) -> frozenset[str]:
        return names.union(*(self.renamed.get(name, ()) for name in names))

    def _is_same_type(self, old: DiffItem, new: DiffItem) -> bool:
        """One may have a mix-in, a tag or a component more than the other."""
        if old.tags and new.tags and self._with_new_names(old.tags).isdisjoint(new.tags):
            return False
        if old.extends and new.extends:
            kept = all(
                self._with_new_names(frozenset([name])) & new.templates for name in old.extends
            )
            return kept or new.extends <= self._with_new_names(old.templates)
        if old.extends or new.extends:  # a template has been made of it, or written out
            return overlap(old.features, new.features) >= 0.5
        if old.name and new.name and not old.components:  # version 1 kept no more of the destroyed
            return old.name == new.name
        return old.components <= new.components or new.components <= old.components

    def _is_related(self, old: DiffItem, new: DiffItem) -> bool:
        """Enough for two that stand on the same spot."""
        shared = (
            self._with_new_names(old.extends) & new.extends
            or self._with_new_names(old.tags) & new.tags
        )
        is_unknown = not (old.components or old.extends or (old.name and new.name))
        return bool(shared) or is_unknown or self._is_same_type(old, new)

    def _is_candidate(self, old: DiffItem, new: DiffItem) -> bool:
        is_another = old.name and new.name and _written_overlap(old, new) < 0.5
        return old.owner == new.owner and not is_another and self._is_same_type(old, new)


def _count_shared_keys(
    key: Callable[[DiffItem], Hashable], olds: list[DiffItem], news: list[DiffItem]
) -> int:
    return len(_grouped(key, olds).keys() & _grouped(key, news).keys())


def _signature(item: DiffItem) -> int:
    return item.signature


def _point(item: DiffItem, shift: complex = 0) -> complex:
    point = complex(*item.position or ()) + shift
    return complex(round(point.real, 2), round(point.imag, 2))


def _position(item: DiffItem) -> tuple[float, float] | None:
    return item.position


def _grouped(
    key: Callable[[DiffItem], Hashable], items: Iterable[DiffItem]
) -> dict[Hashable, list[DiffItem]]:
    groups = defaultdict(list)
    for item in items:
        if value := key(item):
            groups[value].append(item)
    return groups


def _descendants(item: DiffItem) -> Iterable[DiffItem]:
    """Not those inside a repeated entity, of which there are many."""
    for child in item.children:
        yield child
        if not child.target.counts:
            yield from _descendants(child)


def _can_reparent(old: DiffItem, new: DiffItem) -> bool:
    """Children of two templates are not the same for having one name, such as `label`."""
    return not (old.parent and old.parent.templates and new.parent and new.parent.templates)
