#include "sql/postgres/catalog/routines.h"

#include <vector>

#include "sql/postgres/catalog/catalog.h"

namespace winnow::pg {

std::span<const Routine> CatalogRoutines() {
  static const std::vector<Routine> routines = [] {
    std::vector<Routine> all;
    for (const std::span<const Routine> some :
         {catalog::DescribingRoutines(), catalog::SessionRoutines(), catalog::StorageRoutines()}) {
      all.insert(all.end(), some.begin(), some.end());
    }
    return all;
  }();
  return routines;
}

}  // namespace winnow::pg
