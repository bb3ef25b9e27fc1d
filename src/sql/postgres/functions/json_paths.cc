// Evaluates jsonpath. In lax mode, a step looks into an array or treats a scalar as one as it
// needs, and what is missing gives nothing. In strict mode, each of these is an error.
#include <algorithm>
#include <cmath>
#include <forward_list>
#include <optional>

#include "expr/json_edit.h"
#include "sql/postgres/functions/json_path_parser.h"
#include "sql/postgres/functions/json_values.h"
#include "sql/postgres/functions/patterns.h"
#include "sql/postgres/types/jsonb.h"
#include "sql/postgres/types/numeric.h"
#include "sql/postgres/types/scalars.h"

namespace winnow::pg::builtin {
namespace {

using PathItems = std::vector<std::string_view>;
using PathTruth = std::optional<bool>;  // None is unknown.

// These become unknown in a condition, and are what `silent` hides.
bool IsDataError(const Error& error) { return DiagnosisOf(error).state.starts_with("22"); }
bool IsNumberItem(std::string_view item) { return KindOfJsonb(item) == JsonbKind::kNumber; }

void AddChildItems(std::string_view json, PathItems& out) {
  for (JsonItems items(json); items.Next();) out.push_back(items.value());
}

PathTruth ComparePathItems(std::string_view mark, std::string_view left, std::string_view right) {
  const bool is_unequal = mark == "!=" || mark == "<>";
  const JsonbKind kind = KindOfJsonb(left);
  if (kind != KindOfJsonb(right)) {
    return left == "null" || right == "null" ? PathTruth(is_unequal) : std::nullopt;
  }
  if (kind >= JsonbKind::kArray) return std::nullopt;
  const int order = CompareJsonb(left, right);
  if (is_unequal) return order != 0;
  return order == 0 ? mark.back() == '=' : mark[0] == (order < 0 ? '<' : '>');
}

// Its items lie in the arguments, in the path, or in itself.
class PathWalk {
 public:
  PathWalk(In in, bool is_strict) : in_(in), is_strict_(is_strict), current_(in.bytes(0)) {}

  // On an error, `out` keeps what was found before it.
  Result<void> Add(const PathNode& node, PathItems& out) {
    if (node.is_condition()) {
      WINNOW_ASSIGN(const PathTruth truth, Test(node));
      out.emplace_back(!truth ? "null" : *truth ? "true" : "false");
    } else if (node.kind >= Kind::kMember) {
      const bool unwraps =
          node.kind == Kind::kMember || node.kind == Kind::kAllMembers ||
          node.kind == Kind::kFilter ||
          (node.kind == Kind::kMethod && node.text != "type" && node.text != "size");
      WINNOW_ASSIGN(const PathItems items, Items(node.children[0], unwraps));
      for (const std::string_view item : items) {
        WINNOW_TRY(AddStep(node, item, out));
        WINNOW_TRY(CheckResultBytes(out.size() * sizeof(std::string_view) + made_bytes_));
        WINNOW_TRY(in_.CheckStop());
      }
    } else if (node.kind == Kind::kSign) {
      WINNOW_ASSIGN(const PathItems items, Items(node.children[0], true));
      for (const std::string_view item : items) {
        if (!IsNumberItem(item)) {
          return Raise("2203B", "operand of unary jsonpath operator {} is not a numeric value",
                       node.text);
        }
        out.push_back(node.text == "-" ? Keep(NegateNumeric(item)) : item);
      }
    } else {
      WINNOW_ASSIGN(const std::string_view item, OneItem(node));
      out.push_back(item);
    }
    return {};
  }

 private:
  using Kind = PathNode::Kind;

  std::string_view Keep(std::string json) {
    made_bytes_ += sizeof(std::string) + json.size();
    return made_.emplace_front(std::move(json));
  }

  Result<PathItems> Items(const PathNode& node, bool unwraps) {
    PathItems items;
    WINNOW_TRY(Add(node, items));
    const auto is_array = [](std::string_view item) { return item[0] == '['; };
    if (!unwraps || is_strict_ || std::ranges::none_of(items, is_array)) return items;
    PathItems unwrapped;
    for (const std::string_view item : items) {
      is_array(item) ? AddChildItems(item, unwrapped) : unwrapped.push_back(item);
      WINNOW_TRY(CheckResultBytes(unwrapped.size() * sizeof(std::string_view)));
    }
    return unwrapped;
  }

  Result<std::string_view> OneItem(const PathNode& node) {
    if (node.kind == Kind::kRoot) return in_.bytes(0);
    if (node.kind == Kind::kCurrent) return current_;
    if (node.kind == Kind::kLast) return Keep(NumericOfInteger(last_));
    if (node.kind == Kind::kLiteral) return node.text;
    if (node.kind == Kind::kVariable) {
      if (const auto value = MemberOfJsonb(in_.size() > 2 ? in_.bytes(2) : "", node.text))
        return *value;
      return Raise("42704", "could not find jsonpath variable \"{}\"", node.text);
    }
    std::array<std::string_view, 2> sides;
    for (std::size_t i = 0; i < 2; ++i) {
      WINNOW_ASSIGN(const PathItems items, Items(node.children[i], true));
      if (items.size() != 1 || !IsNumberItem(items[0])) {
        return Raise("22038", "{} operand of jsonpath operator {} is not a single numeric value",
                     i == 0 ? "left" : "right", node.text);
      }
      sides[i] = items[0];
    }
    constexpr std::array kOperations = {AddNumerics, SubtractNumerics, MultiplyNumerics,
                                        DivideNumerics, RemainderOfNumerics};
    const auto operation = kOperations[std::string_view("+-*/%").find(node.text)];
    WINNOW_ASSIGN(std::string result, operation(sides[0], sides[1]));
    return Keep(std::move(result));
  }

  // What follows .** is lax about structure in either mode.
  [[nodiscard]] bool Minds(const PathNode& step) const {
    const PathNode* node = &step;
    while (is_strict_ && node->kind >= Kind::kMember && !node->is_condition()) {
      if (node->kind == Kind::kDescendants) return false;
      node = node->children.data();
    }
    return is_strict_;
  }

  Result<void> Misfit(const PathNode& step, const char* state, std::string_view what,
                      std::string_view needed) const {
    if (!Minds(step)) return {};
    return Raise(state, "jsonpath {} can only be applied to an {}", what, needed);
  }

  Result<void> AddStep(const PathNode& step, std::string_view item, PathItems& out) {
    switch (step.kind) {
      case Kind::kMember:
        if (item[0] != '{') return Misfit(step, "2203A", "member accessor", "object");
        if (const auto value = MemberOfJsonb(item, step.text)) {
          out.push_back(*value);
        } else if (Minds(step)) {
          return Raise("2203A", "JSON object does not contain key \"{}\"", step.text);
        }
        return {};
      case Kind::kAllMembers:
        if (item[0] != '{') return Misfit(step, "2203C", "wildcard member accessor", "object");
        AddChildItems(item, out);
        return {};
      case Kind::kDescendants:
        out.push_back(item);
        if (item[0] != '{' && item[0] != '[') return {};
        for (JsonItems items(item); items.Next();) WINNOW_TRY(AddStep(step, items.value(), out));
        return {};
      case Kind::kAllElements:
        if (item[0] != '[' && is_strict_)
          return Misfit(step, "22039", "wildcard array accessor", "array");
        item[0] == '[' ? AddChildItems(item, out) : out.push_back(item);
        return {};
      case Kind::kElements:
        if (item[0] != '[' && is_strict_) return Misfit(step, "22039", "array accessor", "array");
        return AddElements(step, item, out);
      case Kind::kFilter: {
        const std::string_view outer = std::exchange(current_, item);
        const Result<PathTruth> truth = Test(step.children[1]);
        current_ = outer;
        if (!truth) return Fail(truth.error());
        if (*truth == true) out.push_back(item);
        return {};
      }
      default:
        return AddMethod(step, item, out);
    }
  }

  Result<std::int64_t> Subscript(const PathNode& node, std::int64_t last) {
    const std::int64_t outer = std::exchange(last_, last);
    const Result<PathItems> items = Items(node, false);
    last_ = outer;
    if (!items) return Fail(items.error());
    if (items->size() != 1 || !IsNumberItem(items->front())) {
      return Raise("22033", "jsonpath array subscript is not a single numeric value");
    }
    const auto index = NumericToInteger(RoundNumeric(items->front(), 0, Rounding::kTowardZero));
    if (index && std::in_range<std::int32_t>(*index)) return *index;
    return Raise("22033", "jsonpath array subscript is out of integer range");
  }

  Result<void> AddElements(const PathNode& step, std::string_view item, PathItems& out) {
    PathItems elements;
    item[0] == '[' ? AddChildItems(item, elements) : elements.push_back(item);
    const std::int64_t last = std::ssize(elements) - 1;
    for (const PathNode& range : std::span(step.children).subspan(1)) {
      WINNOW_ASSIGN(const std::int64_t low, Subscript(range.children.front(), last));
      WINNOW_ASSIGN(const std::int64_t high,
                    range.children.size() == 1 ? low : Subscript(range.children.back(), last));
      if ((low < 0 || low > high || high > last) && Minds(step)) {
        return Raise("22033", "jsonpath array subscript is out of bounds");
      }
      for (std::int64_t i = std::max<std::int64_t>(low, 0); i <= std::min(high, last); ++i) {
        out.push_back(elements[i]);
      }
      WINNOW_TRY(CheckResultBytes(out.size() * sizeof(std::string_view)));
    }
    return {};
  }

  Result<void> AddMethod(const PathNode& step, std::string_view item, PathItems& out) {
    const std::string& name = step.text;
    const bool converts = name == "double" || name == "number";
    std::string made;
    if (name == "type") {
      AppendJsonbString(JsonbKindName(KindOfJsonb(item)), made);
    } else if (name == "size") {
      if (item[0] != '[' && is_strict_)
        return Misfit(step, "22039", "item method .size()", "array");
      made = std::to_string(item[0] == '[' ? CountJsonItems(item) : 1);
    } else if (converts && item[0] == '"') {
      const std::string text(JsonString(item, made));
      made = name == "double" ? NumericOfDouble(Float8OfText(text).value_or(NAN))
                              : ParseNumeric(text).value_or("NaN");
      if (!IsNumericFinite(made)) {
        return Raise("22036",
                     "argument \"{}\" of jsonpath item method .{}() is invalid for type {}", text,
                     name, name == "double" ? "double precision" : "numeric");
      }
    } else if (!IsNumberItem(item)) {
      return Raise("22036", "jsonpath item method .{}() can only be applied to a {}numeric value",
                   name, converts ? "string or " : "");
    } else if (name == "floor" || name == "ceiling") {
      made = RoundNumeric(item, 0, name == "floor" ? Rounding::kFloor : Rounding::kCeiling);
    } else {
      made = item.substr(name == "abs" && item[0] == '-' ? 1 : 0);
    }
    out.push_back(Keep(std::move(made)));
    return {};
  }

  Result<PathTruth> Test(const PathNode& node) {
    if (node.kind < Kind::kIsUnknown) {
      Result<PathTruth> truth = TestItems(node);
      return !truth && IsDataError(truth.error()) ? PathTruth() : truth;
    }
    WINNOW_ASSIGN(const PathTruth first, Test(node.children[0]));
    if (node.kind == Kind::kIsUnknown) return PathTruth(!first.has_value());
    if (node.kind == Kind::kNot) return first ? PathTruth(!*first) : first;
    const bool decisive = node.kind == Kind::kOr;
    if (first == decisive) return first;
    WINNOW_ASSIGN(const PathTruth second, Test(node.children[1]));
    return second == !decisive ? first : second;
  }

  // Whether some item, or some pair of items, passes.
  Result<PathTruth> TestItems(const PathNode& node) {
    WINNOW_ASSIGN(const PathItems lefts, Items(node.children[0], node.kind != Kind::kExists));
    if (node.kind == Kind::kExists) return PathTruth(!lefts.empty());
    WINNOW_ASSIGN(const PathItems rights, Items(node.children[1], node.kind == Kind::kComparison));
    bool is_found = false;
    bool is_unknown = false;
    for (const std::string_view left : lefts) {
      for (const std::string_view right : rights) {
        WINNOW_ASSIGN(const PathTruth truth, TestPair(node, left, right));
        is_found = is_found || truth == true;
        is_unknown = is_unknown || !truth;
      }
      WINNOW_TRY(in_.CheckStop());
    }
    return is_unknown && (is_strict_ || !is_found) ? PathTruth() : PathTruth(is_found);
  }

  static Result<PathTruth> TestPair(const PathNode& node, std::string_view left,
                                    std::string_view right) {
    if (node.kind == Kind::kComparison) return ComparePathItems(node.text, left, right);
    if (left[0] != '"') return PathTruth();
    std::array<std::string, 2> scratch;
    const std::string_view text = JsonString(left, scratch[0]);
    if (node.kind == Kind::kStartsWith) {
      return right[0] != '"' ? PathTruth() : text.starts_with(JsonString(right, scratch[1]));
    }
    WINNOW_ASSIGN(const bool matches,
                  MatchesRegex(text, right, node.children[2].text, node.scratch));
    return PathTruth(matches);
  }

  In in_;
  bool is_strict_;
  std::string_view current_;
  std::int64_t last_ = 0;
  std::forward_list<std::string> made_;
  std::size_t made_bytes_ = 0;
};

// Of (target, path [, variables [, silent]]): finish(items, whether an error was hidden).
template <class Finish>
std::invoke_result_t<Finish, const PathItems&, bool> WalkPath(In in, bool is_silent,
                                                              Finish finish) {
  auto& [text, path] = in.scratch.Get<std::pair<std::optional<std::string>, ParsedPath>>();
  if (text != in.bytes(1)) {
    WINNOW_ASSIGN(path, ParsePath(in.bytes(1)));
    text = in.bytes(1);
  }
  if (in.size() > 2 && !in.bytes(2).starts_with('{')) {
    return Raise("22023", "\"vars\" argument is not an object");
  }
  PathWalk walk(in, path.is_strict);
  PathItems items;
  const Result<void> walked = walk.Add(path.root, items);
  if (!walked && !(is_silent && IsDataError(walked.error()))) return Fail(walked.error());
  std::size_t bytes = 0;
  for (const std::string_view item : items) bytes += item.size();
  WINNOW_TRY(CheckResultBytes(bytes));
  return finish(items, !walked);
}

bool AsksSilence(In in) { return in.size() > 3 && in.integer(3) != 0; }

template <bool kIsOperator>
Out PathMatches(In in) {
  const bool is_silent = kIsOperator || AsksSilence(in);
  return WalkPath(in, is_silent, [&](const PathItems& items, bool /*has_failed*/) -> Out {
    const std::string_view item = items.size() == 1 ? items[0] : "";
    if (item == "true" || item == "false") return Value::Bool(item == "true");
    if (item == "null" || is_silent) return Value();
    return Raise("22038", "single boolean result is expected");
  });
}

template <bool kIsOperator>
Out PathExists(In in) {
  return WalkPath(in, kIsOperator || AsksSilence(in),
                  [](const PathItems& items, bool has_failed) -> Out {
                    return has_failed ? Value() : Value::Bool(!items.empty());
                  });
}

Out FirstAtPath(In in) {
  return WalkPath(in, AsksSilence(in), [](const PathItems& items, bool /*has_failed*/) -> Out {
    return items.empty() ? Value() : JsonValue(items[0]);
  });
}

Out ArrayAtPath(In in) {
  return WalkPath(in, AsksSilence(in), [](const PathItems& items, bool /*has_failed*/) {
    return FinishJson(TypeId::kJsonb, JsonArrayOf(items));
  });
}

RowsOut RowsAtPath(In in) {
  return WalkPath(in, AsksSilence(in), [](const PathItems& items, bool /*has_failed*/) -> RowsOut {
    std::vector<Value> rows;
    rows.reserve(items.size());
    for (const std::string_view item : items) rows.push_back(JsonValue(item));
    return RowSourceOf(std::move(rows));
  });
}

constexpr auto kJsonPathRoutines = std::to_array<Routine>({
    {"@@", "jsonb jsonpath -> bool", PathMatches<true>},
    {"@?", "jsonb jsonpath -> bool", PathExists<true>},
    {"jsonb_path_match", "jsonb jsonpath -> bool", PathMatches<false>},
    {"jsonb_path_match", "jsonb jsonpath jsonb -> bool", PathMatches<false>},
    {"jsonb_path_match", "jsonb jsonpath jsonb bool -> bool", PathMatches<false>},
    {"jsonb_path_exists", "jsonb jsonpath -> bool", PathExists<false>},
    {"jsonb_path_exists", "jsonb jsonpath jsonb -> bool", PathExists<false>},
    {"jsonb_path_exists", "jsonb jsonpath jsonb bool -> bool", PathExists<false>},
    {"jsonb_path_query", "jsonb jsonpath -> jsonb", RowsAtPath},
    {"jsonb_path_query", "jsonb jsonpath jsonb -> jsonb", RowsAtPath},
    {"jsonb_path_query", "jsonb jsonpath jsonb bool -> jsonb", RowsAtPath},
    {"jsonb_path_query_first", "jsonb jsonpath -> jsonb", FirstAtPath},
    {"jsonb_path_query_first", "jsonb jsonpath jsonb -> jsonb", FirstAtPath},
    {"jsonb_path_query_first", "jsonb jsonpath jsonb bool -> jsonb", FirstAtPath},
    {"jsonb_path_query_array", "jsonb jsonpath -> jsonb", ArrayAtPath},
    {"jsonb_path_query_array", "jsonb jsonpath jsonb -> jsonb", ArrayAtPath},
    {"jsonb_path_query_array", "jsonb jsonpath jsonb bool -> jsonb", ArrayAtPath},
});

}  // namespace

Family JsonPathRoutines() { return kJsonPathRoutines; }

}  // namespace winnow::pg::builtin
