"""One exception for each of libparity's error codes. Each is also the built-in that it resembles."""

from typing import ClassVar


class Error(Exception):
    """Anything that parity refuses or cannot do. A verdict of fail is a result, not an error."""

    name: ClassVar[str] = "unknown"  # as parity_error_name and parityctl --json give it


class LibraryError(Error, OSError):
    """libparity could not be loaded."""

    name = "library"


class InvalidError(Error, ValueError):
    """A bad argument or option."""

    name = "invalid"


class OutOfMemoryError(Error, MemoryError):
    """Out of memory, or past the daemon's memory limit."""

    name = "memory"


class ConnectError(Error, ConnectionError):
    """No daemon, or it went away. The client reconnects at its next call."""

    name = "connection"


class TimedOutError(Error, TimeoutError):
    """The daemon did not answer in time."""

    name = "timeout"


class ProtocolError(Error):
    """A malformed or unknown message."""

    name = "protocol"


class NoJobError(Error, LookupError):
    """No job has that name."""

    name = "no_job"


class MismatchError(Error, ValueError):
    """Sizes, kinds or colour spaces differ."""

    name = "mismatch"


class NonFiniteError(Error, ValueError):
    """A push held NaN or Inf. The job remembers, and fails its verdicts."""

    name = "nonfinite"


class TooFewError(Error):
    """Too few batches or samples to estimate the noise."""

    name = "too_few"


class SealedError(Error):
    """The job takes no more pushes."""

    name = "sealed"


class ExistsError(Error):
    """The job, source or batch index is already there."""

    name = "exists"


class LimitError(Error):
    """Past a stated limit."""

    name = "limit"


class FileError(Error, OSError):
    """A file could not be read or written."""

    name = "io"


class FormatError(Error):
    """A file is damaged, or of the wrong type."""

    name = "format"


class VersionError(Error):
    """A file or peer is from a newer release."""

    name = "version"


class LostError(Error):
    """The daemon restarted without some earlier, unflushed pushes. Pushing can go on."""

    name = "lost"


BY_NAME = {kind.name: kind for kind in Error.__subclasses__()}


class RunningWarning(UserWarning):
    """A running average is too coarse for its steps, or totals may repeat samples. The push has counted."""
