- id: memorix-check
  name: memorix check
  description: Fails if a claim is changed, gone or disputed.
  entry: memorix check --strict
  language: python
  pass_filenames: false
  always_run: true

# A reference breaks when the code changes, so this runs whether or not the document is in the commit.
- id: memorix-check-docs
  name: memorix check (documents)
  description: Fails if a document names a path, symbol or command that is gone. Name the documents in `args`.
  entry: memorix check
  args: [AGENTS.md]
  language: python
  pass_filenames: false
  always_run: true

- id: memorix-lint
  name: memorix knowledge lint
  description: Fails if the versioned workspace has an error, such as a broken link.
  entry: memorix knowledge lint
  language: python
  pass_filenames: false
  always_run: true
