#include "server/passing/cluster_commands.hpp"

#include <fmt/format.h>

#include "local/random.hpp"
#include "redis/slots.hpp"

namespace levee::server {
namespace {

constexpr auto last_slot = static_cast<std::int64_t>(redis::slot_count - 1);

const std::string& node_id() {
  static const std::string id = fmt::format("{:040x}", local::random_number());
  return id;
}

void write_slots(resp::Writer out, const net::Address& self) {
  out.array(1);
  out.array(3);
  out.integer(0);
  out.integer(last_slot);
  out.array(3);
  out.bulk(self.host);
  out.integer(self.port);
  out.bulk(node_id());
}

void write_shards(resp::Writer out, const net::Address& self) {
  out.array(1);
  out.map(2);
  out.bulk("slots");
  out.array(2);
  out.integer(0);
  out.integer(last_slot);
  out.bulk("nodes");
  out.array(1);
  out.map(7);
  for (const std::string_view word : std::initializer_list<std::string_view>{
           "id", node_id(), "ip", self.host, "endpoint", self.host, "role", "master", "health",
           "online", "port"})
    out.bulk(word);
  out.integer(self.port);
  out.bulk("replication-offset");
  out.integer(0);
}

void run_cluster(const Call& call) {
  const auto is = [&](std::string_view action, std::size_t operands = 0) {
    return call.arguments.size() == 2 + operands && is_word(call.arguments[1], action);
  };
  const net::Address& self = call.client.reached_at;
  resp::Writer out = call.reply();
  if (is("slots")) return write_slots(out, self);
  if (is("shards")) return write_shards(out, self);
  if (is("myid")) return out.bulk(node_id());
  if (is("keyslot", 1))
    return out.integer(static_cast<std::int64_t>(redis::slot_of(call.arguments[2])));
  if (is("nodes")) {
    return out.document(fmt::format("{} {}:{}@0 myself,master - 0 0 1 connected 0-{}\n", node_id(),
                                    self.host, self.port, last_slot));
  }
  if (!is("info")) {
    return out.error(
        "ERR unknown subcommand or wrong number of arguments. CLUSTER has SLOTS, SHARDS, NODES, "
        "INFO, MYID and KEYSLOT.");
  }
  out.document(
      fmt::format("cluster_state:ok\r\ncluster_slots_assigned:{0}\r\ncluster_slots_ok:{0}"
                  "\r\ncluster_slots_pfail:0\r\n"
                  "cluster_slots_fail:0\r\ncluster_known_nodes:1\r\ncluster_size:1\r\ncluster_"
                  "current_epoch:1\r\ncluster_my_epoch:1\r\n",
                  redis::slot_count));
}

}  // namespace

bool run_cluster_command(const Call& call) {
  const auto is = [&](std::string_view name) { return is_word(call.arguments[0], name); };
  if (is("cluster")) {
    run_cluster(call);
  } else if (is("readonly") || is("readwrite") || is("asking")) {
    call.reply().status("OK");
  } else {
    return false;
  }
  return true;
}

}  // namespace levee::server
