"""Diagnoses of the workflows that are open. `docs/workflows-editor.md` describes the messages."""
