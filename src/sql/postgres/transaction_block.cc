#include "sql/postgres/transaction_block.h"

#include <algorithm>
#include <array>

#include "sql/common/limits.h"
#include "sql/postgres/types/errors.h"

namespace winnow::pg {
namespace {

using Control = TransactionStatement::Kind;

}  // namespace

Result<void> TransactionBlock::Allow(const Parsed* statement) const {
  if (status_ != TransactionStatus::kFailed || statement == nullptr) return {};
  if (const auto* control = statement->statement->As<TransactionStatement>()) {
    const Control kind = control->kind;
    if (kind == Control::kCommit || kind == Control::kRollback || kind == Control::kRollbackTo) {
      return {};
    }
  }
  return Raise("25P02",
               "current transaction is aborted, commands ignored until end of transaction block");
}

void TransactionBlock::WantBlock(std::string_view statement) {
  if (is_in_block()) return;
  state_.Notify("WARNING",
                Raise("25P01", "{} can only be used in transaction blocks", statement).value());
}

Result<void> TransactionBlock::SetModes(const TransactionModes& modes, std::string_view prefix) {
  constexpr std::array kLevelNames = {"read uncommitted", "read committed", "repeatable read",
                                      "serializable"};
  if (modes.isolation) {
    WINNOW_TRY(state_.Set(fmt::format("{}transaction_isolation", prefix),
                          kLevelNames[static_cast<std::size_t>(*modes.isolation)], false));
  }
  if (!modes.is_read_only) return {};
  return state_.Set(fmt::format("{}transaction_read_only", prefix),
                    *modes.is_read_only ? "on" : "off", false);
}

Result<std::string> TransactionBlock::UseSavepoint(const TransactionStatement& statement) {
  const Control kind = statement.kind;
  if (status_ == TransactionStatus::kIdle) {
    return Raise("25P01", "{}SAVEPOINT can only be used in transaction blocks",
                 kind == Control::kRelease      ? "RELEASE "
                 : kind == Control::kRollbackTo ? "ROLLBACK TO "
                                                : "");
  }
  if (kind == Control::kSavepoint) {
    if (savepoints_.size() == sql::kSavepointsMax) {
      return Raise("54000", "a transaction may have {} savepoints", sql::kSavepointsMax);
    }
    savepoints_.push_back({statement.savepoint, state_.mark(), objects_.next_portal()});
    return "SAVEPOINT";
  }
  const auto found = std::ranges::find(savepoints_.rbegin(), savepoints_.rend(),
                                       statement.savepoint, &Savepoint::name);
  if (found == savepoints_.rend()) {
    return Raise("3B001", "savepoint \"{}\" does not exist", statement.savepoint);
  }
  if (kind == Control::kRelease) {
    savepoints_.erase(std::prev(found.base()), savepoints_.end());
    return "RELEASE";
  }
  objects_.ClosePortals(found->first_portal);
  state_.RollBackTo(found->mark);
  savepoints_.erase(found.base(), savepoints_.end());
  status_ = TransactionStatus::kOpen;
  return "ROLLBACK";
}

Result<std::string> TransactionBlock::Perform(const TransactionStatement& statement) {
  switch (statement.kind) {
    case Control::kBegin:
    case Control::kStart:
      if (status_ != TransactionStatus::kIdle) {
        state_.Notify("WARNING",
                      Raise("25001", "there is already a transaction in progress").value());
      }
      WINNOW_TRY(SetModes(statement.modes, ""));
      status_ = TransactionStatus::kOpen;
      return statement.kind == Control::kBegin ? "BEGIN" : "START TRANSACTION";
    case Control::kCommit:
    case Control::kRollback:
      WINNOW_TRY(BeforeCommit(&statement));
      End(false);
      return "ROLLBACK";
    case Control::kSetModes:
      WantBlock("SET TRANSACTION");
      WINNOW_TRY(SetModes(statement.modes, ""));
      return "SET";
    case Control::kSetSessionModes:
      WINNOW_TRY(SetModes(statement.modes, "default_"));
      return "SET";
    default:
      return UseSavepoint(statement);
  }
}

Result<void> TransactionBlock::BeforeCommit(const TransactionStatement* statement) {
  if (statement != nullptr && statement->chains) return Unsupported("AND CHAIN");
  if (statement != nullptr && status_ == TransactionStatus::kIdle) {
    state_.Notify("WARNING", Raise("25P01", "there is no transaction in progress").value());
  }
  objects_.ClosePortalsOfTransaction(true);
  return {};
}

std::vector<std::function<void(Done)>> TransactionBlock::End(bool is_committed) {
  objects_.ClosePortalsOfTransaction(is_committed);
  objects_.KeepHeldPortals();
  savepoints_.clear();
  status_ = TransactionStatus::kIdle;
  return state_.EndTransaction(is_committed);
}

// With no savepoint to come back to, its locks and its snapshot go at once.
void TransactionBlock::Abort() {
  const bool is_open = status_ != TransactionStatus::kIdle;
  if (savepoints_.empty()) End(false);
  if (is_open) status_ = TransactionStatus::kFailed;
}

}  // namespace winnow::pg
