import pytest

JAPANESE = ("請求書の消費税を計算して、端数を切り捨てる。", "消費税の端数")
CHINESE = ("计算发票的增值税，并舍去小数部分。", "发票的增值税")
RUSSIAN = ("Считает налог по счёту и округляет сумму вниз.", "налог округляет сумму")
WRITTEN = {
    "shift_jis": JAPANESE,
    "euc_jp": (JAPANESE[0] + "割引がある場合は、先に金額から引いておくこと。", JAPANESE[1]),
    "gbk": CHINESE,
    "big5": ("計算發票的營業稅，並且捨去小數的部分。如果有折扣，就要先從金額中扣除。", "發票的營業稅"),
    "euc_kr": ("청구서의 부가세를 계산하고 소수점 아래는 버린다.", "청구서의 부가세를"),
    "cp1251": RUSSIAN,
    "koi8_r": RUSSIAN,
    "cp1253": ("Υπολογίζει τον φόρο του τιμολογίου και τον στρογγυλεύει.", "φόρο τιμολογίου"),
    "cp1252": ("Berechnet die Gebühr für Überweisungen.", "Gebühr Überweisungen"),
}


@pytest.mark.parametrize("encoding", WRITTEN)
def test_a_file_is_found_by_its_comments_in_a_legacy_encoding(make_repo, open_project, encoding):
    comment, task = WRITTEN[encoding]
    source = f"def total(amount):\n    # {comment}\n    return amount * 110 // 100\n"
    repo = make_repo({"a.py": "def send(mail):\n    return mail\n", "b.py": source.encode(encoding)})
    project = open_project(repo)
    checkout = project.checkout()
    assert checkout.source("b.py") == source.encode()
    assert [found.path for found in project.code_search.rank(checkout, task).files] == ["b.py"]
