const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 3000;

interface Stream<Events> {
  /** Asked for at each connection, so that it can name where to resume. */
  url: () => string;
  on: { [Name in keyof Events]: (data: Events[Name]) => void };
  onConnection: (connected: boolean) => void;
}

/**
 * Follows server-sent events until `end`, or until the function that it returns is called.
 *
 * It reconnects by itself, because a browser gives up for good on a proxy's 502. A hidden tab lets go of its
 * connection, because a browser has only six for each host.
 */
export function followStream<Events extends { end: unknown }>({ url, on, onConnection }: Stream<Events>): () => void {
  let source: EventSource | undefined;
  let timer: number | undefined;
  let retryMs = FIRST_RETRY_MS;

  function disconnect() {
    source?.close();
    clearTimeout(timer);
  }

  function connect() {
    disconnect();
    if (document.hidden) return;
    source = new EventSource(url());
    source.onopen = () => {
      retryMs = FIRST_RETRY_MS;
      onConnection(true);
    };
    source.onerror = () => {
      disconnect();
      timer = setTimeout(connect, retryMs);
      retryMs = Math.min(2 * retryMs, LONGEST_RETRY_MS);
      onConnection(false);
    };
    source.addEventListener("end", close);
    for (const name in on) source.addEventListener(name, (event) => on[name](JSON.parse(event.data)));
  }

  function close() {
    disconnect();
    document.removeEventListener("visibilitychange", connect);
  }

  document.addEventListener("visibilitychange", connect);
  connect();
  return close;
}
