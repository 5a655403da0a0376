"""Checks `parent_has`: that a component's entity has a parent with the component it needs."""

from collections.abc import Iterable

from engine.compiler.catalog import Catalog
from engine.compiler.inheritance import Definition, RepeatDefinition
from engine.compiler.spawns import SpawnSite


def verify_nesting(catalog: Catalog, sites: list[SpawnSite], spawned: list[Definition]) -> None:
    if "reparent" in catalog.game_def.action_tags or catalog.registry.has_plugins:
        return  # the parent could change at run time

    def verify(
        children: Iterable[Definition | RepeatDefinition], parent: Definition | None
    ) -> None:
        """`parent` is None if it is known only at run time."""
        for child in children:
            if isinstance(child, RepeatDefinition):
                verify(child.children, parent)
                continue
            for name, component in child.components.items():
                wanted = component.spec.options["parent_has"]
                is_unsure = not parent or parent.incomplete or any(map(catalog.may_gain, wanted))
                if (
                    wanted
                    and not is_unsure
                    and parent
                    and parent.components.keys().isdisjoint(wanted)
                ):
                    message = f"'{child.label}' has a <{name}>, so it belongs inside an entity"
                    catalog.report.add(child.node.origin, f"{message} with a <{wanted[0]}>.")
            verify(child.children, child)

    for scene in catalog.scenes.values():
        verify(scene.children, scene)
    for site in sites:
        verify([catalog.spawns[site.node]], None if site.has_parent else catalog.game)
    for definition in spawned:
        verify(definition.children, definition)
