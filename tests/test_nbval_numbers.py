import pytest
from nbval_numbers import agree, with_any_verdict


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("exponent 2.16 (2.01 to 2.31)", "exponent 2.17 (1.9 to 2.4)"),
        ("| 9.99×10⁻⁵ |  a |\n|-----|", "| 1.00×10⁻⁴ | a |\n|---|"),
        ("−0.00", "0.01"),
        ("1,200 and 9.9", "1,300 and 10"),
        ("run-2: rank is of the size 15.2", "run-2: rank is of the size 11"),
        ("3.1415e-07", "3.1421e-07"),
    ],
)
def test_rounding_passes(first, second):
    assert agree(first, second) and agree(second, first)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("2.16", "2.18"),
        ("2.16", "−2.16"),
        ("1.2×10⁻⁵", "1.2×10⁻⁶"),
        ("3 atoms", "4 atoms"),
        ("100", "200"),
        ("1.00 2.00", "2.00 1.00"),
        ("a-d3: reproduced", "a-d3: inconclusive"),
        ("1.5", "1.5 1.5"),
        ("1.5", "nan"),
        ("run-2: rank is of the size 15.2", "run-2: rank is of the size 10"),
        ("run-2: rank is of the size 15.2", "run-3: rank is of the size 15.2"),
    ],
)
def test_a_real_change_fails(first, second):
    assert not agree(first, second) and not agree(second, first)


def test_only_the_marked_claims_may_have_any_verdict():
    run = "gap: inconclusive\ngap-end: holds in this run\ngap-mnist: not run\n"
    reference = with_any_verdict(run, ["gap", "gap-mnist"])
    assert agree(run.replace("inconclusive", "fails in this run"), reference)
    assert not agree(run.replace("inconclusive", "not run"), reference)
    assert not agree(run.replace("inconclusive", "reproduced"), reference)
    assert not agree(run.replace("not run", "inconclusive"), reference)
    assert not agree(run.replace("holds", "fails"), reference)
    assert not agree(run.replace("gap: inconclusive\n", ""), reference)
