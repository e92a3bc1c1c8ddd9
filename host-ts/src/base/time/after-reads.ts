let next: Promise<void> | undefined;

/**
 * Resolves once this pass of the event loop has read the sockets that were ready. It waits for nothing that has yet to come.
 *
 * The code of a whole request does not fit in the processor's caches. Requests that go on from here take each later step
 * one after another, while that step's code is still there, which makes a busy gateway about a third cheaper.
 */
export function afterReads(): Promise<void> {
  next ??= new Promise((resolve) => {
    setImmediate(() => {
      next = undefined;
      resolve();
    });
  });
  return next;
}
