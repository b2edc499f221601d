import numpy as np
import pandas as pd
import pytest

from gazemix import GazemixError, build_model, saliency_map
from gazemix.analysis.io.boxes import Boxes
from gazemix.analysis.saliency.context import Context
from gazemix.analysis.saliency.models import predict
from gazemix.stimuli.pictures import load_picture
from support.displays import BLACK, BLUE, GREEN, PPD, RED, WHITE, bars, rank
from support.searches import labelled_landscapes, landscape


@pytest.mark.parametrize(
    ("target", "others"),
    [
        ((RED, 0), [(RED, 90), (GREEN, 0), (BLUE, 45)]),
        ((GREEN, 45), [(GREEN, 135), (RED, 45), (WHITE, 0)]),
        (((80, 80, 80), 90), [(WHITE, 90), (BLACK, 0), (RED, 90)]),
    ],
)
def test_an_example_lifts_a_conjunction_target_to_the_top(target, others):
    rng = np.random.default_rng(5)
    example, _ = bars(rng, [target], [], size=(72, 72))
    before, after = [], []
    for _ in range(5):
        picture, places = bars(rng, [target, *others * 29], others)
        before.append(rank(predict(picture, PPD, "itti"), places))
        after.append(rank(saliency_map(picture, PPD, "target", example=example).values, places))
    assert max(after) <= 2 < 10 < np.mean(before)


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (200, 200)])
def test_odd_pictures_and_examples_give_a_finite_map(shape):
    rng = np.random.default_rng(0)
    for picture, example in (rng.random(shape), np.zeros((9, 9))), (np.ones((30, 40)), rng.random(shape)):
        values = saliency_map(picture, PPD, "target", example=example).values
        assert values.shape == picture.shape
        assert np.isfinite(values).all()


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    return folder, labelled_landscapes(np.random.default_rng(6), folder)


def test_context_lifts_the_target_in_new_scenes(labelled):
    scenes, targets = labelled
    model, rng = build_model("context", scenes=scenes, targets=targets), np.random.default_rng(7)
    trials = [landscape(rng) for _ in range(20)]
    before = np.mean([rank(predict(picture, 12, "rarity"), places) for picture, places in trials])
    after = np.mean([rank(model(picture, 12).values, places) for picture, places in trials])
    assert after < 2.5 < 5 < before


def test_targets_at_any_height_leave_the_ranking_much_as_it_was(labelled):
    scenes, targets = labelled
    picture, _ = landscape(np.random.default_rng(8))
    anywhere = pd.concat([targets.assign(top=top) for top in range(2, 290, 20)])
    guided = saliency_map(picture, 12, "context", scenes=scenes, targets=anywhere).values
    plain = predict(picture, 12, "rarity")
    np.testing.assert_allclose(guided, plain, rtol=0.05)


def test_a_labelled_scene_is_not_told_its_own_answer(labelled):
    scenes, targets = labelled
    picture, peaks = load_picture(scenes / "0.png"), []
    for top in 0, 280:
        moved = targets.assign(top=np.r_[top, targets["top"][1:]])
        peaks.append(Context(scenes, Boxes(moved)).band(picture).argmax())
    assert abs(peaks[0] - peaks[1]) < 15
    assert abs(peaks[0] - targets["top"][0]) < 40


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table[:4], "at least 10"),
        (lambda table: table.assign(top=900), "column top: this box lies off"),
        (lambda table: table.assign(width=0), "column width"),
        (lambda table: table.replace("7.png", "seven.png"), "has no picture 'seven'"),
        (lambda table: table.drop(columns="left"), "left"),
    ],
)
def test_bad_labels_are_named(labelled, change, message):
    with pytest.raises(GazemixError, match=message):
        build_model("context", scenes=labelled[0], targets=change(labelled[1]))
