"""Issues a draw list's calls, each with the smallest variant of the quad shader that it needs."""

from collections.abc import Callable, Mapping
from enum import IntEnum
from typing import Any, NamedTuple, get_args

import numpy as np

from engine.render.atlas import Atlas
from engine.render.drawlist import DrawList
from engine.render.meshes import BLENDS, Blend, FaceMapping, QuadMode, ShaderFeature
from engine.render.programs import glsl, program, set_uniforms
from engine.render.view import Projection

_BLEND_FACTORS: dict[str, tuple[str, ...]] = {
    "normal": ("ONE", "ONE_MINUS_SRC_ALPHA"),
    "opaque": ("ONE", "ONE_MINUS_SRC_ALPHA"),
    "add": ("ONE", "ONE", "ONE", "ONE_MINUS_SRC_ALPHA"),
    "multiply": ("DST_COLOR", "ONE_MINUS_SRC_ALPHA"),
    "erase": ("ZERO", "ONE_MINUS_SRC_ALPHA"),
    "replace": ("ONE", "ZERO"),
}


class RenderMode(IntEnum):
    """What the quad shader writes for each pixel."""

    COLORS = 0
    NORMALS = 1
    SHADE = 2  # ambient occlusion in red, and baked shadow in green


# Defined in the shader, so that Python and GLSL agree on these numbers.
_ENUM_DEFINES = {each.name: each.value for each in (*QuadMode, *RenderMode, *FaceMapping)}
_ENUM_DEFINES |= {blend.upper(): number for number, blend in enumerate(get_args(Blend))}
_ENUM_DEFINES |= {name.upper(): number for number, name in enumerate(get_args(Projection))}
_READS_ATLAS = ShaderFeature.IMAGES | ShaderFeature.TILES
# The atlas planes that each render mode reads, besides the colours.
_PLANES = {
    RenderMode.COLORS: ("indexes",),
    RenderMode.NORMALS: ("indexes", "normals"),
    RenderMode.SHADE: ("indexes", "occlusion", "shadows"),
}


class CustomShader(NamedTuple):
    """An author's `<shader>`. `compile` is called as `program` is, and adds the author's GLSL."""

    compile: Callable[..., Any]
    uniforms: Mapping[str, Any]


class QuadRenderer:
    def __init__(self, context: Any) -> None:
        self.context = context
        self.custom_shaders: dict[int, CustomShader] = {}
        self._indices: Any = None
        self._arrays: dict[Any, Any] = {}
        self._shaders: dict[object, Any] = {}

    def draw(
        self,
        draw_list: DrawList,
        atlas: Atlas,
        render_mode: RenderMode,
        copies: int,
        uniforms: Mapping[str, Any],
        **flags: int,
    ) -> None:
        context, flags = self.context, flags | {"REPEATS": copies > 1}
        for first, count, page, blend, shader_id, features in draw_list.calls:
            planes = atlas.pages[page] if page >= 0 and features & _READS_ATLAS else {}
            features = features if planes else features & ~ShaderFeature.IMAGES
            custom = self.custom_shaders.get(shader_id)
            key = features, render_mode, blend, custom and custom.compile, *planes, *flags.values()
            if key not in self._shaders:
                defines = _ENUM_DEFINES | flags | {"HAS_CUSTOM_SHADER": bool(custom)}
                defines |= {"RENDER_MODE": render_mode, "BLEND": BLENDS.index(blend)}
                defines |= {f"HAS_{each.name}": bool(features & each) for each in ShaderFeature}
                defines |= {"HAS_IMAGES": bool(planes), "IS_FILTERED": defines["HAS_IMAGES"]}
                # In a lit view with height, each quad shades itself, and so reads all its planes.
                reads_all = bool(flags["PROJECTION"] and flags["LIT"])
                for plane in ("indexes", "normals", "occlusion", "shadows"):
                    is_read = reads_all or plane in _PLANES[render_mode]
                    defines[f"HAS_{plane.upper()}"] = is_read and plane in planes
                self._shaders[key] = (custom.compile if custom else program)(
                    context, glsl("quads.vert"), glsl("quads.frag"), **defines
                )
            shader = self._shaders[key]
            values = {**uniforms, **planes, **(custom.uniforms if custom else {})}
            values |= {"palettes": atlas.palettes, "entries": draw_list.table, "copy_count": copies}
            if planes:
                width, height = next(iter(planes.values())).size
                values["atlas_texel"] = 1 / width, 1 / height
            set_uniforms(shader, values)
            context.blend_func = tuple(getattr(context, name) for name in _BLEND_FACTORS[blend])
            context.fbo.depth_mask = blend == "opaque"
            array = self._vertex_array(shader, draw_list.size * copies)
            array.render(vertices=count * 6 * copies, first=first * 6 * copies)
        context.fbo.depth_mask = True  # or the depth buffer could not be cleared

    def _vertex_array(self, shader: Any, quad_count: int) -> Any:
        """Has only an index buffer, with two triangles for each of at least that many quads."""
        if self._indices is None or self._indices.size < quad_count * 6 * 4:
            starts = np.arange(max(quad_count * 3 // 2, 1024), dtype=np.uint32)[:, None] * 4
            self._indices = self.context.buffer(starts + np.array([0, 1, 2, 0, 2, 3], np.uint32))
            self._arrays.clear()
        if shader.glo not in self._arrays:
            self._arrays[shader.glo] = self.context.vertex_array(shader, [], self._indices)
        return self._arrays[shader.glo]
