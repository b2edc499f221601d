"""Pop-out and centre bias of the bottom-up models, and the target's rank under the top-down ones.

Needs the `learned` extra.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.measure import REFERENCE_DATA
from gazemix import build_model
from gazemix.analysis.saliency.models import BOTTOM_UP, predict, prepare
from gazemix.stimuli.pictures import load_picture
from tests.support import searches
from tests.support.displays import BLACK, BLUE, GREEN, GREY, PPD, RED, WHITE, bars, peaks_at, rank, spots

_DISPLAYS = 24
Trial = tuple[np.ndarray, np.ndarray, np.ndarray]  # A picture, its places, and the top-down map.


def _pop_outs(model: str, target: tuple, others: tuple, background: tuple) -> int:
    rng = np.random.default_rng(10)
    displays = (bars(rng, [target], [others], background) for _ in range(_DISPLAYS))
    return sum(peaks_at(predict(picture, PPD, model), place) for picture, (place,) in displays)


def _off_centre(model: str) -> str:
    """Return the range of a spot's height at eight places 3 degrees from the border, over that at the centre."""
    places = [(x, y) for x in (400, 72, 727) for y in (300, 72, 527)]
    centre, *others = (predict(spots([(x, y)], [WHITE]), PPD, model)[y, x] for x, y in places)
    return f"{min(others) / centre:.2f} to {max(others) / centre:.2f}"


def _conjunctions(rng: np.random.Generator) -> Iterator[Trial]:
    target, others = (RED, 0), [(RED, 90), (GREEN, 0), (BLUE, 45)]
    model = build_model("target", example=bars(rng, [target], [], size=(72, 72))[0])
    for _ in range(_DISPLAYS):
        picture, places = bars(rng, [target, *others * 29], others)
        yield picture, places, model(picture, PPD).values


def _photographs(rng: np.random.Generator, name: str) -> Iterator[Trial]:
    """Look for one of 48 squares of a photograph. The example is that square, mirrored, shifted and darkened."""
    for path in sorted((REFERENCE_DATA / "osie" / "images").iterdir())[-_DISPLAYS:]:
        picture, places = (
            load_picture(path),
            rng.permutation(np.mgrid[50:800:100, 50:600:100].reshape(2, -1).T),
        )
        x, y = places[0] + rng.integers(-10, 11, 2)
        example = picture[y - 40 : y + 40, x - 40 : x + 40][:, ::-1] * (0.85 / 255)
        yield picture, places, build_model(name, example=example)(picture, PPD).values


def _landscapes(rng: np.random.Generator) -> Iterator[Trial]:
    with tempfile.TemporaryDirectory() as folder:
        model = build_model("context", scenes=folder, targets=searches.labelled_landscapes(rng, Path(folder)))
    for _ in range(_DISPLAYS):
        picture, places = searches.landscape(rng)
        yield picture, places, model(picture, PPD).values


def _errands(rng: np.random.Generator) -> Iterator[Trial]:
    for task, wanted in list(searches.ERRANDS.items()) * (_DISPLAYS // len(searches.ERRANDS)):
        picture, places, regions = searches.named_things(rng, wanted)
        yield picture, places, prepare("meaning", regions=regions, task=task)(picture, PPD, "room")


def _shapes(rng: np.random.Generator) -> Iterator[Trial]:
    for wanted in list(searches.SHAPES) * (_DISPLAYS // len(searches.SHAPES)):
        others = [name for name in searches.SHAPES if name != wanted]
        picture, places = searches.shapes(rng, [wanted, *others * 4][:12])
        model = build_model("similar", example=searches.shapes(rng, [wanted], columns=1)[0])
        yield picture, places, model(picture, PPD).values


def main() -> None:
    print(f"| Model | Odd orientation, of {_DISPLAYS} | Odd colour | Spot off centre |\n|---|---|---|---|")
    for model in BOTTOM_UP:
        tilt, colour = (
            _pop_outs(model, (WHITE, 0), (WHITE, 90), BLACK),
            _pop_outs(model, (RED, 90), (GREEN, 90), GREY),
        )
        print(f"| `{model}` | {tilt} | {colour} | {_off_centre(model)} |")
    print("\n| Model | Search | Places | Mean rank | Bottom-up |\n|---|---|---|---|---|")
    rng = np.random.default_rng(11)
    for model, search, trials, plain in [
        ("target", "A conjunction of colour and tilt", _conjunctions(rng), "itti"),
        ("target", "A square of a photograph", _photographs(np.random.default_rng(12), "target"), "itti"),
        ("context", "A dull figure on the horizon", _landscapes(rng), "rarity"),
        ("meaning", "The thing that an errand needs", _errands(rng), "retina"),
        ("similar", "A shape of another colour, size and rotation", _shapes(rng), "retina"),
        ("similar", "A square of a photograph", _photographs(np.random.default_rng(12), "similar"), "retina"),
    ]:
        ranks = [
            (len(at), rank(guided, at), rank(predict(picture, PPD, plain), at))
            for picture, at, guided in trials
        ]
        places, after, before = np.mean(ranks, axis=0)
        print(f"| `{model}` | {search} | {places:.0f} | {after:.1f} | {before:.1f} (`{plain}`) |", flush=True)


if __name__ == "__main__":
    main()
