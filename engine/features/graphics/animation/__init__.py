"""Plays the frames of a sprite's sheet, or the key frames of a drawing."""

from engine.features.graphics.animation.animation import Animation, ClipEnd
from engine.features.graphics.animation.playing import Cueing, FollowingStates, Playing, frame_of

__all__ = ["Animation", "ClipEnd", "Cueing", "FollowingStates", "Playing", "frame_of"]
