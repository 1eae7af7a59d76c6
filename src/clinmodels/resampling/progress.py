"""A progress bar on a terminal or in a notebook, and silence anywhere else."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_PATIENCE = 0.4  # seconds; a shorter job shows no bar
_CELLS = 30


@contextmanager
def progress_bar(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yields a function to call with each amount done.

    The bar is one line, redrawn after a carriage return: terminals and notebooks both show that
    without any widget.
    """
    stream = sys.stderr
    watched = stream is not None and (stream.isatty() or "ipykernel" in sys.modules)
    began = time.monotonic()
    next_draw, done, width = began + _PATIENCE, 0, 0

    def advance(amount: int) -> None:
        nonlocal next_draw, done, width
        done += amount
        now = time.monotonic()
        if watched and now >= next_draw:
            minutes, seconds = divmod(round((now - began) * (total - done) / done), 60)
            bar = "#" * (_CELLS * done // total)
            line = f"{label} [{bar:-<{_CELLS}}] {done:,}/{total:,}  {minutes}:{seconds:02} left"
            print(f"\r{line:<{width}}", end="", file=stream, flush=True)
            next_draw, width = now + 0.1, max(width, len(line))

    try:
        yield advance
    finally:
        if width:
            print(f"\r{'':<{width}}\r", end="", file=stream, flush=True)
