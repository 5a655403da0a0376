"""Adds and removes scenes and templates, and makes entities from nothing, tile sets and images."""

import filecmp
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from engine import file_cache
from engine.assets.images import is_aseprite, opened_aseprite, read_image
from engine.devtools.files import reporting_write_errors
from engine.document.editing import Document
from engine.document.formatting import quoted
from engine.editor import commands, structure
from engine.editor.edits import Edit
from engine.editor.sources import source_of
from engine.editor.sources.xml import element_text, free_name, with_attributes
from engine.editor.state import Editor
from engine.errors import GameError, Invalid, Origin, unreadable
from engine.features.tiles.tileset import Tileset

_KEPT = "name", "x", "y"  # these stay on an entity that a template is made from


def _declare(edit: Edit, near: Origin, tag: str, xml: str) -> None:
    """Puts a template or a scene after the last of its kind in a file, and before its tests."""
    root = Origin(near.source, 0)
    tags = [each.tag for each in edit.find(root)[1].children]
    last = [at + 1 for at, each in enumerate(tags) if each == tag][-1:]
    later = [at for at, each in enumerate(tags) if each in ("scene", "test")]
    edit.insert(root, xml, next(iter(last + later), None))


def add_scene(editor: Editor, name: str) -> None:
    catalog = editor.game.program.catalog
    with editor.editing(f"Add the scene {name}") as edit:
        _check_free(name, "scene", catalog.scenes)
        # After the scene on show, and so never first: the first is the one that starts the game.
        scene = editor.scene.node.origin
        if source_of(editor.scene).why_locked:
            edit.insert(catalog.game.node.origin, element_text("scene", {"name": name}))
        else:
            edit.insert_after(scene, element_text("scene", {"name": name}))
    if not editor.message.is_error:
        editor.open_scene(name)


def delete_scene(editor: Editor) -> None:
    with editor.editing(f"Delete the scene {editor.game.scene}") as edit:
        if len(editor.game.program.scenes) == 1:
            raise Invalid("A game needs at least one scene.")
        editor.stop()
        source_of(editor.scene).delete(edit)
        editor.select([])


def add_template(editor: Editor, name: str) -> None:
    catalog = editor.game.program.catalog
    with editor.editing(f"Add the template {name}") as edit:
        _check_free(name, "template", catalog.templates)
        xml = element_text("template", {"name": name})
        _declare(edit, catalog.game.node.origin, "template", xml)
    if not editor.message.is_error:
        structure.inspect_template(editor, name)


def delete_template(editor: Editor, name: str) -> None:
    with editor.editing(f"Delete the template {name}") as edit:
        source_of(editor.game.program.catalog.templates[name]).delete(edit)


def _check_free(name: str, kind: str, taken: Mapping[str, object]) -> None:
    if name in taken:
        raise Invalid(f"There is a {kind} called '{name}' already.")


def make_template(editor: Editor, name: str) -> None:
    """One entity becomes the template, and several its children. An entity of it replaces them."""
    records = commands.outermost(editor.selection)
    with editor.editing(f"Make the template {name}") as edit:
        _check_free(name, "template", editor.game.program.catalog.templates)
        if not records:
            raise Invalid("Select what the template should be made of.")
        sources = [commands.source_for(each) for each in records]
        texts, first = [each.xml() for each in sources], sources[0].origin
        if len({(r.parent, s.origin.source) for r, s in zip(records, sources, strict=True)}) > 1:
            raise Invalid("The parts of a template need to have one parent, and be in one file.")
        template, kept = _grouped(texts) if texts[1:] else _split(texts[0])
        entity = {"name": kept.pop("name", None), "extends": name, **kept}
        edit.insert_after(first, element_text("entity", entity))
        for source in sources:
            source.delete(edit)
        # In the same file, since the names of images are relative to it.
        rest = re.sub(r"</entity\s*>\Z", "</template>", template.removeprefix("<entity"))
        _declare(edit, first, "template", f"<template name={quoted(name, chr(34))}{rest}")


def _attributes(xml: str) -> Mapping[str, str]:
    return Document(Path("clipboard"), xml.encode()).root.attributes


def _split(xml: str) -> tuple[str, dict[str, str | None]]:
    """An entity's text without the attributes that are its own, and those."""
    kept: dict[str, str | None] = {n: text for n, text in _attributes(xml).items() if n in _KEPT}
    return with_attributes(xml, dict.fromkeys(kept)), kept


def _grouped(texts: list[str]) -> tuple[str, dict[str, str | None]]:
    """An entity with these as its children, and the position for it: that of the first."""
    try:
        places = [complex(*(float(_attributes(t).get(n, 0)) for n in "xy")) for t in texts]
    except ValueError:
        raise Invalid("One of these has a position that is worked out by an expression.") from None
    children = (
        with_attributes(xml, _position(place - places[0]))
        for xml, place in zip(texts, places, strict=True)
    )
    return element_text("entity", {}, *children), _position(places[0])


def _position(point: complex) -> dict[str, str | None]:
    """Leaves out a coordinate that is 0."""
    return {n: None if t == "0" else t for n, t in commands.position_texts(point).items()}


def add_empty(editor: Editor, at: complex) -> None:
    with editor.editing("Add an entity") as edit:
        commands.add_to_scene(editor, edit, element_text("entity", _position(at)))


def add_tile_layer(editor: Editor, tileset: Tileset) -> None:
    """An empty one that covers the game's first screen."""
    cell = (tileset.size * 2)[:2]
    size = " ".join(
        str(-(-side // each)) for side, each in zip(editor.game.size, cell, strict=True)
    )
    tiles = element_text("tiles", {"tileset": tileset.name, "size": size})
    name = free_name("map", commands.taken_names(editor))
    with editor.editing("Add a layer of tiles") as edit:
        commands.add_to_scene(editor, edit, element_text("entity", {"name": name}, tiles))


def add_image(editor: Editor, path: Path, at: complex) -> None:
    """A sprite, or for an SVG file a drawing."""
    folder, path = editor.path.parent, file_cache.full_path(path)
    with editor.refusing():
        is_drawing = path.suffix.lower() == ".svg"
        is_animated = not is_drawing and _is_animated(path)
        with _brought_into(folder, path) as own:
            relative = os.path.relpath(own, editor.scene.node.origin.source.folder)
            name = Path(relative).as_posix().replace("{", "{{").replace("}", "}}")
            tag, field = ("drawing", "file") if is_drawing else ("sprite", "image")
            parts = [element_text(tag, {field: name}), *["<animation/>"] * is_animated]
            with editor.editing(f"Add {own.name}") as edit:
                commands.add_to_scene(editor, edit, element_text("entity", _position(at), *parts))
            if editor.message.is_error:
                raise Invalid(editor.message.text)


def _is_animated(path: Path) -> bool:
    """Raises if it is no image."""
    file_cache.invalidate([path])  # one that was refused may have been saved again
    if is_aseprite(path):
        with opened_aseprite(path) as flattener:
            return len(flattener.file.frames) > 1
    return bool(read_image(path).info["is_animated"])


@contextmanager
def _brought_into(folder: Path, path: Path) -> Iterator[Path]:
    """A file of the folder's with the same contents. A new copy is removed if the block fails."""
    if path.resolve().is_relative_to(folder.resolve()):
        yield folder / path.resolve().relative_to(folder.resolve())
        return
    try:
        data = file_cache.contents(path)
    except OSError as error:
        raise unreadable(path.name, error) from None
    for number in count(1):
        copy = folder / (path.name if number == 1 else f"{path.stem}{number}{path.suffix}")
        if not os.path.lexists(copy):
            break
        if copy.is_file() and os.access(copy, os.R_OK) and filecmp.cmp(copy, path, shallow=False):
            yield copy
            return
    with reporting_write_errors(copy):
        file = copy.open("xb")
    try:
        with reporting_write_errors(copy), file:
            file.write(data)
        yield copy
    except GameError:
        copy.unlink()
        raise
