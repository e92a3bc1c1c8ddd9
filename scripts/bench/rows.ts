/** The work that flowir is compared on, and the most CPU that each may take, as a multiple of its floor's. */
import { dataOperations } from './features/requests.ts';
import type { Work } from './load.ts';
import { AGENT, LARGE_CHAT, PACED_MESSAGES, PACED_STREAMS, SMALL_CHAT, STREAM } from './workloads.ts';

export interface Row {
  work: Work;
  limit?: number;
  /** Whether the peers can do the same work. */
  isShared?: boolean;
  /** Its floor is parsing and writing the request in this process, since a proxy has no such work. */
  isLocal?: boolean;
}

const overlay = dataOperations.find(({ name }) => name === 'overlay')?.call(1024) as Omit<Work, 'name'>;

export const ROWS: Record<string, Row> = {
  small: { work: SMALL_CHAT, limit: 1.6, isShared: true },
  single: { work: { ...SMALL_CHAT, name: 'small chats, one at a time', connections: 1 }, isShared: true },
  large: { work: LARGE_CHAT, limit: 0.4, isShared: true },
  burst: { work: STREAM, limit: 2, isShared: true },
  paced: { work: PACED_STREAMS, limit: 1, isShared: true },
  messages: { work: PACED_MESSAGES, limit: 1.2 },
  agent: { work: AGENT, limit: 1.5 },
  data: { work: { ...overlay, name: 'a data operation on 1 MiB', connections: 4 }, limit: 1, isLocal: true },
};

export const MOST_RESIDENT_MB = 130;
