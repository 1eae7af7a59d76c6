"""Writing files whole or not at all."""

import os
import secrets
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from clinmodels.errors import OptionError, OutputError, as_given, listing

PathLike = str | os.PathLike[str]
REPORT_SUFFIXES = (".html", ".docx")
FIGURE_SUFFIXES = (".png", ".svg", ".pdf")
TABLE_SUFFIXES = (".csv", ".xlsx")


def as_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise OptionError(f"A file's path is needed, not {as_given(path)}.")
    return Path(os.path.expanduser(path))  # noqa: PTH111 - Path's raises on ~$book.xlsx


def check_output(
    path: PathLike, suffixes: Collection[str], inputs: Iterable[PathLike] = ()
) -> Path:
    """Refuse a path that cannot or must not be written, before any work is spent on it."""
    target = as_path(path)
    if target.suffix.lower() not in suffixes:
        raise OutputError(f"'{path}' must end in {listing(suffixes, last='or')}.")
    try:
        if not target.parent.is_dir():
            raise OutputError(f"Cannot write '{path}': there is no folder '{target.parent}'.")
        if target.is_dir():
            raise OutputError(f"Cannot write '{path}': it is a folder.")
        sources = [as_path(source) for source in inputs]
        if target.exists() and any(s.exists() and target.samefile(s) for s in sources):
            raise OutputError(f"'{path}' is also an input. Choose another name for the output.")
    except OSError as error:
        raise OutputError(f"Cannot write '{path}': {error.strerror}.") from None
    if not os.access(target.parent, os.W_OK):
        raise OutputError(f"Cannot write '{path}': its folder is read-only.")
    if target.exists() and not os.access(target, os.W_OK):
        raise OutputError(f"Cannot write '{path}': it is read-only.")
    return target


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A scratch path beside the target, which takes its place only if the block succeeds."""
    scratch = target.with_name(f".{secrets.token_hex(6)}{target.suffix}")
    try:
        try:
            yield scratch
            if target.exists():
                scratch.chmod(target.stat().st_mode)
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise OutputError(f"Cannot write '{target}': {error.strerror or error}.") from None
