"""Finds the files and blueprints that a scene may use, to preload them and evict other files."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from engine.compiler.blueprints import Blueprint, RepeatBlueprint
from engine.compiler.program import Program
from engine.compiler.rules import Rule
from engine.schema.field_types import FieldType, File, Reference, non_optional
from engine.schema.spec import Role, spec_of


def files_of(program: Program, scene: str) -> set[Path]:
    if scene not in program.scene_files:
        program.scene_files[scene] = _find_files(program, scene)
    return program.scene_files[scene]


def _find_files(program: Program, scene: str) -> set[Path]:
    """Searches the scene's entities, all that its rules can spawn, and declarations they name."""
    files: set[Path] = set()
    registry = program.registry
    object_fields = {
        f"{spec.name}.{name}": field.field_type
        for spec in registry[Role.COMPONENT].values()
        for name, field in spec.fields.items()
        if field.field_type.dtype is object
    }

    def collect(field_type: FieldType, value: Any) -> None:
        if isinstance(value, File):
            files.add(value.path)
        elif isinstance(field_type := non_optional(field_type), Reference):
            if spec := registry[Role.DECLARATION].get(field_type.to):
                collect(FieldType(), program.declared[spec.target].get(value))
        elif (
            isinstance(value, tuple)
            and value
            and (isinstance(value[0], str) or spec_of(type(value[0])))
        ):
            for item in value:
                collect(FieldType(), item)
        elif spec := spec_of(type(value)):
            for field in spec.fields.values():
                collect(field.field_type, getattr(value, field.python_name))

    collect(FieldType(), program.fonts_for(""))
    for item in _reachable(program, [program.game.blueprint, program.scenes[scene].blueprint]):
        if isinstance(item, Blueprint):
            for key, value in item.constants.items():
                if key in object_fields and value is not None:
                    collect(object_fields[key], value)
        elif isinstance(item, Rule):
            for field_type, value in item.arguments:
                collect(field_type, value)
    return files


def spawnable(program: Program, scene: str) -> list[Blueprint]:
    """What the rules of a scene can make during play, with its children."""
    if not program.spawned:
        return []
    found = _reachable(program, [program.game.blueprint, program.scenes[scene].blueprint])
    rules = [item for item in found if isinstance(item, Rule)]
    return [item for item in _reachable(program, rules) if isinstance(item, Blueprint)]


def _reachable(program: Program, roots: list[Any]) -> list[Blueprint | RepeatBlueprint | Rule]:
    """The roots, and all their children, rules and spawns."""
    spawned = defaultdict(list)
    for rule, definition in program.spawned:
        spawned[rule].append(program.blueprints.compile(definition))
    queue, seen = list(roots), dict[Any, None]()
    for item in queue:
        if item in seen:
            continue
        seen[item] = None
        if isinstance(item, Blueprint):
            queue += [rule for rules in item.rules.values() for rule in rules]
        elif isinstance(item, RepeatBlueprint) and item.rule:
            queue.append(item.rule)
        queue += item.children if isinstance(item, Blueprint | RepeatBlueprint) else spawned[item]
    return list(seen)
