#include "sql/bind_select.h"

#include "base/text.h"
#include "expr/build.h"
#include "expr/format.h"
#include "sql/bind_groups.h"
#include "sql/bind_search.h"
#include "sql/columns.h"
#include "sql/common/limits.h"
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

bool IsInput(const Expression& value, std::size_t input) {
  return value.kind == Expression::Kind::kInput && value.input == input;
}

bool NamesDistance(const Expression& value) {
  return IsInput(value, kDistanceInput) || std::ranges::any_of(value.arguments, NamesDistance);
}

bool HasAggregates(const Select& select) {
  const auto aggregates = [](const auto& item) { return Holds(item.value, IsAggregate); };
  return std::ranges::any_of(select.items, aggregates) || select.having;
}

class SelectBinder {
 public:
  SelectBinder(Binder& binder, const Selection& rows, const TableView* table)
      : binder_(binder),
        scope_(binder.scope()),
        rows_(rows),
        table_(table),
        search_(binder, rows, table, query_) {
    if (table == nullptr) return;
    scope_.schema = &table->schema();
    scope_.stored = table->definition;
    scope_.table = rows.alias.empty() ? rows.table : rows.alias;
  }

  Result<void> Declare(bool only_describing) { return search_.Declare(only_describing); }

  Result<void> BindResult(const Select& select, bool only_describing) {
    scope_.aliases = select.items;
    scope_.has_key = !select.is_of_catalog;
    if (table_ != nullptr && scope_.has_key) scope_.highlights = &query_.highlights;
    const GroupBy& groups = select.groups;
    if (table_ == nullptr && (!groups.keys.empty() || select.having || !select.facets.empty())) {
      return Fail(ErrorCode::kInvalidInput, "groups and facets need a FROM");
    }
    if (table_ != nullptr && (!groups.keys.empty() || HasAggregates(select))) {
      if (select.distinct) {
        return Fail(ErrorCode::kUnsupported, "SELECT DISTINCT of groups is not supported");
      }
      query_.grouping.emplace();
      if (Result<void> bound = BindKeys(groups.keys); !bound && !only_describing) return bound;
      scope_.grouping = &*query_.grouping;
    }
    WINNOW_TRY(BindOutputs(select.items, only_describing));
    if (only_describing) return {};
    if (select.distinct && table_ != nullptr) return GroupByOutputs();
    return query_.grouping ? BindGroupClauses(select) : Result<void>();
  }

  // After BindResult(), if there is one.
  Result<void> BindClauses(std::optional<std::uint64_t> default_limit, bool has_facets) {
    Grouping* const grouping = std::exchange(scope_.grouping, nullptr);
    WINNOW_TRY(search_.BindWhere());
    scope_.grouping = grouping;
    WINNOW_TRY(BindPage(rows_.page, default_limit));
    query_.grouping ? SettleGroups() : SettleOrder();
    scope_.grouping = nullptr;
    scope_.highlights = nullptr;

    for (const Setting& option : rows_.options) WINNOW_TRY(BindOption(option));
    const bool counts = query_.grouping || bound_.wants_total;
    WINNOW_ASSIGN(bound_.k_is_lowered,
                  search_.ChooseSizes({counts, !query_.order.empty() || has_facets}));
    bound_.defers_total = search_.IsPagedByTotal() && !query_.grouping;
    bound_.wants_total &= !query_.grouping;
    return {};
  }

  // The scope still has the scores of the statement's own query.
  Result<void> BindFacet(const Facet& facet, std::span<const SelectItem> aliases) {
    Grouping& grouping = query_.grouping.emplace();
    // A facet sees the statement's aliases, and then its own.
    std::vector<SelectItem> items(aliases.begin(), aliases.end());
    items.insert(items.end(), facet.items.begin(), facet.items.end());
    scope_.aliases = items;
    scope_.grouping = nullptr;
    for (const Node& key : facet.keys) WINNOW_TRY(AddKey(key, binder_.Bind(key)));
    for (std::size_t i = aliases.size(); i < items.size(); ++i) {
      WINNOW_ASSIGN(Expression value, binder_.BindItem(i));
      if (facet.keys.empty()) {
        WINNOW_TRY(AddKey(items[i].value, value));
        if (value.type == Type::kIntSet) value = GroupInput(grouping.keys.size() - 1, Type::kInt);
      }
      const std::string_view heading = HeadingOf(items[i], scope_.ColumnOf(value) != nullptr);
      WINNOW_TRY(AddOutput(heading, std::move(value)));
    }
    scope_.grouping = &grouping;
    if (facet.distinct) {
      WINNOW_ASSIGN(Expression count,
                    binder_.BindAggregate(*facet.distinct, Aggregate::Kind::kCountDistinct,
                                          &*facet.distinct));
      const std::string_view text = binder_.context().statement.TextOf(*facet.distinct);
      WINNOW_TRY(AddOutput(fmt::format("count(distinct {})", text), std::move(count)));
    }
    WINNOW_ASSIGN(const Expression count,
                  binder_.BindAggregate({}, Aggregate::Kind::kCountRows, nullptr));
    WINNOW_TRY(AddOutput("count(*)", count));
    WINNOW_TRY(BindPage(facet.page, kDefaultLimit));
    if (facet.page.order.empty()) query_.order.push_back({count, true});
    UseGroupKeys(query_);
    scope_.aliases = aliases;
    return {};
  }

  BoundSelect& bound() { return bound_; }

 private:
  // A column's name wins over an alias, and a number is a place in the select list.
  Result<void> BindKeys(std::span<const Node> keys) {
    for (const Node& key : keys) {
      if (key.kind != Node::Kind::kLiteral || key.value.type() != Type::kInt) {
        WINNOW_TRY(AddKey(key, binder_.Bind(key)));
        continue;
      }
      const std::uint64_t place = static_cast<std::uint64_t>(key.value.integer()) - 1;
      const auto is_star = [](const auto& item) { return item.value.kind == Node::Kind::kStar; };
      if (place >= scope_.aliases.size() || std::ranges::any_of(scope_.aliases, is_star)) {
        return binder_.FailAt(key, "there is no such result column");
      }
      WINNOW_TRY(AddKey(key, binder_.BindItem(place)));
    }
    return {};
  }

  Result<void> AddKey(const Node& node, Result<Expression> value) {
    if (!value) return Fail(value.error());
    WINNOW_ASSIGN(query_.grouping->keys.emplace_back(),
                  AsGroupKey(binder_, node, std::move(*value)));
    return {};
  }

  Result<void> GroupByOutputs() {
    query_.grouping.emplace();
    for (const Expression& output : query_.outputs) {
      if (output.type > Type::kJson) {
        return Fail(ErrorCode::kUnsupported, "SELECT DISTINCT of a {} is not supported",
                    NameOf(output.type));
      }
      WINNOW_TRY(AddKey({}, output));
    }
    return {};
  }

  Result<void> BindGroupClauses(const Select& select) {
    Grouping& grouping = *query_.grouping;
    if (const std::optional<Node>& rows = select.groups.rows_per_group) {
      WINNOW_ASSIGN(const std::uint64_t count, binder_.Count(*rows, "the N of GROUP N BY"));
      if (count == 0 || count > kRowsPerGroupMax) {
        return binder_.FailAt(
            *rows, fmt::format("a group gives 1 to {} rows", WithCommas(kRowsPerGroupMax)));
      }
      grouping.rows_per_group = static_cast<std::uint32_t>(count);
    }
    if (select.having) {
      scope_.prefers_aliases = true;
      WINNOW_ASSIGN(grouping.having, binder_.BindCondition(*select.having));
      scope_.prefers_aliases = false;
    }
    scope_.grouping = nullptr;
    WINNOW_ASSIGN(grouping.within, BindOrder(select.groups.within));
    scope_.grouping = &grouping;
    return {};
  }

  Result<void> BindOutputs(std::span<const SelectItem> items, bool only_describing) {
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
      const bool is_column = value && scope_.ColumnOf(*value) != nullptr;
      WINNOW_TRY(AddOutput(HeadingOf(item, is_column), value ? std::move(*value) : Expression()));
      item_of_output_.back() = i;
    }
    return {};
  }

  [[nodiscard]] std::string_view HeadingOf(const SelectItem& item, bool is_column) const {
    if (!item.alias.empty()) return item.alias;
    const bool is_name = item.value.kind == Node::Kind::kName ||
                         (item.value.kind == Node::Kind::kMember && is_column);
    return is_name ? item.value.name() : binder_.context().statement.TextOf(item.value);
  }

  Result<void> AddOutput(std::string_view name, Expression value) {
    if (bound_.columns.size() == kItemsMax) {
      return Fail(ErrorCode::kInvalidInput, "the limit of {} result columns is passed",
                  WithCommas(kItemsMax));
    }
    const Column* column = scope_.ColumnOf(value);
    const bool is_uint32 = column != nullptr && column->type == Type::kInt && FitsUint32(*column);
    const bool is_json = column != nullptr && value.type == Type::kJson;
    bound_.columns.push_back({Lower(Shortened(name, kHeadingBytesMax)),
                              is_json ? Type::kString : value.type, is_uint32, is_json});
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
    return AddOutput("@knn_dist", DistanceInput());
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

  Result<std::vector<SortKey>> BindOrder(std::span<const OrderItem> items) {
    std::vector<SortKey> order;
    for (const OrderItem& item : items) {
      WINNOW_ASSIGN(Expression value, BindSortValue(item.value));
      if (value.kind == Expression::Kind::kConstant) continue;
      const Collation collation = binder_.CollationFor(value);
      WINNOW_ASSIGN(value,
                    binder_.Within(item.value, build::OrderKey(std::move(value), collation)));
      order.push_back(
          {std::move(value), item.descending, item.nulls_first.value_or(!item.descending)});
    }
    return order;
  }

  Result<void> BindPage(const Page& page, std::optional<std::uint64_t> default_limit) {
    WINNOW_ASSIGN(query_.order, BindOrder(page.order));
    query_.limit = default_limit;
    if (page.limit) {
      WINNOW_ASSIGN(query_.limit, binder_.Count(*page.limit, "LIMIT"));
    }
    if (page.offset) {
      WINNOW_ASSIGN(query_.offset, binder_.Count(*page.offset, "OFFSET"));
    }
    return {};
  }

  // A group that shows a row shows its most relevant one, and is placed by that.
  void SettleGroups() {
    Grouping& grouping = *query_.grouping;
    if (grouping.keys.empty()) query_.order.clear();  // There is one row.
    const std::optional<SortKey> relevance = search_.Relevance();
    if (!UseGroupKeys(query_) || !relevance || !grouping.within.empty()) return;
    grouping.within = {*relevance};
    if (rows_.page.order.empty() && grouping.rows_per_group == 1) query_.order = {*relevance};
  }

  void SettleOrder() {
    std::vector<SortKey>& order = query_.order;
    const std::optional<SortKey> relevance = search_.Relevance();
    if (query_.fusion || !relevance) return;
    if (query_.knn.empty()) {
      if (rows_.page.order.empty()) order = {*relevance};
      return;
    }
    if (std::ranges::none_of(order, NamesDistance, &SortKey::value)) {
      order.insert(order.begin(), *relevance);
    }
    // No order means by distance and then by key, and lets k be lowered to the limit.
    const auto ascends_by = [](const SortKey& key, std::size_t input) {
      return IsInput(key.value, input) && !key.descending;
    };
    if (order.size() > 1 && ascends_by(order.back(), scope_.schema->key)) order.pop_back();
    if (order.size() == 1 && ascends_by(order[0], kDistanceInput)) order.clear();
  }

  Result<void> BindOption(const Setting& option) {
    const std::string& name = option.name;
    if (name == "comment" || SearchBinder::TakesOption(name)) return {};
    // The last two tune work whose answer is exact anyway.
    if (!IsOneOf(name, {"max_matches", "max_query_time", "cutoff", "threads",
                        "accurate_aggregation", "distinct_precision_threshold"})) {
      return Fail(ErrorCode::kUnsupported, "OPTION {} is not supported", Excerpt(name));
    }
    WINNOW_ASSIGN(const std::uint64_t number, binder_.Count(option.value, name));
    if (name == "max_query_time") bound_.time_ms_max = std::min(number, kTimeMsMax);
    if (name == "threads") bound_.threads_max = number;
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

  Binder& binder_;
  Scope& scope_;
  const Selection& rows_;
  const TableView* table_;
  std::vector<std::optional<std::size_t>> item_of_output_;  // Unset for those of a star.
  BoundSelect bound_;
  Query& query_ = bound_.query;
  SearchBinder search_;
};

}  // namespace

Result<BoundSelect> BindSelect(const Context& context, const Select& select,
                               const TableView* table) {
  const Variables& variables = context.session.variables;
  Binder binder(context);
  SelectBinder clauses(binder, select.from, table);
  BoundSelect& bound = clauses.bound();
  bound.time_ms_max = variables.select_ms_max;
  WINNOW_TRY(clauses.Declare(false));
  WINNOW_TRY(clauses.BindResult(select, false));
  std::optional<std::uint64_t> limit = variables.select_limit;
  if (!limit && select.has_default_limit && !select.is_of_catalog) limit = kDefaultLimit;
  WINNOW_TRY(clauses.BindClauses(limit, !select.facets.empty()));
  for (const Facet& facet : select.facets) {
    SelectBinder counts(binder, select.from, table);
    WINNOW_TRY(counts.BindFacet(facet, select.items));
    bound.facets.push_back(std::move(counts.bound()));
  }
  return std::move(bound);
}

Result<std::vector<ResultColumn>> DescribeSelect(const Context& context, const Select& select,
                                                 const TableView* table) {
  Binder binder(context);
  SelectBinder clauses(binder, select.from, table);
  WINNOW_TRY(clauses.Declare(true));
  WINNOW_TRY(clauses.BindResult(select, true));
  return std::move(clauses.bound().columns);
}

Result<BoundSelect> BindSelection(Binder& binder, const Selection& rows, const TableView& table) {
  for (const Setting& option : rows.options) {
    if (option.name != "max_matches" && option.name != "fusion_method") continue;
    return Fail(ErrorCode::kUnsupported, "OPTION {} is only for SELECT{}", option.name,
                option.name == "max_matches" ? "; use LIMIT" : "");
  }
  SelectBinder clauses(binder, rows, &table);
  WINNOW_TRY(clauses.Declare(false));
  WINNOW_TRY(clauses.BindClauses(std::nullopt, false));
  // Unless only some rows are wanted, there is no need to rank them.
  Query& query = clauses.bound().query;
  if (rows.page.order.empty() && !query.limit) query.order.clear();
  return std::move(clauses.bound());
}

}  // namespace winnow::sql
