"""Sound. The simulation only asks for sounds; a window's `Speaker` plays them."""

from engine.features.audio.music import Desk, Music, Volume, volume
from engine.features.audio.sounds import Play, Requests, Sound

__all__ = ["Desk", "Music", "Play", "Requests", "Sound", "Volume", "volume"]
