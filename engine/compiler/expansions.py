"""Runs importers and generators, which turn one element of a scene into many as the game loads."""

import keyword
import random
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import numpy as np

from engine import file_cache
from engine.compiler.element_reader import attributes_of
from engine.compiler.elements import GLOBAL_NAMES, MAX_DEPTH
from engine.compiler.inheritance import Definition
from engine.compiler.nodes import Values
from engine.document import MAX_ELEMENTS, Element, XmlFile
from engine.errors import GameError, Invalid, Origin, Report
from engine.schema.field_types import EXPRESSION_WORDS, File, ValueContext
from engine.schema.frozen_arrays import FrozenArray
from engine.schema.registry import Registry
from engine.schema.spec import REQUIRED, Role, Spec
from engine.schema.values import checked_copy, to_literal
from engine.world.entities import READ_ONLY


@dataclass
class Template:
    """What an instance of a template has, after inheritance. Values are as they were written."""

    components: dict[str, dict[str, str]] = field(default_factory=dict)  # by tag, then by field
    variables: dict[str, str] = field(default_factory=dict)
    has_children: bool = False

    @classmethod
    def of(cls, definition: Definition) -> "Template":
        return cls(
            {
                tag: {name: value.text for name, value in component.values.items()}
                for tag, component in definition.components.items()
            },
            {name: v.value.text if v.value else "" for name, v in definition.variables.items()},
            bool(definition.children),
        )


@dataclass
class Loader:
    """What an expansion is given: the game's templates and declarations, and makers of elements."""

    origin: Origin  # of the element that is being expanded
    report: Report
    _top_level: Mapping[str, Mapping[str, Element]]
    _templates: Callable[[], Mapping[str, Template]]
    _registry: Registry
    _entity_names: Collection[str]  # in this scene
    _declare: Callable[[Element], str]

    @property
    def templates(self) -> Mapping[str, Template]:
        """By name. Those of the engine's libraries are left out."""
        return self._templates()

    def declared(self, tag: str) -> dict[str, dict[str, str]]:
        """The attributes of each top-level element with this tag, such as `material`, by name."""
        return {name: dict(each.attributes) for name, each in self._top_level.get(tag, {}).items()}

    def declare(self, element: Element) -> str:
        """Adds a declaration such as a `<layer>` to the game, unless an equal one has been added.

        Returns its name, which gains a number if the one that it was given is taken.
        """
        return self._declare(_checked(element))

    def free_name(
        self, text: str, of: Literal["tag", "entity", "variable", "scene variable"]
    ) -> str:
        """The name nearest to any text. It ends in `_` where the game has a use for the word."""
        name = _identifier(text)
        reserved: dict[str, list[Collection[str]]] = {
            "tag": [("self", "other", "parent")],
            "entity": [GLOBAL_NAMES, self._entity_names],
            "variable": [READ_ONLY, self._registry[Role.COMPONENT]["transform"].fields],
            "scene variable": [self._registry.scene_fields],
        }
        while any(name in each for each in (keyword.kwlist, EXPRESSION_WORDS, *reserved[of])):
            name += "_"
        return name

    def accepts(self, tag: str, attribute: str, text: str, origin: Origin | None = None) -> bool:
        """Whether an element has this attribute, and the text is a value for it."""
        roles = Role.COMPONENT, Role.DECLARATION, Role.ELEMENT
        specs = (self._registry[role][tag] for role in roles if tag in self._registry[role])
        if not (spec := next(specs, None)):
            return False
        names = defaultdict(set, {tag: set(each) for tag, each in self._top_level.items()})
        names["layer"] |= {"main", "hud"}
        context = ValueContext((origin or self.origin).source.folder, names)
        with suppress(GameError):
            if field := attributes_of(spec, self._registry).get(attribute):
                field.field_type.parse(text, context)
                return True
        return False

    def element(self, tag: str, /, *children: Element, **attributes: object) -> Element:
        """An element from Python values. Text is never evaluated, and `None` is left out."""
        given = {name.removesuffix("_"): v for name, v in attributes.items() if v is not None}
        if tag == "var" and isinstance(given.get("value"), str):
            given.setdefault("type", "text")  # or "12" would be a number
        for name in given.keys() & {"tags", "extends"}:  # words, and never an expression
            if isinstance(words := given[name], list | tuple):
                given[name] = " ".join(map(str, words))
        for name, value in given.items() if tag != "var" else ():
            if isinstance(value, np.ndarray) and value.ndim > 1 and value.dtype.kind in "biuf":
                given[name] = FrozenArray.of(value)  # as text, a large one would be far too slow
        written = {name: _attribute_text(value) for name, value in given.items()}
        return Element(tag, written, self.origin, list(map(_checked, children)))

    def parse(self, xml: str) -> Element:
        """An element from XML text, which can hold expressions and rules."""
        try:
            root = XmlFile(Path("<string>"), xml).elements(MAX_DEPTH)
        except GameError as error:
            raise Invalid(f"The XML given to parse() is wrong. {error}") from None
        for element in root.walk():
            element.origin = self.origin
        return root


@lru_cache(maxsize=4096)
def _identifier(text: str) -> str:
    name = unicodedata.normalize("NFKC", text)
    name = "".join(each if f"a{each}".isidentifier() else " " for each in name)
    name = re.sub(" +", "_", name.strip(" _"))
    return name if name.isidentifier() else f"n{name}"


def _attribute_text(value: object) -> str:
    if isinstance(value, FrozenArray):
        return value
    if isinstance(value, File):
        value = value.path
    if isinstance(value, Path):
        value = str(value.absolute())
    if isinstance(value := checked_copy(value), str):
        return value.replace("{", "{{").replace("}", "}}")
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return f"{{{to_literal(value)}}}" if isinstance(value, list | dict) else to_literal(value)


def _checked(element: object) -> Element:
    if not isinstance(element, Element):
        raise Invalid(f"Expected an element from loader.element() or parse(), not {element!r}.")
    return element


def expand(spec: Spec, values: Values, loader: Loader, registry: Registry) -> list[Element]:
    """The elements that an expansion stands for, or none if it has a mistake."""
    report, stored = loader.report, {}
    context = ValueContext(loader.origin.source.path.parent)
    for name, value in values.items():
        with report.catching(value.origin), _blaming_plugins(registry):
            if "{" in value.text.replace("{{", ""):
                raise Invalid(f"'{name}' is fixed when the game loads, so it cannot be computed.")
            text = value.text.replace("{{", "{").replace("}}", "}")
            stored[name] = spec.fields[name].field_type.parse(text, context)
            if isinstance(stored[name], File):
                file_cache.retain(report, stored[name].path)
    if any(name not in stored and f.default is REQUIRED for name, f in spec.fields.items()):
        return []
    with report.catching(loader.origin), _blaming_plugins(registry):
        expansion = spec.build(stored)
        with _seeded(getattr(expansion, "seed", 0)):
            result = expansion.expand(loader)
            if not isinstance(result, Element | Iterable):
                raise Invalid(f"{spec.target.__name__}.expand() must return or yield elements.")
            elements = []
            for element in [result] if isinstance(result, Element) else result:
                elements.append(_checked(element))
                if len(elements) > MAX_ELEMENTS:
                    raise Invalid(f"This makes over {MAX_ELEMENTS:,} elements.")
            return elements
    return []


@contextmanager
def _blaming_plugins(registry: Registry) -> Iterator[None]:
    """Locates a plugin's exception in its Python code. An `Invalid` is left to point at the XML."""
    try:
        yield
    except GameError:
        raise
    except Exception:
        with registry.locating_plugin_errors():
            raise


@contextmanager
def _seeded(seed: Any) -> Iterator[None]:
    """Makes `random` repeat on each load, or saves and recordings would not fit the level."""
    state = random.getstate()
    random.seed(str(seed))
    try:
        yield
    finally:
        random.setstate(state)
