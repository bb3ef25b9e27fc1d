#include "doors/http/search_plan.h"

#include <algorithm>
#include <limits>

#include "base/ascii.h"
#include "doors/http/conditions.h"
#include "doors/http/highlight_plan.h"
#include "doors/http/sort_keys.h"
#include "doors/http/source_plan.h"

namespace winnow::http {
namespace {

constexpr std::int64_t kDefaultHits = 20;

Result<Value> OptionValue(const Json& given) {
  WINNOW_ASSIGN(Value value, given.Scalar());
  return value.type() == Type::kBool ? Value::Int(value.integer()) : std::move(value);
}

// name=value, or name=(a=1, b=2) from an object. SQL knows which there are.
Result<void> AddOption(const Member& option, bool may_nest, Sql& list) {
  WINNOW_ASSIGN(const std::string name, Quoted(option.key, option.value));
  list.Then(", ") << name << "=";
  if (option.value.kind() != JsonKind::kObject || !may_nest) {
    WINNOW_ASSIGN(Value value, OptionValue(option.value));
    list << std::move(value);
    return {};
  }
  WINNOW_ASSIGN(const std::vector<Member> members, option.value.Members());
  Sql inner;
  for (const Member& member : members) WINNOW_TRY(AddOption(member, false, inner));
  list << "(" << inner << ")";
  return {};
}

Result<Sql> KnnTarget(Keys& keys, const Json& leg) {
  const std::optional<Json> vector = keys.Take("query_vector", "query");
  const std::optional<Json> id = keys.Take("doc_id");
  if (vector.has_value() == id.has_value()) {
    return leg.Refuse("it needs either \"query_vector\" or \"doc_id\"");
  }
  if (id) {
    WINNOW_ASSIGN(Value key, id->Scalar());
    return Sql() << std::move(key);
  }
  if (vector->kind() != JsonKind::kArray) {
    return vector->Refuse("expected an array of numbers; the server makes no embeddings");
  }
  return Sql("(") << Value::OfBytes(Type::kJson, std::string(vector->text())) << ")";
}

class SearchPlanner {
 public:
  SearchPlanner(Keys keys, const TableColumns* columns)
      : keys_(std::move(keys)), columns_(columns) {}

  Result<SearchPlan> Plan() {
    WINNOW_ASSIGN(const Json table, keys_.Need("table", "index"));
    WINNOW_ASSIGN(const std::string name, table.String());
    WINNOW_ASSIGN(plan_.table, Quoted(name, table));
    WINNOW_TRY(ReadExpressions());
    WINNOW_TRY(ReadWindow());
    WINNOW_TRY(ReadOptions());
    AggregationPlan aggregations;
    if (const std::optional<Json> given = keys_.Take("aggs", "aggregations")) {
      WINNOW_ASSIGN(aggregations, PlanAggregations(*given, operands_));
    }
    summarizes_ = !aggregations.columns.empty();
    if (summarizes_ && Option("fusion_method") && !Option("window_size")) {
      return Option("fusion_method")
          ->Refuse("with range, min, max, sum or avg, it needs window_size");
    }
    WINNOW_ASSIGN(const Sql rows, ReadRows());
    WINNOW_TRY(ReadOutputs());
    WINNOW_ASSIGN(const Sql order, ReadOrder());
    WINNOW_ASSIGN(const bool wants_total, ReadSwitches());
    WINNOW_TRY(keys_.Finish());

    if (summarizes_) {
      plan_.summarize << "SELECT " << aggregations.columns << rows;
      if (!options_.empty()) plan_.summarize << " OPTION " << options_;
    }
    // A fusion counts its rows anyway.
    if (wants_total && !Option("cutoff") && !lacks_k_ && !fuses_) options_.Then(", ") << "cutoff=0";
    plan_.select << "SELECT " << outputs_ << rows << order << " LIMIT " << Value::Int(limit_)
                 << " OFFSET " << Value::Int(offset_);
    if (!options_.empty()) plan_.select << " OPTION " << options_;
    plan_.select << aggregations.facets;
    plan_.buckets = std::move(aggregations.buckets);
    plan_.summaries = std::move(aggregations.summaries);
    plan_.warning = conditions_.warning();
    return std::move(plan_);
  }

 private:
  [[nodiscard]] Value RowsNeeded() const {
    const std::int64_t room = std::numeric_limits<std::int64_t>::max() - offset_;
    return Value::Int(std::max<std::int64_t>(1, offset_ + std::min(limit_, room)));
  }

  Result<std::vector<Member>> TakeMembers(std::string_view key) {
    const std::optional<Json> given = keys_.Take(key);
    return given ? given->Members() : std::vector<Member>();
  }

  Result<void> ReadExpressions() {
    WINNOW_ASSIGN(const std::vector<Member> expressions, TakeMembers("expressions"));
    for (const Member& one : expressions) WINNOW_TRY(operands_.Define(one.key, one.value));
    WINNOW_ASSIGN(const std::vector<Member> scripts, TakeMembers("script_fields"));
    for (const Member& one : scripts) {
      Json source = one.value;
      for (const char* key : {"script", "inline"}) {
        WINNOW_ASSIGN(Keys wrapper, Keys::Of(source));
        WINNOW_ASSIGN(source, wrapper.Need(key));
        WINNOW_TRY(wrapper.Finish());
      }
      WINNOW_TRY(operands_.Define(one.key, source));
    }
    return {};
  }

  Result<void> ReadWindow() {
    if (const std::optional<Json> limit = keys_.Take("limit", "size")) {
      WINNOW_ASSIGN(limit_, limit->Count());
    }
    if (const std::optional<Json> offset = keys_.Take("offset", "from")) {
      WINNOW_ASSIGN(offset_, offset->Count());
    }
    if (const std::optional<Json> most = keys_.Take("max_matches")) {
      WINNOW_ASSIGN(const std::int64_t count, most->Count());
      options_.Then(", ") << "max_matches=" << Value::Int(count);
    }
    return {};
  }

  Result<void> ReadOptions() {
    WINNOW_ASSIGN(given_options_, TakeMembers("options"));
    std::erase_if(given_options_, [](const Member& option) {
      return option.value.kind() == JsonKind::kNull || option.value.text() == "{}";
    });
    for (const Member& option : given_options_) WINNOW_TRY(AddOption(option, true, options_));
    fuses_ = Option("fusion_method").has_value();
    return {};
  }

  [[nodiscard]] std::optional<Json> Option(std::string_view name) const {
    for (const Member& option : given_options_) {
      if (SameWord(option.key, name)) return option.value;
    }
    return std::nullopt;
  }

  // Returns whether the total is to be exact.
  Result<bool> ReadSwitches() {
    // Every hit has its score.
    if (const std::optional<Json> scores = keys_.Take("track_scores")) WINNOW_TRY(scores->Switch());
    if (const std::optional<Json> profile = keys_.Take("profile")) {
      WINNOW_ASSIGN(const bool is_on, profile->Switch());
      if (is_on) return profile->Refuse("it is not supported; /sql has EXPLAIN ANALYZE");
    }
    const std::optional<Json> total = keys_.Take("track_total_hits");
    return total ? total->Switch() : true;
  }

  Result<Sql> ReadKnnOptions(Keys& keys) {
    Sql options;
    const std::optional<Json> k = keys.Take("k");
    if (k) {
      WINNOW_ASSIGN(const std::int64_t count, k->Count());
      options << "k=" << Value::Int(count);
    } else if (summarizes_ && !fuses_) {
      options << "k=" << RowsNeeded();
    }
    lacks_k_ = lacks_k_ || !k;
    for (const char* name :
         {"ef", "oversampling", "rescore", "fullscan", "prefilter", "early_termination"}) {
      const std::optional<Json> given = keys.Take(name);
      if (!given) continue;
      WINNOW_ASSIGN(Value value, OptionValue(*given));
      options.Then(", ") << name << "=" << std::move(value);
    }
    return options;
  }

  // Its filter is added to `all`.
  Result<Sql> ReadKnn(const Json& leg, bool is_alone, Condition& all) {
    WINNOW_ASSIGN(Keys keys, Keys::Of(leg));
    WINNOW_ASSIGN(const Json field, keys.Need("field"));
    WINNOW_ASSIGN(const std::string column, operands_.Resolve(field));
    WINNOW_ASSIGN(const Sql target, KnnTarget(keys, leg));
    WINNOW_ASSIGN(const Sql options, ReadKnnOptions(keys));
    Sql call("knn(" + column + ", ");
    call << target;
    if (!options.empty()) call << ", {" << options << "}";
    call << ")";
    if (const std::optional<Json> name = keys.Take("name")) {
      WINNOW_ASSIGN(const std::string text, name->String());
      WINNOW_ASSIGN(const std::string alias, Quoted(text, *name));
      if (fuses_) call << " AS " << alias;
    }
    if (const std::optional<Json> filter = keys.Take("filter")) {
      WINNOW_ASSIGN(const Condition own, conditions_.Read(*filter));
      if (!is_alone || (fuses_ && !own.texts.empty())) {
        return filter->Refuse("the legs of a fusion share their filters; put this in \"query\"");
      }
      all.Add(own);
    }
    WINNOW_TRY(keys.Finish());
    return call;
  }

  // FROM and WHERE.
  Result<Sql> ReadRows() {
    Condition all;
    if (const std::optional<Json> query = keys_.Take("query")) {
      WINNOW_ASSIGN(all, conditions_.Read(*query));
    }
    Sql legs;
    if (const std::optional<Json> knn = keys_.Take("knn")) {
      WINNOW_ASSIGN(const std::vector<Json> list, knn->List());
      if (list.size() > 1 && !fuses_) {
        return knn->Refuse("several need \"options\": {\"fusion_method\": \"rrf\"}");
      }
      for (const Json& leg : list) {
        WINNOW_ASSIGN(const Sql call, ReadKnn(leg, list.size() == 1, all));
        legs.Then(" AND ") << call;
      }
    }
    has_knn_ = !legs.empty();
    Sql where;
    if (!all.texts.empty()) {
      const std::optional<Json> mode = Option("boolean_mode");
      if (mode && !conditions_.IsLoneQueryString(all)) {
        return mode->Refuse("it is for a lone query_string; match has \"operator\"");
      }
      WINNOW_ASSIGN(Value text, conditions_.TextOf(all));
      where << "MATCH(" << std::move(text) << (fuses_ ? ") AS `query`" : ")");
      if (conditions_.negates()) options_.Then(", ") << "not_terms_only_allowed=1";
    }
    if (has_knn_) where.Then(" AND ") << legs;
    if (!all.filter.empty()) where.Then(" AND ") << all.filter;
    return Sql(" FROM " + plan_.table) << (where.empty() ? "" : " WHERE ") << where;
  }

  std::size_t AddOutput(const Sql& output) {
    outputs_.Then(", ") << output;
    return plan_.columns_before_star++;
  }

  const TableColumns& Columns() {
    plan_.needs_columns = columns_ == nullptr;
    return columns_ == nullptr ? no_columns_ : *columns_;
  }

  Result<void> ReadOutputs() {
    HitLayout& layout = plan_.layout;
    layout.id = AddOutput(Sql("id"));
    layout.score = AddOutput(Sql("weight()"));
    if (has_knn_) layout.distance = AddOutput(Sql("knn_dist()"));
    if (fuses_) layout.hybrid_score = AddOutput(Sql("hybrid_score()"));
    if (const std::optional<Json> given = keys_.Take("highlight")) {
      WINNOW_ASSIGN(std::vector<FieldHighlight> calls, PlanHighlights(*given, {}));
      if (calls.empty()) {
        WINNOW_ASSIGN(calls, PlanHighlights(*given, Columns().fields));
      }
      for (const auto& [field, call] : calls) layout.highlights.push_back({field, AddOutput(call)});
    }
    // All of them, since each may use those before it.
    const std::size_t first_defined = plan_.columns_before_star;
    for (const Operands::Defined& one : operands_.defined()) {
      layout.source.push_back({one.name, AddOutput(Sql(one.expression) << " AS " << one.alias)});
    }
    if (const std::optional<Json> source = keys_.Take("_source")) {
      return ReadSource(*source, first_defined);
    }
    outputs_ << ", *";
    return {};
  }

  Result<void> ReadSource(const Json& given, std::size_t first_defined) {
    WINNOW_ASSIGN(const SourceRules rules, SourceRules::Of(given));
    std::vector<std::string> available;
    if (rules.needs_columns()) available = Columns().stored;
    for (const Operands::Defined& one : operands_.defined()) available.push_back(one.name);
    std::vector<HitLayout::Named>& source = plan_.layout.source;
    source.clear();
    for (const std::string& name : rules.Pick(available)) {
      if (const Operands::Defined* own = operands_.Find(name)) {
        source.push_back({name, first_defined + (own - operands_.defined().data())});
        continue;
      }
      const bool is_column = std::ranges::count(available, name) > 0;
      WINNOW_ASSIGN(std::string value,
                    is_column ? Quoted(name, given) : operands_.Resolve(name, given));
      source.push_back({name, AddOutput(Sql(std::move(value)))});
    }
    return {};
  }

  Result<Sql> ReadOrder() {
    Sql order;
    const std::optional<Json> sort = keys_.Take("sort");
    if (!sort) return order;
    WINNOW_ASSIGN(const std::vector<RequestedSort> keys, ReadSortKeys(*sort));
    for (const RequestedSort& key : keys) {
      const Operands::Defined* own = operands_.Find(key.name);
      WINNOW_ASSIGN(const std::string value,
                    own != nullptr ? own->alias : operands_.Resolve(key.name, key.place));
      order << (order.empty() ? " ORDER BY " : ", ")
            << (key.member.empty() ? value : fmt::format("{}({})", key.member, value))
            << key.direction;
    }
    return order;
  }

  Keys keys_;
  const TableColumns* const columns_;
  const TableColumns no_columns_;
  Operands operands_;
  ConditionReader conditions_{operands_, false};
  SearchPlan plan_;
  Sql outputs_;
  std::vector<Member> given_options_;
  Sql options_;
  std::int64_t limit_ = kDefaultHits;
  std::int64_t offset_ = 0;
  bool fuses_ = false;
  bool summarizes_ = false;
  bool has_knn_ = false;
  bool lacks_k_ = false;  // So there are only as many rows as were asked for.
};

}  // namespace

Result<SearchPlan> PlanSearch(const Json& request, const TableColumns* columns) {
  WINNOW_ASSIGN(Keys keys, Keys::Of(request));
  return SearchPlanner(std::move(keys), columns).Plan();
}

}  // namespace winnow::http
