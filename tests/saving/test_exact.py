"""A restored game goes on as the one that was saved. SAVE_SEEDS=20 makes it a long search."""

import os
import random

import numpy as np
import pytest
from helpers import GAMES, LOG, note, pixels
from PIL import Image

import engine
from engine.features.audio import Playlist

SEEDS = range(int(os.environ.get("SAVE_SEEDS", 1)))
HEARD = "".join(
    f'<on event="{event}">{note(f"[tick, {number}]")}</on>'
    for number, event in enumerate(["collide", "separate"])
)
TOLD = f'<on event="arrived">{note("tick")}</on><on event="unreachable">{note("-tick")}</on>'
CONTROLS = '<axis name="move" negative="a" positive="d"/><axis name="down" negative="w" positive="s"/><control name="act" keys="space"/>'
FLOOR = '<entity name="floor" x="400" y="550"><terrain box="800 100"/></entity>'
MAZE = '<repeat count="48" as="i"><entity x="{i % 8 * 110 + random(0, 40)}" y="{i // 8 * 110 + random(0, 40)}" angle="{random(0, 180)}"><terrain box="90 14"/></entity></repeat>'
WANDER = '<on event="timer" every="0.4"><if that="random() lt 0.4"><navigate x="{random(0, 800)}" y="{random(0, 600)}"/></if></on>'
SOMEWHERE = 'x="{random(40, 760)}" y="{random(40, 460)}"'
SCENES = {
    "movers": f"""
        <entity x="400" y="300"><terrain path="M-400,-300H400V300H-400Z M-380,-280H380V280H-380Z"/></entity>
        <entity x="400" y="300" spin="200"><collider box="300 10"/></entity>
        <entity x="200" y="200"><collider circle="120" sensor="true"/>{HEARD}</entity>
        <repeat count="6" as="i"><entity {SOMEWHERE} vx="{{random(-900, 900)}}" vy="500">
          <shape circle="15"/><collider/><mover response="{{['bounce', 'slide'][i % 2]}}"/>{HEARD}
          <on event="separate"><if that="random() lt 0.1"><set name="self.y" to="590"/></if></on></entity></repeat>
        <entity x="100" y="100"><shape box="20 20"/><collider/><topdown across="move" down="down" speed="600"/>{HEARD}</entity>""",
    "characters": f"""{FLOOR}
        <entity x="300" y="440"><shape box="500 10"/><collider oneway="true"/><route path="M0,0 L90,-50"/></entity>
        <entity x="300" y="400"><collider box="200 200" sensor="true"/><ladder/></entity>
        <entity x="300" y="400"><shape box="20 30"/><collider/><platformer move="move" jump="act" climb="down"/>{HEARD}</entity>
        <entity x="400" y="400"><shape box="20 30"/><collider/><platformer/>{HEARD}</entity>
        <entity><camera follow="floor" smoothing="0.3" shake="20"/></entity>""",
    "rules that move colliders": f"""{FLOOR}
        <entity name="lift" x="400" y="450"><shape box="300 10"/><collider/><on event="poke"><add name="self.x" by="random(-40, 40)"/></on></entity>
        <entity x="340" y="420"><terrain box="4 160"/></entity>
        <entity x="380" y="430"><shape points="-6,-15 30,-15 30,15 -6,15"/><collider/><platformer move="move" jump="act"/>{HEARD}
          <on event="poke"><set name="self.flip_x" to="not self.flip_x"/><set name="self.scale" to="random(1, 2)"/></on>
          <on event="separate"><set name="self.collider.box" to="[random(9, 90), 30]"/></on>
          <entity><collider points="0,-2 90,-2 90,2" sensor="true"/>{HEARD}
            <on event="tick" if="random() lt 0.6"><add name="self.angle" by="70"/></on>
            <on event="poke"><add name="self.angle" by="20"/></on></entity></entity>
        <entity x="400" y="380" spin="900"><collider box="60 6"/><mover/>{HEARD}
          <on event="poke"><set name="self.angle" to="random(360)"/><spawn x="{{self.x}}" y="400"><collider circle="4"/>
            <lifetime seconds="0.2"/><on event="tick"><add name="self.y" by="9"/></on></spawn></on></entity>""",
    "terrain": f"""{FLOOR}
        <entity x="400" y="450"><terrain circle="200" fill="tan"/></entity>
        <entity x="100" y="500" vx="40"><terrain circle="20" cut="true"/></entity>
        <entity name="rock" x="600" y="400"><terrain box="200 100" fill="red"/>
          <on event="poke"><set name="self.layer" to="'back' if random() lt 0.3 else 'main'"/></on></entity>
        <entity x="400" y="400"><decal circle="150" fill="blue"/></entity>
        <entity x="300" y="200" vx="300" vy="500"><shape circle="9"/><collider/><mover response="bounce"/><confine bounce="true"/>{HEARD}
          <on event="collide"><carve circle="30"/><if that="random() lt 0.3"><fill circle="25"/></if></on>
          <on event="separate"><if that="random() lt 0.2"><add name="rock.x" by="1"/></if></on></entity>
        <on event="timer" every="0.1"><carve x="{{random(800)}}" y="{{random(300, 600)}}" box="50 20" angle="{{random(90)}}"/></on>""",
    "navigation": f"""{MAZE}
        <entity name="prey" x="400" y="300"><collider box="120 10"/><route path="M0,0 L200,90"/></entity>
        <repeat count="16" as="i"><entity {SOMEWHERE}><shape circle="6"/><navigator radius="{{6 + i % 2 * 3}}" speed="200"/>{WANDER}{TOLD}</entity></repeat>
        <entity {SOMEWHERE}><shape circle="6"/><collider/><mover/><navigator chase="{{prey}}"/>{TOLD}</entity>
        <entity {SOMEWHERE}><navigator radius="6" flee="prey" safety="500"/>{TOLD}</entity>
        <entity {SOMEWHERE}><navigator radius="6" patrol="0,0 60,50" speed="900" pause="0.1"/>{TOLD}</entity>
        <on event="timer" every="0.3"><carve x="{{random(800)}}" y="{{random(600)}}" circle="30"/></on>
        <on event="timer" every="0.7">{note("path_length(0, 0, 800, 600, 6)")}</on>""",
    "the destroyed": """
        <entity name="prey" x="500" y="300"><lifetime seconds="0.1"/></entity>
        <entity vx="50"><shape box="9 9"/><face target="{prey}"/></entity>
        <entity><follow target="{prey}"/><on event="tick"><set name="self.vy" to="9"/></on></entity>
        <entity><navigator chase="{prey}" patrol="0,0 90,0"/></entity>""",
    "behaviours": f"""
        <entity name="prey" x="400" y="300"><shape circle="9"/><oscillate x="200" angle="40" seconds="0.7"/><face target="pointer" speed="90"/>
          <on event="start"><tween name="self.x" to="300" seconds="9"/></on></entity>
        <entity x="400" y="200" spin="300"><vision target="prey" fill="#f004"/>
          <on event="seen">{note("tick")}</on><on event="lost">{note("event.x")}</on></entity>
        <entity vx="900"><shape circle="9"/><wrap/></entity>
        <entity x="400" y="300"><shockwave speed="50"/></entity>""",
    "particles": """
        <entity x="400" y="300" spin="90"><emitter particles="dust" rate="37" warm="true" points="0,0 99,0 0,99"/></entity>
        <on event="timer" every="0.3"><burst particles="dust" x="200" y="200"/><spawn extends="smoke" x="{random(800)}" y="90"/></on>""",
    "animation": f"""
        <entity x="400" y="300"><sprite image="sheet.png" grid="4 1"/>
          <animation clip="a"><clip name="a" frames="0 1" next="b"/><clip name="b" frames="2 3"/></animation>
          <on event="clip_end">{note("tick")}</on>
          <on event="poke"><set name="self.animation.clip" to="'a'"/></on></entity>""",
    "board": """
        <entity><grid size="9 9" glide="0.3"/><entity><cell/><shape box="9 9"/>
          <on event="poke"><move columns="{floor(random(-1, 3))}" rows="{floor(random(-1, 3))}"/></on></entity></entity>""",
    "landscape": """
        <entity x="400" y="300"><landscape size="800 600" sea="50" hill_size="200"/></entity>
        <entity x="400" y="300"><shape circle="9"/><collider/><topdown across="move" down="down" speed="900"/></entity>""",
}
TOP = f"""{LOG}{CONTROLS}<layer name="back" parallax="0.5"/><layer name="main"/>
    <particles name="dust" blend="add" color="#444"/>
    <template name="smoke"><emitter particles="dust" rate="7"/><lifetime seconds="1"/></template>
    <on event="resume"><emit event="poke"/></on>"""


def play(games, chance, ticks):
    """Gives every game the same random input, the last of it after the last tick."""
    first = games[0]
    controls, axes = list(first.input.controls), list(first.input.axes)
    for _ in range(ticks):
        orders = [("step",)]
        if controls and chance.random() < 0.2:
            orders.append((chance.choice(["press", "release"]), chance.choice(controls)))
        if axes and chance.random() < 0.15:
            orders.append(("set_axis", chance.choice(axes), chance.choice([-1, 0, 1])))
        if chance.random() < 0.1:
            orders.append(("point", *(chance.uniform(0, side) for side in first.size)))
        if "poke" in first.program.listeners and chance.random() < 0.2:
            orders.append(("emit", "poke"))
        for game in games:
            for name, *arguments in orders:
                getattr(game, name)(*arguments)
            game.finished = False  # `finished` is not saved


def restored(game, folder, into=None):
    game.save(folder / "slot.save")
    into = into or engine.Game(game.program, seed=99)
    into.restore(folder / "slot.save")
    return into


def assert_alike(first, second):
    """Particles of one kind may overlap in another order."""
    differences = abs(pixels(first, scale=0.25) - pixels(second, scale=0.25))
    assert (differences > 24).any(axis=2).mean() < 0.001


def check(game, folder, seed, saves, ticks):
    chance, unsaved = random.Random(seed), engine.Game(game.program, seed)
    games = [unsaved, game]
    for number in range(saves):
        play(games, chance, chance.randrange(ticks) if number or seed % 5 != 4 else 0)
        copy = restored(game, folder)
        assert copy.state_hash() == game.state_hash()
        if number == saves - 1:
            assert_alike(copy, game)
        if any(scene.world.stores["body"].capacity for scene in game.state.scenes):
            unsaved.snapshot()  # which rebuilds pymunk's space, as the save has done
        play([*games, copy], chance, ticks)
        assert copy.state_hash() == game.state_hash()
    assert_alike(copy, game)
    assert game.state_hash() == unsaved.state_hash()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("path", GAMES, ids=lambda path: path.stem)
def test_a_bundled_game_goes_on_as_it_would_have(path, seed, tmp_path):
    check(engine.load(path, seed), tmp_path, seed, *((4, 90) if seed else (1, 20)))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", SCENES)
def test_a_feature_goes_on_as_it_would_have(name, seed, load, write, tmp_path):
    Image.fromarray(np.arange(0, 256, 64, "u1")[None]).resize((400, 99), 0).save("sheet.png")
    check(load(SCENES[name], TOP, seed=seed), tmp_path, seed, 12 if seed else 4, 25)


BALL = f'<entity name="it" x="400" y="{{}}" vx="{{}}" spin="50"><shape circle="10"/><collider/><body/>{HEARD}</entity>'
CRATE = '<entity tags="crate" x="400" y="{}"><shape box="20 20"/><collider/><body/></entity>'
BODIES = {
    "flying": BALL.format(-9000, 300),
    "rolling": FLOOR + BALL.format(490, 40),
    "stacked": FLOOR
    + CRATE.format(490)
    + CRATE.format(470)
    + CRATE.format(450).replace("tags", "name").replace("crate", "it"),
    "on a ledge": '<entity x="400" y="310"><collider box="900 10" oneway="true"/></entity>'
    + BALL.format(280, 0),
    "swinging": BALL.format(300, 0).replace("<body/>", '<body/><joint type="pin" end="100 0"/>'),
    "sprung": BALL.format(300, 0).replace(
        "<body/>", '<body/><joint type="spring" end="0 -100" stiffness="20" damping="0"/>'
    ),
    "stood on": '<entity name="it" x="400" y="300"><collider box="200 10"/><body rotate="false"/><joint type="spring" end="0 -100"/></entity><entity x="400" y="280"><collider box="20 30"/><platformer/></entity>',
}


@pytest.mark.parametrize("ticks", [0, 25, 150])
@pytest.mark.parametrize("name", BODIES)
def test_a_save_hardly_disturbs_a_body(name, ticks, load, tmp_path):
    game, saved = (load(BODIES[name], LOG, settings='gravity="0 900"') for _ in range(2))
    game.step(ticks)
    saved.step(ticks)
    copy, pose = restored(saved, tmp_path), "[it.x, it.y, it.angle]"
    assert copy.state_hash() == game.state_hash()
    assert copy.eval("sleeping(it)") == game.eval("sleeping(it)")
    for _ in range(10):
        game.step(6)
        copy.step(6)
        assert copy.eval(pose) == pytest.approx(
            game.eval(pose), abs=2 if name == "stacked" else 0.1
        )
    assert copy.eval("game.log") == game.eval("game.log")


HEAP = f"""{FLOOR}
    <entity x="400" y="300"><terrain path="M-400,-300H400V300H-400Z M-380,-280H380V280H-380Z"/></entity>
    <entity x="200" y="420"><collider box="200 10" oneway="true"/><oscillate x="60"/></entity>
    <entity x="600" y="480"><collider box="60 40"/><on event="poke"><add name="self.x" by="random(-20, 20)"/></on></entity>
    <entity x="400" y="470"><shape box="20 30"/><collider/><platformer move="move" jump="act"/></entity>
    <entity x="500" y="400"><collider box="120 8"/><body/><joint type="motor" speed="90"/></entity>
    <repeat count="4" as="i"><entity x="{{120 + i * 30}}" y="100"><collider box="34 6"/><body/><joint type="pivot" at="-15 0" strength="90000"/></entity></repeat>
    <repeat count="14" as="i"><entity tags="crate" x="{{60 + i * 48}}" y="{{random(150, 350)}}" spin="{{random(-200, 200)}}">
      <shape box="30 22"/><collider/><body/>{HEARD}</entity></repeat>
    <on event="poke"><carve x="{{random(800)}}" y="500" circle="25"/><destroy target="{{choice(all('crate'))}}"/>
      <spawn tags="crate" {SOMEWHERE} vx="{{random(-2000, 2000)}}"><shape circle="9"/><collider/><body damping="0.5"/></spawn></on>"""


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", [*BODIES, "heap"])
def test_bodies_and_joints_go_on_as_in_the_game_that_was_saved(name, seed, load, tmp_path):
    game = load(BODIES.get(name, HEAP), TOP, settings='gravity="0 900"', seed=seed)
    check(game, tmp_path, seed, 12 if seed else 5, 60)


@pytest.mark.parametrize("sleep", ["true", "false"])
@pytest.mark.parametrize("every", [1, 7, 50])
def test_snapshots_do_not_jolt_a_resting_stack(load, sleep, every):
    places = [
        (400 + 21 * at + 10.5 * row, 490 - 20 * row) for row in range(6) for at in range(6 - row)
    ]
    crates = "".join(CRATE.format(y).replace('x="400"', f'x="{x}"') for x, y in places)
    crates = crates.replace("<body/>", f'<body sleep="{sleep}"/>')
    game = load(FLOOR + crates, settings='gravity="0 900"')
    game.step(400)
    places = "[[c.x, c.y] for c in all('crate')]"
    before = np.array(game.eval(places))
    for tick in range(150):
        if tick % every == 0:
            game.snapshot()
        game.step()
        assert abs(game.eval(places) - before).max() < 0.1


def test_a_sleeping_stack_falls_when_what_held_it_goes(load, tmp_path):
    game = load(BODIES["stacked"], settings='gravity="0 900"')
    game.step(150)
    copy = restored(game, tmp_path)
    assert copy.eval("sleeping(it)")
    copy.destroy(copy["floor"])
    copy.step(30)
    assert copy["it"].y > 540


@pytest.mark.parametrize(
    "action",
    [
        '<carve x="405" y="500" box="22 400"/>',
        '<destroy target="floor"/>',
        """<destroy target="{nearest('crate')}"/>""",
        '<set name="scene.gravity" to="[0, -900]"/>',
    ],
)
def test_a_sleeping_stack_that_was_disturbed_just_before_wakes(action, load, tmp_path):
    rule = f'<entity x="400" y="500"><on event="poke">{action}</on></entity>'
    game = load(BODIES["stacked"] + rule, TOP, settings='gravity="0 900"')
    game.step(150)
    game.emit("poke")
    copy = restored(game, tmp_path)
    assert copy.state_hash() == game.state_hash()
    copy.step(90)
    assert abs(copy["it"].y - 450) > 15


def test_a_joint_whose_party_has_just_gone_breaks(load, tmp_path):
    hook = '<entity name="hook" x="400" y="100"><collider box="9 9"/></entity>'
    game = load(
        hook + BALL.format(300, 0).replace("<body/>", '<body/><joint type="pin" to="{hook}"/>'),
        LOG,
        settings='gravity="0 900"',
    )
    game.step(5)
    game.destroy(game["hook"])
    copy = restored(game, tmp_path)
    assert copy.state_hash() == game.state_hash()
    game.step(30)
    copy.step(30)
    assert copy["it"].joint.broken and copy["it"].y == pytest.approx(game["it"].y, abs=0.1)


def test_craters_stay_in_an_edited_level_and_its_cuts_move(load, tmp_path):
    scene = '<entity name="floor" x="400" y="550"><terrain box="{} 100"/></entity><entity name="cave" x="400" y="550"><terrain points="{}" cut="true"/></entity><on event="start"><carve x="380" y="500" circle="20"/></on>'
    game = load(scene.format(600, "0,0 30,0 0,30"))
    copy = restored(
        game,
        tmp_path,
        load(scene.format(900, "0,0 -30,0 0,-30").replace('circle="20"', 'circle="0"')),
    )
    solids = (
        "[solid(380, 510), solid(380, 500.005), solid(395, 545), solid(405, 555), solid(0, 550)]"
    )
    assert game.eval(solids) == [False, False, True, False, False]
    assert copy.eval(solids) == [False, False, False, True, True]


def test_a_navigator_goes_round_a_wall_that_was_edited_into_its_way(load, tmp_path):
    scene = f'<entity name="wall" x="200"><terrain box="20 {{}}"/></entity><entity name="it" y="50"><navigator radius="5" goal="400 50" speed="300"/>{TOLD}</entity>'
    game = load(scene.format(20), LOG)
    game.step(10)
    copy, furthest = restored(game, tmp_path, load(scene.format(400), LOG)), 0
    for _ in range(150):
        copy.step()
        furthest = max(furthest, copy["it"].y)
    assert furthest > 200 and copy["it"].x == pytest.approx(400) and len(copy.eval("game.log")) == 1


@pytest.mark.parametrize("part", ["<body/>", '<joint type="pin" end="100 0"/>', "<navigator/>"])
def test_what_is_touching_or_joined_may_lose_a_component_or_gain_it(part, load, tmp_path):
    scene = FLOOR + BALL.format(490.5, 0).replace(
        "<body/>", '<body/><joint type="pin" end="100 0"/><navigator/>'
    )
    lesser = scene.replace(part, "")
    if part == "<body/>":
        lesser = lesser.replace('<joint type="pin" end="100 0"/>', "")
    for before, after in ((scene, lesser), (lesser, scene)):
        game = load(before, LOG, settings='gravity="0 900"')
        game.step(20)
        copy = restored(game, tmp_path, load(after, LOG, settings='gravity="0 900"'))
        copy.step(20)
        assert copy["it"].y == pytest.approx(490, abs=1)
        assert copy.eval("game.log") == game.eval("game.log") != []


def test_a_clip_particles_and_music_may_be_edited_away(load, write, tmp_path):
    Image.new("RGB", (40, 10)).save("sheet.png")
    scene = (
        '<entity name="it"><sprite image="sheet.png" grid="4 1"/><animation>{}</animation></entity>'
    )
    rule = '<on event="start"><burst particles="dust" x="99" y="99"/><music sound="tune"/><volume to="0.5"/><set name="it.animation.clip" to="\'run\'"/></on>'
    game = load(
        scene.format('<clip name="run" frames="1 2"/>') + rule,
        '<particles name="dust"/><sound name="tune"/>',
    )
    game.step(5)
    assert restored(game, tmp_path).resource(Playlist).requests["music"].sound.name == "tune"
    copy = restored(game, tmp_path, load(scene.format(""), '<particles name="mist"/>'))
    copy.step()
    assert copy.eval("[it.animation.clip, volume()]") == ["", 0.5]
    assert copy.resource(Playlist).requests["music"].sound is None
    assert (
        pixels(game)[50:150, 50:150].std()
        > 0
        == pixels(copy)[50:150, 50:150].std(axis=(0, 1)).max()
    )


def test_a_load_brings_back_the_silence_and_leaves_the_volume(load):
    rules = """<on event="start"><save/></on>
        <on event="poke"><music sound="tune"/><volume to="0.5"/><load/></on>"""
    game = load(rules, TOP + '<sound name="tune"/>')
    game.step()
    game.emit("poke")
    assert game.resource(Playlist).requests
    game.step()
    assert not game.resource(Playlist).requests and game.eval("volume()") == 0.5
