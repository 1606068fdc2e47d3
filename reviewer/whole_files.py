"""Writing a file so that nobody ever finds half of it."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from reviewer import scratch

_BINARY = getattr(os, "O_BINARY", 0)  # Windows changes line ends without it


@contextmanager
def writing_whole(path: Path, *, mode: int = 0o666) -> Iterator[IO[bytes]]:
    """Leave the old file or the new one, and never half of either, whatever goes wrong meanwhile."""
    if path.exists() and not path.is_file():  # a device or a pipe cannot be replaced
        with path.open("wb") as file:
            yield file
        return
    target = path.resolve()
    try:
        with scratch.path_in(target.parent) as partial:
            with os.fdopen(
                os.open(partial, os.O_RDWR | os.O_CREAT | os.O_EXCL | _BINARY, mode), "w+b"
            ) as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def write_whole(path: Path, content: bytes | Iterable[bytes]) -> None:
    with writing_whole(path) as file:
        file.writelines([content] if isinstance(content, bytes) else content)
