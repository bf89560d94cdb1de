import random

import pytest

from memorix.core.text import decode, nearest

pytestmark = pytest.mark.quick

CODE = "".join(f"def step_{n}(pool, size):\n    return pool.take(size + {n})\n\n\n" for n in range(200))


@pytest.mark.parametrize(
    "text",
    ["", "é", "Año", "it’s", "São Paulo", "Größe", "# café\n", "He said “no”…", 'exclude = ["données/"]'],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_a_short_text_is_read_as_it_was_written(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("comment", "encoding"),
    [
        ("Written by Müller", "cp1252"),
        ("接続を再利用する", "shift_jis"),
    ],
)
def test_one_comment_in_a_long_file_tells_its_encoding(comment, encoding):
    text = f"{CODE[:1200]}\n# {comment}\n{CODE}"
    assert decode(text.encode(encoding)) == text


def test_valid_utf8_is_never_read_as_anything_else():
    pick = random.Random(1)
    pieces = [
        *"aé€ß日本語한Ж🙂─│\x1b\x01{}$%&\n ",
        "Ã©",
        "\ufffd",
        "# coding: latin-1\n",
        "charset=gbk ",
        "+/v8",
    ]
    for _ in range(300):
        text = "".join(pick.choices(pieces, k=pick.choice([1, 3, 10, 200])))
        assert decode(text.encode()) == text


def test_any_bytes_give_some_text():
    pick = random.Random(1)
    for start in (b"", b"\xff\xfe", b"\xef\xbb\xbf", b"\x84\x31\x95\x33"):
        for size in range(5, 30):
            assert decode(start + pick.randbytes(size))


def test_the_nearest_choices_come_first_and_far_ones_not_at_all():
    choices = ["release", "acquired", "acquire", "bad\udcff"]
    assert nearest("aquire", choices, limit=3) == ["acquire", "acquired"]
    assert nearest("aquire", choices, likeness=0.95) == []
