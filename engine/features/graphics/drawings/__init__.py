"""The `<drawing>` component: an SVG file drawn as meshes, whose layers can be key frames.

`parts` reads the file, `matching` pairs up two key frames, `meshes` triangulates the moving shapes,
`steps` turns those into quads, and `painter` chooses the quads to show in each frame.
"""

from engine.features.graphics.drawings.drawing import Drawing, drawing_size
from engine.features.graphics.drawings.painter import DrawingPainter

__all__ = ["Drawing", "DrawingPainter", "drawing_size"]
