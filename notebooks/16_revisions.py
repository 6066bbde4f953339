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
# ICD-9-CM changed every year, and MIMIC-III hides each admission's year. When a code was split, the same
# illness has one code in earlier notes and another in later ones, and no model can tell which.
# {cite:t}`falis2019` map all codes back to the 2008 edition. **How much of a model's error is only the
# edition?**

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
# A split adds a digit: in October 2008, 511.8 became 511.81 and 511.89. So a code that the FY2008 list
# lacks is mapped to its longest prefix that was billable then.

# %%
chapter.source(map_back)

# %% [markdown]
# To score stored predictions under the older edition, the probabilities of the codes that merge are
# added, $p_\text{old} = \min(1, \sum_l p_l)$, and the threshold is tuned on dev again. A code that can't
# be mapped is either kept or *masked*: left out of both gold and predictions.

# %%
chapter.source(merged_scores)

# %% [markdown]
# ## Experiment
#
# The simulator codes some admissions under the older edition, for a few real splits. Other ICD-9 corpora
# use the list that CMS published, which is downloaded.

# %% tags=["remove-input"]
revised, name = chapter.corpus, chapter.notes
mapping, reason = {}, "This copy's corpus is not coded in ICD-9-CM, so there is no edition to map back to."
if revised.system.name == "icd9":
    try:
        mapping, reason = (
            fy2008_mapping(revised),
            "Every code of this copy's corpus is in the FY2008 edition.",
        )
    except UserError:
        reason = "CMS's list for FY2008 could not be fetched, so this copy's corpus was not mapped back."
if mapping:
    run = chapter.run("ontological")
else:
    revised, name = chapter.practice_corpus, "simulated notes"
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
    (mapping[code] or "none", counts[mapping[code]], code, counts[code], revised.system.title(code))
    for code in sorted(mapping, key=lambda code: -counts[code])[:8]
]
chapter.table(
    pd.DataFrame(rows, columns=["FY2008 code", "Its notes", "Later code", "Notes", "Later title"]),
    f"The commonest codes in {name} that FY2008 lacks, with training counts, as in Falis's Figure 7.",
)
metrics = {
    "map": "MAP",
    "micro_f1": "Micro-F1",
    "macro_f1_harmonic_shared": "Macro-F1",
    "precision_at_8": "P@8",
}
chapter.table(
    pd.DataFrame(scores).T[list(metrics)].rename(columns=metrics).rename_axis("Codes"),
    f"One live run of Ontological Attention on {name}, rescored on dev. Macro-F1 is harmonic, over codes in both training and dev.",
)

# %% [markdown]
# Falis's Table 5 trains again on the mapped codes.

# %%
chapter.study_table("falis-5")

# %% [markdown]
# ## Reading

# %% tags=["remove-input"]
mapped = sum(target is not None for target in mapping.values())
gain = scores["Mapped back"]["macro_f1_harmonic_shared"] - scores["As coded"]["macro_f1_harmonic_shared"]
chapter.say(
    f"FY2008 lacks {len(mapping):,} of the codes in {name}, and {mapped:,} of them can be mapped back. Doing so changes macro-F1 "
    f"by {gain:+.3f}. On MIMIC-III the paper counts 380 such codes, and its macro-F1 goes from 0.245 to 0.252."
)

# %% [markdown]
# ## Limits
#
# - The prefix rule approximates the official conversion table. It misses a condition that moved to
#   another branch, whose new code has no billable prefix. And where a new code gathered cases from
#   several old ones, its prefix is only one of them.
# - Mapping back loses detail. For real use, codes must go forwards to today's edition, and that needs a
#   person to read the note.
# - Merging codes makes the task easier even where no revision is to blame, since there are fewer ways to
#   be wrong.
#
# ## Exercises
#
# **1.** An edition has only 511.8, 585.9 and 428.0. Map 511.81, 585, 428.0 and 209.30 back to it.

# %% tags=["solution"]
print(map_back(["511.81", "585", "428.0", "209.30"], {"511.8", "585.9", "428.0"}))

# %% [markdown]
# **2.** A model always finds the illness, but 40% of its notes are coded the old way. It always gives the
# new code. What is the mean F1 of the two codes?

# %% tags=["solution"]
print(f"{(2 * 0.6 / (1 + 0.6) + 0) / 2:.3f}, and 1 after mapping back")

# %% [markdown]
# **3.** What share of the training notes have a code that FY2008 lacks?

# %% tags=["solution"]
training = revised.split("train")
print(f"{sum(any(code in mapping for code in document.codes) for document in training) / len(training):.1%}")
