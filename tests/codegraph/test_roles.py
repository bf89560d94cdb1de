import pytest

from memorix.codegraph.roles import role_of

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    ("path", "role"),
    [
        ("src/app/db.py", "source"),
        ("src/app/contest.py", "source"),
        ("app/test/client.py", "source"),
        ("src/main/java/Latest.java", "source"),
        ("tests/test_db.py", "test"),
        ("pkg/db_test.go", "test"),
        ("src/db.spec.ts", "test"),
        ("src/test/java/PoolTest.java", "test"),
        ("crate/tests/pool.rs", "test"),
        ("tests/orders/models.py", "test data"),
        ("packages/web/test/page.html", "test data"),
        ("examples/basic.py", "example"),
        ("docs/pool.txt", "doc"),
        ("README.md", "doc"),
        ("pyproject.toml", "config"),
    ],
)
def test_a_path_tells_what_a_file_is_for(path, role):
    assert role_of(path, {"app/__init__.py"}) == role
