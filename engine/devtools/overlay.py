"""A tool's interface: a separate game that is drawn over the author's, and cannot affect it."""

from pathlib import Path

from engine.app.game import Game
from engine.app.loading import compile_game
from engine.render.renderer import Renderer

HEIGHT = 720  # px; fixed, so that an overlay looks the same over a game of any size


class Overlay(Game):
    def __init__(self, file: Path, base_size: tuple[int, int]) -> None:
        program = compile_game(file)
        program.settings.size = round(HEIGHT * base_size[0] / base_size[1]), HEIGHT
        super().__init__(program)

    def draw_over(self, beneath: Renderer) -> Renderer:
        self.compositor.backdrop = beneath.finished_frame()
        self.draw(pixels=beneath.screen.size)
        return self.renderer
