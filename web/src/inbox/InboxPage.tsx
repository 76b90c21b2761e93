import { Container, Group, Stack, Text } from "@mantine/core";
import { useMemo } from "react";
import { Empty, Loaded, Page } from "../common/Page";
import { Reconnecting } from "../common/Reconnecting";
import { Portions } from "../common/ShowMore";
import { usePlaces } from "../run/usePlaces";
import { ApprovalCard } from "./ApprovalCard";
import { PlanCard } from "./PlanCard";
import { isForMe, useInbox, type Waiting } from "./useInbox";

const AT_A_TIME = 25;

const isPlan = (item: Waiting) => "tpl_alias" in item;
const ownFirst = (one: Waiting, other: Waiting) => Number(isForMe(other)) - Number(isForMe(one));

function Cards({ waiting, isStale }: { waiting: Waiting[]; isStale: boolean }) {
  const open = useMemo(() => {
    const oldestFirst = waiting.toReversed().sort(ownFirst);
    return new Map(oldestFirst.map((item) => [`${isPlan(item) ? "plan" : "approval"} ${item.id}`, item]));
  }, [waiting]);
  const { places } = usePlaces(open);

  if (!places.length) {
    return isStale ? (
      <Empty title="The server does not answer">Nothing waited for you when it last did.</Empty>
    ) : (
      <Empty title="Nothing waits for you">
        An approval or a plan that waits in a project where you may run tasks appears here.
      </Empty>
    );
  }
  return (
    <Stack>
      <Portions items={places} plural="approvals" atATime={AT_A_TIME}>
        {(shown) =>
          shown.map(({ key, item, isOpen }) =>
            isPlan(item) ? (
              <PlanCard key={key} plan={item} isOpen={isOpen} />
            ) : (
              <ApprovalCard key={key} approval={item} isOpen={isOpen} />
            ),
          )
        }
      </Portions>
    </Stack>
  );
}

export default function InboxPage() {
  const inbox = useInbox();
  const isStale = inbox.data !== undefined && (inbox.isError || inbox.failureCount > 0);
  // Beside the title, since a banner would move the cards.
  const warning = isStale && (
    <Group gap="xs" wrap="nowrap">
      <Text size="xs">As of {new Date(inbox.dataUpdatedAt).toLocaleTimeString()}</Text>
      <Reconnecting />
    </Group>
  );
  return (
    <Container size={720} p={0}>
      <Page title="Inbox" actions={warning}>
        <Loaded query={inbox}>{(waiting) => <Cards waiting={waiting} isStale={isStale} />}</Loaded>
      </Page>
    </Container>
  );
}
