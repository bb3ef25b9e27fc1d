#include "server/config_file.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "base/ascii.h"
#include "base/text.h"
#include "expr/format.h"

namespace winnow {
namespace {

constexpr std::string_view kSpaces = " \t\r\f\v";

bool IsNameLetter(char letter) { return IsLetterOrDigit(letter) || letter == '_' || letter == '-'; }

std::string_view TakeName(std::string_view& text) {
  const std::string_view name(text.begin(), std::ranges::find_if_not(text, IsNameLetter));
  text = TrimBlanks(text.substr(name.size()));
  return name;
}

bool TakeMark(std::string_view& text, char mark) {
  if (!text.starts_with(mark)) return false;
  text = TrimBlanks(text.substr(1));
  return true;
}

// The next line without its comment, and with those that it continues onto.
std::string TakeLine(std::string_view& text, std::size_t& lines_taken) {
  std::string joined;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
    ++lines_taken;
    std::string kept;
    for (const char letter : line) {
      if (letter == '#' && !kept.ends_with('\\')) break;
      if (letter == '#') kept.pop_back();
      kept += letter;
    }
    const std::string_view content = TrimBlanks(kept);
    if (!content.ends_with('\\')) return joined + kept;
    joined.append(kept, 0, kept.rfind('\\'));
  }
  return joined;
}

class Parser {
 public:
  // Takes what it can from the front of `rest`, which is not empty.
  Result<void> Take(std::string_view& rest, std::size_t line) {
    switch (place_) {
      case Place::kOutside:
        return TakeHeading(rest, line);
      case Place::kAfterHeading:
        if (!TakeMark(rest, '{')) return Unexpected("{", rest);
        place_ = Place::kInside;
        return {};
      case Place::kInside:
        break;
    }
    if (!TakeMark(rest, '}')) return TakeEntry(rest, line);
    place_ = Place::kOutside;
    return {};
  }

  [[nodiscard]] bool is_outside() const { return place_ == Place::kOutside; }

  std::vector<ConfigSection> sections;

 private:
  enum class Place : std::uint8_t { kOutside, kAfterHeading, kInside };

  static Failure Unexpected(std::string_view wanted, std::string_view found) {
    return Fail(ErrorCode::kInvalidInput, "expected {}, not {}", wanted, QuotedExcerpt(found));
  }

  Result<void> TakeHeading(std::string_view& rest, std::size_t line) {
    const std::string_view whole = rest;
    const std::string_view type = TakeName(rest);
    if (type.empty() || rest.starts_with('='))
      return Unexpected("a section, as in searchd {", whole);
    TakeName(rest);
    if (TakeMark(rest, ':')) TakeName(rest);
    sections.push_back({Lower(type), line, {}});
    place_ = Place::kAfterHeading;
    heading_line_ = line;
    return {};
  }

  Result<void> TakeEntry(std::string_view& rest, std::size_t line) {
    const std::string_view whole = rest;
    const std::string_view key = TakeName(rest);
    if (key.empty() || !TakeMark(rest, '=')) return Unexpected("key = value", whole);
    // A value takes its whole line, but for the brace of a section that is all on that line.
    const bool closes = line == heading_line_ && rest.ends_with('}');
    const std::string_view value = rest.substr(0, rest.size() - (closes ? 1 : 0));
    sections.back().entries.push_back({Lower(key), std::string(TrimBlanks(value)), line});
    rest.remove_prefix(value.size());
    return {};
  }

  Place place_ = Place::kOutside;
  std::size_t heading_line_ = 0;
};

}  // namespace

std::string_view TrimBlanks(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(kSpaces)));
  return text.substr(0, text.find_last_not_of(kSpaces) + 1);
}

Result<std::vector<ConfigSection>> ParseConfig(std::string_view text, std::string_view name) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  if (text.find('\0') != std::string_view::npos) {
    return Fail(ErrorCode::kInvalidInput, "{} has zero bytes: save it as UTF-8 text", name);
  }
  if (TrimBlanks(text).starts_with("#!")) {
    return Fail(ErrorCode::kUnsupported,
                "{}, line 1: this is a script, which winnow does not run; pass what it prints",
                name);
  }
  Parser parser;
  for (std::size_t lines_taken = 0; !text.empty();) {
    const std::size_t number = lines_taken + 1;
    const std::string line = TakeLine(text, lines_taken);
    for (std::string_view rest = TrimBlanks(line); !rest.empty();) {
      if (const Result<void> taken = parser.Take(rest, number); !taken) {
        return FailWithin(taken.error(), "{}, line {}", name, number);
      }
    }
  }
  if (!parser.is_outside()) {
    return Fail(ErrorCode::kInvalidInput, "{}, line {}: the section '{}' has no closing brace",
                name, parser.sections.back().line, parser.sections.back().type);
  }
  return std::move(parser.sections);
}

Result<std::vector<ConfigSection>> ReadConfig(const std::string& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"),
                                                             std::fclose);
  std::string text(kConfigBytesMax + 1, '\0');
  if (file != nullptr) text.resize(std::fread(text.data(), 1, text.size(), file.get()));
  if (file == nullptr || std::ferror(file.get()) != 0) {
    return Fail(ErrorCode::kSystem, "cannot read {}: {}", path,
                std::generic_category().message(errno));
  }
  if (text.size() > kConfigBytesMax) {
    return Fail(ErrorCode::kInvalidInput, "{} is over 1 MiB, the limit for a configuration", path);
  }
  return ParseConfig(text, path);
}

}  // namespace winnow
