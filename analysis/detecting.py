"""Join pictures, the detectors, the workers and the kept table of things, so that each search is made only once."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from gazemix.analysis.cache import Cache
from gazemix.analysis.content.factors import Content, Sought, Yardstick
from gazemix.analysis.content.things import CONTENT, Search, Thing, checked_search
from gazemix.analysis.dataset import Fixations
from gazemix.analysis.gaze.density import normalise
from gazemix.analysis.io.output import staged, write_csv
from gazemix.analysis.io.sought import sought
from gazemix.analysis.io.things import (
    RECORD,
    TABLE,
    Kept,
    Searched,
    Size,
    read_kept,
    table_files,
    things_table,
)
from gazemix.analysis.plot.overlays import encode
from gazemix.analysis.plot.things import boxed, with_rulers
from gazemix.analysis.pretrained import has_extra, require_extra
from gazemix.analysis.saliency.learned import Learned
from gazemix.analysis.workers import in_threads
from gazemix.protocols.changes import file_hash, listed
from gazemix.protocols.errors import GazemixError, public, suggest
from gazemix.protocols.picture_files import find_pictures
from gazemix.protocols.progress import notify, track
from gazemix.protocols.text import canonical
from gazemix.stimuli.pictures import Picture, as_picture, load_picture, picture_size

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Sources = Mapping[str, Path | Picture]
FOLDER = "things"  # In a study, or among the results of `fit`.
_CACHE = ".cache"
_SAVE_EVERY = 50  # Pictures. A run that is killed loses no more.
_FOUND: dict[
    tuple[str, Search], list[Thing]
] = {}  # By a picture's hash. A notebook's next fit need not wait.


@dataclass(frozen=True, repr=False, eq=False)
class Things:
    """The things in some pictures, as `find_things` returns them. `Fixations.fit` takes this as `things`.

    Attributes
    ----------
    table
        A row for each thing: `image, number, factor, name`, its box as `left, top, width, height` in the pixels of
        the picture's file, and its `confidence, prominence, focus_x, focus_y`. This is a copy: to fit with a
        changed one, give that as `things`.
    folder
        Where the table is kept, if anywhere.

    Examples
    --------
    >>> things = gazemix.find_things("scenes", out="things")
    >>> things.table.query("factor == 'faces'")
    """

    by_picture: Mapping[str, Sequence[Thing]]
    searches: Mapping[str, Collection[Search]]
    sources: Sources
    sizes: Mapping[str, Size]
    folder: Path | None = None
    corrected: bool = False  # Whether any of them come from a table that a user wrote or changed.

    @property
    def table(self) -> pd.DataFrame:
        return things_table(self.by_picture)

    def __repr__(self) -> str:
        counts = ", ".join(f"{name} {count:,}" for name, count in self.table["factor"].value_counts().items())
        return f"<Things in {len(self.by_picture):,} pictures: {counts or 'none'}>"

    @public
    def plot(self, image: str) -> "Figure":
        """Draw a picture with the boxes of its things.

        Parameters
        ----------
        image
            The picture's name, without its file's ending.

        Returns
        -------
        Figure
            Its axes are in the picture's pixels.

        Examples
        --------
        >>> things.plot("astronaut")
        """
        from gazemix.analysis.plot.style import picture_chart

        if image not in self.by_picture:
            raise GazemixError(f"plot: there is no picture {image!r}. {suggest(image, self.by_picture)}")
        drawn = boxed(load_picture(self.sources[image]), self.by_picture[image])
        return picture_chart(drawn, self.sizes[image], image).on_screen()


ThingSource: TypeAlias = Path | str | pd.DataFrame | Things


@public
def find_things(
    images: Path | str | Mapping[str, Any],
    find: Mapping[str, str] | None = None,
    *,
    content: bool = True,
    out: Path | str | None = None,
    workers: int | None = None,
) -> Things:
    """Find the faces, text, people, animals and objects in pictures. This needs the `learned` extra.

    Parameters
    ----------
    images
        A folder, or a dictionary of files or arrays by name.
    find
        Further factors, each with the English words for its things, such as `{"wheel": "a steering wheel"}`.
    content
        `False` looks only for what `find` names.
    out
        A folder for `things.csv`, and for each picture with its boxes. What was found there before is not searched
        for again, and then the extra is not needed. Corrections to the table are kept.
    workers
        How many pictures to work on at once. By default one for each core, up to 8.

    Returns
    -------
    Things
        With a `.table` and a `.plot(image)`.

    Examples
    --------
    >>> gazemix.find_things("scenes", out="things").table
    """
    sources: Sources = (
        {
            canonical(str(name)): Path(each) if isinstance(each, Path | str) else as_picture(each)
            for name, each in images.items()
        }
        if isinstance(images, Mapping)
        else find_pictures(Path(images))
    )
    if not sources:
        raise GazemixError(f"{images}: there is no picture here. Check the folder.")
    searches = [CONTENT] * content + [checked_search(name, words) for name, words in (find or {}).items()]
    for factor, words in searches:
        if "{" in words:
            raise GazemixError(
                f"--find: the words for {factor!r} name a column, which only a fit has. Give them there."
            )
    if not searches:
        raise GazemixError("There is nothing to look for. Give --find, or leave out --no-content.")
    return gather(sources, dict.fromkeys(sources, searches), None, Path(out) if out else None, workers)


def content_of(
    data: Fixations,
    content: bool,
    find: Mapping[str, Any],
    things: ThingSource | None,
    folder: Path | None,
    workers: int | None,
) -> Content | None:
    """Return the things that an analysis asks for. `things` alone stands for all that it holds."""
    if not content and not find and things is None:
        return None
    words = {checked_search(name, "any")[0]: sought(name, given, data) for name, given in find.items()}
    wanted = {
        image: [CONTENT] * content
        + sorted({(name, said) for name, each in words.items() for said in each.words[image].values()})
        for image in data.pictures
    }
    sources = {image: seen.source for image, seen in data.pictures.items()}
    found = gather(sources, wanted if content or find else None, _as_given(things), folder, workers)
    made = {search for searches in found.searches.values() for search in searches}
    for name in sorted({name for name, _ in made} - {CONTENT[0], *words}):
        words[name] = Sought({image: {"": ""} for image in sources})
    scaled = {
        image: [thing.scaled(*np.divide(data.pictures[image].size, found.sizes[image])) for thing in own]
        for image, own in found.by_picture.items()
    }
    yardstick = cache(partial(_learned_maps, data, things, folder, workers))
    return Content(
        scaled, data.pictures, words, CONTENT in made, found.corrected, found.folder, yardstick=yardstick
    )


def with_areas(data: Fixations, content: Content) -> Fixations:
    """Add the things to the areas of interest."""
    own = {image: [*data.areas.get(image, ()), *shapes] for image, shapes in content.areas().items()}
    return replace(data, areas={**data.areas, **own})


def _learned_maps(
    data: Fixations, things: ThingSource | None, folder: Path | None, workers: int | None
) -> Yardstick | None:
    """Return the learned model's maps, if it can be had. They are kept beside the things, as they take as long."""
    if not has_extra():
        return None
    given = _as_given(things)
    own = Cache(folder / _CACHE) if folder and not (folder / _CACHE).is_symlink() else _passing_cache()
    theirs = Cache((given if given.is_dir() else given.parent) / _CACHE) if isinstance(given, Path) else own
    keys = {
        image: ("learned", _hash(s.source), s.size, s.ppd, s.background) for image, s in data.pictures.items()
    }
    found = {image: load for image, key in keys.items() if (load := own.find(key) or theirs.find(key))}
    if missing := [image for image in keys if image not in found]:
        try:
            model = Learned(quiet=True)
        except GazemixError as error:
            notify(f"The learned model is left out as a yardstick. {error}")
            return None

        def work(image: str) -> Callable[[], Any]:
            seen, picture = data.pictures[image], data.pictures[image].load()
            density = normalise(seen.grid.resample(model(picture, seen.ppd)) + np.float32(1e-9))
            return own.keep(keys[image], (density, model.has_seen(picture)))

        found |= zip(missing, in_threads(work, missing, "The learned model", workers), strict=True)
    return Yardstick(lambda image: found[image]()[0], any(load()[1] for load in found.values()))


def gather(
    sources: Sources,
    wanted: Mapping[str, Collection[Search]] | None,
    given: Path | pd.DataFrame | Kept | None,
    folder: Path | None,
    workers: int | None,
) -> Things:
    """Return the things that each picture's `wanted` searches give: by default, those that were made before.

    They come from the `given` table or folder, which is only read, or else from `folder`. What neither has is
    searched for, and kept in `folder`.
    """
    sizes = {
        name: picture_size(each) if isinstance(each, Path) else each.shape[1::-1]
        for name, each in sources.items()
    }
    hashes = {name: _hash(each) for name, each in sources.items()}
    theirs = Kept() if given is None else _open(given, sizes, hashes, wanted or dict.fromkeys(sources, ()))
    if wanted is None:
        wanted = {name: theirs.made(name) or [CONTENT] for name in sources}
    if (
        isinstance(given, Path)
        and folder
        and given.resolve() in (folder.resolve(), (folder / TABLE).resolve())
    ):
        theirs = Kept()
    rest = {name: theirs.lacks(name, searches) for name, searches in wanted.items()}
    folder = folder if any(rest.values()) else None
    own = _open(folder, sizes, hashes, rest) if folder and table_files(folder) else Kept()
    missing = {name: lacking for name, searches in rest.items() if (lacking := own.lacks(name, searches))}

    def save() -> None:
        if folder:
            _save(own, folder, sources)

    try:
        for done, name in enumerate(_search(sources, hashes, missing, workers), start=1):
            found = [thing for search in missing[name] for thing in _FOUND[hashes[name], search]]
            own.add(name, hashes[name], missing[name], found)
            if done % _SAVE_EVERY == 0:
                save()
    finally:
        save()
    things = {
        name: [*theirs.answers(name, set(searches) - set(rest[name])), *own.answers(name, rest[name])]
        for name, searches in wanted.items()
    }
    return Things(things, wanted, sources, sizes, folder, bool(theirs.corrected or own.corrected))


def _open(
    source: Path | pd.DataFrame | Kept,
    sizes: Mapping[str, Size],
    hashes: Mapping[str, str],
    wanted: Mapping[str, Collection[Search]],
) -> Kept:
    """Read kept things, and forget those of a picture that has changed, unless a user may have worked on them."""
    kept = source if isinstance(source, Kept) else read_kept(source, sizes)
    place = source if isinstance(source, Path) else "The table"
    # Rows that no search gave are taken as complete, for the content and for each factor that the table names.
    with_rows, alone = {name for table in kept.tables.values() for name in table}, not kept.record.pictures
    factors = {CONTENT[0], *(thing.factor for name in sizes for thing in kept.on(name))}
    for name in sorted({*with_rows, *(sizes if alone else ())} - kept.record.pictures.keys()):
        covered = [
            search for search in dict.fromkeys([CONTENT, *wanted.get(name, ())]) if search[0] in factors
        ]
        kept.record.pictures[name] = Searched(picture=hashes.get(name, ""), searches=covered)
    if alone and (bare := [name for name in sizes if name not in with_rows]):
        notify(f"{place} has no row for {listed(bare)}. These pictures are taken to hold no things.")
    for name in sizes.keys() & kept.record.pictures.keys():
        then, now = kept.record.pictures[name].picture, hashes[name]
        if then != now and then.partition(":")[0] == now.partition(":")[0]:
            if any(rows.get(name) for table, rows in kept.tables.items() if table in kept.corrected):
                raise GazemixError(
                    f"{place}: the picture {name!r} has changed since its things were found. Delete its rows to have "
                    f"it searched again. If they still hold, delete {RECORD}."
                )
            kept.forget(name)
    return kept


def _search(
    sources: Sources, hashes: Mapping[str, str], missing: Mapping[str, Sequence[Search]], workers: int | None
) -> Iterable[str]:
    """Yield each picture's name once its searches are in `_FOUND`."""
    new = [
        name for name, searches in missing.items() if any((hashes[name], s) not in _FOUND for s in searches)
    ]
    yield from (name for name in missing if name not in new)
    if not new:
        return
    require_extra(
        f"Finding things in {listed(new, 3)}", " Or give --things a table that was made on another computer."
    )
    from gazemix.analysis.content.networks import shipped_networks

    networks = shipped_networks()
    networks.prepare({words for name in new for _, words in missing[name] if words})

    def work(name: str) -> str:
        found = networks.search(load_picture(sources[name]), missing[name])
        _FOUND.update({(hashes[name], search): things for search, things in found.items()})
        return name

    yield from in_threads(work, new, "Finding things", workers)


def _save(kept: Kept, folder: Path, sources: Sources) -> None:
    """Write the tables that were added to, the record, and the pictures whose things have changed."""
    records = kept.record.pictures
    drawn = {
        name: _digest(repr((records[name].picture, kept.on(name))).encode())
        for name in sources
        if name in records
    }
    stale = [name for name, digest in drawn.items() if records[name].preview != digest]
    if not stale and not kept.changed:
        return
    inputs = [each for each in sources.values() if isinstance(each, Path)]
    with staged(folder, "content", inputs=inputs, editable=kept.tables, sweep=False) as stage:
        for table in kept.changed:
            if (folder / table).exists() and file_hash(folder / table) != kept.record.tables.get(table):
                raise GazemixError(
                    f"{folder / table} was changed during the search, and is kept. Run this again."
                )
            rows = things_table(kept.tables[table])
            # With its ending, a name such as 007 stays text in a spreadsheet.
            files = {name: each.name for name, each in sources.items() if isinstance(each, Path)}
            write_csv(
                rows.assign(image=[canonical(files.get(n, f"{n}.png")) for n in rows["image"]]),
                stage / table,
                8,
            )
            kept.record.tables[table] = file_hash(stage / table)
        (stage / "pictures").mkdir()
        for name in track(stale, "Drawing the things"):
            picture = load_picture(sources[name])
            ruled = with_rulers(boxed(picture, kept.on(name)), picture.shape[1::-1])
            (stage / "pictures" / f"{name}.jpg").write_bytes(encode(ruled, name).data)
            records[name].preview = drawn[name]
        (stage / RECORD).write_text(kept.record.model_dump_json(), "utf-8")
    kept.changed.clear()


def _as_given(things: ThingSource | None) -> Path | pd.DataFrame | Kept | None:
    if not isinstance(things, Things):
        return Path(things) if isinstance(things, str) else things
    if things.folder:
        return things.folder  # It may have been corrected since.
    kept = Kept()
    for name, own in things.by_picture.items():
        kept.add(name, _hash(things.sources[name]), things.searches[name], own)
    return kept


@cache
def _passing_cache() -> Cache:
    return Cache()


def _hash(source: Path | Picture) -> str:
    if isinstance(source, Path):
        return f"file:{file_hash(source)}"
    return f"array:{_digest(repr(source.shape).encode() + source.tobytes())}"


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]
