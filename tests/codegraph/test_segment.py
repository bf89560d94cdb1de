import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from memorix.codegraph import providers
from memorix.codegraph.index.builder import Builder
from memorix.codegraph.index.segment import merge

pytestmark = pytest.mark.quick

names = st.sampled_from(["pool", "acquireLock", "MAX_RETRIES", "连接池", "x"])
functions = st.builds("def {}():\n    return {}({})\n".format, names, names, names)
sources = st.lists(functions, max_size=3).map("".join)


def segment_of(documents):
    builder = Builder()
    for key, source in documents:
        builder.add(key, source.encode(), providers.outline("a.py", source.encode()))
    return builder.segment()


@given(st.lists(st.tuples(sources, st.booleans()), max_size=6), st.integers(0, 6))
def test_merging_equals_building_the_kept_documents_at_once(drawn, cut):
    documents = [(str(n), source) for n, (source, _) in enumerate(drawn)]
    kept = [document for document, (_, keep) in zip(documents, drawn, strict=True) if keep]
    overlapping = [segment_of(documents[: cut + 1]), segment_of(documents[cut:])]
    merged, direct = merge(overlapping, dict(kept).__contains__), segment_of(kept)
    assert merged.keys == direct.keys
    assert merged.arrays.keys() == direct.arrays.keys()
    for name, array in direct.arrays.items():
        assert np.array_equal(merged.arrays[name], array), name
