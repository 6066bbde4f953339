"""Languages beyond the Western European ones."""

import pytest

from data_prep.corpora import load_corpus
from data_prep.errors import UserError
from data_prep.text.headings import find_sections
from data_prep.text.languages import checked_language
from data_prep.text.tokens import tokenizer
from lib.coders.evidence.words import phrase, read


@pytest.mark.parametrize(
    ("language", "text", "words"),
    [
        ("ru", "Боли в груди, 38.5.", ["боли", "в", "груди"]),
        ("hi", "सीने में दर्द।", ["सीने", "में", "दर्द"]),
        ("ar", "أَلَم في الصدر", ["أَلَم", "في", "الصدر"]),
        ("zh", "胸痛3天。", ["胸", "痛", "天"]),
        ("ko", "가슴 통증.", ["가슴", "통증"]),
    ],
)
def test_words_are_whole_and_keep_their_places(language, text, words):
    plain = tokenizer("plain", language, False)(text)
    assert plain.words == words == [text[start:end].lower() for start, end in plain.spans]
    assert set(words) <= set(tokenizer("spacy", language, False)(text).words)
    assert set(words) <= {text[start:end].lower() for start, end in read(text, language, 99).spans}


@pytest.mark.parametrize(
    ("language", "one", "other"), [("ru", "боли", "Болью"), ("fi", "keuhkokuume", "keuhkokuumeen")]
)
def test_forms_of_a_word_share_a_stem_and_a_lemma(language, one, other):
    assert phrase(one, language) == phrase(other, language)
    lemmas = tokenizer("spacy", language, True)
    assert lemmas(one).words == lemmas(other).words


def test_a_language_with_no_stemmer_keeps_its_words():
    assert phrase("Болки в гърдите", "bg") == ("болки", "в", "гърдите")


@pytest.mark.parametrize(
    ("text", "headings"),
    [
        ("Жалобы:\nкашель\nДИАГНОЗ: пневмония", ["жалобы", "диагноз"]),
        ("ЖАЛОБЫ: кашель ДИАГНОЗ: пневмония", ["жалобы", "диагноз"]),
        ("Ιστορικό:\nβήχας\n\nŚwiadczenia\nbrak", ["ιστορικό", "świadczenia"]),
        ("主诉：胸痛\n现病史：三天", ["主诉", "现病史"]),
    ],
)
def test_headings_in_any_alphabet(text, headings):
    assert [section.heading for section in find_sections(text)] == headings


def test_languages_by_name_and_an_older_encoding(tmp_path):
    assert [checked_language(name) for name in ("RU", "pt-BR", "no")] == ["ru", "pt", "nb"]
    with pytest.raises(UserError, match="Unknown language 'russian'"):
        checked_language("russian")
    (tmp_path / "notes.csv").write_text("text,codes\nЖалобы на кашель и одышку,J18.9\n", encoding="cp1251")
    with pytest.raises(UserError, match="Save it as UTF-8"):
        load_corpus(tmp_path / "notes.csv", language="ru")
