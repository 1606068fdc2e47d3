"""Where the product keeps its data, and finds its fixtures."""

import os
import secrets
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

PACKAGE = Path(__file__).resolve().parent
# The wheel carries the fixtures inside the package; a checkout has them beside it.
FIXTURES = PACKAGE / "fixtures" if (PACKAGE / "fixtures").is_dir() else PACKAGE.parent / "fixtures"
DEMO_MARKER = "example-data"
_BINARY = getattr(os, "O_BINARY", 0)  # Windows changes line ends without it


def data_folder() -> Path:
    return Path(os.environ.get("CONSILIUM_DATA") or "~/.consilium").expanduser().resolve()


def stored_secret_key() -> str:
    path = data_folder() / "secret-key"
    return path.read_text(encoding="ascii") if path.is_file() else ""


def prepare_data_folder() -> None:
    from filelock import FileLock

    folder = data_folder()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if os.environ.get("CONSILIUM_SECRET_KEY") or stored_secret_key():
        return
    with FileLock(folder / "setup.lock"):
        if not stored_secret_key():
            # A temporary file is born with mode 0600, and the rename never shows half a key.
            with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as file:
                file.write(secrets.token_urlsafe(50))
            Path(file.name).replace(folder / "secret-key")


@contextmanager
def writing_whole(path: Path, *, mode: int = 0o666) -> Iterator[IO[bytes]]:
    """Leave the old file or the new one, and never half of either, whatever goes wrong meanwhile."""
    if path.exists() and not path.is_file():  # a device or a pipe cannot be replaced
        with path.open("wb") as file:
            yield file
        return
    target = path.resolve()
    partial = target.with_name(f".{target.name}.{secrets.token_hex(4)}")
    try:
        with os.fdopen(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY, mode), "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            partial.unlink()


def write_whole(path: Path, content: bytes | Iterable[bytes]) -> None:
    with writing_whole(path) as file:
        file.writelines([content] if isinstance(content, bytes) else content)
