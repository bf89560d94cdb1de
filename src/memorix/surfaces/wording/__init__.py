"""The sentences that every surface shows: plain functions from an operation's result to text."""
