"""The libraries that come with the engine, and what a game's names do to theirs."""

from dataclasses import replace
from pathlib import Path

from engine.document import Element
from engine.errors import Origin, unknown

FOLDER = Path(__file__).resolve().parents[1] / "libraries"


def library_file(include: Element) -> Path:
    files = {path.stem: path for path in FOLDER.glob("*.xml")}
    if (name := include.attributes["library"].strip()) not in files:
        raise unknown("library", name, files)
    return files[name]


def library_of(origin: Origin) -> str | None:
    path = origin.source.path
    return path.stem if path.parent == FOLDER else None


def _identity(element: Element) -> tuple[str, str]:
    return element.tag, element.attributes.get("name", "").strip()


def merge_with_libraries(elements: list[Element]) -> list[Element]:
    """Top-level elements, with each of the game's applied on top of a library's of that name.

    A game that only gets a library by way of another did not ask for its templates, and may well
    have a `button` or a `label` that means something else. Then each keeps its own.
    """
    declared_by_game = {_identity(each): each for each in elements if not library_of(each.origin)}
    asked = {e.attributes.get("library", "").strip() for e in elements if not library_of(e.origin)}
    kept, renamed = [], {}
    for element in elements:
        library, (tag, name) = library_of(element.origin), _identity(element)
        override = declared_by_game.get((tag, name)) if library and name else None
        if override and tag == "template":
            alias = element.attributes["name"] = f"{library}_library_{name}"
            if library in asked:
                override.attributes["extends"] = f"{alias} {override.attributes.get('extends', '')}"
            else:
                renamed[name] = alias
        elif override:
            if "file" not in override.attributes:  # a sound from a file takes nothing from a tone
                override.attributes = element.attributes | override.attributes
            continue
        kept.append(element)
    # The game's first scene starts it, and its controls come first in a menu.
    kept.sort(key=lambda each: each.tag in ("scene", "control") and bool(library_of(each.origin)))
    return [_with_aliases(each, renamed) if library_of(each.origin) else each for each in kept]


def _with_aliases(element: Element, aliases: dict[str, str]) -> Element:
    attributes = dict(element.attributes)
    if extends := attributes.get("extends"):
        attributes["extends"] = " ".join(aliases.get(name, name) for name in extends.split())
    children = [_with_aliases(child, aliases) for child in element.children]
    return replace(element, attributes=attributes, children=children)
