"""An edit changes only what it must, in the file's own style, and can be undone."""

import itertools
from pathlib import Path

import pytest
from helpers import GAMES, ROOT
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from engine import GameError
from engine.document.editing import Document

GAME = """<?xml version="1.0" encoding="UTF-8"?>
<!-- A <game> with "quotes" -->
<game>
  <scene name="a">
    <!-- the hero -->
    <entity name="hero" x = "1" if="a > b"/>  <!-- brave -->

    <entity
        name="tall"
        y="2">
      <shape circle="3"/><collider/>
    </entity>
  </scene>
  <scene name="b" />
</game>
"""


def document(text=GAME, encoding="utf-8"):
    return Document(Path("game.xml"), text.encode(encoding))


def named(doc, name):
    return next(each for each in doc.root.walk() if name in (each.get("name"), each.tag))


@pytest.mark.parametrize(
    ("edit", "old", "new"),
    [
        (("set_attribute", "hero", "x", "25"), 'x = "1"', 'x = "25"'),
        (("set_attribute", "hero", "if", "a > b"), "", ""),
        (
            ("set_attribute", "hero", "z", "a<b & 'c'\n"),
            'b"/>  <',
            'b" z="a&lt;b &amp; \'c\'&#10;"/>  <',
        ),
        (("set_attribute", "tall", "z", "3"), 'y="2">', 'y="2"\n        z="3">'),
        (("set_attribute", "collider", "z", "3"), "<collider/>", '<collider z="3"/>'),
        (("remove_attribute", "hero", "x"), 'x = "1" ', ""),
        (("remove_attribute", "tall", "name"), '\n        name="tall"', ""),
        (("remove", "hero"), '<entity name="hero" x = "1" if="a > b"/>  ', ""),
        (("remove", "b"), '  <scene name="b" />\n', ""),
        (("remove", "collider"), "<collider/>", ""),
        (("insert", "a", "<on/>", 0), '"a">\n', '"a">\n    <on/>\n'),
        (("insert", "a", "<on/>", 1), "brave -->\n", "brave -->\n    <on/>\n"),
        (("insert", "tall", "<body/>"), "<collider/>\n", "<collider/>\n      <body/>\n"),
        (("insert", "tall", "<body/>", 1), "<collider/>", "<body/><collider/>"),
        (
            ("insert", "b", "<on a='1'>\n\t<pop/>\n</on>"),
            '"b" />',
            '"b">\n    <on a="1">\n      <pop/>\n    </on>\n  </scene>',
        ),
        (("insert", "collider", "<a/>"), "<collider/>", "<collider><a/></collider>"),
    ],
)
@pytest.mark.parametrize(
    "restyled",
    [
        lambda text: text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
    ],
    ids=["LF", "CRLF", "CR"],
)
def test_an_edit_is_what_the_author_would_have_typed(edit, old, new, restyled):
    doc, (method, name, *arguments) = document(restyled(GAME)), edit
    getattr(doc, method)(named(doc, name), *arguments)
    assert doc.text == restyled(GAME.replace(old, new))


def test_tabs_and_single_quotes_are_followed():
    doc = document("<game a='1'>\n\t<scene/>\n</game>")
    entity = doc.insert(named(doc, "scene"), '<entity x="1">\n    <on if="a == \'b\'"/>\n</entity>')
    doc.set_attribute(entity, "y", "2")
    assert doc.text == (
        "<game a='1'>\n\t<scene>\n\t\t<entity x='1' y='2'>\n\t\t\t<on if=\"a == 'b'\"/>\n\t\t</entity>\n\t</scene>\n</game>"
    )


def test_a_moved_element_is_indented_for_its_new_place_and_its_values_are_not():
    doc = document(
        '<a>\n  <b>\n    <c art="##\n      .#">\n      <!-- note -->\n    </c>\n  </b>\n</a>'
    )
    moved = doc.move(named(doc, "c"), doc.root, 0)
    assert (
        doc.text == '<a>\n  <c art="##\n      .#">\n    <!-- note -->\n  </c>\n  <b>\n  </b>\n</a>'
    )
    assert moved is doc.root.children[0]


@pytest.mark.parametrize(
    ("encoding", "start"),
    [
        ("utf-8", "\ufeff"),
        ("utf-16-le", "\ufeff"),
        ("utf-16-be", "\ufeff"),
        ("cp1252", '<?xml version="1.0" encoding="windows-1252"?>'),
    ],
)
def test_the_encoding_stays(encoding, start):
    doc = document(f'{start}<game title="é"/>', encoding)
    doc.set_attribute(doc.root, "id", "ü♥")
    heart = "&#9829;" if encoding == "cp1252" else "♥"
    assert doc.data == f'{start}<game title="é" id="ü{heart}"/>'.encode(encoding)
    assert doc.root.attributes == {"title": "é", "id": "ü♥"}


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda doc: doc.set_attribute(doc.root, "a b", "1"), "cannot be the name"),
        (lambda doc: doc.set_attribute(doc.root, "a", "\0"), "cannot hold the character U\\+0000"),
        (lambda doc: doc.insert(doc.root, "<a><b></a>"), "still open"),
        (lambda doc: doc.insert(doc.root, '<?xml version="1.0"?><a/>'), "not at the start"),
        (lambda doc: doc.move(named(doc, "a"), named(doc, "hero")), "inside itself"),
        (lambda doc: doc.remove(doc.root), "root element"),
        (lambda doc: doc.remove(named(document(), "hero")), "another version"),
    ],
)
def test_a_refused_edit_takes_back_its_whole_step(edit, message):
    doc = document()
    with pytest.raises(GameError, match=message), doc.one_step():
        doc.set_attribute(named(doc, "hero"), "x", "9")
        edit(doc)
    assert (doc.text, doc.undo()) == (GAME, False)


def test_elements_outlast_changes_of_attributes_and_one_step_is_undone_whole():
    doc = document()
    with doc.one_step():
        for element in list(doc.root.walk()):
            doc.set_attribute(element, "name", "a much longer name")
    assert {each.get("name") for each in doc.root.walk()} == {"a much longer name"}
    assert doc.undo() and doc.text == GAME


SAMPLES = [
    *(
        path.read_bytes()
        for path in [*GAMES, *ROOT.glob("games/**/*.svg")]
        if path.stat().st_size < 3000
    ),
    *(
        GAME.replace("\n", end).replace("  ", indent).encode()
        for end in ("\n", "\r\n", "")
        for indent in ("  ", "\t")
    ),
    GAME.replace("UTF-8", "UTF-16").encode("utf-16"),
    GAME.replace("UTF-8", "ISO-8859-1").replace("hero", "héros").encode("latin-1"),
    b"<!DOCTYPE a [<!-- ]> --><!ENTITY e ']>'>]><a b='&e;'><![CDATA[<c>]]><b></b>text<?pi <d>?><c\n/></a\n>",
]
VALUES = st.text(st.sampled_from("ab <>&\"'\n\r\t]é♥😀"), max_size=6)


def content(node):
    """All that a parser sees, less white space between elements."""
    text = "".join("".join([node.text or "", *(child.tail or "" for child in node)]).split())
    return etree.QName(node).localname, node.items(), text, list(map(content, node))


def parsed(data):
    return etree.fromstring(data, etree.XMLParser(remove_comments=True, remove_pis=True))


def common_start(first, second):
    return sum(itertools.takewhile(bool, map(str.__eq__, first, second)))


def changed_part(before, after):
    """What is left of each without their common start and end."""
    start = common_start(before, after)
    end = common_start(before[start:][::-1], after[start:][::-1])
    return before[start : len(before) - end], after[start : len(after) - end]


def visible(text):
    return sorted("".join(text.split()))


@given(st.sampled_from(SAMPLES), st.data())
@settings(max_examples=400)
def test_any_edits_change_nothing_else_and_undo_gives_back_every_byte(original, data):
    doc, expected = Document(Path("any.xml"), original), parsed(original)
    for node in expected.iter():  # loose text stays in its parent
        node.text = "".join([node.text or "", *(child.tail or "" for child in node)])
        for child in node:
            child.tail = None
    versions = [original]
    for _ in range(data.draw(st.integers(1, 6))):
        pairs = st.sampled_from(list(zip(doc.root.walk(), expected.iter(), strict=True)))
        (element, node), before, index = data.draw(pairs), doc.text, data.draw(st.integers(0, 4))
        span, is_root = doc.span(element), node is expected
        name = data.draw(st.sampled_from([*(key for key in node.attrib if "{" not in key), "new"]))
        match data.draw(
            st.sampled_from(["set", "unset", "insert", "remove", "move"][: 3 if is_root else 5])
        ):
            case "set" | "unset" as kind:
                if kind == "set":
                    doc.set_attribute(element, name, value := data.draw(VALUES))
                    node.set(name, value)
                else:
                    doc.remove_attribute(element, name)
                    node.attrib.pop(name, None)
                assert doc.text.startswith(before[: span.start]) and doc.text.endswith(
                    before[span.content_start :]
                )
                assert (
                    len(changed_part(before, doc.text)[0])
                    <= 40 + len(element.attributes.get(name, "")) * 6
                )
            case "insert":
                xml = '<new a="1">\n  <inner/>\n</new>'
                assert doc.insert(element, xml, index).tag == "new"
                node.insert(index, parsed(xml))
                assert changed_part(before, doc.text)[0].strip() in ("", "/")
            case "remove":
                doc.remove(element)
                node.getparent().remove(node)
                gone, come = changed_part(before, doc.text)
                assert (visible(gone), come) == (visible(before[span.start : span.end]), "")
            case "move":
                parent, holder = data.draw(pairs)
                if holder is node or node in holder.iterancestors():
                    continue
                assert doc.move(element, parent, index).attributes == element.attributes
                node.getparent().remove(node)
                holder.insert(index, node)
                assert visible(doc.text) in (visible(before), visible(f"{before}<{parent.tag}>"))
        assert content(parsed(doc.data)) == content(expected)
        versions += [doc.data] * (doc.text != before)
    for version in versions[-2::-1]:
        assert doc.undo() and doc.data == version
    for version in versions[1:]:
        assert doc.redo() and doc.data == version
