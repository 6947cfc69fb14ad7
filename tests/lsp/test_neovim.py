"""The configuration in docs/neovim.md, run by a real Neovim."""

import json
import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
NVIM = shutil.which("nvim", path=CACHE / "interlock-tests" / "nvim-0.12.0" / "bin") or shutil.which("nvim")

SESSION = """
local seen = {}
local function wait(what, condition)
  assert(vim.wait(90000, condition, 20), "timed out waiting for " .. what)
end
local function attached()
  return #vim.lsp.get_clients({ bufnr = 0, name = "interlock" }) > 0
end

vim.cmd.edit("other.json")
local other = vim.api.nvim_get_current_buf()
for _, name in ipairs({ "ir.json", "Protocol.cfg", "Protocol.tla" }) do
  vim.cmd.edit(name)
  wait(name, attached)
end
seen.other = #vim.lsp.get_clients({ bufnr = other })
wait("the verdict", function() return vim.g.interlock == "violated" end)
seen.code = vim.diagnostic.get(0, { severity = vim.diagnostic.severity.ERROR })[1].code

vim.fn.search([[send(reviews, "\\zsaccept]])
local params = vim.lsp.util.make_position_params(0, vim.lsp.get_clients()[1].offset_encoding)
local _, answer = next(vim.lsp.buf_request_sync(0, "textDocument/completion", params, 90000))
seen.labels = vim.tbl_map(function(item) return item.label end, answer.result)

vim.fn.search([[send(\\zsdrafts]])
vim.lsp.buf.rename("inbox")
wait("the rename", function() return vim.fn.search("send(inbox", "n") > 0 end)
vim.cmd.wall()

vim.cmd.edit("../new/ir.json")
wait("the missing protocol", function() return #vim.diagnostic.get(0) > 0 end)
vim.lsp.buf.code_action({ apply = true })
wait("the fix", function() return #vim.fn.getbufinfo({ bufmodified = 1 }) == 2 end)
vim.cmd.wall()
vim.fn.writefile({ vim.json.encode(seen) }, "seen.json")
"""


@pytest.mark.skipif(NVIM is None, reason="Neovim is not installed")
def test_the_documented_configuration_works(tmp_path):
    (lua,) = re.findall(r"```lua\n(.*?)```", (ROOT / "docs" / "neovim.md").read_text("utf-8"), re.DOTALL)
    project = shutil.copytree(ROOT / "examples" / "review", tmp_path / "review")
    new = shutil.copytree(project, tmp_path / "new", ignore=shutil.ignore_patterns("Protocol.*"))
    (tmp_path / "init.lua").write_text(lua, "utf-8")
    (tmp_path / "session.lua").write_text(SESSION, "utf-8")
    homes = {f"XDG_{kind}_HOME": str(tmp_path) for kind in ("CONFIG", "DATA", "STATE", "CACHE")}
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])

    run = subprocess.run(
        [NVIM, "--headless", "-n", "-u", "../init.lua", "-c", "luafile ../session.lua", "-c", "qall!"],
        cwd=project,
        env=os.environ | homes | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
    )

    assert (project / "seen.json").exists(), run.stderr
    seen = json.loads((project / "seen.json").read_text())
    assert seen == {"other": 0, "code": "deadlock", "labels": ["accept", "revise"]}
    assert '"id": "inbox"' in (project / "ir.json").read_text()
    assert "drafts = <<>>" in (new / "Protocol.tla").read_text()
    assert "drafts" not in (project / "Protocol.tla").read_text()
