#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "sql/postgres/bind/select.h"

namespace winnow::pg::binding {

// The outputs of a query, and after them what else it orders its rows by. ORDER BY, GROUP BY and
// DISTINCT ON can name an output, give its position or repeat its expression, and then share it.
class Targets {
 public:
  Targets(Scope& scope, std::vector<Output> outputs)
      : scope_(scope), shown_(outputs.size()), all_(std::move(outputs)) {}

  Result<void> BindOrder(std::span<const SortItem> items);
  Result<std::vector<Term>> BindGroupKeys(std::span<const Node> nodes);
  // After BindOrder(). With no `nodes`, it is a plain DISTINCT.
  Result<void> BindDistinct(std::span<const Node> nodes);

  [[nodiscard]] std::vector<Term*> terms();
  // Null if all are outputs.
  [[nodiscard]] const Term* first_hidden() const;

  // Sorts `relation` and makes it distinct, and gives up the outputs.
  std::vector<Output> Plan(Relation& relation);

 private:
  struct Key {
    std::size_t target = 0;
    bool is_descending = false;
    bool nulls_first = false;
  };

  // The output that a name or a number stands for, if `node` is one.
  [[nodiscard]] Result<std::optional<std::size_t>> FindOutput(const Node& node,
                                                              std::string_view clause) const;
  Result<std::size_t> FindOrAdd(const Node& node, std::string_view clause);
  Result<void> AddGroupKey(const Node& node, std::vector<Term>& keys);
  [[nodiscard]] bool IsSortedBy(std::size_t target) const;

  Scope& scope_;
  std::size_t shown_;
  std::vector<Output> all_;
  std::vector<Key> order_;
  std::optional<std::vector<std::size_t>> distinct_;
  bool is_distinct_on_ = false;
};

}  // namespace winnow::pg::binding
