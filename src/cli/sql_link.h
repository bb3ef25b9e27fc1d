#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "cli/statement_splitter.h"
#include "doors/mysql/client.h"

namespace winnow {

using mysql::Completion;
using mysql::TextRows;

// A SQL session on a data folder: in this process, or in the server that holds the folder.
class SqlLink {
 public:
  static Result<std::unique_ptr<SqlLink>> Open(const std::string& data_dir, Dialect dialect);
  virtual ~SqlLink() = default;

  [[nodiscard]] virtual Dialect dialect() const { return Dialect::kManticore; }
  // Runs one statement to its end.
  virtual Result<Completion> Run(std::string_view statement, TextRows& rows) = 0;
  // Makes the statement that is running fail soon, if there is one. For any thread.
  virtual void Cancel() = 0;
  // False once the server has gone.
  [[nodiscard]] virtual bool usable() const = 0;
  // Rolls back what is not committed. It is the last call.
  virtual Result<void> Close() = 0;
};

// `error`; or if that is because a server holds `data_dir`, what to do about it.
Error ExplainIfServed(Error error, const std::string& data_dir);

}  // namespace winnow
