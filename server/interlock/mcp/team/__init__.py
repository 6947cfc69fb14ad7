"""The monitor over MCP, for a team of running agents. docs/serve.md says what is guaranteed."""
