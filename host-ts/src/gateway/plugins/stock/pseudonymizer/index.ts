import { definePlugin } from '../../define.ts';
import { configSchema } from './config.ts';
import type { Vault } from './vault.ts';

/** Its libraries are large, and a palette or a schema needs only the declaration. */
let masking: Promise<typeof import('./request.ts')> | undefined;

export default definePlugin({
  summary: 'Hides personal data and secrets from providers, and restores the data in the reply',
  configSchema,
  inputs: { request: 'request' },
  outputs: { request: 'request' },
  refuses: true,
  mask: true,
  guard: false,

  async run({ request }, context) {
    masking ??= import('./request.ts');
    await (await masking).maskRequest(request, context);
    return { request };
  },

  reply(kind, { state }) {
    const vault = state.vault as Vault | undefined;
    // Providers sign reasoning, and must get it back as they wrote it.
    if (kind === 'reasoning' || !vault || vault.isEmpty) return undefined;
    return kind === 'arguments' ? vault.restoringJson() : vault.restoring();
  },
});
