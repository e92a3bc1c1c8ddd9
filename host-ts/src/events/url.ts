import * as z from 'zod';

/** Where events or spans are sent. */
export const receiverUrl = z.url({ protocol: /^https?$/, error: 'must be an http:// or https:// URL' });
