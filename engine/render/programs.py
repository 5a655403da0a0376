"""Shader programs, compiled when first used and shared by every game in a context."""

from importlib import resources
from typing import Any


def program(context: Any, vertex: str, fragment: str, **constants: int) -> Any:
    """The files are in shaders/, and `constants` are defined for both."""
    if context.extra is None:
        context.extra = {}
    key = (vertex, fragment, *constants.items())
    if key not in context.extra:
        lines = ["#version 330 core", *(f"#define {k} {int(v)}" for k, v in constants.items())]
        folder = resources.files("engine.render") / "shaders"
        sources = [
            "\n".join([*lines, "#line 1", (folder / name).read_text("utf-8")])
            for name in (f"{vertex}.vert", f"{fragment}.frag")
        ]
        context.extra[key] = context.program(vertex_shader=sources[0], fragment_shader=sources[1])
    return context.extra[key]


def cover_viewport(context: Any, fragment: str, **uniforms: Any) -> None:
    """A full-screen pass."""
    shader = program(context, "screen", fragment)
    for name, value in uniforms.items():
        shader[name] = value
    if shader.extra is None:
        shader.extra = context.vertex_array(shader, [])
    shader.extra.render(vertices=3)
