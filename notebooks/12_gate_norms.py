# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Gate norms
#
# {cite:t}`zhang2022` claim that [Reconciled Embedding](09_reconciled_embedding.ipynb) learns, with no
# reward for it, to take more from the titles of rare codes than from those of common ones. **Do rare
# codes really open their gates unaided?**

# %% tags=["parameters"]
corpus = "simulated"
data = None
split = None
system = None
language = None
text_column = None
codes_column = None
titles = None
columns = None
size = "quick"
show_text = False

# %% tags=["remove-input"]
from lib import plots
from lib.analysis.gates import by_frequency_rank, gate_norms, rarity_correlation, smoothing_window
from lib.book.chapter import Chapter
from lib.study.claims import CLAIMS
from lib.study.scorecard import judge
from lib.study.stored import stored_exports

import numpy as np
import pandas as pd

chapter = Chapter(
    corpus, data, split, system, language, size, show_text, text_column, codes_column, titles, columns
)

# %% [markdown]
# ## Method
#
# A code's vector starts from $\gamma \odot \tilde c + u$. Each of the gate's $d$ values lies between 0
# and 1, so its length $\lVert \gamma \rVert$ runs from 0, when the title is shut out, to $\sqrt d$. An
# untrained gate is near $\sqrt d / 2$.

# %%
chapter.source(gate_norms, rarity_correlation)

# %% [markdown]
# ## Experiment
#
# The *self-taught* model has no reward for open gates. The others have equation 7's, at the paper's
# values of τ.
#
# ### CodiEsp-D


# %% tags=["remove-input"]
def show(variants, source):
    """The paper's Figure 3 and its correlations, from each variant's exports."""
    counts = variants["self-taught"][0]["counts"]
    norms = {name: [exported["gate_norms"] for exported in seeds] for name, seeds in variants.items()}
    chapter.figure(
        plots.gate_curves(
            {
                name: np.array([by_frequency_rank(norms, counts) for norms in seeds])
                for name, seeds in norms.items()
            }
        ),
        f"{source}: the paper's Figure 3, smoothed over {smoothing_window(len(counts))} codes. With several seeds, a band spans them.",
        alt="Smoothed gate length against frequency rank, one line for each variant.",
    )
    found = {
        name: pd.Series([rarity_correlation(norms, counts) for norms in seeds])
        for name, seeds in norms.items()
        if seeds
    }
    chapter.table(
        pd.DataFrame(
            [
                (name, len(values), values.mean(), values.min(), values.max())
                for name, values in found.items()
            ],
            columns=["Variant", "Seeds", "Mean ρ", "Lowest", "Highest"],
        ),
        f"{source}: rank correlation of a code's rarity with its gate's length. The claim is that it is positive.",
    )
    return found


rows = {"self-taught": "self-taught"} | {f"τ = {tau}": f"tau {tau}" for tau in (100, 1000, 5000)}
stored = show(
    {name: stored_exports("codiesp-d", f"reconciled/DiscNet+RE, {row}") for name, row in rows.items()},
    "Stored study on CodiEsp-D",
)

# %% [markdown]
# ### Live runs
#
# The two outer values of τ appear at size `full`, once [a study](reference/study.md) of `discnet-3` has
# trained them.

# %%
variants = {
    "self-taught": chapter.seeds("discnet-re", gate_penalty=0),
    "τ = 100": chapter.seeds("discnet-re", train=False, tau=100),
    "τ = 1000": chapter.seeds("discnet-re"),
    "τ = 5000": chapter.seeds("discnet-re", train=False, tau=5000),
}
exports = {name: [chapter.exports(run) for run in runs] for name, runs in variants.items()}

# %% tags=["remove-input"]
live = show(exports, f"Live runs on {chapter.notes}")

# %% [markdown]
# ## Reading

# %% tags=["remove-input"]
chapter.say(
    f"On CodiEsp-D, with no reward, the correlation is {stored['self-taught'].mean():+.2f}, so the claim is "
    f"**{judge(CLAIMS['D21'])}**. With the reward at τ = 1000 it is {stored['τ = 1000'].mean():+.2f}, but the reward "
    f"pushes that way by design, and so tests nothing. In the live runs on {chapter.notes} the two are "
    f"{live['self-taught'].mean():+.2f} and {live['τ = 1000'].mean():+.2f}."
)

# %% [markdown]
# The figure of CodiEsp-D shows how slight the unaided effect is. Those gates stay near their untrained
# length, from the commonest code to the rarest, while the reward opens nearly all of them fully.
#
# ## Limits
#
# - A long gate need not mean that the title matters. What counts is the size of $\gamma \odot \tilde c$
#   beside $u$, and a rare code's $u$ has had few updates in which to grow.
# - Rare codes tend to have longer, more specific titles, and the gate sees the title. Frequency is not
#   the only thing that changes along the axis.
# - All codes share the layers that make the gates. Where most codes are rare, the reward opens every gate
#   almost fully, and the values of τ then differ little.
# - Smoothing hides how much neighbouring codes differ. The correlation uses the unsmoothed lengths.
#
# ## Exercises
#
# **1.** How far do the self-taught gates lie from an untrained gate's length?

# %% tags=["solution"]
taught, counts = np.array(exports["self-taught"][0]["gate_norms"]), exports["self-taught"][0]["counts"]
untrained = np.sqrt(chapter.settings("discnet-re").width) / 2
print(f"from {taught.min():.2f} to {taught.max():.2f}, against {untrained:.2f}")

# %% [markdown]
# **2.** How large a correlation could chance give? Shuffle the counts 200 times.

# %% tags=["solution"]
generator = np.random.default_rng(0)
chance = [rarity_correlation(taught, generator.permutation(counts)) for _ in range(200)]
print(f"95% of shuffles lie within ±{np.quantile(np.abs(chance), 0.95):.2f}")

# %% [markdown]
# **3.** Do common codes have longer vectors $u$ of their own?

# %% tags=["solution"]
own = variants["self-taught"][0].coder.weights()["reconciled.own"]
print(
    f"correlation of rarity with the length of u: {rarity_correlation(np.linalg.norm(own, axis=1), counts):+.2f}"
)
