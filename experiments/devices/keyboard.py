"""Make a window's key events mean the same on every system and layout: one press, and digits by their place."""

import ctypes
import sys
from typing import Any

# X11 numbers keys by their place. Here are those of 0 to 9, in the digit row and on the numeric pad.
_X11_DIGITS = {
    code: digit
    for codes in ((19, 10, 11, 12, 13, 14, 15, 16, 17, 18), (90, 87, 88, 89, 83, 84, 85, 79, 80, 81))
    for digit, code in enumerate(codes)
}


def key_name(symbol: int | None) -> str:
    """Return the study file's name for one of pyglet's keys."""
    from pyglet.window import key

    name = key.symbol_string(symbol).removeprefix("NUM").lstrip("_").lower()
    return "return" if name == "enter" else name


def mend_keys(window: Any) -> None:
    """Have a pyglet window report a held key once, and the digit row as digits even on an AZERTY keyboard.

    On Windows pyglet does both, and on macOS the first.
    """
    if sys.platform == "linux":
        _mend_x11(window)
    elif sys.platform == "darwin":
        from pyglet.libs.darwin import quartzkey

        quartzkey.keymap.update({getattr(quartzkey, f"QZ_{digit}"): ord(str(digit)) for digit in range(10)})


def _mend_x11(window: Any) -> None:
    from pyglet.libs.x11 import xlib
    from pyglet.window.xlib import XkbSetDetectableAutoRepeat

    # Unless asked, X11 repeats a held key as a release and a press. pyglet asks on its first connection
    # alone, and PsychoPy opens another for each window.
    XkbSetDetectableAutoRepeat(window.display._display, 1, ctypes.byref(ctypes.c_int()))
    look_up = window._event_text_symbol
    held: dict[int, int] = {}

    def by_place(event: Any) -> tuple[str | None, int]:
        """A key keeps its symbol until it is let go, whatever Shift does meanwhile: pyglet pairs them by it."""
        text, symbol = look_up(event)
        code = event.xkey.keycode
        if code in _X11_DIGITS:
            symbol = ord(str(_X11_DIGITS[code]))
        pressed = event.type == xlib.KeyPress
        return text, held.setdefault(code, symbol) if pressed else held.pop(code, symbol)

    def on_deactivate() -> None:
        """Another window will get the releases."""
        held.clear()
        window.pressed_keys.clear()

    window._event_text_symbol = by_place
    window.push_handlers(on_deactivate)
