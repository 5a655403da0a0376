"""What can be done to an entity's source. Each kind of file has a subclass."""

from typing import NamedTuple

from engine.compiler.inheritance import Definition
from engine.compiler.nodes import Scope, Value
from engine.editor.edits import Edit
from engine.errors import Invalid, Origin

VARIABLES = "var"  # stands for the component of a variable


class Field(NamedTuple):
    component: str  # a tag, or VARIABLES, or empty for an attribute such as `x`
    name: str

    @property
    def path(self) -> str:
        """As `<set name>` has it, after the entity."""
        return self.name if self.component in ("", VARIABLES) else f"{self.component}.{self.name}"

    def value_in(self, definition: Definition) -> Value | None:
        """What is written for it, here or in a template. None if it has its default."""
        if self.component == VARIABLES:
            variable = definition.variables.get(self.name)
            return variable.value if variable else None
        if self.component:
            component = definition.components.get(self.component)
            return component.values.get(self.name) if component else None
        node = definition.node
        if self.name == "name":
            return Value(node.name, node.origin.at("name"), Scope()) if node.name else None
        return {"tags": node.tags, "extends": node.extends}.get(
            self.name, definition.values.get(self.name)
        )


class EntitySource:
    """This base class changes nothing, and says why. It is for a map or a generated entity."""

    def __init__(self, definition: Definition, why_locked: str = "") -> None:
        self.definition, self.why_locked = definition, why_locked
        self.origin = definition.node.origin

    def _refusal(self) -> Invalid:
        reason = self.why_locked or f"That cannot be done in {self.origin.source.path.name}."
        return Invalid(f"'{self.definition.label}' stays as it is. {reason}")

    def is_own(self, field: Field) -> bool:
        """Whether the field is written on this entity itself, and is not inherited."""
        return False

    def write(self, edit: Edit, field: Field, text: str | None) -> None:
        """Writes a value as it is typed in XML. None goes back to the template's or the default."""
        raise self._refusal()

    def adjust(self, edit: Edit, changes: dict[Field, tuple[float, float]]) -> None:
        """Takes numbers from what they are now to new values, as a drag does."""
        raise self._refusal()

    def add_component(self, edit: Edit, tag: str, fields: dict[str, str]) -> None:
        raise self._refusal()

    def remove_component(self, edit: Edit, tag: str, is_inherited: bool) -> None:
        raise self._refusal()

    def delete(self, edit: Edit) -> None:
        raise self._refusal()

    def duplicate(self, edit: Edit, taken_names: set[str]) -> None:
        """The copy gets names that are not taken, and they are added to that set."""
        raise self._refusal()

    def xml(self) -> str:
        """For the clipboard."""
        raise self._refusal()

    def reparent(self, edit: Edit, parent: Origin, attributes: dict[str, str | None]) -> None:
        """`attributes` keep it where it is, in its new parent's space."""
        raise self._refusal()
