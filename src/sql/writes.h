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

}  // namespace winnow::sql
