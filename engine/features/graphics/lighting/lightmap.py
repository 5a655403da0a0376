"""The lighting pass: adds up all light in one target, the light map, which lit quads then read.

Its steps are: draw the normal and shade maps, if any image has them; for each batch of lamps, draw
the shadow map and add the lamps' light; then add the ambient light.
"""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.compiler.elements import Layer
from engine.features.graphics.lighting.batches import (
    LampBatch,
    boxes_around,
    light_batches,
    sun_batch,
)
from engine.features.graphics.lighting.casters import NO_GEOMETRY, Beam, ShadowCasters
from engine.features.graphics.lighting.components import COLOR_PLANES, WHITE, Light, Sun
from engine.features.graphics.lighting.lamps import (
    IMAGE_HALF_DIAGONAL,
    Lamps,
    lamps_of,
    linear_colors,
    to_srgb,
)
from engine.features.graphics.sprites.images import ImageTextures
from engine.render.passes import Pass
from engine.render.programs import glsl, program, run
from engine.render.quads import RenderMode
from engine.render.textures import DataTexture, Target
from engine.render.view import LEVEL_LAYER
from engine.runtime.scene import SceneInstance

if TYPE_CHECKING:
    from engine.render.renderer import Renderer

# The light map's size at each quality: without normal or shade maps, and with them.
_MOST_TEXELS = {
    "low": (50_000, 250_000),
    "medium": (100_000, 1_000_000),
    "high": (math.inf, math.inf),
}
_AMBIENTS = "ambient", "ambient_sky", "ambient_ground"  # settings of the scene, and uniforms
# Pixels. In an isometric view, the light map goes on below the frame, so that something this tall
# is lit while its base is out of view.
_TALLEST = 300
_NO_WALL = 2.0**20  # a distance in radii; a power of two, so that its packed low bits are zero
_WEDGES = 8  # triangles in a lamp's fan


def _program(context: Any, name: str, **defines: int) -> Any:
    vertex, fragment = (glsl(f"{name}.{stage}", __package__) for stage in ("vert", "frag"))
    return program(context, vertex, fragment, WEDGES=_WEDGES, **defines)


def _shadow_boxes(lamps: Lamps) -> Any:
    """The boxes within which something could cast a shadow."""
    return boxes_around(lamps, lamps.radius + lamps.softness)[:, lamps.shadows]


def _ambient_uniforms(colors: Iterable[Any]) -> dict[str, Any]:
    return dict(zip(_AMBIENTS, map(tuple, colors), strict=True))


class Lighting(Pass):
    def __init__(self, scene: SceneInstance, renderer: "Renderer") -> None:
        super().__init__(scene, renderer)
        self.is_needed = False
        self.batches: list[LampBatch] = []
        # For each batch: its lamps, and its shadow edges.
        self._tables: list[tuple[DataTexture, DataTexture]] = []
        self._triangles = DataTexture(renderer.context, np.float32)

    @classmethod
    def targets(cls, scene: SceneInstance) -> Iterable[str]:
        return "light", "normals", "shade", "solids", "shadows"

    def prepare(self) -> None:
        if not self.renderer.grid:  # pixel art does not know where its lamps are until it draws
            self._plan()

    def _plan(self) -> None:
        renderer, world = self.renderer, self.scene.world
        view = renderer.placement.view
        if not view.is_lit or (view.hidden and not renderer.shown_layers("world")):
            self.is_needed = False
            return
        settings = world.scene_variables.stored
        self._ambients = [
            settings["ambient" if settings[name] is None else name] for name in _AMBIENTS
        ]
        has_lamps = any(world.store(component).group.count for component in (Light, Sun))
        self._planes = renderer.lit_planes - COLOR_PLANES
        self.is_needed = bool(has_lamps or self._planes or settings["ambient"] != WHITE)
        if renderer.shows_height:  # the quad shader then applies each image's planes itself
            self._planes = set()
        self.batches = []
        if self.is_needed:
            self._fit_light_map(is_uniform=not (has_lamps or self._planes))
        if has_lamps:
            self._make_batches()

    def _fit_light_map(self, is_uniform: bool) -> None:
        """Sets the area of the world that the light map covers, and its resolution."""
        placement, zoom = self.renderer.placement, self._views(LEVEL_LAYER)[0][1]
        half, self._shift = complex(*self.renderer.size) / 2 / zoom, 0j  # from the camera
        if placement.view.projection == "isometric":
            half, self._shift = half + 1j * (half.imag + _TALLEST), 1j * _TALLEST
        # Pixel art has a texel for each of its pixels. With fewer, light would swim as it scrolls.
        ratio = 1 if placement.is_pixel_art else placement.world_pixel_ratio
        pixels = np.array([half.real, half.imag]) * 2 * zoom * ratio
        quality = "high" if placement.is_pixel_art else self.renderer.quality
        most_texels = _MOST_TEXELS[quality][bool(self._planes)]
        texels_per_pixel = min(most_texels / pixels.prod(), 1) ** 0.5
        width, height = (math.ceil(side * texels_per_pixel - 1e-6) for side in pixels)
        self._half_extent, self._size = half, (1, 1) if is_uniform else (width, height)
        self._texel_size = 1 / (texels_per_pixel * ratio * zoom)  # in the world

    def _views(self, layer: Layer) -> list[tuple[complex, float, float]]:
        """A layer's centre, zoom and angle in radians: now, and a tick ago."""
        view = self.renderer.view
        cameras = (view.layer_camera(layer, self.scene.size, rewind) for rewind in (0, 1))
        return [(complex(*centre), zoom, math.radians(angle)) for centre, zoom, angle in cameras]

    def _make_batches(self) -> None:
        """Finds the lamps that shine into view, and whatever may cast their shadows."""
        (centre, _, angle), (old_centre, _, old_angle) = self._views(LEVEL_LAYER)
        half, shift = self._half_extent, self._shift * np.exp(1j * angle)
        centre, old_centre = centre + shift, old_centre + shift
        grid, suns = self.renderer.grid, lamps_of(self.scene, Sun)
        lights = self._move_to_level(lamps_of(self.scene, Light, grid and grid.positions.array))
        if self.renderer.view.hidden or self.renderer.view.huds:
            lights, suns = (e.take(self.renderer.acts_in_view(e.layer)) for e in (lights, suns))
        offset = (lights.position - centre) * np.exp(-1j * angle)
        distance_from_view = np.hypot(
            np.maximum(abs(offset.real) - half.real, 0), np.maximum(abs(offset.imag) - half.imag, 0)
        )
        camera_travel = abs(centre - old_centre) + abs(half) * abs(angle - old_angle)
        lights = lights.take(
            distance_from_view < lights.radius + abs(lights.last_move) + camera_travel
        )
        boxes, view_radius = _shadow_boxes(lights), abs(half) + camera_travel
        beams = [
            Beam(centre, view_radius, suns.angle[at], suns.radius[at], suns.softness[at])
            for at in np.flatnonzero(suns.shadows)
        ]
        if len(suns):  # a sun is drawn as a disc that covers the view
            suns.position[:], suns.last_move[:] = centre, centre - old_centre
            suns.radius[:] = view_radius
            boxes = np.hstack([boxes, _shadow_boxes(suns)])
        geometry = [NO_GEOMETRY] * 2  # now, and a tick ago
        if boxes.size:
            (left, top), (right, bottom) = boxes[:2].min(1).tolist(), boxes[2:].max(1).tolist()
            geometry = self.scene.resource(ShadowCasters).geometry_in(
                (left, top, right, bottom), (0, 1), beams
            )
        self.batches = list(light_batches(lights, geometry, self._texel_size))
        for at in range(len(suns)):
            self.batches.append(sun_batch(suns.take([at]), geometry, self._texel_size))
        self._upload(*(each.triangles for each in geometry))

    def _move_to_level(self, lights: Lamps) -> Lamps:
        """Moves each light on a parallax or screen layer to the point of the level behind it."""
        stacking = self.renderer.placement.stacking
        for number in set(lights.layer[~stacking.is_level[lights.layer]].tolist()):
            at, moved = lights.layer == number, []
            positions = lights.position[at], (lights.position - lights.last_move)[at]
            views = self._views(stacking.layers[number]), self._views(LEVEL_LAYER)
            for position, layer_view, (centre, zoom, angle) in zip(positions, *views, strict=True):
                layer_centre, layer_zoom, layer_angle = layer_view
                scale_and_turn = layer_zoom / zoom * np.exp(1j * (angle - layer_angle))
                moved.append((centre + (position - layer_centre) * scale_and_turn, scale_and_turn))
            (now, scale_and_turn), (before, _) = moved
            lights.position[at], lights.last_move[at] = now, now - before
            lights.angle[at] += np.angle(scale_and_turn)
            lights.radius[at] *= abs(scale_and_turn)
        return lights

    def _upload(self, triangles: Any, old_triangles: Any) -> None:
        context = self.renderer.context
        while len(self._tables) < len(self.batches):
            lamps, edges = DataTexture(context, np.float32), DataTexture(context, np.float32)
            self._tables.append((lamps, edges))
        for batch, (lamps, edges) in zip(self.batches, self._tables, strict=False):
            lamps.write(batch.table)
            if batch.shadow_edges is not None:
                edges.write(batch.shadow_edges)
        self._corner_count = triangles.size
        corners = np.empty((*triangles.shape, 2), np.complex64)
        corners[..., 0], corners[..., 1] = triangles, triangles - old_triangles
        self._triangles.write(corners.view(np.float32))

    def before_world(self) -> None:
        if self.renderer.grid:
            self._plan()
        if not self.is_needed:
            return
        renderer, size = self.renderer, self.renderer.size
        centre = complex(*renderer.view_of(LEVEL_LAYER)[:2])
        with renderer.on_whole_pixels():
            self._draw_light_map()
            glide = centre - complex(*renderer.view_of(LEVEL_LAYER)[:2])
        shift = renderer.view.to_picture(LEVEL_LAYER, glide)
        renderer.uniforms["light_map_shift"] = shift.real / size[0], -shift.imag / size[1]

    def _draw_light_map(self) -> None:
        renderer, size = self.renderer, self._size
        x, y, zoom, angle = renderer.view_of(LEVEL_LAYER)
        centre = complex(x, y) + self._shift * np.exp(1j * angle)
        half = self._half_extent.real, self._half_extent.imag
        # With these, view.glsl maps the world onto the light map instead of the frame.
        uniforms: dict[str, Any] = {"view": (centre.real, centre.imag, 1, angle)}
        uniforms |= {"rewind": renderer.rewind, "pixel_ratio": (1, 1), "half_frame": half}
        uniforms |= {"texel_size": self._texel_size, "light_map_texel": (1 / size[0], 1 / size[1])}
        sums = [renderer.target("lamp light", size, "float")]  # the targets that lamps add to
        if renderer.shows_height:
            sums.append(renderer.target("light directions", size, "float"))
            renderer.uniforms |= _ambient_uniforms(to_srgb(linear_colors(self._ambients))) | {
                "light_view": (centre.real, centre.imag, zoom, angle),
                "light_half_size": half,
                "level_centre": (x, y),
                "wall_light_offset": 1.5 * self._texel_size + 1,
                "light_directions": sums[1].sampled(smoothly=True),
            }
        defines = {
            "HAS_NORMALS": "normals" in self._planes,
            "HAS_SHADE": bool(self._planes - {"normals"}),
        }
        for name, render_mode in (("normals", RenderMode.NORMALS), ("shade", RenderMode.SHADE)):
            if defines[f"HAS_{name.upper()}"]:
                surfaces = renderer.target(name)
                renderer.draw_surfaces(surfaces, render_mode)
                uniforms[name] = surfaces.sampled(smoothly=surfaces.size != size)
                uniforms["surface_headroom"] = surfaces.headroom
        if shadow_map := self._shadow_map():
            uniforms |= {"shadow_map": shadow_map, "shadow_map_size": shadow_map.size}
            uniforms["solids"] = self._draw_solids(uniforms)
        for target in sums:
            target.begin()
        for batch, (lamps, edges) in zip(self.batches, self._tables, strict=False):
            tables = {"lamps": lamps, "edges": edges}
            self._draw_batch(batch, shadow_map, sums, defines, uniforms | tables)

        renderer.light_map = renderer.target("light", size, "float")
        uniforms |= _ambient_uniforms(linear_colors(self._ambients))
        defines["HAS_SHADOW_MAP"] = bool(shadow_map)
        fragment = "".join(f"#define {name} {int(value)}\n" for name, value in defines.items())
        fragment += glsl("resolve.frag", __package__)
        renderer.cover(renderer.light_map, fragment, **uniforms, lamp_light=sums[0])

    def _draw_batch(
        self,
        batch: LampBatch,
        shadow_map: Target | None,
        sums: list[Target],
        surface_defines: dict[str, bool],
        uniforms: dict[str, Any],
    ) -> None:
        renderer, context = self.renderer, self.renderer.context
        defines = {"SUN": batch.is_sun, "SOFT": renderer.quality != "low"}
        context.enable_only(context.BLEND)
        context.blend_func = context.ONE, context.ONE
        has_shadows = shadow_map is not None and batch.shadow_edges is not None
        if shadow_map and has_shadows:
            shadow_map.begin(-_NO_WALL if batch.is_sun else 1 / _NO_WALL, -1e6, -1e6, -1e6)
            context.blend_equation = context.MAX
            if count := len(batch.shadow_edges):
                run(_program(context, "shadows", **defines), 2 * count, uniforms, context.LINES)
            context.blend_equation = context.FUNC_ADD
        if image := batch.lamps.image[0]:
            uniforms["image"] = renderer.resource(ImageTextures).texture(image.path)
            uniforms["image_corner"] = IMAGE_HALF_DIAGONAL
        defines |= {"HAS_SHADOW_MAP": has_shadows, "HAS_IMAGE": bool(image), **surface_defines}
        defines["HAS_CONES"] = bool((batch.lamps.half_cone < math.pi).any())
        for index, target in enumerate(sums):
            target.framebuffer.use()
            shader = _program(context, "lights", **defines, DIRECTIONS=index == 1)
            run(shader, 3 * _WEDGES * len(batch.lamps), uniforms)

    def _shadow_map(self) -> Target | None:
        """A row for each lamp, long enough that a ray at its rim is one light map texel wide."""
        batches = [batch for batch in self.batches if batch.shadow_edges is not None]
        if not batches:
            return None
        # A row spans a sun's diameter or a light's circumference, with some to spare.
        span = max(batch.lamps.radius.max() * (3 if batch.is_sun else 7) for batch in batches)
        needed = min(span / self._texel_size / 64, 64), max(len(batch.lamps) for batch in batches)
        # Rounded up to powers of the root of 2, so that the target is not remade for each frame.
        width, rows = (round(2 ** (math.ceil(2 * math.log2(max(n, 4))) / 2)) for n in needed)
        target = self.renderer.target("shadows", (width * 64, rows), "float")
        return target if target.texture.dtype == "f4" else None  # the packing needs all 32 bits

    def _draw_solids(self, uniforms: dict[str, Any]) -> Target:
        """Marks the inside of everything that casts shadows."""
        target = self.renderer.target("solids", self._size, "deep", 1)
        context, uniforms = self.renderer.context, uniforms | {"corners": self._triangles}
        target.begin()
        context.enable_only(0)
        run(_program(context, "solids"), self._corner_count, uniforms)
        return target
