# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Sibling codes and t-SNE
#
# Codes with the same [parent](../book/notation.md#parent) are called *siblings*, such as those for a broken
# left wrist and a broken right one. If each has only its own [attention
# head](../book/notation.md#attention-head), both must look for *fracture*, so their queries should end up
# alike.
#
# In [Ontological Attention](07_ontological_attention.ipynb) the parent looks for *fracture*, which frees each
# sibling to look for what makes it different. [Falis et al. (2019)](https://aclanthology.org/D19-6220/) show
# this with two maps of the queries: the families form clumps in the first, and are scattered in the second.
# **Does the tree really free siblings' queries from one another?**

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
from lib.analysis.clusters import chosen_codes, nearest_neighbours, purity
from lib.book.chapter import Chapter
from lib.study.intervals import as_text, interval_over_seeds
from lib.study.stored import stored_exports

import numpy as np
import pandas as pd

chapter = Chapter(
    corpus, data, split, system, language, size, show_text, text_column, codes_column, titles, columns
)

# %% [markdown]
# ## Method
#
# A query has 64 numbers, so we can't draw it as it is. [t-SNE](../book/notation.md#t-sne) places each query
# on a flat map, in such a way that those which were near each other stay near. We draw frequent codes from
# the sixteen largest families, because a rare code's query has hardly been trained.
#
# A map can mislead, since t-SNE will make clumps even out of noise. So we also measure the clumping on the
# queries themselves. We take each code's two nearest neighbours, and ask what share of them are its siblings.
# We call that share *purity*.

# %%
chapter.source(chosen_codes, nearest_neighbours, purity)

# %% [markdown]
# Some neighbours will be siblings by chance. To see how many, we also measure purity with the families dealt
# out at random, and on the queries before any training.
#
# ## Experiment
#
# ### A large real corpus


# %% tags=["remove-input"]
def show(variants, source):
    """The paper's Figure 4 from the first seed, and purity over all. `variants` has, by name, each seed's exports."""
    clusterings = {name: [exported["clustering"] for exported in seeds] for name, seeds in variants.items()}
    if not all(seeds[0] for seeds in clusterings.values()):
        return chapter.say("This corpus has too few frequent codes with frequent siblings for a map.")
    purities = {name: pd.DataFrame(seeds) for name, seeds in clusterings.items()}
    alone, with_tree = (seeds["purity"] for seeds in purities.values())
    gap = as_text(interval_over_seeds((alone - with_tree).dropna()))
    spread = ", with its 95% interval over seeds" if len(alone) > 1 else ", from one seed"
    chapter.figure(
        plots.tsne_maps({name: seeds[0] for name, seeds in clusterings.items()}),
        f"The queries of {len(clusterings['One head'][0]['codes'])} codes, with the five largest families in colour. "
        "Look at whether each colour keeps together. The axes mean nothing. Purity is "
        f"{alone.mean():.2f} above and {with_tree.mean():.2f} below, where chance gives "
        f"{purities['One head']['shuffled'].mean():.2f} and untrained queries {purities['One head']['untrained'].mean():.2f}. "
        f"The difference is {gap}{spread}.",
        alt="Two maps of code queries, with and without the ancestors' heads. Five families are coloured and named.",
        source=source,
    )
    return f"{alone.mean():.0%} with one head, and {with_tree.mean():.0%} with the ancestors' heads"


def stored(folder):
    return {
        "One head": stored_exports(folder, "falis-4/No ontology, one head"),
        "With the ancestors' heads": stored_exports(folder, "falis-4/Ontological Attention"),
    }


medline = stored("medline")
on_medline = show(medline, "MEDLINE")

# %% [markdown]
# ### This copy's corpus
#
# The paper draws codes with at least 100 training notes each. A small corpus has hardly any, so we lower that
# bound in proportion, and the queries are much less trained.

# %%
variants = {
    "One head": chapter.seeds("ontological", levels=1),
    "With the ancestors' heads": chapter.seeds("ontological"),
}
exports = {name: [chapter.exports(run) for run in runs] for name, runs in variants.items()}

# %% tags=["remove-input"]
live = show(exports, chapter.corpus)

# %% [markdown]
# ## Findings

# %% tags=["remove-input"]
on_codiesp = [
    np.mean([seed["clustering"]["purity"] for seed in seeds]) for seeds in stored("codiesp-d").values()
]
chapter.say(
    f"On MEDLINE, the share of a query's nearest neighbours that are its siblings is {on_medline}. On the 500 cases of "
    "CodiEsp-D the shares are {:.0%} and {:.0%}.".format(*on_codiesp)
    + (f" On {chapter.notes} they are {live}." if live else "")
)

# %% [markdown]
# **On a large corpus, the paper's picture holds.** With one head, families gather on the map, and siblings
# are each other's neighbours far more often than chance would have it. Once the parents have heads of their
# own, much of that likeness goes. On a small corpus the queries are too little trained for a map to show it.
#
# So the tree does change what each code looks for. That is not the same as making the model better, and on
# MEDLINE [a random tree scores about as well](19_scorecard.ipynb#real-tree).
#
# ## Limits
#
# - On a t-SNE map, the sizes of the clumps and the gaps between them mean nothing.
# - A code with few notes learns mostly from the notes that lack it, and those are nearly the same for all
#   rare codes. That can make rare codes' queries alike for no good reason.
# - MEDLINE's families are broader than ICD's. A parent there can have relatives several levels below it.
#
# ## Exercises
#
# **1.** Eighty random queries are in 16 families of five. What purity would you expect?

# %% tags=["solution"]
# Your turn: by_chance = ...
by_chance = 4 / 79

chapter.check(
    by_chance, "7b223f", "Any other query is as likely a neighbour as the next. How many are siblings?"
)

# %% [markdown] tags=["solution"]
# Each query has 79 others, and 4 of them are its siblings. So chance alone gives about 5%, and a purity means
# something only in so far as it is above that.

# %% [markdown]
# **2.** In the cell, 40 queries lie in 20 perfect pairs, far from each other. What is their purity? Work it
# out before you call `purity(nearest_neighbours(queries), families)`.

# %% tags=["solution"]
families = np.arange(40) // 2
queries = np.eye(20)[families] + np.random.default_rng(0).normal(0, 0.01, (40, 20))
# Your turn: of_pairs = ...
of_pairs = purity(nearest_neighbours(queries), families)

chapter.check(of_pairs, "b89281", "Purity looks at two neighbours. How many siblings does a query have?")

# %% [markdown] tags=["solution"]
# The nearest neighbour is always the sibling, but the second never can be. So even perfect pairs score only
# one half, and that is why we use only families of three or more.

# %% [markdown]
# **3.** t-SNE has a setting called *perplexity*, which is roughly the number of neighbours that it heeds. The
# maps above have 30. Draw MEDLINE's with `"5"`. What changes, and what does not?

# %% tags=["solution"]
# Your turn: perplexity = "30"
perplexity = "5"

chapter.figure(
    plots.tsne_maps({name: seeds[0]["clustering"] for name, seeds in medline.items()}, perplexity),
    f"The same queries at a perplexity of {perplexity}. Compare the grey points with those of the maps above.",
    alt="The two maps of MEDLINE's code queries at another perplexity.",
    source="MEDLINE",
)

# %% [markdown] tags=["solution"]
# With few neighbours heeded, both maps break up into small islands, even where the queries have no families.
# The queries have not changed, and nor has their purity. So trust a clump only if its points share a colour,
# and only if a number agrees.
