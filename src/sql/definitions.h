// The statements that are about whole tables.
#pragma once

#include "sql/writes.h"

namespace winnow::sql {

// CREATE, ALTER, DROP and TRUNCATE. Like other writes, they run within context.transaction->Run().
Result<Written> Write(const Context& context, const Definition& definition);

// Of one that has no LIKE.
Result<Schema> DeclareTable(const CreateTable& create);

struct Optimization {
  std::string table;
  std::size_t segments = 1;
  bool waits = false;
};

Result<Optimization> BindOptimize(const Context& context, const Optimize& optimize);

}  // namespace winnow::sql
