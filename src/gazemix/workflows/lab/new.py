"""Start a study folder: a ready-made protocol, its drawn pictures and any table of trials."""

import csv
from collections.abc import Callable, Iterator
from pathlib import Path

from PIL import Image

from gazemix.analysis.io.output import staged
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.ready_made import protocol_text
from gazemix.protocols.study.model import STUDY_FILE
from gazemix.stimuli.faces import EXPRESSIONS, draw_face
from gazemix.stimuli.scenes import SCENES, draw_scene
from gazemix.stimuli.villages import THINGS, draw_thing, draw_village

Rows = list[dict[str, object]]
Pictures = Iterator[tuple[str, Image.Image]]


def new_study(folder: Path, protocol: str = "paper") -> Path:
    """Write a ready-made protocol and the example pictures that it names. Return the study file."""
    text, rows = protocol_text(protocol), Rows()
    _require_free(folder / STUDY_FILE)
    cars = ((name, draw_scene(name)) for name in SCENES if f'"{name}"' in text)
    with staged(folder, "new", sweep=False) as stage:
        (stage / "images").mkdir()
        (stage / STUDY_FILE).write_text(text, "utf-8")
        for name, picture in _EXAMPLES[protocol](rows) if protocol in _EXAMPLES else cars:
            _require_free(folder / "images" / f"{name}.png")
            picture.save(stage / "images" / f"{name}.png", compress_level=2)
        if rows:
            _require_free(folder / "trials.csv")
            with (stage / "trials.csv").open("w", encoding="utf-8", newline="") as file:
                table = csv.DictWriter(file, list({name: None for row in rows for name in row}))
                table.writeheader()
                table.writerows(rows)
    return folder / STUDY_FILE


def _require_free(path: Path) -> None:
    if path.exists():
        raise GazemixError(f"{path} exists already, and is left as it is. Choose another folder.")


def _blocks(rows: Rows) -> Pictures:
    for number in range(1, 7):
        yield f"village-{number}", draw_village(number, list(THINGS)[number:][:3]).image


def _memory(rows: Rows) -> Pictures:
    for number in range(1, 25):
        name, old_for = f"village-{number:02}", "AB"[number % 2]
        rows.append({"block": "study", "group": old_for, "picture": name})
        rows += [
            {"block": "test", "group": group, "picture": name, "answer": "old" if group == old_for else "new"}
            for group in "AB"
        ]
        yield name, draw_village(100 + number, list(THINGS)[number % 7 :][:2]).image


def _search(rows: Rows) -> Pictures:
    names = list(THINGS)
    yield from ((name, draw_thing(name)) for name in names)
    for number in range(26):
        target, *others = names[number % 8 :] + names[: number % 8]
        present, many = number % 3 != 2 and number != 25, number // 3 % 2 == 1
        village = draw_village(200 + number, [target, *others][not present :][: 7 if many else 3])
        box = village.things.get(target, ())
        rows.append(
            {
                "picture": (name := f"village-{number + 1:02}"),
                "cue": f"Find the {target}",
                "cue_picture": target,
            }
            | {"answer": "present" if present else "absent", "clutter": "high" if many else "low"}
            | {"practice": "yes" if number >= 24 else "no"}
            | dict(zip(("target_left", "target_top", "target_right", "target_bottom"), box, strict=False))
        )
        yield name, village.image


def _preference(rows: Rows) -> Pictures:
    for number in range(1, 25):
        yield f"face-{number:02}", draw_face(number)
    rows += [{"picture": f"face-{number:02}", "second": f"face-{number + 12:02}"} for number in range(1, 13)]


def _emotions(rows: Rows) -> Pictures:
    for expression in EXPRESSIONS:
        yield from ((f"{expression}-{person:02}", draw_face(person, expression)) for person in range(1, 11))


# Each draws its pictures, and adds the rows of its table.
_EXAMPLES: dict[str, Callable[[Rows], Pictures]] = {
    example.__name__[1:]: example for example in (_blocks, _memory, _search, _preference, _emotions)
}
