#include "doors/valkey/aggregation.h"

#include <algorithm>

#include "doors/valkey/reducers.h"
#include "expr/build.h"
#include "query/scratch_table.h"

namespace winnow::valkey {
namespace {

constexpr std::size_t kPropertiesMax = kColumnsMax - 2;

std::string_view WithoutAt(std::string_view name) {
  return name.substr(name.starts_with('@') ? 1 : 0);
}

void SendProperty(const Value& value, bool is_list, Reply& reply) {
  if (is_list)
    return reply.Bulks(value.is_null() ? std::vector<std::string>() : MembersOf(value.bytes()));
  if (value.type() == Type::kString) return reply.Bulk(value.bytes());
  if (value.type() == Type::kFloat) return reply.Bulk(DistanceText(value.real()));
  reply.Bulk(value.type() == Type::kDouble ? NumberText(value.real())
                                           : std::to_string(value.integer()));
}

}  // namespace

Result<void> Aggregation::Start(SearchPlan plan, bool adds_scores) {
  key_ = Expression::Input(keyspace::Index::kKeyColumn, Type::kString);
  for (auto& [alias, distance] : plan.distances) Define({alias, std::move(distance)});
  if (adds_scores) {
    WINNOW_TRY(options_.CheckScorer());
    WINNOW_ASSIGN(Expression score, plan.Score());
    Define({"__score", std::move(score)});
  }
  query_ = std::move(plan.query);
  return {};
}

void Aggregation::Define(Property property) {
  const auto known = std::ranges::find(properties_, property.name, &Property::name);
  (known != properties_.end() ? *known : properties_.emplace_back()) = std::move(property);
}

void Aggregation::Load(std::string_view source, std::string_view name) {
  source = WithoutAt(source);
  Property property{std::string(WithoutAt(name))};
  const auto known = std::ranges::find(properties_, source, &Property::name);
  const keyspace::Field* field = index_.FindField(source);
  if (known != properties_.end() && !known->source) {
    property.value = known->value;
  } else if (source == keyspace::kKeyColumnName) {
    property.value = *key_;
  } else if (field != nullptr && field->type != keyspace::FieldType::kVector) {
    property.value = Expression::Input(field->column, rows_.schema().columns[field->column].type);
  } else {
    property.source = source;
  }
  Define(std::move(property));
}

Result<void> Aggregation::EndLoading(std::string_view steps) {
  const auto load_unshown = [&](std::string_view name) {
    if (steps.find(name) == std::string_view::npos ||
        std::ranges::count(properties_, name, &Property::name) != 0)
      return;
    Load(name, name);
    properties_.back().is_shown = false;
  };
  load_unshown(keyspace::kKeyColumnName);
  for (const keyspace::Field& field : index_.fields) {
    if (field.type != keyspace::FieldType::kVector) load_unshown(field.alias);
  }
  const bool needs_keys = std::ranges::any_of(properties_, [&](const Property& property) {
    return property.source && steps.find('@' + property.name) != std::string_view::npos;
  });
  return needs_keys ? Materialize(steps) : Result<void>();
}

Result<Expression> Aggregation::Find(std::string_view name) {
  const auto found = std::ranges::find(properties_, name, &Property::name);
  if (found == properties_.end() || found->source)
    return Refuse("Property `{}` not loaded nor in schema", Shown(name));
  found->is_shown = true;
  return found->value;
}

// A whole argument may name a property that no expression could: `@price-range`, or `price`.
Result<Expression> Aggregation::Parse(std::string_view text) {
  if (std::ranges::count(properties_, WithoutAt(text), &Property::name) != 0)
    return Find(WithoutAt(text));
  return ParseStepExpression(
      text, [this](std::string_view name) { return Find(name); }, options_.parameters);
}

Result<void> Aggregation::Apply(Arguments& rest) {
  WINNOW_ASSIGN(const std::string_view text, rest.Word());
  WINNOW_ASSIGN(const std::string_view name, rest.Take("AS") ? rest.Word() : text);
  WINNOW_ASSIGN(Expression value, Parse(text));
  Define({std::string(name), std::move(value)});
  return {};
}

Result<void> Aggregation::Filter(Arguments& rest) {
  WINNOW_ASSIGN(const std::string_view text, rest.Word());
  // The engine would apply it before it takes the nearest.
  const bool follows_knn = !query_.grouping && !query_.knn.empty() && !query_.knn[0].radius;
  if (is_cut() || follows_knn) WINNOW_TRY(Materialize());
  WINNOW_ASSIGN(Expression condition, Parse(text));
  WINNOW_ASSIGN(condition, AsTruth(std::move(condition)));
  return Require(std::move(condition), query_.grouping ? query_.grouping->having : query_.filter);
}

Result<void> Aggregation::TakeReducer(Arguments& rest, Grouping& grouping,
                                      std::vector<Property>& results) {
  WINNOW_ASSIGN(const std::string_view function, rest.Word());
  WINNOW_ASSIGN(const Strings arguments, rest.Counted());
  const Schema& schema = rows_.schema();
  WINNOW_ASSIGN(Reducer reducer,
                Reducer::Of(
                    function, arguments, [this](std::string_view text) { return Parse(text); },
                    Expression::Input(schema.key, schema.key_column().type), results.size()));
  std::string name;
  for (const std::string_view argument : arguments) {
    name.append(name.empty() ? "" : ",")
        .append(call_.state.dialect.is_redis() ? WithoutAt(argument) : argument);
  }
  name = call_.state.dialect.is_redis()
             ? Lower(fmt::format("__generated_alias{}{}", function, name))
             : fmt::format("{}({})", function, name);
  if (rest.Take("AS")) {
    WINNOW_ASSIGN(name, rest.Word());
  }
  grouping.aggregates.push_back(std::move(reducer.aggregate));
  results.push_back({std::move(name), std::move(reducer.value), true, reducer.is_list});
  return {};
}

Result<void> Aggregation::GroupBy(Arguments& rest) {
  if (is_cut() || query_.grouping || !query_.order.empty()) WINNOW_TRY(Materialize());
  WINNOW_ASSIGN(const Strings names, rest.Counted());
  Grouping grouping;
  std::vector<Property> results;
  for (const std::string_view name : names) {
    WINNOW_ASSIGN(grouping.keys.emplace_back().value, Find(WithoutAt(name)));
    results.push_back(
        {std::string(WithoutAt(name)), GroupInput(results.size(), grouping.keys.back().type())});
  }
  while (results.size() <= kPropertiesMax && rest.Take("REDUCE"))
    WINNOW_TRY(TakeReducer(rest, grouping, results));
  query_.grouping = std::move(grouping);
  properties_.clear();
  for (Property& result : results) Define(std::move(result));
  key_.reset();
  loads_all_ = false;
  return {};
}

Result<void> Aggregation::SortBy(Arguments& rest) {
  if (is_cut()) WINNOW_TRY(Materialize());
  WINNOW_ASSIGN(const Strings words, rest.Counted());
  std::vector<SortKey> order;
  for (Arguments keys(words); !keys.empty();) {
    const std::string_view text = *keys.Word();
    const keyspace::Field* field = index_.FindField(WithoutAt(text));
    const bool is_binary = field != nullptr && field->is_case_sensitive;
    WINNOW_ASSIGN(Expression value, Parse(text));
    WINNOW_ASSIGN(value, build::OrderKey(std::move(value),
                                         is_binary ? Collation::kBinary : Collation::kIgnoreCase));
    order.push_back({std::move(value), !keys.Take("ASC") && keys.Take("DESC"), false});
  }
  query_.order.insert(query_.order.begin(), order.begin(), order.end());
  if (rest.Take("MAX")) {
    WINNOW_ASSIGN(const std::int64_t most, rest.Integer(0, kNever));
    if (most != 0) query_.limit = sort_max_ = most;
  }
  return {};
}

Result<void> Aggregation::Limit(Arguments& rest) {
  WINNOW_ASSIGN(const std::uint64_t offset, rest.Integer(0, kNever));
  WINNOW_ASSIGN(const std::uint64_t count, rest.Integer(0, kNever));
  if (query_.limit == std::exchange(sort_max_, {})) query_.limit.reset();
  const std::uint64_t there = query_.limit.value_or(kNever);
  query_.offset += std::min(offset, there);
  query_.limit = std::min(count, there - std::min(offset, there));
  return {};
}

Result<void> Aggregation::Run(bool reads_keys, const VisitRow& visit) {
  constexpr std::size_t kRowsReadTogether = 64;
  if (properties_.size() > kPropertiesMax)
    return Refuse("An aggregation may have {} properties", kPropertiesMax);
  for (const Property& property : properties_) query_.outputs.push_back(property.value);
  query_.outputs.push_back(key_.value_or(Expression()));
  WINNOW_ASSIGN(const auto cursor,
                Cursor::Open(rows_, std::exchange(query_, {}), call_.for_queries()));

  FoundDocument unread(index_, nullptr, options_.dialect);
  std::vector<Row> waiting;
  std::vector<std::string> names;
  const auto read_keys = [&] {
    return ForEachDocument(
        call_, index_, std::exchange(names, {}), options_.dialect,
        [&, rows = std::exchange(waiting, {})](std::size_t i, FoundDocument& document) mutable {
          return visit(rows[i], document);
        });
  };
  WINNOW_TRY(cursor->ForEachRow([&](const auto& columns, std::size_t i) -> Result<void> {
    Row row;
    row.reserve(columns.size() + 1);
    for (const Batch* column : columns) row.push_back(column->Get(i));
    if (!reads_keys) return visit(row, unread);
    names.emplace_back(row.back().bytes());
    waiting.push_back(std::move(row));
    return waiting.size() < kRowsReadTogether ? Result<void>() : read_keys();
  }));
  return read_keys();
}

Result<void> Aggregation::Materialize(std::string_view steps) {
  std::vector<Type> types;
  std::vector<std::size_t> read;
  for (const Property& property : properties_) {
    const bool is_read =
        property.source && steps.find('@' + property.name) != std::string_view::npos;
    if (is_read) read.push_back(types.size());
    types.push_back(property.value.type == Type::kNull ? Type::kString : property.value.type);
  }
  types.push_back(Type::kString);
  ScratchTable table(types, call_.session.memory());
  WINNOW_TRY(Run(!read.empty(), [&](Row& row, FoundDocument& document) -> Result<void> {
    for (const std::size_t i : read) {
      WINNOW_ASSIGN(const std::optional<std::string_view> text,
                    document.Find(*properties_[i].source));
      if (text) row[i] = Value::String(std::string(*text));
    }
    return table.Add(std::move(row));
  }));
  for (const std::size_t i : read) properties_[i].source.reset();
  for (std::size_t i = 0; i < properties_.size(); ++i)
    properties_[i].value = Expression::Input(i, types[i]);
  if (key_) key_ = Expression::Input(properties_.size(), Type::kString);
  rows_ = table.View();
  return {};
}

Result<void> Aggregation::Send() {
  const Dialect& dialect = call_.state.dialect;
  std::erase_if(properties_, [](const Property& property) { return !property.is_shown; });
  const bool reads_keys =
      loads_all_ || std::ranges::any_of(properties_, [](const Property& property) {
        return property.source.has_value();
      });
  Reservation memory(call_.session.memory(), MemoryUse::kQueries);
  ReplyList results(dialect);
  WINNOW_TRY(Run(reads_keys, [&](Row& row, FoundDocument& document) -> Result<void> {
    ReplyList pairs(dialect);
    for (std::size_t i = 0; i < properties_.size(); ++i) {
      const Property& property = properties_[i];
      WINNOW_ASSIGN(const std::optional<std::string_view> text,
                    property.source ? document.Find(*property.source) : std::nullopt);
      if (text) pairs.Named(property.name).Bulk(*text);
      if (!row[i].is_null() || property.is_list)
        SendProperty(row[i], property.is_list, pairs.Named(property.name));
    }
    if (loads_all_) {
      document.AddAll(pairs, [&](std::string_view name) {
        return std::ranges::count(properties_, name, &Property::name) != 0;
      });
    }
    Reply& result = results.Next();
    if (dialect.wants_maps()) result.Append("%2\r\n+values\r\n*0\r\n+extra_attributes\r\n");
    pairs.SendAsPairs(result);
    WINNOW_TRY(results.CheckSize());
    return memory.Resize(2 * results.text().size(), "the aggregation's reply");
  }));
  Reply& reply = call_.reply;
  if (dialect.wants_maps()) {
    SendAsMap(results.count(), results, reply);
  } else {
    reply.Array(1 + results.count());
    reply.Count(results.count());
    reply.Append(results.text());
  }
  return {};
}

}  // namespace winnow::valkey
