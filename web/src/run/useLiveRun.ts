import { useQuery } from "@tanstack/react-query";
import { useCallback, useEffect, useMemo, useRef } from "react";
import { BASE } from "../api/base";
import { api, ask, type Schemas } from "../api/client";
import {
  type Approval,
  type LiveNode,
  liveNode,
  liveRun,
  type NodeState,
  type Passes,
  type Run,
  withStoppingOpeners,
} from "./state";
import { type Streamed, useRunStream } from "./useRunStream";

const RUN = "/api/project/{project_id}/workflows/{workflow_id}/runs/{run_id}";
const SHORTEST_REST_MS = 250;
const LONGEST_REST_MS = 3000;
const REST_PER_FETCH = 3;
const POLL_MS = 1500;

export interface RunPath {
  project_id: number;
  workflow_id: number;
  run_id: number;
}

export interface LiveRun {
  run: Run;
  name: string;
  revision: number;
  manifest?: Schemas["Manifest"] | null;
  nodes: LiveNode[];
  edges: Schemas["Edge"][];
  approvals: Approval[];
  inSubflows?: Schemas["Waiting"];
  parent?: Schemas["RunName"] | null;
  rerunIds: number[];
}

/**
 * The approvals come second: those that go with a run's final details must be final too. The manifest of an open one
 * comes after it, since it grows until the approval opens.
 */
async function fetchDetails(path: RunPath, signal: AbortSignal) {
  const options = { params: { path }, signal };
  const details = await ask(api.GET(RUN, options));
  const approvals = await ask(api.GET(`${RUN}/approvals`, options));
  const mayGrow = details.manifest?.repositories.some(({ commit, in_place }) => !commit && !in_place);
  const isAsked = approvals.some(({ status }) => status === "pending");
  const manifest = mayGrow && isAsked ? await ask(api.GET(`${RUN}/manifest`, options)) : details.manifest;
  const subflowMayWait = details.run.waits_for && (details.manifest?.workflows.length ?? 0) > 1;
  const inSubflows = subflowMayWait ? await ask(api.GET(`${RUN}/subflows/waiting`, options)) : undefined;
  return { ...details, approvals, manifest, inSubflows };
}

/** One call at a time, with a rest that grows with its cost. A wish during either is met by one more call. */
function useThrottled(work: () => Promise<unknown>) {
  const turn = useRef({ busy: false, wanted: false }).current;
  useEffect(
    () => () => {
      turn.wanted = false;
    },
    [turn],
  );
  return useCallback(async () => {
    turn.wanted = true;
    if (turn.busy) return;
    turn.busy = true;
    while (turn.wanted) {
      turn.wanted = false;
      const began = performance.now();
      await work();
      const rest = Math.max(SHORTEST_REST_MS, Math.min(REST_PER_FETCH * (performance.now() - began), LONGEST_REST_MS));
      await new Promise((resolve) => setTimeout(resolve, rest));
    }
    turn.busy = false;
  }, [work, turn]);
}

/** A node that has not changed keeps its identity, so that its card is not drawn again. */
const merged = new WeakMap<Schemas["RunNode"], { state?: NodeState; passes?: Passes; node: LiveNode }>();

function stableNode(entry: Schemas["RunNode"], streamed?: Streamed): LiveNode {
  const id = entry.node.id ?? 0;
  const [state, passes] = [streamed?.nodes.get(id), streamed?.passes.get(id)];
  const known = merged.get(entry);
  if (known && known.state === state && known.passes === passes) return known.node;
  const node = liveNode(entry, state, passes);
  merged.set(entry, { state, passes, node });
  return node;
}

/** The stream gives states at once. The details, fetched again after each change, give the rest. */
export function useLiveRun(path: RunPath) {
  const query = useQuery({
    queryKey: ["project", path.project_id, "run", path.workflow_id, path.run_id],
    queryFn: ({ signal }) => fetchDetails(path, signal),
    refetchOnWindowFocus: false,
  });
  const details = query.data;
  const refresh = useThrottled(query.refetch);
  const going = details !== undefined && !details.run.end;
  const url = `${BASE}/api/project/${path.project_id}/workflows/${path.workflow_id}/runs/${path.run_id}/events`;
  const { streamed, connected } = useRunStream(going ? url : null, refresh);

  const live = useMemo((): LiveRun | undefined => {
    if (!details) return undefined;
    // The details of a run that has ended are final.
    const states = details.run.end ? undefined : streamed;
    return {
      run: liveRun(details.run, streamed.run),
      name: details.workflow_name,
      revision: details.revision,
      manifest: details.manifest,
      nodes: withStoppingOpeners(details.nodes.map((entry) => stableNode(entry, states))),
      edges: details.edges,
      approvals: details.approvals,
      inSubflows: details.inSubflows,
      parent: details.parent,
      rerunIds: details.rerun_ids ?? [],
    };
  }, [details, streamed]);

  // No event prompts another try, and none tells of a vote in a subflow.
  const subflowWaits = Boolean(details?.inSubflows?.approvals.length || details?.inSubflows?.plans.length);
  const polling = going && (query.isError || Boolean(streamed.run?.end) || subflowWaits);
  useEffect(() => {
    if (!polling) return;
    const timer = setInterval(() => document.hidden || refresh(), POLL_MS);
    return () => clearInterval(timer);
  }, [polling, refresh]);

  return { query, live, refresh, reconnecting: going && !connected };
}
