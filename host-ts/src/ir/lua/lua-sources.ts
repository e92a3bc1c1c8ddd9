import { shippedFiles } from '../../base/shipped-files.ts';

/** Lua source by the name that `require` knows it by. */
export type LuaModules = ReadonlyMap<string, Uint8Array>;

export function coreModules(): LuaModules {
  const nameOf = (file: string) => `flowir.${file.replaceAll('/', '.')}`.replace(/(\.init)?\.lua$/, '');
  return new Map([...shippedFiles('core-lua/flowir')].map(([file, bytes]) => [nameOf(file), bytes]));
}

/** All that a VM opens. Without `io`, `os`, `debug` and `package`, Lua can reach nothing outside itself. */
export const LIBRARIES = ['base', 'coroutine', 'table', 'string', 'utf8', 'math'] as const;

export const globalName = (library: (typeof LIBRARIES)[number]) => (library === 'base' ? '_G' : library);

/** The module that answers a line of the driver protocol. The API for embedders is not loaded. */
export const HANDLER = 'flowir.protocol.handle';

/** Takes the table of sources and returns `handle`. A module is compiled when it is first required. */
export const BOOTSTRAP = Buffer.from(`
local sources, loaded, compile = ..., {}, load
dofile, loadfile, load, print, warn = nil
function require(name)
  if loaded[name] == nil then
    local source = sources[name] or error("module '" .. name .. "' not found", 2)
    loaded[name] = assert(compile(source, "=" .. name, "t"))(name) or true
    sources[name] = nil
  end
  return loaded[name]
end
return require("${HANDLER}")
`);
