import { example, expect, SERVER, test } from "./rig";

const hedged = example("hedged-search");
const lineOf = (part: string) =>
  hedged["Protocol.tla"].split("\n").findIndex((line) => line.includes(part)) + 1;

test("a stress test, from a budget to the faults in the trace", async ({ machine, vscode }, testInfo) => {
  machine.write(hedged);
  machine.putOnPath("interlock", SERVER);
  await vscode.launch("Protocol.tla");
  await vscode.expectVerdict("verified");
  const { view, page } = vscode;
  const summary = view.getByRole("region", { name: "Stress test" });
  const row = (target: string) =>
    summary.getByRole("row").filter({ has: view.getByRole("rowheader", { name: target, exact: true }) });
  const faults = view.getByRole("option", { name: "An injected fault" });
  const stress = async (budget: string) => {
    await vscode.runCommand("Interlock: Stress Test");
    await vscode.answer("Stress Test", budget);
  };
  const picture = (name: string) => page.screenshot({ path: testInfo.outputPath(`${name}.png`) });

  await test.step("nothing within a small budget breaks it", async () => {
    await stress("1");
    await expect(summary).toContainText("No faults within a budget of 1 break it.");
    await expect(row("results").getByRole("cell")).toHaveText(["contained", "contained", "contained"]);
    await expect(row("answers").getByRole("cell")).toHaveText(["ruled out", "ruled out", "impossible"]);
    await expect(view.getByRole("listbox")).toBeHidden();
    await picture("contained");
  });

  await test.step("the cheapest break is a trace with its faults marked", async () => {
    await stress("2");
    await expect(summary).toContainText("The cheapest way to break it costs 2");
    await expect(faults).toHaveText([/fault: drop/, /fault: drop/]);
    await expect
      .poll(async () => (await vscode.pointedOut()).marks["planner is stuck"])
      .toBe(lineOf("receive(answers"));
    await picture("cheapest");
  });

  await test.step("a single fault that breaks it opens its own trace", async () => {
    await row("picker").getByRole("button", { name: "deadlock" }).click();
    await expect(faults).toHaveText([/fault: crash/]);
    await expect(view.getByRole("region", { name: "Agents" })).toContainText("pickercrashed at");
    await picture("crash");
    await summary.getByRole("button", { name: "Back to the cheapest" }).click();
    await expect(faults).toHaveCount(2);
  });

  await test.step("an edit makes the result stale, and the unsaved text can be stressed", async () => {
    await page.locator(".tab", { hasText: "Protocol.tla" }).click();
    await vscode.replaceLine(lineOf("send(answers,"), "skip;");
    await expect(view.getByRole("alert")).toContainText("The files have changed");
    await expect.poll(() => vscode.pointedOut()).toEqual({ highlighted: [], marks: {} });
    await view.getByRole("button", { name: "Stress it again" }).click();
    await expect(summary).toContainText("It goes wrong with no fault at all.");
    await expect(view.getByRole("heading", { level: 1 })).toContainText("planner waits forever");
    await expect(view.getByRole("alert")).toBeEmpty();
  });
});
