"""One planted viewing, as each tracker's software would write it.

Each trial rests on four places for 400 ms each. Gaze is lost for 100 ms in the third, and the pupil is 3.125.
"""

import io
import json
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from pyarrow import csv

SCREEN = (1920, 1080)
FOUR = np.array([(960, 540), (600, 300), (1300, 400), (800, 800)], float)
PUPIL = 3.125


class Viewing:
    """One trial's samples. `t` runs from its start, and `clock` on through the trials, both in milliseconds."""

    def __init__(self, number, rate_hz=60, rounds=1):
        self.number, self.picture = number, f"{'ab'[(number - 1) % 2]}.png"
        self.t = np.arange(round(1.6 * rounds * rate_hz)) * 1000 / rate_hz
        self.start = 1000 + (1600 * rounds + 1400) * (number - 1)
        self.clock = self.start + self.t
        self.which = (self.t.round(3) // 400).astype(int)
        self.index = self.which + 1 + 4 * rounds * (number - 1)
        self.lost = (self.t.round(3) % 1600 >= 950) & (self.t.round(3) % 1600 < 1050)
        self.fix_x, self.fix_y = FOUR[self.which % 4].T
        noise = np.random.default_rng(number).normal(0, 1, (2, len(self.t)))
        self.x, self.y = (FOUR[self.which % 4].T + noise).round(2)
        self.firsts = np.flatnonzero(np.diff(self.which, prepend=-1))

    def unless_lost(self, values, code):
        return np.where(self.lost, code, values)

    def gaze(self, code, frame=lambda x, y: (x, y)):
        return [self.unless_lost(np.round(axis, 5), code) for axis in frame(self.x, self.y)]

    def eyes(self, names, *values, sides=("Left", "Right")):
        """Give the same values to both eyes. Each name has {} for the side."""
        return {name.format(side): each for side in sides for name, each in zip(names.split("|"), values)}  # noqa: B905

    def pupil(self, code):
        return self.unless_lost(PUPIL, code)

    def fixations(self):
        """Return each fixation's number, start within the trial, x and y."""
        return (
            self.index[self.firsts],
            400 * self.which[self.firsts],
            self.fix_x[self.firsts],
            self.fix_y[self.firsts],
        )


def assert_the_four(fixations, times=2):
    """The third fixation may be parted by the loss within it."""
    xy = fixations[["x", "y"]].to_numpy()
    moved = np.append(True, np.hypot(*np.diff(xy, axis=0).T) > 20)
    np.testing.assert_allclose(xy[moved], np.tile(FOUR, (times, 1)), atol=1.5)


def fractions(x, y):
    return x / SCREEN[0], y / SCREEN[1]


def centred(x, y):
    return x - SCREEN[0] / 2, SCREEN[1] / 2 - y


def upward(x, y):
    return x / SCREEN[0], 1 - y / SCREEN[1]


def micro(t_ms):
    return np.rint(1000 * t_ms).astype(int)


def data_viewer_samples(v):
    said = np.where(v.t == 0, f"image_onset {v.picture}", ".")
    gaze = [np.where(v.lost, ".", axis.astype(str)) for axis in (v.x, v.y)]
    return (
        {"RECORDING_SESSION_LABEL": "p1", "TRIAL_INDEX": v.number, "TIMESTAMP": v.clock.round(1)}
        | v.eyes("{}_GAZE_X|{}_GAZE_Y|{}_PUPIL_SIZE", *gaze, v.pupil(0), sides=("LEFT", "RIGHT"))
        | {"SAMPLE_MESSAGE": said}
    )


def data_viewer_fixations(v):
    index, start, x, y = v.fixations()
    names = [f"CURRENT_FIX_{name}" for name in ("INDEX", "START", "DURATION", "X", "Y")]
    labels = {"RECORDING_SESSION_LABEL": "p1", "TRIAL_INDEX": v.number, "file": v.picture}
    return labels | dict(zip(names, (index, start, 400, x, y), strict=True))


def gazepoint(v):
    fixing = dict(zip(("FPOGX", "FPOGY"), np.round(fractions(v.fix_x, v.fix_y), 5), strict=True))
    fixing |= {
        "FPOGS": v.which * 400 / 1000,
        "FPOGD": ((v.t - 400 * v.which) / 1000).round(5),
        "FPOGID": v.index,
    }
    best = dict(zip(("BPOGX", "BPOGY", "BPOGV"), (*v.gaze(0, fractions), v.unless_lost(1, 0)), strict=True))
    pupils = v.eyes("{}PMM|{}PMMV", PUPIL, v.unless_lost(1, 0), sides="LR")
    return {"MEDIA_NAME": v.picture, "TIME": (v.t / 1000).round(5)} | fixing | {"FPOGV": 1} | best | pupils


def pro_lab(v, suffix="", frame=lambda x, y: (x, y)):
    positions = (*v.gaze(np.nan, frame), *np.round(frame(v.fix_x, v.fix_y), 5))
    names = [f"{kind} point {axis}{suffix}" for kind in ("Gaze", "Fixation") for axis in "XY"]
    return (
        {"Recording timestamp": micro(v.clock), "Sensor": "Eye Tracker", "Participant name": "p1"}
        | {"Recording resolution height": 1080, "Recording resolution width": 1920, "Event": ""}
        | v.eyes("Pupil diameter {}|Validity {}", v.pupil(np.nan), v.unless_lost("Valid", "Invalid"))
        | {"Presented Media name": v.picture, "Eye movement type": "Fixation", "Gaze event duration": 400}
        | {"Eye movement type index": v.index}
        | dict(zip(names, positions, strict=True))
    )


def tobii_sdk(v):
    x, y = v.gaze(np.nan, fractions)
    pairs = np.char.add(np.char.add("(", x.astype(str)), np.char.add(np.char.add(", ", y.astype(str)), ")"))
    names = "{}_gaze_point_on_display_area|{}_gaze_point_validity|{}_pupil_diameter"
    return (
        {"device_time_stamp": micro(v.clock), "system_time_stamp": micro(v.clock) + 7 * 10**10}
        | v.eyes(names, pairs, v.unless_lost(1, 0), v.pupil(np.nan), sides=("left", "right"))
        | {"event": np.where(v.t == 0, v.picture, "")}
    )


def e_prime(v):
    names = "XGazePos{}Eye|YGazePos{}Eye|DiameterPupil{}Eye|Validity{}Eye"
    return (
        {"Subject": "p1", "Session": 1, "ID": np.arange(len(v.t)), "TETTime": v.clock.round(2)}
        | v.eyes(names, *v.gaze(-1, fractions), v.pupil(-1), v.unless_lost(0, 4))
        | {"TrialId": v.number, "Picture": v.picture}
    )


def e_prime_3(v):
    names = "GazePointPositionDisplayX{}Eye|GazePointPositionDisplayY{}Eye|PupilDiameter{}Eye|GazePointValidity{}Eye"
    gaze = [np.where(v.lost, "-1.#IND0", axis.astype(str)) for axis in v.gaze(0, fractions)]
    return (
        {"Subject": "p1", "RTTime": v.clock.astype(int), "RTTimeMicro": micro(v.clock)}
        | v.eyes(names, *gaze, v.pupil(-1), v.unless_lost(1, 0))
        | {"RunningSample": v.number, "Image": v.picture}
    )


def pygaze_tobii(v):
    return (
        {"TimeStamp": v.clock.round(3), "Event": ""}
        | v.eyes("GazePointX{}|GazePointY{}|Validity{}", *v.gaze(-1), v.unless_lost(1, 0))
        | v.eyes("PupilSize{}|PupilValidity{}", v.pupil(-1), v.unless_lost(1, 0))
    )


def psychopy_tobii(v, frame=centred):
    names = "GazePointX{}|GazePointY{}|Pupil{}|Validity{}"
    return {"TimeStamp": v.t.round(1)} | v.eyes(
        names, *v.gaze(np.nan, frame), v.pupil(np.nan), v.unless_lost(1, 0)
    )


def eye_tribe(v):
    x, y = v.gaze(0)
    state = {"fix": v.unless_lost("True", "False"), "state": v.unless_lost(7, 8)}
    when = {"timestamp": "2027-01-04 10:00:01.000", "time": v.clock.astype(int)}
    return when | state | {"rawx": x, "rawy": y, "avgx": x, "avgy": y, "psize": v.pupil(0)}


def smi_samples(v):
    names = "{} Mapped Diameter [mm]|{} POR X [px]|{} POR Y [px]"
    return {"Time": micro(v.clock), "Type": "SMP", "Trial": v.number} | v.eyes(
        names, v.pupil(0), *v.gaze(0), sides="LR"
    )


def smi_events(v):
    index, start, x, y = (np.repeat(each, 2) for each in v.fixations())
    times = {"Start": micro(v.start + start), "End": micro(v.start + start + 400), "Duration": 400_000}
    kinds = {
        "Event Type": np.tile(["Fixation L", "Fixation R"], len(x) // 2),
        "Trial": v.number,
        "Number": index,
    }
    return kinds | times | {"Location X": x, "Location Y": y, "Dispersion X": 20, "Dispersion Y": 20}


def begaze_samples(v):
    names = "Category {}|Index {}|Pupil Diameter {} [mm]|Point of Regard {} X [px]|Point of Regard {} Y [px]"
    return (
        {"RecordingTime [ms]": v.clock.round(3), "Trial": f"Trial{v.number:03}", "Stimulus": v.picture}
        | {"Participant": "p1", "Category Group": "Eye"}
        | v.eyes(
            names,
            v.unless_lost("Fixation", "Blink"),
            v.index,
            v.pupil(0),
            *v.gaze(0),
            sides=("Right", "Left"),
        )
    )


def begaze_events(v):
    index, start, x, y = v.fixations()
    return (
        {"Trial": f"Trial{v.number:03}", "Stimulus": v.picture, "Participant": "p1", "Category": "Fixation"}
        | {"Eye L/R": "Right", "Index": index, "Event Start Trial Time [ms]": start}
        | {"Event End Trial Time [ms]": start + 400, "Event Duration [ms]": 400}
        | {"Fixation Position X [px]": x, "Fixation Position Y [px]": y}
    )


def pupil_core(v):
    x, y = v.gaze(1.7, upward)
    times = {"world_timestamp": (v.clock // 33 * 0.033).round(3), "gaze_timestamp": (v.clock / 1000).round(6)}
    return times | {
        "x_norm": x,
        "y_norm": y,
        "on_surf": v.unless_lost("True", "False"),
        "confidence": v.unless_lost(0.98, 0.1),
    }


def pupil_core_fixations(v):
    index, start, x, y = (
        np.repeat(each, 3) for each in v.fixations()
    )  # A row for each frame of the scene camera.
    x, y = np.round(upward(x + np.tile([-2, 0, 2], len(x) // 3), y), 6)
    times = {"fixation_id": index, "start_timestamp": (v.start + start) / 1000, "duration": 400.0}
    return times | {"dispersion": 1.1, "norm_pos_x": x, "norm_pos_y": y, "on_surf": "True"}


def neon(v):
    names = [f"gaze position on surface {axis} [normalized]" for axis in "xy"]
    return (
        {"section id": "s", "recording id": "p1", "timestamp [ns]": 1000 * micro(v.clock) + 17 * 10**17}
        | {"gaze detected on surface": v.unless_lost("True", "False")}
        | dict(zip(names, v.gaze(np.nan, fractions), strict=True))
        | {"fixation id": v.index}
    )


def imotions(v):
    names = "ET_Gaze{}x|ET_Gaze{}y|ET_Pupil{}|ET_Validity{}"
    return (
        {
            "Row": np.arange(len(v.t)),
            "Timestamp": v.clock.round(4),
            "SlideEvent": "",
            "SourceStimuliName": v.picture[0],
        }
        | v.eyes(names, *v.gaze(-1), v.pupil(-1), v.unless_lost(0, 4))
        | {"Fixation Index": v.index, "Fixation X": v.fix_x, "Fixation Y": v.fix_y, "Fixation Duration": 400}
    )


def old_imotions(v):
    return (
        {
            "StudyName": "s",
            "Name": "p1",
            "StimulusName": v.picture[0],
            "SlideType": "TestImage",
            "EventSource": "ET",
        }
        | {"Timestamp": "20270104_100000000", "TimeSignal": v.clock.astype(int)}
        | v.eyes("Gaze{}x|Gaze{}y|Pupil{}|Validity{}", *v.gaze(-1), v.pupil(-1), v.unless_lost(0, 4))
    )


def iohub_samples(v):
    names = "{}_gaze_x|{}_gaze_y|{}_pupil_measure1"
    return (
        {"session_id": 1, "time": (v.clock / 1000).round(6)}
        | v.eyes(names, *v.gaze(0.5, centred), v.pupil(0), sides=("left", "right"))
        | {"status": v.unless_lost(0, 22)}
    )


def webgazer(v):
    seen = zip(
        v.x[~v.lost].round().tolist(),
        v.y[~v.lost].round().tolist(),
        v.t[~v.lost].round().tolist(),
        strict=True,
    )
    gaze = json.dumps([{"x": int(x), "y": int(y), "t": int(t)} for x, y, t in seen], separators=(",", ":"))
    about = {
        "trial_type": "image-keyboard-response",
        "trial_index": [v.number],
        "stimulus": f"img/{v.picture}",
    }
    return about | {"webgazer_data": gaze}


def own_table(v):
    gaze = v.eyes("{}_X|{}_Y|{}_P", *v.gaze(np.nan), v.pupil(np.nan), sides="LR")
    return {"time_ms": v.clock.round(2)} | gaze | {"Event": np.where(v.t == 0, v.picture, "")}


def no_header(v):
    return dict(zip("123", (v.clock.round(), *v.gaze(0)), strict=True))


def asc(v):
    x, y = (np.where(v.lost, "   .", np.char.mod("%7.1f", axis)) for axis in (v.x, v.y))
    clock = np.char.mod("%.1f", v.clock)
    return (
        {"t": clock}
        | v.eyes("{}x|{}y|{}p", x, y, np.where(v.lost, "    0.0", "  3.125"))
        | {"flags": "....."}
    )


@dataclass(frozen=True)
class Export:
    """How a program writes a file, and what each of its trials then holds."""

    file: str
    columns: Callable
    eyes: str = "LR"
    delimiter: str = "\t"
    above: str = ""
    header: str = "once"  # Or "each" trial, or "never".
    before: Callable = lambda v: ""
    after: Callable = lambda v: ""
    fixations: int = 0
    messages: int = 0
    pupil: bool = True
    pictures: bool = True
    options: dict = field(default_factory=dict)

    def parts(self, trials=2, **sampling):
        yield self.above.encode()
        for number in range(1, trials + 1):
            viewing = Viewing(number, **sampling)
            columns = self.columns(viewing)
            if self.header == "each" or (self.header == "once" and number == 1):
                yield (self.delimiter.join(columns) + "\n").encode()
            yield self.before(viewing).encode() + rows(columns, self.delimiter) + self.after(viewing).encode()

    def text(self, **sampling):
        return b"".join(self.parts(**sampling)).decode()

    def write(self, folder, **sampling):
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / self.file).open("wb") as file:
            file.writelines(self.parts(**sampling))
        return folder / self.file


def rows(columns, delimiter):
    arrays = np.broadcast_arrays(*columns.values())
    table = pa.table([pa.array(each.copy(), from_pandas=True) for each in arrays], list(columns))
    quoted = delimiter == "," and any("," in str(each[0]) for each in arrays)
    options = csv.WriteOptions(
        include_header=False, delimiter=delimiter, quoting_style="needed" if quoted else "none"
    )
    csv.write_csv(table, text := io.BytesIO(), options)
    return text.getvalue()


_PYGAZE = "pygaze initiation report start\ndisplay resolution: 1920x1080\npygaze initiation report end\n"
_CONTROLLER = (
    "Recording date:\t2027/01/04\nRecording resolution:\t1920 x 1080\nEvent recording mode:\tSeparated\n\n"
)
_IDF = "## [iView]\n## Sample Rate:\t60\n## Subject:\tp1\n## Calibration Area:\t1920\t1080\n## \n"
_EVENTS = (
    "[BeGaze]\nSubject:\tp1\n\nTable Header for Fixations:\n"
    "Event Type\tTrial\tNumber\tStart\tEnd\tDuration\tLocation X\tLocation Y\tDispersion X\tDispersion Y\n\n"
    "Table Header for Blinks:\nEvent Type\tTrial\tNumber\tStart\tEnd\tDuration\n\n"
    "Table Header for User Events:\nEvent Type\tTrial\tNumber\tStart\tDescription\n\n"
)
_IMOTIONS = (
    "#INFO\n#Respondent Name,p1\n#METADATA\n#Channel identifier,Timestamp,ET_GazeLeftx,ET_GazeRightx\n#DATA\n"
)
_ASC = "** CONVERTED FROM p1.edf\n**\n\nMSG\t1 DISPLAY_COORDS 0 0 1919 1079\n"
_BLOCK = "MSG\t{0} TRIALID {1}\nSTART\t{0} \tLEFT\tRIGHT\tSAMPLES\tEVENTS\nMSG\t{0} !V IMGLOAD FILL {2}\n"

EXPORTS = {
    "EyeLink ASC": Export(
        "p1.asc",
        asc,
        above=_ASC,
        header="never",
        before=lambda v: _BLOCK.format(v.start, v.number, v.picture),
        after=lambda v: f"END\t{v.clock[-1] + 1:.0f} \tSAMPLES\tEVENTS\n",
        messages=2.5,
    ),
    "Data Viewer samples": Export("p1.txt", data_viewer_samples, messages=1),
    "Data Viewer fixations": Export("p1.xls", data_viewer_fixations, "", fixations=4),
    "Gazepoint": Export("p1_all_gaze.csv", gazepoint, "B", ",", fixations=4),
    "Tobii Pro Lab": Export("p1.tsv", pro_lab, "B", fixations=4),
    "Tobii Pro Lab, MCS norm": Export(
        "p1.tsv", lambda v: pro_lab(v, " (MCSnorm)", fractions), "B", fixations=4
    ),
    "Tobii SDK": Export("p1.csv", tobii_sdk, delimiter=",", messages=1),
    "E-Prime 2": Export("p1.gazedata", e_prime),
    "E-Prime 3": Export("p1.txt", e_prime_3),
    "PyGaze, Tobii": Export(
        "p1.tsv",
        pygaze_tobii,
        above=_PYGAZE,
        before=lambda v: f"{v.start}\tstart_trial\n",
        after=lambda v: (
            f"{v.clock[-1] + 9:.1f}\tvar picture {v.picture}\n{v.clock[-1] + 10:.1f}\tstop_trial\n"
        ),
        messages=3,
    ),
    "PsychoPy Tobii controller": Export(
        "p1.tsv",
        psychopy_tobii,
        above=_CONTROLLER + "Session Start\n",
        header="each",
        after=lambda v: f"TimeStamp\tEvent\n0.0\t{v.picture}\nSession End\n\nSession Start\n",
        messages=1,
    ),
    "PyGaze, EyeTribe": Export(
        "p1.tsv",
        eye_tribe,
        "B",
        before=lambda v: f"MSG\t2027-01-04 10:00:01.000\t{v.start}\tstart_trial\n",
        after=lambda v: f"MSG\t2027-01-04 10:00:02.600\t{v.clock[-1]:.0f}\tvar picture {v.picture}\n",
        messages=2,
    ),
    "SMI samples": Export(
        "p1 Samples.txt",
        smi_samples,
        above=_IDF,
        before=lambda v: f"{1000 * v.start}\tMSG\t{v.number}\t# Message: {v.picture}\n",
        messages=1,
    ),
    "SMI events": Export(
        "p1 Events.txt",
        smi_events,
        "",
        above=_EVENTS,
        header="never",
        before=lambda v: f"UserEvent\t{v.number}\t1\t{1000 * v.start}\t# Message: {v.picture}\n",
        after=lambda v: (
            f"Blink L\t{v.number}\t1\t{1000 * (v.start + 1600)}\t{1000 * (v.start + 1700)}\t100000\n"
        ),
        fixations=8,
        messages=1,
    ),
    "BeGaze raw data": Export("p1.txt", begaze_samples, fixations=8),
    "BeGaze event statistics": Export("p1.txt", begaze_events, "", fixations=4),
    "Pupil Core surface": Export(
        "gaze_positions_on_surface_p1.csv", pupil_core, "B", ",", pupil=False, pictures=False
    ),
    "Pupil Core fixations": Export(
        "fixations_on_surface_p1.csv", pupil_core_fixations, "", ",", fixations=4, pictures=False
    ),
    "Neon surface": Export("gaze.csv", neon, "B", ",", fixations=4, pupil=False, pictures=False),
    "iMotions": Export("p1.csv", imotions, delimiter=",", above=_IMOTIONS, fixations=4),
    "iMotions 6": Export("p1.txt", old_imotions),
    "ioHub samples": Export("p1.csv", iohub_samples, delimiter=",", pictures=False),
    "jsPsych WebGazer": Export("p1.csv", webgazer, "B", ",", pupil=False),
    "A table of one's own": Export("p1.csv", own_table, delimiter=",", messages=1),
    "A table with no header": Export(
        "p1.csv",
        no_header,
        "B",
        ",",
        header="never",
        pupil=False,
        pictures=False,
        options={"time": 1, "x": 2, "y": 3},
    ),
}


def write_iohub(path, sessions=1, eye=None, **sampling):
    """Write ioHub's HDF5 file with two trials in each session. With `eye`, ioHub's number of it, it is monocular."""
    import h5py

    tables = {name: [] for name in ("samples", "messages", "fixations")}
    for session in range(1, sessions + 1):
        for v in (Viewing(number, **sampling) for number in range(1, 3)):
            columns = iohub_samples(v) | {"session_id": session}
            if eye:
                columns = {
                    name.removeprefix("left_"): each for name, each in columns.items() if "right" not in name
                }
                columns |= {"eye": eye, "status": v.unless_lost(0, 2)}
            _, start, x, y = v.fixations()
            x, y = centred(x, y)
            ends = {"time": (v.start + start + 400) / 1000, "eye": eye or 21, "duration": 0.4}
            said = {"time": [v.start / 1000 + 0.25], "msg_offset": -0.25, "text": np.array(v.picture, "S64")}
            tables["samples"].append(columns)
            tables["fixations"].append(
                {"session_id": session} | ends | {"average_gaze_x": x, "average_gaze_y": y}
            )
            tables["messages"].append({"session_id": session} | said)
    names = {
        "samples": f"events/eyetracker/{'Mon' if eye else 'Bin'}ocularEyeSampleEvent",
        "messages": "events/experiment/MessageEvent",
        "fixations": "events/eyetracker/FixationEndEvent",
    }
    codes = np.array([f"p{number}" for number in range(1, sessions + 1)], "S24")
    tables["people"], names["people"] = (
        [{"session_id": 1 + np.arange(sessions), "code": codes}],
        "session_meta_data",
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    with h5py.File(path, "w") as file:
        for kind, parts in tables.items():
            records = [
                np.rec.fromarrays(np.broadcast_arrays(*part.values()), names=list(part)) for part in parts
            ]
            file[f"data_collection/{names[kind]}"] = np.concatenate(records)
        file[f"data_collection/events/eyetracker/{'Bin' if eye else 'Mon'}ocularEyeSampleEvent"] = np.empty(
            0, [("time", "f8")]
        )
    return path
