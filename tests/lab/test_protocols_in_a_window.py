"""Each ready-made design runs to its end in a real window, with real keys, clicks and typing."""

import pytest

from gazemix.protocols.log import read_session
from gazemix.protocols.records import Answer, ViewingTrial
from gazemix.workflows.lab.new import new_study
from support.screen import virtual_screen
from support.sitter import shorten, sit
from support.studies import configure, edit

SHOWN = {
    "blocks": "How well off is this village?",
    "memory": "F: old          J: new",
    "search": "Find the ball",
    "preference": "What was it about?",
    "emotions": "1 happy     2 sad     3 angry     4 afraid     5 surprised     6 disgusted",
}


@pytest.fixture(scope="module")
def screen():
    with virtual_screen(480, 270) as screen:
        yield screen


@pytest.mark.parametrize("protocol", SHOWN)
def test_a_protocol_runs_to_its_end(screen, tmp_path, protocol):
    folder, task = (
        new_study(tmp_path / "study", protocol).parent,
        "bubbles" if protocol == "emotions" else "viewing",
    )
    shorten(folder, protocol)
    configure(folder, "screen", width_px=480, height_px=270)
    if protocol == "preference":
        edit(folder, 'left = "left", right = "right"', 'left = "click", right = "click"')
        configure(folder, "pages", consent='"Do you agree?"')
        configure(folder, "pages.questionnaire", about='{ ask = "What was it about?" }')
    options = ("--participant", "p1", "--pilot", "--yes", *["--mouse"] * (task == "viewing"))
    output, scenes = sit(
        screen, tmp_path / "scenes", "run", task, folder, *options, typed="Pictures, 2 of them"
    )
    session = read_session(folder / f"data/pilot/p1/{task}.jsonl")
    assert "Complete" in output and session.header.is_complete(session.records[-1].summary)
    assert any(SHOWN[protocol] in scene["texts"] for scene in scenes)
    if protocol == "preference":
        assert all(
            each.response == each.second and each.click == pytest.approx((330, 145), abs=1)
            for each in session.select(ViewingTrial)
        )
        assert session.header.consented and session.select(Answer)[0].answer == "Pictures, 2 of them"
