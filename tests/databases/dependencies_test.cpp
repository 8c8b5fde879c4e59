#include <tuple>

#include "databases/fixture.hpp"
#include "engine/engine.hpp"
#include "support/http_server.hpp"
#include "support/sqlite_file.hpp"

namespace levee::test {
namespace {

class Dependencies : public UsersTest {
 protected:
  void SetUp() override {
    UsersTest::SetUp();
    create(
        "create table statuses (id int primary key, label varchar(9)); insert into statuses values "
        "(1, 'new');"
        "create table products (id int primary key, title varchar(9)); insert into products values "
        "(7, 'pen'), (8, 'ink');"
        "create table orders (id int primary key, user_id int, product_id int, status_id int);"
        "insert into orders values (10, 1, 7, 1), (20, 2, 8, 1), (30, 3, 7, 1)");
    identify_fully({"orders"});
  }

  CacheOptions orders_of_user{
      .key = "{user_id:int}",
      .query =
          "select u.name, p.title, s.label from orders o join users u on u.id = o.user_id, "
          "products p, statuses s "
          "where p.id = o.product_id and s.id = o.status_id and o.user_id = :user_id order by o.id",
      .rows = Rows::many,
      .depends_on = {{"orders", {{{"user_id", "user_id"}}}},
                     {"users", {{{"user_id", "id"}}}},
                     {"products", {.keys = "select user_id from orders where product_id = :id"}},
                     {"statuses", {}}}};

  /// Which of the three users' entries a commit takes out.
  std::string dropped_by(const Cache<std::int64_t, std::string>& cache, const std::string& sql) {
    settle();
    for (const auto& result : cache.get_many({1, 2, 3}))
      EXPECT_FALSE(result.failed()) << shown(result);
    commit(sql);
    std::string dropped;
    for (const int id : {1, 2, 3}) dropped += is_cached(cache, id) ? "" : std::to_string(id);
    return dropped;
  }
};

TEST_F(Dependencies, EachFormInvalidatesWhatItNames) {
  const auto cache = open(orders_of_user);
  EXPECT_EQ(dropped_by(cache, "update users set name = 'Amy' where id = 1"), "1");
  EXPECT_EQ(dropped_by(cache, "update products set title = 'nib' where id = 7"), "13");
  EXPECT_EQ(dropped_by(cache, "update statuses set label = 'old'"), "123");
  EXPECT_EQ(dropped_by(cache, "update orders set user_id = 3 where id = 20"), "23");
  EXPECT_EQ(
      dropped_by(
          cache,
          "insert into orders values (40, null, 7, 1); insert into products values (9, 'new')"),
      "");
  EXPECT_EQ(shown(cache.get(1)), R"([{"name":"Amy","title":"nib","label":"old"}])");
}

TEST_F(Dependencies, ALookupThatFailsClearsTheCache) {
  orders_of_user.depends_on.find("products")->second.keys =
      "select (select user_id from orders where product_id = :id)";
  const auto cache = open(orders_of_user);
  EXPECT_EQ(dropped_by(cache, "update products set title = 'a' where id = 8"), "2");
  EXPECT_EQ(dropped_by(cache, "update products set title = 'b' where id = 7"), "123");
}

TEST_F(Dependencies, ALookupIsGivenNulls) {
  orders_of_user.depends_on.find("orders")->second = {
      .keys = "select id from users where id = :user_id or id = :product_id"};
  const auto cache = open(orders_of_user);
  EXPECT_EQ(dropped_by(cache, "insert into orders values (40, null, 2, 1)"), "2");
  EXPECT_EQ(dropped_by(cache, "update orders set user_id = 3, product_id = null where id = 40"),
            "23");
}

TEST_F(Dependencies, CheckDoubtsThoseThatTheQueryDoesNotBearOut) {
  const auto advice = [&](CacheOptions options) {
    options.source = "db";
    return engine::Engine({.sources = {{"db", source}}, .caches = {{"c", options}}})
        .advice()
        .caches.at("c");
  };
  EXPECT_THAT(advice(orders_of_user), testing::IsEmpty());
  EXPECT_THAT(
      advice(
          {.key = "{id:int}",
           .query = "select b.name from users a join users b on b.id = a.visits where a.id = :id",
           .depends_on = {{"users", {{{"id", "id"}}}}}}),
      testing::ElementsAre(HasSubstr("reads users 2 times")));
  EXPECT_THAT(advice({.key = "{n:int}",
                      .query = "select name from users where visits = :n",
                      .depends_on = {{"users", {{{"n", "id"}}}}}}),
              testing::ElementsAre(HasSubstr("does not seem to compare")));
  execute(either("create function rate() returns int language sql as 'select 1'",
                 "create function rate() returns int reads sql data return 1") +
          "; create view rated as select id, rate() as r from users");
  EXPECT_THAT(advice({.key = "{id}", .table = "rated", .depends_on = {{"users", {}}}}),
              testing::ElementsAre(HasSubstr("rate()")));
}

TEST_F(Dependencies, ATableMayBearOnACacheInTwoWays) {
  const auto cache =
      open({.key = "{id:int}",
            .query = "select a.name, b.name as next from users a left join users b on b.id = a.id "
                     "+ 1 where a.id = :id",
            .depends_on = {{"users", {{{"id", "id"}}}}, {"users", {.keys = "select :id - 1"}}}});
  EXPECT_EQ(dropped_by(cache, "update users set name = 'x' where id = 2"), "12");
}

TEST_F(Dependencies, AViewNeedsItsTablesNamedAndItsDefinitionKept) {
  execute(
      "create view buyers as select u.id, u.name from users u where exists (select 1 from orders o "
      "where o.user_id = u.id)");
  CacheOptions options{
      .key = "{id}", .table = "buyers", .depends_on = {{"users", {{{"id", "id"}}}}}};
  EXPECT_THAT(refusal(options), HasSubstr("it reads orders, which depends_on does not name"));
  options.depends_on.insert({"orders", {{{"id", "user_id"}}}});
  const auto cache = open(options);
  EXPECT_EQ(dropped_by(cache, "delete from orders where id = 20"), "2");
  EXPECT_EQ(
      dropped_by(cache,
                 "create or replace view buyers as select u.id, u.name from users u, statuses"),
      "123");
  EXPECT_THAT(trouble(), HasSubstr("new definition"));
  clock->advance(staleness);
  EXPECT_FALSE(is_cached(cache, 1));
}

TEST_F(Dependencies, MistakesAreNamed) {
  const auto with = [&](const std::string& table, const std::optional<Dependency>& dependency) {
    CacheOptions options = orders_of_user;
    options.depends_on.erase(table);
    if (dependency) options.depends_on.emplace(table, *dependency);
    return refusal(options);
  };
  EXPECT_THAT(with("statuses", std::nullopt),
              HasSubstr("it reads statuses, which depends_on does not name"));
  EXPECT_THAT(with("statusses", Dependency{}), HasSubstr("did you mean 'statuses'"));
  EXPECT_THAT(with("users", Dependency{{{"id", "user_id"}}}), HasSubstr("the key has no {id}"));
  EXPECT_THAT(with("users", Dependency{{{"user_id", "ids"}}}), HasSubstr("has no column 'ids'"));
  EXPECT_THAT(with("users", Dependency{.keys = "select :id as a, 2 as b"}),
              HasSubstr("a column for each"));
  EXPECT_THAT(with("users", Dependency{.keys = "select nothing from orders where id = :id"}),
              HasSubstr("nothing"));
  EXPECT_THAT(with("users", Dependency{.keys = "select 1"}), HasSubstr("uses no :column"));
  for (const char* hidden : {"select (select max(id) from statuses) + :id as n",
                             "with s as (select id from statuses) select id from s where id = :id",
                             "select 1 as n from (select 1 as one) o left join (statuses s cross "
                             "join (select 2 as two) t) on s.id = :id"}) {
    EXPECT_THAT(refusal({.key = "{id:int}", .query = hidden}), HasSubstr("it reads statuses,"))
        << hidden;
  }
  EXPECT_EQ(refusal({.key = "{id:int}",
                     .query = "select name as orders from users where id = :id",
                     .depends_on = {{"users", {}}}}),
            "accepted");
}

TEST_F(Dependencies, TheyReachACacheWithItsOwnLoader) {
  const auto load = [](const auto& /*key*/) { return std::string("loaded"); };
  const auto names = node().cache<std::int64_t, std::string>(
      "names",
      {.source = "db", .max_staleness = staleness, .depends_on = {{"users", {{{"id", "id"}}}}}},
      [&](std::int64_t key) { return load(key); });
  using Pair = std::tuple<std::uint8_t, std::string>;
  const auto pairs = node().cache<Pair, std::string>(
      "pairs",
      {.key = "{who}:{what}",
       .max_staleness = staleness,
       .depends_on = {{"db.orders", {{{"what", "product_id"}, {"who", "user_id"}}}}}},
      [&](const Pair& key) { return load(key); });
  settle();
  EXPECT_TRUE(pairs.get({1, "7"}).has_value() && pairs.get({2, "8"}).has_value());
  EXPECT_EQ(dropped_by(names,
                       "delete from users where id = 3; delete from orders where id = 20; insert "
                       "into orders values (50, 257, 7, 1)"),
            "3");
  EXPECT_TRUE(is_cached(pairs, {1, "7"}));
  EXPECT_FALSE(is_cached(pairs, {2, "8"}));

  const auto add = [&](const CacheOptions& options) {
    node().cache<double, int>("reals", options, [](double) { return 0; });
  };
  EXPECT_THAT([&] { add({.source = "db"}); },
              testing::ThrowsMessage<OptionError>(HasSubstr("name the tables")));
  EXPECT_THAT([&] { add({.source = "db", .depends_on = {{"users", {{{"id", "id"}}}}}}); },
              testing::ThrowsMessage<OptionError>(HasSubstr("key type")));
}

TEST_F(Dependencies, TheyReachAnotherSourcesCacheWhichThenNeedsBothProofs) {
  const HttpServer service([](const HttpRequest&) { return http_response(200, "allowed"); });
  const TempDir folder;
  SqliteFile flags(folder.path() / "flags.db");
  flags.execute("create table flags (name)");
  other_sources = {{"service", {.url = service.url() + "/{id}"}}, {"flags", {.url = flags.url()}}};
  Relay& link = use_relay();
  const auto cache = open({.key = "{id:int}",
                           .source = "service",
                           .depends_on = {{"db.users", {{{"id", "id"}}}}, {"flags.flags", {}}}});
  EXPECT_EQ(dropped_by(cache, "delete from users where id = 2"), "2");
  flags.execute("insert into flags values ('x')");
  settle();
  EXPECT_FALSE(is_cached(cache, 1));

  link.mode = Relay::Mode::down;
  ASSERT_TRUE(await([&] { return !trouble().empty(); }));
  clock->advance(staleness);
  ASSERT_TRUE(await([&] { return node().status()[1].lag == 0ms; }));
  EXPECT_FALSE(is_cached(cache, 1));
}

}  // namespace
}  // namespace levee::test
