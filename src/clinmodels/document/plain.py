"""A description as plain values, at full precision and ready for JSON."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from clinmodels.document.blocks import Document, Facts, Paragraph, Table


def render_dict(document: Document) -> dict[str, Any]:
    content: dict[str, Any] = {"kind": document.kind}
    notes = []
    for section in document.sections:
        for block in section.blocks:
            match block:
                case Table() if block.key:
                    content[block.key] = plain(block.data)
                case Facts():
                    content.update(
                        {fact.key: plain(fact.value) for fact in block.items if fact.key}
                    )
                case Paragraph() if block.text:
                    notes.append(block.text)
    return {**content, "notes": notes}


def plain(value: Any) -> Any:
    """Built-in types only. JSON has no NaN or infinity, so they become None.

    A table is a mapping by row name or, where its rows are only numbered, a list.
    """
    if isinstance(value, pd.DataFrame):
        if isinstance(value.index, pd.RangeIndex) and value.index.name is None:
            return plain(value.to_dict("records"))
        return plain(value.to_dict("index"))
    if isinstance(value, Mapping | pd.Series):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if value is pd.NA or (isinstance(value, float) and not math.isfinite(value)):
        return None
    return value
