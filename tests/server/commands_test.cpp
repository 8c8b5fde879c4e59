#include "server/fixture.hpp"

namespace levee {
namespace {

using namespace std::chrono_literals;
using test::bulk;
using test::encode;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;
using Commands = test::ServerTest;

TEST_F(Commands, ReadThroughInEveryForm) {
  auto client = connect();
  EXPECT_EQ(client.call({"GET", "user:1"}), user(1));
  EXPECT_EQ(client.call({"get", "user:0"}), "$-1\r\n");
  for (int pass = 0; pass < 2; ++pass) {
    EXPECT_EQ(client.call({"MGET", "user:1", "user:2", "user:-1", "user:1"}),
              "*4\r\n" + user(1) + user(2) + "$-1\r\n" + user(1));
    EXPECT_EQ(client.call({"EXISTS", "user:3", "user:0", "user:3"}), ":2\r\n");
  }
  EXPECT_EQ(client.call({"TTL", "user:4"}), ":100\r\n");
  clock->advance(600ms);
  EXPECT_EQ(client.call({"TTL", "user:4"}), ":99\r\n");
  EXPECT_EQ(client.call({"PTTL", "user:4"}), ":99400\r\n");
  EXPECT_EQ(client.call({"TTL", "user:0"}), ":-2\r\n");
  EXPECT_EQ(client.call({"STRLEN", "user:1"}), ":20\r\n");
  EXPECT_EQ(client.call({"TYPE", "user:1"}) + client.call({"TYPE", "user:0"}),
            "+string\r\n+none\r\n");
}

TEST_F(Commands, SpellingsOfAnIntegerAreOneEntry) {
  auto client = connect();
  EXPECT_EQ(client.call({"MGET", "user:007", "user:7", "user:-0", "user:-00"}),
            "*4\r\n" + user(7) + user(7) + "$-1\r\n$-1\r\n");
  EXPECT_EQ(client.info("source_keys"), 2);
  EXPECT_EQ(client.call({"DEL", "user:07"}), ":1\r\n");
  EXPECT_EQ(client.info("local_entries"), 1);
}

TEST_F(Commands, LeveeGetTellsTheTierAndInvalidationsResetIt) {
  auto client = connect();
  const auto details = [&](const char* tier, const char* age) {
    return "*8\r\n" + bulk("value") + user(1) + bulk("tier") + bulk(tier) + bulk("age_ms") + age +
           bulk("stale") + ":0\r\n";
  };
  for (const test::Words& invalidation :
       {test::Words{"DEL", "user:1"}, {"UNLINK", "user:2", "user:1"}, {"LEVEE.CLEAR", "user"}}) {
    EXPECT_EQ(client.call({"LEVEE.GET", "user:1"}), details("source", ":0\r\n"));
    clock->advance(5ms);
    EXPECT_EQ(client.call({"LEVEE.GET", "user:1"}), details("local", ":5\r\n"));
    EXPECT_THAT(client.call(invalidation), Not(StartsWith("-")));
  }
  EXPECT_EQ(client.info("local_entries"), 0);
  EXPECT_EQ(client.info("local_hits"), 3);
  EXPECT_THAT(client.call({"LEVEE.CLEAR", "usr"}), HasSubstr("blob, broken, slow, user"));
}

TEST_F(Commands, ErrorsNameTheCauseAndKeepTheConnection) {
  auto client = connect();
  EXPECT_THAT(client.call({"SET", "user:1", "x"}), HasSubstr("update the database"));
  EXPECT_THAT(client.call({"MGET", "user:1", "user:x", "user:y"}),
              AllOf(StartsWith("-ERR 'user:x' matches no cache"), HasSubstr("user:{id:int}")));
  EXPECT_THAT(client.call({"GET", "a\r\n+OK"}), StartsWith("-ERR 'a  +OK' matches"));
  EXPECT_THAT(client.call({"GET", "user:" + std::string(9000, '1')}),
              HasSubstr("at most 8192 bytes"));
  EXPECT_EQ(client.call({"GET"}), "-ERR wrong number of arguments for 'get' command\r\n");
  EXPECT_EQ(client.call({"AUHT", "secret"}), "-ERR unknown command 'AUHT'\r\n");
  EXPECT_THAT(client.call({"GET", "broken:1"}), StartsWith("-SOURCE "));
  EXPECT_EQ(client.call({"GET", "user:1"}), user(1));
  EXPECT_THAT(client.call({"MGET", "user:1", "broken:1", "user:2"}), StartsWith("-SOURCE "));
  EXPECT_THAT(client.call({"EXISTS", "broken:1"}), StartsWith("-SOURCE "));
  EXPECT_EQ(client.call({"PING"}), "+PONG\r\n");
}

TEST_F(Commands, TheHandshakesOfCurrentClientsWork) {
  auto client = connect();
  const std::string binary("\0\r\n\xff", 4);
  const std::vector<std::pair<test::Words, std::string>> exchange{
      {{"HELLO", "4"}, "-NOPROTO"},
      {{"hello", "3", "auth", "default", "any", "setname", "app"},
       "%7\r\n" + bulk("server") + bulk("levee") + bulk("version") + bulk("6.2.0") + bulk("proto") +
           ":3\r\n" + bulk("id") + ":1\r\n" + bulk("mode") + bulk("standalone") + bulk("role")},
      {{"CLIENT", "MAINT_NOTIFICATIONS", "ON", "moving-endpoint-type", "none"},
       "-ERR unknown subcommand"},
      {{"CLIENT", "SETINFO", "LIB-NAME", "x"}, "+OK"},
      {{"CLIENT", "GETNAME"}, bulk("app")},
      {{"CLIENT", "SETNAME", "a b"}, "-ERR"},
      {{"CLIENT", "ID"}, ":1"},
      {{"SELECT", "0"}, "+OK"},
      {{"SELECT", "1"}, "-ERR DB index"},
      {{"CONFIG", "GET", "data*"}, "%1\r\n" + bulk("databases") + bulk("1")},
      {{"CONFIG", "GET", "replica-read-only"}, "%0"},
      {{"SENTINEL", "MASTERS"}, "-ERR unknown command"},
      {{"CLUSTER", "NODES"}, "-ERR unknown command"},
      {{"COMMAND", "DOCS"}, "-ERR unknown command"},
      {{"SUBSCRIBE", "__Booksleeve_MasterChanged"}, "-ERR unknown command"},
      {{"INFO", "replication"}, "=52\r\ntxt:# Replication\r\nrole:master\r\n"},
      {{"ECHO", binary}, bulk(binary)},
      {{"GET", "user:0"}, "_\r\n"},
      {{"RESET"}, "+RESET"},
      {{"GET", "user:0"}, "$-1"},
      {{"QUIT"}, "+OK"},
      {{"PING"}, "closed"}};
  std::string all;
  for (const auto& step : exchange) all += encode(step.first);
  client.send(all);
  for (const auto& [words, reply] : exchange)
    EXPECT_THAT(client.receive(), StartsWith(reply)) << words[0];

  EXPECT_THAT(connect().call({"INFO"}),
              AllOf(HasSubstr("\nloading:0\r"), HasSubstr("\nredis_mode:standalone\r"),
                    HasSubstr("\narch_bits:64\r"), HasSubstr("\ncluster_enabled:0\r")));
}

TEST_F(Commands, ATransactionAnswersInOneArrayOrNotAtAll) {
  auto client = connect();
  client.send("MULTI\nGET user:1\nSET user:1 x\nMGET user:2\nPING\nEXEC\nGET user:3\n");
  EXPECT_EQ(client.receive(), "+OK\r\n");
  for (int i = 0; i < 4; ++i) EXPECT_EQ(client.receive(), "+QUEUED\r\n");
  EXPECT_THAT(client.receive(), AllOf(StartsWith("*4\r\n" + user(1) + "-ERR"),
                                      ::testing::EndsWith("*1\r\n" + user(2) + "+PONG\r\n")));
  EXPECT_EQ(client.receive(), user(3));
  EXPECT_EQ(client.info("source_queries"), 1);

  client.send("MULTI\nDEL user:1\nNONSENSE\nEXEC\nMULTI\nMULTI\nDEL user:1\nDISCARD\nEXEC\n");
  for (const char* reply :
       {"+OK", "+QUEUED", "-ERR", "-EXECABORT", "+OK", "-ERR", "+QUEUED", "+OK", "-ERR"}) {
    EXPECT_THAT(client.receive(), StartsWith(reply));
  }
  EXPECT_EQ(client.info("local_entries"), 3);
}

TEST_F(Commands, APasswordGuardsEverythingButLoggingIn) {
  options.password = "sesame";
  auto client = connect();
  for (const test::Words& words : {test::Words{"GET", "user:1"},
                                   {"GET", "x"},
                                   {"PING"},
                                   {"INFO"},
                                   {"MULTI"},
                                   {"HELLO", "3"}}) {
    EXPECT_THAT(client.call(words), StartsWith("-NOAUTH"));
  }
  for (const test::Words& words : {test::Words{"AUTH", "sesam"},
                                   {"AUTH", "sesame!"},
                                   {"AUTH", ""},
                                   {"AUTH", "root", "sesame"},
                                   {"HELLO", "3", "AUTH", "default", "x"}}) {
    EXPECT_THAT(client.call(words), StartsWith("-WRONGPASS"));
  }
  EXPECT_THAT(client.call({"HELLO", "3", "sesame"}), Not(HasSubstr("sesame")));

  // The long request is judged by the limits that AUTH brings, though it arrives with it.
  const std::string long_text(100'000, 'x');
  client.send(encode({"AUTH", "sesame"}) + encode({"ECHO", long_text}) + "RESET\nGET user:1\n");
  EXPECT_EQ(client.receive(), "+OK\r\n");
  EXPECT_EQ(client.receive(), bulk(long_text));
  EXPECT_EQ(client.receive(), "+RESET\r\n");
  EXPECT_THAT(client.receive(), StartsWith("-NOAUTH"));
  EXPECT_THAT(client.call({"HELLO", "3", "AUTH", "default", "sesame"}), StartsWith("%7"));
  EXPECT_EQ(client.call({"GET", "user:1"}), user(1));

  auto stranger = connect();
  stranger.send("*11\r\n");
  EXPECT_THAT(stranger.receive(), HasSubstr("more than 10 arguments"));
  EXPECT_EQ(stranger.receive(), "closed");
}

}  // namespace
}  // namespace levee
