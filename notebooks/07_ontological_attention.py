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
# Codes on one branch of the ICD tree are described in much the same words. {cite:t}`falis2019` give every
# parent and grandparent an attention head of its own, and let each code read its ancestors' heads as well
# as its own. **Does sharing attention along the tree help?**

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
from lib import plots
from lib.analysis.examples import surest_code, typical_note
from lib.book.chapter import Chapter
from lib.models.ontological import OntologicalAttention, class_weights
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
# Equation numbers are the paper's. The model is one file, `lib/models/ontological.py`.

# %% tags=["remove-input"]
chapter.figure(
    plots.diagrams.ontological_attention(),
    "Ontological Attention for one code. The bold parts are shared with other codes, and a plain model lacks them.",
    alt="Word vectors pass through a convolution to three heads. Each score reads its own head and its ancestors'.",
)

# %% [markdown]
# ### Multi-view convolution
#
# Four convolutions, 6, 8, 10 and 12 words wide, read the word vectors $D$. At each position and filter
# the strongest wins:
#
# $$
# E = \tanh\big(\max_C W_C * D\big) \tag{1}
# $$

# %%
chapter.source(MultiViewConvolution.forward)

# %% [markdown]
# ### One head for each node of the tree
#
# Every code, parent and grandparent has a query $u$ and pools the note with [label
# attention](06_label_attention.ipynb): $a = \operatorname{softmax}(E^\top u)$ and $v = aE$ (equations 2
# and 3). A node is then predicted from its own pooled vector and those of its ancestors:
#
# $$
# \begin{aligned}
# P(l_\text{child}) &= \sigma\big(W_{l_c} [v_c; v_p; v_{gp}] + \beta_{l_c}\big) && (5) \\
# P(l_\text{parent}) &= \sigma\big(W_{l_p} [v_p; v_{gp}] + \beta_{l_p}\big) && (6) \\
# P(l_\text{grandparent}) &= \sigma\big(W_{l_{gp}} v_{gp} + \beta_{l_{gp}}\big) && (7)
# \end{aligned}
# $$
#
# A weight times a concatenation is a sum of dot products, so the code never builds the concatenation.

# %%
chapter.source(OntologicalAttention.forward, OntologicalAttention.logits)

# %% [markdown]
# ### Loss
#
# Of $n$ training notes, let $n_1$ have a code and $n_0$ lack it. Its positive and negative examples are
# weighted by a dampened inverse frequency, and the ancestors' predictions are supervised too:
#
# $$
# \omega_1 = \begin{cases} (n / n_1)^\alpha & n_1 > 5 \\ 1 & \text{otherwise} \end{cases}
# \qquad \omega_0 = (n / n_0)^\alpha \qquad (8, 9)
# $$
#
# $$
# \text{Loss} = L_c + w_h L_p + w_h^2 L_{gp}, \qquad \alpha = 0.25, \quad w_h = 0.1 \tag{10}
# $$

# %%
chapter.source(class_weights, OntologicalAttention.loss)

# %% [markdown]
# ### Batches and stopping
#
# Notes of like length are batched together, to waste little on padding. The paper stops training on dev
# macro-F1 or on dev micro-F1, which here are `stop_on=macro_f1` and `stop_on=micro_f1`.

# %%
chapter.source(stratified_batches)

# %% [markdown]
# ## Experiment
#
# We train the model, and the same model with the ancestors' heads taken away.

# %%
runs = {
    "TF-IDF": chapter.run("tfidf"),
    "One head, no ontology": chapter.run("ontological", levels=1),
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
        pd.DataFrame(rows, columns=["Node", "Title", "Most attended words"]),
        f"Live run on {chapter.notes}: what three heads look at, for the best-scored gold code of the dev note of median length.",
    )

# %% [markdown]
# On real cases, the stored study adds five seeds and the paper's controls.

# %%
chapter.claims("F7", "F8", "F9")

# %% [markdown]
# ## Reading

# %% tags=["remove-input"]
with_tree, without = (
    runs[name].metrics["dev"]["map"] for name in ("Ontological Attention", "One head, no ontology")
)
chapter.say(
    f"On {chapter.notes}, the model with its ancestors' heads has a dev MAP of {with_tree:.3f}, and without them {without:.3f}: "
    f"a difference of {with_tree - without:+.3f}. TF-IDF has {runs['TF-IDF'].metrics['dev']['map']:.3f}. "
    "This is one seed, so a small difference may be chance."
)

# %% [markdown]
# On real cases the ancestors' heads do help. But a second head with no tree gets most of that gain, and a
# random tree can't be told from the real one. So what the ICD tree knows may not be the cause.
#
# ## Limits
#
# - There is no public code to compare with. The paper gives no batch size, dropout, patience, threshold
#   or size of length group. We use 16, 0.2, 10, 0.5 and four batches. Padding is masked, each level's
#   loss is a mean over its own nodes, and ancestors are class-weighted by the same rule as codes.
# - Taking the ancestors away also takes away parameters. The paper's controls for that, two heads per
#   code and a random tree, are in the [ablations](11_ablations.ipynb).
#
# ## Exercises
#
# **1.** Plot the weight of a positive example against $n_1$ for MIMIC-III's 47,719 notes, for three
# values of $\alpha$. Where is the jump, and why is it there?

# %% tags=["solution"]
positives = np.arange(1, 20_000)
lines = {f"α = {power}": class_weights(positives, 47_719, power)[1] for power in (0.1, 0.25, 0.4)}
chapter.figure(
    plots.curves(positives, lines, "Training notes with the code", "Weight of a positive example"),
    "Codes with five examples or fewer are not expected to be learned, so equation 9 leaves them at 1.",
    alt="Three curves that jump up at six examples and then fall.",
)

# %% [markdown]
# **2.** How many attention heads does the model have on this corpus, and how many would two heads per
# code need?

# %% tags=["solution"]
sizes = [len(set(level)) for level in run.labels.nodes[:3]]
print(f"{' + '.join(map(str, sizes))} = {sum(sizes)}, against {2 * sizes[0]}")

# %% [markdown]
# **3.** Measure the padding that length-stratified batches save on notes with MIMIC's lengths.

# %% tags=["solution"]
generator = np.random.default_rng(0)
lengths = generator.lognormal(np.log(1375), 0.5, 4800).astype(int)
orders = {"random": np.arange(4800).reshape(-1, 16), "stratified": stratified_batches(lengths, 16, generator)}
for name, batches in orders.items():
    padded = sum(len(batch) * lengths[batch].max() for batch in batches)
    print(f"{name}: {1 - lengths.sum() / padded:.1%} of the tokens are padding")

# %% [markdown]
# **4.** Change the model. Deal the ancestors out at random, on the small simulated corpus of
# `chapter.practice`. How much of the gain needs the real tree?

# %% tags=["solution"]
variants = {"one head": {"levels": 1}, "random tree": {"random_ontology": True}, "real tree": {}}
for name, changes in variants.items():
    print(f"{name}: dev MAP {chapter.practice('ontological', **changes).metrics['dev']['map']:.3f}")
