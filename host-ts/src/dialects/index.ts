export { type CheckedDocument, checkDocument, type DocumentContext, type Format } from './check.ts';
export { surroundingsOf } from './surroundings.ts';
