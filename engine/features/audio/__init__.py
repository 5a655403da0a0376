"""Sound. The simulation only asks for sounds; a window's `Speaker` plays them."""

from engine.features.audio.music import Music, Volume, volume
from engine.features.audio.sounds import Play, Requests, Sound

__all__ = ["Music", "Play", "Requests", "Sound", "Volume", "volume"]
