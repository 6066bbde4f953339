"""Each paper's tokens, with the characters that they came from."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from data_prep.text.languages import MARKS, UNSPACED, blank_pipeline, stemmer
from data_prep.text.settings import TokenStyle

if TYPE_CHECKING:
    from spacy.language import Language

# Words are lower case, so these two cannot be confused with any.
NUMBER, HIDDEN = "NUM", "DEID"
NUMERIC = re.compile(r"[-+.]?\d+([-+.,/:]\d+)*")
DEIDENTIFIED = re.compile(r"\[\*\*.{0,120}?\*\*\]|_{3,}", re.DOTALL)
MASK = "\ue000"  # A private-use character, which spaCy never splits.
IS_SPACE = np.array([chr(code).isspace() for code in range(0x3002)])  # No later character is one.
LONGEST_CHUNK = 200  # spaCy's affix rules take quadratic time, and nothing this long is a word.
LONGEST_UNSPACED = 5000  # The Japanese tokeniser refuses much more at once.
PLAIN_WORD = re.compile(rf"\w[\w{MARKS}]*")
WORD, PUNCTUATION, FULL_STOP = range(3)

Piece = tuple[str, int, int, int]  # The word, its start and end in the chunk, and its role.


class Tokens(NamedTuple):
    """N words, their (N, 2) character spans, and an (N,) mask of those that open a sentence."""

    words: list[str]
    spans: np.ndarray
    opens_sentence: np.ndarray


def mask_deidentified(text: str) -> str:
    """Turn each de-identification mark into one token, moving no other character."""
    return DEIDENTIFIED.sub(lambda match: f" {MASK * (len(match[0]) - 2)} ", text)


class SpacyWords:
    """DiscNet's words: spaCy's tokens, lower-cased and lemmatised, with every number as NUM."""

    def __init__(self, language: str, lemmas: bool) -> None:
        from spacy.lookups import load_lookups

        self.pipeline: Language = blank_pipeline(language)
        self._unspaced, self._special = language in UNSPACED, set()
        if not self._unspaced:
            tokenizer: Any = self.pipeline.tokenizer
            # Chunks are split alone, so the few special cases that span a space can't apply.
            tokenizer.rules = {text: rule for text, rule in tokenizer.rules.items() if " " not in text[1:]}
            self._special = set(tokenizer.rules)
        self._full_stops = self.pipeline.add_pipe("sentencizer").punct_chars  # type: ignore[attr-defined]
        lookups = load_lookups(language, ["lemma_lookup"], strict=False) if lemmas else None
        self._lemmas = lookups.get_table("lemma_lookup", {}) if lookups else {}
        # Where spaCy has no table of lemmas, stems do the same job more roughly.
        self._stem = stemmer(language) if lemmas and not self._lemmas else str

    def word(self, token: str) -> str:
        if token[0] == MASK:
            return HIDDEN
        if NUMERIC.fullmatch(token):
            return NUMBER
        lemma = self._lemmas.get(token.lower(), token)
        return self._stem((lemma if isinstance(lemma, str) else lemma[0]).lower())

    def __call__(self, chunk: str) -> list[Piece]:
        # In a language with spaces, spaCy splits a run of letters only by a special rule.
        if not self._unspaced and (
            len(chunk) > LONGEST_CHUNK or (chunk.isalpha() and chunk not in self._special)
        ):
            return [(self.word(chunk), 0, len(chunk), WORD)]
        pieces = []
        for first in range(0, len(chunk), LONGEST_UNSPACED):
            for token in self.pipeline.tokenizer(chunk[first : first + LONGEST_UNSPACED]):
                role = (
                    FULL_STOP if token.text in self._full_stops else PUNCTUATION if token.is_punct else WORD
                )
                pieces.append(
                    (self.word(token.text), first + token.idx, first + token.idx + len(token), role)
                )
        return pieces

    def plain(self, chunk: str) -> list[Piece]:
        """Falis's words, for a language in which only spaCy can find them."""
        return [piece for piece in self(chunk) if piece[3] == WORD and piece[0] != NUMBER]


def plain_words(chunk: str) -> list[Piece]:
    """Falis's words: lower-cased runs of word characters, without the wholly numeric ones."""
    runs = PLAIN_WORD.finditer(chunk)
    return [(run[0].lower(), run.start(), run.end(), WORD) for run in runs if not run[0].isnumeric()]


class Tokenizer:
    """Splits each distinct run of non-space characters once: notes repeat nearly all of them."""

    def __init__(self, split: Callable[[str], list[Piece]], clean: Callable[[str], str] = str) -> None:
        @lru_cache(maxsize=400_000)
        def packed(chunk: str) -> tuple[tuple[str, ...], bytes]:
            pieces = split(chunk)
            return tuple(piece[0] for piece in pieces), np.array(
                [piece[1:] for piece in pieces], np.int32
            ).tobytes()

        self._packed, self._clean = packed, clean

    def __call__(self, text: str) -> Tokens:
        text = self._clean(text)
        words, rows = tuple(zip(*map(self._packed, text.split()), strict=True)) or ((), ())
        table = np.frombuffer(b"".join(rows), np.int32).reshape(-1, 3)
        spaces = IS_SPACE.take(
            np.frombuffer(f" {text}".encode("utf-32-le", "surrogatepass"), np.uint32), mode="clip"
        )
        chunk_starts = np.flatnonzero(spaces[:-1] > spaces[1:]).astype(np.int32)
        spans = table[:, :2] + chunk_starts.repeat(np.fromiter(map(len, words), np.intp))[:, None]
        return Tokens(list(chain.from_iterable(words)), spans, _opens_sentence(table[:, 2]))


def _opens_sentence(roles: np.ndarray) -> np.ndarray:
    """The rule of spaCy's sentencizer: the first word after a full stop opens a sentence."""
    opens = np.zeros(len(roles), bool)
    words = np.flatnonzero(roles == WORD)
    opens[words] = np.diff(np.cumsum(roles == FULL_STOP)[words], prepend=0) > 0
    opens[:1] = True
    return opens


@cache
def tokenizer(style: TokenStyle, language: str, lemmas: bool) -> Tokenizer:
    if style == "plain":
        return Tokenizer(SpacyWords(language, False).plain if language in UNSPACED else plain_words)
    return Tokenizer(SpacyWords(language, lemmas), mask_deidentified)
