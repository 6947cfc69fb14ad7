import { execFileSync } from "node:child_process";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { example, expect, SERVER, test, VENV_BIN } from "./rig";

const review = example("review");
const lineOf = (part: string) =>
  review["Protocol.tla"].split("\n").findIndex((line) => line.includes(part)) + 1;

const DEADLOCKING = `
import asyncio
from interlock import Monitor

async def main():
    async with Monitor.open(".", record="whole.jsonl", force=True) as monitor:
        writer, editor = monitor.agent("writer"), monitor.agent("editor")
        await writer.acquire_lock("page")
        await editor.acquire_lock("index")
        await writer.send_message("drafts", "draft")
        await asyncio.gather(editor.acquire_lock("page"), writer.acquire_lock("index"))

asyncio.run(main())`;

test("a recording opens in the trace view, and is followed", async ({ machine, vscode }, testInfo) => {
  machine.write({ ...review, "chat.jsonl": '{"role": "user"}\n' });
  machine.putOnPath("interlock", SERVER);
  execFileSync(join(VENV_BIN, "python"), ["-c", DEADLOCKING], { cwd: machine.project });
  const whole = machine.read("whole.jsonl");
  const startOf = (step: number) => whole.indexOf(`{"step":${step},`);
  const grow = (text: string) => appendFileSync(join(machine.project, "run.jsonl"), text);
  grow(whole.slice(0, startOf(3)));

  await vscode.launch("run.jsonl");
  const { view, page } = vscode;
  const heading = view.getByRole("heading", { level: 1 });
  const picture = (name: string) => page.screenshot({ path: testInfo.outputPath(`${name}.png`) });

  await test.step("only a recording is offered", async () => {
    await expect(vscode.lens("Show Trace")).toBeVisible();
    await vscode.open("chat.jsonl");
    await vscode.runCommand("Interlock: Show Trace");
    await expect(vscode.notification("Open an Interlock ir.json")).toBeVisible();
    await expect(vscode.lens("Show Trace")).toBeHidden();
    await vscode.open("run.jsonl");
    await vscode.lens("Show Trace").click();
    await expect(heading).toContainText("The run has not ended");
    await expect(view.getByText("Step 2 of 2")).toBeVisible();
    await expect(view.getByRole("button", { name: "What if" })).toBeHidden();
  });

  await test.step("it keeps to the end, and says when a line is torn", async () => {
    grow(whole.slice(startOf(3), startOf(5) + 20));
    await expect(view.getByText("Step 4 of 4")).toBeVisible();
    await expect(view.getByRole("alert")).toContainText("Line 6 breaks off");
    await picture("growing");
  });

  await test.step("it stays at a step that the user has picked", async () => {
    await view.getByRole("option", { name: /^2\. / }).click();
    grow(whole.slice(startOf(5) + 20));
    await expect(heading).toContainText("each wait for a lock that the other holds");
    await expect(view.getByText(/^Step 2 of \d+$/)).toBeVisible();
    await expect(view.getByRole("alert")).toBeEmpty();
    await expect(view.getByRole("option", { name: "(rejected)" }).first()).toBeVisible();
  });

  const stuckAt = async () => (await vscode.pointedOut()).marks["writer is stuck"];
  const goToWait = () => view.getByRole("button", { name: "writer waits for index" }).click();

  await test.step("it points at the workspace's own lines", async () => {
    await goToWait();
    await expect.poll(stuckAt).toBe(lineOf("w_index:") + 1);
    await expect(vscode.editor).not.toHaveAttribute("data-uri", /^interlock-recorded/);
    await picture("deadlock");
  });

  await test.step("once that has changed, it points at the recorded text", async () => {
    await vscode.expectVerdict("violated");
    machine.write({ "Protocol.tla": `\n\n\n${review["Protocol.tla"]}` });
    await expect.poll(() => vscode.pointedOut()).toEqual({ highlighted: [], marks: {} });
    await goToWait();
    await expect(vscode.editor).toHaveAttribute("data-uri", /^interlock-recorded/);
    await expect.poll(stuckAt).toBe(lineOf("w_index:") + 1);
    await expect(view.getByRole("alert")).toContainText("read-only copy");
    await vscode.editor.click();
    await expect(vscode.language).toContainText("Interlock Protocol");
    await picture("recorded-text");
  });
});
