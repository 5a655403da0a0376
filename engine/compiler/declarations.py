"""Builds elements whose values are fixed at load, such as `<material>`, and runs their checks."""

from collections.abc import Mapping
from typing import Any

from engine.assets.fonts.stack import listed
from engine.compiler import nodes
from engine.compiler.attributes import compile_binding, compile_literal, constant_expression
from engine.compiler.catalog import Catalog
from engine.compiler.codegen import NOT_CONSTANT, Expression
from engine.compiler.elements import Language
from engine.errors import GameError
from engine.schema.field_types import Binding, non_optional
from engine.schema.spec import Role, Spec


class DeclarationBuilder:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog, self.registry = catalog, catalog.registry
        self._built: dict[nodes.ComponentDef, Any] = {}
        self._game_fields: dict[str, Any] = {}  # the attributes of `<game>`, which is built first

    def build(self, node: nodes.ComponentDef) -> Any:
        """An instance of the element's class. `origin_of` tells where it was written."""
        if node not in self._built:
            spec, written = node.spec, self.child_elements(node)
            for name, value in node.values.items():
                written[name] = None
                with self.catalog.report.catching(value.origin):
                    stored = compile_literal(self.catalog, value, spec.fields[name])
                    field_type = spec.fields[name].field_type
                    if isinstance(binding := non_optional(field_type), Binding):
                        compile_binding(self.catalog, stored, binding, value, has_self=False)
                    written[name] = constant_expression(stored, field_type, value.origin)
            with self.catalog.report.catching(node.origin):
                self.run_check(spec, written, {})
            self._built[node] = spec.build({k: v.constant for k, v in written.items() if v})
            self._built[node]._origin = node.origin
            if spec is self.registry[Role.ELEMENT]["game"]:
                self._game_fields = {
                    name: getattr(self._built[node], name, None) for name in written
                }
            elif spec.target is Language and (fonts := written.get("font")):
                self._game_fields["font"] = (
                    *listed(self._game_fields.get("font")),
                    *fonts.constant,
                )
        return self._built[node]

    def child_elements(self, node: nodes.ComponentDef) -> dict[str, Expression | None]:
        """An element's built children, as a constant for the field that holds them."""
        if not (node.child_elements and node.spec.child_elements):
            return {}
        name, fields = node.spec.child_elements[0], node.spec.child_elements[1].fields.values()
        built = map(self.build, node.child_elements.values())
        # A child with a missing field is already reported, and would break its parent's `check`.
        items = tuple(item for item in built if all(hasattr(item, f.python_name) for f in fields))
        return {name: constant_expression(items, node.spec.fields[name].field_type, node.origin)}

    def run_check(
        self,
        spec: Spec,
        written: Mapping[str, Expression | None],
        siblings: Mapping[str, Mapping[str, Expression | None]],
        variables: Mapping[str, Any] | None = None,
    ) -> None:
        """Calls the class's static `check` method, if it has one. Computed values are `...`."""

        def to_python(owner: Spec, values: Mapping[str, Expression | None]) -> dict[str, Any]:
            return {
                name: owner.fields[name].field_type.to_python(value.constant)
                if value and value.constant is not NOT_CONSTANT
                else ...
                for name, value in values.items()
            }

        if check := getattr(spec.target, "check", None):
            specs = self.registry[Role.COMPONENT]
            others = {name: to_python(specs[name], values) for name, values in siblings.items()}
            try:
                check(
                    to_python(spec, written),
                    others | {"var": variables or {}, "game": self._game_fields},
                )
            except GameError:
                raise
            except Exception as error:
                raise self.registry.locate_in_plugin(error) or error from error
