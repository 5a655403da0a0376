"""Decodes sound files and synthesises tones. Samples are stereo floats at `RATE` hertz."""

import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import numpy as np

from engine.errors import Invalid, unreadable
from engine.file_cache import contents, file_reader
from engine.schema.field_types import Number, ValueContext

RATE = 44_100
LONGEST_PLAYED = 300  # seconds of a sound that is decoded whole; music is streamed
_BIT_REVERSED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
Wave = Literal["sine", "square", "triangle", "saw", "noise"]
_NOTE = re.compile(r"([A-Ga-g])([#b]?)([0-8])")
_SEMITONES = {"c": -9, "d": -7, "e": -5, "f": -4, "g": -2, "a": 0, "b": 2}
_ATTACK = 0.003  # seconds; a sudden start would click
_OVERSAMPLING = 4  # tames the aliasing of square and saw waves


class Pitch(Number):
    """Hertz, a note's name, or 0 for a rest."""

    def parse(self, text: str, place: ValueContext) -> Any:
        if note := _NOTE.fullmatch(text):
            letter, accidental, octave = note.groups()
            semitones = _SEMITONES[letter.lower()] + {"#": 1, "b": -1, "": 0}[accidental]
            return 440 * 2 ** (int(octave) - 4 + semitones / 12)
        if text[:1].isalpha():
            raise Invalid(f"'{text}' is not a note. Notes look like C4, F#5 or Bb3.")
        return super().parse(text, place)


def tone(wave: Wave, pitches: tuple[float, ...], slide: float, seconds: float) -> Any:
    """Plays the pitches in turn, each fading out. `slide` bends each by that many semitones."""
    count = max(round(seconds / len(pitches) * RATE), 1)
    time = np.arange(count * _OVERSAMPLING) / (RATE * _OVERSAMPLING)
    progress = time * RATE / count
    envelope = np.minimum(time / _ATTACK, 1) * (1 - progress) ** 2
    notes = []
    for pitch in pitches:
        cycles = np.cumsum(pitch * 2 ** (slide / 12 * progress)) / (RATE * _OVERSAMPLING)
        notes.append(_oscillate(wave, cycles) * envelope * (pitch > 0))
    return _downsampled(notes)


def sustained_tone(wave: Wave, pitches: tuple[float, ...], slide: float, seconds: float) -> Any:
    """`tone` at an even level. Each note is a whole number of cycles, so none ends in a click."""
    length, notes = seconds / len(pitches), []
    for pitch in pitches:
        mean_pitch = pitch * np.exp2(slide / 12 * np.linspace(0, 1, 1000)).mean()
        whole = max(round(mean_pitch * length), 1)
        duration = min(whole / mean_pitch, 2 * length + 0.1) if pitch else length
        count = max(round(duration * RATE), 1) * _OVERSAMPLING
        cycles = np.cumsum(2 ** (slide / 12 * np.arange(count) / count))
        notes.append(_oscillate(wave, cycles * (whole / cycles[-1])) * (pitch > 0))
    return _downsampled(notes)


def _downsampled(notes: list[Any]) -> Any:
    mono = np.concatenate(notes).reshape(-1, _OVERSAMPLING).mean(axis=1)
    return np.repeat(mono[:, None], 2, axis=1).astype(np.float32)


def _oscillate(wave: Wave, cycles: Any) -> Any:
    match wave:
        case "sine":
            return np.sin(cycles * 2 * np.pi)
        case "square":
            return np.where(cycles % 1 < 0.5, 0.5, -0.5)  # as loud as the others
        case "triangle":
            return 4 * np.abs((cycles - 0.25) % 1 - 0.5) - 1
        case "saw":
            return ((cycles + 0.5) % 1 - 0.5) * 1.4
    steps = (cycles * 8).astype(int)
    return np.random.default_rng(0).uniform(-1, 1, steps[-1] + 1)[steps]


def _undecodable(path: Path) -> Invalid:
    return Invalid(f"'{path.name}' is damaged, or is not WAV, Ogg Vorbis, MP3 or FLAC.")


def read(path: Path) -> bytes:
    try:
        data = contents(path)
    except OSError as error:
        raise unreadable(path.name, error) from None
    if not data or (data.startswith(b"OggS") and not _is_intact_ogg(data)):
        raise _undecodable(path)
    return data


def _is_intact_ogg(data: bytes) -> bool:
    """The decoder ignores the checksums of pages, and a damaged one can crash the process."""
    start, is_last = 0, False
    while start < len(data) and not is_last:
        header = data[start : start + 27]
        body = start + 27 + header[-1]
        end = body + sum(data[start + 27 : body])
        page = header[:22] + bytes(4) + data[start + 26 : end]
        # Ogg's CRC is zlib's with the bit order reversed, and with nothing inverted.
        crc = zlib.crc32(page.translate(_BIT_REVERSED), 0xFFFFFFFF) ^ 0xFFFFFFFF
        if crc.to_bytes(4).translate(_BIT_REVERSED) != header[22:26]:
            return False
        start, is_last = end, bool(header[5] & 4)
    return True


@file_reader
def check_file(path: Path) -> None:
    """Decodes only the start, so that long music loads quickly."""
    import miniaudio

    try:
        next(miniaudio.stream_memory(read(path)))
    except (miniaudio.MiniaudioError, StopIteration):
        raise _undecodable(path) from None


def decode(path: Path) -> Any:
    import miniaudio

    chunks, length = [], 0
    try:
        for chunk in stream(read(path)):
            chunks.append(chunk)
            if (length := length + len(chunk)) > LONGEST_PLAYED * RATE:
                limit = f"<play> and <audio> take at most {LONGEST_PLAYED} seconds"
                raise Invalid(f"'{path.name}' is too long: {limit}. Use <music>.")
        return np.concatenate(chunks)
    except (miniaudio.MiniaudioError, ValueError):
        raise _undecodable(path) from None


@file_reader
def seconds_of(path: Path) -> float:
    return len(decode(path)) / RATE


def stream(data: bytes) -> Iterator[Any]:
    import miniaudio

    for chunk in miniaudio.stream_memory(data, miniaudio.SampleFormat.FLOAT32, 2, RATE, 8192):
        if len(chunk):
            yield np.frombuffer(chunk, np.float32).reshape(-1, 2)
