#include "sql/bind_search.h"

#include <fmt/format.h>

#include <cmath>

#include "base/text.h"
#include "expr/build.h"
#include "expr/format.h"
#include "expr/parse.h"
#include "query/knn.h"
#include "sql/bind_knn.h"
#include "sql/bind_text.h"
#include "sql/words.h"

namespace winnow::sql {
namespace {

constexpr double kWeightMax = 1e6;

void CollectTerms(const Node& condition, std::vector<const Node*>& terms) {
  if (condition.kind != Node::Kind::kAnd) {
    terms.push_back(&condition);
    return;
  }
  for (const Node& term : condition.arguments) CollectTerms(term, terms);
}

// Which of `choices` its value is.
Result<std::size_t> ChoiceOf(Binder& binder, const Setting& option,
                             std::initializer_list<std::string_view> choices) {
  if (option.value.kind != Node::Kind::kCall) {
    WINNOW_ASSIGN(const Value value, binder.SettingValue(option.value));
    for (std::size_t i = 0; i < choices.size() && !value.is_null(); ++i) {
      if (SameWord(ToText(value), choices.begin()[i])) return i;
    }
  }
  return Fail(ErrorCode::kUnsupported, "OPTION {} must be one of {}", option.name,
              fmt::join(choices, ", "));
}

Result<double> WeightOf(Binder& binder, const Node& node) {
  WINNOW_ASSIGN(Value value, binder.Constant(node));
  WINNOW_ASSIGN(value, binder.Within(node, ConvertValue(std::move(value), Type::kDouble)));
  if (!value.is_null() && value.real() >= 0 && value.real() <= kWeightMax) return value.real();
  return binder.FailAt(node, "it must be a number from 0 to 1,000,000");
}

struct NamedWeight {
  const Node* name;
  double weight;
};

// (name=weight, ...)
Result<std::vector<NamedWeight>> WeightsOf(Binder& binder, const Node& list) {
  std::vector<NamedWeight> weights;
  for (const Node& pair : list.kind == Node::Kind::kRow ? list.arguments : std::span(&list, 1)) {
    if (pair.kind != Node::Kind::kOperator || pair.name() != "=" ||
        pair.arguments[0].kind != Node::Kind::kName) {
      return binder.FailAt(list, "expected (name=weight, ...)");
    }
    WINNOW_ASSIGN(const double weight, WeightOf(binder, pair.arguments[1]));
    weights.push_back({pair.arguments.data(), weight});
  }
  return weights;
}

// A field that keeps only stems, and that a wildcard or a fuzzy word is matched against. Or null.
const Column* StemsUnderPattern(const TextQuery& query, const Schema& schema) {
  for (const TextQuery& part : query.parts) {
    if (const Column* field = StemsUnderPattern(part, schema)) return field;
  }
  if (!query.has_wildcards && query.edits == 0) return nullptr;
  const std::vector<std::size_t> fields = TextFields(schema);
  for (std::uint32_t i = 0; i < fields.size(); ++i) {
    if (!query.fields.empty() && !std::ranges::binary_search(query.fields, i)) continue;
    const Column& field = schema.columns[fields[i]];
    if (!field.analyzer->stemmer.empty() && !field.analyzer->keeps_exact_words) return &field;
  }
  return nullptr;
}

}  // namespace

SearchBinder::SearchBinder(Binder& binder, const Selection& rows, const TableView* table,
                           Query& query)
    : binder_(binder), rows_(rows), table_(table), query_(query) {
  if (rows.where) CollectTerms(*rows.where, terms_);
  if (table == nullptr) return;
  std::erase_if(terms_, [&](const Node* term) {
    const bool is_named = term->kind == Node::Kind::kNamed;
    const Leg leg{is_named ? term->arguments.data() : term, is_named ? term->name() : ""};
    if (leg.call->IsCall("knn")) {
      knns_.push_back(leg);
      return true;
    }
    if (match_ || !leg.call->IsCall("match")) return false;
    match_ = leg;
    return true;
  });
}

bool SearchBinder::TakesOption(std::string_view name) {
  return IsOneOf(name,
                 {"ranker", "field_weights", "boolean_mode", "not_terms_only_allowed", "fuzzy",
                  "distance", "fusion_method", "rank_constant", "window_size", "fusion_weights"});
}

Result<void> SearchBinder::Declare(bool only_describing) {
  Scope& scope = binder_.scope();
  for (const Setting& option : rows_.options) {
    if (!TakesOption(option.name)) continue;
    if (Result<void> bound = BindOption(option); !bound && !only_describing) return bound;
  }
  if (fuzzy_edits_ && !fuzzy_ && !only_describing) {
    return Fail(ErrorCode::kInvalidInput, "OPTION distance needs fuzzy=1");
  }
  scope.has_distance = !knns_.empty();
  if (match_ && !only_describing) {
    if (match_->call->arguments.size() != 1) {
      return binder_.FailAt(*match_->call, "expected MATCH('words')");
    }
    WINNOW_ASSIGN(match_text_, binder_.Text(match_->call->arguments[0]));
    if (IsBlankMatch(match_text_)) blank_match_ = std::exchange(match_, std::nullopt);
  }
  scope.ranker = ranker_;
  scope.has_text = match_.has_value();
  return {};
}

Result<void> SearchBinder::BindOption(const Setting& option) {
  const std::string& name = option.name;
  if (IsOneOf(name, {"rank_constant", "window_size", "fusion_weights"})) needs_fusion_ = &option;
  if (name == "ranker") {
    using enum Ranker;
    WINNOW_ASSIGN(const std::size_t choice,
                  ChoiceOf(binder_, option, {"proximity_bm25", "bm25", "none", "okapi"}));
    ranker_ = std::array{kProximityBm25, kManticoreBm25, kNone, kOkapi}[choice];
  } else if (name == "field_weights") {
    field_weights_ = &option.value;
  } else if (name == "boolean_mode") {
    WINNOW_ASSIGN(any_word_will_do_, ChoiceOf(binder_, option, {"and", "or"}));
  } else if (name == "not_terms_only_allowed") {
    WINNOW_ASSIGN(allows_only_negations_, ChoiceOf(binder_, option, {"0", "1"}));
  } else if (name == "fuzzy") {
    WINNOW_ASSIGN(fuzzy_, ChoiceOf(binder_, option, {"0", "1"}));
  } else if (name == "distance") {
    WINNOW_ASSIGN(fuzzy_edits_, ChoiceOf(binder_, option, {"0", "1", "2", "3"}));
  } else if (name == "fusion_method") {
    binder_.scope().has_fusion = true;
    WINNOW_TRY(ChoiceOf(binder_, option, {"rrf"}));
  } else if (name == "rank_constant") {
    WINNOW_ASSIGN(fusion_.rank_constant, WeightOf(binder_, option.value));
  } else if (name == "window_size") {
    WINNOW_ASSIGN(const std::uint64_t rows, binder_.Count(option.value, name));
    if (rows != 0) window_ = rows;  // To Manticore, 0 is the default.
  } else {
    fusion_weights_ = &option.value;
  }
  return {};
}

Result<void> SearchBinder::BindWhere() {
  const Scope& scope = binder_.scope();
  std::vector<Expression> conditions(terms_.size());
  for (std::size_t i = 0; i < terms_.size(); ++i) {
    WINNOW_ASSIGN(conditions[i], binder_.BindCondition(*terms_[i]));
  }
  if (match_) WINNOW_TRY(BindMatch());
  for (Leg& leg : knns_) {
    WINNOW_ASSIGN(KnnCall call, BindKnn(binder_, *leg.call, *table_));
    if (!call.prefilter && (!terms_.empty() || (match_ && !scope.has_fusion))) {
      binder_.context().Warn("prefilter=0 has no effect: the filter is applied during the search");
    }
    if (call.key) {
      WINNOW_ASSIGN(Expression key, binder_.BindColumn(scope.schema->key));
      WINNOW_ASSIGN(conditions.emplace_back(),
                    build::Compare(Comparison::kNotEqual, std::move(key),
                                   Expression::Constant(std::move(*call.key))));
    }
    leg.k = call.k;
    query_.knn.push_back(std::move(call.clause));
  }
  if (!conditions.empty()) {
    WINNOW_ASSIGN(query_.filter, build::And(std::move(conditions)));
  }
  if (scope.has_fusion) return BindFusion();
  if (knns_.size() > 1) {
    return binder_.FailAt(*knns_[1].call, "a second knn() needs OPTION fusion_method='rrf'");
  }
  if (needs_fusion_ == nullptr) return {};
  return Fail(ErrorCode::kInvalidInput, "OPTION {} needs fusion_method='rrf'", needs_fusion_->name);
}

Result<void> SearchBinder::BindMatch() {
  MatchRules rules;
  rules.any_word_will_do = any_word_will_do_;
  rules.allows_only_negations = allows_only_negations_;
  rules.edits = static_cast<std::uint8_t>(fuzzy_.value_or(false) ? fuzzy_edits_.value_or(2) : 0);
  TextClause& text = query_.text.emplace();
  text.ranker = ranker_;
  WINNOW_ASSIGN(text.query, ParseMatchOn(table_->schema(), match_text_, rules));
  if (const Column* field = StemsUnderPattern(text.query, table_->schema())) {
    binder_.context().Warn(
        fmt::format("wildcards and fuzzy words see only stems in '{}': to match words as written, "
                    "it needs index_exact_words='1'",
                    field->name));
  }
  return field_weights_ != nullptr ? BindFieldWeights(*field_weights_) : Result<void>();
}

Result<void> SearchBinder::BindFieldWeights(const Node& list) {
  const Schema& schema = table_->schema();
  std::vector<double>& weights = query_.text->field_weights;
  weights.assign(TextFields(schema).size(), 1);
  WINNOW_ASSIGN(const std::vector<NamedWeight> given, WeightsOf(binder_, list));
  for (const auto& [name, weight] : given) {
    WINNOW_ASSIGN(const std::size_t field, FieldNamed(schema, name->name()));
    if (ranker_ != Ranker::kOkapi && weight != std::floor(weight)) {
      return binder_.FailAt(list, "a field's weight is a whole number, unless ranker=okapi");
    }
    weights[field] = weight;
  }
  return {};
}

Result<void> SearchBinder::BindFusion() {
  if (!match_ && knns_.empty()) {
    return Fail(ErrorCode::kInvalidInput, "OPTION fusion_method needs MATCH() or knn() in WHERE");
  }
  query_.fusion = fusion_;
  if (fusion_weights_ == nullptr) return {};
  WINNOW_ASSIGN(const std::vector<NamedWeight> given, WeightsOf(binder_, *fusion_weights_));
  for (const auto& [name, weight] : given) {
    bool is_known = false;
    if (match_ && SameWord(match_->name, name->name())) {
      query_.text->fusion_weight = weight;
      is_known = true;
    }
    for (std::size_t i = 0; i < knns_.size(); ++i) {
      if (!SameWord(knns_[i].name, name->name())) continue;
      query_.knn[i].fusion_weight = weight;
      is_known = true;
    }
    // A blank MATCH is no leg, but a program that fills it in still names it.
    if (!is_known && !(blank_match_ && SameWord(blank_match_->name, name->name()))) {
      return binder_.FailAt(*name, "no MATCH() or knn() has this name after AS");
    }
  }
  return {};
}

std::optional<SortKey> SearchBinder::Relevance() const {
  if (query_.fusion) return SortKey{FusionScoreInput(), true};
  if (!query_.knn.empty()) return SortKey{DistanceInput()};
  if (!query_.text || ranker_ == Ranker::kNone) return std::nullopt;
  return SortKey{WeightInput(ranker_), true};
}

Result<bool> SearchBinder::ChooseSizes(Use use) {
  std::optional<std::uint64_t> page;
  if (query_.limit && !use.counts) page = std::max<std::uint64_t>(1, query_.offset + *query_.limit);
  // A row that is middling in every leg can win a fusion, so its legs look well past the page.
  constexpr std::uint64_t kWindowPages = 3;
  if (query_.fusion && page)
    page = std::max(*page, std::min<std::uint64_t>(*page, kKMax / kWindowPages) * kWindowPages);
  if (window_) page = window_;

  bool is_lowered = false;
  std::uint64_t most = page.value_or(0);
  for (std::size_t i = 0; i < knns_.size(); ++i) {
    const Leg& leg = knns_[i];
    if (!leg.k && !page) {
      return binder_.FailAt(*leg.call, use.counts
                                           ? "it needs a k where rows are counted or aggregated"
                                           : "here it needs a k or a LIMIT");
    }
    is_lowered = leg.k && page && *page < *leg.k && !use.needs_all_k && !query_.fusion;
    const std::uint64_t k = leg.k && !is_lowered ? *leg.k : *page;
    if (k > std::numeric_limits<std::uint32_t>::max()) {
      return binder_.FailAt(*leg.call, fmt::format("{} rows are too many", WithCommas(k)));
    }
    query_.knn[i].options.k = static_cast<std::uint32_t>(k);
    most = std::max(most, k);
  }
  if (!query_.fusion || !query_.text) return is_lowered;
  const std::uint64_t rows = window_.value_or(most);
  if (rows == 0 || rows > kKMax) {
    return Fail(ErrorCode::kInvalidInput, "here the fusion needs OPTION window_size, from 1 to {}",
                WithCommas(kKMax));
  }
  query_.fusion->text_rows = static_cast<std::uint32_t>(rows);
  return false;
}

}  // namespace winnow::sql
