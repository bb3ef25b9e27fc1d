// Text for people to read.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "base/utf8.h"

namespace winnow {

// Some editors start a UTF-8 file with it.
inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

// `text` with control characters and line separators written as \xNN, so that it stays on one line
// and cannot drive a terminal.
std::string Printable(std::string_view text);

// 1234567 as "1,234,567".
std::string WithCommas(std::uint64_t number);

// "1 row", "60,000 rows". `plural` is needed only if adding an s will not do.
std::string Counted(std::uint64_t number, std::string_view noun, std::string_view plural = {});

// "512 B", "17.3 MB": powers of ten.
std::string ByteSize(std::uint64_t bytes);

// "250ms", "8h": as a setting is written, in the largest unit that divides it.
std::string TimeSpan(Duration time);

// At most `bytes` from its start, and no part of a character.
constexpr std::string_view Shortened(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return text;
  while (bytes > 0 && ContinuesCharacter(text[bytes])) --bytes;
  return text.substr(0, bytes);
}

// The same, and then "..." if there was more.
std::string Abridged(std::string_view text, std::size_t bytes);

}  // namespace winnow
