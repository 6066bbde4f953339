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
# A model with a new part and a better score has not shown that the part is the cause. An ablation removes
# one part and keeps all else. **Which parts of the two models matter?**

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
import dataclasses

from lib.book.chapter import Chapter
from lib.study.scorecard import controls
from lib.study.tables import TABLES

import pandas as pd

chapter = Chapter(
    corpus, data, split, system, language, size, show_text, text_column, codes_column, titles, columns
)

# %% [markdown]
# ## Method
#
# An ablation here is one changed setting, never a copied class. So two rows of a table share every line
# of code but the part in question. A table is a list of such changes:

# %% tags=["remove-input"]
table = TABLES["falis-4"]
changes = [", ".join(f"{key}={value}" for key, value in row.changes.items()) for row in table.rows]
chapter.table(
    pd.DataFrame({"Row": [row.label for row in table.rows], "Changed settings": changes}),
    "The rows of Falis's Table 4, and the label regularisation that the paper mentions in its text.",
)

# %% [markdown]
# ## Experiment
#
# ### Controls
#
# A part that does not help on real notes may be a bad idea, or a bug of ours. On the simulator we know
# why each part should help, so we can tell the two apart. A part passes if it surely gains with its dial
# up, and gains less with it at zero.
#
# | Mechanism | Compared with | Dial |
# |---|---|---|
# | Section types, in a BiGRU and in CAML | none | past illnesses that are named and not coded |
# | Titles, by Reconciled Embedding | free vectors | rare codes, worded like their titles. At zero there are only common codes, in shorthand. |
# | Ancestors' heads | the same heads on a random tree | codes that share a parent, and its wording |

# %% tags=["remove-input"]
chapter.table(
    controls(),
    "Stored study on simulated notes: gains in test MAP, eight seeds, with 95% intervals. The last column counts gains with the dial up.",
)

# %% [markdown]
# ### Reconciled Embedding, on CodiEsp-D
#
# These are the rows of DiscNet's Table 3, with macro-F1 by head, body and tail as in its Figure 4.
# CodiEsp has no headings, so DiscNet is a BiGRU with a sentence level here. The last row is a control
# that the paper lacks: the plain mean of a title's word vectors in place of Reconciled Embedding.

# %%
chapter.stored_table("codiesp-d", "reconciled")

# %% [markdown]
# ### Sections, on Cantemist

# %%
chapter.stored_table("cantemist", "sections")

# %% [markdown]
# ### The ontology, on CodiEsp-D
#
# Falis's Table 4, with the numbers of heads and parameters, and Figure 3, from one to four levels.

# %%
chapter.stored_table("codiesp-d", "falis-4")
chapter.stored_table("codiesp-d", "falis-levels")

# %% [markdown]
# The table's last ablation has 70 filters in place of 256. Our narrower model has 64, so we keep the same
# share of them, which is 18. The word vectors, which the `small` recipe adds to the filters' output, stay whole.

# %%
chapter.stored_table("codiesp-d", "filters")

# %% [markdown]
# ### Live runs

# %%
steps = {
    "Ancestors' heads": (chapter.run("ontological", levels=1), chapter.run("ontological")),
    "Reconciled Embedding": (chapter.run("discnet"), chapter.run("discnet-re")),
}

# %% tags=["remove-input"]
effects = pd.DataFrame(
    [(part, *(run.metrics["dev"]["map"] for run in pair)) for part, pair in steps.items()],
    columns=["Part", "Without", "With"],
).assign(Difference=lambda frame: frame["With"] - frame["Without"])
chapter.table(effects, f"Live runs on {chapter.notes}: dev MAP, {chapter.recipe} recipe, one seed.")

# %% [markdown]
# ### The papers' own tables
#
# DiscNet's published scores come from its released code, so its Table 3 can be run as described and as
# released, or with the differences taken one at a time.

# %%
chapter.study_table(
    "discnet-3", "discnet-3-released", "discnet-released", "falis-4", "falis-levels", "controls"
)

# %% [markdown]
# ## Reading
#
# **The controls.** Section types do nothing for a BiGRU, even on notes made for them. The fault is not in
# the types: a BiGRU reads each heading and remembers it, so it already tells a past illness from a
# present one. CAML can't, and there the types pass. We added that second control once the first had
# failed. Titles and ancestors both pass.
#
# **Titles** are the largest effect on real notes. The machinery round them adds little: constant gates
# and every τ score about the same as the full model, and a plain mean of the title's word vectors gets
# most of the gain.
#
# **Sections** give no clear gain on Cantemist, as the control would lead you to expect of a BiGRU.
#
# **Ancestors' heads** beat one head for each code. But two heads with no tree get most of that gain, and
# a random tree can't be told from the real one. Here the gain seems to come mainly from having more
# heads, and not from what the ICD tree knows.
#
# **More filters** give no clear gain either: the model with 18 does about as well as the one with 64.

# %% tags=["remove-input"]
largest = effects.loc[effects["Difference"].abs().idxmax()]
chapter.say(
    f"In the live runs on {chapter.notes}, the part that moves dev MAP most is *{largest['Part']}*, by {largest['Difference']:+.3f}. "
    "They have one seed each, so they can show a large effect but can't rule out a small one."
)

# %% [markdown]
# ## Limits
#
# - All rows of a table share one recipe. A part might do better with settings tuned for it alone.
# - A control on the simulator checks our code. It is no evidence about real notes.
# - The controls were planned with three seeds, which left the intervals for titles and ancestors touching
#   zero. Having seen that, we raised all four to eight seeds, once. So those two passes had a second
#   chance.
# - The stored study has DiscNet only as described.
#
# ## Exercises
#
# **1.** List every setting in which `discnet-re` differs from `bigru`.

# %% tags=["solution"]
plain, full = (dataclasses.asdict(chapter.settings(model)) for model in ("bigru", "discnet-re"))
print({name: (plain[name], value) for name, value in full.items() if value != plain[name]})

# %% [markdown]
# **2.** How many parameters does each part add in the live runs?

# %% tags=["solution"]
for part, (without, added) in steps.items():
    print(f"{part}: {added.record['sizes']['parameters'] - without.record['sizes']['parameters']:+,}")

# %% [markdown]
# **3.** Try a model that neither paper has: Ontological Attention with section types. `chapter.practice`
# trains it in seconds on a small simulated corpus.

# %% tags=["solution"]
for types in (0, 100):
    trained = chapter.practice("ontological", section_types=types)
    print(f"{types} section types: dev MAP {trained.metrics['dev']['map']:.3f}")
