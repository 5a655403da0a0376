"""Mixes the sounds of `<audio>` components. Every change is smoothed, so that none clicks.

`SourceMixer.update` reads the game once a frame, and `mix` runs on the audio device's thread.
"""

import random
import threading
from collections.abc import Generator, Hashable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from engine.assets.waves import RATE
from engine.errors import Invalid
from engine.features.audio.music import Mixer
from engine.features.audio.sounds import VOICES, Sound, hearing
from engine.features.audio.sources import MAX_SPEED, Audio, sound_of
from engine.runtime.scene import GameState, SceneInstance

_SMOOTHING = 0.012 * RATE  # samples in which a gain or speed goes 63% of the way to a new value
_SHORTEST_FADE = 0.008  # seconds
_EDGE = 128  # samples over which the ends of a sound are mended
_SLOWEST_HEARD = 0.02  # a slower sound fades out, since a held sample would end in a thump
_KNEE = 0.8  # a louder mix is squeezed, and not clipped
_BUFFER_MILLISECONDS = 25
# NumPy gives up the GIL for over 500 elements, and a busy game then keeps it for 5 ms each time.
# In stereo blocks of this many samples, the audio thread never has to wait.
_BLOCK = 248
_STEPS = np.arange(1.0, _BLOCK + 1)
_REMAINING = np.exp(_STEPS / -_SMOOTHING)


def _mended(samples: Any, loops: bool) -> Any:
    """A copy whose end leads into its start if it loops, and otherwise into silence.

    It has one more sample, for interpolation. A loop that was made to be seamless is left alone.
    """
    samples, edge = samples.astype(np.float32), min(_EDGE, len(samples) // 2)
    ramp = np.linspace(0, 1, edge + 1)[1:, None]
    if edge > 1 and loops:
        jump = samples[0] - samples[-1]
        usual = max(abs(np.diff(each, axis=0)).max() for each in (samples[:edge], samples[-edge:]))
        if abs(jump).max() > 1.5 * usual:
            samples[-edge:] += jump * ramp
    elif edge > 1:
        samples[-edge:] *= 1 - ramp
    return np.concatenate([samples, samples[:1] * loops])


@dataclass(eq=False)
class _Voice:
    samples: Any
    sound_key: Hashable
    loops: bool
    position: float  # in samples
    detune: float  # from the sound's `vary`
    controls: Any  # the left gain, the right gain and the speed, as they are now
    goals: Any  # and as the game wants them
    fade: float  # seconds
    time: float = 0  # the component's `time`, and the game's `elapsed`, when they were last read
    elapsed: int = 0
    level: float = 0  # of the fade
    is_stopping: bool = False

    def mix_into(self, out: Any) -> None:
        """`out` is at most a block."""
        remaining, offsets = _REMAINING[: len(out)], self.controls - self.goals
        gains = self.goals[:2] + offsets[:2] * remaining[:, None]
        speeds = self.goals[2] + offsets[2] * remaining
        change = _STEPS[: len(out)] / (max(self.fade, _SHORTEST_FADE) * RATE)
        levels = (self.level + (-change if self.is_stopping else change)).clip(0, 1)
        positions = self.position + speeds.cumsum() * self.detune
        length = len(self.samples) - 1
        positions = positions % length if self.loops else np.minimum(positions, length)
        index = np.minimum(positions.astype(np.intp), length - 1)
        frames = self.samples.view(np.uint64).ravel()  # indexing in two dimensions gives up the GIL
        before, after = (frames[at].view(np.float32).reshape(-1, 2) for at in (index, index + 1))
        wave = before + (after - before) * (positions - index)[:, None]
        out += wave * gains * np.sin(levels * np.pi / 2)[:, None] ** 2
        self.controls = self.goals + offsets * remaining[-1]
        self.level, self.position = levels[-1], positions[-1]


class _Source(NamedTuple):
    key: Hashable  # the same for an entity through a save or a live edit
    audio: Audio
    sound: Sound
    gain: float
    pan: float
    is_paused: bool


class SourceMixer:
    def __init__(self, game: GameState) -> None:
        self.game = game
        self.voices: list[_Voice] = []  # with those that are fading out
        self._by_source: dict[Hashable, _Voice] = {}
        self._samples: dict[tuple[Any, bool], Any] = {}
        self._lock = threading.Lock()

    def update(self) -> None:
        """Gives voices to the loudest sources. The others keep their time, unheard."""
        sources: list[_Source] = []
        for level, scene in enumerate(self.game.scenes):
            if scene.world.store(Audio).group.count:
                with scene.uncovered():
                    sources += self._sources(scene, level)
        playing = self._by_source

        def priority(source: _Source) -> tuple[bool, float]:
            # One that is playing has an advantage, so that two alike do not keep changing places.
            return source.is_paused, -source.gain * (1.25 if source.key in playing else 1)

        sources.sort(key=priority)
        chosen = [(source, self._voice_for(source)) for source in sources[:VOICES]]
        with self._lock:
            self._by_source = {source.key: voice for source, voice in chosen}
            for source, voice in chosen:
                voice.goals, voice.fade = self._goals(source), source.audio.fade
                voice.time, voice.elapsed = source.audio.time, self.game.elapsed
            kept = dict.fromkeys(self._by_source.values())
            fading = [voice for voice in self.voices if voice not in kept and voice.level > 0]
            for at, voice in enumerate(reversed(fading)):
                voice.is_stopping = True
                voice.fade = voice.fade if at < VOICES else 0
            self.voices = [*fading, *kept]
        if len(self._samples) > 2 * VOICES:
            used = {(voice.sound_key, voice.loops) for voice in self.voices}
            self._samples = {key: each for key, each in self._samples.items() if key in used}

    def _sources(self, scene: SceneInstance, level: int) -> Iterator[_Source]:
        world, store, mixer = scene.world, scene.world.store(Audio), scene.resource(Mixer)
        rows = store.group.rows[store["playing"].array[store.group.rows]]
        if not len(rows):
            return
        (distances, all_pans), alike = hearing(scene, rows), dict[Hashable, list[int]]()
        names = zip(*(store[name].array[rows].tolist() for name in ("sound", "file")), strict=True)
        for at, name in enumerate(names):
            alike.setdefault(name, []).append(at)
        for members in alike.values():
            if not (sound := sound_of(scene, store.views[rows[members[0]]])):
                continue
            gains, pans = sound.gain_at(distances[members]), all_pans[members]
            gains = gains * store["volume"].array[rows[members]] * mixer.gain(sound.group)
            is_paused = scene is not self.game.top and sound.group != "interface"
            for at in np.argsort(-gains, kind="stable")[: 4 * VOICES].tolist():
                record = world.records[rows[members[at]]]
                key = level, scene.name, world.scene_start, record.serial
                audio = store.views[record.row]
                try:
                    self._load(sound, audio.loop)
                except Invalid as error:
                    raise record.located_error(error) from None
                pan = pans[at] if audio.pan is None else audio.pan
                yield _Source(key, audio, sound, gains[at], pan, is_paused)

    def _load(self, sound: Sound, loops: bool) -> Any:
        if (sound.key, loops) not in self._samples:
            self._samples[sound.key, loops] = _mended(sound.samples(), loops)
        return self._samples[sound.key, loops]

    def _goals(self, source: _Source) -> Any:
        speed = source.audio.speed
        gain = source.gain * min(speed / _SLOWEST_HEARD, 1) * (not source.is_paused)
        left, right = gain * min(1 - source.pan, 1), gain * min(1 + source.pan, 1)
        if source.is_paused or not speed:  # it keeps its pitch until it is silent, and then stands
            voice = self._by_source.get(source.key)
            speed = voice.goals[2] if voice and voice.controls[:2].max() > 1e-3 else 0
        return np.array([left, right, speed])

    def _voice_for(self, source: _Source) -> _Voice:
        """A new one if the sound has changed or its time has jumped. The old one then fades out."""
        audio, sound = source.audio, source.sound
        samples, voice = self._load(sound, audio.loop), self._by_source.get(source.key)
        if voice and voice.sound_key == sound.key:
            longest = (self.game.elapsed - voice.elapsed) * self.game.dt * MAX_SPEED + 0.1
            if 0 <= audio.time - voice.time <= longest:
                with self._lock:
                    voice.samples, voice.loops = samples, audio.loop
                return voice
        # A sound that began in the last few ticks must not lose its attack.
        position = audio.time * RATE if audio.time > 0.1 * max(audio.speed, 1) else 0
        position %= len(samples) - 1
        detune, goals = 2 ** (random.uniform(-1, 1) * sound.vary / 12), self._goals(source)
        return _Voice(samples, sound.key, audio.loop, position, detune, goals, goals, audio.fade)

    def mix(self, count: int) -> Any:
        """The next `count` stereo samples."""
        blocks = [self._mix_block(min(count - at, _BLOCK)) for at in range(0, count, _BLOCK)]
        return np.frombuffer(b"".join(block.tobytes() for block in blocks), np.float32).reshape(
            -1, 2
        )

    def _mix_block(self, count: int) -> Any:
        out = np.full((count, 2), 0.0)
        with self._lock:
            for voice in self.voices:
                voice.mix_into(out)
        excess = np.maximum(abs(out) - _KNEE, 0) / (1 - _KNEE)
        return (out - np.sign(out) * (excess - np.tanh(excess)) * (1 - _KNEE)).astype(np.float32)


def open_device(mixer: SourceMixer, backends: Any = None) -> Any:
    """Starts playing the mix. Returns None if there is no device."""
    import miniaudio

    def chunks() -> Generator[bytes, int, None]:
        count = yield b""
        while True:
            count = yield mixer.mix(count).tobytes()

    try:
        device = miniaudio.PlaybackDevice(
            miniaudio.SampleFormat.FLOAT32, 2, RATE, _BUFFER_MILLISECONDS, backends=backends
        )
        next(stream := chunks())
        device.start(stream)
    except miniaudio.MiniaudioError:
        return None
    return device
