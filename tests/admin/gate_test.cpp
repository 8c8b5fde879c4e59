#include <deque>

#include <levee/levee.hpp>

#include "admin/fixture.hpp"
#include "support/certificate.hpp"
#include "support/socket.hpp"

namespace levee::test {
namespace {

std::uint16_t port_of(const Admin& admin) {
  return static_cast<std::uint16_t>(std::stoi(admin.url().substr(admin.url().rfind(':') + 1)));
}

/// All that comes back, until the port closes the connection.
std::string round_trip(const Admin& admin, const std::string& bytes) {
  const Socket socket;
  if (!socket.connect_to(port_of(admin))) return "refused";
  socket.write(bytes);
  std::string all;
  for (std::string some; !(some = socket.receive()).empty();) all += some;
  return all;
}

std::string status_for(const Admin& admin, const std::string& path, const std::string& headers) {
  return round_trip(admin,
                    "GET " + path + " HTTP/1.1\r\nConnection: close\r\n" + headers + "\r\n\r\n")
      .substr(9, 3);
}

TEST(AdminPort, RefusesForeignHostsAndOrigins) {
  const Node node;
  const Admin admin(node, {.admin = "127.0.0.1:0", .admin_hosts = {"Levee.test"}});
  for (const char* own :
       {"Host: localhost:1", "Host: [::1]:6381", "Host: 127.0.0.1\r\nOrigin: http://127.0.0.1",
        "Host: levee.TEST:443", "Host: 127.0.0.1:1\r\nOrigin: https://levee.test"})
    EXPECT_EQ(status_for(admin, "/api/status", own), "200") << own;
  for (const char* foreign :
       {"Host: other.test", "Host: localhost.other.test", "Host: 127.0.0.1.other.test:80",
        "Host: 192.0.2.1", "Host: unix:a", "Accept: */*",
        "Host: localhost\r\nOrigin: http://other.test",
        "Host: localhost:1\r\nOrigin: http://localhost:2", "Host: localhost\r\nOrigin: null"}) {
    for (const char* path : {"/", "/api/status", "/metrics"})
      EXPECT_EQ(status_for(admin, path, foreign), "403") << foreign;
  }
}

TEST(AdminPort, ATokenGuardsAllButProbesAndThePage) {
  const Node node;
  EXPECT_THROW(Admin(node, {.admin = "0.0.0.0:0"}), OptionError);
  const Admin admin(node, {.admin = "127.0.0.1:0", .admin_token = "s3cr3t"});
  for (const char* path : {"/", "/main.js", "/healthz", "/readyz"})
    EXPECT_EQ(status_for(admin, path, "Host: localhost"), "200") << path;
  for (const char* path : {"/api/status", "/metrics", "/api/explain?key=a"}) {
    for (const std::string given : {"", "Bearer", "Bearer s3cr3", "Bearer s3cr3t!", "Basic s3cr3t"})
      EXPECT_EQ(status_for(admin, path, "Host: localhost\r\nAuthorization: " + given), "401")
          << given;
    EXPECT_EQ(status_for(admin, path, "Host: localhost\r\nAuthorization: bearer s3cr3t"), "200");
  }
  // From its head alone.
  EXPECT_THAT(
      round_trip(admin,
                 "POST /api/clear HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n"),
      StartsWith("HTTP/1.1 401"));
}

TEST(AdminPort, SpeaksHttpAndBearsWhatIsNot) {
  const Node node;
  const Admin admin(node, {.admin = "127.0.0.1:0"});
  EXPECT_THAT(
      round_trip(
          admin,
          "HEAD / HTTP/1.1\r\nHost: localhost\r\n\r\n"
          "POST /api/invalidate HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n"
          "Expect: 100-continue\r\nConnection: "
          "close\r\n\r\n6\r\n{\"tags\r\n8\r\n\":[\"a\"]}\r\n0\r\n\r\n"),
      testing::AllOf(HasSubstr("default-src 'self'"),
                     HasSubstr("\r\n\r\nHTTP/1.1 100 Continue\r\n"),
                     testing::EndsWith(R"({"keys":0,"tags":1})")));
  EXPECT_THAT(round_trip(admin, "*1\r\n$4\r\nPING\r\n\r\n"), StartsWith("HTTP/1.1 400"));
  EXPECT_EQ(status_for(admin, "/", "Cookie: " + std::string(100'000, 'a')), "413");

  std::deque<Socket> idle(200);
  for (const Socket& each : idle) ASSERT_TRUE(each.connect_to(port_of(admin)));
  EXPECT_EQ(status_for(admin, "/healthz", "Host: any"), "200");
  EXPECT_EQ(idle.front().receive(), "");
}

TEST(AdminPort, SpeaksOnlyTlsWithACertificate) {
  const Node node;
  const Certificate certificate;
  const Admin admin(
      node, {.admin = "127.0.0.1:0", .tls_cert = certificate.file(), .tls_key = certificate.key()});
  Console console(admin.url(), {.ca_file = certificate.file()});
  EXPECT_EQ(console.post("invalidate", Json({{"tags", Words(20'000, "tag")}}).dump())["tags"],
            20'000);
  EXPECT_EQ(console.get("status")["level"], "healthy");
  EXPECT_THROW(Console(admin.url()).get("status"), std::runtime_error);
  EXPECT_THAT(round_trip(admin, "GET /healthz HTTP/1.1\r\n\r\n"), Not(HasSubstr("ok")));
  EXPECT_THAT([&] { Admin(node, {.admin = "127.0.0.1:0", .tls_cert = certificate.file()}); },
              testing::ThrowsMessage<OptionError>(HasSubstr("tls_key")));
}

}  // namespace
}  // namespace levee::test
