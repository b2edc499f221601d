"""The tabular formats that gazemix knows, each described for the one reader of tables. The first that fits is taken."""

import re
from dataclasses import replace

from gazemix.analysis.gaze.recording import PARTICIPANT_NAMES
from gazemix.analysis.io.formats.description import FixationColumns, Flag, Position, TableFormat, column
from gazemix.analysis.io.tables import Sheet

_UNIT = "(s|secs?|seconds|ms|msec|milliseconds|[uμ]s|microseconds|ns)?"
_YES, _NO = "[1-9].*|true|yes", "0|false|no"
_MARKERS = ("events?", "messages? msg", "markers?", "triggers?")
_CLOCK = r"-?\d[\d.,]*"

# SR Research

_DATA_VIEWER = TableFormat(
    name="Data Viewer fixation report",
    signs=("currentfix(x|duration)",),
    typical=(
        "CURRENT_FIX_X",
        "CURRENT_FIX_Y",
        "CURRENT_FIX_DURATION",
        "RECORDING_SESSION_LABEL",
        "TRIAL_INDEX",
    ),
    cure="Export a Fixation Report with CURRENT_FIX_X and CURRENT_FIX_Y, or a Sample Report with GAZE_X and GAZE_Y.",
    time_units=("ms",),
    from_zero=True,
    eye="eyeused",
    fixations=FixationColumns(
        index="currentfixindex",
        position=(Position("currentfix{axis}"),),
        start="currentfixstart",
        end="currentfixend",
        duration="currentfixduration",
    ),
    participant=f"recordingsessionlabel datafile {PARTICIPANT_NAMES}",
    trial="trialindex triallabel",
    variables="(?!(current|previous|next|last)(fix|sac)|{side}(gaze|pupil|in|vel|acc|fix|sacc)|average|htarget"
    "|resolution|sample(index|message|input|button)).*",
)
_DATA_VIEWER_SAMPLES = replace(
    _DATA_VIEWER,
    name="Data Viewer sample report",
    signs=("recordingsessionlabel samplemessage", "{side}gazex averagegazex"),
    typical=("LEFT_GAZE_X", "RIGHT_GAZE_X", "AVERAGE_GAZE_X", "SAMPLE_MESSAGE"),
    time="timestamp",
    from_zero=False,
    whole_ms=True,
    gaze=(Position("{side}gaze{axis}"),),
    pupil="{side}pupilsize",
    eye="",
    lost=(Flag("{side}inblink", _YES),),
    fixations=None,
    messages=("samplemessage",),
)
_DATA_VIEWER_OTHER = replace(
    _DATA_VIEWER,
    name="Data Viewer report",
    signs=("currentsacamplitude currentmsgtext ialabel recordingsessionlabel",),
)

# Gazepoint

_GAZEPOINT = TableFormat(
    name="Gazepoint export",
    signs=("[fblr]pogx",),
    typical=("FPOGX", "FPOGY", "BPOGX", "BPOGY", "LPOGX", "RPOGX", "CNT", "MEDIA_NAME"),
    time=r"time\d*",
    time_units=("s",),
    gaze=(Position("{s}pog{axis}", "fraction"), Position("fpog{axis}", "fraction")),
    pupil="{s}pmm {s}pd",
    lost=(Flag("{s}pogv", _NO, "LR"), Flag("bpogv fpogv", _NO, "B"), Flag("{s}pmmv {s}pv", _NO, "")),
    fixations=FixationColumns(
        rows=(Flag("fpogv", _YES),),
        index="fpogid fpogs",
        position=(Position("fpog{axis}", "fraction"),),
        start="fpogs",
        duration="fpogd",
        duration_unit="s",
        growing=True,
    ),
    messages=("user",),
    held=True,
    picture="medianame",
    anchor="fit",
)

# Tobii

_PX = "(dacspx|adcspx|px)?"
_TOBII_VALID = "[01]|valid|true"  # Old models write 0 and 1 where they are sure of the eye. New ones write 1.
_TOBII = TableFormat(
    name="Tobii export",
    signs=("gazepoint{side}?x.* (mapped)?fixationpointx.* gazeeventtype eyemovementtype",),
    typical=(
        *("Recording timestamp", "Recording timestamp [ms]", "Recording timestamp [μs]", "Participant name"),
        *("RecordingTimestamp", "ParticipantName", "ValidityLeft", "Validity left", "FixationIndex"),
        *("FixationDuration", "GazePointX", "GazePointXLeft", "MappedFixationPointX"),
    ),
    cure="Export it again with the gaze points or the fixation points, in pixels or in MCS norm.",
    time=" ".join(name + _UNIT for name in ("recordingtimestamp", "timestamp", "time", r"\w+timestamp")),
    time_units=("ms", "us"),
    gaze=(
        Position(f"gazepoint{{side}}{{axis}}{_PX} gazepoint{{axis}}({{side}}|{{s}})"),
        Position(f"gazepoint{{axis}}{_PX}"),
        Position("gazepoint{side}{axis}mcspx", on_picture=True),
        Position("gazepoint{axis}mcspx mappedgazedatapoint{axis}", on_picture=True),
        Position("gazepoint{side}{axis}mcsnorm", "fraction", on_picture=True),
        Position("gazepoint{axis}mcsnorm", "fraction", on_picture=True),
    ),
    origin=None,
    pupil="pupil(diameter|size)?({side}|{s})(mm)?",
    valid=(Flag("validity({side}|{s})(eye)?", _TOBII_VALID),),
    glasses="gyrox.* gazepoint3dx.* mappedeyemovementtype.*",
    sensor=Flag("sensor", "eye tracker"),
    samples="measured",
    fixations=FixationColumns(
        rows=(Flag("eyemovementtype gazeeventtype", "fixation"),),
        index="eyemovementtypeindex fixationindex fixnumber",
        position=(
            Position(f"fixationpoint{{axis}}{_PX}"),
            Position("fixationpoint{axis}mcspx mappedfixationpoint{axis}", on_picture=True),
            Position("fixationpoint{axis}mcsnorm", "fraction", on_picture=True),
        ),
        duration=f"(gazeevent|eyemovementevent|fixation)?duration{_UNIT}",
    ),
    messages=(
        *("event", "studioevent", "externalevent", "keypressevent", "mouseevent"),
        *("eventvalue", "descriptor", "studioeventdata", "externaleventvalue"),
    ),
    participant="participant(name)?",
    session="recordingname",
    picture="(presented)?medianame presentedstimulusname stimuliname",
    box=tuple(
        f"(presented)?media{part}{_PX}" for part in ("pos(ition)?x", "pos(ition)?y", "width", "height")
    ),
    splits="presentedstimulusname",
)
_PRO_LAB_METRICS = TableFormat(
    name="table of Pro Lab's metrics",
    signs=("toi", "interval", "recording"),
    cure="Give a Data Export instead.",
)
_PYGAZE_TOBII = TableFormat(
    name="PyGaze's Tobii log",
    signs=("gazepointxleft", "timestamp"),
    title=r"pygaze \w+ report|Recording resolution[\t;,]",
    typical=("GazePointYLeft", "GazePointXRight", "ValidityRight"),
    time="timestamp",
    time_units=("ms",),
    gaze=(Position("gazepoint{axis}{side}"),),
    origin=None,
    pupil="pupil(size)?{side}",
    valid=(Flag("validity{side}", _TOBII_VALID),),
    samples="measured",
    messages=("event",),
    aside=rf"[A-Za-z]|\t*$|{_CLOCK}\t+[^\t]+\t*$",
    said=rf"(?P<time>{_CLOCK})\t+(?P<text>[^\t]+)\t*$",
)
_PSYCHOPY_TOBII = replace(
    _PYGAZE_TOBII,
    name="PsychoPy Tobii controller's file",
    title="Event recording mode|PsychoPy units|Session Start",
    gaze=(Position("gazepoint{axis}{side}", None),),
    origin="centre",
    samples="unmarked",  # The position beside a message is interpolated.
)
_TOBII_SDK = TableFormat(
    name="Tobii SDK's table",
    signs=("{side}gazepointondisplayareax? {s}gazepos2dx",),
    typical=(
        "device_time_stamp",
        "system_time_stamp",
        "left_gaze_point_on_display_area",
        "LGazePos2dx",
        "LValidity",
    ),
    time=f"time(stamp)?{_UNIT} devicetimestamp \\w+timestamp{_UNIT}",
    gaze=(
        Position("{side}gazepointondisplayarea{axis} {s}gazepos2d{axis}", "fraction"),
        Position("{side}gazepointondisplayarea", "fraction"),
    ),
    pupil="{side}pupildiameter {s}pupildm",
    valid=(Flag("{side}gazepointvalid(ity)?", "1|true"), Flag("{s}validity", "[01]")),
    lost=(Flag("{side}pupilvalid(ity)?", _NO, ""),),
    samples="measured",
    messages=_MARKERS,
    held=True,
    participant=PARTICIPANT_NAMES,
    trial="trial(id|index|number|nr|no)?",
    variables="(?!{side}(gaze|pupil|eye)|{s}(eye|gaze|pupil)|.*timestamp).*",
)
_E_PRIME = TableFormat(
    name="E-Prime gazedata",
    signs=("xgazepos{side}eye gazepointpositiondisplayx{side}eye",),
    typical=("TETTime", "RTTime", "XGazePosLeftEye", "XGazePosRightEye", "GazePointPositionDisplayXLeftEye"),
    time="tettime rttimemicro rttime",
    gaze=(Position("{axis}gazepos{side}eye gazepointpositiondisplay{axis}{side}eye", "fraction"),),
    pupil="(diameterpupil|pupildiameter){side}eye",
    valid=(Flag("gazepointvalidity{side}eye", "1|true"), Flag("validity{side}eye", "[01]")),
    participant="subject",
    session="session",
    trial="trial(id|index|number|nr|no)? runningsample",
    variables="(?!.*{side}eye|id$|cursor|(tet|rt)time|timestamp).*",
)

# The Eye Tribe, through PyGaze

_EYE_TRIBE = TableFormat(
    name="PyGaze's EyeTribe log",
    signs=("rawx", "avgx", "psize"),
    typical=("rawx", "rawy", "avgx", "avgy", "psize"),
    time="time",
    time_units=("ms",),
    gaze=(Position("raw{axis}"),),
    pupil="psize",
    valid=(Flag("state", r"\d*[13579]"),),  # The lowest bit says that gaze was tracked.
    aside=r"[A-Za-z]|\t*$",
    said=r"MSG\t[^\t]*\t(?P<time>\d*)\t(?P<text>.*?)\t*$",
)

# SMI

_SMI_SAMPLES = TableFormat(
    name="SMI samples",
    signs=("{s}(por|raw)xpx", "time"),
    typical=("L POR X [px]", "L POR Y [px]", "R POR X [px]", "R POR Y [px]", "B POR X [px]", "Time", "Type"),
    cure="Convert the IDF again with the gaze position (POR).",
    time="time",
    time_units=("us",),
    gaze=(Position("{s}por{axis}px"),),
    pupil="{s}(pupil|mapped)diametermm {s}diax?px",
    lost=(Flag("{s}eventinfo", "blink"),),
    fixations=FixationColumns(rows=(Flag("{s}eventinfo", "fixation"),)),
    aside=r"\d+\tMSG\t",
    said=r"(?P<time>\d+)\tMSG\t(?:(?P<trial>\d+)\t)?(?:# Message:)?(?P<text>[^\t]*)",
    trial="trial",
    picture="stimulus",
)
_SMI_EVENTS = TableFormat(
    name="SMI events",
    signs=("eventtype", "locationx"),
    typical=("Event Type", "Location X", "Location Y"),
    time_units=("us",),
    eye="eventtype",
    fixations=FixationColumns(
        position=(Position("location{axis}"),),
        start="start",
        end="end",
        duration="duration",
        duration_unit="us",
    ),
    aside="(?!Fixation)",
    said=r"UserEvent\t(?P<trial>\d+)\t\d+\t(?P<time>\d+)\t(?:# Message:)?(?P<text>.*?)\t*$",
    trial="trial",
)
_BEGAZE_SAMPLES = TableFormat(
    name="BeGaze raw data",
    signs=("pointofregard({side}|binocular)xpx",),
    typical=("RecordingTime [ms]", "Point of Regard Right X [px]", "Point of Regard Left X [px]"),
    time="recordingtimems",
    time_units=("ms",),
    gaze=(Position("pointofregard{side}{axis}px"),),
    pupil="pupildiameter{side}mm pupilsize{side}xpx",
    lost=(Flag("category{side}", "blink"),),
    sensor=Flag("categorygroup", "eye"),
    samples="placed",
    fixations=FixationColumns(rows=(Flag("category{side}", "fixation|visual intake"),), index="index{side}"),
    messages=("content", "annotationname"),
    held=True,
    participant="participant subject",
    trial="trial",
    picture="stimulus",
    variables="(?!category|index|pupil|pointofregard|aoi|gaze|eyepos|mouse|scroll|annotation|export|.*time).*",
)
_BEGAZE_EVENTS = replace(
    _BEGAZE_SAMPLES,
    name="BeGaze event statistics",
    signs=("eventstart(trial|raw)timems (fixation|visualintake)positionxpx eyelr",),
    typical=("Event Start Trial Time [ms]", "Fixation Position X [px]", "Fixation Start [ms]", "Position X"),
    cure="Export it again with the fixation positions.",
    time="",
    from_zero=True,
    gaze=(),
    eye="eyelr",
    glasses="visualintakepositionxpx",
    fixations=FixationColumns(
        rows=(Flag("category", "fixation|visual intake"),),
        index="index number",
        position=(Position("(fixation|visualintake)?position{axis}(px)?"),),
        start="(event|fixation)start(trialtime)?ms eventstartrawtimems",
        end="(event|fixation)end(trialtime)?ms eventendrawtimems",
        duration="(event|fixation)durationms",
    ),
    variables="(?!category|fixation|visualintake|saccade|event|average|dispersion|aoi|mouse|scroll|annotation"
    "|export|.*time).*",
)

# Pupil Labs

_SURFACE = "The surface is taken to be the whole screen."
_PUPIL_CORE = TableFormat(
    name="Pupil Labs' gaze on a surface",
    signs=("xnorm", "onsu?rf"),
    typical=("gaze_timestamp", "x_norm", "y_norm", "on_surf", "norm_pos_x", "norm_pos_y"),
    time="gazetimestamp",
    unordered=True,
    gaze=(Position("{axis}norm", "fraction"),),
    origin="bottom-left",
    confidence="confidence",
    note=_SURFACE,
)
_PUPIL_CORE_FIXATIONS = TableFormat(
    name="Pupil Labs' fixations on a surface",
    signs=("normposx", "starttimestamp", "onsu?rf"),
    time_units=("s",),
    unordered=True,
    origin="bottom-left",
    note=_SURFACE,
    fixations=FixationColumns(
        index="(fixation)?id",
        position=(Position("normpos{axis}", "fraction"),),
        start="starttimestamp",
        duration="duration",
        duration_unit=None,
        averaged=True,
    ),
)
_PUPIL_CORE_SCENE = replace(
    _PUPIL_CORE,
    name="Pupil Core's gaze",
    signs=("normposx", "basedata", "(gaze)?timestamp"),
    time="(gaze)?timestamp",
    gaze=(Position("normpos{axis}", "fraction"),),
    glasses="normposx",
    note="",
)
_NEON = TableFormat(
    name="Pupil Labs' gaze on a surface",
    signs=("timestampns", "gazepositiononsurfacexnormalized xnorm"),
    typical=("timestamp [ns]", "start timestamp [ns]", "fixation id", "recording id"),
    time="timestampns",
    gaze=(
        Position("gazepositiononsurface{axis}normalized {axis}norm", "fraction"),
        Position("gazepositioninreferenceimage{axis}px gaze{axis}px"),
    ),
    lost=(Flag("blinkid", _YES), Flag("worn", _NO)),
    note=_SURFACE,
    fixations=FixationColumns(index="fixationid"),
    participant="recordingid",
)
_NEON_FIXATIONS = TableFormat(
    name="Pupil Labs' fixations on a surface",
    signs=("starttimestampns", "fixation(positiononsurface)?xnormalized"),
    note=_SURFACE,
    fixations=FixationColumns(
        index="fixationid",
        position=(
            Position("fixation(positiononsurface)?{axis}normalized", "fraction"),
            Position("fixation{axis}px"),
        ),
        start="starttimestampns",
        end="endtimestampns",
        duration="durationms",
    ),
    participant="recordingid",
)
_REFERENCE = "Positions are pixels of the reference image, which is taken to be the whole screen."
_PUPIL_LABS = (
    _NEON,
    _NEON_FIXATIONS,
    replace(
        _NEON,
        name="Pupil Labs' gaze on an image",
        signs=("gazepositioninreferenceimagexpx",),
        note=_REFERENCE,
    ),
    replace(
        _NEON_FIXATIONS,
        name="Pupil Labs' fixations on an image",
        signs=("fixationdetectedinreferenceimage",),
        note=_REFERENCE,
    ),
    replace(_NEON, name="Pupil Labs' gaze", signs=("timestampns", "gazexpx"), glasses="gazexpx", note=""),
    replace(
        _NEON_FIXATIONS,
        name="Pupil Labs' fixations",
        signs=("starttimestampns", "fixationxpx"),
        glasses="fixationxpx",
        note="",
    ),
    _PUPIL_CORE,
    _PUPIL_CORE_FIXATIONS,
    _PUPIL_CORE_SCENE,
    TableFormat(
        name="table of Pupil Core's eye cameras",
        signs=("pupiltimestamp", "eyeid"),
        cure="Export a surface from Pupil Player, and give its gaze_positions_on_surface file.",
    ),
    replace(
        _PUPIL_CORE_FIXATIONS,
        name="Pupil Core's fixations",
        signs=("normposx", "starttimestamp", "dispersion"),
        glasses="normposx",
        note="",
    ),
)

# iMotions

_IMOTIONS = TableFormat(
    name="iMotions export",
    signs=("etgaze{side}x sourcestimuliname",),
    typical=("SourceStimuliName", "SlideEvent", "ET_GazeLeftx", "ET_GazeRightx", "GazeLeftx", "EventSource"),
    time="timestamp",
    time_units=("ms",),
    gaze=(Position("(et)?gaze{side}{axis}"), Position("(et)?gaze{axis}")),
    pupil="(et)?pupil{side}",
    valid=(Flag("(et)?validity{side}(eye)?", "[01]|valid|"),),
    glasses="etgaze3dx etgyrox",
    samples="placed",
    fixations=FixationColumns(
        index="fixation(index|seq)", position=(Position("fixation{axis}"),), duration="fixationduration"
    ),
    messages=("slideevent", "markername", "markerdescription", "livemarker", "markertext"),
    held=True,
    participant="respondent(name)? name",
    picture="sourcestimuliname stimulusname",
    carried=True,
    blank=Flag("slidetype", ".*interslide"),
    anchor="fit",
    variables="(respondent)?(group|gender|age) stimuliblock",
)
_OLD_IMOTIONS = replace(
    _IMOTIONS,
    signs=("gaze{side}?x", "eventsource", "stimulusname"),
    time="timesignal timestamp",
    sensor=Flag("eventsource", r"(.*\|)?(et|eye ?track[^|]*)(\|.*)?"),  # Other rows repeat the last gaze.
)

# PsychoPy's ioHub. `iohub.py` brings its HDF5 file into these columns.

IOHUB = TableFormat(
    name="PsychoPy ioHub's samples",
    signs=("({side})?pupilmeasure1", "({side})?gazex"),
    typical=("left_gaze_x", "left_pupil_measure1", "pupil_measure1"),
    time="time",
    time_units=("s",),
    restarts=False,
    gaze=(Position("{side}gaze{axis}", None), Position("gaze{axis}", None)),
    origin="centre",
    pupil="{side}pupilmeasure1 pupilmeasure1",
    eye="eye",
    lost=(Flag("status", "2[02]", "L"), Flag("status", "22?", "R"), Flag("status", "2[02]?", "B")),
    trial="trial(index)?",
    variables="(?!({side})?(gaze|pupil|eyecam|angle|raw|ppd|velocity)|.*(time|id)$|delay|confidence|type).*",
)

# Anyone's own table

_GAZE = "(gaze|eye|gazepos|pos)?{axis}(pos|position)?(px|pix|pixels?)?"
_PUPIL = "pupil(size|diameter|area)?(mm|px)?"
_EITHER = "({side}|{s})(eye)?NAME NAME({side}|{s})(eye)? NAME"
PLAIN = TableFormat(
    name="table of samples",
    signs=(),
    typical=("t_ms", "t", "time", "timestamp", "eye", "x", "y", "pupil", "onset_ms", "duration_ms"),
    time=f"tms (t|time|timestamps?){_UNIT}",
    restarts=False,
    gaze=(
        Position("{axis} (gaze)?{axis}(px|pix|pixels?)?", None),
        Position(_EITHER.removesuffix(" NAME").replace("NAME", _GAZE), None),
        Position(_GAZE, None),
    ),
    origin=None,
    pupil=_EITHER.replace("NAME", _PUPIL) + " (?!b){s}p",
    eye="eye",
    lost=(
        Flag(_EITHER.replace("NAME", "(is|in)?blink(ing|id)?"), f"{_YES}|blink"),
        Flag(_EITHER.replace("NAME", "(is)?(gaze)?valid"), f"{_NO}|invalid"),
        Flag(_EITHER.replace("NAME", "(gaze)?validity"), "[234]|false|no|invalid"),
    ),
    unsure=_EITHER.replace("NAME", "(gaze)?validity"),
    confidence=_EITHER.replace("NAME", "confidence"),
    messages=_MARKERS,
    held=True,
    participant=PARTICIPANT_NAMES,
    session="session",
    trial="trial trial(id|index|number|nr|no)",
    splits="image picture",
    variables=".*",
)
PLAIN_FIXATIONS = TableFormat(
    name="table of fixations",
    cure="Name the columns of their positions x and y.",
    signs=(),
    time_units=("ms",),
    restarts=False,
    eye="eye",
    fixations=FixationColumns(
        position=(Position("{axis}"),), start="onsetms", end="offsetms", duration="durationms"
    ),
    participant=PARTICIPANT_NAMES,
    session="session",
    trial="trial",
    variables=".*",
)

EXPORTS = (
    *(_DATA_VIEWER, _DATA_VIEWER_SAMPLES, _DATA_VIEWER_OTHER, _GAZEPOINT, _IMOTIONS, _OLD_IMOTIONS),
    *(
        _PSYCHOPY_TOBII,
        _PYGAZE_TOBII,
        replace(_PYGAZE_TOBII, signs=("gazepointxleft", "pupilvalidityleft"), title=""),
        _TOBII_SDK,
        _E_PRIME,
        _PRO_LAB_METRICS,
        _TOBII,
        _EYE_TRIBE,
    ),
    *(_SMI_SAMPLES, _SMI_EVENTS, _BEGAZE_SAMPLES, _BEGAZE_EVENTS, *_PUPIL_LABS, IOHUB),
)
TYPICAL = tuple(name for each in EXPORTS for name in each.typical)


def export_format(sheet: Sheet) -> TableFormat | None:
    """Return the format of a table that a tracker's software wrote, or None for any other."""
    if sheet.find("x") and sheet.find("y"):  # Someone has made it a plain table.
        return None
    above = "\n".join(sheet.preamble)
    fitting = (each for each in EXPORTS if all(column(sheet, sign) for sign in each.signs))
    return next((each for each in fitting if re.search(each.title, above)), None)
