"""The values of a snippet's uniforms, from entities' fields or variables."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from engine.errors import Invalid
from engine.features.graphics.effects.snippets import UNSET, WIDTHS, Snippet, Uniform
from engine.schema.colors import pack_color
from engine.schema.values import wrong_type
from engine.world.columns import Column
from engine.world.entities import Archetype
from engine.world.world import World

# The engine sets these, unless the entity has a variable of the same name.
BUILT_IN_UNIFORMS = ("time", "view_size", "origin")


def as_vec4(uniform: Uniform, value: Any) -> list[float]:
    """Checks a variable's value against a uniform's type, and pads it to four numbers."""
    width = WIDTHS[uniform.type]
    if isinstance(value, str) and width >= 3:
        return [byte / 255 for byte in pack_color(str(value)).to_bytes(4, "little")]
    items = value if isinstance(value, list | tuple) and width > 1 else [value]
    if len(items) != width or not all(isinstance(item, float | int) for item in items):
        wanted = (
            f"a list of {width} numbers{' or a colour' * (width >= 3)}" if width > 1 else "a number"
        )
        raise wrong_type(f"{wanted} for the {uniform.type} '{uniform.name}'", value)
    return [*items, 0, 0, 0][:4]


class UniformBinding:
    """Finds where each of a snippet's uniforms gets its value, for some entities.

    The order is: a field of `component`, the entity's variable, a `supplied` value, the default.
    """

    def __init__(
        self,
        world: World,
        snippet: Snippet,
        rows: list[int],
        component: str = "",
        supplied: Collection[str] = BUILT_IN_UNIFORMS,
    ) -> None:
        self.world, self.snippet, self.rows = world, snippet, np.array(rows)
        by_archetype: dict[Archetype, list[int]] = defaultdict(list)
        for at, row in enumerate(rows):
            by_archetype[world.records[row].archetype].append(at)
        # A uniform's index, some indices into `rows`, and the column that holds their values.
        self._columns: list[tuple[int, Any, Column]] = []
        for number, uniform in enumerate(snippet.uniforms):
            for archetype, members in by_archetype.items():
                field = f"{component}.{uniform.name}"
                key = field if field in world.columns else archetype.variables.get(uniform.name)
                if key:
                    self._columns.append((number, np.array(members), world.columns[key]))
                elif not (uniform.has_default or uniform.name in supplied):
                    raise world.records[rows[members[0]]].located_error(
                        missing_value_error(snippet, uniform)
                    )

    def values(self, supplied: Mapping[str, Any]) -> Any:
        """Of shape (entities, uniforms, 4). A supplied value is shared, or has a row per entity."""
        uniforms = self.snippet.uniforms
        values = np.full((len(self.rows), len(uniforms), 4), UNSET, np.float32)
        for number, uniform in enumerate(uniforms):
            if uniform.name in supplied:
                given = np.atleast_1d(supplied[uniform.name])
                values[:, number] = 0
                values[:, number, : given.shape[-1]] = given
        for number, members, column in self._columns:
            stored = column.array[self.rows[members]]
            if stored.dtype.kind in "fbi" and WIDTHS[uniforms[number].type] == 1:
                values[members, number] = stored[:, None]
                continue
            for member, value in zip(members.tolist(), stored.tolist(), strict=True):
                try:
                    if value is not None:
                        values[member, number] = as_vec4(
                            uniforms[number], column.field_type.to_python(value)
                        )
                except Invalid as error:
                    raise self.world.records[self.rows[member]].located_error(error) from None
        return values


def missing_value_error(snippet: Snippet, uniform: Uniform) -> Invalid:
    return Invalid(
        f"The uniform '{uniform.name}', on line {uniform.line} of '{snippet.source.path.name}', "
        f'has no value. Give the entity a <var name="{uniform.name}">.'
    )
