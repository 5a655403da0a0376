import sys
import threading
import time

import miniaudio
import numpy as np
import pytest

from engine.features.audio.mixing import SourceMixer, open_device

RATE = 44_100
TOP = """<sound name="hum" pitch="200" sustain="true"/><sound name="far" pitch="200" sustain="true" range="400"/>
    <sound name="beep" pitch="200 400" seconds="0.5" sustain="true"/><scene name="menu"/>"""
SMOOTH = 0.5 * 2 * np.pi * 200 / RATE  # the largest step between two samples of `hum`


class Listener:
    def __init__(self, game):
        self.game, self.mixer, self.heard = game, SourceMixer(game.state), [np.zeros((1, 2))]

    def __call__(self, ticks):
        for _ in range(ticks):
            self.game.step()
            self.mixer.update()
            self.heard.append(self.mixer.mix(RATE // 60))
        return np.concatenate(self.heard[-ticks:])

    @property
    def largest_step(self):
        return abs(np.diff(np.concatenate(self.heard), axis=0)).max()


@pytest.fixture
def listen(load):
    def listen(audio='sound="hum"', rules=""):
        game = load(f'<entity name="e" x="400" y="300"><audio {audio}/>{rules}</entity>', TOP)
        return game, Listener(game)

    return listen


def pitch_of(samples):
    return np.abs(np.fft.rfft(samples[:, 0] * np.hanning(len(samples)), RATE)).argmax()


def test_a_loop_is_an_unbroken_tone(listen):
    _, hear = listen()
    hear(2)
    samples = hear(60)
    assert pitch_of(samples) == 200 and samples.max() == pytest.approx(0.5, abs=0.001)
    assert abs(np.diff(samples[:, 0], 2)).max() < 1.05 * SMOOTH**2 / 0.5


def test_volume_and_pitch_follow_tweens(listen):
    game, hear = listen(
        rules="""<on event="start"><tween name="self.audio.speed" to="2" seconds="0.5"/>
        <tween name="self.audio.volume" to="0.5" seconds="0.5"/></on>"""
    )
    assert pitch_of(hear(30)[9000:13000]) == pytest.approx(300, abs=12)
    hear(6)
    samples = hear(30)
    assert pitch_of(samples) == 400 and samples.max() == pytest.approx(0.25, abs=0.001)
    game.actions.volume(group="effects", to=0.5)
    assert hear(12)[-999:].max() == pytest.approx(0.125, abs=0.001)


def test_nothing_clicks(listen):
    game, hear = listen()
    changes = [("volume", 0), ("volume", 1), ("playing", False), ("playing", True), ("pan", -1)]
    changes += [("pan", 1), ("speed", 0), ("speed", 1), ("time", 5.001), ("time", 0)]
    for name, value in [
        *changes,
        ("sound", "far"),
        ("loop", False),
        ("loop", True),
        ("playing", True),
    ]:
        hear(7)
        setattr(game["e"].audio, name, value)
    snapshot = game.snapshot()
    for act in (lambda: game.push("menu"), game.pop, lambda: game.restore(snapshot)):
        hear(11)
        act()
    assert hear(7).max() > 0.4
    game.destroy(game["e"])
    hear(2)
    assert not hear(2).any() and not hear.mixer.voices
    assert hear.largest_step < 1.2 * SMOOTH


@pytest.mark.parametrize("loop", ["true", "false"])
def test_a_file_that_is_cut_in_mid_wave_does_not_click(listen, tmp_path, loop):
    samples = 0.5 * np.cos(np.arange(round(RATE / 200 * 20.5)) * 2 * np.pi * 200 / RATE)
    pcm = miniaudio.array.array("h", (samples * 32767).astype(np.int16).tobytes())
    sound = miniaudio.DecodedSoundFile("", 1, RATE, miniaudio.SampleFormat.SIGNED16, pcm)
    miniaudio.wav_write_file(str(tmp_path / "cut.wav"), sound)
    _, hear = listen(f'file="cut.wav" loop="{loop}"')
    assert hear(20).max() > 0.45 and hear.largest_step < 1.6 * SMOOTH
    assert hear(2).any() == (loop == "true")


def test_a_sound_fades_out_after_its_entity_is_gone(listen):
    game, hear = listen('sound="hum" fade="0.5"')
    assert hear(15)[-250:].max() == pytest.approx(0.25, abs=0.02)
    hear(20)
    game.destroy(game["e"])
    assert abs(hear(15)[-250:]).max() == pytest.approx(0.25, abs=0.02)
    assert not hear(17)[-250:].any()


def test_a_single_play_ends_and_is_taken_up_where_it_was_saved(listen):
    game, hear = listen('sound="beep" loop="false"')
    assert pitch_of(hear(14)) == 200
    hear(3)
    snapshot = game.snapshot()
    hear(14)
    assert not game["e"].audio.playing
    ended = game.state_hash()
    game.restore(snapshot)
    assert pitch_of(Listener(game)(14)) == 400 and game.state_hash() == ended
    game["e"].audio.playing = True
    assert pitch_of(hear(14)) == 200


def test_an_overlay_pauses_it(listen):
    game, hear = listen('sound="beep"')
    hear(3)
    game.push("menu")
    assert abs(hear(72)[-9000:]).max() < 1e-5
    game.pop()
    assert pitch_of(hear(6)) == pytest.approx(200, abs=4)


def test_it_comes_from_its_entity_and_only_the_loudest_are_mixed(load):
    crowd = '<repeat count="100"><entity x="2000"><audio sound="far"/></entity></repeat>'
    game = load(crowd + '<entity x="600" y="300"><audio sound="far"/></entity>', TOP)
    hear = Listener(game)
    assert hear(9).max(axis=0) == pytest.approx([0.25 * 0.625, 0.25], abs=0.001)
    assert len(hear.mixer.voices) == 16


def test_a_device_pulls_the_mix(listen):
    _, hear = listen()
    hear.mixer.update()
    device = open_device(hear.mixer, [miniaudio.Backend.NULL])
    for _ in range(500):
        if hear.mixer.voices[0].level < 1:
            time.sleep(0.01)
    device.close()
    assert hear.mixer.voices[0].level == 1


def test_mixing_never_lets_a_busy_game_take_the_interpreter(listen):
    _, hear = listen()
    hear(1)
    turns, stop = [], threading.Event()

    def rival():
        while not stop.wait(0.0001):
            turns.append(1)

    interval, thread = sys.getswitchinterval(), threading.Thread(target=rival)
    sys.setswitchinterval(100)
    thread.start()
    try:
        before = len(turns)
        for _ in range(300):
            hear.mixer.mix(1102)
        assert len(turns) == before
    finally:
        stop.set()
        thread.join()
        sys.setswitchinterval(interval)


def test_it_needs_a_sound(mistakes):
    assert "<audio> needs 'sound' or 'file'" in mistakes("<entity><audio/></entity>")[0]
