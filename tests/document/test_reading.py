from pathlib import Path

import pytest
from helpers import ROOT

from engine import GameError
from engine.document import XmlFile, read_xml
from engine.document.spans import attribute_spans


def read(text):
    return XmlFile.decode(
        Path("a.xml"), text if isinstance(text, bytes) else text.encode()
    ).elements(64)


@pytest.mark.parametrize(
    "path", [*ROOT.glob("games/**/*.xml"), *ROOT.glob("games/**/*.svg")], ids=lambda p: p.name
)
def test_each_span_holds_its_element(path):
    root = read_xml(path, 100)
    file = root.origin.source
    for element, node, span in zip(root.walk(), file.tree(100).iter(), file.spans, strict=True):
        assert file.position(span.content_start - 1)[0] == node.sourceline
        assert len(
            [n for n, _ in attribute_spans(file.text, span.start) if "xmlns" not in n]
        ) == len(node.attrib)
        assert file.text[span.start : span.end].count("<") > len(element.children)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_lines_are_those_of_the_start_of_a_tag_and_of_each_attribute(end):
    text = (
        "<a><!-- <b> -->" + "\n" * 70_000 + '<b x="y=\'1\' >"\n y="2"\n/><![CDATA[<c>]]>\n<c/></a>'
    )
    first, second = read(text.replace("\n", end)).children
    assert [first.origin.line, first.origin.at("y").line, second.origin.line] == [
        70_001,
        70_002,
        70_004,
    ]


def test_a_mistake_past_line_65535_is_reported_at_its_line(mistakes):
    far = "\n" * 70_000
    assert mistakes(f'{far}<entity\nxx="1"/>')[0].startswith(
        "game.xml:70002: <entity> has no field"
    )
    assert mistakes(f"{far}<entity>\n")[0].startswith(
        "game.xml:70002: The XML is broken: mismatched tag. The <entity> on line 70001"
    )


def test_entities_that_a_drawing_declares_are_filled_in_and_keep_the_lines_right():
    root = read(
        '<!DOCTYPE a [<!ENTITY w "9"><!ENTITY two "<b/><b/>">]>\n<a w="&w;">\n&two;\n<c/></a>'
    )
    assert [(each.tag, each.origin.line) for each in root.walk()] == [
        ("a", 2),
        ("b", 3),
        ("b", 3),
        ("c", 4),
    ]
    assert root.get("w") == "9"


def test_no_other_file_is_read_and_entities_cannot_multiply(write):
    write("hidden", "other.txt")
    with pytest.raises(GameError, match="not defined"):
        read('<!DOCTYPE a [<!ENTITY x SYSTEM "other.txt">]><a>&x;</a>')
    levels = "".join(f'<!ENTITY a{n + 1} "{f"&a{n};" * 10}">' for n in range(9))
    with pytest.raises(GameError, match="amplification"):
        read(f'<!DOCTYPE a [<!ENTITY a0 "xx">{levels}]><a b="&a9;"/>')


@pytest.mark.parametrize(
    "data",
    [
        '<a b="é"/>'.encode("utf-16-be"),
        '<a b="é"/>'.encode("utf-8-sig"),
        '<?xml version="1.0" encoding="latin-1"?><a b="é"/>'.encode("latin-1"),
        '<?xml version="1.0" encoding="utf-16"?><a b="é"/>'.encode(),
        '<?xml version="1.0" encoding="utf-8"?><a b="é"/>'.encode("utf-16"),
        '<a xmlns="urn:any" xsi:undeclared="1" b="é"/>'.encode(),
    ],
)
def test_files_as_editors_save_them(data):
    root = read(data)
    assert (root.tag, root.get("b")) == ("a", "é")


def test_a_value_can_be_as_long_as_an_embedded_image():
    assert len(read(f'<a b="{"x" * 11_000_000}"/>').get("b")) == 11_000_000
