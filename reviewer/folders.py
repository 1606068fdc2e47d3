"""Where the product keeps its data, and finds its fixtures."""

import os
import secrets
import tempfile
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
# The wheel carries the fixtures inside the package; a checkout has them beside it.
FIXTURES = PACKAGE / "fixtures" if (PACKAGE / "fixtures").is_dir() else PACKAGE.parent / "fixtures"
DEMO_MARKER = "example-data"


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
