import { Failure, quote } from '../../errors.ts';
import { modelNames } from '../../gateway/models.ts';
import { write } from '../../json/write.ts';
import type { Endpoint } from '../endpoint.ts';

const describe = (id: string) => ({ id, object: 'model', created: 0, owned_by: 'flowir' });

export const modelEndpoints: Endpoint[] = [
  {
    method: 'GET',
    path: '/v1/models',
    handle: ({ gateway }) => write({ object: 'list', data: modelNames(gateway.settings).map(describe) }),
  },
  {
    method: 'GET',
    path: /^\/v1\/models\/(.+)$/,
    handle({ gateway, params: [id = ''] }) {
      if (modelNames(gateway.settings).includes(id)) return write(describe(id));
      throw new Failure('model_not_found', `no model is named ${quote(id)}`, { param: 'model' });
    },
  },
];
