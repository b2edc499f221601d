import numpy as np
import pytest

from gazemix import GazemixError, build_model, saliency_map
from gazemix.analysis.pretrained import TEXT_BACKBONE, VISION_BACKBONE
from support.displays import PPD, rank, save
from support.searches import ERRANDS, named_things, shapes


def test_an_example_finds_its_shape_in_another_colour_size_and_rotation():
    rng, before, after = np.random.default_rng(0), [], []
    for wanted, others in ("star", ["disc", "triangle", "square"]), ("disc", ["star", "triangle", "square"]):
        picture, places = shapes(rng, [wanted, *others * 4][:12])
        example, _ = shapes(rng, [wanted], columns=1)
        before.append(rank(saliency_map(picture, PPD).values, places))
        after.append(rank(saliency_map(picture, PPD, "similar", example=example).values, places))
    assert max(after) <= 2 < 4 < np.mean(before)


@pytest.mark.parametrize(("task", "wanted"), [*ERRANDS.items(), ("trouver de quoi boire", "glass of water")])
def test_the_words_of_a_task_lift_the_thing_that_it_needs(tmp_path, task, wanted):
    picture, places, regions = named_things(np.random.default_rng(len(task)), wanted)
    guided = saliency_map(save(picture, tmp_path / "room.png"), PPD, "meaning", regions=regions, task=task)
    assert rank(guided.values, places) == 1


def test_the_command_reads_regions_as_a_french_spreadsheet_saves_them(gazemix, tmp_path):
    picture, _, regions = named_things(np.random.default_rng(1), "dog")
    room, regions = save(picture, tmp_path / "room.png"), regions.replace("keys", "clés")
    regions.assign(image="room.png").to_csv(
        tmp_path / "r.csv", sep=";", decimal=",", encoding="cp1252", index=False
    )
    options = ["--model", "meaning", "--regions", tmp_path / "r.csv", "--task", "find the pet"]
    assert gazemix("saliency", room, *options, "--ppd", PPD, "--out", tmp_path / "maps").status == 0
    expected = saliency_map(room, PPD, "meaning", regions=regions, task="find the pet")
    np.testing.assert_array_equal(np.load(tmp_path / "maps" / "room.npy"), expected)


def test_mistakes_with_regions_and_backbones_are_named(tmp_path):
    picture, _, regions = named_things(np.random.default_rng(2), "dog")
    with pytest.raises(GazemixError, match="no region is listed for the picture 'rooms'"):
        saliency_map(save(picture, tmp_path / "rooms.png"), PPD, "meaning", regions=regions, task="sit")
    with pytest.raises(GazemixError, match="Give its file"):
        saliency_map(picture, PPD, "meaning", regions=regions, task="sit")
    with pytest.raises(GazemixError, match="task is empty"):
        build_model("meaning", regions=regions, task=" ")
    with pytest.raises(GazemixError, match="not a model of text"):
        build_model("meaning", regions=regions, task="sit", backbone=VISION_BACKBONE)
    with pytest.raises(GazemixError, match="not a vision transformer"):
        build_model("similar", example=picture, backbone=TEXT_BACKBONE)
