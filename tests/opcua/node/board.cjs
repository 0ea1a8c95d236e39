// Is the board of a bench, and finds an open line.
// node board.cjs CLIENT_FOLDER URL
const ua = require("node-opcua-client");
const { connect, login, run } = require("./client.cjs");

const [folder, url] = process.argv.slice(2);
const { Double, String: Text, UInt32 } = ua.DataType;
const LABELS = ["healthy", "open_phase/a", "open_phase/b", "open_phase/c"];

const one = (dataType, value) => ({ dataType, value });
const texts = (value) => ({ dataType: Text, arrayType: ua.VariantArrayType.Array, value });

function judge(samples) {
  const squares = [0, 0, 0];
  samples.forEach((value, index) => (squares[index % 3] += value * value));
  const least = Math.min(...squares);
  return least < 0.01 * Math.max(...squares) ? LABELS[1 + squares.indexOf(least)] : "healthy";
}

async function main() {
  const client = await connect(url, folder);
  const detector = login("detector", process.env.ROTORTWIN_DETECTOR_PASSWORD);
  const session = await client.createSession(detector);

  async function call(method, ...inputArguments) {
    const objectId = "ns=2;s=Twin.Detector";
    const result = await session.call({ objectId, methodId: `${objectId}.${method}`, inputArguments });
    if (!result.statusCode.isGood()) throw new Error(`${method}: ${result.statusCode}`);
    return result.outputArguments.map((each) => each.value);
  }

  const timing = [1000, 0.1, 0.1].map((each) => one(Double, each));
  const name = [one(Text, "node-opcua"), one(Text, "1")];
  await call("Declare", ...name, texts(["ia", "ib", "ic"]), ...timing, texts(LABELS));
  for (let state, run = 0, end = 0; state !== "done"; ) {
    let first, due, samples;
    [state, run, first, , , due, samples] = await call("Read", one(UInt32, run), one(Double, end));
    end = first + samples.length / 3;
    if (due) {
      const verdict = [one(Text, judge(samples)), one(Double, 1), one(Double, 0), one(Text, "")];
      await call("Report", one(UInt32, run), one(Double, end), ...verdict);
    }
  }
  await client.disconnect();
}

run(main);
