import cv2
import numpy as np
import pytest
from sklearn.cluster import MeanShift

from gazemix.analysis.gaze.density import Grid, other_observers
from gazemix.analysis.mixture.factors import edge_clusters, silhouette_map, sobel_edges, to_density
from gazemix.stimuli.pictures import load_picture
from gazemix.stimuli.scenes import draw_scene
from support.fixations import built_in_maps
from support.needs import reference_data

GRID = Grid((400, 300), 14)


def squares():
    picture = np.full((300, 400, 3), 128, np.uint8)
    for x, y in [(80, 70), (300, 100), (190, 230)]:
        cv2.rectangle(picture, (x - 12, y - 12), (x + 11, y + 11), (250, 250, 250), -1)
    return picture


def test_infomax_clusters_are_those_of_mean_shift():
    edges = sobel_edges(squares(), GRID)
    ours = edge_clusters(edges, GRID, 3)
    theirs = MeanShift(bandwidth=3 * GRID.ppd, bin_seeding=True).fit(np.argwhere(edges)[:, ::-1] + 0.5)
    assert ours[np.argsort(ours[:, 0])] == pytest.approx(
        np.array(sorted(theirs.cluster_centers_.tolist())), abs=3
    )


def test_each_factor_is_a_density_and_a_blank_picture_has_only_two():
    maps = built_in_maps(np.asarray(draw_scene("saloon-white")), 38)
    assert list(maps) == ["random", "centrality", "saliency", "infomax"]
    assert [density.sum() for density in maps.values()] == pytest.approx([1] * 4, abs=1e-5)
    assert list(built_in_maps(np.full((30, 40, 3), 77, np.uint8), 10)) == [
        "random",
        "centrality",
    ]


def test_silhouette_includes_enclosed_background_and_needs_a_plain_one():
    picture = np.full((300, 400, 3), 255, np.uint8)
    cv2.circle(picture, (150, 150), 80, (20, 20, 90), 10)
    density = silhouette_map(picture, GRID)
    assert GRID.look_up(density, np.array([[150.0, 150], [350, 50]])) == pytest.approx(
        [400 * 300 / (np.pi * 85**2), 0], rel=0.03
    )
    assert silhouette_map(np.asarray(draw_scene("saloon-white")), Grid((1200, 900), 38)) is None


def test_no_chart_has_a_silhouette():
    for file in (reference_data("taskvis") / "images").iterdir():
        picture = load_picture(file)
        assert silhouette_map(picture, Grid(picture.shape[1::-1], 32)) is None, file.name


def test_a_fixation_in_the_corner_keeps_its_whole_count():
    density = GRID.fixation_map(np.array([[0.0, 0.0], [200, 150]]), 1, np.array([2.0, 1.0]))
    assert (density[:20, :20].sum(), density.sum()) == pytest.approx((2 / 3, 1), abs=1e-4)


def test_widening_adds_no_centre_bias():
    assert GRID.blur(GRID.uniform(), 3) == pytest.approx(GRID.uniform(), rel=1e-4)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [("clip", [0, 1 / 5, 4 / 5]), ("square", [0, 1 / 17, 16 / 17]), ("half-peak", [0, 0, 1])],
)
def test_signed_maps_become_densities(rule, expected):
    assert to_density(np.array([[-2.0, 1, 4]]), rule)[0] == pytest.approx(expected)
    assert to_density(np.array([[-2.0, 0]]), rule) is None


def test_the_ceiling_never_uses_a_participants_own_fixations():
    xy = np.array([[50.0, 50], [50, 50], [300, 200], [300, 200]])

    def others(*people):
        folds = other_observers(GRID, xy, np.array(people), np.ones(4))
        return np.hstack([GRID.look_up(maps, xy[own]) for own, maps in folds])

    assert others(0, 0, 1, 1).max() < 1e-3
    assert others(0, 1, 0, 1)[1] == pytest.approx([400 * 300 / (2 * np.pi * 14**2) / 2] * 4, rel=0.03)
