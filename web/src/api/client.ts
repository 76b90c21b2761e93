import createClient from "openapi-fetch";
import { isRounded } from "../common/json";
import { BASE } from "./base";
import type { components, paths } from "./schema";

export type Schemas = components["schemas"];

/** What was read, rounded and sent back would be changed though nobody had touched it. */
function unlessRounded(name: string, value: unknown) {
  if (!isRounded(value)) return value;
  const message = `The number in "${name}", about ${value}, has more digits than a browser keeps. Write it in quotes, or use the project file.`;
  throw new Refusal(message, 400);
}

export const api = createClient<paths>({
  baseUrl: BASE,
  bodySerializer: (body) => JSON.stringify(body, unlessRounded),
});

/** A request that did not succeed. The message is the server's own sentence. */
export class Refusal extends Error {
  constructor(
    message: string,
    readonly status: number,
    readonly problems: Schemas["Problem"][] = [],
    /** The answer's other fields, such as `needs_latest`. */
    readonly details: Record<string, unknown> = {},
  ) {
    super(message);
  }
}

interface Answer<Data> {
  data?: Data;
  error?: unknown;
  response: Response;
}

/** The data of a call such as `api.GET(...)`, or a thrown `Refusal`. */
export async function ask<Data>(call: Promise<Answer<Data>>): Promise<Data> {
  const { data, error, response } = await call.catch((cause) => {
    throw cause instanceof Refusal ? cause : new Refusal("The server cannot be reached.", 0);
  });
  if (response.ok) return data as Data;
  const refusal = error as { error?: string; problems?: Schemas["Problem"][] } | undefined;
  const message = refusal?.error ?? `The server answered with status ${response.status}.`;
  throw new Refusal(message, response.status, refusal?.problems, refusal);
}
