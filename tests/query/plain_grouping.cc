#include "query/plain_grouping.h"

#include <map>
#include <set>

#include "expr/collation.h"
#include "expr/evaluator.h"
#include "support/check.h"

namespace winnow {
namespace {

// Values by input, for some rows.
class ValueRows final : public Inputs {
 public:
  [[nodiscard]] std::size_t rows() const override { return all.size(); }
  Result<const Batch*> Get(std::size_t input) override {
    const std::size_t place = input < kFirstGroupInput ? input : columns + input - kFirstGroupInput;
    Batch& batch = batches_[place];
    batch.Reset(types[place], all.size());
    for (std::size_t i = 0; i < all.size(); ++i) batch.Set(i, all[i][place]);
    return &batch;
  }

  std::vector<Value> Compute(const Expression& expression) {
    Evaluator evaluator(expression);
    std::vector<Value> values;
    const Batch* batch = all.empty() ? nullptr : Must(evaluator.Evaluate(*this));
    values.reserve(all.size());
    for (std::size_t i = 0; i < all.size(); ++i) values.push_back(batch->Get(i));
    return values;
  }
  void Keep(const std::optional<Expression>& condition);
  void Sort(std::span<const SortKey> order);

  std::size_t columns = 0;
  std::vector<Type> types;
  std::vector<Row> all;

 private:
  std::map<std::size_t, Batch> batches_;
};

Value Canonical(const Value& value, Collation collation = Collation::kBinary) {
  if (HoldingOf(value.type()) == Holding::kReal)
    return Value::OfReal(value.type(), value.real() + 0.0);
  if (value.type() != Type::kString || collation == Collation::kBinary) return value;
  std::string folded;
  AppendFolded(value.bytes(), folded);
  return Value::String(folded);
}

bool Precedes(const Value& a, const Value& b) {
  const bool are_reals = a.type() == b.type() && HoldingOf(a.type()) == Holding::kReal;
  return are_reals ? a.real() < b.real() : a < b;
}

void ValueRows::Keep(const std::optional<Expression>& condition) {
  if (!condition) return;
  const std::vector<Value> truth = Compute(*condition);
  std::vector<Row> kept;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (truth[i] == Value::Bool(true)) kept.push_back(std::move(all[i]));
  }
  all = std::move(kept);
}

void ValueRows::Sort(std::span<const SortKey> order) {
  for (auto key = order.rbegin(); key != order.rend(); ++key) {
    const std::vector<Value> values = Compute(key->value);
    for (std::size_t i = 0; i < all.size(); ++i) all[i].push_back(values[i]);
    std::stable_sort(all.begin(), all.end(), [&](const Row& left, const Row& right) {
      const Value& a = left.back();
      const Value& b = right.back();
      if (a.is_null() != b.is_null()) return a.is_null() == key->nulls_first;
      return key->descending ? Precedes(b, a) : Precedes(a, b);
    });
    for (Row& row : all) row.pop_back();
  }
}

std::vector<Value> MembersOrSelf(const Value& value) {
  if (value.type() != Type::kIntSet) return {value};
  std::vector<Value> members;
  for (const auto member : Unpack<std::int64_t>(value.bytes()))
    members.push_back(Value::Int(member));
  return members;
}

// Of values that are not NULL, in the order of their rows' keys.
Value Aggregated(const Aggregate& aggregate, const std::vector<Value>& values) {
  using enum Aggregate::Kind;
  const Aggregate::Kind kind = aggregate.kind;
  if (kind == kCountRows || kind == kCount) return Value::Int(std::ssize(values));
  std::set<Value> distinct;
  std::string text;
  long double sum = 0;
  for (const Value& value : values) {
    if (kind == kConcat) text += "," + std::string(value.bytes());
    sum += HoldingOf(value.type()) == Holding::kReal ? value.real()
                                                     : static_cast<long double>(value.integer());
    if (kind != kCountDistinct) continue;
    for (const Value& member : MembersOrSelf(value))
      distinct.insert(Canonical(member, aggregate.collation));
  }
  if (kind == kCountDistinct) return Value::Int(std::ssize(distinct));
  if (values.empty()) return {};
  if (kind == kConcat) return Value::String(text.substr(1));
  if (kind == kAverage)
    return Value::Double(static_cast<double>(sum) / static_cast<double>(values.size()));
  if (kind == kSum) {
    return aggregate.type() == Type::kInt ? Value::Int(static_cast<std::int64_t>(sum))
                                          : Value::Double(static_cast<double>(sum));
  }
  const auto [least, most] = std::ranges::minmax(values, [&](const Value& a, const Value& b) {
    const Value left = Canonical(a, aggregate.collation);
    const Value right = Canonical(b, aggregate.collation);
    return Precedes(left, right) || (left == right && Precedes(a, b));
  });
  return Canonical(kind == kMin ? least : most);
}

struct PlainGroup {
  Row shown;
  std::vector<std::size_t> rows;
};
struct KeysPrecede {
  bool operator()(const Row& a, const Row& b) const {
    return std::ranges::lexicographical_compare(a, b, Precedes);
  }
};

std::map<Row, PlainGroup, KeysPrecede> GroupsOf(ValueRows& rows, std::span<const GroupKey> keys) {
  std::map<Row, PlainGroup, KeysPrecede> groups;
  if (keys.empty()) groups[{}];
  std::vector<std::vector<Value>> values;
  for (const GroupKey& key : keys) values.push_back(rows.Compute(key.value));
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    std::vector<Row> choices = {{}};
    for (const std::vector<Value>& column : values) {
      std::vector<Value> members = MembersOrSelf(column[row]);
      if (members.empty()) members.emplace_back();
      for (const Row& start : std::exchange(choices, {})) {
        for (const Value& member : members)
          choices.emplace_back(start).push_back(Canonical(member));
      }
    }
    for (const Row& shown : choices) {
      Row folded = shown;
      for (std::size_t k = 0; k < keys.size(); ++k)
        folded[k] = Canonical(shown[k], keys[k].collation);
      PlainGroup& group = groups.try_emplace(folded, PlainGroup{shown, {}}).first->second;
      for (std::size_t k = 0; k < keys.size(); ++k)
        group.shown[k] = std::min(group.shown[k], shown[k]);
      group.rows.push_back(row);
    }
  }
  return groups;
}

}  // namespace

std::vector<Row> GroupPlainly(const TableView& table, const Query& query) {
  const Grouping& grouping = *query.grouping;
  ValueRows rows;
  for (const Column& column : table.schema().columns) rows.types.push_back(column.type);
  rows.columns = rows.types.size();
  rows.all = Must(AllRows(table));
  rows.Keep(query.filter);
  std::vector<std::vector<Value>> arguments;
  for (const Aggregate& aggregate : grouping.aggregates) {
    const bool counts_rows = aggregate.kind == Aggregate::Kind::kCountRows;
    arguments.push_back(
        rows.Compute(counts_rows ? Expression::Constant(Value::Int(1)) : aggregate.argument));
  }
  ValueRows results;
  results.columns = rows.columns;
  results.types = rows.types;
  for (const GroupKey& key : grouping.keys) results.types.push_back(key.type());
  for (const Aggregate& aggregate : grouping.aggregates) results.types.push_back(aggregate.type());
  for (auto& [key, group] : GroupsOf(rows, grouping.keys)) {
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      std::vector<Value> values;
      for (const std::size_t row : group.rows) {
        if (!arguments[i][row].is_null()) values.push_back(arguments[i][row]);
      }
      group.shown.push_back(Aggregated(grouping.aggregates[i], values));
    }
    ValueRows members;
    members.types = rows.types;
    for (const std::size_t row : group.rows) {
      members.all.push_back(rows.all[row]);
      if (grouping.within.empty() && members.rows() == grouping.rows_per_group) break;
    }
    members.Sort(grouping.within);
    members.all.resize(std::clamp<std::size_t>(members.rows(), 1, grouping.rows_per_group),
                       Row(rows.columns));
    for (Row& row : members.all) {
      row.insert(row.end(), group.shown.begin(), group.shown.end());
      results.all.push_back(std::move(row));
    }
  }
  results.Keep(grouping.having);
  results.Sort(query.order);
  std::vector<Row> answer(results.rows());
  for (const Expression& output : query.outputs) {
    const std::vector<Value> values = results.Compute(output);
    for (std::size_t i = 0; i < answer.size(); ++i) answer[i].push_back(values[i]);
  }
  answer.erase(answer.begin(), answer.begin() + std::min<std::size_t>(query.offset, answer.size()));
  answer.resize(std::min<std::size_t>(query.limit.value_or(answer.size()), answer.size()));
  return answer;
}

Query Grouped(std::vector<GroupKey> keys, std::vector<Aggregate> aggregates) {
  Query query;
  for (const GroupKey& key : keys)
    query.outputs.push_back(GroupInput(query.outputs.size(), key.type()));
  for (const Aggregate& aggregate : aggregates) {
    query.outputs.push_back(GroupInput(query.outputs.size(), aggregate.type()));
  }
  query.grouping.emplace();
  query.grouping->keys = std::move(keys);
  query.grouping->aggregates = std::move(aggregates);
  return query;
}

Result<GroupedAnswer> RunGrouped(const TableView& table, const Query& query,
                                 const QueryContext& context,
                                 const std::function<void()>& after_step) {
  WINNOW_ASSIGN(const auto cursor, Cursor::Open(table, query, context));
  GroupedAnswer answer;
  RowBatch batch;
  for (bool more = true; more; after_step()) {
    WINNOW_ASSIGN(more, cursor->Next(batch));
    for (std::size_t i = 0; i < batch.rows; ++i) {
      Row& row = answer.rows.emplace_back();
      for (const Batch* column : batch.columns) row.push_back(column->Get(i));
    }
  }
  for (const PartProfile& part : cursor->profile()) {
    answer.work.plan = std::max(answer.work.plan, part.plan);
    answer.work.rows_examined += part.rows_examined;
    answer.work.rows_matched += part.rows_matched;
    answer.work.reads.counts.bytes += part.reads.counts.bytes;
  }
  EXPECT_TRUE(cursor->matches().exact);
  answer.matches = cursor->matches().rows;
  return answer;
}

}  // namespace winnow
