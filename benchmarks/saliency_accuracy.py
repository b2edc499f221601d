"""Every bottom-up model on the OSIE scenes, first fixations left out, averaged per picture.

The learned model was fitted on these scenes. `scripts/train_readout.py` gives its cross-validated figures.
"""

from benchmarks.measure import REFERENCE_DATA
from gazemix import read_fixations

OSIE = REFERENCE_DATA / "osie"
_METRICS = {"auc": "AUC", "auc_shuffled": "Shuffled AUC", "cc": "CC", "sim": "SIM", "kl": "KL"}
_FITTED_SCENES = 120  # AIM's and SUN's statistics come from these.


def main() -> None:
    tables = read_fixations(OSIE / "fixations.csv", OSIE / "images", 24, first="drop").compare().tables
    summary, nss = tables["comparison"], tables["scores"].pivot(index="image", columns="model", values="nss")
    means, later = summary.pivot(index="model", columns="metric", values="mean"), nss[_FITTED_SCENES:]
    print(f"| Model | NSS (95 %) | NSS, last {len(later)} | {' | '.join(_METRICS.values())} |\n{'|---' * 8}|")
    for row in summary[summary["metric"] == "nss"].itertuples():
        cells = [f"{row.mean:.2f} ({row.ci_low:.2f} to {row.ci_high:.2f})", f"{later[row.model].mean():.2f}"]
        cells += [f"{value:.3f}".replace("nan", "") for value in means.loc[row.model, list(_METRICS)]]
        print(f"| {row.model} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
