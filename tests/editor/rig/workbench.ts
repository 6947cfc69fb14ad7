/** A VS Code window, in the terms that a user has for it. Its selectors stand here alone. */

import { basename, join } from "node:path";
import { expect, type FrameLocator, type Locator, type Page } from "@playwright/test";
import type { Machine } from "./machine";

const ATTEMPT = { timeout: 10_000 };

export class Workbench {
  constructor(
    readonly page: Page,
    private readonly machine: Machine,
  ) {}

  /** Starts VS Code on the machine's project, with one file open. */
  async launch(file: string, { trusted = true } = {}): Promise<void> {
    const url = new URL(await this.machine.start({ trusted }));
    // Without the host and port the file opens, but never shows a squiggle.
    const uri = `vscode-remote://${url.host}${join(this.machine.project, file)}`;
    const payload = JSON.stringify([["openFile", uri]]);
    url.search = `folder=${encodeURIComponent(this.machine.project)}&payload=${encodeURIComponent(payload)}`;
    await this.page.goto(url.href);
    await this.expectActive(file);
  }

  get verdict(): Locator {
    return this.page.locator('.statusbar-item[id="interlock.interlock.verdict"]');
  }

  get language(): Locator {
    return this.page.locator('.statusbar-item[id="status.editor.mode"]');
  }

  get editor(): Locator {
    return this.page.locator(".editor-instance .monaco-editor[data-uri]");
  }

  get traceItem(): Locator {
    return this.page.locator('.statusbar-item[id="interlock.interlock.trace"]');
  }

  get cursor(): Locator {
    return this.page.locator('.statusbar-item[id="status.editor.selection"]');
  }

  /** The page of the view that is in sight. */
  get view(): FrameLocator {
    return this.page.frameLocator("iframe.webview.ready:visible").frameLocator("#active-frame");
  }

  lens(title: string): Locator {
    return this.editor.locator(".codelens-decoration a", { hasText: title });
  }

  /** What the trace view points out in the editor: the highlighted lines, and the words beside lines. */
  pointedOut(): Promise<{ highlighted: number[]; marks: Record<string, number> }> {
    return this.editor.evaluate((editor) => {
      const all = (selector: string) => Array.from(editor.querySelectorAll(selector));
      const lineOf = (part: Element) => {
        const { top, height } = part.getBoundingClientRect();
        const beside = (number: Element) => Math.abs(number.getBoundingClientRect().top - top) < height / 2;
        return Number(all(".line-numbers").find(beside)?.textContent);
      };
      const filled = (part: Element) => getComputedStyle(part).backgroundColor !== "rgba(0, 0, 0, 0)";
      const marks = all('.view-line [class*="TextEditorDecorationType"]').flatMap((part) => {
        const words = /◀\s(.*)"/.exec(getComputedStyle(part, "::after").content)?.[1];
        return words ? [[words, lineOf(part)]] : [];
      });
      const highlighted = all('.view-overlays [class*="TextEditorDecorationType"]')
        .filter(filled)
        .map(lineOf);
      return { highlighted, marks: Object.fromEntries(marks) };
    });
  }

  /** Answers a command's question. */
  async answer(title: string, text: string): Promise<void> {
    await expect(this.page.locator(".quick-input-title")).toHaveText(title);
    await this.page.locator(".quick-input-box input").fill(text);
    await this.page.keyboard.press("Enter");
  }

  /** Answers a dialog that asks for a file, with one of the folder that it shows. */
  async pickFile(title: string, name: string): Promise<void> {
    await expect(this.page.locator(".quick-input-title")).toHaveText(title);
    await this.page.locator(".quick-input-list .monaco-list-row", { hasText: name }).click();
  }

  get errorSquiggles(): Locator {
    return this.editor.locator(".squiggly-error");
  }

  /** Rows of the Problems panel. Each piece of related information is a row too. */
  problems(text: string | RegExp = ""): Locator {
    return this.page.locator(".markers-panel .monaco-list-row", { hasText: text });
  }

  /** The rows of the Problems panel that have this code: the finding, then its steps. */
  findings(code: string): Locator {
    return this.problems().filter({ has: this.page.locator(".marker-code", { hasText: code }) });
  }

  /** A message, whether it shows as a toast or in the notification centre. */
  notification(text: string | RegExp = ""): Locator {
    return this.page.locator(".notification-list-item", { hasText: text });
  }

  suggestions(text: string | RegExp = ""): Locator {
    return this.page.locator(".suggest-widget.visible .monaco-list-row", { hasText: text });
  }

  button(name: string, within: Locator | Page = this.page): Locator {
    return within.getByRole("button", { name, exact: true });
  }

  /** Whichever engines gave it. */
  async expectVerdict(verdict: string): Promise<void> {
    await expect(this.verdict).toContainText(`Interlock: ${verdict}`);
  }

  async runCommand(title: string): Promise<void> {
    await this.pick(`>${title}`, title);
  }

  async openWalkthrough(title: string): Promise<void> {
    await expect(async () => {
      await this.runCommand("Welcome: Open Walkthrough");
      await this.page.locator(".quick-input-list .monaco-list-row", { hasText: title }).click(ATTEMPT);
    }).toPass();
  }

  async open(file: string): Promise<void> {
    await this.pick(join(this.machine.project, file), basename(file));
    await this.expectActive(file);
  }

  async goToLine(line: number): Promise<void> {
    await this.pick(`:${line}`, `line ${line}`);
    await expect(this.editor).toHaveClass(/\bfocused\b/);
  }

  /** Types over a line, keeping its indentation. */
  async replaceLine(line: number, text: string): Promise<void> {
    await this.goToLine(line);
    for (const key of ["End", "Shift+Home", "Delete"]) await this.page.keyboard.press(key);
    await this.page.keyboard.insertText(text);
  }

  /** Types the start of a word and waits for the suggestions, if there are any. */
  async suggest(prefix: string): Promise<void> {
    await this.page.keyboard.type(prefix);
    await this.page.keyboard.press("Control+Space");
    await expect(this.page.locator(".suggest-widget.visible")).toBeVisible();
    await expect(this.page.locator(".suggest-widget .message", { hasText: "Loading" })).toBeHidden();
  }

  async quickFix(title: string): Promise<void> {
    const offered = this.page.locator(".action-widget .monaco-list-row", { hasText: title }).first();
    await expect(async () => {
      // In an open menu, Control+. would apply the first fix.
      await this.page.keyboard.press("Escape");
      await this.page.keyboard.press("Control+.");
      await expect(offered).toBeVisible(ATTEMPT);
    }).toPass();
    while (!/\bfocused\b/.test((await offered.getAttribute("class")) ?? "")) {
      await this.page.keyboard.press("ArrowDown");
    }
    // An overlay swallows clicks on this menu.
    await this.page.keyboard.press("Enter");
  }

  async save(): Promise<void> {
    await this.page.keyboard.press("Control+s");
    await expect(this.page.locator(".tab.active.dirty")).toHaveCount(0);
  }

  async reload(): Promise<void> {
    await Promise.all([this.page.waitForEvent("load"), this.runCommand("Developer: Reload Window")]);
  }

  private async expectActive(file: string): Promise<void> {
    const shown = async () => decodeURIComponent((await this.editor.getAttribute("data-uri")) ?? "");
    await expect.poll(shown).toContain(join(this.machine.project, file));
  }

  /** The palette closes whenever something else takes the focus, so this tries until it has picked. */
  private async pick(query: string, row: string): Promise<void> {
    await expect(async () => {
      await this.page.keyboard.press("F1");
      await this.page.locator(".quick-input-box input").fill(query, ATTEMPT);
      await this.page.locator(".quick-input-list .monaco-list-row", { hasText: row }).first().click(ATTEMPT);
    }).toPass();
  }
}
