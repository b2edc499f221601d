"""What is planted in the simulated participants of each ready-made design comes back."""

import re
from pathlib import Path
from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest

import gazemix
from gazemix.analysis.responses import Responses, _contrast, confusions, detection
from gazemix.protocols.ready_made import protocol_text
from gazemix.protocols.records import ViewingTrial
from gazemix.workflows.lab.new import new_study
from support.bids import validator_errors
from support.fixations import write_pictures
from support.recordings import write_old_study
from support.studies import configure

DESIGNS = ("blocks", "memory", "search", "preference", "emotions")


def simulated(folder, protocol, people, **sections):
    new_study(folder, protocol)
    configure(folder, "screen", width_px=640, height_px=360)
    configure(folder, "simulation", sample_rate_hz=125)
    configure(folder, "bubbles" if protocol == "emotions" else "viewing", participants_per_group=people)
    for section, values in sections.items():
        configure(folder, section, **values)
    gazemix.simulate(folder, workers=1)
    return gazemix.load_study(folder, workers=1)


def responses(study):
    return Responses(study.selection.viewing, study.gaze[1], study.settings)


@pytest.mark.parametrize("protocol", DESIGNS)
def test_a_design_takes_under_sixty_lines(protocol):
    assert sum(bool(line.partition("#")[0].strip()) for line in protocol_text(protocol).splitlines()) < 60


def test_an_instruction_and_a_visit_change_the_weights_within_participants(tmp_path):
    folder = new_study(tmp_path / "study", "blocks").parent
    (folder / "study.toml").write_text(protocol_text("blocks").replace("village-*", "village-[12]"))
    configure(folder, "screen", width_px=640, height_px=360)
    configure(folder, "viewing", participants_per_group=6)
    configure(folder, "participants", visits=2)
    configure(
        folder,
        "simulation",
        effects='{ ages = { saliency = 6 }, "visit 2" = { random = 6 } }',
        sample_rate_hz=125,
    )
    assert len(gazemix.simulate(folder, workers=1)) == 12
    data = gazemix.load_study(folder, workers=1).fixations()
    assert list(data.compared) == ["group", "visit"] and set(data.table["trial"] // 1000) == {0, 2}
    results = data.fit(by="question", compare=[])
    saliency = results.weights.set_index(["factor", "question"])["weight"]["saliency"]
    assert saliency["ages"] > saliency["free"] + 0.15
    visits = data.fit(by="visit", compare=[]).tables["contrasts"].set_index("factor").loc["random"]
    assert visits["design"] == "within" and visits["difference"] < -0.1
    bids = gazemix.export_bids(folder, tmp_path / "bids", workers=1).folder
    assert (bids / "sub-simv001/ses-2/beh").is_dir() and validator_errors(bids) == []


def test_memory_gives_its_d_prime_and_gaze_in_both_phases(tmp_path):
    own = responses(
        simulated(tmp_path, "memory", 5, **{"viewing.blocks.study": {"exposure_s": 1}})
    ).by_participant()
    test = own.query("question == 'test' and condition == 'all'")
    assert test["d_prime"].mean() == pytest.approx(1.5, abs=0.45) and test["fixations"].mean() > 7
    assert set(own.query("question == 'study' and condition == 'later'")["level"]) == {"right", "wrong"}


def test_search_goes_through_every_command(tmp_path, capsys):
    study = simulated(tmp_path / "study", "search", 8, mixture={"silhouette": "false"})
    advice = gazemix.pilot(study, workers=1).advice
    assert any(line.startswith("Book 8 people for viewing. A session takes about 8 to 16") for line in advice)
    results = gazemix.analyze(study, workers=1)
    table = pd.read_csv(study.results / "responses.csv")
    assert len(table) == 8 * 24 and set(table["correct"]) == {0, 1}
    found = table.query("target_fixated == 1 and correct == 1")
    assert found["verification_s"].median() == pytest.approx(np.exp(-1.1), abs=0.04)  # As the viewer takes.
    times = found.groupby("clutter")["target_s"].mean()
    assert times["high"] > times["low"] + 0.2
    target = results.tables["planted"].query("factor == 'target'").dropna(subset="weight")
    assert len(target) == 16 and target["weight"].mean() == pytest.approx(target["planted"].mean(), abs=0.06)
    assert "time to reach the target" in results.findings[0] and "Hautus" in results.report.read_text("utf-8")
    bids = gazemix.export_bids(study, tmp_path / "bids", workers=1).folder
    events = pd.read_csv(next(bids.rglob("*events.tsv")), sep="\t")
    assert {"cue_file", "target_box", "clutter", "correct"} <= set(events) and validator_errors(bids) == []


def test_gaze_drifts_to_the_chosen_picture_and_lies_on_each(tmp_path):
    study = simulated(tmp_path, "preference", 8)
    cascade = responses(study).cascade()["mean"]
    assert cascade[:6].mean() == pytest.approx(0.5, abs=0.1) and cascade[-5:].mean() == pytest.approx(
        0.85, abs=0.08
    )
    table, (session, *_) = study.fixations().table, study.selection.viewing
    assert table["image"].nunique() == 24 and (table["x"] / table["width_px"]).mean() == pytest.approx(
        0.5, abs=0.03
    )
    trial = session.select(ViewingTrial)[0]
    assert set(table.query("participant == @session.participant and trial == 1")["image"]) == set(
        trial.pictures
    )


def test_each_expression_has_its_own_map_and_its_row_of_confusions(tmp_path):
    study = simulated(tmp_path, "emotions", 3, bubbles={"trials": 80}, classification={"permutations": 99})
    maps = {each.pair: each.density for each, _ in study.bubbles_maps}
    assert len(maps) == 6
    mouth = {
        name: each[int(0.62 * len(each)) :].sum() / each.sum()
        for name, each in maps.items()
        if each is not None
    }
    assert mouth["faces/happy"] > mouth["faces/angry"] + 0.2
    counts = confusions(study.selection.bubbles)
    assert counts.groupby("answer")["trials"].sum().tolist() == [240] * 6
    assert counts.query("answer == response")["share"].mean() == pytest.approx(0.75, abs=0.05)


def test_d_prime_and_the_criterion_have_their_textbook_values():
    rows = [("old", "old")] * 18 + [("old", "new")] * 2 + [("new", "old")] * 5 + [("new", "new")] * 15
    (found,) = detection(
        pd.DataFrame(rows, columns=["answer", "response"]).assign(participant="p"), "old"
    ).to_numpy()
    hits, false_alarms = map(NormalDist().inv_cdf, (18.5 / 21, 5.5 / 21))
    assert found == pytest.approx([hits - false_alarms, -(hits + false_alarms) / 2])


def test_pictures_dealt_at_random_into_two_conditions_rarely_differ():
    rng, found = np.random.default_rng(0), []
    for _ in range(300):
        scores = pd.DataFrame(rng.normal(size=(20, 1)) + rng.normal(size=16) + rng.normal(size=(20, 16)))
        sides = scores.iloc[:, :8], scores.iloc[:, 8:]
        found.append(
            _contrast([each.mean(axis=1) for each in sides], [each.mean() for each in sides])["p_uncorrected"]
        )
    assert 0.01 < np.mean(np.less(found, 0.05)) < 0.07


def test_the_manuals_design_loads(tmp_path):
    page = (Path(__file__).parents[2] / "docs/designs.md").read_text("utf-8")
    write_pictures(tmp_path / "images", ["street-1", "street-2"])
    screen = protocol_text("blocks").partition("[viewing]")[0]
    (tmp_path / "study.toml").write_text(
        screen + "\n".join(re.findall(r"```toml\n(.*?)```", page, re.DOTALL)), "utf-8"
    )
    sessions = gazemix.pilot(tmp_path).sessions
    assert sessions[["group", "trials", "people"]].values.tolist() == [
        ["patients", 4, 20],
        ["controls", 4, 20],
    ]


def test_a_misspelt_option_of_import_recordings_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_old_study(tmp_path, people=1)
    with pytest.raises(gazemix.GazemixError, match="Did you mean 'condition'"):
        gazemix.import_recordings("old-study", "recordings", conditon="task")
