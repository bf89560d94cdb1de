"""The one error type that users see."""


class MemorixError(Exception):
    """A failure that the user can act on. The message names the cause and the fix.

    Give the `fix` apart from the `problem` if `doctor` can meet the error, since it shows each by itself.
    """

    def __init__(self, problem: str, fix: str = "") -> None:
        super().__init__(f"{problem} {fix}" if fix else problem)
        self.problem = problem
        self.fix = fix
