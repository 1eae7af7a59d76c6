"""Which spellings name the same level, and where letter case carries the meaning."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

import numpy as np

from clinmodels.data.tables import fold

YES = frozenset({"yes", "y", "true", "t", "si", "sí", "ja", "wahr", "verdadero", "是"})
NO = frozenset({"no", "n", "false", "f", "nein", "falsch", "falso", "否"})
TRUTHS = {"True": 1.0, "TRUE": 1.0, "true": 1.0, "False": 0.0, "FALSE": 0.0, "false": 0.0}

_ALLELES = re.compile(r"(?:([a-z])[/| ]?\1 ?)+")  # Aa, A/a, CcEe
_BASES = re.compile(r"([acgt])[/| ]?(?!\1)[acgt]")  # AG, where the letter tells the allele
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_STOP = re.compile(r"(?<=\w) ?[.,;。]$")
_MARKS = re.compile(r"[\u0300-\u036f]|(?<=[^\W\d_])[-‐–_ .'’]+(?=\w)")
_ROMAN = {"i", "iii", "iv"}
_INITIALS = set("ynmftj")


def level_key(name: object) -> str:
    """A level without the slips of typing: case, width, spacing, and a stop after its last word."""
    return _STOP.sub("", fold(_INVISIBLE.sub("", str(name))))


def lookalikes(levels: Iterable[str]) -> list[list[str]]:
    """Groups of levels that differ by little more: accents, or the signs between their words."""
    groups = defaultdict(list)
    for level in sorted(levels):
        groups[_MARKS.sub("", unicodedata.normalize("NFD", level_key(level)))].append(level)
    return [group for group in groups.values() if len(group) > 1]


def alike(names: Iterable[str]) -> list[list[str]]:
    """The names in groups that differ only by slips of typing."""
    groups = defaultdict(list)
    for name in sorted(names):
        groups[level_key(name)].append(name)
    return list(groups.values())


def merged_spellings(names: list[str], codes: np.ndarray) -> dict[str, str]:
    """The level of each name: the commonest of the spellings that mean the same."""
    frequency: Counter[str] = Counter()
    for name, count in zip(
        names, np.bincount(codes + 1, minlength=len(names) + 1)[1:], strict=True
    ):
        frequency[name] += count
    groups = alike(frequency)
    keys = {level_key(group[0]) for group in groups}
    level: dict[str, str] = {}
    for group in groups:
        commonest = max(group, key=frequency.__getitem__)
        apart = case_matters(group, keys)
        level |= {name: name if apart else commonest for name in group}
    return level


def case_matters(group: Collection[str], keys: Collection[str]) -> bool:
    """Whether spellings that fold to one of a column's `keys` are different levels."""
    if len(group) < 2:
        return False
    key = level_key(next(iter(group)))
    if _ALLELES.fullmatch(key):
        stage = key == "ii" and any(other in _ROMAN for other in keys)
        return not stage and not any(_BASES.fullmatch(other) for other in keys)
    if len(key) == 1:  # D and d, if the column holds nothing else
        return len(keys) == 1 and key not in _INITIALS
    # Nobody types one word both as aB3x and as Ab3X: those are two codes.
    odd = [n for n in group if n not in (n.lower(), n.upper(), n.title(), n.capitalize())]
    return len(odd) > 1 and " " not in key
