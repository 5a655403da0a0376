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
    # A name must exist in each member of a union, so the component rules out the wrong ones. The
    # field's type is then `_Cover | float | _Array`, which mypy simplifies by dropping subtypes.
    # `_Cover` is a protocol that fits any field but not `_Array`, and is itself an `_Array`.
    class _Array(NDArray[Any]):
        __sizeof__: None  # type: ignore[assignment]

    class _Cover(_Array, Protocol):  # type: ignore[misc]
        def __sizeof__(self) -> int: ...  # type: ignore[override]

    class _Columns(Generic[_T]):
        def __getattr__(self, name: str) -> _T: ...
        def __setattr__(self, name: str, values: object) -> None: ...

    Component: TypeAlias = type[_T]
    ColumnsOf: TypeAlias = _Columns[_Cover] | _T | _Columns[_Array]

else:
    # A component counts as a dataclass, whose `__match_args__` lists its fields as literals.
    class Component(Protocol[_Names_co]):
        @property
        def __match_args__(self) -> Sequence[_Names_co]: ...

    class ColumnsOf(Generic[_T]):
        def __getattr__(self, name: _T) -> NDArray[Any]: ...
        def __setattr__(self, name: _T, values: object) -> None: ...
