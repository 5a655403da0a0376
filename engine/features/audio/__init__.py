"""Sound. The simulation only asks for sounds; a window's `Speaker` plays them."""

from engine.features.audio.music import Mixer, Music, Playlist, Volume, volume
from engine.features.audio.sounds import Play, Sound, SoundQueue
from engine.features.audio.sources import AdvanceAudio, Audio

__all__ = [
    "AdvanceAudio",
    "Audio",
    "Mixer",
    "Music",
    "Play",
    "Playlist",
    "Sound",
    "SoundQueue",
    "Volume",
    "volume",
]
