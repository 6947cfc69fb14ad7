/** Shows a fix as a diff, and waits for the user's word. */

import { basename } from "node:path";
import {
  commands,
  Disposable,
  languages,
  type Tab,
  TabInputTextDiff,
  type TextDocument,
  type TextEdit,
  Uri,
  type WorkspaceEdit,
  window,
  workspace,
} from "vscode";

const SCHEME = "interlock-fix";

/** Closing the diff discards the fix, and so does the next review. */
export class Review implements Disposable {
  private readonly texts = new Map<string, string>();
  private count = 0;
  private decide: (apply: boolean) => void = () => {};
  private readonly registrations = Disposable.from(
    workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: (uri) => this.texts.get(uri.toString()),
    }),
    commands.registerCommand("interlock.applyProposal", () => this.decide(true)),
    commands.registerCommand("interlock.discardProposal", () => this.decide(false)),
  );

  /** One diff for each file. Resolves to whether the user wants the edit. */
  async approves(edit: WorkspaceEdit, summary: string): Promise<boolean> {
    this.decide(false);
    const review = String(++this.count);
    const decision = new Promise<boolean>((resolve) => {
      this.decide = resolve;
    });
    const decide = this.decide;
    for (const [file, edits] of edit.entries()) await this.show(file, edits, review);
    const closing = window.tabGroups.onDidChangeTabs(() => tabsOf(review).length || decide(false));
    let isOpen = true;
    // The message can be dismissed, or outlast the diff, whose title bar has the same two buttons.
    void window.showInformationMessage(summary, "Apply", "Discard").then((choice) => {
      if (choice) decide(choice === "Apply");
      if (choice === "Apply" && !isOpen) void window.showWarningMessage("That fix is no longer on offer.");
    });
    const approved = await decision;
    isOpen = false;
    closing.dispose();
    await window.tabGroups.close(tabsOf(review));
    return approved;
  }

  dispose(): void {
    this.registrations.dispose();
  }

  /** Both sides are copies, so that the diff cannot be typed in. */
  private async show(file: Uri, edits: readonly TextEdit[], review: string): Promise<void> {
    const document = await workspace.openTextDocument(file);
    const side = async (fragment: string, text: string) => {
      const uri = Uri.from({ scheme: SCHEME, path: file.path, query: review, fragment });
      this.texts.set(uri.toString(), text);
      await languages.setTextDocumentLanguage(await workspace.openTextDocument(uri), document.languageId);
      return uri;
    };
    const sides = [await side("now", document.getText()), await side("fixed", edited(document, edits))];
    const title = `${basename(file.fsPath)}: Claude's fix`;
    await commands.executeCommand("vscode.diff", ...sides, title, { preview: false });
  }
}

function tabsOf(review: string): Tab[] {
  const isOurs = ({ scheme, query }: Uri) => scheme === SCHEME && query === review;
  return window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .filter(({ input }) => input instanceof TabInputTextDiff && isOurs(input.modified));
}

function edited(document: TextDocument, edits: readonly TextEdit[]): string {
  const inOrder = edits.toSorted(
    (a, b) => a.range.start.compareTo(b.range.start) || a.range.end.compareTo(b.range.end),
  );
  return inOrder.reduceRight(
    (text, { range, newText }) =>
      text.slice(0, document.offsetAt(range.start)) + newText + text.slice(document.offsetAt(range.end)),
    document.getText(),
  );
}
