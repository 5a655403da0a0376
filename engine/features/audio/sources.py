"""`<audio>`: a sound that belongs to an entity, and that rules can change while it plays."""

from collections.abc import Mapping
from typing import Annotated, Any

import esper

from engine.errors import Invalid
from engine.features.audio.sounds import Sound, SoundFile
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import system
from engine.schema.field_types import Amount, Fraction, Number, Reference
from engine.schema.spec import OneOf
from engine.world.components import component

MAX_SPEED = 10


@component
class Audio:
    """Plays a sound from where the entity is, for as long as the entity lasts."""

    sound: Annotated[Annotated[str, Reference("sound")] | None, OneOf("source")] = None
    """A declared `<sound>`."""
    file: Annotated[SoundFile | None, OneOf("source")] = None
    """A sound file, in place of `sound`."""
    playing: bool = True
    """False stops it, and true then starts it from the beginning."""
    loop: bool = True
    """If false, `playing` turns false when the sound next ends."""
    volume: Fraction = 1
    """How loud, as a fraction of the sound's own volume."""
    speed: Annotated[float, Number(0, MAX_SPEED)] = 1
    """Its pitch: 2 plays it twice as fast, and an octave higher. 0 pauses it."""
    pan: Annotated[float, Number(-1, 1)] | None = None
    """From -1, on the left, to 1. When absent, it follows where the entity is in the view."""
    fade: Annotated[float, Number(0, 600)] = 0
    """Seconds over which it fades in, and fades out when it is stopped or destroyed."""
    time: Amount = 0
    """Seconds of the sound that have played, over all loops. Set it to jump, or to restart."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if not fields.keys() & {"sound", "file"}:
            raise Invalid("<audio> needs 'sound' or 'file'.")


def sound_of(scene: SceneInstance, audio: Audio) -> Sound | None:
    if audio.sound:
        return scene.declared(Sound)[audio.sound]
    return Sound(name="", file=audio.file) if audio.file else None


@system(needs=Audio, clock="real")
class AdvanceAudio(esper.Processor):
    """The game counts the time itself, so that it plays the same with no speaker."""

    def process(self, scene: SceneInstance) -> None:
        store = scene.world.store(Audio)
        rows, times = store.group.rows, store["time"]
        playing = store["playing"].array[rows]
        steps = store["speed"].array[rows] * scene.world.dt
        times.write(rows, (times.array[rows] + steps) * playing)
        for row in rows[playing & ~store["loop"].array[rows]].tolist():
            audio = store.views[row]
            try:
                length = sound.length if (sound := sound_of(scene, audio)) else 0
            except Invalid as error:
                raise scene.world.records[row].located_error(error) from None
            # A speaker starts a tick late. A loop that is turned off finishes its lap.
            step = audio.speed * scene.world.dt
            heard = audio.time - step + 1e-9
            if not length or heard // length > max(heard - step, 0) // length:
                audio.playing, audio.time = False, 0
