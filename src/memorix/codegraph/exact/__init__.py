"""Look-ups that have one right answer: where a name is defined and used, and which line holds a message.

The index says which files may hold it, and those files are then read. Nothing here is ranked or guessed.
"""
