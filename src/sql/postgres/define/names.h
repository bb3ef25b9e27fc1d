// Finding what a statement names, and naming what it leaves unnamed.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/postgres/define/edit.h"

namespace winnow::pg::define {

std::string Dotted(const QualifiedName& name);
// As messages about dependencies have it: quoted if need be, and with its schema unless the search
// path finds it.
std::string VisibleName(const Context& context, std::string_view schema, std::string_view name);

// 3F000 if it names a schema that does not exist.
Result<void> CheckSchemaOf(const Context& context, const QualifiedName& name);
// 42P01 if there is none.
Result<NamedRelation> GetRelation(const Context& context, const QualifiedName& name);
// 42809 if it is of another kind.
Result<NamedRelation> GetRelation(const Context& context, const QualifiedName& name,
                                  NamedRelation::Kind kind);
// 42703 if there is none.
Result<std::size_t> GetColumn(const Definition& table, std::string_view name);

// Where a new object goes, if `written` may be empty. The schema cannot then be dropped.
Result<std::string> LockSchemaForNew(Edit& edit, std::string_view written);

// Whether no relation of the schema has that name. If so, no other transaction can take it.
Result<bool> ReserveName(Edit& edit, std::string_view schema, std::string_view name);
// The same, with 42P07 if one has.
Result<void> ClaimName(Edit& edit, std::string_view schema, std::string_view name);
Failure NameIsTaken(std::string_view name, std::string_view sequel = {});

// `table_columns_label`, cut to fit, and with a number if that is taken: by a constraint of the
// table, or if it `is_relation`, by any relation.
Result<std::string> ChooseName(Edit& edit, const Definition& table,
                               const std::vector<std::string>& columns, std::string_view label,
                               bool is_relation);

}  // namespace winnow::pg::define
