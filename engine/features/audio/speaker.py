"""Plays what a game asks for through pyglet, on a bounded number of voices."""

import math
import os
import random
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from engine.assets import waves
from engine.features.audio.mixing import SourceMixer, open_device
from engine.features.audio.music import Mixer, MusicRequest, Playlist
from engine.features.audio.sounds import VOICES, Sound, SoundOrigin, SoundQueue, SoundRequest
from engine.features.audio.sources import Audio
from engine.runtime.scene import GameState

_PAN_STEPS = 4  # per side. Not every pyglet driver can pan, so each step gets its own samples
_MAX_PRELOAD_BYTES = 300_000  # a larger file is probably music, and is not decoded in advance
_SILENCE = MusicRequest(None, 0, 0.5, loop=False)


@cache
def _media() -> Any:
    """Returns `pyglet.media`, with the audio device open. ALSA's complaints are silenced."""
    stderr = os.dup(2)
    with Path(os.devnull).open("w") as devnull:
        os.dup2(devnull.fileno(), 2)
        try:
            import pyglet.media

            pyglet.media.get_audio_driver()
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
    return pyglet.media


def _pcm(samples: Any) -> bytes:
    return bytes((np.clip(samples, -1, 1) * 32767).astype(np.int16).data)


def _source(chunks: Iterator[bytes]) -> Any:
    """A pyglet source that pulls chunks as it needs them, on pyglet's audio thread."""
    codecs, buffer = _media().codecs, bytearray()

    def read(count: int, *_: Any) -> Any:
        while len(buffer) < count and (chunk := next(chunks, None)):
            buffer.extend(chunk)
        data = bytes(buffer[: int(count) // 4 * 4])
        del buffer[: len(data)]
        return codecs.AudioData(data, len(data)) if data else None

    source = codecs.StreamingSource()
    source.audio_format, source.get_audio_data = codecs.AudioFormat(2, 16, waves.RATE), read
    source.seek = lambda _: None  # a player rewinds a source that has ended, which would raise
    return source


@dataclass(eq=False)
class Voice:
    """A pyglet player, with the one sound or music track that it is playing."""

    player: Any
    group: str
    volume: float
    origin: SoundOrigin | None  # the voice pauses while this scene is covered
    request: MusicRequest | None = None  # for music; None once it is fading out
    fade_level: float = 1  # from 0, silent, to 1, fully faded in
    fade: float = 0  # seconds
    is_paused: bool = False


class Speaker:
    """Create this after pyglet's options are set. With no device, pyglet plays silently."""

    def __init__(self, game: GameState) -> None:
        self.game = game
        self.voices: list[Voice] = []  # from <play>, oldest first
        self.tracks: list[Voice] = []  # from <music>
        self._requests: dict[str, MusicRequest] = {}
        self._samples: dict[tuple[Any, int], bytes] = {}
        self._files: set[Path] | None = None
        self.sources: SourceMixer | None = None  # from <audio>
        self._device: Any = None

    def update(self, seconds: float) -> None:
        if self._files is not self.game.top.files:
            self._preload()
        self._update_sources()
        requests = self.game.top.resource(SoundQueue)
        while requests:
            self._play(requests.popleft())
        requested = self.game.top.resource(Playlist).requests
        # After a restore, the playlist may lack a group that is playing. That group fades out.
        for group, request in (dict.fromkeys(self._requests, _SILENCE) | requested).items():
            if request is not self._requests.get(group):
                self._cross_fade(group, request)
        for track in list(self.tracks):
            change = seconds / track.fade if track.fade else 1
            track.fade_level = min(
                max(track.fade_level + (change if track.request else -change), 0), 1
            )
            if track.request:
                track.volume += min(max(track.request.volume - track.volume, -change), change)
            if track.player.source is None or not (track.request or track.fade_level):
                self._stop(track, self.tracks)
        for voices in (self.voices, self.tracks):
            self._pause_covered(voices)
        for voice in (*self.voices, *self.tracks):
            if voice.player.volume != (volume := self._volume(voice)):
                voice.player.volume = volume

    def _update_sources(self) -> None:
        """pyglet buffers most of a second, and can change pitch or pan only on some drivers. So
        sounds that change as they play are mixed here, for a device with a short buffer."""
        if not self.sources and self.game.top.uses(Audio):
            self.sources = SourceMixer(self.game)
            if type(_media().get_audio_driver()).__name__ != "SilentDriver":
                self._device = open_device(self.sources)
        if self.sources and self._device:
            self.sources.update()

    def _pause_covered(self, voices: list[Voice]) -> None:
        for voice in [voice for voice in voices if voice.player.source]:
            if not voice.origin or voice.origin.is_covered(self.game) == voice.is_paused:
                continue
            voice.is_paused = not voice.is_paused
            if voice.is_paused:
                voice.player.pause()
            elif voice.origin.is_alive(self.game):
                voice.player.play()
            else:
                self._stop(voice, voices)

    def _preload(self) -> None:
        """Decodes the scene's sounds in advance, so that none stalls play, and frees the others."""
        files = self._files = self.game.top.files
        self._samples = {k: s for k, s in self._samples.items() if k[0][1] in (None, *files)}
        for sound in self.game.top.declared(Sound).values():
            path = sound.file and sound.file.path
            is_small_file = path and path in files and path.stat().st_size < _MAX_PRELOAD_BYTES
            if is_small_file or (not path and sound.seconds < 3):
                _media()
                self.samples(sound, 0)

    def samples(self, sound: Sound, pan_step: int) -> bytes:
        """16-bit stereo PCM, cached. `pan_step` is negative for the left, and 0 for the centre."""
        if (sound.key, pan_step) not in self._samples:
            if pan_step:
                centred = np.frombuffer(self.samples(sound, 0), np.int16).reshape(-1, 2) / 32767
                samples = centred * np.minimum(1 + np.array([-pan_step, pan_step]) / _PAN_STEPS, 1)
            else:
                samples = sound.samples()
            self._samples[sound.key, pan_step] = _pcm(samples)
        return self._samples[sound.key, pan_step]

    def _volume(self, voice: Voice) -> float:
        """The sine keeps the total power constant during a cross-fade."""
        gain = self.game.top.resource(Mixer).gain(voice.group)
        return voice.volume * gain * math.sin(voice.fade_level * math.pi / 2)

    def _start(self, voice: Voice, chunks: Iterator[bytes], voices: list[Voice]) -> None:
        voice.player.volume = self._volume(voice)
        voice.player.queue(_source(chunks))
        voice.player.play()
        voices.append(voice)

    def _play(self, request: SoundRequest) -> None:
        """Frees the voices that have finished, or if all are busy, stops the oldest."""
        sound, volume, speed, pan, origin = request
        finished = [voice for voice in self.voices if voice.player.source is None]
        playing = [voice for voice in self.voices if not voice.is_paused]
        for voice in finished or playing[: len(playing) // VOICES]:
            self._stop(voice, self.voices)
        pauses = sound.group != "interface"
        voice = Voice(_media().Player(), sound.group, volume, origin if pauses else None)
        voice.player.pitch = speed * 2 ** (random.uniform(-1, 1) * sound.vary / 12)
        self._start(voice, iter([self.samples(sound, round(pan * _PAN_STEPS))]), self.voices)

    def _cross_fade(self, group: str, request: MusicRequest) -> None:
        self._requests[group], is_playing = request, False
        for track in (track for track in self.tracks if track.group == group and track.request):
            assert track.request and track.request.sound
            if is_playing := bool(request.sound and request.sound.key == track.request.sound.key):
                track.request, track.fade = request, request.fade
            else:
                track.request, track.fade = None, request.fade
        if request.sound and not is_playing:
            if len(self.tracks) == VOICES:
                self._stop(min(self.tracks, key=lambda track: bool(track.request)), self.tracks)
            origin = request.origin if group in ("effects", "voice") else None
            fade_level = float(not request.fade)
            track = Voice(
                _media().Player(), group, request.volume, origin, request, fade_level, request.fade
            )
            self._start(track, map(_pcm, request.sound.stream(request.loop)), self.tracks)

    def close(self) -> None:
        if self._device:
            self._device.close()
            self._device = None
        for voices in (self.voices, self.tracks):
            for voice in list(voices):
                self._stop(voice, voices)

    def _stop(self, voice: Voice, voices: list[Voice]) -> None:
        voices.remove(voice)
        voice.player.pause()
        voice.player.delete()
