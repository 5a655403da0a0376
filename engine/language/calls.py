"""Calls any function or action from Python: checks the arguments by its spec, and then runs it."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from engine.compiler.elements import EXPRESSION_ATTRIBUTES
from engine.errors import Invalid, MissingEntity, suggest
from engine.language.arguments import check_names, to_stored
from engine.language.steps import run_declared
from engine.runtime.runs import Context, Run
from engine.runtime.scene import SceneInstance
from engine.schema.field_types import FieldType, TargetsType, WholeNumber
from engine.schema.registry import Registry
from engine.schema.spec import REQUIRED, FieldSpec, Role, Spec
from engine.world.entities import Entity, record
from engine.world.operations import position_of

_ONLY_IN_RULES = ("as", "wait")  # `as` names a local, and `wait` suspends the rule


def callable_actions(registry: Registry) -> Mapping[str, Spec]:
    """The actions that Python can call, by name: all but control flow."""
    elements = registry[Role.ELEMENT].items()
    built_in = {name: spec for name, spec in elements if hasattr(spec.target, "perform")}
    return built_in | registry[Role.ACTION]


def parameters_of(action: Spec) -> dict[str, FieldSpec]:
    """An action's fields, by Python keyword. Where XML holds an expression, Python gives a value.

    The first call also sets `options["takes_more"]`: whether the action accepts other keywords.
    """
    if "parameters" not in action.options:
        fields: Iterable[FieldSpec] = action.attributes.values()
        if action.role is Role.ELEMENT:
            fields = [
                replace(f, field_type=FieldType()) if f.name in EXPRESSION_ATTRIBUTES else f
                for f in fields
                if f.name not in _ONLY_IN_RULES
            ]
        action.options["parameters"] = {f.python_name: f for f in fields}
        method = action.target.perform if action.role is Role.ELEMENT else action.target.run
        action.options["takes_more"] = bool(inspect.getfullargspec(method).varkw)
    return action.options["parameters"]  # type: ignore[no-any-return]


def call_function(scene: SceneInstance, spec: Spec, /, *arguments: Any, **named: Any) -> Any:
    options, fields, world = spec.options, list(spec.fields.values()), scene.world
    if options["variadic"]:
        fields[-1:] = fields[-1:] * max(len(arguments) - len(fields) + 1, 1)
    if named or len(arguments) != len(fields):
        arguments = _in_order(spec, fields, arguments, named)
    values = [
        field.field_type.to_python(to_stored(spec, field, value, world))
        for field, value in zip(fields, arguments, strict=True)
    ]
    if options.get("of_positions"):
        values = [position_of(Run, value) for value in values]
    for name in reversed(options["supplied"]):
        is_roll, receiver = name == "roll", scene if name == "scene" else scene.game.api
        values.insert(0, world.random(scene.owner.row) if is_roll else receiver)
    result, returns = _call_reporting_math_errors(spec, spec.target, *values), options["returns"]
    if spec.is_built_in:  # expressions have only floats, but Python counts with ints
        return int(result) if isinstance(returns, WholeNumber) else result
    try:
        return returns.to_python(returns.accept(result, world.value_context))
    except Invalid as error:
        raise Invalid(f"The plugin's {spec.name}() gave a wrong result. {error}") from None


def _call_reporting_math_errors(spec: Spec, function: Callable[..., Any], *values: Any) -> Any:
    try:
        return function(*values)
    except (ArithmeticError, ValueError) as error:
        if not spec.is_built_in:
            raise
        raise Invalid(f"{spec.name}() has no answer for these arguments: {error}.") from None


def _in_order(
    spec: Spec, fields: list[FieldSpec], arguments: tuple[Any, ...], named: dict[str, Any]
) -> tuple[Any, ...]:
    """The arguments as one positional tuple, filled in from the keywords and the defaults."""
    if len(arguments) > len(fields):
        signature = f"{spec.name}({', '.join(spec.fields)})"
        raise Invalid(f"{signature} cannot take {len(arguments)} argument(s).")
    rest = []
    for field in fields[len(arguments) :]:
        if field.python_name in named:
            rest.append(named.pop(field.python_name))
        elif field.default is not REQUIRED:
            rest.append(field.field_type.to_python(field.default))
        elif named.keys() <= spec.fields.keys():
            raise Invalid(f"{spec.name}() needs '{field.python_name}'.")
    for name in named:
        if name in spec.fields:
            raise Invalid(f"{spec.name}() was given '{name}' twice.")
        raise Invalid(f"{spec.name}() has no parameter '{name}'.{suggest(name, spec.fields)}")
    return (*arguments, *rest)


def call_action(scene: SceneInstance, spec: Spec, /, *subject: Any, **named: Any) -> Any:
    """`subject` is what the action takes as `self`: an entity, a `Context` or nothing."""
    run, parameters = _run_for(scene, spec, subject), parameters_of(spec)
    more = {}
    if spec.options["takes_more"]:
        more = {name: named.pop(name) for name in list(named) if name not in parameters}
    if "target" in parameters and named.get("target", ()) is None:  # must not fall back to `self`
        raise MissingEntity(f"The 'target' of {spec.name}() is None. Test it, or leave it out.")
    given = {
        name: value
        for name, value in named.items()
        if value is not None or name not in parameters or parameters[name].default is not None
    }
    check_names(spec, parameters, given, needs_all=True)
    stored = {
        parameters[name].name: to_stored(spec, parameters[name], value, scene.world)
        for name, value in given.items()
    }
    if spec.role is Role.ELEMENT:
        return spec.build(stored).perform(run, **more)
    if check := getattr(spec.target, "check", None):
        check({name: _as_checked(spec.fields[name], value) for name, value in stored.items()}, {})
    if (component := spec.options["needs"]) and "target" not in stored:
        if not run.record.id:
            raise Invalid(
                f"{spec.name}() needs an entity with <{component}> as its first argument."
            )
        if not scene.world.stores[component].has(run.record.row):
            raise Invalid(f"'{run.record.label}' has no <{component}>, which {spec.name}() needs.")
    return run_declared(spec, stored, run)


def _as_checked(field: FieldSpec, stored: Any) -> Any:
    """A value as a `check` method gets it at load, when there are no entities yet."""
    return ... if isinstance(field.field_type, TargetsType) else field.field_type.to_python(stored)


def _run_for(scene: SceneInstance, spec: Spec, subject: tuple[Any, ...]) -> Run:
    match subject:
        case ():
            return Run(scene, scene.owner)
        case (Entity() | None as entity,):
            return Run(scene, record(entity, scene.world))
        case (Context(entity, other, event),):
            owner = scene.owner if entity is None else record(entity, scene.world)
            return Run(scene, owner, None if other is None else other._record, event)
    keywords = ", ".join(f"{name}=…" for name in list(parameters_of(spec))[:2])
    hint = f" Give the rest by name, as in {spec.name}({keywords})." * bool(keywords)
    raise Invalid(f"Only an entity or a context goes before the keywords of an action.{hint}")
