#include "admin/fixture.hpp"
#include "support/certificate.hpp"

namespace levee::test {
namespace {

using Users = ShopTest;

std::string login(const std::string& name, const std::string& settings) {
  return fmt::format("\n[user.{0}]\npassword = '{0}-pw'\n{1}\n", name, settings);
}

TEST_F(Users, EachCommandNeedsItsRightAndItsCache) {
  const RedisServer redis;
  const std::string all = "rights = ['read', 'invalidate', 'pass', 'admin']";
  const Served node(
      fmt::format("[shared]\nurl = '{}'\ntimeout = '5s'\n[cache.page]\nkey = 'page:{{id}}'",
                  redis.url()) +
      source() + cache("user") + cache("team") + login("r", "") +
      login("i", "rights = ['invalidate']") + login("p", "rights = ['pass']") +
      login("a", "rights = ['admin']") + login("t", all + "\ncaches = ['team']") + login("x", all));
  // With the users who may.
  for (const auto& [command, allowed] : std::initializer_list<std::pair<const char*, const char*>>{
           {"PING", "ripatx"},
           {"UNWATCH", "ripatx"},
           {"GET user:1", "rx"},
           {"MGET team:1 team:2", "rtx"},
           {"MGET team:1 user:1", "rx"},
           {"STRLEN user:1", "rx"},
           {"LEVEE.GET user:1", "rx"},
           {"LEVEE.EXPLAIN user:1 VALUE", "rx"},
           {"LEVEE.HOT user:1", "rx"},
           {"DEL team:1", "itx"},
           {"UNLINK team:1 user:1", "ix"},
           {"LEVEE.FENCE user:5", "ix"},
           {"LEVEE.UNFENCE 1 user:5", "ix"},
           {"LEVEE.CLEAR team", "itx"},
           {"LEVEE.CLEAR page", "ix"},
           {"LEVEE.DELTAG a", "ix"},
           {"LEVEE.WARM team", "atx"},
           {"LEVEE.DEGRADE CACHE team off", "atx"},
           {"LEVEE.DEGRADE CACHE user off", "ax"},
           {"LEVEE.DEGRADE SOURCE db off", "ax"},
           {"LEVEE.HOTKEYS TOP READS", "ax"},
           {"LEVEE.BIGKEYS", "ax"},
           {"GET page:1", "rx"},
           {"SET page:1 a", "x"},
           {"GETDEL page:1", "x"},
           {"COPY page:1 loot", "x"},
           {"DEL page:1", "ix"},
           {"GET other", "ptx"},
           {"HSET h a b", "ptx"},
           {"KEYS *", "ptx"},
           {"PUBLISH a b", "ptx"},
           {"EVAL return 1 page:1", "x"}}) {
    std::string may;
    for (const char name : std::string("ripatx")) {
      App app = node.connect();
      const Words replies =
          app.pipeline({fmt::format("AUTH {0} {0}-pw", name), command, "MULTI", command});
      ASSERT_EQ(replies[0], "OK");
      if (!replies[1].starts_with("-NOPERM")) may += name;
      EXPECT_EQ(replies[1].starts_with("-NOPERM"), replies[3].starts_with("-NOPERM")) << command;
    }
    EXPECT_EQ(may, allowed) << command;
  }

  App app = node.connect();
  EXPECT_THAT(app.pipeline({"GET user:1", "AUTH r-pw", "AUTH default r-pw", "AUTH r i-pw",
                            "HELLO 2 AUTH t t-pw", "INFO", "RESET", "GET team:1"}),
              ElementsAre(StartsWith("-NOAUTH"), StartsWith("-WRONGPASS"), StartsWith("-WRONGPASS"),
                          StartsWith("-WRONGPASS"), HasSubstr("levee"),
                          Not(HasSubstr("cache_user")), "RESET", StartsWith("-NOAUTH")));
}

TEST_F(Users, OneLoginServesForLeveeAndRedis) {
  const RedisServer redis({"user app on >app-pw ~app:* +@all"});
  const Served node(fmt::format("[shared]\nurl = '{}'\ntimeout = '5s'", redis.url()) +
                    login("app", "rights = ['pass']"));
  EXPECT_THAT(
      node.connect().pipeline({"AUTH app app-pw", "SET app:1 a", "SET other a", "ACL WHOAMI"}),
      ElementsAre("OK", "OK", StartsWith("-NOPERM"), "app"));
}

TEST_F(Users, AReloadReachesClientsThatAreConnected) {
  const std::string caches = source() + cache("user") + cache("team");
  Served node(caches);
  App stranger = node.connect();
  EXPECT_EQ(stranger("PING"), "PONG");
  node.reload(caches + login("a", "") + login("b", ""));
  EXPECT_EQ(stranger("GET user:1"), "closed");

  App a = node.connect();
  App b = node.connect();
  EXPECT_EQ(a("AUTH a a-pw") + b("AUTH b b-pw"), "OKOK");
  node.reload(caches + login("a", "caches = ['team']") + "[user.b]\npassword = 'new'");
  EXPECT_THAT(a.pipeline({"GET team:1", "GET user:1"}),
              ElementsAre(HasSubstr("u1"), "-NOPERM user 'a' may not use cache 'user'"));
  EXPECT_EQ(b("GET user:1"), "closed");
}

TEST_F(Users, ClientsSpeakTlsAndAReloadRenewsTheCertificate) {
  const std::array<Certificate, 2> certificates;
  const RedisServer redis;
  const auto settings = [&](const Certificate& certificate) {
    return fmt::format("tls_cert = '{}'\ntls_key = '{}'\n[shared]\nurl = '{}'\ntimeout = '30s'",
                       certificate.file(), certificate.key(), redis.url()) +
           source("timeout = '50s'") +
           "[cache.blob]\nkey = 'blob:{n:int}'\nsource = 'db'\nquery = 'select hex(zeroblob(:n)) "
           "v'";
  };
  Served node(settings(certificates[0]));
  const auto ask = [&](const Certificate& authority, const std::string& commands) {
    Process client({"redis-cli", "-p", node.port(), "--tls", "--cacert", authority.file()}, {},
                   folder.write("commands", commands));
    client.wait();
    return client.output();
  };
  const std::string long_word(300'000, 'w');
  const std::string replies =
      ask(certificates[0], "GET blob:4000000\nSET passed " + long_word + "\nGET passed");
  EXPECT_TRUE(replies == R"({"v":")" + std::string(8'000'000, '0') + "\"}\nOK\n" + long_word + "\n")
      << replies.substr(0, 200) << "..." << replies.substr(replies.find('\n') + 1, 200);
  EXPECT_THAT(node.connect()("PING"), Not(HasSubstr("PONG")));
  node.reload(settings(certificates[1]));
  EXPECT_EQ(ask(certificates[1], "PING"), "PONG\n");
  EXPECT_THAT(ask(certificates[0], "PING"), Not(HasSubstr("PONG")));
}

TEST_F(Users, AClientHearsWhyItsOversizedValueIsRefused) {
  const Served node(source() + cache("user"));
  App app = node.connect();
  EXPECT_TRUE(app.send(encode({"SET", "a", std::string(40'000'000, 'v')})));
  EXPECT_THAT(app.hear(), StartsWith("-ERR Protocol error"));
  EXPECT_EQ(app.hear(), "closed");
}

TEST_F(Users, SettingsThatWouldLeaveAPortOpenAreRefused) {
  for (const auto& [settings, error] : std::initializer_list<std::pair<std::string, const char*>>{
           {"[server]\nadmin = '0.0.0.0:6381'",
            "levee.toml:2: server.admin: other machines can reach"},
           {login("a", ""), "add admin_token"},
           {"[server]\nadmin_token = \"a\\n\"", "a line break"},
           {"[server]\nadmin = false\n[user.a]\nrights = ['read']",
            "levee.toml:3: user.a: password is missing"},
           {"[server]\nadmin = false" + login("default", ""), "the one under [server]"},
           {"[server]\nadmin = false" + login("a", "rights = ['write']"), "write some of"},
           {"[server]\nadmin = false" + login("a", "caches = []"), "the list is empty"},
           {"[server]\nadmin = false" + login("a", "caches = ['usre']") + cache("user"),
            "did you mean 'user'?"}}) {
    const std::string text = settings;
    EXPECT_THAT([&] { config::Config::parse(text, "levee.toml"); },
                testing::ThrowsMessage<OptionError>(HasSubstr(error)));
  }
  EXPECT_EQ(config::Config::parse("[server]\npassword = 'p'", "levee.toml").server.token(), "p");
}

}  // namespace
}  // namespace levee::test
