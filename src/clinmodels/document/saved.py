"""Saved files: versioned JSON round a form that each kind of model defines for itself.

A form is a dataclass of plain values. It is the schema: pydantic checks a file against it, and
nothing in a file is ever run.
"""

import json
from dataclasses import dataclass
from typing import Any, TypeVar

from clinmodels import __version__
from clinmodels.document.files import PathLike, as_path, check_output, replacing
from clinmodels.errors import DataError

T = TypeVar("T")

FORMAT_VERSION = 1
_MOST_BYTES = 100_000_000


class Form:
    """The base of the dataclasses that saved files are made of."""

    __pydantic_config__ = {"extra": "forbid", "allow_inf_nan": False}  # noqa: RUF012


@dataclass(frozen=True)
class SavedFile:
    name: str
    kind: str
    content: Any

    def parse(self, form: type[T]) -> T:
        import pydantic

        try:
            return pydantic.TypeAdapter(form).validate_json(json.dumps(self.content), strict=True)
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            raise self.damaged(
                f"at {'.'.join(map(str, first['loc']))}, {first['msg'].lower()}"
            ) from None

    def damaged(self, cause: str) -> DataError:
        return DataError(f"{self.name} is damaged or has been edited: {cause}. Save it again.")


def write_saved(path: PathLike, kind: str, form: Form) -> None:
    import pydantic

    target = check_output(path, (".json",))
    envelope = {
        "format": "clinmodels",
        "version": FORMAT_VERSION,
        "written_by": __version__,
        "kind": kind,
        "content": pydantic.TypeAdapter(type(form)).dump_python(form, warnings="error"),
    }
    text = json.dumps(envelope, indent=1, ensure_ascii=False, allow_nan=False)
    with replacing(target) as scratch:
        scratch.write_text(text + "\n", encoding="utf-8")


def read_saved(path: PathLike) -> SavedFile:
    file = as_path(path)
    try:
        if file.stat().st_size > _MOST_BYTES:
            raise DataError(
                f"{file.name} is over {_MOST_BYTES // 10**6} MB, so it is no saved model."
            )
        envelope = json.loads(file.read_bytes())
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError):
        raise DataError(
            f"{file.name} is not a saved model, or is damaged: it is not JSON."
        ) from None
    match envelope:
        case {"format": "clinmodels", "version": int(version)} if version > FORMAT_VERSION:
            raise DataError(
                f"{file.name} was saved in format {version} by a newer clinmodels, and this one "
                f"({__version__}) reads formats up to {FORMAT_VERSION}. Upgrade clinmodels to open "
                "it."
            )
        case {"format": "clinmodels", "version": 1, "kind": str(kind), "content": content}:
            return SavedFile(file.name, kind, content)
    raise DataError(f"{file.name} is not a model or reference saved by clinmodels, or is damaged.")
