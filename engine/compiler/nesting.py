"""Checks the components that work only under a parent which has one of their `_parent_has`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from engine.compiler.inheritance import Definition, Repeated

if TYPE_CHECKING:
    from engine.compiler.program import Program


def verify_nesting(program: "Program") -> None:
    catalog = program.catalog
    if "reparent" in catalog.document.used or catalog.registry.has_plugins:
        return  # a start rule could still put it right

    def verify(children: Iterable[Definition | Repeated], parent: Definition | None) -> None:
        """`parent` is None where only playing can tell."""
        for child in children:
            if isinstance(child, Repeated):
                verify(child.children, parent)
                continue
            for name, part in child.parts.items():
                wanted = getattr(part.spec.target, "_parent_has", ())
                is_unsure = not parent or parent.incomplete or any(map(catalog.may_gain, wanted))
                if wanted and not is_unsure and parent and parent.parts.keys().isdisjoint(wanted):
                    message = f"'{child.label}' has a <{name}>, so it belongs inside an entity"
                    catalog.report.add(child.thing.origin, f"{message} with a <{wanted[0]}>.")
            verify(child.children, child)

    for scene in catalog.scenes.values():
        verify(scene.children, scene)
    for spawn, thing, _ in program.spawns:
        verify([catalog.spawns[thing]], None if spawn.parent else catalog.game)
    for _, made in program.spawned:
        verify(made.children, made)
