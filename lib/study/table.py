"""A table: rows of settings, and columns of metrics."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from lib.recipes import Recipe, recipe_name, settings_for
from lib.settings import Settings


@dataclass(frozen=True)
class Row:
    """One model with some settings changed.

    Attributes:
        published: The paper's figures, under the names of our metrics that follow the same convention.
        versus: The label of the row that this one is compared with.
        small: Further changes under every recipe but `paper`.
        variant: `fy2008` maps the corpus's codes back; anything else is dials for the simulator.
    """

    label: str
    model: str
    changes: Mapping[str, Any] = field(default_factory=dict)
    published: Mapping[str, float] = field(default_factory=dict)
    versus: str = ""
    small: Mapping[str, Any] = field(default_factory=dict)
    variant: str = ""

    def settings(self, recipe: Recipe, overrides: Mapping[str, object]) -> Settings:
        as_published = recipe_name(recipe, overrides) == "paper"
        changes = {**self.changes, **({} if as_published else self.small), **overrides}
        return settings_for(self.model, recipe, where_possible=changes, same_tokens=True)


@dataclass(frozen=True)
class Table:
    """Rows, and the metric under each column heading.

    Attributes:
        paired: Pairs of columns that are compared with each other, within every row.
    """

    title: str
    columns: Mapping[str, str]
    rows: Sequence[Row]
    split: str = "test"
    paired: Sequence[tuple[str, str]] = ()


def against(reference: str, rows: list[Row]) -> list[Row]:
    """The rows, each compared with the reference."""
    return [row if row.versus or row.label == reference else replace(row, versus=reference) for row in rows]
