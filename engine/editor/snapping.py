"""Where a dragged point lands."""

from dataclasses import dataclass

from engine.editor.sources.numbers import rounded
from engine.editor.viewport import Viewport


@dataclass
class Snapping:
    to_grid: bool = False
    to_edges: bool = True  # and to corners, while the grid is not in use
    grid: int = 16  # the side of a square, in the world's pixels
    is_inverted: bool = False  # Ctrl is held, which turns snapping on or off for the moment

    @property
    def uses_grid(self) -> bool:
        return self.to_grid != self.is_inverted

    def length(self, value: float, viewport: Viewport) -> float:
        """On the grid, or else with no more decimals than the mouse can mean at this zoom."""
        if self.uses_grid:
            return round(value / self.grid) * self.grid
        is_pixel_art = viewport.scene.program.settings.pixel_art
        return round(value) if is_pixel_art else rounded(value, 1 / viewport.zoom)

    def point(self, point: complex, viewport: Viewport) -> complex:
        return complex(self.length(point.real, viewport), self.length(point.imag, viewport))
