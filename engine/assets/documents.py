"""What an importer reads a format with: XML and JSON with places, and the files they link to."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from engine import document, file_cache
from engine.assets.extraction import extract
from engine.assets.images import read_image
from engine.document import Element, json_reading
from engine.errors import Invalid, Origin, unreadable
from engine.schema.field_types import File, FileType, ValueContext

_MAX_DEPTH = 64


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    file_cache.track(path)
    try:
        yield
    except OSError as error:
        raise unreadable(path.name, error) from None


def read_xml(path: Path) -> Element:
    """The root of an XML file. Each element's `origin.at(attribute)` is an attribute's place."""
    with _reading(path):
        return document.read_xml(path, _MAX_DEPTH)


def read_json(path: Path) -> Any:
    """The content of a JSON file. Each object is a `JsonObject`, which has an `origin`."""
    with _reading(path):
        return json_reading.read_json(path)


def linked_file(name: str, origin: Origin) -> File:
    """The file that `name` means where it is written. It is watched, and goes into packs."""
    try:
        return FileType().accept(name, ValueContext(origin.source.folder))
    except Invalid as error:
        raise error.at(origin) from None


def image_size(path: Path) -> tuple[int, int]:
    """The width and height of any image that a sprite can show."""
    return read_image(path).size


def embedded_image(data: bytes) -> File:
    """A temporary file for an image that is held in another file, or is made from one.

    Its name comes from its content and leaves out the folder, so it is the same in every run.
    """
    read_image(path := extract(data))
    file = File(path.name)
    file.path = path
    return file
