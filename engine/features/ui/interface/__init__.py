"""Rectangles that are laid out, and the widgets that are made of them."""

from engine.features.ui.interface.actions import Click_, Drag_, Focus_, Type
from engine.features.ui.interface.dragging import Dragging
from engine.features.ui.interface.popups import Popups
from engine.features.ui.interface.rects import Layout, Popup, Rect, Scroll
from engine.features.ui.interface.systems import (
    InterfaceInput,
    PauseSettings,
    ReleaseTravellingWidgets,
    UpdateInterface,
)
from engine.features.ui.interface.widgets import (
    Bar,
    Cancel,
    Changed,
    Drag,
    DragEnd,
    Drop,
    Field,
    Focus,
    Look,
    Menu,
    Slider,
    Slot,
    Submit,
    Toggle,
    Tooltip,
    Unfocus,
    Widget,
)

__all__ = [
    "Bar",
    "Cancel",
    "Changed",
    "Click_",
    "Drag",
    "DragEnd",
    "Drag_",
    "Dragging",
    "Drop",
    "Field",
    "Focus",
    "Focus_",
    "InterfaceInput",
    "Layout",
    "Look",
    "Menu",
    "PauseSettings",
    "Popup",
    "Popups",
    "Rect",
    "ReleaseTravellingWidgets",
    "Scroll",
    "Slider",
    "Slot",
    "Submit",
    "Toggle",
    "Tooltip",
    "Type",
    "Unfocus",
    "UpdateInterface",
    "Widget",
]
