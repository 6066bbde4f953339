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
# The models so far learn their language from the training notes alone. A [pretrained
# encoder](../book/notation.md#pretrained-encoder) has read far more text before it meets a note, so it may
# already know that *renal* and *kidney* mean the same. Since 2022 the field's standard model has been such an
# encoder under [label attention](06_label_attention.ipynb). It is called PLM-ICD, and is by [Huang et al.
# (2022)](https://aclanthology.org/2022.clinicalnlp-1.2/). **Do titles and the tree of codes still help, once
# a model has a pretrained encoder?**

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
pretrained = None  # To train live: "default", or an encoder's name or folder. It may be downloaded.

# %% tags=["remove-input"]
from lib import plots
from lib.analysis.examples import surest_code, typical_note
from lib.book.chapter import Chapter
from lib.models.plm_icd import CHANCE_MATCH, TITLE_IN_QUERY, TITLE_IN_WEIGHT, PlmIcd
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
# A pretrained encoder has a fixed vocabulary of [pieces](../book/notation.md#piece). A common word is one
# piece, and a rare one such as *nephrolithiasis* is several. For each piece the encoder gives a vector, its
# *state*, which depends on the pieces around it.

# %% tags=["remove-input"]
chapter.figure(
    plots.diagrams.plm_icd(),
    "PLM-ICD, from top to bottom. The two bold boxes are not part of it as published: they are the ideas of our two papers.",
    alt="A note is cut into segments, which an encoder reads one by one. Label attention reads all their states.",
)
chapter.file(PlmIcd)

# %% [markdown]
# ### Reading in segments
#
# Most encoders take at most 512 pieces, and a hospital note has thousands. PLM-ICD therefore cuts the note
# into *segments* of 128 pieces, encodes each one alone, and joins the states again. A piece sees only its own
# segment, but attention sees them all.

# %%
chapter.source(Segments.forward)

# %% [markdown]
# ### Attention
#
# The rest is label attention, with one small change. Code $l$ does not compare its query $u_l$ with a state
# $h_t$ itself, but with a learned view of it. It is then scored on the weighted mean of the states, as
# before:
#
# $$
# \begin{aligned}
# \alpha_{lt} &= \operatorname{softmax}_t\big(u_l \cdot \tanh(W h_t)\big) \\
# v_l &= \sum_t \alpha_{lt} h_t \\
# \hat y_l &= \sigma(\beta_l \cdot v_l + b_l)
# \end{aligned}
# $$

# %%
chapter.source(PlmIcd.forward)

# %% [markdown]
# ### The two papers' ideas, as settings
#
# **Titles** (`titles=true`). A rare code has too few notes to learn a query from. But the encoder can read
# the code's [title](../book/notation.md#title), and the mean of the title's states lies near the states of
# words that mean the same. So we add that mean, through a learned matrix, to both $u_l$ and $\beta_l$. This
# is the idea of [Reconciled Embedding](09_reconciled_embedding.ipynb), without its gate.
#
# **Ancestors' heads** (`levels=3`). As in [Ontological Attention](07_ontological_attention.ipynb), a code's
# [parent](../book/notation.md#parent) and grandparent search the note too. They are trained to find their own
# families, and the code is also scored on what they found.

# %%
chapter.source(PlmIcd.node_vectors)

# %% [markdown]
# ### Frozen or fine-tuned
#
# As published, the encoder is *fine-tuned*: it is trained along with the attention. That is the default on a
# graphics card. On an ordinary processor it is slow, so there the default is a *frozen* encoder, which stays
# as it is. Its states never change, so they are worked out once and
# [kept](../book/rerun.md#what-is-kept-and-where) for every later run. `--set frozen=false` or `--set
# frozen=true` overrides the default.
#
# The [recipe](../book/notation.md#recipe) `paper` has the published settings. The other recipes help a small
# encoder in three ways, which we chose on the dev split of CodiEsp's English translation. They scale every
# state to one length. They add to each state the mean of its neighbours, so that it stands for a phrase. And
# they shorten a segment to 32 pieces, with its own start and end markers. The default recipe also turns
# titles on.

# %%
chapter.source(PlmIcd.read, folded=True)

# %% [markdown]
# ## Experiment
#
# Our encoders are small and general. For English and Spanish the default is `all-MiniLM-L6-v2`, and for other
# languages `paraphrase-multilingual-MiniLM-L12-v2`. Both were trained so that sentences with the same meaning
# get similar states, which is just what matching a title needs. Published systems use larger encoders that
# have read medical text, so these scores say nothing about theirs.
#
# Every score here is a [MAP](../book/notation.md#map) on a dev split, which also chose each run's best epoch.
# Each row changes one thing in the first row, but for DiscNet+RE, which is another model. A range in brackets
# is a 95% [interval](../book/notation.md#interval).

# %% tags=["remove-input"]
chapter.table(
    comparison("codiesp-d-en", "Without titles", "With ancestors' heads", "DiscNet+RE"),
    "With 500 training cases. Look at how far the second row falls. The intervals are over notes and seeds.",
    "CodiEsp-D in English",
)
chapter.table(
    comparison("medline", "Without titles", "With ancestors' heads"),
    "With over 10,000 training abstracts. The intervals are over notes, so they leave out the luck of a seed.",
    "MEDLINE",
)
chapter.table(
    comparison("codiesp-d", "The multilingual encoder", "DiscNet+RE"),
    "In Spanish, where the default is still the English encoder. The intervals are over notes.",
    "CodiEsp-D",
)

# %% [markdown]
# ### The encoder, and our help

# %% tags=["remove-input"]
variants = ("Fine-tuned", "Encoder e5-small-v2", "States not scaled", "No neighbours", "Segments of 128")
chapter.table(
    comparison("codiesp-d-en", *variants),
    "Each difference is from the default with the same seed, and its interval is over notes.",
    "CodiEsp-D in English",
)
timed = {
    "CodiEsp, frozen": ("codiesp-d-en", DEFAULT, 0),
    "CodiEsp, frozen, a second seed with the states kept": ("codiesp-d-en", DEFAULT, 1),
    "CodiEsp, fine-tuned": ("codiesp-d-en", "Fine-tuned", 0),
    "MEDLINE, frozen": ("medline", DEFAULT, 0),
}
chapter.table(
    costs(timed),
    "The time to train and to score dev, on one core of an AMD EPYC with AVX-512, in float32.",
    "CodiEsp-D in English, and MEDLINE",
)

# %% [markdown]
# ### Training one yourself
#
# This book downloads no encoder unless you ask. To train one here, set the parameter `pretrained` at the top
# of this notebook to `"default"`. On simulated notes it then takes about ten minutes on one core. Or use the
# command:
#
# ```bash
# icdbook train plm-icd codiesp-d-en --out run
# icdbook train plm-icd notes.csv --out run --set pretrained=NAME_OR_FOLDER
# ```

# %% tags=["remove-input"]
encoder = "" if pretrained == "default" else pretrained
if pretrained:
    run = chapter.run("plm-icd", pretrained=encoder)
    chapter.results({"CAML": chapter.run("caml"), "PLM-ICD": run})
    note = typical_note(chapter.corpus, "dev")
    with chapter.quoting():
        code = surest_code(run, note)
        spans, weights = run.coder.explain(note.text, [code])
        about = f"{code} ({chapter.corpus.system.title(code)})"
        caption = f"Where PLM-ICD looks for {about}. A word has the sum of its pieces' weights."
        chapter.note(note.text, caption, spans, attention=weights[0, 0])

# %% [markdown]
# This model needs the library `transformers`. `make` installs it, and so does `pip install ".[pretrained]"`.
# An encoder is downloaded once, and no code that comes with it is ever run. A run keeps the encoder's
# *revision*, which names its exact files, and says so if that revision can't be had.
#
# For real work, and with a graphics card, try an encoder that has read medical text. We could not test these:
#
# | Language | Name on the Hugging Face hub |
# |---|---|
# | English, from biomedical papers | `microsoft/BiomedNLP-BiomedBERT-base-uncased-abstract-fulltext` |
# | English, from clinical notes | `emilyalsentzer/Bio_ClinicalBERT`, `UFNLP/gatortron-base` |
# | Spanish | `PlanTL-GOB-ES/roberta-base-biomedical-clinical-es` |
#
# ## Findings
#
# **Titles still matter, and by a lot.** On 500 cases a frozen encoder without them is behind DiscNet+RE, and
# with them it is ahead. Knowing the language does not tell a model what a rare code means, but the title
# does. On MEDLINE, with twenty times as many texts to learn from, titles still add about 0.05 of MAP.
#
# **We could not measure a gain from ancestors' heads.** On the 500 cases the interval rules out more than
# 0.01 of MAP either way, and on MEDLINE it includes zero too. We did not test either idea with a fine-tuned
# encoder.
#
# Fine-tuning this small encoder on 500 cases did not pay. With the one learning rate that we tried, it took
# fourteen times as long, needed about 11 GB of memory where a frozen run needs about 2, and scored a little
# lower. On MEDLINE the frozen model is above the 0.553 that [DiscNet+RE reached there](18_cost.ipynb), with
# one seed of each.
#
# On Spanish cases neither encoder keeps up with DiscNet+RE. The English one is even the better of the two,
# perhaps because the note and the title spell a medical word with the same pieces, whether or not the encoder
# knows the word. So it is the default for Spanish as well. We have tested no other language.
#
# ## Limits
#
# - Our help was chosen on the first table's dev split, so that table flatters PLM-ICD a little. Nothing was
#   chosen on MEDLINE.
# - Our encoders may have met MEDLINE's abstracts, without their codes, when they were pretrained. An encoder
#   that was pretrained on MIMIC has likewise met its test notes.
# - We keep the epoch that is best on dev, where the published code keeps the last.
# - Like the papers' models, it gives only codes that a training note has. On 500 notes [the evidence
#   model](17_evidence_coder.ipynb) is still far ahead.
#
# ## Exercises
#
# **1.** A note has ten pieces, with the numbers 1 to 10, and is read in segments of four. The stand-in
# encoder in the cell gives every piece the sum of its segment. What state does the fifth piece get?


# %% tags=["solution"]
def sum_of_segment(pieces, lengths):
    return pieces.sum(dim=1, keepdim=True).expand_as(pieces)[..., None].float()


reading = Segments(sum_of_segment, length=4, width=1)
ten_pieces = Notes(torch.arange(1, 11)[None], None, np.array([10]), None, None)
# Your turn: fifth_state = ...
fifth_state = reading(ten_pieces).ravel()[4]

chapter.check(
    fifth_state, "972975", "Which pieces are in its segment? `reading(ten_pieces)` gives all the states."
)

# %% [markdown] tags=["solution"]
# Its segment has the pieces 5 to 8, and no other piece can affect it. So if piece 4 were *no*, it could not
# deny a finding in piece 5. That is the price of reading in segments.

# %% [markdown]
# **2.** Inside an encoder, every piece of a segment is compared with every other. A note has 3,072 pieces.
# How many times as many comparisons does it take to read it whole as to read it in segments of 128?

# %% tags=["solution"]
# Your turn: times_as_many = ...
times_as_many = 3072**2 / (3072 / 128 * 128**2)

chapter.check(times_as_many, "eb7eed", "A stretch of n pieces takes n × n comparisons.")

# %% [markdown] tags=["solution"]
# Read whole, the work grows with the square of the note's length. In segments it grows only as fast as the
# note does, so the saving equals the number of segments.

# %% [markdown]
# **3.** Change the model. The cell has a copy of the method that adds the titles. Edit it so that a title
# helps a code to search the note, but not to judge what it has found. The cell trains only if you set the
# parameter `pretrained`, because that downloads an encoder.


# %% tags=["solution"]
class MyPlmIcd(PlmIcd):
    def node_vectors(self, nodes):
        queries, weights = (
            nodes.of(self.level_queries[nodes.level]),
            nodes.of(self.level_weights[nodes.level]),
        )
        biases = nodes.of(self.biases[nodes.level])
        if not self.settings.titles:
            return queries, weights, biases
        titles = nodes.of(self.get_buffer(f"titles_{nodes.level}"))
        queries = queries + TITLE_IN_QUERY * self.title_to_query(titles)
        # Your turn: weights = weights + TITLE_IN_WEIGHT * self.title_to_weight(titles)
        weights = weights + 0 * TITLE_IN_WEIGHT * self.title_to_weight(titles)
        return queries, weights, biases - CHANCE_MATCH


if pretrained:
    models = {"PLM-ICD": "plm-icd", "Yours": MyPlmIcd}
    chapter.practice_results(
        {name: chapter.practice(model, pretrained=encoder) for name, model in models.items()}
    )

# %% [markdown] tags=["solution"]
# The query finds the words that are most like the title, but every note has some such words. Only the output
# weight can say whether they are alike enough. Without the title there, a rare code has to learn that from
# its one or two notes, so expect a lower score.
