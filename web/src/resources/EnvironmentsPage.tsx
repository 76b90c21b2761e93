export default function EnvironmentsPage() {
  return null;
}
