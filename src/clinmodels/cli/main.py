"""The `clinmodels` command."""

import io
import os
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from clinmodels import __version__
from clinmodels.errors import Error, on_command_line, printable

# Each verb is the function of its name, in the module of its name.
VERBS = ("validate",)


def build_app() -> App:
    app = App(
        name="clinmodels",
        help="Develop, validate and report clinical risk models and reference charts.",
        version=__version__,
        default_parameter=Parameter(negative=(), show_default=False),
        result_action="return_value",
    )
    for verb in VERBS:
        name = verb.replace("-", "_")
        app.command(f"clinmodels.cli.{name}:{name}", name=verb)
    return app


def run(arguments: Sequence[str]) -> int:
    """The exit status: 2 for a user's mistake, which gets one message on stderr."""
    token = on_command_line.set(True)
    try:
        build_app()(arguments, exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except (Error, CycloptsError) as error:
        print(f"clinmodels: {printable(' '.join(str(error).split()))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("clinmodels: interrupted.", file=sys.stderr)
        return 130
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    finally:
        on_command_line.reset(token)
    return 0


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    sys.exit(run(sys.argv[1:]))
