import itertools
from pathlib import Path

import numpy as np
import pytest

from engine.features.audio import Sound, SoundQueue

SOUNDS = Path(__file__).parent / "sounds"  # half a second of 440 Hz at half volume
RATE = 44_100


def pitch_of(samples):
    spectrum = np.abs(np.fft.rfft(samples[:, 0], RATE))
    return spectrum.argmax()


def samples_of(load, attributes):
    return load(top=f'<sound name="s" {attributes}/>').declared(Sound)["s"].samples()


@pytest.mark.parametrize("suffix", ["wav", "ogg", "mp3", "flac"])
def test_files_decode_to_their_pitch_length_and_volume(load, write, suffix):
    name = write((SOUNDS / f"a440.{suffix}").read_bytes(), f"sönd 1.{suffix}")
    samples = samples_of(load, f'file="{name}" volume="0.5"')
    assert pitch_of(samples) == pytest.approx(440, abs=1)
    assert len(samples) / RATE == pytest.approx(0.5, abs=0.1)
    assert samples[8000:12000].max() == pytest.approx(0.25, abs=0.02)


@pytest.mark.parametrize("wave", ["sine", "square", "triangle", "saw"])
def test_a_tone_plays_its_notes_in_turn_with_no_click(load, wave):
    samples = samples_of(load, f'wave="{wave}" pitch="A4 0 C#5 1000" seconds="2"')
    first, rest, second, third = np.split(samples, 4)
    assert [pitch_of(note) for note in (first, second, third)] == pytest.approx(
        [440, 554, 1000], abs=1
    )
    assert not rest.any()
    assert abs(samples[[0, -1]]).max() < 0.01 < samples.max() <= 0.5


def test_a_slide_and_noise(load):
    samples = samples_of(load, 'pitch="400" slide="12" seconds="4"')
    assert pitch_of(samples[2 * RATE - 2000 : 2 * RATE + 2000]) == pytest.approx(566, abs=4)
    spectrum = np.abs(np.fft.rfft(samples_of(load, 'wave="noise" seconds="1"')[:, 0])) ** 2
    assert spectrum.max() < spectrum.sum() / 100


def test_a_damaged_file_is_refused_at_load(mistakes, write):
    write(b"RIFF not really", "bad.wav")
    assert "'bad.wav' is damaged" in mistakes('<on event="tick"><play file="bad.wav"/></on>')[0]


@pytest.fixture
def speaking(load):
    import pyglet

    pyglet.options.shadow_window, pyglet.options.audio = False, ("silent",)
    from engine.features.audio.speaker import Speaker

    speakers = []

    def speaking(*arguments):
        game = load(*arguments)
        speakers.append(Speaker(game.state))
        return game, speakers[-1]

    yield speaking
    for speaker in speakers:
        speaker.close()


def run(game, speaker, ticks):
    for _ in range(ticks):
        game.step()
        speaker.update(game.dt)


def test_two_thousand_sounds_share_a_few_voices(speaking):
    game, speaker = speaking(
        '<on event="tick"><repeat count="10"><play sound="s" speed="{1 + tick / 100}"/></repeat></on>',
        '<sound name="s" seconds="20"/>',
    )
    for _ in range(200):
        run(game, speaker, 1)
        assert len(speaker.voices) <= 16
    assert [voice.player.pitch for voice in speaker.voices] == [2.99] * 6 + [3] * 10
    game.step(200)
    assert len(game.resource(SoundQueue)) == 16


TUNES = '<sound name="a" seconds="9"/><sound name="b" pitch="880" seconds="9"/>'


def test_music_cross_fades_at_even_power_and_goes_on_through_a_restart(speaking):
    game, speaker = speaking(
        """<on event="start"><music sound="{game.tune}" fade="0"/></on>
        <on event="timer" after="1"><set name="game.tune" to="'b'"/><music sound="b" fade="2"/></on>
        <on event="timer" after="4"><music fade="0.5"/></on>""",
        TUNES + '<var name="tune" value="a"/>',
    )
    run(game, speaker, 89)
    old, new = (track.player for track in speaker.tracks)
    assert (old.volume, new.volume) == pytest.approx((np.cos(np.pi / 8), np.sin(np.pi / 8)))
    run(game, speaker, 95)
    game.goto("main")
    run(game, speaker, 100)
    assert [(track.player, track.player.volume) for track in speaker.tracks] == [(new, 1)]
    run(game, speaker, 175)
    assert not speaker.tracks


@pytest.mark.parametrize("suffix", ["wav", "ogg", "flac"])
def test_music_streams_from_its_file_and_loops_with_no_gap(load, write, suffix):
    name = write((SOUNDS / f"a440.{suffix}").read_bytes(), f"tune.{suffix}")
    sound = load(top=f'<sound name="s" file="{name}" volume="0.5"/>').declared(Sound)["s"]
    once = np.concatenate(list(sound.stream(loop=False)))
    looped = np.concatenate(list(itertools.islice(sound.stream(loop=True), 12)))
    assert np.array_equal(once, sound.samples())
    assert np.array_equal(looped[: 3 * len(once)], np.tile(once, (3, 1)))


def test_volume_groups_reach_what_is_already_playing(speaking):
    game, speaker = speaking(
        """<on event="start"><music sound="a" fade="0"/><play sound="b" volume="0.5"/></on>
        <on event="timer" after="0.1"><volume to="0.5"/><volume group="music" to="volume() / 2"/></on>""",
        TUNES,
    )
    run(game, speaker, 10)
    assert (speaker.tracks[0].player.volume, speaker.voices[0].player.volume) == (0.125, 0.25)


def test_pitch_varies_without_touching_the_games_chance(speaking, load):
    scene, top = '<on event="tick"><play sound="s"/></on>', '<sound name="s" seconds="9" vary="2"/>'
    (game, speaker), silent = speaking(scene, top), load(scene, top)
    run(game, speaker, 16)
    silent.step(16)
    semitones = np.log2([voice.player.pitch for voice in speaker.voices]) * 12
    assert len(set(semitones)) == 16 and abs(semitones).max() <= 2
    assert game.state_hash() == silent.state_hash()


def test_a_sound_comes_from_where_its_entity_is_in_the_view(speaking):
    game, speaker = speaking(
        """<entity x="1000"><camera zoom="2"/></entity><repeat count="4" as="i">
        <entity x="{[1000, 900, 1300, 1600][i]}"><on event="start"><play sound="s"/></on></entity></repeat>""",
        '<sound name="s" range="1000"/>',
    )
    requests = list(game.resource(SoundQueue))
    assert [(r.pan, round(r.volume, 6)) for r in requests] == [(0, 1), (-0.375, 0.8), (0.75, 0.4)]
    left, right = abs(
        np.frombuffer(speaker.samples(requests[0].sound, 3), np.int16).reshape(-1, 2)
    ).max(0)
    assert left / right == pytest.approx(0.25, abs=1e-3)


def test_sounds_pause_with_their_scene(speaking):
    game, speaker = speaking(
        """<on event="start"><play sound="a"/><play sound="click"/><music sound="b"/><music sound="a" group="voice"/></on>
        <on event="timer" after="0.7"><play sound="b"/><push scene="menu"/></on>""",
        TUNES
        + """<sound name="click" seconds="9" group="interface"/>
        <scene name="menu"><on event="timer" after="0.5"><repeat count="20"><play sound="click"/></repeat></on></scene>""",
    )
    run(game, speaker, 50)
    (line, click, chime), (music, speech) = speaker.voices, speaker.tracks
    assert [each.player.playing for each in (line, speech)] == [False] * 2
    assert [each.player.playing for each in (click, chime, music)] == [True] * 3
    run(game, speaker, 50)
    game.pop()
    run(game, speaker, 1)
    assert line in speaker.voices and line.player.playing and speech.player.playing
    game.push("menu")
    run(game, speaker, 2)
    game.goto("main")
    run(game, speaker, 1)
    assert line not in speaker.voices
