import { existsSync } from "node:fs";
import { join } from "node:path";
import { example, expect, SERVER, test } from "./rig";

const review = example("review");
const lineIn = (text: string, part: string) => text.split("\n").findIndex((line) => line.includes(part)) + 1;
const lineOf = (label: string) => lineIn(review["Protocol.tla"], `${label}:`);

test("the views, from a deadlock to a new workspace", async ({ machine, vscode }) => {
  machine.write(review);
  machine.putOnPath("interlock", SERVER);
  await vscode.launch("Protocol.tla");
  const { view, page } = vscode;
  const caption = view.getByRole("heading", { level: 1 });
  const press = (name: string | RegExp) => view.getByRole("button", { name }).click();
  const state = (name: string) => view.getByRole("region", { name });
  const closeView = async () => {
    await page.locator(".tab", { hasText: /Trace:|Topology:/ }).click({ button: "middle" });
    await expect(page.locator("iframe.webview")).toHaveCount(0);
  };

  await test.step("the status item names the engines, and opens the trace at its end", async () => {
    await expect(vscode.verdict).toHaveText("Interlock: violated (explorer + TLC)");
    await vscode.traceItem.click();
    await expect(caption).toContainText("writer and editor each wait");
    await expect
      .poll(() => vscode.pointedOut())
      .toEqual({
        highlighted: [lineOf("e_index") + 1],
        marks: { "writer is stuck": lineOf("w_index") + 1, "editor is stuck": lineOf("e_page") + 1 },
      });
  });

  await test.step("the editor and the state follow the keyboard, and a click goes to the line", async () => {
    await page.keyboard.press("ArrowLeft");
    await expect(state("Changed by step 1")).toContainText("pagefree → held by writer");
    await expect(state("Locks")).toContainText("indexfree");
    await expect
      .poll(() => vscode.pointedOut())
      .toEqual({
        highlighted: [lineOf("w_page") + 1],
        marks: { writer: lineOf("w_index"), editor: lineOf("e_index") },
      });
    await view.getByRole("option", { name: "2. editor" }).click();
    await page.locator(".tab", { hasText: "Protocol.tla" }).click();
    await expect(vscode.cursor).toContainText(`Ln ${lineOf("e_index") + 1},`);
  });

  await test.step("what if the writer takes both locks", async () => {
    await press("Previous");
    await press("What if…");
    await expect(view.getByRole("button", { name: "editor acquires index" })).toContainText(
      "as in the trace",
    );
    await press("writer acquires index");
    await expect(view.getByRole("button", { name: "editor waits for index" })).toBeVisible();
    await expect(state("Locks")).toContainText("indexheld by writer");
    await expect.poll(async () => (await vscode.pointedOut()).highlighted).toEqual([lineOf("w_index") + 1]);

    await press("Undo");
    await press("editor acquires index");
    await expect(caption).toContainText("deadlock");
    await press("Back to the trace");
    await expect(view.getByText("Step 1 of 2")).toBeVisible();
  });

  await test.step("an edit makes the trace stale, and the new one is offered", async () => {
    await page.locator(".tab", { hasText: "Protocol.tla" }).click();
    await vscode.replaceLine(lineOf("w_page"), "w_think: skip; w_page:");
    await expect(view.getByRole("alert")).toContainText("The files have changed");
    await expect.poll(() => vscode.pointedOut()).toEqual({ highlighted: [], marks: {} });
    await press("What if…");
    await expect(view.getByRole("alert")).toContainText("cannot go on");
    await press("Show the new trace");
    await expect(view.getByText("Step 3 of 3")).toBeVisible();
    await expect(view.getByRole("alert")).toBeEmpty();
  });

  await test.step("the lens and the diagnostic open it too", async () => {
    await closeView();
    await vscode.goToLine(lineOf("w_index") + 1);
    await vscode.lens("Show how this happens").click();
    await expect(caption).toContainText("deadlock");
    await closeView();
    await vscode.goToLine(lineOf("w_index") + 1);
    await vscode.quickFix("Show how this happens");
    await expect(caption).toContainText("deadlock");
    await closeView();
    await vscode.save();
  });

  await test.step("the topology follows ir.json, and outlasts a slip in it", async () => {
    const line = lineIn(review["ir.json"], '"reviews"');
    const declaration = review["ir.json"].split("\n")[line - 1]?.trim() ?? "";
    await vscode.runCommand("Interlock: Show Topology");
    await expect(view.getByRole("button", { name: "page: lock, used by writer, editor" })).toBeVisible();
    await press("channel reviews, from editor to writer");
    await page.locator(".tab", { hasText: "ir.json" }).click();
    await expect(vscode.cursor).toContainText(`Ln ${line},`);

    const edited = view.getByRole("button", { name: "<b>spike</b>" });
    await vscode.replaceLine(line, declaration.replace('"accept"', '"<b>spike</b>", "accept"'));
    await expect(edited).toContainText("<b>spike</b>");
    await vscode.replaceLine(line, "oops");
    await expect(view.getByRole("alert")).toContainText("last good picture");
    await expect(edited).toBeVisible();
    await closeView();
  });

  await test.step("the walkthrough makes a workspace, but never over another", async () => {
    // A narrow walkthrough hides its pages.
    await vscode.runCommand("View: Close Primary Side Bar");
    await vscode.openWalkthrough("Get Started with Interlock");
    const create = page.locator(".getting-started-step").getByText("New Workspace", { exact: true });
    await expect(view.getByText("A workspace is three files")).toBeVisible();
    await create.click();
    await vscode.answer("New Interlock workspace", ".");
    await expect(vscode.notification("already exists")).toBeVisible();
    await create.click();
    await vscode.answer("New Interlock workspace", "my team");
    await vscode.expectVerdict("verified");
    expect(existsSync(join(machine.project, "my team", "ir.json"))).toBe(true);
    await expect(vscode.traceItem).toBeHidden();
  });

  await test.step("a protocol with no fault can be walked to its end", async () => {
    await vscode.runCommand("Notifications: Clear All Notifications");
    await vscode.lens("Walk through a run").click();
    await expect(view.getByRole("button", { name: "Undo" })).toBeDisabled();
    const options = state("What happens next?").getByRole("button");
    for (let steps = 1; (await options.count()) > 0; steps++) {
      await options.first().click();
      await expect(view.getByText(`Step ${steps} of ${steps}`)).toBeVisible();
    }
    await expect(caption).toContainText("This run ends well");
  });
});
