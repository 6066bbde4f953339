# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Reconciled Embedding
#
# A rare code has too few notes to learn a vector from, but it has a title. A common code has plenty of
# notes, and clinicians seldom use its title's words. Reconciled Embedding (RE) {cite:p}`zhang2022` mixes
# the two sources, with a gate for each code. **Do titles help, and is it the rare codes that gain?**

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
from lib.book.chapter import Chapter
from lib.metrics.report import scaled_bands
from lib.models.discnet import DiscNetRe, ReconciledEmbedding, rarity

import numpy as np
import pandas as pd
import torch

chapter = Chapter(
    corpus, data, split, system, language, size, show_text, text_column, codes_column, titles, columns
)

# %% [markdown]
# ## Method
#
# Equation numbers are the paper's. A BiGRU reads each title, and its two final states are projected to
# $\tilde c$. Each code also has a free vector $u$. A gate $\gamma$ decides, in each dimension, how much
# of the title gets through:
#
# $$
# \gamma = \sigma\big(\operatorname{ReLU}([\tilde c \,\Vert\, u] W_3) W_4\big) \tag{5}
# $$
#
# $$
# c = \operatorname{LayerNorm}\big(\tanh((\gamma \odot \tilde c + u) W_5)\big) \tag{6}
# $$

# %%
chapter.source(ReconciledEmbedding.gates, ReconciledEmbedding.reconcile)

# %% [markdown]
# ### One gate by hand
#
# Take two dimensions, with the paper's $\tilde c = (4, 7)$ and $u = (6, -1)$. Suppose that the gate's
# last layer gives $(\ln 3, 0)$. Since $\sigma(\ln 3) = 3/4$ and $\sigma(0) = 1/2$, the gated title is
# $(3, 3.5)$ and the sum is $(9, 2.5)$.

# %%
described, own = torch.tensor([4.0, 7.0]), torch.tensor([6.0, -1.0])
gate = torch.tensor([3.0, 1.0]).log().sigmoid()
print("gate", gate.numpy().round(3), "sum", (gate * described + own).numpy().round(3))

# %% tags=["remove-input"]
chapter.figure(
    plots.gate_arrows(described.numpy(), gate.numpy(), own.numpy()),
    "The paper's Figure 2, redrawn. The gate shortens the title's vector and turns it, but never out of its quadrant.",
    alt="Four arrows from the origin: the title, the gated title, the code's own vector, and their sum.",
)

# %% [markdown]
# ### Keeping rare codes' gates open
#
# A reward for open gates is added to the loss, weighted by how rare the code is. With $k_l$ training
# notes for code $l$:
#
# $$
# k'_l = \left(\frac{\max k - k_l}{\max k - \min k}\right)^{\tau}, \qquad
# L_\text{reg} = -\frac{1}{L d} \sum_l k'_l \lVert \gamma_l \rVert^2 \tag{7}
# $$
#
# $$
# \text{Loss} = \text{CrossEntropy} + \lambda L_\text{reg}, \qquad \tau = 1000, \quad \lambda = 10^{-4} \tag{9}
# $$
#
# The paper prints equation 7 as a sum. Beside a mean cross-entropy that would be several hundred thousand
# times too strong on MIMIC-III, and the authors' code takes the mean, as we do. $k'$ is close to
# $\exp(-\tau (k - 1) / \max k)$, so $\tau$ only has a meaning for one size of corpus. The `small` and `sized`
# recipes keep $\max k / \tau$ as it is on MIMIC-III. One of $n$ notes weighs $1/n$ in the cross-entropy, so they
# keep $\lambda n$ the same too; unscaled, the reward would hardly move a gate.

# %%
chapter.source(rarity, ReconciledEmbedding.forward, DiscNetRe.loss)

# %% [markdown]
# ## Experiment

# %%
runs = {
    "TF-IDF": chapter.run("tfidf"),
    "DiscNet": chapter.run("discnet"),
    "DiscNet + RE": chapter.run("discnet-re"),
}
if chapter.corpus.kind == "mimic":
    runs["DiscNet + RE, 2,500 tokens"] = chapter.run("discnet-re", max_tokens=2500)
chapter.results(runs)

# %% tags=["remove-input"]
run = runs["DiscNet + RE"]
counts = np.array(run.labels.counts[0])
tail_most, head_least = scaled_bands(counts)
bands = pd.DataFrame(
    {
        band.title(): {
            name: trained.metrics["dev"][f"macro_f1_harmonic_{band}"] for name, trained in runs.items()
        }
        for band in ("head", "body", "tail")
    }
)
chapter.learning_curves(runs)
chapter.table(
    bands.rename_axis("Model"),
    f"The same runs' harmonic dev macro-F1 by training count: {head_least} or more in the head, {tail_most} or fewer in the tail.",
)

# %% [markdown]
# On real cases, the stored study tells the titles from the gate, with five seeds.

# %%
chapter.claims("D13", "D15", "D16", "D18", "D19")

# %% [markdown]
# ## Reading

# %% tags=["remove-input"]
gain = bands.loc["DiscNet + RE"] - bands.loc["DiscNet"]
chapter.say(
    f"On {chapter.notes}, RE takes dev MAP from {runs['DiscNet'].metrics['dev']['map']:.3f} to {run.metrics['dev']['map']:.3f}. "
    f"Macro-F1 changes by {gain['Head']:+.3f} in the head, {gain['Body']:+.3f} in the body and "
    f"{gain['Tail']:+.3f} in the tail. This is one seed, and the tail's score rests on few examples."
)

# %% [markdown]
# On real cases titles help clearly, and they help rare codes. But the commoner codes gain more, against
# the paper's claim, and neither the learned gate nor its reward adds anything that we can measure.
#
# ## Limits
#
# - A gain shows that titles help, not that the gate does. The controls, gates held open and a plain mean
#   of the title's word vectors, are in the [ablations](11_ablations.ipynb).
# - Under the [`small` and `sized` recipes](06_label_attention.ipynb) a title starts as the mean of its word vectors
#   and $W_5$ as the identity. A few hundred notes are too few to learn that from a random start.
# - Titles share the notes' word vectors. Their words outside the vocabulary are skipped, and at most 32
#   are read.
#
# ## Exercises
#
# **1.** Plot $k'$ for MIMIC-III's counts, from 1 to 17,903, at the paper's three values of $\tau$.

# %% tags=["solution"]
mimic = np.arange(1, 17_904)
lines = {f"τ = {tau}": rarity(mimic, chapter.settings("discnet-re", tau=tau)) for tau in (100, 1000, 5000)}
chapter.figure(
    plots.curves(mimic, lines, "Training notes with the code", "Weight k′"),
    "A smaller τ rewards the open gates of commoner codes.",
    alt="Three curves that fall from 1 to 0, the one with the smallest τ last.",
)

# %% [markdown]
# **2.** Without scaling, what share of this corpus's codes would get a weight above 0.1? And with it?

# %% tags=["solution"]
for scaled in (False, True):
    weights = rarity(counts, chapter.settings("discnet-re", scale_to_corpus=scaled))
    print(f"scale_to_corpus={scaled}: {np.mean(weights > 0.1):.0%}")

# %% [markdown]
# **3.** In the worked example, which gate makes the sum point along the first axis? Could any gate make
# it point along the second?

# %% tags=["solution"]
print(f"The second gate must be {-own[1] / described[1]:.3f}")
print("No: the first coordinate stays between", own[0].item(), "and", (own + described)[0].item())

# %% [markdown]
# **4.** Change the model. Hold every gate open, on the small simulated corpus of `chapter.practice`. Is
# it the titles or the gate that matters?

# %% tags=["solution"]
for gate_kind in ("learned", "open"):
    trained = chapter.practice("discnet-re", gate=gate_kind, gate_penalty=0)
    print(f"{gate_kind}: dev MAP {trained.metrics['dev']['map']:.3f}")
