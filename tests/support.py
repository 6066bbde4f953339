"""What several test files need."""

import atexit
import shutil
import string
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
import torch
from scipy.sparse import csr_array

from data_prep.text.preprocessor import EncodedNote
from lib.models.hypercore import cooccurrence
from lib.nn.inputs import LabelSpace
from lib.recipes import model_class, network_class, settings_for
from lib.study.trials import NETWORKS

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-c", "from lib.cli import main; main()"]
CPU = torch.device("cpu")
NEURAL = NETWORKS
WORDS, SECTION_TYPES, WIDTH = 30, 4, 6
TARGETS = np.array(
    [[1, 0, 0, 1, 0, 0, 0], [0, 0, 0, 0, 1, 0, 1], [0, 0, 0, 0, 0, 0, 0], [1, 1, 1, 1, 0, 0, 0]], float
)
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="this machine has no CUDA device")


def icdbook(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, **options)


def quick_settings(model, recipe="small", **changes):
    narrow = {"width": 16, "vector_width": 16, "vector_epochs": 1, "epochs": 2, "max_tokens": 150}
    narrow["pretrained"] = str(toy_encoder()) if model == "plm-icd" else ""
    return settings_for(
        model, recipe, changes, {name: narrow[name] for name in narrow.keys() - changes.keys()}
    )


def save_toy_encoder(folder, seed=0):
    """A BERT of one narrow layer with random weights, whose pieces are letters and a few words."""
    from transformers import BertConfig, BertModel, BertTokenizer

    characters = string.ascii_lowercase + string.digits
    pieces = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        "heart",
        "fail",
        "##ure",
        "the",
        *string.punctuation,
    ]
    pieces += [*characters, *(f"##{character}" for character in characters)]
    sizes = {"hidden_size": 8, "intermediate_size": 16, "num_attention_heads": 2, "num_hidden_layers": 1}
    network = BertModel(BertConfig(vocab_size=len(pieces), max_position_embeddings=128, **sizes))
    generator = torch.Generator().manual_seed(seed)
    for _, weight in sorted(network.state_dict().items()):
        weight.normal_(0, 0.5, generator=generator)
    network.save_pretrained(folder)
    BertTokenizer({piece: place for place, piece in enumerate(pieces)}).save_pretrained(folder)
    return folder


@cache
def toy_encoder():
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    return save_toy_encoder(Path(folder))


def toy_labels():
    """Seven codes under four parents, two grandparents and one root."""
    counts = [[30, 12, 6, 5, 1, 0, 2], [35, 10, 1, 2], [38, 3], [40]]
    parents = [[0, 0, 1, 1, 2, 2, 3], [0, 0, 1, 1], [0, 0]]
    titles = [[2, 3, 4], [5, 0, 0], [6, 7, 0], [8, 9, 2], [1, 0, 0], [10, 11, 0], [12, 3, 0]]
    points = np.random.default_rng(0).uniform(-0.5, 0.5, (7, 3)).astype("f")
    graphs = cooccurrence(csr_array(TARGETS)) | {"points": points}
    return LabelSpace(
        40, list(map(np.array, counts)), list(map(np.array, parents)), np.array(titles), graphs=graphs
    )


def toy_notes(lengths=(13, 5, 1, 40)):
    generator = np.random.default_rng(0)
    return [
        EncodedNote(
            generator.integers(1, WORDS, length),
            np.zeros((length, 2), int),
            np.sort(generator.integers(0, SECTION_TYPES + 1, length)),
            np.append(True, generator.random(length - 1) < 0.3),
        )
        for length in lengths
    ]


def toy_network(model, recipe="paper", **changes):
    """A float64 network with every weight random, so that no term can hide behind a zero."""
    sizes = {"width": WIDTH, "vector_width": WIDTH, "attention_width": 5}
    settings = settings_for(model, recipe, where_possible=sizes | changes)
    torch.manual_seed(0)
    types = SECTION_TYPES if settings.section_types else 0
    build = network_class(model_class(model), settings)
    network = build(settings, toy_labels(), torch.zeros(WORDS, WIDTH), types).double()
    with torch.no_grad():
        for parameter in network.parameters():
            if parameter.requires_grad:
                parameter.normal_(0, 0.5)
        for name, tensor in network.state_dict().items():
            if name.endswith(("words.weight", "own_table", "title_table")):
                tensor.normal_(0, 0.5)[0] = 0
            elif "running_" in name:
                tensor.uniform_(0.5, 1.5)
    return network.eval()


def papermill(notebook, folder, *parameters):
    nbformat.write(notebook, folder / "in.ipynb")
    command = [sys.executable, "-m", "papermill", "in.ipynb", "out.ipynb", *map(str, parameters)]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    return result, (folder / "out.ipynb").read_text(encoding="utf-8")


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def in_cyrillic(text):
    letters = "абцдефгхийклмнопщрстувшжыз"
    return text.translate(str.maketrans(string.ascii_letters, letters + letters.upper()))


def write_own_system(corpus, folder, rewrite=in_cyrillic, id_start=""):
    """A table of a corpus's notes with codes of a made-up system, and a table of those codes' titles and tree."""

    def own(code):
        return "код " + in_cyrillic(code.translate(str.maketrans("0123456789", "abcdefghij")).lower())

    notes = [
        (
            id_start + note.doc_id,
            id_start + note.patient_id,
            rewrite(note.text),
            ";".join(map(own, note.codes)),
        )
        for note in corpus.documents
    ]
    titles = []
    for code in sorted({code for note in corpus.documents for code in note.codes}):
        block = corpus.system.ancestors(code)[1]
        titles += [
            (own(code), in_cyrillic(corpus.system.title(code)), block.id),
            (block.id, in_cyrillic(block.title), ""),
        ]
    pd.DataFrame(notes, columns=["doc_id", "patient_id", "text", "codes"]).to_csv(
        folder / "notes.csv", index=False
    )
    pd.DataFrame(titles, columns=["code", "title", "parent"]).to_csv(folder / "titles.csv", index=False)
    return folder / "notes.csv", folder / "titles.csv"
