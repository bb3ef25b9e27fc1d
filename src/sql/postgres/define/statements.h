// What each statement does to the definitions, as one step.
#pragma once

#include "sql/postgres/define/edit.h"

namespace winnow::pg::define {

// create.cc
Result<void> Apply(Edit& edit, const CreateTable& statement);
Result<void> Apply(Edit& edit, const CreateTableAs& statement);
Result<void> Apply(Edit& edit, const CreateIndex& statement);

// alter.cc. Each action is a step of its own.
Result<void> Apply(Edit& edit, const AlterTable& statement, const AlterAction& action);
Result<void> Apply(Edit& edit, const CommentOn& statement);
Result<void> Apply(Edit& edit, const Reindex& statement);

// drop.cc
Result<void> Apply(Edit& edit, const DropObjects& statement);
Result<void> Apply(Edit& edit, const TruncateTables& statement);

// schemas.cc
Result<void> Apply(Edit& edit, const CreateSchema& statement);
Result<void> Apply(Edit& edit, const CreateExtension& statement);
Result<void> Apply(Edit& edit, const AlterExtension& statement);
// Replaces any record that it has.
Result<void> WriteSchemaRecord(Edit& edit, const SchemaDefinition& schema);
// Unset if none of that name has been created.
std::optional<ExtensionDefinition> FindCreatedExtension(const Context& context,
                                                        std::string_view name);

}  // namespace winnow::pg::define
