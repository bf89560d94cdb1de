import base64
import html
import json
import random
import shlex
import string
import uuid
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memorix.core.redaction import REDACTED, redact, redacted_part


def made(size, alphabet=string.ascii_letters + string.digits):
    """Values are made here, so that no scanner finds a key in this file."""
    return "".join(random.Random(size).choices(alphabet, k=size))


HEX = "0123456789abcdef"
ISSUED = [
    "memorix" + "_" + made(43),
    "AK" + "IA" + made(16, string.ascii_uppercase + "234567"),
    made(20) + "/" + made(19),
    "gh" + "p_" + made(36),
    "github" + "_pat_" + made(22) + "_" + made(59),
    "gl" + "pat-" + made(20),
    "sk-" + "ant-api03-" + made(90),
    "sk-" + "proj-" + made(48),
    "sk-" + made(48),
    "sk-" + made(32, HEX),
    "sk" + "_live_" + made(24),
    "xo" + "xb-" + made(12, string.digits) + "-" + made(24),
    "AI" + "za" + made(35),
    "hf" + "_" + made(34),
    "npm" + "_" + made(36),
    "SG" + "." + made(22) + "." + made(43),
    made(9, string.digits) + ":AA" + made(33),
    ".".join(["ey" + "J" + made(17), "ey" + "J" + made(30), made(43)]),
]
PLACES = [
    "export API_TOKEN={}",
    "DB_PASSWORD={} ./run",
    "PGPASSWORD='{}' psql",
    'password = "{}"',
    "password = {}",
    "  password: {}\n  user: app",
    '{{"client_secret": "{}", "id": 1}}',
    '{{\\"apiKey\\":\\"{}\\"}}',
    "const accessToken: string = '{}'",
    'secret := "{}"',
    "'password' => '{}',",
    'os.environ["SECRET_KEY"] = "{}"',
    "aws_secret_access_key = {}",
    "spring.datasource.password={}",
    "**Password**: `{}`",
    "Server=db;User Id=app;Pwd={};Encrypt=true",
    "postgres://app:{}@db.example.com:5432/app",
    "redis://:{}@localhost",
    "amqp://me@example.com:{}@broker",
    "app:{}@tcp(db:3306)/app",
    "https://example.com/v1?page=2&access_token={}&sort=asc",
    "Authorization: Basic {}",
    "curl -H 'X-Api-Key: {}' localhost",
    "curl -s -u admin:{} localhost",
    "deploy --password {} --fast",
    "deploy --api-key={}",
    "mysql -u root -p{} shop",
    "docker login -u ci -p {}",
    "redis-cli -a {} ping",
    "CREATE USER app IDENTIFIED BY '{}';",
    "machine example.com login app password {}",
    "<password>{}</password>",
    "ENV DB_PASSWORD {}",
    "define('DB_PASSWORD', '{}');",
    "- name: DB_PASSWORD\n  value: {}",
    "API_KEY_PROD={}",
    'key = "host=db password={} sslmode=require"',
    "The staging password is {} for now",
    "The password for the admin account is {} for now",
    "数据库密码：{}，不要外传",
    "a <private>note {} here</private> b",
]


@pytest.mark.parametrize("key", ISSUED, ids=range(len(ISSUED)))
@pytest.mark.parametrize("place", ["{}", "use {} now.", '("{}")', "密钥是{}。", "log\\n{}"])
def test_an_issued_key_is_removed_wherever_it_stands(key, place):
    assert redact(place.format(key)) == place.format(REDACTED)


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(
    "secret", [made(24), "sword" + "fish42", made(40, HEX), "Tr0ub" + "@dor!3"], ids=range(4)
)
def test_a_secret_is_removed_by_its_place(place, secret):
    if place.startswith("Authorization") and "@" in secret:
        secret = base64.b64encode(secret.encode()).decode()
    redacted = redact(place.format(secret))
    assert redacted == ("a [REDACTED] b" if "<private>" in place else place.format(REDACTED))
    assert redact(redacted) == redacted


@pytest.mark.parametrize(
    "place",
    [
        "token = '{}'",
        "STRIPE_KEY={}",
        "https://{}@example.com/repo.git",
        "send Bearer {} along",
        "Cookie: sid={}",
        "the deploy token is {}",
        "https://hooks.slack.com/services/{}",
    ],
)
def test_a_generated_value_is_removed_where_a_word_would_stay(place):
    assert redact(place.format(made(32))) == place.format(REDACTED)


@pytest.mark.parametrize(
    "place",
    ["DB_PASSWORD={}", "password={}", "password: {}", "password: my{}secret", 'passphrase = "{} b c"'],
)
def test_a_password_that_is_a_plain_word_is_removed(place):
    assert "fish" not in redact(place.format("sword" + "fish"))


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\\n", " "])
@pytest.mark.parametrize("kind", ["", "RSA ", "OPENSSH "])
@pytest.mark.parametrize("is_cut_short", [False, True])
def test_a_private_key_is_removed_whole(line_end, kind, is_cut_short):
    lines = [f"-----BEGIN {kind}PRIVATE" + " KEY-----", made(64), made(63) + "+"]
    lines += [] if is_cut_short else ["AQ==", f"-----END {kind}PRIVATE" + " KEY-----"]
    assert redact(f"before {line_end.join(lines)} and after") == "before [REDACTED] and after"


def test_private_spans_nest_and_an_open_one_runs_to_the_end():
    assert redact("a <private>b <private>c</private>\nd</private> e") == "a [REDACTED] e"
    assert redact("a </private> <PRIVATE>b\nc") == "a </private> [REDACTED]"


ESCAPINGS = {
    "JSON twice": lambda text: json.dumps(json.dumps(text)),
    "JSON from PHP": lambda text: json.dumps(text).replace("/", "\\/"),
    "JSON from Go": lambda text: json.dumps(text).replace("<", "\\u003c").replace(">", "\\u003e"),
    "URL": lambda text: quote(text, safe=""),
    "HTML": html.escape,
    "shell": shlex.quote,
    "Markdown": lambda text: text.replace("_", "\\_"),
    "colour": lambda text: "\x1b[32m" + text.replace(WORD, f"\x1b[1m{WORD}\x1b[0m"),
    "colour in JSON": lambda text: json.dumps(f"\x1b[32m{text}"),
    "invisible": lambda text: text.replace(WORD, f"\u200b{WORD}"),
}
WORD = "Zq7xK2" + "mPw9Lr4"
ENDING = "-----END RSA PRIVATE" + " KEY-----"


@pytest.mark.parametrize("escaping", ESCAPINGS)
def test_an_escaped_secret_is_removed_and_the_words_around_it_stay(escaping):
    places = ['{"password": "§"}', "DB_PASSWORD=§", "postgres://a:§@h/db", "gh" + "p_§§", "password: '§'"]
    for place in (*places, "<private>§</private>", "Authorization: Bearer §§", "--password §"):
        hidden = redact(ESCAPINGS[escaping](f"before {place.replace('§', WORD)} after"))
        assert WORD[:4] not in hidden and WORD[-4:] not in hidden and hidden == redact(hidden), place
        assert "before" in hidden and "after" in hidden


@pytest.mark.parametrize(
    "place",
    [
        *(
            "password:\n  §",
            "password: |\n  §\n",
            "PASSWORD = (\n  '§')",
            "| password | § |",
            "**Password:** §",
        ),
        *(
            '{"name": "DB_PASSWORD", "value": "§"}',
            '<add key="DbPassword" value="§"/>',
            '["--password", "§"]',
        ),
        *(
            "https://§§:x-oauth-basic@example.com",
            "app:§@db.example.com",
            "postgres:/app:§@db",
            "DB password — §",
        ),
        *("< private >§</ private >", "<private note>§</private>", f"§§§§§\n§§§§§\n§\n{ENDING}"),
    ],
)
def test_a_secret_that_stands_apart_from_its_name_is_removed(place):
    assert WORD not in redact(place.replace("§", WORD))


@pytest.mark.parametrize("secret", ["gh" + f"p_{WORD * 3}", f"password: {WORD}", f"https://a:{WORD}@h"])
def test_no_cut_leaves_a_piece_of_a_secret(secret):
    text = f"before {secret} after"
    for at in range(len(text)):
        parts = redacted_part(text, 0, at) + redacted_part(text, at, len(text))
        assert not any(WORD[start : start + 3] in parts for start in range(len(WORD) - 2))
        assert parts.startswith("before ") and parts.endswith(" after")


@pytest.mark.parametrize(
    "text",
    [
        "Run ssh -i <private key> host, and then deploy.",
        "| password | varchar255 |\npassword:\n  type: string\nmailto:A1b2C3d4e5@example.com",
        f"python:3.11a2B4-slim@sha256:{made(64, HEX)} C:\\new\\token_file 100%25 &lt;b&gt;",
        f"Fixed in {made(40, HEX)}, see {made(7, HEX)} and sha256:{made(64, HEX)}.",
        f"session_id={uuid.UUID(made(32, HEX))} cache_key = '{made(32, HEX)}'",
        "the token expires after 30 s",
        "The password is hashed with argon2id, and the secret is rotated daily.",
        "The password is sha256-hashed. Pass --password to skip the prompt, or --token TOKEN.",
        "Wrong password: the form should say so",
        "token = self.next_token()",
        "max_tokens = 400",
        "token = 'identifier'; eos_token = '</s>'; token_type: bearer",
        "password = request.form['password']",
        "connect(user=user, password=password, secret=settings.SECRET)",
        "check(password=given)",
        'env = {"MYSQL_PWD": password}',
        "def login(password: str, api_key: str | None = None): ...",
        "self.password = candidate",
        "Password: b64Pwd,",
        "password: :required",
        "if password == other: pass",
        "PASSWORD_MIN_LENGTH = 12; password_file=/run/db; PWD=/home/app",
        "API_TOKEN=$DEPLOY_TOKEN password: ${{ secrets.DB }} secret=<yours> api_key=''",
        "postgres://app:${DB_PASSWORD}@db/app https://example.com:8080/a@b git@example.com:team/repo.git",
        "ssh://git@example.com:22/repo.git http://localhost:3000/@me",
        "Authorization: Bearer $TOKEN is required; use Bearer authentication",
        '{"password": "Enter your password"}',
        "task-runner-with-a-very-long-name sk-learn-compatible-estimators disk_live_migration1",
        "AbstractSingletonProxyFactoryBeanV2Tests src/main/java/org/Base64/Utf8ToUtf16Test",
        "docker run -p 8080:80 app; mysql -u root -p shop",
        "密码：必须至少八位",
        "Keys start with -----BEGIN PRIVATE" + " KEY----- and are never logged.",
    ],
)
def test_hashes_identifiers_prose_and_code_survive(text):
    assert redact(text) == text


FRAGMENTS = ["password", "TOKEN", "=", ": ", " ", '"', "\n", "://", ":", "@", "<private>", "</private>", "--"]


@given(st.lists(st.sampled_from([*FRAGMENTS, *ISSUED[:3], made(12), REDACTED]) | st.text(max_size=3)))
def test_redacting_twice_changes_nothing(fragments):
    once = redact("".join(fragments))
    assert redact(once) == once


@pytest.mark.parametrize("unit", ["a", "password=", 'token="', "://a:", "eyJ", "<private ", "curl -u ", " "])
def test_a_long_repetitive_text_does_not_hide_the_key_after_it(unit):
    assert ISSUED[2] not in redact(unit * (50_000 // len(unit)) + "\n" + ISSUED[2])
