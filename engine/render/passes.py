"""Render passes: the hooks through which masks, light, effects and plugins join in a frame."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

from engine.errors import Invalid
from engine.render.painters import DrawItems
from engine.render.quads import RenderMode
from engine.schema.decorators import attach_spec
from engine.schema.spec import Role, Spec

if TYPE_CHECKING:
    from engine.render.renderer import Renderer

Quality = Literal["low", "medium", "high"]
P = TypeVar("P", bound=type["Pass"])


class Detail(NamedTuple):
    """How finely a frame is drawn."""

    quality: Quality = "medium"
    resolution: float = 1.0  # of the world layers, as a fraction of the frame's width and height


class Pass:
    """Its methods are called for each frame, in this order. They must not change the game.

    With several cameras, those from `prepare` to `after_world` are called for each view in turn.
    """

    def __init__(self, game: Any, renderer: "Renderer") -> None:
        self.renderer, self.scene = renderer, renderer.scene
        self.game = self.scene.game.api

    @classmethod
    def targets(cls, game: Any, /) -> Iterable[str]:
        """The names of this pass's render targets that `--show` can display."""
        return ()

    def arrange(self, layers: list[list[DrawItems]]) -> list[list[DrawItems]]:
        """Can change what each layer draws. Unchanged items should stay the same objects."""
        return layers

    def prepare(self) -> None:
        """Does the pass's CPU work, before anything is drawn."""

    def before_world(self) -> None:
        """Draws what the layers will read, or over the background in `renderer.picture`."""

    def before_layers(self, render_mode: RenderMode) -> None:
        """Called each time that the layers are about to be drawn: as colours, normals or shade."""

    def after_layer(self, layer: str) -> None:
        """The layer of this name has been drawn in `renderer.picture`, and the next has not."""

    def after_world(self) -> None:
        """The world layers have been drawn in `renderer.picture`."""

    def after_screen(self) -> None:
        """The screen layers have been drawn too."""


def render_pass(cls: P) -> P:
    """Marks a Pass. A plugin's come after the engine's own."""
    if not (isinstance(cls, type) and issubclass(cls, Pass)):
        raise Invalid("@engine.render_pass marks a class that extends engine.Pass.")
    attach_spec(cls, Spec(Role.PASS, f"{cls.__module__}.{cls.__qualname__}", cls))
    return cls
