// Commands on JSON of one type: numbers, strings, booleans, arrays and objects.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "doors/valkey/json_target.h"
#include "expr/format.h"
#include "expr/parse.h"

namespace winnow::valkey {
namespace {

// Makes one match's reply, and may give the value that replaces it.
using JsonStepper =
    std::function<Result<void>(std::string_view value, Reply& reply, std::string& replacement)>;

bool IsOfType(std::string_view json, std::string_view type) {
  return TypeOfJson(json) == type || (type == "number" && TypeOfJson(json) == "integer");
}

// Gives each match's reply, which is empty if it is not of `type`. A match that lies within another
// is changed first.
Result<std::vector<std::string>> ChangeEach(const Call& call, const JsonTarget& target,
                                            std::string_view type, const JsonStepper& step) {
  const std::vector<JsonMatch>& matches = target.matches;
  std::vector<std::size_t> order(matches.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t i) { return matches[i].value.data(); });
  std::vector<std::string> replies(matches.size());
  std::vector<JsonEdit> edits;  // The last in the document first.
  std::size_t bytes = 0;
  for (const std::size_t i : order) {
    const std::string_view value = matches[i].value;
    if (!IsOfType(value, type)) continue;
    std::vector<JsonEdit> within;
    for (; !edits.empty() && edits.back().part.data() < value.data() + value.size();
         edits.pop_back()) {
      within.push_back(std::move(edits.back()));
    }
    WINNOW_ASSIGN(std::string current, EditJson(value, within, keyspace::kBodyBytesMax));
    Reply reply(replies[i], call.state.dialect);
    std::string replacement;
    WINNOW_TRY(step(current, reply, replacement));
    if (replacement.empty() && within.empty()) continue;
    edits.push_back({value, std::move(replacement.empty() ? current : replacement)});
    bytes += edits.back().text.size();
    if (bytes > 4 * keyspace::kBodyBytesMax) return Refuse("the document would be too large");
  }
  if (target.path.is_legacy && std::ranges::all_of(replies, &std::string::empty))
    return target.NoMatch(type);
  WINNOW_TRY(target.Save(call, edits));
  return replies;
}

// The path is the command's argument at that place. One that only reads gives null for no key.
Result<void> ForEachOfType(Call& call, std::size_t path_place, std::string_view type, bool writes,
                           const JsonStepper& step) {
  WINNOW_ASSIGN(const JsonTarget target, JsonTarget::Of(call, path_place));
  if (!writes && target.key == nullptr) {
    call.reply.Null();
    return {};
  }
  WINNOW_TRY(target.CheckKey());
  WINNOW_ASSIGN(std::vector<std::string> replies, ChangeEach(call, target, type, step));
  if (target.path.is_legacy) {
    std::erase(replies, "");
    call.reply.Append(writes ? replies.back() : replies.front());
    return {};
  }
  call.reply.Array(replies.size());
  for (const std::string& reply : replies)
    reply.empty() ? call.reply.Null() : call.reply.Append(reply);
  return {};
}

Result<std::string> Calculate(std::string_view left, std::string_view right, bool multiplies) {
  const std::optional<std::int64_t> a = ToInteger(left);
  const std::optional<std::int64_t> b = ToInteger(right);
  std::int64_t whole = 0;
  if (a && b &&
      !(multiplies ? __builtin_mul_overflow(*a, *b, &whole)
                   : __builtin_add_overflow(*a, *b, &whole))) {
    return std::to_string(whole);
  }
  const auto x = static_cast<double>(JsonNumber(left));
  const auto y = static_cast<double>(JsonNumber(right));
  const double result = multiplies ? x * y : x + y;
  if (!std::isfinite(result)) return Refuse("result is not a number");
  std::string text;
  AppendShortest(result, text);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

template <bool kMultiplies>
Result<void> ChangeNumbers(Call& call) {
  WINNOW_ASSIGN(const std::string operand, JsonOf(call.args[3]));
  if (!IsOfType(operand, "number")) return Refuse("{} is not a number", QuotedExcerpt(operand));
  WINNOW_ASSIGN(const JsonTarget target, JsonTarget::Of(call, 2));
  WINNOW_TRY(target.CheckKey());
  const auto step = [&](std::string_view value, Reply& reply, std::string& result) -> Result<void> {
    WINNOW_ASSIGN(result, Calculate(value, operand, kMultiplies));
    reply.Append(result);
    return {};
  };
  WINNOW_ASSIGN(std::vector<std::string> results, ChangeEach(call, target, "number", step));
  if (target.path.is_legacy) std::erase(results, "");
  std::ranges::replace(results, std::string(), std::string("null"));
  if (!call.state.dialect.wants_maps()) {
    call.reply.Bulk(target.path.is_legacy ? results.back()
                                          : JsonArrayOf(std::vector<std::string_view>(
                                                results.begin(), results.end())));
    return {};
  }
  call.reply.Array(results.size());
  for (const std::string& result : results) {
    if (const std::optional<std::int64_t> whole = ToInteger(result)) {
      call.reply.Integer(*whole);
    } else {
      result == "null" ? call.reply.Null()
                       : call.reply.Real(static_cast<double>(JsonNumber(result)));
    }
  }
  return {};
}

Result<void> Toggle(Call& call) {
  if (call.args.size() > 3) return call.WrongArity();
  const bool is_legacy = call.args.size() == 2 || !call.args[2].starts_with('$');
  return ForEachOfType(call, 2, "boolean", true,
                       [&](std::string_view value, Reply& reply, std::string& result) {
                         result = value == "true" ? "false" : "true";
                         is_legacy ? reply.Bulk(result) : reply.Integer(result == "true" ? 1 : 0);
                         return Result<void>();
                       });
}

std::size_t SizeOfJson(std::string_view json) {
  std::string scratch;
  return KindOfJson(json) == JsonKind::kString ? JsonString(json, scratch).size()
                                               : JsonElements(json).size();
}

template <JsonKind kKind>
Result<void> MeasureJson(Call& call) {
  if (call.args.size() > 3) return call.WrongArity();
  const std::string_view type = kKind == JsonKind::kString  ? "string"
                                : kKind == JsonKind::kArray ? "array"
                                                            : "object";
  return ForEachOfType(call, 2, type, false,
                       [](std::string_view value, Reply& reply, std::string&) {
                         reply.Count(SizeOfJson(value));
                         return Result<void>();
                       });
}

Result<void> AppendToStrings(Call& call) {
  if (call.args.size() > 4) return call.WrongArity();
  WINNOW_ASSIGN(const std::string more, JsonOf(call.args.back()));
  if (KindOfJson(more) != JsonKind::kString)
    return Refuse("{} is not a JSON string", QuotedExcerpt(more));
  const std::size_t path_place = call.args.size() == 4 ? 2 : call.args.size();
  return ForEachOfType(call, path_place, "string", true,
                       [&](std::string_view value, Reply& reply, std::string& result) {
                         result.append(value.substr(0, value.size() - 1)).append(more, 1);
                         reply.Count(SizeOfJson(result));
                         return Result<void>();
                       });
}

Result<void> ObjectKeys(Call& call) {
  if (call.args.size() > 3) return call.WrongArity();
  return ForEachOfType(call, 2, "object", false,
                       [](std::string_view value, Reply& reply, std::string&) {
                         std::string scratch;
                         reply.Array(SizeOfJson(value));
                         for (JsonItems items(value); items.Next();)
                           reply.Bulk(JsonString(items.key(), scratch));
                         return Result<void>();
                       });
}

// One below 0 counts from the end.
std::int64_t PlaceIn(std::span<const std::string_view> elements, std::int64_t index) {
  return index < 0 ? std::ssize(elements) + index : index;
}

template <bool kAppends>
Result<void> InsertElements(Call& call) {
  WINNOW_ASSIGN(const std::int64_t index, kAppends ? 0 : IntegerOf(call.args[3]));
  std::vector<std::string> values;
  for (const std::string_view text : call.args.subspan(kAppends ? 3 : 4)) {
    WINNOW_ASSIGN(values.emplace_back(), JsonOf(text));
  }
  return ForEachOfType(
      call, 2, "array", true,
      [&](std::string_view value, Reply& reply, std::string& result) -> Result<void> {
        std::vector<std::string_view> elements = JsonElements(value);
        const std::int64_t place = kAppends ? std::ssize(elements) : PlaceIn(elements, index);
        if (place < 0 || place > std::ssize(elements)) return Refuse("index out of bounds");
        elements.insert(elements.begin() + place, values.begin(), values.end());
        result = JsonArrayOf(elements);
        reply.Count(elements.size());
        return {};
      });
}

Result<void> FindElement(Call& call) {
  if (call.args.size() > 6) return call.WrongArity();
  WINNOW_ASSIGN(const std::string wanted, JsonOf(call.args[3]));
  WINNOW_ASSIGN(const std::int64_t start, call.args.size() > 4 ? IntegerOf(call.args[4]) : 0);
  WINNOW_ASSIGN(const std::int64_t stop, call.args.size() > 5 ? IntegerOf(call.args[5]) : 0);
  return ForEachOfType(
      call, 2, "array", false, [&](std::string_view value, Reply& reply, std::string&) {
        const std::vector<std::string_view> elements = JsonElements(value);
        const std::int64_t end = stop == 0
                                     ? std::ssize(elements)
                                     : std::min(PlaceIn(elements, stop), std::ssize(elements));
        std::int64_t place = std::max<std::int64_t>(PlaceIn(elements, start), 0);
        while (place < end && !JsonEqual(elements[place], wanted)) ++place;
        reply.Integer(place < end ? place : -1);
        return Result<void>();
      });
}

Result<void> PopElement(Call& call) {
  if (call.args.size() > 4) return call.WrongArity();
  WINNOW_ASSIGN(const std::int64_t index, call.args.size() == 4 ? IntegerOf(call.args[3]) : -1);
  return ForEachOfType(
      call, 2, "array", true, [&](std::string_view value, Reply& reply, std::string& result) {
        std::vector<std::string_view> elements = JsonElements(value);
        if (elements.empty()) {
          reply.Null();
        } else {
          const std::int64_t place =
              std::clamp<std::int64_t>(PlaceIn(elements, index), 0, std::ssize(elements) - 1);
          reply.Bulk(elements[place]);
          elements.erase(elements.begin() + place);
          result = JsonArrayOf(elements);
        }
        return Result<void>();
      });
}

Result<void> TrimElements(Call& call) {
  WINNOW_ASSIGN(const std::int64_t start, IntegerOf(call.args[3]));
  WINNOW_ASSIGN(const std::int64_t stop, IntegerOf(call.args[4]));
  return ForEachOfType(
      call, 2, "array", true, [&](std::string_view value, Reply& reply, std::string& result) {
        const std::vector<std::string_view> elements = JsonElements(value);
        const std::int64_t first =
            std::clamp<std::int64_t>(PlaceIn(elements, start), 0, std::ssize(elements));
        const std::int64_t last = std::min(PlaceIn(elements, stop), std::ssize(elements) - 1);
        const std::int64_t count = last < first ? 0 : last + 1 - first;
        result = JsonArrayOf(std::span(elements).subspan(first, count));
        reply.Integer(count);
        return Result<void>();
      });
}

constexpr std::array kJsonValueCommands = std::to_array<Command>({
    {"json.numincrby", 4, kChangesValue, kOneKey, ChangeNumbers<false>},
    {"json.nummultby", 4, kChangesValue, kOneKey, ChangeNumbers<true>},
    {"json.toggle", -2, kChangesValue, kOneKey, Toggle},
    {"json.strlen", -2, kReadsValue, kOneKey, MeasureJson<JsonKind::kString>},
    {"json.arrlen", -2, kReadsValue, kOneKey, MeasureJson<JsonKind::kArray>},
    {"json.objlen", -2, kReadsValue, kOneKey, MeasureJson<JsonKind::kObject>},
    {"json.objkeys", -2, kReadsValue, kOneKey, ObjectKeys},
    {"json.strappend", -3, kChangesValue, kOneKey, AppendToStrings},
    {"json.arrappend", -4, kChangesValue, kOneKey, InsertElements<true>},
    {"json.arrinsert", -5, kChangesValue, kOneKey, InsertElements<false>},
    {"json.arrindex", -4, kReadsValue, kOneKey, FindElement},
    {"json.arrpop", -2, kChangesValue, kOneKey, PopElement},
    {"json.arrtrim", 5, kChangesValue, kOneKey, TrimElements},
});

}  // namespace

std::span<const Command> JsonValueCommands() { return kJsonValueCommands; }

}  // namespace winnow::valkey
