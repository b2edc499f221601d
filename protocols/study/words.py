"""The `[words]` and `[keys]` sections: all that a participant reads and presses."""

import re
from string import ascii_lowercase, digits
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from gazemix.protocols.base import Frozen
from gazemix.protocols.errors import suggest

KEY_NAMES = (
    *("space", "return", "left", "right", "up", "down", "escape", "tab", "backspace"),
    *("lshift", "rshift", "lctrl", "rctrl", "comma", "period", "slash"),
    *ascii_lowercase,
    *digits,
    *(f"f{number}" for number in range(1, 13)),
)


def known_key(name: str) -> str:
    key = "return" if name.lower() == "enter" else name.lower()
    if key not in KEY_NAMES:
        raise ValueError(f"there is no key named {name!r}. {suggest(name, KEY_NAMES)}")
    return key


Key = Annotated[str, AfterValidator(known_key)]
Text = Annotated[str, Field(max_length=4000)]
Pages = Annotated[
    tuple[Text, ...], BeforeValidator(lambda pages: [pages] if isinstance(pages, str) else pages)
]


class Words(Frozen):
    """The texts of the screens."""

    font: str = "Arial"
    script: Literal["left-to-right", "right-to-left", "arabic"] = "left-to-right"
    go_on: Text = "Press the space bar to go on."
    practice: Text = "First, some practice."
    begin: Text = "The practice is over. Now the experiment begins."
    resume: Text = "We will go on from where we stopped."
    rest: Text = "Take a short break. You have done {done} of {total}."
    end: Text = "That was the last one. Thank you!"
    paused: Text = "The experiment is paused."
    stop: Text = "Stop the session?\n\nEscape: stop     Space: go on"
    consent: Text = "Y: I agree     N: I do not agree"
    typing: Text = "Type your answer, then press Enter."
    bubbles: Text = (
        "You will see two pictures, mostly hidden.\n\n{question}\n\n"
        "Answer with the left or the right arrow key. If you cannot tell, guess."
    )
    viewing: Text = (
        "You will see pictures, one at a time. Each starts with a dot: look at it until the picture appears."
    )
    before_rating: Text = "After the picture you will be asked:\n\n{question}"
    before_free: Text = "Look at the picture as you like."
    rate: Text = "Press a number key."
    calibration: Text = "We will now set up the eye tracker. Look at the centre of each dot that appears."
    setup: Text = "Enter: camera     C: calibrate     V: validate     Escape: done"
    validation: Text = "Now a short check. Look at each dot until it moves."
    mouse: Text = "The mouse stands in for your eyes. Move the pointer onto the dot."
    trouble: Text = "The eye tracker needs attention. Please wait for the experimenter."
    choices: Text = "C: calibrate again     S: skip this check     Escape: stop"
    seating: Text = "Sit comfortably, and move until your ring covers the one in the middle."
    no_eyes: Text = "The tracker cannot see your eyes."
    one_eye: Text = "The tracker sees only one eye."
    come_closer: Text = "Come a little closer."
    move_back: Text = "Move back a little."
    move_to_middle: Text = "Move towards the middle."
    well_seated: Text = "That is good. Please stay like this."
    calibrated: Text = "The eye tracker is ready."
    accuracy: Text = "Mean error {mean} (limit {mean_limit})\nWorst error {worst} (limit {worst_limit})"
    accept: Text = "Space: accept     C: calibrate again     Escape: stop"
    mouse_dots: Text = "Follow the dot with the pointer, or press the space bar to pass over this."
    mouse_setup: Text = (
        "Here the EyeLink would show its own set-up, which a rehearsal cannot. Press Escape to leave it."
    )
    mouse_trouble: Text = "This is only a rehearsal of a failed check. Press S to go on."


class Keys(Frozen):
    """The keys of the answers, and the operator's. Ratings are given with the number keys."""

    go_on: Key = "space"
    left: Key = "left"
    right: Key = "right"
    stop: Key = "escape"
    recalibrate: Key = "c"
    skip: Key = "s"
    pause: Key = "p"
    agree: Key = "y"
    decline: Key = "n"

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        operator = [self.go_on, self.stop, self.recalibrate, self.skip]
        for keys in (
            [self.go_on, self.stop, self.left, self.right],
            [*operator, *digits[1:]],
            [self.agree, self.decline, self.stop],
        ):
            if twice := [key for key in keys if keys.count(key) > 1]:
                raise ValueError(f"the key {twice[0]!r} has two meanings. Choose another for one of them.")
        return self


def fill(text: str, **values: object) -> str:
    """Put values in place of their `{names}`. All other braces are text."""
    return re.sub(r"\{(\w+)\}", lambda found: str(values.get(found[1], found[0])), text)
