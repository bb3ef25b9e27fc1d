// INSERT, REPLACE, UPDATE and DELETE. They run within context.transaction->Run(), and so perhaps
// more than once.
#pragma once

#include <optional>
#include <string>

#include "sql/context.h"

namespace winnow::sql {

struct Written {
  std::uint64_t rows = 0;
  std::uint64_t last_id = 0;
  std::optional<std::string> ids;  // Of an insert, with commas between them.
};

Result<Written> Write(const Context& context, const Insert& insert);
Result<Written> Write(const Context& context, const Update& update);
Result<Written> Write(const Context& context, const Delete& statement);

class Binder;

// The query for the rows of an UPDATE or a DELETE. It leaves the table in the binder's scope.
Result<Query> BindRows(Binder& binder, const Selection& rows, const Table& table);

}  // namespace winnow::sql
