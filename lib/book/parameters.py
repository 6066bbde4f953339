"""Checks on what papermill put into a notebook. It only warns of a wrong name, and reads 250.00 as a number."""

import ast
from collections.abc import Sequence

from data_prep.corpus import Corpus
from data_prep.errors import UserError, check_choice

SIZES = ("quick", "full")
INJECTED = "# Parameters\n"


def _assigned(cell: str) -> list[str]:
    statements = (statement for statement in ast.parse(cell).body if isinstance(statement, ast.Assign))
    return [ast.unparse(target) for statement in statements for target in statement.targets]


def check_names(cells: Sequence[str]) -> None:
    """Among the cells run so far, papermill's follows the one that declares the parameters."""
    if len(cells) > 2 and cells[2].startswith(INJECTED):
        for name in _assigned(cells[2]):
            check_choice(name, _assigned(cells[1]), "parameter")


def checked_code(code: object, corpus: Corpus) -> str:
    """The normal form of a code that was given as a parameter."""
    if not isinstance(code, str):
        raise UserError(
            f"The code came as the number {code}, which may have lost zeros. Give it as text: "
            "with papermill, use -r code in place of -p code."
        )
    return corpus.code_named(code)
