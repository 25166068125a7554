// node atlas_peers.mjs PEER FOLDER OUTPUT packs FOLDER/art{tps}: trimmed, 2 px apart, upright, pages of 2048.
import fs from "node:fs";
import path from "node:path";

const [peer, folder, output] = process.argv.slice(2);

if (peer === "assetpack") {
  const { AssetPack } = await import("@assetpack/core");
  const { texturePacker } = await import("@assetpack/core/texture-packer");
  const pipe = texturePacker({
    texturePacker: { padding: 2, allowTrim: true, allowRotation: false },
    resolutionOptions: { resolutions: { default: 1 }, maximumTextureSize: 2048 },
  });
  await new AssetPack({ entry: folder, output, cache: false, logLevel: "error", pipes: [pipe] }).run();
} else {
  const { packAsync } = (await import("free-tex-packer-core")).default;
  const images = fs
    .readdirSync(folder, { recursive: true })
    .filter((name) => name.endsWith(".png"))
    .map((name) => ({ path: name, contents: fs.readFileSync(path.join(folder, name)) }));
  const options = { width: 2048, height: 2048, padding: 1, allowRotation: false }; // it pads every side
  fs.mkdirSync(output);
  for (const file of await packAsync(images, options)) fs.writeFileSync(path.join(output, file.name), file.buffer);
}
