"""One change to a game's files. It is made in memory, and the `Editor` then checks and saves it."""

from pathlib import Path

from engine import file_cache
from engine.compiler.libraries import library_of
from engine.document import Element, XmlFile
from engine.document.editing import Document
from engine.document.spans import Span
from engine.errors import Invalid, Origin, unreadable

Address = tuple[Path, int]  # a file, and an element's index in it


def address_of(origin: Origin) -> Address:
    return file_cache.full_path(origin.source.path), origin.index


def parent_origin(origin: Origin) -> Origin:
    """The element that is directly around another."""
    assert isinstance(origin.source, XmlFile)
    spans, start = origin.source.spans, origin.source.spans[origin.index].start
    around = (at for at in reversed(range(origin.index)) if spans[at].end > start)
    return Origin(origin.source, next(around))


class _OpenFile:
    def __init__(self, path: Path) -> None:
        try:
            self.data = file_cache.contents(path)
        except OSError as error:
            raise unreadable(path.name, error) from None
        self.document = Document(path, self.data)
        self.first_text = self.document.text
        # Where each inserted element started, and how many splices had been made by then.
        self.inserted: list[tuple[int, int]] = []

    def follow(self, offset: int, since: int = 0) -> Element | None:
        """The element that once started at an offset. None if it has been removed."""
        for start, old, new in self.document.splices[since:]:
            if start + len(old) <= offset:
                offset += len(new) - len(old)
            elif start <= offset:
                return None
        return self.document.element_at(offset)


class Edit:
    """Elements are named by their origins in the game as it was compiled, whatever has been
    inserted or removed since."""

    def __init__(self) -> None:
        self._files: dict[Path, _OpenFile] = {}

    def _open(self, origin: Origin) -> tuple[_OpenFile, Span]:
        source, path = origin.source, address_of(origin)[0]
        if library := library_of(origin):
            raise Invalid(f"This is part of the engine's library '{library}'.")
        if path not in self._files:
            self._files[path] = _OpenFile(path)
        if not isinstance(source, XmlFile) or source.text != self._files[path].first_text:
            raise Invalid(f"{path.name} has just been changed outside the editor. Try again.")
        return self._files[path], source.spans[origin.index]

    def find(self, origin: Origin) -> tuple[Document, Element]:
        file, span = self._open(origin)
        if (element := file.follow(span.start)) is None:
            raise Invalid("This has just been removed.")
        return file.document, element

    def set(self, origin: Origin, name: str, text: str | None) -> None:
        """Sets an attribute. None removes it."""
        document, element = self.find(origin)
        if text is None:
            document.remove_attribute(element, name)
        else:
            document.set_attribute(element, name, text)

    def insert(self, parent: Origin, xml: str, index: int | None = None) -> None:
        """Adds an element, by default as the last child. An entity becomes selected."""
        document, element = self.find(parent)
        start = document.span(document.insert(element, xml, index)).start
        self._open(parent)[0].inserted.append((start, len(document.splices)))

    def insert_after(self, sibling: Origin, xml: str) -> None:
        parent = parent_origin(sibling)
        document, element = self.find(parent)
        starts = [document.span(child).start for child in element.children]
        self.insert(parent, xml, starts.index(document.span(self.find(sibling)[1]).start) + 1)

    def remove(self, origin: Origin) -> None:
        """Does nothing if an element around it has been removed already."""
        file, span = self._open(origin)
        if element := file.follow(span.start):
            file.document.remove(element)
            file.document.collapse(self.find(parent_origin(origin))[1])

    def xml_of(self, origin: Origin) -> str:
        document, element = self.find(origin)
        return document.xml_of(element)

    @property
    def changes(self) -> dict[Path, tuple[bytes, bytes]]:
        """Each changed file's data, before and after."""
        versions = {path: (file.data, file.document.data) for path, file in self._files.items()}
        return {path: (old, new) for path, (old, new) in versions.items() if old != new}

    @property
    def inserted(self) -> list[Address]:
        return [
            (path, element.origin.index)
            for path, file in self._files.items()
            for start, since in file.inserted
            if (element := file.follow(start, since))
        ]
