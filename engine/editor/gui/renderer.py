"""Draws Dear ImGui's lists with moderngl. The backend that comes with it needs PyOpenGL."""

import ctypes
from typing import Any
from weakref import WeakValueDictionary

from imgui_bundle import imgui

from engine.render.programs import glsl, program

_Status = imgui.ImTextureStatus


class GuiRenderer:
    def __init__(self, context: Any) -> None:
        self.context = context
        sources = (glsl(f"imgui.{end}", __package__) for end in ("vert", "frag"))
        self._shader = program(context, *sources)
        self._vertices, self._indices = (context.buffer(reserve=4, dynamic=True) for _ in range(2))
        layout = self._vertices, "2f 2f 4f1", "position", "uv", "color"
        self._array = context.vertex_array(self._shader, [layout], self._indices, imgui.INDEX_SIZE)
        self._fonts: dict[int, Any] = {}  # ImGui's own textures, by its id for them
        self._textures: WeakValueDictionary[int, Any] = WeakValueDictionary()  # by OpenGL's name
        imgui.get_io().backend_flags |= imgui.BackendFlags_.renderer_has_textures

    def reference(self, texture: Any) -> imgui.ImTextureRef:
        """For `imgui.image`. The caller keeps the moderngl texture alive."""
        self._textures[texture.glo] = texture
        return imgui.ImTextureRef(texture.glo)

    def _update_fonts(self) -> None:
        for each in imgui.get_platform_io().textures:
            if each.status in (_Status.want_create, _Status.want_updates):
                if each.status == _Status.want_create:
                    texture = self.context.texture((each.width, each.height), 4)
                    self._fonts[each.unique_id] = texture
                    each.set_tex_id(self.reference(texture).get_tex_id())
                self._fonts[each.unique_id].write(each.get_pixels_array())
                each.status = _Status.ok
            elif each.status == _Status.want_destroy:
                self._fonts.pop(each.unique_id, None)
                each.set_tex_id(0)
                each.status = _Status.destroyed

    def draw(self, framebuffer: Any, size: tuple[int, int]) -> None:
        """Call after `imgui.render`."""
        self._update_fonts()
        context = self.context
        framebuffer.viewport = 0, 0, *size
        framebuffer.use()
        context.enable_only(context.BLEND)
        context.blend_func = context.SRC_ALPHA, context.ONE_MINUS_SRC_ALPHA
        self._shader["window_size"] = size
        for draw_list in imgui.get_draw_data().cmd_lists:
            for buffer, source, item_size in (
                (self._vertices, draw_list.vtx_buffer, imgui.VERTEX_SIZE),
                (self._indices, draw_list.idx_buffer, imgui.INDEX_SIZE),
            ):
                data = ctypes.string_at(source.data_address(), source.size() * item_size)
                buffer.orphan(len(data))
                buffer.write(data)
            for command in draw_list.cmd_buffer:
                left, top, right, bottom = map(int, command.clip_rect)
                if right > left and bottom > top:
                    framebuffer.scissor = left, size[1] - bottom, right - left, bottom - top
                    self._textures[command.get_tex_id()].use(0)
                    self._array.render(vertices=command.elem_count, first=command.idx_offset)
        framebuffer.scissor = 0, 0, *size
