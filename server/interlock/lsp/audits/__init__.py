"""Audits of the runs that are open in the editor. `docs/audit-editor.md` describes the messages."""
