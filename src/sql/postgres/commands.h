// The statements that concern only the session, and that end at once.
#pragma once

#include <optional>
#include <string>

#include "sql/postgres/transaction_block.h"

namespace winnow::pg {

class Commands {
 public:
  // All must outlive it.
  Commands(SessionState& state, NamedObjects& objects, TransactionBlock& block)
      : state_(state), objects_(objects), block_(block) {}

  // Gives the tag, or nothing if the statement is not one of these.
  std::optional<Result<std::string>> Perform(const Parsed& parsed);

  Result<std::unique_ptr<Job>> Show(const ShowStatement& show) const;

 private:
  Result<std::string> Set(const SetStatement& set);
  Result<std::string> Reset(const ResetStatement& reset);
  Result<std::string> Prepare(const PrepareStatement& prepare, const Parsed& parsed);
  Result<std::string> Deallocate(const DeallocateStatement& deallocate);
  Result<std::string> Close(const CloseCursor& close);
  Result<std::string> Discard(const DiscardStatement& discard);

  SessionState& state_;
  NamedObjects& objects_;
  TransactionBlock& block_;
};

}  // namespace winnow::pg
