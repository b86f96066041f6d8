// Prints a pprof file as JSON, through the pprof-format package: its types, and each stack with its values.
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";

import { Profile } from "pprof-format";

const profile = Profile.decode(gunzipSync(readFileSync(process.argv[2])));
const text = (index) => profile.stringTable.strings[index];
const names = new Map(profile.function.map((one) => [one.id, text(one.name)]));
const frames = new Map(profile.location.map((one) => [one.id, one.line.map((line) => names.get(line.functionId))]));
console.log(JSON.stringify({
  types: profile.sampleType.map((type) => [text(type.type), text(type.unit)]),
  samples: profile.sample.map((sample) => [sample.locationId.flatMap((id) => frames.get(id)).reverse(), sample.value.map(Number)]),
}));
