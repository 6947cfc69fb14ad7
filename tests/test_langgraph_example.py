import os
import subprocess
import sys
from pathlib import Path

from interlock.runtime.recording import Reader

EXAMPLE = Path(__file__).parent.parent / "examples" / "langgraph-newsroom" / "newsroom.py"


def test_the_newsroom_finishes_after_a_revision(tmp_path):
    # With these set, LangChain would send traces to a service.
    env = {
        name: value for name, value in os.environ.items() if not name.startswith(("LANGSMITH_", "LANGCHAIN_"))
    }
    command = sys.executable, EXAMPLE, tmp_path / "run.jsonl"
    said = subprocess.run(command, env=env, stdout=subprocess.PIPE, text=True, check=True, timeout=120).stdout
    assert "news: The bridge reopens. Source: the council." in said
    assert said.endswith("finished, with 0 calls rejected\n")
    sends = [each.arguments for each in Reader(tmp_path / "run.jsonl") if each.operation == "send_message"]
    assert [each["label"] for each in sends if each["channel_id"] == "to_news"] == ["revise", "accept"]
