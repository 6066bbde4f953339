import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from data_prep.corpus import Document, Evidence
from lib.analysis.in_use import automation, calibration, span_is_right, threshold_for_precision


@pytest.mark.parametrize(
    ("span", "right"),
    [
        ((20, 40), True),
        ((10, 50), True),
        ((9, 40), False),
        ((20, 51), False),
        ((21, 40), False),
        ((20, 25), False),
    ],
)
def test_a_span_holds_the_whole_broken_phrase_and_ten_more_characters_at_most(span, right):
    note = Document(
        "a", "a", "dev", "", ("A", "B"), (Evidence("A", ((30, 40), (20, 25))), Evidence("B", (span,)))
    )
    assert span_is_right(span, note, "A") == right


@given(st.lists(st.tuples(st.integers(-5, 5), st.booleans()), min_size=1), st.sampled_from([0.5, 0.9]))
def test_the_threshold_is_the_lowest_gold_score_that_reaches_the_precision(pairs, precision):
    scores, gold = np.array(pairs, float).T[0], np.array(pairs, bool).T[1]
    enough = [
        threshold
        for threshold in scores[gold]
        if gold[scores >= threshold].sum() >= precision * (scores >= threshold).sum()
    ]
    assert threshold_for_precision(scores, gold, precision) == min(enough, default=np.inf)


def test_automation_shares_out_every_gold_code():
    scores = np.array([[9, 8, *range(0, -12, -1), -np.inf]])
    gold = np.isin(np.arange(15), [0, 2, 13, 14])[None]
    assert automation(scores, gold, 5) == {
        "precision": 0.5,
        "automatic": 0.25,
        "suggested": 0.25,
        "left": 0.5,
    }


def test_calibration_tells_true_chances_from_overconfident_ones():
    generator = np.random.default_rng(0)
    scores = generator.normal(0, 2, (200, 200))
    gold = generator.random(scores.shape) < expit(scores)
    assert calibration(scores, gold)["error"] < 0.015 < 0.1 < calibration(scores + 1, gold)["error"]
