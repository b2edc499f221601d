"""One condition in the records of sessions: its trials, and how its staircases went."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

import numpy as np
import pandas as pd

from gazemix.analysis.bubbles.trials import Trials
from gazemix.protocols.records import BubblesTrial, Record

Records = Mapping[str, Sequence[BubblesTrial]]  # Each participant's, of every phase.
_STUCK = 0.15  # The share of trials at a limit, from which a staircase is flagged.


def condition_records(sessions: Iterable[tuple[str, Sequence[Record]]], pair: str, question: str) -> Records:
    """Pick one condition from each participant's records. Those who have no main trial of it are passed over.

    So are answers that came too fast to be decisions.
    """
    found: dict[str, list[BubblesTrial]] = {}
    for participant, records in sessions:
        own = [r for r in records if isinstance(r, BubblesTrial) and (r.pair, r.question) == (pair, question)]
        own = [trial for trial in own if not trial.too_fast]
        if any(trial.phase == "main" for trial in own):
            found.setdefault(participant, []).extend(own)
    return found


def trials_from_records(records: Records) -> Trials:
    """Gather the main trials. Any that were shown at another size are scaled to the first one's."""
    main = [[trial for trial in own if trial.phase == "main"] for own in records.values()]
    trials = list(chain.from_iterable(main))
    sizes = np.array([trial.placements[0].size for trial in trials])
    scales = sizes[0] / sizes
    owner = np.repeat(np.arange(len(trials)), [len(trial.centres) for trial in trials])
    centres = np.fromiter((v for trial in trials for centre in trial.centres for v in centre), float)
    bands = (band for trial in trials for band in trial.bands or [1] * len(trial.centres))
    return Trials(
        size=trials[0].placements[0].size,
        sigma_px=float(np.median([trial.sigma_px for trial in trials] * scales[:, 0])),
        names=tuple(records),
        participant=np.repeat(np.arange(len(main)), [len(own) for own in main]),
        block=np.array([trial.block for trial in trials]),
        correct=np.array([trial.correct for trial in trials]),
        rt_s=np.array([trial.rt_s for trial in trials], float),
        owner=owner,
        centres=centres.reshape(-1, 2) * scales[owner],
        bands=np.fromiter(bands, np.intp) if any(trial.bands for trial in trials) else None,
    )


def staircase_table(records: Records) -> pd.DataFrame:
    """Return a row for each participant. `late_` measures cover the second half of their main trials."""
    rows = []
    for participant, trials in records.items():
        main = [trial for trial in trials if trial.phase == "main"]
        late = main[len(main) // 2 :]
        unmasked = [trial.correct for trial in trials if trial.phase == "unmasked"]
        rows.append(
            {
                "participant": participant,
                "agrees_with_key": np.mean(unmasked) if unmasked else np.nan,
                "late_accuracy": np.mean([trial.correct for trial in late]),
                "late_visible": np.mean([trial.visible for trial in late]),
                "at_floor": np.mean([trial.limit == "floor" for trial in main]),
                "at_ceiling": np.mean([trial.limit == "ceiling" for trial in main]),
                "missed_deadline": np.mean([trial.response is None for trial in main]),
            }
        )
    return pd.DataFrame(rows)


def staircase_warnings(table: pd.DataFrame) -> list[str]:
    """Name the participants whose answers a map cannot make much of."""
    troubles = {
        "chose the answer key's picture or category in at most half of the unmasked trials, so their "
        "answers cannot be scored as right or wrong": table.agrees_with_key <= 0.5,
        "often stood at the staircase's floor: the task was too easy even with the fewest bubbles. "
        "Make the bubbles smaller, or the exposure shorter": table.at_floor > _STUCK,
        "often stood at the staircase's ceiling: the task was too hard even with the most bubbles. "
        "Check the answer key, or raise the maximum": table.at_ceiling > _STUCK,
    }
    return [
        f"{who.sum()} of {len(table)} participants ({', '.join(table.participant[who][:8])}"
        f"{', ...' * int(who.sum() > 8)}) {trouble}."
        for trouble, who in troubles.items()
        if who.any()
    ]
