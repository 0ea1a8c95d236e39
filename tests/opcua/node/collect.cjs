// Collects a minute of three currents, through a link that it cuts for 5 s on the way.
// node collect.cjs URL FOLDER
const fs = require("node:fs");
const net = require("node:net");
const path = require("node:path");
const ua = require("node-opcua-client");
const { connect, run, sleep, until } = require("./client.cjs");

const [url, folder] = process.argv.slice(2);
const CHANNELS = ["Ia", "Ib", "Ic"];
const SAMPLES = 600000;
const HEADER = 3;

// For a second it swallows what it is given, as a cable that is pulled does. Then it is closed.
async function link(port) {
  const sockets = new Set();
  let state = "up";
  const server = net.createServer((near) => {
    if (state !== "up") return near.destroy();
    const far = net.connect(port, "127.0.0.1");
    for (const [from, to] of [[near, far], [far, near]]) {
      sockets.add(from);
      from.on("data", (data) => state === "up" && to.write(data));
      from.on("error", () => {}).on("close", () => to.destroy());
    }
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  async function cut() {
    state = "down";
    await sleep(1000);
    sockets.forEach((socket) => socket.destroy());
    await sleep(4000);
    state = "up";
  }
  return { url: `opc.tcp://127.0.0.1:${server.address().port}`, cut };
}

async function fetch(session, channel, first, count) {
  const whole = (value) => ({ dataType: ua.DataType.Double, value });
  const { statusCode, outputArguments } = await session.call({
    objectId: "ns=2;s=Twin.Machine",
    methodId: "ns=2;s=Twin.Machine.ReadSamples",
    inputArguments: [{ dataType: ua.DataType.String, value: channel }, ...[1, first, count].map(whole)],
  });
  if (!statusCode.isGood()) throw new Error(`ReadSamples: ${statusCode.name}`);
  return outputArguments[0].value;
}

run(async () => {
  const line = await link(Number(new URL(url).port));
  const connectionStrategy = { maxRetry: -1, initialDelay: 200, maxDelay: 500 };
  const client = await connect(line.url, folder, { connectionStrategy });
  const seen = { reconnections: 0 };
  client.on("connection_reestablished", () => seen.reconnections++);
  const session = await client.createSession();
  const subscription = await session.createSubscription2({
    requestedPublishingInterval: 100,
    publishingEnabled: true,
  });

  const taken = CHANNELS.map(() => ({ samples: new Float64Array(SAMPLES).fill(NaN), end: 0 }));
  function keep(into, block) {
    const [runNumber, first] = block;
    if (runNumber !== 1 || first >= SAMPLES) return;
    into.samples.set(block.subarray(HEADER, HEADER + SAMPLES - first), first);
  }
  for (const [index, channel] of CHANNELS.entries()) {
    const into = taken[index];
    const nodeId = `ns=2;s=Twin.Machine.${channel}.Block`;
    const item = { nodeId, attributeId: ua.AttributeIds.Value };
    const settings = { samplingInterval: 0, queueSize: 300 };
    const monitored = ua.ClientMonitoredItem.create(subscription, item, settings);
    monitored.on("changed", ({ value: { value: block } }) => {
      if (!block || block[0] !== 1) return;
      into.first ??= block[1];
      into.end = Math.max(into.end, block[1] + block.length - HEADER);
      keep(into, block);
    });
  }

  // The machine was running before this client came. Nothing later is fetched.
  await until("the first blocks", () => taken.every((each) => each.first !== undefined));
  for (const [index, into] of taken.entries()) {
    for (let next = 0; next < into.first; ) {
      const block = await fetch(session, CHANNELS[index], next, into.first - next);
      keep(into, block);
      next += block.length - HEADER;
    }
  }
  await until("the middle", () => taken[0].end > SAMPLES / 2);
  await line.cut();
  await until("the end", () => taken.every((each) => each.end >= SAMPLES));
  for (const [index, channel] of CHANNELS.entries()) {
    fs.writeFileSync(path.join(folder, `${channel}.bin`), taken[index].samples);
  }
  fs.writeFileSync(path.join(folder, "seen.json"), JSON.stringify(seen));
  await client.disconnect();
});
