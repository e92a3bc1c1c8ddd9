import { hash } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { configSchema, NAME_TYPES } from './config.ts';
import { maskRequest } from './request.ts';

async function maskMessages(messages, settings = {}) {
  const config = configSchema.parse({ skip_types: [...NAME_TYPES], inject_instruction: false, ...settings });
  const context = { config, state: {}, facts: {}, hold() {}, digest: (value) => hash('sha256', value) };
  await maskRequest({ messages, params: {} }, context);
  return context.state.vault;
}

async function mask(text, settings) {
  const messages = [text].flat().map((content) => ({ role: 'user', content }));
  const vault = await maskMessages(messages, settings);
  const masked = messages.map(({ content }) => content).join('|');
  return { masked, shape: masked.replace(/_[\da-f]{10}/g, ''), vault };
}

// Put together here, so that no scanner takes this file for a leak.
const key = (prefix, length, alphabet = 'aB3x') => prefix + alphabet.repeat(length).slice(0, length);
const JWT = ['{"alg":"HS256"}', '{"sub":"1"}', 'signed']
  .map((part) => Buffer.from(part).toString('base64url'))
  .join('.');
const PEM = ['-----BEGIN RSA PRIVATE', 'KEY-----\nMIIEow+/\nAB==\n-----END RSA PRIVATE', 'KEY-----'].join(' ');

test.each([
  ['Write to ana.lópez+x@mail.example.co.uk.', 'Write to EMAIL.'],
  ["<o'neil@exämple.fr>, 'bo@example.com'", "<EMAIL>, 'EMAIL'"],
  ['To "ana maria"@example.com, {"to":"@example.com"}', 'To "EMAIL"EMAIL, {"to":"@example.com"}'],
  ['print("To:\\nana@example.com")', 'print("To:\\nEMAIL")'],
  ['https://x.io/?to=ana%40example.com&a=1', 'https://x.io/?to=EMAIL&a=1'],
  ['+33 6 12 34 56 78, +33 (0)1 23 45 67 89, 0033612345678', 'PHONE, PHONE, PHONE'],
  ['06 12 34 56 78 ou 06.12.34.56.79 ou 0612345670.', 'PHONE ou PHONE ou PHONE.'],
  ['(415) 555-2671, 415-555-2672, +1 415 555 2673, 020 7946 0958', 'PHONE, PHONE, PHONE, PHONE'],
  ['Call me on 4155552671. Phone: 612 345 679', 'Call me on PHONE. Phone: PHONE'],
  ['FR76 3000 6000 0112 3456 7890 189 for rent, DE89370400440532013000', 'IBAN for rent, IBAN'],
  ['be68 5390 0754 7034 please', 'IBAN please'],
  ['4111 1111 1111 1111 123, 5555-5555-5555-4444, 3782 822463 10005', 'CARD 123, CARD, CARD'],
  ['Order 2024 4111 1111 1111 1111', 'Order 2024 CARD'],
  ['SIRET 732 829 320 00074, SIREN 732829320', 'SIRET SIRET, SIREN SIREN'],
  ['73282932000074, 732 829 320 et RCS Paris 552100554', 'SIRET, SIREN et RCS Paris SIREN'],
  ['203.0.113.7:80 and 2001:db8::8a2e:370:7334: down', 'IPV4:80 and IPV6: down'],
  [`${key('sk-ant-api03-', 40)} ${key('AKIA', 16, 'Q7')} ${key('ghp_', 36)}`, 'API_KEY API_KEY API_KEY'],
  [`Bearer ${JWT}`, 'Bearer JWT'],
  [`a\n${PEM}\nb`, 'a\nSECRET\nb'],
  ['postgres://app:s3cret@db/main', 'postgres://app:SECRET@db/main'],
  ['DB_PASSWORD=hunter2hunter2\nMy password is Tr0ub4dor.', 'DB_PASSWORD=SECRET\nMy password is SECRET.'],
  ['{"a": "To:\\nana\\u0040example.com", "n": 1.0}', '{"a": "To:\\nEMAIL", "n": 1.0}'],
  [
    '{"c":"kim@m\\u00fcller.de","d":"caf\\u00e9"}\n{"a":"ana\\u0040example.com"} \\u00e9',
    '{"c":"EMAIL","d":"caf\\u00e9"}\n{"a":"EMAIL"} \\u00e9',
  ],
  ['log: "jos\\u00e9@example.com" and \\\\u00e9ve@example.com', 'log: "EMAIL" and EMAIL'],
  [
    '[{"password": "hunter2222"}, {"password": "hunter3333", "phone": 4155552671}]',
    '[{"password": "SECRET"}, {"password": "SECRET", "phone": "PHONE"}]',
  ],
])('%j becomes %j', async (text, shape) => {
  expect((await mask(text)).shape).toBe(shape);
});

test.each([
  'BE68 5391 7754 7135 and 4111 1111 1111 1112 fail their checksums',
  'On 01.02.2024 10:30:45, 2024-01-15, 05-06-2023 14 came',
  'It is 2147483647, 1700000000000, 3.14159265358979 or +1234.5678 + 31536000000',
  'Order 732829320 came at 20270104213005',
  'npm i left-pad@1.3.0 @types/node; 127.0.0.1; version 1.2.3.4.5; a[1::2]; std::vector',
  'const token = await getToken2(); password: process.env.PASSWORD1, api_key="your-key-123"',
  'task-management-system-for-teams uses sk-learn-is-a-library-for-this',
])('%j is left alone', async (text) => {
  expect((await mask(text)).masked).toBe(text);
});

test.each([
  ['a list of lines', PEM.split('\n'), ['SECRET', 'SECRET', 'SECRET', 'SECRET']],
  ['cut short', PEM.slice(0, PEM.indexOf('\nAB')), 'SECRET'],
  ['whole', `${PEM}\n`, 'SECRET\n'],
])('a private key in JSON that is %s is masked, and the members after it stay', async (_, key, hidden) => {
  const around = (value) => JSON.stringify({ pem: value, next: 'kept', last: ['too'] });
  expect((await mask(around(key))).shape).toBe(around(hidden));
  const { masked } = await mask(around(key), { strategy: 'redact' });
  expect(masked).toBe(around(hidden).replaceAll('SECRET', '[SECRET]'));
});

test.each([
  ['Ask ana@exa|mple.com now', 'Ask EMAIL| now'],
  ['Pay 4111 |1111 |1111 1111| or +33 6 12| 34 56 78', 'Pay CARD| or PHONE'],
  ['a|n|a|@|b|.|f|r', 'EMAIL'],
  ['Contact|ana@example.com|Thanks', 'Contact|EMAIL|Thanks'],
  ['Call me on |41555|52671|, please', 'Call me on |PHONE|, please'],
  ['One||two', 'One||two'],
  ['About Blue Fal|con and Acme| Labs', 'About TERM| and TERM'],
])('the text parts %j become %j', async (written, shape) => {
  const messages = [{ role: 'user', content: written.split('|').map((text) => ({ type: 'text', text })) }];
  const vault = await maskMessages(messages, { blocklist: ['Blue Falcon', 'Acme', 'Acme Labs'] });
  const texts = messages[0].content.map(({ text }) => text);
  expect(texts.join('|').replace(/_[\da-f]{10}/g, '')).toBe(shape);
  expect(vault.restoring().write(`${texts.join('')}.`)).toBe(`${written.replaceAll('|', '')}.`);
});

test('the settings choose what is masked, and how', async () => {
  const text = `ana@example.com ${key('ghp_', 36)} projet ÉTOILE, étoiles`;
  const shapeOf = async (settings) => (await mask(text, settings)).shape;
  expect(await shapeOf({ builtin_secret_patterns: false })).toBe(text.replace('ana@example.com', 'EMAIL'));
  expect(await shapeOf({ builtin_regex_patterns: false })).toBe('ana@example.com API_KEY projet ÉTOILE, étoiles');
  expect(await shapeOf({ skip_types: [...NAME_TYPES, 'EMAIL'] })).toContain('ana@example.com API_KEY');
  expect(await shapeOf({ blocklist: 'x\r\nProjet Étoile\n', strategy: 'redact' })).toBe(
    '[EMAIL] [API_KEY] [TERM], étoiles',
  );
});

test('a value that was masked once is masked where no rule would find it, but only from then on', async () => {
  expect((await mask(['4155552671', 'Phone: 4155552671', 'So 4155552671?'])).shape).toBe(
    '4155552671|Phone: PHONE|So PHONE?',
  );
});

test('a masked text comes back whole however it is cut, but for its secrets', async () => {
  const text = 'EMAIL ana@example.com,bo@example.com PH +33 6 12 34 56 78 EMAIL_0123456789 IP';
  const { masked, vault } = await mask(`${key('ghp_', 36)} ${text}`);
  expect((await mask(masked)).masked).toBe(masked);
  const restores = (cuts) => {
    const pass = vault.restoring();
    const pieces = [0, ...cuts.sort((a, b) => a - b)].map((from, at) => masked.slice(from, cuts[at]));
    expect(pieces.map(pass.write).join('') + pass.end()).toBe(`${masked.split(' ')[0]} ${text}`);
  };
  fc.assert(fc.property(fc.array(fc.nat(masked.length), { maxLength: 60 }), restores), { seed: 1 });
  expect(vault.restoring().write('Dear Sir, I')).toBe('Dear Sir, I');
});

test('a value gets one token, whether or not it is written with escapes', async () => {
  const [plain, escaped] = (await mask(['josé@example.com', 'jos\\u00e9@example.com'])).masked.split('|');
  expect(escaped).toBe(plain);
});

test('a JSON number comes back in arguments as a number, however they are cut, and a string as a string', async () => {
  const { masked, vault } = await mask('{"phone": 4155552671, "card": "4111111111111111"}');
  const { phone, card } = JSON.parse(masked);
  const argumentsOf = (number, digits, text) =>
    `{"a":${number},"b":[${number} ],"${digits}":"${text}","d":"say \\"${digits}\\", ok","e":"12345678"}`;
  const written = argumentsOf(`"${phone}"`, phone, card);
  const restores = (cuts) => {
    const pass = vault.restoringJson();
    const pieces = [0, ...cuts.sort((a, b) => a - b)].map((from, at) => written.slice(from, cuts[at]));
    expect(pieces.map(pass.write).join('') + pass.end()).toBe(argumentsOf(4155552671, 4155552671, '4111111111111111'));
  };
  fc.assert(fc.property(fc.array(fc.nat(written.length), { maxLength: 80 }), restores), { seed: 1 });
});
