#include "sql/postgres/catalog/routines.h"

#include <vector>

#include "sql/postgres/catalog/catalog.h"

namespace winnow::pg::catalog {

Result<KeptCatalog*> CatalogOf(const Invocation& call) {
  auto& kept = call.scratch.Get<KeptCatalog>();
  const Context& context = ContextOf(call);
  if (!kept.directory || kept.statement_time != context.statement_time()) {
    WINNOW_ASSIGN(Directory directory, Directory::Of(context));
    kept = {context.statement_time(), std::move(directory), std::nullopt};
  }
  return &kept;
}

Result<const NamedRelation*> RelationArgument(const Invocation& call) {
  WINNOW_ASSIGN(const KeptCatalog* kept, CatalogOf(call));
  return kept->directory->Find(OidArgument(call, 0));
}

}  // namespace winnow::pg::catalog

namespace winnow::pg {

std::span<const Routine> CatalogRoutines() {
  static const std::vector<Routine> routines = [] {
    std::vector<Routine> all;
    for (const std::span<const Routine> some :
         {catalog::AccessRoutines(), catalog::DescribingRoutines(), catalog::SessionRoutines(),
          catalog::StorageRoutines()}) {
      all.insert(all.end(), some.begin(), some.end());
    }
    return all;
  }();
  return routines;
}

}  // namespace winnow::pg
