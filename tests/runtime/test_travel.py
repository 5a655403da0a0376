"""Kept rooms, travellers and `<new_game>`."""

import gc
import weakref

import pytest

import engine
from engine.app.session import GameDriver
from engine.devtools.live_editing import LiveEditor
from tests.helpers import pixels, tap

GAME = """<game size="200 100" start="hall">
  <include library="pause"/>
  <var name="gold" value="0"/><var name="best" value="0" persist="true"/>
  <var name="beats" value="0"/><var name="starts" value="0"/>
  <var name="pet" value="none" type="entity"/><var name="prey" value="none" type="entity"/>
  <axis name="walk" negative="left" positive="right"/><control name="use" keys="space"/>
  <on event="timer" every="0.1"><add name="game.beats" by="1"/></on>
  <template name="door">
    <var name="to" type="text"/><var name="exit" type="text"/>
    <shape box="10 100" fill="navy"/><collider sensor="true"/>
    <on event="collide" with="hero"><goto scene="{self.to}" with="other" at="{self.exit}"/></on>
  </template>
  <scene name="room" keep="true">
    <entity name="hero" x="100" y="50" z="1">
      <var name="bag" value="[]"/><var name="pulse" value="0"/><var name="met" value="0"/>
      <shape box="10 10" fill="red"/><collider/><topdown across="walk" start_time="0"/>
      <entity name="tag" y="-20"><text value="{len(parent.bag)}"/></entity>
      <on event="start"><add name="game.starts" by="1"/></on>
      <on event="timer" every="0.1"><add name="self.pulse" by="1"/></on>
      <on when="len(self.bag) gt 0"><add name="self.met" by="1"/></on>
      <state name="calm"/>
      <state name="angry"><on event="enter"><wait seconds="2"/><become state="calm"/></on></state>
    </entity>
  </scene>
  <scene name="hall" extends="room">
    <var name="lit" value="false"/>
    <entity name="east" extends="door" x="195" y="50"><var name="to" value="cave"/><var name="exit" value="west"/></entity>
    <entity name="bat" x="20" y="20" vx="6"><shape circle="4"/></entity>
    <entity name="chest" x="50" y="80"><var name="coins" value="5"/></entity>
    <entity x="60" y="10"><shape circle="4"/><collider/><body/></entity>
    <entity x="100" y="98"><terrain box="200 4"/></entity>
  </scene>
  <scene name="cave" extends="room" background="green">
    <entity name="west" extends="door" x="5" y="50"><var name="to" value="hall"/><var name="exit" value="east"/></entity>
  </scene>
</game>"""


@pytest.fixture
def game(write):
    return engine.load(write(GAME))


def walk_to(game, scene):
    """Steps out of the door, and then back into it."""
    way = 1 if scene == "cave" else -1
    game.set_axis("walk", -way)
    game.step(10)
    game.set_axis("walk", way)
    for _ in range(90):
        game.step()
        if game.scene == scene:
            break
    game.set_axis("walk", 0)
    assert game.scene == scene


def test_the_hero_arrives_whole_and_is_not_sent_back(game):
    hero = game.vars.pet = game["hero"]
    hero.bag, hero.state = ["key"], "angry"
    game.actions.tween(hero, name="self.scale", to=2, seconds=2)
    walk_to(game, "cave")
    assert game.all("hero") == [hero] and game.vars.pet is hero
    assert (hero.x, hero.y, hero.bag, hero.state) == (5, 50, ["key"], "angry")
    hero.bag = ["key", "map"]
    game.step(60 - game.tick)
    assert hero.scale == pytest.approx(1.5) and game["tag"].text.value == "2"
    game.step(61)
    assert (game.scene, hero.state, hero.met, game.vars.starts) == ("cave", "calm", 1, 1)
    assert hero.pulse == game.vars.beats == 20


def test_a_kept_room_stands_still_and_comes_back_as_it_was(game):
    bat = game.vars.prey = game["bat"]
    game.destroy(game["chest"])
    game.scene_vars.lit = True
    walk_to(game, "cave")
    left_at = game.tick
    assert not bat and game.eval("game.prey == none") and "bat" not in game
    walk_to(game, "hall")
    assert bat is game["bat"] and bat.x == pytest.approx(20 + left_at / 10)
    assert "chest" not in game and game.scene_vars.lit and len(game.all("hero")) == 1
    assert game["hero"].x == 195 and game.time == left_at / 60


@pytest.mark.parametrize("when", ["before", "after", "never kept"])
def test_a_forgotten_room_is_built_afresh_around_the_traveller(game, when):
    game.destroy(game["chest"])
    game["hero"].bag = [1]
    if when == "before":
        game.actions.forget()
    game.scene_vars.keep = when != "never kept"
    walk_to(game, "cave")
    if when == "after":
        game.actions.forget(scene="hall")
    walk_to(game, "hall")
    assert "chest" in game and [each.bag for each in game.all("hero")] == [[1]]


def test_with_no_entrance_a_traveller_starts_where_its_namesake_would(game):
    game["hero"].x = 30
    game.actions.goto(scene="cave", with_=game["hero"])
    game.step()
    assert (game.scene, game["hero"].x) == ("cave", 100)


def test_companions_keep_their_distance_and_changed_components(load):
    a = '<entity name="cart" x="9" scale="2"><entity name="a" x="5"><shape circle="3"/></entity></entity>'
    rule = '<on event="start"><change target="a"><shape remove="true"/><light/></change><goto scene="b" with="{[a, dog]}" at="mat"/></on>'
    game = load(
        f'{a}<entity name="dog" x="30"/>{rule}',
        '<scene name="b"><entity name="mat" x="100"/></scene>',
    )
    game.step(2)
    a = game["a"]
    assert (a.x, a.scale, game["dog"].x, a.shape) == (100, 2, 111, None) and a.light


def test_a_door_can_lead_to_its_own_room(game):
    game.destroy(game["chest"])
    game.actions.goto(scene="hall", with_=game["hero"], at="east")
    game.step(5)
    assert (game.scene, game["hero"].x) == ("hall", 195) and "chest" not in game


@pytest.mark.parametrize("by_file", [False, True])
def test_rooms_and_travellers_are_restored_exactly(game, by_file):
    game.vars.prey, game["hero"].state = game["bat"], "angry"
    walk_to(game, "cave")
    game.actions.goto(scene="cave", with_=game["hero"], at="west")
    source = "s.save" if by_file else game.snapshot()
    if by_file:
        game.save(source)
    hashes = []
    for _ in range(2):
        hashes.append(game.state_hash())
        walk_to(game, "hall")
        game.step(90)
        assert game.vars.prey is game["bat"]
        hashes.append(game.state_hash())
        game.restore(source)
    assert hashes[:2] == hashes[2:]


def test_the_hash_sees_into_kept_rooms(write):
    games = [engine.load(write(GAME)) for _ in range(2)]
    games[0]["chest"].coins = 0
    for each in games:
        walk_to(each, "cave")
    assert games[0].state_hash() != games[1].state_hash()


def test_an_edit_reaches_a_kept_room_and_a_traveller(game, write):
    game.destroy(game["bat"])
    walk_to(game, "cave")
    game.save("s.save")
    edited = GAME.replace('value="5"', 'value="7"').replace('"red"', '"blue"')
    edited = edited.replace('<var name="lit"', '<entity name="rat"/><var name="lit"')
    later = engine.load(write(edited.replace('every="0.1"', 'every="0.2"')))
    later.restore("s.save")
    assert LiveEditor(game).reload({game.program.path})
    for each in (later, game):
        walk_to(each, "hall")
        assert each["chest"].coins == 7 and "rat" in each and "bat" not in each
        assert [hero.shape.fill for hero in each.all("hero")] == ["#0000ff"]
        beats = each.vars.beats
        each.step(60)
        assert each.vars.beats == beats + 5


def test_a_kept_room_that_has_been_removed_is_dropped(game, write, capsys):
    game.goto("cave")
    game.step()
    game.save("s.save")
    later = engine.load(write(GAME.replace('"hall"', '"lobby"')))
    later.restore("s.save")
    assert later.scene == "cave" and "kept scene 'hall'" in capsys.readouterr().err


def test_a_kept_room_holds_no_renderer_and_draws_again(game):
    def watchers():
        return sum(len(c.watchers) + len(c.logs) for c in game.world.transform.columns)

    counts = []
    for _ in range(4):
        game.draw()
        renderer = weakref.ref(game.renderer)
        walk_to(game, "cave")
        assert pixels(game)[50, 5].tolist() == [255, 0, 0]
        game.draw()
        gc.collect()
        assert renderer() is None
        walk_to(game, "hall")
        assert pixels(game)[50, 195].tolist() == [255, 0, 0]
        counts.append(watchers())
    assert len(set(counts)) == 1


def test_a_kept_room_hears_what_it_missed(load):
    rules = '<var name="log" value="[]"/><on event="release"><add name="scene.log" by="[1]"/></on>'
    rules += '<on event="resume"><add name="scene.log" by="[event.scene]"/></on>'
    game = load(rules, '<control name="use" keys="a"/><scene name="b"/>', settings='keep="true" ')
    game.press("use")
    game.scene_vars.time_scale = 0
    game.goto("b")
    game.step()
    game.release("use")
    game.goto("main")
    game.step()
    assert game.scene_vars.log == [1, "b"] and game.scene_vars.time_scale == 1


def test_a_new_game_resets_all_but_what_is_the_players(game):
    hero = game["hero"]
    game.vars.gold = game.vars.best = 9
    game.vars.keymap = game.functions.rebound([], "pause", "p")
    game.actions.rebind(to=game.vars.keymap)
    game.destroy(game["chest"])
    walk_to(game, "cave")
    tap(game, "p")
    assert game.scene == "pause"
    game.actions.new_game(transition="fade")
    game.step()
    game.draw()
    assert (game.scene, game.vars.gold, game.vars.best, game.vars.beats) == ("hall", 0, 9, 0)
    assert "chest" in game and not hero and not game.state.rooms and game.vars.starts == 1
    game.step(6)
    tap(game, "p")
    assert (game.scene, game.vars.beats) == ("pause", 1)


def test_mistakes_about_doors_name_the_remedy(game, mistakes):
    with pytest.raises(engine.GameError, match="'cave' has no 'east' to arrive at"):
        game.actions.goto(scene="cave", with_=game["hero"], at="east")
    found = mistakes('<entity name="a"/><on event="start"><goto scene="main" at="a"/></on>')
    assert "Add with=" in found[0]
    tap(game, "escape")
    with pytest.raises(engine.GameError, match="'resume' rule"):
        game.actions.goto(scene="cave", with_="hero")


@pytest.mark.parametrize("restores", [False, True])
def test_what_a_kept_room_knows_of_the_hero_holds_on_return(load, restores):
    body = '<shape circle="5"/><collider/><body/>'
    room = f"""<entity name="hero">{body}<var name="friend" value="none" type="entity"/></entity>
        <entity name="ball" y="40">{body}<joint to="{{hero}}"/></entity>
        <entity name="bat" x="300"><follow target="{{hero}}" speed="60"/></entity>"""
    game = load(room, '<scene name="b"/>', settings='keep="true"')
    game["hero"].friend = game["bat"]
    game.actions.goto(scene="b", with_="hero")
    game.step(5)
    assert game.eval("hero.friend == none")
    snapshot, hashes = game.snapshot(), []
    for _ in range(1 + restores):
        game.actions.goto(scene="main", with_="hero")
        game.step(11)
        assert game["bat"].x == pytest.approx(289) and game["hero"].friend is game["bat"]
        hashes.append(game.state_hash())
        game.restore(snapshot)
    assert len(set(hashes)) == 1


def test_a_bullet_that_was_spawned_travels_with_its_locals(load):
    spawn = '<spawn name="b" vx="60"><on event="timer" after="1"><set name="self.y" to="n"/></on></spawn>'
    rule = f'<on event="start"><let name="n" to="7"/>{spawn}<goto scene="far" with="b"/></on>'
    game = load(rule, '<scene name="far"/>')
    game.step(30)
    game.save("s")
    game.restore("s")
    game.step(30)
    assert (game.scene, round(game["b"].x), game["b"].y) == ("far", 60, 7)


def test_a_trailing_camera_cuts_to_the_door(load):
    room = '<entity name="hero"/><entity name="mat" x="900"/>'
    room += '<entity name="eye"><camera follow="hero" smoothing="1"/></entity>'
    game = load(room, '<scene name="b"/>', settings='keep="true"')
    game.actions.goto(scene="b", with_="hero")
    game.step()
    game.actions.goto(scene="main", with_="hero", at="mat")
    game.step(2)
    assert game["eye"].camera.center == (900, 0)


@pytest.mark.parametrize("keep", ["true", "false"])
@pytest.mark.parametrize("at_once", [False, True])
def test_a_restart_keeps_a_traveller_that_the_room_does_not_declare(load, keep, at_once):
    cave = f"""<scene name="cave" keep="{keep}">
        <entity name="door" x="70"/><entity name="bat" vx="60"/><entity name="dog" y="9"/></scene>"""
    game = load('<entity name="hero"><entity name="hat"/></entity><entity name="dog"/>', cave)
    game.actions.goto(scene="cave", with_=[game["hero"], game["dog"]], at="door")
    for _ in range(2):
        game.step(30)
        game["hero"].x = game["dog"].angle = 300
        game.save("save")
        game.restore("save")
        if at_once:
            LiveEditor(game).restart()
        else:
            GameDriver(game).send("restart")
            game.step()
        assert (game["hero"].x, game["bat"].x, game["hat"].parent) == (70, 0, game["hero"])
        assert [(dog.y, dog.angle) for dog in game.all("dog")] == [(9, 0)]


@pytest.mark.parametrize("joint", ['<joint to="{hero}"/>', '<joint type="rope" end="0 -40"/>'])
@pytest.mark.parametrize("restores", [False, True])
def test_a_joint_to_a_traveller_breaks(load, joint, restores):
    body = '<shape circle="5"/><collider/><body/>'
    room = f'<entity name="hero">{body}</entity><entity name="ball" y="40">{body}{joint}</entity>'
    game = load(room, '<scene name="b"/>', settings='keep="true"')
    for scene in "b", "main":
        game.step(2)
        game.actions.goto(scene=scene, with_="hero")
        game.step(2)
        if restores and scene == "b":
            game.restore(game.snapshot())
    assert game["ball"].joint.broken


@pytest.mark.parametrize("value", [engine.markup("[b]Ann[/b]"), "[b]Ann[/b]"])
def test_persistent_text_neither_loses_nor_gains_styles(load, value):
    top = '<var name="title" type="markup" persist="true"/>'
    game = load(top=top, keep=True)
    game.vars.title = value
    game.actions.new_game()
    game.step()
    game.save_persistent()
    assert game.vars.title == load(top=top, keep=True).vars.title == value
