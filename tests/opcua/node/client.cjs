// What the scripts share: a connection, the operator's login, and a patient wait.
const ua = require("node-opcua-client");
const { OPCUACertificateManager } = require("node-opcua-certificate-manager");

async function connect(url, folder, options = {}) {
  const client = ua.OPCUAClient.create({
    applicationName: "integrator",
    clientCertificateManager: new OPCUACertificateManager({
      rootFolder: folder,
      automaticallyAcceptUnknownCertificate: true,
    }),
    connectionStrategy: { maxRetry: 0 },
    defaultTransactionTimeout: 120000,
    requestedSessionTimeout: 60000,
    ...options,
  });
  await client.connect(url);
  return client;
}

const login = (userName, password) => ({ type: ua.UserTokenType.UserName, userName, password });
const operator = login("operator", process.env.ROTORTWIN_PASSWORD);
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

async function until(what, holds) {
  for (const start = Date.now(); !(await holds()); await sleep(10)) {
    if (Date.now() - start > 120000) throw new Error(`gave up waiting for ${what}`);
  }
}

function run(main) {
  main().then(
    () => process.exit(0),
    (error) => {
      console.error(error);
      process.exit(1);
    },
  );
}

module.exports = { connect, login, operator, run, sleep, until };
