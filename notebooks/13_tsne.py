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
# With one attention head per code, siblings must each find the same words, so their queries should be
# alike. {cite:t}`falis2019` show a t-SNE map in which that likeness goes once the parent has a head of
# its own. **Does the ontology free siblings' queries from one another?**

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
from lib.analysis.clusters import NEIGHBOURS, chosen_codes, fewest_notes, nearest_neighbours, purity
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
# t-SNE places vectors on a plane so that near neighbours stay near. It can make clusters out of noise,
# and the picture changes with its *perplexity*, roughly the number of neighbours that it heeds. So we
# draw it twice, and also measure clustering in the vectors' own space:
#
# $$
# \text{purity} = \frac{1}{2L} \sum_l \#\{\text{siblings among code } l\text{'s two nearest neighbours}\}.
# $$

# %%
chapter.source(chosen_codes, nearest_neighbours, purity)

# %% [markdown]
# Purity has two controls: the same vectors with the parents shuffled, and the vectors before training.

# %% [markdown]
# ## Experiment
#
# ### A simulated ward, as large as the paper's figure needs
#
# The paper draws codes with at least 100 training notes each, and no open corpus has more than a few of
# those.


# %% tags=["remove-input"]
def show(variants, source):
    """The paper's Figure 4 from the first seed, and purity over all, from each variant's exports."""
    clusterings = {name: [exported["clustering"] for exported in seeds] for name, seeds in variants.items()}
    if not all(seeds[0] for seeds in clusterings.values()):
        return chapter.say(
            "This corpus has too few frequent codes with frequent siblings for t-SNE, so there is no map."
        )
    codes = clusterings["One head"][0]["codes"]
    chapter.figure(
        plots.tsne_maps({name: seeds[0] for name, seeds in clusterings.items()}),
        f"{source}: Falis's Figure 4, with the queries of {len(codes)} codes. All maps have the same t-SNE settings.",
        alt="Four scatter plots of code queries, marked by parent, with and without the ontology.",
    )
    measures = {
        "purity": "Purity",
        "shuffled": "Shuffled parents",
        "shuffled_high": "Their 97.5% point",
        "untrained": "Untrained",
    }
    purities = pd.DataFrame(
        {name: pd.DataFrame(seeds)[list(measures)].mean() for name, seeds in clusterings.items()}
    ).T
    chapter.table(
        purities.rename(columns=measures)
        .assign(Seeds=list(map(len, variants.values())))
        .rename_axis("Model"),
        f"{source}: neighbour purity in the original space, as the mean over seeds.",
    )
    alone, shared = purities["purity"]
    return f"{alone:.0%} with one head and {shared:.0%} with the ontology, where chance gives {purities['shuffled'].iloc[0]:.0%}"


def stored(folder, one_head, with_ontology):
    return {
        "One head": stored_exports(folder, one_head),
        "With the ontology": stored_exports(folder, with_ontology),
    }


ward = stored("simulated-ward", "clusters/One head", "clusters/Ontological Attention")
counts = np.array(ward["One head"][0]["counts"])
on_ward = show(
    ward,
    f"Stored study on 20,000 simulated notes, where {np.sum(counts >= 100)} of {len(counts)} codes have 100 training notes or more",
)

# %% [markdown]
# ### CodiEsp-D

# %% tags=["remove-input"]
on_codiesp = show(
    stored("codiesp-d", "falis-4/No ontology, one head", "falis-4/Ontological Attention"),
    "Stored study on CodiEsp-D",
)

# %% [markdown]
# ### Live runs

# %%
variants = {
    "One head": chapter.seeds("ontological", levels=1),
    "With the ontology": chapter.seeds("ontological"),
}
exports = {name: [chapter.exports(run) for run in runs] for name, runs in variants.items()}

# %% tags=["remove-input"]
labels = variants["One head"][0].labels
live = show(
    exports, f"Live runs on {chapter.notes}, for codes with at least {fewest_notes(labels)} training notes"
)

# %% [markdown]
# ## Reading

# %% tags=["remove-input"]
chapter.say(
    f"On CodiEsp-D, the share of a query's nearest neighbours that are its siblings is {on_codiesp}. That siblings "
    f"cluster is **{judge(CLAIMS['F21'])}**, and that the ontology loosens the clusters is **{judge(CLAIMS['F22'])}**. "
    f"On the simulated ward the share is {on_ward}." + (f" In the live runs it is {live}." if live else "")
)

# %% [markdown]
# None of the stored maps shows clean families. Even with one head, most of a code's nearest neighbours
# are not its siblings, so here it takes the purity to see the effect at all.
#
# ## Limits
#
# - The paper takes codes with at least 100 training notes. In proportion that is very few on a small
#   corpus, and the query of such a code has hardly been trained.
# - A code with few examples learns mostly from the notes that lack it, and those are nearly the same for
#   all rare codes.
# - In a t-SNE map, the sizes of clusters and the gaps between them mean nothing.
#
# ## Exercises
#
# **1.** What is the purity of random vectors in 16 families of five? Work it out, then check.

# %% tags=["solution"]
generator, families = np.random.default_rng(0), np.arange(80) // 5
trials = [purity(nearest_neighbours(generator.normal(size=(80, 64))), families) for _ in range(200)]
print(f"4 siblings among 79 others: {4 / 79:.3f}; measured {np.mean(trials):.3f}")

# %% [markdown]
# **2.** Why must a family have at least three codes for a purity of 1 to be possible?

# %% tags=["solution"]
pairs = np.arange(40) // 2
tight = np.eye(20)[pairs] + generator.normal(0, 0.01, (40, 20))
print(f"With {NEIGHBOURS} neighbours, perfect pairs score {purity(nearest_neighbours(tight), pairs):.2f}")

# %% [markdown]
# **3.** Measure purity on the codes' output weights in place of their queries.

# %% tags=["solution"]
codes = chosen_codes(labels)
for name, runs in variants.items() if live else ():
    weights = runs[0].coder.weights()["weights"][codes]
    print(f"{name}: {purity(nearest_neighbours(weights), np.array(labels.nodes[1])[codes]):.2f}")
