"""The BIDS export passes the official validator, and reads back as the gaze that went in."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

from gazemix import read_gaze
from gazemix.cli import main
from gazemix.protocols.log import read_session
from gazemix.protocols.records import BubblesTrial
from gazemix.protocols.samples import read_samples
from support.bids import validator_errors
from support.recordings import block, scanpath, trial, write_asc
from support.studies import configure


def physio(folder):
    (file,) = folder.rglob("*eye1_physio.tsv.gz")
    about = json.loads(file.with_name(file.name.replace(".tsv.gz", ".json")).read_text())
    return pd.read_csv(file, sep="\t", names=about["Columns"], keep_default_na=False, na_values="n/a"), about


@pytest.fixture(scope="module")
def demo(pristine_study, tmp_path_factory):
    """The demo's study and simulated participants, and their export."""
    study = shutil.copytree(pristine_study, tmp_path_factory.mktemp("demo") / "study")
    main(["simulate", str(study)])
    main(["export", "bids", str(study), str(study.parent / "bids")])
    return study / "data/simulated", study.parent / "bids"


def test_the_validator_finds_no_error_in_the_demo(demo):
    assert validator_errors(demo[1]) == []


def test_the_demos_gaze_and_bubbles_read_back(demo):
    data, bids = demo
    labels = pd.read_csv(bids / "participants.tsv", sep="\t", dtype=str).set_index("study_id")[
        "participant_id"
    ]
    viewing, bubbles = (read_session(min(data.rglob(f"{task}.jsonl"))) for task in ("viewing", "bubbles"))
    (file,) = (bids / labels[viewing.participant]).rglob("*eye1_physio.tsv.gz")
    (logged,) = (pd.DataFrame(read_samples(each)) for each in viewing.path.parent.glob("*.csv"))
    columns = ["t_ms", "x", "y", "pupil"]
    np.testing.assert_array_equal(read_gaze(file).samples[columns].dropna(), logged[columns].dropna())
    (file,) = (bids / labels[bubbles.participant]).rglob("*bubbles_beh.tsv")
    table, trials = pd.read_csv(file, sep="\t"), bubbles.select(BubblesTrial)
    assert table["correct"].tolist() == [each.correct for each in trials]
    np.testing.assert_array_equal(json.loads(table["centres"].iloc[-1]), trials[-1].centres)


def test_a_pause_is_padded_and_gaze_has_its_place_on_the_picture(lab):
    paths = (scanpath([(960, 540)], noise_deg=0, stay_ms=1000, start_ms=start) for start in (1000, 7000))
    said = "!V IMGLOAD CENTER a.png"
    write_asc(lab.raw / "p1.asc", *(block(p, messages=[(p.samples["t_ms"][0], said)]) for p in paths))
    lab.bring_in()
    assert lab.gazemix("export", "bids", lab.study, lab.folder / "bids").status == 0
    table, about = physio(lab.folder / "bids")
    assert (set(np.diff(table["timestamp"])), about["SamplingFrequency"]) == ({2}, 500)
    assert table["x_coordinate"].isna().tolist() == [False] * 500 + [True] * 2500 + [False] * 500
    assert table.iloc[0][["x_coordinate", "y_coordinate", "x_image", "y_image"]].tolist() == [
        960,
        540,
        400,
        300,
    ]
    assert about["x_image"]["Units"] == "pixel"
    assert "left edge" in about["x_image"]["Description"]


def test_awkward_ids_and_two_eyes_are_valid_and_import_again(lab):
    for seed, name in enumerate(("Zoé", "Zoe", "p_1")):
        variables = {"condition": "qualité", "onset": "=1+1"}
        text = trial(1 + seed, "Citroën.png", [(710, 390), (1200, 700)], variables, seed=seed, eyes="LR")
        write_asc(lab.raw / f"{name}.asc", text)
    lab.bring_in()
    configure(lab.study, "share", variables="true")
    assert lab.gazemix("export", "bids", lab.study, lab.folder / "bids").status == 0
    assert validator_errors(lab.folder / "bids") == []
    assert "other files" in lab.gazemix("export", "bids", lab.study, lab.pictures).err
    before = lab.gaze("Zoe").fixations
    lab.raw, lab.pictures, lab.study = lab.folder / "bids", lab.folder / "bids/stimuli", lab.folder / "again"
    lab.bring_in()
    pd.testing.assert_frame_equal(lab.gaze("Zoe").fixations, before.assign(picture="Citroen"))
    assert len(list(lab.study.glob("data/*/viewing.jsonl"))) == 3
