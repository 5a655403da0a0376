"""The paint of one piece of a level, where that is more than a colour.

An element's attributes are text, so `<artwork>` names it by a key, which is a hash of its content.
"""

import hashlib
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

if TYPE_CHECKING:
    from engine.assets.svg.paints import GradientParts
    from engine.assets.svg.rasters import Raster


@dataclass(eq=False)
class PaintedArt:
    """With neither a gradient nor a raster it hides its terrain, which another raster shows."""

    to_page: Any  # the matrix from its entity's coordinates
    gradient: "GradientParts | None" = None  # with its matrix from the page
    raster: "Raster | None" = None
    opacity: float = 1
    area: Any = None  # what to fill, in its entity's coordinates. None for its entity's terrain
    color: str | None = None  # its terrain's `fill`. Any other fill replaces the art
    is_overlay: bool = False  # its terrain is only a sheet that carries the raster
    covers_solid: bool = False  # that sheet is carved whenever solid terrain is

    @property
    def key(self) -> "ArtKey":
        arrays = [self.to_page, *(self.gradient or ())]
        raster = self.raster and replace(self.raster, origin=None)  # type: ignore[arg-type]
        area = None if self.area is None else self.area.wkb
        content = [getattr(each, "tolist", lambda each=each: each)() for each in arrays]
        content += [raster, self.opacity, area, self.color, self.is_overlay, self.covers_solid]
        name = hashlib.sha256(repr(content).encode()).hexdigest()[:16]
        art = _by_key.setdefault(name, self)
        art.raster = self.raster  # equal, but its line may have changed
        return ArtKey(name)


_by_key: WeakValueDictionary[str, PaintedArt] = WeakValueDictionary()


class ArtKey(str):
    """A key that keeps its art alive. `art` is None if the level no longer has it."""

    def __init__(self, name: str) -> None:
        self.art = _by_key.get(name)

    def __reduce__(self) -> tuple[Any, ...]:
        return ArtKey, (str(self),)
