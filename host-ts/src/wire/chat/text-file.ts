import { isUtf8 } from 'node:buffer';
import { Failure } from '../../base/errors.ts';

/** UTF-16 without its mark is valid UTF-8, with a NUL beside each Latin letter. */
export const isUtf8Text = (content: Buffer) => isUtf8(content) && !content.includes(0);

/** Any other encoding is refused, since a guard that guessed might not read what the model does. */
export function textOfFile(content: Buffer): string {
  if (isUtf8Text(content)) return content.toString();
  const message = 'an attached text file is not in UTF-8; it may be UTF-16 or a Windows code page, so save it as UTF-8';
  throw new Failure('invalid_request', message, { isFinal: true });
}
