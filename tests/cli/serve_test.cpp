#include <csignal>

#include "cli/program.hpp"

namespace levee::test {
namespace {

using testing::HasSubstr;

class Serve : public ProgramTest {
 protected:
  Serve() {
    execute(
        "create table Track (TrackId integer primary key, Name text);"
        "insert into Track values (1, 'Old')");
  }
};

TEST_F(Serve, ShowsARowAndThenAnOutsideUpdate) {
  const RunningNode node = serve(init());
  EXPECT_EQ(node.ask({"get", "track:1"}), R"({"TrackId":1,"Name":"Old"})");
  EXPECT_EQ(node.ask({"get", "track:2"}), "");

  execute("update Track set Name = 'New'; insert into Track values (2, 'Second')");
  EXPECT_EQ(node.get_until("track:001", "New"), R"({"TrackId":1,"Name":"New"})");
  EXPECT_EQ(node.get_until("track:2", "Second"), R"({"TrackId":2,"Name":"Second"})");
}

TEST_F(Serve, ADroppedTableIsAnErrorNotAnAbsentRow) {
  const RunningNode node = serve(init());
  execute("drop table Track");
  EXPECT_THAT(node.ask({"get", "track:1"}), testing::StartsWith("SOURCE"));
}

TEST_F(Serve, StopsCleanlyOnASignal) {
  for (const int signal : {SIGTERM, SIGINT}) {
    RunningNode node = serve(init());
    node.process.signal(SIGPIPE);
    EXPECT_EQ(node.ask({"ping"}), "PONG");
    node.process.signal(signal);
    EXPECT_EQ(node.process.wait(), 0) << node.process.output();
  }
}

TEST_F(Serve, ATakenPortExitsWithOne) {
  const RunningNode first = serve(init());
  const auto file =
      folder.write("second.toml", init() + "[server]\nlisten = '127.0.0.1:" + first.port + "'");
  EXPECT_THAT(program({"serve", file}), exits(1, first.port));
}

TEST_F(Serve, TakesAPasswordFromTheEnvironmentAndASocketBesideTheFile) {
  const auto file =
      folder.write("levee.toml",
                   init() + "[server]\nlisten = 'unix:levee.sock'\npassword = '${LEVEE_PASSWORD}'");
  Process node({LEVEE_PROGRAM, "serve", file}, {"LEVEE_PASSWORD=hunter2"});
  const std::string socket = node.read_after("listening on unix:");
  EXPECT_EQ(socket, folder.path() / "levee.sock");
  EXPECT_THAT(run({"redis-cli", "-s", socket, "get", "track:1"}).output, HasSubstr("NOAUTH"));
  EXPECT_THAT(run({"redis-cli", "-s", socket, "-a", "hunter2", "get", "track:1"}).output,
              HasSubstr("Old"));
}

TEST(Demo, DoesWhatItSaysToTryAndLeavesNothingBehind) {
  const TempDir temporary;
  RunningNode demo({LEVEE_PROGRAM, "demo", "--listen", "127.0.0.1:0"},
                   {"TMPDIR=" + temporary.path().string()});
  EXPECT_THAT(demo.ask({"get", "product:1"}), testing::StartsWith(R"({"id":1,"name":")"));
  EXPECT_THAT(demo.ask({"get", "orders:7"}), testing::StartsWith(R"([{"id":)"));

  const std::string suggestion = "sqlite3 " + demo.process.read_after("  sqlite3 ");
  EXPECT_EQ(run({"sh", "-c", suggestion}).exit_code, 0);
  EXPECT_THAT(demo.get_until("product:1", R"("price":1.5,)"), HasSubstr(R"("price":1.5,)"));

  EXPECT_THAT(demo.process.read_after("reads from memory"), testing::EndsWith("queries"));
  demo.process.signal(SIGINT);
  EXPECT_EQ(demo.process.wait(), 0);
  EXPECT_TRUE(std::filesystem::is_empty(temporary.path()));
}

}  // namespace
}  // namespace levee::test
