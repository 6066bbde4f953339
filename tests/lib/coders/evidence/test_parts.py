import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_prep.codes import Icd10, IcdO
from data_prep.codes.retitled import with_titles
from data_prep.codes.system import ListedCode
from lib.coders.evidence.features import Features
from lib.coders.evidence.lexicon import Sources, fit_lexicon
from lib.coders.evidence.links import Speller, abbreviations
from lib.coders.evidence.matching import REACH, Breadth, _surroundings, best_of_each, find_hits
from lib.coders.evidence.mining import with_mined_marks
from lib.coders.evidence.ranker import Ranker
from lib.coders.evidence.words import LONGEST_PASSAGE, Example, first_words, phrase, read


def words(text):
    return phrase(text, "en")


@given(st.text(st.sampled_from("ab É1.,:\n \u0301\ud800")) | st.text(), st.integers(1, 80))
def test_a_reading_is_the_texts_words_in_order(text, limit):
    note, every = read(text, "en", limit), words(text)
    assert tuple(note.stems) == (every[:limit] or ("",)) and note.truncated == (len(every) > limit)
    assert all(
        words(text[start:end]) == (stem,) for stem, (start, end) in zip(every, note.spans, strict=False)
    )
    assert set(np.diff(note.passages)) <= {0, 1} and len(note.headings) == note.passages[-1] + 1


def test_passages_end_at_sentences_headings_and_a_length():
    note = read("Fever of 38.5. No rash\nPast History:\n" + "gout " * 70, "en", 1000)
    assert np.bincount(note.passages).tolist() == [4, 2, LONGEST_PASSAGE, 12]
    assert note.headings == ["", "", "past history", "past history"]


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(-40, 40)), min_size=1), st.integers(1, 3))
def test_the_best_of_each_group(pairs, most):
    groups, scores = np.array(pairs).T
    chosen = best_of_each(groups, scores, most)
    for group in set(groups):
        assert (
            scores[chosen][groups[chosen] == group].tolist() == sorted(scores[groups == group])[::-1][:most]
        )


def test_words_are_linked_by_spelling_and_abbreviation():
    speller = Speller(["fotofobi", "fractur", "hepatitis"])
    assert speller.matrix(["photophobi", "hepatitis", "rash"], {}).toarray().round().tolist() == [
        [1, 0, 0],
        [0, 0, 1],
        [0, 0, 0],
    ]
    found = abbreviations(["He has chronic kidney disease (CKD) and a cat (XYZ)."], "en")
    assert {short: tuple(meant) for short, meant in found.items()} == {
        "ckd": tuple(sorted(words("chronic kidney disease")))
    }


def test_a_marked_phrase_is_found_and_a_title_has_a_record_of_where_it_was_right():
    titles = [[words("Pain in knee")], [words("Asthma, unspecified")], [words("Gout")]]
    texts = {
        "She has gonalgia.": [0],
        "Asthma. Asthma again.": [1],
        "No asthma.": [],
        "Asthma in a sister.": [],
    }
    examples = [Example(read(text, "en", 99), codes, []) for text, codes in texts.items()]
    examples[0].marks.append((0, np.array([2])))
    speller = Speller(sorted({word for wordings in titles for word in wordings[0]} | set(words("gonalgia"))))
    sources = Sources(titles, {"she": 0.001, **dict.fromkeys(words("unspecified"), 0.1)}, {}, "nothing")
    lexicon = fit_lexicon(examples, sources, np.full(3, -5.0), speller)
    assert lexicon.records["share right"][lexicon.codes == 1] == pytest.approx([1.5 / 4])
    note = read("No fever. Now right gonalgia.", "en", 99)
    hits = find_hits(note, lexicon, speller, np.zeros(5, np.float32), Breadth())
    best = hits.only(hits.features["naive odds"].argmax())
    assert best.codes == 0 and set(best.places) == {4} and 2 not in hits.codes


@given(st.lists(st.tuples(st.integers(0, 39), st.integers(-REACH, REACH), st.integers(-2, 2)), min_size=1))
def test_a_hits_surroundings_do_not_depend_on_the_other_hits(hits):
    note = read("No fever, but a dry cough. Pain in the KNEE " * 4, "en", 99)
    tags, telling = np.random.default_rng(0).normal(size=(2, 40)).astype(np.float32)
    places = np.array([[anchor, anchor + far, anchor + near] for anchor, far, near in hits]).clip(0, 39)
    together = Features.of(_surroundings(note, places, tags, telling))
    alone = Features.stacked([Features.of(_surroundings(note, row[None], tags, telling)) for row in places])
    np.testing.assert_allclose(together.values, alone.values, atol=1e-5)
    assert together["words"].tolist() == [len(set(row)) for row in places.tolist()]


def test_a_word_goes_on_past_its_plain_letters():
    text = f"cafe\u0301 niño T2N0 {'a' * 61}"
    assert first_words(text, "en", 99)[0] == ["cafe\u0301", "niño", "T", "2", "N", "0", "a" * 60, "a"]


def test_outliers_are_pulled_in_by_asinh():
    values = np.array([[-1e6], [-3], [0], [1e-3], [40]], np.float32)
    np.testing.assert_allclose(Ranker(("x",), 1).squashed(values), np.arcsinh(values), rtol=1e-6, atol=1e-6)


def test_mining_finds_the_phrase_that_goes_with_a_code_and_none_for_chance():
    generator, examples = np.random.default_rng(0), []
    for number in range(80):
        filler = " ".join(generator.choice(["cough", "heart", "failure", "rest", "walks"], 6))
        text = f"{filler}. {'Wet lung' if number < 15 else generator.choice(['Wet hair', 'Dry lung'])}."
        examples.append(Example(read(text, "en", 99), [0] * (number < 15) + [1] * (number % 7 == 0), []))
    assert {mined for example in with_mined_marks(examples) for mined in example.phrases()} == {
        (0, ("wet", "lung"))
    }


def test_the_catalogues_hold_normal_codes_with_their_prefixes():
    system = with_titles(Icd10(), [ListedCode("S72.001A", "a"), ListedCode("A00.0", "b")])
    assert system.catalogue() == ["A00", "A00.0", "S72", "S72.0", "S72.00", "S72.001", "S72.001A"]
    assert with_titles(Icd10(), [ListedCode("0DTJ4ZZ", "a")]).catalogue() == ["0DTJ", "0DTJ4ZZ"]
    assert {"I10", "0DTJ4ZZ", "B020ZZZ"} <= set(Icd10().catalogue())
    assert "Fever NOS" in Icd10().wordings("R50.9")


@pytest.mark.parametrize(
    ("code", "wording"), [("8070/3", "Escamoso"), ("8070/62", "Escamoso, metástasis - grado II")]
)
def test_a_tumours_missing_title_is_put_together(code, wording):
    titles = {"8070/3": "Escamoso", "8500/6": "Ductal, metástasis", "8140/32": "Adeno - grado II"}
    system = IcdO([ListedCode(*row) for row in titles.items()])
    assert system.wordings(code) == [wording] and code in system.catalogue()
