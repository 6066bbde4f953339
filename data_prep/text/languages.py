"""What differs between languages and alphabets: which there are, their stemmers, and their kinds of letter."""

import unicodedata
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from Stemmer import Stemmer

from data_prep.errors import UserError, check_choice

if TYPE_CHECKING:
    from spacy.language import Language

UNSPACED = ("ja", "th", "zh")  # They put no spaces between words.

# For use inside the square brackets of a regular expression.
CAPITALS = "A-ZÀ-Þ" + "".join(filter(str.isupper, map(chr, [*range(0x100, 0x590), *range(0x1E00, 0x2000)])))
# Hebrew to Lao, with Arabic and the scripts of India; Georgian; and the scripts of Japan, China and Korea.
CASELESS = "\u05d0-\u0eff\u10d0-\u10ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# Vowel signs, as in Hindi and Arabic. They are part of a word, though Python does not count them as letters.
MARKS = "".join(mark for mark in map(chr, range(0x483, 0x1800)) if unicodedata.category(mark).startswith("M"))


def checked_language(language: str) -> str:
    """spaCy's name for a language, such as `pt` for `pt-BR`. Its folders are listed, as importing it is slow."""
    spacy = find_spec("spacy")
    assert spacy and spacy.origin
    known = sorted(path.parent.name for path in Path(spacy.origin).parent.glob("lang/*/__init__.py"))
    language = language.strip().lower().replace("_", "-").partition("-")[0]
    language = "nb" if language == "no" else language
    check_choice(language, known, "language")
    return language


def blank_pipeline(language: str) -> "Language":
    import spacy

    # Korean and Vietnamese have spaces, so they can do without the further libraries that spaCy would ask for.
    by_rules = {"nlp": {"tokenizer": {"@tokenizers": "spacy.Tokenizer.v1"}}}
    try:
        return spacy.blank(language, config={} if language in UNSPACED else by_rules)
    except ImportError as error:
        raise UserError(f"spaCy needs another library for the language '{language}'. {error}") from None


@cache
def stemmer(language: str) -> Callable[[str], str]:
    """Snowball's stemmer. For a language that has none, each word is its own stem."""
    try:
        return Stemmer("no" if language in ("nb", "nn") else language, 0).stemWord
    except KeyError:
        return str
