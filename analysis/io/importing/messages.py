"""What messages in Data Viewer's protocol say: pictures, interest areas and variables, and of which trial."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

import numpy as np

from gazemix.analysis.gaze.recording import NamedPicture
from gazemix.analysis.gaze.trace import Flags, Floats, Indices
from gazemix.analysis.io.files import as_utf8, read_bytes
from gazemix.protocols.errors import GazemixError

Message = tuple[float, str]
Begin = tuple[
    int | None, float, str
]  # A trial's first message if it has a mark of its own, its time and its name.

_NUMBER = r"-?\d+(?:\.\d*)?"
_ENDING = r"\.(?:png|jpe?g|bmp|tiff?|webp|gif)"
_IMAGE = re.compile(rf"(?i)IMGLOAD\s+(FILL|TOP_LEFT|CENTER)\s+(.+?)((?:\s+{_NUMBER}){{0,4}})")
_AREA = re.compile(rf"(?i)(?:{_NUMBER}\s+){{0,2}}(RECTANGLE|ELLIPSE|FREEHAND)\s+(\S+)\s+(.*)")
_BOX = re.compile(rf"((?:{_NUMBER}[\s,]*){{4}})(?<![\d.](?=[\d.]))(.*)")
_CORNERS = re.compile(rf"((?:{_NUMBER}\s*,\s*{_NUMBER}\s*){{3,}})(.*)")
_VARIABLE = re.compile(r"(?:(?:!V\s+)?TRIAL_VAR|var|VAR)\s+(\S+)\s*(.*)")
PICTURE_FILE = re.compile(rf"(?i)[^\s=:,;'\"]+{_ENDING}\b")
_ELLIPSE_CORNERS = 64
_ABOUT_A_TRIAL = re.compile(r"(?:!V\s+)?(IMGLOAD|IAREA|DRAW_LIST|TRIAL_VAR_DATA|(?:TRIAL_VAR|var|VAR)\s+\S+)")
_TRIAL_OVER = re.compile(r"(?i)TRIAL_RESULT|TRIAL OK|(?:stop|end)[_ ]trial(?![a-z])|trial[_ ]end\b")


def rectangle(opposite: Floats) -> Floats:
    """Return a rectangle's four corners, given two opposite ones (2 x 2)."""
    return np.column_stack([opposite[[0, 1, 1, 0], 0], opposite[[0, 0, 1, 1], 1]])


@dataclass
class Said:
    """What a trial's messages have said so far. Files that they name are sought from `folder`."""

    folder: Path
    labels: list[str]  # Of TRIAL_VAR_LABELS, which hold for the whole recording.
    shown: list[NamedPicture] = field(default_factory=list)
    cleared_ms: list[float] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    areas: list[tuple[str, Floats]] = field(default_factory=list)
    missing_files: list[str] = field(default_factory=list)

    @staticmethod
    def variable_in(text: str) -> str | None:
        """Return the name of the variable that a message gives."""
        return found[1] if (found := _VARIABLE.fullmatch(text)) else None

    def hear(self, t_ms: float, text: str) -> None:
        if variable := _VARIABLE.fullmatch(text):
            self.variables[variable[1]] = variable[2]
            return
        command = text.removeprefix("!V").strip()
        word, *rest = command.split(None, 1) or [""]
        match word, "".join(rest):
            case "TRIAL_VAR_LABELS", names:
                self.labels[:] = names.split()
            case "TRIAL_VAR_DATA", values:
                self.variables |= dict(zip(self.labels, values.split(), strict=False))
            case "IAREA", area if area.upper().startswith("FILE"):
                for line in self._lines(area[4:].strip(), ".ias"):
                    self._area(line)
            case "IAREA", area:
                self._area(area)
            case "DRAW_LIST", name:  # Experiment Builder's list of what it drew, each line with its offset.
                for line in self._lines(name, ".vcl"):
                    if timed := re.match(rf"({_NUMBER})\s+(.*)", line):
                        self._drawn(t_ms - float(timed[1]), timed[2])
            case _:
                self._drawn(t_ms, command)

    def _drawn(self, t_ms: float, command: str) -> None:
        if image := _IMAGE.fullmatch(command):
            numbers = [float(number) for number in image[3].split()]
            at = (numbers[0], numbers[1]) if len(numbers) >= 2 else None
            size = (numbers[2], numbers[3]) if len(numbers) == 4 and min(numbers[2:]) > 0 else None
            self.shown.append(NamedPicture(image[2].strip("\"'"), image[1].lower(), at, size, t_ms))  # type: ignore[arg-type]
        elif command.startswith("CLEAR"):
            self.cleared_ms.append(t_ms)
        elif named := PICTURE_FILE.search(command):
            whole = [command] * (0 < named.start() < named.end() == len(command))  # A name may hold blanks.
            self.shown += [NamedPicture(file, t_ms=t_ms) for file in (named[0], *whole)]

    def _area(self, text: str) -> None:
        if not (area := _AREA.fullmatch(text.strip())):
            return
        shape = area[1].upper()
        if not (found := (_CORNERS if shape == "FREEHAND" else _BOX).fullmatch(area[3])):
            return
        corners = np.array(re.findall(_NUMBER, found[1]), float)
        if len(corners) % 2 or len(corners := corners.reshape(-1, 2)) < 2:
            return
        if shape == "RECTANGLE":
            corners = rectangle(corners)
        elif shape == "ELLIPSE":
            angles = np.linspace(0, 2 * np.pi, _ELLIPSE_CORNERS, endpoint=False)
            circle = np.column_stack([np.cos(angles), np.sin(angles)])
            corners = corners.mean(axis=0) + circle * (corners[1] - corners[0]) / 2
        self.areas.append((found[2].strip() or area[2], corners))

    def _lines(self, name: str, ending: str) -> list[str]:
        """Read a file that a message names. Where folders were moved, the last parts of its path will do."""
        parts = PureWindowsPath(name.strip("\"'")).parts
        for path in (self.folder.joinpath(*parts[i:]) for i in range(len(parts))):
            if path.suffix.lower() in (ending, ".txt") and path.is_file():
                return [line.strip() for line in as_utf8(read_bytes(path), path).decode().splitlines()]
        self.missing_files.append(name)
        return []


def share_out(
    messages: list[Message], begins: list[Begin], blocks: Sequence[tuple[float, float]], variables: str | None
) -> list[list[Message]]:
    """Share the messages out: first those before any trial, then each trial's.

    Some programs describe a trial before they mark its start. `variables` is the user's word on that.
    """
    times, marks_ms = np.array([t_ms for t_ms, _ in messages]), np.array([t_ms for _, t_ms, _ in begins])
    if begins[0][0] is not None:
        owners = np.searchsorted([first or 0 for first, _, _ in begins], range(len(messages)), "right")
    else:
        owners = np.searchsorted(marks_ms, times, "right")
    kinds = np.array(
        [found[1] if (found := _ABOUT_A_TRIAL.match(text)) else "" for _, text in messages], object
    )
    if variables != "before" and kinds.any():
        between, early = _between_trials(messages, owners, marks_ms, blocks)
        for kind in set(kinds[owners == 0]) - {""}:
            own = between & (kinds == kind)
            if variables or _comes_early(kind, times[own], owners[own], marks_ms):
                early |= own
        early |= between & bool(variables)
        owners += early & (kinds != "")
    shared: list[list[Message]] = [[] for _ in range(len(begins) + 2)]
    for message, owner in zip(messages, owners, strict=True):
        shared[owner].append(message)
    return shared[:-1]  # The last were meant for a trial that never came.


def _between_trials(
    messages: list[Message], owners: Indices, marks_ms: Floats, blocks: Sequence[tuple[float, float]]
) -> tuple[Flags, Flags]:
    """Tell which messages came when their trial may have been over, and which in the next trial's own recording."""
    times, places = np.array([t_ms for t_ms, _ in messages]), np.arange(len(messages))
    closing = np.full(len(marks_ms) + 1, -1)
    for place, (_, text) in enumerate(messages):
        if owners[place] and _TRIAL_OVER.match(text):
            closing[owners[place]] = place
    over, early = places > closing[owners], np.zeros(len(times), bool)
    for start_ms, end_ms in blocks:
        inside = (times >= start_ms) & ~(times > end_ms)
        within_ms = marks_ms[(marks_ms > start_ms) & ~(marks_ms > end_ms)]
        if not len(within_ms):
            over &= ~inside
        elif len(within_ms) == 1 and not within_ms[0] > (start_ms + end_ms) / 2:
            ahead = owners <= np.searchsorted(marks_ms, within_ms[0])
            over, early = over & ~(inside & ~ahead), early | (inside & ahead & over)
    return over, early


def _comes_early(kind: str, times: Floats, owners: Indices, marks_ms: Floats) -> bool:
    """Tell if a kind of message that stands before the first trial stands before each of them."""
    count = len(marks_ms)
    if 2 * len(set(owners[owners < count])) <= count or not (owners == 0).any():
        return False
    if not (owners == count).any():
        return True
    inner = (owners > 0) & (owners < count)
    ahead_ms, behind_ms = marks_ms[owners[inner]] - times[inner], times[inner] - marks_ms[owners[inner] - 1]
    first_ms = marks_ms[0] - times[owners == 0].max()
    if (
        not inner.any()
        or np.median(behind_ms) < np.median(ahead_ms)
        or first_ms > 1000 + 3 * np.median(ahead_ms)
    ):
        return False
    raise GazemixError(
        f"{kind!r} is logged before the first trial, between trials and after the last, so it may describe the trial "
        "before it or the trial after it. Say which, with --variables before or --variables after."
    )
