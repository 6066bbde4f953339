# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # DiscNet
#
# "Her mother had breast cancer" and "Diagnosis: breast cancer" share their key words, but only the second
# should be coded. What tells them apart is the sentence that the words stand in, and the
# [section](../book/notation.md#section) of the note.
#
# DiscNet, by [Zhang et al. (2022)](https://aclanthology.org/2022.coling-1.254/), gives a model both. Its name
# is short for *discourse*, the structure of a text. It tells the model each word's [type of
# section](03_sections.ipynb), and it reads the note twice, once word by word and once sentence by sentence.
# **Does knowing a note's structure help?**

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
from data_prep.text.headings import find_sections
from lib import plots
from lib.analysis.examples import typical_note
from lib.book.chapter import Chapter
from lib.models.discnet import DiscNet, ProjectedGru
from lib.nn.layers import Embedding
from lib.nn.recurrent import boundary_states

import numpy as np
import torch

chapter = Chapter(
    corpus, data, split, system, language, size, show_text, text_column, codes_column, titles, columns
)

# %% [markdown]
# ## Method
#
# The paper has two ideas. This chapter is about the left half of the diagram, and [the
# next](09_reconciled_embedding.ipynb) is about the right. The numbers in brackets are those of the paper's
# equations.

# %% tags=["remove-input"]
chapter.figure(
    plots.diagrams.discnet(),
    "DiscNet, from top to bottom. The note comes in on the left, and the code on the right. The bold boxes are what "
    "the paper adds to a plain network.",
    alt="Word and section vectors pass through two BiGRUs to label attention, whose query comes from a gated title.",
)
chapter.file(DiscNet)

# %% [markdown]
# ### Telling the model the section
#
# Each type of section has a learned vector, which is added to the [word
# vector](../book/notation.md#word-vector) of every token in such a section. So *cancer* under one heading is
# a different input from *cancer* under another. The authors found that the model leans on these vectors too
# much, and so half of their numbers are hidden at random during training. That is called
# [dropout](../book/notation.md#dropout).

# %%
chapter.source(Embedding.forward)

# %% [markdown]
# ### Reading words, and then sentences
#
# DiscNet's [encoder](../book/notation.md#encoder) is a [BiGRU](../book/notation.md#bigru). It reads the
# inputs $E$ one by one and keeps a running memory, once forwards and once backwards. A token's state joins
# the two memories at its place, and a learned matrix $W_1$ mixes them:
#
# $$
# H = \big[\overrightarrow{H}; \overleftarrow{H}\big] W_1 \qquad (1)
# $$
#
# At a sentence's last token, the forward memory has just read that sentence. At its first token, so has the
# backward memory. Those two together sum up the sentence, and a second BiGRU reads these summaries $s$ in
# their order:
#
# $$
# s = \big[\overrightarrow{h}_\text{last}; \overleftarrow{h}_\text{first}\big] W_2 \qquad (3)
# $$

# %%
chapter.source(ProjectedGru, boundary_states, DiscNet.read_sentences)

# %% [markdown]
# ### Searching both
#
# Each code has one vector $c_l$. With that as its query, it searches the words by [label
# attention](06_label_attention.ipynb), and then the sentences. It keeps the larger of the two results in each
# place, and the same vector $c_l$ then judges what was found:
#
# $$
# \begin{aligned}
# v_l &= \max\big(v_l^\text{words}, v_l^\text{sentences}\big) && (4) \\
# \hat y_l &= \sigma\big(c_l \cdot \operatorname{ReLU}(v_l W_6)\big) && (8)
# \end{aligned}
# $$
#
# ReLU sets negative numbers to zero. [Our recipes](../book/reference/recipes.md) only halve them, because
# otherwise training can get stuck with all of them at zero.

# %%
chapter.source(DiscNet.forward)

# %% [markdown]
# ## Experiment
#
# We compare DiscNet with the paper's own [baseline](../book/notation.md#baseline), `bigru`. That is the same
# network without section types and without the second reading.

# %%
runs = {"TF-IDF": chapter.run("tfidf"), "BiGRU": chapter.run("bigru"), "DiscNet": chapter.run("discnet")}
chapter.results(runs)

# %% tags=["remove-input"]
chapter.learning_curves(runs)

# %% [markdown]
# ## Findings

# %% tags=["remove-input"]
types = len(runs["DiscNet"].coder.preprocessor.types.headings)
plain, structured = (runs[name].metrics["dev"]["map"] for name in ("BiGRU", "DiscNet"))
chapter.say(
    f"On {chapter.notes}, DiscNet has a dev [MAP](../book/notation.md#map) of {structured:.3f}, and the plain BiGRU "
    f"{plain:.3f}. That is one run of each, so a small difference may be luck."
    + ("" if types else " This corpus has no headings, so only the sentences can have made a difference.")
)

# %% [markdown]
# Our study tests each of the two parts alone, on real cancer cases that have headings. Its scores are
# [macro-F1](../book/notation.md#macro-f1), and each range in brackets is an
# [interval](../book/notation.md#interval) that allows for luck.

# %%
chapter.claims("sections", "sentences")

# %% [markdown]
# **Neither part shows a clear gain.** Section types help less here than the paper found on its own notes. The
# intervals still leave room for a small gain from either.
#
# Why might section types add little? A BiGRU reads the words of each heading too, and can carry them in its
# memory. So it may already know which section it is in. [A check on simulated notes](11_ablations.ipynb)
# supports that: section types do nothing for a BiGRU there, but clearly help CAML, which sees only ten words
# at a time.
#
# ## Limits
#
# - This is DiscNet as its paper describes it. The authors' released code, which gave the published scores,
#   [differs in several ways](../book/baselines.md#discnet-as-released).
# - The paper writes equation 8 as a product of two matrices, which would score every code against every
#   other. Only its diagonal makes sense, and that is what the authors' code takes.
# - The paper gives no rule for when to stop training. The recipe `paper` takes that of the released code.
# - We end a sentence at a full stop or a heading, so a list with no full stops is one sentence.
#
# ## Exercises
#
# **1.** The cell has made-up states for five tokens. Each has a forward memory, which is its place, and a
# backward memory, which is ten times that. A sentence runs from token 1 to token 3. Which two numbers sum it
# up, by equation 3?

# %% tags=["solution"]
both_directions = torch.tensor([[[0, 0], [1, 10], [2, 20], [3, 30], [4, 40]]])
# Your turn: summary = ...
summary = boundary_states(both_directions, torch.tensor([[[1, 3]]]))[0, 0]

chapter.check(summary, "01938a", "Give the forward one first. Where has each memory seen the whole sentence?")

# %% [markdown] tags=["solution"]
# The forward memory is taken at the last token, and the backward one at the first. The other way round, each
# would have seen only one word of the sentence.

# %% [markdown]
# **2.** The cell scores a typical note twice. Make the second copy one without headings, by joining
# `text[section.body : section.end]` for all of `find_sections(text)`. Does the plain BiGRU notice?

# %% tags=["solution"]
text = typical_note(chapter.corpus).text
# Your turn: changed = text
changed = " ".join(text[section.body : section.end] for section in find_sections(text))

for name in ("BiGRU", "DiscNet"):
    before, after = runs[name].coder.scores([text, changed])
    print(f"{name}: the scores move by {np.abs(before - after).mean():.3f} on average.")

# %% [markdown] tags=["solution"]
# If the corpus has headings, the scores of both models move. The BiGRU was never told about sections, but it
# reads a heading like any other words. So the baseline is not as blind to structure as it sounds.

# %% [markdown]
# **3.** CAML sees only ten words at a time, so it can't remember a heading. Give it section types, with the
# setting `section_types=100`. The cell's 300 simulated notes name many past illnesses that must not be coded.

# %% tags=["solution"]
# Your turn: changes = {}
changes = {"section_types": 100}

chapter.practice_results({"CAML": chapter.practice("caml"), "Yours": chapter.practice("caml", **changes)})

# %% [markdown] tags=["solution"]
# Section types should help CAML, but you may well see no gain here, or a loss. With so few notes and epochs,
# CAML has hardly learned which words name an illness, and one run's luck is as large as the effect. With
# 1,000 notes and eight seeds [the gain is clear](11_ablations.ipynb). That does not conflict with this
# chapter's result, which is about a BiGRU.

# %% [markdown]
# **4.** Change the model. The cell has a copy of the method for equation 3. Edit it so that every sentence's
# state is zero, which leaves the codes nothing to find there. Is that the same as having no sentence level?


# %% tags=["solution"]
class MyDiscNet(DiscNet):
    def read_sentences(self, both_directions, notes, *for_released_code):
        sentences = self.sentence_projection(boundary_states(both_directions, notes.sentences))
        # Your turn: return self.sentence_gru(sentences, notes.sentence_counts)
        return 0 * self.sentence_gru(sentences, notes.sentence_counts)


chapter.practice_results(
    {
        "DiscNet": chapter.practice("discnet"),
        "No sentence level": chapter.practice("discnet", sentence_level=False),
        "Yours": chapter.practice(MyDiscNet),
    }
)

# %% [markdown] tags=["solution"]
# It is not the same, and your line probably ends lowest. Equation 4 keeps the larger of two results. If one
# of them is always zero, every negative number that the words found is wiped out, so your edit harms the word
# level too.
#
# It would be easy to conclude that sentences matter a lot. The fair test is the model with no sentence level,
# which skips equation 4 altogether. In these few epochs it does at least as well as DiscNet, as it has less
# to learn. An ablation must take away one thing, and break nothing else.
