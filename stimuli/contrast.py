"""What tells the answers of a Bubbles condition apart: the pictures of a pair, or the categories of a set."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from gazemix.protocols.study.model import Study
from gazemix.stimuli.bands import low_passes
from gazemix.stimuli.difference import difference_map
from gazemix.stimuli.pictures import Picture, load_picture, picture_size

_MOST_AVERAGED = 50  # Pictures of one category.


@dataclass(frozen=True)
class Contrast:
    """The `pictures` of a condition, and each answer's mean picture at the size at which it is shown."""

    pictures: tuple[str, ...]
    means: tuple[Picture, ...]

    def difference(self) -> NDArray[np.float32]:
        """Return the mean `difference_map` between answers."""
        return np.mean([difference_map(*two) for two in combinations(self.means, 2)], axis=0)

    def band_differences(self) -> NDArray[np.float32]:
        """Return the same within each spatial-frequency band: bands x height x width."""
        bands = [-np.diff(np.array(low_passes(mean), np.float32), axis=0) for mean in self.means]
        return np.mean([list(map(difference_map, *two)) for two in combinations(bands, 2)], axis=0)


def load_contrast(study: Study, name: str) -> Contrast:
    """Load the pair or set of that name. One category of a set is contrasted with the mean of the others."""
    settings, task = study.settings, study.settings.bubbles
    assert task is not None
    answers = task.answers(name, settings.pairs, study.pictures)
    size = settings.screen.fit(picture_size(study.pictures[next(iter(answers.values()))[0]]), task.size_deg)
    means = {}
    for answer, names in answers.items():
        sample = names[:: 1 + (len(names) - 1) // _MOST_AVERAGED]
        total = np.zeros((size[1], size[0], 3), np.uint16)
        for picture in sample:
            total += load_picture(study.pictures[picture], size, settings.pictures.background)
        means[answer] = (total // len(sample)).astype(np.uint8)
    if category := task.parts().get(name, (name, None))[1]:
        own = means.pop(category)
        return Contrast(
            tuple(answers[category]), (own, np.mean(list(means.values()), axis=0).astype(np.uint8))
        )
    return Contrast(tuple(picture for names in answers.values() for picture in names), tuple(means.values()))
