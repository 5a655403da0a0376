"""Shader programs, compiled when first used and shared by every game in a context."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

_ROOT = Path(__file__).parents[2]  # not by importlib.resources, which is slow to import


@cache
def glsl(name: str, package: str = "engine.render") -> str:
    """A file in a package's shaders/, or else in render's, with each `#include` expanded."""
    file = _ROOT.joinpath(*package.split("."), "shaders", name)
    if package != __package__ and not file.is_file():
        return glsl(name)
    return re.sub(r'#include "(.+)"', lambda m: glsl(m[1], package), file.read_text("utf-8"))


def program(context: Any, vertex: str, fragment: str, **defines: int) -> Any:
    """Compiles a vertex and a fragment source, with `defines` as macros in both. Cached."""
    if context.extra is None:
        context.extra = {}
    key = (vertex, fragment, *defines.items())
    if key not in context.extra:
        head = "".join(f"#define {name} {int(value)}\n" for name, value in defines.items())
        sources = [f"#version 330 core\n{head}{source}" for source in (vertex, fragment)]
        context.extra[key] = context.program(vertex_shader=sources[0], fragment_shader=sources[1])
        context.extra[key].extra = SimpleNamespace(units={}, array=None)
    return context.extra[key]


def set_uniforms(shader: Any, uniforms: Mapping[str, Any]) -> None:
    """Sets the uniforms that the shader has. A DataTexture or a Target stands for its texture."""
    units = shader.extra.units
    for name, value in uniforms.items():
        if value is not None and (member := shader.get(name, None)):
            texture = getattr(value, "texture", value)
            if not hasattr(texture, "use"):
                is_matrix = getattr(value, "ndim", 0) == 2 and member.matrix
                member.value = tuple(value.T.flat) if is_matrix else value  # GLSL goes by columns
                continue
            # Unit 0 is left to samplers that are never set: two sampler types cannot share one.
            if name not in units:
                member.value = units[name] = len(units) + 1
            texture.use(units[name])


def run(shader: Any, vertices: int, uniforms: Mapping[str, Any], mode: int | None = None) -> None:
    """Draws with a shader that has no attributes, and computes its vertices from gl_VertexID."""
    set_uniforms(shader, uniforms)
    shader.extra.array = shader.extra.array or shader.ctx.vertex_array(shader, [])
    shader.extra.array.render(mode, vertices=vertices)


def cover_viewport(context: Any, fragment: str, uniforms: Mapping[str, Any]) -> None:
    """Runs a fragment shader over the current viewport."""
    run(program(context, glsl("screen.vert"), fragment), 3, uniforms)
