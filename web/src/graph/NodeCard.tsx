import type { CSSProperties, ReactNode } from "react";
import classes from "./graph.module.css";
import { kindIcon } from "./kindIcon";
import { NODE_HEIGHT, NODE_WIDTH } from "./layout";

interface Props {
  kind?: string;
  title: string;
  subtitle?: ReactNode;
  selected?: boolean;
  /** A colour of the theme, such as "red", for the border and the icon. "gray" fades the card. */
  tone?: string;
  /** Goes in a row under the subtitle. Handles may go here too. */
  children?: ReactNode;
}

export function NodeCard({ kind, title, subtitle, selected, tone, children }: Props) {
  const Icon = kindIcon(kind);
  const colours = tone && {
    "--tone": `var(--mantine-color-${tone}-6)`,
    "--tone-soft": `var(--mantine-color-${tone}-light)`,
    "--tone-text": `var(--mantine-color-${tone}-light-color)`,
  };
  return (
    <div
      className={classes.card}
      style={{ width: NODE_WIDTH, height: NODE_HEIGHT, ...colours } as CSSProperties}
      data-selected={selected || undefined}
      data-tone={tone}
    >
      <span className={classes.icon}>
        <Icon size={20} stroke={1.75} aria-hidden />
      </span>
      <div className={classes.words}>
        <div className={classes.title} title={title}>
          {title}
        </div>
        {subtitle && <div className={classes.subtitle}>{subtitle}</div>}
        <div className={classes.extras}>{children}</div>
      </div>
    </div>
  );
}
