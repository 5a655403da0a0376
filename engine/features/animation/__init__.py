"""Plays the frames of a sprite's sheet, or the key frames of a drawing."""

from engine.features.animation.animation import Animation, ClipEnd
from engine.features.animation.playing import Cueing, FollowingStates, Playing, frame_of

__all__ = ["Animation", "ClipEnd", "Cueing", "FollowingStates", "Playing", "frame_of"]
