#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "sql/postgres/types/type.h"

namespace winnow::pg {

class TimeZone;  // types/datetime.h

// What values and functions depend on beside their arguments. A query's threads share it.
class Environment {
 public:
  virtual ~Environment() = default;

  [[nodiscard]] virtual const TimeZone& zone() const = 0;
  // Microseconds since 1970: when the transaction began.
  [[nodiscard]] virtual std::int64_t now() const = 0;
  // For regclass and its like. A name that is unknown is an error.
  [[nodiscard]] virtual Result<Oid> OidOfName(TypeId kind, std::string_view name) const = 0;
  [[nodiscard]] virtual std::optional<std::string> NameOfOid(TypeId kind, Oid oid) const = 0;

  // The rest is for functions that are not immutable, and for the session's own thread alone.
  [[nodiscard]] virtual std::int64_t statement_time() const = 0;
  [[nodiscard]] virtual std::int64_t clock_time() const = 0;
  virtual std::uint64_t NextRandom() = 0;
  // As current_setting() gives it.
  [[nodiscard]] virtual Result<std::string> Setting(std::string_view name) const = 0;
};

}  // namespace winnow::pg
