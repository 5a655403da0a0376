"""Moves, adds and deletes the points of outlines, lines, routes and patrols."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from imgui_bundle import imgui

from engine.editor import commands, reshaping
from engine.editor.chains import Chain, Node, path_text, points_text
from engine.editor.commands import described, source_for
from engine.editor.edges import nearest_on
from engine.editor.figures import PATROL, ROUTE, Figure, figures_of, local, placed, route_space
from engine.editor.gui import overlay, theme
from engine.editor.gui.widgets import em, icon, mouse
from engine.editor.sources import Field
from engine.editor.state import Editor
from engine.editor.tools.draw import trace
from engine.editor.tools.handles import (
    BOX_CORNERS,
    CURVE_STEPS,
    Handles,
    color_of,
    draw_chain,
    pixels_of,
    show_figures,
    size_text,
    stretched,
)
from engine.editor.tools.magnet import Magnet
from engine.editor.tools.select import SelectTool, editable_selection
from engine.editor.tools.tool import Gesture, ToolContext, while_dragging
from engine.errors import Invalid
from engine.world.entities import Record

_MOST_HANDLES = 150  # of one line: those nearest to the mouse


class Place(NamedTuple):
    """Names a node of the selected entity."""

    field: Field
    chain: int
    node: int


class PointsTool(SelectTool):
    name, icon, shortcut = "Points", "circle_nodes", "N"
    hint = "Drag a point, or drag the line to add one. Click a point and press Delete to remove it."

    def __init__(self) -> None:
        self._chosen: Place | None = None
        self._owner: object = None  # the key of the entity that `_chosen` is on
        self._known: list[Figure] = []  # kept, since a long path is slow to read
        self._wants_route = False

    def _figures(self, editor: Editor) -> list[Figure]:
        record = editable_selection(editor)
        if (owner := record and editor.index.keys.get(record)) != self._owner:
            self._chosen, self._owner = None, owner
        found = figures_of(record) if record else []
        if found != self._known:
            self._known = found
        return self._known

    def _chosen_figure(self, editor: Editor) -> tuple[Figure, Place] | None:
        for figure in self._figures(editor):
            if (place := self._chosen) and figure.fields[0] == place.field:
                chains = figure.chains[place.chain :]
                return (figure, place) if chains and chains[0].nodes[place.node :] else None
        return None

    def options(self, context: ToolContext) -> None:
        editor, actions = context.editor, dict[str, Callable[[], object]]()
        for figure in self._figures(editor):
            chains = figure.chains
            if figure.kind == "box":
                corners = stretched(BOX_CORNERS, complex(*figure.value) / 2)
                actions["Make a polygon"] = partial(_convert, editor, figure, "points", corners)
            elif figure.is_area and figure.kind in ("points", "spline"):
                label, kind = ("Smooth", "spline")
                if figure.kind == "spline":
                    label, kind = ("Straighten", "points")
                actions[label] = partial(_convert, editor, figure, kind, chains[0].points)
            elif figure.fields == [ROUTE]:
                label = "Open the route" if chains[0].is_closed else "Close the route"
                other = replace(chains[0], is_closed=not chains[0].is_closed)
                actions[label] = partial(_save, editor, "Reshape", figure, 0, other)
        record = editable_selection(editor)
        if record and all(each.fields[0] not in (ROUTE, PATROL) for each in self._known):
            label = "Draw a patrol" if _navigates(record) else "Draw a route"
            actions[label] = partial(setattr, self, "_wants_route", True)
        if (chosen := self._chosen_figure(editor)) and chosen[0].kind == "path":
            figure, (_, number, index) = chosen
            chain = figure.chains[number]
            is_corner = chain.nodes[index] == (corner := Node(chain.nodes[index].at))
            chain = chain.replaced(index, chain.smooth_node(index) if is_corner else corner)
            label = "Round the point" if is_corner else "Sharpen the point"
            actions[label] = partial(_save, editor, "Reshape", figure, number, chain)
        for label, action in actions.items():
            if imgui.button(label):
                editor.later(action)
            imgui.same_line()
        imgui.new_line()

    def update(self, context: ToolContext) -> Gesture | None:
        wants_route, self._wants_route = self._wants_route, False
        if wants_route and (record := editable_selection(context.editor)):
            return _draw_route(context, record)
        return super().update(context)

    def delete(self, editor: Editor) -> None:
        """The chosen point, if there is one."""
        if not (chosen := self._chosen_figure(editor)):
            return commands.delete(editor)
        figure, (field, number, index) = chosen
        chain = figure.chains[number]
        fewest = 1 if field == PATROL else 3 if figure.is_area and chain.is_closed else 2
        if field == ROUTE and not index:
            return editor.say("A route starts at its entity, so that point stays.", is_error=True)
        if len(chain.nodes) <= fewest:
            return editor.say(f"It needs at least {fewest} point{'s' * (fewest > 1)}.", True)
        _save(editor, "Delete a point of", figure, number, chain.spliced(index, index + 1))
        # Another is chosen, so that one more Delete does not take the whole entity.
        self._chosen = Place(field, number, min(max(index - 1, 1), len(chain.nodes) - 2))
        return None

    def _handles(self, context: ToolContext, record: Record) -> Gesture | None:
        on_line, on_handle = None, Handles(context, record).gesture
        for figure in self._figures(context.editor):
            for number, chain in enumerate(figure.chains):
                place = Place(figure.fields[0], number, 0)
                pixels = draw_chain(context.viewport, figure, chain)
                on_line = on_line or self._line_handle(context, figure, place, pixels)
                on_handle = self._node_handles(context, figure, place) or on_handle
        if on_line and not on_handle and context.is_hovered:
            overlay.handle(on_line[0], icon=icon("plus"))
        gesture = on_handle or (on_line[1] if on_line else None)
        if context.is_pressed and not gesture:
            self._chosen = None
        return gesture

    def _line_handle(
        self, context: ToolContext, figure: Figure, place: Place, pixels: Any
    ) -> tuple[complex, Gesture] | None:
        """The pixel of the line that the mouse is on, and the gesture that adds a node there."""
        starts, ends = pixels[:, :-1], pixels[:, 1:]
        fractions = nearest_on(starts, ends, mouse())
        nearest = starts + (ends - starts) * fractions
        if not nearest.size or abs(nearest - mouse()).min() > em(0.4):
            return None
        index, step = divmod(int(abs(nearest - mouse()).argmin()), starts.shape[1])
        chain, pixel = figure.chains[place.chain], complex(nearest[index, step])
        if figure.kind == "path" and starts.shape[1] > 1:
            t = round(float(step + fractions[index, step]) * 4) / (4 * CURVE_STEPS)
            chain = chain.split(index, t)
        else:
            at = local(figure.space, context.viewport.to_world(pixel, figure.record))
            chain = chain.spliced(index + 1, index + 1, Node(at))
        node = chain.nodes[index + 1]
        chain = chain.replaced(index + 1, node._replace(at=complex(np.round(node.at, 1))))
        return pixel, self._drag(context, figure, chain, place._replace(node=index + 1))

    def _node_handles(self, context: ToolContext, figure: Figure, place: Place) -> Gesture | None:
        chain, viewport, gesture = figure.chains[place.chain], context.viewport, None
        pixels, color = pixels_of(viewport, figure, chain.points), color_of(figure)
        if not (figure.is_area or chain.is_closed):
            way = pixels[-1] - pixels[max(len(pixels) - 2, 0)] or 1
            if overlay.handle(beyond := pixels[-1] + em(1.6) * way / abs(way), color, icon("plus")):
                at = local(figure.space, viewport.to_world(beyond, figure.record))
                longer = chain.spliced(len(pixels), len(pixels), Node(complex(np.round(at))))
                gesture = self._drag(context, figure, longer, place._replace(node=len(pixels)))
        for index in np.argsort(-abs(pixels - mouse()))[-_MOST_HANDLES:].tolist():
            here, node = place._replace(node=index), chain.nodes[index]
            if here == self._chosen:
                for part in ("before", "after"):
                    if control := getattr(node, part):
                        end = pixels_of(viewport, figure, node.at + control)
                        overlay.line([pixels[index], end], theme.INK, width=1)
                        if overlay.handle(end, theme.CHANGED_IN_PLAY):
                            gesture = self._drag(context, figure, chain, here, part)
                overlay.dot(pixels[index], "white", 0.45)
            if overlay.handle(pixels[index], color):
                gesture = self._drag(context, figure, chain, here)
        return gesture

    def _drag(
        self, context: ToolContext, figure: Figure, chain: Chain, place: Place, part: str = "at"
    ) -> Gesture:
        """Moves a node, or one of its control points. `chain` may have a node that is new."""
        editor, record, index = context.editor, figure.record, place.node
        self._chosen, node, old = place, chain.nodes[index], figure.chains[place.chain]
        held = node.at + (0 if part == "at" else getattr(node, part))
        grip = pixels_of(context.viewport, figure, held) - mouse()
        magnet = Magnet(context, record, [record])
        around = chain.neighbours(index) if part == "at" else [node]
        level_with = [placed(figure.space, each.at) for each in around]
        is_dragged = yield from context.wait_for_drag()
        if is_dragged and place.field == ROUTE and (index, part) == (0, "at"):
            raise Invalid("A route starts at its entity. To move both, drag the entity.")
        for _ in while_dragging() if is_dragged else ():
            reshaping.refuse_expressions(record, figure.fields)
            to = magnet.point(figure.space, level_with, grip=grip)
            chain = chain.replaced(index, _moved(node, part, to))
            reshaping.preview(editor, record, _texts(figure, place.chain, chain))
            draw_chain(context.viewport, figure, chain)
            overlay.dot(pixels_of(context.viewport, figure, to), "white", 0.3)
            show_figures(size_text(to, ", "))
            if imgui.is_mouse_down(0):
                yield
        if chain == old:
            editor.discard_preview()
        else:
            verb = "Add a point to" if len(chain.nodes) > len(old.nodes) else "Reshape"
            _save(editor, verb, figure, place.chain, chain)


def _moved(node: Node, part: str, to: complex) -> Node:
    """Where a curve runs smoothly through the node, the other control point turns to keep it so."""
    if part == "at":
        return node._replace(at=to)
    held, other = (node.before, node.after) if part == "before" else (node.after, node.before)
    if other and to != node.at and abs(np.angle(-other / held)) < math.radians(2):
        other = -abs(other) * (to - node.at) / abs(to - node.at)
    controls = (to - node.at, other) if part == "before" else (other, to - node.at)
    return Node(node.at, *controls)


def _texts(figure: Figure, number: int, chain: Chain) -> dict[Field, str]:
    return figure.texts([*figure.chains[:number], chain, *figure.chains[number + 1 :]])


def _save(editor: Editor, verb: str, figure: Figure, number: int, chain: Chain) -> None:
    with editor.editing(f"{verb} {described([figure.record])}") as edit:
        reshaping.write(edit, figure.record, _texts(figure, number, chain))


def _convert(editor: Editor, figure: Figure, kind: str, points: Any) -> None:
    fields = [each._replace(name=kind) for each in figure.fields]
    with editor.editing(f"Reshape {described([figure.record])}") as edit:
        reshaping.refuse_expressions(figure.record, figure.fields)
        reshaping.write(edit, figure.record, dict.fromkeys(fields, points_text(points)))


def _navigates(record: Record) -> bool:
    return record.world.stores["navigator"].has(record.row)


def _draw_route(context: ToolContext, record: Record) -> Gesture:
    def show(points: list[complex]) -> None:
        pixels = context.viewport.to_pixels(np.array(points), record)
        overlay.line(pixels, theme.OVERRIDE, is_closed=_navigates(record))

    editor, space = context.editor, route_space(record)
    editor.say("Click each stop, and then press Enter. For a loop, end on the entity.")
    magnet = Magnet(context, record, [record])
    if not (chain := (yield from trace(magnet, placed(space, 0j), 2, show))):
        return
    with editor.editing(f"Give {described([record])} a route") as edit:
        if _navigates(record):  # it starts at the last stop
            reshaping.write(edit, record, {PATROL: points_text(np.roll(chain.points, -1))})
        else:
            points = (complex(np.round(local(space, each), 2)) for each in chain.points)
            path = path_text([Chain.through(points, chain.is_closed)])
            source_for(record).add_component(edit, "route", {"path": path})
