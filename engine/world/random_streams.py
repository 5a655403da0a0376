"""Random numbers that depend only on the seed, the entity and how many it has drawn.

Each entity has its own generator, so a rule draws the same numbers in a batch as one at a time.
"""

from typing import Any

_MASK = 2**64 - 1


def _mix(bits: Any) -> Any:
    """The SplitMix64 finaliser, for a Python int or an array of uint64."""
    bits = ((bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9) & _MASK
    bits = ((bits ^ (bits >> 27)) * 0x94D049BB133111EB) & _MASK
    return bits ^ (bits >> 31)


def stream(seed: int, serial: Any) -> Any:
    """The first state of an entity's generator."""
    return _mix((serial * 0xD1342543DE82EF95 + _mix(seed & _MASK)) & _MASK)


def draw(state: Any) -> tuple[Any, Any]:
    """The next state, and a number from 0 up to but not including 1."""
    state = (state + 0x9E3779B97F4A7C15) & _MASK
    return state, (_mix(state) >> 11) * 2.0**-53
