#include "cli/program.hpp"

namespace levee::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class Clients : public ProgramTest {
 protected:
  Clients() {
    execute(R"(create table users (id integer primary key, name text);
               insert into users values (1, 'Ann'), (2, 'Bob'))");
  }
};

TEST_F(Clients, RedisPyWorksWithItsDefaults) {
  const RunningNode node = serve(init(), "password = 'sesame'");
  EXPECT_THAT(run({LEVEE_CLIENT_PYTHON, LEVEE_CLIENT_SCRIPTS "/redis_py.py", node.port, "sesame"}),
              exits(0, "all checked"));
}

TEST_F(Clients, RedisCliWorksInBothProtocolsAndThroughAPipe) {
  const RunningNode node = serve(init());
  EXPECT_EQ(node.ask({"-3", "get", "users:2"}), R"({"id":2,"name":"Bob"})");
  EXPECT_THAT(node.ask({"-3", "info", "levee"}), HasSubstr("source_keys:1"));
  EXPECT_THAT(node.ask({"--pipe"}, folder.write("commands", "GET users:1\r\nDEL users:1\r\n")),
              HasSubstr("errors: 0, replies: 2"));
}

TEST_F(Clients, RedisBenchmarkWorks) {
  const RunningNode node = serve(init());
  for (Words command : {Words{"GET", "users:__rand_int__"},
                        Words{"MGET", "users:1", "users:__rand_int__"}, Words{"-t", "ping"}}) {
    command.insert(command.begin(),
                   {"redis-benchmark", "-p", node.port, "-q", "-n", "2000", "-P", "8", "-r", "10"});
    const Outcome outcome = run(command);
    EXPECT_THAT(outcome, exits(0, "requests per second"));
    EXPECT_THAT(outcome.output, Not(HasSubstr("WARNING")));
  }
  EXPECT_THAT(node.ask({"info", "levee"}), HasSubstr("source_keys:10\r"));
}

}  // namespace
}  // namespace levee::test
