"""The `<icon>` declaration: a picture that markup puts among the letters."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np

from engine.assets.animated import read_picture
from engine.assets.fonts.bitmap import BitmapFace, BitmapGlyph
from engine.assets.fonts.faces import Bitmap
from engine.assets.images import Frame, ImageFile, ImageRegion
from engine.assets.sheets import grid_sheet, image_sheet
from engine.features.graphics.sprites.sprite import FrameSize
from engine.schema.decorators import declaration
from engine.schema.field_types import Name, Number, WholeNumber
from engine.schema.markup import ICON

_MIDDLE = 0.36  # ems above the baseline: that of a capital letter
_MARGIN = 0.05  # ems, on each side


def _frame(fields: Mapping[str, Any]) -> Frame:
    path, region, grid = fields["image"].path, fields.get("region"), fields.get("grid")
    sheet = grid_sheet(path, region, grid, 0) if grid else image_sheet(path, region)
    return sheet.frames[sheet.frame_set.number(fields.get("frame", 0))]


@declaration
class Icon:
    """A picture for text to show, as `[icon=name]`. It keeps its own colours."""

    name: Name
    """Its name in markup."""
    image: ImageFile
    """The image file."""
    region: ImageRegion | None = None
    """The part of the image to use. All of it when absent."""
    grid: FrameSize | None = None
    """The size of one frame. Frames are numbered from 0, along each row in turn."""
    frame: Annotated[int, WholeNumber(0)] = 0
    """The frame to show."""
    size: Annotated[float, Number(0.1, 4)] = 1
    """Its height, as a multiple of the text's size. Pixel art enlarges it by whole numbers."""
    smooth: bool = True
    """False keeps its pixels square when it is enlarged."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if "image" in fields and ... not in fields.values():
            _frame(fields)

    def face(self, is_pixel_art: bool) -> BitmapFace:
        """A font whose one glyph is the picture."""
        frame = _frame({name: getattr(self, name) for name in ("image", "region", "grid", "frame")})
        left, top, width, height = frame.region
        image = read_picture(self.image.path, frame.picture)
        pixels = np.asarray(image.crop((left, top, left + width, top + height)))
        em = height / self.size
        margin = max(round(_MARGIN * em), 1)
        bitmap = Bitmap(pixels, margin, -round(_MIDDLE * em + height / 2))
        glyphs = {ICON: BitmapGlyph(bitmap, width + 2 * margin)}
        return BitmapFace(glyphs.get, em, 0, self.smooth and not is_pixel_art)
