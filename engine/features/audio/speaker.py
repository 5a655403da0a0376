"""Plays requested sounds through pyglet, on a bounded number of voices."""

import io
import os
import wave
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from engine.features.audio.sounds import VOICES, Request, Sound
from engine.features.audio.waves import RATE


@cache
def _media() -> Any:
    """Opens the device. With none, ALSA prints a page of complaints to the process's stderr."""
    stderr = os.dup(2)
    with Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
        try:
            import pyglet.media

            pyglet.media.get_audio_driver()
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
    return pyglet.media


class Speaker:
    """Make it after pyglet's options are set. With no device, pyglet plays in silence."""

    def __init__(self) -> None:
        self.voices: list[Any] = []  # oldest first
        self._sources: dict[Any, Any] = {}

    def prepare(self, sounds: Iterable[Sound]) -> None:
        """Opens the device and decodes the sounds, so that neither holds up play later."""
        for sound in sounds:
            self.source(sound)

    def play(self, requests: Iterable[Request]) -> None:
        for sound, volume, speed in requests:
            source = self.source(sound)
            finished = [voice for voice in self.voices if voice.source is None]
            for voice in finished or self.voices[: len(self.voices) // VOICES]:
                self._silence(voice)
            voice = _media().Player()
            voice.volume, voice.pitch = volume, speed
            voice.queue(source)
            voice.play()
            self.voices.append(voice)

    def source(self, sound: Sound) -> Any:
        key = sound.name or (sound.file and sound.file.path)
        if key not in self._sources:
            file = io.BytesIO()
            with wave.open(file, "wb") as writer:
                writer.setparams((2, 2, RATE, 0, "NONE", ""))
                writer.writeframes((np.clip(sound.samples(), -1, 1) * 32767).astype(np.int16).data)
            file.seek(0)
            self._sources[key] = _media().load("sound.wav", file, streaming=False)
        return self._sources[key]

    def close(self) -> None:
        for voice in list(self.voices):
            self._silence(voice)

    def _silence(self, voice: Any) -> None:
        self.voices.remove(voice)
        voice.pause()
        voice.delete()
