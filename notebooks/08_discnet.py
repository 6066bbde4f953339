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
# A word's meaning for a coder depends on the section that it stands in. DiscNet {cite:p}`zhang2022` adds
# a vector for the [section's type](03_sections.ipynb) to every word, and reads the note twice: word by
# word, and sentence by sentence. **Does knowing a note's structure help?**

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
from data_prep.text.headings import find_sections
from lib import plots
from lib.analysis.examples import typical_note
from lib.book.chapter import Chapter
from lib.models.discnet import DiscNet, ProjectedGru
from lib.nn.layers import Embedding
from lib.nn.recurrent import BiRecurrent, boundary_states

import numpy as np
import torch

chapter = Chapter(
    corpus, data, split, system, language, size, show_text, text_column, codes_column, titles, columns
)

# %% [markdown]
# ## Method
#
# Equation numbers are the paper's. The code vectors $C$ are plain learned vectors here; the [next
# chapter](09_reconciled_embedding.ipynb) builds them from titles. The model is one file,
# `lib/models/discnet.py`.

# %% tags=["remove-input"]
chapter.figure(
    plots.diagrams.discnet(),
    "DiscNet on the left, and the next chapter's Reconciled Embedding on the right. A plain BiGRU lacks the bold parts.",
    alt="Word and section vectors pass through two BiGRUs to label attention, whose query comes from a gated title.",
)

# %% [markdown]
# ### Input
#
# Each token's input is its word vector plus its section type's vector, $e_i = w_i + s_j$. Half of the
# section vector is dropped out in training, because the authors found that it overfits.

# %%
chapter.source(Embedding.forward)

# %% [markdown]
# ### Words and sentences
#
# A bidirectional GRU reads the tokens. A sentence is summed up by the forward state at its last token and
# the backward state at its first, and a second GRU reads the sentences.
#
# $$
# \overrightarrow{H}, \overleftarrow{H} = \operatorname{BiGRU}(E), \qquad
# H = \big(\overrightarrow{H} \,\Vert\, \overleftarrow{H}\big) W_1 \tag{1}
# $$
#
# $$
# e' = \big(\overrightarrow{H}[p_\text{end}] \,\Vert\, \overleftarrow{H}[p_\text{start}]\big) W_2 \tag{3}
# $$

# %%
chapter.source(ProjectedGru, boundary_states, DiscNet.read_sentences)

# %% [markdown]
# ### Pooling and output
#
# Each code attends to the words and to the sentences with the same vector, and keeps the larger value in
# each dimension. The same vector then scores the result.
#
# $$
# V^\text{word} = \operatorname{softmax}(H C^\top)^\top H, \qquad
# V = \max\big(V^\text{word}, V^\text{sen}\big) \tag{2, 4}
# $$
#
# $$
# \hat y_l = \sigma\big(c_l \cdot \operatorname{ReLU}(v_l W_6)\big) \tag{8}
# $$
#
# The paper writes equation 8 as $C V^\top$, which would be a codes × codes matrix. Only its diagonal
# makes sense, and that is what the authors' code takes. The `small` and `sized` recipes let this ReLU leak.

# %%
chapter.source(DiscNet.forward)

# %% [markdown]
# ## Experiment
#
# `bigru` is the paper's baseline: the same network with no section types and no sentence level.

# %%
runs = {"TF-IDF": chapter.run("tfidf"), "BiGRU": chapter.run("bigru"), "DiscNet": chapter.run("discnet")}
chapter.results(runs)

# %% tags=["remove-input"]
chapter.learning_curves(runs)

# %% [markdown]
# On real cases, the stored study tests each part alone, with five seeds.

# %%
chapter.claims("D8", "D9", "D12")

# %% [markdown]
# ## Reading

# %% tags=["remove-input"]
coder = runs["DiscNet"].coder
plain, structured = (runs[name].metrics["dev"]["map"] for name in ("BiGRU", "DiscNet"))
types = len(coder.preprocessor.types.headings)
cause = (
    f"{types} section types and the sentence level"
    if types
    else "the sentence level alone, as there are no headings"
)
chapter.say(
    f"On {chapter.notes}, DiscNet has a dev MAP of {structured:.3f} and BiGRU {plain:.3f}. The difference, {structured - plain:+.3f}, "
    f"is the effect of {cause}, in one seed."
    + " A GRU reads the heading's own words too, so even BiGRU can learn which section it is in."
    * bool(types)
)

# %% [markdown]
# On real cases neither part gives a clear gain. The intervals are wide, so a small one may be there.
#
# ## Limits
#
# - This is DiscNet as the paper describes it. The released code, which gave the published scores, differs
#   in its equations, shuffles sections and sentences, and uses two thresholds. That variant is in the
#   table `discnet-released` of [`icdbook study`](reference/study.md).
# - The paper gives no stopping rule. The `paper` recipe takes the released code's: dev P@8 and P@15, with
#   a patience of five epochs.
# - Sentences end at full stops and at headings, so a list with no full stops is one sentence.
#
# ## Exercises
#
# **1.** Show that padding does not reach a short sequence's backward states.

# %% tags=["solution"]
layer, inputs = BiRecurrent(3, 2), torch.randn(2, 6, 3)
together, alone = layer(inputs, np.array([6, 2])), layer(inputs[1:, :2], np.array([2]))
print(torch.allclose(together[1, :2], alone[0], atol=1e-6))

# %% [markdown]
# **2.** How many times shorter is the sentence GRU's input than the word GRU's, for a typical note?

# %% tags=["solution"]
text = typical_note(chapter.corpus).text
(encoded,) = coder.encode([text])
print(f"{len(encoded.words) / encoded.opens_sentence.sum():.1f}")

# %% [markdown]
# **3.** Delete a typical note's headings. Which of the two models changes its scores more?

# %% tags=["solution"]
bare = " ".join(text[section.body : section.end] for section in find_sections(text))
for name in ("BiGRU", "DiscNet"):
    before, after = runs[name].coder.scores([text, bare])
    print(f"{name}: logits move by {np.abs(before - after).mean():.3f} on average")

# %% [markdown]
# **4.** Change the model. A convolution sees only ten words at a time, so it can't remember a heading.
# Give CAML section types, on the small simulated corpus of `chapter.practice`.

# %% tags=["solution"]
for count in (0, 100):
    trained = chapter.practice("caml", section_types=count)
    print(f"{count} section types: dev MAP {trained.metrics['dev']['map']:.3f}")
