"""Find texts that were forgotten when a study was translated, or when its keys were changed."""

from collections.abc import Iterable, Iterator

from gazemix.protocols.study.bubbles import BubblesWords
from gazemix.protocols.study.model import Settings
from gazemix.protocols.study.words import Keys, Words

_COMMON = ("go_on", "practice", "begin", "resume", "rest", "end", "paused")
_VIEWING = ("viewing", "before_rating", "before_free", "rate", "calibration", "validation", "trouble")
_SEATING = (
    *("seating", "no_eyes", "one_eye", "come_closer", "move_back", "move_to_middle", "well_seated"),
    "calibrated",
)
_NAMED_KEYS = {
    "go_on": ("go_on",),
    "bubbles": ("left", "right"),
    "choices": ("recalibrate", "skip", "stop"),
    "stop": ("go_on", "stop"),
    "consent": ("agree", "decline"),
    "accept": ("go_on", "recalibrate", "stop"),
}


def forgotten_words(settings: Settings) -> Iterator[str]:
    """Say which of the texts that this study can show look left behind."""
    shipped = _still_shipped(settings)
    left = {section: [name for name, same in texts.items() if same] for section, texts in shipped.items()}
    mostly_own = 2 * sum(map(len, left.values())) < sum(map(len, shipped.values()))
    # Few would reword the line about the space bar but to translate it.
    translated = mostly_own or ("go_on" not in left["words"] and settings.keys == Keys())
    if translated and (
        names := [f"[{section}] {', '.join(texts)}" for section, texts in left.items() if texts]
    ):
        yield f"The study seems to be translated, but these texts are still in English: {'; '.join(names)}."
    if settings.keys.pause in settings.answer_keys:
        yield f"The key {settings.keys.pause!r} answers trials, so it does not pause. Set [keys] pause to another."
    for text, keys in _NAMED_KEYS.items():
        changed = [key for key in keys if getattr(settings.keys, key) != getattr(Keys(), key)]
        if text == "accept" and settings.tracker.kind == "eyelink":
            continue
        if changed and getattr(settings.words, text) == getattr(Words(), text):
            yield f"[keys] {changed[0]} is changed, but [words] {text} still names the usual key."


def _still_shipped(settings: Settings) -> dict[str, dict[str, bool]]:
    """Tell, by section, of each text that a participant can meet whether it is the shipped one."""
    common, own = [*_COMMON, *(_VIEWING if settings.viewing else ())], {}
    common += ["consent"] * bool(settings.pages.consent)
    common += ["typing"] * any(
        not (each.choices or each.points) for each in settings.pages.questionnaire.values()
    )
    if settings.viewing and settings.tracker.kind != "eyelink":
        common += _SEATING
    if task := settings.bubbles:
        singles = [condition.pair in task.sets for group in task.groups.values() for condition in group]
        common += [] if all(singles) else ["bubbles"]
        shown = {
            "single": any(singles),
            "unmasked": task.unmasked_trials,
            "right": task.feedback,
            "wrong": task.feedback,
            "late": task.deadline_s,
        }
        own = _same(task.words, BubblesWords(), filter(shown.get, shown))
    return {"words": _same(settings.words, Words(), common), "bubbles.words": own}


def _same(words: object, shipped: object, names: Iterable[str]) -> dict[str, bool]:
    return {name: getattr(words, name) == getattr(shipped, name) for name in names}
