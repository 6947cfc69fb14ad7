import { example, expect, inFolder, SERVER, test } from "./rig";

const review = example("review");
const strangers = {
  "compiler/ir.json": '{ "blocks": [] }\n',
  "paxos/Protocol.tla": "---- MODULE Protocol ----\nnot TLA+\n====\n",
  "review/Other.tla": "---- MODULE Other ----\nnot TLA+\n====\n",
};

test("other people's files are left alone", async ({ machine, vscode }) => {
  machine.write({ ...inFolder("review", review), ...strangers, "fresh/ir.json": "" });
  machine.putOnPath("interlock", SERVER);
  await vscode.launch("compiler/ir.json");

  await test.step("they start no server", async () => {
    await vscode.runCommand("Interlock: Check Now");
    await expect(vscode.notification("Open an Interlock ir.json")).toBeVisible();
    expect(machine.log()).toBe("");
  });

  await test.step("with a server running, they get no language, verdict or problem", async () => {
    await vscode.open("review/Protocol.cfg");
    await expect(vscode.language).toHaveText("Interlock Configuration");
    await vscode.expectVerdict("violated");
    for (const file of Object.keys(strangers)) {
      await vscode.open(file);
      await expect(vscode.language).toHaveText(file.endsWith(".tla") ? "Plain Text" : "JSON");
      await expect(vscode.verdict).toBeHidden();
    }
    await vscode.open("review/ir.json");
    await vscode.expectVerdict("violated");
    await vscode.verdict.click();
    await expect(vscode.findings("deadlock").first()).toBeVisible();
    await expect(vscode.problems(/compiler|paxos|Other/)).toHaveCount(0);
  });

  await test.step("an unrelated ir.json gets no snippets", async () => {
    await vscode.open("compiler/ir.json");
    await vscode.goToLine(2);
    await vscode.suggest("topo");
    await expect(vscode.suggestions("topology")).toHaveCount(0);
    await vscode.page.keyboard.press("Escape");
  });

  await test.step("an empty ir.json becomes a workspace through the topology snippet", async () => {
    await vscode.open("fresh/ir.json");
    await vscode.suggest("topo");
    await vscode.suggestions("topology").click();
    await vscode.page.keyboard.type("planner");
    await vscode.save();
    expect(JSON.parse(machine.read("fresh/ir.json")).channels[0].from).toBe("planner");
    await expect(vscode.verdict).toBeVisible();
  });

  await test.step("our protocol has the pattern snippets, once each", async () => {
    await vscode.open("review/Protocol.tla");
    await expect(vscode.language).toHaveText("Interlock Protocol");
    await vscode.goToLine(4);
    await vscode.suggest("critica");
    await expect(vscode.suggestions("Critical section")).toHaveCount(1);
  });
});

test("the TLA+ extension keeps its files, and ours are still checked", async ({ machine, vscode }) => {
  // The languages that the official extension declares.
  machine.addExtension("tlaplus", {
    languages: [
      { id: "tlaplus", aliases: ["TLA+"], extensions: [".tla"] },
      { id: "tlaplus_cfg", extensions: [".cfg"] },
    ],
  });
  machine.write({ ...inFolder("review", review), ...strangers });
  machine.configure({ "interlock.serverPath": SERVER });
  await vscode.launch("review/Protocol.tla");

  await vscode.expectVerdict("violated");
  await expect(vscode.language).toHaveText("TLA+");
  await vscode.goToLine(4);
  await vscode.suggest("critica");
  await expect(vscode.suggestions("Critical section")).toHaveCount(1);
  await vscode.page.keyboard.press("Escape");

  await vscode.open("paxos/Protocol.tla");
  await expect(vscode.language).toHaveText("TLA+");
  await expect(vscode.verdict).toBeHidden();
  await vscode.goToLine(4);
  await vscode.suggest("critica");
  await expect(vscode.suggestions("Critical section")).toHaveCount(0);
});
