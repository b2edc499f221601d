import math
import tomllib

import pytest

from gazemix import GazemixError
from gazemix.protocols.geometry import Screen
from gazemix.protocols.ready_made import PROTOCOLS, protocol_text
from gazemix.protocols.study.loading import load_study
from gazemix.protocols.text import file_stem
from support.studies import edit


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_each_ready_made_protocol_loads(gazemix, tmp_path, protocol):
    assert gazemix("new", tmp_path / "study", "--protocol", protocol).status == 0
    settings = load_study(tmp_path / "study").settings
    assert (settings.bubbles is not None) == (protocol in ("paper", "bubbles", "emotions"))
    assert (settings.viewing is not None) == (protocol not in ("bubbles", "emotions"))


def test_the_papers_design_has_its_twelve_conditions(pristine_study):
    groups = load_study(pristine_study).settings.viewing.groups.values()
    assert len({(view.picture, view.question) for group in groups for view in group}) == 12


def test_the_template_names_every_setting(pristine_study):
    def keys(model):
        for name, value in model:
            if hasattr(value, "model_dump"):
                yield from keys(value)
            else:
                yield name

    text = protocol_text("paper")
    assert tomllib.loads(text)
    assert [key for key in keys(load_study(pristine_study).settings) if key not in text] == []


def test_new_leaves_an_existing_study_alone(gazemix, study_folder):
    edit(study_folder, "Car interiors", "Mine")
    for command in ("new", "demo"):
        assert "exists already" in gazemix(command, study_folder).err
    assert load_study(study_folder).settings.title == "Mine"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("exposure_s = 8", "exposure_sec = 8", ["[viewing] exposure_sec", "Did you mean 'exposure_s'"]),
        ("points = 7", "pionts = 7", ["[questions.sport] pionts", "'points'"]),
        ('{ picture = "warm-up-2" }', '{ pictur = "warm-up-2" }', ["warm_up, item 2", "'picture'"]),
        ("[screen]", "[sreen]", ["sreen", "'screen'"]),
        ("width_cm = 53.1", "", ["[screen] width_cm", "missing"]),
        ("width_cm = 53.1", "width_cm = 53,1", ["line 10", "point"]),
        ("width_cm = 53.1", "width_cm = nan", ["[screen] width_cm"]),
        ("trials = 320", "trials = 999999999", ["[bubbles] trials", "20000"]),
        (
            '"hatchback-sport", "hatchback-standard"',
            '"hatchback-sport", "hatchback-standart"',
            ["[pairs.hatchback]", "'hatchback-standard'"],
        ),
        (
            'sport = "hatchback-sport"',
            'sport = "saloon-white"',
            ["[pairs.hatchback] answers", "saloon-white"],
        ),
        (
            '"saloon-white", question = "quality"',
            '"saloon-white", question = "qualty"',
            ["[viewing.groups] A", "'quality'"],
        ),
    ],
)
def test_a_mistake_gets_its_file_place_and_cure(study_folder, old, new, words):
    edit(study_folder, old, new)
    with pytest.raises(GazemixError) as caught:
        load_study(study_folder)
    assert all(word in str(caught.value).splitlines()[0] for word in ["study.toml", *words])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_reads_the_same(study_folder, encoding):
    edit(study_folder, "Very sporty", "Très sportif à l’œil")
    clean, file = load_study(study_folder).settings, study_folder / "study.toml"
    file.write_bytes(file.read_text("utf-8").replace("\n", "\r\n").encode(encoding))
    assert load_study(study_folder).settings == clean


@pytest.mark.parametrize("title", ["겄닮뫘 순숟", "砾粗"])
def test_a_few_words_in_another_script_are_not_garbled(study_folder, title):
    edit(study_folder, "Car interiors", title)
    assert load_study(study_folder).settings.title == title


def test_patterns_and_decomposed_accents_find_their_pictures(study_folder):
    (study_folder / "images/warm-up-2.png").rename(study_folder / "images/Citroe\u0308n.PNG")
    edit(study_folder, '"warm-up-1"', '"saloon-*"')
    edit(study_folder, '"warm-up-2"', '"Citro\u00ebn"')
    study = load_study(study_folder)
    names = [view.picture for view in study.settings.viewing.session(study.pictures, "A")[0].practice]
    assert names == ["saloon-black", "saloon-white", "Citroën"]


def test_degrees_become_pixels():
    screen = Screen(width_px=1920, height_px=1080, width_cm=48, distance_cm=57.29)
    assert screen.ppd == pytest.approx(40, abs=0.01)
    width = round(2 * 57.29 * math.tan(math.radians(10)) * 40)
    assert screen.fit((6000, 3000), (20, 20)) == screen.fit((60, 30), (20, 20)) == (width, round(width / 2))
    assert screen.place((800, 600)).to_image(960, 540) == (400, 300)


def test_file_names_stay_distinct_and_harmless():
    names = [("a",), ("A",), ("a", "b"), ("a_b",), ("../a",), ("nul",), ("a/b",), ("a\\b",), ("é" * 300,)]
    stems = [file_stem(*name) for name in names]
    assert len({stem.casefold() for stem in stems}) == len(names)
    assert not any(set(stem) & set("./\\") or stem == "nul" or len(stem) > 80 for stem in stems)
