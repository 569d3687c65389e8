// Prints each operation of confluence.js with the JSON Schemas of its parameters and its reply.
import { readdirSync } from "node:fs";
import { z } from "zod";

const dist = "./node_modules/confluence.js/dist";
const modules = (folder) =>
  Promise.all(
    readdirSync(folder)
      .filter((name) => name.endsWith(".js") && name !== "index.js")
      .map((name) => import(`${folder}/${name}`)),
  );
const describe = (schema) => schema && z.toJSONSchema(schema, { unrepresentable: "any" });
// Each parameter stands for its own name, so a call shows where it goes.
const placeholders = new Proxy({}, { get: (_, name) => `{${String(name)}}` });
const operations = {};

for (const version of ["v1", "v2"]) {
  const parameters = Object.assign({}, ...(await modules(`${dist}/${version}/parameters`)));
  for (const [name, call] of (await modules(`${dist}/${version}/api`)).flatMap(Object.entries)) {
    const sendRequest = ({ method, url, searchParams, schema }) => {
      if (method !== "GET" && !url.endsWith("-bulk")) return;
      operations[`${method} ${url}`] = {
        query: searchParams ?? {},
        parameters: describe(parameters[`${name[0].toUpperCase()}${name.slice(1)}Schema`]),
        reply: describe(schema),
      };
    };
    // Uploads want real files.
    await call({ sendRequest }, placeholders).catch(() => {});
  }
}
process.stdout.write(JSON.stringify(operations));
