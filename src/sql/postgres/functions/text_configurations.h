// The configurations of text search: the values of regconfig.
#pragma once

#include <span>
#include <string_view>

#include "sql/postgres/types/type.h"

namespace winnow::pg {

struct TextConfiguration {
  std::string_view name;            // "simple", or a language.
  Oid oid;                          // Stored, in columns of regconfig.
  std::string_view stop_list = {};  // As StopWordsOf() names it.
};

std::span<const TextConfiguration> TextConfigurations();
// Null if there is none. The name may start with "pg_catalog.".
const TextConfiguration* FindTextConfiguration(std::string_view name);
const TextConfiguration* FindTextConfiguration(Oid oid);

}  // namespace winnow::pg
