#include "databases/fixture.hpp"
#include "support/resident_memory.hpp"

namespace levee::test {
namespace {

using Following = UsersTest;

TEST_F(Following, AChangeInvalidatesItsRowAlone) {
  const auto names = warm_names();
  EXPECT_EQ(shown(names.get(4)), "absent");
  commit("update users set name = 'Amy' where id = 1");
  EXPECT_EQ(shown(names.get(1)), named("Amy"));
  commit("insert into users (id, name) values (4, 'Dan')");
  EXPECT_EQ(shown(names.get(4)), named("Dan"));
  commit("delete from users where id = 2");
  EXPECT_EQ(shown(names.get(2)), "absent");
  commit("update users set id = 2 where id = 4");
  EXPECT_EQ(shown(names.get(4)) + shown(names.get(2)), "absent" + named("Dan"));
  commit("begin; update users set name = 'no' where id = 3; rollback");
  EXPECT_TRUE(is_cached(names, 3));
}

TEST_F(Following, ATransactionShowsOnlyOnceCommitted) {
  const auto names = warm_names();
  SqlClient writer = server.client(name);
  writer.execute(
      "begin; update users set name = 'Amy' where id = 1; savepoint s; delete from users; rollback "
      "to savepoint s");
  commit("create table elsewhere (id int); insert into elsewhere values (1)");
  EXPECT_TRUE(is_cached(names, 1));
  writer.execute("commit");
  settle();
  EXPECT_EQ(shown(names.get(1)), named("Amy"));
  EXPECT_TRUE(is_cached(names, 2));
}

TEST_F(Following, ColumnsThatACacheDoesNotUseInvalidateNothing) {
  identify_fully({"users"});
  const auto names = warm_names();
  const Dependency by_id{{{"id", "id"}}};
  const auto query = open({.key = "{id:int}",
                           .query = "select upper(u.name) as name, count(*) * 2 as n from users u "
                                    "where u.id = :id group by u.name",
                           .depends_on = {{"users", by_id}}});
  const auto star = open({.key = "{id:int}",
                          .query = "select * from users where id = :id",
                          .depends_on = {{"users", by_id}}});
  settle();
  EXPECT_TRUE(query.get(1).has_value() && star.get(1).has_value());
  commit("update users set visits = visits + 1");
  EXPECT_TRUE(is_cached(names, 1));
  EXPECT_TRUE(is_cached(query, 1));
  EXPECT_THAT(shown(star.get(1)), HasSubstr(R"("visits":1)"));
  commit("update users set name = null where id = 1");
  EXPECT_EQ(shown(query.get(1)), R"({"name":null,"n":2})");
}

TEST_F(Following, AGeneratedColumnChangesWithThoseThatItIsMadeOf) {
  execute("alter table users add twice int generated always as (visits * 2) stored");
  if (is_postgres() && std::stoi(app.value("show server_version_num")) >= 180000)
    execute("alter publication levee set (publish_generated_columns = stored)");
  identify_fully({"users"});
  const auto cache = open({.key = "{id}", .table = "users", .columns = {"twice"}});
  settle();
  EXPECT_EQ(shown(cache.get(1)), R"({"twice":0})");
  commit("update users set visits = 2");
  EXPECT_EQ(shown(cache.get(1)), R"({"twice":4})");
}

TEST_F(Following, TruncateAndDdlClearOnlyTheirTablesCaches) {
  create("create table other (id int primary key); insert into other values (1)");
  const auto others = open({.key = "{id}", .table = "other"});
  const auto names = warm_names();
  EXPECT_TRUE(others.get(1).has_value());
  commit(either("alter table users alter name type text using 'Rewritten'",
                "alter table users drop name, add name text default ('Rewritten')"));
  EXPECT_EQ(shown(names.get(1)), named("Rewritten"));
  commit("truncate users");
  EXPECT_EQ(shown(names.get(1)), "absent");
  commit("create table unrelated (id int); drop table unrelated");
  EXPECT_TRUE(is_cached(names, 1));
  EXPECT_TRUE(is_cached(others, 1));
}

TEST_F(Following, ATableSwappedInByRenameIsFollowed) {
  const auto names = warm_names();
  create(
      "create table fresh (note text, name varchar(40), id int primary key); insert into fresh "
      "values ('', 'New', 1), ('', 'Two', 2)");
  commit(either("alter table users rename to old; alter table fresh rename to users",
                "rename table users to old, fresh to users"));
  EXPECT_EQ(shown(names.get(1)) + shown(names.get(2)), named("New") + named("Two"));
  commit("update users set name = 'Newer' where id = 1; update old set name = 'x'");
  EXPECT_EQ(shown(names.get(1)), named("Newer"));
  EXPECT_TRUE(is_cached(names, 2));
}

TEST_F(Following, ADroppedTableIsAnErrorUntilItIsBack) {
  const auto names = warm_names();
  commit("drop table users");
  EXPECT_THAT(shown(names.get(1)), StartsWith("failed"));
  EXPECT_THAT(trouble(), HasSubstr("'users' is gone"));
  UsersTest::SetUp();
  settle();
  EXPECT_EQ(trouble(), "");
  EXPECT_EQ(shown(names.get(1)), named("Ann"));
  commit("update users set name = 'Amy'");
  EXPECT_EQ(shown(names.get(1)), named("Amy"));
}

TEST_F(Following, PartitionsComeAndGo) {
  create(either("create table parts (id int primary key, v int) partition by range (id);"
                "create table low partition of parts for values from (0) to (10);"
                "create table high (v int, id int primary key); alter table parts attach partition "
                "high for values from (10) to (20);",
                "create table parts (id int primary key, v int) partition by range (id) (partition "
                "low values less than (10), partition high values less than (20));") +
         "insert into parts values (1, 1), (2, 2), (11, 11)");
  const auto cache = open({.key = "{id}", .table = "parts", .columns = {"v"}});
  for (const char* via_root : {"false", "true"}) {
    if (is_postgres())
      execute(
          fmt::format("alter publication levee set (publish_via_partition_root = {})", via_root));
    settle();
    EXPECT_EQ(cache.get_many({1, 2, 11, 12}).size(), 4U);
    commit(
        "update parts set id = 13 - id where id in (1, 12); update parts set v = v + 1 where id = "
        "11");
    EXPECT_TRUE(is_cached(cache, 2));
    for (const int id : {1, 11, 12}) EXPECT_FALSE(is_cached(cache, id));
  }
  commit(either("truncate low", "alter table parts truncate partition low"));
  EXPECT_EQ(shown(cache.get(2)) + shown(cache.get(11)), R"(absent{"v":13})");
  commit(
      either("alter table parts detach partition high", "alter table parts drop partition high"));
  EXPECT_EQ(shown(cache.get(11)) + shown(cache.get(21)), "absentabsent");
  commit(either("create table top partition of parts for values from (20) to (30)",
                "alter table parts add partition (partition top values less than (30))") +
         "; insert into parts values (21, 5)");
  EXPECT_EQ(shown(cache.get(21)), R"({"v":5})");
}

TEST_F(Following, CascadesReachTheChildrenAndTheirs) {
  create(
      "create table orders (id int primary key, user_id int, foreign key (user_id) references "
      "users (id) on delete cascade on update cascade);"
      "create table notes (id int primary key, order_id int, foreign key (order_id) references "
      "orders (id) on delete set null);"
      "insert into orders values (10, 1), (20, 2), (30, 3); insert into notes values (100, 10)");
  identify_fully({"orders"});
  const auto orders = open({.key = "{id}", .table = "orders"});
  const auto of_user =
      open({.key = "{user_id}", .table = "orders", .columns = {"id"}, .rows = Rows::many});
  const auto notes = open({.key = "{id}", .table = "notes", .columns = {"order_id"}});
  settle();
  EXPECT_EQ(of_user.get_many({1, 2, 3, 4}).size(), 4U);
  EXPECT_TRUE(orders.get(20).has_value() && notes.get(100).has_value());
  commit("update users set name = 'x'; insert into users (id) values (9)");
  EXPECT_TRUE(is_cached(orders, 20) && is_cached(notes, 100));

  commit("update users set id = 4 where id = 2");
  EXPECT_EQ(shown(orders.get(20)), R"({"id":20,"user_id":4})");
  EXPECT_EQ(shown(of_user.get(2)) + shown(of_user.get(4)), R"([][{"id":20}])");
  EXPECT_TRUE(is_cached(notes, 100));
  commit("delete from users where id = 1");
  EXPECT_EQ(shown(of_user.get(1)) + shown(notes.get(100)), R"([]{"order_id":null})");
  EXPECT_TRUE(is_cached(of_user, 3));
}

TEST_F(Following, AMillionRowTransactionTakesBoundedMemory) {
  if (!can_measure_memory) GTEST_SKIP() << "a sanitizer's memory would hide the result";

  create("create table many (id int primary key)");
  const auto cache = open({.key = "{id}", .table = "many"});
  const auto names = warm_names();
  EXPECT_TRUE(cache.get(999'999).absent());
  const std::size_t before = memory_status("RssAnon");
  std::atomic<bool> is_done = false;
  std::size_t peak = 0;
  std::jthread gauge([&] {
    EXPECT_TRUE(
        await([&] { return peak = std::max(peak, memory_status("RssAnon")), is_done.load(); }));
  });
  commit("insert into many select i from " + numbers(1'000'000));
  is_done = true;
  gauge.join();
  EXPECT_TRUE(cache.get(999'999).has_value());
  EXPECT_TRUE(is_cached(names, 1));
  EXPECT_LT(peak, before + 30'000'000);
}

TEST_F(Following, ARowThatKeepsChangingStaysCachedAndIsNeverOlderThanTheBound) {
  const auto visits = open({.key = "{id}", .table = "users", .columns = {"visits"}});
  settle();
  constexpr int updates = 300;
  for (int update = 1; update <= updates; ++update) {
    execute("update users set visits = visits + 1 where id = 1");
    clock->advance(1ms);
    // Every tenth time the feed catches up, so that it is not lag that keeps the row cached.
    if (update % 10 == 0) {
      ASSERT_TRUE(await([&] { return node().status()[0].lag == 0ms; }));
    }
    const int seen = std::stoi(shown(visits.get(1)).substr(10));
    ASSERT_GE(seen, update - staleness.count());
  }
  EXPECT_LT(visits.stats().loads, updates / 15);
  settle();
  EXPECT_EQ(shown(visits.get(1)), R"({"visits":300})");
}

TEST_F(Following, ACacheAddedDuringATransactionHearsOfIt) {
  create("create table first (id int primary key)");
  if (is_postgres()) execute("alter publication levee drop table users");
  const auto first = open({.key = "{id}", .table = "first"});
  SqlClient writer = server.client(name);
  writer.execute("begin; update users set name = 'Amy' where id = 1");
  if (is_postgres()) execute("alter publication levee add table users");
  const auto names = warm_names();
  writer.execute("commit");
  settle();
  EXPECT_EQ(shown(names.get(1)), named("Amy"));
}

}  // namespace
}  // namespace levee::test
