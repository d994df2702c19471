import pytest

import lazyfeat as lf
from lazyfeat.publishing.page import Draws
from lazyfeat.publishing.page.image_data import ImageData


def settings_of(images, n, n_test, seed, protocol):
    return {"tests": n_test, "width": protocol.width_at(n), "rule": protocol.narrow_from}


@pytest.fixture(scope="module")
def data():
    return ImageData.load(["fashion"], [10])


def test_large_sizes_get_fewer_draws_and_leave_the_others_as_they_were():
    before, after = Draws(16, 1250, 4, 5), Draws(16, 10_000, 4, 5, 8)
    for name in ("mnist", "cifar10"):
        for n in (32, 128, 512, 1250):
            assert after(name, n) == before(name, n)
    assert (after("mnist", 10_000), after("cifar10", 10_000)) == (8, 4)


def test_each_size_gets_its_own_width_and_tests_and_no_word_of_the_rule(data):
    tests = {10: 20, 30: 20, 50: 50, 10**5: 50}  # the last is more than the set has
    table = data.sweep_pairs(settings_of, 1, tests, lf.Protocol(200, narrow_from=30))["fashion"]
    assert table[["n", "tests", "width"]].values.tolist() == [
        [10, 20, 200],
        [30, 20, 20],
        [50, 50, 20],
    ]
    assert set(table.rule) == {lf.Protocol().narrow_from}


@pytest.mark.parametrize(("narrow_from", "n"), [(50, 30), (1000, 50), (2, 10)])
def test_both_widths_meet_on_the_same_draws(data, narrow_from, n):
    tests = dict.fromkeys([10, 30, 50], 20)
    wide, narrow = data.both_widths(settings_of, 2, tests, lf.Protocol(200, narrow_from))["fashion"]
    assert wide[["n", "seed", "width"]].values.tolist() == [[n, 0, 200], [n, 1, 200]]
    assert narrow[["n", "seed", "width"]].values.tolist() == [[n, 0, 20], [n, 1, 20]]
