"""A script that writes an EDF's samples, fixations and messages in EyeLink's text format.

It uses the bindings of eyelinkio, whose own reader closes the pauses between recordings and drops the times.
"""

import ctypes
import struct
import sys
from pathlib import Path
from typing import Any, BinaryIO

_END_FIXATION, _MESSAGE, _INPUT, _RECORDING, _SAMPLE = 8, 24, 28, 30, 200
_HAS_GAZE, _HALF_MS = 0x0400, 0x0002
_FIX_INCONSISTENCIES = 2
_EYES = {1: b"LEFT", 2: b"RIGHT", 3: b"LEFT RIGHT"}


def convert(api: Any, source: str, out: BinaryIO) -> None:
    error = ctypes.c_int(1)
    file = api.edf_open_file(source.encode(), _FIX_INCONSISTENCIES, 1, 1, ctypes.byref(error))
    if not file or error.value:
        sys.exit(1)
    fields = api.FSAMPLE
    # The time, each eye's pupil, x and y, and the flags.
    sample = struct.Struct(f"=I{fields.pa.offset - 4}x6f{fields.flags.offset - fields.gy.offset - 8}xH")
    eyes, step_ms = 3, 1.0
    while kind := api.edf_get_next_data(file):
        item = api.edf_get_float_data(file).contents
        if kind == _SAMPLE:
            t_ms, left_pupil, right_pupil, left_x, right_x, left_y, right_y, flags = sample.unpack_from(item)
            line = b"%d.5" % t_ms if flags & _HALF_MS else b"%d" % t_ms
            if eyes & 1:
                line += b" %.1f %.1f %.1f" % (left_x, left_y, left_pupil)
            if eyes & 2:
                line += b" %.1f %.1f %.1f" % (right_x, right_y, right_pupil)
            out.write(line + b"\n")
        elif kind == _END_FIXATION:
            e = item.fe
            place = b"%.1f %.1f" % (e.gavx, e.gavy) if abs(e.gavx) + abs(e.gavy) < 1e7 else b". ."
            times = (e.sttime, e.entime, e.entime - e.sttime + step_ms)
            out.write(b"EFIX %c %d %d %.1f %b 0\n" % (b"LR"[e.eye & 1], *times, place))
        elif kind == _MESSAGE and item.fe.message:
            message = item.fe.message.contents
            text = ctypes.string_at(ctypes.addressof(message) + api.LSTRING.c.offset, max(0, message.len))
            out.write(b"MSG %d %b\n" % (item.fe.sttime, b" ".join(text.split(b"\0")[0].splitlines())))
        elif kind == _INPUT:
            out.write(b"INPUT %d %d\n" % (item.fe.sttime, item.fe.input))
        elif kind == _RECORDING and item.rec.state:
            eyes, step_ms = item.rec.eye, 1000 / (item.rec.sample_rate or 1000)
            space = b"GAZE" if item.rec.sflags & _HAS_GAZE else b"HREF"
            out.write(b"START %d %b\nSAMPLES %b %b\n" % (item.rec.time, _EYES[eyes], space, _EYES[eyes]))
        elif kind == _RECORDING:
            out.write(b"END %d\n" % item.rec.time)


if __name__ == "__main__":
    try:
        from eyelinkio.edf import _edf2py
    except (ImportError, OSError, AssertionError):
        sys.exit(3)
    with Path(sys.argv[2]).open("wb") as text:
        convert(_edf2py, sys.argv[1], text)
