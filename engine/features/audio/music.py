"""Music, and how loud each group of sounds is."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any, Literal, NamedTuple, get_args

from engine.errors import Invalid
from engine.features.audio.sounds import Group, Sound, SoundAction, SoundFile, SoundOrigin
from engine.runtime.runs import Context
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import action, function, saved
from engine.schema.field_types import NO_CONTEXT, Fraction, Number
from engine.schema.packages import from_portable_path, portable_path
from engine.schema.spec import field_type_of

VolumeGroup = Literal["master", Group]
_FRACTION = field_type_of(Fraction)


class MusicRequest(NamedTuple):
    sound: Sound | None
    volume: float
    fade: float
    loop: bool
    origin: SoundOrigin | None = None


@saved
class Mixer:
    """The volume of each group. This is a setting of the player's, so `<load>` leaves it alone."""

    lasts = is_setting = True

    def __init__(self) -> None:
        self.volumes: dict[str, float] = dict.fromkeys(get_args(VolumeGroup), 1.0)

    def gain(self, group: str) -> float:
        return self.volumes["master"] * self.volumes[group]

    @property
    def state(self) -> dict[str, float]:
        return {group: volume for group, volume in self.volumes.items() if volume != 1}

    def restore(self, state: dict[str, float]) -> None:
        self.volumes = {
            group: _FRACTION.accept(state.get(group, 1), NO_CONTEXT) for group in self.volumes
        }


@saved
class Playlist:
    """The music that the game has asked for. It lasts from scene to scene."""

    lasts = True

    def __init__(self, scene: SceneInstance) -> None:
        self._sounds, self._context = (
            scene.declared(Sound),
            scene.program.catalog.value_context(None),
        )
        self.requests: dict[str, MusicRequest] = {}  # by group

    @property
    def state(self) -> dict[str, Any]:
        """Music that does not loop is left out, since it may have ended long ago."""
        return {
            group: (sound.name, self._file_of(sound), volume, fade)
            for group, (sound, volume, fade, loop, _) in sorted(self.requests.items())
            if sound and loop
        }

    def _file_of(self, sound: Sound) -> str | None:
        if sound.name or not sound.file:
            return None
        return portable_path(self._context.folder, sound.file.path)

    def restore(self, state: dict[str, Any]) -> None:
        for group in filter(state.__contains__, get_args(Group)):
            name, file, volume, fade = state[group]
            volume, fade = _FRACTION.accept(volume, NO_CONTEXT), Number(0).accept(fade, NO_CONTEXT)
            self.requests[group] = MusicRequest(self._sound(name, file), volume, fade, loop=True)

    def _sound(self, name: str, file: str | None) -> Sound | None:
        """None if the game no longer has the sound."""
        with suppress(Invalid):
            if file:
                path = from_portable_path(self._context.folder, file)
                return Sound(name="", file=field_type_of(SoundFile).accept(path, self._context))
        return self._sounds.get(name)


@action
class Music(SoundAction):
    """Cross-fades to a looping sound, or with no sound, to silence. If the sound is already
    playing, it is not restarted."""

    volume: Fraction = 1
    """How loud, as a fraction of the sound's own volume."""
    fade: Annotated[float, Number(0, 600)] = 1
    """Seconds that the change takes."""
    loop: bool = True
    """False plays it once."""
    group: Group = "music"
    """Each group plays one track at a time, so wind can blow in `ambience` under the music."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if "sound" in fields and "file" in fields:
            raise Invalid("<music> takes one of 'sound' and 'file'.")

    def run(self, scene: SceneInstance, context: Context) -> None:
        scene.resource(Playlist).requests[self.group] = MusicRequest(
            self.get_sound(scene), self.volume, self.fade, self.loop, SoundOrigin.at(scene.game)
        )


@action
class Volume:
    """Sets the volume of a group of sounds, including those that are playing."""

    group: VolumeGroup = "master"
    """`master` scales all the other groups."""
    to: Fraction
    """From 0 to 1."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        scene.resource(Mixer).volumes[self.group] = self.to


@function
def volume(scene: SceneInstance, group: VolumeGroup = "master") -> float:
    """What `<volume>` last set a group to. Each starts at 1."""
    return scene.resource(Mixer).volumes[group]
