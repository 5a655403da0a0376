"""Every command of the menu bar, with its shortcut."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from imgui_bundle import imgui

from engine.editor import align, commands
from engine.editor.gui.widgets import chord
from engine.editor.panels.scene_view import SceneView
from engine.editor.state import Editor


@dataclass
class Command:
    label: str
    shortcut: str  # such as "Ctrl+Z"; of several, the menu shows the first
    run: Callable[[], object]
    is_enabled: bool = True
    is_checked: bool = False


Menus = dict[str, list[Command | None]]  # None is a separator


def edit_menu(editor: Editor, view: SceneView) -> list[Command | None]:
    def copy(cuts: bool) -> None:
        if xml := commands.copy(editor):
            imgui.set_clipboard_text(xml)
            editor.say("Copied as XML")
            if cuts:
                commands.delete(editor)

    def paste() -> None:
        at, view.snapping.is_inverted = view.pointer, False  # Ctrl is part of the shortcut
        at = at if at is None else view.snapping.point(at, view.viewport)
        commands.paste(editor, imgui.get_clipboard_text() or "", at)

    def select_all() -> None:
        editor.select(each for each in editor.index.keys if not each.parent)

    has_selection = bool(editor.selection)
    undo, redo = (
        f" {steps[-1].label}" if steps else "" for steps in (editor.undo_steps, editor.redo_steps)
    )
    return [
        Command(f"Undo{undo}", "Ctrl+Z", editor.undo, bool(undo)),
        Command(f"Redo{redo}", "Ctrl+Y Ctrl+Shift+Z", editor.redo, bool(redo)),
        None,
        Command("Cut", "Ctrl+X", partial(copy, True), has_selection),
        Command("Copy", "Ctrl+C", partial(copy, False), has_selection),
        Command("Paste", "Ctrl+V", paste, bool(editor.preview)),
        Command("Duplicate", "Ctrl+D", partial(commands.duplicate, editor), has_selection),
        Command("Delete", "Delete Backspace", partial(view.tool.delete, editor), has_selection),
        None,
        Command("Select all", "Ctrl+A", select_all, bool(editor.preview)),
        Command("Select none", "Escape", partial(editor.select, []), has_selection),
    ]


def view_menu(editor: Editor, view: SceneView) -> list[Command | None]:
    def toggle(owner: object, name: str) -> Callable[[], None]:
        return lambda: setattr(owner, name, not getattr(owner, name))

    def zoom(factor: float) -> None:
        viewport = view.viewport
        viewport.zoom_at(viewport.corner + complex(*viewport.size) / 2, factor)

    def lock() -> None:
        editor.locked.update(editor.selection)
        editor.select([])

    def reveal() -> None:
        editor.locked.clear()
        editor.set_hidden(editor.hidden, False)

    snapping, has_selection = view.snapping, bool(editor.selection)
    return [
        Command("Frame the selection" if has_selection else "Frame all", "F", view.frame_selection),
        Command("Frame the game's view", "Home", lambda: view.cameras.pop(editor.game.scene, 0)),
        Command("Zoom in", "Ctrl+Equal", partial(zoom, 2)),
        Command("Zoom out", "Ctrl+Minus", partial(zoom, 0.5)),
        Command("Actual size", "Ctrl+0", lambda: zoom(1 / view.viewport.zoom)),
        None,
        Command("Snap to the grid", "G", toggle(snapping, "to_grid"), True, snapping.to_grid),
        Command(
            "Snap to corners and edges",
            "Shift+G",
            toggle(snapping, "to_edges"),
            True,
            snapping.to_edges,
        ),
        Command("Markers", "M", toggle(view, "shows_markers"), True, view.shows_markers),
        None,
        Command("Hide", "H", partial(editor.set_hidden, editor.selection, True), has_selection),
        Command("Lock", "Ctrl+L", lock, has_selection),
        Command("Show and unlock all", "Shift+H", reveal, bool(editor.hidden or editor.locked)),
    ]


def arrange_menu(editor: Editor) -> list[Command | None]:
    menu: list[Command | None] = []
    count = len(editor.selection)
    for axis, way, labels, keys in (
        (align.ACROSS, "across", ("left sides", "centres", "right sides"), "AHD"),
        (align.DOWN, "down", ("tops", "middles", "bottoms"), "WVS"),
    ):
        for label, key, fraction in zip(labels, keys, (0, 0.5, 1), strict=True):
            run = partial(align.align, editor, axis, fraction)
            menu.append(Command(f"Align {label}", f"Alt+{key}", run, count > 1))
        run = partial(align.distribute, editor, axis)
        menu += Command(f"Distribute {way}", f"Alt+Shift+{keys[1]}", run, count > 2), None
    return menu[:-1]


def show_menus(editor: Editor, menus: Menus, takes_plain_keys: bool) -> None:
    """Also runs shortcuts. Without `takes_plain_keys`, only those with Ctrl or a function key."""
    imgui.begin_main_menu_bar()
    for title, menu in menus.items():
        if imgui.begin_menu(title):
            for each in menu:
                if each is None:
                    imgui.separator()
                    continue
                shortcut = each.shortcut.partition(" ")[0]
                if imgui.menu_item(each.label, shortcut, each.is_checked, each.is_enabled)[0]:
                    editor.later(each.run)
            imgui.end_menu()
    imgui.end_main_menu_bar()
    is_popup_open = imgui.is_popup_open("", imgui.PopupFlags_.any_popup)
    if imgui.get_io().want_text_input or is_popup_open or imgui.is_mouse_down(0):
        return
    for command in (each for menu in menus.values() for each in menu if each and each.is_enabled):
        for shortcut in command.shortcut.split():
            is_plain = "Ctrl" not in shortcut and not shortcut[-1].isdigit()
            if (takes_plain_keys or not is_plain) and imgui.is_key_chord_pressed(chord(shortcut)):
                editor.later(command.run)
