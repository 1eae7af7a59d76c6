"""What selection may move: terms, bundled as the user asked, and which of them need which."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clinmodels.data.formula import parse_formula
from clinmodels.data.tables import fold
from clinmodels.data.terms import Terms
from clinmodels.errors import Error, OptionError, option, suggestion
from clinmodels.numerics.arrays import Indices, Mask
from clinmodels.risk.selection import Selection


@dataclass(frozen=True)
class Units:
    """A unit is a term, or a group of terms that enter and leave together."""

    names: tuple[str, ...]
    terms: Mask  # (units, terms)
    columns: Mask  # (units, columns), the intercept's included
    needs: Mask  # (units, units): the row's unit holds the column's in an interaction
    forced: Mask  # (units,)

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def places(self) -> list[Indices]:
        return [np.flatnonzero(columns) for columns in self.columns]

    def columns_of(self, included: Mask) -> Mask:
        return included @ self.columns

    def with_needs(self, included: Mask) -> Mask:
        return included | included @ self.needs


def units_of(terms: Terms, rule: Selection | None = None) -> Units:
    unit_of = np.arange(len(terms))
    for group in rule.together if rule else ():
        joined = unit_of[
            [find_term(terms, name, option("together", "--together")) for name in group]
        ]
        unit_of[np.isin(unit_of, joined)] = joined.min(initial=len(terms))
    holds = np.array([[term.holds(other) for other in terms] for term in terms], bool)
    members = np.unique(unit_of)[:, None] == unit_of
    needs = members @ holds.reshape(len(terms), len(terms)) @ members.T
    for _ in range(len(members).bit_length()):  # a bundle can make a chain of needs
        needs |= needs @ needs
    if (needs & needs.T)[~np.eye(len(needs), dtype=bool)].any():
        raise OptionError(
            "Two groups of terms need each other's main effects. Make them one group."
        )
    np.fill_diagonal(needs, False)
    forced = np.zeros(len(members), bool)
    for name in rule.keep if rule else ():
        forced |= members[:, find_term(terms, name, option("keep", "--keep"))]
    return Units(
        tuple(" + ".join(terms.only(unit).names) for unit in members),
        members,
        np.pad(members @ terms.membership, ((0, 0), (1, 0))),
        needs,
        forced | forced @ needs,
    )


def find_term(terms: Terms, name: str, named_by: str) -> int:
    """The place of a term, given by its name, as a formula would write it, or by its column."""
    if name in terms.names:
        return terms.names.index(name)
    try:
        (parts,) = parse_formula(f"`~` ~ {name}").terms
        wanted = {fold(part.subject) for part in parts}
    except (Error, ValueError):
        wanted = {fold(name)}
    for place, term in enumerate(terms):
        if {fold(component.subject) for component in term.components} == wanted:
            return place
    raise OptionError(
        f"{named_by} names {name!r}, which is not a term of the formula. "
        + suggestion(name, terms.names)
    )
