#include "doors/valkey/search_plan.h"

#include <algorithm>

#include "doors/valkey/index_notes.h"
#include "expr/build.h"
#include "query/distance_function.h"
#include "query/knn.h"
#include "text/analyzer.h"

namespace winnow::valkey {
namespace {

using keyspace::Field;
using keyspace::FieldType;
using TextKind = TextQuery::Kind;
using Node = QueryNode::Kind;

// What a node inherits from those around it.
struct Attributes {
  [[nodiscard]] Attributes Within(const QueryNode& node) const {
    return {weight * node.weight, node.slop.value_or(slop), node.in_order.value_or(in_order)};
  }

  double weight;
  std::int64_t slop;
  bool in_order;
};

bool IsText(const QueryNode& node) {
  const bool joins = node.kind == Node::kAnd || node.kind == Node::kOr || node.kind == Node::kNot;
  return node.kind == Node::kWords || (joins && std::ranges::all_of(node.parts, IsText));
}

bool HasNot(const TextQuery& query) {
  return query.kind == TextKind::kNot || std::ranges::any_of(query.parts, HasNot);
}

TextQuery Joined(TextKind kind, std::vector<TextQuery> parts) {
  if (parts.size() == 1 && kind != TextKind::kNot) return std::move(parts[0]);
  TextQuery joined;
  joined.kind = kind;
  joined.parts = std::move(parts);
  return joined;
}

// Under SLOP or INORDER, the parts that have positions must be near each other.
TextQuery AllOfText(std::vector<TextQuery> parts, const Attributes& attributes) {
  const auto negated = std::ranges::stable_partition(parts, std::not_fn(HasNot));
  if ((attributes.slop < 0 && !attributes.in_order) || negated.begin() - parts.begin() < 2) {
    return Joined(TextKind::kAnd, std::move(parts));
  }
  std::vector<TextQuery> all(negated.begin(), negated.end());
  parts.erase(negated.begin(), negated.end());
  TextQuery& placed = all.emplace_back(
      Joined(attributes.slop < 0 ? TextKind::kBefore : TextKind::kProximity, std::move(parts)));
  placed.number = static_cast<std::uint32_t>(attributes.slop + 1);
  placed.is_ordered = attributes.in_order;
  return Joined(TextKind::kAnd, std::move(all));
}

float OffsetOf(const Field& field) { return field.vector.metric == Metric::kInnerProduct ? 1 : 0; }

// It never searches less than it would by itself, since Valkey's default of 10 is tuned for raw
// vectors.
KnnClause ClauseOf(const VectorClause& near, std::uint32_t k) {
  const Field& field = *near.field;
  KnnClause clause{field.column,
                   near.vector,
                   {.k = k, .exact = near.is_exact || !field.vector.has_graph},
                   OffsetOf(field)};
  const std::int64_t ef =
      near.ef.value_or(ToInteger(NoteOf(field.notes, "ef_runtime")).value_or(0));
  if (ef > DefaultEf(k)) clause.options.ef = std::min<std::int64_t>(ef, kEfMax);
  return clause;
}

class SearchPlanner {
 public:
  SearchPlanner(const keyspace::Index& index, const QueryOptions& options)
      : index_(index), options_(options) {}

  Result<SearchPlan> Run(const ParsedQuery& parsed) {
    for (const Field& field : index_.fields) {
      if (field.type == FieldType::kText) text_fields_.push_back(&field);
    }
    for (const std::string_view name : options_.in_fields) {
      const Field* field = index_.FindField(name);
      if (field == nullptr || field->type != FieldType::kText)
        return Refuse("INFIELDS: `{}` is not a text field", Shown(name));
      in_fields_.push_back(field->text_place);
    }
    const auto is_hidden = [](const Field* field) { return field->notes.contains("NOINDEX"); };
    if (in_fields_.empty() && std::ranges::any_of(text_fields_, is_hidden)) {
      for (const Field* field : text_fields_) {
        if (!is_hidden(field)) in_fields_.push_back(field->text_place);
      }
      if (in_fields_.empty()) text_fields_.clear();
    }
    std::ranges::sort(in_fields_);
    plan_.score_factor = index_.score;
    if (parsed.knn) {
      plan_.query.knn = {
          ClauseOf(*parsed.knn, static_cast<std::uint32_t>(std::max<std::int64_t>(parsed.k, 1)))};
      plan_.distances.emplace_back(parsed.knn->alias, DistanceInput());
    }
    WINNOW_ASSIGN(const bool says_something,
                  AddRequired(parsed.filter, {1, options_.slop, options_.in_order}));
    if (!says_something || (parsed.knn && parsed.k == 0)) plan_.query.keys.emplace();
    if (!conditions_.empty()) {
      WINNOW_ASSIGN(plan_.query.filter, build::And(std::move(conditions_)));
    }
    AddTextClause();
    return std::move(plan_);
  }

 private:
  void AddTextClause() {
    if (required_.empty() && scoring_.empty()) return;
    TextClause& clause = plan_.query.text.emplace();
    clause.only_scores = required_.empty();
    if (!required_.empty())
      scoring_.insert(scoring_.begin(), Joined(TextKind::kAnd, std::move(required_)));
    clause.query =
        Joined(clause.only_scores ? TextKind::kOr : TextKind::kMaybe, std::move(scoring_));
    for (const Field* field : text_fields_) clause.field_weights.push_back(field->weight);
  }

  // Whether any field that it is sought in indexes any of its words.
  Result<bool> HasWords(const TextQuery& words) {
    if (text_fields_.empty())
      return Refuse("The index has no text field to search for `{}` in", Shown(words.text));
    if (words.has_wildcards) return true;
    for (const Field* field : text_fields_) {
      if (!words.fields.empty() && std::ranges::count(words.fields, field->text_place) == 0)
        continue;
      auto known = analyzers_.find(field);
      if (known == analyzers_.end()) {
        AnalyzerOptions unstemmed = field->analyzer;
        unstemmed.stemmer.clear();
        WINNOW_ASSIGN(Analyzer analyzer, Analyzer::Open(unstemmed));
        known = analyzers_.emplace(field, std::move(analyzer)).first;
      }
      bool has_term = false;
      known->second.ForEachTerm(words.text,
                                [&](std::string_view, std::uint32_t) { has_term = true; });
      if (has_term) return true;
    }
    return false;
  }

  // Sets `has_words` unless it has only stop words.
  Result<TextQuery> TextOf(const QueryNode& node, Attributes attributes, bool& has_words) {
    attributes = attributes.Within(node);
    if (node.kind == Node::kWords) {
      TextQuery words = node.words;
      if (words.fields.empty()) words.fields = in_fields_;
      words.is_exact |= options_.is_verbatim;
      words.boost = static_cast<float>(attributes.weight);
      WINNOW_ASSIGN(has_words, has_words ? true : HasWords(words));
      return words;
    }
    std::vector<TextQuery> parts;
    for (const QueryNode& part : node.parts) {
      WINNOW_ASSIGN(parts.emplace_back(), TextOf(part, attributes, has_words));
    }
    if (node.kind == Node::kAnd) return AllOfText(std::move(parts), attributes);
    return Joined(node.kind == Node::kOr ? TextKind::kOr : TextKind::kNot, std::move(parts));
  }

  // The parts of an AND or an OR, with those of text as one.
  static std::vector<QueryNode> Gathered(const QueryNode& node) {
    QueryNode text{node.kind};
    std::vector<QueryNode> parts;
    for (const QueryNode& part : node.parts) (IsText(part) ? text.parts : parts).push_back(part);
    if (!text.parts.empty()) parts.push_back(std::move(text));
    return parts;
  }

  // For what every row must meet, which the engine can search by. False if it has only stop words.
  Result<bool> AddRequired(const QueryNode& node, const Attributes& attributes) {
    bool says_something = false;
    if (IsText(node)) {
      WINNOW_ASSIGN(TextQuery text, TextOf(node, attributes, says_something));
      if (says_something) required_.push_back(std::move(text));
    } else if (node.kind == Node::kAnd) {
      for (const QueryNode& part : Gathered(node)) {
        WINNOW_ASSIGN(const bool says_more, AddRequired(part, attributes.Within(node)));
        says_something |= says_more;
      }
    } else if (node.kind == Node::kWithin && plan_.query.knn.empty()) {
      constexpr std::uint32_t kFirstRows = 16;
      plan_.query.knn.push_back(ClauseOf(node.near, kFirstRows));
      plan_.query.knn[0].radius = static_cast<float>(std::clamp(node.high, -1e38, 1e38));
      if (!node.near.alias.empty()) plan_.distances.emplace_back(node.near.alias, DistanceInput());
      says_something = true;
    } else {
      WINNOW_ASSIGN(std::optional<Expression> condition, ConditionOf(node, attributes, false));
      says_something = condition.has_value();
      if (condition && condition->constant != Value::Bool(true))
        conditions_.push_back(std::move(*condition));
    }
    return says_something;
  }

  // It is true or false of every row. Unset if it has only stop words.
  Result<std::optional<Expression>> ConditionOf(const QueryNode& node, const Attributes& attributes,
                                                bool is_negated) {
    if (IsText(node)) {
      bool has_words = false;
      WINNOW_ASSIGN(TextQuery text, TextOf(node, attributes, has_words));
      if (!has_words) return std::nullopt;
      if (!is_negated && !HasNot(text)) scoring_.push_back(text);
      plan_.query.text_tests.push_back(std::move(text));
      return Negated(TextTestInput(plan_.query.text_tests.size() - 1), is_negated);
    }
    if (node.kind == Node::kNot)
      return ConditionOf(node.parts[0], attributes.Within(node), !is_negated);
    if (node.kind == Node::kOptional) {
      const std::size_t tests = plan_.query.text_tests.size();
      WINNOW_TRY(ConditionOf(node.parts[0], attributes.Within(node), is_negated));
      plan_.query.text_tests.resize(tests);
    }
    if (node.kind == Node::kAll || node.kind == Node::kOptional)
      return Expression::Constant(Value::Bool(!is_negated));
    if (node.kind != Node::kAnd && node.kind != Node::kOr) return FieldCondition(node, is_negated);
    std::vector<Expression> terms;
    for (const QueryNode& part : Gathered(node)) {
      WINNOW_ASSIGN(std::optional<Expression> term,
                    ConditionOf(part, attributes.Within(node), is_negated));
      if (term) terms.push_back(std::move(*term));
    }
    if (terms.empty()) return std::nullopt;
    return ((node.kind == Node::kAnd) != is_negated ? build::And : build::Or)(std::move(terms));
  }

  static Result<Expression> Negated(Expression condition, bool is_negated) {
    return is_negated ? build::Not(std::move(condition)) : std::move(condition);
  }

  // A key that lacks the field passes its negation.
  Result<Expression> FieldCondition(const QueryNode& node, bool is_negated) {
    const Column& column = index_.table->schema.columns[node.field->column];
    WINNOW_ASSIGN(Expression is_missing,
                  build::Call("is null", {Expression::Input(node.field->column, column.type)}));
    if (node.kind == Node::kMissing) return Negated(std::move(is_missing), is_negated);
    WINNOW_ASSIGN(Expression holds, node.kind == Node::kTags
                                        ? keyspace::HasTag(*node.field, node.tags)
                                    : node.kind == Node::kRange ? ConditionOfRange(node)
                                                                : Within(node));
    if (!is_negated) return holds;
    WINNOW_ASSIGN(Expression fails, build::Not(std::move(holds)));
    return build::Or(build::List(std::move(fails), std::move(is_missing)));
  }

  Result<Expression> Within(const QueryNode& node) {
    WINNOW_ASSIGN(Expression distance, DistanceOf(index_.table->schema, node.field->column,
                                                  node.near.vector, OffsetOf(*node.field)));
    if (!node.near.alias.empty()) plan_.distances.emplace_back(node.near.alias, distance);
    return build::Compare(Comparison::kLessEqual, std::move(distance),
                          Expression::Constant(Value::Double(node.high)));
  }

  const keyspace::Index& index_;
  const QueryOptions& options_;
  std::vector<const Field*> text_fields_;
  std::vector<std::uint32_t> in_fields_;
  std::map<const Field*, Analyzer> analyzers_;
  SearchPlan plan_;
  std::vector<Expression> conditions_;
  std::vector<TextQuery> required_;
  std::vector<TextQuery> scoring_;  // The other words that add to the score.
};

}  // namespace

Result<SearchPlan> SearchPlan::Of(const ParsedQuery& parsed, const keyspace::Index& index,
                                  const QueryOptions& options) {
  return SearchPlanner(index, options).Run(parsed);
}

Result<Expression> SearchPlan::Score() const {
  if (!query.text) return Expression::Constant(Value::Double(0));
  if (score_factor == 1) return WeightInput(Ranker::kOkapi);
  return build::Call(
      "*", {WeightInput(Ranker::kOkapi), Expression::Constant(Value::Double(score_factor))});
}

const Expression* SearchPlan::FindDistance(std::string_view name) const {
  const auto found =
      std::ranges::find(distances, name, [](const auto& distance) { return distance.first; });
  return found == distances.end() ? nullptr : &found->second;
}

void SearchPlan::Count(SearchCounters& counters) const {
  ++(query.knn.empty() ? counters.nonvector : counters.vector);
  if (!query.knn.empty() && (query.filter || query.text)) ++counters.hybrid;
}

Result<void> Require(Expression condition, std::optional<Expression>& filter) {
  std::vector<Expression> terms;
  if (filter) terms.push_back(std::move(*filter));
  terms.push_back(std::move(condition));
  WINNOW_ASSIGN(filter, build::And(std::move(terms)));
  return {};
}

Result<Expression> ConditionOfRange(const QueryNode& range) {
  using enum Comparison;
  const Expression value = Expression::Input(range.field->column, Type::kDouble);
  WINNOW_ASSIGN(Expression low, build::Compare(range.excludes_low ? kGreater : kGreaterEqual, value,
                                               Expression::Constant(Value::Double(range.low))));
  WINNOW_ASSIGN(Expression high, build::Compare(range.excludes_high ? kLess : kLessEqual, value,
                                                Expression::Constant(Value::Double(range.high))));
  return build::And(build::List(std::move(low), std::move(high)));
}

std::string DistanceText(double distance) { return fmt::format("{:.12g}", distance); }

}  // namespace winnow::valkey
