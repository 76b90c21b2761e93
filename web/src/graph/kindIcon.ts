import {
  IconArrowsSplit,
  IconArrowsSplit2,
  IconBell,
  IconFlag,
  IconGitBranch,
  IconHourglass,
  IconLifebuoy,
  IconLock,
  IconMathFunction,
  IconNote,
  IconPuzzle,
  IconRepeat,
  IconSitemap,
  IconTerminal2,
  IconUserCheck,
  IconWorld,
} from "@tabler/icons-react";

const ICONS = new Map(
  Object.entries({
    task: IconTerminal2,
    approval: IconUserCheck,
    delay: IconHourglass,
    note: IconNote,
    condition: IconGitBranch,
    switch: IconArrowsSplit2,
    parallel: IconArrowsSplit,
    loop: IconRepeat,
    try: IconLifebuoy,
    lock: IconLock,
    calculation: IconMathFunction,
    request: IconWorld,
    notify: IconBell,
    subflow: IconSitemap,
    end: IconFlag,
  }),
);

/** The icon component of a node type. Plugins share one. */
export function kindIcon(kind = "task") {
  return ICONS.get(kind) ?? IconPuzzle;
}
