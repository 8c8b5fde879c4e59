#include <csignal>

#include "cli/program.hpp"
#include "support/gate.hpp"

namespace levee::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

class Protect : public ProgramTest {
 protected:
  Protect() {
    execute(
        "create table user (id integer primary key, name text);"
        "insert into user values (1, 'Ann'), (2, 'Bob'), (3, hex(zeroblob(6000)))");
  }
};

TEST_F(Protect, WhatInitSuggestsWorksOnceItIsUncommented) {
  std::string settings = init();
  for (const char* name : {"# stale_if_error", "# fallback"})
    settings.erase(settings.find(name), 2);
  const RunningNode node = serve(settings + "ttl = '1ms'\n");
  EXPECT_THAT(node.ask({"levee.get", "user:1"}), testing::EndsWith("stale\n0"));
  EXPECT_EQ(node.ask({"levee.degrade", "source", "shop", "CACHE-ONLY"}), "OK");
  std::string details;
  while (!details.ends_with("stale\n1"))
    ASSERT_THAT(details = node.ask({"levee.get", "user:1"}), HasSubstr("Ann"));
  EXPECT_EQ(node.ask({"levee.get", "user:2"}), "value\n{}\ntier\nfallback\nage_ms\n0\nstale\n1");
  EXPECT_THAT(node.ask({"info"}), AllOf(HasSubstr("stale_reads:1"), HasSubstr("fallback_reads:1"),
                                        HasSubstr("by_hand=cache_only,stopped=1")));
}

TEST_F(Protect, DegradingIsLoggedAndMistakesAreNamed) {
  RunningNode node = serve(init());
  EXPECT_EQ(node.ask({"levee.degrade", "source", "shop", "critical"}), "OK");
  EXPECT_THAT(node.process.read_after("source 'shop' is at level "), StartsWith("critical"));
  EXPECT_THAT(node.ask({"get", "user:1"}), StartsWith("OVERLOADED cache 'user' is not loading"));
  EXPECT_THAT(node.ask({"info", "sources"}), HasSubstr("source_shop_health:level=critical"));
  EXPECT_THAT(node.ask({"levee.degrade", "source", "shp", "off"}), HasSubstr("the node has shop"));
  EXPECT_THAT(node.ask({"levee.degrade", "cache", "usr", "off"}),
              HasSubstr("the caches are: user"));
  EXPECT_THAT(node.ask({"levee.degrade", "cache", "user", "error"}),
              HasSubstr("only a source has"));
  EXPECT_THAT(node.ask({"levee.degrade", "cache", "user", "on"}), HasSubstr("|bypass"));
  EXPECT_EQ(node.ask({"levee.degrade", "source", "shop", "off"}), "OK");
  EXPECT_THAT(node.ask({"get", "user:1"}), HasSubstr("Ann"));
}

TEST_F(Protect, ItListensOnlyOnceItIsWarmAndFilteredAndListsBigValues) {
  const RunningNode node = serve(init() + "bloom = true\nwarm = 'all'\n");
  EXPECT_THAT(node.ask({"info", "caches"}),
              AllOf(HasSubstr("filter_user:complete=1,keys=3,"),
                    HasSubstr("warm_user:running=0,keys=3,done=3,failed=0,")));
  EXPECT_EQ(node.ask({"levee.bigkeys"}), "user:3\n12018");
  EXPECT_EQ(node.ask({"levee.warm", "user"}), "OK");
}

TEST_F(Protect, HotKeysAreFoundMarkedAndRuledOverTheProtocol) {
  const RunningNode node =
      serve(init() + "[[hot]]\nprefix = 'user:'\nthreshold = 3\nwindow = '1m'\n");
  std::ignore = node.ask({"mget", "user:2", "user:002", "user:2", "user:1"});
  const auto becomes = [&](const Words& command, const std::string& reply) {
    return eventually([&] { return node.ask(command) == reply; });
  };
  EXPECT_TRUE(becomes({"levee.hotkeys"}, "user:2"));
  EXPECT_THAT(node.ask({"levee.hotkeys", "top", "reads"}), StartsWith("user:2\n"));

  EXPECT_EQ(node.ask({"levee.hotkeys", "rule", "prefix", "ip:", "2", "1m"}), "OK");
  EXPECT_THAT(node.ask({"levee.hotkeys", "rules"}),
              HasSubstr("prefix\nip:\nthreshold\n2\nwindow_ms\n60000"));
  EXPECT_EQ(node.ask({"levee.hot", "ip:1"}), "0");
  EXPECT_TRUE(becomes({"levee.hot", "ip:1"}, "1"));
  EXPECT_EQ(node.ask({"levee.hotkeys", "unmark", "user:2"}), "OK");
  EXPECT_EQ(node.ask({"levee.hotkeys", "mark", "sale", "1h"}), "OK");
  EXPECT_EQ(node.ask({"levee.hotkeys"}), "ip:1\nsale");
  EXPECT_THAT(node.ask({"levee.hotkeys", "mark"}), StartsWith("ERR write LEVEE.HOTKEYS"));
  EXPECT_THAT(node.ask({"levee.hotkeys", "rule", "key", "a", "5", "1ms"}),
              StartsWith("ERR window must be"));

  EXPECT_THAT(check("[[hot]]\nkey = 'a'\nthreshold = 1\n\n[[hot]]\nprefix = 'b'\n"),
              exits(3, "levee.toml:5: hot rule 2: threshold is missing"));
  EXPECT_THAT(check("[hot]\nkey = 'a'"), exits(3, "two brackets"));
}

TEST_F(Protect, ARestartComesBackWarmWithNewValues) {
  const std::string settings = init();
  RunningNode first = serve(settings, "state_dir = 'state'");
  EXPECT_THAT(first.ask({"get", "user:2"}), HasSubstr("Bob"));
  first.process.signal(SIGTERM);
  ASSERT_EQ(first.process.wait(), 0);
  execute("update user set name = 'Bea' where id = 2");
  EXPECT_THAT(serve(settings, "state_dir = 'state'").ask({"levee.get", "user:2"}),
              AllOf(HasSubstr("Bea"), HasSubstr("tier\nlocal")));
  EXPECT_FALSE(std::filesystem::is_empty(folder.path() / "state"));
}

}  // namespace
}  // namespace levee::test
