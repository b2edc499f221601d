"""What messages in Data Viewer's protocol say: pictures, interest areas and trial variables."""

import re
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

import numpy as np

from gazemix.analysis.gaze.recording import Shown
from gazemix.analysis.gaze.trace import Floats
from gazemix.analysis.io.files import as_utf8, read_bytes

_NUMBER = r"-?\d+(?:\.\d*)?"
_ENDING = r"\.(?:png|jpe?g|bmp|tiff?|webp|gif)"
_IMAGE = re.compile(rf"(?i)IMGLOAD\s+(FILL|TOP_LEFT|CENTER)\s+(.+?)((?:\s+{_NUMBER}){{0,4}})")
_AREA = re.compile(rf"(?i)(?:{_NUMBER}\s+){{0,2}}(RECTANGLE|ELLIPSE|FREEHAND)\s+(\S+)\s+(.*)")
_BOX = re.compile(rf"((?:{_NUMBER}[\s,]*){{4}})(?<![\d.](?=[\d.]))(.*)")
_CORNERS = re.compile(rf"((?:{_NUMBER}\s*,\s*{_NUMBER}\s*){{3,}})(.*)")
_VARIABLE = re.compile(r"(?:(?:!V\s+)?TRIAL_VAR|var|VAR)\s+(\S+)\s*(.*)")
PICTURE_FILE = re.compile(rf"(?i)[^\s=:,;'\"]+{_ENDING}\b")
_ELLIPSE_CORNERS = 64


def rectangle(opposite: Floats) -> Floats:
    """Return a rectangle's four corners, given two opposite ones (2 x 2)."""
    return np.column_stack([opposite[[0, 1, 1, 0], 0], opposite[[0, 0, 1, 1], 1]])


@dataclass
class Said:
    """What a trial's messages have said so far. Files that they name are sought from `folder`."""

    folder: Path
    labels: list[str]  # Of TRIAL_VAR_LABELS, which hold for the whole recording.
    shown: list[Shown] = field(default_factory=list)
    cleared_ms: list[float] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    areas: list[tuple[str, Floats]] = field(default_factory=list)
    missing_files: list[str] = field(default_factory=list)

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
            self.shown.append(Shown(image[2].strip("\"'"), image[1].lower(), at, size, t_ms))  # type: ignore[arg-type]
        elif command.startswith("CLEAR"):
            self.cleared_ms.append(t_ms)
        elif named := PICTURE_FILE.search(command):
            self.shown.append(Shown(named[0], t_ms=t_ms))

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
