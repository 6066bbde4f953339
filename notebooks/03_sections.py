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
# *Pneumonia* under **Discharge Diagnosis** is coded. The same word under **Past Medical History** is not.
# DiscNet tells its model which kind of section each word stands in, but clinicians spell a heading in
# many ways. **Can every section be given one of a few types?**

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
# A heading has a line to itself, or is in capitals with the text running on. A line with no colon counts
# only if it is short and opens a paragraph.

# %%
example = (
    "Past Medical History:\nHTN, gout\n\nHOSPITAL COURSE:  She did well.\n\nExploración física\nNormal.\n"
)
found = [(section.heading, example[section.body : section.end].strip()) for section in find_sections(example)]

# %% tags=["remove-input"]
chapter.table(pd.DataFrame(found, columns=["Heading", "Body"]), "The sections of an invented note.")

# %% [markdown]
# As in {cite:t}`zhang2022`, the 100 commonest training headings become the *section types*. A naive Bayes
# classifier learns what the body under each of them looks like. Any other section, with TF-IDF vector
# $x$, gets the type
#
# $$
# \hat{k} = \arg\max_k \Big( \log P(k) + \sum_w x_w \log P(w \mid k) \Big).
# $$

# %%
chapter.source(SectionTypes.of_body)

# %% [markdown]
# ## Experiment
#
# We fit the types on the training notes. Then we hide the known headings of the dev notes and ask the
# classifier to get them back.

# %% tags=["remove-input"]
sectioned, name = chapter.corpus, chapter.notes
if not preprocessor_for(sectioned, chapter.settings("discnet")).types.headings:
    sectioned, name = chapter.practice_corpus, "simulated notes"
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
    f"How much of all heading use the commonest headings cover, in {name}.",
    alt="A rising curve of coverage against the number of headings kept.",
)
with chapter.quoting():
    chapter.table(
        pd.DataFrame(counts.most_common(10), columns=["Heading", "Uses"]),
        f"The commonest headings in {name}.",
    )

# %% [markdown]
# ## Reading

# %% tags=["remove-input"]
chapter.say(
    f"In {name}, the training split has {len(counts):,} distinct headings, and the {len(types)} that became types "
    f"cover {coverage[len(types) - 1]:.1%} of all uses. (For MIMIC-III the paper reports over 10,000 "
    f"headings, of which 100 cover 93%.) On {accuracy['sections']:,.0f} held-out sections the classifier "
    f"recovers the exact heading {accuracy['mapper']:.1%} of the time; always guessing the commonest "
    f"heading would score {accuracy['commonest']:.1%}."
)

# %% [markdown]
# ## Limits
#
# - Two spellings of one section, such as *PMH* and *Past Medical History*, are two types if both are
#   common. Confusing them counts as an error above, though it does little harm.
# - The accuracy is measured on sections with a known heading. The sections that need the classifier have
#   no right answer to check against.
# - The paper could be read as reclassifying every section. We keep a known heading's own type. The
#   authors' released code has no classifier at all and leaves other sections untyped, which is the
#   setting `other_headings=untyped`.
# - The paper gives no pattern for headings and no smoothing for naive Bayes. Ours is 0.01.
#
# ## Exercises
#
# **1.** Hard wrapping can leave a colon at the end of a line. Write a wrapped sentence that
# `find_sections` takes for a heading.

# %% tags=["solution"]
print(
    [
        section.heading
        for section in find_sections("He was seen by\nCardiology, who advised the following:\nrest")
    ]
)

# %% [markdown]
# **2.** How many types would be needed to cover 90% of heading uses?

# %% tags=["solution"]
print(int((coverage < 0.9).sum()) + 1)

# %% [markdown]
# **3.** Hide the dev headings again, but give the classifier only the first three words of each body. How
# much accuracy is left?

# %% tags=["solution"]
sections = [body for note in sectioned.split("dev") for body in preprocessor.bodies(note.text)]
right = [
    preprocessor.types.of_body(body[:3]) == known
    for heading, body in sections
    if (known := preprocessor.types.of_heading(heading))
]
print(f"{sum(right):,} of {len(right):,} sections: {sum(right) / max(1, len(right)):.1%}")
