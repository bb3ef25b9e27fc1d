#include "sql/bind_select.h"

#include "base/text.h"
#include "expr/build.h"
#include "expr/format.h"
#include "sql/bind_knn.h"
#include "sql/columns.h"
#include "sql/limits.h"
#include "sql/words.h"

namespace winnow::sql {
namespace {

constexpr std::size_t kHeadingBytesMax = 256;
constexpr std::uint64_t kTimeMsMax = std::uint64_t{365} * 24 * 60 * 60 * 1000;

template <class Test>
bool Holds(const Node& node, const Test& test) {
  return test(node) ||
         std::ranges::any_of(node.arguments, [&](const Node& part) { return Holds(part, test); });
}

void CollectTerms(const Node& condition, std::vector<const Node*>& terms) {
  if (condition.kind != Node::Kind::kAnd) {
    terms.push_back(&condition);
    return;
  }
  for (const Node& term : condition.arguments) CollectTerms(term, terms);
}

class SelectBinder {
 public:
  SelectBinder(Binder& binder, const Selection& rows, const TableView* table)
      : binder_(binder), scope_(binder.scope()), rows_(rows), table_(table) {
    if (rows.where) CollectTerms(*rows.where, terms_);
    if (table == nullptr) return;
    scope_.schema = &table->schema();
    scope_.table = rows.alias.empty() ? rows.table : rows.alias;
    const auto knn = std::ranges::find_if(terms_, [](auto* term) { return term->IsCall("knn"); });
    if (knn == terms_.end()) return;
    knn_node_ = *knn;
    terms_.erase(knn);
    scope_.has_distance = true;
  }

  Result<void> BindOutputs(std::span<const SelectItem> items, bool only_describing) {
    scope_.aliases = items;
    if (table_ != nullptr &&
        std::ranges::any_of(items, [](auto& item) { return Holds(item.value, IsAggregate); })) {
      scope_.aggregates = &query_.aggregates;
    }
    const auto is_parameter = [](const Node& node) { return node.kind == Node::Kind::kParameter; };
    for (std::size_t i = 0; i < items.size(); ++i) {
      const SelectItem& item = items[i];
      if (item.value.kind == Node::Kind::kStar) {
        WINNOW_TRY(BindStar(item.value));
        continue;
      }
      Result<Expression> value = binder_.BindItem(i);
      if (!value && !(only_describing && Holds(item.value, is_parameter))) {
        return Fail(value.error());
      }
      const bool is_column = value && ColumnOf(*value) != nullptr;
      std::string_view name = item.alias;
      if (name.empty()) {
        const bool is_name = item.value.kind == Node::Kind::kName ||
                             (item.value.kind == Node::Kind::kMember && is_column);
        name = is_name ? item.value.name() : binder_.context().statement.TextOf(item.value);
      }
      WINNOW_TRY(AddOutput(name, value ? std::move(*value) : Expression()));
      item_of_output_.back() = i;
    }
    return {};
  }

  // After BindOutputs(), if there are any.
  Result<void> BindClauses(std::optional<std::uint64_t> default_limit) {
    std::vector<Aggregate>* const aggregates = std::exchange(scope_.aggregates, nullptr);
    WINNOW_TRY(BindFilter());
    // There is one row of aggregates, so its order is only checked.
    std::vector<Aggregate> unused;
    if (aggregates != nullptr) scope_.aggregates = &unused;
    const Result<void> ordered = BindOrder();
    scope_.aggregates = nullptr;
    WINNOW_TRY(ordered);
    if (aggregates != nullptr) query_.order.clear();

    query_.limit = default_limit;
    if (rows_.limit) {
      WINNOW_ASSIGN(query_.limit, binder_.Count(*rows_.limit, "LIMIT"));
    }
    if (rows_.offset) {
      WINNOW_ASSIGN(query_.offset, binder_.Count(*rows_.offset, "OFFSET"));
    }
    for (const Setting& option : rows_.options) WINNOW_TRY(BindOption(option));
    return query_.knn ? ChooseK() : Result<void>();
  }

  BoundSelect& bound() { return bound_; }

 private:
  [[nodiscard]] const Column* ColumnOf(const Expression& value) const {
    if (value.kind != Expression::Kind::kInput || scope_.aggregates != nullptr) return nullptr;
    const std::vector<Column>& columns = scope_.schema->columns;
    return value.input < columns.size() ? &columns[value.input] : nullptr;
  }

  Result<void> AddOutput(std::string_view name, Expression value) {
    if (bound_.columns.size() == kItemsMax) {
      return Fail(ErrorCode::kInvalidInput, "the limit of {} result columns is passed",
                  WithCommas(kItemsMax));
    }
    const Column* column = ColumnOf(value);
    const bool is_uint32 = column != nullptr && column->type == Type::kInt && FitsUint32(*column);
    const Type type = column != nullptr && value.type == Type::kJson ? Type::kString : value.type;
    bound_.columns.push_back({Lower(Shortened(name, kHeadingBytesMax)), type, is_uint32});
    // Manticore shows an absent vector as an empty one, and an index can hold no other such.
    if (column != nullptr && column->index) {
      WINNOW_ASSIGN(value,
                    build::Call("coalesce", build::List(std::move(value),
                                                        Expression::Constant(Value::Vector({})))));
    }
    query_.outputs.push_back(std::move(value));
    item_of_output_.emplace_back();
    return {};
  }

  Result<void> BindStar(const Node& star) {
    if (table_ == nullptr) return binder_.FailAt(star, "there is no FROM");
    if (!star.arguments.empty() && (star.arguments[0].kind != Node::Kind::kName ||
                                    !SameWord(star.arguments[0].name(), scope_.table))) {
      return binder_.FailAt(star, "that is not the table");
    }
    const std::vector<Column>& columns = scope_.schema->columns;
    std::vector<bool> listed(columns.size());
    for (const SelectItem& item : scope_.aliases) {
      if (&item.value == &star) break;
      if (item.value.kind == Node::Kind::kStar) return {};
      if (item.value.kind != Node::Kind::kName || !item.alias.empty()) continue;
      if (const auto place = FindColumn(*scope_.schema, item.value.name())) listed[*place] = true;
    }
    for (std::size_t place = 0; place < columns.size(); ++place) {
      if (listed[place] || !IsInStar(columns[place])) continue;
      WINNOW_ASSIGN(Expression value, binder_.BindColumn(place));
      WINNOW_TRY(AddOutput(columns[place].name, std::move(value)));
    }
    if (!scope_.has_distance) return {};
    return AddOutput("@knn_dist", DistanceInput(*scope_.schema));
  }

  Result<void> BindFilter() {
    std::vector<Expression> conditions(terms_.size());
    for (std::size_t i = 0; i < terms_.size(); ++i) {
      WINNOW_ASSIGN(conditions[i], binder_.BindCondition(*terms_[i]));
    }
    if (knn_node_ != nullptr) {
      WINNOW_ASSIGN(KnnCall call, BindKnn(binder_, *knn_node_, *table_));
      if (!call.prefilter && !conditions.empty()) {
        binder_.context().Warn(
            "prefilter=0 has no effect: the filter is applied during the search");
      }
      if (call.key) {
        WINNOW_ASSIGN(Expression key, binder_.BindColumn(scope_.schema->key));
        WINNOW_ASSIGN(conditions.emplace_back(),
                      build::Compare(Comparison::kNotEqual, std::move(key),
                                     Expression::Constant(std::move(*call.key))));
      }
      k_ = call.k;
      query_.knn = std::move(call.clause);
    }
    if (!conditions.empty()) {
      WINNOW_ASSIGN(query_.filter, build::And(std::move(conditions)));
    }
    return {};
  }

  // Here an alias wins over a column's name, and a number is a place in the select list.
  Result<Expression> BindSortValue(const Node& node) {
    const std::span<const SelectItem> items = scope_.aliases;
    for (std::size_t i = 0; node.kind == Node::Kind::kName && i < items.size(); ++i) {
      if (SameWord(items[i].alias, node.name())) return binder_.BindItem(i);
    }
    if (node.kind != Node::Kind::kLiteral || node.value.type() != Type::kInt) {
      return binder_.Bind(node);
    }
    const std::uint64_t place = static_cast<std::uint64_t>(node.value.integer()) - 1;
    if (place >= query_.outputs.size())
      return binder_.FailAt(node, "there is no such result column");
    // An item is bound afresh rather than copied, so that it counts against the limits.
    if (const std::optional<std::size_t> item = item_of_output_[place]) {
      return binder_.BindItem(*item);
    }
    return query_.outputs[place];
  }

  [[nodiscard]] bool NamesDistance(const Expression& value) const {
    return IsInput(value, scope_.schema->columns.size()) ||
           std::ranges::any_of(value.arguments, [&](auto& part) { return NamesDistance(part); });
  }

  static bool IsInput(const Expression& value, std::size_t input) {
    return value.kind == Expression::Kind::kInput && value.input == input;
  }

  Result<void> BindOrder() {
    for (const OrderItem& item : rows_.order) {
      WINNOW_ASSIGN(Expression value, BindSortValue(item.value));
      if (value.kind == Expression::Kind::kConstant) continue;
      const Collation collation = binder_.CollationFor(value);
      WINNOW_ASSIGN(value,
                    binder_.Within(item.value, build::OrderKey(std::move(value), collation)));
      query_.order.push_back(
          {std::move(value), item.descending, item.nulls_first.value_or(!item.descending)});
    }
    if (query_.order.empty() || scope_.aggregates != nullptr || !scope_.has_key) return {};

    // The engine is quickest with no order, which means by distance and then by key.
    std::vector<SortKey>& order = query_.order;
    const auto ascends_by = [](const SortKey& key, std::size_t input) {
      return IsInput(key.value, input) && !key.descending;
    };
    if (query_.knn &&
        std::ranges::none_of(order, [&](auto& key) { return NamesDistance(key.value); })) {
      order.insert(order.begin(), {DistanceInput(*scope_.schema)});
    }
    if (ascends_by(order.back(), scope_.schema->key) && (!query_.knn || order.size() > 1)) {
      order.pop_back();
    }
    if (order.size() == 1 && ascends_by(order[0], scope_.schema->columns.size())) order.clear();
    return {};
  }

  Result<void> BindOption(const Setting& option) {
    const std::string& name = option.name;
    if (name == "comment") return {};
    // The last three tune work whose answer is exact anyway.
    if (!IsOneOf(name, {"max_matches", "max_query_time", "cutoff", "threads",
                        "accurate_aggregation", "distinct_precision_threshold"})) {
      return Fail(ErrorCode::kUnsupported, "OPTION {} is not supported", Excerpt(name));
    }
    WINNOW_ASSIGN(const std::uint64_t number, binder_.Count(option.value, name));
    if (name == "max_query_time") bound_.time_ms_max = std::min(number, kTimeMsMax);
    if (name == "cutoff") {
      if (number != 0) return Fail(ErrorCode::kUnsupported, "OPTION cutoff is supported only as 0");
      bound_.wants_total = true;
    }
    if (name == "max_matches") {
      if (query_.offset >= number) {
        return Fail(ErrorCode::kInvalidInput, "the offset {} is not within max_matches={}",
                    query_.offset, number);
      }
      query_.limit = std::min(query_.limit.value_or(number), number - query_.offset);
    }
    return {};
  }

  Result<void> ChooseK() {
    if (!k_ && !query_.limit) return binder_.FailAt(*knn_node_, "here it needs a k or a LIMIT");
    if (!k_ && (!query_.aggregates.empty() || bound_.wants_total)) {
      return binder_.FailAt(*knn_node_, "it needs a k where rows are counted or aggregated");
    }
    std::uint64_t k = k_.value_or(0);
    if (query_.limit) {
      const std::uint64_t needed = std::max<std::uint64_t>(1, query_.offset + *query_.limit);
      bound_.k_is_lowered =
          needed < k && query_.order.empty() && query_.aggregates.empty() && !bound_.wants_total;
      if (!k_ || bound_.k_is_lowered) k = needed;
    }
    if (k > std::numeric_limits<std::uint32_t>::max()) {
      return binder_.FailAt(*knn_node_, fmt::format("{} rows are too many", WithCommas(k)));
    }
    query_.knn->options.k = static_cast<std::uint32_t>(k);
    return {};
  }

  Binder& binder_;
  Scope& scope_;
  const Selection& rows_;
  const TableView* table_;
  std::vector<const Node*> terms_;  // Those that AND joins in WHERE, but for knn().
  const Node* knn_node_ = nullptr;
  std::vector<std::optional<std::size_t>> item_of_output_;  // Unset for those of a star.
  std::optional<std::uint64_t> k_;
  BoundSelect bound_;
  Query& query_ = bound_.query;
};

}  // namespace

Result<BoundSelect> BindSelect(const Context& context, const Select& select,
                               const TableView* table) {
  const Variables& variables = context.session.variables;
  Binder binder(context);
  SelectBinder clauses(binder, select.from, table);
  binder.scope().has_key = !select.is_of_catalog;
  clauses.bound().time_ms_max = variables.select_ms_max;
  WINNOW_TRY(clauses.BindOutputs(select.items, false));
  std::optional<std::uint64_t> limit = variables.select_limit;
  if (!limit && select.has_default_limit && !select.is_of_catalog) limit = kDefaultLimit;
  WINNOW_TRY(clauses.BindClauses(limit));
  return std::move(clauses.bound());
}

Result<std::vector<ResultColumn>> DescribeSelect(const Context& context, const Select& select,
                                                 const TableView* table) {
  Binder binder(context);
  SelectBinder clauses(binder, select.from, table);
  WINNOW_TRY(clauses.BindOutputs(select.items, true));
  return std::move(clauses.bound().columns);
}

Result<BoundSelect> BindSelection(Binder& binder, const Selection& rows, const TableView& table) {
  if (std::ranges::count(rows.options, "max_matches", &Setting::name) > 0) {
    return Fail(ErrorCode::kUnsupported, "OPTION max_matches is only for SELECT; use LIMIT");
  }
  SelectBinder clauses(binder, rows, &table);
  WINNOW_TRY(clauses.BindClauses(std::nullopt));
  return std::move(clauses.bound());
}

}  // namespace winnow::sql
