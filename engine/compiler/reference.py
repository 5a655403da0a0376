"""Generates `docs/reference.md` from the registered specs and their docstrings."""

from collections.abc import Iterable, Iterator

from engine.compiler.element_reader import actions_of, components_of
from engine.compiler.elements import EXPRESSION_ATTRIBUTES
from engine.compiler.xsd import default_of
from engine.schema import field_types
from engine.schema.registry import Registry
from engine.schema.spec import REQUIRED, FieldSpec, Role, Spec

_INTRODUCTION = """\
# Reference

Every element, event and function. [The language](language.md) explains how they fit together.
This page is generated from the declarations by `tools/generate`.
"""


def reference(registry: Registry) -> str:
    return "\n".join(_page(registry))


def _page(registry: Registry) -> Iterator[str]:
    elements = registry[Role.ELEMENT]
    structure = [
        s for name, s in elements.items() if name == "repeat" or not s.options.get("is_action")
    ]
    yield _INTRODUCTION
    yield "## Structure\n"
    added = [*registry[Role.DECLARATION].values(), *registry[Role.EXPANSION].values()]
    for spec in [*structure, *added]:
        extra_specs = registry[Role.SETTINGS].values() if spec.name == "scene" else ()
        yield from _entry(f"<{spec.name}>", spec, *extra_specs)
    yield "## Entity attributes\n"
    yield "`<entity>`, `<template>` and `<spawn>` take these. Expressions read them as `self.x`.\n"
    yield from _table([registry[Role.COMPONENT]["transform"]])
    yield "## Components\n"
    yield 'Each also takes `remove="true"`, which drops an inherited one.\n'
    for spec in components_of(registry).values():
        yield from _entry(f"<{spec.name}>", spec)
    yield "## Actions\n"
    yield "Each also takes `if`, and runs only when that is true.\n"
    for spec in actions_of(registry).values():
        yield from _entry(f"<{spec.name}>", spec)
    yield "## Events\n"
    for spec in registry[Role.EVENT].values():
        yield from _entry(spec.name, spec)
    yield "## Functions\n\n| Function | Result |\n|---|---|"
    for name, spec in registry[Role.FUNCTION].items():
        parameters = ", ".join(map(_parameter, spec.fields.values()))
        yield f"| `{name}({parameters}{'…' * spec.options['variadic']})` | {spec.doc} |"
    yield "\n## Names of keys and buttons\n"
    control, axis = (registry[Role.DECLARATION][name].fields for name in ("control", "axis"))
    for field in (control["keys"], control["pad"], axis["pad"]):
        names = field.field_type
        assert isinstance(names, field_types.ItemsType)
        assert isinstance(names.item, field_types.Choice)
        yield f"**{names.label.capitalize()}:** `{' '.join(names.item.options)}`\n"


def _parameter(field: FieldSpec) -> str:
    if isinstance(field.field_type, field_types.SelfByDefault):
        return f"{field.name}=self"
    if isinstance(field.default, str):
        return f"{field.name}='{field.default}'"
    return f"{field.name}={default_of(field)}" if default_of(field) else field.name


def _entry(title: str, spec: Spec, *extra_specs: Spec) -> Iterator[str]:
    yield f"### `{title}`\n\n{spec.doc}\n"
    if spec.attributes:
        yield from _table([spec, *extra_specs])
    if spec.child_elements:
        yield from _entry(f"<{spec.child_elements[1].name}>", spec.child_elements[1])


def _table(specs: Iterable[Spec]) -> Iterator[str]:
    yield "| Name | Holds | Default | Meaning |\n|---|---|---|---|"
    for spec in specs:
        for name, field in spec.attributes.items():
            is_expression = name in EXPRESSION_ATTRIBUTES and spec.role is not Role.COMPONENT
            holds = "expression" if is_expression else field.field_type.label.replace(" | ", ", ")
            default = default_of(field) and f"`{default_of(field)}`"
            if field.default is REQUIRED and spec.role is not Role.EVENT:
                default = "required"
            yield f"| `{name}` | {holds} | {default} | {spec.field_docs[name]} |"
    yield ""
