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
# We score a model against the coders, as if they were always right. When they slip, a model that has the
# right answer loses marks. So it is worth knowing how often they slip.
#
# Smoking is a good place to look, because a note usually says in so many words whether the patient smokes.
# [Falis et al. (2019)](https://aclanthology.org/D19-6220/) estimate that in
# [MIMIC](../book/notation.md#mimic)-III, 10% of patients have a wrong smoking code, and that 30% of those
# whose note mentions smoking have no code for it. **How often do the codes disagree with the notes?**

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
code = None  # For the review queue, such as "401.9". With papermill, pass it by -r.

# %% tags=["remove-input"]
from data_prep.simulator.dials import Dials
from data_prep.simulator.files import read_truth
from data_prep.storage import read_json
from lib import plots
from lib.analysis.audit import estimates, queue, review
from lib.analysis.audit.command import share_table
from lib.analysis.audit.smoking import read_smoking
from lib.book.chapter import Chapter
from lib.sources import stored_result

import pandas as pd

chapter = Chapter(
    corpus, data, split, system, language, size, show_text, text_column, codes_column, titles, columns
)

# %% [markdown]
# ## Method
#
# ### What does the note say?
#
# We sort each note into one of four kinds: the patient smokes now (*current*), used to (*past*), *never* did,
# or smoking is *unmentioned*. That takes more than finding the word, as these examples show.

# %%
examples = [
    "Denies tobacco, alcohol or drugs.",
    "1 ppd x 30 yrs. Quit in 1999.",
    "Trying to quit smoking.",
    "Father was a heavy smoker. PPD negative.",
    "History of tobacco use.",
    "Smoking status: Never assessed",
]
readings = [read_smoking(text, "en") for text in examples]

# %% tags=["remove-input"]
rows = [
    (text, reading.status, "yes" * reading.judgement)
    for text, reading in zip(examples, readings, strict=True)
]
chapter.table(
    pd.DataFrame(rows, columns=["Invented sentence", "Taken as", "Arguable"]),
    "Our smoking rules at work. In the second row ppd is packs per day, and in the fourth it is a test for tuberculosis.",
)

# %% tags=["remove-input"]
accuracy = read_json(stored_result("smoking-reader.json"))
agreed = {language: "{cases:.0f} of {of:.0f}".format(**accuracy[language]) for language in ("en", "es")}
chapter.say(
    "The rules find each mention of smoking, in English or Spanish. They check whether it is denied, is about someone "
    "else, or is an empty field on a form, and then look for signs of quitting. A case on which coders could "
    "reasonably differ, such as a bare *history of smoking*, is marked as arguable.\n\n"
    f"On real notes that we had set aside, the rules agree with a language model's labels for {agreed['en']} in "
    f"English and {agreed['es']} in Spanish."
)

# %% [markdown]
# ### What do the codes say?
#
# ICD has codes for smoking now (305.1, F17.2 and Z72.0) and for having smoked (V15.82, Z87.891, and
# dependence *in remission*). Setting note against codes gives two kinds of slip. A patient is **wrongly
# coded** if the code contradicts the note. A smoker or past smoker with no smoking code is **mentioned but
# not coded**.

# %%
chapter.source(estimates.outcomes, folded=True)

# %% [markdown]
# ## Experiment
#
# ### Real cases
#
# [CodiEsp](../book/notation.md#codiesp) has 1,000 Spanish case reports that were coded by professionals.

# %% tags=["remove-input"]
real = pd.read_csv(stored_result("codiesp-d/smoking.csv"), index_col="Stated")
real_shares = estimates.shares_in(real)
chapter.figure(
    plots.shares_beside_published(
        pd.DataFrame(list(real_shares.values()), list(real_shares)), estimates.PUBLISHED
    ),
    "The two kinds of slip. Compare each bar with the paper's tick: these coders leave out far fewer codes, but give more "
    "that contradict the note. The first share is of patients whose note gives a status, and the second of smokers "
    "and past smokers.",
    alt="Two bars with intervals, for wrong and for missing smoking codes, beside the paper's 10% and 30%.",
    source="CodiEsp-D",
)
chapter.table(
    real,
    "Every case, by what its note states and how it is coded. Look at the row for never, whose patients should have no code.",
    "CodiEsp-D",
)

# %% [markdown]
# ### This copy's corpus

# %%
reason = estimates.why_not(chapter.corpus)
if not reason:
    notes = estimates.audit(chapter.corpus)
    shares = estimates.shares(notes)

# %% tags=["remove-input"]
if reason:
    chapter.say(reason)
elif chapter.corpus.kind != "simulated":
    chapter.table(
        share_table(shares),
        "The same two shares. A patient counts if any of their notes does. Clear cases leave out the arguable ones.",
        chapter.corpus,
    )
else:
    dials = Dials.parse(chapter.corpus.name.partition(":")[2])
    chapter.say(
        f"We set the simulator to give a wrong code to {dials.smoking_errors:.0%} of its notes that state a status, and to "
        f"leave out {dials.smoking_omissions:.0%} of the smokers' codes. Its defaults are the paper's own two figures, so "
        "**agreeing with the paper here confirms nothing**. What simulated notes can show is whether the audit finds the "
        "slips that we planted."
    )
    truth = read_truth(dials)
    planted = notes.assign(stated=[truth[doc_id]["smoking"] for doc_id in notes["doc_id"]])
    answers = {row: planted["stated"][row] for row in review.cases_to_review(notes)}
    methods = {
        "planted": estimates.shares(planted),
        "found by the rules": shares,
        f"after checking {len(answers)} cases": review.corrected_shares(notes, answers),
    }
    compared = {
        f"{name}: {method}": estimated[name]
        for name in estimates.PUBLISHED
        for method, estimated in methods.items()
    }
    chapter.table(
        share_table(compared),
        "In each group of three, compare what was found with what was planted. The third row corrects the rules' own "
        "mistakes by checking a sample, here against the simulator's truth.",
        chapter.corpus,
    )

# %% [markdown]
# ### A review queue, for any code
#
# We can't write rules for thousands of codes. Falis et al. propose something that works for any code: let a
# person check the notes on which a model disagrees most with the coder. To test such a queue, we plant
# errors. A tenth of a code's notes lose it, and as many other notes gain it.

# %%
chapter.source(queue.review_queue, folded=True)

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
        "How many planted errors are found by checking as many notes as were changed. Compare the queue with chance. "
        "The coders' own errors compete for its places, and count against it.",
        chapter.corpus,
    )
else:
    chapter.say("There are too few notes with these codes for a review queue.")

# %% [markdown]
# ## Findings

# %% tags=["remove-input"]
wrong, missing = real_shares.values()
deniers = real.loc["never"]
chapter.say(
    f"**In the real cases, {wrong.share:.0%} of the patients whose note gives a smoking status have a code that "
    f"contradicts it.** That is {wrong.cases} of {wrong.of}, with a 95% interval of {wrong.low:.0%} to {wrong.high:.0%}. "
    f"The coders seldom miss a smoker: {missing.cases} of {missing.of} have no code.\n\n"
    f"But {deniers.sum() - deniers['Coded none']} of those {wrong.cases} are patients who never smoked, and whose coders "
    "marked that very denial as evidence. CodiEsp's coders give a code for whatever a note mentions, even to deny it. "
    "So a disagreement can be a corpus's own rule, and not a slip, and an audit should end with a person reading the cases."
)

# %% [markdown]
# ## Limits
#
# - Every mistake of our rules counts here as a coder's. To take those out, check a sample: [`icdbook audit
#   --review`](../book/reference/commands.md#audit) writes ten cases of each kind, and corrects the shares
#   from your answers. It can't find an error where rules and coder agree.
# - The notes that test our rules are model-labelled, and no clinician has checked them. The English ones are
#   from MTS-Dialog, and the Spanish from Cantemist's uncoded cases. We scored them four times as the rules
#   changed, and never read them. We aimed for 97% in English, which we missed, and 95% in Spanish.
# - The simulator's sentences about smoking were written by a language model that had not seen the rules, and
#   the rules were not tuned on them.
# - The rules know the usual wordings, and miss those that only a person would understand. A denial with no
#   sign of past smoking is taken as *never*, though a "non-smoker" may be someone who has stopped.
# - A missing code need not be a mistake. Coding rules may ask for one only where smoking bore on the stay.
# - The paper does not say what its two figures are shares of, so ours may not be quite the same measures.
#
# ## Exercises
#
# **1.** Write a sentence about a patient who smokes now, but that the rules do not take as `current`.

# %% tags=["solution"]
# Your turn: sentence = ...
sentence = "Lights up on every break at work."

chapter.check(
    sentence, lambda text: read_smoking(text, "en").status != "current", "Avoid every usual word for smoking."
)

# %% [markdown] tags=["solution"]
# The rules start from words such as *smoke*, *tobacco* and *cigarette*, and this sentence has none. Such a
# note counts as unmentioned, so it is left out of both shares and does not distort them much.

# %% [markdown]
# **2.** Suppose that the coders are perfect. A third of the patients with a status are past smokers, and the
# rules take 5% of those for current smokers. What share of the patients with a status seems to be wrongly
# coded?

# %% tags=["solution"]
# Your turn: share = ...
share = 0.05 / 3

chapter.check(share, "f7bce4", "Give it as a fraction of 1. Each mistake of the rules looks like a coder's.")

# %% [markdown] tags=["solution"]
# About 1.7% seem wrong, though no coder has made a mistake. An audit measures the errors of its own rules
# along with the coders', which is why its first figure tends to be too high.

# %% [markdown]
# **3.** The paper checked 60 cases by hand. If 6 of them were wrong, what are the two ends of the 95%
# interval of that share? Use `estimates.wilson(cases, of)`, whose result has a `low` and a `high`.

# %% tags=["solution"]
# Your turn: ends = ...
ends = [estimates.wilson(6, 60).low, estimates.wilson(6, 60).high]

chapter.check(ends, "69381f", "Give a list of two, the lower first.")

# %% [markdown] tags=["solution"]
# Six of 60 is 10%, but the true share could well be anything from 5% to 20%. A share from a small sample
# needs its interval, or it looks far more exact than it is.
