"""Joins bodies, and moves the ends of joints."""

from typing import get_args, get_type_hints

from imgui_bundle import imgui

from engine.editor import commands, reshaping, structure
from engine.editor.edits import Edit
from engine.editor.gui import overlay, theme
from engine.editor.gui.widgets import em, mouse
from engine.editor.joint_marks import TWO_ENDED, JointMark, draw_joint, joints_in
from engine.editor.sources import Field, XmlSource
from engine.editor.sources.numbers import number_text
from engine.editor.sources.xml import element_text, free_name
from engine.editor.state import Editor
from engine.editor.tools.tool import Gesture, Tool, ToolContext, while_dragging
from engine.errors import Invalid
from engine.features.physics.components import Body, Collider
from engine.features.physics.joints import Joint
from engine.world.entities import Record, pose_of

TYPES = get_args(get_type_hints(Joint)["type"])


def _is_body(record: Record) -> bool:
    return record.world.store(Body).has(record.row)


def _solids(records: list[Record]) -> list[Record]:
    """The body that each is part of, or else itself if it has a collider. Bodies come first."""
    owners = (next(filter(_is_body, each.self_and_ancestors()), each) for each in records)
    solids = [r for r in dict.fromkeys(owners) if r.world.store(Collider).has(r.row) or _is_body(r)]
    return sorted(solids, key=lambda each: not _is_body(each))


def _local(record: Record | None, point: complex) -> complex:
    pose = pose_of(record)
    local = complex(*pose.apply_inverse(point.real - pose.x, point.imag - pose.y))
    return complex(round(local.real, 2), round(local.imag, 2))


def _pair_text(point: complex) -> str:
    return f"{number_text(point.real)} {number_text(point.imag)}"


class JointTool(Tool):
    name, icon, shortcut = "Joint", "link", "J"

    def __init__(self) -> None:
        self.type = "pivot"

    @property
    def hint(self) -> str:  # type: ignore[override]
        if self.type in TWO_ENDED:
            return "Drag from a body to another, or to the place that it hangs from."
        return "Click where two bodies overlap, or on one to fix it. Or select two first."

    def options(self, context: ToolContext) -> None:
        imgui.set_next_item_width(em(7))
        if imgui.begin_combo("##joint type", self.type):
            for each in TYPES:
                if imgui.selectable(each, each == self.type)[0]:
                    self.type = each
            imgui.end_combo()

    def update(self, context: ToolContext) -> Gesture | None:
        hovered = None
        for mark in joints_in(context.viewport):
            ends = {"at": mark.anchor} | ({"end": mark.end} if mark.type in TWO_ENDED else {})
            for field, point in ends.items():
                if overlay.handle(complex(context.viewport.to_pixels(point)), theme.GUIDE):
                    hovered = mark, field
        if not context.is_pressed:
            return None
        return self._move_end(context, *hovered) if hovered else self._join(context)

    def _pointer(self, context: ToolContext) -> complex:
        return context.snapping.point(context.viewport.to_world(mouse()), context.viewport)

    def _move_end(self, context: ToolContext, mark: JointMark, field: str) -> Gesture:
        editor, owner = context.editor, mark.owner
        editor.select([owner])
        if not (yield from context.wait_for_drag()):
            return
        source = commands.source_for(owner)
        reshaping.refuse_expressions(owner, [Field("joint", field)])
        for _ in while_dragging():
            point = _local(owner, self._pointer(context))
            owner.world.store(Joint)[field].put(owner.row, (point.real, point.imag))
            editor.preview_change()
            if imgui.is_mouse_down(0):
                yield
        with editor.editing("Move a joint's end") as edit:
            source.write(edit, Field("joint", field), _pair_text(point))

    def _join(self, context: ToolContext) -> Gesture:
        editor, kind = context.editor, self.type
        anchor, at_anchor = self._pointer(context), _solids(context.viewport.entities_at(mouse()))
        for _ in while_dragging():
            end = self._pointer(context) if kind in TWO_ENDED else anchor
            draw_joint(context.viewport, kind, anchor, end, None)
            if imgui.is_mouse_down(0):
                yield
        if kind in TWO_ENDED and end == anchor:
            raise Invalid(f"A {kind} has two ends, so drag from one to the other.")
        at_end = _solids(context.viewport.entities_at(mouse())) if kind in TWO_ENDED else at_anchor
        if not any(map(_is_body, at_anchor)) and any(
            map(_is_body, at_end)
        ):  # drawn from the ceiling
            anchor, end, at_anchor, at_end = end, anchor, at_end, at_anchor
        chosen = _solids(editor.selection) if len(editor.selection) == 2 else []
        chosen.sort(key=lambda each: (not _is_body(each), each not in at_anchor))
        first = next(filter(_is_body, chosen or at_anchor), None)
        if first is None:
            raise Invalid("There is no body here. A joint holds an entity that has a <body>.")
        second = next((each for each in (*chosen, *at_end) if each is not first), None)
        if second and _is_body(second) and second.serial > first.serial and kind != "slide":
            # A joint can name only what is made before it.
            first, second, anchor, end, at_end = second, first, end, anchor, at_anchor
        is_found = second is next((each for each in at_end if each is not first), None)
        with editor.editing(f"Add a {kind}") as edit:
            to = _name_for(editor, edit, second, first, is_found) if second else None
            _add_joint(editor, edit, kind, first, anchor, end, to)


def _is_single(editor: Editor, record: Record) -> bool:
    """Whether it has an XML element to itself."""
    source = commands.source_for(record)
    return isinstance(source, XmlSource) and structure.copies_of(editor, source.definition) == 1


def _name_for(
    editor: Editor, edit: Edit, other: Record, holder: Record, is_found: bool
) -> str | None:
    """The joint's `to`. A joint finds what is at its end by itself, so a name is added only if
    that would be something else."""
    name, can_name = (
        other.archetype.name,
        other.serial < holder.serial and _is_single(editor, other),
    )
    if not (name and can_name) and is_found:
        return None
    if not can_name:
        raise Invalid(
            f"Put the joint's end on '{other.label}', since it cannot be named from here."
        )
    if not name:
        label = other.archetype.label
        name = free_name("body" if label == "entity" else label, commands.taken_names(editor))
        commands.source_for(other).write(edit, Field("", "name"), name)
    return f"{{{name}}}"


def _add_joint(
    editor: Editor,
    edit: Edit,
    kind: str,
    body: Record,
    anchor: complex,
    end: complex,
    to: str | None,
) -> None:
    """It becomes a child of its body, so that it moves with it; or else an entity of the scene."""
    parent = body if _is_single(editor, body) else None
    at = _local(parent, anchor)
    fields = {"type": None if kind == "pivot" else kind, "to": to}
    fields["end"] = _pair_text(_local(parent, end) - at) if kind in TWO_ENDED else None
    fields["speed"] = "90" if kind == "motor" else None
    place = {name: text for name, text in commands.position_texts(at).items() if text != "0"}
    xml = element_text("entity", place, element_text("joint", fields))
    if parent:
        edit.insert(commands.source_for(parent).origin, xml)
    else:
        commands.add_to_scene(editor, edit, xml)
