"""Read `study.toml`, and say what is wrong with it in the words of the file."""

import re
import tomllib
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from gazemix.protocols.errors import GazemixError, suggest
from gazemix.protocols.limits import MAX_STUDY_FILE_BYTES, require_file
from gazemix.protocols.picture_files import find_pictures
from gazemix.protocols.study.material import Material, Mistake
from gazemix.protocols.study.model import MADE_PICTURES, STUDY_FILE, Settings, Study
from gazemix.protocols.study.trial_tables import with_tables
from gazemix.protocols.text import decode

M = TypeVar("M", bound=BaseModel)
_MOST_MISTAKES = 5


def load_study(path: Study | Path | str) -> Study:
    """Load a study from its folder or its `study.toml`.

    A section with a `check(material)` method has its references to pictures, questions and pairs checked.
    """
    if isinstance(path, Study):
        return path
    folder = Path(path).parent if Path(path).name == STUDY_FILE else Path(path)
    file = folder / STUDY_FILE
    if not file.is_file():
        raise GazemixError(f"{folder}: there is no {STUDY_FILE} here. Start a study with `gazemix new`.")
    require_file(file, MAX_STUDY_FILE_BYTES)
    try:
        settings = validated(Settings, _read(file), str(file))
        pictures = find_pictures(folder / settings.pictures.folder.replace("\\", "/"))
        if (made := folder / "data" / MADE_PICTURES).is_dir():
            pictures = find_pictures(made) | pictures
        if settings.viewing:
            settings = settings.model_copy(
                update={"viewing": with_tables(settings.viewing, folder, pictures)}
            )
        reserved = {settings.keys.stop: "stop", settings.keys.recalibrate: "recalibrate"}
        material = Material(pictures, settings.questions, settings.pairs, reserved)
        material.check()
        for _, section in settings:
            if hasattr(section, "check"):
                section.check(material)
    except Mistake as error:
        raise GazemixError(f"{file}: {error}") from None
    # A worker may have another working directory.
    return Study(folder.absolute(), settings, {name: path.absolute() for name, path in pictures.items()})


def _read(file: Path) -> dict[str, Any]:
    text = decode(file.read_bytes(), file)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        lines = [
            text.split("\n")[int(number) - 1].strip() for number in re.findall(r"at line (\d+)", str(error))
        ]
        raise GazemixError(
            f"{file}: {error}.{''.join(f' The line is {line!r:.100}.' for line in lines)} "
            'Use straight "quotes" around text, a point in decimals, and / in paths. A name with accents or '
            'spaces needs quotes too, as in [questions."qualité"].'
        ) from None
    except RecursionError:
        raise GazemixError(f"{file}: too many brackets are open at once. Close them.") from None


def checked(model: type[M], **arguments: Any) -> M:
    """Check the arguments of a function or command as the study file's settings are checked."""
    return validated(model, arguments, "")


def validated(model: type[M], values: dict[str, Any], source: str) -> M:
    """Build settings from what a user typed. `source` names the file or function in the error."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        # A mistyped key also shows as a missing one, so it comes first.
        found = sorted(error.errors(), key=lambda mistake: mistake["type"] != "extra_forbidden")
        lines = [
            ": ".join(filter(None, (source, _explain(model, mistake)))) for mistake in found[:_MOST_MISTAKES]
        ]
        raise GazemixError("\n".join(lines)) from None


def _explain(model: type[BaseModel], mistake: ErrorDetails) -> str:
    if not (location := mistake["loc"]):
        return mistake["msg"].removeprefix("Value error, ")
    first_item = next((i for i, step in enumerate(location) if isinstance(step, int)), len(location))
    *table, key = location[:first_item]
    items = "".join(f", item {s + 1}" if isinstance(s, int) else f", {s}" for s in location[first_item:])
    place = (f"[{'.'.join(map(str, table))}] " if table else "") + f"{key}{items}"
    if mistake["type"] == "extra_forbidden":
        return (
            f"{place}: there is no such setting. {suggest(str(location[-1]), _keys_at(model, location[:-1]))}"
        )
    if mistake["type"] == "missing":
        return f"{place}: this is missing. Add it."
    if mistake["type"] == "value_error":
        return f"{place}: {mistake['ctx']['error']}"
    expected = (
        mistake["msg"].replace("Input should", "it should").replace("a valid tuple", "a list in [brackets]")
    )
    return f"{place}: found {mistake['input']!r:.60}, but {expected[0].lower()}{expected[1:]}."


def _keys_at(model: type[BaseModel], location: tuple[int | str, ...]) -> list[str]:
    """Return the keys of the table at `location`, passing over list positions and the user's own names."""
    chosen_names = 0
    for step in location:
        if isinstance(step, int):
            continue
        if chosen_names:
            chosen_names -= 1
        elif step in model.model_fields:
            annotation = model.model_fields[step].annotation
            chosen_names = str(annotation).count("dict[")
            model = _model_in(annotation) or model
    return list(model.model_fields)


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)
