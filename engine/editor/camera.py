"""The editor's own camera, which shows the scene in place of the game's."""

from dataclasses import dataclass

from engine.compiler.elements import Layer
from engine.features.graphics.camera import camera_setup, view_of
from engine.render.view import LEVEL_LAYER, View, Viewport
from engine.runtime.scene import SceneInstance

MIN_ZOOM, MAX_ZOOM = 0.02, 64


@dataclass
class EditorView(View):
    """Shows screen layers where the game's camera has them at the start, and not fixed."""

    game_view: View | None = None

    def layer_camera(
        self, layer: Layer, size: tuple[int, int], rewind: float = 0
    ) -> tuple[tuple[float, float], float, float]:
        if layer.space != "screen" or not self.game_view:
            return super().layer_camera(layer, size, rewind)
        middle = self.game_view.project(LEVEL_LAYER, size, complex(*self.centre or (0, 0)), 0)
        return (middle.real, middle.imag), self.zoom / self.game_view.zoom, 0.0


def game_view(scene: SceneInstance) -> View:
    """What the player sees, or on a split screen the first player."""
    return view_of(scene, next(iter(camera_setup(scene).main)))


@dataclass
class EditorCamera:
    centre: complex
    zoom: float

    def view(self, scene: SceneInstance, size: tuple[int, int]) -> EditorView:
        """`size` is the viewport's, in pixels."""
        game = game_view(scene)
        return EditorView(
            (self.centre.real, self.centre.imag),
            zoom=self.zoom,
            projection=game.projection,
            camera_height=game.camera_height,
            height_field=game.height_field,
            subpixels=game.subpixels,
            viewport=Viewport(0, 0, *size),
            game_view=game,
        )
