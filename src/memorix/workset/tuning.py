"""The numbers that decide what a Workset shows. Those of the code ranker are with it, in `codegraph`.

Each group says where its numbers come from. `memorix eval` and `python -m benchmarks.recall` show what
changing one does.
"""

# The budget, and the most lines of each kind.

DEFAULT_BUDGET = 400
MOST_STARTS = 5
MOST_KNOWN = 3
MOST_EARLIER = 2
MOST_ALSO = 3
MOST_PAGES = 2
MOST_WORKFLOWS = 2
MOST_COMMANDS = 4
MOST_DOUBTED = 3
MOST_FAILED_GATES = 2
MOST_PINNED_RULES = 2  # that are tied to no code, and don't match the task
MOST_DERIVED = {"commit": 1, "document": 3}
RECAP_SHARE = 0.6  # of the budget, at most, for what a checkpoint says
# When not all lines fit, the sections take turns in this order.
TURNS = ("start", "cautions", "claims", "earlier", "workflows", "verify", "also", "pages")
# How many lint and type checks a lens gets, if not one. Work that should change no behaviour needs them most.
CHECKS = {"question": 0, "onboarding": 0, "refactor": 2, "review": 2, "release": 2, "migration": 2}

# Starts, each with the probability that it is a file to change. The lifts were tuned by replaying history:
# see docs/benchmarks/replay.md.

SURE_START = 0.65  # a start with less of a chance is marked as a guess
LEAST_BESIDE_SURE = 0.018  # for a start to be shown after one that is no guess
LEAST_START = 0.004  # a line costs some twenty tokens and a look at the file, which less doesn't repay
LANDMARK = 0.2  # such as the changelog, for a release; set by judgement
LIFT = 0.4  # what a claim that matches the task fully adds to its file
LEAST_LIFT = 0.02  # for memory to bring in a file that would not be shown without it
LEAST_LIFTING_COSINE = 0.15
LEAST_LIFTING_COSINE_ALONE = 0.3  # where code search found nothing

# The chance that a follow-up's turn reads or edits a file. These logistic weights are fitted by
# `python -m benchmarks.conversations --fit`: see docs/benchmarks/conversations.md.

FOLLOW_UP_WEIGHTS = {
    "bias": -4.24,
    "work": 0.61,
    "idle": -0.75,  # the turns since a file was last opened
    "match": 1.27,  # the code ranker's chance
    "slight_match": 1.4,  # the same, on a log scale
    "named": 1.63,
    "edited": 1.71,
    "read": 0.72,
    "opened": 0.7,
    "spoken": 0.69,
    "agreed": 2.85,  # the same, where the follow-up says yes
    "open": 2.32,
}
# For a hook to name files: the chance that one of them is used.
BAR_OF_PROMPT = 0.6
BAR_BEFORE_AN_EDIT = 0.4
BAR_AFTER_AN_EDIT = 0.65
BAR_OF_STILL_THERE = 0.7
SHARE_OF_BEST_BEFORE_AN_EDIT = 0.15
SHARE_OF_BEST_AFTER_AN_EDIT = 0.35
MOST_AFTER_AN_EDIT = 3
TERMS_OF_A_LOOK_UP = 7  # in a longer follow-up, what is named or quoted is seldom what is asked for
MATCH_FOR_SYMBOLS = 0.2  # below this, a follow-up's words pick a file's symbols by chance
MATCH_OF_NEW_WORK = 0.5  # for a request to lead away from the files in hand
MATCH_OF_NEW_REPORT = 0.2
OPEN_AND_MEANT = 0.5  # the editor's file, for a task such as "explain this"; set by judgement

# Candidate claims. These bound the work of a call, whatever the ledger's size.

MOST_TASK_TERMS = 200
MOST_SEARCHED_TERMS = 48
MOST_POSTINGS = 1500
BY_WORDS = 10
RULES_BY_WORDS = 30  # a rule's words say less of whether it applies
RULES_BY_PATTERN = 15
BY_MEANING = 8
FROM_ARCHIVE = 3
BY_PLACE = 3  # for each file, symbol or folder; twice as many for the first start
BY_LINK = 3
STARTS_WITH_CLAIMS = 3  # how many starts are looked at for claims that are anchored there
LEAST_START_WITH_CLAIMS = 0.05
MOST_FOLLOWED = 4  # candidates whose anchors are followed to where their code is, which costs a parse

# Claims that were confirmed or opened in a task like this one. Set by judgement.

BY_LIKE_TASK = 3
LEAST_TERMS_OF_LIKE_TASK = 2
LEAST_COSINE_OF_LIKE_TASK = 0.45
SHARE_OF_LIKE_TASK = 0.8  # of the two tasks' cosine, which then stands in for the claim's own

# The weight of a term, beside its rarity.

FILLER_WEIGHT = 0.2  # a large ledger's statistics find filler; those of three claims can't
CJK_PAIR_WEIGHT = 0.7  # character pairs overlap
CJK_PARTICLE_WEIGHT = 0.1  # a pair across a word's edge means nothing
UNTRANSLATED = 0.5  # of a pair's weight, against a text that only the glossary's words can match
SHARE_OF_SYNONYM = 0.6
SHARE_OF_OTHER_FORM = 0.9
SHORTEST_STEM = 5  # that two forms of a word share, in a task that doesn't show its language
IMAGINED_CLAIMS = 30  # added to the count of claims, so that a tiny ledger's statistics don't swing

# The chance that a claim helps. These logistic weights are fitted by `python -m benchmarks.recall_fit`:
# see docs/benchmarks/recall.md.

WEIGHTS = {
    "bias": -5.0,
    "cosine": 6.25,  # of the task's and the claim's weighted terms
    "place": 4.4,  # the chance that its anchor is where the work is, on a log scale from 0 to 1
    "free": 2.7,  # there is no place to judge it by
    "named": 1.15,  # the task names its anchor
}
UNLIKELY_PLACE = 0.003  # where the log scale of `place` flattens out
PLACE_AS_GOOD_AS_FREE = 0.1
SHARE_OF_LESSER_SYMBOL = 0.3  # of its file's chance, for a symbol that is shown, but not first or spoken of
SHARE_OF_UNSHOWN_SYMBOL = 0.05
SHARE_OF_PASSED_OVER_SYMBOL = 0.02  # the task names another of its file
SYMBOLS_OF_SMALL_FILE = 10  # set by judgement

# The least chance that is told. It rises with the task's length, since a long report shares some words with
# many claims. It rises most for a claim on a whole file, which holds much that is not the task's concern.

BAR_OF_LINE = 0.18
BAR_OF_REPORT = 0.3
BAR_OF_REPORT_AND_FILE = 0.5
TERMS_OF_LINE = 10
TERMS_OF_REPORT = 30
SHARE_OF_BEST = 0.7  # beside a strong claim, a middling one is noise

# Set by judgement, since the fitting data has no pinned, linked, aged or embedded claims.

PREFERENCE_BONUS = 1.5  # a pinned or personal claim, or a skill, applies on less evidence
IMPORTANCE = 1.0  # in the order only: age changes a claim's rank, never whether it is told
LEAST_CHANCE_TO_BRING_LINKS = 0.4
LEAST_COSINE_OF_ARCHIVED = 0.35
EVEN_MEANING = 0.56  # the embeddings' cosine at even odds; any lower, and a task gets its neighbours' claims
MEANING_WEIGHT = 14.0

# The chance that a document's statement applies. Fitted by `python -m benchmarks.rule_files --fit`: see
# docs/benchmarks/rules.md.

RULE_WEIGHTS = {
    "bias": -3.26,
    "cosine": 3.35,
    "sentence": 4.25,  # the cosine of its best sentence
    "instructs": 1.17,  # the weight of the words that it shares, if it says what to do
    "activity": 1.14,  # its headings name the task's kind of work
    "covered": 1.33,  # the chance that the work is in a file that its patterns cover
    "not covered": -1.16,
    "on named code": 2.11,
    "has code": 0.35,
}
BAR_OF_RULE = 0.2  # for a task of one line
BAR_OF_ONE_WORD = 0.4
BAR_OF_REPORT_AND_RULE = 0.45
SHARE_OF_BEST_RULE = 0.35  # several rules often apply at once
NOT_COVERED = 0.1
GROUNDS_ALONE = 0.3  # with one word in common: the share of the task that its headings or patterns cover
MOST_DESCRIPTIONS = 1  # beside an instruction
LIKENESS_OF_REPEAT = 0.7  # the share of its terms that a statement has in common with one that is told

# Claims that an ingest derived from commits must clear higher bars. Set by reading Worksets: see
# docs/benchmarks/recall.md.

BAR_OF_COMMIT = 0.5
COMMIT_COSINE_ALONE = 0.5  # from which a commit is told whatever its place
COMMIT_COSINE = 0.3
COMMIT_COSINE_AT_ITS_PLACE = 0.2
COMMIT_PLACE = 0.85  # from which the work is at the commit's very place

# Claims that a command, an error or an edit calls for. Set by reading what `python -m benchmarks.episodes`
# serves: see docs/benchmarks/moments.md.

MOST_WITH_CUES = 5000  # the claims that were changed last
MOST_UNCROWDED = 30  # stored claims; among more, it takes more than one word or a file in common
MOST_COUNTED_FOR_A_CROWD = 120  # the claims that were changed last
MOST_TERMS_FOR_ONE_WORD = 2  # of a task, for one of them to bring a claim out of a crowd
LEAST_CHANCE_IN_A_CROWD = {2: 0.7, 3: 0.5, 4: 0.35}  # by the words in common; one alone is never enough
LEAST_CHANCE_OF_NAMED = 0.8  # for a claim whose code the prompt names
MOST_AT_A_STEP = 3
SHARE_OF_BEST_CUE = 0.6
MOST_LOOSE_CUES = 2  # claims that name only a command's program
SHARE_OF_QUOTE = 0.7  # of its words, by weight, that the output must have
WEIGHT_OF_COMMON_WORD = 0.2  # such as "error" or "found"; any other weighs 1
WEIGHT_OF_UNMARKED = 1.6  # that words in a row need, to count as a quotation
WEIGHT_OF_SURE_ERROR = 2.0  # from which a claim is told even though the command succeeded

# Pages, by the sum of their signs. Set by judgement.

BAR_OF_PAGE = 1.5
PAGE_NAMED = 3.0
PAGE_TAGGED = 2.0
PAGE_ABOUT_START = 2.5  # less 1 for the second start, and less 0.5 for a page about its folder
PAGE_HOLDS_CLAIM = 0.75  # for each of up to two claims that the Workset shows
STARTS_WITH_PAGES = 2  # further down, a file is too often the wrong one
LEAST_NEWS_OF_PAGE = 2  # statements that the Workset doesn't already show

# Earlier passages. The first group bounds the work of a call, whatever the store's size.

PASSAGES_BY_WORDS = 24
PASSAGES_BY_PLACE = 3  # for each likely symbol or file
SYMBOLS_WITH_PASSAGES = 5
MOST_PASSAGE_POSTINGS = 1200

SECONDS_BETWEEN_SWEEPS = 60  # of the transcripts, in the background
SECONDS_OF_A_PAUSE = 600
SECONDS_OF_CATCHING_UP = 0.5

IMAGINED_PASSAGES = 100  # as with claims
EVERYDAY_WEIGHT = 0.35
SYNONYM_WEIGHT = 0.8
FAR_WEIGHT = 0.5  # of a term that only a more distant turn has

# The chance that a passage bears on the task. These logistic weights are fitted by
# `python -m benchmarks.earlier_fit`: see docs/benchmarks/earlier.md.
PASSAGE_WEIGHTS = {
    "bias": -11.26,
    "commit": -1.46,
    "firmness": 2.11,
    "age": -5.2,
    "standout": 11.93,
    "wide": -2.04,
    "cosine": 5.12,
    "elsewhere": -2.5,
    "task_length": 1.04,
    "undone": 2.07,
    "file": 0.73,
    "long": -1.28,
    "long_symbol": 1.82,
    "long_settled": 1.34,
    "long_task": -1.17,
}
TERMS_OF_A_LONG_THREAD = 90
SENTENCES_OF_LONG_TALK = 70  # in the turns around a passage
LEAST_USUAL_COSINE = 0.12
AMENDMENT_WEIGHTS = {
    "bias": -15.27,
    "settled": 1.99,
    "task": 1.53,
    "same_words": 5.45,
    "commit": -5.15,
    "reverses": 2.3,
    "firmness": 1.7,
    "standout": 11.68,
    "cosine": 4.25,
    "long": -3.66,
    "symbol": 0.76,
}
BAR_OF_AMENDMENT = 0.14  # low, since a rule without its amendment is a wrong line
BAR_OF_AMENDED = 0.4  # for the older rule to follow one that was found
BAR_OF_PASSAGE = 0.18
HIGHER_BAR_IF_LONG = 0.22  # added for the longest threads, whose quotations more often miss the point
COSINE_OF_TOPIC = 0.125  # of a long thread with the conversation's task, for a follow-up to quote it
SHARE_ASKED_FOR = 0.5  # of the terms of a search, or of a question about what was decided
SHARE_OF_BEST_PASSAGE = 0.6
QUOTE_WIDTHS = (
    1.7,
    0.9,
)  # the most characters of the first and second quotation, for each token of the budget
LEAST_WORTH = 0.16  # of a sentence

# For a passage to be told when its function is opened or edited. Set by judgement.
FIRMNESS_OF_PASSAGE_AT_STEP = 0.35
TIE_OF_PASSAGE_AT_STEP = 0.6
DAYS_OF_COMMIT_AT_STEP = 365  # before the latest commit
MOST_UNCROWDED_PASSAGES = 2  # sources; where there are more, one must also match the task this well:
COSINE_OF_PASSAGE_AT_EDIT = 0.15
COSINE_OF_PASSAGE_AT_READ = 0.25
