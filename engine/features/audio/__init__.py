"""Sound. The simulation only asks for sounds; a window's `Speaker` plays them."""

from engine.features.audio.music import Desk, Music, Playlist, Volume, volume
from engine.features.audio.sounds import Play, Requests, Sound

__all__ = ["Desk", "Music", "Play", "Playlist", "Requests", "Sound", "Volume", "volume"]
