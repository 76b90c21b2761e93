/** Where a login leads. Anyone can write the link, so only a place in this app is accepted. */
export function returnPath(wanted: string | null, origin: string): string {
  try {
    const url = new URL(wanted ?? "/", origin);
    const isOurs = url.origin === origin && !/^\/(\/|(api|login)(\/|$))/i.test(url.pathname);
    return isOurs ? url.pathname + url.search + url.hash : "/";
  } catch {
    return "/";
  }
}

export function loginPath(from: string): string {
  return from === "/" ? "/login" : `/login?${new URLSearchParams({ return: from })}`;
}
