#include <random>

#include "server/fixture.hpp"
#include "support/async.hpp"

namespace levee {
namespace {

using namespace std::chrono_literals;
using test::bulk;
using test::encode;
using test::eventually;
using ::testing::StartsWith;
using Pipeline = test::ServerTest;

TEST_F(Pipeline, ItsMissesLoadTogether) {
  auto client = connect();
  std::string requests;
  for (int id = 1; id <= 200; ++id) requests += encode({"GET", "user:" + std::to_string(id)});
  client.send(requests);
  for (int id = 1; id <= 200; ++id) ASSERT_EQ(client.receive(), user(id));
  EXPECT_EQ(client.info("source_queries"), 1);
}

TEST_F(Pipeline, RepliesKeepTheirOrderAndASlowSourceHoldsUpOnlyItsOwnConnection) {
  auto client = connect();
  auto other = connect();
  slow_database.execute("begin exclusive");
  client.send("GET user:1\nGET slow:1\nGET user:2\nHELLO 3\nGET user:0\n");
  EXPECT_EQ(client.receive(), user(1));
  ASSERT_TRUE(eventually([&] { return other.info("source_keys") == 4; }));
  client.send("GET user:3\nGET slow:2\n");
  EXPECT_TRUE(eventually([&] { return other.info("source_keys") == 5; }));
  EXPECT_EQ(other.call({"GET", "user:4"}), user(4));
  EXPECT_THAT(connect().call({"MGET", "slow:3"}), StartsWith("-OVERLOADED "));

  slow_database.execute("rollback");
  EXPECT_EQ(client.receive(), bulk(R"({"id":1})"));
  EXPECT_EQ(client.receive(), user(2));
  EXPECT_THAT(client.receive(), StartsWith("%7"));
  EXPECT_EQ(client.receive(), "_\r\n");
  EXPECT_EQ(client.receive(), user(3));
  EXPECT_EQ(client.receive(), "_\r\n");
}

TEST_F(Pipeline, AReadAfterADelSeesTheCommitBeforeIt) {
  auto client = connect();
  for (int version = 0; version < 50; ++version) {
    const std::string name = "v" + std::to_string(version);
    database.execute("update users set name = '" + name + "' where id = 1");
    client.send(encode({"GET", "user:1"}) + encode({"DEL", "user:1"}) + encode({"GET", "user:1"}));
    client.receive();
    client.receive();
    ASSERT_EQ(client.receive(), bulk(R"({"id":1,"name":")" + name + "\"}"));
  }
}

TEST_F(Pipeline, RandomOnesFromManyClientsGetTheRightRepliesWhileEntriesChurn) {
  memory = 1'000'000;
  start();
  test::in_parallel(4, [&](int thread) {
    std::mt19937 random(thread);
    auto client = connect();
    for (int round = 0; round < 15; ++round) {
      std::string requests;
      std::vector<std::string> replies;
      for (auto left = random() % 600; left > 0; --left) {
        const auto roll = random() % 100;
        const auto count = roll < 70 ? 1 : 1 + random() % (roll == 70 ? 1000 : 8);
        test::Words words{roll < 70 ? "GET" : roll < 90 ? "MGET" : "DEL"};
        std::string reply = roll < 70 ? "" : "*" + std::to_string(count) + "\r\n";
        while (words.size() <= count) {
          const int id = 1 + static_cast<int>(random() % 6000);
          words.push_back("user:" + std::to_string(id));
          reply += id <= 5000 ? user(id) : "$-1\r\n";
        }
        if (roll == 99) words = {"GET", "blob:20000"};
        requests += encode(words);
        replies.push_back(roll == 99   ? bulk(R"({"v":")" + std::string(20'000, '0') + "\"}")
                          : roll >= 90 ? ":" + std::to_string(count) + "\r\n"
                                       : reply);
      }
      for (std::size_t at = 0, piece = 0; at < requests.size(); at += piece) {
        piece = 1 + random() % 3000;
        client.send(std::string_view(requests).substr(at, piece));
      }
      for (const std::string& reply : replies) ASSERT_EQ(client.receive(), reply);
    }
  });
}

TEST_F(Pipeline, OneThatIsSentWholeBeforeAnyReplyIsReadDoesNotDeadlock) {
  auto client = connect();
  const std::string text(1000, 'x');
  std::string requests;
  for (int i = 0; i < 30'000; ++i) requests += encode({"ECHO", text});
  ASSERT_TRUE(client.send(requests));
  client.stop_sending();
  for (int i = 0; i < 30'000; ++i) ASSERT_EQ(client.receive(), bulk(text));
  EXPECT_EQ(client.receive(), "closed");
}

}  // namespace
}  // namespace levee
