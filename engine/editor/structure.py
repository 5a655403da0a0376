"""Changes to fields, components, templates and scenes."""

from engine.compiler.element_reader import components_of
from engine.compiler.inheritance import Definition
from engine.editor.edits import address_of
from engine.editor.field_rows import choices_for
from engine.editor.sources import Field, source_of
from engine.editor.state import Editor
from engine.geometry.outline import OUTLINE_FIELDS
from engine.schema.field_types import FileType, ValueContext, non_optional
from engine.schema.spec import REQUIRED, Spec

IDENTITY = {Field("", name) for name in ("name", "extends")}
_DRAWN = {"shape", "sprite", "drawing", "block"}  # a collider takes its outline from these


def copies_of(editor: Editor, definition: Definition) -> int:
    """How many of the scene's entities are made from this element."""
    if definition.node.tag == "template":
        return editor.game.world.groups[definition.node.name].count
    return editor.index.counts[address_of(definition.node.origin)]


def inspect_template(editor: Editor, name: str) -> None:
    editor.select([])
    editor.inspected = f"template {name}"


def set_field(editor: Editor, targets: list[Definition], field: Field, text: str | None) -> None:
    with editor.editing(f"{'Revert' if text is None else 'Set'} {field.path}") as edit:
        for definition in {each.node: each for each in targets}.values():
            source_of(definition).write(edit, field, text)


def move_to_template(editor: Editor, own: Definition, field: Field, template: Definition) -> None:
    with editor.editing(f"Move {field.path} to '{template.node.name}'") as edit:
        if value := field.value_in(own):
            source_of(template).write(edit, field, value.text)
            source_of(own).write(edit, field, None)


def addable_components(editor: Editor, search: str) -> list[Spec]:
    """Those whose names start with `search` come first."""
    specs, search = components_of(editor.game.program.registry), search.strip().lower()
    names = [n for n in specs if search in n and not all(n in t.components for t in editor.targets)]
    return [specs[n] for n in sorted(names, key=lambda n: (not n.startswith(search), n))]


def _first_fields(spec: Spec, definition: Definition, context: ValueContext) -> dict[str, str]:
    """What a new component needs in order to load."""
    fields = {}
    is_drawn = not _DRAWN.isdisjoint(definition.components)
    if spec.fields.keys() >= set(OUTLINE_FIELDS) and (
        spec.name in ("shape", "terrain", "block", "decal") or not is_drawn
    ):
        fields["box"] = "40 40"
    for name, field in spec.attributes.items():
        field_type = non_optional(field.field_type)
        is_picture = spec.name == "sprite" and name == "image"
        if field.default is REQUIRED or is_picture:
            choices = iter(choices_for(field_type, context) or ())
            fields[name] = next(choices, "" if isinstance(field_type, FileType) else "1")
    return fields | ({"value": "Text"} if spec.name == "text" else {})


def add_component(editor: Editor, spec: Spec) -> None:
    with editor.editing(f"Add <{spec.name}>") as edit:
        for definition in editor.targets:
            if spec.name not in definition.components:
                context = editor.game.program.catalog.value_context(definition.node.origin)
                fields = _first_fields(spec, definition, context)
                source_of(definition).add_component(edit, spec.name, fields)


def remove_component(editor: Editor, tag: str) -> None:
    templates = editor.game.program.catalog.templates
    with editor.editing(f"Remove <{tag}>") as edit:
        for definition in editor.targets:
            bases = (templates[name] for name in definition.templates)
            is_inherited = any(tag in each.components for each in bases if each is not definition)
            source_of(definition).remove_component(edit, tag, is_inherited)
