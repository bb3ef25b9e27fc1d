#include "doors/valkey/reducers.h"

#include <unordered_set>

#include "expr/binding.h"
#include "expr/kernel.h"
#include "query/sort_keys.h"

namespace winnow::valkey {
namespace {

// A backslash before each comma and backslash, so that a list can be split again.
std::unique_ptr<Kernel> MakeMember(const Expression& /*call*/) {
  return TextKernel([](Operands in, std::size_t row, Batch&, std::string& text) {
    for (const char letter : in[0].bytes(row))
      text.append(letter == ',' || letter == '\\' ? "\\" : "") += letter;
  });
}

// Of an order, a value and whether the order descends: bytes that sort so, then the value, and then
// its length. The least of a group's has its first value.
std::unique_ptr<Kernel> MakeRanked(const Expression& call) {
  const SortKey direction{{}, call.arguments[2].constant.integer() != 0};
  return TextKernel([direction, order = std::make_shared<Batch>()](Operands in, std::size_t row,
                                                                   Batch&, std::string& text) {
    order->Reset(in[0].type, 1);
    if (HoldingOf(in[0].type) == Holding::kInteger) order->integers[0] = in[0].integer(row);
    if (HoldingOf(in[0].type) == Holding::kReal) order->reals[0] = in[0].real(row);
    if (HoldingOf(in[0].type) == Holding::kBytes) order->bytes[0] = in[0].bytes(row);
    PackSortValue(*order, 0, direction, text);
    text.append(in[1].bytes(row)).append(AsText(AsBytes(std::array{in[1].bytes(row).size()})));
  });
}

std::unique_ptr<Kernel> MakeUnranked(const Expression& /*call*/) {
  return RowKernel([](Operands in, std::size_t row, Batch& out) {
    const std::string_view ranked = in[0].bytes(row);
    const std::size_t end = ranked.size() - sizeof(std::size_t);
    const auto size = LoadUnaligned<std::size_t>(AsBytes(ranked).data() + end);
    out.bytes[row] = ranked.substr(end - size, size);
  });
}

constexpr Function kMember = {
    .name = "list member", .result = Type::kString, .make_kernel = MakeMember};
constexpr Function kRanked = {
    .name = "ranked", .result = Type::kString, .make_kernel = MakeRanked, .operands_max = 2};
constexpr Function kUnranked = {
    .name = "unranked", .result = Type::kString, .make_kernel = MakeUnranked};

Result<Reducer> FirstValue(Expression value, Arguments rest,
                           const std::function<Result<Expression>(std::string_view)>& parse,
                           Expression order, std::size_t place) {
  bool descends = false;
  if (rest.Take("BY")) {
    WINNOW_ASSIGN(const std::string_view by, rest.Word());
    WINNOW_ASSIGN(order, parse(by));
    descends = !rest.Take("ASC") && rest.Take("DESC");
  }
  if (!rest.empty()) return rest.Unexpected();
  const bool is_text = value.type == Type::kString;
  WINNOW_ASSIGN(value, AsString(std::move(value)));
  Reducer reducer{{Aggregate::Kind::kMin, {}}, {}};
  WINNOW_ASSIGN(reducer.aggregate.argument,
                build::Finish(build::CallOf(
                    kRanked, build::List(std::move(order), std::move(value),
                                         Expression::Constant(Value::Bool(descends))))));
  WINNOW_ASSIGN(reducer.value,
                build::Finish(build::CallOf(kUnranked, {GroupInput(place, Type::kString)})));
  if (!is_text) {
    WINNOW_ASSIGN(reducer.value, AsNumber(std::move(reducer.value)));
  }
  return reducer;
}

}  // namespace

Result<Reducer> Reducer::Of(std::string_view name, Strings arguments,
                            const std::function<Result<Expression>(std::string_view)>& parse,
                            const Expression& row_order, std::size_t place) {
  using enum Aggregate::Kind;
  constexpr std::array<std::pair<std::string_view, Aggregate::Kind>, 10> kKinds = {
      {{"count", kCountRows},
       {"count_distinct", kCountDistinct},
       {"count_distinctish", kCountDistinct},
       {"sum", kSum},
       {"avg", kAverage},
       {"stddev", kDeviation},
       {"min", kMin},
       {"max", kMax},
       {"tolist", kConcat},
       {"first_value", kMin}}};
  const auto* const known =
      std::ranges::find_if(kKinds, [&](const auto& kind) { return SameWord(kind.first, name); });
  if (known == kKinds.end())
    return Fail(ErrorCode::kUnsupported, "Reducer `{}` is not supported", Shown(name));
  const bool is_first = known->first == "first_value";
  const std::size_t wanted = known->second == kCountRows ? 0 : 1;
  if (is_first ? arguments.empty() : arguments.size() != wanted) {
    return Refuse("Incorrect number of arguments ({}) to reducer {}", arguments.size(),
                  Shown(name));
  }
  Reducer reducer{{known->second, {}}, {}, known->second == kConcat};
  Expression& argument = reducer.aggregate.argument;
  if (wanted == 1) {
    WINNOW_ASSIGN(argument, parse(arguments[0]));
  }
  if (is_first)
    return FirstValue(std::move(argument), Arguments(arguments.subspan(1)), parse, row_order,
                      place);
  if (reducer.is_list) {
    WINNOW_ASSIGN(argument, AsString(std::move(argument)));
    WINNOW_ASSIGN(argument,
                  build::Finish(build::CallOf(kMember, build::List(std::move(argument)))));
  } else if (known->second >= kSum) {
    WINNOW_ASSIGN(argument, AsNumber(std::move(argument)));
  }
  reducer.value = GroupInput(place, reducer.aggregate.type());
  if (known->second == kSum) {
    WINNOW_ASSIGN(reducer.value,
                  build::Call("ifnull", {reducer.value, Expression::Constant(Value::Double(0))}));
  }
  return reducer;
}

std::vector<std::string> MembersOf(std::string_view list) {
  std::vector<std::string> members;
  std::unordered_set<std::string> seen;
  std::string member;
  for (std::size_t i = 0; i <= list.size(); ++i) {
    if (i < list.size() && list[i] != ',') {
      member += list[list[i] == '\\' ? ++i : i];
      continue;
    }
    if (seen.insert(member).second) members.push_back(member);
    member.clear();
  }
  return members;
}

}  // namespace winnow::valkey
