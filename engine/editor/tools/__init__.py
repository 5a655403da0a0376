"""What the mouse does in the scene. The toolbar lists `TOOLS` in order."""

from engine.editor.tools.draw import BoxTool, CircleTool, CurveTool, PolygonTool
from engine.editor.tools.joint import JointTool
from engine.editor.tools.points import PointsTool
from engine.editor.tools.select import SelectTool
from engine.editor.tools.tool import Tool

TOOLS: list[type[Tool]] = [
    SelectTool,
    PointsTool,
    BoxTool,
    CircleTool,
    PolygonTool,
    CurveTool,
    JointTool,
]
