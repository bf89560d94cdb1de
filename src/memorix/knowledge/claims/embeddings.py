"""Optional: the claims closest in meaning to a task, by a local ONNX model that the user names."""

import json
import re
import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from memorix.core.errors import MemorixError
from memorix.knowledge.claims.claim import Claim, digest
from memorix.knowledge.claims.memory import Memory
from memorix.store.sqlite import open_disposable, transaction

Vectors = NDArray[np.float32]

CACHE_NAME = "index-embeddings.db"  # a purge deletes every `index-embeddings*`
_SCHEMA = """
CREATE TABLE IF NOT EXISTS vectors (model TEXT, text_hash TEXT, vector BLOB, PRIMARY KEY (model, text_hash));
CREATE TABLE IF NOT EXISTS claims (id TEXT PRIMARY KEY, text_hash TEXT);
CREATE TABLE IF NOT EXISTS centres (model TEXT PRIMARY KEY, vector BLOB);
CREATE TABLE IF NOT EXISTS progress (only INTEGER PRIMARY KEY, version TEXT);
"""
_GRAPHS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_POOLING = "1_Pooling/config.json"
_MOST_TOKENS = 192
_MOST_CHARACTERS = 2000
_SECONDS_PER_CALL = 1.0
# One model gives unrelated texts a cosine of 0.1 and another 0.8. Measured from the middle of a few ordinary
# sentences, all give about 0.1, so one threshold serves whichever the user names.
_ORDINARY = (
    "Fix the failing test in the parser.",
    "Add an option to the command.",
    "The function returns an empty list.",
    "The build needs a newer compiler.",
    "Why does the page load slowly?",
    "Rename the class and update its callers.",
    "The value is read from the configuration file.",
    "An error is raised when the input is invalid.",
    "The database table has an index.",
    "Never call this method twice.",
    "The button is hidden on small screens.",
    "The server handles each request in a thread.",
    "修复这个函数的错误。",
    "这个模块需要更新文档。",
    "設定を変更すると動作が変わります。",
    "Der Dienst startet nach dem Update nicht.",
)
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[_./]")


class Model:
    """A sentence encoder: `tokenizer.json` and an ONNX graph, in a folder or on the Hugging Face hub."""

    def __init__(self, name: str) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        folder = _folder(name)
        graph = _graph(folder)
        if graph is None:
            raise MemorixError(f"{name} has no model.onnx. Name a model with ONNX weights.")
        self.key = digest(str(graph), str(graph.stat().st_size), str(graph.stat().st_mtime_ns))
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        tokenizer.truncation, tokenizer.padding = Truncation(_MOST_TOKENS), None
        self._tokenizer = tokenizer.compile()
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(str(graph), options, providers=["CPUExecutionProvider"])
        pooling = json.loads((folder / _POOLING).read_bytes()) if (folder / _POOLING).is_file() else {}
        self._first_token = bool(pooling.get("pooling_mode_cls_token"))

    def embed(self, text: str) -> Vectors:
        """Of unit length. One text at a time: a quantised graph's result depends on the rest of its batch."""
        readable = text[:_MOST_CHARACTERS].encode("utf-8", "replace").decode()
        ids = np.array([self._tokenizer.encode(readable).ids or [0]], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        try:
            output = self._session.run(
                None, {need.name: given[need.name] for need in self._session.get_inputs()}
            )
        except Exception as error:  # the runtime's errors share no narrower base
            raise MemorixError(f"The model is no sentence encoder that we can run: {error}") from error
        vector: Vectors = output[0][0].astype(np.float32)
        if vector.ndim == 2:
            vector = vector[0] if self._first_token else vector.mean(axis=0)
        return _unit(vector)


def nearest(memory: Memory, name: str, text: str, limit: int) -> tuple[list[tuple[Claim, float]], int]:
    """The closest claims with their cosines, and how many claims are still waiting to be embedded."""
    model = load(name)
    path = memory.home / CACHE_NAME
    try:
        # Closed again at once, so that a purge can delete the file on Windows too.
        with closing(open_disposable(path, _SCHEMA)) as db:
            waiting = _catch_up(db, memory, model)
        ids, vectors, centre = _matrix(path, model.key, memory.version, waiting)
    except (sqlite3.Error, OSError) as error:
        raise MemorixError(f"Cannot use {path}: {error}.") from error
    if not ids:
        return [], waiting
    cosines = vectors @ _unit(model.embed(text) - centre)
    best = ((memory.get(ids[at]), float(cosines[at])) for at in np.argsort(-cosines, kind="stable")[:limit])
    return [(claim, cosine) for claim, cosine in best if claim], waiting


def load(name: str) -> Model:
    model = _loaded(name)
    if isinstance(model, str):
        raise MemorixError(model)
    return model


@lru_cache(maxsize=1)
def _loaded(name: str) -> Model | str:
    """A failure is remembered too, or every call would wait for the same failing download."""
    try:
        return Model(name)
    except ImportError as error:
        return f"Install memorix-mcp with its `embeddings` extra: {error.name} is missing."
    except MemorixError as error:
        return str(error)
    except Exception as error:  # noqa: BLE001 - three libraries, and their errors share no narrower base
        return f"Check MEMORIX_EMBEDDING_MODEL: {name} did not load ({error})."


def _folder(name: str) -> Path:
    folder = Path(name).expanduser()
    if folder.is_dir():
        return folder.resolve()
    if folder.is_absolute() or name.startswith(".") or name.count("/") != 1:
        raise MemorixError(
            f"Check MEMORIX_EMBEDDING_MODEL: {name} is no folder, nor a hub name like owner/model."
        )
    from huggingface_hub import hf_hub_download, list_repo_files, try_to_load_from_cache

    cached = try_to_load_from_cache(name, "tokenizer.json")
    if isinstance(cached, str) and _graph(Path(cached).parent):
        return Path(cached).parent
    offered = list_repo_files(name)
    graphs = [graph for graph in _GRAPHS if graph in offered]
    for file in (*graphs[:1], *({_POOLING} & set(offered))):
        hf_hub_download(name, file)
    return Path(hf_hub_download(name, "tokenizer.json")).parent


def _graph(folder: Path) -> Path | None:
    return next((folder / graph for graph in _GRAPHS if (folder / graph).is_file()), None)


def _catch_up(db: sqlite3.Connection, memory: Memory, model: Model) -> int:
    """Embeds new texts, the newest first, for a bounded time. Returns how many are left."""
    version = f"{model.key} {memory.version}"
    if db.execute("SELECT 1 FROM progress WHERE version = ?", (version,)).fetchone():
        return 0
    if not db.execute("SELECT 1 FROM centres WHERE model = ?", (model.key,)).fetchone():
        centre = np.mean([model.embed(text) for text in _ORDINARY], axis=0, dtype=np.float32)
        db.execute("INSERT OR IGNORE INTO centres VALUES (?, ?)", (model.key, centre.tobytes()))
    claims = [(claim.id, digest(text := _embedded_text(claim)), text) for claim in memory.live()]
    done = {hashed for (hashed,) in db.execute("SELECT text_hash FROM vectors WHERE model = ?", (model.key,))}
    waiting = {hashed: text for _, hashed, text in claims if hashed not in done}
    embedded = []
    deadline = time.monotonic() + _SECONDS_PER_CALL
    while waiting and time.monotonic() < deadline:
        hashed, text = waiting.popitem()
        embedded.append((model.key, hashed, model.embed(text).astype(np.float16).tobytes()))
    db.execute("PRAGMA secure_delete = ON")
    with transaction(db):
        db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", embedded)
        db.execute("DELETE FROM claims")
        db.executemany("INSERT OR IGNORE INTO claims VALUES (?, ?)", [claim[:2] for claim in claims])
        db.execute("DELETE FROM vectors WHERE text_hash NOT IN (SELECT text_hash FROM claims)")
        db.execute("INSERT OR REPLACE INTO progress VALUES (1, ?)", ("" if waiting else version,))
    return len(waiting)


@lru_cache(maxsize=1)
def _matrix(path: Path, model: str, version: str, waiting: int) -> tuple[Sequence[str], Vectors, Vectors]:
    """`version` and `waiting` only key the cache."""
    query = (
        "SELECT id, vector FROM claims JOIN vectors USING (text_hash) WHERE model = ? ORDER BY claims.rowid"
    )
    with closing(open_disposable(path, _SCHEMA)) as db:
        rows = db.execute(query, (model,)).fetchall()
        middle = db.execute("SELECT vector FROM centres WHERE model = ?", (model,)).fetchone()
    if not (rows and middle):
        return [], np.empty(0, np.float32), np.empty(0, np.float32)
    centre = np.frombuffer(middle[0], np.float32)
    packed = np.frombuffer(b"".join(vector for _, vector in rows), np.float16)
    return [id_ for id_, _ in rows], _unit(packed.reshape(len(rows), -1) - centre), centre


def _embedded_text(claim: Claim) -> str:
    """A short note rarely names its subject: "Only uppercase attributes are copied"."""
    names = [anchor.symbol or anchor.path for anchor in claim.anchors if not anchor.found][:3]
    text = f"{claim.when}: {claim.text}" if claim.when else claim.text
    return f"{_WORD_BREAK.sub(' ', ' '.join(names))}: {text}" if names else text


def _unit(vectors: Vectors) -> Vectors:
    # The floor keeps rounding noise from being scaled up into a direction.
    scaled: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), np.float32(0.01))
    return scaled
