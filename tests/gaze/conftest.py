import pytest

from gazemix.analysis.io.sessions import session_gaze
from gazemix.protocols.log import read_session
from gazemix.protocols.records import ViewingTrial
from gazemix.protocols.study.loading import load_study
from support.recordings import write_pictures

GEOMETRY = ("--width-cm", 53, "--distance-cm", 55.357)  # 35 pixels per degree.


class Lab:
    """A folder with `raw/` for recordings, the pictures a, b and Citroën, and the study they come into."""

    def __init__(self, folder, gazemix):
        self.raw, self.study, self.folder, self.gazemix = folder / "raw", folder / "study", folder, gazemix
        self.pictures = write_pictures(folder / "pictures", "a.png", "b.png", "Citroën.png")

    def bring_in(self, *options, status=0):
        outcome = self.gazemix("import", self.study, self.raw, "--images", self.pictures, *GEOMETRY, *options)
        assert outcome.status == status, outcome.err
        return outcome.out + outcome.err

    def write(self, name, text):
        (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
        return path

    def session(self, participant="p1"):
        return read_session(self.study / "data" / participant / "viewing.jsonl")

    def trials(self, participant="p1"):
        return self.session(participant).select(ViewingTrial)

    def gaze(self, participant="p1"):
        return session_gaze(self.session(participant), load_study(self.study))


@pytest.fixture
def lab(tmp_path, gazemix):
    return Lab(tmp_path, gazemix)
