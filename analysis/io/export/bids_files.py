"""The plain files of a BIDS dataset, and what every task's sidecar says of the screen."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from gazemix.analysis.io.output import as_text
from gazemix.protocols.geometry import Screen
from gazemix.protocols.log import Session


def write_json(content: dict[str, Any], path: Path) -> None:
    path.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", "utf-8", newline="\n")


def write_tsv(table: pd.DataFrame, path: Path) -> None:
    """Write a table with `n/a` in each empty cell, and with no tab or line break within one."""
    flags = {
        name: column.map({True: "true", False: "false"}) for name, column in table.select_dtypes(bool).items()
    }
    plain = table.assign(**flags).replace(r"\s+", " ", regex=True).replace(r"^ ?$", None, regex=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    as_text(plain).to_csv(path, sep="\t", na_rep="n/a", index=False, lineterminator="\n")


def presentation(session: Session) -> dict[str, Any]:
    """Describe a session's task and screen, as they were when it was run."""
    header = session.header
    screen = Screen.model_validate(header.settings["screen"])
    width_m = screen.width_cm / 100
    shown: dict[str, Any] = {
        "ScreenDistance": screen.distance_cm / 100,
        "ScreenOrigin": ["top", "left"],
        "ScreenResolution": list(screen.size),
        "ScreenSize": [round(width_m, 5), round(width_m * screen.height_px / screen.width_px, 5)],
    }
    if header.source != "imported":
        shown |= {"ScreenRefreshRate": screen.refresh_hz, "SoftwareName": "gazemix"}
        shown |= {
            "SoftwareVersion": header.software.get("gazemix", "n/a"),
            "OperatingSystem": header.software.get("system", "n/a"),
        }
    return {"TaskName": header.task, "StimulusPresentation": shown}
