// Version 1 of what is stored, which nodes of different releases share. A change that fails these
// tests needs a new format number, not new literals.
#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "coherence/event.hpp"
#include "coherence/item.hpp"
#include "text/bytes.hpp"

namespace levee::coherence {
namespace {

std::string from_hex(std::string_view hex) {
  std::string bytes;
  for (; !hex.empty(); hex.remove_prefix(2)) {
    bytes += static_cast<char>(std::stoi(std::string(hex.substr(0, 2)), nullptr, 16));
  }
  return bytes;
}

/// Every truncation, and every flip of one bit.
std::vector<std::string> damaged_copies(const std::string& bytes) {
  std::vector<std::string> copies;
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    copies.push_back(bytes.substr(0, at));
    for (int bit = 0; bit < 8; ++bit) {
      copies.emplace_back(bytes)[at] = static_cast<char>(bytes[at] ^ (1 << bit));
    }
  }
  return copies;
}

auto fields_of(const Record& record) {
  return std::tie(record.epoch, record.author, record.serial, record.events);
}

auto fields_of(const Item& item) {
  return std::tie(item.kind, item.stamp, item.fingerprint, item.loaded, item.expires, item.tags,
                  item.value);
}

const Record every_event{
    .epoch = 0x0102030405060708,
    .author = 0xf1f2f3f4f5f6f7f8,
    .serial = 300,
    .events = {{Event::Kind::key, "user", "42"},
               {Event::Kind::key, "user", std::string("\0\xff", 2)},
               {Event::Kind::tag, "", "team:7"},
               {Event::Kind::clear},
               {Event::Kind::clear, "order"},
               {Event::Kind::strays, "order"},
               {Event::Kind::fade, "order", "", UINT64_MAX, Duration(60'000)},
               {Event::Kind::faded, "order", "", UINT64_MAX, Duration(0), {77, 128}},
               {Event::Kind::fence, "user", "42", 9, Duration(5000)},
               {Event::Kind::unfence, "user", "42", 9},
               {Event::Kind::heartbeat, "", "duty-one", 127}}};

const std::string stored_record = from_hex(
    "010102030405060708f1f2f3f4f5f6f7f8ac02410475736572023432010200ff4200067465616d3a"
    "37030043056f726465720004008500ffffffffffffffffff01e0d40300008600ffffffffffffffff"
    "ff01004d8001c7047573657202343209882700008802343209000000c90008647574792d6f6e657f"
    "000000");

constexpr Subject key = 0x0123456789abcdef;
constexpr Stamp stamp{0x1112131415161718, 1000};
constexpr std::uint64_t fingerprint = 0x2122232425262728;

struct StoredItem {
  Item item;
  std::string bytes;
};

const std::vector<StoredItem> stored_items{
    {{.kind = Item::Kind::lease, .stamp = stamp, .fingerprint = fingerprint, .value = "token"},
     from_hex("0101111213141516171800000000000003e8f025843e1d6c4bf32122232425262728000000746f6b"
              "656e")},
    {{Item::Kind::value,
      stamp,
      fingerprint,
      1'700'000'000'000,
      1'700'000'600'000,
      {0x3132333435363738, 5},
      R"({"id":42})"},
     from_hex("0102111213141516171800000000000003e8da3191062ca7a52a212223242526272880d095ffbc31"
              "c09fbaffbc3102313233343536373800000000000000057b226964223a34327d")},
    {{Item::Kind::absent, stamp, fingerprint, 1'700'000'000'000, 1'700'000'030'000},
     from_hex("0103111213141516171800000000000003e8328d07cad0bd9384212223242526272880d095ffbc31"
              "b0ba97ffbc3100")}};

const std::string stored_mark = from_hex("0100000000000003e8000000000001117009b132a4d6b72cd3");

TEST(StoredFormat, RecordWithEveryKindOfEvent) {
  EXPECT_EQ(every_event.encode(), stored_record);
  EXPECT_EQ(fields_of(Record::decode(stored_record)), fields_of(every_event));
}

TEST(StoredFormat, RecordOfALaterFormatOrWithAnUnknownKindIsMalformed) {
  EXPECT_THROW(Record::decode(from_hex("02") + stored_record.substr(1)), text::Malformed);
  EXPECT_THROW(Record::decode(stored_record + from_hex("0000")), text::Malformed);
  EXPECT_THROW(Record::decode(stored_record + from_hex("0c00")), text::Malformed);
}

TEST(StoredFormat, RecordWithAnOrderAndADoubt) {
  const std::string bytes = from_hex(
      "01"
      "0000000000000001"
      "0000000000000002"
      "03"
      "ca"
      "03633a75"
      "036f6666"
      "07000000"
      "c3"
      "0175"
      "00"
      "01000000");
  const std::vector<Event> events{{Event::Kind::order, "c:u", "off", 7}, Event::doubt("u")};
  EXPECT_EQ((Record{1, 2, 3, events}.encode()), bytes);
  EXPECT_EQ(Record::decode(bytes).events, events);
}

TEST(StoredFormat, ItemOfEachKind) {
  for (const auto& [item, bytes] : stored_items) {
    EXPECT_EQ(item.encode(key), bytes);
    const auto decoded = Item::decode(bytes, key);
    ASSERT_TRUE(decoded);
    EXPECT_EQ(fields_of(*decoded), fields_of(item));
  }
}

TEST(StoredFormat, ItemHasItsStampWhereTheStoresLookForIt) {
  EXPECT_EQ(item_header_size, 26U);
  for (const auto& [item, bytes] : stored_items) {
    EXPECT_EQ(bytes.substr(item_stamp_offset, 16), from_hex("111213141516171800000000000003e8"));
  }
}

TEST(StoredFormat, ItemThatIsDamagedOrAnotherKeysIsNothing) {
  for (const auto& [item, bytes] : stored_items) {
    for (const std::string& damaged : damaged_copies(bytes)) {
      EXPECT_FALSE(Item::decode(damaged, key)) << testing::PrintToString(damaged);
    }
    EXPECT_FALSE(Item::decode(bytes + 'x', key));
    EXPECT_FALSE(Item::decode(bytes, key + 1));
  }
}

TEST(StoredFormat, Mark) {
  EXPECT_EQ((Mark{1000, 70'000}.encode(stamp.lineage)), stored_mark);
  const auto decoded = Mark::decode(stored_mark, stamp.lineage);
  ASSERT_TRUE(decoded);
  EXPECT_EQ(decoded->from, 1000U);
  EXPECT_EQ(decoded->through, 70'000U);
}

TEST(StoredFormat, MarkThatIsDamagedOrOfAnotherLineageIsNothing) {
  for (const std::string& damaged : damaged_copies(stored_mark)) {
    EXPECT_FALSE(Mark::decode(damaged, stamp.lineage)) << testing::PrintToString(damaged);
  }
  EXPECT_FALSE(Mark::decode(stored_mark, stamp.lineage + 1));
}

TEST(StoredFormat, StoreKeyEscapesOnlyTheCachesName) {
  EXPECT_EQ(store_key("user", "42"), "user:42");
  EXPECT_EQ(store_key("a:b", "c"), R"(a\:b:c)");
  EXPECT_EQ(store_key("a", "b:c"), "a:b:c");
  EXPECT_EQ(store_key(R"(a\)", R"(b\)"), R"(a\\:b\)");
}

TEST(StoredFormat, Subjects) {
  EXPECT_EQ(cache_subject(""), 0x4dc5b0cc826f6703U);
  EXPECT_EQ(cache_subject("user"), 0xf98526278d11dd2bU);
  EXPECT_EQ(key_subject("user", "42"), 0xf745a1015870fafeU);
  EXPECT_EQ(tag_subject("team:7"), 0x8cff8b6fac2e4750U);
  EXPECT_EQ(stable_hash(""), 0x2d06800538d394c2U);
  // XXH3 takes another path past 240 bytes.
  EXPECT_EQ(key_subject("user", std::string(300, 'x')), 0x8e631e174e11167bU);
}

}  // namespace
}  // namespace levee::coherence
