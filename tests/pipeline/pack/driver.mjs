// Answers the tests' questions with asset_pack.js: one line of JSON in, one out.
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const { open_pack, PackError } = await import(pathToFileURL(process.argv[2]));
const hex = (bytes) => Buffer.from(bytes).toString("hex");
let pack;

const special = {
  async open(path, timeout) {
    pack?.close();
    pack = await open_pack(path, { timeout });
  },
  async open_blob(key) {
    const outer = pack;
    pack = await outer.open_blob(key);
    outer.close();
  },
  record: (table, name) => pack[table].get(name),
  names: (table) => pack[table].keys(),
  blob: (key) => hex(pack.blob(key)),
  prefetch: (...keys) => pack.prefetch(keys),
  release: (...keys) => pack.release(keys),
  prefetch_twice: (...keys) => Promise.all([pack.prefetch(keys), pack.prefetch(keys)]),
};

for await (const line of createInterface({ input: process.stdin })) {
  const [call, ...words] = JSON.parse(line);
  let answer;
  try {
    answer = { result: (await (special[call] ?? pack[call].bind(pack))(...words)) ?? null };
  } catch (error) {
    if (!(error instanceof PackError)) throw error;
    answer = { error: error.message };
  }
  const text = JSON.stringify(answer, (_, value) => (typeof value === "bigint" ? `bigint:${value}` : value));
  console.log(text.replace(/"bigint:(-?\d+)"/g, "$1"));
}
