#include <fstream>
#include <random>

#include "engine/upkeep/state_dir.hpp"
#include "engine/upkeep/state_file.hpp"
#include "protection/fixture.hpp"
#include "support/temp_dir.hpp"

namespace levee::test {
namespace {

namespace fs = std::filesystem;

class Restart : public ProtectionTest {
 protected:
  Restart() { options.state_dir = folder.path() / "state"; }

  Numbers reopen() {
    restart();
    name = "../numbers";
    return add();
  }
  fs::path file() { return engine::StateDir(options.state_dir).file_of("../numbers"); }

  TempDir folder;
};

TEST_F(Restart, KeysComeBackHottestFirstWithTheirNewValues) {
  const Numbers before = reopen();
  std::ignore = before.get_many({1, 2, 3, 9});
  std::ignore = before.get_many({3, 3, 3, 2});
  source.commit(2, 21);
  const Numbers after = reopen();
  EXPECT_THAT(source.calls().back(), ElementsAre(3, 2, 1));
  EXPECT_EQ(*after.get(2), 21);
  EXPECT_EQ(after.stats().misses, 0);
  EXPECT_EQ(file().parent_path(), options.state_dir);
  EXPECT_EQ(fs::status(file()).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(Restart, TheHitRatioIsBackFromTheFirstRequest) {
  options.memory = 1'000'000;
  for (const int key : range(0, 40'000)) source.commit(key, key);
  std::mt19937 random(1);
  const auto hit_ratio = [&](const Numbers& cache, std::size_t reads) {
    const Stats before = cache.stats();
    std::vector<int> keys(100);
    for (std::size_t done = 0; done < reads; done += keys.size()) {
      for (int& key : keys)
        key = static_cast<int>(std::pow(40'000, std::generate_canonical<double, 32>(random)));
      std::ignore = cache.get_many(keys);
    }
    return static_cast<double>(cache.stats().hits - before.hits) / static_cast<double>(reads);
  };
  const Numbers before = reopen();
  hit_ratio(before, 60'000);
  ASSERT_GT(before.stats().evictions, 0);
  const double former = hit_ratio(before, 2000);
  EXPECT_GT(hit_ratio(reopen(), 500), 0.9 * former);
}

TEST_F(Restart, KeysAreSavedEachMinuteInCaseOfACrash) {
  EXPECT_EQ(*reopen().get(1), 10);
  EXPECT_FALSE(fs::exists(file()));
  clock->advance(1min);
  EXPECT_TRUE(eventually([&] { return fs::exists(file()); }));
}

TEST_F(Restart, KeysThatCouldNotBeLoadedYetStaySaved) {
  std::ignore = reopen().get_many({1, 2});
  source.is_down = true;
  const Numbers cold = reopen();
  source.is_down = false;
  EXPECT_EQ(*cold.get(3), 30);
  reopen();
  EXPECT_THAT(source.calls().back(), testing::UnorderedElementsAre(1, 2));
}

TEST_F(Restart, ASavedKeyThatNoLongerLoadsStopsNeitherWarmingNorSaving) {
  std::ignore = reopen().get(3);
  restart();
  const auto cache =
      node->cache<int, int>("../numbers", {.ttl = 100h},
                            [](int key) { return key == 3 ? throw std::runtime_error("no") : key; },
                            {.warm = listing({1})});
  EXPECT_EQ(cache.get(1).tier(), Tier::local);
  EXPECT_TRUE(in_time(
      [&] { return engine::StateDir(options.state_dir).read("../numbers").bytes.ends_with('1'); },
      5s));
}

TEST_F(Restart, ADamagedFileMeansAColdStartAndAMessage) {
  std::ignore = reopen().get_many({1, 2});
  node.reset();
  fs::resize_file(file(), fs::file_size(file()) - 1);
  const Numbers cache = reopen();
  EXPECT_EQ(cache.size(), 0);
  EXPECT_TRUE(hears("starts cold, as " + file().string() + " cannot be used: it is damaged"));
  EXPECT_EQ(*cache.get(1), 10);
  EXPECT_EQ(reopen().size(), 1);

  options.state_dir = file();
  EXPECT_THAT([&] { restart(); }, ThrowsMessage<OptionError>(HasSubstr("state_dir: cannot use")));
}

TEST(StateFile, Version1StaysReadableAndAnyChangeToItShows) {
  using namespace std::string_literals;
  const std::string stored =
      "LEVEEKEYS\x01\x02"
      "42\x03"
      "a:b"
      "\xe4\x55\xca\x1b\x2d\x51\x6d\xea"s;
  engine::KeyList keys;
  keys.add("42");
  keys.add("a:b");
  EXPECT_EQ(engine::encode_state(keys), stored);
  EXPECT_THAT(engine::decode_state(stored), testing::FieldsAre(keys.bytes, 2));
  for (std::size_t at = 0; at < stored.size(); ++at) {
    std::string changed = stored;
    changed[at] ^= 4;
    EXPECT_THROW(engine::decode_state(changed), std::runtime_error);
    EXPECT_THROW(engine::decode_state(stored.substr(0, at)), std::runtime_error);
  }
}

}  // namespace
}  // namespace levee::test
