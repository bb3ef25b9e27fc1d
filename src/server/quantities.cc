#include "server/quantities.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <optional>
#include <span>

#include "base/ascii.h"
#include "expr/format.h"
#include "server/config_file.h"

namespace winnow {
namespace {

struct Unit {
  std::string_view name;
  std::uint64_t size;
};

constexpr std::uint64_t kSecond = 1'000'000'000;
constexpr std::uint64_t kDay = kSecond * 24 * 3600;
constexpr std::array<Unit, 8> kTimeUnits = {{{"", kSecond},
                                             {"us", 1000},
                                             {"ms", 1'000'000},
                                             {"s", kSecond},
                                             {"m", 60 * kSecond},
                                             {"h", 3600 * kSecond},
                                             {"d", kDay},
                                             {"w", 7 * kDay}}};
constexpr std::array<Unit, 5> kByteUnits = {
    {{"", 1}, {"k", 1ULL << 10}, {"m", 1ULL << 20}, {"g", 1ULL << 30}, {"t", 1ULL << 40}}};
constexpr std::array<Unit, 1> kNoUnits = {{{"", 1}}};

// What is too large to hold is the largest value.
std::optional<std::uint64_t> Scaled(std::string_view text, std::span<const Unit> units) {
  std::uint64_t count = std::numeric_limits<std::uint64_t>::max();
  const char* const end = std::from_chars(text.begin(), text.end(), count).ptr;
  const auto unit = std::ranges::find(units, TrimBlanks({end, text.end()}), &Unit::name);
  if (end == text.begin() || unit == units.end()) return std::nullopt;
  return std::min(count, std::numeric_limits<std::uint64_t>::max() / unit->size) * unit->size;
}

std::string WithUnit(std::uint64_t bytes) {
  std::size_t power = 0;
  for (; power < 4 && bytes >= 1024 && bytes % 1024 == 0; ++power) bytes /= 1024;
  return fmt::format("{}{}", bytes, std::array{"", "K", "M", "G", "T"}[power]);
}

}  // namespace

Result<std::uint64_t> ParseCount(std::string_view text, std::uint64_t min, std::uint64_t max) {
  const std::optional<std::uint64_t> count = Scaled(text, kNoUnits);
  if (count && *count >= min && *count <= max) return *count;
  return Fail(ErrorCode::kInvalidInput, "{} is not a whole number from {} to {}",
              QuotedExcerpt(text), min, max);
}

Result<std::uint64_t> ParseBytes(std::string_view text, std::uint64_t min, std::uint64_t max) {
  std::string plain = Lower(text);
  if (plain.ends_with('b')) plain.resize(plain.size() - (plain.ends_with("ib") ? 2 : 1));
  const std::optional<std::uint64_t> bytes = Scaled(plain, kByteUnits);
  if (bytes && *bytes >= min && *bytes <= max) return *bytes;
  return Fail(ErrorCode::kInvalidInput,
              "{} is not a size from {} to {}, written as a whole number with K, M, G or T",
              QuotedExcerpt(text), WithUnit(min), WithUnit(max));
}

Result<Duration> ParseDuration(std::string_view text) {
  const std::optional<std::uint64_t> time = Scaled(Lower(text), kTimeUnits);
  if (time && *time > 0 && *time <= 365 * kDay) return Duration(*time);
  return Fail(ErrorCode::kInvalidInput, "{} is not a time from 1us to 365d, such as 500ms or 10s",
              QuotedExcerpt(text));
}

Result<bool> ParseSwitch(std::string_view text) {
  const std::string word = Lower(text);
  if (word == "1" || word == "on" || word == "true" || word == "yes") return true;
  if (word == "0" || word == "off" || word == "false" || word == "no") return false;
  return Fail(ErrorCode::kInvalidInput, "{} is neither 1 nor 0", QuotedExcerpt(text));
}

}  // namespace winnow
