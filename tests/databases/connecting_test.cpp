#include "databases/fixture.hpp"
#include "support/async.hpp"
#include "support/certificate.hpp"

namespace levee::test {
namespace {

/// Why a node cannot be made, or else its trouble.
std::string complaint_about(const std::string& url) {
  try {
    const Node node({.sources = {{"db", {.url = url, .follow = false}}},
                     .caches = {{"c", {.key = "{id}", .source = "db", .table = "users"}}}});
    return "started: " + node.status()[0].trouble;
  } catch (const OptionError& error) {
    return error.what();
  }
}

using Connecting = UsersTest;

TEST_F(Connecting, MistakesAreRefusedAndNoMessageHasThePassword) {
  const auto refused_for = [](const std::string& text) {
    return AllOf(StartsWith("source 'db'"), HasSubstr(text), Not(HasSubstr("s3cr")),
                 Not(HasSubstr("3t")));
  };
  EXPECT_THAT(complaint_about(server.url("reader:s3cr@/:3t", name)),
              refused_for(either("authentication failed", "Access denied")));
  EXPECT_THAT(complaint_about(server.url(credentials, "missing")), refused_for("missing"));
  EXPECT_THAT(complaint_about(url() + "?colour=red"),
              refused_for(either("colour", "only the parameters")));
  EXPECT_THAT(complaint_about(either("postgresql", "mysql") + "://reader:s3cr3t/shop"),
              refused_for("port"));
  EXPECT_THAT(complaint_about(server.url(credentials, name, free_port())),
              AllOf(StartsWith("started"), HasSubstr("cannot reach"), Not(HasSubstr("s3cr"))));
  if (installation().flavor != Flavor::mysql &&
      app.value(either("show ssl", "select @@have_ssl")) != "YES") {
    EXPECT_THAT(complaint_about(url() + either("?sslmode=require", "?ssl-mode=required")),
                refused_for(either("SSL", "TLS")));
  }
}

TEST_F(Connecting, APasswordMayBeEscapedOrNot) {
  execute(either(
      "create role odd login password 'p@:/?#%w'",
      fmt::format("create user odd identified by 'p@:/?#%w'; grant select on {}.* to odd", name)));
  if (is_postgres()) execute("grant select on users to odd");
  EXPECT_EQ(complaint_about(server.url("odd:p@:/?#%w", name)), "started: ");
  EXPECT_EQ(complaint_about(server.url("odd:p%40%3A%2F%3F%23%25w", name)), "started: ");
}

TEST_F(Connecting, ThePoolNeverPassesMaxConcurrency) {
  source = {.url = url(), .follow = false, .max_concurrency = 3, .timeout = 1h};
  const auto cache = open({.key = "{id:int}", .query = "select name from users where id = :id"});
  SqlClient locker = server.client(name);
  locker.execute(either("begin; lock table users", "lock table users write"));
  std::vector<std::future<Result<std::string>>> reads;
  for (int id = 1; id <= 20; ++id) {
    reads.push_back(start(cache.get_async(id)));
    ASSERT_TRUE(await([&] { return running("from users") == std::min(id, 3); }));
  }
  locker.execute(either("commit", "unlock tables"));
  for (auto& read : reads) EXPECT_FALSE(read.get().failed());
  EXPECT_EQ(app.value(either("select count(*) from pg_stat_activity where usename = 'reader' and "
                             "datname = current_database()",
                             "select count(*) from information_schema.processlist where user = "
                             "'reader' and db = database()")),
            "3");
  EXPECT_EQ(cache.stats().loads, 4U);
}

struct OwnTlsServer {
  Certificate certificate;
  DatabaseServer secure{installation(),
                        is_postgres()
                            ? DatabaseServer::Words{"ssl=on", "ssl_cert_file=" + certificate.file(),
                                                    "ssl_key_file=" + certificate.key()}
                            : DatabaseServer::Words{"ssl-cert=" + certificate.file(),
                                                    "ssl-key=" + certificate.key()}};
};

class Tls : public OwnTlsServer, public UsersTest {
 protected:
  Tls() : UsersTest(secure) {}
};

TEST_F(Tls, QueriesAndTheFeedAreEncryptedAndTheServerIsChecked) {
  const std::string verified = url() + either("?sslmode=verify-full&sslrootcert=", "?ssl-ca=");
  const Certificate stranger;
  EXPECT_THAT(complaint_about(verified + stranger.file()),
              AllOf(StartsWith("source 'db'"), HasSubstr("certificate")));

  if (!is_postgres()) execute("alter user reader require ssl");
  source.url = verified + certificate.file();
  const auto names = warm_names();
  const auto large = open({.key = "{id:int}",
                           .query = fmt::format("select repeat('x', 300000) as v, {}(:id) as rest",
                                                either("pg_sleep", "sleep"))});
  commit("update users set name = 'Amy' where id = 1");
  EXPECT_EQ(shown(names.get(1)), named("Amy"));
  EXPECT_GT(shown(large.get(0)).size(), 300'000U);
  if (is_postgres()) {
    EXPECT_EQ(app.value("select bool_and(ssl) from pg_stat_ssl join pg_stat_activity using (pid) "
                        "where usename = 'reader'"),
              "t");
  }
  auto slow = start(large.get_async(600));
  ASSERT_TRUE(await([&] { return running("sleep") == 1; }));
  close_node();
  EXPECT_TRUE(await([&] { return running("sleep") == 0; }));
}

}  // namespace
}  // namespace levee::test
