from pathlib import Path

import numpy as np
import pytest

from engine.features.audio import Requests, Sound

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


def test_two_thousand_sounds_share_a_few_voices(load):
    import pyglet

    pyglet.options.shadow_window, pyglet.options.audio = False, ("silent",)
    from engine.features.audio.speaker import Speaker

    game = load(
        '<on event="tick"><repeat count="10"><play sound="s" speed="{1 + tick / 100}"/></repeat></on>',
        '<sound name="s" seconds="20"/>',
    )
    speaker, requests = Speaker(), game.resource(Requests)
    for _ in range(200):
        game.step()
        speaker.play(requests)
        requests.clear()
        assert len(speaker.voices) <= 16
    assert [voice.pitch for voice in speaker.voices] == [2.99] * 6 + [3] * 10
    speaker.close()
    game.step(200)
    assert len(requests) == 16
