"""Renders a session to a video file, with ffmpeg."""

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from engine.app.session import Session
from engine.errors import Invalid
from engine.render.view import enlarged_size

_RATES = {".mp4": 60, ".gif": 25}  # frames a second; a GIF's delays are in hundredths of a second
_EVEN = "pad=ceil(iw/2)*2:ceil(ih/2)*2"  # H.264 needs an even width and height


def ffmpeg_for(path: Path) -> str:
    """The path of ffmpeg. Raises at once if this video cannot be made."""
    if path.suffix.lower() not in _RATES:
        raise Invalid(f"A video's name ends in .gif or .mp4, unlike {path}.")
    try:
        from imageio_ffmpeg import get_ffmpeg_exe
    except ImportError:
        raise Invalid('Video needs an extra: pip install "foldlight-engine[video]"') from None
    return str(get_ffmpeg_exe())


def export_video(session: Session, path: Path, ticks: int) -> None:
    """`ticks` is the expected length, for the progress bar."""
    from rich.console import Console
    from rich.progress import track

    ffmpeg, rate, game = ffmpeg_for(path), _RATES[path.suffix.lower()], session.game
    # Video players blur what they enlarge, and H.264 halves the resolution of colour.
    size = enlarged_size(game.size) if game.program.settings.pixel_art else game.size
    frames = _frames(session, rate, size[0] // game.size[0])
    frames = iter(
        track(frames, path.name, ticks * game.dt * rate + 1, console=Console(stderr=True))
    )
    raw = "-f", "rawvideo", "-pix_fmt", "rgb24", "-s", "{}x{}".format(*size), "-r", str(rate)
    with tempfile.TemporaryDirectory(dir=path.absolute().parent, prefix=".") as folder:
        output, lossless, palette = (f"{folder}/{n}" for n in (f"v{path.suffix}", "v.nut", "p.png"))
        if rate == _RATES[".mp4"]:
            options = "-vf", _EVEN, "-pix_fmt", "yuv420p", "-crf", "18", "-preset", "veryfast"
            _run(ffmpeg, frames, *raw, "-i", "-", *options, "-movflags", "+faststart", output)
        else:  # a GIF takes two passes: one to choose a palette for all frames, one to apply it
            _run(ffmpeg, frames, *raw, "-i", "-", "-c:v", "ffv1", lossless)
            _run(ffmpeg, iter(()), "-i", lossless, "-vf", "palettegen", palette)
            dithered = "paletteuse=dither=bayer:bayer_scale=4:diff_mode=rectangle"
            dithered = "paletteuse=dither=none" if game.program.settings.pixel_art else dithered
            _run(ffmpeg, iter(()), "-i", lossless, "-i", palette, "-lavfi", dithered, output)
        Path(output).replace(path)


def _frames(session: Session, rate: int, scale: int) -> Iterator[bytes]:
    game, count = session.game, 0
    while True:
        frame_tick = count * game.program.settings.rate / rate  # in ticks
        while game.elapsed < frame_tick:
            if session.is_over:
                return
            session.step()
        yield game.screenshot(1 - (game.elapsed - frame_tick), scale).tobytes()
        count += 1


def _run(ffmpeg: str, frames: Iterator[bytes], *arguments: str) -> None:
    command = ffmpeg, "-loglevel", "error", *arguments
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as process:
        assert process.stdin
        try:
            process.stdin.writelines(frames)
        except BrokenPipeError:
            process.wait()
    if process.returncode:
        raise Invalid("ffmpeg could not write the video.")
