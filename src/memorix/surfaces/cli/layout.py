"""Where each command is defined, and under which heading the help lists it."""

# A command's module is imported only when it is run or listed. Each exports COMMANDS.
MODULES = {
    "worksets": "context index",
    "claims": "remember search forget claim",
    "checking": "check",
    "knowledge": "knowledge",
    "agents": "setup uninstall",
    "serving": "serve serve-http token dashboard tui",
    "hooks": "hook",
    "health": "status doctor",
    "ledgers": "export import backup merge split",
    "evaluation": "eval",
    "completion": "completion",
}

SECTIONS = {
    "memorix": {
        "Get started": "setup status doctor",
        "Every day": "context remember search check forget",
        "Look and correct": "dashboard tui claim knowledge",
        "Your data": "index export import backup merge split",
        "Run by agents": "serve serve-http token hook",
        "More": "completion eval uninstall",
    },
    "knowledge": {
        "The workspace": "init status ingest origins jobs",
        "Pages": "compile query show lint",
        "Review": "review claims",
        "Workflows and teams": "workflow promote share",
    },
}

# Words that people try, from habit or from the TypeScript Memorix, and the command that does it here.
OTHER_NAMES = {
    "add": "remember",
    "store": "remember",
    "find": "search",
    "delete": "forget",
    "rm": "forget",
    "install": "setup",
    "integrate": "setup",
    "repair": "doctor --fix",
    "health": "doctor",
    "config": "doctor",
    "resume": "context",
    "codegraph": "index",
    "memory": "claim",
    "recent": "knowledge claims",
    "retention": "claim archive",
    "restore": "backup restore",
    "transfer": "export",
    "purge": "forget --purge",
    "version": "--version",
    "help": "--help",
}
