import { useEffect, useEffectEvent, useReducer, useState } from "react";
import type { Schemas } from "../api/client";
import { followStream } from "../api/eventStream";
import { LIMITS, LogBuffer } from "./LogBuffer";

/** Follows the log of the task at `taskUrl`. The buffer changes in place, and each change renders the caller. */
export function useLog(taskUrl: string, size: number, onEnd: () => void) {
  const [log] = useState(() => new LogBuffer());
  // What would be dropped anyway is not fetched. From any byte, the server begins with the next whole line.
  const [skipped] = useState(Math.max(0, size - LIMITS.characters));
  const [resume] = useState({ after: skipped });
  const [, grew] = useReducer((count: number) => count + 1, 0);
  const [state, setState] = useState<"live" | "reconnecting" | "ended">("live");
  const ended = useEffectEvent(onEnd);

  useEffect(
    () =>
      followStream<{ lines: Schemas["OutputLine"][]; unfinished: { output: string }; end: unknown }>({
        url: () => `${taskUrl}/output/stream?unfinished=true&after=${resume.after}`,
        onConnection: (connected) => setState(connected ? "live" : "reconnecting"),
        on: {
          lines(lines) {
            for (const line of lines) log.append(line.output);
            resume.after = lines.at(-1)?.id ?? resume.after;
            grew();
          },
          unfinished({ output }) {
            log.append(output, { unfinished: true });
            grew();
          },
          end() {
            setState("ended");
            ended();
          },
        },
      }),
    [taskUrl, log, resume],
  );
  return { log, state, skipped };
}
