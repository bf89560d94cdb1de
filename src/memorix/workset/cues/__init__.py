"""What in a claim calls for it at a step of the work: a command, an error, or code that breaks a rule.

Hooks match these at every step without opening the project, so nothing here may import much. Each matcher
gives claims' ids with scores, which compare only within one call.
"""

from collections.abc import Mapping

from memorix.workset import tuning


def best(scores: Mapping[str, float]) -> list[str]:
    """Beside a close match, a loose one is noise."""
    least = tuning.SHARE_OF_BEST_CUE * max(scores.values(), default=0)
    return sorted(
        (id_ for id_, score in scores.items() if score and score >= least), key=lambda id_: -scores[id_]
    )
