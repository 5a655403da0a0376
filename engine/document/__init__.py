"""Reads XML with lxml, finds where each tag and attribute is, and edits the file as text."""

from engine.document.reading import MAX_ELEMENTS, Element, XmlFile, read_xml
from engine.document.syntax_errors import MalformedXml

__all__ = ["MAX_ELEMENTS", "Element", "MalformedXml", "XmlFile", "read_xml"]
