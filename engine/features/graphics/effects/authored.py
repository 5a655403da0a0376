"""An author's own GLSL: `<effect>` for the whole picture, and `<shader>` for one entity."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np

from engine.errors import Invalid
from engine.features.graphics.effects.chain import ScreenEffect
from engine.features.graphics.effects.snippets import Snippet, read_snippet
from engine.features.graphics.effects.values import SUPPLIED, Feed, numbers_for, unfed
from engine.features.graphics.sprites.images import ImageFile, Pictures
from engine.render.painters import Items
from engine.render.passes import Pass, render_pass
from engine.render.quads import DrawStyle
from engine.render.textures import DataTexture
from engine.runtime.scene import SceneInstance
from engine.schema.field_types import File, FileType
from engine.world.components import component

if TYPE_CHECKING:
    from engine.render.renderer import Renderer


def _check_samplers(snippet: Snippet, has_image: bool) -> None:
    for sampler in snippet.samplers:
        if sampler.name != "image" or not has_image:
            message = "A sampler is called 'image', and shows the element's 'image'."
            raise snippet.mistake(sampler.line, f"'{sampler.name}' has no picture. {message}")


def _check_covers(snippet: Snippet) -> None:
    if snippet.discards_at:
        message = "An <effect> colours every pixel. In place of 'discard', return source(at)."
        raise snippet.mistake(snippet.discards_at, message)


class _Authored:
    """The fields that `<effect>` and `<shader>` share."""
    __slots__ = ()
    file: Annotated[File, FileType("GLSL file", read_snippet)]
    """It defines `vec4 effect(vec2 at)`. Its uniforms are the entity's variables of those names."""
    image: ImageFile | None = None
    """A repeating image, for `uniform sampler2D image`."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if fields["file"] is ...:  # an expression, so not known until play
            return
        snippet, variables = read_snippet(fields["file"].path), components["var"]
        _check_samplers(snippet, "image" in fields)
        for uniform in snippet.uniforms:
            if variables.get(uniform.name, ...) is not ...:
                numbers_for(uniform, variables[uniform.name])
            elif not (uniform.name in (*variables, *SUPPLIED) or uniform.has_default):
                raise unfed(snippet, uniform)


class _Snippets(dict[Path, Snippet]):
    """Caches the GLSL files, so that a game reads each once."""

    def __missing__(self, path: Path) -> Snippet:
        self[path] = read_snippet(path)
        return self[path]


def _image(renderer: "Renderer", file: File | None) -> dict[str, Any]:
    return {"image": renderer.resource(Pictures).texture(file.path, repeats=True)} if file else {}


@component
class Effect(_Authored, ScreenEffect):
    """An effect of your own, in GLSL."""

    fields_are_uniforms: ClassVar[bool] = False

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        _Authored.check(fields, components)
        if fields["file"] is not ...:
            _check_covers(read_snippet(fields["file"].path))

    def snippet(self, renderer: "Renderer") -> Snippet:
        snippet = renderer.scene.resource(_Snippets)[self.file.path]
        _check_samplers(snippet, self.image is not None)  # rules can change either field
        _check_covers(snippet)
        return snippet

    def inputs(self, renderer: "Renderer") -> Mapping[str, Any]:
        return _image(renderer, self.image)


@component
class Shader(_Authored):
    """Colours the entity's shape, sprite, text or terrain with GLSL of your own."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if components.keys() <= {"shader", "var"}:
            raise Invalid(
                "<shader> needs something beside it to draw. For the whole picture, use <effect>."
            )
        _Authored.check(fields, components)


def _compile(snippet: Snippet, context: Any, vertex: str, fragment: str, **constants: int) -> Any:
    """Compiles the quad shader with an author's snippet appended. See quads/custom.frag."""
    count = len(snippet.uniforms)
    loader = snippet.loader("_0_", lambda at: f"fetch(values_, entity_row_() * {count} + {at})")
    # The engine's defines, such as BOX and TOP, could be names in the author's code.
    fragment += "".join(f"#undef {name}\n" for name in constants) + snippet.code("_0_")
    fragment += "uniform sampler2D values_;\n"
    fragment += f"vec4 custom_color_() {{ {loader} return effect_0_(local_point_()); }}"
    return snippet.program(context, vertex, fragment, **constants)


@render_pass
class Shading(Pass):
    """Applies each `<shader>`.

    Uniform values go in a table indexed by entity row, so that entities with the same file can
    share a draw call.
    """

    def __init__(self, scene: SceneInstance, renderer: "Renderer") -> None:
        super().__init__(scene, renderer)
        self.store = scene.world.store(Shader)
        self._version: object = None
        self._feeds: list[tuple[Feed, DataTexture]] = []
        self._styles: Any = None  # by row
        self._styled: dict[Items, Items] = {}  # each painter's items, with shader ids filled in
        # For each snippet: its compile function, and its table of uniform values.
        self._parts = cache(
            lambda s: (partial(_compile, s), DataTexture(renderer.context, np.float32))
        )

    def arrange(self, layers: list[list[Items]]) -> list[list[Items]]:
        store = self.store
        if not store.group.count:
            self._feeds, self._version = [], None
            return layers
        version = store.group.version, store["file"].version, store["image"].version
        if version != self._version or len(self._styles) < len(self.scene.world.records):
            self._number()
            self._version, self._styled = version, {}
        self._styled = {
            i: self._styled.get(i) or self._style(i) for sources in layers for i in sources
        }
        return [[self._styled[items] for items in sources] for sources in layers]

    def _number(self) -> None:
        """Gives an id to each pair of a file and an image, and finds where its uniforms come
        from."""
        world, renderer = self.scene.world, self.renderer
        by_file: dict[Path, list[int]] = defaultdict(list)
        numbers: dict[tuple[Path, Path | None], int] = {}
        self._styles, renderer.quads.styles = np.zeros(len(world.serials.array), int), {}
        snippets = self.scene.resource(_Snippets)
        for row in self.store.group.tolist():
            file, image = self.store["file"].cells[row], self.store["image"].cells[row]
            by_file[file.path].append(row)
            number = self._styles[row] = numbers.setdefault(
                (file.path, image and image.path), len(numbers) + 1
            )
            if number not in renderer.quads.styles:
                _check_samplers(snippets[file.path], image is not None)
                compile_, table = self._parts(snippets[file.path])
                uniforms = {
                    f"{name}_0_": texture for name, texture in _image(renderer, image).items()
                }
                renderer.quads.styles[number] = DrawStyle(compile_, uniforms | {"values_": table})
        self._feeds = [
            (Feed(world, snippets[path], rows), self._parts(snippets[path])[1])
            for path, rows in by_file.items()
        ]

    def _style(self, items: Items) -> Items:
        styles = self._styles[items.rows]
        return replace(items, styles=styles) if styles.any() else items

    def before_world(self) -> None:
        for feed, table in self._feeds:
            if count := len(feed.snippet.uniforms):
                values = feed.values(
                    {"origin": self.renderer.in_view(feed.rows)[0], **self.renderer.clock}
                )
                first, last = feed.rows.min() * count, (feed.rows.max() + 1) * count
                table.reserve(last)
                table.array[:last].reshape(-1, count, 4)[feed.rows] = values
                table.upload(first, last)
