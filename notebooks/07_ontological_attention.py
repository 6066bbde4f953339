# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Ontological Attention
#
# One code stands for a broken left wrist, and another for a broken right wrist. With plain [label
# attention](06_label_attention.ipynb), each has to learn for itself to look for the word *fracture*, and each
# may have only two or three notes to learn that from.
#
# [Falis et al. (2019)](https://aclanthology.org/D19-6220/) let related codes share the search. An *ontology*
# is a tree of concepts, such as [ICD's](01_icd_coding.ipynb). In their model a code's
# [parent](../book/notation.md#parent) and grandparent search the note too, and the code is scored on what all
# three have found. The parent can learn *fracture* from all its children's notes, which leaves the code only
# *left* to find. **Does sharing attention along the tree help?**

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
from lib import plots
from lib.analysis.examples import surest_code, typical_note
from lib.book.chapter import Chapter
from lib.models.ontological import OntologicalAttention, class_weights
from lib.nn.attention import dot
from lib.nn.layers import MultiViewConvolution
from lib.training.batches import stratified_batches

import numpy as np
import pandas as pd

chapter = Chapter(
    corpus, data, split, system, language, size, show_text, text_column, codes_column, titles, columns
)

# %% [markdown]
# ## Method
#
# One query, together with what it finds, is called an [attention head](../book/notation.md#attention-head). A
# plain model has one head for each code. This one adds a head for each parent and each grandparent. The
# numbers in brackets are those of the paper's equations, though we keep [the book's
# symbols](../book/notation.md).

# %% tags=["remove-input"]
chapter.figure(
    plots.diagrams.ontological_attention(),
    "Ontological Attention for one code, from top to bottom. Follow the three arrows into the code's score. The bold "
    "boxes are shared with other codes, and a plain model lacks them.",
    alt="Word vectors pass through a convolution to three heads. Each score reads its own head and its ancestors'.",
)
chapter.file(OntologicalAttention)

# %% [markdown]
# ### Reading the note
#
# A phrase that matters may be short or long. So the [encoder](../book/notation.md#encoder) has four
# [convolutions](../book/notation.md#convolution), which see 6, 8, 10 and 12 of the word vectors $E$ at a
# time. For each number of a state it keeps the largest of their four results:
#
# $$
# H = \tanh\big(\max_k W_k * E\big) \qquad (1)
# $$

# %%
chapter.source(MultiViewConvolution.forward)

# %% [markdown]
# ### Three heads for each code
#
# Each head searches the states $H$ just as in CAML (equations 2 and 3). Call what the code's own head finds
# $v_c$, what its parent's finds $v_p$, and what its grandparent's finds $v_g$. The code is scored on all
# three, set end to end. The parent gets a score too, from its own head and the one above it, and so does the
# grandparent:
#
# $$
# \begin{aligned}
# \hat y_c &= \sigma(\beta_c \cdot [v_c; v_p; v_g] + b_c) && (5) \\
# \hat y_p &= \sigma(\beta_p \cdot [v_p; v_g] + b_p) && (6) \\
# \hat y_g &= \sigma(\beta_g \cdot v_g + b_g) && (7)
# \end{aligned}
# $$

# %%
chapter.source(OntologicalAttention.forward, OntologicalAttention.logits)

# %% [markdown]
# ### Two changes to the loss
#
# Why score a parent, when only codes are wanted? It gives the parent's head a goal of its own: to say whether
# the note has any code of the family. The paper calls this *deep supervision*. The parents'
# [loss](../book/notation.md#loss) counts a tenth as much as the codes', and the grandparents' a hundredth:
#
# $$
# \text{loss}_c + 0.1\, \text{loss}_p + 0.01\, \text{loss}_g \qquad (10)
# $$
#
# The second change is for rare codes. A model that never gives a rare code is nearly always right, so it has
# little reason to try. *Class weights* make a miss cost more. If $k$ of the $n$ training notes have a code,
# then a note that has it counts $\omega_1$ times, and a note that lacks it $\omega_0$ times:
#
# $$
# \begin{aligned}
# \omega_0 &= \big(n / (n - k)\big)^{0.25} && (8) \\
# \omega_1 &= (n / k)^{0.25} && (9)
# \end{aligned}
# $$
#
# A code with five notes or fewer is not expected to be learned, and keeps $\omega_1 = 1$.

# %%
chapter.source(class_weights, OntologicalAttention.loss)

# %% [markdown]
# ## Experiment
#
# We train the model, and then the same model with its ancestors' heads taken away.

# %%
runs = {
    "TF-IDF": chapter.run("tfidf"),
    "One head": chapter.run("ontological", levels=1),
    "Ontological Attention": chapter.run("ontological"),
}
chapter.results(runs)

# %% tags=["remove-input"]
chapter.learning_curves(runs)
run, note = runs["Ontological Attention"], typical_note(chapter.corpus, "dev")
with chapter.quoting():
    code = surest_code(run, note)
    spans, weights = run.coder.explain(note.text, [code])
    nodes = [(code, chapter.corpus.system.title(code)), *chapter.corpus.system.ancestors(code)[:2]]
    rows = [
        (*node, ", ".join(note.text[slice(*spans[token])] for token in np.argsort(-level[0])[:3]))
        for node, level in zip(nodes, weights, strict=True)
    ]
    chapter.table(
        pd.DataFrame(rows, columns=["Head", "Title", "Words that it looks at most"]),
        "The heads of one code, its parent and its grandparent, in one dev note. See whether they share out the work.",
        chapter.corpus,
    )

# %% [markdown]
# ## Findings

# %% tags=["remove-input"]
with_tree, without = (runs[name].metrics["dev"]["map"] for name in ("Ontological Attention", "One head"))
chapter.say(
    f"On {chapter.notes}, the model has a dev [MAP](../book/notation.md#map) of {with_tree:.3f} with its ancestors' "
    f"heads, and {without:.3f} without them. That is one run of each, so a small difference may be luck."
)

# %% [markdown]
# Even a real gain would not show that the tree is its cause, because three heads can find more than one, tree
# or no tree. So our study on real text also compares the model with one that has two heads and no tree, and
# with one whose codes are given parents at random. Its scores are [macro-F1](../book/notation.md#macro-f1),
# and each range in brackets is an [interval](../book/notation.md#interval) that allows for luck.

# %%
chapter.claims("ancestors", "two-heads", "real-tree", "supervision", "class-weights")

# %% [markdown]
# **The ancestors' heads do beat one head, and class weights help. But on MEDLINE we can't credit the tree.**
# A random tree scores about the same as the real one, and two heads with no tree get much of the gain. Those
# two intervals are wide, so a gain of the published size may still be there. [MAP](../book/notation.md#map)
# is much steadier than macro-F1, and [it tells the same story](11_ablations.ipynb). On CodiEsp's clinical
# cases the real tree does [rank codes a little better](19_scorecard.ipynb#real-tree), but even there most of
# the gain in MAP comes from sharing heads, whichever codes share them.
#
# ## Limits
#
# - The authors published no code, and the paper leaves some settings open. We use 16 notes in a batch, a
#   dropout of 0.2, ten epochs of patience and a threshold of 0.5. Each level's loss is a mean over its own
#   nodes, and ancestors get class weights by the same rule as codes.
# - The paper stops training on dev macro-F1 or on dev micro-F1, which are the settings `stop_on=macro_f1` and
#   `stop_on=micro_f1`. Our default stops every model on dev MAP.
#
# ## Exercises
#
# **1.** MIMIC-III has 47,719 training notes. How many times does a note count if it has a code that 6 notes
# have? And a code that 5 have? Give a list of the two.

# %% tags=["solution"]
# Your turn: weights = ...
weights = class_weights(np.array([6, 5]), documents=47_719, power=0.25)[1]

chapter.check(weights, "6865de", "Use equation 9, and the sentence after it.")

# %% [markdown] tags=["solution"]
# The weight jumps from 1 to over 9 between five notes and six, and falls slowly from there. So class weights
# do nothing for the very rarest codes, which are about half of all.

# %% [markdown]
# **2.** A tree has 1,000 codes under 300 parents and 60 grandparents. How many heads does Ontological
# Attention need? How many would a model with two heads for each code need?

# %% tags=["solution"]
# Your turn: heads = ...
heads = [1000 + 300 + 60, 2 * 1000]

chapter.check(heads, "c2c232", "Give a list of two. A parent has one head, however many children it has.")

# %% [markdown] tags=["solution"]
# Every code reads three heads, and yet the model has fewer in all than one with two for each code, because
# relatives share theirs. Heads are where the time goes, so the tree is a cheap way to get more of them.

# %% [markdown]
# **3.** A batch is padded to the length of its longest note. The paper saves time by putting notes of like
# length together. The cell measures the padding of random batches. Change it to use
# `stratified_batches(lengths, 16, generator)`.

# %% tags=["solution"]
generator = np.random.default_rng(0)
lengths = generator.lognormal(np.log(1375), 0.5, 4800).astype(int)  # Much like MIMIC-III's.
# Your turn: batches = np.arange(4800).reshape(-1, 16)
batches = stratified_batches(lengths, 16, generator)

padded = sum(len(batch) * lengths[batch].max() for batch in batches)
print(f"{1 - lengths.sum() / padded:.0%} of the tokens are padding.")

# %% [markdown] tags=["solution"]
# In random batches over half of all tokens are padding, as one long note is enough to stretch a whole batch.
# With notes of like length together, only a few percent are.

# %% [markdown]
# **4.** Change the model. The cell has a copy of the method for equations 5 to 7. Edit its loop so that a
# code reads only its own head, while the ancestors are still scored and trained. What does that separate?


# %% tags=["solution"]
class MyOntological(OntologicalAttention):
    def logits(self, nodes, levels, pooled):
        logits = nodes.of(self.biases[nodes.level])
        # Your turn: for above in range(nodes.level, len(levels)):
        for above in [nodes.level]:
            part_of_w = self.ancestor_weights[f"{nodes.level}_{above}"] if above else self.weights
            ancestor = nodes.places_in(levels[above]) if above > nodes.level else None
            logits = logits + dot(pooled[above], nodes.of(part_of_w), ancestor)
        return logits


chapter.practice_results(
    {
        "Three heads": chapter.practice("ontological"),
        "One head": chapter.practice("ontological", levels=1),
        "Yours": chapter.practice(MyOntological),
    }
)

# %% [markdown] tags=["solution"]
# The ancestors could help in two ways: a code reads their heads, and training them also improves the encoder
# that all share. Your model keeps only the second. If it lands near *One head*, the gain comes from reading
# their heads.
#
# Do not trust a small gap, in either direction. These are single runs on 300 simulated notes, where another
# seed can move a score by 0.02 and change the order. That is why the study above uses a large corpus and
# several seeds.
