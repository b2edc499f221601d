"""EyeLink's text format, as edf2asc writes it. This module reads all lines but the samples."""

import math
import re
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np

from gazemix.analysis.gaze.recording import Recording, Size, fixation_table, message_table
from gazemix.analysis.io.formats.asc_samples import AscBlock, Lines, read_samples
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.text import canonical, decode

_SIGNS = re.compile(
    rb"(?:\A|[\r\n])(?:\xef\xbb\xbf)?"
    rb"(?:\*\* (?:CONVERTED|DATE:|TYPE:)|(?:MSG|START|[SE](?:FIX|SACC) [LR])\s+\d+(?:\.\d+)?\s)"
)
_BARE_SAMPLE = re.compile(
    rb"\s*\d+(?:\.\d+)?(?:[ \t]+(?:-?\d+\.\d|\.)){3,}(?:[ \t]+[.A-Z]{3,5}\b|[ \t]+\.{3}|[ \t]*[\r\n])"
)
_OFFSET = re.compile(r"([+-]?\d{1,5}(?:\.\d+)?)\s+(\S.*)")
_COORDS = re.compile(r"(DISPLAY|GAZE)_COORDS" + r"[\s=,]+(-?\d{1,5}(?:\.\d*)?)" * 4)


def recognise(raw: bytes, bare: bool) -> bool:
    """Tell if a file has the converter's lines, or with `bare`, at least begins with one of its samples."""
    return bool(_SIGNS.search(raw, 0, 2**14) or (bare and _BARE_SAMPLE.match(raw)))


@dataclass
class _Events:
    blocks: list[AscBlock] = field(default_factory=list)
    fixations: list[tuple] = field(default_factory=list)
    messages: list[tuple[float, str]] = field(default_factory=list)
    inputs: list[tuple[float, str]] = field(default_factory=list)
    dates: list[bytes] = field(default_factory=list)
    settings: list[bytes] = field(default_factory=list)  # The words of the last EVENTS line.

    def take(self, number: int, line: bytes) -> None:
        """Take in one line. A damaged one raises ValueError or IndexError."""
        words = line.split(None, 2) if line.startswith(b"MSG") else line.split()
        match words[0] if words else b"":
            case b"MSG":
                self.messages.append(_message(_time(words[1]), words[2].strip() if words[2:] else b""))
            case b"EFIX":
                self.fixations.append(self._fixation(words))
            case b"INPUT":
                self.inputs.append((_time(words[1]), str(int(words[2]))))
            case b"START":
                self.blocks.append(AscBlock(number, _time(words[1]), eyes=_eyes(words)))
            case b"END" if self.blocks:
                self.blocks[-1].end_ms, self.blocks[-1].end_line = _time(words[1]), number
            case b"SAMPLES":
                if not self.blocks or self.blocks[-1].settings or self.blocks[-1].end_line:
                    self.blocks.append(AscBlock(number, math.nan))
                self.blocks[-1].settings = words
                self.blocks[-1].eyes = _eyes(words) or self.blocks[-1].eyes
            case b"EVENTS":
                self.settings = words
            case b"PRESCALER" if self.blocks:
                self.blocks[-1].prescaler = int(words[1]) or 1
            case b"**" if words[1:2] == [b"DATE:"]:
                self.dates.append(b" ".join(words[2:]))

    def _fixation(self, words: list[bytes]) -> tuple:
        if words[1][:1].isdigit():  # The converter can leave out the eye.
            words.insert(1, b"R" if b"RIGHT" in self.settings else b"L")
        eye, times = {b"L": "L", b"R": "R"}[words[1]], [_time(word) for word in words[2:5]]
        values = [math.nan if word == b"." else float(word) for word in words[5:]]
        if (
            b"HREF" in self.settings
        ):  # Screen positions, where there are any, follow the head-referenced ones.
            values = values[2:] if len(values) >= 5 + 2 * (b"RES" in self.settings) else [math.nan] * 3
        x, y, _pupil = values[:3]
        scale = self.blocks[-1].prescaler if self.blocks else 1
        return eye, *times, x / scale, y / scale


def read(raw: bytes, path: Path, as_written: bool = False) -> Recording:
    """Read samples, fixations and messages. A message's leading offset is applied to its time.

    Positions are moved to run from the top left, unless they are wanted `as_written`.
    """
    lines = Lines(raw.removeprefix(b"\xef\xbb\xbf"), path)
    events, notes = _Events(), []
    for number, line in lines.others():
        try:
            events.take(number, line)
        except (ValueError, IndexError, KeyError):
            if not lines.is_cut(number):
                raise lines.damaged(number) from None
    if lines.is_cut(len(lines) - 1):
        notes.append("The file ends in mid-line, so it may have been cut short.")
    fixations = fixation_table(*zip(*events.fixations, strict=True))
    samples = read_samples(lines, events.blocks, "".join(sorted(set(fixations["eye"]))), notes)
    if samples.empty and fixations.empty and not events.messages:
        raise GazemixError(f"{path}: this EyeLink ASC holds no samples, fixations or messages.")
    screen, left, top, upward = _screen([text for _, text in events.messages if "_COORDS" in text], notes)
    if (left or top) and not as_written:
        notes.append(f"The screen's top left was at ({left:g}, {top:g}). Positions now run from there.")
        for table in (samples, fixations):
            table["x"], table["y"] = table["x"] - left, (table["y"] - top) * (-1 if upward else 1)
    blocks = tuple((block.start_ms, block.end_ms) for block in events.blocks if np.isfinite(block.start_ms))
    if unended := sum(math.isnan(end) for _, end in blocks):
        notes.append(f"{unended} of {len(blocks)} recording blocks have no END, so data may be missing.")
    if b"" in events.dates:
        notes.append("The date is blank.")
    if len(events.dates) > 1:
        notes.append(f"{len(events.dates)} files were joined into this one.")
    if samples.empty:
        notes.append("There are no samples, only events.")
    messages, inputs = (message_table(*zip(*each, strict=True)) for each in (events.messages, events.inputs))
    return Recording(
        path,
        "EyeLink ASC",
        samples,
        fixations,
        messages,
        inputs,
        blocks,
        screen_px=screen,
        notes=tuple(notes),
    )


def _time(word: bytes) -> float:
    if not 0 <= (value := float(word)) < 2**33:
        raise ValueError(word)
    return value


def _eyes(words: list[bytes]) -> str:
    return "L" * (b"LEFT" in words) + "R" * (b"RIGHT" in words)


def _message(t_ms: float, raw: bytes) -> tuple[float, str]:
    text = raw.decode() if raw.isascii() else _decoded(raw)
    if offset := _OFFSET.fullmatch(text):  # How long before the message its event happened.
        return t_ms - float(offset[1]), offset[2]
    return t_ms, text


@lru_cache(4096)
def _decoded(raw: bytes) -> str:
    """Decode one message. The tracker and each program that writes to it has its own encoding."""
    try:
        return canonical(decode(raw, Path()))
    except GazemixError:
        return raw.decode(errors="replace")


def _screen(texts: list[str], notes: list[str]) -> tuple[Size | None, float, float, bool]:
    """Return the screen's size, the coordinates of its top left, and whether y runs upward."""
    frames: dict[str, list[float]] = {}
    for found in filter(None, map(_COORDS.match, texts)):
        frames[found[1]] = [float(value) for value in found.groups()[1:]]
    # Some programs give the last pixel (1919), and some the size (1920).
    sizes = {
        kind: (2 * math.ceil(abs(right - left) / 2), 2 * math.ceil(abs(bottom - top) / 2))
        for kind, (left, top, right, bottom) in frames.items()
        if left != right and top != bottom
    }
    if not sizes:
        return None, 0, 0, False
    if len(set(sizes.values())) > 1:
        notes.append(
            "DISPLAY_COORDS gives {} x {} pixels, but GAZE_COORDS {} x {}.".format(
                *sizes["DISPLAY"], *sizes["GAZE"]
            )
        )
    centred = "GAZE" in sizes and min(frames["GAZE"]) < 0
    kind = "GAZE" if centred or "DISPLAY" not in sizes else "DISPLAY"
    left, top, _, bottom = frames[kind]
    return (sizes[kind], left, top, bottom < top) if centred else (sizes[kind], 0, 0, False)
