"""Files that a command writes: none is replaced unasked, and none is left half written."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rotortwin.errors import BenchError, InputError


def check_replaceable(path: Path, force: bool) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file.")
    if path.exists() and not force:
        raise InputError(f"{path} exists. Choose another name, or give --force to replace it.")


def check_writable(path: Path, force: bool) -> None:
    """Refuse, before any long work, an output that exists or has no folder."""
    check_replaceable(path, force)
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}.")


@contextmanager
def written_aside(path: Path) -> Iterator[Path]:
    """Yield a draft that then becomes `path`, so that a cut file is never taken for a whole one."""
    draft = path.with_name(f"{path.name}.part")
    try:
        yield draft
        draft.replace(path)
    except OSError as error:
        raise BenchError(f"cannot write {path}: {error.strerror or error}.") from None
    finally:
        draft.unlink(missing_ok=True)
