import os
import random
from pathlib import Path

import pytest
from helpers import PONG, command
from imageio_ffmpeg import read_frames
from PIL import Image

import engine
from engine.app.loading import compile_game
from engine.app.recording import Replay, start
from engine.app.session import Session
from engine.runtime.tweens import Tweens

KEYS = ["left", "right", "up", "down", "space", "enter", "w", "s", "mouse_left"]
WALK = """<game title="Walk" size="101 60"><var name="runs" value="0" persist="true"/><var name="limit" value="999"/>
  <axis name="walk" negative="left" positive="right"/><control name="go" keys="space"/>
  <on event="start"><add name="game.runs" by="1"/></on>
  <scene name="main">
    <entity name="hero" y="30"><shape box="10 10" fill="red"/>
      <on event="tick"><set name="self.vx" to="axis('walk') * 60"/><expect that="self.x lt game.limit"/></on>
      <on event="press" control="go"><set name="self.y" to="random(50) + game.runs"/><save/></on>
    </entity>
  </scene></game>"""


def walk(path="game.xml", record=Path("run.recording"), **options):
    driver = start(compile_game(path), 5, record=record, **options)
    with Session(driver.game, driver=driver) as session:
        for tick in range(60):
            if tick in (10, 40):
                session.input_proxy.set_button("right" if tick == 10 else "space", True)
            session.step()
    return driver.game


@pytest.mark.parametrize("name", ["pong", "tetris", "asteroids", "cave", "heist"])
def test_a_replay_in_another_process_is_the_same_on_every_tick(tmp_path, name):
    path, chance = tmp_path / "run.recording", random.Random(3)
    driver = start(compile_game(PONG.with_stem(name)), 11, record=path)
    with Session(driver.game, driver=driver) as session:
        session.input_proxy.set_button("enter", True)
        for tick in range(200):
            if tick % 3 == 2:
                session.input_proxy.point(chance.uniform(0, 200), chance.uniform(0, 600))
                session.input_proxy.set_button(chance.choice(KEYS), chance.random() < 0.6)
                session.input_proxy.set_stick(("pad", 1, "leftx"), chance.uniform(-1, 1))
            session.step()
            if tick % 50 == 0:
                session.draw(0.5, (160, 120))
    environment = os.environ | {"PYTHONHASHSEED": "77"}
    result = command("run", PONG.with_stem(name), "--replay", path, "--headless", env=environment)
    assert (result.returncode, result.stderr) == (0, "")


def test_a_replay_has_the_players_files_as_they_were_and_leaves_them(write, data_folder):
    write(WALK)
    walk()
    original = walk()
    files = {path: path.read_bytes() for path in data_folder.rglob("*.*")}
    replay = Replay(compile_game("game.xml"), Path("run.recording"))
    with Session(replay.game, driver=replay) as session:
        while not session.is_over:
            session.send("set_button", "left", True)
            session.step()
    assert replay.game.state_hash() == original.state_hash() and replay.game.eval("game.runs") == 2
    assert files == {path: path.read_bytes() for path in data_folder.rglob("*.*")}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("* 60", "* 61", "The game parts from the recording at tick 11, in where things are."),
        ("<save/>", "<spawn/>", "at tick 41, in which entities there are."),
        ("red", "blue", "The game played as recorded, but ends in another state."),
    ],
)
def test_a_changed_game_says_where_it_parts(write, old, new, message):
    walk(write(WALK))
    result = command(
        "run", write(WALK.replace(old, new)), "--replay", "run.recording", "--headless"
    )
    assert result.returncode == 1 and message in result.stderr


def test_a_crash_leaves_a_recording_that_reproduces_it(write, data_folder, capsys):
    walk(write(WALK), record=None)
    assert not list(data_folder.rglob("*.recording"))
    with pytest.raises(engine.GameError) as crash:
        walk(record=None, variables={"limit": "20"})
    (path,) = data_folder.rglob("*.recording")
    assert f'--replay "{path}"' in capsys.readouterr().err
    result = command("run", "game.xml", "--replay", path, "--headless")
    assert (result.returncode, result.stderr.strip()) == (1, str(crash.value))


def test_what_is_no_sound_recording_is_refused(write):
    walk(write(WALK))
    lines = Path("run.recording").read_text().splitlines()
    for broken in ('["point", 1e300, 0]', '["eval", "1"]', '["set_button"]', "[oops"):
        Path("bad.recording").write_text("\n".join([*lines[:5], broken, *lines[5:]]))
        result = command("run", "game.xml", "--replay", "bad.recording", "--headless")
        assert result.stderr == "bad.recording:6: The recording is damaged.\n"
    assert "is not a recording" in command("run", "game.xml", "--replay", "game.xml").stderr
    assert "is not a recording" in command("run", "game.xml", "--record", "game.xml").stderr
    assert Path("game.xml").read_text() == WALK


def test_video(write):
    walk(write(WALK))
    for name in ("run.gif", "run.mp4"):
        result = command("run", "game.xml", "--replay", "run.recording", "--video", name)
        assert result.returncode == 0 and "100%" in result.stderr
    with Image.open("run.gif") as gif:
        gif.seek(15)  # 0.6 seconds in
        assert (gif.n_frames, gif.size) == (26, (101, 60))
        assert gif.convert("RGB").getpixel((26, 30)) == (255, 0, 0)
    facts, *frames = read_frames("run.mp4")
    assert (facts["size"], facts["fps"], len(frames)) == ((102, 60), 60, 61)
    assert "needs --replay or --ticks" in command("run", "game.xml", "--video", "a.gif").stderr


def test_a_run_that_is_interrupted_within_a_tick_replays(write, monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    driver = start(compile_game(write(WALK)), 5, record=Path("run.recording"))
    with pytest.raises(KeyboardInterrupt), Session(driver.game, driver=driver) as session:
        session.step()
        monkeypatch.setattr(driver.game.resource(Tweens), "finish", interrupt)
        session.step()
    replay = Replay(compile_game("game.xml"), Path("run.recording"))
    replay.step()
    assert replay.is_over and not replay.divergence


def test_a_recording_notes_the_snapshots_that_rebuilt_its_bodies(write):
    write("""<game title="Tumble"><scene name="main" gravity="0 900">
      <entity x="400" y="580"><collider box="800 40"/></entity>
      <repeat count="12" as="i">
        <entity x="{400 + i * 3}" y="{540 - i * 24}" angle="{i * 9}"><collider box="30 14"/><body/></entity>
      </repeat>
      <on event="timer" after="1.2"><save/></on>
    </scene></game>""")

    def played(snapshot_at, record=None):
        driver = start(compile_game("game.xml"), 5, record=record)
        with Session(driver.game, driver=driver) as session:
            for tick in range(120):
                if tick in snapshot_at:
                    driver.game.snapshot()
                session.step()
        return driver.game.state_hash()

    original = played((30, 45), Path("run.recording"))
    assert original != played(())
    replay = Replay(compile_game("game.xml"), Path("run.recording"))
    while not replay.is_over:
        replay.step()
    assert replay.game.state_hash() == original
