#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "query/range_condition.h"
#include "query/row_inputs.h"
#include "query/stored_condition.h"

namespace winnow {

class TableText;

// Adds the inputs that an expression uses, unless they are there already.
void ListInputs(const Expression& expression, std::vector<std::size_t>& inputs);

// Finds the rows for which conditions are all true. A term that uses one column is decided on that
// column as it is stored, where it can be; other terms are evaluated, and only for the rows still
// in question.
class Filter {
 public:
  // All must outlive it, as must the conditions. `text_tests` are those of the query.
  Filter(const TableView& table, std::span<const Expression* const> conditions,
         QueryProfile& profile, const StopSignal& stop, std::span<TableText* const> text_tests);

  // Clears the bits in `mask` of the block's rows that fail.
  Result<void> Narrow(std::uint32_t part, std::uint32_t block, Words mask);
  // Likewise, where bit i stands for rows[i].
  Result<void> Narrow(std::uint32_t part, std::span<const std::uint32_t> rows, Words mask);

  // Whether every term is a comparison of a number with constants.
  [[nodiscard]] bool is_quick() const { return quick_; }

 private:
  struct Term {
    enum class Kind : std::uint8_t { kAll, kAny, kRanges, kEvaluated, kText };

    Kind kind = Kind::kAll;
    std::vector<Term> terms;
    RangeCondition ranges{};
    const Expression* condition = nullptr;
    std::optional<Evaluator> evaluator;
    TableText* text = nullptr;
    bool wanted = true;                       // What either must give.
    std::optional<std::size_t> column;        // If it uses just one.
    std::unique_ptr<StoredCondition> stored;  // Made on first use, when terms no longer move.
  };

  // The rows that a mask's bits stand for: `listed`, or if that is empty, a block's.
  struct Place {
    std::uint32_t part;
    std::uint32_t block;
    std::span<const std::uint32_t> listed;
  };

  void Add(const Expression& condition, bool negated, Term& parent);
  Result<void> Narrow(Term& term, const Place& place, Words mask);
  Result<void> NarrowAny(Term& term, const Place& place, Words mask);
  Result<void> NarrowText(const Term& term, const Place& place, Words mask);
  Result<void> NarrowStored(Term& term, const Place& place, const StripeReader& stripe, Words mask);
  // Tests the rows of the bits in bits_, and sets each of those bits to its result.
  Result<void> Test(Term& term, const Place& place, Words mask);

  const TableView& table_;
  QueryProfile& profile_;
  const StopSignal& stop_;
  std::span<TableText* const> text_tests_;
  Term root_;
  bool quick_ = true;
  RowInputs inputs_;
  std::vector<std::uint32_t> bits_;
  std::vector<std::uint32_t> rows_;
};

}  // namespace winnow
