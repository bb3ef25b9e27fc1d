#include "query/filter.h"

#include <algorithm>

#include "query/table_text.h"

namespace winnow {

void ListInputs(const Expression& expression, std::vector<std::size_t>& inputs) {
  if (expression.kind == Expression::Kind::kInput &&
      std::ranges::find(inputs, expression.input) == inputs.end()) {
    inputs.push_back(expression.input);
  }
  for (const Expression& argument : expression.arguments) ListInputs(argument, inputs);
}

Filter::Filter(const TableView& table, std::span<const Expression* const> conditions,
               QueryProfile& profile, const StopSignal& stop,
               std::span<TableText* const> text_tests)
    : table_(table),
      profile_(profile),
      stop_(stop),
      text_tests_(text_tests),
      inputs_(table, profile, stop) {
  for (const Expression* condition : conditions) Add(*condition, false, root_);
}

// NOT is pushed down to the leaves, so that each term need only say where it is true.
void Filter::Add(const Expression& condition, bool negated, Term& parent) {
  using Kind = Expression::Kind;
  if (condition.kind == Kind::kNot) return Add(condition.arguments[0], !negated, parent);
  Term term;
  if (condition.kind == Kind::kAnd || condition.kind == Kind::kOr) {
    term.kind = (condition.kind == Kind::kAnd) != negated ? Term::Kind::kAll : Term::Kind::kAny;
    Term& home = term.kind == parent.kind ? parent : term;
    for (const Expression& argument : condition.arguments) Add(argument, negated, home);
    if (&home == &term) parent.terms.push_back(std::move(term));
    return;
  }
  if (condition.kind == Kind::kInput && IsTextTest(condition.input)) {
    term.kind = Term::Kind::kText;
    term.text = text_tests_[condition.input - kFirstTextTestInput];
    term.wanted = !negated;
    quick_ = false;
    parent.terms.push_back(std::move(term));
    return;
  }
  std::optional<RangeCondition> ranges = RangeCondition::Of(condition, negated);
  if (!ranges) {
    term.kind = Term::Kind::kEvaluated;
    term.condition = &condition;
    term.evaluator.emplace(condition);
    std::vector<std::size_t> inputs;
    ListInputs(condition, inputs);
    if (inputs.size() == 1) term.column = inputs[0];
    term.wanted = !negated;
    quick_ = false;
    parent.terms.push_back(std::move(term));
    return;
  }
  // Ranges go first: they are cheap, and cannot fail. The others keep their order, since one may
  // guard the next against an error.
  const auto end =
      std::partition_point(parent.terms.begin(), parent.terms.end(),
                           [](const Term& t) { return t.kind == Term::Kind::kRanges; });
  if (parent.kind == Term::Kind::kAll && end != parent.terms.begin() &&
      end[-1].ranges.input == ranges->input) {
    return end[-1].ranges.Intersect(*ranges);
  }
  term.kind = Term::Kind::kRanges;
  term.column = ranges->input;
  term.ranges = std::move(*ranges);
  parent.terms.insert(end, std::move(term));
}

Result<void> Filter::Narrow(std::uint32_t part, std::uint32_t block, Words mask) {
  return Narrow(root_, {part, block, {}}, mask);
}

Result<void> Filter::Narrow(std::uint32_t part, std::span<const std::uint32_t> rows, Words mask) {
  return Narrow(root_, {part, 0, rows}, mask);
}

Result<void> Filter::Narrow(Term& term, const Place& place, Words mask) {
  if (!AnyBit(mask)) return {};
  if (term.kind == Term::Kind::kAny) return NarrowAny(term, place, mask);
  if (term.kind == Term::Kind::kText) return NarrowText(term, place, mask);
  if (term.kind == Term::Kind::kAll) {
    for (Term& next : term.terms) WINNOW_TRY(Narrow(next, place, mask));
    return {};
  }
  if (term.column && place.listed.empty()) {
    const Column& column = table_.schema().columns[*term.column];
    const std::optional<StripeReader> stripe =
        table_.parts[place.part].FindStripe(column.id, place.block, profile_[place.part].reads);
    if (stripe) return NarrowStored(term, place, *stripe, mask);
  }
  bits_.clear();
  AppendBits(mask, 0, bits_);
  return Test(term, place, mask);
}

Result<void> Filter::NarrowAny(Term& term, const Place& place, Words mask) {
  std::vector<std::uint64_t> undecided(mask.begin(), mask.end());
  std::vector<std::uint64_t> passed(mask.size());
  for (Term& next : term.terms) {
    passed = undecided;
    WINNOW_TRY(Narrow(next, place, passed));
    for (std::size_t i = 0; i < mask.size(); ++i) undecided[i] &= ~passed[i];
  }
  for (std::size_t i = 0; i < mask.size(); ++i) mask[i] &= ~undecided[i];
  return {};
}

Result<void> Filter::NarrowText(const Term& term, const Place& place, Words mask) {
  std::vector<std::uint64_t> matching(mask.begin(), mask.end());
  if (place.listed.empty()) {
    WINNOW_TRY(term.text->Narrow(place.part, place.block * kBlockRows, matching));
  } else {
    rows_.clear();
    ForEachBit(mask, [&](std::uint32_t bit) { rows_.push_back(place.listed[bit]); });
    WINNOW_TRY(term.text->Keep(place.part, rows_));
    std::ranges::fill(matching, 0);
    auto kept = rows_.begin();
    ForEachBit(mask, [&](std::uint32_t bit) {
      if (kept == rows_.end() || *kept != place.listed[bit]) return;
      SetBit(matching, bit);
      ++kept;
    });
  }
  for (std::size_t i = 0; i < mask.size(); ++i) mask[i] &= term.wanted ? matching[i] : ~matching[i];
  return {};
}

// Cells, zone maps and indexes know nothing of patches, so patched rows are tested afresh.
Result<void> Filter::NarrowStored(Term& term, const Place& place, const StripeReader& stripe,
                                  Words mask) {
  if (term.stored == nullptr) {
    term.stored = term.kind == Term::Kind::kRanges
                      ? std::make_unique<StoredCondition>(term.ranges.ranges, stripe.type())
                      : std::make_unique<StoredCondition>(*term.condition, *term.evaluator,
                                                          term.wanted, stop_);
  }
  const std::uint32_t first = place.block * kBlockRows;
  bits_.clear();
  table_.parts[place.part].ListPatched(table_.schema().columns[*term.column].id, first,
                                       first + kBlockRows, bits_);
  for (std::uint32_t& row : bits_) row -= first;
  std::erase_if(bits_, [&](std::uint32_t bit) { return !TestBit(mask, bit); });
  WINNOW_ASSIGN(const bool is_decided, term.stored->Narrow(stripe, place.block, mask));
  if (!is_decided) {
    for (const std::uint32_t bit : bits_) SetBit(mask, bit);
    bits_.clear();
    AppendBits(mask, 0, bits_);
  }
  return bits_.empty() ? Result<void>() : Test(term, place, mask);
}

Result<void> Filter::Test(Term& term, const Place& place, Words mask) {
  rows_.resize(bits_.size());
  for (std::size_t i = 0; i < bits_.size(); ++i) {
    rows_[i] = place.listed.empty() ? place.block * kBlockRows + bits_[i] : place.listed[bits_[i]];
  }
  inputs_.Set(place.part, rows_);
  const auto decide = [&](const Batch& values, auto passes) {
    for (std::size_t i = 0; i < bits_.size(); ++i) {
      const std::uint64_t passed = values.nulls[i] == 0 && passes(i) ? 1 : 0;
      std::uint64_t& word = mask[bits_[i] / 64];
      word = (word & ~(std::uint64_t{1} << (bits_[i] % 64))) | passed << (bits_[i] % 64);
    }
  };
  if (term.kind == Term::Kind::kEvaluated) {
    WINNOW_ASSIGN(const Batch* truth, term.evaluator->Evaluate(inputs_));
    decide(*truth, [&](std::size_t i) { return (truth->integers[i] != 0) == term.wanted; });
    return {};
  }
  WINNOW_ASSIGN(const Batch* values, inputs_.Get(term.ranges.input));
  const Ranges& ranges = term.ranges.ranges;
  if (ranges.size() != 1) {
    decide(*values, [&](std::size_t i) { return Contains(ranges, OrdinalAt(*values, i)); });
    return {};
  }
  const auto least = static_cast<std::uint64_t>(ranges[0].least);
  const std::uint64_t span = static_cast<std::uint64_t>(ranges[0].most) - least;
  decide(*values, [&](std::size_t i) {
    return static_cast<std::uint64_t>(OrdinalAt(*values, i)) - least <= span;
  });
  return {};
}

}  // namespace winnow
