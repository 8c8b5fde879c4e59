#include "databases/fixture.hpp"

namespace levee::test {
namespace {

class Scanning : public UsersTest {
 protected:
  /// Uses up the rechecks, since the clock stands still.
  template <class K>
  static void flood(const Cache<K, std::string>& cache, auto junk) {
    std::vector<K> keys;
    keys.reserve(300);
    for (int i = 0; i < 300; ++i) keys.push_back(junk(i));
    const std::size_t before = cache.stats().filtered_reads;
    for (const auto& result : cache.get_many(keys)) EXPECT_EQ(shown(result), "absent");
    EXPECT_GT(cache.stats().filtered_reads - before, 190);
  }
};

TEST_F(Scanning, TheFilterHasEveryPageAndLearnsInsertsFromTheFeed) {
  execute("insert into users (id, name) select 2 * i + 2, 'x' from " + numbers(100'100));
  const auto users = open({.key = "{id}", .table = "users", .columns = {"name"}, .bloom = true});
  ASSERT_TRUE(users.health().filter->is_complete) << users.health().filter->trouble;
  commit("insert into users (id, name) values (-1, 'New'); update users set id = -2 where id = 1");
  flood(users, [](int i) { return 2 * i + 5; });
  EXPECT_EQ(shown(users.get(-1)), named("New"));
  EXPECT_EQ(shown(users.get(-2)), named("Ann"));
  for (std::int64_t id = 199'980; id <= 200'202; id += 2)
    ASSERT_EQ(shown(users.get(id)), named("x"));
}

TEST_F(Scanning, WhileTheFeedIsAwayNothingIsCalledAbsentUnchecked) {
  Relay& link = use_relay();
  const auto users = open(
      {.key = "{id}", .table = "users", .columns = {"name"}, .bloom = true, .stale_if_error = 1h});
  settle();
  EXPECT_EQ(shown(users.get(1)), named("Ann"));
  link.mode = Relay::Mode::down;
  ASSERT_TRUE(await([&] { return !trouble().empty(); }));
  clock->advance(staleness);
  execute("insert into users (id, name) values (500, 'New')");
  std::vector<std::int64_t> keys(500);
  std::iota(keys.begin(), keys.end(), 4);
  for (const auto& result : users.get_many(keys)) ASSERT_TRUE(result.failed());
  EXPECT_TRUE(users.get(1).stale());

  link.mode = Relay::Mode::open;
  ASSERT_TRUE(await([&] { return trouble().empty(); }));
  EXPECT_EQ(users.size(), 1) << "a gap in the feed refutes no stale value";
  EXPECT_EQ(shown(users.get(500)), named("New"));
}

TEST_F(Scanning, ExactTextIsFilteredAndLooseTextIsNot) {
  create(
      fmt::format("create table codes (shop int, code varchar(9) {}, padded char(9) unique, "
                  "primary key (shop, code));"
                  "insert into codes values (1, 'a:b', 'p')",
                  is_postgres()  ? ""
                  : is_mariadb() ? "collate utf8mb4_nopad_bin"
                                 : "collate utf8mb4_0900_bin"));
  identify_fully({"codes"});
  using Code = std::tuple<int, std::string>;
  const auto codes = open<Code>({.key = "{shop}:{code...}", .table = "codes", .bloom = true});
  settle();
  flood(codes, [](int i) { return Code(i, "a"); });
  EXPECT_TRUE(codes.get({1, "a:b"}).has_value());
  const auto padded = open<std::string>({.key = "{padded}", .table = "codes", .bloom = true});
  EXPECT_THAT(padded.health().filter->trouble, HasSubstr("the filter is off"));
}

TEST_F(Scanning, WarmsByAQueryOrTheWholeTable) {
  EXPECT_EQ(open({.key = "{id}", .table = "users", .warm = {.all = true}}).size(), 3);
  const auto some =
      open({.key = "{id}",
            .table = "users",
            .warm = {.query = "select id from users where name > 'B' order by id desc;"}});
  EXPECT_EQ(some.size(), 2);
  EXPECT_TRUE(is_cached(some, 3));
  EXPECT_THAT(
      refusal({.key = "{id}", .table = "users", .warm = {.query = "select idd from users"}}),
      AllOf(HasSubstr("warm: "), HasSubstr("idd")));
  EXPECT_THAT(refusal({.key = "{id}", .table = "users", .warm = {.query = "delete from users"}}),
              HasSubstr("warm: "));
}

}  // namespace
}  // namespace levee::test
