"""What a game writes to animate something."""

from collections.abc import Mapping
from typing import Annotated, Any

from engine.assets.clips import FrameClip, FrameSet, there_and_back
from engine.errors import Invalid, suggest
from engine.schema.decorators import element, event, origin_of
from engine.schema.field_types import Amount, Number
from engine.schema.spec import KEPT, Listed
from engine.world.components import component

Rate = Annotated[float, Number(0.001, 1000)]


@element
class Clip:
    """Frames that an `<animation>` can play. One named like a clip of the file changes that."""

    name: str
    """Its name in the animation's `clip`."""
    frames: str | None = None
    """Numbers from 0, ranges and names, such as `0-3 5 5` or, backwards, `7-4`."""
    fps: Rate | None = None
    """Frames a second, in place of the animation's."""
    loop: bool | None = None
    """False stops it on its last frame. It loops when absent, unless the file says otherwise."""
    pingpong: bool = False
    """Plays it there and back."""
    next: str | None = None
    """The clip to go on to when it ends."""

    def reel(self, film: FrameSet) -> FrameClip:
        if self.frames is not None:
            reel = FrameClip(film.numbers(self.frames))
        elif self.name in film.reels:
            reel = film.reels[self.name]
        else:
            hint = suggest(self.name, film.reels)
            raise Invalid(
                f"'{film.title}' has no clip '{self.name}', so this needs 'frames'.{hint}"
            )
        loop = (reel.loop if self.loop is None else self.loop) and not self.next
        frames = there_and_back(reel.frames, loop) if self.pingpong else reel.frames
        return FrameClip(frames, loop, self.fps, self.next)


@component
class Animation:
    """Plays the frames of the entity's `<sprite>` or `<drawing>`."""

    clip: str = ""
    """What to play, or else every frame. Entering a `<state>` plays any clip of its name."""
    fps: Rate | None = None
    """Frames a second. When absent, the file's own times, or else 10."""
    speed: Amount = 1
    """2 plays it twice as fast, and 0 holds it."""
    time: Amount = 0
    """Seconds into the clip. It goes back to 0 when `clip` changes."""
    clips: Annotated[tuple[Clip, ...], Listed(Clip)] = ()
    is_over: Annotated[bool, KEPT] = False
    playing: Annotated[str | None, KEPT] = None  # the clip that `time` belongs to
    stated: Annotated[str | None, KEPT] = None  # the last state that it saw

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if components.keys().isdisjoint(["sprite", "drawing"]):
            raise Invalid("<animation> needs a <sprite> or a <drawing> beside it.")
        if components.keys() >= {"sprite", "drawing"}:
            raise Invalid("<animation> plays a <sprite> or a <drawing>. Move one to a child.")


@event(needs="animation")
class ClipEnd:
    """The entity's `<animation>` has played a clip to its end. One that loops does so each time."""

    clip: str
    """Its name."""


def reels_of(film: FrameSet, clips: tuple[Clip, ...]) -> dict[str, FrameClip]:
    reels = {"": FrameClip(tuple(range(len(film.names)))), **film.reels}
    for clip in clips:
        try:
            reels[clip.name] = clip.reel(film)
            if clip.next and clip.next not in (names := [*reels, *(c.name for c in clips)]):
                raise no_clip(clip.next, names)
        except Invalid as error:
            raise error.at(origin_of(clip)) from None
    return reels


def no_clip(name: str, known: Any) -> Invalid:
    hint = suggest(name, filter(None, known)) or " Add a <clip> to the <animation>."
    return Invalid(f"There is no clip '{name}'.{hint}")


def check_animation(film: FrameSet, animation: Mapping[str, Any]) -> None:
    reels, clip = reels_of(film, animation.get("clips", ())), animation.get("clip", "")
    if clip is not ... and clip not in reels:
        raise no_clip(clip, reels)
