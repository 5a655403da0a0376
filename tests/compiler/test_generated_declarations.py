"""What an expansion can add to the game and to its scene."""

import pytest

import engine


@engine.expansion
class Sky:
    speed: float = 0.5

    def expand(self, loader):
        layer = loader.declare(loader.element("layer", name="sky", parallax=self.speed, order=-1))
        yield loader.element("entity", name=loader.free_name("the sun", "entity"), layer=layer)
        yield loader.element(
            "scene", loader.element("var", name="speed", value=self.speed), ambient="red"
        )


def test_equal_declarations_are_shared_and_others_renamed(load):
    top = '<layer name="sky"/><layer name="main"/><layer name="front"/>'
    game = load('<sky/><sky/><sky speed="0"/>', top, plugins=[Sky])
    assert game.eval("[the_sun.layer, the_sun_.layer, the_sun__.layer]") == [
        "sky_2",
        "sky_2",
        "sky_3",
    ]
    assert [each.name for each in game.program.layers] == [
        "sky",
        "sky_2",
        "sky_3",
        "main",
        "front",
        "hud",
    ]
    assert game.eval("[scene.speed, scene.ambient]") == [0, "#ff0000"]


def test_a_variable_can_name_a_later_entity_but_not_compute_from_it(load):
    game = load(
        '<entity name="a"><var name="to" value="{b}"/><var name="both" value="[a, b]"/></entity><entity name="b"/>'
    )
    assert game["a"].to == game["b"] and game["a"].both == [game["a"], game["b"]]
    with pytest.raises(engine.GameError, match="'b' does not exist yet"):
        load('<entity x="{self.to.x}"><var name="to" value="{b}"/></entity><entity name="b"/>')
