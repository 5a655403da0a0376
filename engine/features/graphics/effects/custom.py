"""An author's own GLSL: `<effect>` for the whole picture, and `<shader>` for one entity."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np

from engine.assets.images import ImageFile
from engine.errors import Invalid
from engine.features.graphics.effects.chain import ScreenEffect
from engine.features.graphics.effects.snippets import Snippet, read_snippet
from engine.features.graphics.effects.uniforms import (
    BUILT_IN_UNIFORMS,
    UniformBinding,
    as_vec4,
    missing_value_error,
)
from engine.features.graphics.sprites.images import ImageTextures
from engine.render.painters import DrawItems
from engine.render.passes import Pass, render_pass
from engine.render.quads import CustomShader
from engine.render.textures import DataTexture
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import shared_fields
from engine.schema.field_types import File, FileName, FileType
from engine.world.components import component

if TYPE_CHECKING:
    from engine.render.renderer import Renderer


def _check_samplers(snippet: Snippet, has_image: bool) -> None:
    for sampler in snippet.samplers:
        if sampler.name != "image" or not has_image:
            message = "A sampler is called 'image', and shows the element's 'image'."
            raise snippet.error_at(sampler.line, f"'{sampler.name}' has no picture. {message}")


def _check_no_discard(snippet: Snippet) -> None:
    if snippet.discard_line:
        message = "An <effect> colours every pixel. In place of 'discard', return source(at)."
        raise snippet.error_at(snippet.discard_line, message)


@shared_fields
class _CustomGlsl:
    """The fields that `<effect>` and `<shader>` share."""

    __slots__ = ()
    file: Annotated[FileName, FileType("GLSL file", read_snippet)]
    """It defines `vec4 effect(vec2 at)`. Its uniforms are the entity's variables of those names."""
    image: ImageFile | None = None
    """A repeating image, for `uniform sampler2D image`."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if fields["file"] is ...:  # an expression, so not known until play
            return
        variables = components["var"]  # "var" holds the entity's variables
        snippet = read_snippet(fields["file"].path)
        _check_samplers(snippet, "image" in fields)
        for uniform in snippet.uniforms:
            if variables.get(uniform.name, ...) is not ...:
                as_vec4(uniform, variables[uniform.name])
            elif not (uniform.name in (*variables, *BUILT_IN_UNIFORMS) or uniform.has_default):
                raise missing_value_error(snippet, uniform)


class _Snippets(dict[Path, Snippet]):
    """Caches the GLSL files, so that a game reads each once."""

    def __missing__(self, path: Path) -> Snippet:
        self[path] = read_snippet(path)
        return self[path]


def _texture(renderer: "Renderer", file: File | None) -> Any:
    return renderer.resource(ImageTextures).texture(file.path, repeats=True) if file else None


@component
class Effect(_CustomGlsl, ScreenEffect):
    """An effect of your own, in GLSL."""

    fields_are_uniforms: ClassVar[bool] = False

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        _CustomGlsl.check(fields, components)
        if fields["file"] is not ...:
            _check_no_discard(read_snippet(fields["file"].path))

    def snippet(self, renderer: "Renderer") -> Snippet:
        snippet = renderer.scene.resource(_Snippets)[self.file.path]
        _check_samplers(snippet, self.image is not None)  # rules can change either field
        _check_no_discard(snippet)
        return snippet

    def inputs(self, renderer: "Renderer") -> Mapping[str, Any]:
        return {"image": _texture(renderer, self.image)} if self.image else {}


@component
class Shader(_CustomGlsl):
    """Colours the entity's shape, sprite, text or terrain with GLSL of your own."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if components.keys() <= {"shader", "var"}:
            raise Invalid(
                "<shader> needs something beside it to draw. For the whole picture, use <effect>."
            )
        _CustomGlsl.check(fields, components)


def _compile(snippet: Snippet, context: Any, vertex: str, fragment: str, **defines: int) -> Any:
    """Compiles the quad shader with an author's snippet appended. See quads/custom.frag."""
    count = len(snippet.uniforms)
    values = (f"fetch(values_, entity_row_() * {count} + {index})" for index in range(count))
    # A suffix keeps the author's names from clashing. Here there is only one snippet, number 0.
    assignments = snippet.uniform_assignments("_0_", values)
    # The engine's defines, such as BOX and TOP, could be names in the author's code.
    fragment += "".join(f"#undef {name}\n" for name in defines) + snippet.code("_0_")
    fragment += "uniform sampler2D values_;\n"
    fragment += f"vec4 custom_color_() {{ {assignments} return effect_0_(local_point_()); }}"
    return snippet.program(context, vertex, fragment, **defines)


@render_pass
class CustomShaders(Pass):
    """Applies each `<shader>`.

    Uniform values go in a table indexed by entity row, so that entities with the same file can
    share a draw call.
    """

    def __init__(self, scene: SceneInstance, renderer: "Renderer") -> None:
        super().__init__(scene, renderer)
        self.store = scene.world.store(Shader)
        self._version: object = None
        self._bindings: list[UniformBinding] = []
        self._shader_ids: Any = None  # by row
        self._tagged: dict[
            DrawItems, DrawItems
        ] = {}  # each painter's items, with shader ids filled in
        # For each snippet: its compile function, and its table of uniform values.
        self._snippet_resources = cache(
            lambda s: (partial(_compile, s), DataTexture(renderer.context, np.float32))
        )

    def arrange(self, layers: list[list[DrawItems]]) -> list[list[DrawItems]]:
        store = self.store
        if not store.group.count:
            self._bindings, self._version = [], None
            return layers
        version = store.group.version, store["file"].version, store["image"].version
        if version != self._version or len(self._shader_ids) < len(self.scene.world.records):
            self._assign_ids()
            self._version, self._tagged = version, {}
        self._tagged = {
            i: self._tagged.get(i) or self._with_shader_ids(i)
            for sources in layers
            for i in sources
        }
        return [[self._tagged[items] for items in sources] for sources in layers]

    def _assign_ids(self) -> None:
        """Gives an id to each pair of a file and an image, and binds the uniforms."""
        world, renderer = self.scene.world, self.renderer
        by_file: dict[Path, list[int]] = defaultdict(list)
        ids: dict[tuple[Path, Path | None], int] = {}
        self._shader_ids = np.zeros(len(world.serials.array), int)
        shaders = renderer.quad_renderer.custom_shaders
        shaders.clear()
        snippets = self.scene.resource(_Snippets)
        for row in self.store.group.tolist():
            file, image = self.store["file"].cells[row], self.store["image"].cells[row]
            by_file[file.path].append(row)
            key = file.path, image and image.path
            shader_id = self._shader_ids[row] = ids.setdefault(key, len(ids) + 1)
            if shader_id not in shaders:
                _check_samplers(snippets[file.path], image is not None)
                compile_, table = self._snippet_resources(snippets[file.path])
                uniforms = {"values_": table, "image_0_": _texture(renderer, image)}
                shaders[shader_id] = CustomShader(compile_, uniforms)
        self._bindings = [
            UniformBinding(world, snippets[path], rows) for path, rows in by_file.items()
        ]

    def _with_shader_ids(self, items: DrawItems) -> DrawItems:
        shader_ids = self._shader_ids[items.rows]
        return replace(items, shader_ids=shader_ids) if shader_ids.any() else items

    def before_world(self) -> None:
        renderer = self.renderer
        for binding in self._bindings:
            if count := len(binding.snippet.uniforms):
                _, table = self._snippet_resources(binding.snippet)
                origins, _ = renderer.screen_positions(binding.rows)
                values = binding.values({"origin": origins, **renderer.common_uniforms})
                first, last = binding.rows.min() * count, (binding.rows.max() + 1) * count
                table.reserve(last)
                table.array[:last].reshape(-1, count, 4)[binding.rows] = values
                table.upload(first, last)
