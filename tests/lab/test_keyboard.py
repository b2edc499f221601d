"""Real key events from an X server, with its own auto-repeat and layouts, in a real window."""

import subprocess
import sys

import pytest

from support import needs
from support.screen import virtual_screen

# For each line that it reads, this prints the keys that the window has reported since the last.
_LISTENER = """
import sys
from gazemix.experiments.devices.window import open_window
from gazemix.protocols.study.model import Settings

screen = {"width_px": 320, "height_px": 200, "width_cm": 50, "distance_cm": 60}
with open_window(Settings(screen=screen), (0, 0, 0)) as window:
    texts = []
    window._native.winHandle.push_handlers(on_text=texts.append)
    for _ in sys.stdin:
        keys = [press.key for wait_s in (0.1, 0.1) for press in window.presses(wait_s)]
        print(len(texts), *keys, flush=True)
        texts.clear()
"""


@pytest.fixture(scope="module")
def french():
    """Return a function that works an AZERTY keyboard. It gives the presses, and how many letters were typed."""
    with virtual_screen(320, 200) as screen:
        screen.xdotool("key", "shift")  # The first key from xdotool puts the server's layout back.
        subprocess.run([needs.program("setxkbmap"), "fr"], env=screen.environment, check=True)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, "-c", _LISTENER], env=screen.environment, **pipes) as listener:

            def work(*actions):
                screen.xdotool(*actions)
                print(file=listener.stdin, flush=True)
                letters, *keys = listener.stdout.readline().split()
                return [key for key in keys if key != "lshift"], int(letters)

            work("sleep", 0)
            yield work


def test_a_held_key_is_one_press(french):
    keys, letters = french("keydown", "space", "sleep", 1.2, "keyup", "space", "key", "space")
    assert letters > 5, "the server did not repeat the key"
    assert keys == ["space", "space"]


def test_quick_taps_all_count(french):
    assert french("key", "--delay", 0, *["Left"] * 10)[0] == ["left"] * 10


def test_the_digit_row_and_the_numeric_pad_give_digits(french):
    assert french("key", 24)[0] == ["a"], "the layout is not AZERTY"
    assert french("key", *range(10, 20))[0] == list("1234567890")
    pad = (87, 88, 89, 83, 84, 85, 79, 80, 81, 90)
    for _ in range(2):
        assert french("key", *pad, "Num_Lock")[0][:-1] == list("1234567890")


def test_shift_let_go_before_its_digit_neither_repeats_nor_jams_it(french):
    shifted = ("keydown", 50, "keydown", 12, "keyup", 50, "sleep", 0.8, "keyup", 12)
    assert french(*shifted, *shifted[:6], *shifted[8:])[0] == ["3", "3"]
