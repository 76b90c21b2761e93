import { BaseEdge, type EdgeProps, getSmoothStepPath } from "@xyflow/react";

const TURN = 36;
/** Edges from one node share their upright stretch, so a label goes near its lower end. */
const LABEL_RISE = 32;

/** Keeps to the lower of its two rows, which is the one that `layout` leaves free. */
export function RoutedEdge(edge: EdgeProps) {
  const { sourceX, sourceY, targetX, targetY } = edge;
  const forward = targetX - sourceX >= 2 * TURN;
  const turnX = targetY > sourceY ? sourceX + TURN : targetX - TURN;
  const [path, x, y] = getSmoothStepPath({
    ...edge,
    borderRadius: 12,
    offset: 8,
    centerX: forward ? turnX : undefined,
  });
  return (
    <BaseEdge
      path={path}
      style={edge.style}
      markerEnd={edge.markerEnd}
      interactionWidth={edge.interactionWidth}
      label={edge.label}
      labelX={Math.abs(targetY - sourceY) < LABEL_RISE ? (sourceX + targetX) / 2 : x}
      labelY={forward ? Math.max(y, Math.max(sourceY, targetY) - LABEL_RISE) : y}
      labelStyle={edge.labelStyle}
      labelBgPadding={[3, 2]}
      labelBgBorderRadius={4}
    />
  );
}
