export async function buildConsole(): Promise<void> {}
