"""The `<drawing>` component. Its imports are deferred, because shapely is slow to load."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

from engine.assets.clips import FrameSet, FrameType, HasFrames
from engine.features.graphics.animation.animation import check_animation
from engine.render.painters import AnchoredDrawable
from engine.schema.field_types import Amount, Color, FileName, FileType, Number, Size
from engine.world.components import component


@component
class Drawing(AnchoredDrawable, HasFrames):
    """Draws an SVG file, with the middle of its page on the entity. It is sharp at any zoom."""

    frame_set_fields: ClassVar[tuple[str, ...]] = ("file",)

    file: Annotated[FileName, FileType("SVG file")]  # type: ignore[misc]
    """The SVG file. With an `<animation>`, its layers are key frames."""
    frame: Annotated[Any, FrameType()] | None = None
    """One layer to show alone, while there is no `<animation>`."""
    size: Size | None = None
    """The size to stretch its page to. When absent, the size at which a browser shows it."""
    tint: Color = "white"
    """A colour to multiply it by."""
    silhouette: Color = "none"
    """A colour that replaces the drawing's own. A translucent colour is laid over them."""
    outline: Amount = 0
    """Draws only the lines around its shapes, this wide."""
    wobble: Amount = 0
    """Pixels by which it ripples."""
    wobble_size: Annotated[float, Number(1)] = 40
    """The wavelength of the ripples, in pixels."""
    wobble_speed: Amount = 1.5
    """Ripples a second."""

    @staticmethod
    def frame_set(*fields: Any) -> FrameSet:
        from engine.features.graphics.drawings.parts import frame_set_of

        return frame_set_of(fields[0].path)

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        from engine.features.graphics.drawings.parts import parts_of

        if fields["file"] is ...:
            return
        has_key_frames = "animation" in components or fields.get("frame") is not None
        parts_of(fields["file"].path, has_key_frames, 0)
        if fields.get("frame") not in (None, ...):
            Drawing.frame_set(fields["file"]).number(fields["frame"])
        if "animation" in components:
            check_animation(Drawing.frame_set(fields["file"]), components["animation"])


def drawing_size(drawing: Drawing) -> tuple[float, float]:
    from engine.features.graphics.drawings.parts import page_size_of

    return drawing.size or page_size_of(drawing.file.path)
