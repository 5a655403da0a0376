"""The XML libraries that come with the engine, and how a game overrides their elements."""

from collections.abc import Container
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


def _choose_attributes(element: Element, is_pixel_art: bool) -> None:
    """In pixel art, a library's `pixel_size` takes the place of its `size`, and so on."""
    for each in element.walk():
        for name in [name for name in each.attributes if name.startswith("pixel_")]:
            value = each.attributes.pop(name)
            if is_pixel_art:
                each.attributes[name.removeprefix("pixel_")] = value


def merge_with_libraries(elements: list[Element], is_pixel_art: bool) -> list[Element]:
    """Merges each of the game's top-level elements over a library's of the same tag and name.

    Templates merge only if the game includes the library directly. Otherwise the game's `button` or
    `label` may be unrelated, so the library's template is renamed. One that `gives_way` has a name
    that games often use, and merges only with a template that extends its own name.
    """
    declared_by_game = {_identity(each): each for each in elements if not library_of(each.origin)}
    included_directly = {
        e.attributes.get("library", "").strip() for e in elements if not library_of(e.origin)
    }
    kept, renamed = [], {}
    for element in elements:
        library, (tag, name) = library_of(element.origin), _identity(element)
        if library:
            _choose_attributes(element, is_pixel_art)
        override = declared_by_game.get((tag, name)) if library and name else None
        if override and tag == "template":
            alias = element.attributes["name"] = f"{library}_library_{name}"
            bases = override.attributes.get("extends", "").split()
            if name in bases:
                override.attributes["extends"] = " ".join(alias if b == name else b for b in bases)
            elif library in included_directly and "gives_way" not in element.attributes:
                override.attributes["extends"] = f"{alias} {override.attributes.get('extends', '')}"
            else:
                renamed[name] = alias
        elif override:
            if "file" not in override.attributes:  # a sound file must not inherit a tone's fields
                override.attributes = element.attributes | override.attributes
            continue
        kept.append(element)
    # Put the libraries' scenes and controls last: the first scene starts the game, and menus list
    # controls in order.
    kept.sort(key=lambda each: each.tag in ("scene", "control") and bool(library_of(each.origin)))
    return [_with_aliases(each, renamed) if library_of(each.origin) else each for each in kept]


def without_unusable(elements: list[Element], hidden_tags: Container[str]) -> list[Element]:
    """Leaves out each template that `gives_way`, if a plugin has taken a tag that it needs."""
    return [
        element
        for element in elements
        if not (
            library_of(element.origin)
            and element.attributes.pop("gives_way", None)
            and any(each.tag in hidden_tags for each in element.walk())
        )
    ]


def _with_aliases(element: Element, aliases: dict[str, str]) -> Element:
    attributes = dict(element.attributes)
    if extends := attributes.get("extends"):
        attributes["extends"] = " ".join(aliases.get(name, name) for name in extends.split())
    children = [_with_aliases(child, aliases) for child in element.children]
    return replace(element, attributes=attributes, children=children)
