"""Plays the frames of a sprite's sheet, or the key frames of a drawing."""

from engine.features.graphics.animation.animation import Animation, ClipEnd
from engine.features.graphics.animation.playback import (
    AdvanceAnimations,
    ChooseStateClips,
    StartAnimations,
    frame_of,
)

__all__ = [
    "AdvanceAnimations",
    "Animation",
    "ChooseStateClips",
    "ClipEnd",
    "StartAnimations",
    "frame_of",
]
