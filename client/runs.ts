/** Which files hold runs, as far as their start tells. */

import { open } from "node:fs/promises";
import type { Uri } from "vscode";

const RECORDING = /^\s*\{\s*"format"\s*:\s*"interlock-recording"/;
const SPANS = /^[\s[]*\{\s*"(resourceSpans|batches)"\s*:/;
const SPANS_START = 1_000_000;

export async function isRecording(uri: Uri): Promise<boolean> {
  return RECORDING.test(await startOf(uri));
}

/** Spans that have nothing to do with agents are some other tool's business. */
export async function holdsRuns(uri: Uri): Promise<boolean> {
  if (!/\.(json|jsonl|ndjson)$/i.test(uri.path)) return false;
  const start = await startOf(uri);
  return (
    RECORDING.test(start) || (SPANS.test(start) && (await startOf(uri, SPANS_START)).includes('"gen_ai.'))
  );
}

async function startOf(uri: Uri, bytes = 100): Promise<string> {
  if (uri.scheme !== "file") return "";
  const file = await open(uri.fsPath).catch(() => undefined);
  const start = await file?.read({ buffer: Buffer.alloc(bytes) }).catch(() => undefined);
  await file?.close();
  return start?.buffer.toString("utf8", 0, start.bytesRead) ?? "";
}
