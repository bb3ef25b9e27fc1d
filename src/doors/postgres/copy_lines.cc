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

Result<std::optional<LineSplitter::Line>> LineSplitter::FindLine(std::string_view text,
                                                                 bool is_last) {
  const bool is_csv = format_.kind == pg::CopyFormat::Kind::kCsv;
  const std::size_t at = is_csv ? FindCsvBreak(text) : FindTextBreak(text);
  if (at == std::string_view::npos) {
    if (!is_last || text.empty()) return std::nullopt;
    scanned_ = 0;
    return Line{text, text.size()};
  }
  const std::string_view rest = text.substr(at);
  if (rest == "\r" && !is_last) return std::nullopt;
  if (line_end_.empty()) line_end_ = rest.substr(0, rest.starts_with("\r\n") ? 2 : 1);
  if (!rest.starts_with(line_end_)) return StrayBreak(rest[0]);
  scanned_ = 0;
  return Line{text.substr(0, at), at + line_end_.size()};
}

Failure LineSplitter::StrayBreak(char byte) const {
  const std::string_view name = byte == '\r' ? "carriage return" : "newline";
  const bool is_csv = format_.kind == pg::CopyFormat::Kind::kCsv;
  const std::string_view remedy = is_csv         ? "quoted CSV field"
                                  : byte == '\r' ? R"("\r")"
                                                 : R"("\n")";
  return pg::Raise({.state = "22P04", .hint = fmt::format("Use {} to represent {}.", remedy, name)},
                   fmt::format("{} {} found in data", is_csv ? "unquoted" : "literal", name));
}

std::size_t LineSplitter::FindTextBreak(std::string_view text) {
  // Two searches for one byte are much faster than one for either. The window keeps a byte that
  // never comes from being sought through all of the text for each line.
  constexpr std::size_t kWindowBytes = 512;
  while (scanned_ < text.size()) {
    std::string_view plain = text.substr(scanned_, kWindowBytes);
    const std::size_t window_end = scanned_ + plain.size();
    plain = plain.substr(0, plain.find('\n'));
    scanned_ += std::min(plain.size(), plain.find('\r'));
    if (scanned_ == window_end) continue;
    if (!IsEscaped(text, scanned_)) return scanned_;
    ++scanned_;
  }
  return std::string_view::npos;
}

std::size_t LineSplitter::FindCsvBreak(std::string_view text) {
  std::size_t at = scanned_;
  for (; at < text.size(); ++at) {
    if (text[at] == format_.quote) {
      is_in_quotes_ = !is_in_quotes_;
    } else if (is_in_quotes_ && text[at] == format_.escape) {
      if (at + 1 == text.size()) break;
      if (text[at + 1] == format_.quote || text[at + 1] == format_.escape) ++at;
    } else if (!is_in_quotes_ && (text[at] == '\n' || text[at] == '\r')) {
      scanned_ = at;
      return at;
    }
  }
  scanned_ = at;
  return std::string_view::npos;
}

Result<std::span<const LineSplitter::Field>> LineSplitter::Split(std::string_view line,
                                                                 std::size_t count_max) {
  const bool is_csv = format_.kind == pg::CopyFormat::Kind::kCsv;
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
  if (raw.find('\\') == std::string_view::npos) return raw;
  const std::size_t start = decoded_.size();
  while (!raw.empty()) {
    const char byte = raw[0];
    raw.remove_prefix(1);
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
