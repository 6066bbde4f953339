"""The evidence coder's own settings."""

from typing import Literal

from lib.settings import Settings

Omission = Literal[
    "nothing", "spans", "phrases", "titles", "unseen", "spelling", "abbreviations", "tagger", "context", "rivals",
    "counting",
]  # fmt: skip


class EvidenceSettings(Settings):
    """
    Attributes:
        leave_out: One part to go without. With `spans`, it guesses the evidence from titles and codes, as it does
            where coders marked none.
        learn_from_dev: Learn from dev too. The dev scores are then cross-validated.
    """

    leave_out: Omission = "nothing"
    learn_from_dev: bool = False
