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
# Each paper compares its model with numbers that others published, under other thresholds and other
# averages. **How do the models compare when all are trained and scored in one way?**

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
from lib.book.chapter import Chapter
from lib.study import trials
from lib.study.findings import benchmark_figure
from lib.study.intervals import paired_interval
from lib.study.stored import stored_table
from lib.study.summaries import jackknife

import pandas as pd

chapter = Chapter(
    corpus, data, split, system, language, size, show_text, text_column, codes_column, titles, columns
)

# %% [markdown]
# ## Method
#
# Every choice is made on dev, and the test split is scored afterwards. Each network gets the same
# [`small` recipe](06_label_attention.ipynb), and four trials of its rates and dropout. It keeps the trial
# with the best dev MAP on CodiEsp-D. BiGRU, DiscNet and DiscNet+RE are compared with each other in the
# [ablations](11_ablations.ipynb), so they share the trial with the best mean.

# %% tags=["remove-input"]
tried = stored_table("codiesp-d", "trials").scores
chapter.table(
    trials.by_model(tried).assign(Chosen=pd.Series(trials.winners(tried))),
    "Stored study: dev MAP on CodiEsp-D, one seed. Faster tables have twice the usual rate, faster layers three times, and more dropout is 0.4 for 0.2.",
)

# %% [markdown]
# A difference between two models can be chance in two ways: another sample of notes, or another seed,
# might reverse it. The intervals cover both.

# %%
chapter.source(paired_interval)

# %% [markdown]
# ## Experiment
#
# ### CodiEsp-D
#
# Spanish case reports, coded in ICD-10: 500 to train on, 250 for dev and 250 for test. The papers' models
# have five seeds and the others three.

# %% tags=["remove-input"]
chapter.figure(
    benchmark_figure("codiesp-d"),
    "Stored study: test MAP on CodiEsp-D, with the standard deviation over seeds.",
    alt="Bars of test MAP for fourteen models, from the best down to the frequency baseline.",
)
chapter.stored_table("codiesp-d", "benchmark")

# %% [markdown]
# ### Cantemist
#
# Spanish oncology cases, coded in ICD-O: 501 to train on, 500 for dev and 300 for test. They have section
# headings, which CodiEsp lacks. A few codes are on most cases, so even `frequency` ranks well.

# %%
chapter.stored_table("cantemist", "benchmark")

# %% [markdown]
# ### Live runs
#
# This is the one chapter of live runs that looks at the test split.

# %%
models = ["frequency", "tfidf", "caml", "ontological", "discnet-re"]
runs = {model: chapter.run(model) for model in models}
chapter.results(runs, split="test")

# %% [markdown]
# ### The papers' own tables
#
# DiscNet's Table 2 has its eight baselines at two limits on a note's length. Falis's Table 2 stops
# training on macro-F1, and Table 3 on micro-F1.

# %%
chapter.study_table("discnet-2", "falis-2", "falis-3")

# %% [markdown]
# ## Reading
#
# On CodiEsp-D, DiscNet with Reconciled Embedding ranks codes best. What sorts the field is whether a
# model reads the codes' titles: the three next best all do, and DR-CAML and MVC-RLDA each beat their twin
# that does not. Ontological Attention is the best or nearly the best of those that don't. On Cantemist
# the order of the three networks is the same, and CAML does about as well as counting words.

# %% tags=["remove-input"]
scores = pd.Series({model: run.metrics["test"]["map"] for model, run in runs.items()})
chapter.say(
    f"Of the live runs on {chapter.notes}, `{scores.idxmax()}` has the highest test MAP, {scores.max():.3f}. Against `tfidf`, "
    f"Ontological Attention is at {scores['ontological'] - scores['tfidf']:+.3f} and DiscNet with Reconciled "
    f"Embedding at {scores['discnet-re'] - scores['tfidf']:+.3f}. One seed gives no interval, so read the "
    "order of close scores as unknown."
)

# %% [markdown]
# ## Limits
#
# - A model called "-style" rests on equations that we could not check against its paper. Its score says
#   nothing about that paper.
# - The recipe was worked out with CAML and the two papers' models. Four trials may not make up for that
#   in the other baselines.
# - The intervals hold for this training set. They do not cover training on other notes.
# - Cantemist's official splits have three texts in more than one split. We keep them, as the shared task
#   did.
# - With many comparisons, about one interval in twenty will miss.
#
# ## Exercises
#
# **1.** Does the order of the live runs depend on the metric? Rank them by MAP, by micro-F1, and by
# micro-F1 at a threshold of 0.5.

# %% tags=["solution"]
metrics = pd.DataFrame({model: run.metrics["test"] for model, run in runs.items()}).T
ranks = metrics[["map", "micro_f1", "micro_f1_at_half"]].rank(ascending=False, method="min").astype(int)
chapter.table(ranks.rename_axis("Model"), "Ranks of the live runs on the test split.")

# %% [markdown]
# **2.** How far is each model's test micro-F1 from its dev micro-F1? Why would you expect dev to be a
# little higher?

# %% tags=["solution"]
for model, run in runs.items():
    print(f"{model}: {run.metrics['test']['micro_f1'] - run.metrics['dev']['micro_f1']:+.3f}")
print("The epoch and the threshold were chosen on dev. The splits' own difficulty can outweigh that.")

# %% [markdown]
# **3.** Pairing pays because a hard note is hard for every model. Compare the spread of two models'
# leave-one-group-out MAP with the spread of their difference.

# %% tags=["solution"]
first, second = (
    pd.Series(jackknife(runs[model], chapter.corpus, "test")["map"][1:]) for model in ("caml", "ontological")
)
print(f"unpaired {(first.var() + second.var()) ** 0.5:.4f}, paired {(first - second).std():.4f}")
