"""The functions of the expression language. `columns=` gives the version for NumPy arrays."""

import math
from functools import reduce
from typing import Annotated, Any

import numpy as np

from engine.errors import Invalid
from engine.runtime.batches import Batch, is_array
from engine.runtime.scene import SceneInstance
from engine.schema import messages
from engine.schema.colors import blend
from engine.schema.decorators import function, function_of_positions, query
from engine.schema.easing import EASINGS, Easing
from engine.schema.field_types import Color, ColorType, MarkupSource, Selector, SelfByDefault, Whole
from engine.schema.markup import source_of, with_slots
from engine.schema.messages import Message, Recipe
from engine.schema.values import parse_number, to_text
from engine.world.columns import rows_of
from engine.world.entities import Entity, pose_of, record
from engine.world.hierarchy import positions_of
from engine.world.operations import Position, collection, number, sequence

EntityOrSelf = Annotated[Entity, SelfByDefault()]
_COPIED_PER_WORK_UNIT = 20  # entities that `all` can list for the cost of one loop iteration
_DISTANCES_AT_ONCE = 8192  # few enough to stay in the processor's cache


def _numbers(values: tuple[Any, ...]) -> list[float]:
    items = sequence(values[0]) if len(values) == 1 else values
    if not items:
        raise Invalid("The list is empty.")
    return [number(item) for item in items]


def _over_columns(pick: Any) -> Any:
    # `* 1.0` turns bools into numbers. A single argument is a list, which raises here, so the
    # scalar version handles it.
    return lambda first, second, *more: reduce(pick, (first, second, *more)) * 1.0


@function(columns=np.abs)
def abs_(x: float) -> float:
    """`x` without its sign."""
    return abs(x)


@function(columns=_over_columns(np.minimum))
def min_(*values: Any) -> float:
    """The least of several numbers, or of a list."""
    return min(_numbers(values))


@function(columns=_over_columns(np.maximum))
def max_(*values: Any) -> float:
    """The greatest of several numbers, or of a list."""
    return max(_numbers(values))


@function(columns=lambda x, low, high: np.minimum(np.maximum(x, low), high))
def clamp(x: float, low: float, high: float) -> float:
    """`x`, kept between `low` and `high`."""
    return min(max(x, low), high)


@function(columns=True)
def lerp(a: float, b: float, t: float) -> float:
    """`a` when `t` is 0, `b` when it is 1, and in proportion elsewhere."""
    return a + (b - a) * t


@function(steady=True)
def mix(a: Color, b: Color, t: float) -> str:
    """The colour `a` when `t` is 0 or less, `b` when it is 1 or more, and a blend between."""
    return ColorType().to_python(blend(a, b, clamp(t, 0, 1)))


@function(steady=True)
def ease(easing: Easing, t: float) -> float:
    """How far a `<tween>` with this easing has got, when the part `t` of its time has passed."""
    return float(EASINGS[easing](clamp(t, 0, 1)))


@function(columns=True)
def wrap(x: float, low: float, high: float) -> float:
    """`x`, brought round so that it is at least `low` and below `high`."""
    return low + (x - low) % (high - low)


@function(columns=np.sign)
def sign(x: float) -> float:
    """-1, 0 or 1."""
    return float((x > 0) - (x < 0))


@function(columns=True)
def floor(x: float) -> float:
    """The whole number at or below `x`."""
    return x // 1


@function(columns=True)
def ceil(x: float) -> float:
    """The whole number at or above `x`."""
    return 0.0 - (-x // 1)


@function(columns=True)
def round_(x: float, digits: float = 0) -> float:
    """The nearest number with this many decimals. Halves go up."""
    scale: float = 10.0 ** (digits // 1)
    return (x * scale + 0.5) // 1 / scale


@function(columns=np.sqrt)
def sqrt(x: float) -> float:
    """The square root."""
    return math.sqrt(x)


# NumPy's exp and log round differently on some processors, and a batch must match exactly.
@function(columns=np.vectorize(math.exp, [float]))
def exp(x: float) -> float:
    """e to the power `x`. A speed that is multiplied by `exp(-2 * dt)` has a `damping` of 2."""
    return math.exp(x)


@function(columns=np.vectorize(math.log, [float]))
def log(x: float) -> float:
    """The natural logarithm. In base 10 it is `log(x) / log(10)`."""
    return math.log(x)


@function(columns=True)
def hypot(x: float, y: float) -> float:
    """The length of a vector, such as a speed from `vx` and `vy`."""
    squared = x * x + y * y
    return math.sqrt(squared) if type(squared) is float else np.sqrt(squared)


@function(columns=lambda degrees: np.sin(np.radians(degrees)))
def sin(degrees: float) -> float:
    """The sine of an angle."""
    return math.sin(math.radians(degrees))


@function(columns=lambda degrees: np.cos(np.radians(degrees)))
def cos(degrees: float) -> float:
    """The cosine of an angle."""
    return math.cos(math.radians(degrees))


def _exact(ufunc: Any, scalar: Any) -> Any:
    """`ufunc` if it matches `scalar` exactly on some samples, and otherwise `scalar` vectorised.

    With AVX-512, NumPy rounds differently from `math`, and a batch must match exactly.
    """
    samples = [np.sin(np.arange(300.0) * (at + 1)) * 3 for at in range(ufunc.nin)]
    expected = list(map(scalar, *(each.tolist() for each in samples)))
    return ufunc if ufunc(*samples).tolist() == expected else np.vectorize(scalar, [float])


_tan, _arctan2 = _exact(np.tan, math.tan), _exact(np.arctan2, math.atan2)


@function(columns=lambda degrees: _tan(np.radians(degrees)))
def tan(degrees: float) -> float:
    """The tangent of an angle."""
    return math.tan(math.radians(degrees))


def _atan2_on_columns(y: Any, x: Any) -> Any:
    return np.degrees(_arctan2(y + 0.0, x + 0.0))


@function(columns=_atan2_on_columns)
def atan2(y: float, x: float) -> float:
    """The direction of a vector, from -180 to 180 degrees."""
    return math.degrees(math.atan2(y + 0.0, x + 0.0))  # adding 0.0 turns -0 into 0


@function(columns=True)
def random(roll: float, low: float = 0, high: float = 1) -> float:
    """A random number from `low` up to `high`."""
    return low + (high - low) * roll


@function(columns=True)
def randint(roll: float, low: float, high: float) -> Whole:
    """A random whole number from `low` to `high`, both included."""
    first, last = ceil(low), floor(high)
    if np.any(last < first):
        raise Invalid("randint() has no whole number to choose from: 'low' is above 'high'.")
    return first + (last - first + 1) * roll // 1


@function(steady=True)
def choice(roll: float, items: Any) -> Any:
    """A random item of a list."""
    if not sequence(items):
        raise Invalid("choice() has nothing to choose from: the list is empty.")
    return items[int(roll * len(items))]


@function(steady=True)
def len_(items: Any) -> Whole:
    """The number of items in a list or table, or of characters in a text."""
    return float(len(collection(items)))


@function(steady=True)
def sum_(items: Any) -> float:
    """The total of a list of numbers."""
    return math.fsum(map(number, sequence(items)))


@function(steady=True)
def text(value: Any) -> str:
    """Any value as plain text. Markup loses its styles."""
    return messages.formatted(value, "s") if type(value) is Message else str(to_text(value))


@function(steady=True)
def markup(source: Annotated[str, MarkupSource()], values: dict[Any, Any] | None = None) -> str:
    """A text with its tags read. Each `{name}` in it is filled from the table `values`."""
    pattern, names = with_slots(source_of(source) if getattr(source, "tags", ()) else str(source))
    texts = tuple(to_text((values or {}).get(name, f"{{{name}}}")) for name in names)
    is_fixed_message = type(source) is Message and source.recipe.names == tuple(names)
    key = source.recipe.key if is_fixed_message else None  # type: ignore[attr-defined]
    return messages.built(Recipe(pattern, texts, tuple(names), key, reads_tags=True))


@function(steady=True)
def number_(value: Any) -> float:
    """The number that a text spells, or 1 and 0 for true and false."""
    return parse_number(value) if isinstance(value, str) else number(value)


@query()
def count(scene: SceneInstance, selector: Selector) -> Whole:
    """How many entities a selector matches."""
    return float(scene.world.groups[selector].count)


class _Selections:
    """Each selector's entities, with the version of its group when they were listed."""

    def __init__(self) -> None:
        self.lists: dict[str, tuple[int, list[Entity]]] = {}


@query()
def all_(scene: SceneInstance, selector: Selector) -> list[Entity]:
    """A selector's entities, oldest first."""
    lists, group = scene.resource(_Selections).lists, scene.world.groups[selector]
    if selector not in lists or lists[selector][0] != group.version:
        lists[selector] = group.version, [found.handle for found in scene.world.select(selector)]
    scene.game.count_work(group.count // _COPIED_PER_WORK_UNIT)
    return lists[selector][1].copy()


@function(steady=True)
def matches(entity: Entity | None, selector: Selector) -> bool:
    """Whether an entity has this name, tag or template."""
    return (
        entity is not None
        and not entity._record.removed
        and selector in entity._record.archetype.selectors
    )


def _nearest_on_batch(batch: Batch, selector: str, to: Any) -> Any:
    """`nearest` for a whole batch. When `to` is the batch itself, it means each one's `self`."""
    group = batch.world.groups[selector]
    anchors = rows_of(batch.index) if to is batch else batch.rows_of(to)
    if not is_array(anchors):
        batch.see_positions(anchors)
        batch.see_positions(group.index)
        return nearest(batch.scene, selector, batch.world.records[anchors].handle)
    if not group.count:
        return None
    closest = np.zeros(len(anchors), np.intp)
    if group.count > 1:
        start = batch.poses() if to is batch else batch.position_at(anchors)
        place_in_group = np.full(len(batch.world.records), -1)
        place_in_group[group.index] = np.arange(group.count)
        closest = _closest(start, batch.position_at(group.index), place_in_group[anchors])
    rows = group.rows[closest]
    return batch.entities(np.where(rows == anchors, -1, rows))


def _closest(starts: Position, ends: Position, excluded: Any) -> Any:
    """For each start, the index of the closest end other than the excluded one, which may be -1."""
    closest = np.empty(len(excluded), np.intp)
    step, excludes = max(_DISTANCES_AT_ONCE // len(ends.x), 1), excluded.max() >= 0
    for first in range(0, len(excluded), step):
        part = slice(first, first + step)
        distances, dy = ends.x - starts.x[part, None], ends.y - starts.y[part, None]
        distances *= distances
        distances += np.square(dy, out=dy)
        if excludes:
            members = (excluded[part] >= 0).nonzero()[0]
            distances[members, excluded[part][members]] = np.inf
        closest[part] = distances.argmin(axis=1)
    return closest


@query(on_batch=_nearest_on_batch)
def nearest(scene: SceneInstance, selector: Selector, to: EntityOrSelf) -> Entity | None:
    """A selector's closest entity to `to`, other than `to` itself; or none."""
    anchor = record(to)
    group, pose = scene.world.groups[selector], pose_of(anchor)
    if not group.count:
        return None
    x, y = positions_of(scene.world, group.index)
    distances = np.square(x - pose.x) + np.square(y - pose.y)
    if (row := group.rows.item(at := distances.argmin())) == anchor.row:
        distances[at] = np.inf
        row = group.rows.item(distances.argmin())
    return None if row == anchor.row else scene.world.records[row].handle


@function_of_positions
def distance(a: Any, b: Any) -> float:
    """Pixels between two places, each an entity or a point `[x, y]`."""
    return hypot(b.x - a.x, b.y - a.y)


@function_of_positions
def direction(a: Any, b: Any) -> float:
    """The angle from one such place towards another."""
    x, y = b.x - a.x, b.y - a.y
    return atan2(y, x) if type(x) is type(y) is float else _atan2_on_columns(y, x)
