"""`game.functions`, `game.actions` and `game.vars`, whose attributes are looked up in the game."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, Protocol

from engine.errors import UnknownName, suggest
from engine.language.calls import call_action, call_function, callable_actions
from engine.runtime.scene import SceneInstance
from engine.schema.spec import Role, Spec
from engine.schema.values import copy_if_mutable
from engine.world.variables import Variables


class _Game(Protocol):
    @property
    def scene_instance(self) -> SceneInstance: ...

    def acting(self, before: bool = True, after: bool = True) -> AbstractContextManager[None]: ...


class _Namespace:
    __slots__ = ("_game",)

    def __init__(self, game: _Game) -> None:
        self._game = game

    def _specs(self) -> Mapping[str, Spec]:
        raise NotImplementedError

    def _spec(self, name: str) -> Spec:
        """Looked up at each call, since a live edit can replace a plugin."""
        raise NotImplementedError

    def _call(self, name: str, /, *arguments: Any, **named: Any) -> Any:
        raise NotImplementedError

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_"):
            raise AttributeError(name)
        return partial(self._call, self._spec(name.removesuffix("_")).name)

    def __dir__(self) -> list[str]:
        return list(self._specs())


class FunctionAccess(_Namespace):
    __slots__ = ()

    def _specs(self) -> Mapping[str, Spec]:
        return self._game.scene_instance.program.registry[Role.FUNCTION]

    def _spec(self, name: str) -> Spec:
        if spec := self._specs().get(name):
            return spec
        raise UnknownName(f"There is no function '{name}'.{suggest(name, self._specs())}")

    def _call(self, name: str, /, *arguments: Any, **named: Any) -> Any:
        game, spec = self._game, self._spec(name)
        # A `steady` function reads no entity, unless it takes their positions.
        if spec.is_built_in and spec.options["steady"] and not spec.options.get("of_positions"):
            return call_function(game.scene_instance, spec, *arguments, **named)  # needs no world
        with game.acting(after=not spec.is_built_in):
            return call_function(game.scene_instance, spec, *arguments, **named)


class ActionAccess(_Namespace):
    __slots__ = ()

    def _specs(self) -> Mapping[str, Spec]:
        return callable_actions(self._game.scene_instance.program.registry)

    def _spec(self, name: str) -> Spec:
        registry = self._game.scene_instance.program.registry
        if spec := registry[Role.ACTION].get(name):
            return spec
        spec = registry[Role.ELEMENT].get(name)
        if spec and hasattr(spec.target, "perform"):
            return spec
        if spec and spec.options.get("is_action"):
            raise UnknownName(f"<{name}> is control flow. Use Python's own, or call a <routine>.")
        raise UnknownName(f"There is no action '{name}'.{suggest(name, self._specs())}")

    def _call(self, name: str, /, *arguments: Any, **named: Any) -> Any:
        with self._game.acting():
            return call_action(self._game.scene_instance, self._spec(name), *arguments, **named)


class VariableAccess:
    """The variables of the game or of the scene. A list or table is read as a copy."""

    __slots__ = ("_game", "_owner")
    _game: _Game
    _owner: str

    def __init__(self, game: _Game, owner: str) -> None:
        object.__setattr__(self, "_game", game)
        object.__setattr__(self, "_owner", owner)

    def _variables(self, name: str = "") -> Variables:
        variables = self._game.scene_instance.world.variables_by_owner[self._owner]
        if name and name not in variables.stored and name not in variables.data:
            hint = suggest(name, dir(self))
            raise UnknownName(f"The {self._owner} has no variable '{name}'.{hint}")
        return variables

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        with self._game.acting(after=False):
            return copy_if_mutable(self._variables(name).get(name))

    def __setattr__(self, name: str, value: Any) -> None:
        with self._game.acting():
            self._variables(name).set(name, value, self._game.scene_instance.world.value_context)

    def __dir__(self) -> list[str]:
        return [*self._variables().stored, *self._variables().data]
