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
from engine.features.audio.music import Cue, Mixer, Playlist
from engine.features.audio.sounds import VOICES, Sound, SoundQueue, SoundRequest, SoundScene
from engine.runtime.scene import GameState

_PAN_STEPS = 4  # to each side. pyglet cannot pan on every driver, so each has its own samples
_LARGEST_AHEAD = 300_000  # bytes of a file that is decoded before it is asked for; music is more
_SILENCE = Cue(None, 0, 0.5, loop=False)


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


def _pcm(samples: Any) -> bytes:
    return bytes((np.clip(samples, -1, 1) * 32767).astype(np.int16).data)


def _source(chunks: Iterator[bytes]) -> Any:
    """It is read a little at a time, on pyglet's own thread."""
    codecs, held = _media().codecs, bytearray()

    def read(count: int, *_: Any) -> Any:
        while len(held) < count and (chunk := next(chunks, None)):
            held.extend(chunk)
        data = bytes(held[: int(count) // 4 * 4])
        del held[: len(data)]
        return codecs.AudioData(data, len(data)) if data else None

    source = codecs.StreamingSource()
    source.audio_format, source.get_audio_data = codecs.AudioFormat(2, 16, waves.RATE), read
    source.seek = lambda _: None  # a player winds back what has ended, and would raise
    return source


@dataclass(eq=False)
class Voice:
    player: Any
    group: str
    level: float
    source: SoundScene | None  # the scene that it pauses with
    cue: Cue | None = None  # for music; None once it is fading out
    faded: float = 1  # how far in
    fade: float = 0  # seconds
    is_paused: bool = False


class Speaker:
    """Make it after pyglet's options are set. With no device, pyglet plays in silence."""

    def __init__(self, game: GameState) -> None:
        self.game = game
        self.voices: list[Voice] = []  # oldest first
        self.tracks: list[Voice] = []
        self._cues: dict[str, Cue] = {}
        self._samples: dict[tuple[Any, int], bytes] = {}
        self._files: set[Path] | None = None

    def update(self, seconds: float) -> None:
        if self._files is not self.game.top.files:
            self._prepare()
        requests = self.game.top.resource(SoundQueue)
        while requests:
            self._play(requests.popleft())
        cues = self.game.top.resource(Playlist).cues  # a restored one may lack what is playing
        for group, cue in (dict.fromkeys(self._cues, _SILENCE) | cues).items():
            if cue is not self._cues.get(group):
                self._cross_fade(group, cue)
        for track in list(self.tracks):
            change = seconds / track.fade if track.fade else 1
            track.faded = min(max(track.faded + (change if track.cue else -change), 0), 1)
            if track.cue:
                track.level += min(max(track.cue.volume - track.level, -change), change)
            if track.player.source is None or not (track.cue or track.faded):
                self._silence(track, self.tracks)
        for among in (self.voices, self.tracks):
            self._pause_covered(among)
        for voice in (*self.voices, *self.tracks):
            if voice.player.volume != (volume := self._volume(voice)):
                voice.player.volume = volume

    def _pause_covered(self, among: list[Voice]) -> None:
        for voice in [voice for voice in among if voice.player.source]:
            if not voice.source or voice.source.is_covered(self.game) == voice.is_paused:
                continue
            voice.is_paused = not voice.is_paused
            if voice.is_paused:
                voice.player.pause()
            elif voice.source.is_in_play(self.game):
                voice.player.play()
            else:
                self._silence(voice, among)

    def _prepare(self) -> None:
        """Decodes the scene's sounds, so that none holds up play later, and frees the others."""
        files = self._files = self.game.top.files
        self._samples = {k: s for k, s in self._samples.items() if k[0][1] in (None, *files)}
        for sound in self.game.top.declared(Sound).values():
            path = sound.file and sound.file.path
            if (
                (path in files and path.stat().st_size < _LARGEST_AHEAD)
                if path
                else sound.seconds < 3
            ):
                _media()
                self.samples(sound, 0)

    def samples(self, sound: Sound, side: int) -> bytes:
        if (sound.key, side) not in self._samples:
            if side:
                middle = np.frombuffer(self.samples(sound, 0), np.int16).reshape(-1, 2) / 32767
                samples = middle * np.minimum(1 + np.array([-side, side]) / _PAN_STEPS, 1)
            else:
                samples = sound.samples()
            self._samples[sound.key, side] = _pcm(samples)
        return self._samples[sound.key, side]

    def _volume(self, voice: Voice) -> float:
        """The sine keeps the power of a cross-fade even."""
        gain = self.game.top.resource(Mixer).gain(voice.group)
        return voice.level * gain * math.sin(voice.faded * math.pi / 2)

    def _start(self, voice: Voice, chunks: Iterator[bytes], among: list[Voice]) -> None:
        voice.player.volume = self._volume(voice)
        voice.player.queue(_source(chunks))
        voice.player.play()
        among.append(voice)

    def _play(self, request: SoundRequest) -> None:
        sound, volume, speed, pan, source = request
        finished = [voice for voice in self.voices if voice.player.source is None]
        playing = [voice for voice in self.voices if not voice.is_paused]
        for voice in finished or playing[: len(playing) // VOICES]:
            self._silence(voice, self.voices)
        pauses = sound.group != "interface"
        voice = Voice(_media().Player(), sound.group, volume, source if pauses else None)
        voice.player.pitch = speed * 2 ** (random.uniform(-1, 1) * sound.vary / 12)
        self._start(voice, iter([self.samples(sound, round(pan * _PAN_STEPS))]), self.voices)

    def _cross_fade(self, group: str, cue: Cue) -> None:
        self._cues[group], is_playing = cue, False
        for track in (track for track in self.tracks if track.group == group and track.cue):
            assert track.cue and track.cue.sound
            if is_playing := bool(cue.sound and cue.sound.key == track.cue.sound.key):
                track.cue, track.fade = cue, cue.fade
            else:
                track.cue, track.fade = None, cue.fade
        if cue.sound and not is_playing:
            if len(self.tracks) == VOICES:
                self._silence(min(self.tracks, key=lambda track: bool(track.cue)), self.tracks)
            source = cue.source if group in ("effects", "voice") else None
            faded = float(not cue.fade)
            track = Voice(_media().Player(), group, cue.volume, source, cue, faded, cue.fade)
            self._start(track, map(_pcm, cue.sound.stream(cue.loop)), self.tracks)

    def close(self) -> None:
        for among in (self.voices, self.tracks):
            for voice in list(among):
                self._silence(voice, among)

    def _silence(self, voice: Voice, among: list[Voice]) -> None:
        among.remove(voice)
        voice.player.pause()
        voice.player.delete()
