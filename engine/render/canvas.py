"""`Canvas`, on which a component's `draw` method puts lines, meshes, images and shapes."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeAlias, get_args

import numpy as np

from engine.errors import Invalid, unknown
from engine.render.canvas_inputs import (
    as_array,
    as_colors,
    as_pixels,
    as_points,
    check_range,
    for_each_line,
    for_each_point,
    wrong_shape,
)
from engine.render.canvas_parts import Cap, Join, LinePart, MeshPart, Part, ShapePart, VertexField
from engine.render.meshes import CORNERS
from engine.render.outlines import OUTLINE_FIELDS, Outlined, PointsType, outline_of
from engine.render.paints.color_points import parse_color_points
from engine.render.view import View
from engine.runtime.scene import SceneInstance
from engine.schema.colors import pack_color
from engine.schema.field_types import NO_CONTEXT, File, Number
from engine.world.components import ComponentStore
from engine.world.entities import Entity, Record

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from PIL.Image import Image

AnyImage: TypeAlias = "ArrayLike | Image | File"
_AMOUNT, _CAPS, _JOINS = Number(0), get_args(Cap), get_args(Join)


class Canvas:
    """What a `Drawable` draws on, in its entity's coordinates. Later calls go on top.

    A colour is CSS text, or RGB or RGBA: whole numbers from 0 to 255, or floats from 0 to 1.
    """

    def __init__(self) -> None:
        self.parts: list[Part] = []
        self.reads_game = False  # so the picture can change while the component's fields do not
        self._scene: SceneInstance | None = None
        self._record: Record | None = None

    @property
    def game(self) -> Any:
        """The `engine.Game`, to read. A `draw` that uses it is called for every frame."""
        self.reads_game = True
        return self._scene and self._scene.game.api

    @property
    def entity(self) -> Entity:
        """The entity being drawn, to read. A `draw` that uses it is called for every frame."""
        assert self._record
        self.reads_game = True
        return self._record.handle

    def find(self, reference: Entity | str | None) -> Entity | None:
        """The living entity that an `EntityRef` field stands for, if any.

        A name is looked up as in the entity's rules. A tag or template gives its oldest entity.
        """
        assert self._record
        self.reads_game = True
        if not isinstance(reference, str):
            return reference or None
        world = self._record.world
        found = world.find(reference, self._record) or next(iter(world.select(reference)), None)
        return found.handle if found and found.alive else None

    def line(
        self,
        points: "ArrayLike",
        *,
        width: "ArrayLike" = 1,
        color: "ArrayLike" = "white",
        cap: Cap = "round",
        join: Join = "round",
        closed: bool = False,
        previous: "ArrayLike | None" = None,
        world: bool = False,
    ) -> None:
        """A line through (n, 2) points, or m lines through (m, n, 2). One point gives a dot.

        `width` and `color` are one for all, one for each line, or one for each point.
        """
        for name, value, options in (("cap", cap, _CAPS), ("join", join, _JOINS)):
            if value not in options:
                raise unknown(name, str(value), options)
        vertices = self._vertices(points, color, previous, world, is_line=True)
        if vertices.size:
            check_range("width", widths := as_array("width", width), 0)
            widths = for_each_line("width", widths, vertices, item_axes=0)
            for_each_point("width", widths, vertices[..., VertexField.WIDTH])
            lines = vertices.reshape(-1, *vertices.shape[-2:])
            if closed and lines.shape[1] > 1 and (lines[:, 0, :3] == lines[:, -1, :3]).all():
                lines = lines[:, :-1]
            self.parts.append(LinePart(lines, bool(world), cap, join, bool(closed)))

    def mesh(
        self,
        points: "ArrayLike",
        triangles: "ArrayLike | None" = None,
        *,
        color: "ArrayLike" = "white",
        image: "AnyImage | None" = None,
        uv: "ArrayLike | None" = None,
        smooth: bool = True,
        previous: "ArrayLike | None" = None,
        world: bool = False,
    ) -> None:
        """Triangles over (n, 2) points, each as three indices; or a grid of (rows, columns, 2).

        `color` is one for all, or one for each point, and multiplies `image`. `uv` is each
        point's place in the image, from 0 to 1. A grid needs neither `triangles` nor `uv`.
        """
        vertices = self._vertices(points, color, previous, world)
        if not vertices.size:
            return
        flat, pixels = vertices.reshape(-1, VertexField.COUNT), None
        grid = _grid(*vertices.shape[:2]) if vertices.ndim == 3 else None
        if image is not None:
            places = vertices[..., VertexField.UV]
            if uv is not None:
                check_range("uv", given := as_array("uv", uv))
                for_each_point("uv", given, places)
            elif grid:
                places[...] = grid[1]
            else:
                raise Invalid("A mesh with an image needs 'uv': each point's place in the image.")
            pixels = as_pixels(image, bool(smooth), bool(places.min() < 0 or places.max() > 1))
        if triangles is None and not grid:
            raise Invalid("A mesh needs 'triangles', or points of the shape (rows, columns, 2).")
        indices = grid[0] if grid and triangles is None else _triangles(triangles, len(flat))
        if len(indices):
            self.parts.append(MeshPart(flat, bool(world), indices, pixels))

    def image(
        self,
        image: AnyImage,
        *,
        at: "ArrayLike" = (0, 0),
        size: "ArrayLike | None" = None,
        smooth: bool = True,
    ) -> None:
        """An array of (height, width) greys or (height, width, 3 or 4), Pillow's image, or a file.

        It is centred on `at`, and stretched to `size`.
        """
        pixels = as_pixels(image, bool(smooth), repeats=False)
        extent = pixels.full_size if size is None else _pair("size", size)
        triangles, places = _grid(2, 2)
        vertices = self._vertices((places - 0.5) * extent + _pair("at", at), "white", None, False)
        vertices[..., VertexField.UV] = places
        self.parts.append(MeshPart(vertices.reshape(4, -1), False, triangles, pixels))

    def shape(
        self,
        outline: "Outlined | ArrayLike",
        *,
        fill: str = "white",
        stroke: str = "none",
        stroke_width: float = 1,
        corner: float = 0,
        gradient: str | None = None,
        colors: str | None = None,
    ) -> None:
        """A polygon's (n, 2) points, or an `Outlined` component, drawn as `<shape>` is."""
        if isinstance(outline, Outlined):
            box, circle, points, path, spline = [getattr(outline, f) for f in OUTLINE_FIELDS]
        else:
            box = circle = path = spline = None
            points = PointsType().accept(as_points("outline", outline).tolist(), NO_CONTEXT)
        corners: Any = ()
        if colors:  # a box's corners run clockwise from the top left
            corners = tuple(map(tuple, (CORNERS - 0.5) * box)) if box else points or spline or ()
            parse_color_points(colors, corners)
        if found := outline_of(box, circle, points, path, spline, _amount("corner", corner)):
            fills = _packed("fill", fill), _packed("stroke", stroke)
            width = _amount("stroke_width", stroke_width) if fills[1] else 0
            self.parts.append(ShapePart(found, gradient, colors, corners, width, *fills))

    def _vertices(
        self, points: Any, color: Any, previous: Any, world: bool, is_line: bool = False
    ) -> Any:
        array = as_points("points", points)
        vertices = np.zeros((*array.shape[:-1], VertexField.COUNT), np.float32)
        if not array.size:
            return vertices
        vertices[..., : array.shape[-1]] = array
        colors, rgba = as_colors("color", color), vertices[..., VertexField.COLOR]
        rgba[..., 3] = 1
        if is_line:
            colors = for_each_line("color", colors, array, item_axes=1)
        for_each_point("color", colors, rgba[..., : colors.shape[-1]])
        if previous is not None:
            if (before := as_points("previous", previous)).shape[:-1] != array.shape[:-1]:
                raise wrong_shape("previous", before, f"{array.shape}, as 'points' has")
            vertices[..., VertexField.LAST_MOVE] = array[..., :2] - before[..., :2].astype(float)
        if world and self._scene and (hills := self._scene.resource(View).height_field):
            vertices[..., VertexField.HEIGHT] += hills.surface(array[..., :2] @ (1, 1j))
            self.reads_game = True
        return vertices


def draw_component(scene: SceneInstance, store: ComponentStore, row: int) -> Canvas:
    """Calls one entity's `draw`. An error names the plugin's line, or else the entity's."""
    canvas, record = Canvas(), scene.world.records[row]
    canvas._scene, canvas._record = scene, record
    streams, owner = scene.world.random_states.cells, scene.owner.row
    stream = streams[owner]
    try:
        store.views[row].draw(canvas)
        if streams[owner] != stream:
            streams[owner] = stream
            raise Invalid(
                f"{store.type.__name__}.draw() takes the game's random numbers, so that drawing "
                "would change the play. Use Python's random there."
            )
    except Exception as error:
        if located := scene.program.registry.locate_in_plugin(error):
            raise located from error
        if isinstance(error, Invalid):
            raise record.located_error(error) from None
        raise
    return canvas


def _pair(name: str, values: Any) -> Any:
    if (array := as_array(name, values)).shape != (2,):
        raise wrong_shape(name, array, "two numbers")
    check_range(name, array)
    return array


def _amount(name: str, value: Any) -> Any:
    try:
        return _AMOUNT.accept(value, NO_CONTEXT)
    except Invalid as error:
        raise Invalid(f"'{name}': {error}") from None


def _packed(name: str, color: Any) -> int:
    if isinstance(color, str):
        return pack_color(color)
    rgba = np.ones(4)
    channels = as_colors(name, color)
    for_each_point(name, channels, rgba[: channels.shape[-1]])
    return int.from_bytes(np.rint(rgba * 255).astype(np.uint8).tobytes(), "little")


def _triangles(values: Any, point_count: int) -> Any:
    array = as_array("triangles", values, "iu")
    if array.size and (array.size % 3 if array.ndim == 1 else array.shape[-1:] != (3,)):
        raise wrong_shape("triangles", array, "(n, 3): the indices of each triangle's points")
    check_range("triangles", array, 0, point_count - 1)
    padded = np.zeros((array.size // 3, 4), np.int32)
    padded[:, :3] = array.reshape(-1, 3)
    return padded


@lru_cache(maxsize=16)
def _grid(rows: int, columns: int) -> tuple[Any, Any]:
    """Two triangles for each cell of a grid of points, and each point's place in an image."""
    top_lefts = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1, None, None]
    cell = [(0, 1, columns + 1), (0, columns + 1, columns)]
    places = np.stack(np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows)), axis=-1)
    return _triangles(top_lefts + cell, rows * columns), places
