"""plumb.Session."""

from plumb import _native
from plumb._descriptions import signatures_of
from plumb._errors import InvalidError
from plumb._options import Options
from plumb._running import Runnable


class Session(Runnable):
    """An arena, and state that lasts from one run to the next. It comes from Model.session.

    Use it from one thread at a time, except for `interrupt`.
    """

    def __init__(self, program: _native.Program, options: Options) -> None:
        self._options = options  # The program only borrows its custom operators.
        self._session = _native.Session(program)
        super().__init__(signatures_of(program), self._session.run)

    def reset(self) -> None:
        """Gives the state its initial values. A run that fails midway leaves it partly updated."""
        self._session.reset()

    def save_state(self) -> bytes:
        """Bytes that any session of the same file and shapes can restore, whatever its target."""
        return self._session.save_state()

    def restore_state(self, saved: bytes | bytearray | memoryview) -> None:
        if not isinstance(saved, bytes | bytearray | memoryview):
            raise InvalidError(f"saved state is bytes, not {type(saved).__name__}")
        self._session.restore_state(bytes(saved))

    def interrupt(self) -> None:
        """Makes the run that is in progress raise ResourceError soon, or else the next one."""
        self._session.interrupt()
