import json
import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import lazyfeat as lf
from lazyfeat import Estimate
from lazyfeat.publishing.page import Claim, number, short, with_interval

CLAIM = Claim("id", "Fig. 1", "A statement.")


@pytest.mark.parametrize(
    ("measured", "printed", "verdict"),
    [
        (Estimate(4, 3.8, 4.2), None, "reproduced"),
        (Estimate(4, 3.4, 4.6), None, "inconclusive"),
        (Estimate(4.4, 4.3, 4.6), None, "inconclusive"),
        (Estimate(5, 4.6, 5.4), None, "not reproduced"),
        (Estimate(4, -math.inf, math.inf), None, "inconclusive"),
        (None, None, "not run"),
        (4.1, 6, "corrected"),
        (6.1, 6, "reproduced"),
        (5, 6, "not reproduced"),
        (Estimate(4, 3.4, 4.6), 6, "inconclusive"),
    ],
)
def test_verdicts(measured, printed, verdict):
    claim = CLAIM.equals(4, measured, 0.5, "Grounds.", printed)
    assert claim.verdict == verdict
    record = json.loads(json.dumps(claim.record("chapter", "smoke"), allow_nan=False))
    assert {"id", "chapter", "source", "statement", "predicted", "measured", "low", "high"} < set(
        record
    )


def test_one_sided_verdicts():
    verdicts = [CLAIM.above(0, Estimate(m, m - 1, m + 1), "").verdict for m in (2, 1, -2)]
    assert verdicts == ["reproduced", "inconclusive", "not reproduced"]
    assert [CLAIM.at_most(1, m, "").verdict for m in (1, 1.1)] == ["reproduced", "not reproduced"]


def test_nan_reaches_neither_a_claim_nor_a_page():
    with pytest.raises(ValueError, match="claim id"):
        CLAIM.above(0, math.nan, "")
    with pytest.raises(ValueError, match="refusing"):
        number(math.nan)


def test_numbers_on_a_page():
    values = (0.012345, 1234.5, -1.234e-7, 9.996, -0.0)
    assert [number(v) for v in values] == ["0.0123", "1,230", "−1.23×10⁻⁷", "10.0", "0"]
    assert [short(v) for v in (2.5, 4, 100, 1e-7, 1.05)] == ["2.5", "4", "100", "1×10⁻⁷", "1.05"]
    assert with_interval(Estimate(0.5, -0.001, 1.001)) == "0.50 (0.00 to 1.00)"
    assert with_interval(Estimate(1.3, 1.28, 1.32), 2) == "1.30 (1.28 to 1.32)"


def test_mean_interval_is_students():
    samples = np.random.default_rng(0).standard_normal(7)
    estimate = lf.mean_estimate(samples)
    expected = stats.ttest_1samp(samples, 0).confidence_interval()
    assert (estimate.low, estimate.high) == pytest.approx(expected)


def test_an_exponent_is_fitted_within_its_window():
    runs = pd.DataFrame([{"seed": s, "n": n} for s in range(3) for n in (4, 16, 32, 64, 128)])
    runs["error"] = runs.n**-2.5 * np.where(runs.n < 16, 100, 1)
    assert lf.fit_exponent(runs, "error").value == pytest.approx(2.5)
    assert lf.fit_exponent(runs[runs.n == 128], "error") is None


def test_an_undecided_claim_says_what_would_decide_it():
    def reason(estimate):
        claim = Claim("example", "Eq. 1", "It is 1.").equals(1, estimate, 0.1, "")
        return claim.record("chapter", "edition")["reason"]

    # The interval reaches 0.14 from the estimate, and the nearer edge is 0.05 away.
    assert "about 8 times as many" in reason(Estimate(1.05, 0.91, 1.19))
    assert "on the edge" in reason(Estimate(1.099, 1.0, 1.2))
    assert "One seed" in reason(Estimate(1, -np.inf, np.inf))


def test_least_estimate_rarely_refutes_four_tied_means():
    draws = np.random.default_rng(0).standard_normal((2000, 4, 5))
    refuted = np.mean([lf.least_estimate(groups).high < 0 for groups in draws])
    assert 0.01 < refuted < 0.035
