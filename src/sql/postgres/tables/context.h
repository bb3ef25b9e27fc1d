// What a statement is bound and run with.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "access/role.h"
#include "query/cursor.h"
#include "sql/postgres/types/environment.h"
#include "store/transaction.h"

namespace winnow {
class SessionRegistry;
}  // namespace winnow

namespace winnow::pg {

class Definitions;  // tables/definitions.h
class Sequences;    // tables/sequences.h

// The settings that shape a search. 0 stands for one that the user has not set.
struct SearchSettings {
  std::uint32_t ef_search = 0;
  std::uint32_t probes = 0;
  enum class Iteration : std::uint8_t { kOff, kRelaxed, kStrict };
  Iteration iteration = Iteration::kOff;
  bool uses_indexes = true;  // enable_indexscan. Without it, every search is exact.
  LookAhead look_ahead = {};
};

struct SettingRow {
  std::string name;
  std::string value;
  std::string default_value;
};

// A session, as its statements see it. It outlives them and their cursors. Apart from what
// Environment says, only the thread that runs the statement may use it.
class Context : public Environment {
 public:
  [[nodiscard]] virtual Store& store() const = 0;
  [[nodiscard]] virtual QueryContext for_queries() const = 0;
  [[nodiscard]] virtual Definitions& definitions() const = 0;
  [[nodiscard]] virtual Sequences& sequences() const = 0;

  // Begun on first use, so under READ COMMITTED a statement that only reads does not ask for it.
  virtual Transaction& transaction() = 0;
  [[nodiscard]] virtual Isolation isolation() const = 0;
  // By the engine's names, and with the transaction's own changes. Tables() has hidden ones too.
  [[nodiscard]] virtual std::vector<Table> Tables() const = 0;
  [[nodiscard]] virtual Table FindTable(std::string_view stored_name) const = 0;  // Or null.
  // All at one moment.
  virtual Result<std::vector<TableView>> Read(std::span<const std::string> stored_names) = 0;
  // `work` is started once the transaction has committed, and the commit's reply waits for it.
  virtual void AfterCommit(std::function<void(Done)> work) = 0;

  [[nodiscard]] virtual std::uint32_t session_id() const = 0;
  [[nodiscard]] virtual const SessionRegistry& sessions() const = 0;
  [[nodiscard]] virtual const winnow::Identity& identity() const = 0;
  // As the client gave it, which on a server with no users proves nothing.
  [[nodiscard]] virtual const std::string& user() const = 0;
  [[nodiscard]] virtual const std::string& database() const = 0;
  // Without "$user" and pg_catalog. Some may not exist.
  [[nodiscard]] virtual const std::vector<std::string>& search_path() const = 0;
  [[nodiscard]] virtual const SearchSettings& search() const = 0;
  [[nodiscard]] virtual std::vector<SettingRow> Settings() const = 0;
  virtual Result<void> SetSetting(std::string_view name, std::string_view value, bool is_local) = 0;

  // Takes an advisory lock until the transaction ends, and says whether it got it. One that `waits`
  // and is taken fails the statement, which the session runs again once the lock is free.
  virtual Result<bool> LockAdvisory(std::int64_t key, bool waits) = 0;
  // What nextval() last gave this session, by sequence, and from any under "".
  virtual std::map<std::string, std::int64_t, std::less<>>& current_values() = 0;

  // `severity` is "NOTICE" or "WARNING".
  virtual void Notify(std::string_view severity, Error what) = 0;
};

}  // namespace winnow::pg
