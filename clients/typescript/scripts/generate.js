// Writes src/schema.ts from the OpenAPI description. With --check, fails if that is stale.

import { readFile, writeFile } from "node:fs/promises";
import openapiTS, { astToString, stringToAST } from "openapi-typescript";

const source = new URL("../../../docs/openapi.json", import.meta.url);
const target = new URL("../src/schema.ts", import.meta.url);
const description = JSON.parse(await readFile(source, "utf8"));

const type = (text) => stringToAST(`type T = ${text}`)[0].type;

// An amount to send is an integer or its digits. The client takes a `bigint` too.
for (const { oneOf } of Object.values(description.components.schemas)) {
  if (oneOf?.some((choice) => choice.type === "integer")) oneOf.push({ type: "integer" });
}

function transform(schema) {
  const isAlwaysSafe = schema.format === "int32" || Number.isSafeInteger(schema.maximum);
  if (schema.type === "integer" && !isAlwaysSafe) return type("number | bigint");
  // A bare `string` would absorb the known values of an enum that may grow.
  const [known, other] = schema.anyOf ?? [];
  if (known?.$ref?.includes("/Known") && other?.type === "string") {
    return type(`components["schemas"]["${known.$ref.split("/").at(-1)}"] | (string & {})`);
  }
  return undefined;
}

const routes = Object.entries(description.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(
    ([method, { operationId }]) => `    ${operationId}: ["${method.toUpperCase()}", "${path}"],\n`,
  ),
);
const types = await openapiTS(description, { transform, defaultNonNullable: false });
const generated = `// Generated from docs/openapi.json by \`npm run generate\`. Do not edit.

${astToString(types)}
export const routes = {\n${routes.join("")}} as const;
`;

if (!process.argv.includes("--check")) {
  await writeFile(target, generated);
} else if (generated !== (await readFile(target, "utf8"))) {
  console.error("src/schema.ts is stale: run `npm run generate` in clients/typescript");
  process.exitCode = 1;
}
