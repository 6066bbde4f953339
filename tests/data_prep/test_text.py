import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from data_prep.text.headings import find_sections
from data_prep.text.preprocessor import UNKNOWN, Preprocessor, TextSettings
from data_prep.text.section_types import word_counts
from data_prep.text.tidy import Tidied
from data_prep.text.tokens import tokenizer

DISCNET = TextSettings(tokens="spacy", lemmas=True, section_types=100)
NOTE_LIKE = st.lists(
    st.sampled_from(
        [
            "\n",
            "\n\n",
            "\r\n",
            " ",
            ":",
            ".",
            "HPI",
            "Exam",
            "İß",
            "12.5",
            "[**",
            "**]",
            "___",
            "can't",
            "(",
            "😀",
        ]
    )
).map("".join)


def test_plain_tokens_drop_punctuation_and_pure_numbers():
    assert tokenizer("plain", "en", False)("Gave 250mg, 2 times; BP 120/80.").words == [
        "gave",
        "250mg",
        "times",
        "bp",
    ]


def test_spacy_tokens_are_lemmas_with_numbers_and_hidden_names_replaced():
    text = "She walked 2.5 miles. Seen by [**Last\nName 12**] and ___ today!"
    tokens = tokenizer("spacy", "en", True)(text)
    assert " ".join(tokens.words) == "she walk NUM mile . see by DEID and DEID today !"
    assert [text[start:end] for start, end in tokens.spans[:3]] == ["She", "walked", "2.5"]
    assert np.flatnonzero(tokens.opens_sentence).tolist() == [0, 5]


@pytest.mark.parametrize("style", ["plain", "spacy"])
@given(text=NOTE_LIKE | st.text())
def test_every_token_keeps_its_characters(style, text):
    tokens = tokenizer(style, "en", False)(text)
    assert (np.diff(tokens.spans.ravel()) >= 0).all()
    for word, (start, end) in zip(tokens.words, tokens.spans, strict=True):
        assert word in ("NUM", "DEID") or word == text[start:end].lower()


def test_headings_in_every_form():
    text = (
        "Seen today.\nPast Medical History:\nHTN, and the list that wraps\nonto a line as follows:\nDM\n"
        "HOSPITAL COURSE:  Did well.\nBP: 120\n\nExploración física\nNormal.\nHome\n"
    )
    sections = find_sections(text)
    assert [section.heading for section in sections] == [
        "",
        "past medical history",
        "hospital course",
        "exploración física",
    ]
    assert text[sections[2].body : sections[2].end].split() == ["Did", "well.", "BP:", "120"]
    windows = find_sections(text.replace("\n", "\r\n"))
    assert [section.heading for section in windows] == [section.heading for section in sections]


@given(text=NOTE_LIKE)
def test_sections_cover_the_text_once(text):
    assert "".join(text[section.start : section.end] for section in find_sections(text)) == text


@pytest.fixture(scope="module")
def fitted(simulated):
    return Preprocessor.fit(simulated, DISCNET)


def test_the_mapper_is_scikit_learns_naive_bayes(fitted, simulated):
    types, size = fitted.types, len(fitted.words)
    train, dev = (
        [body for note in simulated.split(name) for body in fitted.bodies(note.text)]
        for name in ("train", "dev")
    )
    known = [(types.of_heading(heading), body) for heading, body in train if types.of_heading(heading)]
    reference = make_pipeline(TfidfTransformer(), MultinomialNB(alpha=0.01))
    reference.fit(word_counts([body for _, body in known], size), [kind for kind, _ in known])
    expected = reference.predict(word_counts([body for _, body in dev], size))
    assert np.mean(expected == [types.of_body(body) for _, body in dev]) > 0.999


def test_an_unknown_heading_takes_the_type_of_its_contents(fitted):
    note = fitted.encode("Zebra Crossing:\nMother with pneumonia. Father died of sepsis at 72.", 100)
    assert fitted.types.headings[note.sections[-1] - 1] == "family history"


@given(text=NOTE_LIKE)
def test_any_text_encodes_to_at_least_one_token_in_one_sentence(fitted, text):
    note = fitted.encode(text, 5)
    assert 1 <= len(note.words) == len(note.sections) == len(note.spans) <= 5
    assert note.opens_sentence[0] and note.words.min() >= UNKNOWN
    assert note.truncated == (len(fitted.tokenise(text).words) > 5)


def test_encoding_leaves_the_words_as_they_were_tokenised(fitted, simulated):
    text = simulated.documents[0].text
    expected = fitted.word_ids(fitted.tokenise(text).words)
    assert np.array_equal(fitted.encode(text, 10_000).words, expected)


def test_headings_of_a_note_that_lost_its_line_breaks():
    text = "ALLERGIES: Penicillin Social History: HTN WOUND CHECK: dry, BP: 120. Evolución Sin cambios."
    found = {section.heading: text[section.body : section.end].strip() for section in find_sections(text)}
    assert list(found) == ["allergies", "social history", "htn wound check", "evolución"]
    assert found["allergies"] == "Penicillin" and found["evolución"] == "Sin cambios."
    assert [section.heading for section in find_sections("We made a plan. Impression: gout.")] == [""]


@given(st.lists(st.sampled_from(["a", "e\u0301", "é", "n\u0303", " ", "\r\n", "\n", "😀"])))
def test_each_tidied_character_leads_back_to_the_ones_that_were_given(pieces):
    given_text = "".join(pieces)
    tidied = Tidied(given_text)
    assert tidied.text == unicodedata.normalize("NFC", given_text).replace("\r\n", "\n")
    spans = tidied.spans_as_given([(place, place + 1) for place in range(len(pieces))])
    assert [given_text[start:end] for start, end in spans] == pieces
