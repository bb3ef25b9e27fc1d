#include "sql/postgres/run/explanation.h"

#include <cctype>

#include "base/text.h"
#include "sql/postgres/catalog/catalog.h"
#include "sql/postgres/run/terms.h"
#include "sql/postgres/tables/definition.h"
#include "sql/postgres/types/codec.h"

namespace winnow::pg::run {
namespace {

constexpr std::size_t kPrintedBytesMax = 400;
constexpr std::size_t kPrintedValueBytesMax = 40;

void AppendLiteral(const Term& constant, const Environment& environment, std::string& out) {
  if (constant.value.is_null()) {
    out += "NULL";
    return;
  }
  if (constant.type.Is(TypeId::kBool)) {
    out += constant.value.integer() != 0 ? "true" : "false";
    return;
  }
  std::string text;
  AppendText(constant.type, Datum::Of(constant.value), environment, text);
  text = Abridged(text, kPrintedValueBytesMax);
  const TypeId id = constant.type.id;
  if (!constant.type.is_array && id >= TypeId::kInt2 && id <= TypeId::kNumeric) {
    out += text;
    return;
  }
  out += '\'';
  for (const char letter : text) out.append(letter == '\'' ? 2 : 1, letter);
  out += '\'';
}

}  // namespace

Explainer::Explainer(const Bound& bound, const Environment& environment, bool analyzes)
    : environment_(environment), analyzes_(analyzes) {
  Learn(bound.relation);
}

void Explainer::Learn(const Relation& relation) {
  const auto name_columns = [&](Slot slot, std::string_view table, const auto& columns) {
    for (const auto& column : columns)
      names_[slot++] = {std::string(table), std::string(column.name)};
  };
  if (const auto* scan = std::get_if<plan::Scan>(&relation.step)) {
    name_columns(scan->first, scan->alias.empty() ? scan->table->name : scan->alias,
                 scan->table->columns);
  } else if (const auto* listed = std::get_if<plan::VirtualScan>(&relation.step)) {
    name_columns(listed->first, listed->table->name, listed->table->columns);
  } else if (const auto* project = std::get_if<plan::Project>(&relation.step)) {
    for (const auto& column : project->columns) terms_[column.slot] = &column.term;
  } else if (const auto* values = std::get_if<plan::Values>(&relation.step)) {
    for (std::size_t i = 0; i < values->slots.size(); ++i) {
      names_[values->slots[i]].second = fmt::format("column{}", i + 1);
      if (values->rows == 1) terms_[values->slots[i]] = &values->cells[i];
    }
  } else if (const auto* expand = std::get_if<plan::Expand>(&relation.step)) {
    for (const auto& call : expand->calls) {
      for (const Slot slot : call.slots) names_[slot].second = call.call.routine->name;
    }
  } else if (const auto* group = std::get_if<plan::Group>(&relation.step)) {
    for (const plan::AggregateCall& call : group->aggregates) {
      names_[call.slot].second =
          fmt::format("{}({})", call.aggregate->name, call.arguments.empty() ? "*" : "...");
    }
  }
  names_tables_ |= std::holds_alternative<plan::Join>(relation.step);
  ForEachOwnTerm(relation, [&](const Term& term) { LearnSubqueries(term); });
  for (const Relation& input : relation.inputs) Learn(input);
}

void Explainer::LearnSubqueries(const Term& term) {
  if (term.query != nullptr) Learn(*term.query);
  for (const Term& argument : term.arguments) LearnSubqueries(argument);
}

void Explainer::AppendSlot(Slot slot, std::string& out) const {
  if (const auto term = terms_.find(slot); term != terms_.end()) return Append(*term->second, out);
  const auto named = names_.find(slot);
  if (named == names_.end()) {
    out += "?column?";
    return;
  }
  const auto& [table, column] = named->second;
  out += names_tables_ && !table.empty() ? table + "." + column : column;
}

void Explainer::AppendList(std::span<const Term> terms, std::string_view separator,
                           std::string& out) const {
  out += '(';
  for (const Term& term : terms) {
    if (&term != terms.data()) out += separator;
    Append(term, out);
    if (out.size() > kPrintedBytesMax) break;
  }
  out += ')';
}

void Explainer::AppendCall(const Term& call, std::string& out) const {
  const Routine& routine = *call.routine;
  if (routine.meaning == Meaning::kCast || routine.meaning == Meaning::kRelabel) {
    Append(call.arguments[0], out);
    out += "::" + NameOf(call.type);
    return;
  }
  const bool is_operator = std::isalpha(static_cast<unsigned char>(routine.name[0])) == 0;
  if (is_operator && call.arguments.size() == 2) {
    const std::string_view quantifier = call.kind == Term::Kind::kAny   ? "ANY "
                                        : call.kind == Term::Kind::kAll ? "ALL "
                                                                        : "";
    return AppendList(call.arguments, fmt::format(" {} {}", routine.name, quantifier), out);
  }
  out += routine.name;
  AppendList(call.arguments, ", ", out);
}

void Explainer::Append(const Term& term, std::string& out) const {
  using enum Term::Kind;
  if (out.size() > kPrintedBytesMax) {
    out += "...";
    return;
  }
  switch (term.kind) {
    case kConstant:
      return AppendLiteral(term, environment_, out);
    case kParameter:
      out += fmt::format("${}", term.slot + 1);
      return;
    case kSlot:
      return AppendSlot(term.slot, out);
    case kAnd:
    case kOr:
      return AppendList(term.arguments, term.kind == kAnd ? " AND " : " OR ", out);
    case kIsNull:
      AppendList(term.arguments, {}, out);
      out.insert(out.size() - 1, " IS NULL");
      return;
    case kNot:
    case kCase:
    case kCoalesce:
      out += term.kind == kNot ? "NOT " : term.kind == kCase ? "CASE" : "COALESCE";
      return AppendList(term.arguments, ", ", out);
    case kCall:
    case kAny:
    case kAll:
      return AppendCall(term, out);
    case kScalar:
    case kExists:
    case kArrayOf:
      out += term.kind == kExists ? "EXISTS (subquery)" : "(subquery)";
      return;
    case kLet:
      return Append(term.arguments[1], out);
  }
}

std::string Explainer::Print(std::span<const Term* const> conditions) const {
  std::string text;
  for (const Term* condition : conditions) {
    if (!text.empty()) text += " AND ";
    Append(*condition, text);
    if (text.size() > kPrintedBytesMax) break;
  }
  return text;
}

std::string Explainer::Print(std::span<const plan::SortKey> order) const {
  std::string text;
  for (const plan::SortKey& key : order) {
    if (!text.empty()) text += ", ";
    AppendSlot(key.slot, text);
    if (key.is_descending) text += " DESC";
    if (key.nulls_first != key.is_descending)
      text += key.nulls_first ? " NULLS FIRST" : " NULLS LAST";
  }
  return text;
}

std::string Explainer::Print(std::span<const Slot> slots) const {
  std::vector<plan::SortKey> keys;
  for (const Slot slot : slots) keys.push_back({slot});
  return Print(keys);
}

void Explainer::AddLines(const Explanation& node, std::size_t indent,
                         std::vector<std::string>& lines) const {
  std::string line = indent == 0 ? "" : std::string(indent, ' ') + "->  ";
  const std::size_t inner = line.size() + 2;
  line += node.title;
  if (analyzes_) line += fmt::format(" (actual rows={})", node.rows);
  lines.push_back(std::move(line));
  for (const std::string& detail : node.details) lines.push_back(std::string(inner, ' ') + detail);
  for (const Explanation& input : node.inputs) AddLines(input, inner, lines);
}

std::vector<std::string> Explainer::Lines(Explanation root) const {
  for (const Explanation& subquery : subqueries_) {
    root.inputs.push_back({"InitPlan", {}, {subquery}, subquery.rows});
  }
  std::vector<std::string> lines;
  AddLines(root, 0, lines);
  return lines;
}

}  // namespace winnow::pg::run
