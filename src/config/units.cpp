#include "config/units.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>

#include <fmt/format.h>

#include "text/names.hpp"

namespace levee::config {
namespace {

struct Unit {
  std::uint64_t worth;
  std::string_view names;  // in lower case, each between spaces
};

constexpr std::uint64_t day = 86'400'000;
constexpr std::uint64_t longest_duration = 36'525 * day;
constexpr std::uint64_t largest_size = std::uint64_t{1} << 50U;

constexpr std::array time_units{
    Unit{1, " ms msec msecs millis millisecond milliseconds "},
    Unit{1000, " s sec secs second seconds "},
    Unit{60'000, " m min mins minute minutes "},
    Unit{3'600'000, " h hr hrs hour hours "},
    Unit{day, " d day days "},
    Unit{7 * day, " w week weeks "},
};

constexpr std::array size_units{
    Unit{1, "  b byte bytes "},
    Unit{1000, " kb kilobyte kilobytes "},
    Unit{1'000'000, " mb megabyte megabytes "},
    Unit{1'000'000'000, " gb gigabyte gigabytes "},
    Unit{1'000'000'000'000, " tb terabyte terabytes "},
    Unit{1ULL << 10U, " kib ki "},
    Unit{1ULL << 20U, " mib mi "},
    Unit{1ULL << 30U, " gib gi "},
    Unit{1ULL << 40U, " tib ti "},
};

std::optional<std::uint64_t> worth_of(std::string_view name, std::span<const Unit> units) {
  const std::string word = " " + text::lower(name) + " ";
  for (const Unit& unit : units) {
    if (unit.names.find(word) != std::string_view::npos) return unit.worth;
  }
  return std::nullopt;
}

/// Removes and returns the run of `allowed` characters that starts `text`.
std::string_view take(std::string_view& text, std::string_view allowed) {
  const std::string_view run = text.substr(0, text.find_first_not_of(allowed));
  text.remove_prefix(run.size());
  return run;
}

/// A decimal number and the word after it.
struct Term {
  static constexpr std::uint64_t million = 1'000'000;

  /// Removes a term, with the blanks around it, from the start of `text`.
  static std::optional<Term> read(std::string_view& text) {
    constexpr std::string_view blanks = " \t";
    constexpr std::string_view digits = "0123456789";
    if (text.find(',') != std::string_view::npos) {
      throw std::invalid_argument("a comma is ambiguous; write 1.5 or 1500");
    }
    if (std::ranges::any_of(text, [](unsigned char c) { return c > 127; })) {
      throw std::invalid_argument("it holds a character that is not ASCII; type it again");
    }
    take(text, blanks);
    if (text.starts_with('-')) throw std::invalid_argument("it cannot be negative");
    const std::string_view whole = take(text, digits);
    std::string fraction;
    if (text.starts_with('.')) {
      text.remove_prefix(1);
      fraction = take(text, digits);
    }
    if (whole.empty() && fraction.empty()) return std::nullopt;
    if (fraction.size() > 6) throw std::invalid_argument("write at most six decimals");
    fraction.resize(6, '0');

    Term term;
    const auto parsed = std::from_chars(whole.data(), whole.data() + whole.size(), term.whole);
    if (parsed.ec == std::errc::result_out_of_range) term.whole = UINT64_MAX;
    term.millionths = std::stoull(fraction);
    take(text, blanks);
    term.unit = take(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
    take(text, blanks);
    return term;
  }

  /// The number times `worth`, rounded down, unless that is over `limit`.
  [[nodiscard]] std::optional<std::uint64_t> times(std::uint64_t worth, std::uint64_t limit) const {
    if (whole > limit / worth) return std::nullopt;
    const std::uint64_t product = whole * worth + millionths * worth / million;
    return product <= limit ? std::optional(product) : std::nullopt;
  }

  std::uint64_t whole = 0;
  std::uint64_t millionths = 0;
  std::string_view unit;
};

}  // namespace

Duration parse_duration(std::string_view text) {
  const char* const usage = R"(write a number and ms, s, m, h, d or w, such as "10m" or "1h30m")";
  std::uint64_t total = 0;
  std::uint64_t previous_worth = UINT64_MAX;
  do {
    const std::optional<Term> term = Term::read(text);
    if (!term) throw std::invalid_argument(usage);
    if (term->unit.empty() && text.empty()) {
      if (term->whole == 0 && term->millionths == 0) break;
      throw std::invalid_argument(fmt::format("the unit is missing; {}", usage));
    }
    if (term->unit == "M") {
      throw std::invalid_argument("M could be minutes or months; write m for minutes, d for days");
    }
    const auto worth = worth_of(term->unit, time_units);
    if (!worth) throw std::invalid_argument(usage);
    if (*worth >= previous_worth) {
      throw std::invalid_argument(R"(write each unit once, the largest first, as in "1h30m")");
    }
    if (term->millionths * *worth % Term::million != 0) {
      throw std::invalid_argument("it must be a whole number of milliseconds");
    }
    const auto part = term->times(*worth, longest_duration - total);
    if (!part) throw std::invalid_argument("it can be at most 100 years");
    total += *part;
    previous_worth = *worth;
  } while (!text.empty());
  return Duration(static_cast<Duration::rep>(total));
}

std::size_t parse_size(std::string_view text) {
  const char* const usage = R"(write a number and a unit, such as "256MB" or "1.5 GiB")";
  const std::optional<Term> term = Term::read(text);
  if (!term || !text.empty()) throw std::invalid_argument(usage);
  const auto worth = worth_of(term->unit, size_units);
  if (!worth) {
    if (!worth_of(std::string(term->unit) + "ib", size_units)) throw std::invalid_argument(usage);
    throw std::invalid_argument(fmt::format("write {0}B for powers of 1000, or {0}iB for 1024",
                                            static_cast<char>(std::toupper(term->unit[0]))));
  }
  if (*worth == 1 && term->millionths != 0) throw std::invalid_argument(usage);
  const auto bytes = term->times(*worth, largest_size);
  if (!bytes) throw std::invalid_argument("it can be at most 1024 TiB");
  return *bytes;
}

std::string format_size(std::size_t bytes) {
  std::size_t step = 1;
  while (bytes / step >= 1000) step *= 10;
  const std::size_t rounded_up = (bytes + step - 1) / step * step;
  auto value = static_cast<double>(rounded_up);
  constexpr std::array names{"B", "kB", "MB", "GB", "TB"};
  std::size_t unit = 0;
  for (; value >= 1000 && unit + 1 < names.size(); ++unit) value /= 1000;
  return fmt::format("{:g} {}", value, names[unit]);
}

}  // namespace levee::config
