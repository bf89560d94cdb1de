"""The first line of each thing that a hook says. A client may hand such a text back as a prompt."""

import re

ON_TASK = "Memorix, on this task:"
ON_FILES = "Memorix, on {}:"
ON_COMMAND = ON_FILES.format("this command")
ON_ERROR = ON_FILES.format("this error")
ON_EDIT = ON_FILES.format("a rule that this edit may break")
STANDING_RULES = "Memorix, the standing rules:"
AFTER_COMPACTION = "Memorix, from before the compaction:"
FROM_THE_PARENT = ON_FILES.format("the task that this is part of")
LESSON_QUESTION = (
    "Memorix: {}. If that taught you something about this project that its code doesn't show, save it with"
    " memorix_store (or `memorix remember`): one sentence, anchored to the code. If not, save nothing."
    " This is asked once; change nothing else."
)
_ALL = (ON_TASK, ON_FILES, STANDING_RULES, AFTER_COMPACTION, LESSON_QUESTION)


def is_our_own(prompt: str) -> bool:
    """Whether its whole first line is one of these, with anything in the place of `{}`."""
    line = prompt.lstrip().partition("\n")[0].rstrip()
    return any(re.fullmatch(".+".join(map(re.escape, opening.split("{}"))), line) for opening in _ALL)
