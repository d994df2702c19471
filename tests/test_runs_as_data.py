"""The published runs, as a reader joins and groups them."""

import json
from functools import partial

import numpy as np
import pandas as pd
import pytest

import lazyfeat as lf
from lazyfeat.runs.arguments import fixed_arguments
from lazyfeat.runs.published import FOLDER, read_folder
from lazyfeat_build.sources import chapter_names


def test_joined_tables_give_the_first_figure_and_count_no_draw_twice():
    runs = pd.concat(lf.published_runs("01").values()).query("dataset == 'fashion' and n == 1250")
    assert (len(runs), runs.seed.nunique()) == (32, 16)
    for kept in (runs[~runs.control], runs[~runs.repeated]):
        assert sorted(kept.seed) == list(range(16))
        assert (set(kept.section), set(kept.width)) == ({"The experiment"}, {1000})


@pytest.mark.parametrize("chapter", chapter_names())
def test_two_sweeps_of_one_function_differ_in_a_column(chapter):
    sweeps = read_folder(FOLDER / chapter)
    columns = set()
    for name, table in lf.published_runs(chapter).items():
        assert table.section.all() and table.control.dtype == bool
        assert ("dataset" in table) == bool(sweeps[name].images)
        shown = table.filter(["dataset", "pool", *sweeps[name].fixed]).iloc[0]
        columns.add((sweeps[name].function, *map(str, shown.items())))
    assert len(columns) == len(sweeps)


def test_every_kind_of_fixed_argument_is_shown():
    def run(images, sizes, seed, **options): ...

    options = {"protocol": lf.Protocol(7), "kernel": lf.ntk, "nu": np.inf, "x": np.zeros((60, 2))}
    fixed = fixed_arguments(partial(run, lf.embedded_images(), np.array([1, 2]), **options))
    assert json.loads(json.dumps(fixed, allow_nan=False)) == fixed
    assert fixed.pop("x").startswith("60 by 2 values")
    assert fixed == {"sizes": [1, 2], **vars(lf.Protocol(7)), "kernel": "ntk", "nu": "inf"}
