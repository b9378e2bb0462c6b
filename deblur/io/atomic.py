"""Writing a file so that it appears whole or not at all, and to no new readers."""

import hashlib
import os
import secrets
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from deblur.core.errors import DeblurError
from deblur.io import stores

PREFIX = ".deblur-"
PRIVATE = 0o600
READ_WRITE = 0o666

Finisher = Callable[[Path, Path], None]
_finisher: ContextVar[Finisher | None] = ContextVar("finisher", default=None)


def real_path(path: Path) -> Path:
    """As `Path.resolve`, which raises on a looping link."""
    return Path(os.path.realpath(path))


def _stem(path: Path) -> str:
    return PREFIX + hashlib.sha256(os.fsencode(path.name)).hexdigest()[:16]


def check_replaceable(path: Path) -> None:
    """Refuse what is read-only, even for root, and what is no ordinary file or Zarr store."""
    try:
        mode = path.stat().st_mode
    except FileNotFoundError, NotADirectoryError:
        return
    except OSError as error:
        raise DeblurError(f"{path} cannot be written ({error.strerror}); name another.") from None
    if not stat.S_ISREG(mode) and not (stores.is_store(path) and path.suffix.lower() == ".zarr"):
        kind = "a folder" if stat.S_ISDIR(mode) else "a device or pipe"
        raise DeblurError(f"{path} is {kind}; name a file.")
    if not (mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        raise DeblurError(f"{path} is read-only; make it writable, or name another.")


def for_another_group(mode: int) -> int:
    """Give the group and the others only what both had, for their members differ."""
    common = (mode >> 3) & mode & stat.S_IRWXO
    return mode & stat.S_IRWXU | common << 3 | common


def _new_file_mode(path: Path, most: int) -> int:
    """What the umask and the folder's default ACL leave of `most`."""
    path.touch(most, exist_ok=False)
    mode = path.stat().st_mode
    path.unlink()
    return mode & most


def _grant(path: Path, mode: int, group: int | None) -> None:
    """Give the mode, whose group bits are meant for `group`."""
    if group not in (None, path.stat().st_gid) and mode != for_another_group(mode):
        try:
            os.chown(path, -1, group)  # type: ignore[arg-type]
        except OSError:
            mode = for_another_group(mode)
    with suppress(OSError):  # FAT and some network shares have no modes to set
        path.chmod(mode)


def _finish(partial: Path, path: Path) -> None:
    if finish := _finisher.get():
        with finishing(None):
            finish(partial, path)


def _remove(path: Path) -> None:
    with suppress(OSError):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    check_replaceable(path)
    try:
        yield
    except OSError as error:
        raise DeblurError(
            f"{path} cannot be written ({error.strerror or error}); free some space or choose "
            "another place."
        ) from error


@contextmanager
def _replacing(path: Path, permissions: int | None, group: int | None) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{_stem(path)}.{secrets.token_hex(4)}")
    most = 0o777 if permissions is None else permissions & 0o777 | PRIVATE
    try:
        if path.exists():
            older = path.stat()
            if group not in (None, older.st_gid):
                most = for_another_group(most)
            mode, group = older.st_mode & most, older.st_gid
        else:
            mode = _new_file_mode(partial, most & READ_WRITE)
        partial.touch(PRIVATE, exist_ok=False)
        yield partial
        _finish(partial, path)
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        _grant(partial, mode, group)
        partial.replace(path)
    finally:
        _remove(partial)


@contextmanager
def replacing(
    path: Path, permissions: int | None = None, group: int | None = None
) -> Iterator[Path]:
    """Yield an empty, private, hidden file beside `path`; move it into place if all goes well.

    `permissions` and `group` are the mode and group of the input. Apart from its owner, nobody
    may read the result who may not read that input, or the file that it replaces.
    """
    with _explained(path), _replacing(real_path(path), permissions, group) as partial:
        yield partial


@contextmanager
def replacing_store(
    path: Path, permissions: int | None = None, group: int | None = None
) -> Iterator[Path]:
    """As `replacing`, with a folder, whose own mode guards all that is in it."""
    with _explained(path):
        path = real_path(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        partial, older = (path.with_name(f"{_stem(path)}.{secrets.token_hex(4)}") for _ in "ab")
        most = 0o777 if permissions is None else permissions & 0o777
        most |= (most & 0o444) >> 2 | stat.S_IRWXU  # who may read may enter
        if path.exists():
            most &= for_another_group(path.stat().st_mode) | stat.S_IRWXU
        mode = _new_file_mode(partial, most)
        partial.mkdir(stat.S_IRWXU)
        try:
            yield partial
            _finish(partial, path)
            _grant(partial, mode, group)
            if path.exists():  # no folder can be renamed over another
                path.rename(older)
            partial.rename(path)
        finally:
            if older.exists() and not path.exists():
                older.rename(path)
            _remove(partial)
            _remove(older)


@contextmanager
def finishing(finish: Finisher | None) -> Iterator[None]:
    """Have `finish(partial, path)` see each file written here, just before it is renamed."""
    token = _finisher.set(finish)
    try:
        yield
    finally:
        _finisher.reset(token)


def sweep(paths: Iterable[Path]) -> None:
    """Remove what killed writers of these paths left behind."""
    stems = {(path.parent, _stem(path)) for path in map(real_path, paths)}
    for folder in {folder for folder, _ in stems}:
        with suppress(OSError):
            for partial in folder.glob(f"{PREFIX}*"):
                if (folder, partial.stem) in stems:
                    _remove(partial)
