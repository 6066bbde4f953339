# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Pretrained encoders
#
# The models so far learn their language from the training notes alone. A {term}`pretrained encoder` has
# read far more text before it meets a note, so it may already know that *renal* and *kidney* mean the same.
# Since 2022 the field's standard coder has been such an encoder under label attention: PLM-ICD
# {cite:p}`huang2022`. **Do titles and the tree of codes still help, once a model has a pretrained encoder?**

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
pretrained = None  # To train live: "default", or an encoder's name or folder. It may be downloaded.

# %% tags=["remove-input"]
from lib import plots
from lib.analysis.examples import surest_code, typical_note
from lib.book.chapter import Chapter
from lib.models.plm_icd import PlmIcd
from lib.nn.inputs import Notes
from lib.nn.segments import Segments
from lib.study.pretrained import DEFAULT, comparison, costs

import numpy as np
import torch

chapter = Chapter(
    corpus, data, split, system, language, size, show_text, text_column, codes_column, titles, columns
)

# %% [markdown]
# ## Method
#
# An encoder has a fixed vocabulary of {term}`pieces <piece>`. A common word is one piece, and a rare one such
# as *nephrolithiasis* is several. For each piece the encoder gives a vector, its *state*, which depends on the
# pieces around it.

# %% tags=["remove-input"]
chapter.figure(
    plots.diagrams.plm_icd(),
    "PLM-ICD. The two bold boxes are not part of it as published: they are the ideas of our two papers.",
    alt="A note is cut into segments, which an encoder reads one by one. Label attention reads all their states.",
)

# %% [markdown]
# ### Reading in segments
#
# Most encoders take at most 512 pieces, and a discharge summary has thousands. PLM-ICD therefore cuts the
# note into *segments* of 128 pieces, encodes each one alone, and joins the states again. A piece sees only
# its own segment, but attention sees them all.

# %%
chapter.source(Segments.forward)

# %% [markdown]
# ### Attention
#
# The rest is [label attention](06_label_attention.ipynb), in LAAT's form. Code $l$ compares its query $u_l$
# with a projection of each state $h_t$, and is scored on the weighted mean of the states:
#
# $$
# \alpha_{lt} = \operatorname{softmax}_t\big(u_l \cdot \tanh(W h_t)\big), \qquad
# v_l = \sum_t \alpha_{lt} h_t, \qquad
# \hat y_l = \sigma(\beta_l \cdot v_l + b_l).
# $$

# %%
chapter.source(PlmIcd.forward)

# %% [markdown]
# ### The two papers' ideas, as settings
#
# **Titles** (`titles=true`). A rare code has too few notes to learn a query from. But the encoder can read the
# code's title, and the mean of the title's states, $\tilde c_l$, lies near the states of words that mean the
# same. So we add $\tilde c_l$, through a learned projection, to both $u_l$ and $\beta_l$. This is the idea of
# [Reconciled Embedding](09_reconciled_embedding.ipynb), without its gate.
#
# **Ancestors' heads** (`levels=3`). As in [Ontological Attention](07_ontological_attention.ipynb), a code's
# parent and grandparent read the note too. They are trained to find their own families, and the code is also
# scored on what they found.

# %%
chapter.source(PlmIcd.node_vectors)

# %% [markdown]
# ### Frozen or fine-tuned
#
# As published, the encoder is *fine-tuned*: it is trained along with the attention. That is the default on a
# GPU. On a CPU it is slow, so there the default is a *frozen* encoder, which stays as it is. Its states never
# change, so they are worked out once and kept in [the cache](rerun.md#what-is-kept-and-where) for every later
# epoch and run. `--set frozen=false` or `--set frozen=true` overrides the default.
#
# The recipe `paper` has the published settings. The other recipes help a small encoder in three ways, which we
# chose on the dev split of CodiEsp's English translation. They scale every state to one length, and add to
# each the mean of its neighbours, so that it stands for a phrase. They also give each segment its own start
# and end markers, and shorten it to 32 pieces. The default recipe, `sized`, turns titles on.

# %%
chapter.source(PlmIcd.read)

# %% [markdown]
# ## Experiment
#
# Our encoders are small and general. For English and Spanish the default is `all-MiniLM-L6-v2`, with six
# layers, and for other languages `paraphrase-multilingual-MiniLM-L12-v2`. Both were trained so that sentences with the same
# meaning get similar states, which is just what matching a title needs. The published systems use larger
# encoders that were pretrained on medical text, so these scores say nothing about theirs.
#
# Every score here is on a dev split, which also chose each run's best epoch. Each row changes one thing in the
# first row, but for DiscNet+RE, which is another model.

# %% tags=["remove-input"]
chapter.table(
    comparison("codiesp-d-en", "Without titles", "With ancestors' heads", "DiscNet+RE"),
    "Stored: CodiEsp-D in English translation, with 500 training cases. The 95% intervals are over notes and seeds.",
)
chapter.table(
    comparison("medline"),
    "Stored: MEDLINE, with over 10,000 training abstracts.",
)
chapter.table(
    comparison("codiesp-d", "The multilingual encoder", "DiscNet+RE"),
    "Stored: CodiEsp-D in Spanish, where the default is still the English encoder. The 95% intervals are over notes.",
)

# %% [markdown]
# ### The encoder, and our help

# %% tags=["remove-input"]
variants = ("Fine-tuned", "Encoder e5-small-v2", "States not scaled", "No neighbours", "Segments of 128")
chapter.table(
    comparison("codiesp-d-en", *variants),
    "Stored: CodiEsp-D in English translation. Each difference is from the default with the same seed, and its 95% interval is over notes.",
)
timed = {
    "CodiEsp, frozen": ("codiesp-d-en", DEFAULT, 0),
    "CodiEsp, frozen, a second seed with the states in the cache": ("codiesp-d-en", DEFAULT, 1),
    "CodiEsp, fine-tuned": ("codiesp-d-en", "Fine-tuned", 0),
    "MEDLINE, frozen": ("medline", DEFAULT, 0),
}
chapter.table(
    costs(timed),
    "Stored: processor time of training and of scoring dev, on one core of an AMD EPYC with AVX-512, in float32.",
)

# %% [markdown]
# ### Live run
#
# This book downloads no model unless you ask. To train one here, set the parameter `pretrained` at the top of
# this notebook to `"default"`, or use the command:
#
# ```bash
# icdbook train plm-icd codiesp-d-en --out run
# icdbook train plm-icd notes.csv --out run --set pretrained=NAME_OR_FOLDER
# ```

# %% tags=["remove-input"]
if pretrained:
    run = chapter.run("plm-icd", pretrained="" if pretrained == "default" else pretrained)
    chapter.results({"CAML": chapter.run("caml"), "PLM-ICD": run})
    note = typical_note(chapter.corpus, "dev")
    with chapter.quoting():
        code = surest_code(run, note)
        spans, weights = run.coder.explain(note.text, [code])
        about = f"{code} ({chapter.corpus.system.title(code)})"
        caption = f"PLM-ICD's attention for {about}. A word has the sum of its pieces' weights."
        chapter.note(note.text, caption, spans, attention=weights[0, 0])

# %% [markdown]
# `make` installs the library `transformers`, which this model needs; elsewhere, use
# `pip install ".[pretrained]"`. An encoder is downloaded once, and no code from its repository is ever run. A
# run records the encoder's *revision*, which names its exact files, and says so if that revision can't be had.
#
# For real work, and with a GPU, try an encoder that has read medical text. We could not test these:
#
# | Language | Name on the Hugging Face hub |
# |---|---|
# | English, from biomedical papers | `microsoft/BiomedNLP-BiomedBERT-base-uncased-abstract-fulltext` |
# | English, from clinical notes | `emilyalsentzer/Bio_ClinicalBERT`, `UFNLP/gatortron-base` |
# | Spanish | `PlanTL-GOB-ES/roberta-base-biomedical-clinical-es` |
#
# ## Reading
#
# **Titles still matter, and by a lot.** On 500 cases a frozen encoder without them is behind DiscNet+RE, and with
# them it is ahead. Knowing the language does not tell a model what a rare code means, but the title does.
#
# **We could not measure a gain from ancestors' heads.** On these cases the interval rules out more than 0.01 of
# MAP either way. We did not test either idea with a fine-tuned encoder, or on a larger corpus.
#
# Fine-tuning this small encoder on 500 cases did not pay. With the one rate that we tried, it took fourteen times
# as long, needed about 11 GB of memory where a frozen run needs about 2, and scored a little lower. On MEDLINE the
# frozen model is above the 0.553 that [DiscNet+RE reached there](18_cost.ipynb), with one seed of each.
#
# On Spanish cases neither encoder keeps up with DiscNet+RE. The English one is even the better of the two, perhaps
# because the note and the title spell a medical word with the same pieces, whether or not the encoder knows the
# word. So it is the default for Spanish as well. We have tested no other language.
#
# ## Limits
#
# - Our help was chosen on the first table's dev split, so that table flatters PLM-ICD a little. Nothing was
#   chosen on MEDLINE.
# - Our encoders may have met MEDLINE's abstracts, without their headings, when they were pretrained. An encoder
#   that was pretrained on MIMIC has likewise met its test notes.
# - We keep the epoch that is best on dev, where the published code keeps the last.
# - Like the papers' models, it gives only codes that a training note has. On 500 notes
#   [the evidence coder](17_evidence_coder.ipynb) is still far ahead.
#
# ## Exercises
#
# **1.** A note of ten pieces is read in segments of four. The stand-in encoder below gives every piece the sum
# of its segment. What states come out, and which pieces can affect the fifth?


# %%
def sum_of_segment(pieces, lengths):
    return pieces.sum(dim=1, keepdim=True).expand_as(pieces)[..., None].float()


ten_pieces = Notes(torch.arange(1, 11)[None], None, np.array([10]), None, None)

# %% tags=["solution"]
print(Segments(sum_of_segment, length=4, width=1)(ten_pieces).ravel().tolist())
print("Only pieces 5 to 8 affect the fifth. So a 'no' in piece 4 could not deny a finding in piece 5.")

# %% [markdown]
# **2.** A frozen state has 384 numbers of two bytes each. How much room would the states of 47,719 notes of
# 2,500 pieces take? The cache holds 10 GB by default. What happens to the rest?

# %% tags=["solution"]
print(f"{47_719 * 2500 * 384 * 2 / 1e9:.0f} GB.")
print("What does not fit is encoded again in every epoch. That costs time, but changes no score.")

# %% [markdown]
# **3.** Inside an encoder, every piece of a segment is compared with every other. How many comparisons does a
# note of 3,072 pieces need if it is read whole, and how many in segments of 128?

# %% tags=["solution"]
whole, in_segments = 3072**2, 3072 // 128 * 128**2
print(f"{whole:,} against {in_segments:,}, which is {whole // in_segments} times fewer.")
print("With segments, the work grows only as fast as the note does.")
