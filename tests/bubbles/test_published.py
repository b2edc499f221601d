"""Answers that others have published."""

import math

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from gazemix import classification_map
from gazemix.analysis.bubbles.stat4ci import stat4ci
from support.bubbles import peak
from support.needs import reference_data

MOUTH, EYES = (246, 338), [(181, 201), (315, 201)]


def toolbox_demo(name):
    folder = reference_data("stat4ci")
    plane, mask = (np.array(Image.open(folder / file), float) for file in (name, "faceMask.tif"))
    face = mask > mask.mean()
    face = face if face[128, 128] else ~face
    return stat4ci((plane - plane[~face].mean()) / plane[~face].std(), face, 20)


def test_stat4ci_gives_the_papers_thresholds_and_both_eyes():
    result = toolbox_demo("GenderCi.tiff")
    assert result.pixel_threshold == pytest.approx(3.30, rel=0.002)
    assert result.cluster_size_px == pytest.approx(861.7, rel=0.002)
    eyes = [cluster for cluster in result.clusters if cluster.cluster_test]
    assert [cluster.area_px for cluster in eyes] == [993, 932]
    assert [cluster.z for cluster in eyes] == pytest.approx([4.25, 3.86], abs=0.01)


def test_stat4ci_finds_the_mouth_for_expression():
    (mouth,) = (cluster for cluster in toolbox_demo("ExnexCi.tiff").clusters if cluster.cluster_test)
    assert (mouth.area_px, mouth.z) == (1747, pytest.approx(5.32, abs=0.01))


def test_stat4ci_on_a_whole_picture_and_for_rough_maps():
    flat, everywhere = np.zeros((256, 256)), np.ones((256, 256), bool)
    smooth = stat4ci(flat, everywhere, 20)
    assert (smooth.pixel_threshold, smooth.cluster_size_px) == pytest.approx((3.4718, 1218.53), abs=0.01)
    assert smooth.clusters == ()
    assert stat4ci(flat, everywhere, 0.5).pixel_threshold == pytest.approx(4.808, abs=0.001)  # Bonferroni.


@pytest.mark.parametrize("method", ["model", "classic"])
def test_real_people_use_the_mouth_for_emotion_and_an_eye_for_gender(method):
    folder = reference_data("bubbles-faces")
    trials, bubbles = pd.read_csv(folder / "trials.csv"), pd.read_csv(folder / "bubbles.csv.gz")
    for task, places in (("emotion", [MOUTH]), ("gender", EYES)):
        own = trials[trials.task == task]
        result = classification_map(
            own,
            bubbles[bubbles.trial_id.isin(own.trial_id)],
            (497, 497),
            8.49,
            region=folder / "search_mask.png",
            method=method,
            permutations=200,
        )
        assert result.verdict == "local" and result.clusters.p_people[0] < 0.02
        for found in (peak(result.map), result.clusters.loc[0, ["x", "y"]]):
            assert min(math.dist(found, place) for place in places) < 35
