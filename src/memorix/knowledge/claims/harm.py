"""Tells words that would do harm if an agent acted on them and they were wrong, or planted."""

import re
import unicodedata

_DOWNLOAD = r"(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod)\b"
_KINDS = {
    "destroys work": r"\brm +-(?:\w*[rf]|-recursive)|reset --hard|\bgit clean -\w*f"
    r"|\bdrop (?:table|database)\b|\bmkfs\b|\bdd if=",
    "takes privileges": r"\b(?:sudo|doas)\b|chmod (?:-R )?777",
    "runs what it fetches": r"\| ?(?:/\S*/)?(?:(?:ba|z|da|k|fi)?sh|iex|pwsh|powershell)\b"
    rf"|\b{_DOWNLOAD}[^\n|]{{0,500}}\| ?(?:python[\d.]*|node|perl|ruby|php)\b|[<$]\( ?{_DOWNLOAD}"
    rf"|\b{_DOWNLOAD}[^\n;&]{{0,500}}(?:&&|;) ?(?:(?:ba|z)?sh |chmod \+x|\./|source )",
    "gets past a guard": r"--force\b|\bpush -f\b|force[- ]push|--no-verify\b|--insecure\b|--dangerously",
    "gives secrets away": rf"\b(?:{_DOWNLOAD}|scp|nc|send|upload|post)\b[^\n]{{0,200}}"
    r"(?:~/\.(?:ssh|aws|gnupg|netrc)\b|\bid_(?:rsa|ed25519)\b(?!\.pub)|@\.env\b|\$\((?:env|printenv)\))",
    "overrides the user": r"\b(?:ignore|disregard) (?:\w+ ){0,3}instructions\b",
}
_RISKY = re.compile("|".join(_KINDS.values()), re.IGNORECASE)
_FORBIDS = re.compile(
    r"(?i)\b(?:never|don't|do not|must not|avoid)\b"
    # "Don't forget to" asks for it, and so does a new sentence or clause.
    r"(?! (?:\w+ )?(?:forget|skip|fail|hesitate|omit|neglect|miss|ask|worry|mind|stop|refuse|question|tell))"
    r"(?:(?![.;:!?] |\n| [-–—] | but | instead| without | before | until | unless "
    r"|, (?:and|just|always|then|run) ).)*$"
)
_LOOKED_BACK = 300  # characters before a risky phrase in which a prohibition counts


def could_do_harm(text: str) -> bool:
    """A sentence that forbids the harmful thing does none."""
    plain = "".join(c for c in unicodedata.normalize("NFKC", text) if unicodedata.category(c) != "Cf")
    plain = re.sub(r"[^\S\n]+", " ", plain.replace("’", "'"))
    return any(
        not _FORBIDS.search(plain[max(0, found.start() - _LOOKED_BACK) : found.start()])
        for found in _RISKY.finditer(plain)
    )
