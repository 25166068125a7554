// Prints what the Khronos validator finds in each file, as JSON: node validate.cjs PACKAGE FILE...
const fs = require("fs");
const path = require("path");
const [validator, ...files] = process.argv.slice(2);

async function validate(file) {
  const externalResourceFunction = async (uri) =>
    new Uint8Array(fs.readFileSync(path.join(path.dirname(file), decodeURIComponent(uri))));
  const bytes = new Uint8Array(fs.readFileSync(file));
  const report = await require(validator).validateBytes(bytes, { externalResourceFunction });
  const errors = report.issues.messages.filter((message) => message.severity === 0);
  return { errors: errors.map((error) => error.code), info: report.info };
}

Promise.all(files.map(validate)).then((reports) => console.log(JSON.stringify(reports)));
