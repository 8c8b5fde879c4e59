#include <list>

#include "net/cores.hpp"
#include "server/fixture.hpp"
#include "server/limits.hpp"

namespace levee {
namespace {

using test::bulk;
using test::encode;
using test::eventually;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using Connections = test::ServerTest;
namespace limits = server::limits;

TEST_F(Connections, AUnixSocketIsServedRefusedWhileLiveAndRemovedAtTheEnd) {
  options.listen = {.path = folder.path() / "levee.sock"};
  EXPECT_EQ(connect().call({"GET", "user:1"}), user(1));
  EXPECT_THAT([&] { const server::Server second(options, *engine); },
              ThrowsMessage<std::runtime_error>(HasSubstr("already in use")));

  // A second name for the socket stays behind, as the file of a killed server does.
  std::filesystem::create_hard_link(options.listen.path, folder.path() / "dead.sock");
  server->stop();
  EXPECT_FALSE(std::filesystem::exists(options.listen.path));
  options.listen.path = folder.path() / "dead.sock";
  server.emplace(options, *engine);
  EXPECT_EQ(connect().call({"PING"}), "+PONG\r\n");

  options.listen.path = database.path();
  EXPECT_THROW(server::Server(options, *engine), std::runtime_error);
  EXPECT_TRUE(std::filesystem::is_regular_file(database.path()));
}

TEST_F(Connections, AnHttpRequestIsClosedBeforeItsBodyRuns) {
  auto watcher = connect();
  watcher.call({"GET", "user:1"});
  for (const char* head :
       {"POST / HTTP/1.1", "GET /user:1 HTTP/1.1", "PUT /x HTTP/1.0", "Host: a"}) {
    auto browser = connect();
    browser.send(std::string(head) + "\r\nAccept: */*\r\n\r\nDEL user:1\r\n");
    EXPECT_EQ(browser.receive(), "closed") << head;
  }
  EXPECT_EQ(watcher.info("local_entries"), 1);
}

TEST_F(Connections, AProtocolErrorComesAfterEarlierRepliesAndCloses) {
  auto client = connect();
  client.send("GET user:1\r\n*2\r\n$3\r\nGET\r\n$99999999999\r\n");
  EXPECT_EQ(client.receive(), user(1));
  EXPECT_EQ(client.receive(), "-ERR Protocol error: more than 16777216 bytes in an argument\r\n");
  EXPECT_EQ(client.receive(), "closed");
}

TEST_F(Connections, PastTheLimitAreRefusedUntilOneCloses) {
  options.max_connections = 2;
  auto first = connect();
  {
    auto second = connect();
    EXPECT_EQ(connect().receive(), "-ERR max number of clients reached\r\n");
  }
  ASSERT_TRUE(eventually([&] { return first.info("connected_clients") == 1; }));
  EXPECT_EQ(connect().call({"PING"}), "+PONG\r\n");
}

TEST_F(Connections, AReplyOrATransactionPastItsLimitIsAnError) {
  auto client = connect();
  test::Words words(100, "blob:1000000");
  words[0] = "MGET";
  for (int pass = 0; pass < 2; ++pass) EXPECT_THAT(client.call(words), HasSubstr("pass the limit"));
  words[0] = "EXISTS";
  EXPECT_EQ(client.call(words), ":99\r\n");

  const test::Words large{"ECHO", std::string(limits::request.max_argument_bytes, 'x')};
  client.call({"MULTI"});
  EXPECT_EQ(client.call(large), "+QUEUED\r\n");
  EXPECT_THAT(client.call(large), HasSubstr("a transaction may have at most"));
  EXPECT_THAT(client.call({"EXEC"}), HasSubstr("EXECABORT"));
}

TEST_F(Connections, OneThatNeverReadsHoldsBoundedMemoryAndIsClosedOnceItsInputIsFull) {
  auto watcher = connect();
  watcher.call({"GET", "blob:100000"});
  auto deaf = connect();
  std::string requests;
  while (requests.size() < limits::mib) requests += encode({"GET", "blob:100000"});
  std::size_t sent = 0;
  for (; deaf.send(requests); sent += requests.size()) {
    ASSERT_LT(sent, 2 * limits::unread_bytes);
    ASSERT_LT(watcher.info("mem_clients_normal"), static_cast<long>(2 * limits::unread_bytes));
  }
  EXPECT_GE(sent, limits::unread_bytes - limits::mib);
  EXPECT_TRUE(eventually([&] { return watcher.info("mem_clients_normal") == 0; }));
}

TEST_F(Connections, OneThatNeverReadsHoldsFewOfTheLargeRowsThatItLoads) {
  auto watcher = connect();
  auto deaf = connect();
  std::string requests;
  for (int i = 0; i < 100; ++i)
    requests += encode({"GET", "blob:" + std::to_string(1'000'000 + 2 * i)});
  deaf.send(requests);
  ASSERT_TRUE(eventually([&] { return watcher.info("mem_clients_normal") > 1'000'000; }));
  EXPECT_LT(watcher.info("mem_clients_normal"), 12'000'000);
  for (std::size_t i = 0; i < 100; ++i) ASSERT_EQ(deaf.receive().size(), 1'000'020 + 2 * i);
}

TEST_F(Connections, KeysThatWaitToLoadCountAsBuffers) {
  auto watcher = connect();
  auto asker = connect();
  slow_database.execute("begin exclusive");
  test::Words words(100'000, "slow:1");
  words[0] = "MGET";
  asker.send(encode(words));
  EXPECT_TRUE(eventually([&] { return watcher.info("mem_clients_normal") > 10'000'000; }));
}

TEST_F(Connections, ManyThatHoardInputAreClosedWhileOthersAreServed) {
  auto watcher = connect();
  const std::string unfinished =
      "*2\r\n" + bulk(std::string(limits::request.max_argument_bytes, 'x'));
  std::list<test::Client> hoarders;
  while (hoarders.size() < 40) hoarders.emplace_back(server->address()).send(unfinished);
  EXPECT_TRUE(eventually([&] {
    return watcher.info("connected_clients") <= 33 &&
           watcher.info("mem_clients_normal") <= static_cast<long>(limits::buffered_bytes);
  }));
  EXPECT_EQ(watcher.call({"GET", "user:1"}), user(1));
  // They do not get to keep the room from others for good.
  EXPECT_TRUE(eventually([&] {
    return watcher.info("mem_clients_normal") <= static_cast<long>(limits::buffered_bytes / 2);
  }));
}

TEST_F(Connections, OneThatDoesNotLogInIsClosed) {
  options.password = "sesame";
  auto member = connect();
  member.call({"AUTH", "sesame"});
  EXPECT_EQ(connect().receive(), "closed");
  EXPECT_EQ(member.call({"PING"}), "+PONG\r\n");
}

TEST_F(Connections, OneThatLeavesDuringALoadHarmsNoOtherReader) {
  auto stayer = connect();
  slow_database.execute("begin exclusive");
  {
    auto leaver = connect();
    leaver.send("PING\nGET slow:1\n");  // its reply is never read, so closing resets
    ASSERT_TRUE(eventually([&] { return stayer.info("source_keys") == 1; }));
  }
  ASSERT_TRUE(eventually([&] { return stayer.info("connected_clients") == 1; }));
  stayer.send("GET slow:1\n");
  slow_database.execute("rollback");
  EXPECT_EQ(stayer.receive(), bulk(R"({"id":1})"));
}

TEST_F(Connections, StoppingAnswersWhatHasArrivedAndAcceptsNoMore) {
  auto busy = connect();
  auto idle = connect();
  slow_database.execute("begin exclusive");
  busy.send("GET slow:1\nPING\n");
  ASSERT_TRUE(eventually([&] { return idle.info("source_keys") == 1; }));
  const net::Address address = server->address();
  const std::jthread stopper([&] { server->stop(); });
  EXPECT_EQ(idle.receive(), "closed");
  EXPECT_THROW(test::Client{address}, std::system_error);
  slow_database.execute("rollback");
  EXPECT_EQ(busy.receive(), bulk(R"({"id":1})"));
  EXPECT_EQ(busy.receive(), "+PONG\r\n");
  EXPECT_EQ(busy.receive(), "closed");
}

TEST(Cores, AreCappedByTheQuotaOfAnyEnclosingCgroup) {
  test::TempDir root;
  const std::size_t unlimited = net::usable_cores(root.path());
  std::filesystem::create_directories(root.path() / "proc/self");
  std::filesystem::create_directories(root.path() / "sys/fs/cgroup/pod/app");
  root.write("proc/self/cgroup", "0::/pod/app\n");
  root.write("sys/fs/cgroup/pod/app/cpu.max", "max 100000\n");
  EXPECT_EQ(net::usable_cores(root.path()), unlimited);
  root.write("sys/fs/cgroup/pod/cpu.max", "50000 100000\n");
  EXPECT_EQ(net::usable_cores(root.path()), 1U);
}

}  // namespace
}  // namespace levee
