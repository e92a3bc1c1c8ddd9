import { Failure, quote } from '../../errors.ts';
import { namesFor } from '../../gateway/permissions.ts';
import { write } from '../../json/write.ts';
import type { Endpoint } from '../endpoint.ts';

const describe = (id: string) => ({ id, object: 'model', created: 0, owned_by: 'flowir' });

export const modelEndpoints: Endpoint[] = [
  {
    method: 'GET',
    path: '/v1/models',
    handle: ({ gateway, job }) => write({ object: 'list', data: namesFor(job.caller, gateway.settings).map(describe) }),
  },
  {
    method: 'GET',
    path: /^\/v1\/models\/(.+)$/,
    handle({ gateway, job, params: [id = ''] }) {
      if (namesFor(job.caller, gateway.settings).includes(id)) return write(describe(id));
      throw new Failure('model_not_found', `no model is named ${quote(id)}`, { param: 'model' });
    },
  },
];
