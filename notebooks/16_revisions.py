# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Revisions of the standard
#
# ICD changes every year. In October 2008, for example, the code 511.8, for certain kinds of fluid round the
# lung, was split into 511.81 and 511.89. So two patients with the same illness got different codes, just
# because one came a year later.
#
# [MIMIC](../book/notation.md#mimic)-III spans many years and hides each note's date, so no model can tell
# which of the two codes a note has. [Falis et al. (2019)](https://aclanthology.org/D19-6220/) therefore map
# all codes back to the edition from before that split, which is called FY2008. **How much of a model's error
# is only the edition?**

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
from data_prep.codes.revisions import map_back
from data_prep.errors import UserError
from lib.analysis.revisions import fy2008_mapping, merged_scores, rescore
from lib.book.chapter import Chapter

import pandas as pd

chapter = Chapter(
    corpus, data, split, system, language, size, show_text, text_column, codes_column, titles, columns
)

# %% [markdown]
# ## Method
#
# A split usually adds a digit. So if the old edition lacks a code, we drop digits from its end until we reach
# a code that the old edition has. That takes 511.81 back to 511.8.

# %%
chapter.source(map_back)

# %% [markdown]
# We need not train again to see the effect. If a model gives 511.81 a probability of 0.4 and 511.89 one of
# 0.3, then it gives the old 511.8 a probability of 0.7. So we add up the probabilities of the codes that
# merge, and choose the [threshold](../book/notation.md#threshold) again. A code that can't be mapped back is
# either kept as it is, or *masked*, which means left out of the scoring.

# %%
chapter.source(merged_scores, folded=True)

# %% [markdown]
# ## Experiment
#
# The simulator codes some of its notes by the older edition, for a few splits that really happened. For other
# corpora in ICD-9-CM, the official list of the old edition is downloaded.

# %% tags=["remove-input"]
revised = chapter.corpus
mapping, reason = {}, "This copy's corpus is not coded in ICD-9-CM, so there is no edition to map back to."
if revised.system.name == "icd9":
    try:
        mapping = fy2008_mapping(revised)
        reason = "Every code of this copy's corpus is in the FY2008 edition."
    except UserError:
        reason = "The list for FY2008 could not be fetched, so this copy's corpus was not mapped back."
if mapping:
    run = chapter.run("ontological")
else:
    revised = chapter.practice_corpus
    mapping, run = fy2008_mapping(revised), chapter.practice("ontological")
    chapter.say(f"{reason} **The rest of this chapter uses simulated notes.**")

# %%
scores = {
    "As coded": run.metrics["dev"],
    "Mapped back": rescore(run, revised, mapping, mask=False),
    "Mapped back and masked": rescore(run, revised, mapping, mask=True),
}

# %% tags=["remove-input"]
counts = revised.training_counts
rows = [
    (f"{code} {revised.system.title(code)}", counts[code], mapping[code] or "none", counts[mapping[code]])
    for code in sorted(mapping, key=lambda code: -counts[code])[:8]
]
chapter.table(
    pd.DataFrame(rows, columns=["Newer code", "Its notes", "Old code", "Its notes"]),
    "The commonest codes that the old edition lacks. Where both counts are large, one illness is divided between two codes.",
    revised,
)
metrics = {
    "map": "MAP",
    "micro_f1": "Micro-F1",
    "macro_f1_harmonic_shared": "Macro-F1",
    "precision_at_8": "P@8",
}
chapter.table(
    pd.DataFrame(scores).T[list(metrics)].rename(columns=metrics).rename_axis("Codes"),
    "One run of Ontological Attention, scored three times on dev. Whatever the second row gains was never the model's "
    "fault. Macro-F1 is harmonic, over the codes in both training and dev.",
    revised,
)

# %% [markdown]
# The paper's Table 5 goes further, and trains again on the mapped codes.

# %%
chapter.study_table("falis-5")

# %% [markdown]
# ## Findings

# %% tags=["remove-input"]
mapped = sum(target is not None for target in mapping.values())
gain = scores["Mapped back"]["macro_f1_harmonic_shared"] - scores["As coded"]["macro_f1_harmonic_shared"]
chapter.say(
    f"The old edition lacks {len(mapping):,} of the codes in {revised.called}, and {mapped:,} of those can be mapped "
    f"back. Doing so changes [macro-F1](../book/notation.md#macro-f1) by {gain:+.3f}, with no change to the model. On "
    "MIMIC-III the paper counts 380 such codes, and its macro-F1 goes from 0.245 to 0.252. That is more than some new "
    "ideas gain, so it pays to check the editions before you blame a model."
)

# %% [markdown]
# ## Limits
#
# - Dropping digits only approximates the official table of conversions. It misses an illness that moved to
#   another branch of the tree. And where a new code gathered cases from several old ones, it finds only one
#   of them.
# - Mapping back loses detail. A hospital needs today's codes, and going forwards takes a person who reads the
#   note.
# - Merging codes makes the task easier even where no revision is to blame, since there are fewer ways to be
#   wrong.
#
# ## Exercises
#
# **1.** An old edition has only the three codes in the cell. Which of them does 511.81 map back to?

# %% tags=["solution"]
edition = {"511.8", "585.9", "428.0"}
# Your turn: old_code = ...
old_code = map_back(["511.81"], edition)["511.81"]

chapter.check(old_code, "4788eb", "Give it as text. Drop digits from the end.")

# %% [markdown] tags=["solution"]
# Dropping one digit reaches 511.8. Try `map_back(["209.30"], edition)` too: no shorter form of that code is
# in the edition, so it has nowhere to go, and is either kept or masked.

# %% [markdown]
# **2.** A model always finds a certain illness, and always gives its new code. But 40% of those notes were
# coded the old way. What is the mean of the two codes' F1 scores?

# %% tags=["solution"]
# Your turn: mean_f1 = ...
mean_f1 = (2 * 0.6 * 1 / (0.6 + 1) + 0) / 2

chapter.check(mean_f1, "e3b722", "F1 is 2PR / (P + R). The new code has a recall of 1, and the old one of 0.")

# %% [markdown] tags=["solution"]
# The new code has a precision of 0.6 and a recall of 1, so its F1 is 0.75. The old code is never given, and
# scores 0. After mapping back, the same model would score a perfect 1.

# %% [markdown]
# **3.** The cell counts the training notes that have any code. Change it to count those with a code that the
# old edition lacks. Those codes are the keys of `mapping`.

# %% tags=["solution"]
training = revised.split("train")
# Your turn: counted = [note for note in training if note.codes]
counted = [note for note in training if any(code in mapping for code in note.codes)]

print(f"{len(counted) / len(training):.0%} of the training notes")

# %% [markdown] tags=["solution"]
# Only a small share of the codes were revised, but some of them are common, and a note has many codes. So a
# revision touches far more notes than its share of the codes would suggest.
