"""The stored benchmark, set beside the project's targets."""

import pandas as pd

from data_prep.simulator.catalogue import MIMIC_NOTES
from lib.sources import stored_result

EPOCHS = 25
ALL_CODES = {"caml": 4, "discnet-re": 6, "ontological": 2.5}
# By instructions and a case's name, less its precision: the least speed and the most memory, over the baseline's.
TARGETS = {
    **{
        f"{model} training, {gradients}MIMIC shape, AVX2": (speed, 1 / 3)
        for model, speed in ALL_CODES.items()
        for gradients in ("", "sampled gradients, ")
    },
    **{f"{model} training, sampled labels, MIMIC shape, AVX2": (10, 1 / 3) for model in ALL_CODES},
    **{f"{model} prediction, MIMIC shape, AVX2": (3, None) for model in ALL_CODES},
    "metric report, MIMIC shape, AVX2": (5, None),
    "tokens, lemmas and sentences, MIMIC shape, AVX2": (3, None),
    "tfidf training, MEDLINE, AVX2": (2, None),
    "discnet-re, all threads beside a busy process, CodiEsp, AVX2": (0.9, None),
    "caml training, MIMIC shape, AVX512": (4, 1 / 5),
    "discnet-re training, MIMIC shape, AVX512": (5, 1 / 3),
    "ontological training, MIMIC shape, AVX512": (3.5, 1 / 3),
    "caml training, sampled labels, MIMIC shape, AVX512": (20, None),
    "discnet-re training, sampled labels, MIMIC shape, AVX512": (20, None),
    "ontological training, sampled labels, MIMIC shape, AVX512": (10, None),
}
SAMPLING = {
    "CodiEsp-D": "codiesp-d",
    "3,196 simulated labels (simulated:admissions=3000,rare_codes=8823,words=0)": "simulated-large",
}


def benchmark() -> pd.DataFrame:
    rows = pd.read_json(stored_result("bench.json"))
    rows.index = pd.Index(rows["case"] + ", " + rows["instructions"])
    rows["kind"] = rows.index.str.replace(r", (float32|bfloat16)", "", regex=True)
    targets = pd.DataFrame.from_dict(TARGETS, orient="index", columns=["target", "memory_target"])
    return rows.join(targets, on="kind")


def readable(rows: pd.DataFrame) -> pd.DataFrame:
    columns = {
        "Peer": rows["baseline"],
        "Notes/s": rows["notes_per_second"].map("{:,.1f}".format),
        "Speed": rows["speed_ratio"].map("{:.1f}×".format),
        "Target": rows["target"].map("{:g}×".format, na_action="ignore"),
        "MB": rows["megabytes"].round().astype(int),
        "Memory": rows["memory_ratio"].map("{:.2f}".format),
    }
    return pd.DataFrame(columns).rename_axis("Case")


def missed_targets(rows: pd.DataFrame) -> list[str]:
    """The kinds of case in which no precision meets both targets, each with its fastest figures."""
    missed = []
    for kind, cases in rows.dropna(subset="target").groupby("kind", sort=False):
        met = (cases["speed_ratio"] >= cases["target"]) & ~(cases["memory_ratio"] > cases["memory_target"])
        if not met.any():
            best = cases.loc[cases["speed_ratio"].idxmax()]
            missed.append(
                f"{kind} ({best['speed_ratio']:.1f}× the speed, {best['memory_ratio']:.2f} of the memory)"
            )
    return missed


def projected_hours(training: pd.DataFrame) -> pd.DataFrame:
    hours = EPOCHS * MIMIC_NOTES / 3600 / training[["notes_per_second", "baseline_notes_per_second"]]
    hours.columns = [f"Hours for {EPOCHS} epochs", "The peer's hours"]
    return (
        hours.round()
        .astype(int)
        .rename(index=lambda case: case.replace(", MIMIC shape", ""))
        .rename_axis("Case")
    )


def sampling() -> dict[str, pd.DataFrame]:
    tables = {}
    for name, folder in SAMPLING.items():
        rows = pd.read_csv(stored_result(f"{folder}/sampling.csv"), index_col="Model").query("Seeds > 0")
        exact = rows["MAP"].groupby(rows.index.str.partition(",").get_level_values(0)).transform("first")
        seconds = rows[["Seconds an epoch", "Seconds to equal MAP"]].map("{:.1f}".format)
        tables[name] = rows[["MAP", "MAP sd"]].assign(**{"MAP less exact": rows["MAP"] - exact}).join(seconds)
    return tables


def gradients() -> pd.DataFrame:
    """For each model, its dev MAP with exact and with sampled gradients, and their difference's interval."""
    scores = pd.read_csv(stored_result("codiesp-d/gradients.csv"), index_col="Model")["MAP"]
    differences = pd.read_csv(stored_result("codiesp-d/gradients-differences.csv"))
    rows = {
        row.Model.partition(",")[0]: (scores[row.Less], scores[row.Model], row.Difference, row.Low, row.High)
        for row in differences.itertuples()
    }
    columns = ["Exact", "64 drawn", "Difference", "Low", "High"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("Model")
