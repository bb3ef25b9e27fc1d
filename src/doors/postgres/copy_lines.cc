#include "doors/postgres/copy_lines.h"

#include <algorithm>
#include <charconv>

#include "sql/postgres/types/codec.h"
#include "sql/postgres/types/errors.h"

namespace winnow::postgres {
namespace {

// Whether an odd number of backslashes comes just before `at`.
bool IsEscaped(std::string_view text, std::size_t at) {
  return (at - (text.substr(0, at).find_last_not_of('\\') + 1)) % 2 == 1;
}

// The byte that an escape stands for. `rest` starts after its backslash, and is not empty.
char TakeEscape(std::string_view& rest) {
  const bool is_hex = rest[0] == 'x';
  const char* const end = rest.data() + std::min<std::size_t>(rest.size(), 3);
  unsigned number = 0;
  const auto parsed = std::from_chars(rest.data() + (is_hex ? 1 : 0), end, number, is_hex ? 16 : 8);
  if (parsed.ec == std::errc()) {
    rest.remove_prefix(parsed.ptr - rest.data());
    return static_cast<char>(number);
  }
  const char letter = rest[0];
  rest.remove_prefix(1);
  const std::size_t control = std::string_view("btnvfr").find(letter);
  return control == std::string_view::npos ? letter : static_cast<char>('\b' + control);
}

bool IsSet(const std::vector<bool>& flags, std::size_t i) { return i < flags.size() && flags[i]; }

}  // namespace

std::optional<std::size_t> LineSplitter::FindEnd(std::string_view text) {
  if (format_.kind == pg::CopyFormat::Kind::kCsv) return FindCsvEnd(text);
  std::size_t end = text.find('\n', scanned_);
  while (end != std::string_view::npos && IsEscaped(text, end)) end = text.find('\n', end + 1);
  scanned_ = end == std::string_view::npos ? text.size() : 0;
  return end == std::string_view::npos ? std::nullopt : std::optional(end);
}

std::optional<std::size_t> LineSplitter::FindCsvEnd(std::string_view text) {
  std::size_t at = scanned_;
  for (; at < text.size(); ++at) {
    if (text[at] == format_.quote) {
      is_in_quotes_ = !is_in_quotes_;
    } else if (is_in_quotes_ && text[at] == format_.escape) {
      if (at + 1 == text.size()) break;
      if (text[at + 1] == format_.quote || text[at + 1] == format_.escape) ++at;
    } else if (!is_in_quotes_ && text[at] == '\n') {
      scanned_ = 0;
      return at;
    }
  }
  scanned_ = at;
  return std::nullopt;
}

Result<std::span<const LineSplitter::Field>> LineSplitter::Split(std::string_view line,
                                                                 std::size_t count_max) {
  const bool is_csv = format_.kind == pg::CopyFormat::Kind::kCsv;
  if (line.ends_with('\r') && (is_csv || !IsEscaped(line, line.size() - 1))) line.remove_suffix(1);
  fields_.clear();
  decoded_.clear();
  decoded_.reserve(line.size());
  while (fields_.size() < count_max) {
    WINNOW_ASSIGN(const Field field, is_csv ? TakeCsvField(line) : TakeTextField(line));
    fields_.push_back(field);
    if (line.empty()) break;
    line.remove_prefix(1);
  }
  return std::span<const Field>(fields_);
}

Result<LineSplitter::Field> LineSplitter::TakeTextField(std::string_view& rest) {
  std::size_t end = rest.find(format_.delimiter);
  while (end != std::string_view::npos && IsEscaped(rest, end)) {
    end = rest.find(format_.delimiter, end + 1);
  }
  std::string_view raw = rest.substr(0, end);
  rest.remove_prefix(raw.size());
  if (raw == format_.null) return Field();
  if (raw.find('\\') == std::string_view::npos && raw.find('\r') == std::string_view::npos) {
    return raw;
  }
  const std::size_t start = decoded_.size();
  while (!raw.empty()) {
    const char byte = raw[0];
    raw.remove_prefix(1);
    if (byte == '\r') {
      return pg::Raise({.state = "22P04", .hint = R"(Use "\r" to represent carriage return.)"},
                       "literal carriage return found in data");
    }
    if (byte != '\\') {
      decoded_ += byte;
    } else if (raw.starts_with('.')) {
      return pg::Raise("22P04", "end-of-copy marker is not alone on its line");
    } else if (!raw.empty()) {
      decoded_ += TakeEscape(raw);
    }
  }
  const std::string_view text = std::string_view(decoded_).substr(start);
  WINNOW_TRY(pg::CheckText(text));
  return text;
}

Result<LineSplitter::Field> LineSplitter::TakeCsvField(std::string_view& rest) {
  const std::size_t start = decoded_.size();
  bool is_quoted = false;
  while (!rest.empty() && rest[0] != format_.delimiter) {
    const char byte = rest[0];
    rest.remove_prefix(1);
    if (byte == '\r') {
      return pg::Raise(
          {.state = "22P04", .hint = "Use quoted CSV field to represent carriage return."},
          "unquoted carriage return found in data");
    }
    if (byte == format_.quote) {
      is_quoted = true;
      WINNOW_TRY(TakeQuoted(rest));
    } else {
      decoded_ += byte;
    }
  }
  const std::string_view text = std::string_view(decoded_).substr(start);
  const bool may_be_null = is_quoted ? IsSet(format_.force_null, fields_.size())
                                     : !IsSet(format_.force_not_null, fields_.size());
  return may_be_null && text == format_.null ? Field() : Field(text);
}

Result<void> LineSplitter::TakeQuoted(std::string_view& rest) {
  const auto is_special = [this](char byte) {
    return byte == format_.quote || byte == format_.escape;
  };
  for (;;) {
    const auto plain =
        static_cast<std::size_t>(std::ranges::find_if(rest, is_special) - rest.begin());
    if (plain == rest.size()) return pg::Raise("22P04", "unterminated CSV quoted field");
    decoded_ += rest.substr(0, plain);
    const char byte = rest[plain];
    rest.remove_prefix(plain + 1);
    if (byte == format_.escape && !rest.empty() && is_special(rest[0])) {
      decoded_ += rest[0];
      rest.remove_prefix(1);
    } else if (byte == format_.quote) {
      return {};
    } else {
      decoded_ += byte;
    }
  }
}

}  // namespace winnow::postgres
