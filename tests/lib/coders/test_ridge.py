import numpy as np
import pytest
from scipy.sparse import csr_array, eye_array, hstack
from sklearn.linear_model import Ridge as Reference

from lib.coders import ridge


@pytest.mark.parametrize(("most_exact", "common_words"), [(3000, 12), (3000, 5), (0, 12)])
def test_it_is_scikit_learns_ridge(most_exact, common_words, monkeypatch):
    """The form for many notes is exact only if no two of them share a rare word, as with 12 common ones here."""
    monkeypatch.setattr(ridge, "MOST_EXACT_NOTES", most_exact)
    monkeypatch.setattr(ridge, "COMMON_WORDS", common_words)
    monkeypatch.setattr(ridge, "CODES_AT_ONCE", 2)
    generator = np.random.default_rng(0)
    common = generator.random((40, 12)) * (generator.random((40, 12)) < 0.5)
    features = csr_array(hstack([0.7 * eye_array(40), csr_array(common)]), dtype=np.float32)
    gold, others = generator.random((40, 5)) < 0.3, generator.random((6, 52), np.float32)
    expected = Reference(0.3, fit_intercept=False).fit(features.toarray(), gold - gold.mean(axis=0)).coef_.T
    ours, targets = ridge.Ridge(features, 0.3), csr_array(gold, dtype=np.float32)
    np.testing.assert_allclose(ours.coefficients(targets), expected, atol=1e-4)
    np.testing.assert_allclose(
        ours.scores(csr_array(others), targets), others @ expected + gold.mean(axis=0), atol=1e-4
    )
