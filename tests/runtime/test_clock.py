"""A scene's time scale."""

from itertools import product

import esper
import numpy as np
import pytest

import engine
from tests.helpers import LOG, command, note, pixels, tap

KEYS = '<control name="hit" keys="space"/>'
STOP = '<set name="scene.time_scale" to="0"/><wait seconds="0.1"/><set name="scene.time_scale" to="1"/>'
MOVER = '<entity name="cart" vx="60"/>'
WORLD = """
<entity name="hero" x="100" y="500"><shape box="20 32"/><collider/><platformer/><trail/>
  <on event="timer" every="0.7"><jump/></on></entity>
<entity x="400" y="580"><terrain box="800 40"/></entity>
<repeat count="4" as="i"><entity tags="crate" x="{300 + 7 * i}" y="{400 - 40 * i}">
  <shape box="30 30"/><collider/><body/></entity></repeat>
<entity name="walker" x="500" y="100"><navigator speed="80"/>
  <on event="start"><navigate x="700" y="200"/></on></entity>
<entity name="counter"><var name="n" value="0"/><oscillate y="9"/><camera smoothing="0.3" shake="9"/>
  <on event="tick"><add name="self.n" by="1"/><add name="self.x" by="2"/></on>
  <on event="start"><wait seconds="0.2"/><tween name="self.angle" to="90" seconds="2"/></on>
</entity>
<entity><lifetime seconds="0.5"/></entity>
"""
HUD = """
<entity name="panel" layer="hud"><var name="beats" value="0"/><var name="ticks" value="0"/>
  <on event="start"><tween name="self.x" to="60" seconds="1"/><wait seconds="0.25"/>
    <tween name="self.scale" to="3" seconds="0.5" wait="true"/><set name="self.z" to="tick"/></on>
  <on event="timer" every="0.1"><add name="self.beats" by="1"/></on>
  <on event="tick"><add name="self.ticks" by="1"/></on>
  <entity name="badge" vy="30"><oscillate x="5"/></entity>
  <entity name="toast"><lifetime seconds="0.4"/></entity>
</entity>
"""


@pytest.mark.parametrize(("scale", "ticks"), [(0.25, 360), (0.3, 300), (1.5, 60), (3, 30)])
def test_play_is_the_same_at_any_scale(load, scale, ticks):
    def outcome(game):
        poses = [(e.x, e.y, e.angle) for e in (*game.all("crate"), game["hero"], game["walker"])]
        counter = game["counter"]
        return (
            poses,
            counter.n,
            counter.x,
            counter.y,
            counter.angle,
            counter.camera.center,
            game.time,
        )

    plain = load(WORLD, settings='gravity="0 900"')
    scaled = load(WORLD, settings=f'gravity="0 900" time_scale="{scale}"')
    plain.step(90)
    scaled.step(ticks)
    assert outcome(scaled) == outcome(plain)
    assert scaled.tick == ticks and scaled.dt == plain.dt


@pytest.mark.parametrize("scale", [0, 0.3, 2.5])
def test_a_screen_layer_keeps_real_time(load, scale):
    def history(game):
        for _ in range(70):
            game.step()
            panel, badge = game["panel"], game["badge"]
            yield [
                panel.x,
                panel.scale,
                panel.z,
                panel.beats,
                panel.ticks,
                badge.x,
                badge.y,
                "toast" in game,
            ]

    plain, scaled = list(history(load(HUD))), history(load(HUD, settings=f'time_scale="{scale}"'))
    assert np.allclose(list(scaled), plain)
    assert plain[-1][:2] == [60, 3] and plain[-1][2] > 40


@pytest.mark.parametrize("owner", ["{}", "<entity>{}</entity>"])
def test_a_hit_stop_lasts_its_seconds(load, owner):
    game = load(MOVER + owner.format(f'<on event="timer" after="0.5">{STOP}</on>'))
    game.step(30)
    game.step(6)
    assert game["cart"].x == pytest.approx(30)
    game.step(10)
    assert game["cart"].x == pytest.approx(40)


@pytest.mark.parametrize("cut", ['<destroy target="foe"/>', '<set name="foe.state" to="\'b\'"/>'])
def test_a_hit_stop_ends_though_its_rule_is_cut_short(load, cut):
    foe = f'<entity name="foe"><state name="a"><on event="hurt">{STOP}</on></state><state name="b"/></entity>'
    game = load(
        f'{MOVER}{foe}<on event="timer" after="0.5"><emit event="hurt"/><emit event="die"/></on><on event="die">{cut}</on>'
    )
    game.step(33)
    assert game["cart"].x < 30.01 + 1
    game.step(6)
    assert game.scene_vars.time_scale == 1


def test_the_scale_is_tweened_in_real_time(load):
    rule = (
        '<set name="scene.time_scale" to="0"/><tween name="scene.time_scale" to="1" seconds="1"/>'
    )
    game = load(f'{MOVER}<on event="start">{rule}</on>')
    game.step(30)
    assert game.scene_vars.time_scale == pytest.approx(0.5)
    game.step(30)
    assert game.scene_vars.time_scale == 1 and game["cart"].x == pytest.approx(30, abs=1)


def test_a_tick_rule_can_freeze_while_a_key_is_held(load):
    rule = """<on event="tick"><set name="scene.time_scale" to="0 if held('hit') else 1"/></on>"""
    game = load(MOVER + rule, KEYS)
    game.press("hit")
    game.step(20)
    game.release("hit")
    game.step(11)
    assert game["cart"].x == pytest.approx(11)


def test_a_frozen_scene_waits_for_a_tween_on_the_hud(load):
    rule = f'<on event="start"><tween name="banner.y" to="9" seconds="0.5" wait="true"/>{note("tick")}</on>'
    game = load(f'<entity name="banner" layer="hud"/>{rule}', LOG, settings='time_scale="0"')
    game.step(40)
    assert game.vars.log == [31]


def test_no_press_is_lost_in_a_freeze(load):
    rules = "".join(
        f'<on event="{e}" control="hit">{note(repr(e))}</on>' for e in ("press", "release")
    )
    rules += f"""<on event="tick" if="held('hit')">{note("'held'")}</on>"""
    game = load(rules, LOG + KEYS, settings='time_scale="0"')
    tap(game, "space")
    game.step(5)
    assert game.vars.log == ["press", "release"]
    game.restore(game.snapshot())
    game.scene_vars.time_scale = 1
    game.step(5)
    assert game.vars.log == ["press", "release", "held"]


def test_a_second_jump_that_is_pressed_in_a_freeze_counts(load):
    hero = f"""<entity y="544"><shape box="20 32"/><collider/><platformer jump="hit" air_jumps="1"/>
        <on event="jumped">{note("event.kind")}</on></entity><entity y="580"><terrain box="800 40"/></entity>"""
    game = load(hero, LOG + KEYS)
    game.press("hit")
    game.step(10)
    game.scene_vars.time_scale = 0
    game.release("hit")
    game.step(3)
    game.press("hit")
    game.step(30)
    game.scene_vars.time_scale = 1
    game.step()
    assert game.vars.log == ["ground", "air"]


def test_menus_and_overlays_work_in_a_freeze(load):
    button = f'<entity extends="button" x="99" y="99"><text value="Go"/><on event="click">{note(1)}</on></entity>'
    game = load(MOVER + button, LOG + '<include library="pause"/>', settings='time_scale="0"')
    game.click("Go")
    game.step()
    tap(game, "escape")
    game.step(30)
    assert (game.scene, game.time) == ("pause", 0.5)
    tap(game, "escape")
    assert (game.scene, game.time, game.vars.log) == ("main", 0, [1])


BY_SPEED, BY_RULE = 'vx="600">', '><on event="tick"><add name="self.x" by="10"/></on>'


@pytest.mark.parametrize(
    ("scale", "how"), [*product([0.1, 0.7], [BY_SPEED, BY_RULE]), (2, BY_SPEED)]
)
def test_frames_are_evenly_spaced(load, scale, how):
    dot = f'<entity y="4" x="20" {how}<shape box="8 8" fill="white"/></entity>'
    game = load(dot, root='size="400 8"', settings=f'time_scale="{scale}"')
    game.step(2)
    places = []
    for _ in range(12):
        game.step()
        for progress in (0.5, 1):
            row = pixels(game, progress=progress)[4, :, 0]
            places.append(row @ np.arange(400) / row.sum())
    assert np.diff(places) == pytest.approx(5 * scale, abs=0.2)


def test_a_tweened_value_changes_in_every_tick_of_slow_motion(load):
    game = load(
        '<entity name="a"><on event="start"><tween name="self.scale" to="61" seconds="1"/></on></entity>',
        settings='time_scale="0.25"',
    )
    scales = [game.step() or game["a"].scale for _ in range(12)]
    assert np.diff(scales) == pytest.approx(0.25)


def test_a_restored_game_goes_on_alike_in_slow_motion(load, tmp_path):
    slow = '<tween name="scene.time_scale" to="0.2" seconds="0.2" wait="true"/><wait seconds="0.5"/><tween name="scene.time_scale" to="2" seconds="0.5"/>'
    game = load(f'{WORLD}{HUD}<on event="start">{slow}</on>', settings='gravity="0 900"')
    for _ in range(8):
        game.step(7)
        game.save(tmp_path / "s")
        game.step(9)
        expected = game.state_hash()
        game.restore(tmp_path / "s")
        game.step(9)
        assert game.state_hash() == expected
    assert game.scene_vars.time_scale == 2


def test_a_plugins_system_chooses_its_clock(load):
    counts = dict.fromkeys(("scene", "real"), 0)

    @engine.system
    class Stepped(esper.Processor):
        def process(self, game):
            counts["scene"] += 1

    @engine.system(clock="real")
    class Real(esper.Processor):
        def process(self, game):
            counts["real"] += 1

    game = load(settings='time_scale="0.5"', plugins=[Stepped, Real])
    game.step(10)
    game.scene_vars.time_scale = 3
    game.step(10)
    assert counts == {"scene": 35, "real": 20}


def test_a_games_own_variables_of_those_names_stay_plain(load, mistakes):
    own = '<var name="time_scale" value="0"/><var name="keep" value="true"/>'
    game = load(own + MOVER, '<scene name="b"/>')
    game.step(10)
    assert game["cart"].x == pytest.approx(10)
    for name in ("b", "main"):
        game.goto(name)
        game.step()
    assert game["cart"].x == 0
    assert "hides 'time_scale'" in mistakes(own, '<scene name="b" time_scale="2"/>')[0]


def test_a_negative_scale_is_refused(mistakes):
    assert "game.xml:1" in mistakes(settings='time_scale="-1"')[0]


def test_a_hit_stop_that_waits_for_a_frozen_tween_ends(load):
    flash = '<tween name="cart.scale" to="2" seconds="0.1" wait="true"/>'
    rule = STOP.replace('<wait seconds="0.1"/>', flash)
    game = load(f'{MOVER}<on event="start">{rule}</on>')
    game.step(20)
    assert (game.scene_vars.time_scale, game["cart"].scale) == (1, 2)


def test_a_recording_with_hit_stops_replays(write):
    slowed = STOP.replace('to="1"', 'to="0.7"')
    rule = f'<on event="timer" every="0.2">{slowed}</on>'
    write(f'<game><scene name="main" gravity="0 900">{WORLD}{HUD}{rule}</scene></game>')
    recorded = command("run", "game.xml", "--headless", "--ticks", 130, "--record", "r")
    replayed = command("run", "game.xml", "--headless", "--replay", "r")
    assert (recorded.returncode, replayed.returncode, replayed.stderr) == (0, 0, "")


SPARKS = '<particles name="sparks" life="0.5" speed="80" size="6"/>'
LIVELY = {
    "wave": '<text value="[wave]Hello[/wave]"/>',
    "shake": '<text value="[shake]Hello[/shake]"/>',
    "masked": '<mask box="60 60"/><entity><text value="[wave]Hello[/wave]"/></entity>',
    "emitter": '<emitter particles="sparks" rate="60"/>',
    "burst": '<on event="timer" every="0.2"><burst particles="sparks"/></on>',
}


@pytest.mark.parametrize("scale", [0, 0.3, 3])
@pytest.mark.parametrize("what", LIVELY)
def test_letters_and_particles_on_a_screen_layer_keep_real_time(load, what, scale):
    scene = f'<entity layer="hud" x="50" y="50">{LIVELY[what]}</entity>'
    plain, scaled = (
        load(scene, SPARKS, 'size="100 100"', f'time_scale="{each}"') for each in (1, scale)
    )
    frames = []
    for _ in range(3):
        for game in plain, scaled:
            game.step(17)
        scaled.restore(scaled.snapshot())
        frames.append(pixels(plain, progress=0.5))
        assert abs(pixels(scaled, progress=0.5) - frames[-1]).max() <= 2
    assert (frames[0] != frames[1]).any()


def test_particles_in_the_world_freeze_while_those_on_the_hud_go_on(load):
    scene = "".join(
        f'<entity layer="{layer}" x="{x}" y="50">{LIVELY["emitter"]}</entity>'
        for layer, x in (("main", 50), ("hud", 150))
    )
    game = load(scene, SPARKS, 'size="200 100"')
    game.step(30)
    game.scene_vars.time_scale = 0
    game.step()
    before = pixels(game)
    game.step(100)
    after = pixels(game)
    assert (before == after)[:, :100].all() and (before != after)[:, 100:].any()
    assert after[:, :100].max() == after[:, 100:].max() == 255


def test_the_camera_shakes_through_a_hit_stop(load):
    scene = '<entity name="eye"><shape box="20 20"/><camera shake="20"/></entity>'
    plain, frozen = (load(scene, "", 'size="100 100"', f'time_scale="{n}"') for n in (1, 0))
    frames = set()
    for _ in range(4):
        for game in plain, frozen:
            game.step()
        assert (pixels(frozen) == pixels(plain)).all()
        frames.add(pixels(frozen).tobytes())
    assert len(frames) == 4
    frozen.step(60)
    assert frozen["eye"].camera.shake == 0


@pytest.mark.parametrize("scale", [0, 0.25, 3])
def test_audio_keeps_real_time(load, scale):
    scene = """<entity name="loop"><audio sound="hum"/></entity>
        <entity name="once"><audio sound="hum" loop="false"/></entity>"""
    sound = '<sound name="hum" pitch="55" seconds="0.5"/>'
    game = load(scene, sound, settings=f'time_scale="{scale}"')
    game.step(24)
    assert game["loop"].audio.time == pytest.approx(0.4) and game["once"].audio.playing
    game.step(12)
    assert not game["once"].audio.playing
