export function TaskDialog(_: { taskId: number | null; onClose: () => void }) {
  return null;
}
