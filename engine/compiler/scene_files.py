"""The files that a scene can come to use, as far as loading can tell."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from engine.compiler.blueprints import Blueprint, RepeatBlueprint
from engine.compiler.program import Program
from engine.schema.field_types import FieldType, File, Reference, required
from engine.schema.spec import Role, spec_of


def files_of(program: Program, scene: str) -> set[Path]:
    if scene not in program.scene_files:
        program.scene_files[scene] = _find_files(program, scene)
    return program.scene_files[scene]


def _find_files(program: Program, scene: str) -> set[Path]:
    """Those of its entities, of all that its rules can spawn, and of the declarations they name."""
    files: set[Path] = set()
    registry = program.registry
    naming = {
        f"{spec.name}.{name}": field.kind
        for spec in registry[Role.COMPONENT].values()
        for name, field in spec.fields.items()
        if field.kind.dtype is object
    }

    def note(kind: FieldType, value: Any) -> None:
        if isinstance(value, File):
            files.add(value.path)
        elif isinstance(kind := required(kind), Reference):
            if spec := registry[Role.DECLARATION].get(kind.to):
                note(FieldType(), program.declared[spec.target].get(value))
        elif isinstance(value, tuple) and value and spec_of(type(value[0])):
            for item in value:
                note(FieldType(), item)
        elif spec := spec_of(type(value)):
            for field in spec.fields.values():
                note(field.kind, getattr(value, field.python_name))

    spawned = defaultdict(list)
    for rule, definition in program.spawned:
        spawned[rule].append(program.blueprints.draft(definition))
    waiting: list[Any] = [program.game.blueprint, program.scenes[scene].blueprint]
    seen = set()
    for item in waiting:
        if item in seen:
            continue
        seen.add(item)
        if isinstance(item, Blueprint):
            for key, value in item.constants.items():
                if key in naming and value:
                    note(naming[key], value)
            waiting += [rule for rules in item.rules.values() for rule in rules]
        elif isinstance(item, RepeatBlueprint) and item.rule:
            waiting.append(item.rule)
        if isinstance(item, Blueprint | RepeatBlueprint):
            waiting += item.children
        else:
            waiting += spawned[item]
            for kind, value in item.arguments:
                note(kind, value)
    return files
