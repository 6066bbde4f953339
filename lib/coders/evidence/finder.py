"""What the training notes teach about finding codes in a note: a lexicon, a tagger and each code's record."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from data_prep.corpus import Corpus
from lib.coders.evidence.catalogue import odds_of_use, traits
from lib.coders.evidence.features import Features
from lib.coders.evidence.hashed import SIZE
from lib.coders.evidence.lexicon import Lexicon, Sources, fit_lexicon
from lib.coders.evidence.links import Speller, abbreviations
from lib.coders.evidence.matching import Breadth, Hits, find_hits
from lib.coders.evidence.mining import with_mined_marks, with_title_marks
from lib.coders.evidence.settings import EvidenceSettings
from lib.coders.evidence.tagger import fit_tagger, tag
from lib.coders.evidence.words import Example, NoteWords, phrase, read, spacing
from lib.coders.labels import Labels

# A larger corpus is sampled for these two, as more would teach little.
CHARACTERS_FOR_RARITY, WORDS_FOR_TITLE_MARKS = 8_000_000, 600_000
BREADTH = Breadth()


@dataclass(frozen=True, repr=False)
class Finder:
    """Finds a note's hits.

    Attributes:
        tagger: Its hashed weights.
        codes: Each label's log-odds of being a note's code, and its record in training.
    """

    speller: Speller
    lexicon: Lexicon
    tagger: np.ndarray
    codes: Features
    breadth: Breadth = BREADTH

    def hits(self, note: NoteWords) -> Hits | None:
        hits = find_hits(note, self.lexicon, self.speller, tag(self.tagger, note), self.breadth)
        # The prior is already among the features of a hit's entry.
        return hits and hits._replace(
            features=hits.features | self.codes.rows(hits.codes).without("code's prior")
        )


class Teacher:
    """Fits finders on any part of the training notes. It holds what does not depend on their codes.

    Args:
        examples: All the training notes. If none of them has a mark, all get guessed ones.
        unseen: The codes that may be given though no training note has them.
    """

    def __init__(
        self,
        corpus: Corpus,
        labels: Labels,
        settings: EvidenceSettings,
        examples: Sequence[Example],
        unseen: Sequence[str],
    ) -> None:
        language, self.labels, self.leave_out = corpus.language, labels, settings.leave_out
        titles = [
            [phrase(wording, language) for wording in corpus.system.wordings(code)] for code in labels.codes
        ]
        self.guessing = not any(example.marks for example in examples)
        self.unseen, self.parents = (
            np.isin(labels.codes, unseen),
            np.unique(labels.nodes[1], return_inverse=True)[1],
        )
        self.traits = traits(labels.codes, [wordings[0] for wordings in titles])
        texts = corpus.fitting_texts[:: 1 + sum(map(len, corpus.fitting_texts)) // CHARACTERS_FOR_RARITY]
        passages: Counter[str] = Counter()
        total = 0
        for note in (read(text, language, settings.max_tokens) for text in texts):
            passages.update(stem for stem, _ in set(zip(note.stems, note.passages.tolist(), strict=True)))
            total += len(note.headings)
        self.sources = Sources(
            titles,
            {stem: count / total for stem, count in passages.items()},
            abbreviations(texts, language) if self.leave_out != "abbreviations" else {},
            self.leave_out,
        )
        self._title_words = {word for wordings in titles for title in wordings for word in title}
        self._speller = self._speller_for(examples)
        self.examples = list(examples)
        if self.guessing and self.leave_out != "titles":
            by_titles = self._fit(examples)
            for place in range(0, len(examples), spacing(examples, WORDS_FOR_TITLE_MARKS)):
                self.examples[place] = with_title_marks(examples[place], by_titles.hits(examples[place].note))

    def _speller_for(self, examples: Sequence[Example]) -> Speller:
        words = self._title_words | {
            word for example in examples for _, words in example.phrases() for word in words
        }
        return Speller(sorted(words), exact=self.leave_out == "spelling")

    def marked(self, chosen: Sequence[int]) -> list[Example]:
        """Some examples. Phrases are mined from these alone, so that the others can judge them."""
        examples = [self.examples[place] for place in chosen]
        return with_mined_marks(examples) if self.guessing else examples

    def finder(self, examples: Sequence[Example]) -> Finder:
        if self.guessing:
            self._speller = self._speller_for(examples)
        return self._fit(examples)

    def _fit(self, examples: Sequence[Example]) -> Finder:
        counts = np.bincount(
            [code for example in examples for code in example.codes], minlength=len(self.unseen)
        )
        use = odds_of_use(self.traits, counts > 0)
        priors = np.log((counts + expit(use)) / len(examples))
        lexicon = fit_lexicon(
            examples, self.sources, np.where(self.unseen | (counts > 0), priors, -np.inf), self._speller
        )
        family = np.bincount(self.parents, counts)[self.parents]
        codes = {
            "code's prior": priors,
            "code's notes": np.log1p(counts),
            "code's odds of use": use,
            "family's notes": np.log1p(family),
            "code's length": list(map(len, self.labels.codes)),
        }
        tagger = np.zeros(SIZE, np.float32) if self.leave_out == "tagger" else fit_tagger(examples)
        return Finder(self._speller, lexicon, tagger, Features.of(codes))
