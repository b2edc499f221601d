"""`Fixations`: a table of fixations that knows its pictures, their sizes and their pixels per degree."""

import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from gazemix.analysis.gaze.areas import Shape
from gazemix.analysis.gaze.density import Grid
from gazemix.analysis.gaze.trace import Indices
from gazemix.protocols.base import Colour
from gazemix.protocols.errors import GazemixError, public, suggest
from gazemix.protocols.study.gaze import Gaze
from gazemix.protocols.study.mixture import Mixture
from gazemix.stimuli.pictures import GREY, Picture, load_picture

if TYPE_CHECKING:
    from gazemix.analysis.results import Results

GEOMETRY = ["width_px", "height_px", "ppd"]
MEASURES = [
    "x",
    "y",
    "onset_ms",
    "duration_ms",
    "from_x",
    "from_y",
    "saccade_in_deg",
    "saccade_out_deg",
    *GEOMETRY,
]
CARRIED_OVER, OFF_PICTURE = "carried over from before the picture", "off the picture"
FIRST = "the first of its trial"  # It has no fixation before it, so only the mixture leaves it out.
# A folder with a file for each picture, an array for each picture's name, or a function of the picture. A folder of
# such folders, or a dictionary of any of these, gives each value of a condition its own maps.
MapSource = Path | str | Mapping[Any, Any] | Callable[[Picture], ArrayLike]


@dataclass(frozen=True)
class SeenPicture:
    """A picture at the `size` (width, height) in whose pixels its fixations are given."""

    source: Path | Picture
    size: tuple[int, int]
    ppd: float
    background: Colour = GREY

    @property
    def grid(self) -> Grid:
        return Grid(self.size, self.ppd)

    def load(self) -> Picture:
        """Return the picture: height x width x 3, `uint8`, RGB."""
        return load_picture(self.source, self.size, self.background)


@dataclass(frozen=True)
class FactorMap:
    """A map of any resolution. `replicates` (n x rows x columns) show how uncertain it is.

    A map that is the mean of other values' maps names those as its `parts`. On its picture, the factor's weight is
    multiplied by `amount` before the weights are scaled to sum 1.
    """

    values: NDArray
    replicates: NDArray | None = None
    parts: tuple[str, ...] = ()
    amount: float = 1.0


@dataclass(frozen=True)
class FactorMaps:
    """One factor's maps. `load` takes a picture's name, and gives its maps by the value of the condition `column`.

    The key "" serves every other value. A picture or value with no map lacks the factor. `notes`, by picture and
    value, go beside its weight. `files` are those that the maps are read from. Maps that are `scaled` as densities of
    gaze are tuned only a little.
    """

    load: Callable[[str], Mapping[str, FactorMap]]
    column: str | None = None
    notes: Mapping[tuple[str, str], str] = field(default_factory=dict)
    files: Sequence[Path] = ()
    scaled: bool = False


@dataclass(frozen=True, repr=False, eq=False)
class Fixations:
    """Fixations with their pictures and geometry. `read_fixations` and a study's `fixations` return them.

    Attributes
    ----------
    table
        A row for each fixation: `image, participant, x, y`, and the picture's `width_px, height_px, ppd`. Where they
        are known, also `trial, index, onset_ms, duration_ms`, the place of the fixation before (`from_x, from_y`), the
        saccades' amplitudes, and any conditions, as text.
    pictures
        By name, each with its `size`, its `ppd` and `load()`.
    dropped
        The fixations that were left out, each with its `reason`.

    Examples
    --------
    >>> data = gazemix.read_fixations("fixations.csv", images="scenes", ppd=14)
    >>> early = data.query("index < 8")
    >>> results = early.fit(by="task")
    """

    table: pd.DataFrame
    pictures: Mapping[str, SeenPicture]
    dropped: pd.DataFrame
    # Areas of interest, by a picture's name, or by participant and trial.
    areas: Mapping[Any, Sequence[Shape]] = field(default_factory=dict)
    files: Sequence[Path] = ()  # Those that the fixations were read from.
    keep_first: bool = False
    # What a study brings: its conditions, its settings, and its own factors, which are made only for a fit.
    by: Sequence[str] = ("image",)
    compared: Sequence[str] = ()
    mixture: Mixture = field(default_factory=Mixture)
    gaze: Gaze = field(default_factory=Gaze)
    factors: Callable[[], Mapping[str, FactorMaps]] = dict
    things: Path | None = None

    def __len__(self) -> int:
        return len(self.table)

    def __repr__(self) -> str:
        conditions = [
            name
            for name in self.table
            if name not in (*MEASURES, "image", "participant", "trial", "index", "cut")
        ]
        return (
            f"<Fixations: {len(self):,} of {self.table['participant'].nunique():,} participants on "
            f"{len(self.pictures):,} pictures{f'; conditions: {names}' if (names := ', '.join(conditions)) else ''}>"
        )

    @public
    def query(self, expression: str) -> "Fixations":
        """Keep the fixations for which an expression on the table's columns holds.

        Parameters
        ----------
        expression
            As for `pandas.DataFrame.query`, such as `"index < 8 and task == 'search'"`. `@name` is a variable.

        Returns
        -------
        Fixations
            With the same pictures and geometry. Each fixation still knows the one before it.

        Examples
        --------
        >>> late = data.query("index >= 8")
        """
        if "index" not in self.table and re.search(r"\bindex\b", expression):
            raise GazemixError("These fixations have no order. Give the table a column index or onset_ms.")
        caller = sys._getframe(2)

        def chosen(table: pd.DataFrame) -> pd.DataFrame:
            # Conditions are text, but one that is compared with a number is read as numbers.
            numeric = [
                n for n in table if re.search(rf"\b{re.escape(n)}\s*([<>=!]=?|in)\s*[\[(]?-?\d", expression)
            ]
            view = table.assign(**{name: pd.to_numeric(table[name], errors="coerce") for name in numeric})
            try:
                rows = view.query(expression, local_dict=caller.f_locals, global_dict=caller.f_globals).index
            except (NameError, SyntaxError, TypeError, ValueError, KeyError) as error:
                raise GazemixError(f"query: {error}. The columns are {', '.join(self.table)}.") from None
            return table.loc[rows].reset_index(drop=True)

        if (table := chosen(self.table)).empty:
            raise GazemixError(f"query: no fixation is left by {expression!r}.")
        pictures = {name: self.pictures[name] for name in table["image"].unique()}
        return replace(self, table=table, pictures=pictures, dropped=chosen(self.dropped))

    @public
    def fit(
        self,
        by: str | Sequence[str] | None = None,
        compare: str | Sequence[str] | None = None,
        *,
        maps: Mapping[str, MapSource] | None = None,
        bubbles_maps: MapSource | None = None,
        find: Mapping[str, Any] | None = None,
        things: Any = None,
        workers: int | None = None,
        cluster: str | None = None,
        **settings: Any,
    ) -> "Results":
        """Fit the fixations as a mixture of factors.

        Parameters
        ----------
        by
            The columns whose values make a condition: by default `image`, or a study's picture and question. Without
            `image`, each fit runs across pictures.
        compare
            Further columns, such as a group, whose values are contrasted across pictures.
        maps
            Further factors, by name: a folder of `STEM.npy` or images, a dictionary of arrays by picture, or a function
            from a picture (height x width x 3) to an array. A folder of folders, or a dictionary of dictionaries, that
            are named after a condition's values gives each value its own maps.
        bubbles_maps
            Classification maps for the semantic factor, given in the same ways.
        find
            Factors from words, such as `{"wheel": "a steering wheel"}`. `"{target}"` takes each trial's words from
            that column, and a dictionary gives them for each value of a condition.
        things
            What `find_things` returned or wrote, or a table of things. With it, `content=True` and `find` need no
            search and no PyTorch. Given alone, it stands for `content=True`.
        workers, cluster
            How many cores to use (by default all), or the address of a Dask scheduler.
        **settings
            Settings of the study file's `[mixture]` section, such as `content=True` or `sequence=False`.

        Returns
        -------
        Results
            With the weights and their intervals. Every other table is worked out when it is first asked for.

        Examples
        --------
        >>> results = data.fit(by=["image", "task"], sequence=False)
        >>> results.weights.query("factor == 'centrality'")
        """
        from gazemix.analysis.fitting import fit_mixture

        return fit_mixture(self, by, compare, maps, bubbles_maps, workers, cluster, settings, find, things)

    @public
    def measure(self, by: str | Sequence[str] | None = None, *, things: Any = None) -> "Results":
        """Describe the looking: durations, amplitudes, coverage, ambient and focal viewing, and areas of interest.

        Parameters
        ----------
        by
            As for `fit`. Each picture is always described by itself.
        things
            As for `fit`. Their faces, text, people, animals and objects become areas of interest.

        Returns
        -------
        Results
            The tables that `fit` and `analyze` write under `gaze/`, and each condition's fixation map.

        Examples
        --------
        >>> data.measure(by="task").tables["conditions"]
        """
        from gazemix.analysis.fitting import measure_gaze

        return measure_gaze(self, by, things)

    @public
    def score(
        self, maps: MapSource, *, blur_deg: float = 1.0, radius_deg: float = 0.5, workers: int | None = None
    ) -> pd.DataFrame:
        """Score a saliency map of each picture against the fixations.

        Parameters
        ----------
        maps
            A folder, a dictionary or a function, as for one factor of `fit`.
        blur_deg, radius_deg
            As for `score_map`.
        workers
            How many pictures to work on at once.

        Returns
        -------
        DataFrame
            A row for each picture, and a column for each metric.

        Examples
        --------
        >>> data.score(lambda picture: picture.std(axis=2))["nss"].mean()
        """
        from gazemix.analysis.judging import score_maps

        return score_maps(self, maps, blur_deg, radius_deg, workers)

    @public
    def compare(
        self,
        models: str | Sequence[str] | None = None,
        maps: Mapping[str, MapSource] | None = None,
        *,
        workers: int | None = None,
    ) -> "Results":
        """Compare attention models on the fixations, beside the centre and other observers.

        Parameters
        ----------
        models
            Bottom-up models, or `learned`. By default all the bottom-up ones.
        maps
            Further maps by name, as for `fit`.
        workers
            How many pictures to work on at once.

        Returns
        -------
        Results
            With the tables `comparison` and `scores`, and in `maps` each picture's map by each model.

        Examples
        --------
        >>> data.compare(["itti", "retina"]).tables["comparison"]
        """
        from gazemix.analysis.judging import compare_models

        return compare_models(self, models, maps or {}, workers)

    @public
    def refit(
        self, out: Path | str, *, backbone: str | None = None, from_scratch: bool = False
    ) -> pd.DataFrame:
        """Fit the learned saliency model to the fixations. This needs the `learned` extra.

        Parameters
        ----------
        out
            The folder for `readout.npz`, which `saliency_map` takes as `readout`, and `scores.csv`.
        backbone
            A vision transformer's name on Hugging Face, or its folder.
        from_scratch
            Do not start from the shipped readout.

        Returns
        -------
        DataFrame
            Each picture's scores, from a fit that left that picture out.

        Examples
        --------
        >>> data.refit("mine").groupby("model")["nss"].mean()
        """
        from gazemix.analysis.judging import refit_model

        return refit_model(self, Path(out), backbone, from_scratch)

    def columns(self, wanted: str | Sequence[str]) -> list[str]:
        """Return the table's spelling of some condition columns, whatever their letter case."""
        known = {name.casefold(): name for name in self.table if name not in MEASURES}
        for name in (names := [wanted] if isinstance(wanted, str) else list(wanted)):
            if name.casefold() not in known:
                raise GazemixError(f"There is no condition column {name!r}. {suggest(name, known.values())}")
        return list(dict.fromkeys(known[name.casefold()] for name in names))

    def labelled(self, columns: Sequence[str]) -> "Fixations":
        """Turn these columns into text, and leave out the fixations that lack a value in one."""
        both = pd.concat([self.table.assign(reason=""), self.dropped], ignore_index=True)
        for name in columns:
            if both[name].dtype.kind in "fiub":
                both[name] = both[name].map("{:.15g}".format, na_action="ignore").astype("str")
            both.loc[both[name].fillna("") == "", "reason"] = f"no value for {name}"
        return self.sifted(both)

    @property
    def firsts(self) -> pd.Series:
        """Which fixations are known to be the first of their trial."""
        known = self.table.reindex(columns=["index", "from_x"])
        return known["index"].notna() & known["from_x"].isna()

    def without(self, rows: pd.Series, reason: str) -> "Fixations":
        return self.sifted(
            pd.concat([self.table.assign(reason=np.where(rows, reason, "")), self.dropped], ignore_index=True)
        )

    def sifted(self, table: pd.DataFrame) -> "Fixations":
        """Return these fixations with a new table, whose rows with a `reason` are left out."""
        # An order of our own, so that a file's cannot matter.
        table = table.sort_values([n for n in ("image", "participant", "x", "y", "index") if n in table])
        if (kept := table[table["reason"] == ""]).empty:
            raise GazemixError(f"No fixation is left ({table['reason'].mode()[0]}).")
        kept = kept.sort_values(
            [n for n in ("image", "participant", "trial", "index") if n in table], kind="stable"
        )
        return replace(
            self,
            table=kept.drop(columns="reason").reset_index(drop=True),
            pictures={name: self.pictures[name] for name in kept["image"].unique()},
            dropped=table[table["reason"] != ""].reset_index(drop=True),
        )


def at_one_size(table: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, tuple[tuple[int, int], float]]]:
    """Bring each picture's fixations to the size at which it was shown most. Also return each size and `ppd`."""
    counts = table.groupby(["image", *GEOMETRY]).size().sort_values(ascending=False, kind="stable")
    usual = counts.reset_index().drop_duplicates("image").set_index("image")[GEOMETRY]
    new = {name: table["image"].map(usual[name]) for name in GEOMETRY}
    for axis, side in (("x", "width_px"), ("y", "height_px")):
        new |= {
            name: table[name] * (new[side] / table[side]) for name in (axis, f"from_{axis}") if name in table
        }
    return table.assign(**new), {
        name: ((int(w), int(h)), float(ppd)) for name, w, h, ppd in usual.itertuples()
    }


def split(table: pd.DataFrame, columns: Sequence[str]) -> list[tuple[dict[str, str], Indices]]:
    """Return each combination of the columns' values with its rows' positions, in sorted order."""
    if not columns:
        return [({}, np.arange(len(table)))]
    groups = table.groupby(list(columns)).indices
    keyed = sorted((key if isinstance(key, tuple) else (key,), rows) for key, rows in groups.items())
    return [(dict(zip(columns, key, strict=True)), rows) for key, rows in keyed]


def describe(labels: Mapping[str, object]) -> str:
    return " · ".join(map(str, labels.values())) or "all"
