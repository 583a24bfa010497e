"""The life of a libparity handle."""

import contextlib
import weakref
from typing import NoReturn, TypeVar

from .errors import Error, InvalidError

_Self = TypeVar("_Self", bound="Handle")


class Handle:
    """Freed once: by close(), by `with`, with its owner, or when collected."""

    _pointer: int | None = None

    def __init__(self, pointer: int | None, owner: "Handle | None" = None) -> None:
        self._dependents: weakref.WeakSet[Handle] = weakref.WeakSet()
        self._pointer, self._owner = pointer, owner
        if owner:
            owner._dependents.add(self)

    def _free(self, pointer: int) -> None:
        raise NotImplementedError

    @property
    def _handle(self) -> int:
        if self._pointer is None:
            raise InvalidError(f"this {type(self).__name__} is closed")
        return self._pointer

    def close(self) -> None:
        """Frees it, even if this raises. No other thread may still be using it."""
        pointer, self._pointer = self._pointer, None
        if pointer is not None:
            with contextlib.ExitStack() as stack:
                stack.callback(self._free, pointer)
                for dependent in list(self._dependents):
                    stack.callback(dependent.close)

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        # An exception on its way out is the cause; what closing then finds is only its effect.
        with contextlib.suppress(Error) if kind else contextlib.nullcontext():
            self.close()

    def __reduce__(self) -> NoReturn:
        raise InvalidError(
            f"a {type(self).__name__} cannot be pickled or copied, as multiprocessing does with arguments; "
            "call parity.connect() in each process"
        )

    def __del__(self) -> None:
        # In a collected cycle the owner may go first, so a dependent's free must not use it.
        self.close()
