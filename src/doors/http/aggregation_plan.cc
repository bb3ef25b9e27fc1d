#include "doors/http/aggregation_plan.h"

#include <limits>

#include "base/ascii.h"
#include "doors/http/sort_keys.h"

namespace winnow::http {
namespace {

constexpr std::int64_t kDefaultBuckets = 20;

class Aggregator {
 public:
  explicit Aggregator(const Operands& operands) : operands_(operands) {}

  Result<void> Add(const Member& aggregation) {
    name_ = aggregation.key;
    WINNOW_ASSIGN(Keys outer, Keys::Of(aggregation.value));
    for (const std::string_view kind :
         {"terms", "histogram", "range", "date_range", "min", "max", "sum", "avg"}) {
      const std::optional<Json> given = outer.Take(kind);
      if (!given) continue;
      WINNOW_ASSIGN(Keys keys, Keys::Of(*given));
      WINNOW_ASSIGN(const Json field, keys.Need("field"));
      WINNOW_ASSIGN(field_, field.String());
      WINNOW_ASSIGN(subject_, operands_.Resolve(field));
      WINNOW_TRY(kind == "terms"           ? AddTerms(keys, outer.Take("sort"))
                 : kind == "histogram"     ? AddHistogram(keys)
                 : kind.ends_with("range") ? AddRanges(keys)
                                           : AddMetric(kind));
      WINNOW_TRY(keys.Finish());
      WINNOW_TRY(CheckGrowth(plan.facets.text.size() + plan.columns.text.size(), *given));
      return outer.Finish();
    }
    WINNOW_TRY(outer.Finish());
    return aggregation.value.Refuse("it needs terms, histogram, range, min, max, sum or avg");
  }

  AggregationPlan plan;

 private:
  static Result<bool> IsKeyed(Keys& keys) {
    const std::optional<Json> keyed = keys.Take("keyed");
    return keyed ? keyed->Switch() : false;
  }

  Result<Sql> BucketOrder(const std::optional<Json>& sort) const {
    Sql order;
    if (sort) {
      WINNOW_ASSIGN(const std::vector<RequestedSort> keys, ReadSortKeys(*sort));
      for (const RequestedSort& key : keys) {
        const bool is_count = IsOneOf(key.name, {"count(*)", "_count"});
        if (!key.member.empty() || !(is_count || IsOneOf(key.name, {field_, "_key", "facet()"}))) {
          return key.place.Refuse("buckets sort by their field, or by count(*)");
        }
        order.Then(", ") << (is_count ? "COUNT(*)" : "`@key`") << key.direction;
      }
    }
    return order.empty() ? Sql("COUNT(*) DESC") : order;
  }

  Result<void> AddTerms(Keys& keys, const std::optional<Json>& sort) {
    const std::optional<Json> size = keys.Take("size");
    WINNOW_ASSIGN(const std::int64_t count, size ? size->Count() : kDefaultBuckets);
    WINNOW_ASSIGN(const Sql order, BucketOrder(sort));
    plan.facets << " FACET " << subject_ << " AS `@key` ORDER BY " << order << " LIMIT "
                << Value::Int(count);
    plan.buckets.push_back({name_});
    return {};
  }

  Result<void> AddHistogram(Keys& keys) {
    WINNOW_ASSIGN(const Json interval, keys.Need("interval"));
    WINNOW_ASSIGN(Value width, interval.Number());
    const std::optional<Json> offset = keys.Take("offset");
    WINNOW_ASSIGN(Value start, offset ? offset->Number() : Value::Int(0));
    WINNOW_ASSIGN(const bool is_keyed, IsKeyed(keys));
    plan.facets << " FACET HISTOGRAM(" << subject_ << ", {hist_interval=" << std::move(width)
                << ", hist_offset=" << std::move(start) << "}) AS `@key` ORDER BY `@key` ASC LIMIT "
                << Value::Int(std::numeric_limits<std::int64_t>::max());
    plan.buckets.push_back({name_, is_keyed});
    return {};
  }

  // They may overlap, so they are not groups.
  Result<void> AddRanges(Keys& keys) {
    WINNOW_ASSIGN(const Json given, keys.Need("ranges"));
    WINNOW_ASSIGN(const std::vector<Json> ranges, given.List());
    if (ranges.empty()) return given.Refuse("it is empty");
    Summary& summary = plan.summaries.emplace_back(Summary{name_, {}});
    WINNOW_ASSIGN(summary.is_keyed, IsKeyed(keys));
    for (const Json& one : ranges) {
      WINNOW_ASSIGN(Keys bounds, Keys::Of(one));
      const Summary::Range range{bounds.Take("from"), bounds.Take("to")};
      WINNOW_TRY(bounds.Finish());
      plan.columns.Then(", ") << "COUNT(IF(" << subject_ << " IS NOT NULL";
      for (const auto& [bound, symbol] : {std::pair{range.from, " >= "}, {range.to, " < "}}) {
        if (!bound) continue;
        WINNOW_ASSIGN(Value value, bound->Scalar());
        plan.columns << " AND " << subject_ << symbol << std::move(value);
      }
      plan.columns << ", 1, NULL))";
      summary.ranges.push_back(range);
      WINNOW_TRY(CheckGrowth(plan.columns.text.size(), one));
    }
    return {};
  }

  Result<void> AddMetric(std::string_view function) {
    plan.columns.Then(", ") << function << "(" << subject_ << ")";
    plan.summaries.push_back({name_, {}});
    return {};
  }

  const Operands& operands_;
  // Of the one that is being added.
  std::string name_;
  std::string field_;
  std::string subject_;
};

void WriteRange(const Summary::Range& range, bool is_keyed, const Value& count, JsonWriter& json) {
  const auto text = [](const std::optional<Json>& bound) {
    std::string scratch;
    return std::string(bound ? JsonText(bound->text(), scratch) : "*");
  };
  const std::string key = text(range.from) + "-" + text(range.to);
  is_keyed ? json.Key(key).Object() : json.Object().Key("key").String(key);
  if (range.from) json.Key("from").Raw(range.from->text());
  if (range.to) json.Key("to").Raw(range.to->text());
  json.Key("doc_count").Integer(count.integer()).Close();
}

}  // namespace

Result<AggregationPlan> PlanAggregations(const Json& given, const Operands& operands) {
  WINNOW_ASSIGN(const std::vector<Member> members, given.Members());
  Aggregator aggregator(operands);
  for (const Member& member : members) WINNOW_TRY(aggregator.Add(member));
  return std::move(aggregator.plan);
}

void WriteSummaries(std::span<const Summary> summaries, std::span<const Value> row,
                    JsonWriter& json) {
  const Value* next = row.data();
  for (const Summary& summary : summaries) {
    json.Key(summary.name).Object();
    if (summary.ranges.empty()) {
      Batch cell;
      cell.Reset(next->type(), 1);
      cell.Point(0, *next++);
      json.Key("value").Cell(cell, 0).Close();
      continue;
    }
    summary.is_keyed ? json.Key("buckets").Object() : json.Key("buckets").Array();
    for (const auto& range : summary.ranges) WriteRange(range, summary.is_keyed, *next++, json);
    json.Close().Close();
  }
}

}  // namespace winnow::http
