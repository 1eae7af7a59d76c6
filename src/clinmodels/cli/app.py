"""From the arguments to a call of their verb."""

import pkgutil
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType

from cyclopts import App, ArgumentCollection, CycloptsError, Parameter

from clinmodels import __version__
from clinmodels.cli import verbs
from clinmodels.cli.numbers import numbers
from clinmodels.errors import OptionError


def call_verb(arguments: Sequence[str]) -> None:
    app = build_app(listing=not arguments or arguments[0].startswith("-"))
    try:
        app(arguments, exit_on_error=False, print_error=False)
    except CycloptsError as error:
        raise OptionError(str(error)) from None


def build_app(listing: bool) -> App:
    """Only a `listing` of the verbs needs them all imported, for their summaries."""
    app = App(
        name="clinmodels",
        help="Develop, validate and report clinical risk models and reference charts.",
        version=__version__,
        default_parameter=Parameter(negative=(), show_default=False),
        config=_refuse_fractions,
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


def _refuse_fractions(app: App, commands: tuple[str, ...], arguments: ArgumentCollection) -> None:
    """cyclopts would round them. This hook sees each option's text before it is converted."""
    for argument in arguments:
        if argument.hint in (int, int | None, list[int] | None):
            for value in numbers(tuple(token.value for token in argument.tokens), argument.name):
                if not value.is_integer():
                    raise OptionError(f"{argument.name} takes a whole number, not {value}.")
