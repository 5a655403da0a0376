"""XML files: read with lxml, with the place of every tag and attribute, and edited as text."""

from engine.document.editing import Document
from engine.document.reading import MAX_ELEMENTS, Element, XmlFile, read_xml
from engine.document.syntax_errors import MalformedXml

__all__ = ["MAX_ELEMENTS", "Document", "Element", "MalformedXml", "XmlFile", "read_xml"]
