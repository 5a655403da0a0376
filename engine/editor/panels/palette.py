"""The palette: templates to place, or with a painting tool the legend and the tile sets."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

from imgui_bundle import imgui

from engine.editor import adding, structure
from engine.editor.gui import overlay, theme
from engine.editor.gui.widgets import em, icon, text, tooltip, visible_rows
from engine.editor.menus import Command
from engine.editor.painting.art import Art, Ink
from engine.editor.painting.brush import Brush
from engine.editor.painting.tiles import TileArt
from engine.editor.panels.scene_view import SceneView
from engine.editor.pictures import CORNERS, Picture, Pictures, own_templates, scaled
from engine.editor.state import Editor
from engine.editor.tools.paint import FLIPS, MODES, NO_ART, BrushTool, EraseTool
from engine.editor.tools.place import PlaceTool
from engine.features.tiles.tiles import NUMBER_BITS
from engine.features.tiles.tileset import Tileset

T = TypeVar("T")
# The least widths, in heights of the font.
_TEMPLATE_WIDTH, _LEGEND_WIDTH, _TILE_WIDTH = 4, 2, 1


class PalettePanel:
    title, side = "Palette", "lower left"

    def __init__(self, editor: Editor, view: SceneView, reference: Callable[[Any], Any]) -> None:
        self.editor, self.view, self.search = editor, view, ""
        self.pictures, self.brush = Pictures(editor, reference), Brush(editor)
        self._is_dragging = False
        self.place_tool = PlaceTool(self.pictures)
        self.brush_tool = BrushTool(self.brush, self.pictures)
        view.tools += [self.place_tool, self.brush_tool, EraseTool(self.brush, self.pictures)]

    def paint_menu(self) -> list[Command | None]:
        brush, is_painting = self.brush, isinstance(self.view.tool, BrushTool)

        def use(mode: str) -> None:
            brush.mode = mode
            if not is_painting:
                self.view.choose(self.brush_tool)

        can_flip = bool(is_painting and brush.art and brush.art.can_flip)
        return [
            *(
                Command(mode, keys, partial(use, mode), True, is_painting and mode == brush.mode)
                for mode, (_, keys) in MODES.items()
            ),
            None,
            *(
                Command(label, keys, partial(brush.flip, axis), can_flip)
                for axis, (label, _, keys) in FLIPS.items()
            ),
        ]

    def update(self) -> None:
        if self._is_dragging and not (self.view.gesture or imgui.is_mouse_down(0)):
            self._is_dragging = self.place_tool.is_dragged_in = False  # a drag places only one
            self.view.choose(self.view.tools[0])
        if isinstance(self.view.tool, BrushTool):
            return self._inks()
        if not (names := own_templates(self.editor.game.program)):
            advice = "This game has no templates. Select an entity, and make one in the Add menu."
            return text(advice, theme.DIM, wraps=True)
        imgui.set_next_item_width(-1)
        _, self.search = imgui.input_text_with_hint("##template", "Find a template", self.search)
        imgui.begin_child("templates")
        found = [name for name in names if self.search.strip().lower() in name.lower()]
        for name, width in _grid(found, _TEMPLATE_WIDTH):
            self._template(name, width)
        return imgui.end_child()

    def _template(self, name: str, width: float) -> None:
        editor, tool = self.editor, self.place_tool
        is_chosen = self.view.tool is tool and tool.template == name
        pictures = [self.pictures.of_template(name)]
        self._card(f"template {name}", pictures, width, is_chosen, caption=name)
        if imgui.is_item_activated() and not self.view.gesture:
            tool.template = name
            self.view.choose(tool)
        is_usable = not editor.playing or self.view.is_paused
        if imgui.is_item_active() and imgui.is_mouse_dragging(0) and is_usable:
            tool.is_dragged_in, self._is_dragging = not self._is_dragging, True
        if imgui.is_item_hovered() and imgui.is_mouse_double_clicked(0):
            editor.later(partial(structure.inspect_template, editor, name))
        tooltip(name, "Click it and then the scene, or drag it there. Double-click for its fields.")
        if imgui.begin_popup_context_item():
            for label, change in (
                ("Show its fields", structure.inspect_template),
                ("Delete the template", adding.delete_template),
            ):
                if imgui.menu_item(label, "", False)[0]:
                    editor.later(partial(change, editor, name))
            imgui.end_popup()

    def _inks(self) -> None:
        brush = self.brush
        if not (art := brush.art):
            return text(NO_ART, theme.DIM, wraps=True)
        imgui.set_next_item_width(-1)
        if imgui.begin_combo("##art", art.label):
            for at, each in enumerate(brush.arts):
                if imgui.selectable(f"{each.label}##{at}", each is art)[0]:
                    brush.choose(each)
            imgui.end_combo()
        tooltip("The layer to paint. Selecting its entity chooses it too.")
        if art.why_locked:
            return text(art.why_locked, theme.DIM, wraps=True)
        imgui.begin_child("inks", window_flags=imgui.WindowFlags_.horizontal_scrollbar)
        legend, chosen = art.legend, art.symbol_for(brush.ink)
        for (symbol, meaning), width in _grid(list(legend.items()), _LEGEND_WIDTH):
            self._card(
                f"legend {symbol}", art.pictures(self.pictures, meaning), width, symbol == chosen
            )
            badge = complex(*imgui.get_item_rect_max()) - em(0.4) * (1 + 1j)
            overlay.dot(badge, theme.SUNKEN, 0.42)
            overlay.label(badge, symbol)
            self._offer(Ink(meaning, symbol))
        if isinstance(art, TileArt):
            for first, tileset in art.numbering.sets:
                self._tileset(art, first, tileset)
        else:
            self._other_templates(art)
        return imgui.end_child()

    def _other_templates(self, art: Art) -> None:
        used = art.legend.values()
        if names := [name for name in own_templates(self.editor.game.program) if name not in used]:
            text("Other templates", theme.DIM)
        for name, width in _grid(names, _TEMPLATE_WIDTH):
            is_chosen = name == self.brush.ink.meaning
            self._card(
                f"template {name}", art.pictures(self.pictures, name), width, is_chosen, name
            )
            self._offer(Ink(name))

    def _tileset(self, art: TileArt, first: int, tileset: Tileset) -> None:
        """In the rows of its image, since tiles that fit together are neighbours there."""
        text(tileset.name, theme.DIM)
        ids = sorted({*range(tileset.grid[0] * tileset.grid[1]), *tileset.by_id})
        chosen, columns = art.identity(self.brush.ink.meaning) & NUMBER_BITS, tileset.grid[0]
        imgui.push_style_var(imgui.StyleVar_.item_spacing, imgui.ImVec2(1, 1))
        for tile, width in _grid(ids, _TILE_WIDTH if columns else _LEGEND_WIDTH, columns):
            exact = f"{tileset.name}:{tile}"
            self._card(
                f"tile {exact}", art.pictures(self.pictures, exact), width, first + tile == chosen
            )
            if imgui.is_item_hovered():
                self._offer(Ink(art.meaning_of(first + tile)))
        imgui.pop_style_var()

    def _offer(self, ink: Ink) -> None:
        """Makes a click on the last card choose this ink."""
        if imgui.is_item_activated():
            self.brush.ink = ink
            self.view.choose(self.brush_tool)
        tooltip(ink.meaning)

    def _card(
        self, key: str, pictures: list[Picture], width: float, is_chosen: bool, caption: str = ""
    ) -> None:
        size = complex(width, width * 0.8 + em(1.2) if caption else width)
        imgui.invisible_button(key, (size.real, size.imag))
        if not imgui.is_item_visible():
            return
        draw_list, low, high = (
            imgui.get_window_draw_list(),
            imgui.get_item_rect_min(),
            imgui.get_item_rect_max(),
        )
        rounding = em(0.3) if width > em(_LEGEND_WIDTH) else 0
        color = theme.HOVERED if imgui.is_item_hovered() else theme.RAISED
        draw_list.add_rect_filled(low, high, theme.packed(color), rounding)
        room = size - em(1.2) * 1j * bool(caption)
        middle, room = complex(*low) + room / 2, room - 2 * rounding * (1 + 1j)
        shown = [each for each in pictures if each.texture]
        scale = min(
            (min(room.real / p.size.real, room.imag / p.size.imag) for p in shown), default=1
        )
        for picture in shown:
            corners = middle + scaled(CORNERS - 0.5 - 0.5j, picture.size) * scale
            overlay.image(self.pictures.reference(picture.texture), corners, picture.uv)
        if not shown and rounding:
            overlay.label(middle, icon("shapes"), theme.DIM)
        if caption:
            imgui.push_font(None, imgui.get_style().font_size_base * 0.85)
            while caption[2:] and imgui.calc_text_size(caption).x > width - em(0.3):
                caption = caption.rstrip("…")[:-1] + "…"
            overlay.label(complex(middle.real, high.y - em(0.8)), caption)
            imgui.pop_font()
        if is_chosen:
            draw_list.add_rect(low, high, theme.packed(theme.ACCENT), rounding, thickness=em(0.12))


def _grid(items: Sequence[T], least_width: float, columns: int = 0) -> Iterator[tuple[T, float]]:
    """Lays out cards in rows. Yields each item that is in view, and the width for its card."""
    gap = imgui.get_style().item_spacing.x
    room = imgui.get_content_region_avail().x + gap
    columns = columns or max(int(room // (em(least_width) + gap)), 1)
    width = min(max(room // columns - gap, em(least_width)), em(least_width + 2))
    for row in visible_rows(-(-len(items) // columns)):
        for column, item in enumerate(items[row * columns : (row + 1) * columns]):
            if column:
                imgui.same_line()
            yield item, width
