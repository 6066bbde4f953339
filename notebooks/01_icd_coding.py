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
# After a hospital stay, a trained coder reads the record and lists the patient's diagnoses and procedures
# as codes of the International Classification of Diseases (ICD). Automatic coding is the same job for a
# model: one note in, a set of codes out. **What makes that harder than ordinary text classification?**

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
from data_prep.codes import CodeError, Icd9, Icd10, IcdO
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
# ## Method: a code is a place in a tree
#
# The book uses four code systems. In each, a code has a title and three ancestors.
#
# | System | Describes | Parent | Grandparent | Great-grandparent |
# |---|---|---|---|---|
# | ICD-9-CM | diagnoses, V and E codes, procedures | the part before the dot | the narrowest block | the chapter; one root for all procedures |
# | ICD-10-CM | diagnoses | the three-character category | the block | the chapter |
# | ICD-10-PCS | procedures | the operation | the body system | the section |
# | ICD-O | tumour morphology | the four-digit histology | its first three digits | its first two |

# %%
icd9 = Icd9()
example = "425.11"
print(icd9.title(example), [node.id for node in icd9.ancestors(example)])

# %% tags=["remove-input"]
chapter.figure(
    plots.diagrams.icd_tree(icd9, [example, "425.4", "428.0", "401.9"]),
    "Four ICD-9-CM codes under their parents, grandparents and chapter. The line from 425.11 to the top is bold.",
    alt="A tree of four levels, from the chapter on the circulatory system down to four codes.",
)

# %% [markdown]
# Each step up forgets a detail and gathers more patients. [Ontological
# Attention](07_ontological_attention.ipynb) uses the steps, and [Reconciled
# Embedding](09_reconciled_embedding.ipynb) uses the titles.
#
# ### Codes are text
#
# MIMIC stores codes without their dots. The same four digits can then be a diagnosis or a procedure, and
# reading them as a number loses the leading zero. Every reader in this book keeps codes as text and turns
# them into one *normal form*, dotted and in upper case, in which the two kinds never collide.

# %%
readings = [icd9.normalise("0331", "diagnosis"), icd9.normalise("0331", "procedure")]
readings.append(icd9.normalise(str(int("0331")), "procedure"))

# %% tags=["remove-input"]
chapter.table(
    pd.DataFrame(
        {
            "0331 read as": ["a diagnosis", "a procedure", "a procedure, but through a number"],
            "Normal form": readings,
            "Title": [icd9.title(reading) for reading in readings],
        }
    ),
    "Three readings of the same digits. The last is a silent mistake.",
)

# %% [markdown]
# ## Experiment: how much data does each code get?

# %%
counts = np.array(list(chapter.corpus.training_counts.values()))

# %% tags=["remove-input"]
chapter.figure(
    plots.code_frequencies(counts.tolist()),
    f"Training notes per code in {chapter.notes}. Both axes are logarithmic.",
    alt="A curve that falls from the commonest code to the rarest.",
)
chapter.table(
    hierarchy_statistics(chapter.corpus), f"The training codes in {chapter.notes}, and their ancestors."
)

# %% [markdown]
# ## Reading

# %% tags=["remove-input"]
real = np.array(stored_exports("codiesp-d", "benchmark/CAML")[0]["counts"])
chapter.say(
    f"In {chapter.notes}, the training split has {len(counts):,} codes. The commonest is on {counts.max():,} notes, while "
    f"{np.mean(counts <= 5):.0%} of the codes are on five or fewer. In the stored study's real cases, from "
    f"CodiEsp-D, that is so for {np.mean(real <= 5):.0%} of {len(real):,} codes. For such a code a model has almost no "
    "examples, so it has to borrow: from the code's relatives, which the table shows pooled, or from its title."
)

# %% [markdown]
# ## Limits
#
# - Titles and hierarchies come from the last edition of ICD-9-CM and from recent editions of ICD-10. A
#   retired code takes its nearest ancestor's title. A code that stops short of a leaf takes the words
#   that most codes below it share, if it has no title of its own. A code with no known place is its own
#   ancestor's only child, and still works.
# - {cite:t}`falis2019` count 179 grandparents in MIMIC-III. The official hierarchy gives 176, and the
#   paper does not say where its tree came from.
# - ICD-O's upper levels are digit prefixes here, which only approximate its official groups.
#
# ## Exercises
#
# **1.** Find the title and the ancestors of the ICD-10-CM code typed as `n390`, and of the ICD-O code
# `8041/3`.

# %% tags=["solution"]
icd10 = Icd10()
normal = icd10.normalise("n390")
print(normal, icd10.title(normal), [node.id for node in icd10.ancestors(normal)])
print([node.id for node in IcdO().ancestors("8041/3")])

# %% [markdown]
# **2.** How many billable ICD-9-CM codes can't be told from another once their dots are gone?

# %% tags=["solution"]
bare = pd.Series([code.replace(".", "") for code in icd9.billable()])
print(f"{bare.duplicated(keep=False).sum():,} of {len(bare):,} codes. The reader refuses to guess:")
try:
    icd9.normalise("4019")
except CodeError as error:
    print("4019", error)

# %% [markdown]
# **3.** Suppose a model could give only the 50 commonest codes. What is the best recall that it could
# reach on the training notes?

# %% tags=["solution"]
print(f"{np.sort(counts)[-50:].sum() / counts.sum():.1%}")
