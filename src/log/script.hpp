#pragma once

#include <string_view>

namespace levee::log {

/// The log's side of coherence/exchange.hpp. `format.cpp` makes its arguments and reads its reply.
///
/// Its keys are the stream, a string of its state, a hash of the members, sorted sets of cleared
/// caches and of tags, and a hash of fences. Each of the last four has a member `0` that is always
/// there, so that its loss shows. Positions and times are microseconds, which Lua holds exactly.
inline constexpr std::string_view exchange_script = R"(#!lua flags=allow-oom
local stream, state_key, members, cleared, tags, fences = unpack(KEYS)
local me, lineage, epoch, applied = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4])
local serial, record, flags, fresh_name = tonumber(ARGV[5]), ARGV[6], ARGV[7], ARGV[8]
local format, second = 1, 1000000

local time = redis.call('TIME')
local now = time[1] * second + time[2]
local info = redis.call('INFO', 'replication')
local function field(name)
  local at = select(2, string.find(info, name, 1, true))
  return at and string.match(info, '^%w+', at + 1)
end
local replid = field('master_replid:')
local function text(number) return string.format('%d', number) end

local stored = redis.pcall('GET', state_key)
local is_read, state = pcall(cmsgpack.unpack, stored)
if not is_read or type(state) ~= 'table' then state = nil end
if state and type(state.format) == 'number' and state.format > format then
  return redis.error_reply('ERR the log is of a newer release of Levee; upgrade, or use another namespace')
end

local function begin_epoch(parent)
  state.parent, state.base, state.epoch, state.replid = parent, state.head, fresh_name, replid
  state.head = math.max(state.head + 1, now)
  state.start, state.tick = state.head, math.max(state.tick, now)
end

local function begin_lineage()
  redis.call('UNLINK', stream, members, cleared, tags, fences)
  state = {format = format, lineage = fresh_name, born = now, head = 0, length = 0, tick = 0, tended = 0,
           segment_time = now, segment_bytes = 0, sweeper = '', sweeper_until = 0}
  begin_epoch('')
  state.first, state.segment = state.head, state.head
  redis.call('HSET', members, '0', '')
  redis.call('HSET', fences, '0', '')
  redis.call('ZADD', cleared, 0, '0')
  redis.call('ZADD', tags, 0, '0')
end

-- A server that was up before the state's last write got that by replication, and not from disk.
local function was_promoted()
  local uptime = string.match(redis.call('INFO', 'server'), 'uptime_in_seconds:(%d+)')
  return field('master_replid2:') == state.replid and (uptime - 1) * second > now - state.written
end

local function is_there(measure, key) return (tonumber(redis.pcall(measure, key)) or 0) > 0 end
local function count_quick_appends()
  local added = (tonumber(redis.pcall('XLEN', stream)) or -1) - state.length
  if added <= 0 then return added == 0 end
  local last = redis.call('XRANGE', stream, text(state.head + added), '+', 'COUNT', 2)
  if #last ~= 1 or last[1][1] ~= text(state.head + added) .. '-0' then return false end
  state.head, state.length = state.head + added, state.length + added
  state.segment_bytes = state.segment_bytes + 288 * added
  return true
end
local is_whole = state and state.format == format and count_quick_appends() and
                 is_there('HLEN', members) and is_there('HLEN', fences) and
                 is_there('ZCARD', cleared) and is_there('ZCARD', tags)
if not is_whole or (replid == state.replid and epoch == state.epoch and applied > state.head) then
  begin_lineage()
elseif replid ~= state.replid then
  if state.awaited or not was_promoted() then
    begin_lineage()
  else
    begin_epoch(state.epoch)
    state.awaited = {}
    for _, member in ipairs(redis.call('HKEYS', members)) do state.awaited[member] = member ~= '0' end
  end
elseif state.awaited and epoch == state.epoch and string.find(flags, 'g', 1, true) then
  begin_lineage()
end

local next_argument = 9
local function take()
  next_argument = next_argument + 1
  return ARGV[next_argument - 1]
end

local function raise_floors(key)
  local count = tonumber(take())
  for _ = 1, count do
    local subject, position = take(), take()
    redis.call('ZADD', key, 'GT', position == '0' and text(state.head) or position, subject)
  end
  local excess = count > 0 and redis.call('ZCARD', key) - 100001 or 0
  if excess > 0 then
    local dropped = redis.call('ZPOPMIN', key, excess + 1)
    redis.call('ZADD', key, dropped[#dropped], '0')
  end
end

local function append()
  state.head, state.length = state.head + 1, state.length + 1
  redis.call('XADD', stream, text(state.head), 'r', record)
  state.segment_bytes = state.segment_bytes + #record + 32
  raise_floors(cleared)
  raise_floors(tags)
  for _ = 1, tonumber(take()) do
    local id, span, fence = take(), take(), take()
    if span == '0' then
      redis.call('HDEL', fences, id)
    else
      redis.call('HSET', fences, id, struct.pack('d', now + span * 1000) .. fence)
    end
  end
end

local entry = redis.call('HGET', members, me)
local last_serial = entry and struct.unpack('d', entry) or 0
local is_heard = entry and epoch == state.epoch
local has_appended = is_heard and serial > last_serial
if has_appended then
  append()
  last_serial = serial
end
redis.call('HSET', members, me, struct.pack('dd', last_serial, now))

if is_heard and state.awaited and string.find(flags, 'v', 1, true) then
  state.awaited[me] = false
  for author in string.gmatch(flags, '%d+') do
    if state.awaited[author] == nil then state.awaited[author] = true end
  end
end
if state.awaited then
  local is_waiting = false
  for _, is_awaited in pairs(state.awaited) do is_waiting = is_waiting or is_awaited end
  if not is_waiting then state.awaited, state.tended = nil, now + 10 * second end
end

-- The stream keeps one or two segments.
if state.segment_bytes > 4194304 or math.abs(now - state.segment_time) > 15 * second then
  state.length = state.length - redis.call('XTRIM', stream, 'MINID', text(state.segment + 1))
  state.first, state.segment, state.segment_time, state.segment_bytes = state.segment, state.head, now, 0
end

local function drop_from(key, is_over)
  local all = redis.call('HGETALL', key)
  for i = 1, #all, 2 do
    if all[i] ~= '0' and is_over(all[i + 1]) then redis.call('HDEL', key, all[i]) end
  end
end
if not state.awaited and (now > state.tended + second or now < state.tended - 10 * second) then
  state.tended = now
  drop_from(members, function(value) return select(2, struct.unpack('dd', value)) < now - 10 * second end)
  if state.segment_time == now or time[1] % 16 == 0 then
    drop_from(fences, function(value) return struct.unpack('d', value) < now end)
  end
end

if state.sweeper == me or math.abs(now - state.sweeper_until) > second then
  state.sweeper, state.sweeper_until = me, now
end
if is_heard and not state.awaited and string.find(flags, 'l', 1, true) then
  redis.call('HDEL', members, me)
  if state.sweeper == me then state.sweeper_until = 0 end
end
state.tick, state.written = state.tick + 1, now
redis.call('SET', state_key, cmsgpack.pack(state))

local snapshot = false
local can_go_on = epoch == state.epoch or (epoch == state.parent and applied <= state.start)
if lineage ~= state.lineage or not can_go_on or applied < state.first then
  local open = {}
  local all = redis.call('HGETALL', fences)
  for i = 1, #all, 2 do
    local left = all[i] ~= '0' and struct.unpack('d', all[i + 1]) - now or 0
    if left > 0 then open[#open + 1] = {math.ceil(left / 1000), string.sub(all[i + 1], 9)} end
  end
  snapshot = {state.first, redis.call('ZRANGE', cleared, 0, -1, 'WITHSCORES'), redis.call('ZRANGE', tags, 0, -1, 'WITHSCORES'), open}
  applied = state.first
end

local records, bytes, count = {}, 0, 4
if has_appended and applied == state.head - 1 then records, applied = {{text(state.head), {'r', record}}}, state.head end
while applied < state.head and bytes < 1048576 do
  local some = redis.call('XRANGE', stream, text(applied + 1), '+', 'COUNT', count)
  if #some == 0 then break end
  for _, each in ipairs(some) do
    records[#records + 1] = each
    bytes = bytes + #each[2][2] + 512
  end
  applied = tonumber(string.match(some[#some][1], '%d+'))
  count = math.min(2 * count, 64)
end

return {state.lineage, math.floor((now - state.born) / 1000), state.epoch, state.parent, state.base, state.start,
        state.awaited and 0 or 1, state.head, state.tick, math.floor(now / 1000),
        entry and 0 or 1, tonumber(field('connected_slaves:')), redis.call('HLEN', members) - 1,
        state.sweeper == me and 1 or 0, snapshot, records, replid}
)";

/// A `QuickAppend`, which takes half as long. Its keys are the stream and the members. The next
/// exchange brings the state up to date. The loss of a stream that was empty would not show.
inline constexpr std::string_view append_script = R"(#!lua flags=allow-oom
return string.find(redis.call('INFO', 'replication'), 'master_replid:' .. ARGV[2], 1, true) and
       (tonumber(redis.pcall('XLEN', KEYS[1])) or 0) > 0 and
       type(redis.pcall('HGET', KEYS[2], ARGV[1])) == 'string' and
       type(redis.pcall('XADD', KEYS[1], ARGV[3], 'r', ARGV[4])) == 'string'
)";

}  // namespace levee::log
