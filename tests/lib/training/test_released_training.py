import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_prep.text.preprocessor import EncodedNote, preprocessor_for
from lib.recipes import settings_for
from lib.training.augment import shuffled
from lib.training.schedules import rate_factor

# Word 10 × s + t is token t of sentence s. Sentences 0-2 are one section, and 3-4 another.
WORDS = np.array([0, 1, 10, 20, 21, 22, 30, 40, 41])
NOTE = EncodedNote(WORDS, np.zeros((9, 2)), 1 + (WORDS >= 30), WORDS % 10 == 0)


@given(seed=st.integers(0, 1000))
def test_shuffling_keeps_sentences_and_sections_whole(seed):
    note = shuffled(NOTE, 0.8, np.random.default_rng(seed))
    assert sorted(note.words) == list(WORDS) and np.count_nonzero(np.diff(note.sections)) == 1
    assert (np.diff(note.words)[~note.opens_sentence[1:]] == 1).all() and note.opens_sentence[0]


def test_shuffling_reaches_every_order():
    generator = np.random.default_rng(0)
    assert len({tuple(shuffled(NOTE, 0.8, generator).words) for _ in range(500)}) == 2 * 6 * 2


def test_a_long_note_can_lose_its_rarest_section_and_not_its_end(simulated):
    text = "Zebra Crossing:\none two three\n\nAllergies:\nLatex"
    changes = {"other_headings": "untyped", "truncation": "rarest"}
    note = preprocessor_for(simulated, settings_for("discnet", "small", changes)).encode(text, 4)
    assert [text[start:end] for start, end in note.spans] == [
        "Allergies",
        ":",
        "Latex",
        "Zebra",
    ] and note.truncated


@pytest.mark.parametrize(
    ("schedule", "scores", "factor"),
    [
        ("steps", [0] * 8, 1),
        ("steps", [0] * 12, 0.09),
        ("warm_up", [], 0.2),
        ("warm_up", [0] * 161, 0.2),
        ("plateau", [0.1, 0.2, *[0.2] * 4], 1),
        ("plateau", [0.1, 0.2, *[0.2] * 10], 0.81),
    ],
)
def test_schedules(schedule, scores, factor):
    assert rate_factor(settings_for("caml", "paper", {"schedule": schedule}), scores) == pytest.approx(factor)


def test_plm_icds_rate_rises_for_2000_steps_and_then_falls_to_nothing():
    settings = settings_for("plm-icd", "paper")
    factors = [
        rate_factor(settings, [0] * done, step, 6000)
        for done, step in [(0, 500), (0, 2000), (10, 1000), (19, 6000)]
    ]
    assert factors == pytest.approx([0.25, 1, 0.5, 0], abs=1e-4)
