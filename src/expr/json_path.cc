#include "expr/json_path.h"

#include <algorithm>
#include <map>
#include <span>

namespace winnow {
namespace {

using Matches = std::vector<JsonMatch>;

bool IsContainer(std::string_view json) { return KindOfJson(json) >= JsonKind::kArray; }
bool IsTrueNumber(std::string_view json) {
  return KindOfJson(json) == JsonKind::kNumber && json[0] != 't' && json[0] != 'f';
}

JsonMatch MatchOf(const JsonItems& items) {
  if (items.key().empty()) return {items.value(), items.value()};
  return {items.value(), {items.key().begin(), items.value().end()}};
}

Matches ItemsOf(std::string_view json) {
  Matches all;
  for (JsonItems items(json); items.Next();) all.push_back(MatchOf(items));
  return all;
}

bool Holds(Comparison comparison, std::string_view left, std::string_view right) {
  using enum Comparison;
  if (comparison == kEqual || comparison == kNotEqual) {
    return JsonEqual(left, right) == (comparison == kEqual);
  }
  std::partial_ordering order = std::partial_ordering::unordered;
  if (IsTrueNumber(left) && IsTrueNumber(right)) order = JsonNumber(left) <=> JsonNumber(right);
  if (KindOfJson(left) == JsonKind::kString && KindOfJson(right) == JsonKind::kString) {
    std::string left_scratch;
    std::string right_scratch;
    order = JsonString(left, left_scratch) <=> JsonString(right, right_scratch);
  }
  if (std::is_eq(order)) return comparison == kLessEqual || comparison == kGreaterEqual;
  return comparison <= kLessEqual ? std::is_lt(order) : std::is_gt(order);
}

void AppendSlice(const JsonSelector& slice, const Matches& elements, Matches& found) {
  const std::int64_t size = std::ssize(elements);
  const std::int64_t back = slice.stride < 0 ? 1 : 0;
  const auto place = [&](std::optional<std::int64_t> given, std::int64_t otherwise) {
    return given ? std::clamp(*given < 0 ? size + *given : *given, -back, size - back) : otherwise;
  };
  const std::int64_t end = place(slice.end, back != 0 ? -1 : size);
  for (std::int64_t i = place(slice.start, back * (size - 1)); back != 0 ? i > end : i < end;
       i += slice.stride) {
    found.push_back(elements[i]);
  }
}

class PathWalk {
 public:
  // A document may be read once at each of its depths, and a small one far more often.
  explicit PathWalk(std::string_view root)
      : root_(root),
        bytes_left_(static_cast<std::int64_t>(4 * kJsonDepthMax * root.size()) + (1 << 26)) {}

  Matches Follow(std::span<const JsonSelector> steps, std::string_view from) {
    Matches found = {{from, from}};
    for (const JsonSelector& step : steps) {
      Matches next;
      for (const JsonMatch& match : found) Visit(step, match.value, next);
      found = std::move(next);
    }
    return found;
  }

  [[nodiscard]] bool gave_up() const { return bytes_left_ < 0; }

 private:
  bool Spend(std::size_t bytes) {
    constexpr std::int64_t kVisitBytes = 32;
    bytes_left_ -= static_cast<std::int64_t>(bytes) + kVisitBytes;
    return !gave_up();
  }

  void Visit(const JsonSelector& step, std::string_view json, Matches& found) {
    if (found.size() > kJsonMatchesMax) bytes_left_ = -1;
    if (!IsContainer(json) || !Spend(json.size() * std::max<std::size_t>(step.names.size(), 1)))
      return;
    Select(step, json, found);
    for (JsonItems items(json); step.descends && items.Next();) Visit(step, items.value(), found);
  }

  void Select(const JsonSelector& step, std::string_view json, Matches& found) {
    using enum JsonSelector::Kind;
    const bool is_array = KindOfJson(json) == JsonKind::kArray;
    if (step.kind == kAll || step.kind == kFilter) {
      for (JsonItems items(json); items.Next();) {
        if (step.kind == kAll || Passes(*step.filter, items.value()))
          found.push_back(MatchOf(items));
      }
    } else if (step.kind == kNames && !is_array) {
      for (const std::string& name : step.names) {
        JsonItems items(json);
        bool has_next = items.Next();
        while (has_next && JsonString(items.key(), scratch_) != name) has_next = items.Next();
        if (has_next) found.push_back(MatchOf(items));
      }
    } else if (step.kind != kNames && is_array) {
      const Matches elements = ItemsOf(json);
      if (step.kind == kSlice) AppendSlice(step, elements, found);
      for (std::int64_t index : step.indexes) {
        if (index < 0) index += std::ssize(elements);
        if (index >= 0 && index < std::ssize(elements)) found.push_back(elements[index]);
      }
    }
  }

  Matches ValuesOf(const JsonFilter::Operand& operand, std::string_view json) {
    if (!operand.literal.empty()) return {{operand.literal, operand.literal}};
    return Follow(operand.steps, operand.from_root ? root_ : json);
  }

  bool Passes(const JsonFilter& filter, std::string_view json) {
    using enum JsonFilter::Kind;
    const auto passes = [&](const JsonFilter& term) { return Passes(term, json); };
    if (!Spend(0)) return false;
    if (filter.kind == kAll) return std::ranges::all_of(filter.terms, passes);
    if (filter.kind == kAny) return std::ranges::any_of(filter.terms, passes);
    if (filter.kind == kNot) return !passes(filter.terms[0]);
    const Matches lefts = ValuesOf(filter.operands[0], json);
    if (filter.kind == kExists) return !lefts.empty();
    for (const JsonMatch& right : ValuesOf(filter.operands[1], json)) {
      for (const JsonMatch& left : lefts) {
        if (!Spend(left.value.size() + right.value.size())) return false;
        if (Holds(filter.comparison, left.value, right.value)) return true;
      }
    }
    return false;
  }

  const std::string_view root_;
  std::int64_t bytes_left_;
  std::string scratch_;
};

}  // namespace

Result<std::vector<JsonMatch>> JsonQuery::Find(std::string_view json) const {
  PathWalk walk(json);
  Matches found = walk.Follow(steps, json);
  if (!walk.gave_up()) return found;
  return Fail(ErrorCode::kInvalidInput,
              "the JSON path has more than {} matches, or reads the document too many times",
              kJsonMatchesMax);
}

bool JsonEqual(std::string_view left, std::string_view right) {
  if (left == right) return true;
  if (IsTrueNumber(left) && IsTrueNumber(right)) return JsonNumber(left) == JsonNumber(right);
  const JsonKind kind = KindOfJson(left);
  if (kind != KindOfJson(right) || kind < JsonKind::kString) return false;
  std::string scratch;
  if (kind == JsonKind::kString)
    return std::string(JsonString(left, scratch)) == JsonString(right, scratch);
  const auto by_name = [&](std::string_view json) {
    std::multimap<std::string, std::string_view>
        all;  // Elements have one name, and keep their order.
    for (JsonItems items(json); items.Next();)
      all.emplace(JsonString(items.key(), scratch), items.value());
    return all;
  };
  return std::ranges::equal(by_name(left), by_name(right), [](const auto& a, const auto& b) {
    return a.first == b.first && JsonEqual(a.second, b.second);
  });
}

}  // namespace winnow
