"""The kept conversations, and what became of one."""

from __future__ import annotations

from typing import TYPE_CHECKING

from memorix.core.text import counted

if TYPE_CHECKING:
    from memorix.knowledge.passages.forgetting import Forgetting, KeptConversations

_ID = 7


def keeping_notice(keeps: bool, everywhere: bool) -> str:
    if not keeps:
        return "Conversations are not kept or quoted. `memorix conversations erase` erases any that were."
    where = "your projects" if everywhere else "this project"
    refusal = (
        "`memorix setup --global --no-conversations`" if everywhere else "`memorix setup --no-conversations`"
    )
    return (
        f"Memorix will keep your conversations with agents in {where}, on your own disk,"
        f" to quote them later; to refuse, run {refusal}."
    )


def conversations_text(kept: KeptConversations) -> str:
    lines = [
        f"[{one['id'][:_ID]}] {one['last_at'][:10]} {one['client']}, {counted(one['turns'], 'turn')}"
        f"{', forgotten' * one['forgotten']}: {one['opening']}"
        for one in kept["conversations"]
    ] or ["No conversation is kept."]
    if kept["more"]:
        lines.append(f"And {kept['more']:,} more.")
    if not kept["keeping"]:
        lines.append("New ones are not being kept. `memorix knowledge ingest --transcripts` starts that.")
    return "\n".join(lines)


def forgetting_text(done: Forgetting) -> str:
    short, passages = (done["id"] or "")[:_ID], counted(done["passages"], "passage")
    what = f"the {done['kind']} of [{short}] ({passages})" if short else f"all conversations ({passages})"
    if done["outcome"] == "restored":
        return f"Restored {what}."
    if done["outcome"] == "forgotten":
        return f"Forgot {what}. `memorix conversations restore {short}` brings it back."
    owner = "Git" if done["kind"] == "commit" else "Your agent"
    names = ", ".join(f"[{one['short_id']}]" for one in done["claims"])
    left = f" The claims that cited it keep their own words until you purge them: {names}." * bool(names)
    return f"Erased {what}. {owner} may still have its own copy.{left}"
