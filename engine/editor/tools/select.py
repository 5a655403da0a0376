"""Selects entities, and moves, turns and scales them."""

import cmath
import math
from collections.abc import Callable

import numpy as np
from imgui_bundle import imgui

from engine.compiler.nodes import EntityDef, RepeatDef
from engine.editor import commands, reshaping
from engine.editor.commands import ANGLE, SCALE, Adjustments, X, Y, number_of
from engine.editor.gui import overlay, theme
from engine.editor.gui.widgets import em, icon, mouse
from engine.editor.keys import definition_of
from engine.editor.sources import source_of
from engine.editor.sources.numbers import number_text
from engine.editor.state import Editor
from engine.editor.svg_objects import show_value, whole_of, world_pivot
from engine.editor.tools.handles import Handles
from engine.editor.tools.magnet import Magnet
from engine.editor.tools.tool import Gesture, Tool, ToolContext, while_dragging
from engine.world.entities import Record, pose_of

_ANGLE_STEP, _SCALE_STEP = 15, 0.25  # with snapping
_ARROWS = {"left_arrow": -1, "right_arrow": 1, "up_arrow": -1j, "down_arrow": 1j}


def placed_entity(record: Record) -> Record:
    """The entity that is written in the scene: a part of a template stands for its owner."""
    for each in record.self_and_ancestors():
        definition, outer = definition_of(each), each.parent and definition_of(each.parent)
        if not (definition and outer) or _holds(outer.node.children, definition.node):
            return whole_of(each)
    return record


def _holds(children: list[EntityDef | RepeatDef], node: EntityDef) -> bool:
    """Whether a node is among these, or in a <repeat> among them."""
    return any(
        each is node or (isinstance(each, RepeatDef) and _holds(each.children, node))
        for each in children
    )


def editable_selection(editor: Editor) -> Record | None:
    """The selected entity, if there is just one and its file can be changed."""
    definition = definition_of(editor.selection[0]) if len(editor.selection) == 1 else None
    return editor.selection[0] if definition and not source_of(definition).why_locked else None


def preview(editor: Editor, adjustments: Adjustments) -> None:
    """Shows a drag, without touching any file."""
    for record, changes in adjustments.items():
        for field, (_, value) in changes.items():
            if record.alive:
                show_value(record, field.path, value)
    reshaping.show_terrain(editor)


def drag(editor: Editor, verb: str, measure: Callable[[], Adjustments]) -> Gesture:
    """Previews what `measure` gives in each frame, and saves the last."""
    adjustments: Adjustments = {}
    for _ in while_dragging():
        preview(editor, adjustments := measure())
        numbers = [number_text(new) for _, new in next(iter(adjustments.values())).values()]
        overlay.label(mouse() + em(2.5) * (1 + 0.7j), ", ".join(numbers))
        if imgui.is_mouse_down(0):
            yield
    commands.adjust(editor, verb, adjustments)


class SelectTool(Tool):
    name, icon, shortcut = "Select", "arrow_pointer", "V"
    hint = (
        "Click again for what is behind. Shift adds, and Ctrl snaps. The wheel zooms; Space pans."
    )

    def update(self, context: ToolContext) -> Gesture | None:
        editor = context.editor
        has_arrow = any(imgui.is_key_pressed(imgui.Key[key]) for key in _ARROWS)
        if has_arrow and editor.selection and not imgui.get_io().want_text_input:
            return self._nudge(context)
        record = editable_selection(editor)
        gesture = self._handles(context, record) if record else None
        return (gesture or self._press(context)) if context.is_pressed else None

    def _nudge(self, context: ToolContext) -> Gesture:
        """An arrow that is held down makes one edit, when it is let go."""
        editor, offset = context.editor, 0j
        starts = {
            each: commands.moved_by(each, 0j) for each in commands.outermost(editor.selection)
        }
        while True:
            step = context.snapping.grid if context.snapping.to_grid else 1
            pressed = (way for key, way in _ARROWS.items() if imgui.is_key_pressed(imgui.Key[key]))
            offset += sum(pressed) * step * (10 if imgui.get_io().key_shift else 1)
            preview(editor, starts)
            preview(editor, moves := {each: commands.moved_by(each, offset) for each in starts})
            if not any(imgui.is_key_down(imgui.Key[key]) for key in _ARROWS):
                return commands.adjust(editor, "Move", moves)
            yield

    def _handles(self, context: ToolContext, record: Record) -> Gesture | None:
        resizes = Handles(context, record, clearance=em(1.2)).gesture
        (origin,), pose = context.viewport.origins(np.array([record.row])), pose_of(record)
        arm = cmath.rect(em(4), math.radians(pose.angle))
        overlay.line([origin + arm * -1j, origin, origin + arm], theme.ACCENT + "80", width=1)
        turns = overlay.handle(origin + arm * -1j, icon=icon("rotate_right"))
        scales = overlay.handle(origin + arm, icon=icon("up_right_and_down_left_from_center"))
        if turns:
            return self._turn(context, record, origin)
        return self._scale(context, record, origin) if scales else resizes

    def _turn(self, context: ToolContext, record: Record, origin: complex) -> Gesture:
        pivot, old = world_pivot(record), number_of(record, ANGLE)
        first = context.viewport.to_world(mouse(), record) - pivot

        def measure() -> Adjustments:
            turn = cmath.phase((context.viewport.to_world(mouse(), record) - pivot) / first)
            step = _ANGLE_STEP if context.snapping.uses_grid else 1
            angle = old + math.degrees(turn) * pose_of(record.parent).mirror
            return {record: {ANGLE: (old, round(angle / step) * step)}}

        if (yield from context.wait_for_drag()):
            yield from drag(context.editor, "Turn", measure)

    def _scale(self, context: ToolContext, record: Record, origin: complex) -> Gesture:
        first, old = abs(mouse() - origin), number_of(record, SCALE)

        def measure() -> Adjustments:
            step = _SCALE_STEP if context.snapping.uses_grid else 0.01
            steps = max(round((old or 1) * abs(mouse() - origin) / first / step), 1)
            return {record: {SCALE: (old, steps * step)}}

        if (yield from context.wait_for_drag()):
            yield from drag(context.editor, "Scale", measure)

    def _press(self, context: ToolContext) -> Gesture:
        editor, start, adds = context.editor, mouse(), imgui.get_io().key_shift
        hits = context.viewport.entities_at(start)
        hits = [each if each in editor.selection else placed_entity(each) for each in hits]
        hits = [each for each in dict.fromkeys(hits) if _can_select(editor, each)]
        held = next((each for each in hits if each in editor.selection), None)
        if (yield from context.wait_for_drag()):
            if not hits or adds:
                yield from self._box(context, start, editor.selection if adds else [])
                return
            if not held:
                editor.select(hits[:1])
            yield from self._move(context, held or hits[0], start)
        elif adds and hits:
            others = [each for each in editor.selection if each is not hits[0]]
            editor.select(others if hits[0] in editor.selection else [*others, hits[0]])
        elif held and editor.selection == [held]:
            editor.select([hits[(hits.index(held) + 1) % len(hits)]])
        elif not adds:
            editor.select(hits[:1])

    def _move(self, context: ToolContext, held: Record, start: complex) -> Gesture:
        editor, grip = context.editor, context.viewport.to_world(start, held)
        origin = complex(*pose_of(held)[:2])
        # A <repeat> or a template's part has copies, which all move when its one element does.
        elements = {
            editor.index.keys.get(each, (each,))[0] for each in commands.outermost(editor.selection)
        }
        copies = [each for each, key in editor.index.keys.items() if key.address in elements]
        copies = [each for each in copies if whole_of(each) is each]
        roots = commands.outermost([*editor.selection, held])
        starts = {r: complex(number_of(r, X), number_of(r, Y)) for r in [*roots, *copies]}
        magnet = Magnet(context, held, [*roots, *copies])
        corners = magnet.corners([held, *(each for each in roots if each is not held)], grip)

        def measure(records: list[Record]) -> Adjustments:
            viewport, snapping = context.viewport, context.snapping
            offset, axis = viewport.to_world(mouse(), held) - grip, 0j
            if imgui.get_io().key_shift:  # along one axis
                axis = 1 if abs(offset.real) > abs(offset.imag) else 1j
                offset = axis * (offset / axis).real
            if snapping.uses_grid:
                offset = snapping.point(origin + offset, viewport) - origin
            pulled = magnet.pull(corners + snapping.point(offset, viewport), axis)
            if pulled is not None:
                offset = complex(np.round(snapping.point(offset, viewport) + pulled, 2))
            is_exact, adjustments = snapping.uses_grid or pulled is not None, {}
            for record in records:
                step = complex(*pose_of(record.parent).apply_inverse(offset.real, offset.imag))
                step = step if is_exact else snapping.point(step, viewport)
                old, new = starts[record], starts[record] + step
                adjustments[record] = {X: (old.real, new.real), Y: (old.imag, new.imag)}
            return adjustments

        def measure_with_copies() -> Adjustments:
            preview(editor, measure(copies))
            return measure(roots)

        yield from drag(editor, "Move", measure_with_copies)

    def _box(self, context: ToolContext, start: complex, kept: list[Record]) -> Gesture:
        for _ in while_dragging():
            overlay.box(start, mouse(), theme.ACCENT)
            if imgui.is_mouse_down(0):
                yield
        editor, end = context.editor, mouse()
        world = editor.game.world
        rows = world.transform.group.rows
        pixels = context.viewport.origins(rows)
        is_inside = ((pixels.real - start.real) * (pixels.real - end.real) <= 0) & (
            (pixels.imag - start.imag) * (pixels.imag - end.imag) <= 0
        )
        inside = (placed_entity(world.records[row]) for row in rows[is_inside].tolist())
        editor.select([*kept, *(each for each in inside if _can_select(editor, each))])


def _can_select(editor: Editor, record: Record) -> bool:
    family = set(record.self_and_ancestors())
    return family.isdisjoint(editor.locked) and family.isdisjoint(editor.hidden)
