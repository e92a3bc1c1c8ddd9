// It starts only where a word does, or a long word would be searched from each of its letters.
const EMAIL = /(?<![\w.+-])[\w.+-]+@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}/g;

/** Masks e-mail addresses in the text of messages before a model sees them, and counts them. */
export default {
  inputs: { request: 'request' },
  outputs: { request: 'request', masked: 'number' },
  run({ request }, { config }) {
    let masked = 0;
    const mask = (text) =>
      text.replace(EMAIL, () => {
        masked++;
        return config.mask ?? '[email]';
      });
    const messages = request.messages.map((message) => {
      const { content } = message;
      if (typeof content === 'string') return { ...message, content: mask(content) };
      if (!Array.isArray(content)) return message;
      const parts = content.map((part) => (part.type === 'text' ? { ...part, text: mask(part.text) } : part));
      return { ...message, content: parts };
    });
    return { request: { ...request, messages }, masked };
  },
};
