#include <gmock/gmock.h>

#include <tuple>

#include <levee/levee.hpp>

#include "support/async.hpp"
#include "support/certificate.hpp"
#include "support/gate.hpp"
#include "support/http_server.hpp"

namespace levee::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

class Http : public testing::Test {
 protected:
  static std::string read(const Cache<std::string, std::string>& cache, const std::string& key) {
    const auto result = cache.get(key);
    if (result.failed()) return std::string("failed: ") + result.error().what();
    return result.absent() ? "absent" : *result;
  }

  template <class K = std::string>
  Cache<K, std::string> open(const SourceOptions& source, CacheOptions cache = {.key = "{id...}"}) {
    node = Node({.sources = {{"api", source}}, .clock = clock});
    cache.source = "api";
    return node.cache<K>("things", cache);
  }

  std::string refusal(const SourceOptions& source, const CacheOptions& cache = {.key = "{id}"}) {
    try {
      open(source, cache);
    } catch (const OptionError& error) {
      return error.what();
    }
    return "accepted";
  }

  std::shared_ptr<ManualClock> clock = std::make_shared<ManualClock>();
  Node node;
};

TEST_F(Http, OnlyA200IsAValueAndOnlyA404IsAbsent) {
  const HttpServer service([](const HttpRequest& request) -> std::string {
    if (request.target == "/head") return "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Ty";
    if (request.target == "/cut")
      return "HTTP/1.1 200 OK\r\nContent-Length: 9\r\nConnection: close\r\n\r\nhalf";
    return http_response(std::stoi(request.target.substr(1)), std::string("\xFF\0x", 3));
  });
  const auto cache = open({.url = service.url() + "/{id}"});
  EXPECT_EQ(read(cache, "200"), std::string("\xFF\0x", 3));
  EXPECT_EQ(read(cache, "404"), "absent");
  EXPECT_EQ(service.connections, 1);
  for (const char* status : {"202", "206", "301", "403", "410", "500"})
    EXPECT_EQ(read(cache, status),
              std::string("failed: the service answered with status ") + status);
  for (const char* key : {"cut", "head"})
    EXPECT_THAT(read(cache, key), testing::StartsWith("failed"));
  EXPECT_EQ(cache.size(), 2U);
}

TEST_F(Http, PartsOfAKeyStayText) {
  const HttpServer service(
      [](const HttpRequest& request) { return http_response(200, request.target); });
  const auto pairs = open<std::tuple<std::string, int>>(
      {.url = service.url() + "/v1/"},
      {.key = "{name}:{n:int}", .path = "/things/{name}?n={n}&again={name}"});
  EXPECT_EQ(
      *pairs.get({std::string("../a b?#&%\r\n\0é", 15), -7}),
      "/v1/things/"
      "..%2Fa%20b%3F%23%26%25%0D%0A%00%C3%A9?n=-7&again=..%2Fa%20b%3F%23%26%25%0D%0A%00%C3%A9");
  for (const char* name : {"", ".", ".."})
    EXPECT_THAT(pairs.get({name, 1}).error().what(), HasSubstr("cannot be empty"));
  EXPECT_EQ(read(open({.url = service.url() + "?q={id}"}), ".."), "/?q=..");
}

TEST_F(Http, RedirectsStayWithTheService) {
  const HttpServer elsewhere([](const HttpRequest&) { return http_response(200, "leaked"); });
  const HttpServer service([&](const HttpRequest& request) {
    if (request.target == "/here") return http_response(200, request.head);
    const std::string to = request.target == "/near"   ? "/here"
                           : request.target == "/far"  ? elsewhere.url()
                           : request.target == "/file" ? "file:///dev/null"
                                                       : "/loop";
    return http_response(302, "", "Location: " + to + "\r\n");
  });
  std::string url = service.url() + "/{id}";
  const auto cache = open({.url = url.insert(7, "app:hunter2@"), .headers = {{"X-Key", "k 1"}}});
  EXPECT_THAT(read(cache, "near"),
              testing::AllOf(HasSubstr("X-Key: k 1\r\n"), HasSubstr("Authorization: Basic")));
  for (const char* key : {"far", "file"})
    EXPECT_EQ(read(cache, key), "failed: the service redirects to another host, port or scheme");
  EXPECT_THAT(read(cache, "loop"), HasSubstr("too many"));
  EXPECT_EQ(elsewhere.connections, 0);
}

TEST_F(Http, ATimeoutHangsUpAndFreesThePermit) {
  const HttpServer service([](const HttpRequest& request) {
    return request.target == "/slow" ? "" : http_response(200, "ok");
  });
  const auto cache = open({.url = service.url() + "/{id}", .max_concurrency = 1});
  auto slow = start(cache.get_async("slow"));
  ASSERT_TRUE(eventually([&] { return service.connections == 1; }));
  clock->advance(3s);
  EXPECT_THAT(slow.get().error().what(), HasSubstr("timeout"));
  EXPECT_EQ(read(cache, "quick"), "ok");
  EXPECT_TRUE(eventually([&] { return service.hangups == 1; }));
}

TEST_F(Http, ABodyPastTheLimitFails) {
  const HttpServer service(
      [](const HttpRequest&) { return http_response(200, std::string(65 << 20, 'x')); });
  EXPECT_EQ(read(open({.url = service.url() + "/{id}"}), "1").substr(0, 99),
            "failed: the value is over 64 MiB");
}

TEST_F(Http, AnHttpsServiceIsChecked) {
  const Certificate certificate;
  const std::string address = "127.0.0.1:" + std::to_string(free_port());
  Process service({"openssl", "s_server", "-www", "-accept", address, "-cert", certificate.file(),
                   "-key", certificate.key()});
  service.read_after("ACCEPT");
  const std::string url = "https://app:hunter2@" + address + "/{id}";
  EXPECT_THAT(read(open({.url = url}), "1"),
              testing::AllOf(HasSubstr("certificate"), testing::Not(HasSubstr("hunter2"))));
  EXPECT_THAT(read(open({.url = url, .ca_file = certificate.file()}), "1"), HasSubstr("s_server"));
}

TEST_F(Http, MistakesAreNamed) {
  const std::string url = "http://127.0.0.1:1/{id}";
  EXPECT_THAT(refusal({.url = "http://{id}.localhost/"}), HasSubstr("not in its host"));
  EXPECT_THAT(refusal({.url = "http://127.0.0.1:1{id}"}), HasSubstr("not in its host"));
  EXPECT_THAT(refusal({.url = "http://127.0.0.1:1/"}),
              HasSubstr("the key has {id}, but the URL does not"));
  EXPECT_THAT(refusal({.url = url + "/{other}"}), HasSubstr("{other}"));
  EXPECT_THAT(refusal({.url = url + " x"}), HasSubstr("malformed"));
  EXPECT_THAT(refusal({.url = url, .follow = true}), HasSubstr("follow is for a database"));
  EXPECT_THAT(refusal({.url = url, .headers = {{"A", "b\r\nC: d"}}}), HasSubstr("line break"));
  EXPECT_THAT(refusal({.url = url}, {.key = "{id}", .table = "t"}), HasSubstr("source is HTTP"));
  EXPECT_THAT(refusal({.url = "postgresql://127.0.0.1:1/shop"}), HasSubstr("follow is missing"));
  EXPECT_THAT(refusal({.url = "postgresql://127.0.0.1:1/shop",
                       .follow = false,
                       .replicas = {"mysql://127.0.0.1:1/shop"}}),
              HasSubstr("same kind"));
}

}  // namespace
}  // namespace levee::test
