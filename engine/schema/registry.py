"""The components, actions, events, functions and systems that one game can use."""

import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import TypeVar

from engine.errors import GameError, Invalid, Origin, Problem, Source, suggest
from engine.schema.field_types import non_optional
from engine.schema.spec import FIELD_HINT, FieldSpec, Role, Spec, spec_of
from engine.schema.values import EntityBase

T = TypeVar("T")

_RESERVED_TAGS = {  # by role: the built-in tags that can appear in the same places
    Role.COMPONENT: ("var", "on", "state", "entity", "repeat"),
    Role.EXPANSION: ("var", "on", "entity", "repeat"),
    Role.ACTION: ("var", "else"),
}
_RENAMED_ROLES = Role.COMPONENT, Role.EVENT, Role.DECLARATION
# The language refers to these modules' elements by name, so a plugin cannot have them renamed.
_FIXED_MODULES = "engine.features.input.controls", "engine.features.input.keymap"


def _can_hide(spec: Spec, existing: Spec) -> bool:
    """Whether `spec` is a plugin's, and may take the name of the built-in `existing`."""
    if spec.is_built_in or not existing.is_built_in:
        return False
    module = existing.target.__module__
    is_feature = module.startswith("engine.features.") and module not in _FIXED_MODULES
    is_feature |= existing.name == "language"  # the core declares it, but can do without
    return spec.role in (Role.FUNCTION, Role.ACTION) or (spec.role in _RENAMED_ROLES and is_feature)


class Registry:
    def __init__(self) -> None:
        self._specs: dict[Role, dict[str, Spec]] = {role: {} for role in Role}
        self._overridden: dict[tuple[Role, str], Spec] = {}
        self.in_order: list[Spec] = []  # of every role, as they were registered
        # By role: the new name of each built-in one that a plugin hides.
        self.renamed: dict[Role, dict[str, str]] = {role: {} for role in _RENAMED_ROLES}
        self.has_plugins = False
        self.plugin_paths: list[Path] = []
        self.plugin_modules: list[ModuleType] = []

    def __getitem__(self, role: Role) -> dict[str, Spec]:
        return self._specs[role]

    def collect(self, members: Iterable[object]) -> None:
        """Registers the decorated classes and functions among a module's members.

        A plugin's spec *hides* (shadows) a built-in one of the same name, so that a name added in
        a new release of the engine breaks no game.
        """
        for spec in filter(None, map(spec_of, members)):
            if spec.options.get("is_child_element") or self.hidden(spec.role, spec.name) is spec:
                continue  # a child element is reached through its parent's spec
            existing = self[spec.role].get(spec.name)
            if existing is spec:
                continue
            if existing and _can_hide(spec, existing):
                self._hide(existing)
            elif existing := existing or self._clashing_element(spec):
                raise Invalid(
                    f"The {spec.role} '{spec.name}' has the name of one in "
                    f"{existing.target.__module__}. Rename it."
                )
            self[spec.role][spec.name] = spec
            self.in_order.append(spec)

    def _hide(self, spec: Spec) -> None:
        """Hides a built-in spec. One that the engine's systems still use is kept, renamed."""
        self._overridden[spec.role, spec.name] = spec
        if spec.role in _RENAMED_ROLES:
            name = self.renamed[spec.role][spec.name] = f"built_in_{spec.name}"
            self[spec.role][name] = replace(spec, name=name)

    def hidden(self, role: Role, name: str) -> Spec | None:
        """The built-in spec that a plugin hides. The engine's libraries go on using it."""
        return self._overridden.get((role, name))

    def leave_event_to_game(self, name: str) -> None:
        """Hides a built-in event that `gives_way`, since the game emits one of that name."""
        spec = self[Role.EVENT].get(name)
        if spec and spec.is_built_in and getattr(spec.target, "gives_way", False):
            self._hide(self[Role.EVENT].pop(name))

    def hidden_referent(self, spec: Spec, name: str) -> str | None:
        """The declaration that a built-in element's field refers to, if a plugin hides it."""
        if not (self.renamed[Role.DECLARATION] and spec.is_built_in and name in spec.fields):
            return None
        referent = getattr(non_optional(spec.fields[name].field_type), "to", None)
        return referent if referent in self.renamed[Role.DECLARATION] else None

    def _clashing_element(self, spec: Spec) -> Spec | None:
        """The built-in element, if any, that has the same tag and is allowed in the same place."""
        may_clash = spec.role is Role.DECLARATION or spec.name in _RESERVED_TAGS.get(spec.role, ())
        return self[Role.ELEMENT].get(spec.name) if may_clash else None

    def resolve_class(self, cls: type[T]) -> type[T]:
        """Maps a class from another import of a plugin file to this game's copy of that class."""
        package, _, stem = getattr(cls, "__module__", "").rpartition(".")
        for module in () if package.startswith("engine.") else self.plugin_modules:
            if module.__name__.endswith(f".{stem}"):
                with suppress(AttributeError):
                    return attrgetter(cls.__qualname__)(module)  # type: ignore[no-any-return]
        return cls

    @cached_property
    def systems_in_order(self) -> list[Spec]:
        """Sorted by `before` and `after`, and otherwise in the order of registration."""
        specs = {spec.target: spec for spec in self[Role.SYSTEM].values()}
        earlier = {cls: list(spec.options["after"]) for cls, spec in specs.items()}
        for cls, spec in specs.items():
            for other in spec.options["before"]:
                earlier.setdefault(other, []).append(cls)
        ordered: dict[type, None] = {}

        def visit(cls: type, visiting: tuple[type, ...]) -> None:
            if cls in visiting:
                message = f"'before' and 'after' put {cls.__name__} before itself."
                raise Invalid(message).at(self.origin_of(cls))
            if cls in specs and cls not in ordered:
                for other in earlier[cls]:
                    visit(other, (*visiting, cls))
                ordered[cls] = None

        for cls in specs:
            visit(cls, ())
        return list(map(specs.__getitem__, ordered))

    @property
    def scene_fields(self) -> dict[str, FieldSpec]:
        return {name: f for spec in self[Role.SETTINGS].values() for name, f in spec.fields.items()}

    def locate_in_plugin(self, error: BaseException, during: str = "") -> GameError | None:
        """If the traceback passes through a plugin, a GameError that points at that line."""
        if isinstance(error, GameError) and not isinstance(error, Invalid):
            return error
        frames = [(f.filename, f.lineno) for f in traceback.extract_tb(error.__traceback__)]
        cause = str(error)
        if isinstance(error, SyntaxError) and error.filename:
            frames.append((error.filename, error.lineno))
            cause = error.msg
        if not isinstance(error, Invalid):
            cause = f"{type(error).__name__}: {cause}{self._hint(error)}"
            cause += "".join(f" ({note})" for note in getattr(error, "__notes__", ()))
        for filename, line in reversed(frames):
            if origin := self._plugin_origin(Path(filename), line or 1):
                return GameError(Problem(cause + during, origin))
        return None

    def _hint(self, error: BaseException) -> str:
        """What to do about one of Python's own errors, which know nothing of the engine."""
        if isinstance(error, KeyError) and error.args and isinstance(error.args[0], EntityBase):
            return ". If this is for esper, give it the entity's number: entity.id."
        if not isinstance(error, AttributeError):
            return ""
        if error.name and error.obj is not None:
            for space in ("vars", "functions", "actions"):  # of a game
                if hasattr(type(error.obj), space) and error.name in dir(getattr(error.obj, space)):
                    return f". Write game.{space}.{error.name}."
            hint = suggest(error.name, [name for name in dir(error.obj) if name[0] != "_"])
            return f".{hint}" * bool(hint)
        for spec in self[Role.COMPONENT].values():  # an assignment's error has only its text
            if str(error).startswith(f"'{spec.target.__name__}' object"):
                return f". A component holds only its fields. {FIELD_HINT}"
        return ""

    @contextmanager
    def locating_plugin_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if (located := self.locate_in_plugin(error)) not in (None, error):
                raise located from error
            raise

    def origin_of(self, cls: type) -> Origin | None:
        """Where a plugin defines a system. None for a built-in system."""
        code = getattr(getattr(cls, "process", None), "__code__", None)
        return code and self._plugin_origin(Path(code.co_filename), code.co_firstlineno)

    def _plugin_origin(self, path: Path, line: int) -> Origin | None:
        if not any(path.is_relative_to(plugin) for plugin in self.plugin_paths):
            return None
        shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
        return Origin(Source(shown, lambda: path.read_text("utf-8", "replace")), line)
