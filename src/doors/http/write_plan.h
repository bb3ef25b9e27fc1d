// A write's JSON, as a statement.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "doors/http/json_input.h"
#include "doors/http/sql_text.h"

namespace winnow::http {

enum class Verb : std::uint8_t { kInsert, kReplace, kUpdate, kDelete };

std::optional<Verb> VerbNamed(std::string_view name);

struct WritePlan {
  Verb verb = Verb::kInsert;
  std::string table;
  std::string id;  // As JSON. Empty unless the request names one row.
  Sql statement;

  [[nodiscard]] bool adds_row() const { return verb == Verb::kInsert || verb == Verb::kReplace; }
  // As JSON, once the statement has run. Empty if the rows were not chosen by one id.
  [[nodiscard]] std::string IdOfRow(std::uint64_t last_insert_id) const;
};

// It fills in `plan` as far as it gets.
Result<void> PlanWrite(Verb verb, const Json& request, WritePlan& plan);
// REPLACE ... SET, from {"doc": ...}.
Result<Sql> PlanPartialReplace(std::string_view table, std::string id, const Json& request);

}  // namespace winnow::http
