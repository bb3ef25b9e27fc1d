// Statements as a session keeps them, and what it runs of one.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sql/postgres/bind/bind.h"
#include "sql/postgres/row_feed.h"
#include "sql/postgres/session.h"
#include "sql/postgres/state/session_state.h"
#include "sql/postgres/syntax/tree.h"

namespace winnow::pg {

struct Parsed {
  std::shared_ptr<const Statement> statement;
  std::shared_ptr<const Reservation> memory;  // For all that was parsed with it.
};

struct Prepared {
  std::shared_ptr<const Parsed> parsed;  // Null if it is empty.
  Description description;

  // Of a statement that reads or writes rows. Only its own session uses it, so that may renew it.
  mutable std::shared_ptr<const Bound> bound = {};
  mutable std::vector<std::string> search_path = {};

  template <class Kind>
  [[nodiscard]] const Kind* As() const {
    return parsed ? parsed->statement->As<Kind>() : nullptr;
  }
};

class OpenPortal final : public Portal {
 public:
  [[nodiscard]] const Description& description() const override { return prepared->description; }
  [[nodiscard]] const std::vector<bool>& binary() const override { return formats; }
  [[nodiscard]] std::string_view source() const override {
    return prepared->parsed ? *prepared->parsed->statement->source : std::string_view();
  }
  [[nodiscard]] const Copy* copy() const override { return copying ? &*copying : nullptr; }

  std::string name;
  std::shared_ptr<const Prepared> prepared;
  std::vector<Value> parameters;
  std::optional<Reservation> memory;  // Of those, if they are large.
  std::vector<bool> formats;
  std::optional<Copy> copying;
  SharedDefinition copy_target;  // Of COPY FROM, with the columns that it fills.
  std::vector<std::size_t> copy_columns;

  std::uint64_t number = 0;  // Later ones have higher numbers.
  bool is_binary_cursor = false;
  bool is_held = false;       // It outlives a transaction that commits.
  bool has_survived = false;  // One has.
  bool has_begun = false;
  std::uint64_t rows_given = 0;
  std::optional<RowFeed> feed;
};

// Binds it and describes it, but for the columns of FETCH and EXECUTE, which are another's.
Result<std::shared_ptr<Prepared>> MakePrepared(std::shared_ptr<const Parsed> parsed,
                                               std::vector<SqlType> parameters,
                                               SessionState& state);

// Works out the columns and the format of the portal's COPY.
Result<void> DescribeCopy(OpenPortal& portal, SessionState& state);

// The job of a statement that reads or writes tables, or defines them. It is bound again first if
// they have changed.
Result<std::unique_ptr<Job>> OpenJob(const OpenPortal& portal, SessionState& state);

// What such a statement reports at its end, given the rows that were sent.
std::string CompletionTag(const OpenPortal& portal, std::uint64_t rows);

}  // namespace winnow::pg
