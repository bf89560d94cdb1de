"""Judges whether what stands in a secret's place is one, or is code, prose or a placeholder."""

import re
from itertools import pairwise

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
