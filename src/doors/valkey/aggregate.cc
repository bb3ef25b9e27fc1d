// FT.AGGREGATE. Its options and loads may stand anywhere among its steps.
#include "doors/valkey/aggregation.h"
#include "doors/valkey/index_access.h"

namespace winnow::valkey {
namespace {

constexpr std::size_t kStepsMax = 256;

struct AggregateStep {
  Result<void> (Aggregation::*add)(Arguments&);
  Arguments arguments;
};

struct AggregateRequest {
  static Result<AggregateRequest> Parse(Arguments rest);
  Result<void> TakeLoad(Arguments& rest);
  Result<void> TakeStep(Arguments& rest);

  QueryOptions options;
  bool adds_scores = false;
  bool loads_all = false;
  std::vector<std::pair<std::string_view, std::string_view>> loads;  // And as what.
  std::vector<AggregateStep> steps;
  std::string steps_text;
};

Result<void> AggregateRequest::TakeLoad(Arguments& rest) {
  if (rest.Take("*")) {
    loads_all = true;
    return {};
  }
  WINNOW_ASSIGN(const Strings words, rest.Counted());
  for (Arguments names(words); !names.empty();) {
    auto& [source, name] = loads.emplace_back();
    name = source = *names.Word();
    if (names.Take("AS")) {
      WINNOW_ASSIGN(name, names.Word());
    }
  }
  if (loads.size() > kColumnsMax) return Refuse("LOAD takes at most {} fields", kColumnsMax);
  return {};
}

// It only finds where the step ends.
Result<void> AggregateRequest::TakeStep(Arguments& rest) {
  const auto skip_if = [&](std::string_view keyword) -> Result<void> {
    if (rest.Take(keyword)) WINNOW_TRY(rest.Word());
    return {};
  };
  if (rest.Take("APPLY")) {
    steps.push_back({&Aggregation::Apply, rest});
    WINNOW_TRY(rest.Word());
    WINNOW_TRY(skip_if("AS"));
  } else if (rest.Take("FILTER")) {
    steps.push_back({&Aggregation::Filter, rest});
    WINNOW_TRY(rest.Word());
  } else if (rest.Take("LIMIT")) {
    steps.push_back({&Aggregation::Limit, rest});
    WINNOW_TRY(rest.Word());
    WINNOW_TRY(rest.Word());
  } else if (rest.Take("SORTBY")) {
    steps.push_back({&Aggregation::SortBy, rest});
    WINNOW_TRY(rest.Counted());
    WINNOW_TRY(skip_if("MAX"));
  } else if (rest.Take("GROUPBY")) {
    steps.push_back({&Aggregation::GroupBy, rest});
    WINNOW_TRY(rest.Counted());
    while (rest.Take("REDUCE")) {
      WINNOW_TRY(rest.Word());
      WINNOW_TRY(rest.Counted());
      WINNOW_TRY(skip_if("AS"));
    }
  } else {
    return IsOneOf(rest.front(), {"withcursor", "withschema"}) ? rest.Unsupported()
                                                               : rest.Unexpected();
  }
  if (steps.size() > kStepsMax) return Refuse("An aggregation may have {} steps", kStepsMax);
  for (Arguments own = steps.back().arguments; own.size() > rest.size();)
    steps_text.append(*own.Word()).append(" ");
  return {};
}

Result<AggregateRequest> AggregateRequest::Parse(Arguments rest) {
  AggregateRequest request;
  while (!rest.empty()) {
    WINNOW_ASSIGN(const bool is_shared, request.options.Take(rest));
    if (is_shared || rest.Take("WITHCOUNT")) continue;
    if (rest.Take("ADDSCORES")) {
      request.adds_scores = true;
    } else {
      WINNOW_TRY(rest.Take("LOAD") ? request.TakeLoad(rest) : request.TakeStep(rest));
    }
  }
  return request;
}

}  // namespace

Result<void> AggregateRows(Call& call) {
  WINNOW_ASSIGN(const keyspace::SharedIndex index, IndexOf(call));
  WINNOW_ASSIGN(AggregateRequest request, AggregateRequest::Parse(call.From(3)));
  WINNOW_ASSIGN(const ParsedQuery parsed,
                ParseQuery(call.args[2], *index, request.options.parameters, call.limits()));
  WINNOW_ASSIGN(SearchPlan plan, SearchPlan::Of(parsed, *index, request.options));
  WINNOW_ASSIGN(TableView rows, AwaitRows(call, *index, request.options.timeout_ms));
  plan.Count(call.shared.searches);

  Aggregation aggregation(call, *index, request.options, std::move(rows));
  WINNOW_TRY(aggregation.Start(std::move(plan), request.adds_scores));
  if (request.loads_all) aggregation.LoadAll();
  for (const auto& [source, name] : request.loads) aggregation.Load(source, name);
  WINNOW_TRY(aggregation.EndLoading(request.steps_text));
  for (AggregateStep& step : request.steps) WINNOW_TRY((aggregation.*step.add)(step.arguments));
  return aggregation.Send();
}

}  // namespace winnow::valkey
