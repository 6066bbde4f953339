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
# Suppose that only one training note has the code for *gout*. A model can hardly learn from one note which of
# its thousand words mattered. But the code's [title](../book/notation.md#title) says *gout*, so the model
# could simply look for that word. For a common code it is the other way round. There are plenty of notes to
# learn from, and doctors write *HTN* where the title says *essential hypertension*.
#
# So there are two sources of knowledge about a code, and each suits different codes. Reconciled Embedding, or
# [RE](../book/notation.md#re), is the second idea of [Zhang et al.
# (2022)](https://aclanthology.org/2022.coling-1.254/), whose whole model is called DiscNet+RE. It builds each
# code's vector from both sources, and a learned [gate](../book/notation.md#gate) decides how much of the
# title to use. **Do titles help, and does the gate?**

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
# In [DiscNet](08_discnet.ipynb), each code has one vector $c$, with which it searches a note. RE makes that
# vector from two others. A [BiGRU](../book/notation.md#bigru) reads the code's title, and sums it up in a
# vector $\tilde c$. The code also has a vector $o$ of its own, which is learned from the notes alone.
#
# The gate $\gamma$ is a list of numbers between 0 and 1, one for each number of $\tilde c$. Where it is 1 the
# title gets through, and where it is 0 the title is shut out. A small network works it out from both vectors:
#
# $$
# \gamma = \sigma\big(\operatorname{ReLU}([\tilde c; o] W_3) W_4\big) \qquad (5)
# $$
#
# The gated title is added to the code's own vector, and the sum is mixed and brought to a standard size. The
# sign $\odot$ means multiplying number by number.
#
# $$
# \begin{aligned}
# z &= \gamma \odot \tilde c + o \\
# c &= \operatorname{LayerNorm}\big(\tanh(z W_5)\big) && (6)
# \end{aligned}
# $$

# %%
chapter.source(ReconciledEmbedding.gates, ReconciledEmbedding.reconcile)
chapter.file(ReconciledEmbedding)

# %% [markdown]
# ### One gate by hand
#
# Take vectors of two numbers: the title is $(4, 7)$, and the code's own vector is $(6, -1)$. Suppose that the
# gate is $(0.75, 0.5)$. The gated title is then $(3, 3.5)$, and the sum is $(9, 2.5)$.

# %%
described, own, gate = np.array([4.0, 7.0]), np.array([6.0, -1.0]), np.array([0.75, 0.5])
print(gate * described + own)

# %% tags=["remove-input"]
chapter.figure(
    plots.gate_arrows(described, gate, own),
    "The same example as arrows, after the paper's Figure 2. Compare the grey arrow with the blue: the gate shortens "
    "the title's vector, and turns it a little.",
    alt="Four arrows from the origin: the title, the gated title, the code's own vector, and their sum.",
)

# %% [markdown]
# ### A reward for rare codes' open gates
#
# The authors want rare codes to rely on their titles. So they take a reward off the
# [loss](../book/notation.md#loss) for every open gate, and make it larger the rarer the code is. A code with
# $k$ training notes gets the weight $r$, which is 1 for the rarest code and 0 for the commonest:
#
# $$
# r = \left(\frac{k_\text{most} - k}{k_\text{most} - k_\text{fewest}}\right)^{\tau}
# $$
#
# $$
# \text{reward} = \lambda \cdot \operatorname{mean}\big(r \, \gamma^2\big) \qquad (7, 9)
# $$
#
# The mean is over all codes and all numbers of their gates. There are two settings: $\lambda$ (lambda) is the
# strength of the reward, and the larger $\tau$ (tau) is, the more it is kept for the very rarest codes. The
# paper has $\lambda = 0.0001$ and $\tau = 1000$.

# %%
chapter.source(rarity, ReconciledEmbedding.forward, DiscNetRe.loss)

# %% [markdown]
# ## Experiment
#
# We train DiscNet without and with RE. Then we score frequent and rare codes apart, to see which gain.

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
rare_at_most, frequent_from = scaled_bands(np.array(run.labels.counts[0]))
bands = pd.DataFrame(
    {
        column: {name: trained.metrics["dev"][f"macro_f1_harmonic_{band}"] for name, trained in runs.items()}
        for column, band in {"Frequent": "head", "Middling": "body", "Rare": "tail"}.items()
    }
)
chapter.learning_curves(runs)
chapter.table(
    bands.rename_axis("Model"),
    f"The same runs' macro-F1 on dev, by the papers' harmonic formula. A frequent code has {frequent_from} training notes or more, and a rare "
    f"one {rare_at_most} or fewer. Compare the two DiscNets in each column.",
    chapter.corpus,
)

# %% [markdown]
# ## Findings

# %% tags=["remove-input"]
gain = bands.loc["DiscNet + RE"] - bands.loc["DiscNet"]
chapter.say(
    f"On {chapter.notes}, RE takes dev [MAP](../book/notation.md#map) from {runs['DiscNet'].metrics['dev']['map']:.3f} "
    f"to {run.metrics['dev']['map']:.3f}. Macro-F1 changes by {gain['Frequent']:+.3f} for frequent codes, "
    f"{gain['Middling']:+.3f} for middling ones and {gain['Rare']:+.3f} for rare ones. That is one run of each, and the "
    "rare codes' score rests on few examples."
)

# %% [markdown]
# RE is three things at once: the titles, the gate and the reward. Our study on real text tests each of them
# alone. Its scores are [macro-F1](../book/notation.md#macro-f1), and each range in brackets is an
# [interval](../book/notation.md#interval) that allows for luck.

# %%
chapter.claims("titles", "gate", "reward")

# %% [markdown]
# **It is the titles that matter.** On MEDLINE they bring the largest gain of any idea in this book, and they
# help both rare and frequent codes. We could not measure any benefit from the gate, or from its reward.
# Always using the whole title does about as well.
#
# ## Limits
#
# - A few hundred notes are too few to learn from scratch how to read a title. So under [the default
#   recipe](../book/reference/recipes.md), which the live runs above have, a *shortcut* adds the mean of a
#   title's word vectors to $\tilde c$. That is our own head start, and not part of RE. The study on MEDLINE
#   goes without it.
# - The paper prints the reward as a sum. That would be several hundred thousand times too strong, and the
#   authors' code takes the mean, as we do.
# - The published $\tau$ and $\lambda$ only have a meaning for a corpus of MIMIC-III's size, so our recipes
#   scale them. A code with a given number of notes then gets about the same weight $r$ as it would there, and
#   the reward is worth the same number of notes. The study on MEDLINE then takes [a tenth of that
#   strength](12_gate_norms.ipynb).
# - Titles share the notes' word vectors. A word of a title that no note has is skipped, and at most 32 words
#   are read. So with only a few hundred notes to learn those vectors from, titles [may help much
#   less](11_ablations.ipynb).
#
# ## Exercises
#
# **1.** In MIMIC-III the commonest code has 17,903 training notes, and the rarest has 1. What is the weight
# $r$ of a code with 20 notes, at $\tau$ = 100, 1000 and 5000?

# %% tags=["solution"]
# Your turn: weights = ...
weights = [((17_903 - 20) / (17_903 - 1)) ** tau for tau in (100, 1000, 5000)]

chapter.check(weights, "f617df", "Give a list of three, by the formula for r.")

# %% [markdown] tags=["solution"]
# The fraction is 0.999, so it takes a huge power to move it. At $\tau = 100$ this code still counts as rare,
# and at 5000 it gets almost no reward. So $\tau$ really says below how many notes a code is called rare.

# %% [markdown]
# **2.** In the worked example, what must the gate's second number be for the sum to point straight along the
# first axis?

# %% tags=["solution"]
# Your turn: second_gate = ...
second_gate = -own[1] / described[1]

chapter.check(second_gate, "6474e1", "The sum's second number must be zero.")

# %% [markdown] tags=["solution"]
# A seventh of the title's 7 cancels the −1. No gate could make the sum point along the other axis, because
# its first number always stays between 6 and 10. A gate can weaken a title, but never reverse it.

# %% [markdown]
# **3.** Change the model. The cell has a copy of the method for equation 5. Edit it to hold every gate open,
# and then to hold every gate shut. Which change matters more?


# %% tags=["solution"]
class MyEmbedding(ReconciledEmbedding):
    def gates(self, described, own):
        if self.settings.gate == "open":
            return torch.ones_like(own)
        # Your turn: return self.gate(torch.cat([described, own], dim=1))
        return torch.zeros_like(own)


class MyDiscNet(DiscNetRe):
    Reconciled = MyEmbedding


chapter.practice_results(
    {
        "Learned gates": chapter.practice("discnet-re"),
        "Open gates": chapter.practice("discnet-re", gate="open"),
        "Yours": chapter.practice(MyDiscNet),
    }
)

# %% [markdown] tags=["solution"]
# This solution shuts the gates, and the setting `gate="open"` gives the other case. Open gates score about
# the same as learned ones, while shut gates lose the titles and fall behind. So on these simulated notes it
# is the titles that matter, and not the gate.
