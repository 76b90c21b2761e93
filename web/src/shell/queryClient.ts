import { notifications } from "@mantine/notifications";
import { MutationCache, QueryCache, QueryClient } from "@tanstack/react-query";
import { Refusal } from "../api/client";
import { INBOX } from "../inbox/useInbox";

declare module "@tanstack/react-query" {
  interface Register {
    /** `inline`: the caller shows a failure itself. */
    mutationMeta: { inline?: boolean };
  }
}

export const isLoggedOut = (error: unknown) => error instanceof Refusal && error.status === 401;

/** A wrong password is a 401 too, so the server is asked who we are. `Session` acts on the answer. */
function checkSession(error: Error) {
  if (isLoggedOut(error)) queryClient.invalidateQueries({ queryKey: ["user"], exact: true }, { cancelRefetch: false });
}

const mayPass = (error: Error) => error instanceof Refusal && (error.status === 0 || error.status >= 500);

export const queryClient: QueryClient = new QueryClient({
  defaultOptions: {
    // A browser that calls itself offline can still reach a server on its own machine.
    queries: { networkMode: "always", retry: (failures, error) => failures < 2 && mayPass(error) },
    mutations: { networkMode: "always" },
  },
  queryCache: new QueryCache({
    onError: (error, query) => {
      if (query.queryHash !== '["user"]') checkSession(error);
    },
  }),
  mutationCache: new MutationCache({
    // A decision, a stop or a new role changes the count in the header.
    onSuccess: () => void queryClient.invalidateQueries({ queryKey: INBOX }),
    onError: (error, _variables, _result, mutation) => {
      checkSession(error);
      if (!mutation.meta?.inline) notifications.show({ color: "red", message: error.message, autoClose: 10_000 });
    },
  }),
});
