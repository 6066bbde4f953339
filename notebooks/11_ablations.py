# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Ablations
#
# A new model usually has several new parts. If it scores well, we still do not know which of them did the
# work. An [ablation](../book/notation.md#ablation) finds out, by taking away one part and keeping everything
# else the same. **Which parts of the two models matter?**
#
# This chapter has the full tables. [The scorecard](19_scorecard.ipynb) draws the verdicts from them.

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
from lib.book.chapter import Chapter
from lib.study.scorecard import controls
from lib.study.tables import TABLES

import pandas as pd

COLUMNS = ["MAP", "Macro-F1"]

chapter = Chapter(
    corpus, data, split, system, language, size, show_text, text_column, codes_column, titles, columns
)

# %% [markdown]
# ## Method
#
# An ablation is only as good as its "everything else". So here it is one changed setting, and never a second
# copy of the code. Two rows of a table share their tokens, their word vectors, their rule for stopping and
# every line of code, but for the part in question. A table is just a list of such changes:

# %% tags=["remove-input"]
table = TABLES["falis-4"]
changes = [", ".join(f"{key}={value}" for key, value in row.changes.items()) for row in table.rows]
chapter.table(
    pd.DataFrame({"Row": [row.label for row in table.rows], "Changed settings": changes}),
    "The ablations of Ontological Attention. Label regularisation pulls each code's query towards its title.",
)

# %% [markdown]
# Each table below is followed by the differences between its rows. A range in brackets is a 95%
# [interval](../book/notation.md#interval), and a figure after ± is how much the
# [seeds](../book/notation.md#seed) differ. [MAP](../book/notation.md#map) judges the order of the codes, and
# [macro-F1](../book/notation.md#macro-f1) gives rare codes as much say as common ones. Each table uses its
# own paper's form of macro-F1, so compare that score only within a table. A caption also names the
# [recipe](../book/notation.md#recipe), and any setting that was changed.
#
# ## Experiment
#
# ### First, does our code work?
#
# If a part does not help, that may be a bad idea, or a bug of ours. On simulated notes we can tell which,
# because we can build in the very thing that a part is meant to catch. Such a check is called a *control*. A
# part passes if it surely gains with its [dial](../book/notation.md#dial) turned up, and gains less with it
# at zero.
#
# | Part | Compared with | What the dial adds |
# |---|---|---|
# | Section types | No types | Past illnesses, which are named and not coded |
# | Titles | No titles | Rare codes, worded like their titles |
# | Ancestors' heads | The same heads on a random tree | Codes that share a parent, and its wording |
# | A learned gate | Gates held open | Abbreviations, which no title has |
# | Reading by sentence | Reading by word alone | Past illnesses, as for section types |

# %% tags=["remove-input"]
chapter.table(
    controls(),
    "Each part's gain in test MAP. To pass, the first interval must lie above zero, and the "
    "second gain must be the smaller.",
    "simulated notes",
)

# %% [markdown]
# Section types do nothing for a [BiGRU](../book/notation.md#bigru), even on notes that were made for them.
# But they do help CAML, so the types work. The likely reason is that a BiGRU reads each heading and remembers
# it, which CAML can't.
#
# The gate does not pass either, and reading by sentence even lowers the score when past illnesses are there.
# The dials may be the wrong ones for these two parts. But it means that no control shows our versions of them
# to work, so their verdicts on real text deserve less trust than the others.
#
# ### Titles, on a large corpus
#
# On [MEDLINE](../book/notation.md#medline) the models need none of our shortcuts, so [Reconciled
# Embedding](09_reconciled_embedding.ipynb) runs as its paper describes it. These abstracts have no sections,
# so RE stands on a plain BiGRU. Three rows have the gate's [reward](19_scorecard.ipynb#reward), and *tau* is
# the setting that keeps it for the rarest codes. The last row has no titles, but reads each word's dictionary
# form, or [lemma](../book/notation.md#lemma), as DiscNet's paper does and its baselines do not. The last two
# columns are the macro-F1 of the frequent and of the rare codes alone.

# %%
chapter.stored_table("medline", "titles", ["MAP", "Macro-F1", "Frequent", "Rare"])

# %% [markdown]
# ### The tree, on a large corpus

# %%
chapter.stored_table("medline", "falis-4", COLUMNS)

# %% [markdown]
# ### Sections and sentences
#
# The cancer cases of [Cantemist](../book/notation.md#cantemist) have headings. They are few, so we deal them
# into ten parts, or *folds*, and test each of ten runs on another fold. *Discourse* is the paper's word for
# section types, and the row that it calls *Only DiscNet*, meaning without titles, also reads by sentence.

# %%
chapter.stored_table("cantemist-folds", "sections", ["MAP", "Macro-F1"])

# %% [markdown]
# ### Titles and the tree, on clinical cases
#
# [CodiEsp](../book/notation.md#codiesp) has real ICD codes, and is closer to hospital notes than MEDLINE is.
# We deal its 1,000 coded cases into ten folds too, so each run learns from 800. That is too few without our
# shortcuts, which give RE a head start by adding the mean of each title's word vectors. In a table of folds,
# much of the figure after ± is how hard each fold is, and that cancels in the differences.

# %%
chapter.stored_table("codiesp-d-folds", "titles", ["MAP", "Macro-F1", "Frequent", "Rare"])
chapter.stored_table("codiesp-d-folds", "falis-4", [*COLUMNS, "Heads", "Parameters"])

# %% [markdown]
# ### First looks on the published splits
#
# These runs learn from the 500 cases that each corpus sets aside for training. Unlike the folds, they also
# learn their word vectors from a few thousand cases that have no codes, and DiscNet's family reads lemmas.
# The last row of the first table has the mean of the title's word vectors alone. *Self-taught* is the paper's
# word for RE with no reward.

# %%
chapter.stored_table("codiesp-d", "reconciled", ["MAP", "Macro-F1", "Frequent", "Rare"])
chapter.stored_table("cantemist", "sections", COLUMNS)
chapter.stored_table("codiesp-d", "falis-4", COLUMNS)

# %% [markdown]
# Falis et al. also vary how many levels of the tree have heads, and they shrink the encoder from 256 filters
# to 70. A *filter* is one of the patterns that a convolution looks for. Our narrower model has 64, so the row
# named after that ablation keeps the same share of them, which is 18. These last runs were made in float32,
# so their first row differs a little from the same model above.

# %%
chapter.stored_table("codiesp-d", "falis-levels", COLUMNS)
chapter.stored_table("codiesp-d", "filters", COLUMNS)

# %% [markdown]
# ### DiscNet's paper, or its code?
#
# DiscNet's published scores come from code that [differs from the
# paper](../book/baselines.md#discnet-as-released). We built the paper's version, so we should check that we
# have not left out what made it work. Each middle row takes one kind of difference from the code, and the
# last row takes them together. All rows keep our batch size, learning rate and starting biases, which suit so
# few notes. CodiEsp has so few headings that each gets a type of its own, so the second row repeats the
# first.
#
# The code also assigns codes by another rule, which we call *two levels*. It gives a code at a chance of
# 0.30, or of only 0.08 if the code is rare. The paper's baselines need a chance of 0.5 for every code.

# %%
by_rule = [f"{score} at {rule}" for score in ("Macro-F1", "Micro-F1") for rule in ("0.5", "two levels")]
chapter.stored_table("codiesp-d", "discnet-released", [*COLUMNS, *by_rule])

# %% [markdown]
# ### This copy's corpus

# %%
runs = {
    "One head": chapter.run("ontological", levels=1),
    "Ancestors' heads": chapter.run("ontological"),
    "DiscNet": chapter.run("discnet"),
    "DiscNet + RE": chapter.run("discnet-re"),
}
chapter.results(runs)

# %% [markdown]
# With one seed each, those runs can show a large effect, but can't rule out a small one. For intervals, make
# the papers' own tables.

# %%
chapter.study_table(
    "discnet-3", "discnet-3-released", "discnet-released", "falis-4", "falis-levels", "controls"
)

# %% [markdown]
# ## Findings
#
# **[Titles](19_scorecard.ipynb#titles) matter most on the large corpus.** On both corpora, they multiply the
# rare codes' macro-F1 several times. But that starts near zero, and in points of the score MEDLINE's frequent
# codes gain more, so titles are not a help for rare codes alone. The machinery round the titles adds little.
# Holding [the gates](19_scorecard.ipynb#gate) open, or adding [the reward](19_scorecard.ipynb#reward), hardly
# moves MAP on either corpus. Lemmas, which only DiscNet's family reads in the papers, add at most 0.01 of MAP
# on MEDLINE, far less than titles.
#
# **On a small corpus, what titles add depends on how the model was set up.** In the first look on CodiEsp
# they raise MAP by more than 0.06. In the folds they still raise macro-F1, but we could not measure a gain in
# MAP. One likely cause is the folds' word vectors, which have only the 800 training cases to learn from. RE
# reads a title through those vectors. To check, we trained the folds' first two rows on the published split,
# with one seed. With its 2,748 uncoded cases, RE raised dev MAP from 0.42 to 0.47. Without them, RE lowered
# it from 0.37 to 0.34. So if you have only a few hundred notes, do not count on RE.
#
# **[Ancestors' heads](19_scorecard.ipynb#ancestors) beat one head, but most of their gain in MAP needs no
# real tree.** On both corpora, [two heads with no tree](19_scorecard.ipynb#two-heads) get much of that gain,
# and so does [a random tree](19_scorecard.ipynb#real-tree). On MEDLINE the random tree does about as well as
# the real one. In CodiEsp's folds the real one leads by about 0.02 of MAP, with an interval clear of zero.
# The tree needs fewer heads than two for each code, as its paper says, but it has more parameters. [Class
# weights](19_scorecard.ipynb#class-weights) clearly help on both corpora. [Scoring the
# ancestors](19_scorecard.ipynb#supervision) adds about 0.01 of MAP in the folds, and nothing that we could
# measure in macro-F1 on either corpus.
#
# **[Sections](19_scorecard.ipynb#sections) and [sentences](19_scorecard.ipynb#sentences) give no clear gain
# on Cantemist**, as the control would lead you to expect of a BiGRU. On CodiEsp a fourth level of the tree
# adds nothing that we could measure, and the encoder with fewer filters ranks codes a little better.
#
# **DiscNet as released scores about the same as DiscNet as described, but its rule for assigning codes
# matters.** On CodiEsp, two levels in place of 0.5 add about 0.03 of macro-F1 to the very same predictions,
# and take about 0.12 from micro-F1. That gain is as large as DiscNet's published lead over its baselines. It
# may be another size on MIMIC-III, where fewer codes are rare, but it shows why two models must be compared
# under one rule.
#
# ## Limits
#
# - All rows of a table share one [recipe](../book/notation.md#recipe). A part might do better with settings
#   that were tuned for it alone.
# - The folds include the cases of the published splits, on which we had chosen the recipe and seen test
#   scores. They leave out the uncoded cases, some of which are copies of coded ones. The ten runs share most
#   of their training cases, so their interval may be somewhat too narrow.
# - This page has many 95% intervals, and about one in twenty will miss. Only the scorecard's are corrected
#   for that.
# - A control checks our code, and is no evidence about real notes. Those of the gate and of reading by
#   sentence have the default recipe, where the others have `small`.
# - We planned the other controls with three seeds, which left the intervals for titles and ancestors touching
#   zero. Having seen that, we raised all to eight seeds, once, and we added CAML's control after the BiGRU's
#   had failed. So those three passes had a second chance.
# - In the first looks, the reward opens [nearly every gate](12_gate_norms.ipynb), so the rows for $\tau$
#   hardly differ from open gates.
# - DiscNet's paper also compares notes cut at 2,500 tokens with notes cut at 4,000. We can't, because no
#   CodiEsp case is that long, and only one of Cantemist's.
#
# ## Exercises
#
# **1.** Is `discnet` against `bigru` an ablation of one part? Find the names of the settings in which they
# differ, apart from `model`, and give them in alphabetical order.

# %% tags=["solution"]
plain, full = (chapter.settings(model).as_dict() for model in ("bigru", "discnet"))
# Your turn: differing = ...
differing = sorted(name for name in full if name != "model" and full[name] != plain[name])

chapter.check(differing, "7ad0d7", "Both are dictionaries with the same keys.")

# %% [markdown] tags=["solution"]
# They differ in two parts, so a gap between them can't be credited to either. That is why the table for
# Cantemist has a row in between, with section types and no sentence level.

# %% [markdown]
# **2.** Taking a part away also takes away its learned numbers, or *parameters*. The cell prints how many
# each run has. Add the other two runs, whose names are in `runs`. Which part costs more?

# %% tags=["solution"]
# Your turn: names = ["One head", "Ancestors' heads"]
names = ["One head", "Ancestors' heads", "DiscNet", "DiscNet + RE"]

for name in names:
    print(f"{name}: {runs[name].record['sizes']['parameters']:,} parameters")

# %% [markdown] tags=["solution"]
# With a few hundred codes, the two parts cost about the same. But RE adds shared layers, whose size does not
# depend on the number of codes, while ancestors' heads add weights for every code. With thousands of codes
# they cost far more. A larger model may do better just for being larger, which is why the tree is also
# compared with a random tree of the same size.

# %% [markdown]
# **3.** Try a model that neither paper has. Give Ontological Attention section types, with the setting
# `section_types=100`, on 300 simulated notes.

# %% tags=["solution"]
# Your turn: changes = {}
changes = {"section_types": 100}

chapter.practice_results(
    {"As published": chapter.practice("ontological"), "Yours": chapter.practice("ontological", **changes)}
)

# %% [markdown] tags=["solution"]
# This model's encoder is a convolution, like CAML's, so by the controls above we expect section types to help
# it. But one run on 300 notes can easily show the opposite. To find out, add `seed=1` and `seed=2` to both
# calls, and see whether the gap between the models is larger than that between the seeds.
