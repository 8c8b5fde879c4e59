#include "admin/fixture.hpp"
#include "admin/timeline.hpp"

namespace levee::test {
namespace {

class Api : public ShopTest {
 protected:
  Served node{source() +
                  cache("user", "ttl = '100s'\njitter = 0\ntags = ['team:{team}', 'own:{id}']") +
                  cache("team", "bloom = true"),
              clock};
  Console& console = node.console;
  App app = node.connect();
};

TEST_F(Api, ExplainLoadsNothingAndShowsTheValueOnlyOnRequest) {
  EXPECT_EQ(console.explain("user:1")["summary"], "A read loads it from source 'db'.");
  app.pipeline({"GET user:1", "GET user:999"});
  clock->advance(40ms);
  Json facts = console.get("explain?key=user%3A001");
  EXPECT_EQ(facts["cache"], "user");
  EXPECT_EQ(facts["local"],
            Json::parse(R"({"state":"value","age_ms":40,"expires_in_ms":99960,"bytes":29})"));
  EXPECT_FALSE(facts.contains("value"));
  EXPECT_EQ(console.explain("user:1")["value"], R"({"id":1,"name":"u1","team":1})");
  EXPECT_EQ(console.explain("user:999")["local"]["state"], "absent");
  EXPECT_EQ(console.explain("nothing")["cache"], nullptr);
  wait_until("the filter be built",
             [&] { return console.explain("team:999")["filter"] == "absent"; });

  EXPECT_THAT(
      app("LEVEE.EXPLAIN user:1"),
      testing::AllOf(HasSubstr("local_state,value,local_age_ms,40,"), Not(HasSubstr("u1"))));
  EXPECT_THAT(app("LEVEE.EXPLAIN user:1 VALUE"), HasSubstr("u1"));
  EXPECT_EQ(app.info("local_hits") + app.info("local_misses"), 2);
}

TEST_F(Api, ExplainNamesTheLastInvalidation) {
  for (const auto& [command, cause] : {std::pair("DEL user:1", "request"),
                                       {"LEVEE.DELTAG team:1", "tag"},
                                       {"LEVEE.CLEAR user", "clear"},
                                       {"LEVEE.DELTAG own:1", "tag"},
                                       {"LEVEE.FENCE user:1", "write"}}) {
    app("GET user:1");
    clock->advance(1ms);
    app(command);
    clock->advance(7ms);
    Json facts = console.explain("user:1");
    EXPECT_EQ(facts["invalidated"]["cause"], cause) << command;
    EXPECT_EQ(facts["invalidated"]["ago_ms"], 7) << command;
    EXPECT_EQ(facts["value"], nullptr) << command;
  }
  EXPECT_EQ(console.explain("user:1")["is_fenced"], true);
  database.execute("update users set name = 'new'");
  wait_until("the commit show",
             [&] { return console.explain("user:1")["invalidated"]["cause"] == "broad_commit"; });
}

TEST_F(Api, ABatchIsInvalidatedWholeOrNotAtAll) {
  app("MGET user:1 user:2 user:3 user:4");
  const auto held = [&] {
    std::string ids;
    for (const std::string id : {"1", "2", "3", "4"})
      ids += console.explain("user:" + id)["local"]["state"] == "value" ? id : "";
    return ids;
  };
  EXPECT_EQ(console.post("invalidate", R"({"keys":["user:1","usr:2"]})")["error"],
            "'usr:2' matches no cache");
  EXPECT_EQ(held(), "1234");
  EXPECT_EQ(console.post("invalidate", R"({"keys":["user:01"],"tags":["team:0"]})"),
            Json({{"keys", 1}, {"tags", 1}}));
  EXPECT_EQ(held(), "3");
  EXPECT_EQ(console.post("refresh", R"({"key":"user:1"})")["local"]["state"], "value");
  EXPECT_EQ(console.post("clear", R"({"cache":"user"})"), Json::object());
  EXPECT_EQ(held(), "");
  EXPECT_EQ(console.get("status")["events"][0]["text"], "cache 'user' is cleared by hand");
}

TEST_F(Api, LongWorkIsAJobWithProgress) {
  Json warmed = console.await(console.post("warm", R"({"cache":"user"})"));
  EXPECT_EQ(warmed["done"], 100);
  EXPECT_EQ(app.info("local_entries"), 100);

  const Json clearing = console.post("clear", R"({"cache":"user","spread":"400ms"})");
  clock->advance(100ms);
  EXPECT_EQ(console.get("job?id=" + clearing["id"].dump())["done"], 100);
  clock->advance(300ms);
  EXPECT_EQ(console.await(clearing)["done"], 400);
  EXPECT_NE(console.explain("user:1")["local"]["state"], "value");
}

TEST_F(Api, DegradingAndHotRulesShowInTheStatus) {
  console.post("degrade", R"({"source":"db","to":"cache-only"})");
  EXPECT_THAT(app("GET user:1"), StartsWith("-OVERLOADED"));
  Json status = console.get("status");
  EXPECT_EQ(status["level"], "warning");
  ASSERT_EQ(status["problems"].size(), 1);
  EXPECT_EQ(status["problems"][0]["text"], "source 'db' is set to cache_only by hand");
  EXPECT_EQ(console.post("refresh", R"({"key":"user:1"})")["status"], 502);
  console.post("degrade", R"({"source":"db","to":"off"})");
  EXPECT_EQ(console.get("status")["level"], "healthy");

  console.post("hot/rule", R"({"prefix":"user:","threshold":5,"window":"2s"})");
  console.post("hot/mark", R"({"key":"<b>"})");
  Json hot = console.get("hot");
  EXPECT_EQ(hot["hot"], Json({"<b>"}));
  EXPECT_EQ(hot["rules"][0],
            Json::parse(R"({"prefix":"user:","threshold":5,"window_ms":2000,"hold_ms":60000})"));
  console.post("hot/reset", R"({"prefix":"user:"})");
  console.post("hot/unmark", R"({"key":"<b>"})");
  hot = console.get("hot");
  EXPECT_EQ(hot["hot"].size() + hot["rules"].size(), 0);
}

TEST_F(Api, MistakesAreNamed) {
  for (const auto& [path, body, error] :
       std::initializer_list<std::tuple<const char*, std::string, const char*>>{
           {"invalidate", "{", "not JSON"},
           {"invalidate", "[]", "must be a JSON object"},
           {"invalidate", std::string(1'000'000, '['), "nested too deeply"},
           {"invalidate", R"({"key":["user:1"]})", "'key' is not one of keys, tags"},
           {"invalidate", R"({"keys":"user:1"})", "keys takes a list"},
           {"invalidate", R"({"keys":["user:1"],"keys":[]})", "keys is given twice"},
           {"invalidate", std::string(5'000'000, ' '), "4 MiB"},
           {"clear", R"({"cache":"usre"})", "did you mean 'user'?"},
           {"clear", R"({"cache":"user","spread":"soon"})", "spread: "},
           {"audit", R"({"cache":"user","sample":0})", "from 1 to 100000"},
           {"degrade", R"({"cache":"user","to":"error"})", "only a source has"},
           {"degrade", R"({"to":"off"})", "either cache or source"},
           {"hot/rule", R"({"prefix":"a"})", "threshold is missing"}}) {
    Json reply = console.post(path, body);
    EXPECT_EQ(reply["status"].get<int>() / 100, 4) << error;
    EXPECT_THAT(reply["error"].get<std::string>(), HasSubstr(error));
  }
  EXPECT_EQ(console.get("clear")["status"], 405);
  EXPECT_EQ(console.get("job?id=0")["status"], 404);
  EXPECT_EQ(console.fetch("/../etc/passwd").status, 404);
}

TEST_F(Api, MetricsCountReadsAndTimesAndHaveNoKeys) {
  app("MGET user:77 user:77");
  app("GET user:77");
  for (const auto& [name, value] : {std::pair("reads_total", 3),
                                    {"local_hits_total", 1},
                                    {"merged_reads_total", 1},
                                    {"queries_total", 1}})
    EXPECT_EQ(console.metric(std::string(name) + R"({cache="user")"), value) << name;
  EXPECT_EQ(console.metric(R"(query_duration_seconds_bucket{source="db",le="+Inf"})"), 1);
  EXPECT_EQ(console.metric("miss_duration_seconds_count"), 1);
  EXPECT_THAT(console.fetch("/metrics").body, Not(HasSubstr("user:77")));
}

TEST(Timeline, SpreadsABeatOverItsSecondsAndFindsPercentiles) {
  engine::Pulse pulse{.counts = {400, 300}};
  pulse.calls[3] = 98;  // 0.5 to 1 ms
  pulse.calls[9] = 2;   // 50 to 100 ms
  admin::Timeline timeline;
  timeline.add({10s, 1s, {}});
  timeline.add({12s + 500ms, 2s, pulse});
  Json points = timeline.points(14);
  ASSERT_EQ(points.size(), 4);
  for (int i = 0; const int reads : {100, 200, 100, 0}) EXPECT_EQ(points[i++]["reads"], reads);
  EXPECT_EQ(points[1]["hit_ratio"], 0.75);
  EXPECT_NEAR(points[1]["query_p50_ms"], 0.755, 0.001);
  EXPECT_NEAR(points[1]["query_p99_ms"], 75, 0.001);
  EXPECT_EQ(points[3]["query_p50_ms"], nullptr);
  EXPECT_EQ(timeline.flow(12)["reads"], 150);
}

}  // namespace
}  // namespace levee::test
