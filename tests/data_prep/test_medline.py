import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_prep.codes.mesh import MESH, Mesh
from data_prep.codes.system import ListedCode
from data_prep.corpora import load_corpus
from data_prep.errors import UserError
from data_prep.prepared import write_prepared
from data_prep.readers.medline import citations
from lib.privacy import may_show


def system_with(parents):
    rows = [ListedCode(code, f"Title of {code}", ["Other"], parent) for code, parent in parents.items()]
    return Mesh("toy", "subject", lambda: rows)


def test_three_levels_are_counted_from_the_top_of_a_tree_of_any_depth():
    system = system_with({"a": "", "b": "a", "c": "b", "d": "c", "e": "d"})
    assert ["".join(system.lineage(code)) for code in "abcez"] == ["aaaa", "bbba", "ccba", "ecba", "zzzz"]
    assert system.wordings("e") == ["Title of e", "Other"] and system.title("z") == ""
    with pytest.raises(UserError, match="is not a code of toy"):
        system.normalise("z")


@given(st.lists(st.integers(0, 30), min_size=1, max_size=30))
def test_every_node_has_one_parent(draws):
    parents = {str(code): str(draw) if draw < code else "" for code, draw in enumerate(draws)}
    lines = list(map(system_with(parents).lineage, parents))
    for level in range(3):
        assert len({(line[level], line[level + 1]) for line in lines}) == len({line[level] for line in lines})


def test_a_citation_needs_an_abstract_and_headings_and_loses_its_sex(tmp_path):
    def citation(number, abstract, *headings):
        names = "".join(f'<MeshHeading><DescriptorName UI="{code}"/></MeshHeading>' for code in headings)
        return (
            f"<PubmedArticle><MedlineCitation><PMID>{number}</PMID><Article><ArticleTitle>On <i>rats</i></ArticleTitle>"
            f"<Abstract>{abstract}</Abstract></Article><MeshHeadingList>{names}</MeshHeadingList>"
            "</MedlineCitation></PubmedArticle>"
        )

    two_parts = "<AbstractText>One.</AbstractText><AbstractText>Two &amp; three.</AbstractText>"
    xml = citation(1, two_parts, "D2", "D008297", "D1") + citation(2, "", "D1") + citation(3, two_parts)
    (tmp_path / "file.xml.gz").write_bytes(gzip.compress(f"<Set>{xml}</Set>".encode()))
    assert list(citations(tmp_path / "file.xml.gz")) == [("1", "On rats\nOne.\nTwo & three.", ["D1", "D2"])]


def test_medline_has_its_published_shape_and_is_not_quoted(outside_data):
    corpus = load_corpus("medline")
    assert [len(corpus.split(name)) for name in ("train", "dev", "test")] == [10_818, 1_041, 2_973]
    assert len(corpus.labels) == 8_653 and all(map(MESH.title, corpus.labels))
    assert len({(document.patient_id, document.split) for document in corpus.documents}) == 14_831
    assert [node.title for node in MESH.ancestors("D003924")][:2] == [
        "Glucose Metabolism Disorders",
        "Metabolic Diseases",
    ]
    assert not may_show(corpus, show_text=False)


def test_smaller_training_sets_are_nested_and_keep_dev_and_test(outside_data, tmp_path):
    few, more = load_corpus("medline:train=50"), load_corpus("medline:train=2500")
    assert len(few.split("train")) == len(few.fitting_texts) == 50 and set(few.documents) < set(
        more.documents
    )
    assert (few.split("dev"), few.split("test")) == (more.split("dev"), more.split("test"))
    assert load_corpus(write_prepared(few, tmp_path / "prepared")).system is MESH
    for name in ("medline:train=0", "medline:train=99999", "medline:size=5", "medline:"):
        with pytest.raises(UserError, match="train=N, with N from 1 to 10818"):
            load_corpus(name)
