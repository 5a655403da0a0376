"""The door through which masks, light, effects and plugins take part in a frame."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from engine.errors import Invalid
from engine.render.painters import Items
from engine.render.quads import RenderMode
from engine.schema.decorators import mark
from engine.schema.spec import Role, Spec

if TYPE_CHECKING:
    from engine.render.renderer import Renderer

Quality = Literal["low", "medium", "high"]
P = TypeVar("P", bound=type["Pass"])


class Pass:
    """Its methods are called on every frame, in this order, and must not change the game."""

    def __init__(self, game: Any, renderer: "Renderer") -> None:
        self.renderer, self.scene = renderer, renderer.scene
        self.game = self.scene.game.api

    @classmethod
    def targets(cls, game: Any, /) -> Iterable[str]:
        """The names of those of its render targets that `--show` can display."""
        return ()

    def arrange(self, layers: list[list[Items]]) -> list[list[Items]]:
        """A chance to change what each layer draws. Unchanged items stay the same objects."""
        return layers

    def prepare(self) -> None:
        """The work of the CPU."""

    def before_world(self) -> None:
        """Draws what the layers will need, or over the background in `renderer.picture`."""

    def before_layers(self, look: RenderMode) -> None:
        """The same, for what differs with each look in which the layers are drawn."""

    def after_world(self) -> None:
        """The world layers are in `renderer.picture`."""

    def after_screen(self) -> None:
        """So are the screen layers."""


def render_pass(cls: P) -> P:
    """Marks a Pass. A plugin's come after the engine's own."""
    if not (isinstance(cls, type) and issubclass(cls, Pass)):
        raise Invalid("@engine.render_pass marks a class that extends engine.Pass.")
    mark(cls, Spec(Role.PASS, f"{cls.__module__}.{cls.__qualname__}", cls))
    return cls
