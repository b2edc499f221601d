"""Tables as labs have them, their frames and their order, and what the results can do."""

import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

from gazemix import GazemixError, fit_factors, read_fixations
from support.fixations import PPD, by_factor
from support.needs import reference_data
from support.scanpaths import FLAT, discs, view

PICTURES, SPOTS = discs(3, np.random.default_rng(2))
CORE = ["image", "participant", "index", "x", "y", "from_x", "from_y"]


@pytest.fixture(scope="module")
def table():
    table = view({name: [FLAT, spots] for name, spots in SPOTS.items()}, [1, 3], np.random.default_rng(3), 4)
    return table.assign(
        onset_ms=200 + 300 * table["index"],
        duration_ms=250,
        task=np.where(table["participant"] < "p2", "a", "b"),
    )


def read(table, **options):
    return read_fixations(table, PICTURES, PPD, **options)


def same(found, table, columns=CORE):
    pd.testing.assert_frame_equal(found.table[columns], read(table).table[columns], check_dtype=False)


def test_columns_are_found_or_named(table):
    usual = {
        "participant": "Subject_Number",
        "image": "stimulus",
        "x": "Fix X",
        "y": "Fix Y",
        "index": "fix_index",
    }
    same(read(table.rename(columns=usual)), table)
    odd = table.rename(columns={"participant": "vp", "image": "bild", "x": "h", "y": "v", "index": "n"})
    same(read(odd, participant="vp", picture="bild", x="h", y="v", index="n"), table)
    with pytest.raises(GazemixError, match="Name it with picture"):
        read(odd)


@pytest.mark.parametrize(
    "name", ["{participant}/{image}.csv", "{image}_{participant}.csv", "{participant}.csv"]
)
def test_a_folder_of_tables_gives_the_ids_in_their_names(table, tmp_path, name):
    ids = re.findall(r"{(\w+)}", name)
    for values, rows in table.groupby(ids):
        (file := tmp_path / name.format(**dict(zip(ids, values, strict=True)))).parent.mkdir(exist_ok=True)
        rows.drop(columns=ids).to_csv(file, index=False)
    same(read(tmp_path), table)


@pytest.mark.parametrize(
    ("change", "options"),
    [
        (lambda x, y: (x + 312, y + 234), {"screen": (1024, 768)}),
        (lambda x, y: (x * 3.6 + 240, y * 3.6), {"screen": (1920, 1080), "layout": "fit"}),
        (lambda x, y: (x * 4.8, y * 3.6), {"screen": (1920, 1080), "layout": "fill"}),
        (
            lambda x, y: (2 * x + 560, 840 - 2 * y),
            {"screen": (1920, 1080), "shown": (800, 600), "origin": "bottom-left"},
        ),
        (lambda x, y: (x / 4, y / 3), {"unit": "percent"}),
        (lambda x, y: ((x - 200) / PPD, (150 - y) / PPD), {"unit": "degrees", "origin": "centre"}),
    ],
)
def test_options_give_the_frame(table, change, options):
    x, y = change(table["x"], table["y"])
    same(read(table.assign(x=x, y=y), **options), table)


@pytest.mark.parametrize(
    ("change", "cure"),
    [
        (lambda x, y: (x + 560, y + 240), "screen=(1920, 1080)"),
        (lambda x, y: (x * 0.8, y * 0.8), "shown=("),
        (lambda x, y: (x / 8, y / 6), 'unit="percent"'),
        (lambda x, y: (x / 24, y / 24), 'unit="degrees"'),
        (lambda x, y: (x, 600 - y), 'origin="bottom-left"'),
    ],
)
def test_real_gaze_in_a_wrong_frame_is_refused_with_a_picture_and_the_cure(change, cure):
    osie = reference_data("osie")
    table = pd.read_csv(osie / "fixations.csv").query("image < '1021'")
    x, y = change(table["x"], table["y"])
    with pytest.raises(GazemixError, match=re.escape(cure)) as refusal:
        read_fixations(table.assign(x=x, y=y), osie / "images", 24)
    assert "--" not in str(refusal.value)
    (picture := Path(re.search(r"\S+\.jpg", str(refusal.value))[0])).unlink()
    assert picture.name.startswith("gazemix-frames")


def test_the_right_frame_passes_and_one_can_insist():
    for name, ppd in (("osie", 24), ("taskvis", 32)):
        folder = reference_data(name)
        table = pd.read_csv(folder / "fixations.csv")
        assert len(read_fixations(table, folder / "images", ppd)) > 0.98 * len(table)
    assert len(
        read_fixations(
            table.assign(x=table["x"] / 20, y=table["y"] / 20), folder / "images", ppd, insist=True
        )
    )


@pytest.mark.parametrize(
    "change",
    [
        lambda t: t.drop(columns="index"),
        lambda t: t.sample(frac=1, random_state=0),
        lambda t: t.assign(onset_ms=t["onset_ms"] / 1000),
        lambda t: t.assign(onset_ms=t["onset_ms"] + 9000 * (t.index // 13), index=t.index),
        lambda t: t.assign(onset_ms=(t["onset_ms"] + 9000 * (t.index // 13)) / 1000 + 1.7e9).drop(
            columns="index"
        ),
    ],
    ids=["onsets alone", "shuffled", "seconds", "a session's clock and count", "a calendar's seconds"],
)
def test_order_and_time_come_out_the_same(table, change):
    found = read(change(table))
    same(found, table)
    assert (found.table["onset_ms"] - 300 * found.table["index"]).round().isin([0, 200]).all()


@pytest.mark.parametrize("told_by", ["trial", "task", None])
def test_two_viewings_of_one_picture_are_two_scanpaths(table, told_by):
    both = pd.concat([table.assign(trial=1, task="a"), table.assign(trial=2, task="b", x=400 - table["x"])])
    both = both.drop(columns=[name for name in ("trial", "task") if name != told_by])
    data = read(both.sample(frac=1, random_state=0) if told_by else both, insist=True)
    assert data.firsts.sum() == 24
    assert data.table["saccade_in_deg"].mean() == pytest.approx(read(table).table["saccade_in_deg"].mean())


def test_a_query_keeps_each_fixations_predecessor(table):
    limit = 8  # noqa: F841
    late = read(table.assign(block=table["index"] // 5)).query("index >= @limit and block == 2")
    assert set(late.table["index"]) == {10, 11, 12}
    assert late.fit("task", workers=1).weights["fixations"].tolist() == [18] * 10
    with pytest.raises(GazemixError, match="no order"):
        read(table.drop(columns=["index", "onset_ms"])).query("index < 3")


@pytest.mark.parametrize(
    "option",
    [
        {"areas": ["wheel"]},
        {"by_group": True},
        {"free_viewing_map": "a"},
        {"start": "go"},
        {"to_density": "square"},
    ],
)
def test_an_option_with_no_effect_is_refused(table, option):
    with pytest.raises(GazemixError, match=next(iter(option))):
        fit_factors(PICTURES, table, PPD, **option)


def test_results_show_plot_save_and_read_back(table, tmp_path):
    (areas := tmp_path / "areas.csv").write_text("image,area,left,top,right,bottom\ns00,left,0,0,200,300\n")
    results = read(table, areas=areas).fit(["image", "task"], workers=1, fovea_deg=1.5)
    assert len(repr(results)) < 1500 and "<table" in results._repr_html_()
    assert (results.settings["fovea_deg"], results.settings["by"]) == (1.5, ["image", "task"])
    assert results.maps["s00", "a"]["model"].sum() == pytest.approx(1, abs=1e-4)
    assert results.plot().axes[0].get_title() == "random"
    assert {axes.get_title() for axes in results.plot(("s00", "a")).axes} >= {"saliency", "residual"}
    pyplot.close("all")
    assert pickle.loads(pickle.dumps(results)).findings == results.findings
    assert results.save(tmp_path / "out").report.is_file()
    dwell = pd.read_csv(tmp_path / "out/gaze/areas.csv")["dwell_ms"].sum()
    assert dwell == pytest.approx(250 * len(table.query("image == 's00' and x < 200")) / 2)
    for name in ("gaze/fixations.csv", "fixation_factors.csv"):
        again = read_fixations(tmp_path / "out" / name, PICTURES).fit(
            ["image", "task"], workers=1, fovea_deg=1.5
        )
        assert by_factor(again.weights).fillna(0).tolist() == pytest.approx(
            by_factor(results.weights).fillna(0).tolist(), abs=1e-6
        )
