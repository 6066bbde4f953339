# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The smoking audit
#
# A model is scored against the coders, so their mistakes count as its own. Smoking is a good place to
# look for them, because a note usually says in so many words whether the patient smokes.
# {cite:t}`falis2019` estimate that in MIMIC-III 10% of patients have a wrong smoking code, and that 30%
# of those with a mention have none. **How often do the codes disagree with the notes?**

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
code = None  # For the review queue, in place of the commonest. With papermill, pass it by -r.

# %% tags=["remove-input"]
from data_prep.simulator.dials import Dials
from data_prep.simulator.files import read_truth
from data_prep.storage import read_json
from lib.analysis.audit import estimates, queue, review
from lib.analysis.audit.command import share_table
from lib.analysis.audit.smoking import read_smoking
from lib.book.chapter import Chapter
from lib.sources import stored_result

import numpy as np
import pandas as pd

chapter = Chapter(
    corpus, data, split, system, language, size, show_text, text_column, codes_column, titles, columns
)

# %% [markdown]
# ## Method
#
# ### Reading the note
#
# Rules find each mention of smoking, in English or Spanish, and pass over passive smoke and other things
# smoked. [The reader of context](17_evidence_coder.ipynb) then says whether the mention is denied, is
# someone else's, or is an empty field on a form. Last, the rules look for quitting, or for words which say
# that the patient does smoke: a heading or a bare mention is not enough. Cases on which coders could
# reasonably differ are marked as *a matter of judgement*: slight smoking, smoking long ago or only just
# over, a bare "history of smoking", and notes that contradict themselves.

# %%
examples = [
    "Denies tobacco, alcohol or drugs.",
    "1 ppd x 30 yrs. Quit in 1999.",
    "Trying to quit smoking.",
    "Father was a heavy smoker. PPD negative.",
    "History of tobacco use.",
    "Smoking status: Never assessed",
]
readings = [(text, (read := read_smoking(text, "en")).status, "yes" * read.judgement) for text in examples]

# %% tags=["remove-input"]
chapter.table(
    pd.DataFrame(readings, columns=["Invented sentence", "Read as", "Judgement"]), "The reader at work."
)

# %% tags=["remove-input"]
accuracy = read_json(stored_result("smoking-reader.json"))
chapter.table(
    share_table(
        {name: estimates.Share(**accuracy[key]) for key, name in {"en": "English", "es": "Spanish"}.items()}
    ).rename_axis("Language"),
    "Stored: how often the reader agrees with a language model's labels on real notes that were set aside. They are "
    "model-labelled, not checked by a clinician. We scored them four times as the rules changed, and never read them. "
    "English is from MTS-Dialog, and Spanish from Cantemist's background text. The aims were 97% and 95%.",
)

# %% [markdown]
# ### Comparing with the codes
#
# A note is *coded current* with 305.1, F17.2- or Z72.0, and *coded past* with V15.82, Z87.891 or a
# dependence "in remission". The six miscoding categories are the cells where stated (current, past,
# never) and coded (current, past, none) differ. Four have a wrong code, and two have a missing one.

# %%
chapter.source(estimates.outcomes)

# %% [markdown]
# ## Experiment

# %%
reason = estimates.why_not(chapter.corpus)
if not reason:
    notes = estimates.audit(chapter.corpus)
    shares = estimates.shares(notes)

# %% tags=["remove-input"]
if reason:
    chapter.say(reason)
else:
    chapter.table(
        estimates.cross_table(notes),
        f"Live audit of {chapter.notes}: every note, by what it states and how it is coded.",
    )
    chapter.table(
        share_table(shares),
        "The same, by patient. Wrongly coded is out of the patients with a stated status, and not coded is out of the current and past smokers. "
        "A patient counts if any of their notes does. Clear cases leave out matters of judgement.",
    )
if chapter.corpus.kind == "simulated":
    dials = Dials.parse(chapter.corpus.name.partition(":")[2])
    truth = read_truth(dials)
    planted = notes.assign(stated=[truth[doc_id]["smoking"] for doc_id in notes["doc_id"]])
    answers = {row: planted["stated"][row] for row in review.cases_to_review(notes)}
    methods = {
        "Planted": estimates.shares(planted),
        "Found by the reader": shares,
        f"After a review of {len(answers)} cases": review.corrected_shares(notes, answers),
    }
    compared = {
        f"{name}: {method.lower()}": estimated[name]
        for name in estimates.PUBLISHED
        for method, estimated in methods.items()
    }
    chapter.table(
        share_table(compared),
        "The audit against the simulator's truth, which also answers the review. The reader gets "
        f"{np.mean(planted['stated'] == notes['stated']):.1%} of the notes right. A model wrote their wordings "
        "without seeing the rules, and the rules were not tuned on them.",
    )

# %% [markdown]
# ### On real cases

# %% tags=["remove-input"]
real = pd.read_csv(stored_result("codiesp-d/smoking.csv"), index_col="Stated")
chapter.table(real, "Stored audit of CodiEsp-D: every case, by what it states and how it is coded.")

# %% [markdown]
# ### A review queue, for any code
#
# Falis proposes that a person check the notes where a model and the coder disagree most. To measure such
# a queue, we plant errors: a tenth of a code's notes lose it, and as many others gain it.

# %%
chapter.source(queue.review_queue)

# %% tags=["remove-input"]
common = (
    [chapter.code(code)]
    if code is not None
    else [common for common, _ in chapter.corpus.training_counts.most_common(3)]
)
# Twice what a queue needs, because planting moves some notes to the other side.
rankable = [
    code for code in common if queue.can_rank(chapter.corpus, queue.has_code(chapter.corpus, code), margin=2)
]
precision = {
    f"{code} {chapter.corpus.system.title(code)}": queue.planted_precision(chapter.corpus, code)
    for code in rankable
}
if precision:
    chapter.table(
        pd.DataFrame.from_dict(precision, orient="index").rename_axis("Code"),
        f"Live, on {chapter.notes}: planted errors found in a queue of as many notes. The coders' own errors compete for its places, and count against it.",
    )
else:
    chapter.say("There are too few notes with these codes for a review queue.")

# %% [markdown]
# ## Reading

# %% tags=["remove-input"]
smokers, deniers = real.loc[["current", "past"]].sum(), real.loc["never"]
chapter.say(
    f"CodiEsp's coders seldom miss a smoker: {smokers['Coded none']} of {smokers.sum()} have no code. But "
    f"{deniers.sum() - deniers['Coded none']} of the {deniers.sum()} cases that deny smoking have one too, because "
    "the coders marked the denial itself as evidence. So a disagreement can be a corpus's own rule, and not a slip."
)
if reason or shares["Wrongly coded"].share is None:
    chapter.say("There are no smoking shares to read on this corpus.")
else:
    wrong, missing = (shares[name] for name in estimates.PUBLISHED)
    chapter.say(
        f"In {chapter.notes}, of {wrong.of:,} patients with a stated status, {wrong.cases:,} have a code that contradicts it. Of {missing.of:,} current or past "
        f"smokers, {missing.cases:,} have no code. The paper's figures, on MIMIC-III, are 10% and 30%; it does not give its denominators. "
        "Every mistake of the reader's is counted here as a coder's, so the first share is an upper estimate."
    )

# %% [markdown]
# ## Limits
#
# - To take the reader's mistakes out, check a sample: [`icdbook audit --review`](reference/commands.md)
#   writes ten cases per category and corrects the shares from your answers. It can't find an error in a
#   note where reader and coder agree.
# - The reader knows the usual wordings. It misses those that only a person would understand, such as "threw
#   his cigarettes away".
# - A denial with no sign of past smoking is read as *never*, though "non-smoker" may describe someone who
#   has stopped.
# - A missing code need not be a mistake. Coding rules may ask for one only where smoking bore on the
#   stay.
#
# ## Exercises
#
# **1.** Write a sentence that the reader gets wrong.

# %% tags=["solution"]
print(read_smoking("Lights up on every break at work.", "en").status)

# %% [markdown]
# **2.** Coders are perfect, but the reader mistakes 5% of past smokers for current ones, and a third of
# patients with a status are past smokers. What share seems wrongly coded?

# %% tags=["solution"]
print(f"{0.05 / 3:.1%}")

# %% [markdown]
# **3.** The paper checked 60 cases. If 6 of them were wrong, how wide would the 95% interval be?

# %% tags=["solution"]
interval = estimates.wilson(6, 60)
print(f"{interval.low:.0%} to {interval.high:.0%}")
