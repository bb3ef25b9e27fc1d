#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "doors/mysql/parameters.h"
#include "sql/session.h"

namespace winnow::mysql {

inline constexpr std::size_t kPreparedStatementsMax = 4096;  // For each connection.
inline constexpr std::size_t kPlaceholdersMax = 0xffff;      // The protocol's.

// A statement that a client has prepared, and what the protocol remembers between its executions.
class PreparedStatement {
 public:
  // It draws on `budget` for its text and for values that are sent ahead.
  PreparedStatement(std::shared_ptr<const Statement> statement, MemoryBudget budget)
      : statement_(std::move(statement)),
        count_(CountParameters(*statement_)),
        held_(std::move(budget), MemoryUse::kQueries) {}

  Result<void> Reserve(std::size_t text_bytes);

  // A piece of a parameter's value. It gets no reply, so a failure waits for Bind().
  void AddLongData(std::size_t parameter, std::string_view piece, std::size_t total_bytes_max);
  void DropLongData();

  // The values of one execution, from the bitmap of NULLs onwards. If the message ends early,
  // `fields` says so.
  Result<std::vector<Value>> Bind(FieldReader& fields);

  [[nodiscard]] const std::shared_ptr<const Statement>& statement() const { return statement_; }
  [[nodiscard]] std::size_t parameter_count() const { return count_; }

 private:
  Result<std::vector<Value>> ReadValues(FieldReader& fields);

  std::shared_ptr<const Statement> statement_;
  std::size_t count_;
  std::vector<ParameterType> types_;  // A client sends them only when they change.
  std::map<std::size_t, std::string> long_data_;
  std::size_t long_bytes_ = 0;
  std::optional<Error> long_data_failure_;
  std::size_t text_bytes_ = 0;
  Reservation held_;
};

}  // namespace winnow::mysql
