import base from '../../vitest.config.ts';

export default { test: { ...base.test, include: ['scripts/python-client/*.spec.js'], reporters: ['verbose'] } };
