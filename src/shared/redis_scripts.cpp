#include "shared/redis_scripts.hpp"

#include <string>
#include <string_view>

#include <fmt/format.h>

#include "coherence/store_requests.hpp"

namespace levee::shared {
namespace {

constexpr std::string_view lua_helpers = R"(
-- Gives false for a key of the wrong type.
local function read(...)
  local found = redis.pcall(...)
  if type(found) ~= 'table' then return found or '' end
  if not string.find(found.err, 'WRONGTYPE', 1, true) then error(found) end
  return false
end
local function header_of(key) return read('GETRANGE', key, '0', header_end) end
local function write(key, bytes, lifetime)
  if bytes == '' then redis.call('DEL', key) else redis.call('SET', key, bytes, 'PX', lifetime) end
end
local mark = read('GET', KEYS[1]) or ''
)";

constexpr std::string_view lua_swap = R"(
local found = {mark}
for i = 2, #KEYS do
  local at = 3 * i - 5
  local header = header_of(KEYS[i])
  if (header or '') == ARGV[at] then
    write(KEYS[i], ARGV[at + 1], ARGV[at + 2])
    found[i] = header and 1 or 2
  else
    found[i] = read('GET', KEYS[i]) or ''
  end
end
return found
)";

// The parts of a sweep are counted in Redis, so that a rollback that revives what one part removed
// takes back its count too, and the mark stays.
constexpr std::string_view lua_sweep = R"(
if mark ~= ARGV[1] then return {mark} end
local function is_current(header, position)
  if not header or #header < header_size then return false end
  local lineage, high, low = struct.unpack('>c8I4I4', header, stamp_offset + 1)
  return lineage == ARGV[4] and high * 4294967296 + low >= tonumber(position)
end
for i = 6, #ARGV do
  local header = header_of(KEYS[i - 4])
  if header ~= '' and not is_current(header, ARGV[i]) then redis.call('DEL', KEYS[i - 4]) end
end
if ARGV[5] ~= '1' then
  local count = (tonumber(read('GET', KEYS[#KEYS])) or 0) + 1
  local is_last = count == tonumber(ARGV[5])
  write(KEYS[#KEYS], is_last and '' or tostring(count), '60000')
  if not is_last then return {mark} end
end
write(KEYS[1], ARGV[2], ARGV[3])
return {ARGV[2]}
)";

std::string lua(std::string_view flags, std::string_view body) {
  return fmt::format("#!lua{}\nlocal header_size, header_end, stamp_offset = {}, '{}', {}{}{}",
                     flags, coherence::item_header_size, coherence::item_header_size - 1,
                     coherence::item_stamp_offset, lua_helpers, body);
}

}  // namespace

RedisScripts::RedisScripts()
    : swap(lua("", lua_swap)),
      swap_for_nothing(lua(" flags=allow-oom", lua_swap)),
      sweep(lua(" flags=allow-oom", lua_sweep)) {}

}  // namespace levee::shared
