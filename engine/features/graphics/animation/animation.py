"""The `<animation>` component, its `<clip>` elements, and the `clip_end` event."""

from collections.abc import Mapping
from typing import Annotated, Any

from engine.assets.clips import FrameClip, FrameSet, ping_pong
from engine.errors import Invalid, suggest
from engine.schema.decorators import element, event, origin_of
from engine.schema.field_types import Amount, Number
from engine.schema.spec import INTERNAL, ChildElements
from engine.world.components import component

Rate = Annotated[float, Number(0.001, 1000)]
MAX_CLIP_SECONDS = 3600  # by the file's times. Playback may need a slot for each millisecond


@element
class Clip:
    """Frames that an `<animation>` can play. It overrides the file's clip of the same name."""

    name: str
    """The name by which the animation's `clip` chooses it."""
    frames: str | None = None
    """Frame numbers from 0, ranges and names, such as `0-3 5 5` or, backwards, `7-4`."""
    fps: Rate | None = None
    """Frames a second. It overrides the animation's `fps`."""
    loop: bool | None = None
    """False stops on the last frame. When absent, the clip loops unless the file says otherwise."""
    pingpong: bool = False
    """Plays the frames forwards and then backwards."""
    next: str | None = None
    """The clip to play when this one ends."""

    def resolve(self, frame_set: FrameSet) -> FrameClip:
        """Looks the frames up in the file. What the element omits comes from the file's clip."""
        if self.frames is not None:
            frame_clip = FrameClip(frame_set.numbers(self.frames))
        elif self.name in frame_set.clips:
            frame_clip = frame_set.clips[self.name]
        else:
            hint = suggest(self.name, frame_set.clips)
            raise Invalid(
                f"'{frame_set.title}' has no clip '{self.name}', so this needs 'frames'.{hint}"
            )
        loop = (frame_clip.loop if self.loop is None else self.loop) and not self.next
        frames = ping_pong(frame_clip.frames, loop) if self.pingpong else frame_clip.frames
        return FrameClip(frames, loop, self.fps, self.next)


@component
class Animation:
    """Plays the frames of the entity's `<sprite>` or `<drawing>`."""

    clip: str = ""
    """The clip to play; all frames when empty. Entering a `<state>` plays the clip of that name."""
    fps: Rate | None = None
    """Frames a second. When absent, the file's frame durations are used, or else 10."""
    speed: Amount = 1
    """2 plays twice as fast, and 0 pauses."""
    time: Amount = 0
    """Seconds into the clip. It goes back to 0 when `clip` changes."""
    clips: Annotated[tuple[Clip, ...], ChildElements(Clip)] = ()
    is_over: Annotated[bool, INTERNAL] = False
    playing: Annotated[str | None, INTERNAL] = None  # the clip that `time` belongs to
    stated: Annotated[str | None, INTERNAL] = None  # the `<state>` when a clip was last chosen

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if components.keys().isdisjoint(["sprite", "drawing"]):
            raise Invalid("<animation> needs a <sprite> or a <drawing> beside it.")
        if components.keys() >= {"sprite", "drawing"}:
            raise Invalid("<animation> plays a <sprite> or a <drawing>. Move one to a child.")


@event(needs="animation")
class ClipEnd:
    """The entity's `<animation>` has finished a clip. A looping clip does so on each pass."""

    clip: str
    """The clip's name."""


def resolve_clips(frame_set: FrameSet, clips: tuple[Clip, ...]) -> dict[str, FrameClip]:
    """Every playable clip by name: "" for all frames, the file's clips, and the `<clip>`s."""
    resolved = {"": FrameClip(tuple(range(len(frame_set.names)))), **frame_set.clips}
    for clip in clips:
        try:
            resolved[clip.name] = clip.resolve(frame_set)
            if clip.next and clip.next not in (names := [*resolved, *(c.name for c in clips)]):
                raise unknown_clip(clip.next, names)
        except Invalid as error:
            raise error.at(origin_of(clip)) from None
    if times := frame_set.milliseconds:
        for name, each in resolved.items():
            if not each.fps and sum(map(times.__getitem__, each.frames)) > MAX_CLIP_SECONDS * 1000:
                what = f"The clip '{name}'" if name else f"'{frame_set.title}'"
                raise Invalid(f"{what} can last at most {MAX_CLIP_SECONDS:,} seconds.")
    return resolved


def unknown_clip(name: str, known: Any) -> Invalid:
    hint = suggest(name, filter(None, known)) or " Add a <clip> to the <animation>."
    return Invalid(f"There is no clip '{name}'.{hint}")


def check_animation(frame_set: FrameSet, animation: Mapping[str, Any]) -> None:
    """Checks at load that the clips exist. A field that is `...` is computed during play."""
    clips, clip = resolve_clips(frame_set, animation.get("clips", ())), animation.get("clip", "")
    if clip is not ... and clip not in clips:
        raise unknown_clip(clip, clips)
