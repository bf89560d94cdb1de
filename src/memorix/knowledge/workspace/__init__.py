"""The folder of Markdown that people edit too: pages, workflows, and the review of changes."""
