"""Maps that the user supplies as further factors."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from numpy.typing import ArrayLike, NDArray

from gazemix.analysis.io.maps import checked_map, find_maps, read_map
from gazemix.analysis.jobs import Jobs
from gazemix.analysis.mixture.factors import FACTORS
from gazemix.analysis.stamps import stamp
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.text import canonical
from gazemix.stimuli.pictures import Picture, load_picture, picture_size

# A folder with a file for each picture, an array for each picture's name, or a function of the picture.
MapSource = Path | str | Mapping[str, ArrayLike] | Callable[[Picture], ArrayLike]


@dataclass(frozen=True)
class RawMap:
    """A map of any resolution, perhaps signed. `replicates` (n x h x w) show how uncertain it is."""

    values: NDArray
    replicates: NDArray | None = None


class MapHandle(Protocol):
    def load(self) -> RawMap: ...


@dataclass(frozen=True)
class MapFile:
    """A map that is read when it is needed. `size` is its picture's, and `stamp` changes with the file."""

    path: Path
    size: tuple[int, int]
    stamp: str

    def load(self) -> RawMap:
        return RawMap(read_map(self.path, self.size))


def gather_factors(
    sources: Mapping[str, MapSource], pictures: Mapping[str, Path], jobs: Jobs
) -> dict[str, dict[str, MapHandle]]:
    """Return the further factors' maps, by picture and then by factor."""
    for name in sources:
        if name in FACTORS and name != "semantic":
            raise GazemixError(f"The map {name!r} has the name of a built-in factor. Choose another.")
    found = {name: gather_maps(name, source, pictures, jobs) for name, source in sources.items()}
    return {picture: {name: maps[picture] for name, maps in found.items()} for picture in pictures}


def gather_maps(
    name: str, source: MapSource, pictures: Mapping[str, Path], jobs: Jobs
) -> dict[str, MapHandle]:
    """Find or compute one factor's map for each picture."""
    if isinstance(source, Path | str):
        files = find_maps(Path(source))
        _require_all(pictures, files, f"{source}: the map {name!r}", "Add {}.npy, or an image of that name.")
        return {
            picture: MapFile(files[picture].resolve(), picture_size(path), stamp([files[picture]]))
            for picture, path in pictures.items()
        }
    if isinstance(source, Mapping):
        stems = {canonical(path.name): picture for picture, path in pictures.items()}
        source = {stems.get(canonical(str(key)), canonical(str(key))): each for key, each in source.items()}
        _require_all(pictures, source, f"The map {name!r}", "Add the key {!r}.")
    handles: dict[str, MapHandle] = {}
    for picture, path in pictures.items():
        values = source[picture] if isinstance(source, Mapping) else source(load_picture(path))
        handles[picture] = jobs.keep(
            RawMap(checked_map(values, f"The map {name!r} of {picture}", picture_size(path)))
        )
    return handles


def _require_all(pictures: Mapping[str, Path], found: Mapping[str, object], subject: str, cure: str) -> None:
    if missing := [picture for picture in pictures if picture not in found]:
        raise GazemixError(
            f"{subject} is missing for {len(missing)} of {len(pictures)} pictures. {cure.format(missing[0])} "
            "A map of zeros says that a picture lacks the factor."
        )
