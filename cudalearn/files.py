"""Writing a file so that it is either whole or as it was."""

import os
import secrets
import shutil
from pathlib import Path


def write_atomically(path: Path, data: bytes) -> None:
    """Replaces the contents of `path`. After a full disk or an interruption, nothing has changed.

    A link stays a link, and a file keeps its permissions.
    """
    if path.exists() and not path.is_file():
        path.write_bytes(data)  # a pipe or a device, which must not be replaced by a file
        return
    target = path.resolve()
    # Not `tempfile`, whose files only their owner can read.
    draft = target.with_name(f".cudalearn-{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
