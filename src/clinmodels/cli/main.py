"""The `clinmodels` command."""

import gc
import io
import os
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType

from cyclopts import App, CycloptsError, Parameter

from clinmodels import __version__
from clinmodels.cli import verbs
from clinmodels.errors import Error, on_command_line, printable

_INTERRUPTED = 130


def build_app(listing: bool) -> App:
    """Only a `listing` of the verbs needs them all imported, for their summaries."""
    app = App(
        name="clinmodels",
        help="Develop, validate and report clinical risk models and reference charts.",
        version=__version__,
        default_parameter=Parameter(negative=(), show_default=False),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    _add_verbs(app, verbs, listing)
    return app


def _add_verbs(app: App, package: ModuleType, listing: bool) -> None:
    for module in pkgutil.iter_modules(package.__path__):
        path, verb = f"{package.__name__}.{module.name}", module.name.replace("_", "-")
        if module.ispkg:
            group = App(name=verb, help=import_module(path).__doc__)
            _add_verbs(group, import_module(path), listing=True)
            app.command(group)
        elif listing:
            app.command(getattr(import_module(path), module.name), name=verb)
        else:
            app.command(f"{path}:{module.name}", name=verb)


def run(arguments: Sequence[str]) -> int:
    """The exit status: 2 for a user's mistake, which gets one message on stderr."""
    token = on_command_line.set(True)
    try:
        build_app(not arguments or arguments[0].startswith("-"))(
            arguments, exit_on_error=False, print_error=False
        )
        sys.stdout.flush()
    except (Error, CycloptsError) as error:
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
