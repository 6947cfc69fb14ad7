from tests.lsp.editor import started
from tests.lsp.test_views import ask
from tests.runtime.recording.runs import SALE, lay_out, recorded, shop


async def test_a_recording_is_followed_and_outlives_its_workspace(tmp_path):
    file = recorded(lay_out(tmp_path, shop()) / "run.jsonl", SALE)
    whole = file.read_bytes()
    file.write_bytes(whole[: whole.index(b'{"step":3') + 5])
    async with started() as editor:
        shown = await ask(editor, "recording", file)
        assert (len(shown.trace.steps), shown.workspace) == (2, tmp_path.as_uri())
        assert shown.remarks[0].startswith("Line 4 breaks off")

        file.write_bytes(whole)
        lay_out(tmp_path, shop(effect="idempotent"))
        shown = await ask(editor, "recording", file, follow=True)
        assert (shown.trace.caption.label, shown.remarks, shown.workspace) == ("finished", [], None)
        assert [each.text for each in shown.files] == [source.text for source in shop().sources]

        recorded(file, SALE[:1])
        assert len((await ask(editor, "recording", file, follow=True)).trace.steps) == 1
        file.write_text("{}\n")
        assert "is not a recording" in (await ask(editor, "recording", file, follow=True)).problem
