#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "sql/postgres/tables/context.h"
#include "sql/postgres/types/datetime.h"

namespace winnow::pg {

// Of those that users make up, such as app.tenant.
inline constexpr std::size_t kSettingsMax = 1000;
inline constexpr std::size_t kSettingBytesMax = std::size_t{64} << 10;

// The value of every setting, at one moment. Immutable once shared, so a savepoint is a pointer.
class SettingValues {
 public:
  using Shared = std::shared_ptr<const SettingValues>;

  // These values, but for one. With no `value`, that is as in `initial`.
  Result<Shared> With(std::string_view name, std::optional<std::string_view> value,
                      const SettingValues& initial) const;

  Result<std::string> Get(std::string_view name) const;
  [[nodiscard]] std::vector<SettingRow> List(const SettingValues& initial) const;

  // What the values come to.
  TimeZone zone;
  std::vector<std::string> search_path = {"public"};
  SearchSettings search;
  Duration statement_time_max{};
  Isolation isolation = Isolation::kReadCommitted;
  bool is_read_only = false;
  bool shows_notices = true;
  bool shows_warnings = true;

 private:
  [[nodiscard]] std::string_view Known(std::string_view name) const;
  Result<void> Derive(std::string_view changed);

  std::map<std::string, std::string, std::less<>> set_;  // Only those that have been.
};

// The name as SHOW spells it.
std::string SettingName(std::string_view name);

}  // namespace winnow::pg
