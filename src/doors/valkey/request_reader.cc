#include "doors/valkey/request_reader.h"

#include <charconv>

#include "base/text.h"
#include "doors/valkey/arguments.h"

namespace winnow::valkey {
namespace {

template <class... Args>
Failure ProtocolError(fmt::format_string<Args...> format, Args&&... args) {
  return Refuse("Protocol error: {}", fmt::format(format, std::forward<Args>(args)...));
}

bool IsBlank(char c) { return IsSpace(c) || c == '\0'; }

// `rest` starts after a backslash between double quotes.
char TakeEscaped(std::string_view& rest) {
  constexpr std::string_view kNames = "nrtba";
  unsigned char code = 0;
  if (rest.size() >= 3 && rest[0] == 'x' &&
      std::from_chars(&rest[1], &rest[1] + 2, code, 16).ptr == &rest[1] + 2) {
    rest.remove_prefix(3);
    return static_cast<char>(code);
  }
  const char name = rest[0];
  rest.remove_prefix(1);
  return kNames.find(name) == std::string_view::npos ? name : "\n\r\t\b\a"[kNames.find(name)];
}

Result<std::string> TakeWord(std::string_view& rest) {
  std::string word;
  char quote = 0;
  while (!rest.empty() && (quote != 0 || !IsBlank(rest[0]))) {
    const char letter = rest[0];
    rest.remove_prefix(1);
    if (quote == 0 && (letter == '"' || letter == '\'')) {
      quote = letter;
    } else if (quote != 0 && letter == quote) {
      if (rest.empty() || IsBlank(rest[0])) return word;
      break;
    } else if (letter == '\\' && !rest.empty() &&
               (quote == '"' || (quote != 0 && rest[0] == quote))) {
      word += TakeEscaped(rest);
    } else {
      word += letter;
    }
  }
  if (quote != 0) return ProtocolError("unbalanced quotes in request");
  return word;
}

Result<bool> ReadLine(InputBuffer& input, std::vector<std::string_view>& arguments, Arena& copies) {
  const std::size_t end = input.text().substr(0, kLineBytesMax).find('\n');
  if (end == std::string_view::npos) {
    if (input.text().size() < kLineBytesMax) return false;
    return ProtocolError("too big inline request");
  }
  std::string_view rest = input.text().substr(0, end);
  input.Consume(end + 1);
  if (rest.starts_with(kByteOrderMark)) rest.remove_prefix(kByteOrderMark.size());
  for (;;) {
    while (!rest.empty() && IsBlank(rest[0])) rest.remove_prefix(1);
    if (rest.empty()) return true;
    WINNOW_ASSIGN(const std::string word, TakeWord(rest));
    arguments.push_back(copies.Copy(word));
  }
}

}  // namespace

Result<std::optional<std::int64_t>> RequestReader::TakeLength(std::string_view text,
                                                              std::string_view what) {
  constexpr std::size_t kDigitsMax = 22;
  const std::string_view line = text.substr(at_ + 1, kDigitsMax);
  std::size_t end = 0;
  while (end < line.size() && line[end] != '\r') ++end;
  if (end + 1 >= line.size() && line.size() < kDigitsMax) return std::nullopt;
  const std::optional<std::int64_t> length = ToInteger(line.substr(0, end));
  if (!length || end + 1 >= line.size() || line[end + 1] != '\n')
    return ProtocolError("invalid {} length", what);
  at_ += end + 3;
  return length;
}

Result<bool> RequestReader::ReadArray(std::string_view text) {
  if (at_ == 0) {
    WINNOW_ASSIGN(const std::optional<std::int64_t> count, TakeLength(text, "multibulk"));
    if (!count) return false;
    count_ = std::max<std::int64_t>(*count, 0);
    if (count_ > kArgumentsMax) {
      return ProtocolError("invalid multibulk length: the limit is {} arguments", kArgumentsMax);
    }
  }
  while (spans_.size() < count_) {
    if (at_ == text.size()) return false;
    if (text[at_] != '$')
      return ProtocolError("expected '$', got '{}'", Printable(text.substr(at_, 1)));
    const std::size_t start = at_;
    WINNOW_ASSIGN(const std::optional<std::int64_t> length, TakeLength(text, "bulk"));
    if (!length) return false;
    if (*length < 0) return ProtocolError("invalid bulk length");
    const auto size = static_cast<std::size_t>(*length);
    if (at_ + size > bytes_max_) {
      return ProtocolError("invalid bulk length: a request may have {} bytes {}", bytes_max_,
                           why_limited_);
    }
    if (text.size() < at_ + size + 2) {
      at_ = start;
      return false;
    }
    if (text.substr(at_ + size, 2) != "\r\n")
      return ProtocolError("a bulk string is longer than its length");
    spans_.emplace_back(at_, size);
    at_ += size + 2;
  }
  return true;
}

Result<bool> RequestReader::Next(InputBuffer& input, std::vector<std::string_view>& arguments,
                                 Arena& copies) {
  constexpr std::size_t kSpansKept = 4096;
  const std::string_view text = input.text();
  if (text.empty()) return false;
  if (text[0] != '*') return ReadLine(input, arguments, copies);
  WINNOW_ASSIGN(const bool is_whole, ReadArray(text));
  if (!is_whole) return false;
  for (const auto& [offset, size] : spans_) arguments.push_back(text.substr(offset, size));
  input.Consume(std::exchange(at_, 0));
  spans_.clear();
  if (spans_.capacity() > kSpansKept) spans_.shrink_to_fit();
  return true;
}

}  // namespace winnow::valkey
