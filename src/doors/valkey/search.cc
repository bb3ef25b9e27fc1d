// FT.SEARCH.
#include "doors/valkey/documents.h"
#include "doors/valkey/index_access.h"
#include "doors/valkey/search_plan.h"
#include "expr/build.h"
#include "keyspace/document.h"

namespace winnow::valkey {
namespace {

using keyspace::Field;

struct SearchRequest {
  static Result<SearchRequest> Parse(Arguments rest, const keyspace::Index& index);
  Result<void> TakeReturned(Arguments& rest);
  Result<void> TakeFilter(Arguments& rest, const keyspace::Index& index);

  QueryOptions options;
  std::int64_t offset = 0;
  std::int64_t limit = 10;
  bool has_content = true;
  bool has_scores = false;
  bool has_sort_keys = false;
  std::vector<std::pair<std::string_view, std::string_view>> returned;  // And as what. Empty: all.
  bool returns_nothing = false;
  std::optional<std::string_view> sort_by;
  bool is_descending = false;
  std::optional<Strings> in_keys;
  std::vector<QueryNode> filters;
};

Result<void> SearchRequest::TakeReturned(Arguments& rest) {
  WINNOW_ASSIGN(const Strings words, rest.Counted());
  returned.clear();
  returns_nothing = words.empty();
  for (Arguments names(words); !names.empty();) {
    auto& [name, shown] = returned.emplace_back();
    shown = name = *names.Word();
    if (names.Take("AS")) {
      WINNOW_ASSIGN(shown, names.Word());
    }
  }
  return {};
}

Result<void> SearchRequest::TakeFilter(Arguments& rest, const keyspace::Index& index) {
  WINNOW_ASSIGN(const std::string_view name, rest.Word());
  QueryNode& range = filters.emplace_back(
      QueryNode{.kind = QueryNode::Kind::kRange, .field = index.FindField(name)});
  if (range.field == nullptr || range.field->type != keyspace::FieldType::kNumeric) {
    return Refuse("FILTER: `{}` is not a numeric field", Shown(name));
  }
  for (const bool is_low : {true, false}) {
    WINNOW_ASSIGN(const std::string_view bound, rest.Word());
    bool& excludes = is_low ? range.excludes_low : range.excludes_high;
    excludes = bound.starts_with('(');
    double& number = is_low ? range.low : range.high;
    WINNOW_ASSIGN(number, keyspace::ParseNumeric(bound.substr(excludes ? 1 : 0)));
  }
  return {};
}

Result<SearchRequest> SearchRequest::Parse(Arguments rest, const keyspace::Index& index) {
  SearchRequest request;
  while (!rest.empty()) {
    WINNOW_ASSIGN(const bool is_shared, request.options.Take(rest));
    if (is_shared) continue;
    if (rest.Take("LIMIT")) {
      WINNOW_ASSIGN(request.offset, rest.Integer(0, kNever));
      WINNOW_ASSIGN(request.limit, rest.Integer(0, kNever));
    } else if (rest.Take("NOCONTENT")) {
      request.has_content = false;
    } else if (rest.Take("WITHSCORES")) {
      request.has_scores = true;
    } else if (rest.Take("WITHSORTKEYS")) {
      request.has_sort_keys = true;
    } else if (rest.Take("RETURN")) {
      WINNOW_TRY(request.TakeReturned(rest));
    } else if (rest.Take("SORTBY")) {
      WINNOW_ASSIGN(request.sort_by, rest.Word());
      request.is_descending = !rest.Take("ASC") && rest.Take("DESC");
    } else if (rest.Take("INKEYS")) {
      WINNOW_ASSIGN(request.in_keys, rest.Counted());
    } else if (rest.Take("FILTER")) {
      WINNOW_TRY(request.TakeFilter(rest, index));
    } else if (IsOneOf(rest.front(), {"language", "nostopwords", "highlight", "summarize",
                                      "geofilter", "explainscore"})) {
      return rest.Unsupported();
    } else if (!rest.Take("WITHCOUNT")) {
      return rest.Unexpected();
    }
  }
  if (request.returns_nothing) request.has_content = false;
  return request;
}

class KeySearch {
 public:
  KeySearch(Call& call, const keyspace::Index& index, const SearchRequest& request, SearchPlan plan)
      : call_(call),
        index_(index),
        request_(request),
        plan_(std::move(plan)),
        memory_(call.session.memory(), MemoryUse::kQueries),
        results_(call.state.dialect) {}

  Result<void> Run(const TableView& rows) {
    WINNOW_TRY(Narrow());
    WINNOW_TRY(Order());
    WINNOW_ASSIGN(const std::uint64_t total, Find(rows));
    const bool reads_keys =
        request_.has_content && (request_.returned.empty() ||
                                 std::ranges::any_of(request_.returned, [&](const auto& field) {
                                   return plan_.FindDistance(field.first) == nullptr;
                                 }));
    FoundDocument unread(index_, nullptr, request_.options.dialect);
    for (std::size_t i = 0; i < names_.size() && !reads_keys; ++i) WINNOW_TRY(Show(i, unread));
    if (reads_keys) {
      WINNOW_TRY(ForEachDocument(
          call_, index_, names_, request_.options.dialect,
          [&](std::size_t i, FoundDocument& document) { return Show(i, document); }));
    }
    Reply& reply = call_.reply;
    if (reply.dialect().wants_maps()) {
      SendAsMap(total, results_, reply);
    } else {
      reply.Array(1 + results_.count());
      reply.Count(total);
      reply.Append(results_.text());
    }
    return {};
  }

 private:
  // The outputs after the key. The distances follow.
  enum Output : std::uint8_t { kScore, kSortKey, kFirstDistance };

  Result<void> Narrow() {
    Query& query = plan_.query;
    for (const QueryNode& range : request_.filters) {
      WINNOW_ASSIGN(Expression condition, ConditionOfRange(range));
      WINNOW_TRY(Require(std::move(condition), query.filter));
    }
    if (!request_.in_keys || query.keys) return {};
    query.keys.emplace();
    for (const std::string_view name : *request_.in_keys)
      query.keys->push_back(Value::String(std::string(name)));
    return {};
  }

  Result<void> Order() {
    Query& query = plan_.query;
    query.outputs = {Expression::Input(keyspace::Index::kKeyColumn, Type::kString), {}, {}};
    const bool ranks = query.text && query.knn.empty() && !request_.sort_by;
    if (ranks || request_.has_scores) WINNOW_TRY(request_.options.CheckScorer());
    if (request_.has_scores) {
      WINNOW_ASSIGN(query.outputs[1 + kScore], plan_.Score());
    }
    for (const auto& [alias, distance] : plan_.distances) query.outputs.push_back(distance);
    if (ranks) query.order = {{WeightInput(Ranker::kOkapi), true}};
    if (!request_.sort_by) return {};
    const std::string_view name =
        request_.sort_by->substr(request_.sort_by->starts_with('@') ? 1 : 0);
    const Expression* distance = plan_.FindDistance(name);
    const Field* field = distance != nullptr ? nullptr : index_.FindField(name);
    if (distance == nullptr && field == nullptr)
      return Refuse("Index field `{}` does not exist", Shown(name));
    const Expression value =
        distance != nullptr
            ? *distance
            : Expression::Input(field->column, index_.table->schema.columns[field->column].type);
    if (request_.has_sort_keys) query.outputs[1 + kSortKey] = value;
    const bool is_binary = field != nullptr && field->is_case_sensitive;
    WINNOW_ASSIGN(Expression key,
                  build::OrderKey(value, is_binary ? Collation::kBinary : Collation::kIgnoreCase));
    query.order = {{std::move(key), request_.is_descending, false}};
    return {};
  }

  // Gives how many match in all.
  Result<std::uint64_t> Find(const TableView& rows) {
    Query& query = plan_.query;
    query.offset = request_.offset;
    query.limit = request_.limit;
    if (request_.limit != 0) {
      constexpr std::int64_t kRowsExpectedMax = 128;
      names_.reserve(std::min(request_.limit, kRowsExpectedMax));
      values_.reserve(names_.capacity() * (query.outputs.size() - 1));
      WINNOW_ASSIGN(const auto cursor, Cursor::Open(rows, query, call_.for_queries()));
      WINNOW_TRY(cursor->ForEachRow([&](const auto& columns, std::size_t i) {
        std::size_t bytes = sizeof(std::string) + names_.emplace_back(columns[0]->bytes[i]).size();
        for (const Batch* column : std::span(columns).subspan(1)) {
          bytes += sizeof(Value) + values_.emplace_back(column->Get(i)).bytes().size();
        }
        return memory_.Resize(memory_.bytes() + bytes, "the search's results");
      }));
      if (const MatchCount count = cursor->matches(); count.exact) return count.rows;
    }
    Query counted = query;
    if (counted.text && counted.text->only_scores) counted.text.reset();
    return CountRows(rows, std::move(counted), call_.for_queries());
  }

  [[nodiscard]] const Value& ValueOf(std::size_t row, std::size_t output) const {
    return values_[row * (plan_.query.outputs.size() - 1) + output];
  }

  [[nodiscard]] std::string SortKeyOf(std::size_t row) const {
    const Value& value = ValueOf(row, kSortKey);
    if (value.type() == Type::kString)
      return (call_.state.dialect.is_redis() ? "$" : "#") + std::string(value.bytes());
    return "#" + (value.is_null()                ? ""
                  : value.type() == Type::kFloat ? DistanceText(value.real())
                                                 : NumberText(value.real()));
  }

  Result<void> AddFields(std::size_t row, FoundDocument& document, ReplyList& pairs) const {
    const auto add = [&](std::string_view name, std::string_view value) {
      Reply& pair = pairs.Next();
      pair.Bulk(name);
      pair.Bulk(value);
    };
    for (std::size_t i = 0; i < plan_.distances.size(); ++i) {
      const std::string& alias = plan_.distances[i].first;
      const Value& distance = ValueOf(row, kFirstDistance + i);
      if (distance.is_null()) continue;
      if (request_.returned.empty()) add(alias, DistanceText(distance.real()));
      for (const auto& [name, shown] : request_.returned) {
        if (name == alias) add(shown, DistanceText(distance.real()));
      }
    }
    const auto is_distance = [&](std::string_view name) {
      return plan_.FindDistance(name) != nullptr;
    };
    if (request_.returned.empty()) document.AddAll(pairs, is_distance);
    for (const auto& [name, shown] : request_.returned) {
      if (is_distance(name)) continue;
      WINNOW_ASSIGN(const std::optional<std::string_view> value, document.Find(name));
      if (value) add(shown, *value);
    }
    return {};
  }

  Result<void> Show(std::size_t row, FoundDocument& document) {
    const Dialect& dialect = call_.state.dialect;
    ReplyList members(dialect);
    const auto next = [&](std::string_view name) -> Reply& {
      return dialect.wants_maps() ? members.Named(name) : results_.Next();
    };
    next("id").Bulk(names_[row]);
    if (request_.has_scores) next("score").Real(ValueOf(row, kScore).real());
    if (request_.has_sort_keys) next("sortkey").Bulk(SortKeyOf(row));
    if (request_.has_content) {
      ReplyList pairs(dialect);
      WINNOW_TRY(AddFields(row, document, pairs));
      pairs.SendAsPairs(next("extra_attributes"));
    }
    if (dialect.wants_maps()) {
      members.Named("values").Array(0);
      members.SendAsPairs(results_.Next());
    }
    WINNOW_TRY(results_.CheckSize());
    return memory_.Resize(std::max(memory_.bytes(), 2 * results_.text().size()),
                          "the search's reply");
  }

  Call& call_;
  const keyspace::Index& index_;
  const SearchRequest& request_;
  SearchPlan plan_;
  Reservation memory_;
  std::vector<std::string> names_;
  std::vector<Value> values_;  // The other outputs, row by row.
  ReplyList results_;
};

}  // namespace

Result<void> Search(Call& call) {
  WINNOW_ASSIGN(const keyspace::SharedIndex index, IndexOf(call));
  WINNOW_ASSIGN(const SearchRequest request, SearchRequest::Parse(call.From(3), *index));
  WINNOW_ASSIGN(const ParsedQuery parsed,
                ParseQuery(call.args[2], *index, request.options.parameters, call.limits()));
  WINNOW_ASSIGN(SearchPlan plan, SearchPlan::Of(parsed, *index, request.options));
  WINNOW_ASSIGN(const TableView rows, AwaitRows(call, *index, request.options.timeout_ms));
  plan.Count(call.shared.searches);
  return KeySearch(call, *index, request, std::move(plan)).Run(rows);
}

}  // namespace winnow::valkey
