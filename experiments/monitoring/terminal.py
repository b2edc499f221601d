"""The operator's view in the terminal: progress, the answers, the gaze and the timing."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean, median

import numpy as np
from rich.live import Live
from rich.table import Table
from rich.text import Text

from gazemix.experiments.monitoring.feed import Opening, Shown, Update, received
from gazemix.protocols.records import BubblesTrial, Calibration, Record, ViewingTrial

Row = tuple[str, str, bool]  # A name, its figures, and whether they call for attention.
_RECENT = 20
_BAR, _COURSE, _WIDEST = 24, 8, 54
_MOST_STAIRCASES = 8
_SHOWING = {"dot": "the dot", "cue": "the cue", "stimulus": "the stimulus", "question": "the question"}


class Board:
    """Turns updates into the rows that the operator reads."""

    def __init__(self, opening: Opening) -> None:
        self._opening, self._settings = opening, opening.settings
        self._records: list[Record] = []
        self._finished_s: list[float] = []  # When each trial of this run ended.
        self._shown: Shown | None = None
        self._eyes = ""

    def take(self, update: Update, now_s: float) -> None:
        self._records += update.records
        self._shown = update.shown or self._shown
        seen = [str(eye) for eye in update.gaze["eye"][np.isfinite(update.gaze["x"])]]
        names = {"": "not seen", "L": "the left is seen", "R": "the right is seen"}
        self._eyes = names.get("".join(seen), "both are seen") if len(update.gaze) else ""
        ended = len(self._trials()) - self._opening.earlier_trials - len(self._finished_s)
        self._finished_s += [now_s] * ended

    def rows(self) -> Iterator[Row]:
        trials = self._trials()
        yield "Progress", self._progress(len(trials)), False
        screen = self._screen()
        waiting = screen == self._settings.words.trouble
        yield "On the screen", screen if len(screen) <= _WIDEST else f"{screen[: _WIDEST - 3]}...", waiting
        yield from self._answers([trial for trial in trials if trial.phase == "main"])
        yield from self._gaze([trial for trial in trials if isinstance(trial, ViewingTrial)])
        faulty = [trial.dropped_frames for trial in trials if trial.dropped_frames]
        text = f"{sum(faulty)}, in {len(faulty)} of {len(trials)} trials" if faulty else "none"
        yield "Dropped frames", text, bool(faulty)

    def table(self) -> Table:
        table = Table.grid(padding=(0, 2))
        table.add_column(style="bold", no_wrap=True)
        table.add_column(overflow="fold")
        for name, text, alarming in [("Session", self._opening.title, False), *self.rows()]:
            line = "".join(letter if letter.isprintable() else " " for letter in text)
            table.add_row(name, Text(line + "  (!)" * alarming, "bold red" if alarming else ""))
        return table

    def _trials(self) -> list[BubblesTrial | ViewingTrial]:
        return [record for record in self._records if isinstance(record, BubblesTrial | ViewingTrial)]

    def _progress(self, done: int) -> str:
        planned = self._opening.planned_trials
        text = f"[{'#' * (_BAR * done // planned):-<{_BAR}}] {done} of {planned} trials"
        if done >= planned or len(self._finished_s) < 2:
            return text
        paces_s = np.diff(self._finished_s[-3 * _RECENT :])
        # A break or a calibration says little of the trials to come.
        left_s = (planned - done) * float(np.minimum(paces_s, 3 * median(paces_s)).mean())
        return f"{text}, " + (
            f"about {round(left_s / 60)} min left" if left_s >= 60 else "under a minute left"
        )

    def _screen(self) -> str:
        if (shown := self._shown) is None:
            return ""
        if shown.onset:
            return f"{_SHOWING[shown.onset.event]} of trial {shown.onset.trial}"
        if shown.dot:
            return "the calibration's dots"
        return shown.labels[0].text if shown.labels else ""

    def _answers(self, main: Sequence[BubblesTrial | ViewingTrial]) -> Iterator[Row]:
        scored = [right for trial in main if (right := getattr(trial, "correct", None)) is not None]
        bubbles = [trial for trial in main if isinstance(trial, BubblesTrial)]
        if scored:
            text = f"{fmean(scored):.0%} of {len(scored)}"
            text += f", {fmean(scored[-_RECENT:]):.0%} of the last {_RECENT}" * (len(scored) > _RECENT)
            if bubbles and self._settings.bubbles:
                text += f" (target {self._settings.bubbles.staircase.target:.0%})"
            yield "Accuracy", text, False
        if hasty := sum(trial.too_fast for trial in main):
            yield "Too fast", f"{hasty} of {len(main)} answers", any(trial.too_fast for trial in main[-5:])
        staircases = defaultdict(list)
        for trial in bubbles:
            staircases[f"{trial.pair}, {trial.question}"].append(trial)
        for place, (name, own) in enumerate(list(staircases.items())[:_MOST_STAIRCASES]):
            steps = np.unique(np.linspace(0, len(own) - 1, _COURSE).astype(int))
            course = " ".join(str(len(own[step].centres)) for step in steps)
            limit = f", at its {own[-1].limit}" if own[-1].limit else ""
            yield "" if place else "Staircase", f"{name}: {course} bubbles{limit}", bool(limit)

    def _gaze(self, views: Sequence[ViewingTrial]) -> Iterator[Row]:
        calibrations = [record for record in self._records if isinstance(record, Calibration)]
        if not (calibrations or self._eyes):
            return
        yield "Eyes", self._eyes or "not being recorded", self._eyes == "not seen"
        if calibrations:
            last = calibrations[-1]
            errors = "a dot had no gaze"
            if last.mean_error_deg is not None:
                errors = f"mean error {last.mean_error_deg:.2f} deg, worst {last.max_error_deg:.2f} deg"
            yield "Calibration", f"number {last.number}: {errors}", not last.passed
        if losses := [trial.loss for trial in views if trial.loss is not None]:
            text = f"{losses[-1]:.0%} in the last trial, {fmean(losses):.0%} in all"
            yield "Gaze loss", text, losses[-1] > self._settings.gaze.max_loss
        if offsets := [trial.dot_offset_deg for trial in views if trial.dot_offset_deg is not None]:
            text = " ".join(f"{offset:.2f}" for offset in offsets[-5:]) + " deg, the latest last"
            yield "Offset at the dot", text, offsets[-1] > self._settings.tracker.mean_error_deg


def main() -> None:
    messages = received()
    board = Board(next(messages))
    with Live(board.table(), auto_refresh=False) as live:
        for update in messages:
            board.take(update, time.monotonic())
            live.update(board.table(), refresh=True)


if __name__ == "__main__":
    main()
