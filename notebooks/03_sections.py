# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Sections
#
# A hospital note is divided into [sections](../book/notation.md#section), each under a heading. The word
# *pneumonia* under **Discharge Diagnosis** should be coded. The same word under **Past Medical History**
# should not, because that illness is over.
#
# So [DiscNet](08_discnet.ipynb) tells its model which kind of section each word stands in. But doctors write
# the same heading in many ways, and a model can't learn thousands of kinds. **Can every section be given one
# of a few types?**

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
from data_prep.text.preprocessor import preprocessor_for
from data_prep.text.section_types import SectionTypes, heading_counts
from lib import plots
from lib.analysis.corpus import heading_coverage, mapper_accuracy
from lib.book.chapter import Chapter

import pandas as pd

chapter = Chapter(
    corpus, data, split, system, language, size, show_text, text_column, codes_column, titles, columns
)

# %% [markdown]
# ## Method
#
# First we have to find the headings. We take a line as a heading if it ends in a colon, or if it is short and
# opens a paragraph. Words in capitals before a colon count too, even when the text runs on after them.

# %%
example = (
    "Past Medical History:\nHTN, gout\n\nHOSPITAL COURSE:  She did well.\n\nExploración física\nNormal.\n"
)
found = [(section.heading, example[section.body : section.end].strip()) for section in find_sections(example)]

# %% tags=["remove-input"]
chapter.table(pd.DataFrame(found, columns=["Heading", "Text"]), "The three sections of an invented note.")

# %% [markdown]
# As in [Zhang et al. (2022)](https://aclanthology.org/2022.coling-1.254/), the 100 commonest headings of the
# training notes become the *section types*. That leaves the sections with a rarer heading. Their text often
# gives them away: a list of drugs and doses looks like a list of drugs and doses, whatever it is called.
#
# So we learn how likely each word $w$ is under each type $k$, and give such a section the type that makes its
# words most likely. This method is called *naive Bayes*:
#
# $$
# \text{score}_k = \log \Pr(k) + \sum_w x_w \log \Pr(w \mid k)
# $$
#
# Here $x_w$ is the word's [TF-IDF](../book/notation.md#tf-idf) weight, which is high if it is frequent in
# this section and rare in others.

# %%
chapter.source(SectionTypes.of_body)

# %% [markdown]
# ## Experiment
#
# We learn the types from the training notes. To see whether the guessing works, we then hide the headings of
# the dev notes, and ask for them back.

# %% tags=["remove-input"]
sectioned = chapter.corpus
if not preprocessor_for(sectioned, chapter.settings("discnet")).types.headings:
    sectioned = chapter.practice_corpus
    chapter.say(
        "This copy's corpus has no heading that recurs in a tenth of its notes, so DiscNet runs on it without section types. "
        "**The rest of this chapter uses simulated notes.**"
    )

# %%
preprocessor = preprocessor_for(sectioned, chapter.settings("discnet"))
types = preprocessor.types.headings
counts = heading_counts(document.text for document in sectioned.split("train"))
coverage = heading_coverage(counts)
accuracy = mapper_accuracy(preprocessor, sectioned.split("dev"))

# %% tags=["remove-input"]
chapter.figure(
    plots.heading_coverage(coverage, len(types)),
    "The share of all sections that the commonest headings cover. Look at how high the curve is at the dotted line: "
    "only the sections above it need a guess.",
    alt="A rising curve of coverage against the number of headings kept.",
    source=sectioned,
)
with chapter.quoting():
    chapter.table(
        pd.DataFrame(counts.most_common(10), columns=["Heading", "Uses"]),
        "The commonest headings.",
        sectioned,
    )

# %% [markdown]
# ## Findings

# %% tags=["remove-input"]
chapter.say(
    f"In {sectioned.called}, the training split has {len(counts):,} different headings, and the {len(types)} that became "
    f"types cover {coverage[len(types) - 1]:.1%} of all sections. For MIMIC-III the paper reports over 10,000 "
    f"headings, of which 100 cover 93%.\n\nWith the heading hidden, naive Bayes gets it exactly right for "
    f"{accuracy['mapper']:.1%} of {accuracy['sections']:,.0f} dev sections. Always guessing the commonest "
    f"heading would be right for {accuracy['commonest']:.1%}."
)

# %% [markdown]
# ## Limits
#
# - Two spellings of one heading, such as *PMH* and *Past Medical History*, are two types if both are common.
#   Confusing them counts as an error above, though it does little harm.
# - We can only score sections whose heading is common. Those that really need a guess have no right answer to
#   check against.
# - The paper could be read as guessing a type for every section. We guess only where the heading is rare. The
#   authors' released code never guesses, and leaves those sections without a type, which is the setting
#   `other_headings=untyped`.
# - The paper gives no rule for finding headings. Nor does it say what naive Bayes adds to each count so that
#   no word is impossible. We add 0.01.
#
# ## Exercises
#
# **1.** Notes are often broken into lines at a fixed width. Write one ordinary sentence, with `\n` for its
# line breaks, in which `find_sections` sees a heading.

# %% tags=["solution"]
# Your turn: wrapped = ...
wrapped = "He was seen by\nCardiology, who advised the following:\nrest"

chapter.check(
    wrapped,
    lambda text: any(section.heading for section in find_sections(text)),
    "Let a line start with a capital letter and end with a colon.",
)

# %% [markdown] tags=["solution"]
# The middle line starts with a capital and ends with a colon, just as a heading does. Such false headings are
# each rare, so they never become types, and their text gets the type that it looks most like.

# %% [markdown]
# **2.** Seven headings are used as often as the cell says. How many must become types to cover at least 90%
# of the sections?

# %% tags=["solution"]
uses = pd.Series([50, 30, 11, 4, 2, 2, 1])
# Your turn: needed = ...
needed = (uses.cumsum() < 0.9 * uses.sum()).sum() + 1

chapter.check(needed, "26a6ce", "`uses.cumsum()` gives the running total.")

# %% [markdown] tags=["solution"]
# The first three cover 91 of the 100 sections. Real headings are just as lopsided, which is why a hundred
# types can stand for ten thousand headings.

# %% [markdown]
# **3.** The cell hides the dev headings again. Let naive Bayes see only the first three words of each
# section. How much worse does it get?

# %% tags=["solution"]
# Your turn: words_seen = 1000
words_seen = 3

sections = [body for note in sectioned.split("dev") for body in preprocessor.bodies(note.text)]
right = [
    preprocessor.types.of_body(body[:words_seen]) == known
    for heading, body in sections
    if (known := preprocessor.types.of_heading(heading))
]
print(
    f"Right for {sum(right) / max(1, len(right)):.1%} of the sections, against {accuracy['mapper']:.1%} with all words."
)

# %% [markdown] tags=["solution"]
# Naive Bayes adds up a little evidence from every word, so fewer words usually mean more mistakes. The loss
# is small for sections that are short anyway, such as a list of allergies, and for those that always open in
# the same way, as most simulated ones do.
