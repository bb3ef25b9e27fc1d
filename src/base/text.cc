#include "base/text.h"

#include <fmt/core.h>

namespace winnow {
namespace {

// The length of the control character that `text` starts with, or 0.
std::size_t ControlBytes(std::string_view text) {
  const auto byte = static_cast<unsigned char>(text[0]);
  if (byte < 0x20 || byte == 0x7f) return 1;
  if (byte == 0xc2 && text.size() > 1 && (text[1] & 0xe0) == 0x80) return 2;
  return text.starts_with("\xe2\x80\xa8") || text.starts_with("\xe2\x80\xa9") ? 3 : 0;
}

}  // namespace

std::string Printable(std::string_view text) {
  std::string printable;
  for (std::size_t to_escape = 0; !text.empty(); text.remove_prefix(1)) {
    if (to_escape == 0) to_escape = ControlBytes(text);
    if (to_escape == 0) {
      printable += text[0];
      continue;
    }
    printable += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    --to_escape;
  }
  return printable;
}

std::string WithCommas(std::uint64_t number) {
  std::string digits = std::to_string(number);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string Counted(std::uint64_t number, std::string_view noun, std::string_view plural) {
  if (number == 1) return fmt::format("1 {}", noun);
  if (plural.empty()) return fmt::format("{} {}s", WithCommas(number), noun);
  return fmt::format("{} {}", WithCommas(number), plural);
}

std::string ByteSize(std::uint64_t bytes) {
  if (bytes < 1000) return fmt::format("{} B", bytes);
  double size = static_cast<double>(bytes) / 1000;
  for (const char* unit : {"kB", "MB", "GB"}) {
    if (size < 999.95) return fmt::format("{:.1f} {}", size, unit);
    size /= 1000;
  }
  return fmt::format("{:.1f} TB", size);
}

std::string TimeSpan(Duration time) {
  using Unit = std::pair<Duration, std::string_view>;
  for (const auto& [unit, name] :
       {Unit(std::chrono::hours(1), "h"), Unit(std::chrono::minutes(1), "m"),
        Unit(std::chrono::seconds(1), "s"), Unit(std::chrono::milliseconds(1), "ms")}) {
    if (time % unit == Duration::zero()) return fmt::format("{}{}", time / unit, name);
  }
  return fmt::format("{}us", time / std::chrono::microseconds(1));
}

std::string Abridged(std::string_view text, std::size_t bytes) {
  std::string start(Shortened(text, bytes));
  if (start.size() < text.size()) start += "...";
  return start;
}

}  // namespace winnow
