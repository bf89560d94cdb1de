"""The `memorix` command, and `python -m memorix`."""

import sys


def main() -> None:
    arguments = sys.argv[1:]
    # A hook is a new process for each prompt and tool call, so it starts before the CLI is even imported.
    if arguments[:1] == ["hook"] and not {"-h", "--help", "--log"} & {*arguments}:
        from memorix.surfaces.hooks.process import main as hook

        hook(arguments[1:])
    from memorix.surfaces.cli import main as command

    command()


if __name__ == "__main__":
    main()
