/** A user's machine in a temporary folder: a home, a project, a PATH, and VS Code with our VSIX. */

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { type Files, VSIX } from "./project";
import { CODE_SERVER_ENTRY, CODE_SERVER_PREFIX } from "./provision";

const NODE = join(CODE_SERVER_PREFIX, "bin", "node");

const QUIET_SETTINGS = {
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "extensions.autoCheckUpdates": false,
  "extensions.autoUpdate": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "files.hotExit": "off",
  "git.enabled": false,
  "remote.autoForwardPorts": false,
  "security.workspace.trust.startupPrompt": "never",
  "telemetry.telemetryLevel": "off",
  "workbench.enableExperiments": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

const FLAGS = [
  "--bind-addr=127.0.0.1:0",
  "--auth=none",
  "--disable-getting-started-override",
  "--disable-proxy",
  "--disable-telemetry",
  "--disable-update-check",
  "--ignore-last-opened",
];

export class Machine {
  readonly home = mkdtempSync(join(tmpdir(), "interlock-"));
  readonly project = join(this.home, "my prøject");
  /** The only folder on the PATH. */
  readonly bin = join(this.home, "bin");
  readonly extensions = join(this.home, "extensions");
  private readonly data = join(this.home, "data");
  readonly storage = join(this.data, "User", "globalStorage", "interlock.interlock");

  readonly env: NodeJS.ProcessEnv = {
    HOME: this.home,
    TMPDIR: this.home,
    XDG_DATA_HOME: this.home,
    PATH: this.bin,
    EXTENSIONS_GALLERY: "{}",
    // Otherwise VS Code takes its PATH from a login shell.
    VSCODE_CLI: "1",
  };
  private server: ChildProcess | undefined;

  constructor() {
    mkdirSync(this.bin);
    this.configure({});
  }

  write(files: Files): void {
    for (const [name, text] of Object.entries(files)) put(join(this.project, name), text);
  }

  read(name: string): string {
    return readFileSync(join(this.project, name), "utf8");
  }

  /** Replaces the user's settings. */
  configure(settings: object): void {
    put(join(this.data, "User", "settings.json"), JSON.stringify({ ...QUIET_SETTINGS, ...settings }));
  }

  /** Gives a key to commands that the palette lacks. Call it before `start`. */
  bindKey(key: string, commands: { command: string; args: unknown }[]): void {
    const binding = { key, command: "runCommands", args: { commands } };
    put(join(this.data, "User", "keybindings.json"), JSON.stringify([binding]));
  }

  putOnPath(name: string, program: string): void {
    rmSync(join(this.bin, name), { force: true });
    symlinkSync(program, join(this.bin, name));
  }

  /** Adds an extension that is only a manifest. Call it before `start`. */
  addExtension(name: string, contributes: object): void {
    const manifest = {
      name,
      publisher: "test",
      version: "1.0.0",
      engines: { vscode: "^1.91.0" },
      contributes,
    };
    put(join(this.extensions, `test.${name}-1.0.0`, "package.json"), JSON.stringify(manifest));
  }

  /** What the Interlock output channel has shown, in every window so far. */
  log(): string {
    return readdirSync(this.data, { recursive: true, encoding: "utf8" })
      .filter((file) => file.endsWith("Interlock.log"))
      .map((file) => readFileSync(join(this.data, file), "utf8"))
      .join("");
  }

  /** Starts VS Code and returns its address. */
  async start({ trusted }: { trusted: boolean }): Promise<string> {
    const profile = [
      CODE_SERVER_ENTRY,
      `--config=${join(this.home, "code-server.yaml")}`,
      `--user-data-dir=${this.data}`,
      `--extensions-dir=${this.extensions}`,
    ];
    execFileSync(NODE, [...profile, `--install-extension=${VSIX}`], { env: this.env });
    const args = [...profile, ...FLAGS, ...(trusted ? ["--disable-workspace-trust"] : [])];
    const server = spawn(NODE, args, { env: this.env, detached: true, stdio: ["ignore", "pipe", "ignore"] });
    this.server = server;
    return new Promise((resolve, reject) => {
      server.on("exit", (code) => reject(new Error(`code-server ended with status ${code}.`)));
      createInterface(server.stdout).on("line", (line) => {
        const address = /listening on (http:\S+)/.exec(line)?.[1];
        if (address) resolve(address);
      });
    });
  }

  async dispose(): Promise<void> {
    if (this.server?.pid && this.server.exitCode === null) {
      process.kill(-this.server.pid, "SIGTERM");
      await once(this.server, "exit");
    }
    rmSync(this.home, { recursive: true, force: true, maxRetries: 10 });
  }
}

function put(file: string, text: string): void {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}
