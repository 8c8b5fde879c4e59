#include "redis/fixture.hpp"
#include "support/certificate.hpp"

namespace levee::redis {
namespace {

std::string ping(const std::string& url, const std::string& ca_file = "") {
  try {
    return TestClient(url, {.timeout = 30s, .ca_file = ca_file}).ask({"PING"});
  } catch (const OptionError& error) {
    return error.what();
  }
}

TEST(RedisUrl, IsRefusedWithAReasonAndNoQuotation) {
  for (const auto& [url, reason] : std::vector<std::pair<std::string, std::string>>{
           {"http://:secret@127.0.0.1", "must begin with redis://"},
           {"redis://:secret@", "names no host"},
           {"redis://:secret@127.0.0.1:1,127.0.0.1:2", "several hosts"},
           {"redis://127.0.0.1:1/secret", "not a number"},
           {"redis://127.0.0.1:1?secret=1", "unknown parameter"},
           {"redis://127.0.0.1:1?cert=secret", "unknown parameter"},
           {"rediss://127.0.0.1:1?key=secret", "no cert"},
           {"rediss://127.0.0.1:1?cert=secret", "readable pair"},
           {"redis+sentinel://:secret@127.0.0.1:1", "primary's name"},
           {"redis+cluster://:secret@127.0.0.1:1/2", "only one"}}) {
    EXPECT_THAT(ping(url), AllOf(StartsWith("url "), HasSubstr(reason), Not(HasSubstr("secret"))));
  }
  EXPECT_THAT(ping("rediss://127.0.0.1:1", "/missing.pem"), StartsWith("ca_file "));
}

TEST(RedisConnection, LogsInAndChoosesTheDatabase) {
  const RedisServer server({"requirepass p@ss", "user app on >secret ~* +ping +select +client"});
  EXPECT_EQ(ping(server.url()), "PONG");
  EXPECT_THAT(TestClient(fmt::format("redis://app:secret@localhost:{}/3", server.port()))
                  .ask({"CLIENT", "INFO"}),
              AllOf(HasSubstr(" db=3 "), HasSubstr(" user=app ")));
  EXPECT_THAT(ping("redis://" + server.address()), HasSubstr("needs a password"));
  EXPECT_THAT(ping("redis://app:wrong@" + server.address()), HasSubstr("refuses the user"));
  EXPECT_THAT(ping(server.url() + "/99"), HasSubstr("refuses SELECT"));
}

TEST(RedisConnection, NeverRepeatsAPasswordThatTheServerQuotes) {
  const RedisServer server({"rename-command AUTH \"\""});
  EXPECT_THAT(TestClient("redis://:secret@" + server.address()).ask({"SET", "k", "v"}),
              AllOf(StartsWith("-UNAVAILABLE"), Not(HasSubstr("secret"))));
  EXPECT_EQ(server.must({"DBSIZE"}).integer, 0);
}

TEST(RedisConnection, RefusesTheWrongKindOfServer) {
  const RedisServer plain;
  const RedisServer member(
      {"cluster-enabled yes", fmt::format("cluster-port {}", test::quiet_port())});
  EXPECT_THAT(ping(member.url()), HasSubstr("needs redis+cluster://"));
  EXPECT_THAT(ping("redis+cluster://" + member.address()), HasSubstr("knows of no slots"));
  EXPECT_THAT(ping("redis+cluster://" + plain.address()), HasSubstr("not part of a Cluster"));
  EXPECT_THAT(ping("redis+sentinel://" + plain.address() + "/x"), HasSubstr("not a sentinel"));

  const test::Listener web([](const test::Socket& socket, const auto&) {
    if (!socket.receive().empty()) socket.write("HTTP/1.1 400 Bad Request\r\n");
  });
  EXPECT_THAT(ping(fmt::format("redis://127.0.0.1:{}", web.port())), HasSubstr("other than RESP2"));
}

TEST(RedisConnection, LeavesAPrimaryThatHasBecomeAReplica) {
  const RedisServer first;
  const RedisServer second;
  TestClient client(first.url());
  EXPECT_EQ(client.ask({"SET", "k", "v"}), "OK");
  first.replicate(second);
  EXPECT_THAT(client.ask({"SET", "k", "v"}), StartsWith("-READONLY"));
  EXPECT_THAT(client.ask({"GET", "k"}), HasSubstr("is a replica"));
  first.must({"REPLICAOF", "NO", "ONE"});
  client.ask_until({"SET", "k", "v"}, "OK");
}

TEST(RedisConnection, ChecksTheCertificateAndShowsItsOwn) {
  const test::Certificate certificate;
  const std::uint16_t port = test::quiet_port();
  const RedisServer server({fmt::format("tls-port {}", port), "tls-cert-file " + certificate.file(),
                            "tls-key-file " + certificate.key(),
                            "tls-ca-cert-file " + certificate.file()});
  const auto url = [&](const char* host) {
    return fmt::format("rediss://{}:{}?cert={}&key={}", host, port, certificate.file(),
                       certificate.key());
  };
  TestClient client(url("127.0.0.1"), {.timeout = 30s, .ca_file = certificate.file()});
  const std::string large(3'000'000, 'x');
  auto first = client.start({{"ECHO", large}});
  EXPECT_EQ(client.ask({"PING"}), "PONG");
  EXPECT_TRUE(first.get() == large);

  EXPECT_THAT(ping(url("127.0.0.1")), HasSubstr("not trusted"));
  EXPECT_THAT(ping(url("localhost"), certificate.file()), HasSubstr("hostname mismatch"));
  EXPECT_THAT(ping(fmt::format("rediss://127.0.0.1:{}", port), certificate.file()),
              StartsWith("-UNAVAILABLE"));
}

}  // namespace
}  // namespace levee::redis
