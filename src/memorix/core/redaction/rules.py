"""What a secret looks like, or where one stands.

Every pattern starts at a word's edge and repeats possessively or up to a bound, which keeps the time linear.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from memorix.core.redaction import values


class Rule(NamedTuple):
    hints: tuple[str, ...]  # one of these, in lower case, is in any text that can match
    pattern: str  # the secret is the group `quoted` or `bare`, else the whole match
    applies: Callable[[re.Match[str]], bool] = values.is_given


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
        values.is_opaque,
    ),
    # URLs. A password can hold `@`, so the host is what follows the last one.
    Rule(
        (":/",),  # taken for a path, a URL loses one slash
        r"""(?:://|(?<=[a-z]{3}):/)[^\s/:"'<>\[]{0,200}+:(?!\d+[/?#])(?P<bare>[^\s"<>]{1,400}?)"""
        r"@(?=[\w.\[${-][^\s@/]{0,200}+(?!@))",
    ),
    Rule(("://",), r"://(?P<bare>[\w-]{16,200}+)(?::[\w-]{0,20})?@", values.is_opaque),
    Rule(("@",), r"(?<![\w/.-])[\w.-]{1,40}:(?P<bare>[^\s:/@]{8,200}+)@[\w-]++[.:]", values.is_login),
    Rule(("@tcp(",), r"\w:(?P<bare>[^\s:]{1,200})@tcp\("),
    # Headers
    Rule(
        ("authorization",),
        r"""(?i)authorization\\?["']?\]? ?[:=,] ?\\?["']?(?:bearer|basic|token|bot|apikey|negotiate) """
        r"(?P<bare>[\w.~+/=:-]{8,}+)",
        values.is_not_a_constant,
    ),
    Rule(
        ("bearer ", "authorization"),
        r"""(?i)(?:\bbearer|authorization["']?:) ["']?(?P<bare>[\w.~+/=-]++)""",
        values.is_opaque,
    ),
    Rule(
        ("cookie",),
        r"""(?i)\bcookie["']?: ?["']?[\w.-]{1,80}=(?P<bare>[^\s"']++(?:(?<=;) [^\s"']++)*+)""",
        values.is_session_cookie,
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
        values.is_argument,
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
        values.is_assigned_secret,
    ),
    # A name and its value side by side: a Dockerfile's ENV, a call's two arguments, a container's `env` list.
    Rule(
        ("password", "secret", "token", "_key"),
        rf"""(?:\bENV {_CONSTANT} |{_CONSTANT}(?:["'], ?(?=["'])|["']?\s{{1,40}}value: )){_VALUE}""",
        values.is_not_a_constant,
    ),
    Rule(
        ("value",),
        rf"""(?i){_COMMON_NAME}["'],?\s{{1,40}}["']?value["']? ?[:=] ?(?=["']){_VALUE}""",
        values.is_not_a_constant,
    ),
    # A value on the next line, in the next cell of a table, or after a label in bold or a dash.
    Rule(
        ("pass", "secret", "key", "token"),
        rf"""(?i){_COMMON_NAME}["'`*]{{0,2}}"""
        rf"(?: ?[:=] ?[|>(]?-?\r?\n[ \t]{{0,40}}| {{0,40}}[|\t] {{0,40}}|:\*\* | [—–-] ){_VALUE}(?![:(=])",
        values.is_generated,
    ),
    # Sentences
    Rule(
        ("password", "passphrase", *"密パ"),
        r"(?i)(?:pass(?:word|phrase)(?: for(?: \S{1,40}){1,3}?)? (?:is|was)(?: now)?:? "
        rf"|密码[是为] ?|パスワードは ?)(?=[!-~]){_VALUE}",
        values.is_not_a_word,
    ),
    Rule(
        ("token", "key", "secret", "password"),
        rf"(?i)(?:token|secret|password|(?:api|access|secret)[ _-]?key)(?: is| was)? {_VALUE}",
        values.is_opaque,
    ),
    # An AWS secret key has no prefix: forty characters of base64.
    Rule(
        _ANY_TEXT,
        r"(?a)(?:(?<![\w/+.\\-])|(?<=\\n))[A-Za-z0-9/+]{40}(?![\w/+=-])",
        values.is_random_base64,
    ),
)
