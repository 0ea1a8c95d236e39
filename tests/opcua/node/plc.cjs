// Stops, starts, loads and breaks a motor by writes alone, as a PLC would.
// node plc.cjs URL FOLDER
const fs = require("node:fs");
const path = require("node:path");
const ua = require("node-opcua-client");
const { connect, operator, run, until } = require("./client.cjs");

const [url, folder] = process.argv.slice(2);
const id = (name) => `ns=2;s=Twin.${name}`;

run(async () => {
  const client = await connect(url, folder);
  const session = await client.createSession(operator);
  const read = async (name) => (await session.read({ nodeId: id(name) })).value.value;
  async function write(name, value) {
    const data = { value: { dataType: ua.DataType.Double, value } };
    const status = await session.write({ nodeId: id(name), attributeId: 13, value: data });
    if (!status.isGood()) throw new Error(`${name}: ${status.name} ${await read("Control.LastError")}`);
  }
  async function after(setpoints) {
    for (const [name, value] of Object.entries(setpoints)) await write(name, value);
    const begun = await read("Simulation.Time");
    await until("it to settle", async () => (await read("Simulation.Time")) > begun + 1.5);
    const names = ["Machine.Ia", "Machine.Ib", "Machine.Speed", "Machine.Torque", "Truth.Label"];
    const values = await Promise.all(names.map(read));
    return Object.fromEntries(names.map((name, index) => [name.split(".")[1], values[index]]));
  }

  await until("the machine", async () => (await read("Simulation.State")) === "running");
  const seen = {
    stopped: await after({ "Machine.Settings.Running": 0 }),
    started: await after({ "Machine.Settings.Load": 0.2, "Machine.Settings.Running": 1 }),
    loaded: await after({ "Machine.Settings.Load": 1 }),
    broken: await after({ "Control.Faults.OpenPhaseA": 1 }),
  };
  fs.writeFileSync(path.join(folder, "seen.json"), JSON.stringify(seen));
  await client.disconnect();
});
