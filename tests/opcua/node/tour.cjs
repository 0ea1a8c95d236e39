// Uses a served twin as an integrator would, and writes what it saw to CLIENT_FOLDER/seen.json.
// node tour.cjs URL CLIENT_FOLDER SERVER_PKI local|secure own|all
const fs = require("node:fs");
const path = require("node:path");
const ua = require("node-opcua-client");
const shared = require("./client.cjs");

const [url, folder, serverPki, profile, scope] = process.argv.slice(2);
const { AttributeIds, DataType } = ua;
const { operator, run, sleep, until } = shared;
const id = (name) => `ns=2;s=${name}`;
const seen = {};

async function connect() {
  const secure = profile === "secure";
  const client = await shared.connect(url, folder, {
    securityMode: secure ? "SignAndEncrypt" : "None",
    securityPolicy: secure ? ua.SecurityPolicy.Basic256Sha256 : ua.SecurityPolicy.None,
  });
  seen.endpoints = (await client.getEndpoints()).map((endpoint) => endpoint.endpointUrl);
  return client;
}

async function getTrusted(client) {
  seen.untrusted = await client.createSession().then(() => "let in", String);
  for (const name of fs.readdirSync(path.join(serverPki, "rejected"))) {
    fs.renameSync(path.join(serverPki, "rejected", name), path.join(serverPki, "trusted", name));
  }
  await client.disconnect();
}

const value = async (session, name) => (await session.read({ nodeId: id(name) })).value.value;

async function call(session, method, ...values) {
  const inputArguments = values.map((each) => ({
    dataType: typeof each === "string" ? DataType.String : DataType.Double,
    value: each,
  }));
  const request = { objectId: id("Twin.Control"), methodId: id(`Twin.Control.${method}`) };
  return (await session.call({ ...request, inputArguments })).statusCode.name;
}

async function browse(session) {
  const found = new Map();
  let next = scope === "all" ? ["i=84"] : ["i=85", "i=2041", "i=10523"]; // Objects, and two event types
  while (next.length) {
    const requests = next.splice(0, 500).map((nodeId) => ({
      nodeId,
      referenceTypeId: "HierarchicalReferences",
      includeSubtypes: true,
      resultMask: 63,
    }));
    for (const { references } of await session.browse(requests)) {
      for (const reference of references ?? []) {
        const key = reference.nodeId.toString();
        if (found.has(key) || (scope !== "all" && reference.nodeId.namespace !== 2)) continue;
        found.set(key, reference);
        next.push(key);
      }
    }
  }
  return found;
}

// A velocity comes last, since it needs half a second of samples.
async function awaitMeasurements(session, nodes) {
  const ours = [...nodes.keys()].filter((key) => key.startsWith(id("Twin.Machine.")));
  const isWaiting = ({ statusCode }) => /WaitingForInitialData|NoData/.test(statusCode.name);
  const read = () => session.read(ours.map((nodeId) => ({ nodeId })));
  await until("the first measurements", async () => !(await read()).some(isWaiting));
}

async function readEverything(session, nodes) {
  const attributes = Array.from({ length: 27 }, (_, index) => index + 1);
  const keys = [...nodes.keys()];
  Object.assign(seen, { nodes: {}, attributesRead: 0 });
  while (keys.length) {
    const batch = keys.splice(0, 200);
    const answers = await session.read(
      batch.flatMap((nodeId) => attributes.map((attributeId) => ({ nodeId, attributeId }))),
    );
    seen.attributesRead += answers.length;
    batch.forEach((key, index) => {
      if (!key.startsWith("ns=2")) return;
      const of = (attribute) => answers[index * attributes.length + attribute - 1];
      const { statusCode, sourceTimestamp, value: variant } = of(AttributeIds.Value);
      seen.nodes[key.slice("ns=2;s=".length)] = {
        class: ua.NodeClass[of(AttributeIds.NodeClass).value.value],
        good: attributes.filter((a) => of(a).statusCode.isGood()).map((a) => AttributeIds[a]),
        description: of(AttributeIds.Description).value.value?.text,
        declared: [of(AttributeIds.DataType).value.value?.value, of(AttributeIds.ValueRank).value.value],
        actual: [variant.dataType, variant.arrayType === ua.VariantArrayType.Scalar ? -1 : 1],
        status: statusCode.name,
        stamped: Boolean(sourceTimestamp),
      };
    });
  }
}

const eventFilter = () => ua.constructEventFilter(["EventType", "2:Label", "Message", "Time"]);
const told = (fields) => [fields[0].value.value, fields[1].value];

async function subscribe(session) {
  const subscription = await session.createSubscription2({
    requestedPublishingInterval: 50,
    requestedMaxKeepAliveCount: 20,
    requestedLifetimeCount: 2000,
    publishingEnabled: true,
  });
  const both = ua.TimestampsToReturn.Both;
  const names = Object.keys(seen.nodes).filter((name) => seen.nodes[name].class === "Variable");
  const items = names.map((name) => ({ nodeId: id(name), attributeId: AttributeIds.Value }));
  Object.assign(seen, { changes: {}, truths: [], events: [] });
  const group = ua.ClientMonitoredItemGroup.create(subscription, items, { queueSize: 50 }, both);
  group.on("changed", (_, data, index) => {
    seen.changes[names[index]] = (seen.changes[names[index]] ?? 0) + 1;
    if (names[index] === "Twin.Truth.Label") seen.truths.push(data.value.value);
  });
  const server = { nodeId: "i=2253", attributeId: AttributeIds.EventNotifier };
  const events = await subscription.monitor(server, { filter: eventFilter(), queueSize: 500 }, both);
  events.on("changed", (fields) => seen.events.push(told(fields)));
  await until("the first values", () => seen.truths.length);
}

async function breakEverything(session) {
  seen.faults = {};
  for (const name of Object.keys(seen.nodes).filter((each) => /Faults\.\w+\.Labels$/.test(each))) {
    const severity = name.replace(/Labels$/, "Severity");
    const range = seen.nodes[severity] && (await value(session, `${severity}.EURange`));
    // Beyond every band that counts as healthy, and a whole number of bars.
    const size = range ? (range.high === 7 ? 2 : 0.3 * range.high) : 0;
    for (const label of await value(session, name)) {
      seen.faults[label] = [
        await call(session, "InjectFault", label, size, 0, 0),
        await value(session, "Twin.Truth.Label"),
        await call(session, "ClearFault", label),
      ];
    }
  }
}

async function callTheRest(session) {
  seen.calls = {};
  const setters = Object.keys(seen.nodes).filter((name) => /Settings\.\w+$/.test(name));
  for (const name of setters) {
    const { low, high } = await value(session, `${name}.EURange`);
    const method = `Set${name.split(".").pop()}`;
    const wanted = method === "SetRunning" ? 0 : low + 0.75 * (high - low);
    seen.calls[method] = await call(session, method, wanted);
    if (Math.abs((await value(session, name)) - wanted) > 1e-9 * high) seen.calls[method] = "no effect";
  }
  seen.refusal = [
    await call(session, "InjectFault", "gremlins", 0, 0, 0),
    await value(session, "Twin.Control.LastError"),
  ];
  seen.calls.PlayEntry = await call(session, "PlayEntry", "commission: 10 ms");
  await sleep(50);
  seen.calls.Commission = await call(session, "Commission", 0.01);
  const [scenario] = await value(session, "Twin.Control.Scenarios");
  const started = (name) => () => seen.events.some(([t, l]) => t === "RunStartedEventType" && l === name);
  seen.calls.StartScenario = await call(session, "StartScenario", scenario);
  await until("the scenario", started(scenario));
  seen.calls.StopScenario = await call(session, "StopScenario");
  await until("a free run", started("free-run"));
}

async function readHistory(session, startTime) {
  const endTime = new Date(Date.now() + 60000);
  const raw = async (name) => {
    const { historyData } = await session.readHistoryValue({ nodeId: id(name) }, startTime, endTime);
    return historyData.dataValues.map((each) => each.value.value);
  };
  seen.history = { truths: await raw("Twin.Truth.Label"), speeds: await raw("Twin.Machine.Speed") };
  const request = new ua.HistoryReadRequest({
    historyReadDetails: new ua.ReadEventDetails({ startTime, endTime, filter: eventFilter() }),
    nodesToRead: [{ nodeId: "i=2253" }],
    timestampsToReturn: ua.TimestampsToReturn.Source,
  });
  const { results } = await session.historyRead(request);
  seen.history.events = results[0].historyData.events.map((each) => told(each.eventFields));
}

async function main() {
  const startTime = new Date();
  if (profile === "secure") await getTrusted(await connect());
  const client = await connect();
  const viewer = await client.createSession();
  seen.anonymous = await call(viewer, "StopScenario");
  await viewer.close();

  const session = await client.createSession(operator);
  await until("the machine", async () => (await value(session, "Twin.Truth.Unscored")) === "");
  const nodes = await browse(session);
  await awaitMeasurements(session, nodes);
  await readEverything(session, nodes);
  await subscribe(session);
  await breakEverything(session);
  await callTheRest(session);
  await readHistory(session, startTime);
  await session.close();
  await client.disconnect();
  fs.writeFileSync(path.join(folder, "seen.json"), JSON.stringify(seen));
}

run(main);
