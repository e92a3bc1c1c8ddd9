import { readFileSync } from 'node:fs';
import { HANDLER } from '../../src/ir/lua/lua-sources.ts';
import { createVm } from '../../src/ir/lua/vm.ts';

export const built = readFileSync('dist/flowir.lua', 'utf8');

/** A Lua string that holds a value as JSON. */
export const asText = (value) => `[==[${JSON.stringify(value)}]==]`;

/** A Lua table for a plain value whose strings are printable. */
export function asTable(value) {
  if (typeof value !== 'object') return JSON.stringify(value) ?? 'nil';
  const key = (name) => (Array.isArray(value) ? '' : `[${JSON.stringify(name)}] = `);
  return `{ ${Object.entries(value).map(([name, member]) => key(name) + asTable(member))} }`;
}

/** All that the core may read from its host. */
const GRANTED = `assert error getmetatable ipairs math next pairs pcall rawget rawset select setmetatable string table
  tonumber tostring type`.split(/\s+/);

/** Lua that loads a bundle into a bare environment, runs a script on it and leaves the script's result in `result`. */
export const sandboxed = (bundle, script) => `
local granted = { ${GRANTED.map((name) => `${name} = ${name}`).join(', ')} }
for _, name in ipairs({ "math", "string", "table" }) do
  granted[name] = setmetatable({}, { __index = granted[name], __newindex = function() error("changed " .. name) end })
end
local sandbox = setmetatable({}, {
  __index = function(_, name) return granted[name] or error("read the global " .. name) end,
  __newindex = function(_, name) error("set the global " .. name) end,
})
local flowir = (function(_ENV) ${bundle} end)(sandbox)
local result = (function() ${script} end)()`;

export async function evaluate(vmName, script, bundle = built) {
  const source = `${sandboxed(bundle, script)} return function() return flowir.json.write(result) end`;
  const vm = await createVm(vmName, new Map([[HANDLER, Buffer.from(source)]]));
  return JSON.parse(vm.handle(Buffer.alloc(0)).toString());
}
