// Loads a NodeSet2 file into node-opcua's own address space, and prints what it holds as JSON.
const { AddressSpace } = require("node-opcua-address-space");
const { generateAddressSpace } = require("node-opcua-address-space/nodeJS");
const { nodesets } = require("node-opcua-nodesets");

async function main() {
  const space = AddressSpace.create();
  const published = [nodesets.standard, nodesets.di, nodesets.ia, nodesets.machinery];
  await generateAddressSpace(space, [...published, process.argv[2]]);
  const nodes = {};
  for (const node of space.getNamespace("urn:rotortwin").nodeIterator()) {
    nodes[node.nodeId.value] = node.readValue?.().value.value ?? null;
  }
  const machines = space.rootFolder.objects.getFolderElementByName("Machines").getFolderElements();
  const types = machines.map((machine) => [
    machine.browseName.name,
    machine.findReferencesAsObject("HasAddIn", true)[0].typeDefinitionObj.browseName.name,
    machine.getComponentByName("DeviceHealth").dataTypeObj.browseName.name,
  ]);
  process.stdout.write(JSON.stringify({ nodes, machines: types }));
  space.dispose();
}

main();
