import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from gazemix.analysis.bubbles.logs import trials_from_records
from gazemix.analysis.bubbles.maps import map_trials
from gazemix.experiments.simulation.bubbles_observer import BubblesObserver, pixel_template
from gazemix.protocols.study.loading import load_study
from gazemix.workflows.planning.forecast import forecast
from gazemix.workflows.planning.pilot_advice import recommendation
from gazemix.workflows.planning.rehearsal import rehearse
from support.lab import Lab
from support.studies import configure


def observed(study, template, effect, seeds, trials):
    """Run people whose evidence comes from `template` to the share `effect`, and from anywhere for the rest."""
    (condition,) = study.settings.bubbles.conditions
    mixed = {condition.pair: effect * template + (1 - effect) * template.mean()}
    return rehearse(
        study, condition, lambda seed: BubblesObserver(mixed, study.settings.simulation, seed), seeds, trials
    )


def test_pictures_alone_give_a_range_of_power_a_length_and_a_recommendation(gazemix, folder):
    configure(folder, "bubbles", participants_per_group=1)
    done = gazemix("pilot", folder)
    assert "1 participant x 320 trials" in done.out and "an assumed effect of" in done.out
    assert "for these people only" in done.out and "Run " in done.out
    power = pd.read_csv(folder / "results/pilot/power.csv").pivot_table(
        "power", "participants", ["effect", "trials"]
    )
    assert (power.loc[6:].diff().iloc[1:] >= 0).all(axis=None)
    assert power.iloc[0, 0] < 0.1 and power.iloc[-1, -1] > 0.99
    # 330 trials of a 0.5 s dot and 1 to 3 s, three breaks of 45 s, and 3 minutes of instructions.
    lengths = pd.read_csv(folder / "results/pilot/session_length.csv").iloc[0]
    assert (lengths.least_min, lengths.most_min) == (13.5, 24.5)
    assert len(list(folder.glob("results/pilot/*/*.svg"))) == 2
    assert not (folder / "data").exists()


@pytest.mark.parametrize(
    ("same", "warning"), [(False, "Expect no local map"), (True, "pictures are the same")]
)
def test_a_pair_that_can_give_no_local_map_is_named(gazemix, folder, same, warning):
    configure(folder, "bubbles.groups", A='[{ pair = "saloon", question = "luxury" }]')
    if same:
        shutil.copy(folder / "images/saloon-white.png", folder / "images/saloon-black.png")
    done = gazemix("pilot", folder)
    assert done.out.startswith("saloon, luxury") and warning in done.out


def test_pilot_sessions_set_the_effect_and_the_length(gazemix, study_folder, monkeypatch):
    lab = Lab(study_folder, gazemix, monkeypatch)  # Its person answers in 0.8 s, whatever is shown.
    for group in "BCD":
        lab.configure("bubbles.groups", **{group: '[{ pair = "hatchback", question = "sport" }]'})
    lab.configure("bubbles", trials=400, size_deg="[12, 9]", break_every=400)
    assert lab.run("bubbles", "p1", "--pilot", "--trials", 120).status == 0
    text = (study_folder / "study.toml").read_text("utf-8")
    (study_folder / "study.toml").write_text(text[: text.index("\n[viewing")], "utf-8")
    done = lab.command("pilot")
    assert "a measured effect of" in done.out
    lengths = pd.read_csv(study_folder / "results/pilot/session_length.csv").iloc[0]
    assert lengths.least_min == pytest.approx(3 + 402 * 1.3 / 60, abs=0.05)


@pytest.mark.parametrize("effect", [0, 0.7])
def test_a_pilots_effect_is_recovered(folder, effect):
    study = load_study(folder)
    template = pixel_template(study, "hatchback")
    records = observed(study, template, effect, range(100, 106), 320)
    low, likely, high = forecast(
        study, study.settings.bubbles.conditions[0], template, records
    ).effects.values()
    assert low < likely < high < low + 0.3
    assert likely == pytest.approx(effect, abs=0.13)


def test_a_pilot_that_singles_out_one_part_of_a_diffuse_pair_is_believed(folder):
    study = load_study(folder)
    everywhere, part = np.ones((1, 30, 40), np.float32), np.zeros((1, 30, 40), np.float32)
    part[0, 8:12, 8:12] = 1
    records = observed(study, part, 0.6, [1, 2], 320)
    expected = forecast(study, study.settings.bubbles.conditions[0], everywhere, records)
    advice = recommendation(expected, 10, 320)
    assert "already shows a local region" in advice and advice.endswith("Keep the plan.")


def test_a_cameras_noise_does_not_dilute_a_local_difference(folder):
    def power():
        study = load_study(folder)
        template = pixel_template(study, "hatchback")
        (curve,) = forecast(study, study.settings.bubbles.conditions[0], template, {}, {"one": 0.5}).curves
        return curve.power(6, 60)

    clean, file = power(), folder / "images/hatchback-sport.png"
    pixels = np.array(Image.open(file).convert("RGB"))
    noisy = pixels + np.random.default_rng(0).normal(0, 8, pixels.shape)
    Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(file)
    assert 0.2 < clean < 0.8 and power() == pytest.approx(clean, abs=0.1)


def test_predicted_power_is_that_of_full_studies(folder):
    configure(folder, "classification", permutations=199)
    study = load_study(folder)
    template, (condition,) = pixel_template(study, "hatchback"), study.settings.bubbles.conditions
    (curve,) = forecast(study, condition, template, {}, {"strong": 0.7}, variation=0).curves
    trials = next(count for count in range(10, 200) if curve.power(6, count) > 0.5)
    studies = (observed(study, template, 0.7, range(seed, seed + 6), trials) for seed in range(100, 400, 6))
    found = [map_trials(trials_from_records(own), study.settings.classification).verdict for own in studies]
    assert np.mean(np.array(found) != "no evidence") == pytest.approx(0.5, abs=0.17)


def test_where_people_differ_more_of_them_beat_longer_sessions(folder):
    study = load_study(folder)
    template, (condition,) = pixel_template(study, "hatchback"), study.settings.bubbles.conditions
    (curve,) = forecast(study, condition, template, {}, {"weak": 0.3}, variation=1).curves
    assert curve.power(30, 100) > curve.power(6, 500) + 0.1
    assert curve.power(5, 600) > curve.power(6, 500)  # A claim about five people asks for less.
    assert curve.people_needed(0.01, 10_000) == 6
