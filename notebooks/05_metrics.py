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
# One of our papers reports a score of 0.245, and the other 0.140. Both call it *macro-F1*, and both used the
# same test notes. Yet the second model is the better one, because the two papers mean different things by
# that name. **What exactly does each score count?**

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
from lib.analysis.examples import threshold_curve
from lib.book.chapter import Chapter
from lib.metrics.counts import Counts
from lib.metrics.ranking import average_precision
from lib.metrics.report import Gold, code_sets, full_report, scaled_bands

import numpy as np
import pandas as pd
from scipy.special import expit

chapter = Chapter(
    corpus, data, split, system, language, size, show_text, text_column, codes_column, titles, columns
)

# %% [markdown]
# ## Method
#
# A model gives a note a score for every code. We can judge those scores in two ways. If a person will pick
# from a list of suggestions, what matters is their *order*. If the model has to decide alone, what matters is
# which codes it *assigns*, which are those that score above some [threshold](../book/notation.md#threshold).
# Every metric here runs from 0 to 1, and higher is better.
#
# ### Judging the order
#
# Suppose that a note has two [gold codes](../book/notation.md#gold-code), and the model puts them first and
# third. At the first, one of one suggestions was right. At the third, two of three were. The mean of $1/1$
# and $2/3$ is the note's *average precision*, 0.83. The mean of that over all notes is the mean average
# precision, or [MAP](../book/notation.md#map). It is 1 only if every gold code comes before every other code.

# %%
chapter.source(average_precision)

# %% [markdown]
# The papers use two more such metrics. [P@k](../book/notation.md#pk) is the share of a note's first $k$
# suggestions that are gold. [AUC](../book/notation.md#auc) is the chance that a gold code outscores a wrong
# one.
#
# ### Judging the assigned codes
#
# Suppose that a model assigns four codes, of which three are right, and that the coders gave six. Its
# [precision](../book/notation.md#precision) $P$ is the share of its codes that are right, 3/4. Its
# [recall](../book/notation.md#recall) $R$ is the share of the gold codes that it found, 3/6. Either is easy
# to raise at the cost of the other, so [F1](../book/notation.md#f1) joins them in a number that is high only
# if both are:
#
# $$
# F_1 = \frac{2 P R}{P + R}
# $$
#
# [Micro-F1](../book/notation.md#micro-f1) counts all codes of all notes in one heap, so the common codes
# decide it. [Macro-F1](../book/notation.md#macro-f1) scores each code on its own and gives each one vote, so
# the many rare codes decide it. Both papers care about rare codes, and both lead with macro-F1.
#
# ### Two choices hide in a macro-F1
#
# The first is the formula. We can take the mean of the codes' F1 scores, which we call the *mean* formula. Or
# we can take the mean precision and the mean recall, and join those. We call that the *harmonic* formula, and
# both papers use it.

# %%
chapter.source(Counts.macro, folded=True)

# %% [markdown]
# The second is which codes get a vote. A code that no test note has scores 0 whatever the model does, so the
# more such codes are counted, the lower the result.
#
# | Set | Which codes vote | Used by |
# |---|---|---|
# | `all` | Every code that the model knows, and any other gold code | DiscNet's paper |
# | `present` | Those that occur in the split that is scored | This book's live runs |
# | `shared` | Those that occur both there and in training | Falis's paper, as far as we can tell |
# | `head`, `body`, `tail` | The frequent, middling and rare ones of `present` | DiscNet's paper, to see who gains |
#
# For DiscNet's authors a rare code has at most 5 training notes, and a frequent one at least 50. A small
# corpus has hardly any such frequent code, so there we lower the bounds.

# %%
chapter.source(scaled_bands, folded=True)

# %% [markdown]
# ### A case small enough to check by hand
#
# There are two notes. The first has the gold codes A and B, and the second has B and Z. The model knows A, B
# and C, and has never heard of Z. Its scores are [logits](../book/notation.md#logit), so a threshold of 0
# stands for a probability of one half.

# %%
gold = Gold.of([["A", "B"], ["B", "Z"]], labels=["A", "B", "C"], counts=[20, 3, 1])
logits = np.array([[3.0, -1, 1], [1, 2, -3]])  # A row for each note, and a column for each of A, B and C.
report = full_report(logits, gold, threshold=0)

# %% tags=["remove-input"]
shown = ["map", "micro_f1", "macro_f1_harmonic_shared", "macro_f1_mean_present", "macro_f1_harmonic_all"]
chapter.table(
    pd.DataFrame({"Metric": shown, "Value": [report[name] for name in shown]}),
    "The scores of the small case. The last three are all called macro-F1.",
)

# %% [markdown]
# The first note has its gold codes first and third. The second has B first, and never reaches Z. So MAP is
# the mean of $(1 + 2/3)/2$ and $(1 + 0)/2$. Four codes are assigned, two of them are right, and four were
# wanted, so micro-F1 is one half.
#
# ## Experiment
#
# We train one simple model, which counts words, and score the same predictions in every way.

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
    columns=["Set", "Codes", "Harmonic", "Mean"],
)
chapter.table(
    conventions,
    "Twelve values of macro-F1 for one model's predictions on dev. Compare the first three rows.",
    chapter.corpus,
)
chapter.figure(
    plots.threshold_curve(threshold_curve(run.scores("dev"), dev), expit(run.threshold)),
    "The same predictions at every threshold. A higher one trades recall for precision, and we keep the one at "
    "which micro-F1 peaks.",
    alt="Precision, recall and micro-F1 against the threshold, with the tuned threshold marked.",
    source=chapter.corpus,
)

# %% [markdown]
# ## Findings

# %% tags=["remove-input"]
whole = conventions.iloc[:3, 2:].to_numpy()
chapter.say(
    f"On {chapter.notes}, the same predictions have a macro-F1 anywhere from {whole.min():.3f} to {whole.max():.3f}. "
    f"The threshold matters too. Micro-F1 is {scores['micro_f1']:.3f} at the best threshold, which is a probability of "
    f"{expit(run.threshold):.2f}, and {scores['micro_f1_at_half']:.3f} at 0.5. DiscNet's released code uses 0.30 for "
    f"most codes and 0.08 for those with under ten training notes, which gives {scores['micro_f1_at_two_levels']:.3f}."
)

# %% [markdown]
# So two scores can be compared only if they share their formula, their set of codes and their rule for the
# threshold. A macro-F1 in this book always names the first two, and its threshold is the one with the best
# micro-F1 on dev.
#
# ## Limits
#
# - The threshold above was chosen on the same dev notes that it is scored on, which flatters it slightly.
#   Test scores use the dev threshold unchanged.
# - Falis et al. never say which their 3,912 codes are. We infer from their counts that they are those in both
#   training and test.
# - If two codes have the same score, the one that sorts first comes first.
# - The contests for which CodiEsp and Cantemist were made score a little differently. MAP stops at rank
#   1,000, notes with no gold code are skipped, predictions outside the organisers' list are dropped, and
#   Cantemist's F1 leaves out code 8000/6. `icdbook evaluate` and a run's `official_` metrics follow those
#   rules.
#
# ## Exercises
#
# **1.** Falis's 0.245 is a mean over 3,912 codes, and DiscNet's 0.140 is over all 8,929. What would Falis's
# score be over all 8,929, if the other codes each scored 0?

# %% tags=["solution"]
# Your turn: on_all_codes = ...
on_all_codes = 0.245 * 3912 / 8929

chapter.check(
    on_all_codes, "8efacb", "The sum over the codes stays the same. Only what it is divided by changes."
)

# %% [markdown] tags=["solution"]
# On DiscNet's scale, the 0.245 shrinks to about 0.107. So the paper with the larger number has the weaker
# result, and a table that set the two side by side would mislead.

# %% [markdown]
# **2.** Find a threshold at which the small case gets its best micro-F1.

# %% tags=["solution"]
# Your turn: threshold = ...
threshold = 1.5

chapter.check(
    threshold,
    lambda tried: full_report(logits, gold, tried)["micro_f1"] > 0.66,
    "Both wrong codes that are assigned at a threshold of 0 have the same logit.",
)

# %% [markdown] tags=["solution"]
# Above 1, both wrong codes drop out and both right ones stay. Precision is then 1 and recall one half, so
# micro-F1 is 2/3. A threshold between −3 and −1 ties with that, as it gains the missing B.

# %% [markdown]
# **3.** Make up counts for two codes, so that their harmonic macro-F1 is at least twice their mean macro-F1.
# Give three pairs of numbers: how often each code was rightly assigned, how often it was assigned at all, and
# how often it was gold.


# %% tags=["solution"]
def is_lopsided(pairs):
    counts = Counts(*np.array(pairs))
    return counts.macro("harmonic").f1 >= 2 * counts.macro("mean").f1


# Your turn: right_assigned_gold = ...
right_assigned_gold = [(1, 1), (1, 20), (20, 1)]

chapter.check(
    right_assigned_gold, is_lopsided, "Give one code a perfect precision, and the other a perfect recall."
)

# %% [markdown] tags=["solution"]
# Each code is good at one thing and bad at the other, so each has an F1 of about 0.1. The harmonic formula
# takes the means first, and they are both about 0.5. It lets one code's precision make up for another's
# recall.
