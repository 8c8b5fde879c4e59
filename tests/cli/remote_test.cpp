#include <csignal>

#include "cli/program.hpp"

namespace levee::test {
namespace {

using testing::HasSubstr;

/// A node whose admin port is a Unix socket with a token, which its file tells the commands of.
class Remote : public ProgramTest {
 protected:
  Remote() {
    execute(
        "create table notes (id text primary key, body text); insert into notes values ('a', "
        "'plain'), ('b', char(155) || '2J')");
    configure("");
    node.emplace(Words{LEVEE_PROGRAM, "serve", file}, Words{"DATABASE=" + database.string()});
  }

  void configure(const std::string& more, const std::string& for_the_server = "") {
    folder.write(
        "levee.toml",
        "[server]\nlisten = '127.0.0.1:0'\nadmin = 'unix:admin.sock'\nadmin_token = 's3cr3t'\n" +
            for_the_server +
            "\n[source.db]\nurl = 'sqlite:${DATABASE}'\n[cache.note]\nkey = 'note:{id}'\nsource = "
            "'db'\ntable = 'notes'\n" +
            more);
  }

  Outcome levee(Words arguments, const std::string& input = "") {
    arguments.insert(arguments.end(), {"--config", file});
    return program(arguments, folder.write("input", input));
  }

  std::string reload() {
    node->process.signal(SIGHUP);
    return node->process.read_after(" configuration ");
  }

  std::string file = folder.path() / "levee.toml";
  std::optional<RunningNode> node;
};

TEST_F(Remote, EachCommandDoesItsJobAndItsExitCodeSaysHowItWent) {
  EXPECT_THAT(levee({"status"}), exits(0, "healthy: 1 node"));
  EXPECT_THAT(levee({"warm", "note"}), exits(0, "warmed 2 of 2 keys"));
  EXPECT_THAT(levee({"audit", "--json"}), exits(0, R"("checked":2,)"));
  EXPECT_THAT(
      levee({"explain", "note:a"}).output,
      testing::AllOf(HasSubstr("from this node's memory"), testing::Not(HasSubstr("plain"))));
  EXPECT_THAT(levee({"invalidate", "-", "--tag", "t"}, "\xEF\xBB\xBFnote:a\r\n\r\nnote:c"),
              exits(0, "2 keys and 1 tag"));
  EXPECT_THAT(levee({"explain", "note:a"}), exits(0, "ago: a client or the app invalidated it"));
  EXPECT_THAT(levee({"clear", "note", "--spread", "20ms"}), exits(0, "cleared note"));
  EXPECT_THAT(levee({"hot", "rule", "prefix", "note:", "1500", "--hold", "90s"}),
              exits(0, "is set"));
  EXPECT_THAT(levee({"hot", "mark", "note:a"}), exits(0, "marked"));
  EXPECT_THAT(levee({"hot"}).output,
              testing::ContainsRegex("note:a.*prefix note: +1,500 +1s +1m30s"));
  EXPECT_EQ(node->ask({"get", "note:a"}), R"({"id":"a","body":"plain"})");
  EXPECT_THAT(levee({"top"}), exits(0, "hot  note:a"));
  EXPECT_THAT(levee({"degrade", "cache", "note", "cache_only"}), exits(0, "is set to"));
  EXPECT_THAT(levee({"status"}), exits(4, "cache 'note' is set to cache_only by hand"));

  EXPECT_THAT(run({"env", "LEVEE_ADMIN=unix:none", LEVEE_PROGRAM, "hot", "--config", file}),
              exits(0, "KEY"));
  EXPECT_THAT(run({"env", "LEVEE_ADMIN=unix:none", LEVEE_PROGRAM, "top", "--admin", "unix:other",
                   "--json"}),
              exits(5, R"({"error":"cannot talk to a node at unix:other)"));
  EXPECT_THAT(levee({"clear", "ntoe"}), exits(2, "did you mean 'note'?"));
  EXPECT_THAT(levee({"invalidate"}), exits(2, "give some keys"));
  EXPECT_THAT(program({"status", "--admin", "unix:" + (folder.path() / "admin.sock").string()}),
              exits(1, "LEVEE_TOKEN"));
  EXPECT_THAT(program({"status", "--admin", "127.0.0.1:" + node->port}), exits(5, "--admin"));
}

TEST_F(Remote, AnAuditThatFindsAMismatchExitsWithFour) {
  configure(
      "[cache.dice]\nkey = 'dice'\nsource = 'db'\nquery = 'select random() r'\nmax_staleness = "
      "'200ms'");
  ASSERT_EQ(reload(), "is reloaded");
  Outcome outcome{};
  // On a busy machine, the entry may lose its proof meanwhile.
  for (int tries = 0; tries < 20 && outcome.exit_code == 0; ++tries) {
    std::ignore = node->ask({"get", "dice"});
    outcome = levee({"audit", "dice"});
  }
  EXPECT_THAT(outcome, exits(4, "DIFFERS FROM THE SOURCE\ndice\n"));
}

TEST_F(Remote, KeysAndValuesCannotDriveTheTerminal) {
  levee({"warm", "note"});
  EXPECT_THAT(levee({"explain", "note:b", "--value"}), exits(0, R"("\xc2\x9b2J")"));
  EXPECT_THAT(levee({"explain", "note:b", "--value", "--json"}), exits(0, R"(\u009b2J)"));
  levee({"hot", "mark", "a\x1b[2J\n"});
  EXPECT_THAT(levee({"hot"}), exits(0, R"(a\x1b[2J\x0a)"));
  EXPECT_THAT(levee({"invalidate", "\x1b[2J"}), exits(2, R"('\x1b[2J' matches no cache)"));
}

TEST_F(Remote, SighupReloadsOrSaysWhyNot) {
  levee({"warm", "note"});
  configure("tll = '1m'");
  EXPECT_THAT(reload(), testing::ContainsRegex("stays.*levee.toml:12: cache.note.tll"));
  configure("", "memory = '1GB'");
  EXPECT_THAT(reload(), HasSubstr("server.memory: this change takes a restart"));
  configure("[user.a]\npassword = 'pw'");
  EXPECT_EQ(reload(), "is reloaded");
  EXPECT_THAT(
      node->ask({"--no-auth-warning", "--user", "a", "--pass", "pw", "levee.get", "note:a"}),
      HasSubstr("local"));
  EXPECT_THAT(levee({"status"}).output,
              testing::AllOf(HasSubstr("takes a restart"), testing::Not(HasSubstr("s3cr3t"))));
}

using Logs = ProgramTest;

TEST_F(Logs, CanBeJsonAndAreLimitedInRate) {
  execute("create table t (id integer primary key)");
  Process node({LEVEE_PROGRAM, "serve",
                folder.write("levee.toml",
                             init() + "\n[server]\nlisten = '127.0.0.1:0'\nlog_format = 'json'")});
  const std::string port = std::to_string(
      std::stoi(node.read_after(R"(Z","level":"info","message":"listening on 127.0.0.1:)")));
  std::string commands;
  for (int i = 0; i < 400; ++i)
    commands += "LEVEE.DEGRADE CACHE t bypass\nLEVEE.DEGRADE CACHE t off\n";
  run({"redis-cli", "-p", port}, folder.write("commands", commands));
  node.signal(SIGTERM);
  EXPECT_EQ(node.wait(), 0);
  EXPECT_THAT(node.output(), HasSubstr("lines were left out"));
  EXPECT_THAT(lines_of(node.output()),
              testing::Each(testing::MatchesRegex(
                  R"(\{"time":"[-0-9T:.]+Z","level":"[a-z]+","message":"[^"]+"\})")));
}

}  // namespace
}  // namespace levee::test
