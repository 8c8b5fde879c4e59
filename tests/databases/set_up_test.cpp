#include "cli/program.hpp"
#include "databases/fixture.hpp"

namespace levee::test {
namespace {

/// A server as it is installed, and a user who may only log in.
class SetUpByHand : public testing::Test {
 protected:
  SetUpByHand() {
    SqlClient administrator = server.client();
    if (is_postgres()) administrator.execute("alter system set wal_level = replica");
    if (!is_postgres()) administrator.execute("set global binlog_format = mixed");
    if (installation().flavor == Flavor::mysql)
      administrator.execute(
          "set global gtid_mode = on_permissive; set global gtid_mode = off_permissive; set global "
          "gtid_mode = off");
    administrator.execute("create database shop");
    administrator.execute(
        either("create role app login password 'p@ss'", "create user app identified by 'p@ss'"));
    server.client("shop").execute(
        "create table users (id int primary key, name varchar(9), password_hash varchar(9)); "
        "insert into users values (1, 'Ann', 'x');"
        "create table tags (label varchar(9) not null unique); create table notes (body text); "
        "create table private (id int primary key);"
        "grant select on users to app; grant select on tags to app; grant select on notes to app");
    restart();
  }

  void restart() {
    if (!is_postgres()) return;
    server.crash();
    server.start();
  }

  Outcome check(const std::string& settings) {
    Process process({LEVEE_PROGRAM, "check", folder.write("levee.toml", settings)},
                    {"SHOP_PASSWORD=p@ss"});
    const int code = process.wait();
    return {code, process.output()};
  }

  /// Runs each statement that the text says to.
  void obey(const std::string& text) {
    for (const std::string& line : lines_of(text)) {
      const std::size_t at = line.find("run: ");
      std::istringstream statements(at == std::string::npos ? "" : line.substr(at + 5));
      for (std::string statement; std::getline(statements, statement, ';');)
        server.client("shop").execute(statement);
    }
    restart();
  }

  DatabaseServer server{installation()};
  TempDir folder;
};

TEST_F(SetUpByHand, InitAndCheckLeadFromNothingToAFollowedCache) {
  const std::string url = server.url("app:p%40ss", "shop");
  const Outcome first = program({"init", url});
  EXPECT_THAT(first, exits(0, "follow = false"));
  EXPECT_THAT(
      first.output,
      AllOf(HasSubstr("app:${SHOP_PASSWORD}@"), Not(HasSubstr("p%40ss")),
            HasSubstr(R"(key = "tags:{label...}")"), HasSubstr(R"(columns = ["id", "name"])"),
            HasSubstr("Left out table 'notes'"), Not(HasSubstr("[cache.private]"))));
  EXPECT_THAT(check(first.output), exits(0, "not followed"));
  EXPECT_THAT(program({"init", url, "--tables", "users,usrs"}), exits(3, "usrs"));

  std::string settings =
      first.output + "[cache.private]\nkey = 'private:{id}'\nsource = 'shop'\ntable = 'private'\n";
  settings.replace(settings.find("follow = false"), 14, "follow = true");
  Outcome refused = check(settings);
  EXPECT_THAT(refused, exits(3, "GRANT SELECT ON"));
  if (!is_postgres()) {
    obey(refused.output);
    refused = check(settings);
  }
  for (const std::string& statement :
       is_postgres()
           ? Words{"ALTER SYSTEM SET wal_level = logical;", "ALTER ROLE app WITH REPLICATION;",
                   "ALTER TABLE public.tags REPLICA IDENTITY FULL;",
                   "CREATE PUBLICATION levee FOR TABLE public.private, public.tags, public.users"}
           : Words{"binlog_format = ROW;",
                   "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO `app`@`%`;"}) {
    EXPECT_THAT(refused, exits(3, statement));
  }
  obey(refused.output);
  EXPECT_THAT(check(settings), exits(0, "readable, and followed"));
  const Outcome chosen = program({"init", "--tables", "USERS,tags", url});
  EXPECT_THAT(chosen.output, AllOf(HasSubstr("follow = true\n"), HasSubstr("[cache.users]"),
                                   Not(HasSubstr("private"))));

  RunningNode node({LEVEE_PROGRAM, "serve",
                    folder.write("levee.toml", settings + "[server]\nlisten = '127.0.0.1:0'\n")},
                   {"SHOP_PASSWORD=p@ss"});
  EXPECT_EQ(node.ask({"get", "users:01"}), R"({"id":1,"name":"Ann"})");
  server.client("shop").execute(
      "update users set name = 'Amy'; insert into tags values ('a:b'); update tags set label = "
      "'c'");
  EXPECT_EQ(node.get_until("users:1", "Amy"), R"({"id":1,"name":"Amy"})");
  EXPECT_THAT(node.ask({"info", "sources"}), HasSubstr("source_shop_status:followed=1,ok=1"));

  server.crash();
  EXPECT_THAT(node.process.read_after("warning"),
              AllOf(HasSubstr("source 'shop'"), Not(HasSubstr("p@ss"))));
  EXPECT_THAT(node.ask({"info", "sources"}), HasSubstr("source_shop_trouble:"));
  EXPECT_THAT(check(settings), exits(3, "cannot reach"));
  server.start();
  node.process.read_after("is well again");
  node.process.signal(SIGKILL);
  if (is_postgres()) {
    EXPECT_TRUE(eventually(
        [&] { return server.client().value("select count(*) from pg_replication_slots") == "0"; }));
  }
}

}  // namespace
}  // namespace levee::test
