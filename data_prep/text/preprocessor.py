"""Everything that turns a note into a model's input, fitted on training text alone."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import repeat
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from data_prep.corpus import Corpus, content_hash
from data_prep.progress import progress
from data_prep.storage import cached, digest, read_json, write_json
from data_prep.text.headings import find_sections
from data_prep.text.section_types import UNTYPED, SectionTypes, commonest_headings
from data_prep.text.settings import TextSettings
from data_prep.text.tokens import Tokens, tokenizer

VERSION = 2  # Raise it when the same text gives other ids, so that nothing stale is reused.
PADDING, UNKNOWN = 0, 1
SPECIAL_WORDS = ["<PADDING>", "<UNKNOWN>"]


@dataclass(frozen=True, repr=False, eq=False)
class EncodedNote:
    """N tokens: their ids, (N, 2) character spans, section types and sentence openings."""

    words: np.ndarray
    spans: np.ndarray
    sections: np.ndarray
    opens_sentence: np.ndarray
    truncated: bool = False

    def tokens_at(self, places: np.ndarray) -> "EncodedNote":
        arrays = (self.words, self.spans, self.sections, self.opens_sentence)
        return EncodedNote(*(array[places] for array in arrays), len(places) < len(self.words))  # type: ignore[call-arg]


class Preprocessor:
    def __init__(self, settings: TextSettings, language: str, words: list[str], types: SectionTypes) -> None:
        self.settings, self.language, self.words, self.types = settings, language, words, types
        self.ids = {word: index for index, word in enumerate(words)}

    @classmethod
    def fit(cls, corpus: Corpus, settings: TextSettings) -> "Preprocessor":
        tokenise = tokenizer(settings.tokens, corpus.language, settings.lemmas)
        counts: Counter[str] = Counter()
        for text in progress(corpus.fitting_texts, "Vocabulary"):
            counts.update(set(tokenise(text).words))
        kept = sorted(word for word, count in counts.items() if count >= settings.min_documents)
        fitted = cls(settings, corpus.language, [*SPECIAL_WORDS, *kept], SectionTypes.fit([], (), 0))
        if settings.section_types:
            texts = [document.text for document in corpus.split("train")]
            sections = (body for text in progress(texts, "Section types") for body in fitted.bodies(text))
            headings = commonest_headings(texts, settings.section_types)
            fitted.types = SectionTypes.fit(headings, sections, len(fitted.words))
        return fitted

    def is_sorted(self) -> bool:
        """Whether the words are in the order that `fit` leaves them in."""
        known = self.words[UNKNOWN + 1 :]
        return self.words[: UNKNOWN + 1] == SPECIAL_WORDS and known == sorted(set(known))

    def tokenise(self, text: str) -> Tokens:
        return tokenizer(self.settings.tokens, self.language, self.settings.lemmas)(text)

    def word_ids(self, words: list[str]) -> np.ndarray:
        return np.fromiter(map(self.ids.get, words, repeat(UNKNOWN)), np.int32, len(words))

    def bodies(self, text: str) -> Iterator[tuple[str, np.ndarray]]:
        """Each section's heading, and the word ids under it."""
        tokens = self.tokenise(text)
        ids = self.word_ids(tokens.words)
        return ((heading, ids[body:end]) for heading, _, body, end in _token_sections(text, tokens))

    def encode(self, text: str, max_tokens: int) -> EncodedNote:
        """At most `max_tokens` tokens. A note with no token is read as one unknown word."""
        tokens = self.tokenise(text)
        if not tokens.words:
            tokens = Tokens([""], np.zeros((1, 2), np.int32), np.ones(1, bool))
        ids = self.word_ids(tokens.words)
        sections = np.zeros(len(ids), np.int16)
        if self.settings.tokens == "spacy" or self.types.headings:
            for heading, start, body, end in _token_sections(text, tokens):
                kind = self.types.of_heading(heading)
                if kind == UNTYPED and self.settings.other_headings == "bayes":
                    kind = self.types.of_body(ids[body:end])
                sections[start:end] = kind
                tokens.opens_sentence[start:end][:1] = True
        note = EncodedNote(ids, tokens.spans, sections, tokens.opens_sentence)
        if len(ids) <= max_tokens:
            return note
        rarity = np.where(sections == UNTYPED, len(self.types.headings) + 1, sections)
        order = (
            np.argsort(rarity, kind="stable")
            if self.settings.truncation == "rarest"
            else np.arange(max_tokens)
        )
        return note.tokens_at(order[:max_tokens])

    def save(self, folder: Path) -> None:
        arrays = asdict(self.types)
        about = {
            "settings": asdict(self.settings),
            "language": self.language,
            "headings": arrays.pop("headings"),
        }
        write_json(folder / "vocabulary.json", about | {"words": self.words})
        save_file(arrays, folder / "sections.safetensors")

    @classmethod
    def load(cls, folder: Path) -> "Preprocessor":
        about = read_json(folder / "vocabulary.json")
        types = SectionTypes(about["headings"], **load_file(folder / "sections.safetensors"))
        return cls(TextSettings(**about["settings"]), about["language"], about["words"], types)


def _token_sections(text: str, tokens: Tokens) -> list[tuple[str, int, int, int]]:
    """The sections, with their start, body and end counted in tokens."""
    sections = find_sections(text)
    places = np.searchsorted(tokens.spans[:, 0], [section[1:] for section in sections]).tolist()
    return [
        (section.heading, start, body, end)
        for section, (start, body, end) in zip(sections, places, strict=True)
    ]


def preprocessor_for(corpus: Corpus, settings: object) -> Preprocessor:
    """The fitted preprocessor, from the cache if it is there. Text settings that a model lacks have their defaults."""
    own = {name: getattr(settings, name, default) for name, default in asdict(TextSettings()).items()}
    key = digest(VERSION, own, corpus.language, len(corpus.background), content_hash(corpus.fitting_texts))
    return Preprocessor.load(
        cached("vocabularies", key, lambda folder: Preprocessor.fit(corpus, TextSettings(**own)).save(folder))
    )
