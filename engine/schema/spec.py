"""`Spec`: the name, fields and options of a decorated class or function."""

import dataclasses
import inspect
import re
import types
import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property, lru_cache
from typing import Annotated, Any, ClassVar, Literal

import numpy as np

from engine.errors import Invalid
from engine.schema import field_types
from engine.schema.field_types import NO_CONTEXT, FieldType
from engine.schema.values import EntityBase, SceneBase, ValueType, copy_if_mutable

REQUIRED: Any = inspect.Parameter.empty
FIELD_HINT = "A field has a type, and a name with no _ first, as in speed: float = 1."

_BUILT_IN_TYPES: dict[Any, FieldType] = {
    float: field_types.Number(),
    int: field_types.WholeNumber(),
    bool: field_types.BoolType(),
    str: field_types.TextType(),
    list: field_types.PythonListType(),
    np.ndarray: field_types.ArrayType(),
    dict: field_types.PythonTableType(),
    field_types.File: field_types.FileType(),
    Any: FieldType(),
    object: FieldType(),
}


class Role(StrEnum):
    ELEMENT = "element"  # built into the language, such as <scene> or <if>
    COMPONENT = "component"
    DECLARATION = "declaration"
    SETTINGS = "scene settings"
    EXPANSION = "expansion"
    ACTION = "action"
    EVENT = "event"
    FUNCTION = "function"
    SYSTEM = "system"
    SAVED = "saved resource"
    DRAWABLE = "drawable"
    PASS = "render pass"


@dataclass(frozen=True)
class OneOf:
    """Annotates mutually exclusive fields: setting one clears the rest of its group."""

    group: str


INTERNAL = "kept"  # annotates a field that only the engine sets, which is no XML attribute


class ChildElements(FieldType):
    """A field written as child elements, whose class is decorated with `@element`."""

    type = ValueType.LIST

    def __init__(self, cls: Any) -> None:
        self.spec: Spec = vars(cls)["__engine_spec__"]
        self.spec.options["is_child_element"] = True
        self.label = f"<{self.spec.name}> elements"

    def accept(self, value: Any, context: field_types.ValueContext) -> Any:
        if not isinstance(value, tuple) or any(
            type(item) is not self.spec.target for item in value
        ):
            raise Invalid(f"This is written as {self.label}, and stays as it is.")
        return value

    def to_expression(self, stored: Any) -> list[str]:
        return [getattr(item, "name", self.spec.name) for item in stored]


@dataclass(frozen=True)
class FieldSpec:
    name: str  # as XML spells it: `as_` in Python is `as`
    python_name: str
    field_type: FieldType
    default: Any  # in stored form, or REQUIRED
    group: str | None = None  # its `OneOf` group
    is_attribute: bool = True


@dataclass(eq=False)
class Spec:
    role: Role
    name: str
    target: Any  # the decorated class or function
    fields: dict[str, FieldSpec] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def doc(self) -> str:
        return " ".join((self.target.__doc__ or "").split())

    @cached_property
    def is_built_in(self) -> bool:
        return str(self.target.__module__).startswith("engine.")

    @cached_property
    def field_docs(self) -> dict[str, str]:
        """The docstring under each field. Python keeps none, so this reads the source."""
        import ast
        import itertools
        import textwrap

        docs = {}
        for owner in reversed(self.target.__mro__[:-1]):
            try:
                tree: Any = ast.parse(textwrap.dedent(inspect.getsource(owner)))
            except (OSError, TypeError):
                continue
            for pair in itertools.pairwise(tree.body[0].body):
                match pair:
                    case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(doc))):
                        docs[name.removesuffix("_")] = " ".join(doc.split())
        return docs

    @cached_property
    def attributes(self) -> dict[str, FieldSpec]:
        return {name: field for name, field in self.fields.items() if field.is_attribute}

    @cached_property
    def child_elements(self) -> tuple[str, "Spec"] | None:
        """The name of the field that holds the child elements, and their spec."""
        lists = (
            (f.name, f.field_type.spec)
            for f in self.fields.values()
            if isinstance(f.field_type, ChildElements)
        )
        return next(lists, None)

    def exclusive_fields(self, name: str) -> list[str]:
        """The fields that writing `name` clears."""
        group = self.fields[name].group
        fields = self.fields.values() if group else ()
        return [f.name for f in fields if f.group == group and f.name != name]

    @cached_property
    def exclusive_positions(self) -> list[tuple[int, list[int]]]:
        """`exclusive_fields` by field index, for each field that has any."""
        names = list(self.fields)
        others = (list(map(names.index, self.exclusive_fields(name))) for name in names)
        return [(at, positions) for at, positions in enumerate(others) if positions]

    def build(self, stored: Mapping[str, Any]) -> Any:
        """An instance of the class, from values in stored form."""
        values = {}
        for f in self.fields.values():
            value = stored.get(f.name, f.default)
            if value is not REQUIRED:
                values[f.python_name] = f.field_type.to_python(copy_if_mutable(value))
        return self.target(**values)


def spec_of(target: Any) -> Spec | None:
    """The spec of a decorated class or function. A subclass does not inherit it."""
    marked = isinstance(target, type | types.FunctionType)
    return vars(target).get("__engine_spec__") if marked else None


@lru_cache(1024)
def takes_scene(function: Callable[..., Any]) -> bool:
    """Whether a function has the parameter `scene: SceneInstance`."""
    annotation = getattr(function, "__annotations__", {}).get("scene")
    return isinstance(annotation, type) and issubclass(annotation, SceneBase)


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower().removesuffix("_")


def field_type_of(annotation: Any) -> FieldType:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Annotated:
        field_types_given = [extra for extra in arguments[1:] if isinstance(extra, FieldType)]
        return field_types_given[-1] if field_types_given else field_type_of(arguments[0])
    if origin is Literal and all(isinstance(option, str) for option in arguments):
        return field_types.Choice(*arguments)
    if origin in (typing.Union, types.UnionType):
        present = [argument for argument in arguments if argument is not type(None)]
        if len(present) > 1:
            return FieldType()
        inner = field_type_of(present[0])
        accepts_none = isinstance(inner, field_types.EntityType | field_types.TargetsType)
        return inner if accepts_none else field_types.OptionalType(inner)
    if origin is tuple and arguments == (float, float):
        return field_type_of(field_types.Pair)
    if isinstance(annotation, type) and issubclass(annotation, EntityBase):
        return field_types.EntityType()
    if (built_in := _BUILT_IN_TYPES.get(origin or annotation)) is None:
        name = annotation.__name__ if isinstance(annotation, type) else annotation
        raise Invalid(
            f"The type {name} cannot be written in XML. Use float, int, bool, str, list, dict, "
            "np.ndarray, Literal[…], engine.Color, engine.Pair, engine.File or engine.Entity."
        )
    return built_in


def make_field(python_name: str, annotation: Any, default: Any) -> FieldSpec:
    try:
        field_type = field_type_of(annotation)
        if isinstance(field_type, field_types.ArrayType):
            field_type = field_types.ArrayType(default)
        stored = default if default is REQUIRED else field_type.accept(default, NO_CONTEXT)
    except Invalid as error:
        raise Invalid(f"'{python_name}': {error}") from None
    extras = getattr(annotation, "__metadata__", ())
    group = next((extra.group for extra in extras if isinstance(extra, OneOf)), None)
    is_attribute = INTERNAL not in extras and not isinstance(field_type, ChildElements)
    return FieldSpec(
        python_name.removesuffix("_"), python_name, field_type, stored, group, is_attribute
    )


def class_fields(cls: type) -> dict[str, FieldSpec]:
    inherited = {
        f.python_name: f
        for base in reversed(cls.__mro__[1:])
        if (spec := spec_of(base))
        for f in spec.fields.values()
    }
    defaults = {name: getattr(cls, name) for name in dir(cls) if not name.startswith("_")}
    moved = getattr(cls, "__dataclass_fields__", {})  # @dataclass takes factories off the class
    declared = defaults | {name: f for name, f in moved.items() if callable(f.default_factory)}
    for name, value in declared.items():
        if isinstance(value, dataclasses.Field):
            default = value.default_factory() if callable(value.default_factory) else value.default
            defaults[name] = REQUIRED if default is dataclasses.MISSING else default
    if "__init__" in vars(cls) and not dataclasses.is_dataclass(cls):
        raise Invalid(f"{cls.__name__} cannot have an __init__. Give its fields defaults.")
    if hasattr(cls, "__post_init__"):
        raise Invalid(f"{cls.__name__} cannot have a __post_init__. Give its fields defaults.")
    fields = [
        inherited[name]
        if name in inherited and name not in inspect.get_annotations(cls)
        else make_field(name, annotation, defaults.get(name, REQUIRED))
        for name, annotation in typing.get_type_hints(cls, include_extras=True).items()
        if ClassVar not in (annotation, typing.get_origin(annotation)) and not name.startswith("_")
    ]
    return {f.name: f for f in fields}


def function_spec(function: Callable[..., Any], **options: Any) -> Spec:
    """Leading parameters named `game`, `scene` or `roll` (a random number) are the engine's."""
    hints = typing.get_type_hints(function, include_extras=True)
    spec = Spec(Role.FUNCTION, function.__name__.removesuffix("_"), function, {}, options)
    options.update(supplied=[], variadic=False, returns=field_type_of(hints.get("return", Any)))
    for name, parameter in inspect.signature(function).parameters.items():
        is_supplied = name in ("game", "roll") or (name == "scene" and takes_scene(function))
        if is_supplied and not spec.fields:
            options["supplied"].append(name)
        else:
            options["variadic"] = parameter.kind is parameter.VAR_POSITIONAL
            spec.fields[name] = make_field(name, hints.get(name, Any), parameter.default)
    return spec
