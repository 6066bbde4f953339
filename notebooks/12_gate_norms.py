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
# In [Reconciled Embedding](09_reconciled_embedding.ipynb), a [gate](../book/notation.md#gate) decides how
# much of its title each code uses. A rare code has few notes to learn from, so it ought to lean on its title,
# and a common code can afford to ignore its own.
#
# [Zhang et al. (2022)](https://aclanthology.org/2022.coling-1.254/) claim that the model works this out by
# itself, with no reward for it, and they show a figure in which the gates open further as the codes get
# rarer. **Do rare codes really open their gates unaided?**

# %% tags=["parameters"]
# This notebook needs icdbook. In its repository, run `pip install . && python -m data_prep.install_gensim`.
corpus = "simulated"  # Or codiesp-d, codiesp-p, codiesp-d-en, cantemist, medline, mimic3, or your own file.
data = None  # For MIMIC, the folder that holds your download.
split = None  # "patient" splits the notes anew, in place of the given split.
system = None  # For your own file: "icd9", "icd9-dx", "icd10" or "other".
language = None  # For your own file, such as "es". English by default.
text_column = None  # Its column of notes, if that is not called text.
codes_column = None  # Its column of codes, if that is not called codes.
titles = None  # A table of your own codes and their titles.
# Your names of its other columns, such as "patient_id=mrn".
columns = None
size = "quick"  # "full" trains to the end, and shows the tables of `icdbook study`.
show_text = False  # True shows the text of private notes.

# %% tags=["remove-input"]
from lib import plots
from lib.analysis.gates import by_training_notes, gate_norms, rarity_correlation
from lib.book.chapter import Chapter
from lib.study.intervals import as_text, interval_over_seeds
from lib.study.programme import CORPUS_NAMES
from lib.study.stored import stored_rows

import numpy as np
import pandas as pd

chapter = Chapter(
    corpus, data, split, system, language, size, show_text, text_column, codes_column, titles, columns
)

# %% [markdown]
# ## Method
#
# Our gates have 64 numbers, each between 0 and 1. To sum a gate up in one figure we take its length, or
# *norm*, which is the square root of the sum of their squares. A gate that is shut has length 0. One that is
# fully open has length $\sqrt{64} = 8$. Before training every number is near one half, so the length is near
# 4.
#
# To measure the trend, we rank the codes by their rarity and again by their gate's length, and take the *rank
# correlation* of the two. It is 1 if a rarer code always has a longer gate, 0 if there is no trend, and −1 if
# the trend runs the other way.

# %%
chapter.source(gate_norms, rarity_correlation)

# %% [markdown]
# ## Experiment
#
# ### A large real corpus
#
# Here is RE on [MEDLINE](../book/notation.md#medline), just as its paper describes it. One variant has no
# reward for open gates, and that is the one that tests the claim. The others have the reward, which pushes
# rare codes' gates open by design, at three values of $\tau$. Each variant has three seeds.


# %% tags=["remove-input"]
def show(variants, width, source):
    """The paper's Figure 3 and its correlations. `variants` has, by name, each seed's exports."""
    variants = {name: seeds for name, seeds in variants.items() if seeds}
    counts = variants["No reward"][0]["counts"]
    norms = {name: [exported["gate_norms"] for exported in seeds] for name, seeds in variants.items()}
    correlations = {
        name: as_text(interval_over_seeds([rarity_correlation(of_seed, counts) for of_seed in seeds]))
        for name, seeds in norms.items()
    }
    spread = (
        ", with its 95% interval over seeds, which the bands span"
        if len(norms["No reward"]) > 1
        else ", from one seed"
    )
    chapter.figure(
        plots.gate_curves({name: by_training_notes(seeds, counts) for name, seeds in norms.items()}, width),
        "The mean length of the gates, from the rarest codes to the commonest. The claim is that the line with no reward "
        f"falls from left to right. Its rank correlation with rarity is {correlations['No reward']}{spread}.",
        alt="Mean gate length against a code's number of training notes, with one line for each variant.",
        source=source,
    )
    return correlations


def stored(folder, table, rows):
    runs = stored_rows(folder, table)
    variants = {name: [run.record["exports"] for run in runs.get(label, ())] for name, label in rows.items()}
    return show(variants, runs[rows["No reward"]][0].record["settings"]["width"], CORPUS_NAMES[folder])


rewards = {f"Reward, τ = {tau}": f"BiGRU + RE, reward at tau {tau}" for tau in (1000, 100, 5000)}
on_medline = stored("medline", "titles", {"No reward": "BiGRU + RE", **rewards})

# %% [markdown]
# The reward here has a tenth of the paper's strength $\lambda$. We chose that on dev, before any test score,
# because at full strength it opens every gate completely, and gates that are all the same can't test
# anything.

# %% tags=["remove-input"]
tried = {}
for label, (run,) in stored_rows("medline", "reward").items():
    exported = run.record["exports"]
    lengths = by_training_notes([exported["gate_norms"]], exported["counts"])[0]
    tried[label] = {
        "Rarest codes": lengths.iloc[0],
        "Commonest": lengths.iloc[-1],
        "Dev MAP": run.metrics["dev"]["map"],
    }
chapter.table(
    pd.DataFrame(tried).T.rename_axis("Strength"),
    "The gates' mean length after three epochs, with one seed. In the first row, which has the paper's strength, the "
    "rare codes' gates are at the limit of 8.",
    "MEDLINE",
)

# %% [markdown]
# ### A small real corpus
#
# [CodiEsp](../book/notation.md#codiesp) has a twentieth as many notes. These runs have our shortcuts, and the
# reward at the paper's strength.

# %% tags=["remove-input"]
on_codiesp = stored(
    "codiesp-d",
    "reconciled",
    {"No reward": "DiscNet+RE, self-taught", "Reward, τ = 1000": "DiscNet+RE, tau 1000"},
)

# %% [markdown]
# ### This copy's corpus
#
# Two more values of $\tau$ appear at size `full`, once [a study](../book/reference/study.md) of the table
# `discnet-3` has trained them.

# %%
variants = {
    "No reward": chapter.seeds("discnet-re", gate_penalty=0),
    "Reward, τ = 1000": chapter.seeds("discnet-re"),
    "Reward, τ = 100": chapter.seeds("discnet-re", train=False, tau=100),
    "Reward, τ = 5000": chapter.seeds("discnet-re", train=False, tau=5000),
}
exports = {name: [chapter.exports(run) for run in runs] for name, runs in variants.items()}

# %% tags=["remove-input"]
live = show(exports, chapter.settings("discnet-re").width, chapter.corpus)

# %% [markdown]
# ## Findings

# %% tags=["remove-input"]
chapter.say(
    f"With no reward, the rank correlation of a code's rarity with its gate's length is {on_medline['No reward']} on "
    f"MEDLINE, and {on_codiesp['No reward']} on CodiEsp-D."
)

# %% [markdown]
# **On the large corpus the paper's figure appears, but only at its common end.** With no reward, the few
# codes with hundreds of notes shut their gates further than the rest. Among all the others, which are most
# codes, rarity makes almost no difference, so the correlation is small, and three seeds can't tell it from
# zero. On the small corpus the gates hardly move from where they started.
#
# With the reward, a smaller $\tau$ opens the gates further, and the rare codes' most. Yet MAP is [about the
# same](11_ablations.ipynb) at all three values.
#
# So the model does learn that its commonest codes need less of their titles. Whether that does any good is
# another matter, and [we could not measure a gain from the gate](19_scorecard.ipynb#gate).
#
# ## Limits
#
# - A long gate need not mean that the title matters. What counts is the size of the gated title beside the
#   code's own vector, and a rare code's own vector has had little chance to grow.
# - Rare codes tend to have longer, more specific titles, and the gate sees the title. So rarity is not the
#   only thing that changes along the axis.
# - The lines are means, and hide how much codes with the same number of notes differ. The correlation uses
#   each code's own length.
# - The paper plots the codes in order of frequency, commonest first, so its figure is a mirror image of ours.
#
# ## Exercises
#
# **1.** A gate has 64 numbers. Sixteen of them are 1, and the rest are 0. What is its length?

# %% tags=["solution"]
gate = np.array([1.0] * 16 + [0.0] * 48)
# Your turn: length = ...
length = np.sqrt((gate**2).sum())

chapter.check(length, "0e5b96", "Take the square root of the sum of the squares.")

# %% [markdown] tags=["solution"]
# That is the same as an untrained gate, whose numbers are all one half. So a length near 4 need not mean that
# a gate has learned nothing. It may have learned to let a quarter of the title through whole.

# %% [markdown]
# **2.** How large a correlation could mere chance give? The cell repeats the real one 200 times. Change it to
# shuffle the counts each time, with `generator.permutation`.

# %% tags=["solution"]
generator, exported = np.random.default_rng(0), exports["No reward"][0]
norms, counts = exported["gate_norms"], exported["counts"]
# Your turn: correlations = [rarity_correlation(norms, counts) for _ in range(200)]
correlations = [rarity_correlation(norms, generator.permutation(counts)) for _ in range(200)]

print(f"95% of them lie within ±{np.quantile(np.abs(correlations), 0.95):.2f}.")
print(f"The real one is {rarity_correlation(norms, counts):+.2f}.")

# %% [markdown] tags=["solution"]
# Shuffling breaks any link between a code's gate and its count, so whatever correlation is left is chance. A
# real one counts only if it lies outside that range, which is about 2 over the square root of the number of
# codes.

# %% [markdown]
# **3.** A code's own vector is the other half of its sum. The cell correlates rarity with the gates' lengths.
# Change it to use the lengths of the rows of `own`, which `np.linalg.norm(own, axis=1)` gives.

# %% tags=["solution"]
own = variants["No reward"][0].coder.weights()["reconciled.own"]  # (codes, width)
# Your turn: lengths = norms
lengths = np.linalg.norm(own, axis=1)

print(f"Rank correlation with rarity: {rarity_correlation(lengths, counts):+.2f}")

# %% [markdown] tags=["solution"]
# A negative value means that rarer codes have shorter vectors of their own, as they have had fewer notes to
# grow on. The title then has the larger share of a rare code's sum even if all gates are the same. So a model
# can favour titles for rare codes without any help from its gate.
