#pragma once

#include <string>
#include <vector>

#include "sql/postgres/named_objects.h"

namespace winnow::pg {

// Where a session stands in its transaction: in a block or not, failed or not, and its savepoints.
class TransactionBlock {
 public:
  // Both must outlive it.
  TransactionBlock(SessionState& state, NamedObjects& objects) : state_(state), objects_(objects) {}

  [[nodiscard]] TransactionStatus status() const { return status_; }
  // A simple query of several statements is a block of its own, though it has no savepoints.
  void set_is_script(bool is_script) { is_script_ = is_script; }
  [[nodiscard]] bool is_in_block() const {
    return is_script_ || status_ != TransactionStatus::kIdle;
  }

  // 25P02 in a failed transaction, unless `statement` can end that.
  [[nodiscard]] Result<void> Allow(const Parsed* statement) const;
  // Warns unless it is in a block.
  void WantBlock(std::string_view statement);

  // Of any but a COMMIT that has something to commit. Gives the tag.
  Result<std::string> Perform(const TransactionStatement& statement);
  Result<void> BeforeCommit(const TransactionStatement* statement);
  // Gives the work that is then due.
  std::vector<std::function<void(Done)>> End(bool is_committed);
  void Abort();

 private:
  struct Savepoint {
    std::string name;
    SessionState::Mark mark;
    std::uint64_t first_portal;
  };

  Result<void> SetModes(const TransactionModes& modes, std::string_view prefix);
  Result<std::string> UseSavepoint(const TransactionStatement& statement);

  SessionState& state_;
  NamedObjects& objects_;
  TransactionStatus status_ = TransactionStatus::kIdle;
  bool is_script_ = false;
  std::vector<Savepoint> savepoints_;
};

}  // namespace winnow::pg
