"""The order of levels that come as text. The first is a model's reference."""

import re

from clinmodels.data.spellings import NO, level_key

_NUMBER = re.compile(
    r"""(?: (?P<below><(?!=)|\b(?:under|below|less\ than|unter|menos\ de))
          | (?P<most><=|=<|[≤≦⩽]|\b(?:up\ to|at\ most))
          | (?P<least>>=|=>|[≥≧⩾]|\bat\ least)
          | (?P<above>>|\b(?:over|above|(?:more|greater)\ than|über|más\ de))
        )?\ ?
        (?P<number>(?<![\w%])-inf\b|(?:(?<![\w%])-)?\d+(?:\.\d+)?(?:e[-+]\d+)?)
        (?P<down>(?=\D*(?:(?:or|and)\ (?:less|fewer|under|below|younger)|以下)))?""",
    re.VERBOSE,
)
_SIDES = {"below": -3, "most": -2, "down": -1, "least": 1, "above": 2}


def level_order(level: str) -> tuple[bool, list[object], str]:
    """'no' first; then by the words, and by the value of each number or bound among them."""
    key = level_key(level)
    text, parts, end = _with_plain_numbers(key), list[object](), 0
    for found in _NUMBER.finditer(text):
        side = next((side for name, side in _SIDES.items() if found[name] is not None), 0)
        parts += [text[end : found.start()].strip(), float(found["number"]), side]
        end = found.end()
    return key not in NO or len(key) == 1, [*parts, text[end:].strip()], level


def _with_plain_numbers(key: str) -> str:
    """A comma parts the ends of (100,200], marks the thousands of 1,000, or is a decimal mark."""
    key = key.replace("−", "-")
    if interval := re.fullmatch(r"[(\[](.+),(.+)[)\]]", key):
        return f"{interval[1]} to {interval[2]}"
    return re.sub(r"(?<=\d),(?=\d)", ".", re.sub(r"(?<=\d)(?<!\b0),(?=\d{3}(?!\d))", "", key))
