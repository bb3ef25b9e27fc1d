#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "sql/postgres/prepared.h"

namespace winnow::pg {

inline constexpr std::size_t kStatementsMax = 16'384;
inline constexpr std::size_t kPortalsMax = 1024;

// A session's prepared statements and portals. SQL calls the latter cursors.
class NamedObjects {
 public:
  // `state` must outlive it.
  explicit NamedObjects(SessionState& state) : state_(state) {}
  ~NamedObjects() { ClosePortals(); }

  // With the columns of the cursor or statement that it names, if it names one.
  Result<std::shared_ptr<const Prepared>> Prepare(std::shared_ptr<const Parsed> parsed,
                                                  std::vector<SqlType> parameters);
  Result<void> Keep(std::string_view name, std::shared_ptr<const Prepared> statement);
  Result<std::shared_ptr<const Prepared>> FindStatement(std::string_view name) const;
  void CloseStatement(std::string_view name);
  void CloseStatements();

  // That of an EXECUTE is a portal of the statement that it names.
  Result<std::shared_ptr<OpenPortal>> Open(std::string_view name,
                                           std::shared_ptr<const Prepared> statement,
                                           std::vector<Value> parameters);
  // `noun` is what the error calls it.
  Result<std::shared_ptr<OpenPortal>> FindPortal(std::string_view name,
                                                 std::string_view noun) const;
  void ClosePortal(std::string_view name);
  // Those from that number on.
  void ClosePortals(std::uint64_t first = 0);
  [[nodiscard]] std::uint64_t next_portal() const { return next_portal_; }
  // Before a transaction ends, since their jobs may use it.
  void ClosePortalsOfTransaction(bool commits);
  void KeepHeldPortals();

 private:
  Result<std::vector<Value>> Evaluate(const ExecuteStatement& execute, const Prepared& named,
                                      const Prepared& outer, std::span<const Value> parameters);
  template <class Test>
  void ClosePortalsIf(const Test& test);

  SessionState& state_;
  std::map<std::string, std::shared_ptr<const Prepared>, std::less<>> statements_;
  std::map<std::string, std::shared_ptr<OpenPortal>, std::less<>> portals_;
  std::uint64_t next_portal_ = 0;
};

}  // namespace winnow::pg
