/** The trace view in a plain browser, as `interlock trace` writes it. */

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Locator, Page } from "@playwright/test";
import { expect, ROOT, SERVER, test, VENV_BIN } from "./rig";

let folder: string;
let complaints: string[];

test.beforeAll(() => {
  folder = mkdtempSync(join(tmpdir(), "interlock-"));
  execFileSync(SERVER, ["trace", join(ROOT, "examples", "review"), "--engine=explorer"], { cwd: folder });
  execFileSync(join(VENV_BIN, "python"), ["-m", "tests.editor.pages", folder], { cwd: ROOT });
});
test.afterAll(() => rmSync(folder, { recursive: true }));
test.afterEach(() => expect(complaints).toEqual([]));

/** Any error, breach of the page's policy or request for another file fails the test. */
async function open(page: Page, name: string): Promise<void> {
  const address = pathToFileURL(join(folder, `${name}.html`)).href;
  complaints = [];
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("console", (message) => complaints.push(message.text()));
  page.on("request", (request) => request.url() !== address && complaints.push(request.url()));
  await page.goto(address);
}

const selected = (page: Page) => page.getByRole("option", { selected: true });
const state = (page: Page, name: string) => page.getByRole("region", { name });
const box = (part: Locator) =>
  part.evaluate((element) => element.getBoundingClientRect().toJSON() as DOMRect);

test("a deadlock opens on who waits for whom", async ({ page }) => {
  await open(page, "trace");
  await expect(page.getByRole("heading", { name: "writer → editor → writer" })).toBeInViewport();
  await expect(page.locator(".cycle")).toHaveCount(2);
  await expect(page.locator(".hold")).toHaveText(["writer holds page", "editor holds index"]);
  await expect(page.locator(".source mark")).toHaveText(["◀ writer is stuck", "◀ editor is stuck"]);
  await page.getByRole("button", { name: "editor waits for page" }).click();
  await expect(page.locator(".source [aria-current]")).toContainText("acquire_lock(page);◀ editor");
});

test("the keyboard, the buttons and play move the step, the state and the source", async ({ page }) => {
  await page.clock.install();
  await open(page, "trace");
  await page.clock.pauseAt(Date.now() + 3_600_000);
  await page.keyboard.press("Home");
  await expect(selected(page)).toHaveAccessibleName("Start");
  await page.keyboard.press("ArrowDown");
  await expect(selected(page)).toHaveAccessibleName(/1\. writer acquires page, line \d+/);
  await expect(page.locator(".state section").first()).toHaveText(
    "Changed by step 1pagefree → held by writer",
  );
  await expect(page.locator(".source [aria-current]")).toHaveText("acquire_lock(page);");

  for (const [name, position] of Object.entries({ Last: 2, Previous: 1, First: 0, Next: 1 })) {
    await page.getByRole("button", { name }).click();
    await expect(page.getByRole("slider")).toHaveValue(String(position));
  }
  await page.getByRole("option", { name: "2. editor" }).click();
  await page.keyboard.press("Space");
  await expect(page.getByText("Step 0 of 2")).toBeVisible();
  await expect(page.getByRole("button", { name: "Pause" })).toBeVisible();
  await page.clock.runFor(5000);
  await expect(page.getByText("Step 2 of 2")).toBeVisible();
  await expect(page.getByRole("button", { name: "Play" })).toBeVisible();
});

test("an arrow joins a send to its receive, and unread messages hang", async ({ page }) => {
  await open(page, "mail");
  const read = page.locator(".message:not(.unread)");
  await expect(read).toHaveText(['"one" on mail']);
  await expect(page.locator(".message.unread")).toHaveText(['"two" on mail', '"one" on mail']);
  await expect(page.locator(".message.fatal")).toHaveText('"two" on mail');
  const arrow = await box(read);
  const rows = { 'a sends "one"': arrow.top, 'b receives "one"': arrow.bottom };
  for (const [name, y] of Object.entries(rows)) {
    const row = await box(page.getByRole("option", { name }).first());
    expect(y).toBeGreaterThan(row.top);
    expect(y).toBeLessThan(row.bottom);
  }
  await expect(state(page, "Channels")).toContainText('mail"two", "one"');
});

test("the state is true after plain assignments to a queue and to locks", async ({ page }) => {
  await open(page, "assigned");
  await expect(state(page, "Channels")).toContainText('mail"two", "one"');
  await expect(state(page, "Locks")).toContainText('doorheld by bgate"jammed"');
});

test("an endless run shows its fatal step and its loop", async ({ page }) => {
  await open(page, "loop");
  await expect(page.getByRole("option", { name: "goes wrong here" })).toContainText("acquires slots");
  await expect(page.getByRole("heading", { name: "repeats for ever" })).toBeVisible();
  await expect(state(page, "Counters")).toContainText("1 free; held by a");
});

const HAZARDS = {
  "stale-generation": ["100", "100", "40", "hotels has a stale read of budget: 100", "70"],
  "causal-cascade": [
    '"lisbon" (not final)',
    '"lisbon"',
    "retracted",
    "scout rests on a retracted write to plan",
    "booker rests on a retracted write to plan",
    'ran "offsite"',
    "book_venue rests on a retracted write to plan",
  ],
  "effect-reordering": ['"v2" pending', 'ran "v2"'],
  "phantom-tool": [
    "chosen",
    "changed",
    "assistant chose search before it was changed",
    '"hotels" did not run',
  ],
  "duplicate-effect": ['ran "invoice-7"', "no answer", 'ran "invoice-7" again'],
};

for (const [code, chips] of Object.entries(HAZARDS)) {
  test(`${code} can be read off the diagram`, async ({ page }) => {
    await page.setViewportSize({ width: 460, height: 1100 });
    await open(page, code);
    await expect(page.locator(".chip")).toHaveText(chips);
    const cut = await page
      .locator(".chip")
      .evaluateAll((all) => all.filter((c) => c.scrollWidth > c.clientWidth).length);
    expect(cut).toBe(0);
    await expect(page.getByRole("option", { name: "goes wrong here" }).locator(".at-fault")).toBeInViewport();
  });
}

test("giving up has a mark, and a tool named like an agent has its own lane", async ({ page }) => {
  await open(page, "namesakes");
  await expect(page.locator(".clock")).toHaveCount(1);
  const [agent, tool] = [await box(page.locator(".lane").first()), await box(page.locator(".lane.record"))];
  expect(tool.left).toBeGreaterThan(agent.right);
  expect((await box(page.locator(".chip"))).left).toBeGreaterThan(agent.right);
  await expect(state(page, "Tools")).toContainText('"k"');
});

test("users' text stays text", async ({ page }) => {
  await open(page, "markup");
  for (const part of [
    "h1",
    ".caption p",
    ".lane",
    ".label",
    ".lane.record",
    ".chip",
    ".wait",
    ".state dt",
    ".source h2",
    ".source code",
  ]) {
    await expect(page.locator(part).first()).toContainText("</script><img src=x><!-- & $&");
  }
  await expect(page).toHaveTitle(/<img src=x>/);
  await expect(page.locator("img")).toHaveCount(0);
});

test("it follows the system's light and dark", async ({ page }) => {
  await open(page, "trace");
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(255, 255, 255)");
  await page.emulateMedia({ colorScheme: "dark" });
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(27, 29, 33)");
});

test("with 2,000 steps and 20 agents, the step and its agent stay in sight", async ({ page }) => {
  await page.setViewportSize({ width: 640, height: 900 });
  await open(page, "long");
  await expect(page.locator(".lane")).toHaveCount(20);
  await expect(page.locator(".message")).toHaveCount(500);
  for (const [key, number] of Object.entries({ End: 2000, PageUp: 1990, Home: 0, PageDown: 10 })) {
    await page.keyboard.press(key);
    await expect(page.getByText(`Step ${number} of 2000`)).toBeVisible();
    if (number === 0) continue;
    await expect(selected(page).locator(".label")).toBeInViewport({ ratio: 0.99 });
    await expect(page.locator(".lane.active")).toBeInViewport({ ratio: 0.5 });
  }
});
