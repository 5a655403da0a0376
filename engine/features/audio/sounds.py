"""Declaring sounds, and asking for them."""

from collections import deque
from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple

from engine.declare.kinds import File, FileKind, Fraction, Name, Number, Reference, Several
from engine.declare.marks import action, declaration
from engine.errors import Invalid
from engine.features.audio import waves
from engine.logic.runs import Context
from engine.logic.simulation import Simulation

VOICES = 16
SoundFile = Annotated[File, FileKind("sound file", waves.inspect)]
Pitches = Annotated[tuple[float, ...], Several(waves.Pitch(0, 20_000), label="hertz or notes")]


@declaration
class Sound:
    """A sound from a file, or a simple tone that needs none."""

    name: Name
    """Its name in `<play>`."""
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
    volume: Fraction = 1
    """How loud it is."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if "file" in fields and (of_tones := fields.keys() & {"pitch", "wave", "slide", "seconds"}):
            raise Invalid(f"'{min(of_tones)}' describes a tone, so it does not go with 'file'.")
        if fields.get("pitch") == ():
            raise Invalid("'pitch' is empty.")

    def samples(self) -> Any:
        if self.file:
            return waves.decode(self.file.path) * self.volume
        # Tones leave headroom, so that a few together do not clip.
        return waves.tone(self.wave, self.pitch, self.slide, self.seconds) * (self.volume / 2)


class Request(NamedTuple):
    sound: Sound
    volume: float
    speed: float


class Requests(deque[Request]):
    """The sounds asked for since the last frame. With nothing to play them, old ones drop out."""

    def __init__(self) -> None:
        super().__init__(maxlen=VOICES)


@action
class Play:
    """Plays a sound."""

    sound: Annotated[str, Reference("sound")] | None = None
    """A declared `<sound>`."""
    file: SoundFile | None = None
    """A sound file, in place of `sound`."""
    volume: Fraction = 1
    """How loud, as a part of the sound's own volume."""
    speed: Annotated[float, Number(0.1, 10)] = 1
    """2 plays it twice as fast, and an octave higher."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if ("sound" in fields) == ("file" in fields):
            raise Invalid("<play> takes one of 'sound' and 'file'.")

    def run(self, game: Simulation, context: Context) -> None:
        sound = game.declared(Sound)[self.sound] if self.sound else Sound(name="", file=self.file)
        game.resource(Requests).append(Request(sound, self.volume, self.speed))
