"""Skipping the search for contacts changes nothing."""

import pytest
from helpers import LOG, note

from engine.features.physics.clearance import Clearance

HIT = f'<on event="collide">{note("time")}</on>'
WALLS = "".join(
    f'<entity x="{x}" y="{y}"><collider box="{box}"/></entity>'
    for x, y, box in [(-300, 0, "2 600"), (300, 0, "2 600"), (0, -300, "600 2"), (0, 300, "600 2")]
)
BALL = f'<entity name="ball" vx="310" vy="170"><collider circle="5"/><mover response="bounce"/>{HIT}</entity>'


def every(seconds, actions):
    return f'<on event="timer" every="{seconds}">{actions}</on>'


def post(content="", attributes=""):
    return f'<entity name="post" x="100" y="-100" {attributes}><collider box="60 60"/>{content}</entity>'


SCENES = {
    "plain": BALL + post(),
    "a sudden burst of speed": BALL + every(0.7, '<set name="ball.vx" to="random(-9000, 9000)"/>'),
    "teleports": BALL + post(every(0.3, '<set name="self.y" to="random(-250, 250)"/>')),
    "a wall that sets off": BALL + post(every(0.5, '<set name="self.vx" to="-self.x * 4"/>')),
    "growth": BALL + post(every(0.5, '<set name="self.scale" to="random(1, 4)"/>')),
    "turning": BALL + post(every(0.5, '<set name="self.spin" to="choice([0, 200])"/>')),
    "a moving parent": f'{BALL}<entity vy="60">{post()}</entity>',
    "a turned parent": f'<entity angle="100" scale="3" flip_x="true">{BALL}</entity>',
    "sensors": post(attributes='vx="-90"')
    + f'<entity x="-100" vy="-40"><collider circle="9" sensor="true"/>{HIT}</entity>',
    "spawns": BALL
    + every(0.6, '<spawn x="{ball.x + ball.vx / 9}" y="{ball.y}"><collider box="4 80"/></spawn>'),
}


@pytest.mark.parametrize("name", SCENES)
def test_a_game_plays_the_same_as_with_a_search_on_every_tick(load, monkeypatch, name):
    def play():
        game = load(WALLS + SCENES[name], LOG)
        game.step(300)
        return game.eval("game.log"), game.state_hash()

    log, state = play()
    monkeypatch.setattr(Clearance, "is_clear", lambda _: False)
    assert log
    assert (log, state) == play()


def test_a_wall_takes_its_shapes_new_outline(load):
    wall = '<entity name="wall" x="100"><shape box="10 10"/><collider/></entity>'
    game = load(
        wall
        + '<entity name="b" y="50" vx="300"><collider circle="5"/><mover response="stop"/></entity>'
    )
    game.step(5)
    game.set("wall.shape.box", [10, 10])
    game.step()
    game.set("wall.shape.box", [10, 200])
    game.step(30)
    assert game["b"].x == pytest.approx(90)
