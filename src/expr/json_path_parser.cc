#include <array>
#include <charconv>

#include "expr/format.h"
#include "expr/json_path.h"

namespace winnow {
namespace {

class PathParser {
 public:
  explicit PathParser(std::string_view text) : text_(text), rest_(text) {}

  Result<JsonQuery> Run() {
    JsonQuery path{.is_legacy = !Take("$"), .steps = {}};
    if (path.is_legacy && (rest_ == "." || rest_.empty())) return path;
    if (path.is_legacy && rest_[0] != '.' && rest_[0] != '[') {
      WINNOW_ASSIGN(path.steps.emplace_back(), ParseName(false));
    }
    WINNOW_TRY(ParseSteps(false, path.steps));
    if (!rest_.empty()) return Refuse("expected . or [");
    return path;
  }

 private:
  using Selector = JsonSelector;

  [[nodiscard]] Failure Refuse(std::string_view cause) const {
    return Fail(ErrorCode::kInvalidInput, "invalid JSON path {}, at offset {}: {}",
                QuotedExcerpt(text_), text_.size() - rest_.size(), cause);
  }

  bool Take(std::string_view token) {
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }
  void SkipSpaces() {
    while (Take(" ") || Take("\t")) continue;
  }
  bool TakeSpaced(std::string_view token) {
    SkipSpaces();
    return Take(token);
  }

  Result<void> Count() {
    if (++steps_ <= kJsonPathStepsMax) return {};
    return Refuse(fmt::format("a path may have {} steps and conditions", kJsonPathStepsMax));
  }

  Result<void> ParseSteps(bool is_in_filter, std::vector<Selector>& steps) {
    while (rest_.starts_with('.') || rest_.starts_with('[')) {
      WINNOW_TRY(Count());
      const bool descends = Take("..");
      if (!descends) Take(".");
      WINNOW_ASSIGN(steps.emplace_back(), Take("[") ? ParseBracket() : ParseName(is_in_filter));
      steps.back().descends = descends;
    }
    return {};
  }

  Result<Selector> ParseName(bool is_in_filter) {
    if (Take("*")) return Selector{};
    const std::string_view name =
        rest_.substr(0, rest_.find_first_of(is_in_filter ? ".[] \t()<>=!&|" : ".[]"));
    if (name.empty()) return Refuse("expected a name");
    rest_.remove_prefix(name.size());
    return Selector{.kind = Selector::Kind::kNames, .names = {std::string(name)}};
  }

  bool AtQuote() {
    SkipSpaces();
    return rest_.starts_with('"') || rest_.starts_with('\'');
  }

  // As JSON.
  Result<std::string> ParseQuoted() {
    const char quote = rest_[0];
    std::string json = "\"";
    for (rest_.remove_prefix(1); !Take({&quote, 1}); rest_.remove_prefix(1)) {
      if (rest_.empty() || rest_ == "\\") return Refuse("the string has no end");
      if (rest_.starts_with("\\'")) {
        rest_.remove_prefix(1);
      } else if (Take("\\") || rest_[0] == '"') {
        json += '\\';
      }
      json += rest_[0];
    }
    json += '"';
    if (!ParseJson(json)) return Refuse("the string is not valid");
    return json;
  }

  std::optional<std::int64_t> TakeInteger() {
    SkipSpaces();
    std::int32_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc()) return std::nullopt;
    rest_.remove_prefix(end - rest_.data());
    return value;
  }

  Result<Selector> ParseBracket() {
    Selector selector;
    if (TakeSpaced("?")) {
      WINNOW_ASSIGN(JsonFilter filter, ParseList(JsonFilter::Kind::kAny));
      selector = {.kind = Selector::Kind::kFilter,
                  .filter = std::make_shared<const JsonFilter>(std::move(filter))};
    } else if (AtQuote()) {
      selector.kind = Selector::Kind::kNames;
      do {
        WINNOW_TRY(Count());
        if (!AtQuote()) return Refuse("expected a quoted name");
        WINNOW_ASSIGN(const std::string json, ParseQuoted());
        std::string scratch;
        selector.names.emplace_back(JsonString(json, scratch));
      } while (TakeSpaced(","));
    } else if (!Take("*")) {
      WINNOW_ASSIGN(selector, ParseNumbers());
    }
    if (!TakeSpaced("]")) return Refuse("expected ]");
    return selector;
  }

  Result<Selector> ParseNumbers() {
    std::optional<std::int64_t> number = TakeInteger();
    if (TakeSpaced(":")) {
      Selector slice{.kind = Selector::Kind::kSlice, .start = number, .end = TakeInteger()};
      if (TakeSpaced(":")) slice.stride = TakeInteger().value_or(1);
      if (slice.stride == 0) return Refuse("a slice cannot have a step of 0");
      return slice;
    }
    Selector list{.kind = Selector::Kind::kIndexes};
    for (; number; number = TakeInteger()) {
      WINNOW_TRY(Count());
      list.indexes.push_back(*number);
      if (!TakeSpaced(",")) return list;
    }
    return Refuse("expected an index, a quoted name, * or ?");
  }

  Result<JsonFilter> ParseList(JsonFilter::Kind kind) {
    const bool is_any = kind == JsonFilter::Kind::kAny;
    JsonFilter list{kind};
    do {
      WINNOW_ASSIGN(list.terms.emplace_back(),
                    is_any ? ParseList(JsonFilter::Kind::kAll) : ParseCondition());
    } while (TakeSpaced(is_any ? "||" : "&&"));
    return list;
  }

  Result<JsonFilter> ParseCondition() {
    using enum Comparison;
    constexpr std::array<std::pair<std::string_view, Comparison>, 6> kOperators = {
        {{"==", kEqual},
         {"!=", kNotEqual},
         {"<=", kLessEqual},
         {">=", kGreaterEqual},
         {"<", kLess},
         {">", kGreater}}};
    WINNOW_TRY(Count());
    JsonFilter filter;
    if (TakeSpaced("!")) {
      filter.kind = JsonFilter::Kind::kNot;
      WINNOW_ASSIGN(filter.terms.emplace_back(), ParseCondition());
      return filter;
    }
    if (Take("(")) {
      WINNOW_ASSIGN(filter, ParseList(JsonFilter::Kind::kAny));
      if (!TakeSpaced(")")) return Refuse("expected )");
      return filter;
    }
    WINNOW_ASSIGN(filter.operands.emplace_back(), ParseOperand());
    if (TakeSpaced("=~")) return Refuse("=~ is not supported");
    for (const auto& [sign, comparison] : kOperators) {
      if (!TakeSpaced(sign)) continue;
      filter.kind = JsonFilter::Kind::kCompare;
      filter.comparison = comparison;
      WINNOW_ASSIGN(filter.operands.emplace_back(), ParseOperand());
      return filter;
    }
    if (!filter.operands[0].literal.empty()) return Refuse("expected a comparison");
    return filter;
  }

  Result<JsonFilter::Operand> ParseOperand() {
    JsonFilter::Operand operand;
    if (AtQuote()) {
      WINNOW_ASSIGN(operand.literal, ParseQuoted());
      return operand;
    }
    operand.from_root = Take("$");
    if (operand.from_root || Take("@")) {
      WINNOW_TRY(ParseSteps(true, operand.steps));
      return operand;
    }
    operand.literal = rest_.substr(0, rest_.find_first_of(" \t()]<>=!&|"));
    if (!ParseJson(operand.literal))
      return Refuse("expected @, $, a string, a number, true, false or null");
    rest_.remove_prefix(operand.literal.size());
    return operand;
  }

  const std::string_view text_;
  std::string_view rest_;
  std::size_t steps_ = 0;
};

}  // namespace

Result<JsonQuery> JsonQuery::Parse(std::string_view text) { return PathParser(text).Run(); }

}  // namespace winnow
