"""Writes Aseprite files, chunk by chunk, for the fuzzer and the tests."""

import struct
import zlib

import numpy as np

DIRECTIONS = "forward", "reverse", "pingpong", "pingpong_reverse"
FLIP_X, FLIP_Y, FLIP_DIAGONAL = 1 << 31, 1 << 30, 1 << 29


def _chunk(kind, *parts):
    return struct.pack("<IH", sum(map(len, parts)) + 6, kind) + b"".join(parts)


def _text(text):
    return struct.pack("<H", len(text.encode())) + text.encode()


def file(size, *frames, bits=32, flags=1, transparent=0, milliseconds=None):
    """Each frame is a list of chunks."""
    body = b""
    for chunks, time in zip(frames, milliseconds or [100] * len(frames), strict=True):
        data = b"".join(chunks)
        body += (
            struct.pack("<I3H2xI", len(data) + 16, 0xF1FA, len(chunks), time, len(chunks)) + data
        )
    values = len(body) + 128, 0xA5E0, len(frames), *size, bits, flags, 100, transparent
    return struct.pack("<I5HIH8xB99x", *values) + body


def layer(name="art", flags=1, depth=0, blend=0, opacity=255, group=False, tileset=None):
    kind, tail = (int(group), b"") if tileset is None else (2, struct.pack("<I", tileset))
    head = struct.pack("<3H4xHB3x", flags, kind, depth, blend, opacity)
    return _chunk(0x2004, head, _text(name), tail)


def _cel(kind, parts, layer=0, x=0, y=0, opacity=255, z=0):
    return _chunk(0x2005, struct.pack("<HhhBHh5x", layer, x, y, opacity, kind, z), *parts)


def cel(pixels, raw=False, **options):
    pixels = np.asarray(pixels, np.uint8)
    data = pixels.tobytes() if raw else zlib.compress(pixels.tobytes())
    return _cel(0 if raw else 2, [struct.pack("<HH", *pixels.shape[1::-1]), data], **options)


def linked_cel(frame, **options):
    return _cel(1, [struct.pack("<H", frame)], **options)


def tilemap_cel(tiles, **options):
    tiles, masks = np.asarray(tiles, "<u4"), (FLIP_DIAGONAL - 1, FLIP_X, FLIP_Y, FLIP_DIAGONAL)
    head = struct.pack("<3H4I10x", *tiles.shape[::-1], 32, *masks)
    return _cel(3, [head, zlib.compress(tiles.tobytes())], **options)


def tileset(tiles, number=0):
    tiles = np.asarray(tiles, np.uint8)
    head = struct.pack("<3I2H16x", number, 6, len(tiles), *tiles.shape[2:0:-1])
    data = zlib.compress(tiles.tobytes())
    return _chunk(0x2023, head, _text("tiles"), struct.pack("<I", len(data)), data)


def palette(colors, first=0):
    head = struct.pack("<3I8x", first + len(colors), first, first + len(colors) - 1)
    return _chunk(0x2019, head, *(struct.pack("<H4B", 1, *c) + _text("named") for c in colors))


def old_palette(colors):
    return _chunk(0x0004, struct.pack("<HBB", 1, 0, len(colors)), *(bytes(c[:3]) for c in colors))


def tags(*listed):
    """Each is a name, a first and a last frame, a direction and a number of repeats."""
    parts = (
        struct.pack("<HHBH10x", first, last, DIRECTIONS.index(direction), repeat) + _text(name)
        for name, first, last, direction, repeat in listed
    )
    return _chunk(0x2018, struct.pack("<H8x", len(listed)), *parts)


def slice_keys(name, keys, centre=(), pivot=()):
    """`keys` gives the bounds from each frame on."""
    head = struct.pack("<II4x", len(keys), bool(centre) + 2 * bool(pivot))
    numbers = [n for frame, bounds in keys.items() for n in (frame, *bounds, *centre, *pivot)]
    return _chunk(0x2022, head, _text(name), np.array(numbers, "<i4").tobytes())


def of_every_part(chance):
    """A small file with one of each kind of chunk."""
    bits = chance.choice([8, 16, 32])
    tiles = np.frombuffer(chance.randbytes(3 * 4 * 4 * bits // 8), np.uint8).reshape(3, 4, 4, -1)
    first = [
        layer("back", flags=9),
        layer("group", group=True, opacity=200),
        layer("art", depth=1, blend=chance.randrange(19)),
        layer("tiles", depth=1, tileset=0),
        tags(("hop", 0, 1, chance.choice(DIRECTIONS), 2)),
        slice_keys("panel", {0: (0, 0, 8, 8), 1: (1, 1, 6, 6)}, (2, 2, 3, 3), (4, 7)),
        tileset(tiles),
        cel(tiles[0], raw=True),
        cel(tiles[1], layer=2, x=-1, y=2, z=1),
        tilemap_cel([[1, 2 | FLIP_DIAGONAL], [0, 1 | FLIP_X]], layer=3),
        palette([(255, 0, 0, 255), (0, 0, 255, 128)]),
        old_palette([(255, 0, 0)]),
    ]
    return file((8, 8), first, [linked_cel(0, layer=2)], bits=bits, flags=chance.choice([1, 3]))
