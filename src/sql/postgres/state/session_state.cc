#include "sql/postgres/state/session_state.h"

#include <unistd.h>

#include <system_error>

#include "sql/postgres/types/errors.h"
#include "store/store.h"

namespace winnow::pg {
namespace {

constexpr std::size_t kNoticesMax = 1000;  // That wait to be sent.
constexpr std::array<std::string_view, 2> kModes = {"transaction_isolation",
                                                    "transaction_read_only"};

}  // namespace

SessionState::SessionState(const SharedState& shared, Owner owner)
    : shared_(shared), owner_(std::move(owner)) {}

void SessionState::BeginStatement() {
  statement_time_ = clock_time();
  names_.Forget();
  if (!now_) now_ = statement_time_;
}

Transaction* SessionState::open_transaction() const {
  return owner_.transaction != nullptr ? owner_.transaction : transaction_.get();
}

Transaction& SessionState::transaction() {
  if (open_transaction() == nullptr) {
    transaction_ = store().Begin(isolation());
    owner_.handle.Watch(transaction_);
  }
  return *open_transaction();
}

SessionState::Mark SessionState::mark() const {
  return {transaction_ ? transaction_->Mark() : 0, after_commit_.size(), current_, lasting_};
}

void SessionState::RollBackTo(const Mark& mark) {
  if (transaction_) transaction_->RollBackTo(mark.writes);
  after_commit_.resize(mark.after_commit);
  current_ = mark.current;
  lasting_ = mark.lasting;
}

std::vector<std::function<void(Done)>> SessionState::EndTransaction(bool is_committed) {
  transaction_.reset();
  now_.reset();
  has_queried_ = false;
  wanted_lock_.reset();
  if (is_committed) committed_ = lasting_;
  current_ = lasting_ = committed_;
  if (!is_committed) after_commit_.clear();
  return std::exchange(after_commit_, {});
}

void SessionState::AfterCommit(std::function<void(Done)> work) {
  after_commit_.push_back(std::move(work));
}

// Settings.

Result<void> SessionState::SetMode(std::string_view name, std::optional<std::string_view> value) {
  WINNOW_ASSIGN(SettingValues::Shared next, current_->With(name, value, *initial_));
  if (has_queried_ && next->isolation != current_->isolation) {
    return Raise("25001", "SET TRANSACTION ISOLATION LEVEL must be called before any query");
  }
  if (has_queried_ && current_->is_read_only && !next->is_read_only) {
    return Raise("25001", "transaction read-write mode must be set before any query");
  }
  current_ = std::move(next);
  return {};
}

Result<void> SessionState::Set(std::string_view name, std::optional<std::string_view> value,
                               bool is_local) {
  const std::string key = SettingName(name);
  for (const std::string_view mode : kModes) {
    if (key == mode) return SetMode(mode, value);
    // A new default is for later transactions.
    if (key == fmt::format("default_{}", mode)) WINNOW_TRY(SetMode(mode, *current_->Get(mode)));
  }
  const bool has_no_locals = current_ == lasting_;
  WINNOW_ASSIGN(current_, current_->With(name, value, *initial_));
  if (is_local) return {};
  WINNOW_ASSIGN(lasting_, has_no_locals ? current_ : lasting_->With(name, value, *initial_));
  return {};
}

Result<void> SessionState::ResetAll() {
  SettingValues::Shared next = initial_;
  for (const std::string_view mode : kModes) {
    WINNOW_ASSIGN(next, next->With(mode, *current_->Get(mode), *initial_));
  }
  current_ = std::move(next);
  lasting_ = initial_;
  return {};
}

Result<void> SessionState::SetSetting(std::string_view name, std::string_view value,
                                      bool is_local) {
  names_.Forget();
  return Set(name, value, is_local);
}

Result<std::string> SessionState::Setting(std::string_view name) const {
  if (identity().role != Role::kAdmin && SettingName(name) == "is_superuser") return "off";
  return current_->Get(name);
}

std::vector<SettingRow> SessionState::Settings() const { return current_->List(*initial_); }

// Tables.

std::vector<Table> SessionState::Tables() const {
  Transaction* open = open_transaction();
  return open != nullptr ? open->Tables() : store().Tables();
}

Table SessionState::FindTable(std::string_view stored_name) const {
  Transaction* open = open_transaction();
  return open != nullptr ? open->FindTable(stored_name) : store().FindTable(stored_name);
}

void SessionState::Expect(std::span<const SharedDefinition> tables) {
  expected_ = tables;
  found_stale_ = false;
}

Result<std::vector<TableView>> SessionState::Read(std::span<const std::string> stored_names) {
  Transaction* open = open_transaction();
  Result<std::vector<TableView>> views =
      open != nullptr ? open->ReadTogether(stored_names) : store().ReadTogether(stored_names);
  if (!views) return views;
  for (TableView& view : *views) {
    view.look_ahead = search().look_ahead;
    for (const SharedDefinition& table : expected_) {
      if (table->stored_name() != view.definition->name || table->table == view.definition)
        continue;
      found_stale_ = true;
      return Raise("40001", "relation \"{}\" was altered as the statement began", table->name);
    }
  }
  return views;
}

Result<Oid> SessionState::OidOfName(TypeId kind, std::string_view name) const {
  return pg::OidOfName(*this, kind, name);
}

std::optional<std::string> SessionState::NameOfOid(TypeId kind, Oid oid) const {
  return names_.NameOfOid(*this, kind, oid);
}

// The rest.

QueryContext SessionState::for_queries() const {
  return QueryContext::Of(store(), shared_.searchers, owner_.handle.stop(), owner_.handle.memory());
}

std::int64_t SessionState::clock_time() const {
  return std::chrono::floor<std::chrono::microseconds>(store().runtime().clock.UnixTime()).count();
}

// From the operating system, since applications hand out random uuids as secrets.
std::uint64_t SessionState::NextRandom() {
  if (random_.empty()) {
    std::vector<std::uint64_t> fresh(32);
    if (::getentropy(fresh.data(), fresh.size() * sizeof(std::uint64_t)) != 0) {
      throw std::system_error(errno, std::generic_category(), "getentropy");
    }
    random_ = std::move(fresh);
  }
  const std::uint64_t next = random_.back();
  random_.pop_back();
  return next;
}

Result<bool> SessionState::LockAdvisory(std::int64_t key, bool waits) {
  std::string token = fmt::format("advisory {}", key);
  if (transaction().TryLockToken(token)) return true;
  if (!waits) return false;
  wanted_lock_ = std::move(token);
  return Raise("55P03", "advisory lock {} is taken, and only a plain SELECT can wait for it", key);
}

void SessionState::Notify(std::string_view severity, Error what) {
  const bool is_shown = severity == "NOTICE" ? current_->shows_notices : current_->shows_warnings;
  if (is_shown && notices_.size() < kNoticesMax) notices_.push_back({severity, std::move(what)});
}

}  // namespace winnow::pg
