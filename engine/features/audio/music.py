"""Music, and how loud each group of sounds is."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple, get_args

from engine.declare.kinds import Fraction, Number
from engine.declare.marks import action, function
from engine.errors import Invalid
from engine.features.audio.sounds import Group, Sound, Sounded
from engine.logic.runs import Context
from engine.logic.simulation import Simulation

Fader = Literal["master", Group]


class Cue(NamedTuple):
    sound: Sound | None
    volume: float
    fade: float
    loop: bool


class Desk:
    """What the game has asked for. It lasts from scene to scene."""

    lasts = True

    def __init__(self) -> None:
        self.volumes: dict[str, float] = dict.fromkeys(get_args(Fader), 1.0)
        self.cues: dict[str, Cue] = {}  # by group

    def gain(self, group: str) -> float:
        return self.volumes["master"] * self.volumes[group]

    @property
    def state(self) -> object:
        return {group: volume for group, volume in self.volumes.items() if volume != 1}


@action
class Music(Sounded):
    """Cross-fades to a sound that loops; with none, to silence. One that is playing goes on."""

    volume: Fraction = 1
    """How loud, as a part of the sound's own volume."""
    fade: Annotated[float, Number(0, 600)] = 1
    """Seconds that the change takes."""
    loop: bool = True
    """False plays it once."""
    group: Group = "music"
    """Each group plays one at a time, so wind can blow in `ambience` under the music."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if "sound" in fields and "file" in fields:
            raise Invalid("<music> takes one of 'sound' and 'file'.")

    def run(self, game: Simulation, context: Context) -> None:
        game.resource(Desk).cues[self.group] = Cue(
            self.chosen(game), self.volume, self.fade, self.loop
        )


@action
class Volume:
    """Sets how loud a group of sounds is, those that are playing too."""

    group: Fader = "master"
    """`master` is over all the others."""
    to: Fraction
    """From 0 to 1."""

    def run(self, game: Simulation, context: Context) -> None:
        game.resource(Desk).volumes[self.group] = self.to


@function
def volume(game: Simulation, group: Fader = "master") -> float:
    """What `<volume>` last set a group to. Each starts at 1."""
    return game.resource(Desk).volumes[group]
