"""Stands in for the TypeScript Memorix, which "it" and "its" mean in this package. Loaded on demand.

| Loaded by | For | Module |
| --- | --- | --- |
| The MCP server | a profile, a tool that we lack, or one of its arguments | `tools.profiles` |
| The CLI | an option that a command lacks | `flags` |
| The settings | a table or key of `memorix.toml` that we lack | `settings` |
| `import` | a file that is not in a format of ours | `importer.importing` |
| `setup` and `uninstall` | what its setup left in agents' settings | `leftovers` |
"""
