"""Ways to corrupt a valid file of each format."""

import copy
import re
from xml.etree import ElementTree

NUMBERS = ("0", "-1", "1e-9", "1e-320", "65536", "1e9", "1e11", "1e30", "1e999", "9" * 5000, "nan")
WORDS = (
    "",
    " ",
    "none",
    "{",
    "{none}",
    "{[]}",
    "{1/0}",
    "{base}",
    "[",
    "self",
    "url(#a)",
    "²",
    "%",
)
DATA = (None, True, 0, -1, 0.5, 2**31, 10**30, 1e300, float("nan"), "", "a", "\ud800", [], {}, [[]])


def of_bytes(data, chance):
    """Favours the start of the file, where the headers that a decoder trusts are."""
    data = bytearray(data)
    for _ in range(chance.choice([1, 1, 2, 8])):
        at = chance.randrange(min(len(data), chance.choice([48, 200, len(data)])))
        new = chance.choice([b"\0", b"\0" * 4, b"\1\0\0\0", b"\xff" * 4, chance.randbytes(1)])
        data[at : at + len(new)] = new
    return bytes(data[: chance.randrange(len(data))] if chance.random() < 0.15 else data)


def of_text(text, chance):
    """Replaces one number or word."""
    pattern, odd = chance.choice([(r"-?[\d.]+", NUMBERS), (r"[\w#]+", WORDS)])
    if not (spots := list(re.finditer(pattern, text))):
        return chance.choice(odd)
    spot = chance.choice(spots)
    new = chance.choice([chance.choice(odd), chance.choice(odd), chance.choice(spots)[0]])
    return text[: spot.start()] + new + text[spot.end() :]


def of_xml(data, chance):
    """The XML stays well formed, so that the damage reaches past the parser."""
    root = ElementTree.fromstring(data)
    for _ in range(chance.choice([1, 1, 2, 3])):
        elements = [each for each in root.iter() if each.attrib]
        one, other = chance.choice(elements), chance.choice(elements)
        name, others = chance.choice(list(one.attrib)), chance.choice(list(other.attrib))
        match chance.randrange(10):
            case 0:
                del one.attrib[name]
            case 1:
                one.set(others, other.get(others))
            case 2:
                one.append(copy.deepcopy(other))
            case 3:
                one.tag = other.tag
            case 4:
                one[:] = chance.sample(list(one), len(one))[1:]
            case 5:
                one.set(name, chance.choice([*WORDS, *NUMBERS, other.get(others)]))
            case _:
                one.set(name, of_text(one.get(name), chance))
    return ElementTree.tostring(root)


def _places(data):
    for key in data if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], dict | list):
            yield from _places(data[key])


def of_data(data, chance):
    """Changes or removes one value, anywhere in what JSON holds."""
    places = list(_places(data))
    (holder, key), (others, other) = chance.choice(places), chance.choice(places)
    match chance.randrange(6), holder[key]:
        case 0, _:
            del holder[key]
        case 1, _:
            holder[key] = copy.deepcopy(others[other])
        case 2 | 3 | 4, str(text) if len(text) > 8:  # perhaps an array, in base 64
            at = chance.randrange(len(text) - 4)
            holder[key] = text[:at] + chance.choice(["////", "f39/", "AAAA"]) + text[at + 4 :]
        case _:
            holder[key] = chance.choice(DATA)
    return data
