"""What type checkers see of a component's columns: its own field names, each holding an array.

Python's types cannot say that directly, so there is one way for mypy and another for pyright.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, Generic, Protocol, TypeAlias, TypeVar

from numpy.typing import NDArray

_T = TypeVar("_T")
_Names_co = TypeVar("_Names_co", covariant=True)

With: TypeAlias = AbstractContextManager[_T, None]

MYPY = False  # mypy takes this name to be true

if MYPY:
    # A name must exist in both halves of the union, so the component rules out the wrong ones. Its
    # type is `float | _Array`, which collapses to `_Array`, as an empty protocol covers any type.
    class _Array(NDArray[Any], Protocol): ...  # type: ignore[misc]

    class _Columns:
        def __getattr__(self, name: str) -> _Array: ...
        def __setattr__(self, name: str, values: _Array) -> None: ...

    Component: TypeAlias = type[_T]
    ColumnsOf: TypeAlias = _T | _Columns

else:
    # A component counts as a dataclass, whose `__match_args__` lists its fields as literals.
    class Component(Protocol[_Names_co]):
        @property
        def __match_args__(self) -> Sequence[_Names_co]: ...

    class ColumnsOf(Generic[_T]):
        def __getattr__(self, name: _T) -> NDArray[Any]: ...
        def __setattr__(self, name: _T, values: object) -> None: ...
