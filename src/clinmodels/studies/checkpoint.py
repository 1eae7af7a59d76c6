"""A file of finished repetitions, from which an interrupted study goes on.

It holds a line of JSON with the settings, then a line for each repetition. Lines are only ever
added, so a crash can spoil at most the last one.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from clinmodels.document.files import PathLike, check_output, replacing
from clinmodels.document.plain import plain
from clinmodels.errors import OptionError, OutputError

_FORMAT = "clinmodels checkpoint 1"

Results = dict[str, list[float | None]]


class Checkpoint:
    """With no path, it keeps the results in memory alone."""

    def __init__(self, path: PathLike | None) -> None:
        self.settings: dict[str, Any] = {}
        self.finished: dict[str, Results] = {}
        self._file: Path | None = None if path is None else check_output(path, (".jsonl",))
        if self._file is not None and self._file.exists() and self._file.stat().st_size:
            self._read(self._file)

    def begin(self, settings: Mapping[str, Any]) -> None:
        """Start the file, or check that it was started with these settings."""
        if self._file is None:
            return
        if not self.settings:
            with replacing(self._file) as scratch:
                scratch.write_text(json.dumps({"format": _FORMAT, **settings}), "utf-8")
            return
        for name, value in settings.items():
            if self.settings.get(name) != value:
                raise OptionError(
                    f"{self._file.name} holds a study with {name} {self.settings.get(name)}, not "
                    f"{value}. Use the same settings to resume it, or name another file."
                )

    def add(self, key: str, results: Mapping[str, list[float]]) -> None:
        self.finished[key] = plain(results)
        if self._file is not None:
            # The line break comes first, which closes any line that a crash cut short.
            with _failing_plainly(self._file), self._file.open("a", encoding="utf-8") as stream:
                stream.write("\n" + json.dumps([key, self.finished[key]]))

    def _read(self, file: Path) -> None:
        with _failing_plainly(file), file.open("rb") as stream:
            match _parsed(stream.readline(10_000)):
                case {"format": str(form), **settings} if form == _FORMAT and settings:
                    self.settings = {str(name): value for name, value in settings.items()}
                case _:
                    raise OptionError(
                        f"{file.name} is not a study's checkpoint. Name another file."
                    )
            for line in stream:
                match _parsed(line):
                    case [str(key), dict(results)]:
                        self.finished[key] = results


def _parsed(line: bytes) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


@contextmanager
def _failing_plainly(file: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"Cannot use '{file}': {error.strerror}.") from None
