"""The base of the tools, and what each is given in a frame."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar

from imgui_bundle import imgui

from engine.editor import commands
from engine.editor.gui.widgets import em, mouse
from engine.editor.snapping import Snapping
from engine.editor.state import Editor
from engine.editor.viewport import Viewport

# Something that takes several frames, such as a drag. It yields at the end of each, and is closed
# if Escape cancels it.
Gesture = Generator[None, None, None]
T = TypeVar("T")


@dataclass
class ToolContext:
    """One object, whose fields are set afresh for each frame."""

    editor: Editor
    snapping: Snapping
    viewport: Viewport
    is_hovered: bool = False  # the mouse is over the scene, and no panel or menu is in the way
    _shared: dict[type, Any] = field(default_factory=dict)

    def shared(self, cls: type[T]) -> T:
        """The one object of a class, such as options that several tools have in common."""
        return self._shared.setdefault(cls, cls())  # type: ignore[no-any-return]

    @property
    def is_pressed(self) -> bool:
        """Whether the left button has just gone down on the scene."""
        return self.is_hovered and imgui.is_mouse_clicked(0)

    def wait_for_drag(self) -> Generator[None, None, bool]:
        """After a press: true once the mouse has moved, or false if it was only a click."""
        start = mouse()
        while abs(mouse() - start) < em(0.25):
            if not imgui.is_mouse_down(0):
                return False
            yield
        return True


def while_dragging() -> Iterator[None]:
    """Once for each frame of a drag, with the one in which the button comes up."""
    yield
    while imgui.is_mouse_down(0):
        yield


class Tool:
    name: ClassVar[str]
    icon: ClassVar[str]  # one of Font Awesome's
    shortcut: ClassVar[str]
    hint: ClassVar[str]  # for the status bar

    def options(self, context: ToolContext) -> None:
        """Adds its own controls to the toolbar."""

    def delete(self, editor: Editor) -> None:
        """What the Delete key does."""
        commands.delete(editor)

    def update(self, context: ToolContext) -> Gesture | None:
        """Draws its handles, and may start a gesture. It is not called during one."""
        raise NotImplementedError
