# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # ICD coding and its code systems
#
# A hospital has to say what was wrong with each patient, for its bills and for health statistics. Doctors
# write that down in their own words, and words are hard to count. So after each stay a trained person, the
# [coder](../book/notation.md#coder), reads the patient's record and lists the illnesses and operations as
# [codes](../book/notation.md#code) of the International Classification of Diseases, or
# [ICD](../book/notation.md#icd). High blood pressure, for example, is code I10.
#
# In automatic coding a [model](../book/notation.md#model) does the same job: it reads one
# [note](../book/notation.md#note), and gives a set of codes. **What makes that harder than sorting texts into
# a few classes?**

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
from data_prep.codes import Icd9, Icd10
from lib import plots
from lib.analysis.corpus import hierarchy_statistics
from lib.book.chapter import Chapter
from lib.study.stored import stored_exports

import numpy as np
import pandas as pd

chapter = Chapter(
    corpus, data, split, system, language, size, show_text, text_column, codes_column, titles, columns
)

# %% [markdown]
# ## Method
#
# ### A code is a place in a tree
#
# There are thousands of codes, so ICD sorts them into families. Take the code 425.11. Its official
# description, or [title](../book/notation.md#title), names one disease of the heart muscle. Its
# [parent](../book/notation.md#parent), 425, covers all diseases of the heart muscle. Above that come a group
# of heart diseases, and then all diseases of the heart and blood vessels. These three are the code's
# *ancestors*.

# %%
icd9 = Icd9()
example = "425.11"
print(icd9.title(example), [node.id for node in icd9.ancestors(example)])

# %% tags=["remove-input"]
chapter.figure(
    plots.diagrams.icd_tree(icd9, [example, "425.4", "428.0", "401.9"]),
    "Four codes of ICD-9-CM under their ancestors. Follow the bold boxes up from 425.11: each step forgets a detail.",
    alt="A tree of four levels, from the chapter on the circulatory system down to four codes.",
)

# %% [markdown]
# That gives a model two things to lean on, and each of the book's two papers picks one. [Ontological
# Attention](07_ontological_attention.ipynb) uses the tree, and [Reconciled
# Embedding](09_reconciled_embedding.ipynb) uses the titles.
#
# ICD has several editions. Those ending in CM and PCS are the United States' versions, and ICD-O is for
# tumours. We give every code three ancestors, whichever system it is from:
#
# | System | Describes | Parent | Grandparent | Great-grandparent |
# |---|---|---|---|---|
# | ICD-9-CM | diagnoses and procedures | the part before the dot | the narrowest block | the chapter; one root for all procedures |
# | ICD-10-CM | diagnoses | the first three characters | the block | the chapter |
# | ICD-10-PCS | procedures | the operation | the body system | the section |
# | ICD-O | kinds of tumour | the first four digits | the first three | the first two |
#
# ### Codes are text, not numbers
#
# Hospital databases often store codes without their dots. The digits 0331 can then be a diagnosis or a
# procedure. Worse, a program that takes them for a number drops the leading zero, and gets a third code. So
# we always keep codes as text, and turn them into one *normal form*, with the dot and in capitals.

# %%
meanings = [icd9.normalise("0331", "diagnosis"), icd9.normalise("0331", "procedure")]
meanings.append(icd9.normalise(str(int("0331")), "procedure"))

# %% tags=["remove-input"]
chapter.table(
    pd.DataFrame(
        {
            "0331 taken as": ["a diagnosis", "a procedure", "a procedure, but through a number"],
            "Normal form": meanings,
            "Title": [icd9.title(meaning) for meaning in meanings],
        }
    ),
    "Three meanings of the same digits. The last is a mistake that no error message would reveal.",
)

# %% [markdown]
# ## Experiment
#
# A model learns a code from the notes that have it. So we count how many notes of the [training
# split](../book/notation.md#split) have each code.

# %%
counts = np.array(list(chapter.corpus.training_counts.values()))

# %% tags=["remove-input"]
chapter.figure(
    plots.code_frequencies(counts.tolist()),
    "Training notes for each code, commonest first. Both axes are logarithmic, so the right-hand end holds most of the "
    "codes. Look at how few notes those have.",
    alt="A curve that falls from the commonest code to the rarest.",
    source=chapter.corpus,
)
chapter.table(
    hierarchy_statistics(chapter.corpus),
    "The codes and their ancestors. Higher levels have fewer nodes, and so more notes for each.",
    chapter.corpus,
)

# %% [markdown]
# ## Findings

# %% tags=["remove-input"]
real = np.array(stored_exports("codiesp-d", "benchmark/CAML")[0]["counts"])
chapter.say(
    f"In {chapter.notes}, the training split has {len(counts):,} codes. The commonest is on "
    f"{counts.max():,} notes, while {np.mean(counts <= 5):.0%} of the codes are on five or fewer. In the real Spanish "
    f"cases of CodiEsp-D, that is so for {np.mean(real <= 5):.0%} of {len(real):,} codes."
)

# %% [markdown]
# **In real data most codes are rare, and that is what makes the task hard.** For a rare code a model has
# almost no examples, so it has to borrow what it knows, either from the code's relatives or from its title.
#
# ## Limits
#
# - Our titles and trees come from the last edition of ICD-9-CM and from recent editions of ICD-10. A code
#   with no title of its own borrows one from its nearest relatives. A code with no known place gets ancestors
#   of its own, and still works.
# - [Falis et al. (2019)](https://aclanthology.org/D19-6220/) count 179 grandparents in their hospital's
#   codes. The official tree gives 176, and the paper does not say where its tree came from.
# - For ICD-O we take the first digits as ancestors, which only approximates its official groups.
#
# ## Exercises
#
# **1.** Someone typed the ICD-10-CM code `n390`. What is the id of its grandparent? Use `icd10.normalise` and
# `icd10.ancestors`.

# %% tags=["solution"]
icd10 = Icd10()
# Your turn: grandparent = ...
grandparent = icd10.ancestors(icd10.normalise("n390"))[1].id

chapter.check(grandparent, "c7af11", "The ancestors come nearest first, and each has an `id`.")

# %% [markdown] tags=["solution"]
# The normal form is N39.0, an infection of the urinary tract. Its parent is N39, and its grandparent is the
# block of codes from N30 to N39, which are all diseases of the urinary system.

# %% [markdown]
# **2.** A database holds the digits `4019`. Give the normal form of both ICD-9-CM codes that they could mean,
# the diagnosis first.

# %% tags=["solution"]
# Your turn: both = ...
both = [icd9.normalise("4019", "diagnosis"), icd9.normalise("4019", "procedure")]

chapter.check(both, "d15fe6", "Give a list of two. The Method does the same for 0331.")

# %% [markdown] tags=["solution"]
# A diagnosis has three digits before its dot, and a procedure has two. So 401.9, which is high blood
# pressure, and 40.19, which is a procedure, look the same without it. That is why icdbook refuses such digits
# unless it is told which kind they are.

# %% [markdown]
# **3.** The cell has the number of notes for each of 103 codes. A lazy model only ever gives the three
# commonest. At best, what share of all the codes given by the coders can it find?

# %% tags=["solution"]
notes_by_code = np.array([500, 200, 100] + [2] * 100)
# Your turn: share_found = ...
share_found = notes_by_code[:3].sum() / notes_by_code.sum()

chapter.check(share_found, "b83942", "Add up the three largest counts, and divide by the sum of all.")

# %% [markdown] tags=["solution"]
# It finds 800 of the 1,000 codes that were given, and yet it ignores 100 of the 103 different codes. So one
# score can look good while a model fails on nearly every code. [The chapter on metrics](05_metrics.ipynb) has
# a score that notices.
