"""Outputs that appear whole or not at all."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from coalign._types import FilePath


def check_writable(path: FilePath) -> Path:
    """Raise OSError unless a file could be written at `path`; give the path with its links followed."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: the folder {target.parent} does not exist")
    if target.exists() and not target.is_file():
        raise OSError(f"cannot write {path}: it is not a regular file")
    if not os.access(target.parent, os.W_OK):
        raise PermissionError(f"cannot write {path}: the folder {target.parent} is read-only")
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(f"cannot write {path}: the file is read-only")
    return target


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Give a scratch path, with the same suffix, that replaces `path` if the block ends well."""
    target = check_writable(path)
    scratch = target.with_name(f".coalign-{os.urandom(6).hex()}{Path(path).suffix}")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            with suppress(OSError):  # some file systems keep no permissions
                shutil.copymode(target, scratch)
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: FilePath, text: str) -> None:
    """Write UTF-8 text atomically."""
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def protect_inputs(outputs: Iterable[FilePath | None], inputs: Iterable[FilePath | None]) -> None:
    """Raise ValueError if an output is one of the inputs, or another output, under any name."""
    targets = [Path(output) for output in outputs if output is not None]
    if len({target.resolve() for target in targets}) < len(targets):
        raise ValueError("two outputs have the same path")
    existing = {_identity(target): target for target in targets if target.exists()}
    for source in inputs:
        if source is not None and Path(source).exists() and (target := existing.get(_identity(Path(source)))):
            raise ValueError(f"the output {target} would overwrite the input {source}")


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
