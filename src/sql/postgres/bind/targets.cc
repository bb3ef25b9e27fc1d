#include "sql/postgres/bind/targets.h"

#include <algorithm>
#include <charconv>

#include "sql/postgres/bind/coercion.h"
#include "sql/postgres/bind/expressions.h"
#include "sql/postgres/bind/terms.h"

namespace winnow::pg::binding {

Result<std::optional<std::size_t>> Targets::FindOutput(const Node& node,
                                                       std::string_view clause) const {
  if (node.kind <= NodeKind::kBitString) {
    std::int32_t number = 0;
    const char* text = node.text.data();
    if (node.kind != NodeKind::kInteger ||
        std::from_chars(text, text + node.text.size(), number).ec != std::errc()) {
      return RaiseAt(node.position, "42601", "non-integer constant in {}", clause);
    }
    if (number < 1 || static_cast<std::size_t>(number) > shown_) {
      return RaiseAt(node.position, "42P10", "{} position {} is not in select list", clause,
                     number);
    }
    return number - 1;
  }
  std::optional<std::size_t> found;
  if (node.kind != NodeKind::kColumn || !node.qualifiers.empty()) return found;
  // Only GROUP BY prefers a column of FROM.
  if (clause == "GROUP BY" && scope_.HasColumn(node.text)) return found;
  for (std::size_t i = 0; i < shown_; ++i) {
    if (all_[i].name != node.text) continue;
    if (found && !IsSameTerm(all_[*found].term, all_[i].term)) {
      return RaiseAt(node.position, "42702", "{} \"{}\" is ambiguous", clause, node.text);
    }
    if (!found) found = i;
  }
  return found;
}

Result<std::size_t> Targets::FindOrAdd(const Node& node, std::string_view clause) {
  WINNOW_ASSIGN(const std::optional<std::size_t> output, FindOutput(node, clause));
  if (output) return *output;
  WINNOW_ASSIGN(Term term, BindTerm(scope_, node));
  for (std::size_t i = 0; i < all_.size(); ++i) {
    if (IsSameTerm(all_[i].term, term)) return i;
  }
  all_.push_back({{}, std::move(term)});
  return all_.size() - 1;
}

bool Targets::IsSortedBy(std::size_t target) const {
  return std::ranges::find(order_, target, &Key::target) != order_.end();
}

Result<void> Targets::BindOrder(std::span<const SortItem> items) {
  for (const SortItem& item : items) {
    WINNOW_ASSIGN(const std::size_t target, FindOrAdd(item.value, "ORDER BY"));
    WINNOW_TRY(RequireOrder(scope_.binder, all_[target].term, false));
    if (!IsSortedBy(target)) order_.push_back({target, item.is_descending, item.nulls_first});
  }
  return {};
}

Result<void> Targets::AddGroupKey(const Node& node, std::vector<Term>& keys) {
  if (node.kind == NodeKind::kRow) {
    for (const Node& field : node.children) WINNOW_TRY(AddGroupKey(field, keys));
    return {};
  }
  WINNOW_ASSIGN(const std::optional<std::size_t> output, FindOutput(node, "GROUP BY"));
  Term key;
  if (output) {
    WINNOW_TRY(RequireOrder(scope_.binder, all_[*output].term, true));
    WINNOW_ASSIGN(key, Sharing(scope_.binder).Copy(all_[*output].term));
  } else {
    WINNOW_ASSIGN(key, BindIn(scope_, {"GROUP BY", Clause::kSets | Clause::kSubqueries}, node));
    WINNOW_TRY(RequireOrder(scope_.binder, key, true));
  }
  if (std::ranges::none_of(keys, [&](const Term& other) { return IsSameTerm(other, key); })) {
    keys.push_back(std::move(key));
  }
  return {};
}

Result<std::vector<Term>> Targets::BindGroupKeys(std::span<const Node> nodes) {
  std::vector<Term> keys;
  for (const Node& node : nodes) WINNOW_TRY(AddGroupKey(node, keys));
  return keys;
}

Result<void> Targets::BindDistinct(std::span<const Node> nodes) {
  std::vector<std::size_t>& keys = distinct_.emplace();
  if (nodes.empty()) {
    if (const Term* hidden = first_hidden()) {
      return RaiseAt(hidden->position, "42P10",
                     "for SELECT DISTINCT, ORDER BY expressions must appear in select list");
    }
    for (std::size_t i = 0; i < shown_; ++i) {
      WINNOW_TRY(RequireOrder(scope_.binder, all_[i].term, true));
      keys.push_back(i);
    }
    return {};
  }

  is_distinct_on_ = true;
  for (const Node& node : nodes) {
    WINNOW_ASSIGN(const std::size_t target, FindOrAdd(node, "DISTINCT ON"));
    WINNOW_TRY(RequireOrder(scope_.binder, all_[target].term, true));
    if (std::ranges::find(keys, target) == keys.end()) keys.push_back(target);
  }
  const auto is_key = [&](const Key& key) {
    return std::ranges::find(keys, key.target) != keys.end();
  };
  for (const std::size_t target : keys) {
    if (!IsSortedBy(target)) order_.push_back({target});
  }
  if (std::ranges::is_partitioned(order_, is_key)) return {};
  return RaiseAt(nodes[0].position, "42P10",
                 "SELECT DISTINCT ON expressions must match initial ORDER BY expressions");
}

std::vector<Term*> Targets::terms() {
  std::vector<Term*> terms;
  terms.reserve(all_.size() + 1);
  for (Output& target : all_) terms.push_back(&target.term);
  return terms;
}

const Term* Targets::first_hidden() const {
  return all_.size() > shown_ ? &all_[shown_].term : nullptr;
}

std::vector<Output> Targets::Plan(Relation& relation) {
  Projection projection(scope_.binder, scope_.first_slot);
  const auto slot_of = [&](std::size_t target) {
    Term& term = all_[target].term;
    const std::uint32_t position = term.position;
    term = scope_.binder.Read(projection.Add(std::move(term)));
    term.position = position;
    return term.slot;
  };
  plan::Sort sort;
  for (const Key& key : order_) {
    sort.keys.push_back({slot_of(key.target), key.is_descending, key.nulls_first});
  }
  plan::Distinct distinct;
  if (distinct_) {
    for (const std::size_t target : *distinct_) distinct.keys.push_back(slot_of(target));
  }
  projection.Finish(relation);

  if (distinct_ && !is_distinct_on_) Stack(relation, distinct);
  if (!sort.keys.empty()) Stack(relation, std::move(sort));
  if (is_distinct_on_) Stack(relation, std::move(distinct));
  all_.resize(shown_);
  return std::move(all_);
}

}  // namespace winnow::pg::binding
