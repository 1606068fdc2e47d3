"""Scratch files that must have a name, and removing those that a killed process left.

They hold copies of the data, which erasure must reach. So each is noted in the data folder before it is
made, under a lock that the system releases when its process ends. Where no name is needed, use
`tempfile.TemporaryFile`, which leaves nothing behind.
"""

import json
import logging
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from reviewer import folders

logger = logging.getLogger(__name__)
_PREFIX = ".consilium-scratch-"
# What versions that kept no notes could leave among the backups.
_UNNOTED = (".restore-*", ".backup-*", ".*.zip.????????")


@contextmanager
def path_in(folder: Path) -> Iterator[Path]:
    """A new name for a file or a folder, which is removed afterwards, even if this process is killed."""
    clear_abandoned()
    note = _notes() / f"{secrets.token_hex(8)}.json"
    path = folder.resolve() / f"{_PREFIX}{note.stem}"
    with ExitStack() as stack:
        with suppress(OSError):  # a container's data folder may be read-only, and an export must still work
            folders.data_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            _notes().mkdir(mode=0o700, exist_ok=True)
            stack.callback(_remove, note.with_suffix(".lock"))
            stack.enter_context(FileLock(note.with_suffix(".lock")))
            stack.callback(_clear, note)
            note.write_text(json.dumps([str(path.parent), folder.stat().st_ino]), encoding="ascii")
        try:
            yield path
        finally:
            _remove(path)


def clear_abandoned() -> None:
    """Remove every scratch file whose process has ended."""
    for note in _notes().glob("*.json"):
        with suppress(Timeout, OSError):  # it is in use, or is another user's to remove
            with FileLock(note.with_suffix(".lock"), timeout=0):
                _clear(note)
            _remove(note.with_suffix(".lock"))
    for pattern in _UNNOTED:
        for path in (folders.data_folder() / "backups").glob(pattern):
            _remove(path)


def _notes() -> Path:
    return folders.data_folder() / "scratch"


def _clear(note: Path) -> None:
    with suppress(OSError):  # the note then stays, for another try
        try:
            place, inode = json.loads(note.read_bytes())
        except ValueError:  # it was never finished, so its file was never made
            note.unlink()
            return
        # Another inode means that this process sees another folder there, as when a disk is not mounted.
        if _remove(Path(place) / f"{_PREFIX}{note.stem}") and Path(place).stat().st_ino == inode:
            note.unlink()


def _remove(path: Path) -> bool:
    try:
        if path.is_dir():
            shutil.rmtree(path)
        elif path.exists():
            path.unlink()
    except FileNotFoundError:  # another process was quicker
        pass
    except OSError as error:
        logger.warning("The scratch file %s could not be removed: %s", str(path), error)
        return False
    return True
