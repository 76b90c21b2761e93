export function InboxLink() { return null; }
