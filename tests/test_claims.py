import json
import math
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import lazyfeat as lf
from lazyfeat import Estimate
from lazyfeat.publishing.page import Chapter, Claim, ImageData, Seeds, number, short, with_interval

CLAIM = Claim.petrini("Fig. 1", setting="authors")("id", "A statement.")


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


@pytest.mark.parametrize(
    ("claim", "words"),
    [
        (CLAIM, ["reproduced", "not reproduced"]),
        (
            Claim.ghorbani("Fig. 2", setting="ours")("id", "So."),
            ["agrees at our setting", "differs at our setting"],
        ),
        (Claim.own("id", "So."), ["supported", "refuted"]),
        (Claim.check("id", "So."), ["supported", "refuted"]),
        # The wording of the source decides nothing.
        (Claim("id", "Fig. 1", "So."), ["supported", "refuted"]),
    ],
)
def test_owner_and_setting_choose_the_words_and_never_depend_on_the_outcome(claim, words):
    tested = [claim.above(0, value, "") for value in (1, -1)]
    held, failed = (each.record("one", "edition") for each in tested)
    assert [held["verdict"], failed["verdict"]] == words
    assert all(held[key] == failed[key] for key in ("kind", "paper", "setting"))
    assert (held["setting"] is None) == (held["kind"] != "source")
    rerun = [each.record("one", "laptop", rerun=True) for each in tested]
    assert [record["verdict"] for record in rerun] == ["holds in this run", "fails in this run"]
    assert all(record["setting"] != "authors" for record in rerun)


def test_a_rerun_judges_the_statement_and_corrects_no_paper():
    claims = [CLAIM.equals(4, value, 0.5, "", printed=6) for value in (4, 6)]
    verdicts = [claim.record("one", "smoke", rerun=True)["verdict"] for claim in claims]
    assert verdicts == ["holds in this run", "fails in this run"]


@pytest.mark.parametrize(
    ("values", "is_rerun"),
    [
        ({"profile": "edition"}, False),
        ({"profile": "paper"}, False),
        ({"profile": "laptop"}, True),
        ({"profile": "smoke"}, True),
        ({"profile": "edition", "first_seed": 1}, True),
        ({"profile": "paper", "seeds": 7, "_passed": ["seeds"]}, True),
    ],
)
def test_only_an_unchanged_edition_or_paper_profile_judges(values, is_rerun):
    chapter = Chapter("example", {"seeds": 3} | values, seeds=Seeds(edition=5, paper=9))
    assert chapter.is_rerun == is_rerun


def test_a_wrong_kind_or_setting_is_refused():
    with pytest.raises(ValueError, match="kind must be"):
        Claim("a", "Fig. 1", "So.", kind="ours")
    with pytest.raises(ValueError, match="setting must be"):
        Claim.petrini("Fig. 1", setting="theirs")("a", "So.")


def test_a_claim_is_repeated_over_its_cases():
    claims = Claim.own("a-<d>-<k>", r"In $10^{<d>}$, <k> is small.").each(
        d=[2, 0.5], k=lambda d: {"one k": "the first"} if d == 2 else [3, 4]
    )
    tested = claims.equals(lambda d: d, lambda k: 2, 0.1, "", printed=lambda: None)
    assert [(claim.id, claim.statement, claim.verdict) for claim in tested] == [
        ("a-2-one-k", "In $10^{2}$, the first is small.", "supported"),
        ("a-0.5-3", "In $10^{0.5}$, 3 is small.", "refuted"),
        ("a-0.5-4", "In $10^{0.5}$, 4 is small.", "refuted"),
    ]


def test_a_missing_image_set_is_recorded_and_never_measured():
    data = ImageData(["mnist", "fashion"], {"fashion": None}, {"mnist": "Fetch it."})
    leads, claim = {"fashion": 1}, Claim.own("a-<name>", "On <name> it leads.")
    missing, found = claim.each(name=data).above(0, lambda name: leads[name], "In points.")
    assert (missing.statement, missing.verdict, missing.grounds) == (
        "On MNIST it leads.",
        "not run",
        "Fetch it.",
    )
    assert (found.id, found.verdict) == ("a-fashion", "supported")
    assert len(claim.each(name=data, n=lambda name: [leads[name]]).above(0, 1, "")) == 1


def test_the_printed_interval_gives_the_verdict_that_the_claim_has():
    rng = np.random.default_rng(0)
    for _ in range(500):
        scale = 10.0 ** rng.integers(-9, 5)
        low, high = scale * np.sort(1 + rng.normal(size=2) * 10.0 ** rng.integers(-5, 1))
        claim = CLAIM.at_most(scale, Estimate((low + high) / 2, low, high), "")
        ends = re.search(r"\((\S+) to (\S+)\)", claim.record("one", "edition")["summary"]).groups()
        plain = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹−", "-0123456789-", ",")
        low, high = (float(end.replace("×10", "e").translate(plain)) for end in ends)
        assert CLAIM.at_most(scale, Estimate(low, low, high), "").verdict == claim.verdict
    summary = CLAIM.at_most(1, Estimate(1.04, 1.004, 1.08), "").record("one", "edition")["summary"]
    assert summary == "Predicted at most 1; measured 1.040 (1.004 to 1.080)"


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
    assert with_interval(Estimate(0.0203, 0.00026, 1.58), 2) == "0.02 (0.00 to 1.58)"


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
    assert "distance from the edge" in reason(Estimate(1.099, 1.0, 1.2))
    assert "wider than the whole range" in reason(Estimate(1.02, 0.59, 1.46))
    assert "One seed" in reason(Estimate(1, -np.inf, np.inf))


def test_least_estimate_rarely_refutes_four_tied_means():
    draws = np.random.default_rng(0).standard_normal((2000, 4, 5))
    refuted = np.mean([lf.least_estimate(groups).high < 0 for groups in draws])
    assert 0.01 < refuted < 0.035
