"""`<sound>`, which declares a sound, and `<play>`, which queues it for the speaker."""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from operator import itemgetter
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np

from engine.assets import waves
from engine.errors import Invalid
from engine.features.graphics.camera import Camera, followed_by
from engine.features.graphics.screen import main_views, screen_position
from engine.file_cache import version_of
from engine.render.stacking import Stacking
from engine.render.view import View
from engine.runtime.runs import Context
from engine.runtime.scene import GameState, SceneInstance
from engine.schema.decorators import action, declaration
from engine.schema.field_types import File, FileType, Fraction, ItemsType, Name, Number, Reference
from engine.world.columns import Rows
from engine.world.entities import Record, pose_tuple, record
from engine.world.hierarchy import complex_positions

VOICES = 16
_MAX_PAN = 0.75  # for an entity at the side of the view; one ear alone is unpleasant
Group = Literal["effects", "music", "ambience", "voice", "interface"]
SoundFile = Annotated[File, FileType("sound file", waves.check_file)]
Pitches = Annotated[tuple[float, ...], ItemsType(waves.Pitch(0, 20_000), label="hertz or notes")]


@declaration
class Sound:
    """A sound from a file, or a simple tone that needs none."""

    name: Name
    """Its name in `<play>`, `<music>` and `<audio>`."""
    file: SoundFile | None = None
    """A WAV, Ogg Vorbis, MP3 or FLAC file."""
    pitch: Pitches = (440,)
    """A tone's pitch, as `440` or `A4`. Several play one after another, and 0 is a rest."""
    wave: waves.Wave = "sine"
    """A tone's timbre."""
    slide: Annotated[float, Number(-96, 96)] = 0
    """Semitones by which each pitch rises as it sounds."""
    seconds: Annotated[float, Number(0.001, 30)] = 0.15
    """A tone's whole length."""
    sustain: bool = False
    """Keeps a tone's level even, where each pitch would fade. It then loops without a seam."""
    volume: Fraction = 1
    """How loud it is."""
    group: Group = "effects"
    """The group whose `<volume>` it follows, when `<play>` or `<audio>` plays it."""
    vary: Annotated[float, Number(0, 24)] = 0
    """The most semitones by which the pitch is shifted at random, each time that it plays."""
    range: Annotated[float, Number(1)] | None = None
    """The distance from the middle of the view at which an entity that plays it fades to silence.
    No limit when absent."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if "file" in fields and (
            tone_fields := fields.keys() & {"pitch", "wave", "slide", "seconds", "sustain"}
        ):
            raise Invalid(f"'{min(tone_fields)}' describes a tone, so it does not go with 'file'.")
        if fields.get("pitch") == ():
            raise Invalid("'pitch' is empty.")

    @cached_property
    def key(self) -> tuple[object, Path | None]:
        """A cache key, which changes when the sound or its file is edited."""
        path = self.file.path if self.file else None
        return (repr(self), path and version_of(path)), path

    def stream(self, loop: bool) -> Iterator[Any]:
        """The samples, in chunks. A loop has no gap."""
        data = waves.read(self.file.path) if self.file else b""
        tone = None if self.file else self.samples()

        def once() -> Iterable[Any]:
            return (chunk * self.volume for chunk in waves.stream(data)) if data else [tone]

        return itertools.chain.from_iterable(iter(once, None) if loop else [once()])

    def samples(self) -> Any:
        if self.file:
            return waves.decode(self.file.path) * self.volume
        # Tones leave headroom, so that a few together do not clip.
        tone = waves.sustained_tone if self.sustain else waves.tone
        return tone(self.wave, self.pitch, self.slide, self.seconds) * (self.volume / 2)

    @property
    def length(self) -> float:
        """In seconds."""
        return waves.seconds_of(self.file.path) if self.file else self.seconds

    def gain_at(self, distance: Any) -> Any:
        """For a distance from `hearing`, or an array of them."""
        return np.maximum(1 - distance / (self.range or np.inf), 0)


def _distance_and_pan(view: View, size: tuple[int, int], pixels: Any) -> tuple[Any, Any]:
    """On a split screen, a sound comes from the side of the view in which it is heard."""
    area = view.area(size)
    left, right = max(area.left, 0), min(area.left + area.width, size[0])
    across = np.minimum(np.maximum(pixels.real, left), right) / size[0]
    return abs(pixels - area.middle), (2 * across - 1) * _MAX_PAN


def hearing(scene: SceneInstance, rows: Rows) -> tuple[Any, Any]:
    """Each entity's distance from the middle of the nearest main view, in pixels; and its pan."""
    stacking, heard = scene.resource(Stacking), []
    points, layers = complex_positions(scene.world, rows), stacking.order(rows)[0]
    for view in main_views(scene):
        pixels, heights = np.empty_like(points), stacking.heights(rows, view.height_field)
        for number in set(layers.tolist()):
            at = layers == number
            pixels[at] = view.project(stacking.layers[number], scene.size, points[at], heights[at])
        heard.append(_distance_and_pan(view, scene.size, pixels))
    distances, pans = np.array(heard).swapaxes(0, 1)
    return distances.min(axis=0), pans[distances.argmin(axis=0), np.arange(len(rows))]


class Listeners:
    """The main views, from whose middles sounds are heard. A tick may play hundreds."""

    def __init__(self, scene: SceneInstance) -> None:
        self._scene, self._cameras = scene, scene.world.store(Camera)
        self._views: list[View] = []
        self._version: object = None

    def _current_views(self) -> list[View]:
        scene, world = self._scene, self._scene.world
        rows = self._cameras.group.tolist()
        placed = {each for row in rows for each in (world.records[row], followed_by(scene, row))}
        version = (
            [scene.game.tick, world.scene_variables.stored["view"], self._cameras.group.version],
            [column.version for column in self._cameras.columns],
            {each: pose_tuple(each, 0) for each in placed},
        )
        if version != self._version:
            self._views, self._version = main_views(scene), version
        return self._views

    def hear(self, entity: Record) -> tuple[float, float]:
        """`hearing`, for one entity."""
        heard = [
            _distance_and_pan(view, self._scene.size, screen_position(self._scene, entity, view))
            for view in self._current_views()
        ]
        distance, pan = min(heard, key=itemgetter(0))
        return distance, float(pan)


class SoundOrigin(NamedTuple):
    """The scene that played a sound, as plain values that survive a live edit."""

    level: int  # on the stack, from 0
    scene: str
    scene_start: int
    tick: int  # the scene's tick, which stops while the scene is covered

    @classmethod
    def at(cls, game: GameState, level: int = -1) -> "SoundOrigin":
        scenes = game.scenes
        world = scenes[level].world
        return cls(level % len(scenes), scenes[level].name, world.scene_start, world.tick)

    def is_alive(self, game: GameState) -> bool:
        """False once the scene has ended, or a load has taken it back to before the sound."""
        if self.level >= len(game.scenes):
            return False
        now = SoundOrigin.at(game, self.level)
        return now[:3] == self[:3] and now.tick >= self.tick

    def is_covered(self, game: GameState) -> bool:
        """A sound from the same tick as the `<push>` counts as the overlay's, and keeps playing."""
        is_beneath = self.level < len(game.scenes) - 1 and self.is_alive(game)
        return is_beneath and self.tick < SoundOrigin.at(game, self.level).tick


class SoundRequest(NamedTuple):
    sound: Sound
    volume: float
    speed: float
    pan: float
    origin: SoundOrigin


class SoundQueue(deque[SoundRequest]):
    """The sounds played since the last frame. With no speaker, the oldest are discarded."""

    lasts = True

    def __init__(self) -> None:
        super().__init__(maxlen=VOICES)


class SoundAction:
    sound: Annotated[str, Reference("sound")] | None = None
    """A declared `<sound>`."""
    file: SoundFile | None = None
    """A sound file, in place of `sound`."""

    def get_sound(self, scene: SceneInstance) -> Sound | None:
        if self.sound:
            return scene.declared(Sound)[self.sound]
        return Sound(name="", file=self.file) if self.file else None


@action(changes_entities=False)
class Play(SoundAction):
    """Plays a sound."""

    volume: Fraction = 1
    """How loud, as a fraction of the sound's own volume."""
    speed: Annotated[float, Number(0.1, 10)] = 1
    """2 plays it twice as fast, and an octave higher."""
    pan: Annotated[float, Number(-1, 1)] | None = None
    """From -1, on the left, to 1. When absent, it follows where `self` is in the view."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if ("sound" in fields) == ("file" in fields):
            raise Invalid("<play> takes one of 'sound' and 'file'.")

    def run(self, scene: SceneInstance, context: Context) -> None:
        if (sound := self.get_sound(scene)) is None:
            return
        gain, pan = 1.0, 0.0
        if context.entity is not None:
            distance, pan = scene.resource(Listeners).hear(record(context.entity))
            gain = float(sound.gain_at(distance))
        if volume := self.volume * gain:
            pan = pan if self.pan is None else self.pan
            request = SoundRequest(sound, volume, self.speed, pan, SoundOrigin.at(scene.game))
            scene.resource(SoundQueue).append(request)
