#pragma once

#include <string>
#include <utility>
#include <vector>

#include "sql/postgres/define/edit.h"

namespace winnow::pg::define {

// What a DROP has removed beside what it named, which only CASCADE allows. Objects are described
// as in "table t".
class Dependents {
 public:
  void Add(std::string object, std::string needed) {
    objects_.emplace_back(std::move(object), std::move(needed));
  }

  // Gives the notice, or fails. `dropped` is empty if the statement named several.
  Result<void> Settle(Edit& edit, bool cascades, std::string_view dropped) const;

 private:
  std::vector<std::pair<std::string, std::string>> objects_;
};

std::string DescribeTable(const Edit& edit, const Definition& table);
std::string DescribeColumn(const Edit& edit, const Definition& table, std::size_t column);
std::string DescribeIndex(const Edit& edit, const Definition& table, const IndexDefinition& index);
std::string DescribeConstraint(const Edit& edit, const Definition& table, std::string_view name);

}  // namespace winnow::pg::define
