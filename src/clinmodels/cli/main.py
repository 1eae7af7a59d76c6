"""The `clinmodels` command."""

import gc
import io
import os
import sys
from collections.abc import Sequence

from clinmodels.errors import Error, on_command_line, printable

_INTERRUPTED = 130


def run(arguments: Sequence[str]) -> int:
    """The exit status: 2 for a user's mistake, which gets one message on stderr."""
    token = on_command_line.set(True)
    try:
        from clinmodels.cli.app import call_verb  # here, as Ctrl-C may come while it loads

        call_verb(arguments)
        sys.stdout.flush()
    except Error as error:
        print(f"clinmodels: {printable(' '.join(str(error).split()))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("clinmodels: interrupted.", file=sys.stderr)
        return _INTERRUPTED
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    finally:
        on_command_line.reset(token)
    return 0


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Imports make many objects and little garbage. Searching them costs a tenth of a small job.
    gc.set_threshold(200_000)
    status = run(sys.argv[1:])
    if status == _INTERRUPTED:
        os._exit(status)  # an orderly exit would wait for the workers, which write no files
    gc.freeze()
    sys.exit(status)
