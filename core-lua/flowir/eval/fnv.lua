-- The 64-bit FNV-1a hash, in four 16-bit limbs, so that 32-bit integers and doubles both hold every step.
-- One local is assigned at a time: gopher-lua miscompiles multiple assignments that read their own targets.
local floor = math.floor

local LIMB = 65536

local function xor_low_byte(limb, byte)
  local bit = 1
  while byte > 0 do
    if byte % 2 == 1 then limb = limb + (floor(limb / bit) % 2 == 0 and bit or -bit) end
    byte = floor(byte / 2)
    bit = bit * 2
  end
  return limb
end

---@param text string
---@param modulus integer below 2^15
---@return integer # the hash, modulo that
return function(text, modulus)
  local a, b, c, d = 0x2325, 0x8422, 0x9ce4, 0xcbf2
  for at = 1, #text do
    a = xor_low_byte(a, string.byte(text, at))
    -- The prime is 2^40 + 435.
    local first = a * 435
    local second = b * 435 + floor(first / LIMB)
    local third = c * 435 + a * 256 + floor(second / LIMB)
    d = (d * 435 + b * 256 + floor(third / LIMB)) % LIMB
    c = third % LIMB
    b = second % LIMB
    a = first % LIMB
  end
  local rest = 0
  for _, limb in ipairs({ d, c, b, a }) do rest = (rest * LIMB + limb) % modulus end
  return rest
end
