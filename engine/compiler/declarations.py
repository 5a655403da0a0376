"""Builds the elements whose values are fixed at load, such as `<material>`, and runs `check`s."""

from collections.abc import Mapping
from typing import Any

from engine.compiler import nodes
from engine.compiler.attributes import compile_binding, compile_literal, fixed
from engine.compiler.catalog import Catalog
from engine.compiler.codegen import VARIABLE, Expression
from engine.errors import GameError
from engine.schema.field_types import Binding, required
from engine.schema.spec import Role, Spec


class DeclarationBuilder:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog, self.registry = catalog, catalog.registry
        self._built: dict[nodes.ComponentDef, Any] = {}

    def build(self, part: nodes.ComponentDef) -> Any:
        """An element whose values are fixed at load. `origin_of` says where it was written."""
        if part not in self._built:
            spec, written = part.spec, self.listed(part)
            for name, value in part.values.items():
                written[name] = None
                with self.catalog.report.catching(value.origin):
                    stored = compile_literal(self.catalog, value, spec.fields[name])
                    if isinstance(binding := required(spec.fields[name].kind), Binding):
                        compile_binding(self.catalog, stored, binding, value, has_self=False)
                    written[name] = fixed(stored, spec.fields[name].kind, value.origin)
            with self.catalog.report.catching(part.origin):
                self.run_check(spec, written, {})
            self._built[part] = spec.build({k: v.constant for k, v in written.items() if v})
            self._built[part]._origin = part.origin
        return self._built[part]

    def listed(self, part: nodes.ComponentDef) -> dict[str, Expression | None]:
        """Its child elements, as the value of their field."""
        if not (part.listed and part.spec.listed):
            return {}
        name, fields = part.spec.listed[0], part.spec.listed[1].fields.values()
        built = map(self.build, part.listed.values())
        # One that lacks a field has been reported, and would only trip up the holder's check.
        items = tuple(item for item in built if all(hasattr(item, f.python_name) for f in fields))
        return {name: fixed(items, part.spec.fields[name].kind, part.origin)}

    def run_check(
        self,
        spec: Spec,
        written: Mapping[str, Expression | None],
        siblings: Mapping[str, Mapping[str, Expression | None]],
        variables: Mapping[str, Any] | None = None,
    ) -> None:
        """Calls a declaration's own `check`, if it has one."""

        def plain(of: Spec, values: Mapping[str, Expression | None]) -> dict[str, Any]:
            return {
                name: of.fields[name].kind.to_python(value.constant)
                if value and value.constant is not VARIABLE
                else ...
                for name, value in values.items()
            }

        if check := getattr(spec.target, "check", None):
            specs = self.registry[Role.COMPONENT]
            others = {name: plain(specs[name], values) for name, values in siblings.items()}
            try:
                check(plain(spec, written), others | {"var": variables or {}})
            except GameError:
                raise
            except Exception as error:
                raise self.registry.blame(error) or error from error
