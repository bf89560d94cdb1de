"""The TypeScript Memorix's MCP tools, translated to our operations."""
