export { definePlugin } from '../plugins/define.ts';
