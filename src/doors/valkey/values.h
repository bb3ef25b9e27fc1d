// What commands on several kinds of key share.
#pragma once

#include "doors/valkey/command.h"

namespace winnow::valkey {

// How a command gives a time.
struct TimeUnit {
  bool is_milliseconds;
  bool is_absolute;
};
// In Unix milliseconds. With `must_be_positive`, so must the number be.
Result<std::int64_t> ExpiryOf(const Call& call, std::string_view text, TimeUnit unit,
                              bool must_be_positive);

Result<std::int64_t> AddIntegers(std::int64_t left, std::int64_t right);
std::optional<long double> ToFloat(std::string_view text);
Result<std::string> AddFloats(long double left, long double right);

struct ScanOptions {
  static Result<ScanOptions> Parse(Arguments rest, bool is_of_keys);

  std::uint64_t cursor = 0;
  std::string_view pattern = "*";
  std::int64_t count = 10;
  std::optional<std::string_view> type;
  bool has_values = true;
};

// Fails, before anything is written, if one could not be the name of a key.
Result<void> CheckKeyNames(Strings args, std::size_t step);

}  // namespace winnow::valkey
