#include <levee/levee.hpp>

#include "admin/fixture.hpp"
#include "admin/peers.hpp"

namespace levee::test {
namespace {

TEST(Overview, OneNodeShowsTheWholeGroup) {
  RedisServer redis;
  const NodeOptions options{.shared = {.url = redis.url(), .timeout = 5s}};
  const auto open = [](Node& node) {
    return node.cache<int, std::string>("n", {.max_staleness = 5s}, [](int size) {
      if (size < 0) throw std::runtime_error("it is down");
      return std::string(size, 'v');
    });
  };
  Node watcher(options);
  const auto own = open(watcher);
  const Admin admin(watcher, {.admin = "127.0.0.1:0"});
  Console console(admin.url());
  std::optional<Node> other(options);
  const auto others = open(*other);

  wait_until("an entry be shared", [&] {
    others.invalidate(20'000);
    std::ignore = others.get(20'000);
    return console.explain("n:20000")["summary"] == "A read gets the value from the shared tier.";
  });
  int failing = 0;
  wait_until("its reads and its trouble show", [&] {
    for (int i = 0; i < 20; ++i) std::ignore = others.get(--failing);
    Json status = console.get("status");
    return status["flow"]["reads"] > 0 && status["caches"][0]["breakers_open"] == 1 &&
           status["level"] == "error" && status["nodes"][0]["level"] == "healthy" &&
           status["nodes"][1]["level"] == "error" && !status["events"].empty();
  });
  EXPECT_EQ(console.get("hot")["big"][0], Json({{"key", "n:20000"}, {"bytes", 20'000}}));
  wait_until("its history show", [&] {
    std::ignore = others.get(--failing);
    return std::ranges::any_of(console.get("history")["points"],
                               [](const Json& point) { return point["shed"] > 0; });
  });

  const auto await_nodes = [&](std::size_t count) {
    wait_until("a node come or go", [&] { return console.get("status")["nodes"].size() == count; });
  };
  const Node third(options);
  await_nodes(3);
  other.reset();
  await_nodes(2);
  redis.kill();
  await_nodes(1);
  EXPECT_EQ(console.post("invalidate", R"({"keys":["n:1"]})")["status"], 503);
  EXPECT_EQ(console.explain("n:1")["shared"]["state"], "unreachable");
  EXPECT_EQ(console.get("status")["problems"][0]["kind"], "shared");
  EXPECT_EQ(console.fetch("/readyz").status, 200);
}

TEST(Overview, Version1StaysReadableAndASilentNodeShowsForAMinute) {
  admin::Peers peers(1);
  const std::string state =
      R"({"format":1,"id":2,"name":"b:6380","version":"0.1.0","uptime_ms":9,"period_ms":1000,
    "memory":5,"shared":{"lag_ms":3,"trouble":""},"sources":[],"caches":[],"problems":[],"big":[],"events":[]})";
  for (const std::string& note : {state, std::string("junk"), std::string(R"({"format":2,"id":3})"),
                                  std::string(R"({"format":1,"id":4})")})
    peers.take_state(note, 100s);
  EXPECT_EQ(admin::merge(peers.nodes(104s), 0s)["level"], "healthy");
  EXPECT_EQ(admin::merge(peers.nodes(105s), 0s)["problems"][0]["nodes"], Json({"b:6380"}));
  std::vector<admin::NodeState> restarted = peers.nodes(105s);
  restarted.push_back({Json::parse(state)});
  EXPECT_EQ(admin::merge(restarted, 0s)["level"], "healthy");
  EXPECT_EQ(peers.nodes(164s).size(), 1);
  EXPECT_EQ(peers.nodes(165s).size(), 0);

  const std::string times = "[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0]";
  peers.take_pulse(
      R"({"format":1,"id":2,"time":17000,"span_ms":2000,"counts":[2,4,6,8,10,12,14,16,18,20,22,24,26],"waits":)" +
          times + R"(,"calls":)" + times + "}",
      5s);
  EXPECT_EQ(peers.timeline().flow(12),
            Json::parse(R"({"reads":1,"local":2,"shared":3,"filtered":4,"merged":5,"loaded":6,
    "queries":7,"shed":8,"failed":9,"stale":10,"fallback":11,"passed":12,"copied":13,"hit_ratio":1})"));
}

TEST(Overview, ACacheWithNoSourceIsInvalidatedInRedis) {
  const RedisServer redis;
  Served node(fmt::format("[shared]\nurl = '{}'\ntimeout = '5s'\n[cache.page]\nkey = 'page:{{id}}'",
                          redis.url()));
  App app = node.connect();
  app.pipeline({"MSET page:1 a page:2 b page:3 c", "GET page:1"});
  EXPECT_EQ(node.console.post("invalidate", R"({"keys":["page:1","page:2"]})")["keys"], 2);
  EXPECT_THAT(app.pipeline({"GET page:1", "KEYS *"}), ElementsAre("null", "[page:3]"));
  EXPECT_EQ(node.console.post("clear", R"({"cache":"page"})"), Json::object());
  EXPECT_EQ(app("KEYS *"), "[]");
  EXPECT_EQ(node.console.explain("page:3")["invalidated"]["cause"], "clear");
  EXPECT_EQ(node.console.post("warm", R"({"cache":"page"})")["error"],
            "cache 'page' has no source");
}

}  // namespace
}  // namespace levee::test
