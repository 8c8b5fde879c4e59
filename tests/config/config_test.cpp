#include "config/config.hpp"

#include <cstdlib>
#include <string>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "config/environment.hpp"
#include "support/temp_dir.hpp"

namespace levee::config {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;
using testing::ThrowsMessage;

Config parse(const std::string& text) { return Config::parse(text, "etc/levee.toml"); }

std::string refusal(const std::string& text) {
  try {
    Config::parse(text, "levee.toml");
  } catch (const OptionError& error) {
    return error.what();
  }
  return "accepted";
}

void set_variable(const char* name, const char* value) { setenv(name, value, 1); }

TEST(Config, ReadsEverySetting) {
  const Config config = parse(R"(
      [server]
      listen = "0.0.0.0:7000"
      password = "open sesame"
      threads = 3
      max_connections = 500
      memory = "1 GiB"
      [source.shop]
      url = "sqlite:/data/shop.db"
      follow = true
      max_concurrency = 4
      max_rate = 900
      max_concurrency_total = 32
      slow_call = "100ms"
      warning_below = "99%"
      error_below = 0.5
      max_queue = 1_000
      timeout = "250ms"
      replicas = ["mysql://a/shop", "mysql://b/shop"]
      headers = { Accept = "text/plain" }
      ca_file = "ca.pem"
      [cache.user]
      path = "/users/{id}"
      key = "user:{id}"
      source = "shop"
      table = "users"
      columns = ["id", "name"]
      query = "select 1"
      rows = "many"
      ttl = "1h30m"
      absent_ttl = 0
      jitter = "25%"
      max_staleness = "2s"
      memory = 4096
      local_ttl = "5s"
      strict = true
      tags = ["team:{team}"]
      version = "2"
      shared = false
      [shared]
      url = "memcached://a"
      namespace = "shop"
      log = "redis://b"
      read_from = "replicas"
      timeout = "1s"
      ca_file = "redis.pem")");
  EXPECT_EQ(config.server.listen.to_string(), "0.0.0.0:7000");
  EXPECT_EQ(config.server.password, "open sesame");
  EXPECT_EQ(config.server.threads, 3U);
  EXPECT_EQ(config.server.max_connections, 500U);
  EXPECT_EQ(config.node.memory, 1U << 30U);
  EXPECT_THAT(config.node.sources.at("shop"),
              testing::FieldsAre("sqlite:/data/shop.db", true, 4U, 1000U, 250ms,
                                 ElementsAre("mysql://a/shop", "mysql://b/shop"),
                                 ElementsAre(testing::Pair("Accept", "text/plain")), "etc/ca.pem",
                                 900U, 32U, 100ms, 0.99, 0.5));
  const CacheOptions& user = config.node.caches.at("user");
  EXPECT_THAT(
      std::tie(user.key, user.source, user.table, user.columns, user.query, user.rows, user.path),
      testing::FieldsAre("user:{id}", "shop", "users", ElementsAre("id", "name"), "select 1",
                         Rows::many, "/users/{id}"));
  EXPECT_THAT(std::tie(user.ttl, user.absent_ttl, user.jitter, user.max_staleness, user.memory),
              testing::FieldsAre(90min, 0ms, 0.25, 2s, 4096U));
  EXPECT_THAT(std::tie(user.local_ttl, user.strict, user.tags, user.version, user.shared),
              testing::FieldsAre(5s, true, ElementsAre("team:{team}"), "2", false));
  EXPECT_THAT(config.node.shared, testing::FieldsAre("memcached://a", "shop", "redis://b",
                                                     ReadFrom::replicas, 1s, "etc/redis.pem"));
}

TEST(Config, ReadsTheSettingsThatProtectASource) {
  const Config config = parse(R"(
      server = { state_dir = "state", webhook = "https://hooks.example/x" }
      [cache.a]
      bloom = true
      all_keys = "select 1"
      refresh_after = "1m"
      refresh_every = "2m"
      idle_ttl = "3m"
      stale_if_error = "4m"
      soft_timeout = "5ms"
      fallback = '{"a":1}'
      priority = "Essential"
      warn_value_size = "1KB"
      max_value_size = "1MB")");
  const CacheOptions& a = config.node.caches.at("a");
  EXPECT_EQ(config.node.state_dir, "etc/state");
  EXPECT_EQ(config.node.webhook, "https://hooks.example/x");
  EXPECT_THAT(
      std::tie(a.bloom, a.all_keys, a.refresh_after, a.refresh_every, a.idle_ttl, a.stale_if_error,
               a.soft_timeout, a.fallback, a.priority, a.warn_value_size, a.max_value_size),
      testing::FieldsAre(true, "select 1", 1min, 2min, 3min, 4min, 5ms, R"({"a":1})",
                         Priority::essential, 1000U, 1'000'000U));
}

TEST(Config, ReadsEachFormOfWarmAndTtlBy) {
  const auto cache = [](const std::string& line) {
    return parse("[cache.a]\n" + line).node.caches.at("a");
  };
  EXPECT_TRUE(cache("warm = 'All'").warm.all);
  EXPECT_TRUE(cache("warm = true").warm.all);
  EXPECT_THAT(cache("warm = ['a:1']").warm.keys, ElementsAre("a:1"));
  EXPECT_EQ(cache("warm = 'select 1'").warm.query, "select 1");
  EXPECT_EQ(cache("ttl_by = 'seconds'").ttl_by.column, "seconds");
  EXPECT_THAT(cache("ttl_by.tier.star = '1h'").ttl_by,
              testing::FieldsAre("tier", ElementsAre(testing::Pair("star", 1h))));
  const auto noon = std::chrono::sys_days(2030y / 1 / 2) + 12h;
  EXPECT_THAT(cache("warm_at = 2030-01-02T20:00:00+08:00").warm_at, ElementsAre(noon));
  EXPECT_THAT(cache("warm_at = ['2030-01-02 12:00:00Z', 2030-01-02T11:30:01-00:30]").warm_at,
              ElementsAre(noon, noon + 1s));
  for (const char* line : {"warm = 'a:1'", "warm_at = 2030-01-02T12:00:00", "warm_at = 'noon'",
                           "ttl_by = { star = '1h' }", "priority = 1"}) {
    EXPECT_THAT(refusal(std::string("[cache.a]\n") + line),
                AllOf(StartsWith("levee.toml:2: "), HasSubstr("write ")));
  }
}

TEST(Config, ReadsDependenciesInEachWayThatTomlAllows) {
  const Config config = parse(R"(
      [cache.c.depends_on]
      a = { id = "all" }
      b = "ALL"
      "other.c" = { keys = "select 1" }
      other.d = "all"
      other.schema.e = [{ id = "x" }, { id = "y" }]
      [cache.c.depends_on.f]
      id = "z")");
  std::string read;
  for (const auto& [table, dependency] : config.node.caches.at("c").depends_on) {
    read += table + ":" + dependency.keys +
            (dependency.columns.empty() ? "" : dependency.columns.at("id")) + " ";
  }
  EXPECT_EQ(read, "a:all b: f:z other.c:select 1 other.d: other.schema.e:x other.schema.e:y ");

  for (const char* entry :
       {"b = 'any'", "b = {}", "b = []", "b = { id = 1 }", "b = true", "b = ['id']", "b.c = 1"}) {
    EXPECT_THAT(refusal(std::string("[cache.c.depends_on]\na = 'all'\n") + entry),
                StartsWith("levee.toml:3: cache.c.depends_on.b: write {"))
        << entry;
  }
  EXPECT_THAT(refusal("[cache.c]\ndepends_on = ['users']"),
              StartsWith("levee.toml:2: cache.c.depends_on: write a [cache.NAME.depends_on]"));
}

TEST(Config, ResolvesRelativePathsAgainstItsFolder) {
  const Config config = parse("server.listen = 'unix:levee.sock'\nsource.a.url = 'sqlite:shop.db'");
  EXPECT_EQ(config.server.listen.path, "etc/levee.sock");
  EXPECT_EQ(config.node.sources.at("a").url, "sqlite:etc/shop.db");
}

TEST(Config, ReadsAFileSavedOnWindows) {
  test::TempDir folder;
  EXPECT_EQ(load(folder.write("a.toml", "\xEF\xBB\xBF[server]\r\nthreads = 2\r\n")).server.threads,
            2U);
  EXPECT_THAT(refusal(std::string("\xFF\xFE[\0", 4)), HasSubstr("save the file as UTF-8"));
}

TEST(Config, SaysWhyAFileCannotBeRead) {
  test::TempDir folder;
  const auto refused = [](const char* text) { return ThrowsMessage<OptionError>(HasSubstr(text)); };
  EXPECT_THAT([&] { load(folder.path() / "none"); }, refused("none: No such file"));
  EXPECT_THAT([&] { load(folder.path()); }, refused("Is a directory"));
  EXPECT_THAT([&] { load(folder.write("big", std::string(5 << 20, '\n'))); },
              refused("over 4 MiB"));
}

TEST(Config, ReadsTheEnvironmentOnce) {
  set_variable("LEVEE_TEST_NUMBER", "7");
  set_variable("LEVEE_TEST_TEXT", "${LEVEE_TEST_NUMBER}");
  const Config config = parse(R"([server]
                                 threads = "${LEVEE_TEST_NUMBER}"
                                 password = "$1 $${A} ${LEVEE_TEST_TEXT}")");
  EXPECT_EQ(config.server.threads, 7U);
  EXPECT_EQ(config.server.password, "$1 ${A} ${LEVEE_TEST_NUMBER}");
  EXPECT_THAT(refusal("[server]\npassword = '${LEVEE_TEST_UNSET}'"),
              StartsWith("levee.toml:2: server.password: the environment variable "
                         "LEVEE_TEST_UNSET is not set"));
}

TEST(Config, AnyTextCanBeEscaped) {
  EXPECT_TRUE(rc::check([] {
    const auto text = *rc::gen::container<std::string>(rc::gen::element('$', '{', '}', 'A'));
    RC_ASSERT(expand(escape(text)) == text);
  }));
}

TEST(Config, SuggestsTheNearestSetting) {
  EXPECT_EQ(refusal("[cache.a]\n\ntll = '1s'"),
            "levee.toml:3: cache.a.tll: unknown setting; did you mean 'ttl'?");
  EXPECT_THAT(refusal("[source.a]\nconcurrency = 1"), EndsWith("'max_concurrency'?"));
  EXPECT_THAT(refusal("[caches.a]"), EndsWith("did you mean 'cache'?"));
  EXPECT_THAT(refusal("[server]\nport = 1"), HasSubstr("here you can write listen, password"));
}

TEST(Config, SaysWhereASettingBelongs) {
  EXPECT_THAT(refusal("[source.a]\nttl = '1s'"), EndsWith("belongs under [cache.NAME]"));
  EXPECT_THAT(refusal("listen = 'unix:a'"), EndsWith("belongs under [server]"));
  EXPECT_THAT(refusal("[cache.a]\ntimout = 1"),
              EndsWith("'timeout'? That belongs under [source.NAME]"));
  EXPECT_THAT(refusal("[source]\nurl = 'sqlite:a'"), HasSubstr("a header like [source.NAME]"));
  EXPECT_THAT(refusal("[[cache]]"), HasSubstr("a header like [cache.NAME]"));
}

TEST(Config, ReportsTheFirstMistakeInTheFile) {
  EXPECT_THAT(refusal("[cache.z]\nttl = 1\n[cache.a]\nttl = 2"), StartsWith("levee.toml:2: "));
}

TEST(Config, SaysWhatAValueShouldBe) {
  EXPECT_THAT(refusal("cache.a.ttl = 600"), HasSubstr("cache.a.ttl: the unit is missing"));
  EXPECT_THAT(refusal("cache.a.ttl = 10m"), HasSubstr("go in straight quotes"));
  EXPECT_THAT(refusal("cache.a.ttl\u00A0= '1s'"), HasSubstr("no-break space"));
  EXPECT_THAT(refusal("cache.a.key = 1"), HasSubstr("text in quotes"));
  EXPECT_THAT(refusal("cache.a.columns = 'id, name'"), HasSubstr("a list of names"));
  EXPECT_THAT(refusal("cache.a.columns = []"), HasSubstr("the list is empty"));
  EXPECT_THAT(refusal("cache.a.rows = 'all'"), HasSubstr(R"("one" or "many")"));
  EXPECT_THAT(refusal("cache.a.jitter = nan"), HasSubstr("write a share"));
  EXPECT_THAT(refusal("source.a.follow = 'yes'"), HasSubstr("true or false"));
  EXPECT_THAT(refusal("source.a.max_queue = -1"), HasSubstr("whole number"));
  EXPECT_THAT(refusal("source.a.max_queue = 10.000"), HasSubstr("whole number"));
  EXPECT_THAT(refusal("server.threads = 0"), HasSubstr("from 1 to"));
  EXPECT_THAT(refusal("server.listen = 6380"), HasSubstr("HOST:PORT"));
  EXPECT_THAT(refusal("[server]\nthreads = 1\nthreads = 2"),
              AllOf(HasSubstr(":3:"), HasSubstr("'threads'")));
}

TEST(Config, AnOpenAddressNeedsAPassword) {
  EXPECT_THAT(refusal("[server]\nlisten = '0.0.0.0:1'"),
              StartsWith("levee.toml:2: server.listen: other"));
  EXPECT_THAT(refusal("[server]\nlisten = '[::]:1'\npassword = ''"), HasSubstr("it is empty"));
}

TEST(Config, NeverQuotesAPassword) {
  for (const char* value : {"98765", "987659876598765987659876598765", "t98765", "98765e99999",
                            "\"98765", "'a' 98765", R"("\98765")", "'a${98765}'", "['98765']",
                            "0x98765987659876598765", "9876-58-76", "\"\"\"\n98765\\q\"\"\""}) {
    EXPECT_THAT(refusal(std::string("[server]\npassword = ") + value),
                AllOf(StartsWith("levee.toml:"), Not(HasSubstr("98")), Not(HasSubstr("58"))));
  }
}

TEST(Config, LimitsNestingButNotTheInsideOfText) {
  std::string deep;
  for (int i = 0; i < 100'000; ++i) deep += "a.";
  EXPECT_EQ(refusal("\n" + deep + "a = 1"), "levee.toml:2: nested more than 16 deep");
  EXPECT_EQ(refusal("a = " + std::string(100, '[')), "levee.toml:1: nested more than 16 deep");
  EXPECT_EQ(refusal("# " + deep + "\ncache.a.query = \"\"\"\\\"\"\"" + deep + "\"\"\"\""),
            "accepted");
}

TEST(Config, LocatesASettingOrElseItsTable) {
  const Config config = parse("\n[cache.user]\nkey = 'a'\nttl = '1s'");
  const auto located = [&](std::vector<std::string> setting) {
    return std::string(config.locate(OptionError("wrong", std::move(setting))).what());
  };
  EXPECT_EQ(located({"cache", "user", "ttl"}), "etc/levee.toml:4: wrong");
  EXPECT_EQ(located({"cache", "user", "table"}), "etc/levee.toml:2: wrong");
  EXPECT_EQ(located({"server", "memory"}), "etc/levee.toml: wrong");
}

}  // namespace
}  // namespace levee::config
