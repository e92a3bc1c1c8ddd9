import base from '../../vitest.config.ts';

export default {
  test: { ...base.test, include: ['scripts/real-model/*.spec.js'], reporters: ['verbose'], testTimeout: 120_000 },
};
