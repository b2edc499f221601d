"""What participants answered after viewing each picture."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from gazemix.protocols.log import Session
from gazemix.protocols.records import ViewingTrial

_COLUMNS = [
    "participant",
    "group",
    "trial",
    "image",
    "question",
    "rating",
    "rt_s",
    "already_seen",
    "seen_in_bubbles",
]


def judgments(sessions: Sequence[Session]) -> pd.DataFrame:
    """Return a row for each rating, warm-up trials aside. Poor gaze does not cost a trial its rating."""
    rows = [
        (
            s.participant,
            s.header.group,
            t.trial,
            t.picture,
            t.question,
            t.rating,
            t.rt_s,
            t.already_seen,
            bool(s.header.seen_in_bubbles),
        )
        for s in sessions
        for t in s.select(ViewingTrial)
        if t.phase == "main" and t.rating is not None
    ]
    return pd.DataFrame(rows, columns=_COLUMNS).astype({"rating": int, "rt_s": float})


def own_ratings(answers: pd.DataFrame) -> pd.DataFrame:
    """Return each participant's mean rating of each picture and question."""
    return answers.groupby(["image", "question", "participant"], as_index=False)["rating"].mean()


def mean_ratings(answers: pd.DataFrame) -> pd.DataFrame:
    """Return the mean over participants for each picture and question, with its 95 % interval."""
    groups = own_ratings(answers).groupby(["image", "question"], as_index=False)["rating"]
    table = groups.agg(participants="size", mean="mean", sd="std")
    margin = stdtrit(table["participants"] - 1, 0.975) * table["sd"] / np.sqrt(table["participants"])
    return table.assign(ci_low=table["mean"] - margin, ci_high=table["mean"] + margin)
