"""The `<drawing>` component: an SVG file drawn as meshes, whose layers can be key frames.

`parts` reads the file, `matching` pairs up two key frames, `meshes` triangulates the moving shapes,
`steps` turns those into quads, and `painter` chooses the quads to show in each frame.
`<artwork>` shows the parts of a level that need more than a colour.
"""

from engine.features.graphics.drawings.artwork import Artwork, art_of
from engine.features.graphics.drawings.drawing import Drawing, drawing_size
from engine.render.on_demand import on_demand
from engine.schema.spec import Role

__all__ = [
    "Artwork",
    "Drawing",
    "art_of",
    "drawing_size",
    "load_artwork_painter",
    "load_drawing_painter",
]


@on_demand(Role.DRAWABLE, Drawing)
def load_drawing_painter() -> type:
    from engine.features.graphics.drawings.painter import DrawingPainter

    return DrawingPainter


@on_demand(Role.DRAWABLE, Artwork)
def load_artwork_painter() -> type:
    from engine.features.graphics.drawings.artwork_painter import ArtworkPainter

    return ArtworkPainter
