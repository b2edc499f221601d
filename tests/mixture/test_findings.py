"""What once passed for a finding, and what must still be found."""

import numpy as np
import pandas as pd
import pytest

from gazemix import read_fixations
from support.fixations import PPD, blob, by_factor, planted
from support.needs import reference_data
from support.scanpaths import CENTRE, FLAT, discs, view


@pytest.fixture(scope="module")
def scenes():
    return discs(8, np.random.default_rng(1))


def fit(table, pictures, by="task", **options):
    return read_fixations(table, pictures, PPD, insist=True).fit(by, workers=1, **options)


def nothing_differs(results):
    return all((results.tables[name]["p_corrected"] >= 0.05).all() for name in ("contrasts", "map_contrasts"))


def test_short_saccades_are_no_pull_to_the_centre(scenes, rng):
    table = view({name: [FLAT] for name in scenes[0]}, [1], rng, reach=0.7, task="free")
    results = fit(table, scenes[0])
    assert by_factor(results.weights)["centrality"] < 0.05
    assert by_factor(results.tables["paper_weights"])["centrality"] > 0.2
    pd.testing.assert_frame_equal(
        fit(table, scenes[0], sequence=False).weights, results.tables["paper_weights"]
    )
    bits = results.tables["held_out"].set_index("model")["bits"]
    assert bits["full model"] > bits["independent fixations"] + 0.5
    (kernel,) = results.tables["kernel"].itertuples()
    assert kernel.median_deg == pytest.approx(kernel.saccade_median_deg, rel=0.1)
    assert kernel.horizontal > 0.35  # Of directions, 0.22 lie within 20° of it.


@pytest.mark.parametrize("change", ["saccades", "offset", "trials"])
def test_groups_that_attend_alike_do_not_differ(scenes, rng, change):
    maps = {name: [FLAT, CENTRE, spots] for name, spots in scenes[1].items()}

    def group(name, reach=1.0):
        """Everyone starts at the centre, and later looks at the discs."""
        early, late = (
            view(maps, w, rng, each=5, reach=reach, prefix=name, task=name) for w in ([1, 5, 4], [2, 0, 8])
        )
        return pd.concat([early, late.assign(index=late["index"] + 6)])

    second = group("b", 0.5 if change == "saccades" else 1)
    second = {"offset": second.assign(x=second["x"] + 2 * PPD), "trials": second.query("index < 6")}.get(
        change, second
    )
    table = pd.concat([group("a"), second]).sort_values(["image", "participant", "index"])
    results = fit(table, scenes[0], maps={"discs": scenes[1]})
    assert nothing_differs(results)
    moved = results.tables["offsets"].set_index("participant")["x_deg"]
    if change == "offset":
        assert moved.filter(like="b").tolist() == pytest.approx([-2] * 8, abs=0.6)
        assert not nothing_differs(fit(table, scenes[0], maps={"discs": scenes[1]}, recentre=False))
    else:
        assert moved.empty


def test_a_habit_on_alike_pictures_is_no_offset(scenes, rng):
    """One group looks at the eyes of aligned faces, and the other 3° lower."""
    sides = (("a", 120), ("b", 120 + 3 * PPD))
    table = pd.concat(
        view({name: [FLAT, blob(200, y, 12)] for name in scenes[0]}, [1, 3], rng, prefix=side, task=side)
        for side, y in sides
    )
    results = fit(table, scenes[0])
    assert results.tables["offsets"].empty
    regions = results.tables["difference_regions"]
    assert regions["image"].nunique() == 8
    assert regions.query("difference > 0.1")["y"].tolist() == pytest.approx([120] * 8, abs=15)


def test_each_task_has_its_own_map_on_both_sides(scenes, rng, tmp_path):
    own = {"find": scenes[1], "read": dict.fromkeys(scenes[1], blob(300, 200, 35))}
    for task, maps in own.items():
        (tmp_path / task.title()).mkdir()
        for name, values in maps.items():
            np.save(tmp_path / task.title() / f"{name}.npy", values[::4, ::4])

    def gaze(task, places):
        return view(
            {name: [FLAT, own[places][name]] for name in scenes[0]},
            [0.6, 0.4],
            rng,
            10,
            20,
            prefix=task,
            task=task,
        )

    results = fit(
        pd.concat([gaze("find", "find"), gaze("read", "read")]), scenes[0], maps={"areas": tmp_path}
    )
    assert results.weights.query("factor == 'areas'")["weight"].tolist() == pytest.approx(
        [0.4, 0.4], abs=0.06
    )
    rows = results.tables["contrasts"].set_index("factor").loc[["areas (find)", "areas (read)"]]
    assert rows[["first_weight", "second_weight"]].to_numpy() == pytest.approx(np.diag([0.4, 0.4]), abs=0.06)
    assert (rows["p_corrected"] < 0.001).all()
    assert nothing_differs(
        fit(pd.concat([gaze("find", "find"), gaze("read", "find")]), scenes[0], maps={"areas": own})
    )


def test_pictures_that_differ_by_chance_make_no_categories(scenes, rng):
    shares = dict(zip(scenes[0], [0.1, 0.9, 0.3, 0.8, 0.2, 0.5, 0.1, 0.6], strict=True))
    parts = [
        view({name: [FLAT, scenes[1][name]]}, [1 - share, share], rng, each=30, task="ab"[name > "s03"])
        for name, share in shares.items()
    ]
    assert nothing_differs(fit(pd.concat(parts), scenes[0], maps={"discs": scenes[1]}))
    few = fit(pd.concat([parts[1], parts[3], parts[4], parts[6]]), scenes[0], maps={"discs": scenes[1]})
    assert any("for 'a' than for 'b'" in each and "on these pictures" in each for each in few.findings)


def test_a_factor_of_one_picture_leaves_the_others_as_they_were(scenes, rng):
    table = view({name: [FLAT, CENTRE] for name in scenes[0]}, [1, 1], rng, task="free").query(
        "image != 's00'"
    )
    table = pd.concat([table, view({"s00": [scenes[1]["s00"]]}, [1], rng, task="free")])
    rare = {name: values * (name == "s00") for name, values in scenes[1].items()}
    results, without = (
        fit(table, scenes[0], maps={"rare": rare}),
        fit(table.query("image != 's00'"), scenes[0]),
    )
    assert by_factor(results.weights)["rare"] == pytest.approx(1 / 8, abs=0.03)
    own = [each.tables["factor_bits"].set_index("factor")["own"]["centrality"] for each in (results, without)]
    assert own[0] == pytest.approx(own[1] * 7 / 8, rel=0.25)


def test_bits_are_a_factors_own_or_shared_and_a_map_must_beat_another_pictures(scenes, rng):
    table = view({name: [FLAT, spots] for name, spots in scenes[1].items()}, [1, 2], rng, task="free")
    names = list(scenes[1])
    strangers = dict(zip(names, np.roll([scenes[1][name] for name in names], 1, axis=0), strict=True))
    results = fit(table, scenes[0], maps={"a": scenes[1], "b": scenes[1], "stranger": strangers})
    bits = results.tables["factor_bits"].set_index("factor")
    assert abs(bits["own"]["a"]) < 0.02 and bits["shared"]["a"] > 0.3
    assert not bits["beats_other_picture"]["stranger"]
    alone = fit(table, scenes[0], maps={"a": scenes[1]}).tables["factor_bits"].set_index("factor")
    assert alone["beats_other_picture"]["a"]
    chances = results.tables["fixation_factors"]
    assert chances[["a", "b"]].sum(axis=1).mean() == pytest.approx(
        by_factor(results.weights)[["a", "b"]].sum()
    )


def test_the_sensitivity_table_gives_the_weights_of_a_fit_with_that_setting(images, rng):
    data = read_fixations(planted([FLAT, CENTRE], [1, 1], rng), images, PPD)
    base = data.fit(tune_maps=False, workers=1)
    table = base.tables["sensitivity"].set_index(["setting", "value"]).sort_index()
    for setting, value in (
        ("centre_width", 0.25),
        ("fovea_deg", 2),
        ("saliency_power", 2),
        ("saliency_model", "itti"),
    ):
        expected = by_factor(data.fit(tune_maps=False, workers=1, **{setting: value}).weights).dropna()
        rows = table.loc[setting, str(value)].set_index("factor")
        assert rows["weight"].to_dict() == pytest.approx(expected.to_dict(), abs=0.002)
        assert rows["change"].to_dict() == pytest.approx(
            (expected - by_factor(base.weights).dropna()).to_dict(), abs=0.002
        )
    assert table.loc["centre_width", "0.111"]["bits_change"].iloc[0] < -0.01
    assert not any("0.111" in finding for finding in base.findings)


def test_the_biplot_is_the_principal_components_of_the_weights(scenes, rng):
    from sklearn.decomposition import PCA

    table = pd.concat(
        planted([FLAT, CENTRE, scenes[1][n]], rng.dirichlet([1] * 3), rng, image=n) for n in scenes[0]
    )
    results = fit(table, scenes[0], by="image")
    weights = results.weights.dropna(subset="weight").pivot_table("weight", "image", "factor", sort=False)
    peer, biplot = PCA(2).fit(weights), results.tables["biplot"].set_index("kind")[["pc1", "pc2"]]
    assert biplot.loc["condition"].abs().to_numpy() == pytest.approx(np.abs(peer.transform(weights)))
    assert biplot.loc["factor"].abs().to_numpy() == pytest.approx(np.abs(peer.components_.T))
    assert biplot.loc["variance"].tolist() == pytest.approx(peer.explained_variance_ratio_)


def test_on_real_scenes_a_map_and_its_cube_weigh_alike_and_the_kernel_doubles_the_bits():
    osie = reference_data("osie")
    table = pd.read_csv(osie / "fixations.csv").query("image < '1013'").assign(task="free")
    data = read_fixations(table.query("participant > 's05'"), osie / "images", 24)
    maps = {
        name: data.pictures[name[:4]].grid.fixation_map(rows[["x", "y"]].to_numpy(), 1.5).astype(float)
        for name, rows in table.query("participant <= 's05'").groupby("image")
    }
    plain, cubed = (
        data.fit("task", maps={"m": {n: v**power for n, v in maps.items()}}, workers=1) for power in (1, 3)
    )
    assert by_factor(cubed.weights)["m"] == pytest.approx(by_factor(plain.weights)["m"], abs=0.05)
    results = data.fit("task", workers=1)
    bits = results.tables["held_out"].set_index("model")["bits"]
    assert bits["full model"] > 1.5 * bits["independent fixations"]
    share = (bits["full model"] - bits["centre alone"]) / (bits["other observers"] - bits["centre alone"])
    assert results.findings[0].startswith(f"The maps explain {share:.0%} of the way")
