import functools

import pytest
from helpers import ROOT, command
from lxml import etree

from engine.app.loading import built_in_registry
from engine.compiler.entity_stub import entity_stub
from engine.compiler.reference import reference
from engine.compiler.xsd import xsd
from engine.devtools.signatures import signatures
from engine.schema.spec import Role

GAMES = sorted((ROOT / "games").rglob("*.xml"))


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("schemas/game.xsd", xsd),
        ("docs/reference.md", reference),
        ("engine/app/signatures.py", signatures),
        ("engine/world/entity_attributes.pyi", entity_stub),
    ],
)
def test_generated_files_are_current(name, make):
    assert (ROOT / name).read_text("utf-8") == make(built_in_registry()), "run tools/generate"


def test_everything_is_described():
    registry = built_in_registry()
    for role in set(Role) - {Role.SYSTEM, Role.DRAWABLE, Role.PASS, Role.SETTINGS}:
        for spec in registry[role].values():
            assert spec.doc, spec.name
            assert role is Role.FUNCTION or spec.field_docs.keys() >= spec.attributes.keys(), (
                spec.name
            )


@functools.cache
def schema_of(game):
    return command("schema", game).stdout


@pytest.mark.parametrize("path", GAMES, ids=lambda path: path.name)
def test_bundled_games_fit_the_schema_with_their_plugins(path):
    has_own_tags = any(tag in path.read_text("utf-8") for tag in ("<plugin ", "<routine "))
    game = path.parent.with_suffix(".xml")  # which includes the libraries in its folder
    game = game if game.exists() else path
    text = schema_of(game if has_own_tags else ROOT / "games/examples/flock_loop.xml")
    etree.XMLSchema(etree.fromstring(text.encode())).assertValid(etree.parse(path))


def test_a_plugins_docstrings_reach_the_schema():
    assert "How far away it notices others" in schema_of(ROOT / "games/examples/flock_loop.xml")


@pytest.mark.parametrize(
    "content",
    ['<shape fil="red"/>', '<shape circle="big"/>', '<mover response="fly"/>', "<boid/>", "<set/>"],
)
def test_the_schema_refuses_mistakes(content):
    schema = etree.XMLSchema(file=ROOT / "schemas/game.xsd")
    wrap = '<game><scene name="a"><entity>{}</entity></scene></game>'.format
    assert schema.validate(etree.fromstring(wrap('<shape circle="{1}"/>')))
    assert not schema.validate(etree.fromstring(wrap(content)))
