"""The `<drawing>` component: an SVG file drawn as meshes, whose layers can be key frames.

`parts` reads the file, `matching` pairs up two key frames, `meshes` triangulates the moving shapes,
`steps` turns those into quads, and `painter` chooses the quads to show in each frame.
"""

from engine.features.graphics.drawings.drawing import Drawing, drawing_size
from engine.render.on_demand import on_demand
from engine.schema.spec import Role

__all__ = ["Drawing", "drawing_size", "load_drawing_painter"]


@on_demand(Role.DRAWABLE, Drawing)
def load_drawing_painter() -> type:
    from engine.features.graphics.drawings.painter import DrawingPainter

    return DrawingPainter
