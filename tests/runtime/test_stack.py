import weakref

import pytest
from helpers import LOG, note

import engine
from engine.world.collector import gc_paused

OVERLAY = '<scene name="pause" {}>{}</scene>'
BALL = '<entity name="ball" vx="60"/>'


def pausable(load, scene=BALL, overlay="", top="", settings="", **options):
    return load(scene, top + OVERLAY.format(settings, overlay), **options)


def test_a_covered_scene_goes_on_as_if_it_had_never_been_covered(load):
    scene = f"""{BALL}<var name="beats" value="0"/>
        <entity name="crate" x="300"><collider box="20 20"/><body/>
          <on event="start"><tween name="self.z" to="9" seconds="1"/><wait seconds="0.7"/><set name="self.vx" to="random(50)"/></on>
        </entity>
        <on event="timer" every="0.25"><add name="scene.beats" by="1"/></on>"""
    top = '<var name="clock" value="0"/><on event="tick"><add name="game.clock" by="1"/></on>'
    plain, paused = (pausable(load, scene, "<entity/>", top) for _ in range(2))
    plain.step(55)
    paused.step(19)
    paused.push("pause")
    paused.step(200)
    assert (paused.scene, paused.tick, round(paused.time * 60)) == ("pause", 219, 199)
    paused.pop()
    paused.step(36)
    seen = "[ball.x, crate.x, crate.z, scene.beats, game.clock, time]"
    assert paused.eval(seen) == plain.eval(seen)


def test_an_overlay_shares_variables_but_not_entities(load):
    top = '<var name="who" value="none"/><var name="seen" value="true"/>'
    overlay = '<entity x="5"/><on event="start"><set name="game.seen" to="game.who != none"/></on>'
    game = pausable(load, overlay=overlay, top=top)
    game.set("game.who", game["ball"])
    game.push("pause")
    game.step()
    assert "ball" not in game and game.eval("game.seen") is False
    with pytest.raises(engine.GameError, match="is none here"):
        game.eval("game.who.x")
    game.pop()
    game.step()
    assert game.eval("game.who.x") == 1


def test_resume_names_the_overlay_and_a_lost_release_arrives(load):
    top = '<control name="fire"/><var name="log" value="[]"/>'
    scene = """<on event="resume"><add name="game.log" by="[event.scene]"/></on>
        <on event="release"><add name="game.log" by="[event.control]"/></on>"""
    game = pausable(load, scene, top=top)
    game.press("fire")
    game.push("pause")
    game.step(2)
    game.release("fire")
    game.step(2)
    game.pop()
    game.step(5)
    assert game.eval("game.log") == ["pause", "fire"]


def test_goto_drops_overlays_and_their_entities(load):
    game = pausable(load, overlay='<entity name="sign"/>')
    game.step(9)
    game.push("pause")
    game.step()
    sign = game["sign"]
    game.goto("main")
    game.step()
    assert (game.scene, game["ball"].x, bool(sign)) == ("main", 0, False)
    game.pop()
    game.step()
    assert (game.scene, game["ball"].x) == ("main", 1)


def test_repeats_within_a_tick_count_once(load):
    game = pausable(load, top='<scene name="map"/>')
    for scene in ("pause", "map", "pause"):
        game.push(scene)
    game.step()
    assert game.scene == "map"
    game.pop()
    game.pop()
    game.step()
    assert game.scene == "pause"


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("", (200, 0, 0)),
        ('background="#0000ff80"', (100, 0, 128)),
        ('background="lime"', (0, 255, 0)),
    ],
)
def test_an_overlay_is_drawn_over_what_it_covers(load, settings, expected):
    scene = '<entity layer="hud" x="400" y="300"><shape box="300 300" fill="#c80000"/></entity>'
    game = pausable(
        load, scene, '<entity x="400" y="300"><shape box="9 9"/></entity>', settings=settings
    )
    game.push("pause")
    game.step()
    for scale in (1, 2):
        picture = game.screenshot(scale=scale)
        assert picture.getpixel((300 * scale, 300 * scale)) == pytest.approx(expected, abs=1)
        assert picture.getpixel((400 * scale, 300 * scale)) == (255, 255, 255)


def test_an_overlays_effects_reach_the_picture_beneath(load):
    game = pausable(load, "", '<entity><grade saturation="0"/></entity>', root='background="red"')
    game.push("pause")
    game.step()
    red, green, blue = game.screenshot().getpixel((9, 9))
    assert red == green == blue > 40


RED, BLUE, BLACK = (255, 0, 0), (0, 0, 255), (0, 0, 0)


@pytest.mark.parametrize(
    ("name", "ticks", "left", "middle", "right"),
    [
        ("fade", 30, BLACK, BLACK, BLACK),
        ("dissolve", 30, *[(128, 0, 128)] * 3),
        ("wipe", 24, BLUE, RED, RED),
        ("slide", 24, RED, RED, BLUE),
        ("iris", 45, BLACK, BLUE, BLACK),
        ("iris", 61, BLUE, BLUE, BLUE),
    ],
)
def test_transitions(load, name, ticks, left, middle, right):
    scene = f'<on event="tick"><goto scene="sea" transition="{name}" seconds="1"/></on>'
    game = load(scene, '<scene name="sea" background="blue"/>', settings='background="red"')
    game.draw()
    game.step(1 + ticks)
    picture = game.screenshot()
    for x, expected in ((20, left), (400, middle), (780, right)):
        assert picture.getpixel((x, 300)) == pytest.approx(expected, abs=1)


def test_seconds_need_a_transition(mistakes):
    (message,) = mistakes('<on event="start"><pop seconds="1"/></on>')
    assert "To delay, use <wait>" in message


def test_neither_drawing_nor_restoring_wakes_a_covered_scene(load):
    scene = """<entity extends="bar"><bar bind="game.gold"/><on event="look"><add name="game.looks" by="1"/></on></entity>
        <entity extends="label"><text value="{game.gold}"/></entity>"""
    top = '<include library="interface"/><var name="gold" value="0"/><var name="looks" value="0"/>'
    game = pausable(load, scene, '<on event="tick"><add name="game.gold" by="0.1"/></on>', top)
    game.push("pause")
    game.step(3)
    before = game.state_hash()
    game.draw()
    game.save("paused.save"), game.restore("paused.save")
    game.draw()
    assert game.state_hash() == before
    game.pop()
    game.step()
    assert game.eval("[game.looks, all('label')[0].text.value]") == [2, "0.3"]


def test_a_scene_is_drawn_again_between_two_overlays(load):
    scene = """<on event="resume"><set name="scene.background" to="'red'"/></on>"""
    game = pausable(load, scene, top='<scene name="map"/>')
    game.push("pause")
    game.step()
    game.draw()
    game.pop(), game.push("map")
    game.step()
    assert game.screenshot().getpixel((9, 9)) == RED


def test_a_closed_overlays_textures_do_not_wait_for_the_collector(load):
    game = load(top='<scene name="note"><entity><text value="Hello"/><bloom/></entity></scene>')
    game.push("note")
    game.step()
    game.draw()
    held = [weakref.ref(each) for each in (game.renderer, game.renderer.atlas)]
    with gc_paused():
        game.pop()
        game.step()
        game.draw()
        assert [each() for each in held] == [None, None]


KEYS = """<control name="jump" keys="space mouse_left" pad="a" repeat="0.1"/><control name="confirm" keys="space" pad="a"/>
    <control name="run" keys="shift"/><axis name="move" positive="right space"/>"""
LEVEL = f"""<on event="press" control="jump">{note("'press'")}</on><on event="release" control="jump">{note("'release'")}</on>
    <on event="tick" if="held('jump')">{note("'held'")}</on>"""


@pytest.mark.parametrize("leave", ["<pop/>", '<goto scene="main"/>'])
@pytest.mark.parametrize(
    ("button", "rule"),
    [
        ("space", '<on event="press" control="confirm">LEAVE</on>'),
        (("pad", 1, "a"), '<on event="press" control="confirm">LEAVE</on>'),
        (
            "space",
            '<on event="press" control="confirm"><emit event="fade"/></on><on event="fade"><wait seconds="0.1"/>LEAVE</on>',
        ),
        ("space", '<on event="key" if="event.key != \'shift\'"><wait seconds="0.1"/>LEAVE</on>'),
        ("space", """<on when="held('confirm')">LEAVE</on>"""),
        ("space", """<on when="held('confirm')"><wait seconds="0.1"/>LEAVE</on>"""),
        ("space", """<on when="axis('move') gt 0">LEAVE</on>"""),
        ("mouse_left", '<entity><shape circle="99"/><on event="click">LEAVE</on></entity>'),
    ],
)
def test_the_key_that_closes_an_overlay_does_nothing_beneath(load, button, rule, leave):
    game = load(LEVEL, f'{LOG}{KEYS}<scene name="talk">{rule.replace("LEAVE", leave)}</scene>')
    game.push("talk")
    game.step()
    game.input.set_button("shift", True)
    game.step()
    game.input.set_button(button, True)
    game.step(2)
    game.save("slot")
    game.restore("slot")
    game.step(30)
    assert game.eval("[scene.name, axis('move'), held('run')]") == ["main", 0, True]
    game.input.set_button(button, False)
    game.step()
    assert game.eval("game.log") == []
    game.input.set_button(button, True)
    game.step()
    assert game.eval("game.log") == ["press", "held"]


def test_a_key_that_goes_down_as_a_timer_closes_an_overlay_works_beneath(load):
    game = load(
        LEVEL, f'{LOG}{KEYS}<scene name="talk"><on event="timer" after="0.1"><pop/></on></scene>'
    )
    game.push("talk")
    game.step(6)
    game.input.set_button("right", True)
    assert game.scene == "talk"
    game.step()
    assert game.eval("[scene.name, axis('move')]") == ["main", 1]


def test_the_key_that_starts_a_level_does_nothing_in_it(load):
    title = '<scene name="title"><on event="press" control="confirm"><wait seconds="0.1"/><goto scene="main"/></on></scene>'
    heard = f"""<on event="release" control="confirm">{note("'the game heard'")}</on>"""
    game = load(LEVEL, LOG + KEYS + title + heard, 'start="title"')
    game.input.set_button("space", True)
    game.step(30)
    game.input.set_button("space", False)
    game.step()
    assert game.eval("[scene.name, game.log]") == ["main", ["the game heard"]]


def test_a_key_that_is_held_through_a_door_or_a_pause_stays_held(load):
    game = load(
        LEVEL, f'{LOG}{KEYS}<scene name="talk"><on event="press" control="confirm"/></scene>'
    )
    game.input.set_button("space", True)
    game.step(5)
    for change in (lambda: game.goto("main"), lambda: game.push("talk"), game.pop):
        change()
        game.step(2)
        assert game.eval("held('jump')")
