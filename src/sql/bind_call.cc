// The functions that depend on the session or the query. All others are in expr/functions.h.
#include "base/random.h"
#include "expr/build.h"
#include "expr/format.h"
#include "sql/bind_groups.h"
#include "sql/bind_text.h"
#include "sql/binder.h"
#include "sql/words.h"

namespace winnow::sql {
namespace {

struct NamedOption {
  std::string_view name;
  Value value;
};

// The options that a function takes in braces, with their defaults, in the order of its arguments.
std::vector<NamedOption> OptionsOf(std::string_view function) {
  if (function == "geodist") return {{"in", Value::String("rad")}, {"out", Value::String("m")}};
  if (function == "histogram") return {{"hist_interval", {}}, {"hist_offset", Value::Int(0)}};
  return {};
}

Aggregate::Kind KindOfAggregate(const Node& call) {
  using enum Aggregate::Kind;
  if (call.name() == "count") {
    return call.arguments[0].kind == Node::Kind::kStar ? kCountRows : kCount;
  }
  if (call.name() == "count distinct") return kCountDistinct;
  if (call.name() == "group_concat") return kConcat;
  if (call.name() == "sum") return kSum;
  if (call.name() == "avg") return kAverage;
  return call.name() == "min" ? kMin : kMax;
}

Result<Expression> AsArgumentOf(Aggregate::Kind kind, Expression value) {
  if (kind == Aggregate::Kind::kCount) return value;
  if (kind == Aggregate::Kind::kConcat) return build::Cast(std::move(value), Type::kString);
  if (kind == Aggregate::Kind::kCountDistinct && value.type != Type::kNull &&
      value.type != Type::kVector) {
    return value;
  }
  const bool orders = kind == Aggregate::Kind::kMin || kind == Aggregate::Kind::kMax;
  if (value.type == Type::kJson) return build::Cast(std::move(value), Type::kDouble);
  if (value.type == Type::kNull || (value.type == Type::kBool && !orders)) {
    return build::Cast(std::move(value), Type::kInt);
  }
  if (HoldingOf(value.type) != Holding::kBytes || (orders && value.type == Type::kString)) {
    return value;
  }
  return Fail(ErrorCode::kInvalidInput, "it cannot take a value of the type {}",
              NameOf(value.type));
}

}  // namespace

bool IsAggregate(const Node& node) {
  return node.kind == Node::Kind::kCall && node.arguments.size() == 1 &&
         IsOneOf(node.name(),
                 {"count", "count distinct", "sum", "avg", "min", "max", "group_concat"});
}

Result<Expression> Binder::BindCall(const Node& node) {
  const std::string_view name = node.name();
  if (IsOneOf(name, {"knn_dist", "weight", "hybrid_score", "highlight"})) return BindOfRow(node);
  if (IsAggregate(node)) {
    if (scope_.grouping == nullptr) return FailAt(node, "an aggregate cannot stand here");
    return BindAggregate(node, KindOfAggregate(node), node.arguments.data());
  }
  if ((name == "groupby" || name == "facet") && node.arguments.empty()) {
    if (scope_.grouping == nullptr || scope_.grouping->keys.size() != 1) {
      return FailAt(node, "it needs groups by one key");
    }
    return GroupInput(0, scope_.grouping->keys[0].type());
  }
  if (name == "rand") return BindRandom(node);
  if (name == "knn") return FailAt(node, "knn() may be in WHERE, joined to the rest by AND");
  if (name == "match")
    return FailAt(node, "MATCH() may be in WHERE once, joined to the rest by AND");
  if (name == "any" || name == "all") {
    return FailAt(node, "it must be to the left of a comparison, IN or BETWEEN");
  }
  if (name == "snippet") {
    return Fail(ErrorCode::kUnsupported, "SNIPPET() is not supported; there is HIGHLIGHT()");
  }
  if (node.arguments.empty()) {
    if (std::optional<Value> value = SessionFunction(name)) return BindValue(std::move(*value));
  }

  const bool has_options =
      !node.arguments.empty() && node.arguments.back().kind == Node::Kind::kOptions;
  WINNOW_ASSIGN(std::vector<Expression> arguments,
                BindAll(std::span(node.arguments).first(node.arguments.size() - has_options)));
  if (has_options) WINNOW_TRY(BindNamedOptions(node, arguments));
  const Collation collation = CollationFor(arguments);
  Result<Expression> call = build::Call(name, std::move(arguments), collation);
  // To a client, kNotFound is a missing table.
  if (!call && call.error().code == ErrorCode::kNotFound) return FailAt(node, call.error().message);
  return Within(node, std::move(call));
}

std::optional<Value> Binder::SessionFunction(std::string_view name) const {
  if (name == "now" || name == "current_timestamp" || name == "unix_timestamp") {
    return Value::Int(context_.now);
  }
  if (name == "database" || name == "schema") return Value::String(context_.session.database);
  if (IsOneOf(name, {"user", "current_user", "session_user", "system_user"})) {
    const std::string& user = context_.handle.identity().user;
    return Value::String((user.empty() ? "anonymous" : user) + "@" + context_.handle.client());
  }
  if (name == "version") return Value::String(context_.engine.options.version);
  if (name == "connection_id") return Value::Int(context_.handle.id());
  if (name == "last_insert_id") return Value::String(context_.session.last_insert_ids);
  return std::nullopt;
}

// What a search says of a row.
Result<Expression> Binder::BindOfRow(const Node& node) {
  const std::string_view name = node.name();
  if (name != "highlight" && !node.arguments.empty()) return FailAt(node, "it takes no arguments");
  if (name == "weight" && !scope_.has_text) {
    return BindValue(scope_.ranker == Ranker::kOkapi ? Value::Double(1) : Value::Int(1));
  }
  if (name == "knn_dist" && !scope_.has_distance) return FailAt(node, "it needs knn() in WHERE");
  if (name == "hybrid_score" && !scope_.has_fusion) {
    return FailAt(node, "it needs OPTION fusion_method='rrf'");
  }
  if (name == "highlight" && scope_.highlights == nullptr) {
    return FailAt(node, "it can stand only in a SELECT of a stored table");
  }
  if (!scope_.has_row()) return FailAt(node, "it must be within an aggregate, as others are");
  if (name == "weight") return WeightInput(scope_.ranker);
  if (name == "knn_dist") return DistanceInput();
  if (name == "hybrid_score") return FusionScoreInput();
  WINNOW_ASSIGN(Highlight highlight, BindHighlight(*this, node));
  scope_.highlights->push_back(std::move(highlight));
  return HighlightInput(scope_.highlights->size() - 1);
}

Result<Expression> Binder::BindAggregate(const Node& call, Aggregate::Kind kind,
                                         const Node* argument) {
  Grouping* const grouping = scope_.grouping;
  Aggregate aggregate{kind, {}};
  if (kind != Aggregate::Kind::kCountRows) {
    scope_.grouping = nullptr;
    Result<Expression> value = Bind(*argument);
    scope_.grouping = grouping;
    if (!value) return value;
    if (kind == Aggregate::Kind::kCountDistinct) aggregate.collation = CollationFor(*value);
    WINNOW_ASSIGN(aggregate.argument, Within(call, AsArgumentOf(kind, std::move(*value))));
  }
  std::vector<Aggregate>& all = grouping->aggregates;
  const std::size_t place =
      std::ranges::find_if(all,
                           [&](const Aggregate& other) {
                             return other.kind == kind &&
                                    SameExpression(other.argument, aggregate.argument);
                           }) -
      all.begin();
  if (place == all.size()) all.push_back(std::move(aggregate));
  return GroupInput(grouping->keys.size() + place, all[place].type());
}

// It depends on its place in the text, so an alias of it has one value wherever that is used.
Result<Expression> Binder::BindRandom(const Node& node) {
  std::uint64_t seed = context_.seed + node.begin;
  if (node.arguments.size() > 1) return FailAt(node, "it takes a seed, or nothing");
  if (!node.arguments.empty()) {
    WINNOW_ASSIGN(seed, Count(node.arguments[0], "the seed of RAND()"));
  }
  Random random(seed);
  if (!scope_.has_row()) {
    return BindValue(Value::Double(random.Uniform()));
  }
  WINNOW_ASSIGN(Expression key, BindColumn(scope_.schema->key));
  return build::RandomOf(std::move(key), random.Next());
}

Result<void> Binder::BindNamedOptions(const Node& call, std::vector<Expression>& arguments) {
  std::vector<NamedOption> options = OptionsOf(call.name());
  for (const Node& given : call.arguments.back().arguments) {
    WINNOW_ASSIGN(Value value, SettingValue(given.arguments[0]));
    // Manticore's adaptive method is an approximation of the haversine.
    if (call.name() == "geodist" && given.name() == "method" &&
        IsOneOf(ToText(value), {"adaptive", "haversine"})) {
      continue;
    }
    const auto option = std::ranges::find(options, given.name(), &NamedOption::name);
    if (option == options.end()) return FailAt(given, "the function has no such option");
    option->value = std::move(value);
  }
  for (NamedOption& option : options) {
    if (option.value.is_null()) return FailAt(call, fmt::format("it needs {}", option.name));
    arguments.push_back(Expression::Constant(std::move(option.value)));
  }
  return {};
}

}  // namespace winnow::sql
