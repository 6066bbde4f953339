# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Metrics
#
# One paper reports a macro-F1 of 0.245 and the other 0.140, on the same test set. On a common scale
# their order flips. **What exactly does each score count?**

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
from lib.analysis.examples import threshold_curve
from lib.book.chapter import Chapter
from lib.metrics.counts import Counts
from lib.metrics.ranking import average_precision
from lib.metrics.report import Gold, code_sets, full_report, scaled_bands
from lib.metrics.thresholds import tune_threshold

import numpy as np
import pandas as pd
from scipy.special import expit

chapter = Chapter(
    corpus, data, split, system, language, size, show_text, text_column, codes_column, titles, columns
)

# %% [markdown]
# ## Method
#
# A model gives each note a score for every code. Some metrics judge the *order* of the scores, and some
# judge the codes that are *assigned* once a threshold is set.
#
# ### Order
#
# With a note's gold codes at ranks $r_1 < \dots < r_m$, its average precision is
# $\frac{1}{m}\sum_i i / r_i$, and **MAP** is the mean over notes. **P@k** is the share of the best $k$
# codes that are gold, and **R-precision** is P@$m$. **AUC** is the chance that a gold pair outscores
# another: over all pairs (micro), or code by code (macro). A tie in rank goes to the code that sorts
# first.

# %%
chapter.source(average_precision)

# %% [markdown]
# ### Assignment
#
# **Micro-F1** pools all (note, code) pairs, so common codes decide it. **Macro-F1** gives each code one
# vote, and hides two decisions. The first is the formula, from each code's precision $P_l$ and recall
# $R_l$:
#
# $$
# F_\text{harmonic} = \frac{2 \bar P \bar R}{\bar P + \bar R}, \qquad
# F_\text{mean} = \frac{1}{L} \sum_l \frac{2 P_l R_l}{P_l + R_l}.
# $$

# %%
chapter.source(Counts.macro)

# %% [markdown]
# The second is the set of codes. A code with no example in the split scores 0 whatever the model does.
#
# | Set | Codes | Used by |
# |---|---|---|
# | `all` | every label, and any other gold code | DiscNet's main table |
# | `present` | those with an example in the split | this book's summaries |
# | `shared` | those in both the split and training | Falis, as far as we can tell |
# | `head`, `body`, `tail` | `present`, by training count | DiscNet's ablations |
#
# The paper's tail has at most 5 training notes and its head at least 50. A small corpus has almost no
# such head, so the bounds shrink:

# %%
chapter.source(scaled_bands)

# %% [markdown]
# ### A case small enough to check
#
# Two notes and three labels. Z is a gold code that no model can give.

# %%
gold = Gold.of([["A", "B"], ["B", "Z"]], labels=["A", "B", "C"], counts=[20, 3, 1])
logits = np.array([[3.0, -1, 1], [1, 2, -3]])
report = full_report(logits, gold, threshold=0)

# %% tags=["remove-input"]
shown = ["map", "micro_f1", "macro_f1_harmonic_shared", "macro_f1_mean_present", "macro_f1_harmonic_all"]
chapter.table(
    pd.DataFrame({"Metric": shown, "Value": [report[name] for name in shown]}), "Scores of the small case."
)

# %% [markdown]
# The first note ranks its gold codes 1st and 3rd, and the second ranks B 1st and never reaches Z. So MAP
# is the mean of $(1 + 2/3)/2$ and $(1 + 0)/2$. Of the four codes assigned, two are right, and four were
# wanted: micro-F1 is one half.
#
# ## Experiment
#
# We score one set of predictions, TF-IDF's on dev, under every convention.

# %%
run = chapter.run("tfidf")
dev = run.labels.gold(chapter.corpus.split("dev"))
scores = run.metrics["dev"]

# %% tags=["remove-input"]
conventions = pd.DataFrame(
    [
        (name, int(codes.sum()), scores[f"macro_f1_harmonic_{name}"], scores[f"macro_f1_mean_{name}"])
        for name, codes in code_sets(dev).items()
    ],
    columns=["Code set", "Codes", "Harmonic", "Mean"],
)
chapter.table(conventions, f"Macro-F1 of one live TF-IDF run on the dev split of {chapter.notes}.")
chapter.figure(
    plots.threshold_curve(threshold_curve(run.scores("dev"), dev), expit(run.threshold)),
    "The same predictions at every threshold.",
    alt="Precision, recall and micro-F1 against the threshold, with the tuned threshold marked.",
)

# %% [markdown]
# ## Reading

# %% tags=["remove-input"]
whole = conventions.iloc[:3, 2:].to_numpy()
chapter.say(
    f"On {chapter.notes}, the same predictions have a macro-F1 anywhere from {whole.min():.3f} to {whole.max():.3f}. "
    f"The threshold matters too: micro-F1 is {scores['micro_f1']:.3f} at the tuned threshold of "
    f"{expit(run.threshold):.2f}, {scores['micro_f1_at_half']:.3f} at 0.5, and "
    f"{scores['micro_f1_at_two_levels']:.3f} under the rule in DiscNet's released code (0.30, or 0.08 for "
    "codes with fewer than ten training notes). Every run stores all three."
)

# %% [markdown]
# So a macro-F1 in this book always names its formula and its code set, and thresholds are tuned on dev
# alone.
#
# ## Limits
#
# - The threshold is tuned on the same dev notes that these scores come from, which flatters them
#   slightly. Test scores use the dev threshold unchanged.
# - Falis et al. never define their 3,912 codes. "In both training and test" is our inference from their
#   counts.
# - The shared tasks score a little differently: MAP stops at rank 1,000, notes with no gold code are
#   skipped, predictions outside the organisers' list are dropped, and Cantemist's F1 leaves out code
#   8000/6. `icdbook evaluate` and a run's `official_` metrics follow those rules.
#
# ## Exercises
#
# **1.** Falis's 0.245 is over 3,912 codes, and DiscNet's 0.140 over all 8,929. Put the first on the
# second's scale.

# %% tags=["solution"]
print(f"{0.245 * 3912 / 8929:.3f}, since the other codes would each add 0")

# %% [markdown]
# **2.** Which threshold gives the small case its best micro-F1?

# %% tags=["solution"]
best = tune_threshold(gold.widen(logits), gold.present)
print(f"a logit of {best}, for a micro-F1 of {full_report(logits, gold, best)['micro_f1']:.3f}")

# %% [markdown]
# **3.** Build counts for two codes whose harmonic macro-F1 is at least twice their mean macro-F1.

# %% tags=["solution"]
# One code has perfect precision and the other perfect recall. Neither is good at both.
lopsided = Counts(right=np.array([1, 1]), assigned=np.array([1, 20]), gold=np.array([20, 1]))
print(f"{lopsided.macro('harmonic').f1:.3f} against {lopsided.macro('mean').f1:.3f}")
