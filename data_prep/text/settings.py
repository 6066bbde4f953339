"""How text becomes ids. A bare machine can import this, as the models do."""

from dataclasses import dataclass
from typing import Literal

TokenStyle = Literal["plain", "spacy"]


@dataclass(frozen=True, kw_only=True)
class TextSettings:
    """How text becomes ids.

    Attributes:
        tokens: `plain` is Falis's and CAML's; `spacy` is DiscNet's, with punctuation, NUM and sentences.
        lemmas: Replace spaCy's tokens by their lemmas.
        min_documents: A word is in the vocabulary if this many texts hold it.
        section_types: How many of the commonest headings become types; 0 for none.
        other_headings: `bayes` gives other sections the likeliest type; `untyped` leaves them without one.
        truncation: What a long note loses: its `end`, or its `rarest` sections as in DiscNet's released code.
    """

    tokens: TokenStyle = "plain"
    lemmas: bool = False
    min_documents: int = 3
    section_types: int = 0
    other_headings: Literal["bayes", "untyped"] = "bayes"
    truncation: Literal["end", "rarest"] = "end"
