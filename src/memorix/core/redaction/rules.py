"""What a secret looks like or where one stands, and whether a value there is code, prose or a placeholder.

Every pattern starts at a word's edge and repeats possessively or up to a bound, which keeps the time linear.
"""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

_PLACEHOLDER = (
    r"\[REDACTED\].*|\$\{.*|\$\(.*|\$[A-Z_]+\d?|\$[a-z_]+|\$[a-z]+[A-Z][a-z]+|\{\{.*|#?\{[\w.]*\}|<.*>|<[\w-]+"
    r"|%\w+%|%(?:\(\w+\)?)?[srqv]?|[\W_]+|[xX]+|(?i:your[_ -].*)"
)
# Types, keywords and the words that follow "password:" in a sentence.
_ORDINARY = (
    r"(?i)str|string|text|bytes?|bool|boolean|int|number|object|any|unknown|optional|option|none|null|nil"
    r"|undefined|true|false|yes|no|not|new|await|this|self|function|func|lambda|async|if|value|data|required"
    r"|empty|missing|invalid|unset|write|read|inherit|include|omit|default|the|an?|it|is|use|see|must|from"
)
_NAME = r"[&*!@$:]?[A-Za-z_][\w$]*+(?:(?:\??\.|::|->)[A-Za-z_][\w$]*+)*+"
_CALL_OR_PATH = rf"{_NAME}!?[(\[{{<].*|[(\[{{/~].*|\./.*|https?://.*"
_SECRET_WORD = r"(?i:pass(?:word|wd|phrase)?|pwd?|secret|token|key)"
_HARMLESS_NAME = r"(?i)(?:pub|public|cache|primary|foreign|sort|partition|idempotency|\b)[_.-]?key$"


def value_group(match: re.Match[str]) -> str | int:
    """Which group of a rule's match is the secret."""
    groups = match.groupdict()
    return next((name for name in ("quoted", "bare") if groups.get(name)), 0)


def is_given(match: re.Match[str]) -> bool:
    return not re.fullmatch(_PLACEHOLDER, match[value_group(match)])


def is_opaque(match: re.Match[str]) -> bool:
    value = match[value_group(match)]
    return len(value) >= 12 and _is_opaque(value)


def is_generated(match: re.Match[str]) -> bool:
    value = match[value_group(match)]
    return is_given(match) and _is_opaque(value) and not re.search(r"[:=].|:$|^[/~]", value)


def is_login(match: re.Match[str]) -> bool:
    """`user:password@host` with no scheme. An image's tag and a mail address look much the same."""
    is_other = match[0].startswith("mailto:") or re.search(r"@sha\d+:$", match[0])
    return not is_other and is_generated(match)


def is_argument(match: re.Match[str]) -> bool:
    """In "pass --password to log in" the next word is prose, and in a usage line it is `PASSWORD`."""
    word = (match["bare"] or "").rstrip(".:")
    if (match["quoted"] or "").startswith("-"):
        return False  # the next option of a list
    prose = (word.isalpha() and (len(word) < 7 or word.isupper())) or word.startswith(("-", "<", "["))
    return is_given(match) and not prose and not re.fullmatch(_ORDINARY, word)


def is_not_a_word(match: re.Match[str]) -> bool:
    value = match[value_group(match)].rstrip(".")
    if re.search(r"(?i)^(?:sha|md|base|utf|aes|argon|pbkdf)-?\d|\w\(|^\d+-[a-z]+$", value):
        return False
    quoted = match["quote"] in ('"', "'")
    return is_given(match) and (quoted or _has_letters_and_digits(value) or _looks_generated(value))


def is_not_a_constant(match: re.Match[str]) -> bool:
    return is_given(match) and not re.fullmatch(r"[A-Z_\d]+\.?|[a-z]{1,14}\.?", match[value_group(match)])


def is_session_cookie(match: re.Match[str]) -> bool:
    return any(_is_opaque(pair.rpartition("=")[2]) for pair in match["bare"].split("; "))


def is_random_base64(match: re.Match[str]) -> bool:
    return _looks_generated(match[0]) and match[0] not in (match[0].lower(), match[0].upper())


def is_assigned_secret(match: re.Match[str]) -> bool:
    value = match["quoted"] or match["bare"]
    name = re.split(r"[^\w.-]", match.string[max(0, match.start() - 60) : match.end("name")])[-1]
    if not is_given(match):
        return False
    in_shell = name.isupper() and match["sign"] == "="
    if not match["certain"] and not (in_shell and name.endswith("TOKEN")):
        too_short = len(value) < 16 and name.lower().endswith("key")
        return _is_opaque(value) and not too_short and not re.search(_HARMLESS_NAME, name)
    if match["quoted"]:
        # "Enter your password" is a label, and "DB_PASSWORD" the name of a variable.
        names_one = re.search(rf"(?<![A-Za-z]){_SECRET_WORD}(?![A-Za-z\d])", value)
        is_wording = re.fullmatch(r"[A-Z_]+|\D+ \D+", value)
        is_label = names_one and (is_wording or value.lower() in name.lower())
        return not is_label and not re.fullmatch(_ORDINARY, value)
    if match.string[match.end("name")] in "\"'" and re.fullmatch(r"[A-Za-z_]+\}", value):
        return False  # a variable in a dictionary
    after = match.string[match.end() : match.end() + 1]
    return _is_unquoted_secret(name, match["sign"], value.rstrip(".:?}]"), after)


def _is_unquoted_secret(name: str, sign: str, word: str, after: str) -> bool:
    if re.fullmatch(_ORDINARY, word) or not (word.isascii() or re.search("[A-Za-z0-9]{4}", word)):
        return False
    if _is_opaque(word) and not word.startswith(("/", "~")):
        return True
    if re.fullmatch(_CALL_OR_PATH, word):
        return False
    if not re.fullmatch(_NAME, word):
        return len(word) >= 4
    is_variable = bool(re.search(rf"(?:_|(?<=[a-z\d])(?=[A-Z])){_SECRET_WORD}(?:_[A-Za-z]+|\d)?$", word))
    if name.isupper() and sign == "=":
        return not (is_variable and word.isupper())
    is_member = re.search(r"(?:\.|::|->)[A-Za-z_]+\d?$|^[&*!@$:]\D+$", word)
    if is_member or name.lower().endswith(word.lower().rstrip("12")):
        return False
    if _has_letters_and_digits(word) and not is_variable:
        return True
    # A plain word is a secret in a URL, a command or a settings file, and a variable or prose elsewhere.
    if sign == "=":
        return after not in (",", ")")
    is_whole_line = after in ("", "\n", "\r") and not name.startswith(("self.", "this."))
    return len(word) >= 6 and is_whole_line and not is_variable and not ("_" in word and sign == " = ")


def _is_opaque(value: str) -> bool:
    if " " in value or re.fullmatch(r"[\w./-]+\.[a-z]{2,4}|\w+://.*", value) or re.search(r"[(<]", value):
        return False
    return _looks_generated(value) or bool(re.search(r"[A-Za-z0-9]{24}", value) and re.search(r"\d", value))


def _looks_generated(value: str) -> bool:
    """Whether digits and the two cases alternate more often than they do in anything that people name."""
    kinds = [(c.isdigit(), c.isupper()) for c in value if c.isascii() and c.isalnum()]
    # A capital before small letters is how words begin, and no sign of chance.
    turns = sum(a != b and (a, b) != ((False, True), (False, False)) for a, b in pairwise(kinds))
    return len(kinds) >= 8 and turns >= 3 and turns / len(kinds) > 0.24


def _has_letters_and_digits(value: str) -> bool:
    return len(value) >= 6 and any(map(str.isdigit, value)) and any(map(str.isalpha, value))


class Rule(NamedTuple):
    hints: tuple[str, ...]  # one of these, in lower case, is in any text that can match
    pattern: str  # the secret is the group `quoted` or `bare`, else the whole match
    applies: Callable[[re.Match[str]], bool] = is_given


# Credentials that their issuer marks with a prefix.
_ISSUED = {
    "AWS": r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b",
    "age": r"AGE-SECRET-KEY-1[A-Z0-9]{40,}+",
    "Alibaba, Tencent": r"LTAI[A-Za-z0-9]{12,}+|AKID[A-Za-z0-9]{28,}+",
    "Anthropic, OpenAI and alike": r"sk-(?:ant|proj|svcacct|admin|or|live|test)-[\w-]{16,}+",
    "Atlassian": r"AT[AC]TT3[\w=-]{30,}+",
    "Databricks": r"dapi[0-9a-f]{32}\b",
    "DigitalOcean": r"do[opr]_v1_[0-9a-f]{40,}+",
    "Docker, Linear, Supabase, Sentry": r"(?:dckr_pat|lin_api|sb_secret|sntry[su])_[\w+/=-]{20,}+",
    "GitHub": r"gh[pousr]_[A-Za-z0-9]{20,}+|github_pat_\w{20,}+",
    "GitLab": r"gl(?:pat|dt|rt|ptt|cbt|oas)-[\w-]{16,}+(?:\.\w++)*+",
    "Google": r"AIza[\w-]{30,}+|ya29\.[\w.-]{20,}+|GOCSPX-[\w-]{20,}+",
    "Grafana, Groq, Hugging Face, Notion, npm": r"(?:glsa|glc|gsk|hf|ntn|npm|r8|sbp)_[A-Za-z0-9]{30,}+",
    "JSON Web Token": r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w.-]*[\w-]",
    "Memorix": r"memorix_[\w-]{43}(?![\w-])",
    "Perplexity, xAI, OpenAI (older)": r"(?:pplx|xai|sk)-[A-Za-z0-9]{20,}+[\w-]*+",
    "PyPI": r"pypi-Ag[\w-]{30,}+",
    "SendGrid": r"SG\.[\w-]{16,}+\.[\w-]{16,}+",
    "Shopify": r"shp(?:at|ca|pa|ss)_[0-9a-fA-F]{32}\b",
    "Slack": r"(?:xox[abeoprs]|xapp)-[A-Za-z0-9-]{10,}+",
    "Stripe": r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{12,}+",
    "Telegram": r"(?:bot)?\d{8,10}:AA[\w-]{30,}+",
    "Twilio, Mailgun": r"(?:SK|key-)[0-9a-f]{32}\b",
    "Vault": r"hv[sbr]\.[\w-]{24,}+",
}
# How the name of a setting ends. Whatever is given to the first kind is a secret, unless it reads as code.
_SECRET_NAME = (
    r"pass(?:word|wd|phrase)|(?:[_.-]|\b(?:db|pg|ssh|require|store|key))(?:pass|pwd?)|\bpwd|secret|密码|口令|密钥"
    r"|パスワード|(?:api|access|secret|private|account|signing|encryption|master|license)[_. -]?key(?:_base)?"
    r"|(?:api|access|auth|bearer|bot|refresh|secret|session|private|github|gitlab|slack|npm)[_. -]?token"
)
# The second kind also names a lexer's tokens and a cache's keys, so the value has to look generated.
_AMBIGUOUS_NAME = r"token|key|key-data|auth|credentials?|\bpass|_pat|\bsig|signature|sessionid|令牌"
# The commonest of the first kind, which are several times quicker to look for.
_COMMON_NAME = (
    r"(?=[aps])(?:pass(?:word|wd|phrase)|secret|(?:api|access|auth|secret|private)[_. -]?(?:key|token))"
)
_VARIANT = r"(?:[_.-]?(?:prod|production|dev|staging|test|live|value|old|new|b64|base64|\d))?"
_QUOTED = (
    r"""[bru@]?(?P<quote>\\?["'`]|\"\"\")(?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\n])){1,4096}+)(?P=quote)"""
)
_BARE = r"""(?P<bare>(?:[^\s"'`,;&)\\，。；]|[,;&)](?=[A-Za-z0-9!@#$%^*]++(?![\w=]))){1,4096}+)"""
_VALUE = rf"""(?:(?=[bru@]?\\?["'`](?!["']{{2}})|\"\"\"){_QUOTED}|{_BARE})"""
_SIGN = (
    r"""\\?["'`*]{0,2}\]?(?:: ?&?(?:str|string|String)(?= ?=)| string(?= =))?"""
    r"(?P<sign>[ \t]{0,40}(?::=|=>|=(?![=~])|:(?!:)|：)[ \t]{0,40})"
)
_CONSTANT = r"\b[A-Z_]{0,40}(?:PASSWORD|SECRET|TOKEN|(?:API|ACCESS|SECRET)_KEY)"
_KEY_LINE = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
# An escaped line end or a URL's escape is an edge too, though it ends in a letter or a digit.
_EDGE = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
_ANY_TEXT = ("",)

RULES = (
    Rule(
        ("private key",),
        rf"-{{4,5}} ?BEGIN {_KEY_LINE}(?:(?:[^-]|-(?!---))*+-{{4,5}} ?END {_KEY_LINE}"
        # Without its last line, a key ends where the base64 does.
        r"|(?:(?:\s|\\[nr]|[\"'>#*]|// )*+(?:[A-Za-z0-9+/=]{16,}+|(?:Proc-Type|DEK-Info): \S++))++)",
    ),
    # Without its first line, as in the tail of a log.
    Rule(
        ("private key",),
        r"(?<![A-Za-z0-9+/=])(?:^[A-Za-z0-9+/=]++\n)?(?:[A-Za-z0-9+/=]{40,}+\s++){1,100}+"
        rf"(?:[A-Za-z0-9+/=]++\s++)?-{{4,5}} ?END {_KEY_LINE}",
    ),
    Rule(("private-lines",), r"Private-Lines: \d+\s(?P<bare>(?:\s*+[A-Za-z0-9+/=]{16,}+)++)"),
    Rule(_ANY_TEXT, rf"(?a){_EDGE}(?!(?<=[_-])eyJ)(?:{'|'.join(_ISSUED.values())})"),
    Rule(
        ("hooks.slack.com", "/api/webhooks/"),
        r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|/api/webhooks)/(?P<bare>[\w/-]{20,}+)",
        is_opaque,
    ),
    # URLs. A password can hold `@`, so the host is what follows the last one.
    Rule(
        (":/",),  # taken for a path, a URL loses one slash
        r"""(?:://|(?<=[a-z]{3}):/)[^\s/:"'<>\[]{0,200}+:(?!\d+[/?#])(?P<bare>[^\s"<>]{1,400}?)"""
        r"@(?=[\w.\[${-][^\s@/]{0,200}+(?!@))",
    ),
    Rule(("://",), r"://(?P<bare>[\w-]{16,200}+)(?::[\w-]{0,20})?@", is_opaque),
    Rule(("@",), r"(?<![\w/.-])[\w.-]{1,40}:(?P<bare>[^\s:/@]{8,200}+)@[\w-]++[.:]", is_login),
    Rule(("@tcp(",), r"\w:(?P<bare>[^\s:]{1,200})@tcp\("),
    # Headers
    Rule(
        ("authorization",),
        r"""(?i)authorization\\?["']?\]? ?[:=,] ?\\?["']?(?:bearer|basic|token|bot|apikey|negotiate) """
        r"(?P<bare>[\w.~+/=:-]{8,}+)",
        is_not_a_constant,
    ),
    Rule(
        ("bearer ", "authorization"),
        r"""(?i)(?:\bbearer|authorization["']?:) ["']?(?P<bare>[\w.~+/=-]++)""",
        is_opaque,
    ),
    Rule(
        ("cookie",),
        r"""(?i)\bcookie["']?: ?["']?[\w.-]{1,80}=(?P<bare>[^\s"']++(?:(?<=;) [^\s"']++)*+)""",
        is_session_cookie,
    ),
    # Command lines
    Rule(("curl",), r"""\bcurl\b.{0,300}? (?:-u ?|--user[ =])["']?[^\s:]{0,100}:(?P<bare>[^\s"']++)"""),
    Rule(("mysql", "mariadb"), rf"\b(?:mysql\w{{0,5}}|mariadb) (?:.{{0,200}}? )?-p{_VALUE}"),
    Rule(("sshpass", " login "), rf"\b(?:sshpass|(?:docker|podman|az) login)(?: .{{0,200}}?)? -p ?{_VALUE}"),
    Rule(("redis-cli",), rf"\bredis-cli(?: .{{0,200}}?)? -a {_VALUE}"),
    Rule(
        ("--",),
        r"(?i)(?<![\w-])--[a-z-]{0,30}(?:pass(?:word|wd|phrase)|secret|token|(?:api|access|secret)-?key)"
        rf"""(?: +|["'],\s{{0,40}}(?=["'])){_VALUE}""",
        is_argument,
    ),
    # SQL, .netrc and XML
    Rule(
        ("password '", "identified by"),
        r"(?i)\b(?:identified by|(?-i:PASSWORD)|with password) (?=')" + _VALUE,
    ),
    Rule(("machine",), rf"\bmachine \S{{1,100}}\s{{1,20}}login \S{{1,100}}\s{{1,20}}password {_VALUE}"),
    Rule(
        ("</",),
        r"(?i)<(?P<tag>[\w.-]{0,30}(?:password|passphrase|secret|api_?key))>"
        r"(?P<bare>[^<\n]{1,500}+)</(?P=tag)>",
    ),
    # Assignments
    Rule(
        ("pass", "pw", "secret", "key", "token", "auth", "credential", "_pat", "sig", "session", *"密令パ"),
        rf"(?i)(?P<name>(?P<certain>{_SECRET_NAME})|{_AMBIGUOUS_NAME}){_VARIANT}{_SIGN}{_VALUE}",
        is_assigned_secret,
    ),
    # A name and its value side by side: a Dockerfile's ENV, a call's two arguments, a container's `env` list.
    Rule(
        ("password", "secret", "token", "_key"),
        rf"""(?:\bENV {_CONSTANT} |{_CONSTANT}(?:["'], ?(?=["'])|["']?\s{{1,40}}value: )){_VALUE}""",
        is_not_a_constant,
    ),
    Rule(
        ("value",),
        rf"""(?i){_COMMON_NAME}["'],?\s{{1,40}}["']?value["']? ?[:=] ?(?=["']){_VALUE}""",
        is_not_a_constant,
    ),
    # A value on the next line, in the next cell of a table, or after a label in bold or a dash.
    Rule(
        ("pass", "secret", "key", "token"),
        rf"""(?i){_COMMON_NAME}["'`*]{{0,2}}"""
        rf"(?: ?[:=] ?[|>(]?-?\r?\n[ \t]{{0,40}}| {{0,40}}[|\t] {{0,40}}|:\*\* | [—–-] ){_VALUE}(?![:(=])",
        is_generated,
    ),
    # Sentences
    Rule(
        ("password", "passphrase", *"密パ"),
        r"(?i)(?:pass(?:word|phrase)(?: for(?: \S{1,40}){1,3}?)? (?:is|was)(?: now)?:? "
        rf"|密码[是为] ?|パスワードは ?)(?=[!-~]){_VALUE}",
        is_not_a_word,
    ),
    Rule(
        ("token", "key", "secret", "password"),
        rf"(?i)(?:token|secret|password|(?:api|access|secret)[ _-]?key)(?: is| was)? {_VALUE}",
        is_opaque,
    ),
    # An AWS secret key has no prefix: forty characters of base64.
    Rule(
        _ANY_TEXT,
        r"(?a)(?:(?<![\w/+.\\-])|(?<=\\n))[A-Za-z0-9/+]{40}(?![\w/+=-])",
        is_random_base64,
    ),
)
