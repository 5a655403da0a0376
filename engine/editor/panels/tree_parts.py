"""What the tree of a scene's file and the tree of a running game have in common."""

from imgui_bundle import imgui

from engine.editor.gui import theme
from engine.editor.gui.widgets import em, icon, text, tooltip
from engine.world.entities import Archetype


def archetype_title(archetype: Archetype) -> str:
    """Its name or template, or else its first component."""
    is_plain = archetype.label == "entity" and len(archetype.components) > 1
    return f"<{archetype.components[1]}>" if is_plain else archetype.label


def matches(archetype: Archetype, words: list[str]) -> bool:
    """Whether each word, in lower case, is part of a name, template, tag or component."""
    known = " ".join([*archetype.selectors, *archetype.components[1:]]).lower()
    return all(word in known for word in words)


def search_box(search: str) -> str:
    imgui.set_next_item_width(-1)
    return imgui.input_text_with_hint("##search", "Search", search)[1]


def owner_rows(scene: str, selected: object) -> str | None:
    """The lines of the game and the scene. Returns "game" or "scene" if one was clicked."""
    clicked = None
    for owner, picture, label in (("game", "gamepad", "Game"), ("scene", "map", f"Scene {scene}")):
        if imgui.selectable(f"{icon(picture)}  {label}###{owner}", selected == owner)[0]:
            clicked = owner
    return clicked


def scroll_to_row(at: int) -> None:
    top = at * imgui.get_text_line_height_with_spacing()
    if not 0 <= top - imgui.get_scroll_y() < imgui.get_window_height() - em(1.5):
        imgui.set_scroll_y(top - imgui.get_window_height() / 2)


def row_title(title: str, color: str, depth: int, is_open: bool | None) -> bool:
    """Goes over a row's selectable. Returns whether its arrow was clicked; None has no arrow."""
    is_toggled = False
    if is_open is not None:
        imgui.same_line(em(0.2 + depth))
        is_toggled = small_icon("caret_down" if is_open else "caret_right", "Its children")
    imgui.same_line(em(1.2 + depth))
    text(title, color)
    return is_toggled


def small_icon(name: str, hint: str) -> bool:
    corner = imgui.get_cursor_screen_pos()
    is_pressed = imgui.invisible_button(hint, (em(1.1), em()))
    color = theme.packed(theme.INK if imgui.is_item_hovered() else theme.DIM)
    imgui.get_window_draw_list().add_text(corner, color, icon(name))
    tooltip(hint)
    return is_pressed
