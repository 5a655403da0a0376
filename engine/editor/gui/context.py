"""Starts Dear ImGui."""

from imgui_bundle import imgui

from engine.editor.gui import theme


def create_context(density: float) -> imgui.internal.Context:
    """The new context is the current one. It has the editor's look, and writes no file."""
    context = imgui.create_context()
    imgui.set_current_context(context)
    imgui.get_io().set_ini_filename(None)
    theme.apply(density)
    return context
