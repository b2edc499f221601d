"""Sessions of blocks, cues, answers and pages, on the simulated screen of the tests' lab."""

import csv
import shutil
from collections import Counter

import pytest
from openpyxl import Workbook

from gazemix.experiments.simulation.display import Reply
from gazemix.protocols.records import Answer, BubblesTrial, Exposure, Paused, ViewingTrial
from gazemix.protocols.sessions import select_sessions
from gazemix.protocols.study.loading import load_study
from support.designs import design
from support.lab import raiser

TABLE = '[viewing.blocks.one]\ntable = "t.csv"\nkeys = { old = "f", new = "j" }\norder = "fixed"\n'


def trials(lab, participant="p1"):
    return lab.session("viewing", participant).select(ViewingTrial)


def replying(lab, reply):
    """Let `reply` give the answers, while the person does the looking."""
    see = lab.person.see
    lab.person.see = lambda scene, time_s: (see(scene, time_s), reply(scene))[1]


def test_blocks_are_counterbalanced_and_each_opens_with_its_instructions(lab):
    blocks = (
        f'[viewing.blocks.{n}]\ninstructions = ["{n} 1", "{n} 2"]\ntrials = [{{ picture = "*" }}]\n'
        for n in "xyz"
    )
    design(lab, 'order = "counterbalanced"\nparticipants_per_group = 6\n' + "".join(blocks), "ab")
    orders = []
    for person in range(6):
        lab.person.texts.clear()
        assert lab.run("viewing", person).status == 0
        orders.append(order := "".join(each.question for each in trials(lab, str(person))[::2]))
        assert [text for text in lab.person.texts if text[1:] in (" 1", " 2")] == [
            f"{n} {i}" for n in order for i in "12"
        ]
    assert len(set(orders)) == 6
    assert "by order: 1, 1, 1, 1, 1, 1" in lab.command("status").out


def test_a_table_gives_each_trial_its_cue_duration_answer_and_conditions(lab):
    design(lab, TABLE)
    (lab.folder / "t.csv").write_text(
        "Image;Cue;cue_picture;Duration (s);Correct answer;Set Size\nimages/A.png;Find it;c;0,5;F;007\nb;;;;New;12\n"
    )
    replying(lab, lambda scene: Reply("f", 2.5 if scene.panels else 2.0) if "f" in scene.keys else None)
    assert lab.run("viewing").status == 0
    first, second = trials(lab)
    assert (first.picture, first.cue, first.cue_picture, first.conditions) == (
        "a",
        "Find it",
        "c",
        {"set_size": "007"},
    )
    assert [(each.answer, each.response, each.correct) for each in (first, second)] == [
        ("old", "old", True),
        ("new", "old", False),
    ]
    times = [first.duration_s, first.response_s, second.duration_s, second.response_s]
    assert times == pytest.approx([0.5, 2.5, 2.5, 2.5], abs=0.02)
    assert first.loss == second.loss == 0 and "Find it" in lab.person.texts


def test_a_workbook_gives_the_same_trials_as_its_csv(lab):
    rows = [
        ["picture", "answer", "exposure_s", "practice", "level"],
        ["a", "old", 1.5, True, 1],
        ["b", "j", None, False, 2],
    ]
    design(lab, TABLE + TABLE.replace("one", "two").replace("csv", "xlsx"))
    with (lab.folder / "t.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    book = Workbook()
    for row in rows:
        book.active.append(row)
    book.save(lab.folder / "t.xlsx")
    one, two = load_study(lab.folder).settings.viewing.blocks.values()
    assert one.trials == two.trials and one.trials[0].practice


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ("picture\na\nbb\n", "t.csv, row 3: there is no picture named 'bb'"),
        ("picture,keys\na,\nb,old=f; new=jj\n", "t.csv, row 3, column keys: there is no key named 'jj'"),
        ("picture,answer\na,old\nb,k\n", "t.csv, row 3: no key gives the right answer 'k'"),
        ("picture,keys\na,f j\nb,f escape\n", "t.csv, row 3: the key 'escape' is [keys] stop"),
        ("picture,keys\nb,x=f; y=f\n", "t.csv, row 2: the key 'f' gives two answers"),
        ("picture,exposure_s\na,1\nb,long\n", "t.csv, row 3, column exposure_s"),
        ("picture,exposure_s\na,1\nb,4000\n", "t.csv, row 3, column exposure_s: found 4000"),
        ("picture,cue\na,\n,Look\n", "t.csv, row 3: a trial needs a `picture`"),
        ("picture,block\na,one\nb,two\n", "t.csv, row 3, column block"),
        ("picture,group\na,all\nb,B\n", "t.csv, row 3: there is no group named 'B'"),
        ("picture,exposure_ms\na,500\n", "'exposure_ms' is nearly `exposure_s`"),
        ("picture,target_left,target_top\na,1,1\n", "t.csv, row 2: a target needs all"),
        (
            "picture,target_left,target_top,target_right,target_bottom\na,.1,.1,.2,.2\n",
            "t.csv, row 2: the target",
        ),
        ("pictur\na\n", "no column 'picture'"),
    ],
)
def test_a_mistake_in_a_table_is_named_with_its_row_before_anyone_sits_down(lab, table, said):
    design(lab, TABLE)
    (lab.folder / "t.csv").write_text(table)
    for outcome in (lab.command("check", "--no-rig"), lab.run("viewing")):
        assert outcome.status == 1 and said in outcome.out + outcome.err
    assert lab.window is None


def test_a_table_from_outside_the_study_is_refused(lab):
    design(lab, TABLE.replace("t.csv", "../t.csv"))
    (lab.folder.parent / "t.csv").write_text("picture\na\n")
    assert "in the study's folder" in lab.command("check").err


def test_two_pictures_swap_sides_evenly_and_a_click_chooses_one(lab):
    pairs = ", ".join(['{ picture = "a", second = "b", answer = "left" }'] * 6)
    block = f'[viewing.blocks.one]\nkeys = {{ left = "click", right = "click" }}\nswap_sides = true\ntrials = [{pairs}]'
    design(lab, block)
    replying(lab, lambda scene: Reply("click", 1, (1200, 500)) if scene.panels else None)
    lab.run("viewing")
    assert Counter(each.pictures for each in trials(lab)) == {("a", "b"): 3, ("b", "a"): 3}
    assert all(each.response == each.second and each.correct == (each.second == "a") for each in trials(lab))
    assert trials(lab)[0].dot_offset_deg < 0.1


def test_a_click_is_right_only_on_the_target_and_a_deadline_ends_the_trial(lab):
    view = '{ picture = "a", target_box = [10, 10, 20, 20] }'
    block = 'keys = { found = "click" }\nanswer = "found"\ndeadline_s = 2\nfeedback = ["Yes", "No"]'
    design(lab, f"[viewing.blocks.one]\n{block}\ntrials = [{view}, {view}, {view}]")
    clicks = iter([(0.19, 0.25, 1), (0.8, 0.8, 1), (0.19, 0.25, 3)])

    def click(scene):
        if scene.panels:
            (x, y, delay_s), place = next(clicks), scene.panels[0].placement
            return Reply("click", delay_s, place.to_screen(x * place.width_px, y * place.height_px))
        return None

    replying(lab, click)
    lab.run("viewing")
    assert [(each.response, each.correct) for each in trials(lab)] == [
        ("found", True),
        ("found", False),
        (None, False),
    ]
    assert trials(lab)[2].duration_s == pytest.approx(2, abs=0.02)
    assert [text for text in lab.person.texts if text in ("Yes", "No")] == ["Yes", "No", "No"]


def test_a_rating_is_echoed_and_can_be_corrected(lab):
    rings = []

    def correct_the_first(scene):
        rings.extend([scene.discs] if scene.discs else [])
        return Reply("6", 1) if scene.discs and len(rings) == 1 else None

    replying(lab, correct_the_first)
    lab.run("viewing")
    assert [(each.first_rating, each.rating) for each in trials(lab)] == [(1, 6), (None, 1)]
    assert rings[0][0].centre[0] < 960 < rings[1][0].centre[0]


def test_escape_asks_and_the_session_goes_on_if_it_was_a_slip(lab):
    replying(lab, lambda scene: Reply("space", 1) if scene.keys == ("escape", "space") else None)
    lab.when(lambda scene: "1" in scene.keys, lab.escape)
    lab.during_trial(2, lab.escape, after_s=0.5)
    assert "Complete" in lab.run("viewing").out
    assert [each.already_seen for each in trials(lab)] == [False, True]
    assert sum(text.startswith("Stop the session?") for text in lab.person.texts) == 2


@pytest.mark.parametrize("task", ["bubbles", "viewing"])
def test_the_pause_key_holds_the_session_after_the_trial(lab, task):
    lab.during_trial(1, lambda: lab.window.press("p"))
    lab.run(task)
    assert [(each.trial, each.duration_s) for each in lab.session(task).select(Paused)] == [(2, 2.0)]
    assert not [each for each in lab.session(task).select(Exposure) if each.type == "interrupted"]


def test_declined_consent_stores_nothing(lab, monkeypatch):
    lab.configure("pages", consent='["About us", "Do you agree?"]')
    before = set(lab.folder.rglob("*"))
    monkeypatch.setattr("builtins.input", lambda prompt: "33" if "Age" in prompt else "")
    replying(lab, lambda scene: Reply(key, 1) if "n" in scene.keys else None)
    key = "n"
    assert "Nothing was stored" in lab.gazemix("run", "viewing", lab.folder, "--participant", "p1").out
    assert [
        path for path in set(lab.folder.rglob("*")) - before if path.is_file()
    ] == [] and not lab.host.files
    key = "y"
    lab.run("viewing")
    assert lab.session("viewing").header.consented and "About us" in lab.person.texts


def test_a_questionnaire_that_was_broken_off_resumes_and_stays_private(lab):
    lab.configure("pages.questionnaire", seen='{ ask = "Seen?", choices = ["yes", "no"] }')
    lab.configure("pages.questionnaire", tired='{ ask = "Tired?", points = 5 }')
    lab.when(lambda scene: any(label.text == "Seen?" for label in scene.labels), raiser(KeyboardInterrupt()))
    lab.run("bubbles")
    assert "unfinished" in lab.command("status").out
    assert "Complete" in lab.run("bubbles").out
    session = lab.session("bubbles")
    assert [(each.name, each.answer) for each in session.select(Answer)] == [("tired", "1"), ("seen", "yes")]
    assert len(session.select(BubblesTrial)) == 10
    lab.configure("share", answers='["tired"]')
    assert select_sessions(load_study(lab.folder)).bubbles[0].answers == {"tired": "1"}


def test_groups_of_people_are_never_dealt_out(lab, monkeypatch):
    design(lab, '[viewing.groups]\nnovices = [{ picture = "a" }]\nexperts = [{ picture = "a" }]')
    lab.configure("participants", assign='"operator"')
    assert "--group novices" in lab.run("viewing").err
    assert lab.run("viewing", "p1", "--group", "experts").status == 0
    lab.configure("participants", assign='"balanced"')
    lab.configure("participants.questions", level='{ ask = "Level", choices = ["novice", "expert"] }')
    monkeypatch.setattr("builtins.input", lambda prompt: "expert")
    assert (
        "the answer to `level`"
        in lab.gazemix("run", "viewing", lab.folder, "--participant", "p2", "--group", "novices").err
    )
    lab.gazemix("run", "viewing", lab.folder, "--participant", "p2")
    assert [lab.session("viewing", name).header.group for name in ("p1", "p2")] == ["experts", "experts"]


def test_a_later_visit_keeps_the_group_has_its_own_blocks_and_fills_no_cell(lab):
    blocks = '[viewing.blocks.learn]\nvisit = 1\ntrials = [{ picture = "a" }]\n'
    blocks += '[viewing.blocks.test]\ntrials = [{ picture = "b" }]'
    design(lab, f'{blocks}\n[viewing.groups]\nA = ["learn", "test"]\nB = ["learn", "test"]')
    lab.configure("participants", visits=2)
    assert "no first visit" in lab.run("viewing", "p1", "--visit", 2).err
    for name in ("p1", "p2"):
        lab.run("viewing", name)
    assert "--visit 2" in lab.run("viewing", "p2").err
    assert lab.run("viewing", "p2", "--visit", 2).status == 0
    later = lab.session("viewing", "p2/visit-2")
    assert (later.header.group, [each.block for each in later.select(ViewingTrial)]) == ("B", ["test"])
    assert all(words in lab.command("status").out for words in ("group B: 1 of", "1 done, still to come: p1"))
    lab.command("rename", "p2", "p3", "--reason", "typo")
    lab.command("exclude", "p3", "--visit", 1, "--reason", "tired")
    kept = select_sessions(load_study(lab.folder)).viewing
    assert [(each.participant, each.header.visit) for each in kept] == [("p1", 1), ("p3", 2)]


def test_a_session_resumes_with_the_table_that_it_began_with_and_changed_instructions_keep_sessions_apart(
    lab,
):
    design(lab, TABLE.replace("fixed", "shuffled"))
    (lab.folder / "t.csv").write_text("picture,n\n" + "".join(f"{'abc'[n % 3]},{n}\n" for n in range(9)))
    lab.run("viewing", "p1", "--pilot")
    lab.run("viewing", "p0")
    lab.during_trial(4, lab.escape)
    lab.run("viewing")
    (lab.folder / "t.csv").write_text("picture\na\n")
    assert "[viewing.blocks.one] trials" in lab.run("viewing").err
    assert [each.conditions for each in trials(lab)] == [each.conditions for each in trials(lab, "pilot/p1")]
    lab.configure("viewing.blocks.one", instructions='"Count the trees."')
    lab.run("viewing", "p2")
    (left_out,) = select_sessions(load_study(lab.folder)).left_out
    assert left_out.participant == "p2" and "instructions" in left_out.reason


def test_each_category_has_its_own_staircase(lab):
    for name in ("x-1", "x-2", "y-1", "z-1"):
        shutil.copy(lab.folder / "images/saloon-white.png", lab.folder / f"images/{name}.png")
    keys = {name: f'{{ key = "{n}", pictures = ["{name}-*"] }}' for n, name in enumerate("xyz", 1)}
    lab.configure("bubbles.sets.cars", **keys)
    lab.configure("bubbles.groups", A='[{ set = "cars", question = "sport" }]')
    lab.configure("bubbles", by_category="true", trials=10)
    replying(lab, lambda scene: Reply("1", 1) if scene.panels else None)
    lab.run("bubbles")
    main = [each for each in lab.session("bubbles").select(BubblesTrial) if each.phase == "main"]
    assert Counter((each.pair, each.category) for each in main) == {
        (f"cars/{name}", name): 10 for name in "xyz"
    }
    last = {each.category: len(each.centres) for each in main}
    assert last["x"] < 25 < last["y"] == last["z"]
