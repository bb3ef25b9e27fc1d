// What the parts of one statement share while it is bound.
#pragma once

#include <cstddef>
#include <cstdint>
#include <forward_list>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sql/postgres/bind/bind.h"
#include "sql/postgres/types/errors.h"

namespace winnow::pg::binding {

// Of a query's result, as in PostgreSQL.
inline constexpr std::size_t kOutputsMax = 1664;
// Items of FROM and windows, counting each use of a CTE.
inline constexpr std::size_t kRelationsMax = 2000;
// In the second and later uses of CTEs, each of which is bound anew.
inline constexpr std::size_t kRepeatedTermsMax = 200'000;

// The stored column that a slot is, if any.
struct Origin {
  Oid table = 0;
  std::int16_t number = 0;
};

// Slots are numbered in the order of binding. So those of a query, or of an item of FROM, are a
// range, and a slot below that range is an outer reference.
struct Binder {
  explicit Binder(Context& session) : context(session) {}

  [[nodiscard]] Slot next_slot() const { return static_cast<Slot>(bound.slot_types.size()); }
  Slot NewSlot(SqlType type, Origin origin = {});
  // For each column, giving the first.
  Slot NewSlots(const Definition& table);
  [[nodiscard]] Term Read(Slot slot) const;

  // Adds a column to the statement's result.
  void AddColumn(std::string_view name, const Term& term);

  // These fail once the statement is too large.
  Result<void> CountTerms(std::size_t count, std::size_t bytes = 0);
  Result<void> CountRelation();
  [[nodiscard]] Result<void> CheckDepth() const;

  // For as long as the binder lives.
  std::string_view Keep(std::string name);

  Context& context;
  Bound bound;
  // Parameters that were used where nothing gives them a type.
  std::vector<Term> untyped_parameters;
  // The name of the column of each scalar subquery.
  std::map<const Select*, std::string_view> subquery_names;

  // What is being bound lies within so many of these.
  std::size_t depth = 0;
  std::size_t subqueries = 0;  // In expressions.
  std::size_t repeats = 0;     // Uses of a CTE after its first.
  // How many have been bound so far.
  std::size_t lateral_items = 0;
  std::size_t volatile_calls = 0;
  std::size_t common_tables = 0;
  std::uint32_t work_tables = 0;
  // The numbers of the CTEs that call a volatile function, in the order of their uses.
  std::vector<std::size_t> volatile_uses;

 private:
  std::vector<Origin> origins_;  // By slot.
  std::size_t terms_ = 0;
  std::size_t repeated_terms_ = 0;
  std::size_t bytes_ = 0;
  std::size_t relations_ = 0;
  std::forward_list<std::string> names_;
};

// Gives a variable another value while it lives.
template <class T>
class Override {
 public:
  Override(T& variable, std::type_identity_t<T> value)
      : variable_(variable), before_(std::exchange(variable, value)) {}
  Override(const Override&) = delete;
  Override& operator=(const Override&) = delete;
  ~Override() { variable_ = before_; }

 private:
  T& variable_;
  T before_;
};

// As At() does, unless `position` is Term::kNowhere.
Failure Locate(std::uint32_t position, Error error);
inline Failure Locate(std::uint32_t position, Failure failure) {
  return Locate(position, std::move(failure.value()));
}

template <class T>
Result<T> Located(std::uint32_t position, Result<T> result) {
  if (!result) return Locate(position, std::move(result.error()));
  return result;
}

template <class... Args>
Failure RaiseAt(std::uint32_t position, const char* state, fmt::format_string<Args...> format,
                Args&&... args) {
  return Locate(position, Raise(state, format, std::forward<Args>(args)...));
}

// 54001 if the plan is deeper than kPlanDepthMax, or computes too much for each row.
Result<void> CheckPlanSize(const Bound& bound, const Limits& limits);
Result<void> CheckPlanSize(const Term& term);

}  // namespace winnow::pg::binding
