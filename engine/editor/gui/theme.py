"""The editor's colours, fonts and spacing."""

from functools import cache
from pathlib import Path

import imgui_bundle
from imgui_bundle import imgui

from engine.assets.fonts.stack import BUILT_IN_FOLDER
from engine.schema.colors import pack_color

PAPER, RAISED, HOVERED, SUNKEN, LINE = "#1b1c27", "#2a2c3d", "#383b52", "#12131b", "#33354a"
INK, DIM, ACCENT, ERROR = "#e6e4f0", "#8d8fa8", "#ffb454", "#ff6b81"
OVERRIDE, CHANGED_IN_PLAY, GUIDE = "#7fd6ff", "#c59bff", "#5ef2c0"
_COLORS = {
    INK: "text",
    DIM: "text_disabled",
    PAPER: "window_bg popup_bg tab_selected tab_dimmed_selected",
    SUNKEN: "frame_bg menu_bar_bg title_bg title_bg_active title_bg_collapsed tab tab_dimmed "
    "docking_empty_bg checkbox_selected_bg",
    RAISED: "button frame_bg_hovered frame_bg_active",
    HOVERED: "button_hovered header_hovered tab_hovered scrollbar_grab",
    LINE: "border separator",
    ACCENT: "check_mark slider_grab slider_grab_active separator_hovered separator_active "
    "tab_selected_overline drag_drop_target nav_cursor text_link input_text_cursor",
    "#ffb45440": "header header_active button_active text_selected_bg docking_preview",
    "#00000000": "scrollbar_bg tab_dimmed_selected_overline resize_grip",
}
_FONT_SIZE = 15
_ICONS = "assets/fonts/Font_Awesome_6_Free-Solid-900.otf"

packed = cache(pack_color)  # as draw lists take it


@cache
def rgba(color: str) -> imgui.ImVec4:
    return imgui.color_convert_u32_to_float4(pack_color(color))


def apply(density: float) -> None:
    """`density` is the screen's pixels to a point. Everything is laid out in those pixels."""
    style, fonts = imgui.get_style(), imgui.get_io().fonts
    for color, names in _COLORS.items():
        for name in imgui.Col_.__members__.keys() & names.split():
            style.set_color_(imgui.Col_[name], rgba(color))
    style.frame_rounding = style.grab_rounding = style.tab_rounding = style.popup_rounding = 4
    style.frame_padding, style.item_spacing = imgui.ImVec2(7, 4), imgui.ImVec2(6, 5)
    style.window_border_size, style.scrollbar_size = 0, 11
    style.window_menu_button_position = imgui.Dir.none
    style.scale_all_sizes(density)
    style.font_size_base, style.font_scale_dpi = _FONT_SIZE, density
    fonts.add_font_from_file_ttf(str(BUILT_IN_FOLDER / "Roboto-Regular.ttf"), _FONT_SIZE)
    config = imgui.ImFontConfig()
    config.merge_mode = True
    fonts.add_font_from_file_ttf(str(BUILT_IN_FOLDER / "Symbols.ttf"), _FONT_SIZE, config)
    icons = Path(imgui_bundle.__file__).parent / _ICONS
    fonts.add_font_from_file_ttf(str(icons), _FONT_SIZE * 0.85, config)
