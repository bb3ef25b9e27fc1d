// What users may say about a file, where it does not say so itself.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace winnow::transfer {

enum class Format : std::uint8_t { kCsv, kTsv, kJsonLines, kFvecs, kBvecs, kNpy, kIdx, kHdf5 };

constexpr bool HoldsRows(Format format) { return format <= Format::kJsonLines; }

enum class Quoting : std::uint8_t {
  kCsv,
  kBackslash,  // \t, \n and \\, as `winnow sql`, COPY and mysql write.
  kNone,
};

enum class DecimalMark : std::uint8_t { kPoint, kComma };
enum class DateOrder : std::uint8_t { kDayFirst, kMonthFirst };

// What is unset is worked out from the file.
struct TextOptions {
  std::optional<std::string> encoding;
  std::optional<char> delimiter;
  std::optional<Quoting> quoting;
  std::optional<std::uint64_t> header_line;  // 0: there is none.
  std::optional<bool> keeps_totals;
  std::optional<DecimalMark> decimal;
  std::optional<DateOrder> dates;

  friend bool operator==(const TextOptions&, const TextOptions&) = default;
};

}  // namespace winnow::transfer
