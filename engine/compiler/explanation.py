"""`engine explain`: shows a definition after inheritance, with where each value came from."""

from collections.abc import Iterator

from engine.compiler.catalog import Catalog
from engine.compiler.inheritance import Definition, RepeatDefinition
from engine.compiler.libraries import library_of
from engine.compiler.nodes import Value
from engine.errors import Origin, unknown

Row = tuple[str, Origin]


def explanation(catalog: Catalog, name: str) -> str:
    found = [table[name] for table in (catalog.templates, catalog.scenes) if name in table]
    found += {definition.node: definition for definition in catalog.by_name.get(name, ())}.values()
    if not found:
        raise unknown(
            "template, entity or scene",
            name,
            [*catalog.templates, *catalog.by_name, *catalog.scenes],
        )
    tables = []
    for definition in found:
        rows = list(_definition(definition, ""))
        width = min(max(len(text) for text, _ in rows), 70)
        tables.append("\n".join(f"{text:{width}}  {_location(origin)}" for text, origin in rows))
    return "\n\n".join(tables)


def _location(origin: Origin) -> str:
    """A built-in library is shown without the folder in which the engine is installed."""
    return origin.brief if library_of(origin) else str(origin)


def _definition(definition: Definition, indent: str) -> Iterator[Row]:
    node, inner = definition.node, indent + "  "
    chain = definition.scenes or definition.templates
    ancestors = chain[:-1] if node.tag in ("template", "scene") else chain
    title = " ".join(filter(None, [node.tag, node.name]))
    yield indent + title + (f", from {' then '.join(ancestors)}" if ancestors else ""), node.origin
    for tag, origin in definition.tags.items():
        yield f"{inner}tag {tag}", origin
    for name, value in definition.values.items():
        yield from _value(name, value, inner)
    for name, variable in definition.variables.items():
        if variable.data:
            yield f"{inner}var {name}, from a file", variable.origin
        elif variable.value:
            yield from _value(f"var {name}", variable.value, inner)
        else:
            yield f"{inner}var {name}, of type {variable.type}", variable.origin
    for name, component in definition.components.items():
        yield f"{inner}<{name}>", component.origin
        for field, value in component.values.items():
            yield from _value(field, value, inner + "  ")
        for item in component.child_elements.values():
            yield f"{inner}  <{item.spec.name}>", item.origin
            for field, value in item.values.items():
                yield from _value(field, value, inner + "    ")
    for rule in sorted(definition.rules, key=lambda rule: rule.order):
        details = "".join(f' {k}="{v.text}"' for k, v in rule.values.items() if k != "event")
        details += f", in the state {rule.state}" if rule.state else ""
        event = "" if "when" in rule.values else f" {rule.event}"
        yield f"{inner}on{event}{details}", rule.origin
    yield from _children(definition.children, inner)


def _children(children: list[Definition | RepeatDefinition], indent: str) -> Iterator[Row]:
    for child in children:
        if isinstance(child, Definition):
            yield from _definition(child, indent)
        else:
            yield f"{indent}repeat {child.count.text}", child.count.origin
            yield from _children(child.children, indent + "  ")


def _value(name: str, value: Value, indent: str) -> Iterator[Row]:
    yield f"{indent}{name} = {value.text}", value.origin
    if value.base and "base" in value.text:
        yield from _value("base", value.base, indent + "  ")
