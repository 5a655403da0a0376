"""The `<artwork>` component, through which a `<level>` shows what is more than a flat colour."""

from typing import TYPE_CHECKING, Annotated, Any

from engine.render.painters import Drawable
from engine.schema.field_types import Color, TextType, ValueContext
from engine.world.components import component
from engine.world.world import World

if TYPE_CHECKING:
    from engine.assets.svg.artwork import PaintedArt


class ArtKeyType(TextType):
    label = "key"

    def accept(self, value: Any, context: ValueContext) -> Any:
        from engine.assets.svg.artwork import ArtKey

        return ArtKey(super().accept(value, context))

    def to_python(self, stored: Any) -> Any:
        return str(stored)


@component
class Artwork(Drawable):
    """A gradient, pattern, filter or text of a level. `<level>` adds it; it is not written by hand.

    On an entity with terrain, it paints that terrain, and its other fields have no effect.
    """

    key: Annotated[str, ArtKeyType()] = ""
    """Which of the level's pictures it is."""
    tint: Color = "white"
    """A colour to multiply it by."""


def art_of(world: World, row: int) -> "PaintedArt | None":
    store = world.store(Artwork)
    return getattr(store["key"].cells[row], "art", None) if store.has(row) else None
