"""Writes the stub from which type checkers learn an entity's attributes and built-in components."""

from engine.schema.registry import Registry
from engine.schema.spec import Role
from engine.schema.values import ValueType
from engine.world.entities import READ_ONLY

# Optional types are written `| Any`, not `| None`, so that type checkers accept both
# `ball.shape.fill` without a None check, and `ball.shape is None`.
_PYTHON_TYPES = {
    ValueType.NUMBER: "float",
    ValueType.BOOL: "bool",
    ValueType.TEXT: "str",
    ValueType.ENTITY: "Entity | Any",
    ValueType.LIST: "list[Entity]",
}


def entity_stub(registry: Registry) -> str:
    components = dict(sorted(registry[Role.COMPONENT].items()))
    modules = sorted({spec.target.__module__ for spec in components.values()})
    lines = ['"""Written by tools/generate. Do not edit."""', "", "from typing import Any", ""]
    lines += [f"import {module}" for module in modules]
    lines += [
        "from engine.schema.values import EntityBase",
        "from engine.world.entities import Entity",
        "",
        "class EntityAttributes(EntityBase):",
    ]
    transform = components["transform"]
    for name, field in transform.fields.items():
        annotation = _PYTHON_TYPES.get(
            field.field_type.type, "str | None"
        )  # only `layer` is optional
        lines += [f"    {name}: {annotation}", f'    """{transform.field_docs[name]}"""']
    for name, spec in components.items():
        lines.append(f"    {name}: {spec.target.__module__}.{spec.target.__name__} | Any")
    for name, value_type in READ_ONLY.items():
        annotation = "int" if name == "id" else _PYTHON_TYPES[value_type]
        lines += ["    @property", f"    def {name}(self) -> {annotation}: ..."]
    return "\n".join(lines) + "\n"
