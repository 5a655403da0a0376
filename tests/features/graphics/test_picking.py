"""Picking skips what is far from the pointer, and must notice when that changes."""

import pytest


@pytest.mark.parametrize("view", ["flat", "topdown", "isometric"])
@pytest.mark.parametrize(
    "change",
    [
        '<set name="self.shape.circle" to="200"/>',
        '<set name="self.scale" to="50"/>',
        '<set name="parent.scale" to="50"/>',
        '<set name="self.text.value" to="\'a line of text that is long enough\'"/>',
        '<change><block box="300 300" height="0"/></change>',
    ],
)
def test_what_grows_to_reach_the_pointer_is_picked(load, view, change):
    thing = f'<shape circle="4"/><text value="a"/><on event="grow">{change}</on>'
    game = load(
        f'<entity x="400" y="300"><camera/><entity name="thing">{thing}</entity></entity>'
        f'<on event="start"><set name="scene.view" to="\'{view}\'"/></on>'
        '<on event="timer" after="0.1"><emit event="grow"/></on>'
    )
    game.step()
    game.point(game.eval("screen_x(thing)") + 100, game.eval("screen_y(thing)"))
    game.step()
    assert game.functions.picked("thing") is None
    game.step(8)
    assert game.functions.picked("thing") == game["thing"]
