"""Turns a task into a Workset: where to start, what memory knows, and how to verify, within a budget.

Read `pipeline.build_workset` first. `task` reads the task, `lines` has the type of each section's lines,
and `tuning` has the numbers. `budget` chooses the lines that fit, and `context` has the operations that
serve them. `reminders` has the lines that hooks give without a task: the `standing` rules, and the
claims whose `cues` a step has met.
"""
