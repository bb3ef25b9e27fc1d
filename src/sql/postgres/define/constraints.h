// Adding constraints to a draft, and keeping both ends of foreign keys in step.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "sql/postgres/define/dependents.h"
#include "sql/postgres/define/edit.h"

namespace winnow::pg::define {

// In any order, so a foreign key may refer to a key that follows it.
Result<void> AddConstraints(Edit& edit, Draft& draft,
                            std::span<const ConstraintSyntax> constraints);
// 42710 if a constraint of the table has it.
Result<void> CheckConstraintName(const Definition& table, std::string_view name);

using ChooseConstraint = std::function<bool(const ConstraintDefinition&)>;

// Removes the draft's own checks and foreign keys that are chosen.
Result<void> RemoveConstraints(Edit& edit, Draft& draft, const ChooseConstraint& choose);
// Removes the chosen ones among the foreign keys that refer to the draft, each as a dependent of
// what is `needed`, unless its own table is being dropped.
Result<void> RemoveReferences(Edit& edit, Draft& draft, const ChooseConstraint& choose,
                              const std::string& needed, Dependents& dependents);

struct Reference {
  Draft* child;
  ConstraintDefinition* foreign_key;
};
// The foreign keys that refer to the draft, valid until any constraint comes or goes.
Result<std::vector<Reference>> ReferencesTo(Edit& edit, const Draft& draft);

// Whether a column of one type can refer to a column of the other.
bool HaveSameKeys(SqlType left, SqlType right);

}  // namespace winnow::pg::define
