"""How the staircases of one condition went, and whether the participants agreed with its answer key."""

import numpy as np
import pandas as pd

from gazemix.analysis.bubbles.logs import Records

_STUCK = 0.15  # The share of trials at a limit, from which a staircase is flagged.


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
