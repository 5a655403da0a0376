"""Adds up every light in one render target, by which the lit layers are then multiplied."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.compiler.elements import Layer
from engine.features.graphics.lighting.batches import Batch, boxes_around, light_batches, sun_batch
from engine.features.graphics.lighting.casters import NOTHING, Beam, Casters
from engine.features.graphics.lighting.components import Light, Sun
from engine.features.graphics.lighting.lamps import IMAGE_CORNER, Lamps, lamps_of, light_of, to_srgb
from engine.features.graphics.sprites.images import Pictures
from engine.render.passes import Pass, render_pass
from engine.render.programs import glsl, program, run
from engine.render.quads import RenderMode
from engine.render.textures import DataTexture, Target
from engine.render.view import LEVEL
from engine.runtime.scene import SceneInstance

if TYPE_CHECKING:
    from engine.render.renderer import Renderer

# The most texels in the light map: with flat things only, and with maps.
_TEXELS = {"low": (50_000, 250_000), "medium": (100_000, 1_000_000), "high": (math.inf, math.inf)}
_WHITE = 0xFFFFFFFF
_SUMS, _AMBIENTS = ("total light", "leans"), ("ambient", "sky", "ground")
_TALLEST = 300  # px; in an isometric view, things this high still have the light of their own feet
_FAR = 2.0**20  # radii, to a wall that is not there; a power of two has no low bits set
_WEDGES = 8  # triangles to a lamp


def _shader(context: Any, name: str, **constants: int) -> Any:
    shared = glsl("lamps.glsl", __package__)
    vertex, fragment = (shared + glsl(f"{name}.{stage}", __package__) for stage in ("vert", "frag"))
    return program(context, vertex, fragment, WEDGES=_WEDGES, **constants)


def _shadowed(lamps: Lamps, places: Any) -> Any:
    """The boxes within which something could cast a shadow."""
    return boxes_around(places, lamps.step, lamps.radius + lamps.softness)[:, lamps.shadows]


@render_pass
class Lighting(Pass):
    def __init__(self, scene: SceneInstance, renderer: "Renderer") -> None:
        super().__init__(scene, renderer)
        self.is_needed = False
        self.batches: list[Batch] = []
        self._tables: list[
            tuple[DataTexture, DataTexture]
        ] = []  # for each batch: its lamps and its pairs
        self._triangles = DataTexture(renderer.context, np.float32)

    @classmethod
    def targets(cls, scene: SceneInstance) -> Iterable[str]:
        return "light", "normals", "shade", "solids", "shadows"

    def prepare(self) -> None:
        renderer, world = self.renderer, self.scene.world
        settings = world.scene_variables.stored
        self.ambient = [settings["ambient"]]
        for name in ("ambient_sky", "ambient_ground"):
            self.ambient.append(settings["ambient"] if settings[name] is None else settings[name])
        has_lamps = any(world.store(kind).group.count for kind in (Light, Sun))
        self.planes = renderer.lit_planes - {"colors", "indexes"}
        self.is_needed = bool(has_lamps or self.planes or self.ambient[0] != _WHITE)
        if renderer.is_spatial:  # where each surface reads its own maps
            self.planes = set()
        self.batches = []
        if self.is_needed:
            zoom = self._views(LEVEL)[0][1]
            self.half, self._shift = complex(*self.scene.size) / 2 / zoom, 0j
            if renderer.placement.view.projection == "isometric":
                self.half, self._shift = self.half + 1j * (self.half.imag + _TALLEST), 1j * _TALLEST
            whole = (
                np.array([self.half.real, self.half.imag])
                * 2
                * zoom
                * renderer.placement.pixel_ratio
            )
            fineness = min(_TEXELS[renderer.quality][bool(self.planes)] / whole.prod(), 1) ** 0.5
            width, height = (math.ceil(side * fineness - 1e-6) for side in whole)
            self.size = (width, height) if has_lamps or self.planes else (1, 1)
            self.texel = 1 / (fineness * renderer.placement.pixel_ratio * zoom)
        if has_lamps:
            self._gather()

    def _views(self, layer: Layer) -> list[tuple[complex, float, float]]:
        """Now and a tick ago: the centre, the zoom and the turn."""
        view = self.renderer.placement.view
        found = (view.of_layer(layer, self.scene.size, rewind) for rewind in (0, 1))
        return [(complex(*centre), zoom, math.radians(angle)) for centre, zoom, angle in found]

    def _gather(self) -> None:
        (centre, _, angle), (earlier, _, earlier_angle) = self._views(LEVEL)
        half, shift = self.half, self._shift * np.exp(1j * angle)
        centre, earlier = centre + shift, earlier + shift
        lights, suns = self._in_the_level(lamps_of(self.scene, Light)), lamps_of(self.scene, Sun)
        offset = (lights.place - centre) * np.exp(-1j * angle)
        beyond = (
            np.maximum(abs(offset.real) - half.real, 0),
            np.maximum(abs(offset.imag) - half.imag, 0),
        )
        slack = abs(centre - earlier) + abs(half) * abs(angle - earlier_angle)
        lights = lights.part(np.hypot(*beyond) < lights.radius + abs(lights.step) + slack)
        boxes = _shadowed(lights, lights.place)
        beams = [
            Beam(centre, abs(half) + slack, suns.angle[at], suns.radius[at], suns.softness[at])
            for at in np.flatnonzero(suns.shadows)
        ]
        if len(suns):
            suns.place[:] = centre
            suns.step[:] = centre - earlier
            suns.radius[:] = abs(half) + slack
            boxes = np.hstack([boxes, _shadowed(suns, suns.place)])
        solids = [NOTHING] * 2
        if boxes.size:
            (left, top), (right, bottom) = boxes[:2].min(1).tolist(), boxes[2:].max(1).tolist()
            solids = self.scene.resource(Casters).over((left, top, right, bottom), (0, 1), beams)
        self.batches = list(light_batches(lights, solids, self.texel))
        self.batches += [sun_batch(suns.part([at]), solids, self.texel) for at in range(len(suns))]
        self._upload(*(each.triangles for each in solids))

    def _in_the_level(self, lights: Lamps) -> Lamps:
        """Moves each light on a parallax or screen layer to the point of the level behind it."""
        stacking = self.renderer.placement.stacking
        for number in set(lights.layer[~stacking.is_level[lights.layer]].tolist()):
            at, moments = lights.layer == number, []
            places = lights.place[at], (lights.place - lights.step)[at]
            views = self._views(stacking.layers[number]), self._views(LEVEL)
            for place, (own, own_zoom, own_angle), (centre, zoom, angle) in zip(
                places, *views, strict=True
            ):
                change = own_zoom / zoom * np.exp(1j * (angle - own_angle))
                moments.append((centre + (place - own) * change, change))
            (now, change), (before, _) = moments
            lights.place[at], lights.step[at] = now, now - before
            lights.angle[at] += np.angle(change)
            lights.radius[at] *= abs(change)
        return lights

    def _upload(self, triangles: Any, earlier: Any) -> None:
        context = self.renderer.context
        while len(self._tables) < len(self.batches):
            self._tables.append(
                (DataTexture(context, np.float32), DataTexture(context, np.float32))
            )
        for batch, (lamps, pairs) in zip(self.batches, self._tables, strict=False):
            lamps.hold(batch.table)
            if batch.pairs is not None:
                pairs.hold(batch.pairs)
        self._corner_count = triangles.size
        corners = np.empty((*triangles.shape, 2), np.complex64)
        corners[..., 0], corners[..., 1] = triangles, triangles - earlier
        self._triangles.hold(corners.view(np.float32))

    def before_world(self) -> None:
        if not self.is_needed:
            return
        renderer, context = self.renderer, self.renderer.context
        x, y, zoom, angle = renderer.view_of(LEVEL)
        centre = complex(x, y) + self._shift * np.exp(1j * angle)
        half = (self.half.real, self.half.imag)
        uniforms: dict[str, Any] = {
            "view": (centre.real, centre.imag, 1, angle),
            "texel": self.texel,
        }
        uniforms |= {"rewind": renderer.rewind, "pixel_ratio": (1, 1), "half_frame": half}
        sums = [
            renderer.target(name, self.size, "float") for name in _SUMS[: 1 + renderer.is_spatial]
        ]
        if renderer.is_spatial:
            encoded = (to_srgb(light) for light in light_of(self.ambient))
            renderer.uniforms |= dict(zip(_AMBIENTS, map(tuple, encoded), strict=True))
            renderer.uniforms |= {
                "light_view": (centre.real, centre.imag, zoom, angle),
                "middle": (x, y),
            }
            renderer.uniforms |= {
                "light_half": (*half, 1.5 * self.texel + 1),
                "leans": sums[1].sampled(smoothly=True),
            }
        uniforms["map_texel"] = 1 / self.size[0], 1 / self.size[1]
        maps = {
            "HAS_NORMALS": "normals" in self.planes,
            "HAS_SHADE": bool(self.planes - {"normals"}),
        }
        for name, look in (("normals", RenderMode.NORMALS), ("shade", RenderMode.SHADE)):
            if maps[f"HAS_{name.upper()}"]:
                surfaces = renderer.target(name)
                renderer.draw_surfaces(surfaces, look)
                uniforms[name] = surfaces.sampled(smoothly=surfaces.size != self.size)
                uniforms["surface_headroom"] = surfaces.headroom
        shadows = self._shadow_map()
        if shadows:
            uniforms["solids"] = self._draw_solids(uniforms)
        for total in sums:
            total.begin()
        for batch, (lamps, pairs) in zip(self.batches, self._tables, strict=False):
            constants = {"SUN": batch.is_sun, "SOFT": renderer.quality != "low"}
            uniforms |= {"lamps": lamps, "pairs": pairs}
            context.enable_only(context.BLEND)
            context.blend_func = context.ONE, context.ONE
            is_shaded = shadows is not None and batch.pairs is not None
            if shadows and is_shaded:
                uniforms |= {"shadows": shadows, "shadows_size": shadows.size}
                shadows.begin(-_FAR if batch.is_sun else 1 / _FAR, -1e6, -1e6, -1e6)
                context.blend_equation = context.MAX
                if count := len(batch.pairs):
                    run(
                        _shader(context, "shadows", **constants), 2 * count, uniforms, context.LINES
                    )
                context.blend_equation = context.FUNC_ADD
            if image := batch.lamps.image[0]:
                uniforms |= {
                    "image": renderer.resource(Pictures).texture(image.path),
                    "image_corner": IMAGE_CORNER,
                }
            constants |= {"SHADED": is_shaded, "HAS_IMAGE": bool(image), **maps}
            constants["HAS_CONES"] = bool((batch.lamps.half_cone < math.pi).any())
            for number, total in enumerate(sums):
                total.framebuffer.use()
                shader = _shader(context, "lights", **constants, LEAN=number)
                run(shader, 3 * _WEDGES * len(batch.lamps), uniforms)
        light = renderer.target("light", self.size, "float")
        uniforms |= dict(zip(_AMBIENTS, map(tuple, light_of(self.ambient)), strict=True))
        maps["SHADED"] = bool(shadows)
        fragment = "".join(f"#define {name} {int(value)}\n" for name, value in maps.items())
        fragment += glsl("lamps.glsl", __package__) + glsl("resolve.frag", __package__)
        renderer.cover(light, fragment, **uniforms, total=sums[0])
        renderer.light = light

    def _shadow_map(self) -> Target | None:
        """A row for each lamp, with a texel no wider at its rim than one of the light map."""
        shaded = [batch for batch in self.batches if batch.pairs is not None]
        if not shaded:
            return None
        widest = max(batch.lamps.radius.max() * (3 if batch.is_sun else 7) for batch in shaded)
        wanted = min(widest / self.texel / 64, 64), max(len(batch.lamps) for batch in shaded)
        # In a few fixed sizes, so that it is not made anew for each frame.
        width, rows = (round(2 ** (math.ceil(2 * math.log2(max(n, 4))) / 2)) for n in wanted)
        width *= 64
        target = self.renderer.target("shadows", (width, rows), "float")
        return target if target.texture.dtype == "f4" else None

    def _draw_solids(self, uniforms: dict[str, Any]) -> Target:
        target = self.renderer.target("solids", self.size, "deep", 1)
        context = self.renderer.context
        target.begin()
        context.enable_only(0)
        run(_shader(context, "solids"), self._corner_count, uniforms | {"corners": self._triangles})
        return target
