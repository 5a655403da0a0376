"""Plays requested sounds through pyglet, on a bounded number of voices."""

import io
import wave
from collections.abc import Iterable
from typing import Any

import numpy as np

from engine.features.audio.sounds import VOICES, Request, Sound
from engine.features.audio.waves import RATE


class Speaker:
    """Make it after pyglet's options are set. With no device, pyglet plays in silence."""

    def __init__(self) -> None:
        self.voices: list[Any] = []  # oldest first
        self._sources: dict[Any, Any] = {}

    def play(self, requests: Iterable[Request]) -> None:
        for sound, volume, speed in requests:
            import pyglet.media

            source = self.source(sound)
            finished = [voice for voice in self.voices if voice.source is None]
            for voice in finished or self.voices[: len(self.voices) // VOICES]:
                self._silence(voice)
            voice = pyglet.media.Player()
            voice.volume, voice.pitch = volume, speed
            voice.queue(source)
            voice.play()
            self.voices.append(voice)

    def source(self, sound: Sound) -> Any:
        import pyglet.media
        from pyglet.media.codecs.wave import WaveDecoder

        key = sound.name or (sound.file and sound.file.path)
        if key not in self._sources:
            file = io.BytesIO()
            with wave.open(file, "wb") as writer:
                writer.setparams((2, 2, RATE, 0, "NONE", ""))
                writer.writeframes((np.clip(sound.samples(), -1, 1) * 32767).astype(np.int16).data)
            file.seek(0)
            self._sources[key] = pyglet.media.load("sound.wav", file, False, WaveDecoder())
        return self._sources[key]

    def close(self) -> None:
        for voice in list(self.voices):
            self._silence(voice)

    def _silence(self, voice: Any) -> None:
        self.voices.remove(voice)
        voice.pause()
        voice.delete()
