"""Rectangles that are laid out, and the widgets that are made of them."""

from engine.features.ui.interface.actions import Click_, Focus_, Type
from engine.features.ui.interface.rects import Layout, Rect, Scroll
from engine.features.ui.interface.systems import InterfaceInput, PauseSettings, UpdateInterface
from engine.features.ui.interface.widgets import (
    Bar,
    Cancel,
    Changed,
    Field,
    Focus,
    Look,
    Menu,
    Slider,
    Submit,
    Toggle,
    Unfocus,
    Widget,
)

__all__ = [
    "Bar",
    "Cancel",
    "Changed",
    "Click_",
    "Field",
    "Focus",
    "Focus_",
    "InterfaceInput",
    "Layout",
    "Look",
    "Menu",
    "PauseSettings",
    "Rect",
    "Scroll",
    "Slider",
    "Submit",
    "Toggle",
    "Type",
    "Unfocus",
    "UpdateInterface",
    "Widget",
]
