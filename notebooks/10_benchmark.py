# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Benchmark
#
# A paper usually compares its model with scores that others have published. But those others cut up the text
# in their own way, chose their own [threshold](../book/notation.md#threshold) and took their own kind of
# average, and [each of those moves a score](05_metrics.ipynb). A *benchmark* removes such differences, by
# running every model through the same code. **How do the models compare when all are trained and scored in
# one way?**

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
from lib.bench.outside import against_omikuji
from lib.book.chapter import Chapter
from lib.study import trials
from lib.study.findings import benchmark_figure
from lib.study.intervals import paired_interval
from lib.study.stored import stored_table
from lib.study.summaries import jackknife

import numpy as np
import pandas as pd

chapter = Chapter(
    corpus, data, split, system, language, size, show_text, text_column, codes_column, titles, columns
)

# %% [markdown]
# ## Method
#
# ### The same chance for every model
#
# A model that its authors have tuned for weeks will beat one that was run once. So on the clinical cases
# every network gets the same [recipe](../book/notation.md#recipe), and the same four tries at its learning
# rates and [dropout](../book/notation.md#dropout). It keeps the one with the best dev
# [MAP](../book/notation.md#map), and only then do we look at its test score. The try *faster tables* speeds
# up the learning of the vectors of words and codes, and *faster layers* that of the weights which they all
# share.

# %% tags=["remove-input"]
tried = stored_table("codiesp-d", "trials").scores
chapter.table(
    trials.by_model(tried).assign(Chosen=pd.Series(trials.winners(tried))),
    "Dev MAP in each of the four tries, with one seed. Most models move little from one to the next. The three of "
    "DiscNet's family are compared with each other later, so they share the try with the best mean.",
    "CodiEsp-D",
)

# %% [markdown]
# ### Telling a gain from luck
#
# Suppose that one model scores 0.43 and another 0.42. That gap could be luck in two ways. Other test notes
# might have favoured the second model. And training starts from random weights, so another
# [seed](../book/notation.md#seed) gives another score.
#
# We measure both. For the seeds, we train each model several times. For the notes, we divide them into twenty
# groups, and see how much the gap moves when each group in turn is left out. Together these give an
# [interval](../book/notation.md#interval), such as +0.010 (−0.005 to +0.025). It is made so that it holds the
# true gap 95 times in 100. If it includes zero, as this one does, we can't say which model is better.

# %%
chapter.source(paired_interval, folded=True)

# %% [markdown]
# ## Experiment
#
# ### CodiEsp-D
#
# These are Spanish case reports with their diagnoses: 500 to train on, 250 for dev and 250 for test. The
# models that this book has not described are on [the page of baselines](../book/baselines.md).

# %% tags=["remove-input"]
chapter.figure(
    benchmark_figure("codiesp-d"),
    "Test MAP of every model. The black lines show how much the seeds differ, as a standard deviation. Look at the step "
    "between the top four and the rest: those four search the note with the codes' titles.",
    alt="Bars of test MAP for fourteen models, from the best down to the frequency baseline.",
    source="CodiEsp-D",
)
chapter.stored_table("codiesp-d", "benchmark", ["MAP", "Micro-F1", "Macro-F1"])

# %% [markdown]
# ### Falis's two benchmarks
#
# Falis et al. compare their model with two baselines twice, because training can aim at either kind of F1.
# For rare codes, they keep the epoch with the best macro-F1 on dev. For frequent ones, they keep the epoch
# with the best micro-F1, and switch [class weights](07_ontological_attention.ipynb) off. We repeat both on
# CodiEsp-D, with the same tokens for all three models, and train each until its dev score stops rising.
# [P@8](../book/notation.md#pk) is the share of a note's first eight codes that are right.

# %%
for name in ("falis-2", "falis-3"):
    chapter.stored_table("codiesp-d", name, ["MAP", "Micro-F1", "Macro-F1", "P@8"])

# %% [markdown]
# ### Cantemist
#
# These are Spanish cancer cases: 501 to train on, 500 for dev and 300 for test. A few codes are on most
# cases, so even `frequency` ranks well.

# %%
chapter.stored_table("cantemist", "benchmark", ["MAP", "Micro-F1", "Macro-F1"])

# %% [markdown]
# ### MEDLINE
#
# [MEDLINE](../book/notation.md#medline) has over 10,000 abstracts to train on. Here the networks run as their
# papers describe them, with [none of our head starts](../book/reference/recipes.md#bare), and all read the
# same tokens. We left out the models that we could not check against their papers.

# %%
chapter.stored_table("medline", "benchmark", ["MAP", "Micro-F1", "Macro-F1"])

# %% [markdown]
# All of these are our own code, so a mistake of ours could make them all weak. As a check we also ran
# Omikuji, a tool that others wrote for tasks with thousands of codes. It reads the same word counts as
# TF-IDF.

# %% tags=["remove-input"]
chapter.table(
    against_omikuji("TF-IDF", "CAML", "Ontological Attention", "DiscNet+RE"),
    "Omikuji's test scores in one run, and each of our models less those, with a 95% interval. Above zero, ours is "
    "the better. Macro-F1 is harmonic, over all codes. Measured by python -m lib.bench.outside.",
    "MEDLINE",
)

# %% [markdown]
# ### This copy's corpus
#
# This is the only chapter whose live runs are scored on the test split.

# %%
models = ["frequency", "tfidf", "caml", "ontological", "discnet-re"]
runs = {model: chapter.run(model) for model in models}
chapter.results(runs, split="test")

# %% [markdown]
# You can also make the papers' own tables of baselines.

# %%
chapter.study_table("discnet-2", "falis-2", "falis-3")

# %% [markdown]
# ## Findings
#
# **On CodiEsp-D, DiscNet with Reconciled Embedding ranks codes best.** What sorts the field is whether a
# model uses the codes' titles. The three next best all search with them. DR-CAML and MVC-RLDA use titles more
# weakly, and each still beats its twin that does not, though both our papers found that this did not help
# CAML on MIMIC-III. With few notes, nearly any use of titles pays.
#
# Of this table's models that ignore titles, Ontological Attention is the best or nearly so. But DiscNet's
# [plain BiGRU](11_ablations.ipynb), which is not in the table, scores higher. On Cantemist the three networks
# come in the same order, and CAML does about as well as counting words.
#
# The main tables of CodiEsp-D and Cantemist leave two things unequal, which the limits name. So they are only
# a first look, and the verdicts rest on MEDLINE.
#
# **In Falis's two benchmarks, Ontological Attention ranks codes better than CAML, but is not the best in
# macro-F1.** There we could not tell it from CAML, and the MVC-RLDA-style model, which uses titles, is well
# ahead of both. Aiming at micro-F1 did not raise Ontological Attention's P@8, though it did in the paper.
#
# **On MEDLINE, [DiscNet](19_scorecard.ipynb#discnet) with Reconciled Embedding is the only network that keeps up
# with counting words.** It is about level with TF-IDF in MAP, and above it in macro-F1. No other network reaches
# TF-IDF or Omikuji in MAP. [Ontological Attention](19_scorecard.ipynb#ontological-attention) ranks codes better
# than CAML, and worse than LAAT.
#
# ## Limits
#
# - In the main tables of CodiEsp and Cantemist, each model reads its own paper's
#   [tokens](../book/notation.md#token). Only DiscNet's family reads [lemmas](../book/notation.md#lemma), so
#   some of its lead may come from that. In English they [add little](11_ablations.ipynb), but Spanish words
#   have many more forms.
# - Those runs were stopped after fifteen epochs at most. LAAT, MVC and ISD were still improving then, and
#   DiscNet was not.
# - On MEDLINE the networks had no tries of their own. They share a learning rate that we chose with the two
#   papers' models, so the baselines might do better with another.
# - A model called "-style" rests on equations that we could not check against its paper. Its score says
#   nothing about that paper.
# - Our recipe was worked out with CAML and the two papers' models, and four tries may not make up for that in
#   the others. It also starts the title encoders of DR-CAML and MVC-RLDA from the mean of the title's word
#   vectors, which may help them more than their published form would.
# - The intervals hold for this training set. They do not cover training on other notes.
# - Cantemist's official splits have three texts in more than one split. We keep them, as the contest did.
#
# ## Exercises
#
# **1.** The cell ranks the live runs by MAP. Add the metrics `"micro_f1"` and `"micro_f1_at_half"`, which has
# a threshold of 0.5 in place of the tuned one. Does the order hold?

# %% tags=["solution"]
# Your turn: metrics = ["map"]
metrics = ["map", "micro_f1", "micro_f1_at_half"]

scores = pd.DataFrame({model: run.metrics["test"] for model, run in runs.items()}).T[metrics]
ranks = scores.rank(ascending=False, method="min").astype(int).rename_axis("Model")
chapter.table(
    ranks, "Each live run's place on the test split. Look for a row whose place changes.", chapter.corpus
)

# %% [markdown] tags=["solution"]
# Models that are far apart keep their order, and close ones may swap. A fixed threshold of 0.5 also rewards a
# model whose scores happen to run high, as class weights make them do. So the metric has to be chosen before
# the results are seen.

# %% [markdown]
# **2.** You compare twenty pairs of models that are in truth equally good, each with a 95% interval. If the
# comparisons are independent, what is the chance that at least one interval leaves out zero?

# %% tags=["solution"]
# Your turn: chance = ...
chance = 1 - 0.95**20

chapter.check(chance, "574771", "First find the chance that all twenty are right.")

# %% [markdown] tags=["solution"]
# It is more likely than not that one comparison looks like a discovery. That is why [our
# study](19_scorecard.ipynb) asks only twelve questions, fixes them beforehand, and widens its intervals for
# their number.

# %% [markdown]
# **3.** The cell has two models' MAP with each group of notes left out in turn. It measures how much the
# first model's score moves. Change it to measure how much the *difference* between the two moves.

# %% tags=["solution"]
first, second = (
    np.array(jackknife(runs[model], chapter.corpus, "test")["map"][1:]) for model in ("caml", "ontological")
)
# Your turn: moving = first
moving = first - second

print(
    f"It moves by {moving.std():.4f}. Two unrelated scores would differ by {np.hypot(first.std(), second.std()):.4f}."
)

# %% [markdown] tags=["solution"]
# A note that is hard for one model is usually hard for the other, so much of the luck cancels in the
# difference. That is why we compare two models on the same notes, and never by asking whether their separate
# intervals overlap.
