// Turns the expressions of a statement into typed ones.
#pragma once

#include <span>
#include <vector>

#include "query/query.h"
#include "sql/context.h"

namespace winnow::sql {

// What names can mean. All that it points at must outlive the binder.
struct Scope {
  const Schema* schema = nullptr;  // Null: there are no columns.
  Table stored;                    // That of `schema`, unless it is a listing's.
  bool has_key = true;             // False for the columns of a listing.
  std::string_view table;          // What may stand before a column's name.
  std::span<const SelectItem> aliases;
  bool prefers_aliases = false;  // To columns, but for within an aggregate.
  bool has_distance = false;
  bool has_text = false;
  bool has_fusion = false;
  Ranker ranker = Ranker::kProximityBm25;
  // If set, the expression is about groups, whose keys are bound. Its aggregates are added here.
  Grouping* grouping = nullptr;
  std::vector<Highlight>* highlights = nullptr;  // Null where there may be none.

  // With no keys, a group may have no row.
  [[nodiscard]] bool has_row() const {
    return schema != nullptr && (grouping == nullptr || !grouping->keys.empty());
  }
  // Null unless `value` is just a column.
  [[nodiscard]] const Column* ColumnOf(const Expression& value) const {
    const bool is_column = value.kind == Expression::Kind::kInput && value.input < kColumnsMax;
    return is_column ? &schema->columns[value.input] : nullptr;
  }
};

bool IsAggregate(const Node& node);

// One for each statement, since it holds that to the limits.
class Binder {
 public:
  explicit Binder(const Context& context) : context_(context) {}

  [[nodiscard]] const Context& context() const { return context_; }
  Scope& scope() { return scope_; }

  // A column's name wins over an alias.
  Result<Expression> Bind(const Node& node);
  // scope().aliases[item], which sees only the aliases before it.
  Result<Expression> BindItem(std::size_t item);
  Result<Expression> BindColumn(std::size_t place);
  Result<Expression> BindCondition(const Node& node);
  // Adds it to scope().grouping, unless that has it. `call` is for errors, and
  // `argument` is null for kCountRows.
  Result<Expression> BindAggregate(const Node& call, Aggregate::Kind kind, const Node* argument);
  // The key's strings compare by their bytes, and others as the session says.
  [[nodiscard]] Collation CollationFor(const Expression& value) const;

  // These see no names. `what` is for errors.
  Result<Value> Constant(const Node& node);
  Result<std::uint64_t> Count(const Node& node, std::string_view what);
  // Valid UTF-8. While a statement is only described, a parameter is empty.
  Result<std::string> Text(const Node& node);
  // A list in parentheses becomes a vector if `type` is that, and otherwise a set.
  Result<Value> ConstantFor(Type type, const Node& node);
  // A bare word counts as a string.
  Result<Value> SettingValue(const Node& node);

  // `result`, with the text of `node` in front of any error.
  template <class T>
  [[nodiscard]] Result<T> Within(const Node& node, Result<T> result) const {
    if (result) [[likely]] {
      return result;
    }
    return FailAt(node, result.error());
  }
  [[nodiscard]] Failure FailAt(const Node& node, const Error& error) const;
  [[nodiscard]] Failure FailAt(const Node& node, std::string_view message) const;

 private:
  // binder.cc
  Result<Expression> BindNode(const Node& node);
  Result<std::vector<Expression>> BindAll(std::span<const Node> nodes);
  Result<Expression> BindValue(Value value);
  [[nodiscard]] Value ValueOf(const Node& literal) const;
  Result<Value> ListValue(Type type, const Node& list);
  Result<Expression> BindName(const Node& node);
  Result<Expression> BindPath(const Node& node);
  Result<Expression> BindVariable(const Node& node);
  Result<Expression> BindOperator(const Node& node);
  Result<Expression> BindComparison(const Node& node, Comparison comparison);
  Result<Expression> BindRange(const Node& node);
  Result<std::vector<Expression>> BindInList(const Node& node, const Expression& subject);
  Result<void> ConvertDate(const Expression& subject, Expression& other) const;
  [[nodiscard]] Collation CollationFor(std::span<const Expression> values) const;

  // bind_call.cc
  Result<Expression> BindCall(const Node& node);
  Result<Expression> BindOfRow(const Node& node);
  Result<Expression> BindRandom(const Node& node);
  Result<void> BindNamedOptions(const Node& call, std::vector<Expression>& arguments);
  [[nodiscard]] std::optional<Value> SessionFunction(std::string_view name) const;

  const Context& context_;
  Scope scope_;
  std::size_t depth_ = 0;
  std::size_t terms_ = 0;
  std::size_t constant_bytes_ = 0;
};

}  // namespace winnow::sql
