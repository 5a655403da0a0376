import gzip
import json
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import engine

BUSY = """<var name="log" value="[]"/>
    <repeat count="30" as="i">
      <entity tags="mote" x="{random(800)}" vx="{i}"><var name="bag" value="[i]"/><text value="{self.x:.0f} {i}"/>
        <on event="timer" every="{random(0.1, 0.5)}"><set name="self.y" to="random(600)"/></on>
        <on when="self.x gt 400"><add name="scene.log" by="[self]"/></on>
      </entity>
    </repeat>
    <entity name="hub" spin="20"><shape circle="4"/>
      <on id="pulse" event="timer" every="0.3"><tween name="self.shape.fill" to="'red'" seconds="0.1" pingpong="true" wait="true"/></on>
      <on event="start">
        <each of="mote" as="mote">
          <wait seconds="0.1"/><reparent target="mote" parent="self"/>
          <change target="mote"><text remove="true"/><shape box="3 3"/></change>
          <if that="random() lt 0.5"><destroy target="mote"/><else><wait until="tick % 7 == 0"/></else></if>
          <spawn extends="{choice(['spark'])}" x="{tick}"/><switch rule="pulse" on="{tick % 2 == 0}"/>
        </each>
      </on>
    </entity>"""
SPARK = '<template name="spark"><lifetime seconds="0.5"/></template><scene name="map"><entity vx="1"/></scene>'


@pytest.mark.parametrize("ticks", [0, 7, 61, 130])
def test_a_restored_game_goes_on_as_the_original_does(load, ticks):
    game, copy = load(BUSY, SPARK, seed=4), load(BUSY, SPARK)
    game.step(ticks)
    game.spawn("spark", name="own", tags="mine")
    game.push("map")
    game.step(ticks % 2 * 5)
    before = game.state_hash()
    game.save("game.save")
    copy.restore("game.save")
    assert game.state_hash() == copy.state_hash() == before
    for _ in range(8):
        for each in (game, copy):
            each.step(20)
            each.pop()
        assert game.state_hash() == copy.state_hash()
    assert game["hub"].id == copy["hub"].id


def test_handles_from_before_a_restore_refuse_use(load):
    game = load('<entity name="ball"/>')
    ball = game["ball"]
    game.save("game.save")
    game.restore("game.save")
    assert not ball and game["ball"]


PLUGIN = """
import esper, engine
@engine.component
class Fuel:
    litres: float = 9
    buddy: engine.Entity | None = None
@engine.saved
class Tally:
    state = None
    def restore(self, state): self.state = state
@engine.system
class Burn(esper.Processor):
    def process(self, game):
        esper.create_entity(Fuel(game.tick, game["car"]))
        game.resource(Tally).state = {"seen": (game.resource(Tally).state or {"seen": ()})["seen"] + (game.tick,)}
@engine.function
def tally(game) -> list: return list(game.resource(Tally).state["seen"])
"""


def test_plugins_components_and_saved_resources(load, write):
    write(PLUGIN, "fuel.py")
    game, copy = (
        load('<entity name="car"><fuel/></entity>', '<plugin file="fuel.py"/>') for _ in range(2)
    )
    game.step(3)
    game.save("game.save")
    copy.restore("game.save")
    game.step(), copy.step()
    assert copy.state_hash() == game.state_hash()
    assert copy.eval("tally()") == [1, 2, 3, 4]
    assert copy.entity(3).fuel.buddy == copy["car"]


def test_damage_is_refused_and_changes_nothing(load):
    game, path = load(BUSY, SPARK), Path("game.save")
    game.step(40)
    game.save(path)
    sound, twin = path.read_bytes(), load(BUSY, SPARK)
    game.step(10), twin.step(50)
    flipped = [
        sound[:at] + bytes([sound[at] ^ 4]) + sound[at + 1 :] for at in (20, 900, len(sound) - 6)
    ]
    for data in (b"", b"hello", sound[:-9], sound[:500], *flipped, gzip.compress(b"[1]")):
        path.write_bytes(data)
        with pytest.raises(engine.GameError, match=r"Cannot restore game\.save\. It is damaged"):
            game.restore(path)
        assert path.read_bytes() == data
    game.step(30), twin.step(30)
    assert game.state_hash() == twin.state_hash()


def test_a_save_edited_by_hand_opens_or_is_refused(load):
    game, path, chance = load(BUSY, SPARK), Path("game.save"), random.Random(1)
    game.step(40)
    game.save(path)
    text, refused = gzip.decompress(path.read_bytes()), 0
    for _ in range(150):
        holder = content = json.loads(text)
        while True:
            key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            if not (holder[key] and isinstance(holder[key], list | dict)) or chance.random() < 0.15:
                break
            holder = holder[key]
        holder[key] = chance.choice([None, -1, 10**15, 0.5, "x", [], {}, True])
        path.write_bytes(gzip.compress(json.dumps(content).encode()))
        before = game.state_hash()
        try:
            game.restore(path)
        except engine.GameError:
            refused += 1
            assert game.state_hash() == before
        game.step(3)
    assert 30 < refused < 150


def test_a_newer_version_is_named(load):
    Path("next.save").write_bytes(gzip.compress(b'{"foldlight": "save", "version": 3}'))
    with pytest.raises(engine.GameError, match="A newer engine wrote it"):
        load().restore("next.save")


@pytest.mark.skipif(sys.platform == "win32", reason="It forks.")
def test_a_save_survives_a_kill_at_any_moment(load):
    game = load('<repeat count="3000"><entity x="{random(9)}" vy="60"/></repeat>')
    game.save("game.save")
    script = """
import engine, os, sys
game = engine.load("game.xml")
for line in sys.stdin:
    if not (child := os.fork()):
        while True:
            game.save("game.save")
    print(child, flush=True)
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as saver:
        for turn in range(25):
            print(file=saver.stdin, flush=True)
            child = int(saver.stdout.readline())
            time.sleep(0.02 + turn * 0.0013)
            os.kill(child, signal.SIGKILL)
            game.restore("game.save")
            assert len(game.world.records) == 3002


@pytest.mark.parametrize("step", ["fsync", "replace"])
def test_a_write_that_fails_leaves_the_old_save(load, monkeypatch, step):
    game = load('<entity name="ball" vx="60"/>')
    game.save("game.save")
    game.step(5)

    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(f"os.{step}", fail)
    with pytest.raises(engine.GameError, match="No space left"):
        game.save("game.save")
    game.restore("game.save")
    assert game["ball"].x == 0 and sorted(p.name for p in Path().iterdir()) == [
        "game.save",
        "game.xml",
    ]


SCORES = """<var name="best" value="0" persist="true"/><var name="runs" value="0" persist="true"/>
    <var name="plain" value="0"/><var name="trouble" value="" type="text"/><var name="where" value="one" />
    <on event="start"><add name="game.runs" by="1"/></on>
    <on event="slot_failed"><set name="game.trouble" to="event.reason"/></on>
    <control name="save"/><control name="load"/><control name="erase"/>
    <on event="press" control="save"><save slot="{game.where}"/></on>
    <on event="press" control="load"><load slot="{game.where}"/></on>
    <on event="press" control="erase"><erase slot="{game.where}"/></on>"""


def tap(game, control):
    game.press(control)
    game.release(control)
    game.step()


def test_persistent_variables_outlive_the_game(load, data_folder):
    game = load(top=SCORES, keep=True)
    game.set("game.best", 12), game.set("game.plain", 3)
    game.step(60)
    assert load(top=SCORES, keep=True).eval("[game.best, game.runs, game.plain]") == [12, 2, 0]
    retyped = load(top=SCORES.replace('"best" value="0"', '"best" value="[]"'), keep=True)
    assert retyped.eval("[game.best, game.runs]") == [[], 2]
    overridden = load(top=SCORES, keep=True, variables={"best": 999})
    overridden.save_persistent()
    assert load(top=SCORES, keep=True).eval("game.best") == 12


def test_without_keep_nothing_of_the_players_is_read_or_written(load, data_folder):
    game = load(top=SCORES)
    tap(game, "save")
    game.step(120)
    assert game.eval("saved('one')") and not data_folder.exists()


def test_damaged_variables_are_set_aside(load, data_folder, capsys):
    load(top=SCORES, keep=True).save_persistent()
    (file,) = data_folder.rglob("*.data")
    file.write_bytes(b"oops")
    game = load(top=SCORES, keep=True)
    game.save_persistent()
    assert game.eval("game.runs") == 1 and "is damaged" in capsys.readouterr().err
    assert file.with_suffix(".data.refused-1").read_bytes() == b"oops"


@pytest.mark.parametrize("name", ["one", "../../up", "Zoë: 1/2?", "con", ".", "a%20b"])
def test_any_text_names_a_slot(load, data_folder, name):
    game = load('<entity name="ball" vx="60"/>', SCORES, keep=True, variables={"where": name})
    tap(game, "save")
    game = load('<entity name="ball" vx="60"/>', SCORES, keep=True, variables={"where": name})
    game.step(9)
    game.set("game.best", 5)
    assert game.eval("slots()") == [name]
    tap(game, "load")
    assert game.eval("[ball.x, game.best]") == [1, 5]
    assert len({path.parent for path in data_folder.rglob("*") if path.is_file()}) == 1
    tap(game, "erase")
    assert game.eval("slots()") == []


def test_a_damaged_slot_is_reported_and_kept(load, data_folder):
    game = load('<entity name="ball" vx="60"/>', SCORES, keep=True)
    tap(game, "load")
    assert game.eval("game.trouble") == "There is no such save."
    tap(game, "save")
    (file,) = data_folder.rglob("*.save")
    file.write_bytes(b"oops")
    tap(game, "load")
    assert game.eval("[ball.x, game.trouble]") == [3, "It is damaged, or is not a save."]
    tap(game, "save")
    assert file.with_suffix(".save.refused-1").read_bytes() == b"oops"


def test_only_plain_variables_of_the_game_persist(mistakes):
    found = mistakes(
        '<var name="a" value="0" persist="true"/>', '<var name="b" value="none" persist="true"/>'
    )
    assert sorted(found) == [
        "game.xml:1: An entity does not outlive the game, so it cannot persist.",
        "game.xml:1: Only a variable of the game can persist.",
    ]


def test_slots_that_differ_in_case_have_files_that_differ_in_more(load, data_folder):
    for name in ("ann", "Ann", "%41nn"):
        tap(game := load(top=SCORES, keep=True, variables={"where": name}), "save")
    assert game.eval("slots()") == ["%41nn", "Ann", "ann"]
    assert len({path.name.lower() for path in data_folder.rglob("*.save")}) == 3


@pytest.mark.parametrize(("name", "reason"), [(" ", "needs a name"), ("я" * 40, "too long")])
@pytest.mark.parametrize("verb", ["save", "load", "erase"])
def test_a_name_that_no_slot_can_have_does_not_stop_the_game(load, name, reason, verb):
    game = load(top=SCORES)
    game.set("game.where", name)
    tap(game, verb)
    assert reason in game.eval("game.trouble") and not game.eval("saved(game.where)")


def test_variables_are_written_later_if_the_file_is_busy(load, monkeypatch, capsys):
    def refuse(*_):
        raise PermissionError(13, "Access is denied")

    game = load(top=SCORES, keep=True)
    game.set("game.best", 12)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", refuse)
        game.step(120)
    game.save_persistent()
    assert capsys.readouterr().err.count("Access is denied") == 1
    assert load(top=SCORES, keep=True).eval("game.best") == 12


def test_a_load_releases_what_was_held_at_the_save(load):
    count = '<on event="press" control="go"><add name="scene.down" by="1"/></on><on event="release" control="go"><add name="scene.down" by="-1"/></on>'
    game = load(f'<var name="down" value="0"/>{count}', SCORES + '<control name="go"/>')
    game.press("go")
    tap(game, "save")
    tap(game, "load")
    game.step()
    assert game.eval("scene.down") == 1
    game.release("go")
    for _ in range(2):
        tap(game, "load")
        game.step()
        assert game.eval("scene.down") == 0


def test_a_load_does_not_cancel_a_quit(load):
    game = load('<on event="start"><save/></on><on event="timer" after="0.1"><load/><quit/></on>')
    game.step(6)
    assert game.finished


@pytest.mark.parametrize("rows", [0, None])
def test_a_column_that_has_lost_its_rows_is_damage(load, rows):
    game = load('<entity><text value="a"/></entity>' * 3)
    game.save("kept")
    content = json.loads(gzip.decompress(Path("kept").read_bytes()))
    content["stack"][0]["world"]["holders"]["text"] = rows
    Path("kept").write_bytes(gzip.compress(json.dumps(content).encode()))
    with pytest.raises(engine.GameError, match="damaged"):
        game.restore("kept")
