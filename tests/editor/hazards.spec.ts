import { example, expect, SERVER, test } from "./rig";

const stale = example("hazards/stale-generation/broken");
const lineOf = (part: string) =>
  stale["Protocol.tla"].split("\n").findIndex((line) => line.includes(part)) + 1;

test("a stale read, from the editor to its trace and the topology", async ({ machine, vscode }, testInfo) => {
  machine.write(stale);
  machine.putOnPath("interlock", SERVER);
  await vscode.launch("Protocol.tla");
  await vscode.expectVerdict("violated");
  const { view, page } = vscode;
  const press = (name: string) => view.getByRole("button", { name }).click();
  const state = (name: string) => view.getByRole("region", { name });
  const picture = (name: string) => page.screenshot({ path: testInfo.outputPath(`${name}.png`) });
  const line = lineOf("commit(budget, left - 30)");

  await test.step("the standard macros open folded", async () => {
    await expect(vscode.editor).toContainText("Standard macros");
    await expect(vscode.editor).not.toContainText("macro read");
    await picture("folded");
  });

  await test.step("commit offers the store, and a dot its field", async () => {
    const offered = vscode.suggestions().locator(".label-name");
    await vscode.replaceLine(line, "commit");
    await page.keyboard.type("(");
    await expect(offered).toHaveText(["budget"]);
    await page.keyboard.press("Enter");
    await page.keyboard.insertText(", budget");
    await page.keyboard.type(".");
    await expect(offered).toHaveText(["value"]);
    await page.keyboard.press("Escape");
    await vscode.replaceLine(line, "commit(budget, left - 30);");
    await vscode.save();
    expect(machine.read("Protocol.tla")).toBe(stale["Protocol.tla"]);
  });

  await test.step("hover tells who reads and writes the store", async () => {
    await page.keyboard.press("Home");
    for (const _ of "commit(b") await page.keyboard.press("ArrowRight");
    await vscode.runCommand("Show or Focus Hover");
    await expect(page.locator(".monaco-hover:visible")).toContainText(`hotels commits at line ${line}`);
    await picture("hover");
    await page.keyboard.press("Escape");
  });

  await test.step("the trace shows the read going stale", async () => {
    await vscode.expectVerdict("violated");
    await vscode.traceItem.click();
    await expect(view.locator(".lane.record")).toHaveText("budgetstore");
    await expect(view.locator(".chip")).toHaveText(["100", "100", "40", /has a stale read of budget/, "70"]);
    await expect(state("Stores")).toContainText("budget40");
    await expect.poll(async () => (await vscode.pointedOut()).highlighted).toEqual([line]);
    await picture("trace");
  });

  await test.step("what if hotels commits first", async () => {
    await press("Previous");
    await press("Previous");
    await press("What if…");
    await press("hotels commits 70 to budget");
    await expect(state("Who relies on what")).toContainText("flightshas a stale read of budget: 100");
    await picture("what-if");
    await press("flights commits 40 to budget");
    await expect(view.getByRole("heading", { level: 1 })).toContainText(
      "flights commits to budget on a stale",
    );
    await page.locator(".tab", { hasText: "Trace:" }).click({ button: "middle" });
    await expect(page.locator("iframe.webview")).toHaveCount(0);
  });

  await test.step("the topology has stores and tools, with their users", async () => {
    await vscode.runCommand("Interlock: Show Topology");
    await expect(view.getByRole("button", { name: "budget: store; read by flights, hotels" })).toBeVisible();
    await expect(view.locator(".two-way")).toHaveCount(2);
    await picture("topology");
    machine.write(example("refund/fixed"));
    await expect(view.getByRole("button", { name: "pay: idempotent tool; may time out" })).toContainText(
      "used by cashier",
    );
    await picture("refund");
  });
});
