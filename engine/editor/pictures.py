"""Small pictures of templates and tiles, for the palette and for previews at the pointer."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from engine import file_cache
from engine.app.game import Game
from engine.assets.images import Region, read_image
from engine.compiler.elements import Layer
from engine.compiler.libraries import library_of
from engine.compiler.program import Program
from engine.compiler.python_calls import Fields
from engine.editor.camera import EditorCamera
from engine.editor.state import Editor
from engine.editor.viewport import Viewport
from engine.errors import GameError
from engine.features.graphics.screen import layer_of
from engine.features.terrain import TerrainMap
from engine.features.tiles.tiles import FLIP_DIAGONAL, FLIP_X, FLIP_Y
from engine.geometry.outline import OUTLINE_FIELDS
from engine.render import context
from engine.render.passes import Detail
from engine.render.view import LEVEL_LAYER, Letterbox
from engine.runtime.factory import Factory
from engine.runtime.simulation import prepare_frame
from engine.schema.colors import pack_color
from engine.world.entities import Record

_SIDE = 192  # pixels in which a template is drawn
_UNKNOWN_REACH = 60  # from its origin, for a template with no outline
_PLACES, _SPACING = 50, 500  # templates are drawn in a row of places, this far apart
_SCENE = re.compile(r"<scene\s[^>]*(?<!/)>.*?</scene>", re.DOTALL)
CORNERS = np.array([0, 1, 1 + 1j, 1j])  # of a unit square, clockwise from the top left


class Picture(NamedTuple):
    texture: Any  # None if there is nothing to see
    size: complex = 0j  # on the screen, at a zoom of 1
    corner: complex = 0j  # its top left, from the entity's position
    uv: Any = CORNERS
    layer: Layer = LEVEL_LAYER


def own_templates(program: Program) -> list[str]:
    """Those that the game's files declare, in their order."""
    templates = program.catalog.templates
    return [name for name, each in templates.items() if not library_of(each.node.origin)]


def missing_outline(program: Program, template: str) -> Fields:
    """A box, for a template that leaves its outline to each entity and so would show nothing."""
    components = program.catalog.templates[template].components
    tags = [tag for tag in ("shape", "terrain", "block") if tag in components]
    is_sized = "rect" in components or any(
        name in each.values for each in components.values() for name in OUTLINE_FIELDS
    )
    return ((tags[0], "box", "40 40"),) if tags and not is_sized else ()


def scaled(points: Any, size: complex) -> Any:
    return points.real * size.real + 1j * points.imag * size.imag


def _texture(image: Image.Image, is_smooth: bool) -> Any:
    gl = context.current()
    texture = gl.texture(image.size, 4, image.convert("RGBA").tobytes())
    if is_smooth:
        texture.build_mipmaps()
    else:
        texture.filter = gl.LINEAR, gl.NEAREST
    return texture


class Pictures:
    """At most one template is drawn in a frame, and only when its picture is asked for."""

    def __init__(self, editor: Editor, reference: Callable[[Any], Any]) -> None:
        self.editor, self.reference = editor, reference
        self._templates: dict[str, tuple[object, Picture]] = {}  # each with its `_version`
        self._sheets: dict[Path, tuple[Image.Image, Any]] = {}
        self._wanted: dict[str, None] = {}
        self._last_version: object = None
        self._shown: object = None  # the program and the scene that that version is of
        self._studio: Game | None = None  # a copy of the scene, in which all is hidden
        self._count = 0
        self.is_busy = False  # a picture has just been drawn, so another frame is needed

    def of_tile(self, path: Path, region: Region, flips: int = 0) -> Picture:
        image = read_image(path)
        if path not in self._sheets or self._sheets[path][0] is not image:
            self._sheets[path] = image, _texture(image, is_smooth=False)
        across, down = CORNERS.real, CORNERS.imag
        across, down = (
            1 - across if flips & FLIP_X else across,
            1 - down if flips & FLIP_Y else down,
        )
        corners = down + 1j * across if flips & FLIP_DIAGONAL else across + 1j * down
        size, texel = complex(*region[2:]), complex(1 / image.width, 1 / image.height)
        uv = scaled(complex(*region[:2]) + scaled(corners, size), texel)
        return Picture(self._sheets[path][1], size, -size / 2, uv)

    def of_template(self, name: str) -> Picture:
        """Until it has been drawn, this is its last picture or an empty one."""
        version, picture = self._templates.get(name, (None, Picture(None)))
        if version != self._version():
            self._wanted[name] = None
        return picture

    def _version(self) -> object:
        """What the pictures depend on. An edit within a scene changes none of it."""
        game = self.editor.game
        if self._shown != (shown := (game.program, game.scene)):
            self._shown, self._studio = shown, None
            game.world.ecs.activate()
            catalog = game.program.catalog
            files = dict.fromkeys(
                each.node.origin.source for each in (catalog.game, *catalog.templates.values())
            )
            text = "".join(_SCENE.sub("", "".join(file.lines)) for file in files)
            named = [p for p in file_cache.tracked if p.suffix != ".xml" and p.name in text]
            self._last_version = game.scene, hash(text), list(map(file_cache.version_of, named))
        return self._last_version

    def draw_next(self) -> None:
        """Call once a frame, before any picture is shown."""
        editor, wanted, self._wanted = self.editor, self._wanted, {}
        name = next((n for n in wanted if n in editor.game.program.catalog.templates), None)
        self.is_busy = name is not None
        if name is None:
            return
        version = self._version()
        try:
            picture = self._draw(name)
        except GameError:  # such as a part that needs its parent
            picture = Picture(None)
        finally:
            editor.game.world.ecs.activate()
        self._templates[name] = version, picture

    def _draw(self, name: str) -> Picture:
        if self._studio is None or self._count == _PLACES:
            self._studio = Game(self.editor.game.program, scene=self.editor.game.scene)
        game, self._count = self._studio, self._count % _PLACES + 1
        # Each has a place of its own, since the particles of a `start` rule outlast their entity.
        spot = -_SPACING * (self._count + 4)
        outline = missing_outline(game.program, name)
        with game.acting():
            # The others stay in the world, since a template's expressions may name them.
            game.world.columns["visible"].fill(game.world.transform.group.rows, False)
            record = game.resource(Factory).spawn(name, {"x": spot, "y": spot}, None, outline)
        if not record.alive:  # its `start` rule has destroyed it
            return Picture(None)
        try:
            return _photograph(game, record)
        finally:
            game.world.discard([record])
            game.world.remove_destroyed()


def _photograph(game: Game, record: Record) -> Picture:
    scene, area = game.scene_instance, Letterbox(0, 0, _SIDE, _SIDE)
    layer = layer_of(scene, record)
    for part in record.subtree():  # a screen or parallax layer would not follow the camera
        if not layer_of(scene, part).moves_with_world:
            part.handle.layer = "main"
    prepare_frame(scene)
    game.resource(TerrainMap).place_pieces()
    position = complex(record.handle.x, record.handle.y)
    camera = EditorCamera(position, 1)
    viewport = Viewport(scene, area, camera)
    origin = complex(viewport.to_pixels(position, record))
    lines = [line for part in record.subtree()[:200] for line in viewport.outlines(part)]
    pixels = np.concatenate(lines or [origin + (2 * CORNERS - 1 - 1j) * _UNKNOWN_REACH])
    low, high = (complex(each(pixels.real), each(pixels.imag)) for each in (np.min, np.max))
    zoom = min(0.7 * _SIDE / max((high - low).real, (high - low).imag, 1), 8)
    is_pixel_art = game.program.settings.pixel_art
    zoom = min(zoom, 1) if is_pixel_art else zoom
    viewport.pan((_SIDE * (1 + 1j) - low - high) / 2)
    middle = camera.centre
    centre = complex(round(middle.real), round(middle.imag))
    viewport = Viewport(scene, area, EditorCamera(centre, zoom))
    # Frames are opaque. The difference between two backgrounds gives the transparency.
    frames = []
    for background in ("black", "white"):
        viewport.view = replace(viewport.view, is_lit=False, background=pack_color(background))
        viewport.aim(game.renderer)
        game.renderer.prepare(viewport.size, Detail(), is_still=True)
        game.renderer.draw(1)
        frames.append(np.asarray(game.renderer.image(), int))
    alpha = np.maximum(255 - (frames[1] - frames[0]).max(axis=2), frames[0].max(axis=2))
    alpha = np.where(alpha > 8, alpha, 0).clip(0, 255)
    rgba = np.dstack([frames[0], alpha]).astype(np.uint8)
    image = Image.frombytes("RGBa", viewport.size, rgba.tobytes()).convert("RGBA")
    if not (box := image.getbbox()):
        return Picture(None, layer=layer)
    corner = complex(*box[:2]) - complex(viewport.to_pixels(position, record))
    image = image.crop(box)
    texture = _texture(image, is_smooth=not is_pixel_art)
    return Picture(texture, complex(*image.size) / zoom, corner / zoom, layer=layer)
