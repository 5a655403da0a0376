"""Runs the scene's effects in order, combining them into as few full-screen passes as it can."""

import itertools
import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from engine.features.graphics.effects.snippets import Snippet, snippet_of
from engine.features.graphics.effects.uniforms import UniformBinding
from engine.render.passes import Pass, render_pass
from engine.render.programs import glsl, run
from engine.render.textures import Target
from engine.render.view import LEVEL_LAYER
from engine.runtime.scene import SceneInstance
from engine.world.components import ComponentStore

if TYPE_CHECKING:
    from engine.render.renderer import Renderer

# Effects in one pass. Each different sequence is a shader to compile, so long ones would cause
# stalls as effects come and go.
_MOST_FUSED = 5


class ScreenEffect:
    """The base of a component that changes the picture. Its fields are its GLSL's uniforms."""

    __slots__ = ()
    glsl: ClassVar[str] = ""
    fuses: ClassVar[bool] = False  # it calls `source` once, so it can join the previous pass
    reads_between_pixels: ClassVar[bool] = True  # so its source needs filtering, which is slower
    fields_are_uniforms: ClassVar[bool] = True  # otherwise only the entity's variables are

    def snippet(self, renderer: "Renderer") -> Snippet:
        return snippet_of(self.glsl, Path(f"{type(self).__name__}.glsl"))

    def is_idle(self) -> bool:
        """Whether the effect would leave the picture unchanged, and so can be skipped."""
        return False

    def inputs(self, renderer: "Renderer") -> Mapping[str, Any]:
        """Extra uniforms and textures. Unless it `fuses`, its source is `renderer.picture`."""
        return {}


class Warp(ScreenEffect):
    """An effect whose GLSL returns a shift for each point. Consecutive warps are added together."""

    __slots__ = ()

    def half_size(self) -> tuple[float, float]:
        """How far the warp extends from its entity, across and down."""
        raise NotImplementedError


def built_in(name: str) -> Snippet:
    return snippet_of(glsl(f"{name}.glsl", __package__), Path(f"{name}.glsl"))


class Stage(NamedTuple):
    """One effect within a pass."""

    snippet: Snippet
    values: Any  # a vec4 for each of the snippet's uniforms
    textures: Mapping[str, Any]


@render_pass
class Effects(Pass):
    def __init__(self, scene: SceneInstance, renderer: "Renderer") -> None:
        super().__init__(scene, renderer)
        self._stores = scene.world.stores_extending(ScreenEffect)
        self._effects: list[
            tuple[Any, ComponentStore, int]
        ] = []  # in order: each with its store and row
        self._shaders: dict[tuple[Snippet, ...], Any] = {}

    @classmethod
    def targets(cls, scene: SceneInstance) -> Iterable[str]:
        return "world", "bloom", "warps"

    def prepare(self) -> None:
        world, found = self.scene.world, []
        for store in self._stores:
            if store.group.count:
                layers, depths, visible = self.renderer.placement.order(store.group.rows)
                visible = visible & self.renderer.acts_in_view(layers)
                rows, name = store.group.rows[visible].tolist(), store.spec.name
                for row, depth in zip(rows, depths[visible], strict=True):
                    record, effect = world.records[row], store.views[row]
                    # As written in the XML. One that was added during play comes last.
                    position = (*record.archetype.components, name).index(name)
                    if not effect.is_idle():
                        found.append(((depth, record.serial, position), (effect, store, row)))
        self._effects = [effect for _, effect in sorted(found, key=lambda pair: pair[0])]
        self.renderer.wants_headroom |= bool(found) or self.renderer.show == "world"

    def after_world(self) -> None:
        renderer, pass_numbers = self.renderer, itertools.count()
        stages: list[Stage] = []
        is_smooth = False
        runs = itertools.groupby(self._effects, lambda each: isinstance(each[0], Warp))
        for are_warps, neighbours in runs:
            effects = list(neighbours)
            # Neighbouring warps add up to one stage, and a pass has room for only one such stage.
            for effect, store, row in effects[:1] if are_warps else effects:
                has_warps = any("warps" in stage.textures for stage in stages)
                needs_new_pass = has_warps if are_warps else not effect.fuses
                if stages and (needs_new_pass or len(stages) == _MOST_FUSED):
                    target = renderer.target(f"effects {next(pass_numbers) % 2}")  # two take turns
                    self._run_pass(stages, is_smooth, target)
                    stages, is_smooth = [], False
                if are_warps:
                    stages.append(self._warp_stage(effects))
                else:
                    stages.append(self._effect_stage(effect, store, row))
                is_smooth |= effect.reads_between_pixels
        if stages:
            self._run_pass(stages, is_smooth, renderer.finished_world())

    def _run_pass(self, stages: list[Stage], is_smooth: bool, target: Target) -> None:
        """Runs the stages as one pass, from `renderer.picture` into `target`."""
        renderer = self.renderer
        target.framebuffer.use()
        renderer.context.enable_only(0)
        source = renderer.picture
        gains = source.headroom, 1 / target.headroom
        uniforms = {"picture_": source.sampled(is_smooth), "gains_": gains}
        if renderer.grid:
            origin = renderer.view.project(LEVEL_LAYER, self.scene.size, 0j, 0)
            uniforms["grid_"] = origin.real % 1, origin.imag % 1, 1
        self._draw(stages, uniforms)
        renderer.picture = target

    def _effect_stage(self, effect: ScreenEffect, store: ComponentStore, row: int) -> Stage:
        renderer = self.renderer
        snippet = effect.snippet(self.renderer)
        inputs = effect.inputs(self.renderer)
        origin, zoom = renderer.screen_positions(np.array([row]))
        supplied = {"origin": origin, "magnification": zoom[0], "lag": renderer.lag}
        supplied |= renderer.common_uniforms
        supplied |= {name: value for name, value in inputs.items() if not hasattr(value, "use")}
        component = store.spec.name if effect.fields_are_uniforms else ""
        binding = UniformBinding(self.scene.world, snippet, [row], component, supplied)
        return Stage(snippet, binding.values(supplied)[0], inputs)

    def _warp_stage(self, warps: list[tuple[Any, ComponentStore, int]]) -> Stage:
        """Adds up the warps' shifts in a half-size target. Returns the stage that applies them."""
        renderer, context = self.renderer, self.renderer.context
        size = np.array(renderer.size)
        target = renderer.target("warps", (math.ceil(size[0] / 2), math.ceil(size[1] / 2)), "float")
        target.begin()
        context.enable_only(context.BLEND)
        context.blend_func = context.ONE, context.ONE
        # An 8-bit target cannot hold negative shifts, so a driver with no other gets no warps.
        for warp, store, row in warps if target.texture.dtype != "f1" else ():
            (origin,), (zoom,) = renderer.screen_positions(np.array([row]))
            half_size = np.minimum(warp.half_size(), 1e9) * zoom + 2
            corners = np.clip([origin - half_size, origin + half_size], 0, size)
            (left, top), (right, bottom) = corners // 2
            if right > left and bottom > top:
                box = left, target.size[1] - bottom - 1, right - left + 1, bottom - top + 1
                target.framebuffer.scissor = tuple(map(int, box))
                self._draw([self._effect_stage(warp, store, row)], {"gains_": (1, 1)})
        target.framebuffer.scissor = None
        view_size, textures = np.array([[*size, 0, 0]]), {"warps": target.sampled(smoothly=True)}
        return Stage(built_in("apply_warps"), view_size, textures)

    def _draw(self, stages: list[Stage], uniforms: dict[str, Any]) -> None:
        snippets = tuple(stage.snippet for stage in stages)
        if snippets not in self._shaders:
            self._shaders[snippets] = _compile(self.renderer.context, snippets)
        for number, stage in enumerate(stages):
            uniforms |= {
                f"{name}_{number}_": stage.textures.get(name) for name, *_ in stage.snippet.samplers
            }
        values = np.concatenate([stage.values for stage in stages])
        uniforms |= {f"value{at}_": tuple(value) for at, value in enumerate(values.tolist())}
        size = self.renderer.size
        run(self._shaders[snippets], 3, {"size_": size, "grid_": (0, 0, 0)} | uniforms)


def _compile(context: Any, snippets: tuple[Snippet, ...]) -> Any:
    """Chains the snippets into one shader: each one's `source` is the previous one's `effect`."""
    code, assignments, source = "", "", "source_"
    names = [f"value{index}_" for index in range(sum(len(each.uniforms) for each in snippets))]
    unused_names = iter(names)
    for number, snippet in enumerate(snippets):
        suffix = f"_{number}_"
        code += snippet.code(suffix, source)
        assignments += snippet.uniform_assignments(suffix, unused_names)
        source = f"effect{suffix}"
    values = "".join(f"uniform vec4 {name};\n" for name in names)
    head, _, tail = glsl("chain.frag", __package__).partition("EFFECTS_")
    tail = tail.replace("SET_UNIFORMS_;", assignments).replace("LAST_EFFECT_", source)
    return snippets[0].program(context, glsl("screen.vert"), head + values + code + tail)
