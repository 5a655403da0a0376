"""Draws one scene. `prepare` does a frame's CPU work, and `draw` runs its passes and layers."""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from itertools import compress
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, TypeVar, cast, get_args

import numpy as np

from engine.compiler.elements import Layer
from engine.errors import unknown
from engine.render.atlas import Atlas
from engine.render.canvas_painter import CanvasPainter
from engine.render.drawlist import DrawList
from engine.render.item_cache import ItemCache
from engine.render.meshes import ShaderFeature
from engine.render.on_demand import class_of, is_needed
from engine.render.painters import DrawItems, Painter, has_draw_method
from engine.render.passes import Detail, Pass, Quality
from engine.render.pixel_grid import PixelGrid
from engine.render.placement import Placement
from engine.render.pool import MeshPool
from engine.render.programs import cover_viewport, glsl
from engine.render.quads import QuadRenderer, RenderMode
from engine.render.textures import Depth, Target
from engine.render.view import LayerRepeats, Letterbox, Projection, View, Viewport, whole
from engine.runtime.clock import Clock
from engine.runtime.scene import SceneInstance
from engine.schema.spec import Role, Spec
from engine.world.columns import Rows

if TYPE_CHECKING:
    from PIL.Image import Image

# Changing text and shapes leave unused meshes behind. Past these sizes, or twice what was in use
# after the last clearing, the pool or the atlas is cleared and what is still needed is made again.
_POOL_LIMIT = 50_000
_ATLAS_PAGE_LIMIT = 4
_IDLE_FRAMES = 120  # a render target that goes unused for this long is freed
_UNTIMED = nullcontext()

T = TypeVar("T")


def _is_painter_or_pass(spec: Spec) -> bool:
    is_component = spec.role is Role.COMPONENT
    return has_draw_method(spec.target) if is_component else spec.role in (Role.DRAWABLE, Role.PASS)


class Renderer:
    """Frames and targets are measured in real pixels, and `size` in game pixels.

    While a subview is drawn, `screen` and the sizes are its own, so a pass takes it for a frame.

    A target's *headroom* is how many times brighter than white it can store. Shaders scale their
    output by `gain` to allow for it.
    """

    def __init__(self, context: Any, scene: SceneInstance) -> None:
        self.context = context
        self.scene = scene
        self.size = scene.size
        self.placement = Placement(context, scene)
        is_pixel_art = self.placement.is_pixel_art
        self.grid = PixelGrid(context, self.placement, self.size) if is_pixel_art else None
        # What a frame is drawn from. Pixel art replaces both with rounded ones.
        self.view, self._positions = self.placement.view, self.placement.positions
        self.pool, self.atlas = MeshPool(context), Atlas(context)
        self.quad_renderer = QuadRenderer(context)
        self.draw_lists = [DrawList(context) for _ in self.placement.layers]
        self.screen = Target(context, self.size)  # the finished frame
        self.picture = self.screen  # the frame so far
        # The size of what is being drawn. Pixel art and slow machines draw a world that is smaller.
        self.frame_size = self.world_size = self.screen.size
        self._small_world: Target | None = None  # drawn, and waiting to be enlarged
        self.beneath: Target | None = None  # the frame of the scene that this one covers
        self.quality: Quality = "medium"
        self.show: str | None = None  # a target to display in place of the frame
        self.rewind = 0.0  # how far the frame is behind the last tick, from 0 to 1 tick
        self.real_time = 0.0  # at this frame, for screen layers: see `Clock.real_time`
        # Passes set these afresh for each frame.
        self.light_map: Target | None = None
        self.wants_headroom = False  # the world needs colours brighter than white
        self.offscreen_lists: list[DrawList] = []  # those of the mask atlases
        self.uniforms: dict[str, Any] = {}  # extra uniforms for the quad shader

        self.painters: list[Painter] = []
        self.passes: list[Pass] = []
        # In the order of registration, in which passes run and one entity's drawables are drawn.
        self._unstarted = list(filter(_is_painter_or_pass, scene.program.registry.in_order))
        self._started: dict[Spec, Painter | Pass | None] = dict.fromkeys(self._unstarted)
        self._item_cache = ItemCache([], self.placement)
        self._limits: tuple[int, int] | None = None  # the most quads, and the most atlas pages
        # By name: the target's size and format, the target, and the last frame that used it.
        self._targets: dict[object, tuple[object, Target, int]] = {}
        self._subview: int | None = None  # the camera of the one that is being drawn
        self._grids: dict[int | None, PixelGrid] = {}  # by subview's camera
        self._painters_uniforms: dict[str, Any] = {}
        self._items: list[list[DrawItems]] = []  # by layer, before passes arrange them
        self._arranged_angle = 0.0
        self._frame = 0
        self._files = scene.files
        self._resources: dict[object, Any] = {}
        self._start_needed()

    def _start_needed(self) -> None:
        """Makes the painters and passes that the game has come to need."""
        scene = self.scene
        needed = [spec for spec in self._unstarted if is_needed(spec, scene, self.atlas)]
        if not needed:
            return
        for spec in sorted(needed, key=lambda spec: spec.role is Role.PASS):
            cls = class_of(spec)
            if spec.role is Role.PASS:
                with scene.program.registry.locating_plugin_errors():
                    self._started[spec] = cls(scene.argument_for(cls.__init__), self)
            else:
                made = cls(scene) if spec.role is Role.DRAWABLE else CanvasPainter(scene, cls)
                self._started[spec] = made
                self.painters.append(made)
            self._unstarted.remove(spec)
        painters = [each for each in self._started.values() if isinstance(each, Painter)]
        self._item_cache.painters = sorted(painters, key=lambda each: not each.draws_first)
        self.passes = [each for each in self._started.values() if isinstance(each, Pass)]
        self._draws_between_layers = any(
            type(each).after_layer is not Pass.after_layer for each in self.passes
        )

    def close(self) -> None:
        """Breaks the reference cycle with the passes, so that textures are freed at once.

        The garbage collector does not know how large textures are, and so would be in no hurry.
        """
        self.passes, self._started = [], {}

    @np.errstate(all="ignore")  # things too small or too far away to see may overflow
    def prepare(self, pixels: tuple[int, int], detail: Detail, is_still: bool) -> None:
        """Brings the GPU's tables up to date, for a frame of this size."""
        self._frame += 1
        for name, (_, _, last_used) in list(self._targets.items()):
            if self._frame - last_used >= _IDLE_FRAMES:
                del self._targets[name]
        self.context.gc()
        if pixels != self.screen.size:
            self.screen = Target(self.context, pixels)
        placement = self.placement
        self.quality, placement.resolution = detail
        placement.pixel_ratio = pixels[0] / self.size[0]
        width, height = (math.ceil(side * detail.resolution) for side in pixels)
        if self.grid:
            subpixels = self._subpixels(detail.resolution)
            width, height = (side * subpixels for side in self.size)
            placement.resolution = width / pixels[0]
        self.frame_size = self.world_size = width, height
        placement.is_still = is_still
        with self._timed("Placement"):
            placement.update()
        self._clear_if_full()
        self._start_needed()
        for painter in self.painters:
            with self._timed(painter.name):
                painter.update_view(placement)
                painter.repaint(self.pool, self.atlas)
        self._start_needed()  # again, for the images that have just been painted
        self.light_map, self.wants_headroom = None, False
        self.uniforms = {}
        if self.atlas.has_rasters:
            self.atlas.rasters.update(is_still, [view.camera for view in placement.views])
        for painter in self.painters:
            self.uniforms |= painter.uniforms
        self._items = self._item_cache.by_layer()
        with self.scene.program.registry.locating_plugin_errors():
            self._arrange()
            if placement.subviews:
                self._painters_uniforms = self.uniforms
            else:
                self._call_passes(Pass.prepare)
        self.pool.upload()
        self._limits = self._limits or (
            max(2 * self.pool.size, _POOL_LIMIT),
            max(2 * len(self.atlas.pages), _ATLAS_PAGE_LIMIT),
        )

    def _arrange(self) -> None:
        """Brings the draw lists up to date. Every view draws the same ones."""
        layers, self.offscreen_lists = self._items, []
        self._arranged_angle = self.placement.view.angle
        for instance in self.passes:
            with self._timed(type(instance).__name__):
                layers = instance.arrange(layers)
        for draw_list, sources in zip(self.draw_lists, layers, strict=True):
            draw_list.update(sources, self.pool, self.shows_height)

    def _subpixels(self, resolution: float) -> int:
        """How many pixels of `world_size` pixel art has for each of the game's, along a side.

        More than one lets the camera glide, and keeps the detail of a scene that shows through.
        """
        scale, remainder = divmod(self.screen.size[0], self.size[0])
        glides = any(view.glides for view in self.placement.views)
        if remainder or not (glides or self.beneath):
            return 1
        return max((n for n in range(1, int(scale * resolution) + 1) if scale % n == 0), default=1)

    def _timed(self, step: str) -> AbstractContextManager[None]:
        observer = self.scene.game.observer
        return observer.render_step(step) if observer else _UNTIMED

    def _call_passes(self, method: Callable[..., None], *arguments: Any) -> None:
        """Calls one of `Pass`'s methods on each pass that overrides it."""
        for instance in self.passes:
            if (override := getattr(type(instance), method.__name__)) is not method:
                with self._timed(type(instance).__name__):
                    override(instance, *arguments)

    def _clear_if_full(self) -> None:
        files, self._files = self._files, self.scene.files
        if self._limits is None:
            return
        is_outdated = files is not self._files  # a scene has been loaded, and its files may differ
        atlas_is_full = is_outdated or len(self.atlas.pages) > self._limits[1]
        if atlas_is_full or self.pool.size > self._limits[0]:
            self.pool, self._limits = MeshPool(self.context), None
            if atlas_is_full:
                self.atlas, self._resources = Atlas(self.context), {}
            for painter in self.painters:
                painter.invalidate()

    def target(
        self,
        name: str,
        size: tuple[int, int] | None = None,
        depth: Depth = "deep",
        components: int = 4,
    ) -> Target:
        """The render target of this name, by default as large as the frame. It is not cleared."""
        spec = size or self.frame_size, depth, components
        key = name if self._subview is None else (name, self._subview)
        cached = self._targets.get(key)
        target = cached[1] if cached and cached[0] == spec else Target(self.context, *spec)
        self._targets[key] = spec, target, self._frame
        return target

    def cover(self, target: Target, fragment: str, **uniforms: Any) -> None:
        """Runs a fragment shader over a whole target. It is given `in vec2 at`, from 0 to 1."""
        target.framebuffer.use()
        self.context.enable_only(0)
        cover_viewport(self.context, fragment, uniforms)

    def draw(self, progress: float) -> None:
        """`progress` is how much of the last tick's motion to show, from 0 to 1."""
        clock = self.scene.resource(Clock)
        self.rewind, self._small_world = clock.rewind(progress), None
        self.real_time = clock.real_time - (1 - progress) * self.scene.dt
        with self.scene.program.registry.locating_plugin_errors():
            pictures = self._draw_subviews() if self.placement.subviews else []
            self._draw_world()
            for viewport, picture in pictures:
                area = viewport.in_frame(self.size, self.picture.size)
                self._paste(picture, self.picture.framebuffer, area, self.picture.headroom)
            if self.grid:
                with self._timed("Layers"):
                    self._draw_layers("screen")
            self.frame_size = self.screen.size
            if self._can_finish_in_window():
                self._small_world = self.picture
                return
            if self.picture is not self.screen:
                self.copy(self.picture)
            with self._timed("Layers"):
                self._draw_layers("screen", is_sharp=True)
            self._call_passes(Pass.after_screen)
            if self.picture is not self.screen:
                self.copy(self.picture)
        if self.show:
            _, shown, used = self._targets.get(self.show, (None, self.screen, 0))
            if used == self._frame:
                self.copy(shown)
            else:
                self.screen.begin(0, 0, 0, 1)

    def _draw_world(self) -> None:
        """Draws the background, the world layers and the effects of `placement.view`."""
        self.view, self.frame_size = self.placement.view, self.world_size
        if self.placement.subviews:
            self._prepare_view()
        if self.atlas.has_rasters:
            self.uniforms |= self.atlas.rasters.uniforms(self.view.camera)
        if self.grid:
            with self._timed("Placement"):
                self.view = self.grid.snap(self.rewind, self.world_size[0] // self.size[0])
                self._positions = self.grid.positions
        picture = self.target("world") if self.wants_headroom else self.finished_world()
        self.picture = picture
        if self.shows_height:
            picture.add_depth_buffer()
        self._draw_background()
        self._call_passes(Pass.before_world)
        # If a pass replaced the picture, copy back to the original, for its depth and headroom.
        if self.picture is not picture:
            self.copy(self.picture, picture)
        self._call_passes(Pass.before_layers, RenderMode.COLORS)
        with self._timed("Layers"):
            self._draw_layers("world")
        self._call_passes(Pass.after_world)

    @np.errstate(all="ignore")
    def _prepare_view(self) -> None:
        """A pass holds the plans of one view at a time."""
        view = self.placement.view
        self.light_map, self.wants_headroom = None, False
        self.uniforms = dict(self._painters_uniforms)
        # Only in an isometric view does the drawing order depend on the camera.
        if view.is_isometric and view.angle != self._arranged_angle and self.shown_layers("world"):
            self._arrange()
        self._call_passes(Pass.prepare)
        self.pool.upload()

    def _draw_subviews(self) -> list[tuple[Viewport, Target]]:
        """Fills the render textures that cameras draw into. Returns each viewport's picture."""
        views, pictures, textures = self.placement.subviews, [], {}
        self._grids = {v.camera: self._grids[v.camera] for v in views if v.camera in self._grids}
        for view in views:
            if view.texture and (page := self.atlas.texture_pages.get(view.texture)) is not None:
                textures[view.texture] = self.context.framebuffer(self.atlas.pages[page]["colors"])
                textures[view.texture].clear()  # so a camera that sees it sees no earlier frame
        for view in views:
            viewport = view.area(self.size)
            if texture := textures.get(view.texture or 0):
                picture = self._draw_subview(view, texture.size)
                self._paste(picture, texture, Viewport(0, 0, *texture.size), flips=True)
            elif not view.texture and min(
                size := viewport.in_frame(self.size, self.world_size).size
            ):
                pictures.append((viewport, self._draw_subview(view, size)))
        return pictures

    def _draw_subview(self, view: View, pixels: tuple[int, int]) -> Target:
        placement = self.placement
        frame = self.screen, self.size, self.world_size, self.grid
        ratios = placement.pixel_ratio, placement.resolution
        if self.grid:
            if view.camera not in self._grids:
                self._grids[view.camera] = PixelGrid(self.context, placement, self.scene.size)
            self.grid = self._grids[view.camera]
        if view.texture:
            placement.pixel_ratio, placement.resolution = pixels[0] / view.extent(self.size)[0], 1
        self._subview, placement.view = view.camera, view
        self.size, self.world_size = view.extent(self.size), pixels
        try:
            self.screen = self.target("view", pixels, "plain")
            self._draw_world()
            for is_sharp in (False, True) if view.texture else ():
                self._draw_layers("screen", is_sharp)
            return self.picture
        finally:
            self.screen, self.size, self.world_size, self.grid = frame
            placement.pixel_ratio, placement.resolution = ratios
            self._subview, placement.view = None, placement.screen_view

    def _paste(
        self, source: Target, onto: Any, area: Viewport, headroom: float = 1, flips: bool = False
    ) -> None:
        """Lays a picture over an area of a framebuffer."""
        context, whole_area = self.context, onto.viewport
        onto.viewport = onto.scissor = tuple(area)
        onto.use()
        context.enable_only(context.BLEND)
        context.blend_func = context.ONE, context.ONE_MINUS_SRC_ALPHA
        uniforms = {"source": source.sampled(False), "gain": source.headroom / headroom}
        cover_viewport(context, glsl("paste.frag"), uniforms | {"flips": flips})
        onto.viewport = onto.scissor = whole_area

    def _can_finish_in_window(self) -> bool:
        """Whether `present` can enlarge the world and add the sharp layers, which saves a copy."""
        if self.world_size == self.screen.size or self.show:
            return False
        sharp_lists = compress(self.draw_lists, self.placement.is_sharp)
        blends = {call.blend for each in sharp_lists for call in each.calls}
        # A plugin's pass may read the frame, and a window may have no alpha to erase.
        passes = self.scene.program.registry[Role.PASS].values()
        has_plugin = not all(spec.is_built_in for spec in passes)
        return not (has_plugin or blends & {"erase", "replace"})

    def _finish_on(self, target: Target, small_world: Target) -> None:
        self.copy(small_world, target)
        with self._timed("Layers"):
            self._draw_layers("screen", is_sharp=True)

    def finished_frame(self) -> Target:
        """The `screen`, with whatever `draw` had left for `present` to do."""
        if self._small_world:
            self._finish_on(self.screen, self._small_world)
            self._small_world = None
        return self.screen

    def finished_world(self) -> Target:
        """Where the world goes after its effects: the screen, unless it has yet to be enlarged."""
        is_small = self.world_size != self.screen.size
        return self.target("small world", self.world_size, "plain") if is_small else self.screen

    def copy(self, source: Target, target: Target | None = None) -> None:
        """Copies to `target`, or else to the screen. The destination becomes `picture`."""
        target = target or self.screen
        is_smooth = source.size > target.size if self.grid else source.size != target.size
        uniforms = {"source": source.sampled(is_smooth), "gain": source.headroom / target.headroom}
        self.cover(target, glsl("copy.frag"), **uniforms)
        self.picture = target

    def _draw_background(self) -> None:
        tint, picture = self._background, self.picture
        picture.begin(*tint[:3], alpha=self._background_alpha)
        if self.beneath and tint[3] < 1 and self._subview is None:
            uniforms = {"beneath": self.beneath, "tint": tint, "gain": 1 / picture.headroom}
            self.cover(picture, glsl("underlay.frag"), **uniforms)

    @property
    def _background(self) -> tuple[float, float, float, float]:
        """The camera's background colour or else the scene's, premultiplied."""
        if (packed := self.placement.view.background) is None:
            packed = self.scene.world.scene_variables.stored["background"]
        red, green, blue, alpha = (byte / 255 for byte in packed.to_bytes(4, "little"))
        return red * alpha, green * alpha, blue * alpha, alpha

    @property
    def _background_alpha(self) -> float:
        """Only a subview can be translucent."""
        return 1.0 if self._subview is None else self._background[3]

    def shown_layers(self, space: str) -> list[Layer]:
        """The "world" or the "screen" layers of the view that is being drawn."""
        view = self.placement.view
        return [each for each in self.placement.layers if each.space == space and view.shows(each)]

    def acts_in_view(self, layer_numbers: Any) -> Any:
        """Whether lamps and effects on these layers act in the view that is being drawn."""
        view = self.placement.view
        if not (view.hidden or view.huds):
            return np.ones(len(layer_numbers), bool)
        acts = [
            view.shows(layer) and view.huds.get(layer.name) in (None, view.area(self.scene.size))
            for layer in self.placement.layers
        ]
        return np.take(acts, layer_numbers) & bool(self.shown_layers("world"))

    def _draw_layers(self, space: str, is_sharp: bool = False) -> None:
        """Draws the "world" layers, or some of the "screen" layers; see `Placement.is_sharp`."""
        context, picture, blends = self.context, self.picture, set[str]()
        picture.framebuffer.use()
        for number, layer in enumerate(self.placement.layers):
            if (layer.space, self.placement.is_sharp.item(number)) != (space, is_sharp):
                continue
            if not self.view.shows(layer):
                continue
            if self.draw_lists[number].size:
                if layer.name in self.view.huds and self._subview is None:
                    self._draw_hud(number, picture, self.view.huds[layer.name])
                else:
                    self._draw_layer(number, picture, RenderMode.COLORS)
                blends.update(call.blend for call in self.draw_lists[number].calls)
            if self._draws_between_layers:
                context.enable_only(context.BLEND)
                context.blend_func = context.ONE, context.ONE_MINUS_SRC_ALPHA
                self._call_passes(Pass.after_layer, layer.name)
                if self.picture is not picture:
                    self.copy(self.picture, picture)
                picture.framebuffer.use()
        if blends & {"erase", "replace"}:  # these leave holes, which the background must fill
            context.enable_only(context.BLEND)
            context.blend_func = context.ONE_MINUS_DST_ALPHA, context.ONE
            color = (channel / self.picture.headroom for channel in self._background[:3])
            cover_viewport(context, glsl("flat.frag"), {"fill": (*color, self._background_alpha)})

    def _draw_hud(self, number: int, target: Target, viewport: Viewport) -> None:
        """Draws a camera's screen layer, cut to its viewport."""
        framebuffer = target.framebuffer
        left, bottom, *size = whole_area = framebuffer.viewport  # a window may have bars
        x, y, width, height = viewport.in_frame(self.size, tuple(size))
        x, y, right, top = np.clip([x, y, x + width, y + height], 0, size * 2).tolist()
        framebuffer.scissor = left + x, bottom + y, right - x, top - y
        try:
            self._draw_layer(number, target, RenderMode.COLORS)
        finally:
            framebuffer.scissor = whole_area

    @property
    def shows_height(self) -> bool:
        """Whether the view is top-down or isometric, and not flat."""
        return self.placement.view.projection != "flat"

    def _lit_layers(self) -> Iterator[int]:
        view, layers = self.placement.view, self.placement.layers
        return (n for n, layer in enumerate(layers) if layer.takes_light and view.shows(layer))

    @property
    def lit_planes(self) -> set[str]:
        """The names of the atlas planes that the images on lit layers have."""
        lists = [*self.offscreen_lists, *(self.draw_lists[number] for number in self._lit_layers())]
        pages = {call.page for draw_list in lists for call in draw_list.calls}
        return {plane for page in pages if page >= 0 for plane in self.atlas.pages[page]}

    @contextmanager
    def on_whole_pixels(self) -> Iterator[None]:
        """Within this, a gliding camera is at the nearest whole pixel."""
        view = self.view
        self.view = replace(view, subpixels=1) if view.subpixels > 1 else view
        try:
            yield
        finally:
            self.view = view

    def draw_surfaces(self, target: Target, render_mode: RenderMode) -> None:
        """Draws the normals or the shade of the lit layers."""
        self._call_passes(Pass.before_layers, render_mode)
        target.begin()
        for number in self._lit_layers():
            self._draw_layer(number, target, render_mode)

    def _draw_layer(self, number: int, target: Target, render_mode: RenderMode) -> None:
        layer = self.placement.layers[number]
        first, counts = self.repeats_of(layer)
        uniforms = {
            "view": self.view_of(layer),
            "layer_index": number,
            "is_level": layer.moves_with_world,
            "is_sharp": self.placement.is_sharp.item(number),
            "is_screen": layer.space == "screen",
        }
        uniforms |= {"copies": (*first, *counts), "period": layer.repeat}
        draw_list, is_lit, repeats = self.draw_lists[number], layer.takes_light, math.prod(counts)
        self.draw_quads(
            draw_list, target, render_mode, is_lit, repeats, self.frame_size, **uniforms
        )

    def repeats_of(self, layer: Layer) -> LayerRepeats:
        time = self.real_time if layer.space == "screen" else self.scene.time - self.lag
        repeats = LayerRepeats.of(layer, self.view_of(layer), self.size, time)
        if steps := self.view.subpixels:  # a layer drifts by whole steps too
            first = whole(complex(*repeats.first) * steps) / steps
            return repeats._replace(first=(first.real, first.imag))
        return repeats

    def view_of(self, layer: Layer) -> tuple[float, float, float, float]:
        """A layer's centre, zoom and angle in this frame: the `view` of view.glsl."""
        centre, zoom, angle = self.view.layer_camera(layer, self.scene.size, self.rewind)
        return *centre, zoom, math.radians(angle)

    def camera_matrix(self, layer: str = "main") -> Any:
        """The 3 by 3 matrix from a layer's `x, y, 1` to OpenGL's clip space, in this frame.

        In a view with height, it is for points at height 0.
        """
        placement, numbers = self.placement, self.placement.stacking.numbers
        if layer not in numbers:
            raise unknown("layer", str(layer), numbers)
        chosen, basis = placement.layers[numbers[layer]], np.array([1, 1j, 0])
        pixels = self.view.project(chosen, self.scene.size, basis, 0, self.rewind) - self.corner
        pixels[:2] -= pixels[2]
        to_clip = np.array([[2 / self.size[0], 0, -1], [0, -2 / self.size[1], 1], [0, 0, 1]])
        return to_clip @ [pixels.real, pixels.imag, (0, 0, 1)]

    @property
    def corner(self) -> complex:
        """Where on the screen the view that is being drawn has its top left."""
        return self.view.viewport.corner if self.view.viewport else 0j

    def screen_positions(self, rows: Rows) -> tuple[Any, Any]:
        """Entities' positions in game pixels from the view's top left, and their magnifications."""
        placement, view, size = self.placement, self.view, self.scene.size
        table, numbers = self._positions.array[rows], placement.order(rows)[0]
        positions = (table[:, :2] - table[:, 2:] * (0 if self.grid else self.rewind)) @ (1, 1j)
        heights, zooms = placement.stacking.heights(rows, view.height_field), np.ones(len(rows))
        for number in set(numbers.tolist()):
            at, layer = numbers == number, placement.layers[number]
            positions[at] = view.project(layer, size, positions[at], heights[at], self.rewind)
            zooms[at] = view.layer_camera(layer, size)[1]
        positions -= self.corner
        scales = placement.rotations_scales.array[rows, 3]
        return np.transpose([positions.real, positions.imag]), zooms * scales

    @property
    def lag(self) -> float:
        """Seconds by which the frame is behind the last tick."""
        return self.rewind * self.scene.dt

    @property
    def common_uniforms(self) -> dict[str, Any]:
        """The uniforms that are supplied to all authors' GLSL."""
        return {"time": self.scene.time - self.lag, "view_size": self.size}

    def resource(self, cls: Callable[[Any], T]) -> T:
        """This renderer's single instance of a class, whose constructor takes the GL context."""
        if cls not in self._resources:
            self._resources[cls] = cls(self.context)
        return self._resources[cls]  # type: ignore[no-any-return]

    def _view_uniforms(self, frame_size: tuple[int, int]) -> dict[str, Any]:
        """The uniforms of view.glsl."""
        (width, height), (across, down) = frame_size, self.size
        ratio, half = (width / across, height / down), (width / 2, height / 2)
        return {"rewind": self.rewind, "pixel_ratio": ratio, "half_frame": half}

    def draw_quads(
        self,
        draw_list: DrawList,
        target: Target,
        render_mode: RenderMode,
        is_lit: bool,
        repeats: int,
        frame_size: tuple[int, int],
        **uniforms: Any,
    ) -> None:
        """With no `view` uniform, the target is a mask atlas, and each entry names its layer."""
        placement = self.placement
        light = self.light_map if is_lit and render_mode is RenderMode.COLORS else None
        uniforms = self.uniforms | self._view_uniforms(frame_size) | uniforms
        uniforms |= {"quads": self.pool.table, "positions": self._positions}
        uniforms["vertices"] = self.pool.vertices.table
        uniforms |= {"rotations_scales": placement.rotations_scales, "heights": placement.heights}
        uniforms["gain"] = 1 / target.headroom
        uniforms["times"] = self.scene.time - self.lag, self.real_time
        uniforms["frame_texel"] = 1 / frame_size[0], 1 / frame_size[1]
        if light:
            is_stretched = self.shows_height or light.size != (
                self.size if self.grid else frame_size
            )
            uniforms["light_map"] = light.sampled(is_stretched)
        view, context = placement.view, self.context
        projection = view.projection
        uniforms |= {"camera_height": view.camera_height, "layer_count": len(self.draw_lists)}
        has_depth = projection != "flat" and draw_list.features & ShaderFeature.FACES
        context.enable_only(context.BLEND | context.DEPTH_TEST * bool(has_depth))
        context.depth_func = "<="
        flags: dict[str, int] = {"LIT": bool(light), "IN_MASK_ATLAS": "view" not in uniforms}
        flags["PIXEL_ART"] = bool(self.grid)
        flags["ENLARGED"] = bool(self.grid) and frame_size[0] > self.size[0]
        flags["PROJECTION"] = get_args(Projection).index(projection)
        self.quad_renderer.draw(draw_list, self.atlas, render_mode, repeats, uniforms, **flags)
        context.enable_only(context.BLEND)

    def present(
        self, framebuffer: Any, size: tuple[int, int], box: Letterbox | None = None
    ) -> None:
        """Copies the frame to the middle of a window's framebuffer, between black bars."""
        box = box or Letterbox.fit(self.size, size, bool(self.grid))
        # moderngl does not notice that a window has been resized.
        framebuffer.scissor = framebuffer.viewport = (0, 0, *size)
        framebuffer.use()
        if (box.width, box.height) != size:
            framebuffer.clear(0, 0, 0, 1)
        # Some drivers clip to the scissor alone, and would let the picture run on over the bars.
        area = box.left, size[1] - box.top - box.height, box.width, box.height
        framebuffer.scissor = framebuffer.viewport = area
        if self._small_world:
            window = SimpleNamespace(framebuffer=framebuffer, size=area[2:], headroom=1.0)
            self._finish_on(cast(Target, window), self._small_world)
            return
        self.context.enable_only(0)
        uniforms = {"source": self.screen.sampled(smoothly=False), "gain": 1.0}
        cover_viewport(self.context, glsl("copy.frag"), uniforms)

    def image(self) -> "Image":
        from PIL import Image

        pixels = self.finished_frame().framebuffer.read(components=4)
        return Image.frombytes("RGB", self.screen.size, pixels, "raw", "RGBX", 0, -1)
