import numpy as np
import pytest
from sklearn.linear_model import Ridge
from support import write_streets

import passerby
from passerby.training.cascades import blocks, hog_cascade, shf, shf_paper, stages
from passerby.training.cascades.patches import Patch, least_squares_margins, variable_size_patches
from passerby.training.cascades.samples import score_windows
from passerby.training.cascades.trees import boost_trees
from passerby.training.corpus import complete


@pytest.fixture(scope="module")
def streets(tmp_path_factory):
    return [write_streets(tmp_path_factory.mktemp("streets"), count, seed) for seed, count in enumerate((24, 6))]


@pytest.fixture
def small_recipes(monkeypatch):
    local = [patch for patch in variable_size_patches() if shf_paper.is_local(patch)]
    monkeypatch.setattr(shf_paper, "variable_size_patches", lambda: local[::40])
    monkeypatch.setattr(shf_paper, "RANDOM_NEGATIVES", 400)
    monkeypatch.setattr(shf_paper, "MINING_ROUNDS", 1)
    monkeypatch.setattr(hog_cascade, "BLOCKS_TRIED", 8)
    monkeypatch.setattr(stages, "NEGATIVES_PER_STAGE", 400)
    monkeypatch.setattr(shf, "COARSE_ROUNDS", ((8, 2, 0.6),) * 3 + ((32, 2, 0.4),))
    monkeypatch.setattr(shf, "FINE_ROUNDS", ((32, 2, 0.4),))
    monkeypatch.setattr(shf, "FINE", shf.FINE._replace(height=56, person_height=44.0))


@pytest.mark.usefixtures("small_recipes")
@pytest.mark.parametrize("method", ["shf", "shf-paper", "hog", "hog-cascade"])
def test_each_recipe_learns_to_find_people_in_new_pictures(method, streets, tmp_path):
    model = passerby.train(streets[0], method, tmp_path / "model.npz", seed=1)
    assert passerby.evaluate(streets[1], tmp_path / "model.npz").ap50 > 0.5
    assert (model.method, model.provenance["seed"], model.provenance["datasets"][0]["pictures"]) == (method, 1, 24)


@pytest.mark.usefixtures("small_recipes")
def test_a_seed_gives_the_same_model(streets, tmp_path):
    first, second = (passerby.train(streets[0], "hog-cascade", tmp_path / "model.npz").arrays for _ in range(2))
    assert all(np.array_equal(first[key], second[key]) for key in first)


def test_there_are_5031_blocks_from_12x12_to_64x128():
    sizes = [rectangle[2:] for rectangle in set(blocks.variable_size_rectangles())]
    assert (len(sizes), min(sizes), max(sizes)) == (5031, (12, 12), (128, 64))
    assert len(variable_size_patches()) == 3947


def test_least_squares_margins_are_those_of_ridge_regression_on_the_patch():
    windows = np.random.default_rng(0).integers(256, size=(300, 5, 4, 16), dtype=np.uint8)
    labels = windows[:, 2, 1, 3] > 100
    (found,) = least_squares_margins(windows, labels, [Patch(1, 1, 3, 2)])
    features = windows[:, 1:4, 1:3, :9].reshape(300, -1) / 150
    expected = Ridge(alpha=100).fit(features, 2.0 * labels - 1).predict(features)
    assert found == pytest.approx(expected - expected.mean(), abs=1e-4)


def test_the_410_are_the_most_accurate_of_the_local_patches():
    patches = [Patch(0, 0, 32, 16), Patch(0, 0, 9, 4), *(Patch(number, 0, 8, 8) for number in range(500))]
    chosen = shf_paper.weak_classifier_selection(patches, np.r_[0, 0, np.linspace(0.5, 0.1, 500)])
    assert [patch.top for patch in chosen] == list(range(499, 89, -1))


def test_key_patches_are_22_and_14_and_near_copies_come_last():
    apart = [Patch(top, left, 3, 3) for top in range(0, 30, 3) for left in range(0, 15, 3)]
    near_copy = Patch(0, 0, 3, 4)
    assert shf_paper.key_patches([apart[0], near_copy, *apart[1:]]) == (apart[:22], apart[25:39])
    assert shf_paper.key_patches([apart[0], near_copy, apart[1], apart[30]])[0] == [apart[0], apart[1], near_copy]


def test_an_shf_is_the_sum_of_confidence_times_result():
    shfs = shf_paper.Shfs(np.array([[0, 2, 0], [0, 1, 2]]), np.array([[2, 3, 0], [2, 10, 3]]))
    assert shf_paper.shf_values(shfs, np.array([[1, -1], [0.5, 0], [-2, 4]])).tolist() == [[-4, 10], [1, 10]]


def test_confidence_is_the_mean_accuracy_of_the_blocks_over_a_cell():
    confidence = shf_paper.confidence_map([Patch(0, 0, 3, 3), Patch(1, 1, 3, 3)], np.array([0.1, 0.3]))
    assert confidence.diagonal()[:5] == pytest.approx([0.9, 0.8, 0.8, 0.7, 0])
    assert shf_paper.patch_confidence(confidence, Patch(0, 0, 3, 3)) == pytest.approx(5 * 0.9 + 4 * 0.8)


def test_every_shf_spans_both_regions_and_193_remain():
    shfs = shf_paper.spatial_haar_like_features(22, [1.0] * 36)
    assert len(shfs.patches) == 22 * 14 + 231 * 14 + 22 * 91
    assert all(patches[used > 0].min() < 22 <= patches[used > 0].max() for patches, used in zip(*shfs, strict=True))
    assert len(shf_paper.clustering(np.random.default_rng(0).normal(size=(400, 50)), np.arange(50) < 25)) == 193


def test_a_stump_has_the_least_weighted_error():
    labels, weights = np.array([False, True, False, True]), np.array([0.3, 0.1, 0.4, 0.2])
    assert stages.best_stump(np.array([1.0, 2, 3, 4]), labels, weights) == pytest.approx((3.5, 0.1))


def test_a_stage_stops_when_it_meets_its_rates():
    labels = np.arange(2000) < 1000
    table = np.random.default_rng(0).normal(size=(30, 2000)) + 0.6 * labels
    stage, floor, _ = stages.boost_stage(stages.least_error_chooser(table, labels), labels, shf_paper.RULES)
    passes = sum(np.where(table[index] > threshold, vote, -vote) for index, threshold, vote in stage) >= floor
    assert passes[labels].mean() >= 0.98
    assert passes[~labels].mean() <= 0.7
    assert 1 < len(stage) < 20


def test_trees_learn_a_difference_between_two_patches():
    random = np.random.default_rng(0)
    windows = random.integers(256, size=(4000, 3, 3, 16), dtype=np.uint8)
    labels = windows[:, 0, 1, 5] > windows[:, 2, 2, 5]
    trees, shfs = boost_trees(windows[:3000][labels[:3000]], windows[:3000][~labels[:3000]], 4, 1, 0.5, random)
    assert ((score_windows(trees, shfs, windows[3000:])[0] > 0) == labels[3000:]).mean() > 0.97


def test_the_teacher_adds_people_and_ignore_regions_but_no_duplicates():
    seen = passerby.Detections(
        [[1, 0, 41, 100], [100, 0, 140, 100], [200, 0, 240, 100], [300, 0, 340, 100]], [0.99, 0.95, 0.6, 0.2]
    )
    people, ignored = complete(np.array([[0.0, 0, 40, 100]]), np.empty((0, 4)), seen)
    assert (people[:, 0].tolist(), ignored[:, 0].tolist()) == ([0, 100], [200])
