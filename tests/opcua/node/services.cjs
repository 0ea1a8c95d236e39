// Asks the services for what integrators ask, and prints each finding as a line of JSON.
// node services.cjs URL CLIENT_FOLDER LAST_VALUE
const ua = require("node-opcua-client");
const { OPCUACertificateManager } = require("node-opcua-certificate-manager");

const [url, folder, last] = process.argv.slice(2);
const { AttributeIds, DataType, TimestampsToReturn } = ua;
const probe = (name) => ({ nodeId: `ns=2;s=Lab.Probe.${name}`, attributeId: AttributeIds.Value });
const tell = (findings) => console.log(`found ${JSON.stringify(findings)}`);

async function until(what, holds) {
  for (const start = Date.now(); !holds(); ) {
    if (Date.now() - start > 60000) throw new Error(`gave up waiting for ${what}`);
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
}

async function monitor(subscription, what, parameters, heard = []) {
  const wishes = { samplingInterval: 0, queueSize: 100, discardOldest: true, ...parameters };
  const item = ua.ClientMonitoredItem.create(subscription, what, wishes, TimestampsToReturn.Both);
  item.on("changed", (each) => heard.push(each));
  await new Promise((resolve) => item.on("initialized", resolve).on("err", resolve));
  return item.statusCode.name;
}

async function callWithId(session, objectId, methodId, subscription) {
  const inputArguments = [{ dataType: DataType.UInt32, value: subscription.subscriptionId }];
  return (await session.call({ objectId, methodId, inputArguments })).statusCode.name;
}

function like(pattern) {
  const filter = ua.constructEventFilter(["Message", "EventType", "ConditionId"]);
  const literal = new ua.LiteralOperand({ value: { dataType: DataType.String, value: pattern } });
  const filterOperands = [filter.selectClauses[0], literal];
  const elements = [{ filterOperator: ua.FilterOperator.Like, filterOperands }];
  return new ua.EventFilter({ selectClauses: filter.selectClauses, whereClause: { elements } });
}

async function main() {
  const client = ua.OPCUAClient.create({
    clientCertificateManager: new OPCUACertificateManager({ rootFolder: folder }),
    connectionStrategy: { maxRetry: -1, initialDelay: 200, maxDelay: 500 },
    endpointMustExist: false,
    requestedSessionTimeout: 60000,
  });
  await client.connect(url);
  const session = await client.createSession();
  const subscription = await session.createSubscription2({
    requestedPublishingInterval: 100,
    requestedMaxKeepAliveCount: 5,
    publishingEnabled: true,
  });
  const [numbers, texts, events] = [[], [], []];
  const notifier = { nodeId: "i=2253", attributeId: AttributeIds.EventNotifier };
  const deadband = new ua.DataChangeFilter({ trigger: 1, deadbandType: 1, deadbandValue: 1 });
  const average = new ua.AggregateFilter({ aggregateType: "i=2342", processingInterval: 1000 });
  const statuses = {
    number: await monitor(subscription, probe("Number"), {}, numbers),
    text: await monitor(subscription, probe("Text"), { queueSize: 3 }, texts),
    like: await monitor(subscription, notifier, { filter: like("bearing%") }, events),
    deadband: await monitor(subscription, probe("Text"), { filter: deadband }),
    aggregate: await monitor(subscription, probe("Number"), { filter: average }),
    refresh: await callWithId(session, "i=2782", "i=3875", subscription),
  };
  const { serverHandles } = await session.getMonitoredItems(subscription.subscriptionId);
  const continuationPoints = (await session.read({ nodeId: "i=2735" })).value.value;
  await until("the first values", () => numbers.length && texts.length && events.length === 2);
  await new Promise((resolve) => subscription.once("keepalive", resolve));
  tell({ statuses, items: serverHandles.length, continuationPoints });

  await until("every value", () => new Set(numbers.map((n) => n.value.value)).size > Number(last));
  tell({
    numbers: numbers.map((each) => each.value.value),
    texts: texts.map((each) => [each.value.value, Boolean(each.statusCode.hasOverflowBit)]),
    events: events.map(([message, type]) => [message.value.text, type.value.value]),
  });
  await session.close();
  await client.disconnect();
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
