/** The editor's side of a view: going to a line, and pointing lines out. */

import {
  Disposable,
  OverviewRulerLane,
  Range,
  Selection,
  type TextEditor,
  TextEditorRevealType,
  ThemeColor,
  Uri,
  ViewColumn,
  window,
} from "vscode";
import type { Focus, Place } from "../../server/interlock/report/view/types";
import { folderOf } from "../workspaces";

const MARGIN_LINES = 6;

/** Moves the cursor to a place in the workspace of `file`. The keyboard stays with the view. */
export async function reveal(file: Uri, place: Place, viewColumn: ViewColumn | undefined): Promise<void> {
  const target = Uri.joinPath(file, "..", place.file);
  if (folderOf(target) !== folderOf(file)) return;
  const shown = window.visibleTextEditors.find((editor) => shows(editor, file, place));
  const sibling = window.visibleTextEditors.find(({ document }) => folderOf(document.uri));
  const elsewhere = viewColumn === ViewColumn.One ? ViewColumn.Two : ViewColumn.One;
  await window.showTextDocument(target, {
    viewColumn: (shown ?? sibling)?.viewColumn ?? elsewhere,
    selection: rangeOf(place),
    preserveFocus: true,
    preview: false,
  });
}

/** Highlights the current step's line, and writes beside each agent's line that it stands there. */
export class Pointer implements Disposable {
  private readonly current = window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new ThemeColor("editor.stackFrameHighlightBackground"),
    outlineColor: new ThemeColor("contrastActiveBorder"),
    outlineStyle: "dashed",
    outlineWidth: "1px",
    overviewRulerColor: new ThemeColor("editorOverviewRuler.rangeHighlightForeground"),
    overviewRulerLane: OverviewRulerLane.Full,
  });
  private readonly free = markType("textLink.foreground");
  private readonly stuck = markType("editorError.foreground");
  private readonly watcher = window.onDidChangeVisibleTextEditors(() => this.paint());
  private target: { file: Uri; focus: Focus } | undefined;

  /** Unless it may `move`, the selection and the scrolling stay. A `fault` is brought into sight first. */
  point(
    file: Uri,
    focus: Focus,
    { move = true, fault }: { move?: boolean; fault?: Place | null } = {},
  ): void {
    this.target = { file, focus };
    this.paint();
    if (!move) return;
    const places = [fault ?? [], focus.current ?? [], focus.marks.map(({ at }) => at)].flat();
    for (const editor of window.visibleTextEditors) {
      if (focus.current?.range && shows(editor, file, focus.current)) {
        const { start, end } = rangeOf(focus.current);
        editor.selection = new Selection(start, end);
      }
      scrollTo(
        editor,
        places.filter((place) => shows(editor, file, place)),
      );
    }
  }

  clear(): void {
    this.target = undefined;
    this.paint();
  }

  dispose(): void {
    Disposable.from(this.current, this.free, this.stuck, this.watcher).dispose();
  }

  private paint(): void {
    const { file, focus } = this.target ?? {};
    for (const editor of window.visibleTextEditors) {
      const here = (place: Place) => file !== undefined && shows(editor, file, place);
      const current = focus?.current && here(focus.current) ? [rangeOf(focus.current)] : [];
      editor.setDecorations(this.current, current);
      for (const type of [this.free, this.stuck]) {
        const marks = focus?.marks.filter(({ at, stuck }) => here(at) && stuck === (type === this.stuck));
        const decorations = marks?.map(({ at, text }) => ({
          range: editor.document.lineAt(at.line - 1).range,
          renderOptions: { after: { contentText: `◀ ${text}` } },
        }));
        editor.setDecorations(type, decorations ?? []);
      }
    }
  }
}

/** The bar at the left is there for lines whose end is out of sight. */
function markType(colour: string) {
  const color = new ThemeColor(colour);
  return window.createTextEditorDecorationType({
    isWholeLine: true,
    borderColor: color,
    borderStyle: "solid",
    borderWidth: "0 0 0 3px",
    after: { color, margin: "0 0 0 2ch" },
  });
}

/** To the first place, and to as many of the others as fit in with it. */
function scrollTo(editor: TextEditor, [first, ...others]: Place[]): void {
  if (!first) return;
  const room = editor.visibleRanges.reduce(
    (sum, { start, end }) => sum + end.line - start.line,
    -MARGIN_LINES,
  );
  let range = rangeOf(first);
  for (const place of others) {
    const wider = range.union(rangeOf(place));
    if (wider.end.line - wider.start.line < room) range = wider;
  }
  editor.revealRange(range, TextEditorRevealType.InCenterIfOutsideViewport);
}

function shows({ document }: TextEditor, file: Uri, place: Place): boolean {
  const isThatFile = document.uri.toString() === Uri.joinPath(file, "..", place.file).toString();
  return isThatFile && place.line <= document.lineCount;
}

function rangeOf({ line, range }: Place): Range {
  if (!range) return new Range(line - 1, 0, line - 1, 0);
  return new Range(range.start.line, range.start.character, range.end.line, range.end.character);
}
