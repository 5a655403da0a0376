"""The decorators that declare elements, actions, events, functions and systems.

A decorator only attaches a `Spec`. Each game's `Registry` then collects the specs of its modules.
"""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeVar, dataclass_transform, get_args, get_type_hints, overload

from engine.errors import Invalid, Origin, unknown
from engine.schema.spec import Role, Spec, class_fields, function_spec, snake_case, spec_of

Stage = Literal[
    "setup",
    "opening",
    "input",
    "timers",
    "rules",
    "update",
    "motion",
    "physics",
    "late",
    "settling",
    "removal",
    "arrival",
    "language",
    "snapshot",
    "space",
    "frame",
]
STAGES: tuple[Stage, ...] = get_args(Stage)
TICK_STAGES = STAGES[STAGES.index("input") : STAGES.index("late") + 1]
ClockName = Literal["scene", "real", "both"]

C = TypeVar("C", bound=type)
F = TypeVar("F", bound=Callable[..., Any])


def attach_spec(target: Any, spec: Spec) -> None:
    target.__engine_spec__ = spec


def origin_of(element: object) -> Origin | None:
    """Where a declaration, or one of its child elements, was written."""
    return getattr(element, "_origin", None)


def _is_built_in(cls: type) -> bool:
    """Whether a class is the engine's own. Those skip signature checks, which slow start-up."""
    return cls.__module__.startswith("engine.")


def require_method(cls: type, name: str, *parameters: str) -> None:
    if _is_built_in(cls):
        return
    method: Any = getattr(cls, name, None)
    try:
        inspect.signature(method).bind(*parameters)
        if method.__module__ != "esper":  # esper's base method only raises
            return
    except TypeError:
        pass
    raise Invalid(f"{cls.__name__} must be a class with a method {name}({', '.join(parameters)}).")


def _declare_class(cls: C, role: Role, **options: Any) -> C:
    name = vars(cls).get("_xml_name") or snake_case(cls.__name__)
    spec = Spec(role, name, cls, class_fields(cls), options)

    def initialise(self: Any, **values: Any) -> None:
        vars(self).update(values)

    def describe(self: Any) -> str:
        values = (getattr(self, field.python_name, None) for field in spec.fields.values())
        return f"{cls.__name__}({', '.join(map(repr, values))})"

    cls.__init__ = initialise  # type: ignore[misc]
    cls.__repr__ = describe  # type: ignore[assignment, method-assign]
    attach_spec(cls, spec)
    return cls


@dataclass_transform()
def shared_fields(cls: C) -> C:
    """A base class whose fields components inherit. This only tells type checkers about them."""
    return cls


@dataclass_transform(kw_only_default=True)
def element(cls: C) -> C:
    """A structural element such as `<scene>`, or an element of a `ChildElements` field."""
    return _declare_class(cls, Role.ELEMENT)


@dataclass_transform(kw_only_default=True)
def language_action(cls: C) -> C:
    """An action with its own compile step, such as `<if>`. It extends `LanguageAction`."""
    return _declare_class(cls, Role.ELEMENT, is_action=True)


@dataclass_transform(kw_only_default=True)
def declaration(cls: C) -> C:
    """A named top-level element, such as `<material>`. Read them with `game.declared(cls)`."""
    if "name" not in get_type_hints(cls):
        raise Invalid(f"The declaration {cls.__name__} needs a field called 'name'.")
    return _declare_class(cls, Role.DECLARATION)


@dataclass_transform(kw_only_default=True)
def expansion(cls: C) -> C:
    """A scene element that expands into entities at load, as `<level>` does.

    `expand(self, loader)` returns or yields the elements, which `loader.element` makes.
    """
    require_method(cls, "expand", "self", "loader")
    return _declare_class(cls, Role.EXPANSION)


@dataclass_transform(kw_only_default=True)
def scene_settings(cls: C) -> C:
    """Attributes for `<scene>`, which rules read and set as `scene.name`."""
    return _declare_class(cls, Role.SETTINGS)


@overload
def action(cls: C, /) -> C: ...
@overload
def action(*, needs: str | None = None, changes_entities: bool = True) -> Callable[[C], C]: ...
@dataclass_transform(kw_only_default=True)
def action(cls: Any = None, /, *, needs: str | None = None, changes_entities: bool = True) -> Any:
    """An action: its fields are the attributes, and `run(self, game, context)` does the work.

    `needs` names a component that `self` must have when the action is given no `target`.
    `changes_entities=False` promises that it changes no entity or variable, as with a sound.
    """

    def decorate(cls: C) -> C:
        require_method(cls, "run", "self", "game", "context")
        return _declare_class(cls, Role.ACTION, needs=needs, changes_entities=changes_entities)

    return decorate(cls) if cls else decorate


@overload
def event(cls: C, /) -> C: ...
@overload
def event(
    *,
    needs: str | None = None,
    has_other: bool | None = None,
    to_entities: bool = False,
    is_broadcast: bool = True,
    attributes: Sequence[str] = (),
) -> Callable[[C], C]: ...
@dataclass_transform(kw_only_default=True)
def event(
    cls: Any = None,
    /,
    *,
    needs: str | None = None,
    has_other: bool | None = None,
    to_entities: bool = False,
    is_broadcast: bool = True,
    attributes: Sequence[str] = (),
) -> Any:
    """An event that Python sends with `game.emit`. Rules read its fields as `event.name`.

    Loading checks the rules that listen for it against these:

    - `needs`: the component without which an entity never gets it.
    - `has_other`: whether rules can use `other`. True by default for a plugin's event.
    - `to_entities`: only entities receive it, never the game or a scene.
    - `is_broadcast`: false if it is always sent to particular entities.
    - `attributes`: attributes of `<on>`, such as `every`, that only this kind of event accepts.
    """

    def decorate(cls: C) -> C:
        return _declare_class(
            cls,
            Role.EVENT,
            needs=needs,
            has_other=not _is_built_in(cls) if has_other is None else has_other,
            to_entities=to_entities or bool(needs),
            is_broadcast=is_broadcast and not needs,
            attributes=attributes,
        )

    return decorate(cls) if cls else decorate


@overload
def function(target: F, /) -> F: ...
@overload
def function(
    *, columns: Callable[..., Any] | bool = False, steady: bool = False
) -> Callable[[F], F]: ...
def function(
    target: Any = None, /, *, columns: Callable[..., Any] | bool = False, steady: bool = False
) -> Any:
    """A function for expressions.

    `columns` is a version for NumPy arrays, or True if the function itself accepts arrays. `steady`
    promises that the result depends on no entity. Either lets a rule run on columns, as a batch.
    """

    def decorate(target: F) -> F:
        on_arrays = target if columns is True else columns or None
        attach_spec(
            target, function_spec(target, columns=on_arrays, steady=steady or bool(columns))
        )
        return target

    return decorate(target) if target else decorate


def query(*reads: str, on_batch: Callable[..., Any] | None = None) -> Callable[[F], F]:
    """A function that only reads the world. A batch calls it once, not once per entity.

    Its result depends only on which entities its selectors match, and on those that have one of
    the components in `reads`. `on_batch` is a version for arguments that differ between entities.
    It takes the `Batch` in place of the scene, and also in place of an argument that is `self`.
    """

    def decorate(target: F) -> F:
        attach_spec(target, function_spec(target, columns=on_batch, steady=False, reads=reads))
        return target

    return decorate


def function_of_positions(target: F) -> F:
    """A function whose arguments are entities or points, passed as objects with world `x`, `y`."""
    spec = function_spec(target, columns=target, steady=True, of_positions=True)
    attach_spec(target, spec)
    return target


def function_of_templates(target: F) -> F:
    """A function whose texts are quoted, and are compiled to a message with placeholders."""
    attach_spec(target, function_spec(target, columns=None, steady=True, of_templates=True))
    return target


@overload
def system(cls: C, /) -> C: ...
@overload
def system(
    *,
    stage: Stage = "update",
    needs: type | None = None,
    before: Sequence[type] = (),
    after: Sequence[type] = (),
    clock: ClockName = "scene",
) -> Callable[[C], C]: ...
def system(
    cls: Any = None,
    /,
    *,
    stage: Stage = "update",
    needs: type | None = None,
    before: Sequence[type] = (),
    after: Sequence[type] = (),
    clock: ClockName = "scene",
) -> Any:
    """An `esper.Processor` run in `stage`, and only while some entity has the component `needs`.

    `before` and `after` list other systems of that stage. With the `clock` "scene" it runs in each
    step of the scene, so it follows the time scale. With "real" it runs once a tick, at any scale.
    With "both" it runs whenever either would.
    """
    if clock not in get_args(ClockName):
        raise unknown("clock", clock, get_args(ClockName))
    for other in (*before, *after):
        if not (spec := spec_of(other)) or spec.options.get("stage") != stage:
            raise Invalid(f"'before' and 'after' list systems of the same stage, not {other!r}.")
    if stage not in STAGES:
        raise unknown("stage", stage, STAGES)
    if needs is not None and not spec_of(needs):
        raise Invalid(f"'needs' takes one class marked with @engine.component, not {needs!r}.")

    def decorate(cls: C) -> C:
        require_method(cls, "process", "self", "game")
        try:
            if not _is_built_in(cls):
                inspect.signature(cls).bind()
        except TypeError:
            message = f"{cls.__name__} is made with no arguments. Only process() is given the game."
            raise Invalid(message) from None
        name = f"{cls.__module__}.{cls.__qualname__}"
        options = {"stage": stage, "needs": needs, "before": before, "after": after, "clock": clock}
        attach_spec(cls, Spec(Role.SYSTEM, name, cls, options=options))
        return cls

    return decorate(cls) if cls else decorate


def saved(cls: C) -> C:
    """A class for `game.resource` whose `state` property, which is plain data, goes into saves.

    Loading calls `restore(self, state)` after the entities have been restored.
    """
    require_method(cls, "restore", "self", "state")
    name = vars(cls).get("_saved_name") or snake_case(cls.__name__).lstrip("_")
    spec = Spec(Role.SAVED, name, cls)
    if spec.is_built_in:  # a prefix, so that no plugin's class can clash with it
        spec.name = f"engine.{spec.name}"
    attach_spec(cls, spec)
    return cls
