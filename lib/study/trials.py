"""Each model's four dev trials under the small recipe, and the rule that chooses among them."""

import pandas as pd

from lib.coders.neural import NeuralCoder
from lib.recipes import MODELS, TRIALS, coder_class
from lib.study.table import Row, Table

# Ablations compare these three with each other, so they must not differ in anything else.
FAMILY = ("bigru", "discnet", "discnet-re")
NETWORKS = [name for name, model in MODELS.items() if coder_class(model) is NeuralCoder]

TRIALS_TABLE = Table(
    "Four trials for each model",
    {"MAP": "map"},
    [
        Row(f"{model}: {name}", model, {"recipe": "small", **changes})
        for model in NETWORKS
        for name, changes in TRIALS.items()
    ],
    split="dev",
)


def by_model(scores: pd.DataFrame) -> pd.DataFrame:
    """From the table's scores, the dev MAP of each model (rows) in each trial (columns)."""
    return pd.DataFrame(
        {name: {model: scores["MAP"][f"{model}: {name}"] for model in NETWORKS} for name in TRIALS}
    ).rename_axis("Model")


def winners(scores: pd.DataFrame) -> dict[str, str]:
    """Each model's trial with the highest dev MAP. DiscNet's family shares the one with the highest mean."""
    table = by_model(scores)
    table.loc[list(FAMILY)] = table.loc[list(FAMILY)].mean(skipna=False).to_numpy()
    return table.dropna().idxmax(axis=1).to_dict()
