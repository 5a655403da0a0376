"""Turns a change to an entity into an edit of the file that it came from."""

from engine.compiler.inheritance import Definition
from engine.compiler.libraries import library_of
from engine.document import XmlFile
from engine.document.spans import tag_name
from engine.editor.sources.source import EntitySource, Field
from engine.editor.sources.xml import XmlSource

__all__ = ["EntitySource", "Field", "XmlSource", "source_of"]


def source_of(definition: Definition) -> EntitySource:
    origin = definition.node.origin
    file = origin.source
    if library := library_of(origin):
        return EntitySource(definition, f"It is part of the engine's library '{library}'.")
    if file.path.suffix.lower() != ".xml" or not isinstance(file, XmlFile):
        return EntitySource(definition, f"Change it in the program that made {file.path.name}.")
    tag = tag_name(file.text, file.spans[origin.index].start)
    if tag != definition.node.tag:
        return EntitySource(definition, f"It is made by the <{tag}> at {origin.brief}.")
    return XmlSource(definition)
