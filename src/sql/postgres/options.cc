#include "sql/postgres/options.h"

#include <algorithm>
#include <map>

#include "base/ascii.h"
#include "sql/postgres/types/errors.h"

namespace winnow::pg {
namespace {

Result<bool> FlagOf(const OptionSyntax& option) {
  if (!option.value || IsOneOf(*option.value, {"true", "on", "1"})) return true;
  if (IsOneOf(*option.value, {"false", "off", "0"})) return false;
  return Raise("42601", "{} requires a Boolean value", option.name);
}

class CopyOptions {
 public:
  CopyOptions(const CopyStatement& copy, std::span<const OutputColumn> columns)
      : copy_(copy), columns_(columns) {}

  Result<CopyFormat> Read() {
    for (const OptionSyntax& option : copy_.options) {
      WINNOW_TRY(CheckKnown(option));
      if (!given_.emplace(option.name, &option).second) {
        return At(option.begin, Raise("42601", "conflicting or redundant options").value());
      }
    }
    WINNOW_TRY(ReadKind());
    WINNOW_TRY(ReadHeader());
    WINNOW_TRY(ReadLetter("delimiter", format_.delimiter));
    WINNOW_TRY(ReadLetter("quote", format_.quote));
    format_.escape = format_.quote;
    WINNOW_TRY(ReadLetter("escape", format_.escape));
    if (const OptionSyntax* null = Find("null")) format_.null = null->value.value_or("");
    WINNOW_ASSIGN(format_.force_quote, ReadColumns("force_quote", false));
    WINNOW_ASSIGN(format_.force_not_null, ReadColumns("force_not_null", true));
    WINNOW_ASSIGN(format_.force_null, ReadColumns("force_null", true));
    WINNOW_TRY(CheckDistinct());
    return std::move(format_);
  }

 private:
  [[nodiscard]] const OptionSyntax* Find(std::string_view name) const {
    const auto found = given_.find(name);
    return found == given_.end() ? nullptr : found->second;
  }

  static Result<void> CheckKnown(const OptionSyntax& option) {
    const std::string value = option.value.value_or("");
    if (IsOneOf(option.name, {"format", "header", "delimiter", "quote", "escape", "null", "freeze",
                              "force_quote", "force_not_null", "force_null", "log_verbosity"}) ||
        (option.name == "encoding" && IsOneOf(value, {"utf8", "utf-8", "unicode"})) ||
        (option.name == "on_error" && IsOneOf(value, {"stop"}))) {
      return {};
    }
    if (IsOneOf(option.name, {"encoding", "on_error", "default"})) {
      return Unsupported(fmt::format("COPY with {} '{}'", Upper(option.name), value));
    }
    return At(option.begin, Raise("42601", "option \"{}\" not recognized", option.name).value());
  }

  Result<void> ReadKind() {
    const std::string name =
        Find("format") != nullptr ? Find("format")->value.value_or("") : "text";
    if (name == "csv") {
      format_.kind = CopyFormat::Kind::kCsv;
      format_.delimiter = ',';
      format_.null.clear();
      return {};
    }
    if (name == "binary") format_.kind = CopyFormat::Kind::kBinary;
    if (name != "binary" && name != "text") {
      return Raise("22023", "COPY format \"{}\" not recognized", name);
    }
    for (const std::string_view option : {"delimiter", "null"}) {
      if (name != "binary" || Find(option) == nullptr) continue;
      return Raise("42601", "cannot specify {} in BINARY mode", Upper(option));
    }
    for (const auto& [option, syntax] : given_) {
      if (option != "quote" && option != "escape" && !option.starts_with("force_")) continue;
      return Raise("0A000", "COPY {} requires CSV mode", Upper(option));
    }
    return {};
  }

  Result<void> ReadHeader() {
    const OptionSyntax* header = Find("header");
    if (header == nullptr) return {};
    if (IsOneOf(header->value.value_or(""), {"match"})) {
      if (!copy_.is_from) return Raise("0A000", "cannot use \"match\" with HEADER in COPY TO");
      format_.header = CopyFormat::Header::kMatch;
    } else {
      WINNOW_ASSIGN(const bool is_present, FlagOf(*header));
      if (!is_present) return {};
      format_.header = CopyFormat::Header::kPresent;
    }
    if (format_.kind != CopyFormat::Kind::kBinary) return {};
    return Raise("0A000", "cannot specify HEADER in BINARY mode");
  }

  Result<void> ReadLetter(std::string_view name, char& letter) const {
    const OptionSyntax* option = Find(name);
    if (option == nullptr) return {};
    if (option->value.value_or("").size() != 1) {
      return Raise("0A000", "COPY {} must be a single one-byte character", name);
    }
    letter = option->value->front();
    if (letter != '\n' && letter != '\r') return {};
    return Raise("22023", "COPY {} cannot be newline or carriage return", name);
  }

  Result<std::vector<bool>> ReadColumns(std::string_view name, bool is_for_input) const {
    const OptionSyntax* option = Find(name);
    std::vector<bool> chosen(columns_.size(), option != nullptr && option->value == "*");
    if (option == nullptr) return chosen;
    if (is_for_input != copy_.is_from) {
      return Raise(is_for_input ? "22023" : "0A000", "COPY {} cannot be used with COPY {}",
                   Upper(name), copy_.is_from ? "FROM" : "TO");
    }
    if (option->list.empty() && option->value != "*") {
      return Raise("22023", "argument to option \"{}\" must be a list of column names", name);
    }
    for (const std::string& column : option->list) {
      const auto found = std::ranges::find(columns_, column, &OutputColumn::name);
      if (found == columns_.end()) {
        return Raise("42P10", "{} column \"{}\" not referenced by COPY", Upper(name), column);
      }
      chosen[found - columns_.begin()] = true;
    }
    return chosen;
  }

  // That no byte could be read in two ways.
  [[nodiscard]] Result<void> CheckDistinct() const {
    const char delimiter = format_.delimiter;
    const bool is_csv = format_.kind == CopyFormat::Kind::kCsv;
    if (!is_csv && (delimiter == '\\' || delimiter == '.' || IsDigit(delimiter) ||
                    (delimiter >= 'a' && delimiter <= 'z'))) {
      return Raise("22023", "COPY delimiter cannot be \"{}\"", delimiter);
    }
    if (is_csv && delimiter == format_.quote) {
      return Raise("22023", "COPY delimiter and quote must be different");
    }
    if (format_.null.find_first_of("\r\n") != std::string::npos) {
      return Raise("22023", "COPY null representation cannot use newline or carriage return");
    }
    if (format_.null.find(delimiter) != std::string::npos) {
      return Raise("22023", "COPY delimiter character must not appear in the NULL specification");
    }
    if (is_csv && format_.null.find(format_.quote) != std::string::npos) {
      return Raise("22023", "CSV quote character must not appear in the NULL specification");
    }
    return {};
  }

  const CopyStatement& copy_;
  std::span<const OutputColumn> columns_;
  std::map<std::string_view, const OptionSyntax*> given_;
  CopyFormat format_;
};

}  // namespace

Result<CopyFormat> FormatOf(const CopyStatement& copy, std::span<const OutputColumn> columns) {
  return CopyOptions(copy, columns).Read();
}

Result<bool> Analyzes(const ExplainStatement& explain) {
  bool analyzes = false;
  for (const OptionSyntax& option : explain.options) {
    if (option.name == "format") {
      const std::string format = option.value.value_or("");
      if (!IsOneOf(format, {"text"})) return Unsupported("EXPLAIN in format " + format);
    } else if (IsOneOf(option.name, {"analyze", "analyse"})) {
      WINNOW_ASSIGN(analyzes, FlagOf(option));
    } else if (IsOneOf(option.name, {"verbose", "costs", "buffers", "timing", "summary", "settings",
                                     "wal", "memory"})) {
      WINNOW_TRY(FlagOf(option));  // A plan has one level of detail.
    } else {
      return Raise("42601", "unrecognized EXPLAIN option \"{}\"", option.name);
    }
  }
  return analyzes;
}

}  // namespace winnow::pg
