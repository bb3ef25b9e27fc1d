#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "base/arena.h"
#include "base/result.h"
#include "net/input_buffer.h"

namespace winnow::valkey {

inline constexpr std::size_t kArgumentsMax = std::size_t{4} << 20;
inline constexpr std::size_t kLineBytesMax = std::size_t{64} << 10;

// Splits a connection's input into requests: arrays of bulk strings, or lines as a person types
// them. It remembers how far it has come in one that is not whole.
class RequestReader {
 public:
  // `why` ends the error for a longer one, and must outlive the reader.
  void LimitBytes(std::size_t bytes_max, std::string_view why) {
    bytes_max_ = bytes_max;
    why_limited_ = why;
  }

  // Takes the next whole request off `input` and appends its arguments, of which there may be none.
  // They point into `input` or `copies`. Says whether there was one. A failure is for good.
  Result<bool> Next(InputBuffer& input, std::vector<std::string_view>& arguments, Arena& copies);

 private:
  // The number on the line at at_, which it then passes. Unset if the line is not whole.
  Result<std::optional<std::int64_t>> TakeLength(std::string_view text, std::string_view what);
  Result<bool> ReadArray(std::string_view text);

  std::size_t bytes_max_ = 0;
  std::string_view why_limited_;
  std::size_t at_ = 0;
  std::size_t count_ = 0;
  std::vector<std::pair<std::size_t, std::size_t>> spans_;  // Offsets and sizes.
};

}  // namespace winnow::valkey
