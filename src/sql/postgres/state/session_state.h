#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sql/postgres/catalog/catalog.h"
#include "sql/postgres/state/settings.h"
#include "sql/postgres/tables/context.h"
#include "sql/postgres/tables/definitions.h"
#include "sql/postgres/tables/results.h"
#include "sql/postgres/tables/sequences.h"
#include "watch/session_handle.h"

namespace winnow::pg {

// What the sessions of one store share. It must outlive them.
struct SharedState {
  Store& store;
  KnnPool& searchers;
  Definitions& definitions;
  Sequences& sequences;
  SessionRegistry& sessions;
};

// A session's settings and transaction. When that begins and ends is up to its owner.
class SessionState final : public Context {
 public:
  struct Owner {
    SessionHandle& handle;
    std::string user;
    std::string database;
    Transaction* transaction = nullptr;  // If the owner keeps its own.
  };

  // How far a transaction had come.
  struct Mark {
    std::size_t writes;
    std::size_t after_commit;
    SettingValues::Shared current;
    SettingValues::Shared lasting;
  };

  SessionState(const SharedState& shared, Owner owner);

  void BeginStatement();
  // From now on the transaction's isolation is fixed.
  void NoteQuery() { has_queried_ = true; }
  [[nodiscard]] Transaction* open_transaction() const;  // Or null.
  [[nodiscard]] Mark mark() const;
  void RollBackTo(const Mark& mark);
  // Rolls back whatever has not been committed. Gives what AfterCommit() was given, if that is due.
  std::vector<std::function<void(Done)>> EndTransaction(bool is_committed);

  [[nodiscard]] const SettingValues::Shared& settings() const { return current_; }
  // With no `value`, to what it was when the session began.
  Result<void> Set(std::string_view name, std::optional<std::string_view> value, bool is_local);
  Result<void> ResetAll();
  void KeepAsInitial() { initial_ = committed_ = lasting_; }

  // Until the next call, Read() fails if one of these has changed, and found_stale() says so.
  void Expect(std::span<const SharedDefinition> tables);
  [[nodiscard]] bool found_stale() const { return found_stale_; }
  // The token of the advisory lock that a statement has just failed for.
  std::optional<std::string> TakeWantedLock() { return std::exchange(wanted_lock_, {}); }
  std::vector<Notice> TakeNotices() { return std::exchange(notices_, {}); }

  [[nodiscard]] const TimeZone& zone() const override { return current_->zone; }
  [[nodiscard]] std::int64_t now() const override { return now_.value_or(statement_time_); }
  [[nodiscard]] Result<Oid> OidOfName(TypeId kind, std::string_view name) const override;
  [[nodiscard]] std::optional<std::string> NameOfOid(TypeId kind, Oid oid) const override;
  [[nodiscard]] std::int64_t statement_time() const override { return statement_time_; }
  [[nodiscard]] std::int64_t clock_time() const override;
  std::uint64_t NextRandom() override;
  [[nodiscard]] Result<std::string> Setting(std::string_view name) const override;

  [[nodiscard]] Store& store() const override { return shared_.store; }
  [[nodiscard]] QueryContext for_queries() const override;
  [[nodiscard]] Definitions& definitions() const override { return shared_.definitions; }
  [[nodiscard]] Sequences& sequences() const override { return shared_.sequences; }
  Transaction& transaction() override;
  [[nodiscard]] Isolation isolation() const override { return current_->isolation; }
  [[nodiscard]] std::vector<Table> Tables() const override;
  [[nodiscard]] Table FindTable(std::string_view stored_name) const override;
  Result<std::vector<TableView>> Read(std::span<const std::string> stored_names) override;
  void AfterCommit(std::function<void(Done)> work) override;
  [[nodiscard]] std::uint32_t session_id() const override { return owner_.handle.id(); }
  [[nodiscard]] const SessionRegistry& sessions() const override { return shared_.sessions; }
  [[nodiscard]] const winnow::Identity& identity() const override {
    return owner_.handle.identity();
  }
  [[nodiscard]] const std::string& user() const override { return owner_.user; }
  [[nodiscard]] const std::string& database() const override { return owner_.database; }
  [[nodiscard]] const std::vector<std::string>& search_path() const override {
    return current_->search_path;
  }
  [[nodiscard]] const SearchSettings& search() const override { return current_->search; }
  [[nodiscard]] std::vector<SettingRow> Settings() const override;
  Result<void> SetSetting(std::string_view name, std::string_view value, bool is_local) override;
  Result<bool> LockAdvisory(std::int64_t key, bool waits) override;
  std::map<std::string, std::int64_t, std::less<>>& current_values() override {
    return current_values_;
  }
  void Notify(std::string_view severity, Error what) override;

 private:
  // Of the transaction's own isolation and access mode.
  Result<void> SetMode(std::string_view name, std::optional<std::string_view> value);

  const SharedState shared_;
  const Owner owner_;

  SettingValues::Shared initial_ = std::make_shared<SettingValues>();
  SettingValues::Shared committed_ = initial_;  // What a rollback goes back to.
  SettingValues::Shared lasting_ = initial_;    // What a commit keeps.
  SettingValues::Shared current_ = initial_;

  std::shared_ptr<Transaction> transaction_;
  std::vector<std::function<void(Done)>> after_commit_;
  std::optional<std::int64_t> now_;
  bool has_queried_ = false;

  std::int64_t statement_time_ = 0;
  mutable ObjectNames names_;
  std::span<const SharedDefinition> expected_;
  bool found_stale_ = false;
  std::optional<std::string> wanted_lock_;
  std::vector<Notice> notices_;
  std::map<std::string, std::int64_t, std::less<>> current_values_;
  std::vector<std::uint64_t> random_;
};

}  // namespace winnow::pg
