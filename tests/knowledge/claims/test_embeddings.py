import json

import numpy as np
import pytest

from memorix.knowledge.claims import curation
from memorix.knowledge.claims.embeddings import CACHE_NAME
from memorix.knowledge.claims.writing import remember
from memorix.project import index
from memorix.workset.context import context

onnx = pytest.importorskip("onnx")
pytest.importorskip("onnxruntime")

MEANINGS = [("[UNK]",), ("deadlocks", "seizes"), ("invoices", "bills")]
DEADLOCK = "A second checkout deadlocks."


def write_model(folder, meanings=MEANINGS, offset=0):
    """A real tokenizer and graph, in which the words of one meaning share a vector."""
    rows = {word: row for row, group in enumerate(meanings) for word in group}
    table = np.array([np.eye(len(meanings))[row] * bool(row) for row in rows.values()], np.float32)
    table[:, 0] = offset
    make, kinds = onnx.helper, onnx.TensorProto
    graph = make.make_graph(
        [make.make_node("Gather", ["table", "input_ids"], ["hidden"])],
        "tiny",
        [make.make_tensor_value_info("input_ids", kinds.INT64, [1, "tokens"])],
        [make.make_tensor_value_info("hidden", kinds.FLOAT, [1, "tokens", len(meanings)])],
        [onnx.numpy_helper.from_array(table, "table")],
    )
    folder.mkdir()
    onnx.save(
        make.make_model(graph, opset_imports=[make.make_opsetid("", 17)], ir_version=8), folder / "model.onnx"
    )
    words = {"type": "WordLevel", "unk_token": "[UNK]", "vocab": {word: n for n, word in enumerate(rows)}}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "Whitespace"},
        "model": words,
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return str(folder)


@pytest.fixture
def project(make_repo, open_project):
    opened = open_project(make_repo({"app.py": "def run():\n    pass\n"}))
    index(opened)
    remember(opened, DEADLOCK)
    remember(opened, "We send invoices monthly.")
    return opened


def known(project, task):
    return [claim["text"] for claim in context(project, task)["claims"]]


def test_a_paraphrase_is_found_only_once_a_model_is_named(project, tmp_path, monkeypatch):
    assert known(project, "the worker seizes") == []
    assert not (project.home / CACHE_NAME).exists()
    monkeypatch.setenv("MEMORIX_EMBEDDING_MODEL", write_model(tmp_path / "model"))
    [claim] = context(project, "the worker seizes")["claims"]
    assert (claim["text"], claim["reason"]) == (DEADLOCK, "close in meaning (found by embeddings)")
    assert known(project, "paint the shed") == []


def test_a_model_that_finds_all_texts_alike_brings_no_unrelated_claim(project, tmp_path, monkeypatch):
    monkeypatch.setenv("MEMORIX_EMBEDDING_MODEL", write_model(tmp_path / "model", offset=1))
    assert known(project, "the worker seizes") == [DEADLOCK]
    assert known(project, "paint the shed") == []


def test_new_claims_are_embedded_and_another_model_has_its_own_vectors(project, tmp_path, monkeypatch):
    monkeypatch.setenv("MEMORIX_EMBEDDING_MODEL", write_model(tmp_path / "one"))
    assert len(known(project, "reprint the bills")) == 1
    remember(project, "Old invoices are on tape.")
    assert len(known(project, "reprint the bills")) == 2
    monkeypatch.setenv(
        "MEMORIX_EMBEDDING_MODEL", write_model(tmp_path / "two", [("[UNK]",), ("deadlocks", "bills")])
    )
    assert known(project, "reprint the bills") == [DEADLOCK]


def test_a_purge_clears_the_cache_and_a_corrupt_one_is_rebuilt(project, tmp_path, monkeypatch):
    monkeypatch.setenv("MEMORIX_EMBEDDING_MODEL", write_model(tmp_path / "model"))
    [claim] = context(project, "the worker seizes")["claims"]
    curation.forget(project, claim["id"], purge=True)
    assert not list(project.home.glob(f"{CACHE_NAME}*"))
    (project.home / CACHE_NAME).write_bytes(b"not a database" * 100)
    assert known(project, "the worker seizes") == []
    assert len(known(project, "reprint the bills")) == 1


@pytest.mark.parametrize("broken", ["model.onnx", "tokenizer.json", None])
def test_a_model_that_fails_adds_a_caution_and_the_words_still_work(project, tmp_path, monkeypatch, broken):
    if broken:
        write_model(tmp_path / "model")
        (tmp_path / "model" / broken).write_bytes(b"junk")
    monkeypatch.setenv("MEMORIX_EMBEDDING_MODEL", str(tmp_path / "model"))
    workset = context(project, "the second checkout deadlocks")
    assert [claim["text"] for claim in workset["claims"]] == [DEADLOCK]
    [caution] = workset["cautions"]
    assert caution["kind"] == "provider"
    assert "MEMORIX_EMBEDDING_MODEL" in caution["text"]
