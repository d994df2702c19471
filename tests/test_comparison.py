import html
import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow
import pytest
import torch
from scipy import stats
from sklearn.linear_model import Ridge
from torch import nn
from typer.testing import CliRunner

import lazyfeat as lf
from lazyfeat.comparison import compare, race, summarise
from lazyfeat.comparison.contestants import run_lazy, run_linear
from lazyfeat.comparison.report import figures, write_report
from lazyfeat.comparison.report.advice import advice, recipe
from lazyfeat.comparison.splits import FOLDS, Sample, Split, find_originals, split_rows
from lazyfeat.comparison.verdict import cross_validation_estimate, judge
from lazyfeat_build.cli import app
from lazyfeat_build.errors import BOOK_MODULES

X = np.random.default_rng(0).standard_normal((200, 6))
NOISE = np.random.default_rng(1).standard_normal(200)
QUICK = {"solver": "descent", "repeats": 1, "curves": False}


@pytest.fixture
def in_process(monkeypatch):
    """Runs without workers, which take seconds to start. The command's test uses real ones."""

    def sweep(run, seeds, n):
        jobs = [{"seed": seed, "n": size} for seed in range(seeds) for size in n]
        return pd.DataFrame([job | run(**job) for job in jobs])

    monkeypatch.setattr(race, "sweep", sweep)


def sample(x, y, classify=False):
    return Sample(x, y, classify, np.zeros(x.shape[1], bool), None, 0)


def test_each_round_tests_every_row_once_on_other_splits():
    splits = [split_rows(sample(X[:103], NOISE[:103]), split) for split in range(2 * FOLDS)]
    assert all(sorted(np.concatenate(parts)) == list(range(103)) for parts in splits)
    for parts in (splits[:FOLDS], splits[FOLDS:]):
        assert sorted(np.concatenate([test for *_, test in parts])) == list(range(103))
    assert len({frozenset(test) for *_, test in splits}) == 2 * FOLDS


def test_copies_share_a_part_and_rows_that_agree_by_chance_need_not():
    x, y = np.tile(X[:40], (2, 1))[:70], np.tile(NOISE[:40], 2)[:70]
    rows = replace(sample(x, y), originals=find_originals(x, y))
    for split in range(2 * FOLDS):
        parts = split_rows(rows, split)
        assert sum(len(set(part % 40)) for part in parts) == 40 and sum(map(len, parts)) == 70
    assert find_originals(np.sign(X[:, :2]), np.sign(NOISE)) is None


def test_encoding_sees_only_the_training_rows():
    train, _, test = split_rows(sample(X[:40], NOISE[:40]), 0)
    x = np.full((40, 1), 99.0)
    x[train[:3], 0], x[test[0]] = [1, 2, 3], np.nan
    encoded = Split(sample(x, NOISE[:40]), 0, 3).x[[*train[:3], test[0]], 0]
    assert np.allclose(encoded, np.array([-1, 0, 1, 0]) * np.sqrt(1.5))


@pytest.mark.parametrize("name", ["lazy", "lazy classes", "linear"])
def test_the_ridge_path_gives_the_error_of_the_estimator(name):
    y = np.digitize(X[:, 0], [-0.5, 0.5]) * 1.0 if "classes" in name else X[:, 0] + NOISE
    rows = sample(X, y, "classes" in name)
    run = run_linear(rows, 100, 3) if name == "linear" else run_lazy(rows, 100, 100, 3)
    kind = {"lazy": lf.LazyRegressor, "lazy classes": lf.LazyClassifier, "linear": Ridge}[name]
    split = Split(rows, 3, 100)
    model = kind(run["penalty"]).fit(split.x[split.train], y[split.train])
    misses = model.predict(split.x[split.test]) - y[split.test]
    expected = np.mean(misses != 0) if rows.classify else np.mean(misses**2) / y.var()
    assert run["error"] == pytest.approx(expected)


def test_the_interval_covers_when_splits_are_correlated():
    # Nadeau and Bengio's model: any two splits have the correlation 1/folds.
    draws = stats.multivariate_normal(np.zeros(10), 0.8 * np.eye(10) + 0.2, seed=0).rvs(2000)
    covered = [e.low < 0 < e.high for e in map(cross_validation_estimate, draws)]
    assert np.mean(covered) == pytest.approx(0.95, abs=3 * np.sqrt(0.95 * 0.05 / 2000))


@pytest.mark.parametrize(
    ("means", "verdict", "recommended", "linear_suffices"),
    [
        ((0.2, 0.5, 0.9), "feature", "feature", False),
        ((0.5, 0.2, 0.9), "lazy", "lazy", False),
        ((1.0, 1.5, 1.1), "inconclusive", None, False),
        ((1.0, 1.5, 0.5), "inconclusive", "linear", True),
        ((0.3, 0.5, 0.3), "feature", "linear", True),
    ],
)
def test_the_rule(means, verdict, recommended, linear_suffices):
    jitter = 0.01 * stats.zscore(X[:10, :4])
    errors = dict(
        zip(
            ("feature", "lazy", "linear", "baseline"),
            (jitter + np.array([*means, 1])).T,
            strict=True,
        )
    )
    errors["boosting"] = errors["baseline"] + 1
    found = judge(errors)
    assert (found["verdict"], found["recommended"]) == (verdict, recommended)
    assert found["linear_suffices"] == linear_suffices
    assert judge(errors, extrapolated=jitter[:, 0])["verdict"] == "inconclusive"


@pytest.mark.usefixtures("in_process")
class TestOutcomes:
    def test_features_win_on_a_ridge_hidden_in_noise(self):
        result = compare((X, np.abs(X[:, 0])), **QUICK)
        assert summarise(result)[0] == "Learning features wins on these data."
        assert result["feature"] < 0.2 * result["lazy"]
        assert "--solver exact" in result["notes"][-1] == summarise(result)[-1]

    def test_a_linear_target_and_the_exact_solver(self):
        result = compare((X[:40, :2], X[:40, 0] + 0.3 * NOISE[:40]), repeats=1, curves=False)
        assert (result["solver"], result["recommended"], result["notes"]) == ("exact", "linear", [])

    def test_a_skewed_target_counts_as_learnt(self):
        y = np.exp(1.5 * X[:, 0])
        assert compare((y + 0.1 * NOISE, y), **QUICK)["linear_suffices"]

    def test_nothing_is_learnt_from_shuffled_images(self):
        images = torch.tensor(np.random.default_rng(0).random((200, 4, 4)))
        result = compare((images, NOISE > 0), max_rows=40, **QUICK)
        assert (result["verdict"], result["learnt"]) == ("inconclusive", [])
        assert summarise(result)[0].startswith("Nothing was learnt")
        assert set(result["sensitivity"]) == {"feature", "lazy"}
        assert "random 40 of the 200 rows" in result["notes"][0]

    def test_copies_of_noise_teach_nothing(self):
        result = compare((np.tile(X[:60], (3, 1)), np.tile(NOISE[:60], 3)), **QUICK)
        assert result["learnt"] == [] and min(result["lazy"], result["boosting"]) > 0.9
        assert "120 rows are copies" in result["notes"][0]

    def test_a_rare_class_that_can_be_ranked_is_seen(self):
        x = np.random.default_rng(2).standard_normal((400, 2))
        result = compare((x[:, :1], x[:, 0] + x[:, 1] > 1.9), **QUICK)
        assert summarise(result)[0].startswith("The classes can be ranked")
        assert result["verdict"] == "inconclusive" and result["recommended"] in result["learnt"]
        assert result["auc"]["linear"]["value"] == pytest.approx(0.9, abs=0.05)

    def test_boosting_is_advised_where_it_wins(self):
        result = compare((X, np.floor(2 * X[:, 0]) % 2 + 0.1 * NOISE), **QUICK)
        assert result["recommended"] == "boosting" and result["boosting_wins"]
        assert "gradient boosting" in summarise(result)[0] and "boosting" in advice(result)

    def test_a_frame_and_arrays_agree(self):
        frame, y = pd.DataFrame(X[:30, :2], columns=["a", "y"]), NOISE[:30] > 2
        y[0] = True  # so rare that some training sets lack it
        expected = compare((X[:30, :2], y), **QUICK)
        assert compare(frame.assign(b=y), target="b", **QUICK) == expected
        assert compare((frame, pd.Series(y)), **QUICK) == expected

    def test_a_linear_architecture_is_its_own_lazy_twin(self):
        frame = pd.DataFrame({"a": X[:60, 0], "kind": ["rare", "u", *"uv" * 29]})
        data = lf.read_dataset(frame.assign(y=X[:60, 0] + 0.3 * NOISE[:60]))
        options = {"starts": 2, "training": {"steps": 400}}
        result = compare(data, model=lambda inputs: nn.Linear(inputs, 1), **options, **QUICK)
        assert result["feature"] == pytest.approx(result["lazy"], rel=0.1)
        assert (result["verdict"], result["recommended"]) == ("inconclusive", "linear")
        assert "2 starts" in " ".join(summarise(result))
        names = {"frame": frame.assign(y=data.y), "make_model": lambda d: nn.Linear(d, 1)}
        exec(recipe(result | {"recommended": "lazy"}, data), names)
        assert np.corrcoef(names["predictions"], data.y)[0, 1] > 0.9


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"data": pd.DataFrame(X)}, "target="),
        ({"data": X}, "a pair"),
        ({"data": (X, NOISE[:50])}, "one entry a row"),
        ({"data": (X, np.ma.masked_less(NOISE, 0))}, "masked"),
        ({"repeats": 99}, "at most 20"),
        ({"model": nn.Linear(6, 1)}, "function that makes"),
        ({"model": lambda: nn.Linear(5, 1)}, r"shape \(6,\)"),
        ({"model": lambda same=nn.Linear(6, 1): same}, "same weights"),  # noqa: B008
        ({"model": lambda: nn.Linear(6, 2)}, "2 outputs, and needs one"),
        ({"model": lambda a, b, c: nn.Linear(6, 1)}, "two arguments at most"),
        ({"model": lambda: nn.Linear(6, 1), "training": {"epochs": 3}}, "training may set"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        compare(**{"data": (X, NOISE)} | arguments)


def test_a_pair_may_hold_a_frame_of_another_library():
    frame = pd.DataFrame(np.random.default_rng(0).standard_normal((40, 2)), columns=["a", "y"])
    data = race.as_dataset((pyarrow.table(frame), frame.a**2), None)
    assert np.array_equal(data.x, frame)
    assert np.array_equal(data.y, frame.a**2)


def test_a_single_size_is_inside_both_panels(monkeypatch):
    result = json.loads((Path(__file__).parent / "data/comparison-3.json").read_text())
    monkeypatch.setattr(figures, "_embedded", lambda axes: axes.get_xlim())
    for panel in figures.figures(result | {"curve": [result["curve"][-1] | {"n": 58}]}):
        assert panel["source"][0] < 58 < panel["source"][1]


def test_a_result_of_the_first_format_opens():
    result = json.loads((Path(__file__).parent / "data" / "comparison-1.json").read_text())
    text = " ".join(summarise(result))
    assert f"{result['feature']:.3g} for the feature regime" in text
    assert "too narrow" in text
    assert summarise(result | {"verdict": "lazy", "lazy": 0.1})[0].startswith(
        "The lazy regime wins"
    )
    assert "wins" not in summarise(result | {"verdict": "lazy", "lazy": 1.1, "feature": 1.5})[0]
    with pytest.raises(ValueError, match="format 5"):
        summarise(result | {"format": 5})


@pytest.mark.parametrize("number", [2, 3])
def test_a_result_of_a_later_format_opens_and_gets_a_report(number, tmp_path):
    result = json.loads((Path(__file__).parent / "data" / f"comparison-{number}.json").read_text())
    assert f"{result['linear']:.3g} for the linear model" in summarise(result)[1]
    write_report(result, (X, NOISE > 0), tmp_path / "old.html")
    assert summarise(result)[0] in (tmp_path / "old.html").read_text(encoding="utf-8")


NAMES = ["<img src=x onerror=alert(1)>", "{{ 7 * 7 }} 'q'", "sold"]
LINES = [f"{a:.2f},{'uv'[i % 2]},{'yes' if a > 0 else 'no'}" for i, a in enumerate(X[:40, 0])]


def test_json_depends_on_the_data_and_the_seed_alone(tmp_path, in_process):
    (tmp_path / "a.csv").write_text("a,b,sold\n" + "\n".join(LINES))
    german = "\n".join(LINES).replace(",", ";").replace(".", ",")
    (tmp_path / "b.csv").write_text("Sales\n\nA;B;Sold\n" + german, "utf-16")

    def run(name):
        options = [
            "--target",
            "sold",
            "--json",
            "--no-page",
            "--solver",
            "descent",
            "--repeats",
            "1",
        ]
        result = CliRunner().invoke(app, ["compare", str(tmp_path / name), *options])
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    first = run("a.csv")
    assert json.dumps(first).lower() == json.dumps(run("b.csv")).lower()  # a note names a column
    assert (first["task"], len(first["curve"])) == ("classification", 3)


def test_the_command_writes_one_file_without_the_toolchain(tmp_path, monkeypatch):
    (tmp_path / "shop.csv").write_text("\n".join([",".join(NAMES), *LINES, "1,u,"]), "utf-16")
    absent = [name for name in BOOK_MODULES if name != "matplotlib"]
    program = (
        f"import sys; sys.modules.update(dict.fromkeys({absent})); from lazyfeat_build.cli import app\n"
        "app('compare shop.csv --target sold --json --solver descent --repeats 1'.split())"
    )
    monkeypatch.chdir(tmp_path)
    result = json.loads(subprocess.check_output([sys.executable, "-c", program]))
    assert result["dropped_rows"] == [{"reason": "no target", "rows": [42]}]
    assert {path.name for path in tmp_path.iterdir()} == {"shop.csv", "shop-comparison.html"}
    page = (tmp_path / "shop-comparison.html").read_text(encoding="utf-8")
    assert set(re.findall(r'(?:src|href)="(\w+)', page)) == {"data"}
    assert NAMES[0] not in page
    for words in (*NAMES, "shop.csv", "utf-16", "(no target): 42", *summarise(result)):
        assert words in html.unescape(page)
    with pytest.raises(ValueError, match="run the comparison again"):
        write_report(result | {"format": 1}, lf.read_dataset("shop.csv", "sold"), "old.html")


def test_the_pages_own_lines_take_raw_rows_and_it_keeps_secrets(tmp_path, monkeypatch, in_process):
    rng, folder = np.random.default_rng(0), tmp_path / "Acme Holdings"
    areas, regions = rng.uniform(1000, 3000, 90).round(), ["north", "South", "North"] * 30
    table = pd.DataFrame({"region": regions, "agent": rng.choice(["Agent Kay", "Agent Jay"], 90)})
    table["rent"], table["tax"] = [f"${a:,.2f}" for a in areas], [f"{i % 9}%" for i in range(90)]
    table["price"] = areas + 900 * (table.region == "South") + rng.normal(0, 20, 90)
    folder.mkdir()
    table.to_csv(folder / "homes.csv")
    data = lf.read_dataset(folder / "homes.csv", "price")
    result = compare(data, **QUICK)
    monkeypatch.chdir(folder)
    for choice in ("feature", "lazy", "boosting", "linear"):
        write_report(result | {"recommended": choice}, data, "page.html")
        page = Path("page.html").read_text(encoding="utf-8")
        assert not re.search(r"Acme|Agent Kay|South", re.sub('"data:[^"]*"', "", page))
        exec(html.unescape(re.search("<pre><code>(.*?)</code>", page, re.DOTALL)[1]), names := {})
        model, raw = names["model"], pd.read_csv("homes.csv")
        assert np.allclose(model.predict(raw[raw.columns[::-1]]), model.predict(names["x"]))
        assert np.corrcoef(model.predict(raw), table.price)[0, 1] > 0.95
        assert "data.read_rows(" in page
        again = names["data"].read_rows("homes.csv")
        assert np.array_equal(model.predict(again), model.predict(names["x"]))
    new = pd.DataFrame({"region": [" NORTH", "south"], "agent": "agent kay", "tax": "3%"})
    assert np.allclose(model.predict(new.assign(rent=["$2,000.00", 2000])), [2000, 2900], atol=30)
    with pytest.warns(UserWarning, match="no training row had 'East'"):
        model.predict(raw.assign(region="East"))
    for change in ({"tax": "3"}, {"tax": 3}, {"rent": "€5"}, {"rent": "about 5"}):
        with pytest.raises(ValueError, match=f"column '{next(iter(change))}'"):
            model.predict(raw.assign(**change))
