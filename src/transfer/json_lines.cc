// A JSON object on each line, whose keys are the columns.
#include <algorithm>

#include "expr/format.h"
#include "expr/json.h"
#include "table/schema.h"
#include "transfer/records.h"

namespace winnow::transfer {
namespace {

// Python and DuckDB write NaN for a number that is missing, although JSON has no such word.
std::string WithNullForNan(std::string_view text) {
  std::string out;
  bool is_in_string = false;
  while (!text.empty()) {
    const bool is_nan = !is_in_string && text.starts_with("NaN");
    const std::string_view next = text.substr(0, is_nan ? 3 : text[0] == '\\' ? 2 : 1);
    is_in_string = is_in_string != (text[0] == '"') && text[0] != '\n';
    out += is_nan ? "null" : next;
    text.remove_prefix(next.size());
  }
  return out;
}

// Calls visit(object, line) for each line that is not blank, once it has lost its spaces in place.
template <class Visit>
Result<void> ForEachObject(TextBlock& block, const Visit& visit) {
  std::string& text = block.text;
  if (text.find("NaN") != std::string::npos) text = WithNullForNan(text);
  const bool has_cr = text.find('\r') != std::string::npos;
  std::uint64_t line = block.first_line;
  for (std::size_t at = 0, end = 0; at < text.size(); at = end + 1, ++line) {
    end = has_cr ? text.find_first_of("\r\n", at) : text.find('\n', at);
    const std::string_view written(&text[at], end - at);
    if (text[end] == '\r' && text[end + 1] == '\n') ++end;
    const std::size_t first = written.find_first_not_of(" \t");
    if (first == std::string_view::npos) continue;
    if (written[first] != '{') {
      return Fail(ErrorCode::kInvalidInput, "line {}: each line must be one JSON object{}", line,
                  written[first] == '[' ? "; `jq -c '.[]'` makes such lines of an array" : "");
    }
    const Result<Value> object = ParseJson(written);
    const Result<void> done =
        object ? visit(std::string_view(&text[at], object->bytes().copy(&text[at], written.size())),
                       line)
               : Fail(object.error());
    if (!done) return FailWithin(done.error(), "line {}", line);
  }
  return {};
}

std::string NameOfKey(std::string_view key) {
  std::string scratch;
  const std::string name = ColumnNameOf(JsonString(key, scratch));
  return name.empty() ? "_" : name;
}

class JsonLinesFormat final : public RecordFormat {
 public:
  [[nodiscard]] std::size_t FindEnd(std::string_view text) const override {
    return text.find_last_of("\r\n") + 1;
  }

  Result<void> Split(TextBlock& block, Records& into) const override {
    into.width = names.size();
    return ForEachObject(block, [&](std::string_view object, std::uint64_t line) -> Result<void> {
      into.cells.resize(into.cells.size() + into.width, {.form = Cell::Form::kAbsent});
      into.lines.push_back(line);
      const auto row = std::span(into.cells).last(into.width);
      std::size_t field = 0;
      for (JsonItems items(object); items.Next(); ++field) {
        const std::string_view key = items.key();
        if (field >= names.size() || key.substr(1, key.size() - 2) != names[field])
          field = std::ranges::find(names, NameOfKey(key)) - names.begin();
        if (field == names.size()) {
          return Fail(ErrorCode::kInvalidInput,
                      "no row at the file's start has the key {0}; pass --type {0}=TYPE or --type "
                      "{0}=skip",
                      NameOfKey(key));
        }
        if (row[field].form != Cell::Form::kAbsent)
          return Fail(ErrorCode::kInvalidInput, "column '{}' is given twice", names[field]);
        const bool is_string = items.value().starts_with('"');
        row[field] =
            Cell::Of(items.value(), is_string ? Cell::Form::kJsonString : Cell::Form::kJson);
      }
      return {};
    });
  }
};

}  // namespace

Result<std::unique_ptr<RecordFormat>> OpenJsonLines(TextInput& input) {
  auto format = std::make_unique<JsonLinesFormat>();
  format->may_gain_names = true;
  std::string_view text;
  std::size_t end = 0;
  for (std::size_t bytes = kSampleBytes; end == 0 && bytes <= kRowBytesMax; bytes *= 2) {
    WINNOW_ASSIGN(text, input.Peek(bytes));
    if (text.empty()) break;
    end = text.size() < bytes ? text.size() : format->FindEnd(text);
  }
  TextBlock start{std::string(text.substr(0, end)) + '\n', input.line()};
  WINNOW_TRY(input.Check(start.text, start.first_line));
  std::vector<std::string>& names = format->names;
  const auto add_names = [&](std::string_view object, std::uint64_t) -> Result<void> {
    for (JsonItems items(object); items.Next();) {
      std::string name = NameOfKey(items.key());
      if (std::ranges::find(names, name) == names.end()) names.push_back(std::move(name));
      if (names.size() > kColumnsMax)
        return Fail(ErrorCode::kInvalidInput, "a table has at most {} columns", kColumnsMax);
    }
    return {};
  };
  if (const Result<void> read = ForEachObject(start, add_names); !read)
    return Fail(read.error().code, "{}, {}", input.name(), read.error().message);
  // An empty table's export has no bytes.
  if (names.empty() && !text.empty())
    return Fail(ErrorCode::kInvalidInput, "{} is empty", input.name());
  return format;
}

}  // namespace winnow::transfer
