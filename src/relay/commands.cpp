#include "relay/commands.hpp"

#include <algorithm>
#include <sstream>
#include <unordered_map>

#include <fmt/compile.h>

#include "text/names.hpp"
#include "text/numbers.hpp"

namespace levee::relay {
namespace {

using Keys = Command::Keys;
using Kind = Command::Kind;
using text::is_word;

/// A subcommand is written after a bar.
std::unordered_map<std::string, Command> make_table() {
  std::unordered_map<std::string, Command> table;
  const auto add = [&](Keys keys, Kind kind, const char* names) {
    std::istringstream list(names);
    for (std::string name; list >> name;) table.emplace(name, Command{keys, kind});
  };
  add(Keys::first, Kind::copied, "get strlen getrange hget hmget hgetall hexists hlen hkeys hvals");
  add(Keys::first, Kind::read,
      "substr getbit bitcount bitpos bitfield_ro ttl pttl expiretime pexpiretime type dump "
      "hstrlen hrandfield hscan httl hpttl hexpiretime hpexpiretime llen lindex lrange lpos "
      "scard sismember smismember smembers srandmember sscan zcard zcount zlexcount zrange "
      "zrangebylex zrangebyscore zrevrange zrevrangebylex zrevrangebyscore zrank zrevrank zscore "
      "zmscore zrandmember zscan geopos geodist geohash geosearch georadius_ro "
      "georadiusbymember_ro "
      "xlen xrange xrevrange xpending sort_ro");
  add(Keys::first, Kind::write,
      "set setex psetex setnx setrange append getset getex getdel incr incrby incrbyfloat decr "
      "decrby setbit bitfield expire pexpire expireat pexpireat persist restore move "
      "hset hsetnx hmset hdel hincrby hincrbyfloat hexpire hpexpire hexpireat hpexpireat hpersist "
      "hgetex hsetex hgetdel lpush lpushx rpush rpushx lpop rpop lset linsert lrem ltrim "
      "sadd srem spop zadd zincrby zrem zremrangebylex zremrangebyrank zremrangebyscore zpopmin "
      "zpopmax geoadd pfadd xadd xdel xtrim xack xclaim xautoclaim xsetid spublish");
  add(Keys::second, Kind::read,
      "object|encoding object|freq object|idletime object|refcount memory|usage xinfo|stream "
      "xinfo|groups xinfo|consumers");
  add(Keys::second, Kind::write,
      "xgroup|create xgroup|createconsumer xgroup|delconsumer xgroup|destroy xgroup|setid");
  add(Keys::first_two, Kind::read, "lcs");
  add(Keys::first_two, Kind::write,
      "rename renamenx copy smove lmove rpoplpush zrangestore geosearchstore");
  add(Keys::first_two, Kind::blocking, "blmove brpoplpush");
  add(Keys::all, Kind::read, "sinter sunion sdiff pfcount");
  add(Keys::all, Kind::write, "sinterstore sunionstore sdiffstore pfmerge");
  add(Keys::all_but_first, Kind::write, "bitop");
  add(Keys::all_but_last, Kind::blocking, "blpop brpop bzpopmin bzpopmax");
  add(Keys::every_other, Kind::write, "msetnx");
  add(Keys::counted, Kind::read, "sintercard zinter zintercard zunion zdiff");
  add(Keys::counted, Kind::write, "lmpop zmpop");
  add(Keys::counted_after_first, Kind::read, "eval_ro evalsha_ro fcall_ro");
  add(Keys::counted_after_first, Kind::write, "eval evalsha fcall");
  add(Keys::counted_after_first, Kind::blocking, "blmpop bzmpop");
  add(Keys::first_and_counted, Kind::write, "zinterstore zunionstore zdiffstore");
  add(Keys::first_and_stored, Kind::write, "sort georadius georadiusbymember");
  add(Keys::streams, Kind::blocking, "xread xreadgroup");
  add(Keys::none, Kind::read,
      "publish pubsub time lastsave command script|exists function|list function|dump "
      "function|stats "
      "config|get acl|whoami");

  add(Keys::all, Kind::gathered, "mget");
  add(Keys::all, Kind::counted, "exists touch");
  add(Keys::all, Kind::deleted, "del unlink");
  add(Keys::every_other, Kind::scattered, "mset");
  add(Keys::none, Kind::listed, "keys");
  add(Keys::none, Kind::scanned, "scan");
  add(Keys::none, Kind::sized, "dbsize");
  add(Keys::none, Kind::flushed, "flushdb flushall");
  add(Keys::none, Kind::everywhere,
      "script|load script|flush function|load function|delete function|flush function|restore "
      "config|set");
  add(Keys::none, Kind::killing, "script|kill function|kill");
  add(Keys::none, Kind::random, "randomkey");
  add(Keys::all, Kind::watch, "watch");
  add(Keys::none, Kind::unwatch, "unwatch");
  add(Keys::none, Kind::subscribe, "subscribe psubscribe ssubscribe");
  add(Keys::none, Kind::unsubscribe, "unsubscribe punsubscribe sunsubscribe");
  return table;
}

Words counted_from(Words words, std::size_t index) {
  if (index >= words.size()) return {};
  const std::size_t count = text::read_number<std::size_t>(words[index]).value_or(0);
  return words.subspan(index + 1, std::min(count, words.size() - index - 1));
}

Words stream_keys(Words words) {
  // A group or a consumer may be named STREAMS too.
  std::size_t index = 1;
  while (index < words.size() && !is_word(words[index], "streams"))
    index += is_word(words[index], "group") ? 3 : 1;
  return index < words.size() ? words.subspan(index + 1, (words.size() - index - 1) / 2) : Words();
}

}  // namespace

const Command* find_command(Words words) {
  constexpr std::size_t longest_name = 32;
  static const auto table = make_table();
  const std::string name = text::lower(words[0].substr(0, longest_name));
  if (name.find('|') != std::string::npos) return nullptr;
  auto found = table.find(name);
  if (found == table.end() && words.size() > 1)
    found = table.find(name + '|' + text::lower(words[1].substr(0, longest_name)));
  return found == table.end() ? nullptr : &found->second;
}

void find_keys(const Command& command, Words words, std::vector<std::string_view>& keys) {
  const auto add = [&](Words some) { keys.insert(keys.end(), some.begin(), some.end()); };
  const auto add_range = [&](std::size_t first, std::size_t end) {
    end = std::min(end, words.size());
    if (first < end) add(words.subspan(first, end - first));
  };
  switch (command.keys) {
    case Keys::none:
      return;
    case Keys::first:
      return add_range(1, 2);
    case Keys::second:
      return add_range(2, 3);
    case Keys::first_two:
      return add_range(1, 3);
    case Keys::all:
      return add_range(1, SIZE_MAX);
    case Keys::all_but_first:
      return add_range(2, SIZE_MAX);
    case Keys::all_but_last:
      return add_range(1, words.size() - 1);
    case Keys::every_other:
      for (std::size_t i = 1; i < words.size(); i += 2) keys.push_back(words[i]);
      return;
    case Keys::counted:
      return add(counted_from(words, 1));
    case Keys::first_and_counted:
      add_range(1, 2);
      [[fallthrough]];
    case Keys::counted_after_first:
      return add(counted_from(words, 2));
    case Keys::first_and_stored:
      add_range(1, 2);
      for (std::size_t i = 2; i < words.size(); ++i) {
        if (is_word(words[i], "store") || is_word(words[i], "storedist")) add_range(i + 1, i + 2);
      }
      return;
    case Keys::streams:
      return add(stream_keys(words));
  }
}

bool may_block(const Command& command, Words words) {
  const auto is_block = [](std::string_view word) { return is_word(word, "block"); };
  return command.kind == Kind::blocking &&
         (command.keys != Keys::streams || std::ranges::any_of(words, is_block));
}

std::vector<std::string_view> sort_patterns(Words words) {
  std::vector<std::string_view> patterns;
  if (!is_word(words[0], "sort") && !is_word(words[0], "sort_ro")) return patterns;
  for (std::size_t i = 2; i + 1 < words.size(); ++i) {
    if (is_word(words[i], "by") || is_word(words[i], "get")) patterns.push_back(words[i + 1]);
  }
  return patterns;
}

std::string encode(Words words) {
  constexpr std::size_t longest_header = 24;
  std::size_t size = longest_header;
  for (const std::string_view word : words) size += longest_header + word.size();
  std::string request(size, '\0');
  char* end = fmt::format_to(request.data(), FMT_COMPILE("*{}\r\n"), words.size());
  for (const std::string_view word : words)
    end = fmt::format_to(end, FMT_COMPILE("${}\r\n{}\r\n"), word.size(), word);
  request.resize(static_cast<std::size_t>(end - request.data()));
  return request;
}

}  // namespace levee::relay
