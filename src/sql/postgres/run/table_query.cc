#include "sql/postgres/run/table_query.h"

#include "expr/binding.h"
#include "query/matcher.h"
#include "query/stray_vectors.h"
#include "sql/postgres/run/text_translation.h"
#include "table/dimensions.h"

namespace winnow::pg::run {
namespace {

bool ListsKeys(const Expression& condition, const Schema& schema) {
  using enum Expression::Kind;
  return (condition.kind == kIn ||
          (condition.kind == kCompare && condition.comparison == Comparison::kEqual)) &&
         condition.arguments[0].kind == kInput && condition.arguments[0].input == schema.key &&
         condition.arguments[1].kind == kConstant;
}

}  // namespace

TableQuery::TableQuery(const SharedScope& scope, const plan::Scan& scan, Request request)
    : Lowerer(*scope),
      owner_(scope),
      scan_(scan),
      view_(scope->execution().ViewOf(*scan.table)),
      request_(std::move(request)) {}

Result<std::unique_ptr<TableQuery>> TableQuery::Of(const SharedScope& scope, const plan::Scan& scan,
                                                   Request request) {
  auto query = std::make_unique<TableQuery>(scope, scan, std::move(request));
  for (const Term* condition : query->request_.conditions) {
    if (!query->text_) WINNOW_TRY(query->FindTextSearch(*condition));
  }
  return query;
}

std::optional<Expression> TableQuery::InputOf(Slot slot, SqlType type) {
  if (slot == scan_.key) return Expression::Input(table().key_place(), HeldAs(type));
  if (slot - scan_.first >= table().columns.size()) return std::nullopt;
  const ColumnDefinition& column = table().columns[slot - scan_.first];
  const Type held = view_.schema().columns[column.place].type;
  Expression stored = Expression::Input(column.place, held);
  if (column.storage == Storage::kPlain) return stored;
  return CallForRows(scope(), HeldAs(type), build::List(std::move(stored)), true,
                     [storage = column.storage, held](std::span<const Datum> value) {
                       return FromStored(storage, value[0], held);
                     });
}

bool TableQuery::IsRank(const Term& term) const {
  return text_ && MeaningOf(term) == Meaning::kRank && term.arguments.size() == 2 &&
         AreAlike(scope(), term.arguments[0], *text_->document) &&
         AreAlike(scope(), term.arguments[1], *text_->words);
}

std::optional<Expression> TableQuery::KnownValueOf(const Term& call) {
  if (IsRank(call)) {
    return CallForRows(scope(), Type::kFloat, build::List(WeightInput(Ranker::kOkapi)), true,
                       [](std::span<const Datum> weight) {
                         return Value::Float(static_cast<float>(weight[0].real));
                       });
  }
  for (Substitution& substitute : substitutes_) {
    if (!AreAlike(scope(), call, *substitute.call)) continue;
    substitute.was_met = true;
    return substitute.value;
  }
  return std::nullopt;
}

void TableQuery::Substitute(const Term& call, std::optional<Expression> value) {
  substitutes_.push_back({&call, std::move(value)});
}

bool TableQuery::HasMet(const Term& call) const {
  return std::ranges::any_of(substitutes_, [&](const Substitution& substitute) {
    return substitute.call == &call && substitute.was_met;
  });
}

bool TableQuery::Reads(const Term& term) const {
  bool reads = false;
  OfferReads(scope(), FreeSlots(term), [&](Slot slot) {
    reads = reads || slot == scan_.key || slot - scan_.first < table().columns.size();
    return reads;
  });
  return reads;
}

std::optional<std::size_t> TableQuery::ColumnOf(const Term& term) const {
  const Term& read = Resolved(scope(), term);
  if (read.kind != Term::Kind::kSlot || read.slot - scan_.first >= table().columns.size()) {
    return std::nullopt;
  }
  return read.slot - scan_.first;
}

Result<bool> TableQuery::Holds(const HiddenColumn& hidden, const Term& term) const {
  Context& context = scope().execution().context();
  if (hidden.column != ColumnOf(term)) return false;
  if (!hidden.column) {
    WINNOW_ASSIGN(const BoundTerm value,
                  BindOverRow(hidden.expression, table(), {}, context, RowClause::kIndex));
    if (!AreAlike(scope(), term, value.term, scan_.first)) return false;
  }
  if (hidden.predicate.empty()) return true;
  WINNOW_ASSIGN(const BoundTerm predicate, BindOverRow(hidden.predicate, table(), {TypeId::kBool},
                                                       context, RowClause::kPredicate));
  Conditions needed;
  AddConjuncts(predicate.term, needed);
  return std::ranges::all_of(needed, [&](const Term* part) {
    return std::ranges::any_of(request_.conditions, [&](const Term* condition) {
      return AreAlike(scope(), *condition, *part, scan_.first);
    });
  });
}

const IndexDefinition* TableQuery::IndexAt(std::size_t place) const {
  for (const IndexDefinition& index : table().indexes) {
    if (index.place == place) return &index;
  }
  return nullptr;
}

Result<void> TableQuery::FindTextSearch(const Term& condition) {
  const Term& match = Resolved(scope(), condition);
  if (MeaningOf(match) != Meaning::kTextMatch) return {};
  const std::size_t side = match.arguments[0].type.Is(TypeId::kTsvector) ? 0 : 1;
  const Term& document = match.arguments[side];
  const Term& words = match.arguments[1 - side];
  if (!document.type.Is(TypeId::kTsvector) || !words.type.Is(TypeId::kTsquery)) return {};
  const std::vector<std::size_t> fields = TextFields(view_.schema());
  for (const HiddenColumn& hidden : table().hidden) {
    if (hidden.kind != HiddenColumn::Kind::kLexemes) continue;
    WINNOW_ASSIGN(const bool holds, Holds(hidden, document));
    if (!holds) continue;
    WINNOW_ASSIGN(const Value* value, ConstantOf(words));
    if (value == nullptr || value->is_null()) return {};
    const auto field = std::ranges::find(fields, hidden.place) - fields.begin();
    std::optional<TextTranslation> translation =
        TranslateTsQuery(UnpackTsQuery(value->bytes()), static_cast<std::uint32_t>(field));
    if (!translation) return {};
    if (translation->may_be_refused) {
      Query alone;
      alone.text = TextClause{translation->query, Ranker::kNone, {}};
      const auto trial = Open(std::move(alone));
      if (!trial && trial.error().code == ErrorCode::kInvalidInput) return {};
    }
    text_ = {std::move(translation->query), hidden.place, &condition, &document, &words,
             translation->is_exact};
    break;
  }
  return {};
}

Result<Query> TableQuery::Filtered(std::vector<Expression> more) {
  Query query;
  if (request_.conditions.empty() && more.empty()) return query;
  std::vector<Expression> terms;
  for (const Term* condition : request_.conditions) {
    if (text_ && text_->is_exact && condition == text_->condition) continue;
    WINNOW_ASSIGN(terms.emplace_back(), Lower(*condition));
  }
  std::ranges::move(more, std::back_inserter(terms));
  if (text_) query.text = TextClause{text_->query, Ranker::kOkapi, {}};
  WINNOW_ASSIGN(Expression filter, build::And(std::move(terms)));
  if (!build::IsConstant(filter)) {
    if (scope().execution().explainer() != nullptr) {
      looks_up_keys_ = std::ranges::any_of(
          Conjuncts(filter), [&](const Expression* of) { return ListsKeys(*of, view_.schema()); });
    }
    query.filter = std::move(filter);
  } else if (filter.constant.is_null() || filter.constant.integer() == 0) {
    query.keys.emplace();
  }
  return query;
}

Result<void> TableQuery::AddOrder(Query& query) {
  for (const plan::SortKey& key : request_.order) {
    const Term term = TermOfSlot(scope(), key.slot);
    Expression value = WeightInput(Ranker::kOkapi);
    if (!IsRank(Resolved(scope(), term))) {
      WINNOW_ASSIGN(value, Lower(term));
    }
    if (build::IsConstant(value)) continue;
    const bool is_finite =
        value.kind == Expression::Kind::kInput && HoldingOf(value.type) == Holding::kReal;
    if (!is_finite && !ComparesAsHeld(term.type)) {
      value = CallOrderKey(scope(), std::move(value), term.type);
    }
    query.order.push_back({std::move(value), key.is_descending, key.nulls_first});
  }
  return {};
}

Result<Query> TableQuery::Selected(std::vector<Expression> more) {
  WINNOW_ASSIGN(Query query, Filtered(std::move(more)));
  WINNOW_TRY(AddOrder(query));
  WINNOW_ASSIGN(query.outputs, LowerSlots(request_.slots));
  return query;
}

Result<std::unique_ptr<Cursor>> TableQuery::Open(Query query) const {
  return Cursor::Open(view(), std::move(query), scope().execution().queries());
}

Result<bool> TableQuery::MayMatchStrays(const Column& column, std::size_t dimension) {
  WINNOW_ASSIGN(const StrayVectors strays, StrayVectors::Find(view_, column, dimension));
  if (strays.empty()) return false;
  if (std::ranges::any_of(request_.conditions, [](const Term* of) { return Varies(*of); })) {
    return true;
  }
  WINNOW_ASSIGN(const Query query, Filtered());
  if (query.keys) return false;
  // A condition may fail for a row that the text search leaves out, so errors are left to the scan.
  return strays
      .MayMatch(query.filter ? &*query.filter : nullptr, scope().execution().queries().stop)
      .value_or(true);
}

Result<std::optional<std::size_t>> TableQuery::AddDimensionColumn(std::size_t place,
                                                                  std::size_t dimension) {
  const std::vector<Column>& columns = view_.schema().columns;
  if (!MayHaveCodes(columns[place], dimension) || columns.size() == kColumnsMax)
    return std::nullopt;
  WINNOW_ASSIGN(has_stray_vectors_, MayMatchStrays(columns[place], dimension));
  if (has_stray_vectors_) return std::nullopt;
  auto definition = std::make_shared<TableDefinition>(*view_.definition);
  definition->schema.columns.push_back(DimensionColumn(columns[place], dimension));
  widened_.emplace(view_).definition = std::move(definition);
  return columns.size();
}

void TableQuery::Work::Add(const Cursor& cursor) {
  for (const PartProfile& part : cursor.profile()) {
    rows_examined += part.rows_examined;
    postings += part.postings;
    search += part.search;
  }
}

void TableQuery::Count(const Cursor& cursor) {
  if (scope().execution().explainer() != nullptr) work_.Add(cursor);
}

std::string TableQuery::TitleOf(std::string_view way, const IndexDefinition* index) const {
  std::string title(way);
  if (index != nullptr) title += " using " + index->name;
  title += " on " + table().name;
  if (!scan_.alias.empty() && scan_.alias != table().name) title += " " + scan_.alias;
  return title;
}

std::string TableQuery::ScanTitle() const {
  if (looks_up_keys_) return TitleOf("Index Scan", table().primary_key());
  return text_ ? TitleOf("Text Search", IndexAt(text_->place)) : TitleOf("Seq Scan", nullptr);
}

Explanation TableQuery::Describe(const Explainer& explainer, std::string title,
                                 std::vector<std::string> details, const Cursor* cursor) const {
  if (!request_.order.empty()) details.push_back("Order By: " + explainer.Print(request_.order));
  Conditions tested = request_.conditions;
  if (text_) {
    details.push_back("Text Cond: " + explainer.Print(std::span(&text_->condition, 1)));
    if (text_->is_exact) std::erase(tested, text_->condition);
  }
  if (!tested.empty()) details.push_back("Filter: " + explainer.Print(tested));
  if (explainer.analyzes()) {
    Work work = work_;
    if (cursor != nullptr) work.Add(*cursor);
    details.push_back(fmt::format("Rows Examined: {}", work.rows_examined));
    if (text_) details.push_back(fmt::format("Postings Read: {}", work.postings));
    if (work.search.codes_scored + work.search.vectors_read != 0) {
      details.push_back(fmt::format("Codes Scored: {}", work.search.codes_scored));
      details.push_back(fmt::format("Vectors Read: {}", work.search.vectors_read));
    }
  }
  return {std::move(title), std::move(details)};
}

}  // namespace winnow::pg::run
