// Handles alarms with node-opcua's own tools, as a viewer would, and writes what it saw as JSON.
// node alarms.cjs URL CLIENT_FOLDER OUTPUT
const fs = require("node:fs");
const ua = require("node-opcua-client");
const { connect, operator, run, until } = require("./client.cjs");

const [url, folder, output] = process.argv.slice(2);
const BAR = "ns=2;s=Twin.Alarms.Faults.BrokenBar";
const OVERLOAD = "ns=2;s=Twin.Alarms.Faults.Overload";

async function control(session, method, label, ...numbers) {
  const { statusCode } = await session.call({
    objectId: "ns=2;s=Twin.Control",
    methodId: `ns=2;s=Twin.Control.${method}`,
    inputArguments: [
      { dataType: ua.DataType.String, value: label },
      ...numbers.map((value) => ({ dataType: ua.DataType.Double, value })),
    ],
  });
  if (!statusCode.isGood()) throw new Error(`${method}: ${statusCode.name}`);
}

const row = (fields) => ({
  name: fields.conditionName.value,
  active: fields.activeState.id.value,
  acked: fields.ackedState.id.value,
  retain: fields.retain.value,
  comment: fields.comment.value.text || "",
  user: fields.clientUserId.value || "",
});

async function main() {
  const client = await connect(url, folder);
  const session = await client.createSession(operator);
  const seen = { rows: [], calls: [] };

  // This one is there before the viewer, so only a refresh can show it.
  await control(session, "InjectFault", "broken_bar", 2, 0, 0);
  const list = await ua.installAlarmMonitoring(session);
  list.on("alarmChanged", (alarm) => seen.rows.push(row(alarm.fields)));
  const find = (id) => list.alarms().find((alarm) => alarm.conditionId.toString() === id);
  await until("the refresh", () => find(BAR));
  const bar = find(BAR);
  seen.calls.push((await bar.acknowledge(session, "on my way")).name);
  await until("the acknowledgement", () => bar.fields.ackedState.id.value);
  seen.calls.push((await bar.acknowledge(session, "again")).name);
  seen.calls.push((await session.addCommentCondition(BAR, bar.eventId, "two bars")).name);
  await control(session, "ClearFault", "broken_bar");
  await until("its end", () => !bar.getRetain());

  await control(session, "InjectFault", "overload", 1.5, 0, 0);
  await control(session, "ClearFault", "overload");
  await until("the overload's end", () => find(OVERLOAD)?.fields.activeState.id.value === false);
  await ua.acknowledgeAllConditions(session, "all seen");
  await until("the last acknowledgement", () => !find(OVERLOAD).getRetain());
  list.purgeUnusedAlarms();
  seen.left = list.length + (await ua.findActiveConditions(session)).length;

  await ua.uninstallAlarmMonitoring(session);
  await session.close();
  await client.disconnect();
  fs.writeFileSync(output, JSON.stringify(seen));
}

run(main);
