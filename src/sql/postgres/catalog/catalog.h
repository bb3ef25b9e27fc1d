// pg_catalog and information_schema, worked out from the tables' definitions whenever they are
// read.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "sql/postgres/functions/routine.h"
#include "sql/postgres/tables/context.h"
#include "sql/postgres/types/type.h"
#include "table/schema.h"

namespace winnow::pg {

struct VirtualColumn {
  std::string_view name;
  SqlType type;
  Value usual = {};  // What a row has unless it says otherwise.
};

struct VirtualTable {
  std::string_view schema;
  std::string_view name;
  Oid oid = 0;
  std::vector<VirtualColumn> columns = {};
  // Each row has a value for each column, of the type that HeldAs() gives. Null if it has no rows.
  Result<std::vector<Row>> (*list)(const VirtualTable&, Context&) = nullptr;

  [[nodiscard]] Result<std::vector<Row>> Rows(Context& context) const {
    if (list == nullptr) return {};
    return list(*this, context);
  }
};

// Null if there is none. An empty `schema` stands for pg_catalog, which comes first in every path.
const VirtualTable* FindVirtualTable(std::string_view schema, std::string_view name);

// The Environment that these are called with must be a Context. None is immutable.
std::span<const Routine> CatalogRoutines();

// OidOfName() and NameOfOid() are Environment's. They only read the context's tables and path.
Result<Oid> OidOfName(const Context& context, TypeId kind, std::string_view name);

// It lists the relations once, when the first is asked for. Any thread may use it.
class ObjectNames {
 public:
  std::optional<std::string> NameOfOid(const Context& context, TypeId kind, Oid oid);
  // For when the tables or the search path may have changed.
  void Forget();

 private:
  std::optional<std::string> NameOfRelation(const Context& context, Oid oid);

  std::mutex mutex_;
  std::map<Oid, std::string> relations_;  // Never empty once listed, as some are built in.
};

}  // namespace winnow::pg
