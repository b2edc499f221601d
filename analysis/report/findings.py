"""The report's findings and its methods paragraph, written from what was really fitted."""

from importlib.metadata import version

import pandas as pd

from gazemix.analysis.mixture.comparisons import ACROSS
from gazemix.analysis.mixture.factors import SILHOUETTE
from gazemix.analysis.mixture.held_out import CEILING, CENTRE, FOLDS, FULL
from gazemix.analysis.mixture.intervals import FEWEST_FIXATIONS, FEWEST_PARTICIPANTS
from gazemix.analysis.mixture.map_contrasts import PERMUTATIONS
from gazemix.analysis.mixture.pipeline import Fitted
from gazemix.analysis.mixture.widths import LADDER_DEG, MOST_PICTURES

_MOST_LISTED = 4
_RULES = {
    "clip": "clipped at zero",
    "square": "clipped at zero and squared",
    "half-peak": "cut at half its peak",
}


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def mean_bits(held_out: pd.DataFrame) -> pd.Series:
    """Average each model over conditions. Leaving out a factor that a condition lacks costs it nothing."""
    full = held_out["model"] == FULL
    loss = held_out.groupby("model", sort=False)["loss"].agg(["sum", "mean"])
    without = loss.index.str.startswith("without ")
    return held_out.loc[full, "bits"].mean() - loss["mean"].mask(without, loss["sum"] / full.sum())


def mean_sensitivity(sensitivity: pd.DataFrame) -> pd.DataFrame:
    """Return the mean change of each factor's weight under each other choice, and the largest single one."""
    choices = sensitivity.groupby(["setting", "value"], sort=False)["change"]
    means = sensitivity.pivot_table("change", ["setting", "value"], "factor", sort=False)
    return (
        means.assign(**{"largest in one condition": choices.agg(lambda c: c.abs().max())})
        .sort_index()
        .reset_index()
    )


def findings(fitted: Fitted) -> list[str]:
    """Say in plain words what the weights, contrasts and checks show."""
    tables, weights = fitted.tables, fitted.tables["weights"]
    conditions = len(weights) // len(fitted.model.factors)
    summary = weights.groupby("factor")["weight"].agg(["sum", "count"]).sort_values("sum", ascending=False)
    shares = [
        f"{name} {total / conditions:.0%}"
        + (f" ({total / there:.0%} in the {there:.0f} with such a map)" if there < conditions else "")
        for name, (total, there) in summary[summary["count"] > 0].iterrows()
    ]
    opening = f"On average over {conditions} conditions, the" if conditions > 1 else "The"
    said = [f"{opening} fixations divide into {', '.join(shares)}.", *_contrast_findings(tables["contrasts"])]
    if len(tables["held_out"]):
        bits = mean_bits(tables["held_out"])
        ceiling = f", and other observers' fixations {bits[CEILING]:.2f}" if CEILING in bits else ""
        said.append(
            f"For a new participant the factors gain {bits[FULL]:.2f} bits per fixation over chance. "
            f"The centre alone gains {bits[CENTRE]:.2f}{ceiling}."
        )
    for joint, rows in list(tables["alike"].groupby("factors"))[:_MOST_LISTED]:
        said.append(
            f"The maps of {joint} are too alike to be told apart in {count(len(rows), 'condition')}. "
            f"Report their joint weight there ({rows['weight'].mean():.2f} on average)."
        )
    random = weights[weights["factor"] == "random"]
    if bare := int(random["ci_low"].isna().sum()):
        said.append(
            f"No interval is given for {count(bare, 'condition')} with fewer than {FEWEST_PARTICIPANTS} "
            f"participants or {FEWEST_FIXATIONS} fixations."
        )
    changes = tables["sensitivity"].groupby(["setting", "value", "factor"])["change"].mean()
    setting, value, factor = changes.abs().idxmax()
    said.append(
        f"Of the choices that the method leaves open, setting {setting} to {value} would matter most. It moves "
        f"the {factor} weight by {changes[setting, value, factor]:+.2f} on average."
    )
    return said


def _contrast_findings(contrasts: pd.DataFrame) -> list[str]:
    tested = contrasts.dropna(subset="p_corrected")
    if not len(tested):
        return []
    found = tested[tested["p_corrected"] < 0.05].sort_values("p_corrected")
    if not len(found):
        return [
            f"None of the {len(tested):,} differences between conditions is significant after correction."
        ]
    said = []
    for row in found.drop_duplicates(["first", "second"]).head(_MOST_LISTED).itertuples():
        where = [row.within] * (row.within != "all") + ["across images"] * row.family.endswith(ACROSS)
        sides = sorted([(row.first_weight, row.first), (row.second_weight, row.second)], reverse=True)
        low, high = sorted(map(abs, (row.ci_low, row.ci_high)))
        p = "p < 0.001" if row.p_corrected < 0.001 else f"p = {row.p_corrected:.3f}"
        said.append(
            f"The {row.factor} weight is higher for '{sides[0][1]}' than for '{sides[1][1]}'"
            f"{' (' + ', '.join(where) + ')' if where else ''}: {sides[0][0]:.2f} against {sides[1][0]:.2f}, "
            f"a difference of {low:.2f} to {high:.2f}, corrected {p}."
        )
    if len(found) > len(said):
        said.append(
            f"In all, {len(found):,} of {len(tested):,} differences are significant after correction."
        )
    return said


def methods(fitted: Fitted) -> str:
    """Return a paragraph to adapt for a paper."""
    settings, widths, table = fitted.design.settings, fitted.model.widths, fitted.design.fixations
    weights, pictures = fitted.tables["weights"], table["image"].nunique()
    used = set(weights.dropna(subset="weight")["factor"])
    supplied = sorted({name for scene in fitted.design.scenes.values() for name in scene.supplied})
    semantic = "semantic" in used - set(supplied)
    centre = (
        f"a central Gaussian with standard deviations of {settings.centre_width:.3g} of the width and height"
    )
    if c := widths.centre:
        centre = (
            f"a Gaussian fitted to the gaze (mean {c.x:.2f}, {c.y:.2f} and standard deviations {c.sd_x:.2f}, "
            f"{c.sd_y:.2f} of the width and height; correlation {c.correlation:.2f})"
        )
    power = f", raised to the power {settings.saliency_power:g}" if settings.saliency_power != 1 else ""
    densities = [
        "a uniform density",
        centre,
        f"the `{settings.saliency_model}` saliency map{power}",
        f"an infomax map (Sobel edges, mean shift of radius {settings.cluster_deg:g}°, and a Gaussian of "
        f"{settings.fovea_deg:g}° on each cluster)",
        *[f"the Bubbles classification map, {_RULES[settings.to_density]}"] * semantic,
        *["the silhouette of an object on a plain background"] * (SILHOUETTE in used),
        *(f"the supplied map `{name}`" for name in supplied),
    ]
    chosen = (
        f", chosen between 0 and {LADDER_DEG[-1]:g}° by the likelihood of held-out participants on "
        f"{count(min(pictures, MOST_PICTURES), 'picture')}"
        if settings.spread_deg is None
        else ""
    )
    sentences = [
        f"With gazemix {version('gazemix')}, {count(len(table), 'fixation')} of "
        f"{count(table['participant'].nunique(), 'participant')} on {count(pictures, 'picture')}"
        f"{', weighted by duration,' if settings.weight_by_duration else ''} were fitted for each "
        f"{' and '.join(fitted.design.by)} as a mixture of fixed densities (Vincent et al., 2009; Couronné et al., "
        f"2010), by expectation-maximisation with Newton steps. The densities were {'; '.join(densities)}.",
        f"The widening of the built-in maps (a Gaussian's standard deviation) was {widths.spread_deg:g}°"
        f"{f' (classification maps: {widths.semantic_deg:g}°)' if semantic else ''}{chosen}.",
        "The 95 % intervals are profile-likelihood intervals, corrected by the design effect between participants "
        "(Rao & Scott, 1984) with Student's t"
        f"{', and widened by the spread of the weights over resampled classification maps' * fitted.model.resampled}.",
        f"Fit was judged on held-out participants, in up to {FOLDS} folds.",
        "Gaussian mixtures of 1 to 8 modes, cut at the picture's border, with and without a uniform mode, were "
        "fitted to the unweighted fixations from 10 starts each and chosen by BIC (Schwarz, 1978).",
    ]
    if len(fitted.tables["contrasts"]):
        sentences.append(
            "Conditions were contrasted under the same maps by a jackknife over participants, and their fixation "
            f"maps by {PERMUTATIONS:,} permutations of participants. Intervals and p-values were "
            "Bonferroni-corrected within each family of contrasts."
        )
    return " ".join(sentences).replace("`", "'")
